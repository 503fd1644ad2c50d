"""Go to definition: what a name means at one place in a file."""

import re
from dataclasses import dataclass
from typing import Literal

from codecite.errors import BadInput
from codecite.graph.local_variables import local_variable
from codecite.graph.queries import CodeGraph
from codecite.graph.records import Definition, Link
from codecite.languages.embedded import code_of
from codecite.languages.syntax import parse
from codecite.languages.table import LANGUAGES

_MOST_NAMESAKES = 50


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
    lines = graph.snapshot.lines(path)
    columns = _columns(lines[at.line - 1], name) if at.line <= len(lines) else []
    if at.nth >= len(columns):
        raise BadInput(f"Line {at.line} of {path} does not hold {name!r}")
    if occurrences := _local(lines, graph.snapshot.file(path).language, name, at):
        return Resolution("local", occurrences=occurrences)

    renamed = re.search(rf"(\w+) as {re.escape(name)}\b", "\n".join(lines))
    names = {name, renamed[1]} if renamed else {name}
    links = [one for one in graph.outgoing(path) if one.line == at.line and _name_of(one) in names]
    namesakes = graph.find(name)
    here = [found for found in namesakes if (found.path, found.line) == (path, at.line)]
    if here and not (at.nth and links):  # In `self.url = other.url`, the first is the definition.
        return Resolution("resolved", tuple(here[:1]))
    if targets := tuple(dict.fromkeys(link.target for link in links if link.target)):
        certain = all(link.certainty == "resolved" for link in links)
        return Resolution("resolved" if certain else "possible", targets)
    if outside := [link.name for link in links if link.external and link.certainty == "resolved"]:
        return Resolution("external", external_name=outside[0])
    nearest_first = sorted(namesakes, key=lambda found: found.path != path)
    return Resolution("possible" if namesakes else "unknown", (*nearest_first[:_MOST_NAMESAKES],))


def _local(lines: list[str], language: str, name: str, at: Occurrence) -> tuple[Occurrence, ...]:
    code = code_of(language, "\n".join(lines).encode())
    tree = parse(language, code) if LANGUAGES[language].grammar else None
    start = _columns(lines[at.line - 1], name)[at.nth]
    ends = (at.line - 1, start), (at.line - 1, start + len(name.encode()))
    node = tree and tree.root_node.named_descendant_for_point_range(*ends)
    found = []
    for use in local_variable(node, language) if node and node.text == name.encode() else ():
        row, column = use.start_point
        found.append(Occurrence(row + 1, sum(one < column for one in _columns(lines[row], name))))
    return tuple(found)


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
