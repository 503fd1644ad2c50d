"""A snapshot's manifests, each read at most once and only if an import needs it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from posixpath import basename, dirname, join, normpath
from typing import Any, TypeVar

import pyjson5

from codecite.graph.linker import folders_above

T = TypeVar("T")
Reader = Callable[[str], T | None]
"""From a manifest's text to what it says of the layout; None if it says nothing."""
# What a reader raises on a manifest with a syntax error, or with a value of the wrong type.
_MALFORMED = (
    *(AttributeError, LookupError, RecursionError, SyntaxError, TypeError, ValueError),
    pyjson5.Json5Exception,
)


class Manifests:
    def __init__(self, paths: Iterable[str] = (), text_of: Callable[[str], str] = str) -> None:
        self._paths, self._text_of = set(paths), text_of
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in sorted(self._paths):
            self._by_name[basename(path)].append(path)
        self._read: dict[tuple[str, Reader[Any]], Any] = {}

    def read(self, path: str, reader: Reader[T]) -> T | None:
        """None for a file that is missing or malformed: its imports then stay unresolved."""
        if path in self._paths and (path, reader) not in self._read:
            text = self._text_of(path).removeprefix("\ufeff")
            try:
                self._read[path, reader] = reader(text)
            except _MALFORMED:
                self._read[path, reader] = None
        return self._read.get((path, reader))

    def every(self, name: str, reader: Reader[T]) -> dict[str, T]:
        """By folder, all the manifests with this file name."""
        found = ((dirname(path), self.read(path, reader)) for path in self._by_name[name])
        return {folder: manifest for folder, manifest in found if manifest is not None}

    def above(self, path: str, name: str, reader: Reader[T]) -> Iterator[tuple[str, T]]:
        """Those in the folders that hold a file, with their folder, the nearest first."""
        for folder in folders_above(path) if self._by_name[name] else ():
            if (manifest := self.read(join(folder, name), reader)) is not None:
                yield folder, manifest


def within(folder: str, *relative: str) -> str:
    """A path that a manifest in `folder` writes, as a path in the repository."""
    path = normpath(join(folder, *relative).replace("\\", "/"))
    return "" if path == "." else path


def strings(value: object) -> tuple[str, ...]:
    """The strings of a value that may be one, or lists and tables of them, in their order."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return tuple(text for item in value for text in strings(item))
    return (value,) if isinstance(value, str) else ()
