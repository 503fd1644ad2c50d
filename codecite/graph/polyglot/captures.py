"""What a language's `references.scm` finds in one file. See `languages/queries/README.md`."""

from collections import defaultdict
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from codecite.languages.syntax import load_query

Match = dict[str, list[Node]]
_DEEPEST = 10_000
_LONGEST_NAME = 300
_DECLARING = frozenset(
    ("local", "generic", "defined", "attribute", "constant", "signature", "global")
)
# These are only ever read by themselves, and there are too many to keep their matches.
_PLAIN = frozenset(("name", "field", "call", "label", "scope", "type", "value", "arguments"))


@cache
def _query(language: str) -> Query:
    return load_query(language, "references")


class Captures:
    def __init__(self, language: str, root: Node) -> None:
        self.nodes: defaultdict[str, list[Node]] = defaultdict(list)
        self.matches: defaultdict[str, list[Match]] = defaultdict(list)
        """By capture, the matches that have it."""
        self.declaring: defaultdict[int, Match] = defaultdict(dict)
        """By the first byte of a name that is declared, all that the patterns say of it."""
        cursor = QueryCursor(_query(language))
        cursor.set_max_start_depth(_DEEPEST)
        for _, parts in cursor.matches(root):
            for capture, found in parts.items():
                if capture not in _PLAIN:
                    self._keep(capture, parts)
                self.nodes[capture] += found

    def _keep(self, capture: str, parts: Match) -> None:
        self.matches[capture].append(parts)
        if capture in _DECLARING or capture == "owner":
            parts[capture][:] = map(_declared_name, parts[capture])
        for node in parts[capture] if capture in _DECLARING else ():
            self.declaring[node.start_byte] |= parts


def text_of(node: Node, data: bytes, longest: int = _LONGEST_NAME) -> str:
    start, end = node.start_byte, node.end_byte
    return data[start : end if end - start < longest else start + longest].decode(
        "utf-8", "replace"
    )


def lines_of(node: Node) -> range:
    return range(node.start_point[0] + 1, node.end_point[0] + 2)


def _declared_name(node: Node) -> Node:
    """The name inside a C declarator such as `*name[2] = {0}`, or Rust's `mut name`."""
    while node.type in ("ref_pattern", "mut_pattern") and node.named_child_count:
        node = node.named_children[-1]
    while node.type.endswith(("declarator", "qualified_identifier")) and node.named_child_count:
        inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
        node = inner or node.named_children[0]
    return node
