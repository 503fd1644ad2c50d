"""Nearest-vector search through Chroma, embedded or on a server.

Two processes in one embedded folder corrupt it, and an open reader misses what another process
adds. So every use takes a lock, and a state file tells readers when to reopen. It also marks a
write that never finished and records the files' checksums, because Chroma can crash on a damaged
folder; such a folder is rebuilt from SQLite.
"""

import json
import shutil
import threading
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from filelock import FileLock, Timeout

from codecite.errors import CodeciteError, Unavailable
from codecite.ingest.minilm import Vectors
from codecite.records import OnProgress, Progress
from codecite.store import vectors
from codecite.store.chroma_client import connect, embedded
from codecite.store.chroma_engine import EngineCollection
from codecite.store.database import Database
from codecite.textfile import write_whole

MOST_OPEN = 16
"""Open clients in a process. An embedded one holds about 14 file handles and 6 threads."""
_BATCH = 2000  # Chroma takes at most 5,461 vectors in one call
# A sparser graph than the default builds twice as fast; queries ask for many neighbours anyway.
_HNSW = {"space": "cosine", "ef_construction": 48, "max_neighbors": 12, "sync_threshold": 200}
_SAVED_INDEX = "index_metadata.pickle"
_WAIT_FOR_WRITER = 0.5  # seconds; a write can take minutes, and a search can go by words
_WAIT_FOR_READER = 10.0  # seconds; another query takes milliseconds
_REBUILD = "run `codecite index` to rebuild them"


@dataclass(frozen=True)
class _State:
    embedder: str = ""
    server: str | None = None
    generation: str = ""
    last_vector: int = 0
    count: int = 0
    writing: bool = False
    checksums: dict[str, int] = field(default_factory=dict)


_in_use: "WeakValueDictionary[tuple[Path, str, str | None], Chroma]" = WeakValueDictionary()
_open_clients: "dict[Chroma, None]" = {}
"""In the order of their last use."""
_open_clients_lock = threading.Lock()
# With fewer queries at once than open clients, there is always an idle client to close.
_queries = threading.Semaphore(MOST_OPEN // 2)


def chroma_of(folder: Path, uid: str, url: str | None) -> "Chroma":
    """The process's one object for a folder. Two clients would share a stale index."""
    with _open_clients_lock:
        return _in_use.setdefault((folder, uid, url), Chroma(folder, uid, url))


class Chroma:
    """The vectors of one repository, from one embedder at a time."""

    def __init__(self, folder: Path, uid: str, url: str | None) -> None:
        self._folder = folder / "chroma"
        self._state_file = folder / "chroma.json"
        self._url = url
        self._name = f"codecite-{uid}"
        self._threads = threading.Lock()
        self._processes = FileLock(folder / "chroma.lock")
        self._client: Any = None
        self._collection: Any = None
        self._opened = ""
        self._preloading: threading.Thread | None = None

    def preload(self, embedder: str) -> None:
        """Read an embedded index in the background, once. The first query reports any failure."""

        def load() -> None:
            with suppress(Unavailable), self._readable(embedder) as collection:
                if isinstance(collection, EngineCollection):
                    collection.load()

        if not (self._url or self._preloading or self._collection):
            thread = threading.Thread(target=load)
            thread.start()
            self._preloading = thread

    def nearest(self, embedder: str, query: Vectors, count: int) -> list[int]:
        """The cards closest to `query`, of every snapshot, closest first."""
        if self._preloading:
            self._preloading.join()
        with self._readable(embedder) as collection:
            found = collection.query(query_embeddings=[query], n_results=count, include=[])
        return [int(card) for card in found["ids"][0]]

    @contextmanager
    def _readable(self, embedder: str) -> Iterator[Any]:
        with self._exclusive(_WAIT_FOR_WRITER if self._state().writing else _WAIT_FOR_READER):
            state = self._state()
            if state.writing or (state.embedder, state.server) != (embedder, self._url):
                raise Unavailable(f"the vectors are incomplete; {_REBUILD}")
            with _queries, self._named_failures():
                yield self._open(state)

    def update(self, db: Database, embedder: str, progress: OnProgress) -> None:
        """Copy the new vectors from SQLite to Chroma, or all of them if it is damaged."""
        with self._exclusive(-1), self._named_failures():
            state = self._state()
            held = vectors.count(db, embedder, state.last_vector)
            total = vectors.count(db, embedder)
            if held != state.count or not self._is_sound(state, embedder):
                state = self._start_again(embedder)
            elif total == state.count:
                return
            self._save(replace(state, writing=True))
            try:
                while rows := vectors.after(db, embedder, state.last_vector, _BATCH):
                    progress(Progress("store", state.count, total))
                    self._collection.add(
                        ids=[str(row[1]) for row in rows],
                        embeddings=vectors.unpack([row[2] for row in rows]),
                    )
                    state = replace(state, last_vector=rows[-1][0], count=state.count + len(rows))
            except CodeciteError:
                self._finish(state)  # stopped between batches, so Chroma is sound
                raise
            self._finish(state)
        progress(Progress("store", total, total))

    def drop(self) -> None:
        """Close the client, and delete a server's collection. The caller deletes the folder."""
        with self._exclusive(-1):
            self.close()
            if self._url:
                with suppress(Exception):
                    connect(self._url).delete_collection(self._name)

    def close(self) -> None:
        if self._client is not None:
            with suppress(Exception):
                self._client.close()
        self._client, self._collection, self._opened = None, None, ""
        with _open_clients_lock:
            _open_clients.pop(self, None)

    def _note_use(self) -> None:
        """Close the idle clients that have been unused for longest, down to `MOST_OPEN`."""
        with _open_clients_lock:
            _open_clients.pop(self, None)
            _open_clients[self] = None
            oldest_first = list(_open_clients)
        for other in oldest_first:
            if len(_open_clients) > MOST_OPEN and other._threads.acquire(blocking=False):
                try:
                    other.close()
                finally:
                    other._threads.release()

    def _open(self, state: _State) -> Any:
        if self._collection is None or self._opened != state.generation:
            self.close()
            if not self._is_intact(state):
                raise Unavailable(f"the Chroma folder is damaged or missing; {_REBUILD}")
            if self._url:
                self._connect()
                self._collection = self._client.get_collection(self._name, embedding_function=None)
            else:
                self._close_namesakes()
                self._client = self._collection = EngineCollection(self._folder, self._name)
            self._opened = state.generation
        self._note_use()
        return self._collection

    def _is_sound(self, state: _State, embedder: str) -> bool:
        if state.writing or (state.embedder, state.server) != (embedder, self._url):
            return False
        if not self._is_intact(state):
            return False
        try:
            return bool(self._open(state).count() == state.count)
        except Exception:
            return False

    def _start_again(self, embedder: str) -> _State:
        self.close()
        if self._url:
            self._connect()  # before the state changes: a server that is down has lost nothing
        state = _State(embedder, self._url)
        self._save(replace(state, writing=True))
        shutil.rmtree(self._folder, ignore_errors=True)
        if self._url:
            with suppress(Exception):
                self._client.delete_collection(self._name)
        else:
            self._connect()
        self._collection = self._client.create_collection(
            self._name, configuration={"hnsw": _HNSW}, embedding_function=None
        )
        return state

    def _finish(self, state: _State) -> None:
        self._opened = uuid.uuid4().hex
        self._save(replace(state, generation=self._opened, checksums=self._checksums()))

    def _connect(self) -> None:
        self._close_namesakes()
        self._client = connect(self._url) if self._url else embedded(self._folder)
        self._note_use()

    def _close_namesakes(self) -> None:
        """A client left from a removed repository of this name would lend us its stale index."""
        for other in list(_open_clients):
            if other._folder == self._folder and other is not self:
                other.close()

    def _is_intact(self, state: _State) -> bool:
        """Whether the embedded folder's files are those that the last write left."""
        return bool(self._url) or _lasting(self._checksums()) == _lasting(state.checksums)

    def _checksums(self) -> dict[str, int]:
        """The CRC-32 of each index file. Chroma's own SQLite file changes on every opening."""
        sums = {
            file.name: _checksum(file, file.stat().st_ctime_ns) for file in self._folder.glob("*/*")
        }
        return {**sums, "database": (self._folder / "chroma.sqlite3").exists()}

    def _state(self) -> _State:
        try:
            return _State(**json.loads(self._state_file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return _State()

    def _save(self, state: _State) -> None:
        write_whole(self._state_file, json.dumps(asdict(state)))

    @contextmanager
    def _exclusive(self, seconds: float) -> Iterator[None]:
        busy = Unavailable("the vectors are being written")
        if not self._threads.acquire(timeout=seconds):
            raise busy
        try:
            with self._processes.acquire(seconds, poll_interval=0.005):
                yield
        except Timeout:
            raise busy from None
        finally:
            self._threads.release()

    @contextmanager
    def _named_failures(self) -> Iterator[None]:
        try:
            yield
        except CodeciteError:
            raise
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Chroma's Rust is no `Exception`
            self.close()
            if self._url:
                raise Unavailable(f"The Chroma server at {self._url} failed: {error}") from error
            raise Unavailable(f"Chroma failed on the vectors ({error}); {_REBUILD}") from error


def _lasting(checksums: dict[str, int]) -> dict[str, int]:
    """Without the files that reading rewrites.

    Chroma first saves its HNSW index at `sync_threshold` vectors. Until then it rebuilds the index
    from its SQLite file on every opening, and the index files are scratch space.
    """
    return checksums if _SAVED_INDEX in checksums else {"database": checksums.get("database", 0)}


@lru_cache(4096)  # five files for each repository
def _checksum(file: Path, changed: int) -> int:
    """The CRC-32 of a file. `changed` is there only to key the cache."""
    if not file.stat().st_size:
        return zlib.crc32(b"")
    # In one call, so that a background thread waits for the GIL only once.
    with file.open("rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as content:
        return zlib.crc32(content)
