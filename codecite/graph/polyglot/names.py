"""Resolves a name by scope, imports, included files and its package, and a member by its class."""

from collections.abc import Iterator, Sequence
from posixpath import dirname

from codecite.graph.facts import CALLED, DEFINED, MODULE, STAR, UNKNOWN, Imported, Use, bare
from codecite.graph.linker import (
    DEFINITION,
    FOREIGN,
    GLOBAL,
    MEMBER,
    ModuleEdge,
    Target,
    Value,
    remembered,
)
from codecite.graph.polyglot.files import Files
from codecite.graph.polyglot.imports import DEFAULT
from codecite.graph.polyglot.reader import IMPLEMENTS

_IMPORTED = "imported"  # the module `name`, as the file `path` writes it
_MOST_INCLUDED = 100
_MOST_CANDIDATES = 3


class PolyglotLinker(Files):
    def module_edges(self, path: str, imported: Imported) -> Iterator[ModuleEdge]:
        line, when, module, name = imported
        files = self.imported(path, module)
        if self.family.imports == "rust" and name:
            files = self.imported(path, f"{module}/{name}") or files
        holding = [file for file in files if name and self.bound(file, name)]
        target = next(iter(holding or files), None)
        if target != path:
            yield ModuleEdge(line, when, module.replace("\t", " "), target)

    def targets(self, path: str, value: str, use: Use) -> list[Target]:
        if use == Use.IMPLEMENTS:
            return list(map(Target, self._prototypes(path, value.removeprefix(IMPLEMENTS))))
        found = self.named(path, value)
        if use == Use.OVERRIDES:
            return [Target(one) for one in found if one.kind == DEFINITION]
        if not 0 < len(found) <= _MOST_CANDIDATES:
            return self.unproven(value, use)
        found = tuple(filter(None, map(self._shown, found)))
        if not found:
            return []
        virtual = use == Use.CALL and found[0].kind == DEFINITION
        certain = len(found) == 1 and found[0].kind == DEFINITION
        targets = [Target(one, certain, virtual) for one in found]
        if virtual and certain and self._bases(found[0]) is not None:
            for name in (bare(found[0].name), "constructor", "__construct"):
                targets += (Target(one, implied=True) for one in self._member(path, found[0], name))
        return targets

    def _shown(self, value: Value) -> Value | None:
        if value.kind != _IMPORTED:
            return value
        files = self.imported(value.path, value.name)
        return Value(DEFINITION, files[0]) if len(files) == 1 else None

    def unproven(self, value: str, use: Use) -> list[Target]:
        if " " in value or value.startswith(MODULE):
            return super().unproven(value, use)
        word = value.rpartition(":")[2]
        kinds = (GLOBAL, MEMBER) if self.family.implicit_this else (GLOBAL,)
        named = use != Use.OVERRIDES
        return [Target(Value(kind, name=word), certain=False) for kind in kinds if named]

    @remembered
    def named(self, path: str, value: str) -> tuple[Value, ...]:
        head, _, word = value.rpartition(" ")
        if value[0] == UNKNOWN:
            return ()
        if word == CALLED:
            return tuple(one for one in self.named(path, head) if one.kind != _IMPORTED)
        if head:
            receivers = self.named(path, head)
            if not receivers and self.family.flat_names:
                receivers = (Value(DEFINITION, path, head.rpartition(":")[2].replace(" ", ".")),)
            return self._member(path, receivers[0], word) if len(receivers) == 1 else ()
        if value[0] == DEFINED:
            return (Value(DEFINITION, path, value[1:]),)
        if value[0] == MODULE:
            return (Value(_IMPORTED, path, value[1:]),)
        scope, _, word = value.rpartition(":")
        return self._in_scope(path, scope, word)

    def _in_scope(self, path: str, scope: str, word: str) -> tuple[Value, ...]:
        entries = self.bound(path, word)
        while scope:
            owners = self._class_named(path, scope) if self.family.implicit_this else ()
            if (
                len(owners) == 1
                and word != bare(scope)
                and (found := self._member(path, owners[0], word))
            ):
                return found
            for kind, name, *_ in entries:
                if (
                    name == f"{scope}.{word}"
                    and kind != "method"
                    and not self._class_named(path, scope)
                ):
                    return (Value(DEFINITION, path, name),)
            scope = scope.rpartition(".")[0]
        return self._at_top([path], word) or self._at_top(
            self._seen_with(path, word), word, own=True
        )

    def _at_top(self, files: Sequence[str], word: str, *, own: bool = False) -> tuple[Value, ...]:
        """What the files call `word`; with `own`, only by defining it."""
        found: list[Value] = []
        for file in files:
            for kind, name, *_ in self.bound(file, word):
                if kind != "import":
                    found += [Value(DEFINITION, file, name)] if name == word else []
                elif not own or self.family.imports in ("script", "rust"):
                    found += self.named(file, name) or [Value(GLOBAL, name=_last_word(name, word))]
        return tuple(dict.fromkeys(found))

    def _member(self, path: str, receiver: Value, word: str) -> tuple[Value, ...]:
        if receiver.kind == _IMPORTED:
            return self._exported(receiver.path, receiver.name, word)
        if receiver.kind == FOREIGN:
            return (Value(FOREIGN, name=f"{receiver.name}.{word}"),)
        if receiver.kind != DEFINITION:
            return ()
        name = f"{receiver.name}.{word}"
        # Methods may be written apart from their type: in its package, or where they are used.
        for files in ([receiver.path], self._seen_with(receiver.path, word), [path]):
            found = [
                Value(DEFINITION, file, name)
                for file in files
                if any(entry[1] == name for entry in self.bound(file, word))
            ]
            if found:
                return tuple(found)
        for base in self._bases(receiver) or ():
            if inherited := self._inherited(receiver.path, base, word):
                return inherited
        return ()

    @remembered
    def _inherited(self, path: str, base: str, word: str) -> tuple[Value, ...]:
        # The base is looked up from outside the class, or the search would come back to itself.
        scope, colon, rest = base.partition(":")
        outside = f"{scope.rpartition('.')[0]}:{rest}" if colon else base
        return tuple(one for one in self.named(path, f"{outside} {word}") if one.kind == DEFINITION)

    def _exported(self, importer: str, module: str, word: str) -> tuple[Value, ...]:
        files = self.imported(importer, module)
        if self.family.imports == "rust" and self.imported(importer, f"{module}/{word}"):
            return (Value(_IMPORTED, importer, f"{module}/{word}"),)
        if not files:
            inside = module.startswith((".", "crate", "self", "super"))
            outside = (
                module.replace("/", ".")
                if word == DEFAULT
                else f"{module.replace('/', '.')}.{word}"
            )
            return () if inside else (Value(FOREIGN, name=outside),)
        if found := self._at_top(files, word, own=True):
            return found
        if len(files) > 1:
            return ()
        if self.family.imports == "dotted":  # a static member, of the class that the file holds
            return self.named(files[0], f":{module.rpartition('/')[2]} {word}")
        return self._at_top(self._seen_with(files[0], word), word)

    def _prototypes(self, path: str, name: str) -> list[Value]:
        files = self._seen_with(path, bare(name))
        return [
            Value(DEFINITION, f, name)
            for f in files
            if ["declaration", name] in self.bound(f, bare(name))
        ]

    @remembered
    def _class_named(self, path: str, name: str) -> tuple[Value, ...]:
        for files in ([path], self._seen_with(path, bare(name))):
            found = [Value(DEFINITION, file, name) for file in files]
            if classes := tuple(one for one in found if self._bases(one) is not None):
                return classes
        return ()

    def _bases(self, value: Value) -> list[str] | None:
        """None for what is no class."""
        entries = self.bound(value.path, bare(value.name))
        return next((entry[2:] for entry in entries if entry[:2] == ["class", value.name]), None)

    def _seen_with(self, path: str, word: str) -> list[str]:
        """The files that `path` sees into and that bind `word`."""
        self.inputs.add(word)
        return [file for file in self._seen(path) if word in self.bindings_of(file)]

    @remembered
    def _seen(self, path: str) -> tuple[str, ...]:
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
        return tuple(file for file in dict.fromkeys(found) if file != path)


def _last_word(value: str, alias: str) -> str:
    word = value.rpartition(" ")[2].lstrip(":")
    return alias if word == DEFAULT else word
