"""Finds a name by scope, imports, included files and its package, and a member by its class."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from posixpath import dirname
from typing import NamedTuple

from codecite.graph.facts import STAR, Bindings, bare, plain
from codecite.graph.linker import DEFINITION, FOREIGN, GLOBAL, MEMBER, Value, remembered
from codecite.graph.polyglot.definitions import NAMESPACE, SIGNED, Binding
from codecite.graph.polyglot.files import Files
from codecite.graph.polyglot.imports import DEFAULT, REQUIRED
from codecite.graph.polyglot.overloads import takes
from codecite.languages.table import LANGUAGES, language_of

IMPORTED = "imported"  # the module `name`, as the file `path` writes it
OBJECT = "object"  # of the class `name` in the file `path`; `inner` is what that is an alias of
_MOST_INCLUDED = 100
_MOST_ANCESTORS = 50
_MOST_OVERLOADS = 40  # more are not compared, and a use of them stays open
Values = tuple[Value, ...]


class Wanted(NamedTuple):
    """What the place of a name says of it, where a type, a field and methods may share the name."""

    role: str = ""
    """`type`, `call`, `value`, or empty for anything."""
    arguments: int | None = None


ANYTHING, A_TYPE = Wanted(), Wanted("type")


class Scopes(Files):
    @abstractmethod
    def named(self, path: str, value: str, wanted: Wanted = ANYTHING) -> Values: ...

    @abstractmethod
    def base_named(self, path: str, base: str) -> Values: ...

    def binding(self, value: Value) -> Binding | None:
        """Of a function, a variable or an alias; for one with several, that which has a type."""
        entries = self.bound(value.path, bare(plain(value.name)))
        own = [
            Binding(*e) for e in entries if e[1] == value.name and e[0] not in ("class", "import")
        ]
        return next((one for one in own if one.type), own[0] if own else None)

    def bases(self, value: Value) -> list[str] | None:
        """None for what is no class."""
        entries = self.bound(value.path, bare(value.name))
        return next((entry[2:] for entry in entries if entry[:2] == ["class", value.name]), None)

    def in_scope(self, path: str, scope: str, word: str, wanted: Wanted) -> Values:
        while scope:
            owners = self._class_named(path, scope)
            has_this = len(owners) == 1 and self.family.implicit_this and word != bare(scope)
            if has_this and (found := self.member(path, owners[0], word, wanted)):
                return found
            # A TypeScript namespace may have a type's name, and its types are then in scope.
            # Rust's associated types are not: they are written `Self::Error`.
            found = self._own(path, f"{scope}.{word}", A_TYPE if owners else wanted, "method")
            if found and not (owners and self.family.imports == "rust"):
                return found
            scope = scope.rpartition(".")[0]
        return (
            self._own(path, word, wanted, "method")
            or self._distinct(list(self._imported_as(path, word, wanted)))
            or self._seen_at_top(path, word, wanted)
        )

    def member(self, path: str, receiver: Value, word: str, wanted: Wanted) -> Values:
        if receiver.kind == IMPORTED:
            return self._exported(receiver.path, receiver.name, word, wanted)
        if receiver.kind == FOREIGN:
            return (Value(FOREIGN, name=f"{receiver.name}.{word}"),)
        if receiver.kind == NAMESPACE and not receiver.path:
            return self._in_namespace(path, receiver.name, word, wanted)
        if receiver.kind == NAMESPACE:
            return self._own(receiver.path, f"{receiver.name}.{word}", wanted)
        if receiver.kind not in (DEFINITION, OBJECT):
            return ()
        owner = Value(DEFINITION, receiver.path, receiver.name)
        if wanted.arguments is None:
            return self._declared_in(path, owner, word, wanted) or next(
                filter(None, self._inherited(path, owner, word, wanted)), ()
            )
        # An overload may be inherited, unless a nearer one has the same parameters.
        levels = [self._declared_in(path, owner, word, wanted)]
        if not (levels[0] and self.family.imports == "include"):  # in C++, it hides them all
            levels += self._inherited(path, owner, word, wanted)
        found: dict[Value, str] = {}
        for level in levels:
            nearer = set(found.values())
            found |= {one: p for one in level if (p := self._parameters(one)) not in nearer}
        return tuple(found)

    @remembered
    def ancestors(self, owner: Value) -> tuple[Value | None, ...]:
        """The nearest first. None stands for a base that was not found."""
        line: list[Value | None] = [owner]
        for one in line:
            if one and one.kind == DEFINITION and len(line) < _MOST_ANCESTORS:
                for base in self.bases(one) or ():
                    found = self.base_named(one.path, base) or (None,)
                    line += (new for new in found if new not in line)
        return tuple(line[1:])

    def is_namespace(self, path: str, word: str) -> bool:
        """Whether the file, or one that it includes, opens a C++ namespace of this name."""
        key = f"{word}::"
        return self.family.name == "c" and bool(self.bound(path, key) or self._seen_with(path, key))

    def _in_namespace(self, path: str, namespace: str, word: str, wanted: Wanted) -> Values:
        for files in ([path], self._seen_with(path, word)):
            opening = [file for file in files if self.bound(file, f"{namespace}::")]
            if found := self._at_top(opening, word, wanted):
                return found
        return (Value(NAMESPACE, name=word),) if self.is_namespace(path, word) else ()

    def prototypes(self, path: str, name: str) -> list[Value]:
        word, own = bare(plain(name)), self._parameters(Value(DEFINITION, path, name))
        found = []
        for file in self._seen_with(path, word):
            entries = (e for e in self.bound(file, word) if e[0] == "declaration")
            declared = [
                Value(DEFINITION, file, e[1]) for e in entries if plain(e[1]) == plain(name)
            ]
            found += self.same_parameters(declared, own)
        return found

    def same_parameters(self, functions: Sequence[Value], parameters: str) -> list[Value]:
        """Those with the same types, or else with as many of them."""
        arguments = len(parameters.split(",")) if parameters else 0
        theirs = {one: self._parameters(one) for one in functions}
        return [one for one in theirs if parameters in (theirs[one], "*")] or [
            one for one in theirs if takes(theirs[one], arguments) and theirs[one] not in ("",)
        ]

    def _parameters(self, function: Value) -> str:
        binding = self.binding(function) if function.kind == DEFINITION else None
        return binding.parameters.replace("=", "") if binding else "*"

    def _declared_in(self, path: str, owner: Value, word: str, wanted: Wanted) -> Values:
        name = f"{owner.name}.{word}"
        if (found := self._own(owner.path, name, wanted)) or self.rules.members_inside:
            return found
        # Methods may be written apart from their type: in its package, or where they are used.
        for files in (self._seen_with(owner.path, word), [path]):
            if found := tuple(one for file in files for one in self._own(file, name, wanted)):
                return found
        return ()

    def _inherited(self, path: str, owner: Value, word: str, wanted: Wanted) -> Iterator[Values]:
        for base in self.ancestors(owner) if self.bases(owner) else ():
            if base and base.kind == DEFINITION:
                yield self._declared_in(path, base, word, wanted)

    def _own(self, path: str, name: str, wanted: Wanted, unwanted: str = "") -> Values:
        """The definitions of a qualified name in one file."""
        if not (entries := self.bound(path, bare(name))):
            return ()
        found = (
            Value(NAMESPACE if entry[0] == NAMESPACE else DEFINITION, path, entry[1])
            for entry in entries
            if plain(entry[1]) == name and entry[0] != unwanted and self._suits(entry, wanted)
        )
        distinct = tuple(dict.fromkeys(found))
        return distinct if len(distinct) <= _MOST_OVERLOADS else (Value(MEMBER, name=bare(name)),)

    def _suits(self, entry: list[str], wanted: Wanted) -> bool:
        kind = entry[0]
        if wanted.role == "type":
            return kind == "class"
        if wanted.role == "value":
            return kind not in SIGNED
        if wanted.role == "call" and kind in self.rules.fields_apart:
            return False
        return wanted.arguments is None or kind not in SIGNED or takes(entry[3], wanted.arguments)

    def _at_top(
        self, files: Sequence[str], word: str, wanted: Wanted, *, own: bool = False
    ) -> Values:
        """What the files call `word`; with `own`, only by defining it."""
        found: list[Value] = []
        for file in files:
            found += (defined := self._own(file, word, wanted))
            if not defined and (not own or self.family.imports in ("script", "rust")):
                found += self._imported_as(file, word, wanted)
        return self._distinct(found)

    def _imported_as(self, path: str, word: str, wanted: Wanted) -> Iterator[Value]:
        for kind, value, *_ in self.bound(path, word):
            if kind == "import":
                unknown = Value(GLOBAL, name=_last_word(value, word))
                yield from self.named(path, value, wanted) or [unknown]

    def _distinct(self, found: Sequence[Value]) -> Values:
        """A module counts once, however its importers write it."""
        if len(found) < 2:
            return tuple(found)
        return tuple(
            {
                (one.kind == IMPORTED and self.imported(one.path, one.name)) or one: one
                for one in found
            }.values()
        )

    def _seen_at_top(self, path: str, word: str, wanted: Wanted) -> Values:
        return self._at_top(self._seen_with(path, word), word, wanted, own=True)

    def _exported(self, importer: str, module: str, word: str, wanted: Wanted) -> Values:
        files = self.imported(importer, module)
        if self.family.imports == "rust" and self.imported(importer, f"{module}/{word}"):
            return (Value(IMPORTED, importer, f"{module}/{word}"),)
        if word == REQUIRED:
            whole = self._at_top(files, word, wanted, own=True)
            return whole or (Value(IMPORTED, importer, module),)
        if not files:
            inside = module.startswith((".", "crate", "self", "super"))
            outside = module.replace("/", ".") + ("" if word == DEFAULT else f".{word}")
            return () if inside else (Value(FOREIGN, name=outside),)
        if found := self._at_top(files, word, wanted, own=True):
            return found
        if len(files) > 1:
            return ()
        if self.family.imports == "dotted":  # a static member, of the class that the file holds
            return self.named(files[0], f":{module.rpartition('/')[2]} {word}", wanted)
        if word == DEFAULT and LANGUAGES[language_of(files[0])].embedded:
            return (Value(DEFINITION, files[0]),)  # a component is its whole file
        if self.family.imports == "include" and self.bound(files[0], DEFAULT):
            return self.named(files[0], f":{DEFAULT} {word}", wanted)
        return self._at_top(self._seen_with(files[0], word), word, wanted)

    @remembered
    def _class_named(self, path: str, name: str) -> Values:
        for files in ([path], self._seen_with(path, bare(name))):
            found = [Value(DEFINITION, file, name) for file in files]
            if classes := tuple(one for one in found if self.bases(one) is not None):
                return classes
        return ()

    def _seen_with(self, path: str, word: str) -> list[str]:
        """The files that `path` sees into and that bind `word`."""
        self.inputs.add(word)
        seen = [file for file, bindings in self._seen(path) if word in bindings]
        name = bare(word)
        return seen or [file for file in self.files_of_type(path, name) if self.bound(file, name)]

    @remembered
    def _seen(self, path: str) -> tuple[tuple[str, Bindings], ...]:
        """The files whose names `path` can use as its own, the nearest first."""
        found = [path]
        for file in found:
            for _, module in self.bound(file, STAR):
                found += (new for new in self.imported(file, module[1:]) if new not in found)
            if len(found) > _MOST_INCLUDED or self.family.shared_folder:
                break
        if self.family.shared_folder:
            found += self.folder(dirname(path))
        self.inputs.update(found)
        return tuple((f, self.bindings_of(f)) for f in dict.fromkeys(found) if f != path)


def _last_word(value: str, alias: str) -> str:
    word = value.rpartition(" ")[2].lstrip(":")
    return alias if word == DEFAULT else word
