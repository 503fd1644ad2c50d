"""An LLM's account of purpose and reasons, written bottom up and kept by content."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from codecite.markup import without_marks
from codecite.records import Span, Symbol
from codecite.repomap.architecture import Architecture, Module
from codecite.repomap.quoting import clip
from codecite.repomap.repo_map import RepoMap
from codecite.report.module_page import self_description
from codecite.report.page import Prose
from codecite.report.records import Estimate, Level, PageWriter
from codecite.report.rules import data_file
from codecite.store.database import Database

_MIGRATIONS = Path(__file__).with_name("migrations")
_DEFINITIONS_BELOW = 3
_DEFINITIONS_SHOWN = 8
_MOST_CHARACTERS = 12_000
_NOTE_CHARACTERS = 400
_CHARACTERS_PER_TOKEN = 3.5
_PROMPT_TOKENS = 300  # the rules around the sources
_COMPLETION_TOKENS = 250
_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True, slots=True)
class SummaryTarget:
    """Something to write about, once those below it are written."""

    level: Level
    name: str
    sources: tuple[Span, ...]
    below: tuple["SummaryTarget", ...] = ()

    def bottom_up(self) -> Iterator["SummaryTarget"]:
        for subject in self.below:
            yield from subject.bottom_up()
        if self.sources:
            yield self


class _Request(NamedTuple):
    key: str
    instruction: str


class Narrator:
    def __init__(self, repo_map: RepoMap, writer: PageWriter, lang: str) -> None:
        self._repo_map = repo_map
        self._writer = writer
        self._lang = lang
        self._db = Database(repo_map.snapshot.repository.folder / "texts.sqlite", _MIGRATIONS)
        self.texts: dict[SummaryTarget, Prose] = {}
        self.warnings: list[str] = []

    def definition(self, symbol: Symbol) -> SummaryTarget:
        level: Level = "class" if symbol.kind in ("class", "type") else "function"
        own = [symbol, *(m for m in self._repo_map.members(symbol) if m.line > symbol.end_line)]
        shown = own if level == "class" else own[:1]
        sources = self._fitted([self._repo_map.whole(part) for part in shown[:_DEFINITIONS_SHOWN]])
        return SummaryTarget(level, symbol.name, sources)

    def module(self, module: Module) -> SummaryTarget:
        key = self._repo_map.ranked(module.files)[:_DEFINITIONS_SHOWN]
        said = self_description(self._repo_map, module)
        spans = ([said[1]] if said else []) + [self._repo_map.whole(symbol) for symbol in key]
        if not key and self._repo_map.length(module.files[0]):
            spans = [self._repo_map.snapshot.span(module.files[0])]
        below = tuple(map(self.definition, key[:_DEFINITIONS_BELOW]))
        return SummaryTarget("module", module.label, self._fitted(spans), below)

    def system(self, system: Architecture) -> SummaryTarget:
        repo_map, readme = self._repo_map, self._repo_map.readme()
        spans = [repo_map.snapshot.span(readme)] if readme and repo_map.length(readme) else []
        spans += [
            repo_map.whole(s) for module in system.core for s in repo_map.ranked(module.files)[:1]
        ]
        below = tuple(map(self.module, system.core))
        return SummaryTarget("system", repo_map.snapshot.repo, self._fitted(spans), below)

    def _fitted(self, spans: Sequence[Span]) -> tuple[Span, ...]:
        """The start of each span: short ones whole, and the rest in equal shares."""
        room = min(self._writer.budget, _MOST_CHARACTERS)
        kept = {}
        for done, span in enumerate(sorted(spans, key=lambda span: len(span.text))):
            share = room // (len(spans) - done)
            count = f"{span.text}\n".count("\n", 0, share)
            if count:
                last = span.start_line + count - 1
                kept[span] = self._repo_map.snapshot.span(
                    span.path, span.start_line, last, span.symbol
                )
                room -= len(kept[span].text) + 1
        return tuple(kept[span] for span in spans if span in kept)

    def estimate(self, top: SummaryTarget) -> Estimate:
        unwritten: set[SummaryTarget] = set()
        characters = 0
        for subject in top.bottom_up():
            request = self._request(subject)
            if unwritten.intersection(subject.below) or not self._recall(subject, request):
                characters += len(request.instruction) + sum(len(s.text) for s in subject.sources)
                characters += _NOTE_CHARACTERS * len(unwritten.intersection(subject.below))
                unwritten.add(subject)
        calls = len(unwritten)
        prompt = int(characters / _CHARACTERS_PER_TOKEN) + calls * _PROMPT_TOKENS
        return Estimate(
            self._writer.name, calls, len(self.texts), prompt, calls * _COMPLETION_TOKENS
        )

    def write(self, subjects: Sequence[SummaryTarget], progress: Callable[[int], None]) -> None:
        """Each text is stored as it comes, so that a run that is stopped loses at most one."""
        failures = 0
        for done, subject in enumerate(subjects):
            progress(done)
            request = self._request(subject)
            if not self._recall(subject, request) and failures < _FAILURES_IN_A_ROW:
                failures = 0 if self._ask(subject, request) else failures + 1
        if missing := sum(subject not in self.texts for subject in subjects):
            self.warnings.append(
                f"{self._writer.name} gave no checked text for {missing} of {len(subjects)} parts, "
                "which hold only computed facts. A second run asks for those alone."
            )

    def recall(self, top: SummaryTarget) -> None:
        """Take what is already written below a subject, and ask for nothing."""
        for subject in top.bottom_up():
            self._recall(subject, self._request(subject))

    def _request(self, subject: SummaryTarget) -> _Request:
        prompts = data_file("prompts.toml")
        notes = [
            json.dumps({below.name: self.note(self.texts[below])}, ensure_ascii=False)
            for below in subject.below
            if below in self.texts
        ]
        # Names and notes come from the code, so they go in as JSON strings.
        instruction = prompts[subject.level].format(
            name=json.dumps(subject.name, ensure_ascii=False)
        )
        if notes:
            instruction = "\n".join([instruction, prompts["notes"], *notes])
        sources = [(span.path, span.text) for span in subject.sources]
        content = json.dumps([self._writer.name, self._lang, instruction, sources])
        return _Request(hashlib.sha256(content.encode()).hexdigest(), instruction)

    @staticmethod
    def note(prose: Prose) -> str:
        return clip(without_marks(prose.text, keep=False), _NOTE_CHARACTERS)

    def _recall(self, subject: SummaryTarget, request: _Request) -> bool:
        for text, cited in self._db.rows(
            "SELECT text, cited FROM texts WHERE key = ?", request.key
        ):
            spans = {}
            for number, index, first, last in json.loads(cited):
                path, start = subject.sources[index].path, subject.sources[index].start_line
                spans[number] = self._repo_map.snapshot.span(path, start + first, start + last)
            self.texts[subject] = Prose(text, spans)
        return subject in self.texts

    def _ask(self, subject: SummaryTarget, request: _Request) -> bool:
        answer = self._writer.write(request.instruction, subject.sources, self._lang)
        self.warnings += [warning for warning in answer.warnings if warning not in self.warnings]
        cited = [
            (c.id, index, c.start_line - source.start_line, c.end_line - source.start_line)
            for c in answer.citations
            for index, source in enumerate(subject.sources)
            if source.path == c.path
            and source.start_line <= c.start_line <= c.end_line <= source.end_line
        ]
        if answer.status == "answered" and cited:
            with self._db.transaction() as db:
                values = (request.key, answer.answer, json.dumps(cited))
                db.execute("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", values)
        return self._recall(subject, request)
