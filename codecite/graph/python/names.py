"""Follows a top-level Python name through imports, aliases, re-exports and star imports."""

import builtins
import sys
from collections.abc import Callable, Iterator, Sequence
from posixpath import join

from codecite.graph.facts import (
    EXPORTS,
    FIXTURE,
    MODULE,
    STAR,
    UNKNOWN,
    Bindings,
    Imported,
    qualify,
)
from codecite.graph.linker import (
    DEFINITION,
    EXTERNAL,
    FOREIGN,
    GLOBAL,
    Linker,
    ModuleEdge,
    Value,
    folders_above,
    layout_input,
    remembered,
)
from codecite.graph.manifests.python import import_roots
from codecite.graph.manifests.reading import Manifests
from codecite.graph.python.modules import Modules

PACKAGE = "module"  # `path` is a stem, and `name` the name that it was imported by
_BUILTINS = {*dir(builtins), "__file__", "__path__", "__class__"} - {"_"}
_Seen = frozenset[tuple[str, str]]


class Names(Linker):
    def __init__(
        self, paths: Sequence[str], bindings_of: Callable[[str], Bindings], manifests: Manifests
    ) -> None:
        super().__init__(paths, bindings_of)
        self.modules = Modules(paths, import_roots(manifests))

    def module_edges(self, path: str, imported: Imported) -> Iterator[ModuleEdge]:
        line, when, written, name = imported
        module = self.module(path, written)
        if module.kind != PACKAGE:
            yield ModuleEdge(line, when, written, None)
            return
        self.inputs.add(layout_input(name))
        files = self.modules.files
        inner = join(module.path, name)
        stem = inner if name and inner in files else module.path
        if files.get(stem) != path:  # there is no file for a compiled or generated module
            yield ModuleEdge(line, when, written, files.get(stem))
        running = set(folders_above(path))
        depth = written.count(".") + (stem != module.path)
        for folder in list(folders_above(stem))[:depth]:
            if folder in self.modules.packages and folder not in running:
                yield ModuleEdge(line, when, written, files[folder], implicit=True)

    @remembered
    def module(self, importer: str, written: str) -> Value:
        self.inputs.update(map(layout_input, written.split(".")))
        stem = self.modules.find(importer, written)
        if stem is not None:
            return Value(PACKAGE, stem, written)
        top = written.partition(".")[0]
        # A module of that name may be put on the path by means that the tree does not show.
        doubt = not top or (top in self.modules.parents and top not in sys.stdlib_module_names)
        return Value(FOREIGN if doubt else EXTERNAL, name=written)

    @remembered
    def global_name(self, path: str, name: str) -> tuple[Value, ...]:
        found = self._in_file(path, name, frozenset())
        if name in _BUILTINS and self._only_guessed(path, name, found):
            return (Value(EXTERNAL, name=f"builtins.{name}"),)
        return found

    @remembered
    def module_member(self, module: Value, name: str) -> tuple[Value, ...]:
        return self._in_module(module, name, frozenset())

    @remembered
    def fixture(self, path: str, asked: str) -> tuple[Value, ...]:
        """The fixture that the function named in `asked` gets, from its file or a conftest."""
        asker, _, name = asked.rpartition(".")
        self.inputs.add(layout_input("conftest"))
        conftests = (self.modules.files.get(join(f, "conftest")) for f in folders_above(path))
        for file in (path, *filter(None, conftests)):
            scopes = asker.split(".")[:-1] if file == path else []
            for depth in range(len(scopes), -1, -1):
                for _, function in self.bound(
                    file, qualify(".".join(scopes[:depth]), FIXTURE + name)
                ):
                    if (file, function) != (path, asker):
                        return (Value(DEFINITION, file, function),)
            imported = [v for v in self.global_name(file, name) if v.kind == DEFINITION]
            if imported := [
                v for v in imported if v.path != file and self.bound(v.path, FIXTURE + v.name)
            ]:
                return tuple(imported)
        return ()

    def _in_module(self, module: Value, name: str, seen: _Seen) -> tuple[Value, ...]:
        if module.kind != PACKAGE:
            return (module._replace(name=f"{module.name}.{name}"),)
        file = self.modules.files.get(module.path)
        found = self._in_file(file, name, seen) if file is not None else ()
        self.inputs.add(layout_input(name))
        stem = join(module.path, name)
        if self.modules.exists(stem) and (file is None or self._only_guessed(file, name, found)):
            return (Value(PACKAGE, stem, f"{module.name}.{name}"),)
        return found

    def _only_guessed(self, path: str, name: str, found: tuple[Value, ...]) -> bool:
        """Whether nothing gives the name but, perhaps, a star import from outside."""
        outside = all(value.kind in (EXTERNAL, FOREIGN) for value in found)
        return not found or (outside and not self.bound(path, name))

    def _in_file(self, path: str, name: str, seen: _Seen) -> tuple[Value, ...]:
        if (path, name) in seen:
            return ()
        seen |= {(path, name)}
        found: list[Value] = []
        for kind, *values in self.bound(path, name):
            if kind != "import":
                found.append(Value(DEFINITION, path, name))
                continue
            written, _, taken = values[0].removeprefix(MODULE).partition(" ")
            module = self.module(path, written)
            if not taken:
                found.append(module)
            elif module.kind != PACKAGE or (self.modules.files.get(module.path), taken) not in seen:
                found += self._in_module(module, taken, seen) or [Value(GLOBAL, name=taken)]
            else:  # `from . import sub`, in the package itself
                found += self._in_module(module, taken, seen)
        return tuple(dict.fromkeys(found)) or self._starred(path, name)

    def _starred(self, path: str, name: str) -> tuple[Value, ...]:
        """The last star import that gives the name. One from outside may give any."""
        outside = []
        for file in self._star_sources(path):
            if isinstance(file, Value):
                outside.append(file)
            elif self._gives(path, file, name):
                return self.global_name(file, name)
        sure = len(outside) == 1 and outside[0].kind == EXTERNAL
        return tuple(
            Value(EXTERNAL if sure else FOREIGN, "", f"{o.name}.{name}") for o in outside[:1]
        )

    def _gives(self, importer: str, file: str, name: str) -> bool:
        if file == importer or not self.bound(file, name):
            return False
        listed = [entry for _, *names in self.bound(file, EXPORTS) for entry in names]
        return name in listed or ((not listed or UNKNOWN in listed) and not name.startswith("_"))

    @remembered
    def _star_sources(self, path: str) -> tuple[str | Value, ...]:
        """The files and outside modules that star imports lead to, those that win first."""
        found: dict[str | Value, None] = {}
        pending: list[str | Value] = [path]
        while pending:
            source = pending.pop()
            if source in found:
                continue
            found[source] = None
            if isinstance(source, str):
                for _, written in self.bound(source, STAR):
                    module = self.module(source, written.removeprefix(MODULE))
                    pending.append(
                        self.modules.files.get(module.path, module)
                        if module.kind == PACKAGE
                        else module
                    )
        return tuple(found)[1:]
