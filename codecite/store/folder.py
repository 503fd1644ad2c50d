"""What is stored for one repository: its record, database, vectors, clone and locks."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from codecite import cancellation
from codecite.errors import BadInput, NotFound, Unavailable
from codecite.ingest.git import Git, ReadersGit, is_private_ref
from codecite.ingest.listing import current_rules
from codecite.ingest.sources import Clone, Source
from codecite.rate_limit import RateLimit
from codecite.records import OnProgress, Progress, RefInfo, RepoInfo
from codecite.settings import Settings
from codecite.store import derived_cache
from codecite.store.chroma import chroma_of
from codecite.store.database import Damaged, Database, close_below
from codecite.store.record import Record, read_record, write_record
from codecite.textfile import decode

FETCHES_PER_MINUTE = 6
"""For each repository, of the fetches that questions cause. Any reader can name a ref."""
_fetches = RateLimit(FETCHES_PER_MINUTE)


class RepositoryFolder:
    """One repository's folder. With `for_readers`, as on a server, git hides stashes."""

    def __init__(self, folder: Path, record: Record, settings: Settings, for_readers: bool) -> None:
        self.for_readers = for_readers
        self.code_hosts = settings.code_hosts
        self.folder = folder
        self.record = record
        self.name: str = record["name"]
        self.source = Source(record["source"])
        self.chroma = chroma_of(folder, record["uid"], settings.chroma_url)
        self._clone = folder / "clone.git"

    @cached_property
    def db(self) -> Database:
        return Database(self.folder / "index.sqlite", on_damage=self.set_aside)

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
        git = ReadersGit if self.for_readers else Git
        return (
            None if kind == "folder" else git(Path(self.source.location), self._clone / "objects")
        )

    def find(self, ref: str) -> str | None:
        """The commit that `ref` names now, without a fetch."""
        git = self.git
        if git is None or self._hides(ref):
            return None
        return git.find(ref) or git.find(f"origin/{ref}")

    def _hides(self, ref: str) -> bool:
        return self.for_readers and is_private_ref(ref)

    def _check_visible(self, ref: str | None) -> None:
        if ref and self._hides(ref):
            raise NotFound(f"No branch, tag or commit {ref!r}. A server shows no stash or reflog")

    def update_record(self, **changes: object) -> None:
        stored = read_record(self.folder, self.name)
        if stored and stored["uid"] == self.record["uid"] and stored | changes != stored:
            write_record(self.folder, stored | changes)
        self.record = self.record | changes

    def check_sound(self) -> None:
        if self.record.get("damaged"):
            raise self._damage()

    def set_aside(self) -> Damaged:
        """Mark the index as corrupt, and give the error to raise."""
        with suppress(OSError):
            self.update_record(damaged=True)
        return self._damage()

    def _damage(self) -> Damaged:
        return Damaged(
            f"The index of {self.name} is damaged. `codecite index {self.name}` rebuilds it, and "
            f"`codecite remove {self.name}` deletes it"
        )

    def delete_index(self) -> None:
        """Delete the index, but keep the clone and the texts that a model wrote for reports."""
        self.chroma.drop()
        close_below(self.folder)
        for name in ("chroma", derived_cache.FOLDER):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        for file in (*self.folder.glob("index.sqlite*"), self.folder / "chroma.json"):
            file.unlink(missing_ok=True)

    @contextmanager
    def lock(self, purpose: str, progress: OnProgress | None = None) -> Iterator[None]:
        """Hold the lock for one stage of the work against other threads and processes."""
        lock = FileLock(self.folder / f"{purpose}.lock")
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                cancellation.check()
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
        self._check_visible(ref)
        with self.lock("clone", progress):
            progress(Progress("fetch"))
            return Clone(self._clone, source.given_url or source.location).commit_of(ref)

    def fetch_if_unknown(self, ref: str, progress: OnProgress) -> str:
        """The commit of `ref` in the clone of a URL. One fetch serves all who wait for it."""
        self._check_visible(ref)
        if commit := self.find(ref):
            return commit
        with self.lock("clone", progress):
            if commit := self.find(ref):
                return commit
            self.count_fetch()
            return Clone(self._clone, self.source.location).commit_of(ref)

    def count_fetch(self) -> None:
        """Call this before a fetch that a question causes. It raises once there were too many."""
        if _fetches.take(self.record["uid"]):
            raise Unavailable(
                f"Questions have had {self.name} fetched {FETCHES_PER_MINUTE} times within a "
                "minute, which is the limit. Ask again shortly"
            )

    def fetch_ref(self, ref: str) -> str:
        """Fetch a ref of the remote, such as a pull request's, into codecite's own clone."""
        self._check_visible(ref)
        origin = self.source.origin()
        if not origin:
            raise BadInput(f"{self.name} has no remote to fetch {ref} from")
        with self.lock("clone"):
            return Clone(self._clone, origin).fetch_ref(ref)

    def fetch_missing(self, commit: str) -> None:
        """Fetch the files of `commit` that a partial clone lacks, into codecite's own clone."""
        git, origin = self.git, self.source.origin()
        if not (git and origin):
            return
        listed = git.text("rev-list", "--objects", "--missing=print", "--no-walk", commit)
        missing = [line[1:] for line in listed.splitlines() if line.startswith("?")]
        try:
            with self.lock("clone"):
                Clone(self._clone, origin).fetch_objects(missing)
        except (BadInput, Unavailable) as error:
            lack = f"{self.name} is a partial clone without the files of {commit[:12]}"
            raise Unavailable(f"{lack}. {error}") from None

    def refs(self) -> list[tuple[str, int]]:
        """Each ref and its snapshot: the default, then the most recently indexed.

        Where only named refs were indexed, the first of them is the default.
        """
        sql = "SELECT name, snapshot FROM refs ORDER BY name != '', name != ?, updated DESC"
        return self.db.rows(sql, self.record.get("first_ref", ""))

    def ignore_rules(self) -> str:
        """Today's `.codeciteignore`, read from the source."""
        git = self.git
        return decode(current_rules(git)).text if git else ""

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
