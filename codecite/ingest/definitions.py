"""The definitions in a syntax tree, each with its qualified name, signature, doc and lines."""

import inspect
import re
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node, QueryCursor, Tree

from codecite.languages.syntax import definitions_query
from codecite.languages.table import Language

MAX_DEPTH = 200
"""Definitions deeper than this in the syntax tree are not looked for."""
_MAX_SIGNATURE = 400
_MAX_DOC = 1500
_MAX_NAME = 300
_PARTS = frozenset(("name", "owner", "body"))
_CALLABLE = ("function", "method")
_PLAIN_NAME = re.compile(r"[\w$#]+")
_NOT_NAME = re.compile(r"<.*>|\[.*\]|^[*&\s]+|^(?:this|module\.exports|exports)\.|\.prototype\b")
_COMMENT_MARKS = re.compile(r"^\s*(?:/\*+|\*+/|\*|//[/!]?|#+:?|--+(?: [|^])?) ?|\s*\*+/\s*$")


@dataclass(slots=True)
class ParsedDefinition:
    name: str
    kind: str
    start: int
    end: int
    line: int
    signature: str = ""
    doc: str = ""
    parent: int = -1
    """The index of the definition around this one."""


class _Captured(NamedTuple):
    kind: str
    node: Node
    parts: dict[str, list[Node]]
    owner: str | None
    """A fixed qualifier, such as `var` from the capture `@owner.var`."""


def find_definitions(
    language: Language, tree: Tree, data: bytes, lines: list[str]
) -> list[ParsedDefinition]:
    """In source order, outer before inner. Local variables are left out."""
    found, prefixes = _captured(language, tree)
    definitions: list[ParsedDefinition] = []
    # What encloses the current node: its last byte, qualified name, kind and nearest definition.
    around = [(len(data) + 1, "", "file", -1)]
    taken = 0
    for kind, node, parts, owner in found:
        while node.start_byte >= around[-1][0]:
            around.pop()
        _, scope, outer, parent = around[-1]
        if kind in ("variable", "declaration") and outer in _CALLABLE:
            continue
        name_node = _declared(parts["name"][0])
        own = ".".join(_name(n, data) for n in (*parts.get("owner", ()), name_node))
        own = f"{owner}.{own}" if owner else own
        if not own or len(own) > _MAX_NAME:
            continue
        name = f"{scope}.{own}" if scope else own
        if kind in ("scope", "methods"):
            around.append((node.end_byte, name, kind, parent))
            continue
        if kind == "function" and (outer in ("class", "methods") or "." in own):
            kind = "method"
        if parent >= 0 and outer == "type" and definitions[parent].name == own:
            continue  # `typedef struct name {...} name`
        first, line = node.start_point[0], name_node.start_point[0] + 1
        start, comment = _lead_in(language, lines, first, prefixes, taken)
        body = parts["body"][0] if "body" in parts else node.child_by_field_name("body")
        doc = (_docstring(body, data) if language.docstrings and body else "") or comment
        last = body if body and body.end_byte > node.end_byte else node  # Dart's body is a sibling
        end_row, end_column = last.end_point
        end = max(min(end_row + (end_column > 0), len(lines)), line)
        signature = _signature(node, name_node, body, data)
        around.append((last.end_byte, name, kind, len(definitions)))
        definitions.append(
            ParsedDefinition(name, kind, start + 1, end, line, signature, doc[:_MAX_DOC], parent)
        )
        taken = line
    return definitions


def _captured(language: Language, tree: Tree) -> tuple[list[_Captured], dict[int, int]]:
    """The definitions; and the first row of each prefix, such as a decorator, by its last row."""
    cursor = QueryCursor(definitions_query(language.name))
    cursor.set_max_start_depth(MAX_DEPTH)
    by_name: dict[int, _Captured] = {}
    prefixes = {}
    for _, parts in sorted(cursor.matches(tree.root_node), key=lambda match: match[0]):
        if "prefix" in parts:
            node = parts["prefix"][0]
            prefixes[node.end_point[0] - (node.end_point[1] == 0)] = node.start_point[0]
        elif "name" in parts:
            (kind,) = (key for key in parts if key not in _PARTS and key.isalpha())
            owner = next((key.partition(".")[2] for key in parts if key.startswith("owner.")), None)
            captured = _Captured(kind, parts[kind][0], parts, owner)
            by_name.setdefault(parts["name"][0].start_byte, captured)
    found = sorted(by_name.values(), key=lambda one: (one.node.start_byte, -one.node.end_byte))
    return found, prefixes


def _declared(node: Node) -> Node:
    """The name inside a C declarator such as `*name(int)`."""
    while node.type.endswith("declarator") and node.named_child_count:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node


def _name(node: Node, data: bytes) -> str:
    text = data[node.start_byte : node.end_byte].decode(errors="replace")
    if _PLAIN_NAME.fullmatch(text) or len(text) > _MAX_NAME:
        return text
    text = " ".join(text.split()).replace("::", ".")
    return text if "operator" in text else _NOT_NAME.sub("", text)


def _lead_in(
    language: Language, lines: list[str], row: int, prefixes: dict[int, int], floor: int
) -> tuple[int, str]:
    """The first row of the decorators and comments directly above `row`, and the comment."""
    marks = tuple(language.comments)
    comment: list[str] = []
    while row > floor:
        if row - 1 in prefixes:
            row = prefixes[row - 1]
        elif (above := lines[row - 1].lstrip()).startswith(marks) and not above.startswith("#!"):
            comment.append(_COMMENT_MARKS.sub("", above[:_MAX_DOC].rstrip()))
            row -= 1
        else:
            break
    return row, "\n".join(reversed(comment)).strip()


def _docstring(body: Node, data: bytes) -> str:
    statement = body.named_child(0) if body.named_child_count else None
    if statement is None or statement.type != "expression_statement":
        return ""
    string = statement.children[0]
    if string.type != "string" or string.child_count < 3:
        return ""
    inside = data[string.children[0].end_byte : string.children[-1].start_byte]
    return inspect.cleandoc(inside[: 2 * _MAX_DOC].decode(errors="replace").replace("\r", ""))


def _signature(node: Node, name: Node, body: Node | None, data: bytes) -> str:
    """From the start of the name's line to the body, or to the end of that line."""
    start = name.start_byte - name.start_point[1]
    if name.start_byte - start > _MAX_SIGNATURE // 2:
        start = max(start, node.start_byte)
    end = body.start_byte if body and body.start_byte >= name.end_byte else node.end_byte
    text = data[start : min(end, start + 4 * _MAX_SIGNATURE)].decode(errors="replace")
    if body is None and not text.rstrip().endswith(";"):
        text = text.partition("\n")[0]
    code = re.sub(r"\s(?:#|//) .*", "", text)
    return " ".join(code.split()).rstrip(":{; ")[:_MAX_SIGNATURE]
