"""Resolves `obj.name` in Python, by following instances, bases, `super()` and return types."""

from collections.abc import Iterable

from codecite.graph.facts import (
    CALLED,
    DEFINED,
    ELEMENT,
    ENTERED,
    FIELD,
    FIXTURE,
    ITEM,
    LITERAL,
    MAPPING,
    MODULE,
    NOTHING,
    SEQUENCE,
    SUPER,
    UNKNOWN,
    Use,
    qualify,
)
from codecite.graph.linker import (
    ANY_FIXTURE,
    DEFINITION,
    EXTERNAL,
    FOREIGN,
    GLOBAL,
    MEMBER,
    Circular,
    Target,
    Value,
    remembered,
)
from codecite.graph.python.names import PACKAGE, Names

_INSTANCE = "instance"
_ANYTHING = Value(UNKNOWN)
_NONE = Value(NOTHING)
_STEPS = {CALLED, SUPER, ENTERED, ITEM, ELEMENT, SEQUENCE, MAPPING, FIXTURE}
_PROTOCOLS = {CALLED: "__call__", ENTERED: "__enter__", ITEM: "__getitem__", ELEMENT: "__iter__"}
_CONCRETE = {f"builtins.{name}" for name in ("str", "bytes", "int", "float", "list", "set", "dict")}
_BUILTIN_METHODS = {name for kind in (str, bytes, list, set, dict) for name in dir(kind)}
_EMPTY_BASES = ("builtins.object", "typing.Generic", "typing.Protocol", "abc.ABC")


class PythonLinker(Names):
    def targets(self, path: str, value: str, use: Use) -> list[Target]:
        head, _, word = value.rpartition(" ")
        if word.startswith(FIELD):
            return self._field(self.evaluate(path, head), word.removeprefix(FIELD))
        found = self.named(path, value)
        if not found and value.startswith(FIXTURE) and not head:
            return [Target(Value(ANY_FIXTURE, name=value.rpartition(".")[2]), certain=False)]
        if not found:
            return self.unproven(value, use)
        if use == Use.OVERRIDES:
            return [Target(one) for one in found if one.kind == DEFINITION]
        receiver = self.evaluate(path, head) if head else _ANYTHING
        virtual = receiver.kind == _INSTANCE or (receiver.kind == DEFINITION and head[0] == DEFINED)
        targets = [
            Target(shown, len(found) == 1 and shown.kind in (DEFINITION, EXTERNAL), virtual)
            for one in found
            if (shown := self._shown(one))
        ]
        return targets + self._implied(path, value) if use == Use.CALL else targets

    def unproven(self, value: str, use: Use) -> list[Target]:
        head, _, word = value.rpartition(" ")
        if head and word in _BUILTIN_METHODS and use == Use.CALL:
            return [Target(Value(FOREIGN, name=f".{word}"), certain=False)]
        return super().unproven(value, use)

    def _shown(self, value: Value) -> Value | None:
        if value.kind != PACKAGE:
            return value
        if file := self.modules.files.get(value.path):
            return Value(DEFINITION, file)
        return (
            None
            if self.modules.exists(value.path)
            else Value(GLOBAL, name=value.name.rpartition(".")[2])
        )

    def _implied(self, path: str, value: str) -> list[Target]:
        """What a call runs without naming it: a constructor, `__call__` or a module's `forward`."""
        try:
            callee = self.evaluate(path, value)
            found: tuple[Value, ...] = ()
            if callee.kind == _INSTANCE:
                found = self.member(callee, "__call__")
                if any(one.name.startswith("torch.") for one in found):
                    found = self.member(callee, "forward")
            elif self._is_class(callee):
                found = self.member(callee, "__init__")
        except Circular:
            return []
        virtual = callee.kind == _INSTANCE
        return [Target(one, True, virtual, implied=True) for one in found if one.kind == DEFINITION]

    def _field(self, callee: Value, name: str) -> list[Target]:
        """A keyword argument writes a field where the class has no constructor of its own."""
        if not self._is_class(callee):
            return []
        if any(one.kind == DEFINITION for one in self.member(callee, "__init__")):
            return []
        return [Target(one) for one in self.member(callee, name) if one.kind == DEFINITION]

    def named(self, path: str, value: str) -> tuple[Value, ...]:
        """The definitions that the last word of `value` may name."""
        head, _, word = value.rpartition(" ")
        if head:
            return self.member(self.evaluate(path, head), word)
        if value.startswith(DEFINED):
            return (Value(DEFINITION, path, value[1:]),)
        if value.startswith(MODULE):
            return (self.module(path, value[1:]),)
        if value.startswith(FIXTURE):
            return self._inherited_fixture(path, value[1:]) or self.fixture(path, value[1:])
        return self.global_name(path, value)

    def _inherited_fixture(self, path: str, asked: str) -> tuple[Value, ...]:
        *scopes, asker, name = asked.split(".")
        for base in self.lineage(Value(DEFINITION, path, ".".join(scopes))) if scopes else ():
            if base.kind == DEFINITION:
                for _, function in self.bound(base.path, qualify(base.name, FIXTURE + name)):
                    if (base.path, function) != (path, ".".join([*scopes, asker])):
                        return (Value(DEFINITION, base.path, function),)
        return ()

    @remembered
    def evaluate(self, path: str, value: str) -> Value:
        if value == NOTHING:
            return _NONE
        if value[0] == UNKNOWN:
            return _ANYTHING
        if value == LITERAL:
            return Value(LITERAL)
        head, _, word = value.rpartition(" ")
        if head and word in _STEPS:
            return self._apply(self.evaluate(path, head), word)
        if head and word == "__class__":
            inner = self.evaluate(path, head)
            return inner._replace(kind=DEFINITION) if inner.kind == _INSTANCE else _ANYTHING
        return _agreed(map(self._held, self.named(path, value)))

    @remembered
    def _held(self, named: Value) -> Value:
        """What a definition's name evaluates to."""
        if named.kind != DEFINITION:
            return _ANYTHING if named.kind in (GLOBAL, MEMBER) else named
        bindings = [
            b for b in self.bound(named.path, named.name) if b[0] not in ("import", "setter")
        ]
        bindings = [binding for binding in bindings if binding[0] == "declared"] or bindings
        return _agreed(self._bound_value(named, *binding) for binding in bindings)

    def _bound_value(self, named: Value, kind: str, *values: str) -> Value:
        if kind in ("class", "function", "overload"):
            return named
        value = self.evaluate(named.path, values[0])
        if value.kind == LITERAL:  # other code may put anything there
            return Value(FOREIGN)
        owner = named._replace(name=named.name.rpartition(".")[0])
        if kind == "variable" and owner.name and value.kind == _INSTANCE:
            # A descriptor or a metaclass gives something other than what was assigned.
            hooks = (*self.member(value, "__get__"), *self.member(owner, "__metaclass__"))
            if any(hook.kind == DEFINITION for hook in hooks):
                return _ANYTHING
        return value

    def _apply(self, value: Value, word: str) -> Value:
        if word in (SEQUENCE, MAPPING):
            return Value(word, inner=value)
        if value.inner is not None:
            taken = (ITEM,) if value.kind == MAPPING else (ITEM, ELEMENT, ENTERED, FIXTURE)
            return value.inner if word in taken else _ANYTHING
        if value.kind in (EXTERNAL, FOREIGN):
            made = word == CALLED and (
                value.name in _CONCRETE or value.name.rpartition(".")[2][:1].isupper()
            )
            return (
                Value(FOREIGN, name=value.name)
                if made and not value.name.startswith("typing.")
                else _ANYTHING
            )
        if value.kind == _INSTANCE and word in _PROTOCOLS:
            method = _agreed(map(self._held, self.member(value, _PROTOCOLS[word])))
            result = self._apply(method, CALLED) if method.kind == DEFINITION else _ANYTHING
            return (result.inner or _ANYTHING) if word == ELEMENT else result
        if self._is_class(value):
            kinds = {CALLED: _INSTANCE, SUPER: SUPER, ITEM: DEFINITION}
            return value._replace(kind=kinds[word]) if word in kinds else _ANYTHING
        if value.kind == DEFINITION and word in (CALLED, FIXTURE):
            bindings = self.bound(value.path, value.name)
            result = _agreed(
                self.evaluate(value.path, b[1]) for b in bindings if b[0] == "function"
            )
            return result.inner if word == FIXTURE and result.inner else result
        return _ANYTHING

    def _is_class(self, value: Value) -> bool:
        bindings = self.bound(value.path, value.name) if value.kind == DEFINITION else ()
        return any(binding[0] == "class" for binding in bindings)

    def member(self, receiver: Value, name: str) -> tuple[Value, ...]:
        kind = receiver.kind
        if kind == PACKAGE:
            return self.module_member(receiver, name)
        if kind in (EXTERNAL, FOREIGN):
            return (Value(kind, name=f"{receiver.name}.{name}"),)
        if kind == LITERAL or receiver.inner:
            return (Value(EXTERNAL if kind == LITERAL else FOREIGN, name=f".{name}"),)
        if kind in (_INSTANCE, SUPER, DEFINITION):
            return self._inherited(receiver.path, receiver.name, name, kind == SUPER)
        return ()

    @remembered
    def _inherited(self, path: str, owner: str, name: str, skip: bool) -> tuple[Value, ...]:
        start = Value(DEFINITION, path, owner)
        if not self._is_class(start):
            return ()
        lineage = self.lineage(start)[skip:]
        for base in lineage:
            if base.kind == DEFINITION and (found := self.bound(base.path, f"{base.name}.{name}")):
                if found[0][0] == "import":
                    return self.named(base.path, found[0][1])
                return (base._replace(name=f"{base.name}.{name}"),)
        if _ANYTHING in lineage:
            return ()
        outside = [base.name for base in lineage if base.kind != DEFINITION]
        return (Value(FOREIGN, name=f"{outside[0]}.{name}"),) if outside else ()

    @remembered
    def lineage(self, start: Value) -> tuple[Value, ...]:
        """A class and its ancestors, in the order that Python searches them."""
        lines = []
        for kind, *bases in self.bound(start.path, start.name):
            for written in bases if kind == "class" else ():
                # In `class Form(Form)`, the base is the imported one.
                named = [one for one in self.named(start.path, written) if one != start]
                base = (
                    _agreed(map(self._held, named)) if named else self.evaluate(start.path, written)
                )
                if self._is_class(base) and base != start:
                    lines.append(self.lineage(base))
                elif base.name not in _EMPTY_BASES:
                    lines.append((base if base.kind in (EXTERNAL, FOREIGN) else _ANYTHING,))
        return (start, *_merged(lines))


def _agreed(values: Iterable[Value]) -> Value:
    distinct = set(values) - {_NONE}
    return distinct.pop() if len(distinct) == 1 else _ANYTHING


def _merged(lines: list[tuple[Value, ...]]) -> list[Value]:
    """C3 linearisation. Where no order is consistent, the first head is taken."""
    if len(lines) == 1:
        return list(lines[0])
    merged = []
    while lines := [line for line in lines if line]:
        free = (line[0] for line in lines if not any(line[0] in other[1:] for other in lines))
        merged.append(next(free, lines[0][0]))
        lines = [tuple(base for base in line if base != merged[-1]) for line in lines]
    return merged
