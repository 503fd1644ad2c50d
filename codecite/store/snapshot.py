"""One repository at one commit, or a work tree at one moment. It never changes once visible."""

import json
import threading
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from codecite import cancellation, words
from codecite.errors import BadInput, NotFound
from codecite.hosts import permalink
from codecite.ingest.parsing import (
    CHUNK,
    KINDS,
    MAX_SEARCHED_CHARS,
    PARSER_VERSION,
    Treatment,
    unpack_outline,
)
from codecite.ingest.roles import purposes_of
from codecite.ingest.terms import DEFINES
from codecite.records import Skipped, Span, Symbol
from codecite.store import derived_cache, postings
from codecite.store.folder import RepositoryFolder
from codecite.store.masked_texts import mask_new_texts
from codecite.textfile import split_lines

T = TypeVar("T")
_OUTPUT = KINDS.index("output")
_CACHED_FILES = 1024  # more than one question reads


class File(NamedTuple):
    id: int
    """Names this content at this path, in every snapshot that has it."""
    path: str
    blob: int
    """Names the content, at any path."""
    oid: str
    language: str


class Layout(NamedTuple):
    """A snapshot's chunks in order of file and line. Other code knows a chunk by its index."""

    chunks: NDArray[Any]
    """Rows of `CHUNK`."""
    ids: NDArray[np.int64]
    """Each chunk's id in the inverted index. Identical files share ids."""
    file: NDArray[np.int64]
    """Each chunk's index in `files`."""
    files: list[File]
    offsets: NDArray[np.int64]
    """The position of each file's first chunk, and then the number of chunks."""


class Snapshot:
    def __init__(self, repository: RepositoryFolder, snapshot_id: int) -> None:
        self.repository = repository
        self.db = repository.db
        self.id = snapshot_id
        self.repo = repository.name
        sql = "SELECT commit_id, details, file_ids, digest FROM snapshots WHERE id = ?"
        commit, packed, file_ids, digest = self._one(sql, snapshot_id)
        self._key: bytes = f"{snapshot_id} {digest}".encode() + file_ids
        mask_new_texts(self.db)
        details = json.loads(self._unpack(packed))
        self.commit: str | None = commit
        self.edited = frozenset[str](details["edited"])
        """Paths that differ from the commit: changed, added or deleted."""
        self.skipped = tuple(Skipped(*entry) for entry in details["skipped"])
        self.warnings: tuple[str, ...] = tuple(details["warnings"])
        self.skipped_code: dict[str, tuple[int, str]] = details.get("skipped_code", {})
        """The blob and oid of each generated or minified file: not indexed, but with its text."""
        self.treatments: dict[str, Treatment] = details.get("treatments", {})
        self.is_outdated: bool = details.get("parser", 1) < PARSER_VERSION
        """Whether an earlier codecite made it, which read files differently."""
        self.file_ids: list[int] = np.frombuffer(file_ids, "<i8").tolist()
        self.lines = lru_cache(_CACHED_FILES)(self._lines)
        self.symbols = lru_cache(_CACHED_FILES)(self._symbols)
        self._derived: dict[object, Any] = {}
        self._deriving: dict[object, threading.RLock] = {}

    def derived(self, build: Callable[["Snapshot"], T]) -> T:
        """`build(self)`, computed once and kept for as long as this snapshot is open."""
        with self._deriving.setdefault(build, threading.RLock()):
            if build not in self._derived:
                self._derived[build] = self._build(build)
            value: T = self._derived[build]
            return value

    def _build(self, build: Callable[["Snapshot"], T]) -> T:
        """Build a derived table, or load it from the disk cache.

        A server skips that cache: it keeps its tables in memory, and reads too many snapshots for
        one file.
        """
        if self.repository.for_readers or not derived_cache.is_cached_on_disk(build):
            return build(self)
        file = (
            self.repository.folder / derived_cache.FOLDER / f"{build.__module__}.{build.__name__}"
        )
        shared = {Snapshot: lambda: self, Layout: lambda: self.layout}
        return derived_cache.load_or_build(file, self._key, lambda: build(self), shared)

    @property
    def embedder(self) -> str | None:
        """The model that has a vector for every chunk, if any has yet."""
        rows = self.db.rows("SELECT embedder FROM snapshots WHERE id = ?", self.id)
        return rows[0][0] if rows else None

    @cached_property
    def files(self) -> dict[str, File]:
        """The indexed files by path, in order."""
        return {file.path: file for file in self.layout.files}

    @cached_property
    def source_paths(self) -> list[str]:
        """The product's own code: no tests, docs, examples, settings or vendored files."""
        purposes = zip(self.files, purposes_of(list(self.files)), strict=True)
        return [path for path, purpose in purposes if purpose == "source"]

    @cached_property
    def layout(self) -> Layout:
        return self.derived(_layout)

    def file(self, path: str) -> File:
        if path not in self.files:
            why = next((f": {s.reason}" for s in self.skipped if s.path == path), "")
            raise NotFound(f"{path!r} is not an indexed file of {self.repo}{why}")
        return self.files[path]

    def text(self, path: str) -> str:
        packed = self._one("SELECT text FROM texts WHERE blob = ?", self.file(path).blob)[0]
        return self._unpack(packed).decode()

    def skipped_text(self, path: str) -> str:
        """The text of a file in `skipped_code`."""
        packed = self._one("SELECT text FROM texts WHERE blob = ?", self.skipped_code[path][0])[0]
        return self._unpack(packed).decode()

    def _lines(self, path: str) -> list[str]:
        return split_lines(self.text(path))

    def _symbols(self, path: str) -> tuple[Symbol, ...]:
        """A file's definitions in source order, nested ones included."""
        packed = self._one("SELECT outline FROM texts WHERE blob = ?", self.file(path).blob)[0]
        return unpack_outline(packed, path)

    def enclosing(self, path: str, line: int, end: int | None = None) -> Symbol | None:
        """The innermost definition, other than a variable, that holds `line` to `end`."""
        for symbol in reversed(self.symbols(path)):
            holds = symbol.start_line <= line and (end or line) <= symbol.end_line
            if holds and symbol.kind != "variable":
                return symbol
        return None

    def span(
        self, path: str, start: int = 1, end: int | None = None, symbol: str | None = None
    ) -> Span:
        """Lines of a file. An `end` past the last line means the last line."""
        lines = self.lines(path)
        if not 1 <= start <= len(lines):
            raise BadInput(f"{path} has {len(lines)} lines, and no line {start}")
        if end is not None and end < start:
            raise BadInput(f"{start}-{end} is no range of lines")
        end = len(lines) if end is None else min(end, len(lines))
        if symbol is None and (around := self.enclosing(path, start, end)):
            symbol = around.name
        edited = path in self.edited
        url = None
        if self.commit and self.repository.remote and not edited:
            url = permalink(
                self.repository.remote, self.commit, path, start, end, self.repository.code_hosts
            )
        return Span(
            repo=self.repo,
            commit=self.commit,
            path=path,
            start_line=start,
            end_line=end,
            symbol=symbol,
            text="\n".join(lines[start - 1 : end]),
            url=url,
            uncommitted=edited,
        )

    def definitions(self, name: str) -> list[Symbol]:
        """Definitions with a bare or dotted name, such as `pkg.mod.Class.method`."""
        wanted = name.replace("::", ".").split(".")
        return [
            symbol
            for path in self._paths_with(DEFINES + wanted[-1])
            for symbol in self.symbols(path)
            if symbol.kind != "section" and _full_name(symbol)[-len(wanted) :] == wanted
        ]

    @cached_property
    def names(self) -> list[str]:
        """The bare name of every definition."""
        live = np.zeros(int(self.layout.ids.max(initial=0)) + 2, bool)
        live[self.layout.ids] = True
        return postings.live_terms(self.db, DEFINES, live)

    def near_names(self, name: str, limit: int = 3) -> list[str]:
        """The defined names that `name` may be a typo of, closest first."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        matches = process.extract(
            name.rpartition(".")[2].lower(),
            self._lower_names,
            scorer=OSA.normalized_similarity,
            score_cutoff=0.7,
            limit=limit,
        )
        return [self.names[index] for _, _, index in matches]

    @cached_property
    def _lower_names(self) -> list[str]:
        return [name.lower() for name in self.names]

    def paths_mentioning(self, identifier: str) -> Iterator[str]:
        """Files that hold `identifier` as a whole word: in code, comments, strings or docs."""
        layout, pattern = self.layout, words.whole_word(identifier)
        files = np.unique(layout.file[self.chunks_that_may_hold(identifier)])
        texts = ((layout.files[i].path, self.text(layout.files[i].path)) for i in files)
        return (path for path, text in texts if identifier in text and pattern.search(text))

    def chunks_that_may_hold(self, identifier: str) -> NDArray[np.int64]:
        """The positions of the chunks with its term, and of those too long to be indexed whole."""
        chunks = self.layout.chunks
        if not words.terms(identifier):
            return np.arange(len(chunks))
        # In `"one\ntwo"`, the word that was indexed is `ntwo`.
        terms = (words.terms(before + identifier)[-1] for before in ("", *words.ESCAPES))
        ids = np.concatenate([postings.read(self.db, term)["chunk"] for term in terms])
        cut_short = (chunks["chars"] > MAX_SEARCHED_CHARS) & (chunks["kind"] != _OUTPUT)
        return np.flatnonzero(np.isin(self.layout.ids, ids, kind="table") | cut_short)

    def chunks_with(self, term: str) -> NDArray[np.int64]:
        """The positions in `layout` of the chunks that hold a search term."""
        held = np.isin(self.layout.ids, postings.read(self.db, term)["chunk"], kind="table")
        return np.flatnonzero(held)

    def mentions(self, identifier: str) -> bool:
        return any(self.paths_mentioning(identifier))

    def skipped_code_mentions(self, identifier: str) -> bool:
        pattern = words.whole_word(identifier)
        texts = map(self.skipped_text, self.skipped_code)
        return any(identifier in text and pattern.search(text) for text in texts)

    def _paths_with(self, term: str) -> list[str]:
        layout = self.layout
        return [layout.files[i].path for i in np.unique(layout.file[self.chunks_with(term)])]

    def _unpack(self, packed: bytes) -> bytes:
        try:
            return zlib.decompress(packed)
        except zlib.error as error:  # SQLite does not notice damage inside a value
            raise self.repository.set_aside() from error

    def _one(self, sql: str, *values: object) -> Any:
        cancellation.check()  # long work on a snapshot reads file after file
        rows = self.db.rows(sql, *values)
        if not rows:
            raise NotFound(f"That snapshot of {self.repo} was pruned or removed; ask again")
        return rows[0]


@derived_cache.cached_on_disk
def _layout(snapshot: Snapshot) -> Layout:
    rows = snapshot.db.rows_in(
        "SELECT files.id, path, blob, oid, language, first_chunk, chunks "
        "FROM files JOIN blobs ON blobs.id = blob WHERE files.id IN (...)",
        snapshot.file_ids,
    )
    rows.sort(key=lambda row: row[1])
    counts = np.array([len(row[6]) // CHUNK.itemsize for row in rows], np.int64)
    offsets = np.concatenate([[0], np.cumsum(counts)])
    file = np.repeat(np.arange(len(rows)), counts)
    first_ids = np.array([row[5] for row in rows], np.int64)
    return Layout(
        chunks=np.frombuffer(b"".join(row[6] for row in rows), CHUNK),
        ids=(first_ids - offsets[:-1])[file] + np.arange(len(file)),
        file=file,
        files=[File(*row[:5]) for row in rows],
        offsets=offsets,
    )


def _full_name(symbol: Symbol) -> list[str]:
    module = symbol.path.rpartition(".")[0].removesuffix("/__init__")
    return [*module.split("/"), *symbol.name.split(".")]
