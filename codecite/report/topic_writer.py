"""Has a model plan the report and write each topic's page, and reuses whatever still holds."""

import json
from collections.abc import Iterator
from contextlib import suppress

from codecite.errors import BadInput, NotFound, Unavailable
from codecite.records import CUT_OFF, MODEL_FAILED, OnProgress, Progress, Span
from codecite.repomap.architecture import Architecture
from codecite.repomap.repo_map import RepoMap
from codecite.report import outline
from codecite.report.outline import TOPICS, Topic
from codecite.report.page import Prose
from codecite.report.records import Estimate, PageWriter
from codecite.report.rules import data_file
from codecite.report.sources import fitted
from codecite.store.model_texts import StoredText, TextStore, key_of, relocated

_SAME_FILES = 0.7
"""An outline is kept while the Jaccard similarity of the source files, then and now, is this."""
_FAILURES_IN_A_ROW = 3  # after which the model is taken to be down
_DEFINITIONS_OF_A_FILE = 3
_MOST_SEEDS = 10
_SEED_SHARE = 3  # seeds get a third of the budget, and the search the rest
# For the estimate.
_CHARACTERS_PER_TOKEN = 3.5
_CALLS_PER_PAGE = 4  # three rounds of reading, then the text
_PROMPT_GROWTH = 3  # a page's mean prompt, with what the tools returned, over the source budget
_PAGE_TOKENS = 2500
_OUTLINE_TOKENS = 2500


class TopicWriter:
    def __init__(
        self, repo_map: RepoMap, system: Architecture, writer: PageWriter, lang: str
    ) -> None:
        self._repo_map = repo_map
        self._system = system
        self._writer = writer
        self._lang = lang
        self._store = TextStore(repo_map.snapshot)
        self._pinned = outline.pinned_topics(repo_map.snapshot)
        self._prompts = data_file("prompts.toml")
        self.warnings: list[str] = []

    def estimate(self) -> Estimate:
        """An upper bound on the pages, and a rough count of their calls and tokens."""
        planned = self._stored_outline()
        topics = self._with_pins(planned)
        kept = sum(self._stored_page(topic) is not None for topic in topics)
        pages = len(topics) - kept + (0 if planned else outline.PLANNED_PAGES)
        calls, planning = pages * _CALLS_PER_PAGE, int(not planned)
        characters = self._writer.budget * (calls * _PROMPT_GROWTH + planning)
        return Estimate(
            model=self._writer.name,
            calls=calls + planning,
            cached=kept,
            prompt_tokens=int(characters / _CHARACTERS_PER_TOKEN),
            completion_tokens=pages * _PAGE_TOKENS + planning * _OUTLINE_TOKENS,
        )

    def write(self, progress: OnProgress) -> tuple[Prose | None, dict[Topic, Prose]]:
        """The overview and the other pages. Each is stored at once, so a stop loses one at most."""
        planned = self._stored_outline() or self._plan(progress)
        topics = self._with_pins(planned)
        pages, failures = {}, 0
        for done, topic in enumerate(topics):
            progress(Progress("write", done, len(topics)))
            page = self._stored_page(topic)
            if not page and failures < _FAILURES_IN_A_ROW:
                page = self._research(topic)
                failures = 0 if page else failures + 1
            if page:
                pages[topic] = page
        progress(Progress("write", len(topics), len(topics)))
        if missing := [topic.title for topic in topics if topic not in pages]:
            self.warnings.append(
                f"{self._writer.name} gave no checked text for {len(missing)} of {len(topics)} "
                f"pages: {'; '.join(missing)}. A second run asks for those alone."
            )
        return pages.pop(topics[0], None) if planned else None, pages

    def _with_pins(self, planned: list[Topic]) -> list[Topic]:
        """A pinned topic replaces a planned one of the same title."""
        return list({topic.stem: topic for topic in (*planned, *self._pinned)}.values())

    def _stored_outline(self) -> list[Topic]:
        now = set(self._repo_map.code)
        for then, topics in self._store.outlines(self._writer.name):
            if len(then & now) >= _SAME_FILES * len(then | now):
                return TOPICS.validate_json(topics)
        return []

    def _plan(self, progress: OnProgress) -> list[Topic]:
        progress(Progress("write", 0, outline.PLANNED_PAGES))
        system = self._prompts["outline"].format(most=outline.PLANNED_PAGES)
        # A fifth of the budget is left for the instructions.
        material = outline.planning_material(
            self._repo_map, self._system, self._writer.budget * 4 // 5
        )
        pinned = [topic.title for topic in self._pinned]
        prompt = self._prompts["material"].format(
            material=material, pinned=json.dumps(pinned, ensure_ascii=False)
        )
        topics: list[Topic] = []
        try:
            topics = outline.parse_outline(self._writer.complete(system, prompt))
            if not topics:
                again = f"{prompt}\n\n{self._prompts['again']}"
                topics = outline.parse_outline(self._writer.complete(system, again))
        except Unavailable as error:
            self.warnings.append(f"{MODEL_FAILED} {error}")
        if topics:
            files = list(self._repo_map.code)
            self._store.add_outline(self._writer.name, files, TOPICS.dump_json(topics).decode())
        else:
            self.warnings.append(
                f"{self._writer.name} gave no outline that could be read, so the report has no "
                "planned topics. A second run asks again."
            )
        return topics

    def _key(self, topic: Topic) -> str:
        return key_of(self._writer.name, self._lang, topic.subject)

    def _stored_page(self, topic: Topic) -> Prose | None:
        """A version of which every cited passage is still in its file, if perhaps elsewhere."""
        snapshot = self._repo_map.snapshot
        for text, cited in self._store.pages(self._key(topic)):
            spans = {number: relocated(snapshot, *passage) for number, *passage in cited}
            if all(spans.values()):
                return Prose(text, {number: span for number, span in spans.items() if span})
        return None

    def _research(self, topic: Topic) -> Prose | None:
        seeds = list(dict.fromkeys(self._seeds(topic)))[:_MOST_SEEDS]
        shown = fitted(self._repo_map.snapshot, seeds, self._writer.budget // _SEED_SHARE)
        brief = f"{topic.subject}\n\n{self._prompts['page']}"
        answer = self._writer.research(brief, self._lang, shown)
        self.warnings += [f"{topic.title}: {w}" for w in answer.warnings]
        if answer.status != "answered" or not answer.citations:
            return None
        # Half a page is shown, with its warning, and asked for again by the next run.
        if not any(warning.startswith(CUT_OFF) for warning in answer.warnings):
            cited = [(c.id, c.path, c.start_line, c.text) for c in answer.citations]
            self._store.add_page(self._key(topic), StoredText(answer.answer, cited))
        return Prose(answer.answer, {citation.id: citation for citation in answer.citations})

    def _seeds(self, topic: Topic) -> Iterator[Span]:
        """The code that the outline names. A name that the model made up gives nothing."""
        repo_map = self._repo_map
        for name in topic.start:
            files = [name] if name in repo_map.snapshot.files else repo_map.under(name.rstrip("/"))
            symbols = repo_map.ranked(files)[:_DEFINITIONS_OF_A_FILE]
            if not files:
                with suppress(BadInput, NotFound):
                    found = filter(None, map(repo_map.symbol_of, repo_map.graph.find(name)))
                    own = (symbol for symbol in found if symbol.path in repo_map.code)
                    symbols = sorted(own, key=repo_map.weight)[-1:]
            yield from map(repo_map.whole, symbols)
            if files and not symbols and repo_map.length(files[0]):
                yield repo_map.snapshot.span(files[0])
