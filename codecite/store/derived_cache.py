"""Keeps a snapshot's derived tables on disk, so that the next command need not build them.

A repository has one file for each table, which holds that of the snapshot last asked about. A file
from another snapshot or other code, or a damaged one, is built again.
"""

import hashlib
import io
import os
import pickle
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from codecite.textfile import write_whole

T = TypeVar("T")
Build = TypeVar("Build", bound=Callable[..., Any])
FOLDER = "derived"
_PACKAGE = Path(__file__).parents[1]
_BUILDING_CODE = ("", "languages", "ingest", "store", "graph", "retrieval")
_NUMPY_PARTS = ("dtype", "ndarray", "scalar", "_frombuffer", "_reconstruct")
_chosen: set[object] = set()


def cached_on_disk(build: Build) -> Build:
    """Marks an argument of `Snapshot.derived`. It may give only arrays, containers and records."""
    _chosen.add(build)
    return build


def is_cached_on_disk(build: object) -> bool:
    return build in _chosen


def load_or_build(
    file: Path, key: bytes, build: Callable[[], T], shared: Mapping[type, Callable[[], object]]
) -> T:
    """`key` names the snapshot. Objects of the `shared` types are not stored, but asked for."""
    header = hashlib.sha256(key + _code_version()).digest()
    with suppress(OSError, pickle.UnpicklingError), file.open("rb") as stream:
        if stream.read(len(header)) == header:
            checksum, data = stream.read(4), stream.read()
            if checksum == _checksum(data):
                loaded: T = _TableReader(data, shared).load()
                return loaded
    value = build()
    with suppress(OSError):  # a full or read-only disk must not stop a question
        data = _TableWriter(shared, value).dumps()
        file.parent.mkdir(exist_ok=True)
        write_whole(file, header + _checksum(data) + data)
    return value


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "big")


@cache
def _code_version() -> bytes:
    """Changes with an upgrade, and with any edit in a clone."""
    entries = (entry for part in _BUILDING_CODE for entry in os.scandir(_PACKAGE / part))
    files = sorted((entry.path, entry.stat().st_ctime_ns) for entry in entries if entry.is_file())
    return repr((np.__version__, files)).encode()


class _TableWriter(pickle.Pickler):
    def __init__(self, shared: Mapping[type, object], value: object) -> None:
        self._stream, self._shared, self._value = io.BytesIO(), shared, value
        super().__init__(self._stream, protocol=5)

    def dumps(self) -> bytes:
        self.dump(self._value)
        return self._stream.getvalue()

    def persistent_id(self, obj: Any) -> str | None:
        return type(obj).__name__ if type(obj) in self._shared and obj is not self._value else None


class _TableReader(pickle.Unpickler):
    """Makes only arrays and our own tables, so a planted file can run nothing."""

    def __init__(self, data: bytes, shared: Mapping[type, Callable[[], object]]) -> None:
        super().__init__(io.BytesIO(data))
        self._shared = {kind.__name__: get for kind, get in shared.items()}

    def persistent_load(self, pid: Any) -> object:
        return self._shared[pid]()

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _NUMPY_PARTS:
            return super().find_class(module, name)
        if module.startswith(("codecite.retrieval.", "codecite.store.snapshot")):
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a table")
