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
from codecite.eval.measures import SPAN_CHARS, LineRange, lines_of
from codecite.eval.run_files import Given, RunFile
from codecite.eval.suite import Question
from codecite.eval.workspace import SuiteRepository, Workspace
from codecite.records import Answer, Citation

OURS = "codecite"
NO_RETRIEVAL = "no-retrieval"
_SIGNALS: dict[str, Literal["all", "words", "vectors"]] = {
    OURS: "all",
    "codecite-words": "words",
    "codecite-vectors": "vectors",
}
# The splitter, whether it searches by words, and whether by vectors.
_BASELINES: dict[str, tuple[baselines.Splitter, bool, bool]] = {
    "bm25": (baselines.split_code, True, False),
    "windows": (baselines.split_windows, True, True),
    "stock-dense": (baselines.split_code, False, True),
    "stock-hybrid": (baselines.split_code, True, True),
}
NAMES = (*_SIGNALS, NO_RETRIEVAL, *_BASELINES)
_CHARS_PER_CANDIDATE = 400  # chunks average about twice that, so candidates outlast the budget


@dataclass(frozen=True, slots=True)
class Retrieved:
    places: Sequence[LineRange]
    found: bool = True
    answer: Answer | None = None
    """An answer that came with the lines, from another tool."""


@dataclass(frozen=True, slots=True)
class Searcher:
    """A system, ready for one repository."""

    search: Callable[[Question], Retrieved]
    index_seconds: float | None = None
    timed: bool = True


def choose_systems(given: Iterable[str]) -> dict[str, RunFile | None]:
    """Read `--system` values: a name, `all`, or `NAME=FILE` for another tool's run."""
    chosen: dict[str, RunFile | None] = {}
    for text in given:
        if text in (*NAMES, "all"):
            chosen |= dict.fromkeys(NAMES if text == "all" else [text])
            continue
        named = re.fullmatch(r"([\w.-]+)=(.+)", text)
        name, file = named.groups() if named else (Path(text).stem, text)
        if not named and not Path(file).is_file():
            raise BadInput(f"Unknown system {text!r}. Choose {', '.join(NAMES)}, all or NAME=FILE")
        if name in NAMES or name in chosen:
            raise BadInput(f"The name {name!r} is taken. Give the run file another: NAME={file}")
        chosen[name] = RunFile(Path(file).expanduser())
    return chosen or {OURS: None}


def needs_vectors(names: Iterable[str]) -> bool:
    return any(_SIGNALS.get(name, "words") != "words" for name in names)


def depth_for(budget: int) -> int:
    return max(budget // _CHARS_PER_CANDIDATE, 20)


class Systems:
    def __init__(self, workspace: Workspace, budget: int) -> None:
        self._workspace = workspace
        self._budget = budget
        self._embedder = baselines.StockEmbedder()

    @contextmanager
    def open(
        self, name: str, run_file: RunFile | None, corpus: SuiteRepository
    ) -> Iterator[Searcher]:
        with ExitStack() as stack:
            if run_file:
                yield Searcher(lambda asked: _replay(run_file.find(asked), corpus), timed=False)
            elif name in _SIGNALS:
                seconds = corpus.index_seconds if name == OURS else None
                yield Searcher(lambda asked: self._search(name, asked, corpus), seconds)
            elif name in _BASELINES and corpus.snapshot.files:
                yield self._baseline(name, corpus, stack)
            else:
                yield Searcher(lambda _: Retrieved(()), timed=False)

    def _search(self, name: str, question: Question, corpus: SuiteRepository) -> Retrieved:
        context = self._workspace.cc.search(
            question.question,
            repos=corpus.snapshot.repo,
            ref=corpus.ref,
            budget=self._budget,
            signals=_SIGNALS[name],
        )
        places = [LineRange(span.path, span.start_line, span.end_line) for span in context.spans]
        return Retrieved(places, context.found)

    def _baseline(self, name: str, corpus: SuiteRepository, stack: ExitStack) -> Searcher:
        split, by_words, by_vectors = _BASELINES[name]
        snapshot, depth = corpus.snapshot, depth_for(self._budget)
        # Baselines that share vectors share the time of making them, too.
        key = f"{snapshot.repo}-{split.__name__}-{'dense' if by_vectors else 'words'}"
        folder = self._workspace.folder / "stock" / key
        retrievers: list[Any] = []
        nodes: list[baselines.Node] = []
        if by_vectors:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(f"{folder}.lock"))
            dense = stack.enter_context(closing(baselines.DenseIndex(folder, self._embedder)))
            retrievers.append(dense.retriever(depth))

        def build() -> None:
            nodes.extend(split({path: snapshot.text(path) for path in snapshot.files}))
            if by_vectors:
                dense.update(nodes, self._workspace.progress)
            if by_words and nodes:
                retrievers.append(baselines.bm25_retriever(nodes, depth))

        seconds = self._workspace.build_seconds(key, build)
        retriever = baselines.fused(retrievers, 2 * depth) if len(retrievers) > 1 else retrievers[0]

        def search(question: Question) -> Retrieved:
            ranked = (baselines.place_of(hit.node) for hit in retriever.retrieve(question.question))
            return Retrieved(_fill(ranked, corpus, self._budget))

        return Searcher(search, seconds)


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


def _replay(given: Given | None, corpus: SuiteRepository) -> Retrieved:
    if given is None:
        raise NotFound("The run file has no line for this question")
    places = [LineRange(span.path, span.start_line, span.end_line) for span in given.spans]
    if given.answer is None and not given.citations:
        return Retrieved(places, not given.abstained)
    citations = tuple(
        Citation(
            id=number,
            repo=corpus.name,
            commit=corpus.snapshot.commit,
            path=cited.path,
            start_line=cited.start_line,
            end_line=cited.end_line,
            text="\n".join(
                lines_of(corpus.snapshot, cited.path)[cited.start_line - 1 : cited.end_line]
            ),
            symbol=None,
            url=None,
        )
        for number, cited in enumerate(given.citations, 1)
    )
    answer = Answer(
        given.answer or "", "not_found" if given.abstained else "answered", None, citations
    )
    return Retrieved(places, not given.abstained, answer)
