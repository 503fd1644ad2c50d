"""Follows a value step by step, through the declared types of variables, fields and results."""

from codecite.graph.facts import (
    DEFINED,
    ELEMENT,
    LITERAL,
    MODULE,
    SEQUENCE,
    SUPER,
    UNKNOWN,
    bare,
)
from codecite.graph.linker import DEFINITION, FOREIGN, Value, remembered
from codecite.graph.polyglot.definitions import NAMESPACE, SIGNED
from codecite.graph.polyglot.expressions import INSTANCE, RECEIVER, RETURNED, WRAPPED
from codecite.graph.polyglot.scopes import (
    A_TYPE,
    ANYTHING,
    IMPORTED,
    OBJECT,
    Scopes,
    Values,
    Wanted,
)

STANDARD = "standard"  # an object of the standard type `name`, which may hold `inner`
STANDARD_MEMBER = "standard member"  # `name`, which returns `inner`
_WRAPPER = "wrapper"  # a smart pointer to `inner`
_FUNCTION = "function"  # which returns `inner`
_BASES = "bases"  # `super`, in the class `name` of the file `path`
_C_CONTAINER = ("operator[]", "begin")
_A_VALUE = Wanted("value")


class Types(Scopes):
    @remembered
    def named(self, path: str, value: str, wanted: Wanted = ANYTHING) -> Values:
        head, _, word = value.rpartition(" ")
        if value[0] == UNKNOWN:
            return ()
        if not head:
            return self._root(path, value, wanted)
        if word == INSTANCE:
            found = self.named(path, head, A_TYPE) or self.named(path, head)
            return _only({self._instance(one) for one in found})
        if word[0] == "(":
            return _only(self._results(path, head, word))
        if word[0] in (SEQUENCE, WRAPPED) or word in (RETURNED, ELEMENT, SUPER):
            return _only({self._derived(path, self.held(path, head), word)})
        receiver = self.held(path, head)
        if receiver is None and self.family.flat_names:
            receiver = Value(DEFINITION, path, head.rpartition(":")[2].replace(" ", "."))
        return self._member_of(path, receiver, word, wanted) if receiver else ()

    def base_named(self, path: str, base: str) -> Values:
        # The base is looked up from outside the class, or the search would come back to itself.
        scope, colon, rest = base.partition(":")
        outside = f"{scope.rpartition('.')[0]}:{rest}" if colon else base
        found = self.named(path, outside, A_TYPE) or self.named(path, outside)
        return tuple(one for one in found if one.kind in (DEFINITION, FOREIGN))

    def used(self, path: str, value: str, wanted: Wanted) -> Values:
        """As `named`. A name that is not called is a field rather than the method of its name."""
        if wanted == ANYTHING and self.rules.fields_apart:
            found = self.named(path, value, _A_VALUE)
            if found and all(one.kind in (DEFINITION, STANDARD_MEMBER) for one in found):
                return found
        return self.named(path, value, wanted)

    @remembered
    def held(self, path: str, value: str) -> Value | None:
        """What has the members of `value`: for a variable, an object of its type."""
        if ":" in value and " " not in value and not self.named(path, value):
            word = value.rpartition(":")[2]
            if self.family.imports == "rust" and word.islower() and self.imported(path, word):
                return Value(IMPORTED, path, word)  # `crate`, `super`, or another crate
            if word != "std" and self.is_namespace(path, word):
                return Value(NAMESPACE, name=word)
            return Value(FOREIGN, name=word) if word in self.rules.builtins else None
        found = _only({self._content(one, path) for one in self.used(path, value, ANYTHING)})
        return found[0] if found else None

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] in self.rules.builtins or bool(
            self.rules.standard.match(name)
        )

    def _root(self, path: str, value: str, wanted: Wanted) -> Values:
        if value[0] == DEFINED:
            return (Value(DEFINITION, path, value[1:]),)
        if value[0] == MODULE:
            return (Value(IMPORTED, path, value[1:]),)
        if value[0] == LITERAL:
            return (Value(STANDARD, name=value[1:]),)
        scope, _, word = value.rpartition(":")
        found = self.in_scope(path, scope, word, wanted)
        if not found and wanted == A_TYPE and word in self.rules.builtins:
            return () if self.named(path, value) else (Value(FOREIGN, name=word),)
        return found

    def _content(self, value: Value, user: str = "") -> Value | None:
        if value.kind == STANDARD_MEMBER:
            return value.inner
        if value.kind != DEFINITION:
            return value
        binding = self.binding(value)
        if binding is None or binding.kind in ("class", "type"):
            return self._instance(value) if binding else value
        if binding.type:
            held = self._declared(value.path, binding.type.partition("\n")[0], user)
            return value._replace(kind=_FUNCTION, inner=held) if binding.kind in SIGNED else held
        return value  # it may have functions inside it, as a JavaScript object does

    def _declared(self, path: str, written: str, user: str) -> Value | None:
        """A C++ header may only announce a class, whose body the file `user` then includes."""
        if not (value := written.removeprefix(RECEIVER)):
            return None
        found = self.held(path, value)
        return self.held(user, value) if not found and user and self.family.name == "c" else found

    def _instance(self, value: Value) -> Value | None:
        if value.kind == FOREIGN:
            return Value(STANDARD, name=value.name) if self.is_standard(value.name) else value
        if value.kind != DEFINITION:
            return value if value.kind in (OBJECT, STANDARD, _WRAPPER, _FUNCTION) else None
        binding = self.binding(value)
        if self.bases(value) is None:
            return self._content(value) if binding and binding.type else None
        is_alias = binding and binding.kind == "type" and binding.type
        inner = self.held(value.path, binding.type) if binding and is_alias else None
        return Value(OBJECT, value.path, value.name, inner)

    def _results(self, path: str, callee: str, call: str) -> set[Value | None]:
        """`call` is `()`, with the number of arguments inside, and that of the result after it."""
        arguments, _, position = call[1:].partition(")")
        wanted = Wanted("call", int(arguments) if arguments else None)
        results: set[Value | None] = set()
        for one in self.named(path, callee, wanted):
            binding = self.binding(one) if one.kind == DEFINITION else None
            if binding and binding.kind in SIGNED:
                written = binding.type.split("\n")[int(position or 0) :][:1]
                if written and written[0].startswith(RECEIVER) and " " in callee:
                    receiver = self.held(path, callee.rpartition(" ")[0])
                    if receiver and receiver.kind in (DEFINITION, OBJECT):
                        results.add(self._instance(receiver))
                        continue
                results.add(self._declared(one.path, "".join(written), path))
            else:
                results.add(
                    self._result_of_value(one) if self.rules.closed or not position else None
                )
        return results

    def _result_of_value(self, value: Value) -> Value | None:
        if value.kind == STANDARD_MEMBER:
            return value.inner
        if value.kind == FOREIGN:
            owner, _, word = value.name.rpartition(".")
            makes = word in self.rules.constructors and bare(owner) not in self.rules.wrappers
            if self.is_standard(value.name) and (self.rules.closed or makes):
                return Value(STANDARD, name=owner if makes else value.name)
            return None
        if value.kind == DEFINITION and self.bases(value) is not None:
            binding = self.binding(value)
            if binding is None or binding.kind != "variable":
                return self._instance(value)
        held = self._content(value)
        while held and held.kind == OBJECT:
            held = held.inner
        return held.inner if held and held.kind == _FUNCTION else None

    def _derived(self, path: str, value: Value | None, word: str) -> Value | None:
        if word == RETURNED:
            return Value(_FUNCTION, inner=value)
        if word == SUPER:
            return value and value._replace(kind=_BASES)
        if word == ELEMENT:
            if value and value.kind == OBJECT and not value.inner and self.family.name == "c":
                # An array or a pointer is declared with the type of its elements.
                is_container = any(self.member(path, value, w, ANYTHING) for w in _C_CONTAINER)
                return None if is_container else value
            while value and value.kind in (OBJECT, _WRAPPER):
                value = value.inner
            if value and value.kind == STANDARD:
                return value.inner or (value if self.rules.closed and value.name != "[]" else None)
            return None
        # The repository may have its own `List`.
        for own in self.named(path, f":{word[1:]}", A_TYPE) if word[1:] else ():
            if own.kind == DEFINITION and self.binding(own) is None:
                return self._instance(own)
        if word[0] == WRAPPED:
            return value and Value(_WRAPPER, inner=value)
        return Value(STANDARD, name=word[1:] or "[]", inner=value)

    def _member_of(self, path: str, receiver: Value, word: str, wanted: Wanted) -> Values:
        rules = self.rules
        if receiver.kind == _WRAPPER and receiver.inner and word not in rules.wrapper_methods:
            return self._member_of(path, receiver.inner, word, wanted)
        if receiver.kind == _FUNCTION and receiver.name:
            receiver = receiver._replace(kind=DEFINITION)
        if receiver.kind == STANDARD and not (rules.closed and receiver.name == "[]"):
            kept = rules.closed or (receiver.inner and word in rules.keeping)
            name = f"{receiver.name}.{word}"
            result = receiver.inner if word in rules.yielding else receiver if kept else None
            result = Value(STANDARD, name=name) if rules.closed else result
            return (Value(STANDARD_MEMBER, name=name, inner=result),)
        owner = Value(DEFINITION, receiver.path, receiver.name)
        if receiver.kind == _BASES:
            bases = (base for base in self.ancestors(owner) if base and base.kind == DEFINITION)
            return next(filter(None, (self.member(path, b, word, wanted) for b in bases)), ())
        found = self.member(path, receiver, word, wanted)
        if found or receiver.kind != OBJECT:
            return found
        if receiver.inner:
            return self._member_of(path, receiver.inner, word, wanted)
        return self._embedded(path, owner, word) if rules.closed else ()

    def _embedded(self, path: str, owner: Value, word: str) -> Values:
        """A Go struct's embedded field, or a method that it gets from a standard type."""
        bases = self.ancestors(owner)
        for base in bases:
            if base and bare(base.name) == word:
                return _only({self._instance(base)})
        outside = [base for base in bases if base is None or base.kind != DEFINITION]
        if outside and all(base and self.is_standard(base.name) for base in outside):
            standard = outside[0] and self._instance(outside[0])
            return self._member_of(path, standard, word, ANYTHING) if standard else ()
        return ()


def _only(values: set[Value | None]) -> Values:
    """The one value that all the candidates agree on."""
    (value, *others) = values or (None,)
    return (value,) if value and not others else ()
