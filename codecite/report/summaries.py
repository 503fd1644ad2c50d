"""A model's few sentences on one function, class, module or system, for `explain`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from codecite.markup import without_marks
from codecite.records import Span, Symbol
from codecite.repomap.architecture import Architecture, Module
from codecite.repomap.quoting import clip
from codecite.repomap.repo_map import RepoMap
from codecite.report.module_page import self_description
from codecite.report.page import Prose
from codecite.report.records import Level, PageWriter
from codecite.report.rules import data_file
from codecite.report.sources import fitted
from codecite.store.model_texts import StoredText, TextStore, key_of

_DEFINITIONS_BELOW = 3
_DEFINITIONS_SHOWN = 8
_MOST_CHARACTERS = 12_000  # of sources; a few sentences need no more
_NOTE_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class SummaryTarget:
    level: Level
    name: str
    sources: tuple[Span, ...]
    below: tuple["SummaryTarget", ...] = ()
    """Its main parts. Summaries that they already have go into the prompt as notes."""


class Summarizer:
    def __init__(self, repo_map: RepoMap, writer: PageWriter, lang: str) -> None:
        self._repo_map = repo_map
        self._writer = writer
        self._lang = lang
        self._store = TextStore(repo_map.snapshot)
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
        repo_map, readme = self._repo_map, self._repo_map.main_readme
        spans = [repo_map.snapshot.span(readme)] if readme and repo_map.length(readme) else []
        spans += [
            repo_map.whole(s) for module in system.core for s in repo_map.ranked(module.files)[:1]
        ]
        below = tuple(map(self.module, system.core))
        return SummaryTarget("system", repo_map.snapshot.repo, self._fitted(spans), below)

    def stored(self, target: SummaryTarget) -> Prose | None:
        """The summary that was written from the same text, with its citations' lines of today."""
        found = self._store.summary(self._key(target, self._instruction(target)))
        if not found:
            return None
        spans = {}
        for number, index, first, last in found.cited:
            path, start = target.sources[index].path, target.sources[index].start_line
            spans[number] = self._repo_map.snapshot.span(path, start + first, start + last)
        return Prose(found.text, spans)

    def write(self, target: SummaryTarget) -> None:
        """Ask the model, unless the summary is stored."""
        if not target.sources or self.stored(target):
            return
        instruction = self._instruction(target)
        answer = self._writer.write(instruction, target.sources, self._lang)
        self.warnings += answer.warnings
        cited = [
            (c.id, index, c.start_line - source.start_line, c.end_line - source.start_line)
            for c in answer.citations
            for index, source in enumerate(target.sources)
            if source.path == c.path
            and source.start_line <= c.start_line <= c.end_line <= source.end_line
        ]
        if answer.status == "answered" and cited:
            key = self._key(target, instruction)
            self._store.add_summary(key, StoredText(answer.answer, cited))
        else:
            self.warnings.append(
                f"{self._writer.name} gave no checked text, so the page has only computed facts."
            )

    def _fitted(self, spans: Sequence[Span]) -> tuple[Span, ...]:
        return fitted(self._repo_map.snapshot, spans, min(self._writer.budget, _MOST_CHARACTERS))

    def _instruction(self, target: SummaryTarget) -> str:
        """The prompt for a summary. Names and notes are untrusted, so they go in as JSON."""
        prompts = data_file("prompts.toml")
        notes = [
            json.dumps({part.name: _note(summary)}, ensure_ascii=False)
            for part in target.below
            if (summary := self.stored(part))
        ]
        asked: str = prompts[target.level].format(name=json.dumps(target.name, ensure_ascii=False))
        return "\n".join([asked, prompts["notes"], *notes]) if notes else asked

    def _key(self, target: SummaryTarget, instruction: str) -> str:
        sources = [(span.path, span.text) for span in target.sources]
        return key_of(self._writer.name, self._lang, instruction, sources)


def _note(summary: Prose) -> str:
    return clip(without_marks(summary.text, keep=False), _NOTE_CHARACTERS)
