"""Finds, creates and removes the indexed repositories, each of which has its own folder."""

import hashlib
import re
import shutil
import threading
import uuid
from contextlib import suppress
from functools import partial
from itertools import chain, count
from pathlib import Path

from filelock import FileLock

from codecite.errors import BadInput, NotFound, Unavailable
from codecite.ingest.sources import Source
from codecite.records import DamagedRepo, RepoInfo
from codecite.settings import Settings
from codecite.store.database import Damaged, close_below
from codecite.store.record import RECORD, Record, read_record, write_record
from codecite.store.repository import Repository

MOST_LOADED = 64
"""Repositories whose snapshots stay in memory. The one unused for longest is dropped first."""
_NAME = re.compile(r"\w[\w.-]{0,99}")


class Catalog:
    def __init__(self, settings: Settings, for_readers: bool) -> None:
        self._repository = partial(Repository, settings=settings, for_readers=for_readers)
        self._root = settings.home / "repos"
        self._removals = settings.home / "removed"
        self._loaded: dict[str, Repository] = {}
        self._loading = threading.Lock()

    def find(self, name: str) -> Repository | None:
        """The repository of that name, once it has a snapshot. A damaged record raises."""
        found = self._load(name)
        return found if found and found.record["ready"] else None

    def has(self, name: str) -> bool:
        """Whether a repository has that name, even a damaged one."""
        try:
            return self.find(name) is not None
        except Damaged:
            return True

    def sources(self) -> dict[str, str]:
        """The source of each repository that is not known to be damaged, by name."""
        usable = (r for r in self._records() if r["ready"] and not r.get("damaged"))
        return {record["name"]: record["source"] for record in usable}

    def describe(self) -> tuple[list[RepoInfo], list[DamagedRepo]]:
        """The repositories that can be read, and those that cannot."""
        sound, damaged = [], []
        for file in self._root.glob(f"*/{RECORD}"):
            name = _name_of(file.parent)
            try:
                if (record := read_record(file.parent, name)) and record["ready"]:
                    name = record["name"]
                    # Not through `_load`: a listing must not push the ones in use out of memory.
                    found = self._held(record) or self._repository(file.parent, record)
                    sound.append(found.describe())
            except Unavailable as error:
                damaged.append(DamagedRepo(name, str(error)))
        return sorted(sound, key=lambda r: r.name), sorted(damaged, key=lambda r: r.name)

    def claim(self, source: Source, name: str | None) -> Repository:
        """The repository of `source`, made if need be, under `name` or one that is free.

        The index of a damaged one is emptied, so that the caller builds it again.
        """
        if name is not None and not _NAME.fullmatch(name):
            raise BadInput(f"{name!r} is no name for a repository: use letters, digits, . _ and -")
        try:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Unavailable(
                f"Cannot make {self._root} (CODECITE_HOME): {error.strerror}"
            ) from None
        with FileLock(self._root / "names.lock"):
            name = name or self._name_for(source)
            found, folder = self._load_if_readable(name), self._folder(name)
            if found and _same(found.source.location, source.location):
                if not found.record.get("damaged") or found.is_busy:
                    return found
                found.delete_index()
                record = found.record
            elif found and (found.record["ready"] or found.is_busy):
                raise BadInput(
                    f"The name {name!r} belongs to {found.source.location}. "
                    f"Choose another, or run `codecite remove {name}` first"
                )
            else:
                _delete(folder)
                folder.mkdir()
                record = {"name": name, "source": source.location, "remote": None, "ready": False}
            # A new id makes every process drop what it has loaded under this name.
            write_record(folder, record | {"uid": uuid.uuid4().hex})
            made = self._load(name)
            assert made is not None
            return made

    def remove(self, name: str) -> None:
        if found := self._load_if_readable(name):
            if found.is_busy:
                raise BadInput(f"{name} is being indexed. Wait for that, or stop it, and try again")
            found.chroma.drop()
        elif not self.has(name):
            raise NotFound(f"Unknown repository {name!r}. `codecite repos` lists the indexed ones")
        self._removals.mkdir(exist_ok=True)
        (self._removals / name).touch()
        (self._folder(name) / RECORD).unlink()
        _delete(self._folder(name))
        self._load(name)

    def removal_notes(self) -> list[tuple[str, Path]]:
        """The removed repositories whose saved answers are not yet deleted, each with its note."""
        return [(note.name, note) for note in self._removals.glob("*")]

    def _name_for(self, source: Source) -> str:
        records = self._records()
        for record in records:
            if _same(record["source"], source.location):
                return str(record["name"])
        # The name of a first attempt that failed is free again.
        taken = {
            record["name"]
            for record in records
            if record["ready"] or ((found := self._load(record["name"])) and found.is_busy)
        }
        choices = chain(source.names, (f"{source.names[0]}-{n}" for n in count(2)))
        return next(name for name in choices if name not in taken)

    def _load(self, name: str) -> Repository | None:
        """Reads the record each time, since another process may have changed or removed it."""
        if not _NAME.fullmatch(name):
            return None
        folder = self._folder(name)
        record = read_record(folder, name)
        with self._loading:
            held = self._held(record) if record else None
            self._loaded.pop(name, None)
            if record is None:
                return None
            found = self._loaded[name] = held or self._repository(folder, record)
            for oldest in list(self._loaded)[:-MOST_LOADED]:
                self._loaded.pop(oldest).unload()
            return found

    def _load_if_readable(self, name: str) -> Repository | None:
        with suppress(Damaged):
            return self._load(name)
        return None

    def _held(self, record: Record) -> Repository | None:
        held = self._loaded.get(record["name"])
        if held is None or held.record["uid"] != record["uid"]:
            return None
        held.record = record
        return held

    def _records(self) -> list[Record]:
        """The record of each repository, except those that cannot be read."""
        records = []
        for file in sorted(self._root.glob(f"*/{RECORD}")):
            with suppress(Unavailable):
                records.append(read_record(file.parent, _name_of(file.parent)))
        return [record for record in records if record]

    def _folder(self, name: str) -> Path:
        # The hash keeps apart names that a file system would take for one.
        return self._root / f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _name_of(folder: Path) -> str:
    """The first 40 characters of a repository's name, for when its record cannot say."""
    return folder.name.rpartition("-")[0]


def _delete(folder: Path) -> None:
    close_below(folder)
    shutil.rmtree(folder, ignore_errors=True)


def _same(one: str, other: str) -> bool:
    is_remote = "://" in one and not one.startswith("file:")
    return one == other or (is_remote and one.removesuffix(".git") == other.removesuffix(".git"))
