"""Rough types that syntax alone shows, such as "tuple of 3", for annotations and expressions."""

import re
from collections.abc import Set
from typing import NamedTuple

from tree_sitter import Node

_DEEPEST = 8  # levels of nesting; real annotations have two or three
_BUILTINS = ("int", "float", "bool", "str", "bytes", "list", "dict", "set", "tuple")
_ARRAYS = ("Tensor", "ndarray", "Path")
_LITERALS = {
    "none": "None",
    "true": "bool",
    "false": "bool",
    "not_operator": "bool",
    "integer": "int",
    "float": "float",
    "list": "list",
    "list_comprehension": "list",
    "dictionary": "dict",
    "dictionary_comprehension": "dict",
    "set": "set",
    "set_comprehension": "set",
}
# Type checkers take these for one another.
_ALSO = {"float": ("int", "bool"), "int": ("bool",)}
_TOKEN = re.compile(r"[\w.]+|\S")


class Shape(NamedTuple):
    kind: str
    """A built-in type, `None`, or `object` for a class that is neither."""
    size: int | None = None
    """Of a tuple with a fixed length."""

    def admits(self, value: "Shape") -> bool:
        if self.kind == "object":
            return value.kind not in ("None", "tuple")
        same = value.kind == self.kind or value.kind in _ALSO.get(self.kind, ())
        return same and (None in (self.size, value.size) or self.size == value.size)

    def __str__(self) -> str:
        if self.size is not None:
            return f"a tuple of {self.size}"
        return (
            "None" if self.kind == "None" else f"{'an' if self.kind == 'int' else 'a'} {self.kind}"
        )


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def allowed(annotation: str, classes: Set[str], depth: int = 0) -> list[Shape] | None:
    """The shapes that an annotation allows, or None where it may allow anything.

    Any other name may be an alias, a protocol or a type variable. `classes` are known not to be.
    """
    tokens = _TOKEN.findall(re.sub(r"#[^\n]*|[\"']", "", annotation))
    while tokens[:1] == ["("] and tokens[-1] == ")":
        tokens = tokens[1:-1]
    if not tokens or depth > _DEEPEST or len(_split(tokens, ",")) > 1:
        return None
    name, inside = tokens[0].rpartition(".")[2], _split(tokens[2:-1], ",")
    options = _split(tokens, "|")
    if len(options) == 1 and name in ("Optional", "Union"):
        options = [*inside, *["None"] * (name == "Optional")]
    elif len(options) == 1:
        if name in ("Tuple", "tuple"):
            fixed = inside and not any(re.match(r"\.\.\.|\*|\(|\S*Unpack\b", i) for i in inside)
            return [Shape("tuple", len(inside) if fixed else None)]
        if name in (*_BUILTINS, "List", "Dict", "Set") and name not in classes:
            return [Shape(name.lower())]
        if tokens == ["None"]:
            return [Shape("None")]
        return [Shape("object")] if tokens[0] in classes or name in _ARRAYS else None
    shapes = [allowed(option, classes, depth + 1) for option in options]
    return [shape for some in shapes for shape in some or ()] if shapes and all(shapes) else None


def shape_of(node: Node) -> Shape | None:
    if node.type in ("tuple", "expression_list", "pattern_list", "tuple_pattern"):
        items = parts_of(node)
        return Shape("tuple", None if any("splat" in item.type for item in items) else len(items))
    if node.type in ("string", "concatenated_string"):
        return Shape("bytes" if re.match(r"[rR]?[bB]", text_of(node)) else "str")
    return Shape(_LITERALS[node.type]) if node.type in _LITERALS else None


def outcomes(expression: Node) -> list[Node]:
    """The expression without its brackets, or each branch of a conditional one."""
    found, pending = [], [expression]
    while pending:
        node = pending.pop()
        parts = parts_of(node)
        if node.type == "parenthesized_expression" and parts:
            pending.append(parts[0])
        elif node.type == "conditional_expression" and len(parts) == 3:
            pending += [parts[2], parts[0]]
        else:
            found.append(node)
    return found


def parts_of(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def _split(tokens: list[str], separator: str) -> list[str]:
    pieces: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in ("[", "(")) - (token in ("]", ")"))
        if token == separator and not depth:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return [" ".join(piece) for piece in pieces if piece]
