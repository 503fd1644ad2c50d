"""The Python API. Every front end, and the eval harness, goes through `Codecite`."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from codecite.errors import BadInput, NotFound, Unavailable, redact
from codecite.indexer import Indexer
from codecite.ingest.embedding import Embedder
from codecite.ingest.sources import Source, is_url, work_tree_of
from codecite.ingest.workers import cores
from codecite.lookup.search import Searcher
from codecite.records import (
    Answer,
    Context,
    DamagedRepo,
    Event,
    Finding,
    IndexResult,
    OnProgress,
    RepoInfo,
    Span,
    Turn,
)
from codecite.retrieval.query import Query, Signals
from codecite.retrieval.search import Retriever
from codecite.settings import Settings
from codecite.store.catalog import Catalog
from codecite.store.chroma_client import connect
from codecite.store.snapshot import Snapshot

if TYPE_CHECKING:
    from llama_index.core.retrievers import BaseRetriever

    from codecite.answer.answerer import Answerer
    from codecite.graph.history import History
    from codecite.graph.queries import CodeGraph
    from codecite.ingest.minilm import Vectors
    from codecite.lookup.operations import Operations
    from codecite.report.guide import Guide

__all__ = ["Codecite", "cores", "work_tree_of"]

StrPath = str | os.PathLike[str]
Repos = StrPath | Sequence[StrPath]


class Codecite:
    """Indexes repositories and answers questions on them. Threads may share one.

    A repository is given as an indexed name, a path or a git URL. A path or URL is indexed or
    refreshed as needed, and `progress` is called as that goes on. With `names_only`, as on a
    server, only indexed names are accepted, and the current directory is never the default.

    `snapshot`, `answerer`, `operations`, `history`, `inventory`, `has`, `embed`, `removal_notes`,
    `defer_vectors` and the `check_` methods serve our own front ends, and may change.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        names_only: bool = False,
        progress: OnProgress | None = None,
    ) -> None:
        self.settings = settings or Settings.load()
        self._names_only = names_only
        self._progress: OnProgress = progress or (lambda _: None)
        self._catalog = Catalog(self.settings, for_readers=names_only)
        self._embedder = Embedder(self.settings.embedder)
        self._indexer = Indexer(self.settings, self._catalog, self._embedder)
        self._searcher = Searcher(Retriever(self._embedder), self.snapshot, _describe)
        self._loaded_answerer: Answerer | None = None
        self._loading = threading.Lock()

    def index(
        self,
        source: StrPath,
        *,
        name: str | None = None,
        ref: str | None = None,
        vectors: bool = True,
        progress: OnProgress | None = None,
    ) -> IndexResult:
        """Index a path or git URL, or refresh an indexed name. Returns when all is written."""
        given = os.fspath(source)
        known = self._catalog.find(given) if name in (None, given) else None
        is_folder = known and not self._names_only and Path(given).is_dir()
        if known and is_folder and not Path(given).resolve().is_relative_to(known.source.location):
            raise BadInput(
                f"{given} is both a folder here and the name of {known.source.location}. "
                f"Write ./{given} for the folder"
            )
        parsed = known.source if known else Source.parse(given)
        name = known.name if known else name
        return self._indexer.index(parsed, name, ref, vectors, progress or self._progress)

    def repos(self) -> list[RepoInfo]:
        """The indexed repositories, without any that is damaged."""
        return self._catalog.describe()[0]

    def inventory(self) -> tuple[list[RepoInfo], list[DamagedRepo]]:
        """The indexed repositories, and separately those that are damaged."""
        return self._catalog.describe()

    def has(self, name: str) -> bool:
        """Whether a repository has that name, even a damaged one."""
        return self._catalog.has(name)

    def names(self) -> list[str]:
        """The names of the indexed repositories. Cheaper than `repos`."""
        return sorted(self._catalog.sources())

    def remove(self, name: str) -> None:
        self._catalog.remove(name)

    def removal_notes(self) -> list[tuple[str, Path]]:
        """The removed repositories whose saved answers are not yet deleted, each with its note."""
        return self._catalog.removal_notes()

    def search(
        self,
        query: str,
        *,
        repos: Repos = (),
        ref: str | None = None,
        budget: int | None = None,
        paths: Sequence[str] = (),
        languages: Sequence[str] = (),
        history: Sequence[Turn] = (),
        explain: bool = False,
        signals: Signals = "all",
    ) -> Context:
        """The context that `ask` would send, best first."""
        size = self.settings.budget if budget is None else budget
        wanted = Query(
            query, size, tuple(paths), tuple(languages), tuple(history), explain, signals
        )
        return self._searcher.search(wanted, self._snapshots(repos, ref, signals != "words"))[0]

    def stream(
        self,
        question: str,
        *,
        repos: Repos = (),
        ref: str | None = None,
        budget: int | None = None,
        paths: Sequence[str] = (),
        languages: Sequence[str] = (),
        history: Sequence[Turn] = (),
        llm: str | None = None,
        deep: bool = False,
        one_pass: bool = False,
        spans: Sequence[Span] | None = None,
        cancel: threading.Event | None = None,
    ) -> Iterator[Event]:
        """Answer as events: `Sources`, any `Step` and `Text`, and last the `Answer`.

        Bad input raises here, before the first event. The LLM searches further by itself, unless
        `one_pass` is set or given `spans` replace retrieval. Setting `cancel`, or closing the
        iterator, stops it.
        """
        size = self.settings.budget if budget is None else budget
        query = Query(question, size, tuple(paths), tuple(languages), tuple(history))
        if deep and one_pass:
            raise BadInput("An answer is either deep or from one pass, not both")
        return self.answerer.stream(
            query,
            self._snapshots(repos, ref),
            llm=llm,
            depth="deep" if deep else "one_pass" if one_pass else "default",
            cancel=cancel or threading.Event(),
            given=None if spans is None else Context(tuple(spans)),
        )

    def ask(
        self,
        question: str,
        *,
        repos: Repos = (),
        ref: str | None = None,
        budget: int | None = None,
        paths: Sequence[str] = (),
        languages: Sequence[str] = (),
        history: Sequence[Turn] = (),
        llm: str | None = None,
        deep: bool = False,
        one_pass: bool = False,
        spans: Sequence[Span] | None = None,
    ) -> Answer:
        """The last event of `stream`."""
        events = self.stream(
            question,
            repos=repos,
            ref=ref,
            budget=budget,
            paths=paths,
            languages=languages,
            history=history,
            llm=llm,
            deep=deep,
            one_pass=one_pass,
            spans=spans,
        )
        answer = deque(events, maxlen=1)[0]
        assert isinstance(answer, Answer)
        return answer

    def read(
        self,
        path: str,
        start_line: int = 1,
        end_line: int | None = None,
        *,
        repo: StrPath | None = None,
        ref: str | None = None,
    ) -> Span:
        """Lines of an indexed file."""
        return self.snapshot(repo, ref).span(path, start_line, end_line)

    def graph(self, repo: StrPath | None = None, ref: str | None = None) -> "CodeGraph":
        """Usages, tests, cycles, impact and drift."""
        from codecite.graph.queries import CodeGraph

        snapshot = self.snapshot(repo, ref)
        return CodeGraph(snapshot, lambda other: self.snapshot(snapshot.repo, other))

    def history(self, repo: StrPath | None = None, ref: str | None = None) -> "History":
        """Blame, the log and single commits. Raises where the repository has no git history."""
        from codecite.graph.history import History

        return History(self.snapshot(repo, ref))

    def guide(
        self,
        repo: StrPath | None = None,
        ref: str | None = None,
        *,
        llm: str | None = None,
        cancel: threading.Event | None = None,
    ) -> "Guide":
        """Explanations, from a function to the system, and the report."""
        from codecite.report.guide import Guide

        graph = self.graph(repo, ref)
        return Guide(graph, lambda: self.answerer.writer([graph.snapshot], llm, cancel))

    def operations(self, repo: StrPath | None, ref: str | None, budget: int) -> "Operations":
        """What a model's tools run: grep, outlines, definitions, commits and the like."""
        from codecite.lookup.operations import Operations

        return Operations(
            self._searcher, Query("tools", budget), [self.snapshot(repo, ref)], budget
        )

    def retriever(
        self, *, repos: Repos = (), ref: str | None = None, budget: int | None = None
    ) -> "BaseRetriever":
        """`search` as a LlamaIndex retriever."""
        from codecite.retrieval.llama import SpanRetriever

        return SpanRetriever(lambda query: self.search(query, repos=repos, ref=ref, budget=budget))

    def embed(self, text: str, tokens: int) -> "Vectors":
        """The embedder's vector, of length 1, for the first `tokens` of a text."""
        return self._embedder.embed_start(text, tokens)

    def defer_vectors(self, embed_later: Callable[[str, str | None], None]) -> None:
        """Hand the long embedding that a question causes to `embed_later(repo, ref)`."""
        self._indexer.embed_later = embed_later

    def check_embedder(self) -> str:
        """Load the embedder and try it."""
        size = len(self._embedder.embed_query("a question"))
        return f"{self._embedder.key}, {size} dimensions"

    def check_vectors(self) -> str:
        """Reach Chroma, and query the vectors of each repository that has them."""
        url = self.settings.chroma_url
        if url:
            connect(url).close()
        probe = self._embedder.embed_query("a question")
        for name in self._catalog.sources():
            snapshot = self.snapshot(name)
            if snapshot.embedder:
                try:
                    snapshot.repository.chroma.nearest(self._embedder.key, probe, 1)
                except Unavailable as error:
                    raise Unavailable(f"{name}: {error}") from error
        return f"the server at {redact(url)}" if url else f"embedded, under {self.settings.home}"

    @property
    def answerer(self) -> "Answerer":
        with self._loading:
            if self._loaded_answerer is None:
                from codecite.answer.answerer import Answerer

                self._loaded_answerer = Answerer(self.settings, self._searcher)
            return self._loaded_answerer

    def snapshot(self, repo: StrPath | None = None, ref: str | None = None) -> Snapshot:
        """The indexed state that a question on `repo` at `ref` reads."""
        given = self._default_repo() if repo is None else os.fspath(repo)
        if known := self._catalog.find(given):
            return self._indexer.snapshot(known, ref, self._progress)
        if self._names_only or not (is_url(given) or os.path.exists(given)):  # noqa: PTH110
            raise NotFound(f"Unknown repository {given!r}. `codecite repos` lists the indexed ones")
        return self._indexer.refresh(Source.parse(given), None, ref, self._progress)

    def _snapshots(self, repos: Repos, ref: str | None, vectors: bool = True) -> list[Snapshot]:
        """The snapshots for a question. Outside a server, their vectors start to load."""
        given: list[StrPath | None] = (
            [repos] if isinstance(repos, str | os.PathLike) else list(repos)
        )
        found = []
        for repo in given or [None]:
            try:
                found.append(self.snapshot(repo, ref))
            except BadInput as error:
                if len(given) < 2 or str(repo) in str(error):
                    raise
                raise type(error)(f"{repo}: {error}") from None  # Say which one lacks the ref.
        for snapshot in found if vectors and not self._names_only else ():
            if snapshot.embedder == self._embedder.key:
                snapshot.repository.chroma.preload(self._embedder.key)
        return list({(snapshot.repo, snapshot.id): snapshot for snapshot in found}.values())

    def _default_repo(self) -> str:
        indexed = self._catalog.sources()
        if not self._names_only:
            here = Path.cwd()
            tree = work_tree_of(here)
            for folder in (here, *here.parents):
                if folder == tree or str(folder) in indexed.values():
                    return str(folder)
        if len(indexed) == 1:
            return next(iter(indexed))
        if not indexed:
            raise BadInput("No repository is indexed yet. Run `codecite index PATH_OR_URL`")
        raise BadInput("Several repositories are indexed: name one. `codecite repos` lists them")


def _describe(graph: "CodeGraph", target: str | None, lang: str) -> tuple[Finding, ...]:
    from codecite.report.guide import Guide

    return Guide(graph, lambda: None).findings(target, lang=lang)
