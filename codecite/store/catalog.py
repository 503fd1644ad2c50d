"""The repositories of one home. Each has a folder of its own, so none slows or harms another."""

import hashlib
import json
import re
import shutil
import threading
import uuid
from itertools import chain, count
from pathlib import Path
from typing import Any

from filelock import FileLock

from codecite.errors import BadInput, NotFound, Unavailable
from codecite.ingest.sources import Source
from codecite.records import RepoInfo
from codecite.store.repository import RECORD, Repository
from codecite.textfile import write_whole

_NAME = re.compile(r"\w[\w.-]{0,99}")


class Catalog:
    def __init__(self, home: Path, chroma_url: str | None) -> None:
        self._root = home / "repos"
        self._chroma_url = chroma_url
        self._open: dict[str, Repository] = {}
        self._opening = threading.Lock()

    def find(self, name: str) -> Repository | None:
        """The repository of that name, once it has a snapshot."""
        found = self._load(name)
        return found if found and found.record["ready"] else None

    def sources(self) -> dict[str, str]:
        return {record["name"]: record["source"] for record in self._records() if record["ready"]}

    def describe(self) -> list[RepoInfo]:
        return [found.describe() for name in sorted(self.sources()) if (found := self.find(name))]

    def claim(self, source: Source, name: str | None) -> Repository:
        """The repository of `source`, made if need be, under `name` or one that is free."""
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
            found = self._load(name)
            if found and _same(found.source.location, source.location):
                return found
            if found and (found.record["ready"] or found.is_busy):
                raise BadInput(
                    f"The name {name!r} belongs to {found.source.location}. "
                    f"Choose another, or run `codecite remove {name}` first"
                )
            folder = self._folder(name)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            record = {"name": name, "source": source.location, "uid": uuid.uuid4().hex}
            write_whole(folder / RECORD, json.dumps({**record, "remote": None, "ready": False}))
            made = self._load(name)
            assert made is not None
            return made

    def remove(self, name: str) -> None:
        found = self._load(name)
        if found is None:
            raise NotFound(f"Unknown repository {name!r}. `codecite repos` lists the indexed ones")
        if found.is_busy:
            raise BadInput(f"{name} is being indexed. Wait for that, or stop it, and try again")
        found.chroma.drop()
        (found.folder / RECORD).unlink()
        shutil.rmtree(found.folder, ignore_errors=True)
        self._load(name)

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
        record = _read(self._folder(name) / RECORD)
        with self._opening:
            held = self._open.get(name)
            if held and record and held.record["uid"] == record["uid"]:
                held.record = record
                return held
            if held:
                self._open.pop(name).chroma.close()
            if record:
                self._open[name] = Repository(self._folder(name), record, self._chroma_url)
            return self._open.get(name)

    def _records(self) -> list[dict[str, Any]]:
        return [
            record for file in sorted(self._root.glob(f"*/{RECORD}")) if (record := _read(file))
        ]

    def _folder(self, name: str) -> Path:
        # The hash keeps apart names that a file system would take for one.
        return self._root / f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _read(file: Path) -> dict[str, Any] | None:
    try:
        record: dict[str, Any] = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError:
        raise Unavailable(f"{file} is damaged. Delete its folder, and index again") from None
    return record


def _same(one: str, other: str) -> bool:
    is_remote = "://" in one and not one.startswith("file:")
    return one == other or (is_remote and one.removesuffix(".git") == other.removesuffix(".git"))
