"""Go to definition: what a name means at one place in a file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from os.path import commonpath
from typing import Literal

from tree_sitter import Node

from codecite.errors import BadInput
from codecite.graph.declarations import (
    callee_of_keyword,
    field_declarations,
    is_imported,
    local_variable,
)
from codecite.graph.queries import CodeGraph
from codecite.graph.records import Definition, Link
from codecite.languages.syntax import parse
from codecite.languages.table import LANGUAGES
from codecite.store.snapshot import Snapshot

_MOST_NAMESAKES = 50
# A common name is in thousands of files. These bound the search for its fields to about a second.
_MOST_FILES_READ = 500
_MOST_FILES_PARSED = 20


@dataclass(frozen=True, slots=True)
class Occurrence:
    """A name on a line. Counting it, unlike a column, does not depend on an encoding."""

    line: int
    nth: int
    """How many times the name stands earlier on the line."""


@dataclass(frozen=True, slots=True)
class Resolution:
    kind: Literal["local", "resolved", "possible", "external", "unknown"]
    """`possible` means that the definitions match only by name."""
    definitions: tuple[Definition, ...] = ()
    occurrences: tuple[Occurrence, ...] = ()
    """Of a local variable: its declaration, then its other uses."""
    external_name: str | None = None
    """The full name of something that is defined outside the repository."""


def resolve_name(graph: CodeGraph, path: str, name: str, at: Occurrence) -> Resolution:
    """Tries a local variable, the definition itself, the graph's references, and last the name."""
    snapshot = graph.snapshot
    lines = snapshot.lines(path)
    columns = _columns(lines[at.line - 1], name) if at.line <= len(lines) else []
    if at.nth >= len(columns):
        raise BadInput(f"Line {at.line} of {path} does not hold {name!r}")
    root, row, column = _syntax(snapshot, path), at.line - 1, columns[at.nth]
    ends = (row, column), (row, column + len(name.encode()))
    node = root and root.named_descendant_for_point_range(*ends)
    if node and (uses := local_variable(node, snapshot.file(path).language)):
        return Resolution("local", occurrences=tuple(_occurrence(one, lines, name) for one in uses))
    if node and (callee := callee_of_keyword(node)):
        word = (callee.text or b"").decode()
        return resolve_name(graph, path, word, _occurrence(callee, lines, word))

    renamed = re.search(rf"\b(\w+) as {re.escape(name)}\b", "\n".join(lines))
    names = {name, renamed[1]} if renamed else {name}
    links = [one for one in graph.outgoing(path) if one.line == at.line and _name_of(one) in names]
    namesakes = graph.find(name)
    own = (*namesakes, *_overloads(snapshot, path, name), *_fields(snapshot, [path], name))
    here = [found for found in own if (found.path, found.line) == (path, at.line)]
    if here and not (at.nth and links):  # In `self.url = other.url`, the first is the definition.
        return Resolution("resolved", tuple(here[:1]))
    if targets := tuple(dict.fromkeys(link.target for link in links if link.target)):
        certain = all(link.certainty == "resolved" for link in links)
        return Resolution("resolved" if certain else "possible", targets)
    if outside := [link.name for link in links if link.external and link.certainty == "resolved"]:
        return Resolution("external", external_name=outside[0])
    if root and not namesakes and is_imported(root, name):
        return Resolution("external", external_name=name)
    return _by_name(snapshot, path, name, namesakes)


def _by_name(
    snapshot: Snapshot, path: str, name: str, namesakes: Sequence[Definition]
) -> Resolution:
    """Every definition and field of that name, those in the nearest files first."""

    def distance(other: str) -> tuple[bool, int]:
        return other != path, -len(commonpath([other, path]))

    mentioning = sorted(islice(snapshot.paths_mentioning(name), _MOST_FILES_READ), key=distance)
    fields = _fields(snapshot, mentioning[:_MOST_FILES_PARSED], name)
    by_place = {(one.path, one.line): one for one in (*fields, *namesakes)}
    found = sorted(by_place.values(), key=lambda one: distance(one.path))[:_MOST_NAMESAKES]
    return Resolution("possible" if found else "unknown", tuple(found))


def _overloads(snapshot: Snapshot, path: str, name: str) -> Iterator[Definition]:
    """The graph keeps one definition for a name that a class defines several times."""
    for one in snapshot.symbols(path):
        if one.bare_name == name:
            yield Definition(path, one.name, one.kind, one.line, one.end_line, one.name)


def _fields(snapshot: Snapshot, paths: Sequence[str], name: str) -> Iterator[Definition]:
    for path in paths:
        root = _syntax(snapshot, path)
        for node in field_declarations(root, name) if root else ():
            line = node.start_point[0] + 1
            owner = snapshot.enclosing(path, line)
            qualified = f"{owner.name}.{name}" if owner else name
            yield Definition(path, qualified, "field", line, line, qualified)


def _syntax(snapshot: Snapshot, path: str) -> Node | None:
    language = snapshot.file(path).language
    text = "\n".join(snapshot.lines(path)).encode()
    tree = parse(language, text) if LANGUAGES[language].grammar else None
    return tree.root_node if tree else None


def _occurrence(node: Node, lines: list[str], name: str) -> Occurrence:
    row, column = node.start_point
    return Occurrence(row + 1, sum(one < column for one in _columns(lines[row], name)))


def _columns(line: str, name: str) -> list[int]:
    """Where `name` stands as a whole word, in bytes as tree-sitter counts them."""
    starts = (found.start() for found in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", line))
    return [len(line[:start].encode()) for start in starts]


def _name_of(link: Link) -> str:
    """The word by which code refers to a link's target. For a module, that is its file's stem."""
    if link.target and not link.target.name:
        stem = link.target.path.rpartition(".")[0]
        return re.sub(r"/(?:__init__|index|mod)$", "", stem).rpartition("/")[2]
    return re.split(r"[.:/\\]", link.name)[-1]
