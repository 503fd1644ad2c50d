"""The accessors that Lombok's annotations give a Java field."""

import re
from collections.abc import Iterator

from tree_sitter import Node

_ANNOTATION = re.compile(r"@(?:lombok\.(?:experimental\.)?)?(\w+)(\([^()]*\))?")


def accessors(field: Node, name: str, type_name: str, data: bytes) -> Iterator[tuple[str, str]]:
    """The name of each, and the type of its parameter if it has one."""
    own = _modifiers(field, data)
    of_class = _modifiers(field.parent and field.parent.parent, data)
    is_static, is_final = (re.search(rf"\b{word}\b", own) for word in ("static", "final"))
    marks = dict(_ANNOTATION.findall(("" if is_static else of_class) + own))

    def has(annotation: str, *implying: str) -> bool:
        if annotation in marks:
            return "NONE" not in marks[annotation]
        return any(one in marks for one in implying)

    is_flag = type_name == "boolean"
    stem = name[2:] if is_flag and re.match("is[A-Z]", name) else name[0].upper() + name[1:]
    is_fluent = re.search(r"fluent\s*=\s*true", marks.get("Accessors", ""))
    if has("Getter", "Data", "Value"):
        yield name if is_fluent else f"{'is' if is_flag else 'get'}{stem}", ""
    if has("Setter", "Data") and not is_final:
        yield name if is_fluent else f"set{stem}", type_name
    if has("With"):
        yield f"with{stem}", type_name


def _modifiers(node: Node | None, data: bytes) -> str:
    first = node and node.child(0)
    if first is None or first.type != "modifiers":
        return ""
    return data[first.start_byte : first.end_byte].decode(errors="replace") + " "
