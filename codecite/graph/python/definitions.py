"""Reads a Python module's classes and functions. `read_python` is the entry point.

Function bodies are read last, because a body may use a name that is defined further down.
"""

import re
from collections import deque
from typing import NamedTuple

from tree_sitter import Node

from codecite.graph.facts import (
    CALLED,
    DEFINED,
    FIXTURE,
    LITERAL,
    NOTHING,
    SEQUENCE,
    SUPER,
    UNKNOWN,
    Defined,
    Facts,
    Use,
    agreed,
    qualify,
    step,
)
from codecite.graph.python import testing
from codecite.graph.python.expressions import Scope
from codecite.graph.python.statements import Statements

_PROPERTY = re.compile(r"property$|^(setter|getter|deleter)$", re.IGNORECASE)
_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")


class _Function(NamedTuple):
    """A function whose body is yet to be read."""

    body: Node | None
    scope: Scope
    owner: int
    when: str
    kind: str
    declared: str | None


def read_python(root: Node, data: bytes) -> Facts:
    return _Definitions(data).read_module(root)


class _Definitions(Statements):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.functions: deque[_Function] = deque()
        self.marks: list[str] = []
        """The decorators of the classes being read, which their tests inherit."""
        self.readers |= {
            "decorated_definition": self._decorated,
            "function_definition": self._function,
            "class_definition": self._class,
        }

    def read_module(self, root: Node) -> Facts:
        self._block(root)
        while self.functions:
            body, self.scope, self.owner, self.when, kind, declared = self.functions.popleft()
            self._block(body)
            scope = self.scope
            result = step(agreed(scope.yields), SEQUENCE) if scope.yields else agreed(scope.returns)
            self.facts.bind(scope.name, kind, declared or result)
        self.readers.clear()  # they refer back to this reader, and so keep the tree alive
        return self.facts

    def _decorated(self, node: Node) -> str:
        *parts, definition = node.named_children
        decorators = [part.named_children[0] for part in parts if part.type == "decorator"]
        reader = self._class if definition.type == "class_definition" else self._function
        return reader(definition, decorators)

    def _open(self, node: Node, kind: str, decorators: list[Node], duty: str = "") -> str:
        """Define a class or function and make it the owner. Returns its qualified name."""
        word = node.child_by_field_name("name") or node.named_children[0]
        name = qualify(self.scope.name, self.text(word))
        stub = self.facts.bindings.get(name) == [["overload"]]
        self.owner = self._define(name, kind, word, node, duty)
        if stub:
            del self.facts.bindings[name]
            lines = word.start_point[0] + 1, node.end_point[0] + 1
            self.facts.definitions[self.owner] = Defined(name, kind, *lines, duty)
        self.note(word, DEFINED + name, Use.DEFINITION)
        for decorator in decorators:
            self.used(decorator, Use.CALL)
        return name

    def _close(self, name: str, owner: int) -> str:
        word = name.rpartition(".")[2]
        self.scope.values[word] = self.scope.named[word] = DEFINED + name
        self.owner = owner
        return NOTHING

    def _class(self, node: Node, decorators: list[Node] | None = None) -> str:
        outer, owner, marks = self.scope, self.owner, self.marks
        name = self._open(node, "class", decorators or [])
        bases = []
        listed = node.child_by_field_name("superclasses")
        for base in listed.named_children if listed else ():
            if base.type == "keyword_argument":
                value = self.read(base)
                if self.text(base.named_children[0]) == "metaclass":
                    self.facts.bind(qualify(name, "__metaclass__"), "variable", value)
            elif base.type == "subscript":
                bases.append(self.used(base.named_children[0], Use.INHERITS))
                for argument in base.named_children[1:]:
                    self.annotation(argument)
            elif base.type != "comment":
                bases.append(self.used(base, Use.INHERITS))
        self.facts.bind(name, "class", *bases)
        self.scope = Scope("class", name, outer, owner=name)
        self.marks = [*marks, *map(self.text, decorators or ())]
        self._block(node.child_by_field_name("body"))
        self.scope, self.marks = outer, marks
        return self._close(name, owner)

    def _function(self, node: Node, decorators: list[Node] | None = None) -> str:
        outer, owner = self.scope, self.owner
        word = self.text(node.child_by_field_name("name"))
        written = [self.text(decorator) for decorator in decorators or ()]
        marks = {text.partition("(")[0].rpartition(".")[2] for text in written}
        is_method = outer.kind == "class"
        duty = testing.duty(word, written) if outer.kind != "function" else ""
        name = self._open(node, "method" if is_method else "function", decorators or [], duty)
        scope = Scope("function", name, outer, owner=outer.owner)
        parameters = self._parameters(node, scope)
        if not is_method:
            scope.receiver = "" if outer.receiver in scope.values else outer.receiver
        elif parameters and "staticmethod" not in marks:
            scope.receiver = self.text(parameters.pop(0))
            on_class = "classmethod" in marks or word in _CLASS_METHODS
            scope.values[scope.receiver] = DEFINED + outer.name + ("" if on_class else f" {CALLED}")
        if is_method:
            self.note(node, f"{DEFINED}{outer.name} {SUPER} {word}", Use.OVERRIDES)
        if duty:
            self._ask_for_fixtures(node, parameters, scope, [*self.marks, *written])
        if fixture := duty and testing.fixture_name(word, written):
            self.facts.bind(qualify(outer.name, FIXTURE + fixture), "fixture", name)
        hint = node.child_by_field_name("return_type")
        declared = self.annotation(hint) if hint else None
        if "overload" in marks:
            self.facts.bind(name, "overload")
        elif not {"setter", "deleter"} & marks:
            kind = "property" if any(map(_PROPERTY.search, marks)) else "function"
            self._queue(node, scope, kind, declared)
        else:
            self._queue(node, scope, "setter", UNKNOWN)
        return self._close(name, owner)

    def _queue(self, node: Node, scope: Scope, kind: str, declared: str | None) -> None:
        when = "typing" if self.when == "typing" else "deferred"
        function = _Function(
            node.child_by_field_name("body"), scope, self.owner, when, kind, declared
        )
        # The constructor goes first, since its assignments are the ones that define attributes.
        first = scope.name.endswith(".__init__")
        (self.functions.appendleft if first else self.functions.append)(function)

    def _parameters(self, node: Node, scope: Scope) -> list[Node]:
        """Bind the parameters in `scope`, and return the names of those with no default."""
        required = []
        listed = node.child_by_field_name("parameters")
        for parameter in listed.named_children if listed else ():
            value, word, default = UNKNOWN, parameter, None
            if parameter.type != "identifier":
                if not parameter.named_child_count:
                    continue
                word, default = parameter.named_children[0], parameter.child_by_field_name("value")
                self.read(default)
                value = self.annotation(parameter.child_by_field_name("type"))
            if word.type != "identifier" or parameter.type.endswith("splat_pattern"):
                value = LITERAL
            elif default is None:
                required.append(word)
            scope.values[self.text(word).lstrip("*")] = value
        return required

    def _ask_for_fixtures(
        self, node: Node, parameters: list[Node], scope: Scope, decorators: list[str]
    ) -> None:
        given = testing.parametrized(decorators)
        for parameter in parameters:
            if (name := self.text(parameter)) not in given:
                fixture = FIXTURE + qualify(scope.name, name)
                self.note(parameter, fixture, Use.READ)
                if scope.values[name] == UNKNOWN:
                    scope.values[name] = step(fixture, FIXTURE)
        for name in testing.used_fixtures(decorators):
            self.note(node, FIXTURE + qualify(scope.name, name), Use.READ)
