"""Writes an expression or a type as a value, by the rules of `languages/types.toml`."""

import re
from collections.abc import Callable, Sequence
from typing import Protocol

from tree_sitter import Node

from codecite.graph.facts import CALLED, ELEMENT, LITERAL, SEQUENCE, SUPER, UNKNOWN, step
from codecite.graph.polyglot.captures import text_of
from codecite.languages.type_rules import TypeRules

# Steps, besides those in `facts`. `SEQUENCE` and `WRAPPED` come before a generic type's name.
INSTANCE = "<>"
WRAPPED = "&"
RETURNED = "->"  # a function that returns what came before
RECEIVER = "$"  # before the result of a method that returns the type that it was called on
_DEEPEST = 60  # nodes; a longer chain of calls has no known type
_WRITTEN_TYPE = re.compile(
    r"(?:(?:const|struct|class|enum|mut|dyn|impl)\s+|[*&?\s])*((?:\w+(?:\.|::))*\w+)(?:<.*>)?\??",
    re.DOTALL,
)
_NUMBER_SUFFIXES = {"int": {"l": "long"}, "double": {"f": "float"}}
_NO_TYPE = ("null", "undefined", "lifetime")


class NameSource(Protocol):
    def name(self, word: str, line: int, *, is_type: bool, is_called: bool = False) -> str: ...

    def this(self, line: int) -> str: ...


def called(arguments: int | None) -> str:
    """The step for a call. The number of its arguments chooses among overloads."""
    return CALLED if arguments is None else f"({arguments})"


def instance(value: str) -> str:
    return value if value[0] == UNKNOWN or value.endswith(INSTANCE) else step(value, INSTANCE)


def operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


class ValueWriter:
    def __init__(
        self, rules: TypeRules, data: bytes, scope: NameSource, *, overloads: bool
    ) -> None:
        self.rules, self.data, self.scope, self.overloads = rules, data, scope, overloads
        self.known: dict[int, str] = {}
        """By node. Each link of a chain asks for the one before it."""
        self.depth = 0

    def value(self, node: Node | None, receiver: str = "") -> str:
        """With a `receiver`, the first name in `node` is a member of it."""
        rule = self.rules.nodes.get(node.type) if node else None
        if node is None or rule is None or self.depth > _DEEPEST:
            return UNKNOWN
        if receiver or node.id not in self.known:
            self.depth += 1
            value = _RULES[rule[0]](self, node, rule[1:], receiver)
            self.depth -= 1
            if receiver:
                return value
            self.known[node.id] = value
        return self.known[node.id]

    def of_type(self, node: Node | None) -> str:
        """An object of the type that `node` writes."""
        if node is None or self.rules.nodes:
            return instance(self.value(node))
        if not (written := _WRITTEN_TYPE.fullmatch(self._text(node))):
            return UNKNOWN
        first, *rest = re.split(r"\.|::", written[1])
        root = self.scope.name(first, node.start_point[0] + 1, is_type=True)
        return instance(" ".join([root, *rest]))

    def receiver(self, member: Node) -> str:
        """What stands before the accessor of this member's name."""
        before: Node | None = member
        while before and not before.prev_sibling and before.parent:
            before = before.parent
        before = before and before.prev_sibling  # the accessor
        while before and not before.prev_sibling and before.parent:
            before = before.parent
        before = before and before.prev_sibling
        while before and (before.is_extra or before.type == "?"):
            before = before.prev_sibling
        return self.value(before)

    def _text(self, node: Node) -> str:
        return text_of(node, self.data)

    def _child(self, node: Node, place: str) -> Node | None:
        if not place[-1].isdigit():
            return node.child_by_field_name(place)
        children = [child for child in operands(node) if child.type != "lifetime"]
        return children[int(place)] if -len(children) <= int(place) < len(children) else None

    def _name(self, node: Node, _: Sequence[str], receiver: str, *, is_type: bool = False) -> str:
        word = self._text(node)
        if not word or " " in word or "\n" in word or (is_type and word == "var"):
            return UNKNOWN
        if receiver:
            return step(receiver, word)
        return self.scope.name(word, node.start_point[0] + 1, is_type=is_type)

    def _type_name(self, node: Node, places: Sequence[str], receiver: str) -> str:
        return self._name(node, places, receiver, is_type=True)

    def _member(self, node: Node, places: Sequence[str], receiver: str) -> str:
        owner, member = (self._child(node, place) for place in places)
        return self.value(member, self.value(owner, receiver))

    def _method(self, node: Node, places: Sequence[str], _: str) -> str:
        owner, name, arguments = (self._child(node, place) for place in places)
        if owner or name is None:
            callee = self.value(name, self.value(owner))
        else:
            line = name.start_point[0] + 1
            callee = self.scope.name(self._text(name), line, is_type=False, is_called=True)
        return step(callee, self._called(arguments))

    def _call(self, node: Node, places: Sequence[str], receiver: str) -> str:
        function, arguments = (self._child(node, place) for place in places)
        if function and arguments and arguments.type == "annotated_lambda":  # Kotlin's `f(a) {}`
            callee = self.value(function, receiver)
            return step(re.sub(r" \(\d+\)$", "", callee), CALLED)
        callee = self.value(function, receiver)
        if callee.endswith(INSTANCE) and self.rules.makers & {"static_cast"}:
            return callee
        if arguments and callee.rpartition(":")[2] in self.rules.makers:
            return self.of_type(self._child(arguments, "0"))
        return step(callee, self._called(arguments))

    def _called(self, arguments: Node | None) -> str:
        return called(len(operands(arguments)) if arguments and self.overloads else None)

    def _same(self, node: Node, places: Sequence[str], receiver: str) -> str:
        if places:
            return self.value(self._child(node, places[0]), receiver)
        children = operands(node)
        return self.value(children[0], receiver) if len(children) == 1 else UNKNOWN

    def _instance(self, node: Node, places: Sequence[str], _: str) -> str:
        return self.of_type(self._child(node, places[0]))

    def _element(self, node: Node, places: Sequence[str], receiver: str) -> str:
        whole = self.value(self._child(node, places[0]), receiver)
        return whole if node.named_children[-1].type == "range_expression" else step(whole, ELEMENT)

    def _array(self, node: Node, places: Sequence[str], _: str) -> str:
        element = self.of_type(self._child(node, places[0]))
        return f"{LITERAL}[]" if element[0] == UNKNOWN else step(element, SEQUENCE)

    def _function(self, node: Node, places: Sequence[str], _: str) -> str:
        return step(self.of_type(self._child(node, places[0])), RETURNED)

    def _generic(self, node: Node, places: Sequence[str], receiver: str) -> str:
        rules, (named, arguments) = self.rules, (self._child(node, place) for place in places)
        base = self.value(named, receiver)
        if arguments and arguments.type == "identifier":  # Kotlin's `Outer.Inner`
            return self.value(arguments, base)
        word = re.split("[ :]", base)[-1]
        if arguments is None or not (
            word in rules.containers or word in rules.results or word in rules.wrappers
        ):
            is_made = arguments and word in rules.makers
            return self.of_type(arguments and self._child(arguments, "0")) if is_made else base
        held = self.of_type(self._child(arguments, "-1" if word in rules.containers else "0"))
        if held[0] == UNKNOWN:
            return UNKNOWN if word in rules.wrappers else base
        return step(held, (WRAPPED if word in rules.wrappers else SEQUENCE) + word)

    def _union(self, node: Node, _: Sequence[str], __: str) -> str:
        kinds = [child for child in operands(node) if self._text(child) not in _NO_TYPE]
        return self.value(kinds[0]) if len(kinds) == 1 else UNKNOWN

    def _this(self, node: Node, _: Sequence[str], receiver: str) -> str:
        if receiver:  # as in Java's `Outer.this`
            return instance(receiver)
        return self.scope.this(node.start_point[0] + 1)

    def _super(self, node: Node, _: Sequence[str], __: str) -> str:
        return step(self.scope.this(node.start_point[0] + 1), SUPER)

    def _literal(self, node: Node, places: Sequence[str], _: str) -> str:
        if not places:
            return LITERAL + "".join(self._text(node).split())
        suffix = chr(self.data[node.end_byte - 1]).lower()
        return LITERAL + _NUMBER_SUFFIXES.get(places[0], {}).get(suffix, places[0])


_RULES: dict[str, Callable[[ValueWriter, Node, Sequence[str], str], str]] = {
    "name": ValueWriter._name,
    "type_name": ValueWriter._type_name,
    "member": ValueWriter._member,
    "method": ValueWriter._method,
    "call": ValueWriter._call,
    "same": ValueWriter._same,
    "instance": ValueWriter._instance,
    "element": ValueWriter._element,
    "array": ValueWriter._array,
    "function": ValueWriter._function,
    "generic": ValueWriter._generic,
    "union": ValueWriter._union,
    "this": ValueWriter._this,
    "super": ValueWriter._super,
    "literal": ValueWriter._literal,
}
