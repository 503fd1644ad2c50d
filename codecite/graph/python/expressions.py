"""Reads Python expressions: records each name that they use, and infers what they refer to."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tree_sitter import Node

from codecite.graph.facts import (
    CALLED,
    DEFINED,
    ELEMENT,
    FIELD,
    ITEM,
    LITERAL,
    MAPPING,
    NOTHING,
    SEQUENCE,
    SUPER,
    UNKNOWN,
    Facts,
    Use,
    agreed,
    step,
)

_LEAVES = {
    **dict.fromkeys(("integer", "float", "true", "false"), LITERAL),
    **dict.fromkeys(("none", "ellipsis", "comment", "pass_statement"), NOTHING),
}
_TRANSPARENT = {"Optional", "Union", "Final", "ClassVar", "Required", "NotRequired", "InitVar"}
_FIRST_ONLY = {"Annotated", "Awaitable"}
_SEQUENCES = {
    *("list", "set", "frozenset", "deque", "sequence", "mutablesequence", "collection"),
    *("iterable", "iterator", "generator", "asynciterator", "asyncgenerator", "contextmanager"),
}
_MAPPINGS = {"dict", "mapping", "mutablemapping", "defaultdict", "ordereddict"}
_DOTTED = re.compile(r"""(?<![\w"'.])[^\W\d]\w*(?:\.[^\W\d]\w*)*""")
_FORMATTED = re.compile(rb"[rR]?[fFtT]")


@dataclass(slots=True)
class Scope:
    kind: str
    """`module`, `class` or `function`."""
    name: str
    parent: "Scope | None" = None
    values: dict[str, str] = field(default_factory=dict)
    """What each local name holds at this point of the reading."""
    named: dict[str, str] = field(default_factory=dict)
    """The locals bound by `import`, `def` or `class`: to use one is to refer to a definition."""
    outer: set[str] = field(default_factory=set)
    """Names declared `global`."""
    owner: str = ""
    """The class that `self` and `super()` belong to."""
    receiver: str = ""
    returns: list[str] = field(default_factory=list)
    yields: list[str] = field(default_factory=list)


class Expressions:
    def __init__(self, data: bytes) -> None:
        self.data = data
        # In ASCII, which most code is, byte offsets are character offsets too.
        self.ascii = data.decode() if data.isascii() else None
        self.facts = Facts(data)
        self.scope = Scope("module", "")
        self.owner = 0
        self.shadows: dict[str, str] = {}
        """The variables of the comprehensions and lambdas being read."""
        self.readers: dict[str, Callable[[Any], str]] = {
            "identifier": self.identifier,
            "attribute": self.attribute,
            "call": self._call,
            "string": self._string,
            "concatenated_string": self._literal,
            "dictionary": self._literal,
            "subscript": self._subscript,
            "keyword_argument": lambda node: self.read(node.named_children[-1]),
            "boolean_operator": self._either,
            "parenthesized_expression": self._either,
            "await": self._either,
            "conditional_expression": self._conditional,
            "lambda": self._lambda,
            "yield": self._yield,
            "dictionary_comprehension": self._comprehension,
            "generator_expression": self._comprehension,
            "list_comprehension": self._comprehension,
            "set_comprehension": self._comprehension,
            **dict.fromkeys(("list", "set", "tuple"), self._sequence),
        }

    def read(self, node: Node | None) -> str:
        if node is None:
            return NOTHING
        kind = node.type
        if reader := self.readers.get(kind):
            return reader(node)
        if kind in _LEAVES:
            return _LEAVES[kind]
        for child in node.named_children:
            self.read(child)
        return UNKNOWN

    def text(self, node: Node | None) -> str:
        if node is None:
            return ""
        if self.ascii:
            return self.ascii[node.start_byte : node.end_byte]
        return self.data[node.start_byte : node.end_byte].decode(errors="replace")

    def note(self, node: Node, value: str, use: Use) -> None:
        self.facts.use(node.start_point[0] + 1, self.owner, value, use)

    def identifier(self, node: Node, use: Use = Use.READ) -> str:
        value, refers = self.look_up(self.text(node))
        if refers:
            self.note(node, value, use)
        return value

    def look_up(self, name: str) -> tuple[str, bool]:
        """A name's value, and whether the name refers to a definition rather than a local."""
        if name in self.shadows:
            return self.shadows[name], False
        scope = self.scope
        if scope.kind == "class" and name in scope.values:
            return f"{DEFINED}{scope.name} {name}", True
        while scope.parent:
            if name in scope.values and scope.kind == "function":
                return scope.values[name], scope.named.get(name) == scope.values[name]
            if name in scope.outer:
                break
            scope = scope.parent
        return name or UNKNOWN, bool(name)

    def attribute(self, node: Node, use: Use = Use.READ) -> str:
        parts = node.named_children
        value = step(self.read(parts[0]), self.text(parts[-1]) or UNKNOWN)
        self.note(parts[-1], value, use)
        return value

    def used(self, node: Node, use: Use) -> str:
        kind = node.type
        if kind == "identifier":
            return self.identifier(node, use)
        return self.attribute(node, use) if kind == "attribute" else self.read(node)

    def dotted(self, node: Node, name: str, use: Use) -> str:
        """Note each part of a dotted name that has no nodes of its own."""
        first, *rest = name.split(".")
        value, refers = self.look_up(first)
        for part in rest:
            if refers:
                self.note(node, value, Use.READ)
            value, refers = step(value, part), True
        if refers:
            self.note(node, value, use)
        return value

    def annotation(self, node: Node | None) -> str:
        """The value of something that has this type."""
        if node is None:
            return UNKNOWN
        kind, parts = node.type, [part for part in node.named_children if part.type != "comment"]
        if kind in ("identifier", "attribute"):
            return self._instance(self.used(node, Use.ANNOTATION))
        if kind in ("subscript", "generic_type"):
            arguments = parts[1:] if kind == "subscript" else parts[-1].named_children
            return self._generic(parts[0], arguments)
        if kind == "string":
            return self._quoted_type(node)
        if kind in ("type", "union_type", "binary_operator", "parenthesized_expression", "list"):
            return agreed([self.annotation(part) for part in parts])
        return self.read(node)

    def flat(self, root: Node) -> None:
        """Note every name under a node that is too deep to be read by recursion."""
        pending = [root]
        while pending:
            node = pending.pop()
            parts = node.named_children
            if node.type == "attribute":
                self.note(parts[-1], step(UNKNOWN, self.text(parts.pop())), Use.READ)
            elif node.type == "identifier":
                self.identifier(node)
            pending += parts

    def _instance(self, value: str) -> str:
        if value.endswith("Self") and value.split()[-1] == "Self" and self.scope.owner:
            value = DEFINED + self.scope.owner
        return step(value, CALLED)

    def _generic(self, head: Node, arguments: list[Node]) -> str:
        value = self.used(head, Use.ANNOTATION)
        name = value.rpartition(" ")[2]
        if name == "Literal":
            return self._literal(*arguments)
        if name in _FIRST_ONLY and arguments:
            self._literal(*arguments[1:])
            return self.annotation(arguments[0])
        types = [self.annotation(part) for part in arguments if part.type != "comment"] or [UNKNOWN]
        lower = name.lower()
        if name in _TRANSPARENT:
            return agreed(types)
        if lower == "type":
            return types[0].removesuffix(f" {CALLED}")
        if lower in _SEQUENCES or lower == "tuple":
            return step(agreed(types) if lower == "tuple" else types[0], SEQUENCE)
        return step(types[-1], MAPPING) if lower in _MAPPINGS else step(value, CALLED)

    def _quoted_type(self, node: Node) -> str:
        text = "".join(self.text(part) for part in node.named_children[1:-1])
        names = [name for name in _DOTTED.findall(text) if name != "None"]
        values = [self.dotted(node, name, Use.ANNOTATION) for name in names]
        if len(names) == 2 and names[0].rpartition(".")[2] == "Optional":
            return self._instance(values[1])
        return self._instance(values[0]) if len(names) == 1 else UNKNOWN

    def _call(self, node: Node) -> str:
        parts = node.named_children
        callee, arguments = self.used(parts[0], Use.CALL), parts[-1]
        name = callee.rpartition(" ")[2]
        if arguments.type != "argument_list":
            self.read(arguments)
            return step(callee, CALLED)
        given = arguments.named_children
        if name == "cast" and len(given) == 2:
            self.read(given[1])
            return self.annotation(given[0])
        values = [self.read(argument) for argument in given]
        if name[:1].isupper():
            for argument in given:
                if argument.type == "keyword_argument":
                    keyword = FIELD + self.text(argument.named_children[0])
                    self.note(argument, step(callee, keyword), Use.WRITE)
        elif callee == "super" and self.scope.owner:
            return step(values[0] if values else DEFINED + self.scope.owner, SUPER)
        elif callee == "type" and len(values) == 1:
            return step(values[0], "__class__")
        return step(callee, CALLED)

    def _string(self, node: Node) -> str:
        if _FORMATTED.match(self.data, node.start_byte):
            for part in node.named_children:
                if part.type == "interpolation":
                    self.read(part)
        return LITERAL

    def _literal(self, *nodes: Node) -> str:
        for node in nodes:
            for part in node.named_children:
                self.read(part)
        return LITERAL

    def _sequence(self, node: Node) -> str:
        element = agreed([self.read(part) for part in node.named_children])
        return LITERAL if element in (UNKNOWN, NOTHING, LITERAL) else step(element, SEQUENCE)

    def _subscript(self, node: Node) -> str:
        whole, *indexes = node.named_children
        value = self.read(whole)
        for index in indexes:
            self.read(index)
        return value if indexes and indexes[0].type == "slice" else step(value, ITEM)

    def _either(self, node: Node) -> str:
        return agreed([self.read(part) for part in node.named_children])

    def _conditional(self, node: Node) -> str:
        values = [self.read(part) for part in node.named_children if part.type != "comment"]
        return agreed(values[::2])

    def _yield(self, node: Node) -> str:
        value = self._either(node)
        self.scope.yields.append(value if node.child_count == 2 else UNKNOWN)
        return UNKNOWN

    def _lambda(self, node: Node) -> str:
        before = self.shadows
        self.shadows = dict(before)
        parameters = node.child_by_field_name("parameters")
        for parameter in parameters.named_children if parameters else ():
            self.read(parameter.child_by_field_name("value"))
            self._shadow(parameter.child_by_field_name("name") or parameter, UNKNOWN)
        self.read(node.child_by_field_name("body"))
        self.shadows = before
        return UNKNOWN

    def _comprehension(self, node: Node) -> str:
        before = self.shadows
        self.shadows = dict(before)
        body, *clauses = (part for part in node.named_children if part.type != "comment")
        for clause in clauses:
            if clause.type == "for_in_clause":
                target, *sources = clause.named_children
                source = agreed([self.read(part) for part in sources])
                self._shadow(target, step(source, ELEMENT))
            else:
                self.read(clause)
        element = self.read(body)
        self.shadows = before
        return step(element, SEQUENCE)

    def _shadow(self, target: Node, value: str) -> None:
        if target.type == "identifier":
            self.shadows[self.text(target)] = value
        for part in target.named_children:
            self._shadow(part, UNKNOWN)
