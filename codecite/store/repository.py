"""One indexed repository: its folder, database, vectors, clone and snapshots."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from codecite.errors import BadInput
from codecite.ingest.git import Git, check_ref
from codecite.ingest.sources import Clone, Source
from codecite.records import OnProgress, Progress, RefInfo, RepoInfo
from codecite.store.chroma import chroma_of
from codecite.store.database import Database
from codecite.store.snapshot import Snapshot
from codecite.textfile import write_whole

RECORD = "repo.json"
_OPEN_SNAPSHOTS = 4


class Repository:
    def __init__(self, folder: Path, record: dict[str, Any], chroma_url: str | None) -> None:
        self.folder = folder
        self.record = record
        self.name: str = record["name"]
        self.source = Source(record["source"])
        self.chroma = chroma_of(folder, record["uid"], chroma_url)
        self._clone = folder / "clone.git"
        self._opening = threading.Lock()
        self._open = lru_cache(_OPEN_SNAPSHOTS)(lambda number: Snapshot(self, number))

    @cached_property
    def db(self) -> Database:
        return Database(self.folder / "index.sqlite")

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
        if self.record | changes != self.record:
            write_whole(self.folder / RECORD, json.dumps(self.record | changes))
            self.record |= changes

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
