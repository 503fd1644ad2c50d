"""The systems under test. Each turns a question into ranked lines, within the same budget."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from codecite.errors import BadInput, NotFound
from codecite.eval import baselines
from codecite.eval.citations import citations_of
from codecite.eval.measures import SPAN_CHARS, LineRange
from codecite.eval.run_files import RunFile, RunFileRow
from codecite.eval.suite import Question, Suite
from codecite.eval.windows import WindowIndex
from codecite.eval.workspace import SuiteRepository, Workspace
from codecite.records import Answer

OURS = "codecite"
ONE_PASS = "codecite-one-pass"
AGENT = "ripgrep-agent"
WINDOWS = "windows"
NO_RETRIEVAL = "no-retrieval"
_SIGNALS: dict[str, Literal["all", "words", "vectors"]] = {
    OURS: "all",
    ONE_PASS: "all",
    "codecite-words": "words",
    "codecite-vectors": "vectors",
}
# Whether each stock system searches by words, and whether by vectors.
_STOCK = {"bm25": (True, False), "stock-dense": (False, True), "stock-hybrid": (True, True)}
_ALL = (OURS, "codecite-words", "codecite-vectors", NO_RETRIEVAL, WINDOWS, *_STOCK)
NEED_AN_LLM = (ONE_PASS, AGENT)
"""These differ from the others only in how a model is used, so `all` leaves them out."""
NAMES = (*_ALL, *NEED_AN_LLM)
_CHARS_PER_CANDIDATE = 400  # chunks average about twice that, so candidates outlast the budget


@dataclass(frozen=True, slots=True)
class Retrieved:
    places: Sequence[LineRange]
    found: bool = True
    answer: Answer | None = None
    """An answer that came with the lines, from another tool."""


@dataclass(frozen=True, slots=True)
class OpenSystem:
    """A system, ready for one repository."""

    search: Callable[[Question], Retrieved]
    index_seconds: float | None = None
    timed: bool = True


def choose_systems(given: Iterable[str], suite: Suite) -> dict[str, RunFile | None]:
    """Read `--system` values: a name, `all`, or `NAME=FILE` for another tool's run.

    With none, codecite runs. On a suite that is labelled by key lines alone, so do the windows.
    """
    chosen: dict[str, RunFile | None] = {}
    for text in given:
        if text in (*NAMES, "all"):
            chosen |= dict.fromkeys(_ALL if text == "all" else [text])
            continue
        named = re.fullmatch(r"([\w.-]+)=(.+)", text)
        name, file = named.groups() if named else (Path(text).stem, text)
        if not named and not Path(file).is_file():
            raise BadInput(f"Unknown system {text!r}. Choose {', '.join(NAMES)}, all or NAME=FILE")
        if name in NAMES or name in chosen:
            raise BadInput(f"The name {name!r} is taken. Give the run file another: NAME={file}")
        chosen[name] = RunFile(Path(file).expanduser())
    questions = suite.questions
    by_key_lines = any(q.evidence for q in questions) and not any(q.symbols for q in questions)
    return chosen or dict.fromkeys([OURS, WINDOWS] if by_key_lines else [OURS])


def needs_vectors(names: Iterable[str]) -> bool:
    return any(_SIGNALS.get(name, "words") != "words" for name in names)


def depth_for(budget: int) -> int:
    return max(budget // _CHARS_PER_CANDIDATE, 20)


class Systems:
    def __init__(self, workspace: Workspace, budget: int, plans: RunFile | None) -> None:
        self._plans = plans
        self._workspace = workspace
        self._budget = budget
        self._embedder = baselines.StockEmbedder()

    @contextmanager
    def open(
        self, name: str, run_file: RunFile | None, corpus: SuiteRepository
    ) -> Iterator[OpenSystem]:
        with ExitStack() as stack:
            if run_file:
                yield OpenSystem(lambda asked: _replay(run_file.find(asked), corpus), timed=False)
            elif name in _SIGNALS:
                seconds = corpus.index_seconds if name == OURS else None
                yield OpenSystem(lambda asked: self._search(name, asked, corpus), seconds)
            elif name == WINDOWS:
                yield self._windows(corpus)
            elif name in _STOCK and corpus.snapshot.files:
                yield self._stock(name, corpus, stack)
            else:
                yield OpenSystem(lambda _: Retrieved(()), timed=False)

    def _query(self, question: Question) -> str:
        searches = self._plans.searches_for(question) if self._plans else ()
        return " ".join([question.question, *searches])

    def _search(self, name: str, question: Question, corpus: SuiteRepository) -> Retrieved:
        context = self._workspace.cc.search(
            self._query(question),
            repos=corpus.snapshot.repo,
            ref=corpus.ref,
            budget=self._budget,
            signals=_SIGNALS[name],
        )
        places = [LineRange(span.path, span.start_line, span.end_line) for span in context.spans]
        # Recorded searches stand for a model, and with a model the search alone never refuses.
        return Retrieved(places, context.found or self._plans is not None)

    def _windows(self, corpus: SuiteRepository) -> OpenSystem:
        workspace, key = self._workspace, f"{corpus.snapshot.repo}-windows"
        cache = workspace.folder / "stock" / f"{key}.npz"
        index = WindowIndex(workspace.cc, corpus.snapshot)
        seconds = workspace.build_seconds(key, lambda: index.build(cache, workspace.progress))

        def search(question: Question) -> Retrieved:
            ranked = index.search(self._query(question), depth_for(self._budget))
            return Retrieved(_fill(ranked, corpus, self._budget))

        return OpenSystem(search, seconds)

    def _stock(self, name: str, corpus: SuiteRepository, stack: ExitStack) -> OpenSystem:
        by_words, by_vectors = _STOCK[name]
        snapshot, depth = corpus.snapshot, depth_for(self._budget)
        # The two systems with vectors share one store, and so one build time.
        key = f"{snapshot.repo}-split_code-{'dense' if by_vectors else 'words'}"
        folder = self._workspace.folder / "stock" / key
        retrievers: list[Any] = []
        if by_vectors:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(f"{folder}.lock"))
            dense = stack.enter_context(closing(baselines.DenseIndex(folder, self._embedder)))
            retrievers.append(dense.retriever(depth))

        def build() -> None:
            nodes = baselines.split_code({path: snapshot.text(path) for path in snapshot.files})
            if by_vectors:
                dense.update(nodes, self._workspace.progress)
            if by_words and nodes:
                retrievers.append(baselines.bm25_retriever(nodes, depth))

        seconds = self._workspace.build_seconds(key, build)
        retriever = baselines.fused(retrievers, 2 * depth) if len(retrievers) > 1 else retrievers[0]

        def search(question: Question) -> Retrieved:
            hits = retriever.retrieve(self._query(question))
            ranked = (baselines.place_of(hit.node) for hit in hits)
            return Retrieved(_fill(ranked, corpus, self._budget))

        return OpenSystem(search, seconds)


def _fill(ranked: Iterable[LineRange], corpus: SuiteRepository, budget: int) -> list[LineRange]:
    """Whole chunks in rank order. One that does not fit makes way for later ones."""
    seen: set[tuple[str, int]] = set()
    taken = []
    for place in ranked:
        lines = corpus.snapshot.lines(place.path)
        new = {(place.path, n) for n in range(place.start_line, place.end_line + 1)} - seen
        cost = SPAN_CHARS + sum(len(lines[number - 1]) + 1 for _, number in new)
        if new and cost <= budget:
            budget -= cost
            seen |= new
            taken.append(place)
    return taken


def _replay(given: RunFileRow | None, corpus: SuiteRepository) -> Retrieved:
    if given is None:
        raise NotFound("The run file has no line for this question")
    places = [LineRange(span.path, span.start_line, span.end_line) for span in given.spans]
    if given.answer is None and not given.citations:
        return Retrieved(places, not given.abstained)
    cited = (LineRange(c.path, c.start_line, c.end_line) for c in given.citations)
    citations = citations_of(cited, corpus)
    answer = Answer(
        given.answer or "", "not_found" if given.abstained else "answered", None, citations
    )
    return Retrieved(places, not given.abstained, answer)
