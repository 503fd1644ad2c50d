"""Selects the files that a tool reads, by the question's filters and the tool's own glob."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import bracex

from codecite.errors import BadInput, NotFound
from codecite.ingest.roles import role_of
from codecite.retrieval.query import Query
from codecite.store.snapshot import Snapshot

_MOST_EXPANSIONS = 100
_MOST_CLOSE = 5
_LAST_ROLES = ("test", "vendored", "translation")


class RepoFile(NamedTuple):
    snapshot: Snapshot
    path: str


class FileScope:
    def __init__(self, query: Query, snapshots: Sequence[Snapshot]) -> None:
        self.query = query
        self.snapshots = snapshots

    def matching(self, glob: str = "") -> list[RepoFile]:
        """The files under a folder, or that fit a glob such as `src/*.{ts,tsx}`. Raises if none."""
        within = replace(self.query, paths=self.patterns(glob))
        found = [
            RepoFile(snapshot, file.path)
            for snapshot in self.snapshots
            for file in snapshot.files.values()
            if self.query.admits(file) and within.admits(file)
        ]
        if not found:
            raise NotFound(f"No indexed file matches {glob!r}.{self._hint(glob)}")
        return found

    def patterns(self, glob: str) -> tuple[str, ...]:
        """`glob` with its braces expanded. One that is no path from the top may start anywhere."""
        glob = glob.strip().removeprefix("./").strip("/")
        if not glob or any(glob in snapshot.files for snapshot in self.snapshots):
            return (glob,)
        try:
            expanded = bracex.expand(glob, limit=_MOST_EXPANSIONS)
        except bracex.ExpansionLimitException:
            raise BadInput(f"The braces of {glob!r} stand for too many paths") from None
        tops = {path.partition("/")[0] for snapshot in self.snapshots for path in snapshot.files}
        deeper = (f"*/{each}" for each in expanded if each.partition("/")[0] not in tops)
        return (*expanded, *deeper)

    def file(self, path: str) -> list[RepoFile]:
        """The file at `path` in each repository that has it, or the only one that ends so."""
        path = path.strip().removeprefix("./").lstrip("/")
        exact = [RepoFile(s, path) for s in self.snapshots if path in s.files]
        if found := exact or _only(self._ending_in(path)):
            return found
        raise NotFound(f"There is no indexed file {path!r}.{self._hint(path)}")

    def _ending_in(self, ending: str) -> list[RepoFile]:
        return [
            RepoFile(snapshot, path)
            for snapshot in self.snapshots
            for path in snapshot.files
            if f"/{path}".endswith(f"/{ending}")
        ]

    def _hint(self, path: str) -> str:
        from rapidfuzz import fuzz, process

        for snapshot in self.snapshots:
            for skipped in snapshot.skipped:
                if skipped.path == path:
                    return f" It was skipped: {skipped.reason}."
        close = [file.path for file in self._ending_in(path.rpartition("/")[2])]
        if not close:
            paths = [known for snapshot in self.snapshots for known in snapshot.files]
            matches = process.extract(path, paths, scorer=fuzz.ratio, score_cutoff=70)
            close = [match[0] for match in matches]
        return f" Close: {', '.join(close[:_MOST_CLOSE])}" if close else ""


def product_first(path: str) -> int:
    """A sort key: the product's own code, then docs and examples, then tests and others' code."""
    role = role_of(path)
    return 0 if role == "source" else 2 + _LAST_ROLES.index(role) if role in _LAST_ROLES else 1


def _only(files: list[RepoFile]) -> list[RepoFile]:
    return files if len(files) == 1 else []
