"""A function's parameters, as the plain names of their types."""

import re
from collections.abc import Iterator

from tree_sitter import Node

OPTIONAL = "="  # after a parameter's type
REPEATED = "*"
_LONGEST_TYPE = 200
_NO_PART_OF_NAME = re.compile(
    r"<.*>|\b\w+(?:\.|::)|@\w+|\b(?:const|final|struct|class|enum|volatile)\b|[^\w\[\]]", re.DOTALL
)
_GO_SYNONYMS = {"interface": "any", "uint8": "byte", "int32": "rune"}
_REPEATS = re.compile(rb"(?:params|vararg)\s|[^<(=]*\.\.\.")


def parameter_types(parameters: Node, data: bytes) -> list[str]:
    """Such as `String`, `int=` for one with a default, and `Object*` for any number of them."""
    found = []
    for parts in _between_commas(parameters):
        text = data[parts[0].start_byte : parts[-1].end_byte]
        if text == b"void" or parts[0].type == "receiver_parameter":
            continue
        inner = [child for part in parts for child in (part, *part.children)]
        name = type_name(_type_in(parts), data)
        if _REPEATS.match(text):
            name = name.removesuffix("[]") + REPEATED
        elif any(child.type == "=" for child in inner):
            name += OPTIONAL
        found += [name] * max(len(parts[0].children_by_field_name("name")), 1)  # Go's `a, b int`
    return found


def go_signature(parameters: Node, results: Node | None, data: bytes) -> str:
    """Equal for a method and the one that an interface asks for."""
    if results is None or results.type != "parameter_list":
        returned = [type_name(results, data)] if results else []
    else:
        returned = parameter_types(results, data)
    text = f"{','.join(parameter_types(parameters, data))};{','.join(returned)}"
    return re.sub(r"interface|uint8|int32", lambda found: _GO_SYNONYMS[found[0]], text)


def type_name(node: Node | None, data: bytes) -> str:
    """Without its package, its arguments and its modifiers."""
    if node is None or node.type == "function_type":  # whose parameters may have any names
        return "func" if node else ""
    text = data[node.start_byte : min(node.end_byte, node.start_byte + _LONGEST_TYPE)]
    return _NO_PART_OF_NAME.sub("", text.decode(errors="replace"))


def _between_commas(node: Node) -> Iterator[list[Node]]:
    parts: list[Node] = []
    for child in node.children[1:]:
        if child.type not in (",", ")"):
            parts += [] if child.is_extra else [child]
        elif parts:
            yield parts
            parts = []


def _type_in(parts: list[Node]) -> Node | None:
    """Some grammars give the type no field name."""
    for part in parts:
        if found := part.child_by_field_name("type"):
            return found
        for child in (part, *part.named_children):
            if child.type.endswith(("_type", "type_identifier")):
                return child
    return None
