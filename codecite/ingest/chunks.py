"""Cutting a file into chunks that follow its definitions and cover every non-blank line."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node, Tree

from codecite.ingest.definitions import ParsedDefinition

MAX_CODE_CHARS = 2400
MAX_TEXT_CHARS = 1600
_SUBSTANTIAL_LINES = 6
_CLOSURE_LINES = 120  # a function this long with functions inside is really a module


class Chunk(NamedTuple):
    start: int
    end: int
    definition: int
    """The index of the definition that the lines belong to, or -1."""


def cut(lines: list[str], definitions: list[ParsedDefinition], tree: Tree | None) -> list[Chunk]:
    """Disjoint chunks in order. A class keeps only the lines outside its members."""
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
    limit = MAX_CODE_CHARS if tree else MAX_TEXT_CHARS
    chunks: list[Chunk] = []
    for start, end, owner in _runs(definitions, len(lines)):
        pieces = [(start, end)]
        if offsets[end] - offsets[start - 1] > limit:
            if tree:
                breaks = _statement_starts(tree.root_node, start, end, offsets)
            else:
                breaks = [n for n in range(start + 1, end + 1) if not lines[n - 2].strip()]
            pieces = list(_pieces(start, end, breaks, offsets, limit))
        for first, last in pieces:
            while first <= last and not lines[first - 1].strip():
                first += 1
            while first <= last and not lines[last - 1].strip():
                last -= 1
            if first > last:
                continue
            closer = first == last and not lines[first - 1].strip(" \t\r});,")
            if closer and chunks and first - chunks[-1].end <= 2:
                chunks[-1] = chunks[-1]._replace(end=last)  # a lone brace is no use by itself
            else:
                chunks.append(Chunk(first, last, owner))
    return chunks


def _runs(definitions: list[ParsedDefinition], line_count: int) -> Iterator[tuple[int, int, int]]:
    """Each stretch of lines with the definition that owns it."""
    open_owners = [(-1, line_count)]
    cursor = 1
    for index, definition in enumerate(definitions):
        while len(open_owners) > 1 and open_owners[-1][1] < definition.line:
            owner, end = open_owners.pop()
            yield cursor, end, owner
            cursor = max(cursor, end + 1)
        owner, end = open_owners[-1]
        if not _stands_alone(definition, definitions[owner] if owner >= 0 else None):
            continue
        yield cursor, definition.start - 1, owner
        cursor = max(cursor, definition.start)
        open_owners.append((index, min(definition.end, end)))
    for owner, end in reversed(open_owners):
        yield cursor, end, owner
        cursor = max(cursor, end + 1)


def _stands_alone(definition: ParsedDefinition, outer: ParsedDefinition | None) -> bool:
    """Whether it gets chunks of its own, or stays in those of the code around it."""
    substantial = definition.end - definition.line >= _SUBSTANTIAL_LINES
    if definition.kind == "variable":
        return outer is None and substantial
    if outer is None:
        return True
    if outer.kind in ("class", "variable"):
        return outer.line != definition.line
    return substantial and outer.end - outer.line > _CLOSURE_LINES


def _statement_starts(root: Node, start: int, end: int, offsets: list[int]) -> list[int]:
    """Lines where the outermost nodes that are small enough for a chunk begin."""
    starts = set()
    last_line = len(offsets) - 1
    stack = [root.descendant_for_point_range((start - 1, 0), (end - 1, 0)) or root]
    while stack:
        children = stack.pop().named_children
        low = bisect_left(children, start - 1, key=lambda child: child.end_point[0])
        previous_end = 0
        for child in children[low:]:
            first, last = child.start_point[0] + 1, min(child.end_point[0] + 1, last_line)
            if first > end:
                break
            if first > max(start, previous_end):
                starts.add(first)
            # A comment stays with the statement below it.
            previous_end = last + child.type.endswith("comment")
            if first < last and offsets[last] - offsets[first - 1] > MAX_CODE_CHARS:
                stack.append(child)
    return sorted(starts)


def _pieces(
    start: int, end: int, breaks: list[int], offsets: list[int], limit: int
) -> Iterator[tuple[int, int]]:
    """Split lines into ranges of at most `limit` characters, at `breaks` where possible."""
    while offsets[end] - offsets[start - 1] > limit and start < end:
        overflow = max(bisect_right(offsets, offsets[start - 1] + limit), start + 1)
        fitting = bisect_right(breaks, overflow)
        following = breaks[fitting - 1] if fitting else start
        if following <= start:
            following = overflow
        yield start, following - 1
        start = following
    yield start, end
