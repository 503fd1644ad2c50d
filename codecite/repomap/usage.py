"""Who uses what: a snapshot's references, summed up by file and by definition."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from codecite import words
from codecite.graph.edges import EdgeKind, Edges, edges
from codecite.graph.tables import Mask, tables_of
from codecite.ingest.roles import Role
from codecite.languages.table import LANGUAGES
from codecite.repomap.crates import crate_references
from codecite.store.snapshot import Snapshot


class FileDependency(NamedTuple):
    """The lines of the file at `path` that refer to one other file."""

    path: str
    lines: frozenset[int]


class UsageIndex(NamedTuple):
    dependencies: dict[str, dict[str, FileDependency]]
    """By the file that uses, and then the file that is used."""
    users: dict[tuple[str, int], set[str]]
    """The files that use the definition whose name is at a path and line."""
    subclasses: Counter[tuple[str, int]]
    """How many types, tests aside, extend the definition at a path and line."""


def usage_index(
    snapshot: Snapshot,
    roles: Mapping[str, Role],
    in_tests: Callable[[str, int], bool],
    crates: Mapping[str, str],
) -> UsageIndex:
    """Count who uses each file and definition, leaving out lines that are `in_tests`."""
    usage = UsageIndex(defaultdict(dict), defaultdict(set), Counter())
    lines: dict[tuple[str, str], set[int]] = defaultdict(set)
    for source, line, target, target_line, kind in _references(snapshot, crates):
        if in_tests(source, line):
            continue
        usage.users[target, target_line].add(source)
        if kind == EdgeKind.INHERITS and roles[source] != "test":
            usage.subclasses[target, target_line] += 1
        if source != target:
            lines[source, target].add(line)
    for (source, target), used in lines.items():
        usage.dependencies[source][target] = FileDependency(source, frozenset(used))
    return usage


def _references(
    snapshot: Snapshot, crates: Mapping[str, str]
) -> Iterator[tuple[str, int, str, int, int]]:
    """Each sure reference: its file and line, its target's, and its `EdgeKind`."""
    tables_of(snapshot)  # builds the graph, or waits for the indexer that is building it
    found = edges(snapshot)
    assert found is not None
    paths = list(snapshot.files)
    columns = (found.source_file, found.source_line, found.target_file, found.target_line)
    kept = found.certain | _into_imported_folder(snapshot, found)
    rows = zip(*(column[kept].tolist() for column in (*columns, found.kind)), strict=True)
    for source, line, target, target_line, kind in rows:
        yield paths[source], line, paths[target], target_line, kind
    for path, line, symbol in crate_references(snapshot, crates) if crates else ():
        yield path, line, symbol.path, symbol.line, EdgeKind.READ


def _into_imported_folder(snapshot: Snapshot, found: Edges) -> Mask:
    """The doubtful references whose line says `folder.Name`, as in Go.

    A name that a package defines once for each build tag is doubtful, but its package is not.
    """
    paths = list(snapshot.files)
    packaged = np.array(
        [LANGUAGES[f.language].imports == "go" for f in snapshot.files.values()], bool
    )
    kept = np.zeros(len(found.certain), bool)
    for edge in np.flatnonzero(~found.certain & packaged[found.source_file]).tolist():
        source, target = paths[found.source_file[edge]], paths[found.target_file[edge]]
        package = posixpath.basename(posixpath.dirname(target))
        line = snapshot.lines(source)[found.source_line[edge] - 1]
        names = re.findall(rf"(?<![\w.]){re.escape(package)}\.([A-Z]\w*)", line)
        defining = snapshot.lines(target)[found.target_line[edge] - 1]
        kept[edge] = not set(names).isdisjoint(words.IDENTIFIER.findall(defining)[:2])
    return kept
