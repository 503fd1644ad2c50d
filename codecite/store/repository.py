"""One indexed repository: its folder, database, vectors, clone and snapshots."""

import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path

from filelock import FileLock, Timeout

from codecite.errors import BadInput
from codecite.ingest.git import Git, check_ref
from codecite.ingest.sources import Clone, Source
from codecite.records import OnProgress, Progress, RefInfo, RepoInfo
from codecite.settings import Settings
from codecite.store.chroma import chroma_of
from codecite.store.database import Damaged, Database, close_below
from codecite.store.record import Record, read_record, write_record
from codecite.store.snapshot import Snapshot

_OPEN_SNAPSHOTS = 4


class Repository:
    def __init__(self, folder: Path, record: Record, settings: Settings) -> None:
        self.folder = folder
        self.record = record
        self.name: str = record["name"]
        self.source = Source(record["source"])
        self.chroma = chroma_of(folder, record["uid"], settings.chroma_url)
        self._clone = folder / "clone.git"
        self._opening = threading.Lock()
        self._open = lru_cache(_OPEN_SNAPSHOTS)(lambda number: Snapshot(self, number))

    @cached_property
    def db(self) -> Database:
        return Database(self.folder / "index.sqlite", on_damage=self._set_aside)

    @property
    def remote(self) -> str | None:
        """The repository's address on the web."""
        remote: str | None = self.record["remote"]
        return remote

    @property
    def git(self) -> Git | None:
        """Git on the history, including what `fetch_ref` brought. None for a plain folder."""
        kind = self.source.kind
        if kind == "url":
            return Git(self._clone)
        return (
            None if kind == "folder" else Git(Path(self.source.location), self._clone / "objects")
        )

    def update_record(self, **changes: object) -> None:
        stored = read_record(self.folder, self.name)
        if stored and stored["uid"] == self.record["uid"] and stored | changes != stored:
            write_record(self.folder, stored | changes)
        self.record = self.record | changes

    def check_sound(self) -> None:
        if self.record.get("damaged"):
            raise self._damage()

    def _set_aside(self) -> Damaged:
        with suppress(OSError):
            self.update_record(damaged=True)
        return self._damage()

    def _damage(self) -> Damaged:
        return Damaged(
            f"The index of {self.name} is damaged. `codecite index {self.name}` rebuilds it, and "
            f"`codecite remove {self.name}` deletes it"
        )

    def delete_index(self) -> None:
        """Keeps the clone, and the texts that a model wrote for reports."""
        self.chroma.drop()
        close_below(self.folder)
        shutil.rmtree(self.folder / "chroma", ignore_errors=True)
        for file in (*self.folder.glob("index.sqlite*"), self.folder / "chroma.json"):
            file.unlink(missing_ok=True)

    def unload(self) -> None:
        """Free the memory of the snapshots that nobody is reading."""
        self._open.cache_clear()

    @contextmanager
    def lock(self, purpose: str, progress: OnProgress | None = None) -> Iterator[None]:
        """Hold the lock for one stage of the work against other threads and processes."""
        lock = FileLock(self.folder / f"{purpose}.lock")
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                if progress:
                    progress(Progress("wait"))
        try:
            yield
        finally:
            lock.release()

    def is_locked(self, purpose: str) -> bool:
        try:
            with FileLock(self.folder / f"{purpose}.lock", timeout=0):
                return False
        except Timeout:
            return True

    @property
    def is_busy(self) -> bool:
        return any(map(self.is_locked, ("first", "clone", "words", "graph", "vectors")))

    def fetch(self, source: Source, ref: str | None, progress: OnProgress) -> str:
        """Update the clone of a URL, and return the commit of `ref`."""
        with self.lock("clone", progress):
            progress(Progress("fetch"))
            return Clone(self._clone, source.given_url or source.location).commit_of(ref)

    def fetch_ref(self, ref: str) -> str:
        """Fetch a ref of the remote, such as a pull request's, into codecite's own clone."""
        origin = self.source.origin()
        if not origin:
            raise BadInput(f"{self.name} has no remote to fetch {ref} from")
        with self.lock("clone"):
            return Clone(self._clone, origin).fetch_ref(ref)

    def open(self, snapshot_id: int) -> Snapshot:
        with self._opening:
            return self._open(snapshot_id)

    def refs(self) -> list[tuple[str, int]]:
        """Each ref and its snapshot: the default, then the most recently indexed.

        Where only named refs were indexed, the first of them is the default.
        """
        sql = "SELECT name, snapshot FROM refs ORDER BY name != '', name != ?, updated DESC"
        return self.db.rows(sql, self.record.get("first_ref", ""))

    def snapshot(self, ref: str | None) -> Snapshot | None:
        """The snapshot last indexed for `ref`."""
        self.check_sound()
        if ref is None:
            rows = [(number,) for _, number in self.refs()]
        else:
            rows = self.db.rows("SELECT snapshot FROM refs WHERE name = ?", check_ref(ref))
        if rows:
            return self.open(rows[0][0])
        if ref and re.fullmatch(r"[0-9a-f]{40,64}", ref):
            sql = "SELECT id FROM snapshots WHERE commit_id = ? ORDER BY used DESC"
            candidates = (self.open(row[0]) for row in self.db.rows(sql, ref))
            return next((found for found in candidates if not found.edited), None)
        return None

    def describe(self) -> RepoInfo:
        self.check_sound()
        rows = self.db.rows(
            "SELECT name, commit_id, edited, length(file_ids) / 8, embedder, updated "
            "FROM refs JOIN snapshots ON id = snapshot"
        )
        places = {name: place for place, (name, _) in enumerate(self.refs())}
        rows.sort(key=lambda row: places.get(row[0], len(places)))
        refs = tuple(
            RefInfo(name or None, commit, bool(edited), files, bool(embedder), _iso(updated))
            for name, commit, edited, files, embedder, updated in rows
        )
        commit = refs[0].commit if refs else None
        return RepoInfo(self.name, self.source.location, self.remote, commit, refs)


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
