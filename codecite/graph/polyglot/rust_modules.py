"""Follows a Rust path, such as `crate/a/b` or `other_crate/a`, to the file of its module."""

from collections.abc import Callable
from posixpath import basename, dirname, join

from codecite.graph.facts import MODULE
from codecite.graph.linker import folders_above
from codecite.graph.manifests.cargo import Crates

_USUAL_ROOTS = ("lib.rs", "main.rs")


class RustModules:
    def __init__(
        self,
        crates: Crates,
        exists: Callable[[str], bool],
        bound: Callable[[str, str], list[list[str]]],
    ) -> None:
        self._crates, self._exists, self._bound = crates, exists, bound

    def find(self, importer: str, module: str) -> list[str]:
        file = self._follow(importer, module, set())
        return [file] if self._exists(file) else []

    def _follow(self, file: str, module: str, seen: set[tuple[str, str]]) -> str:
        """A module with no file, such as an inline one, gets the path that its file would have."""
        for index, part in enumerate(module.split("/")):
            if part == "crate":
                file = self._root(file)
            elif part == "super":
                above, root = dirname(self._folder(file)), self._root(file)
                file = root if above == dirname(root) else self._file(above)
            elif part != "self":
                library = None if index else self._crates.library(file, part)
                file = self._child(file, part, library, seen)
        return file

    def _child(self, file: str, name: str, library: str | None, seen: set[tuple[str, str]]) -> str:
        """The module that `file` declares, or that it imports and perhaps exports again."""
        own = self._file(join(self._folder(file), name))
        if (file, name) in seen or not self._exists(file) or (not library and self._exists(own)):
            return library or own
        seen.add((file, name))
        for kind, value, *_ in self._bound(file, name):
            if kind == "import" and value.startswith(MODULE):
                return self._follow(file, value[1:].replace(" ", "/"), seen)
        return library or own

    def _file(self, folder: str) -> str:
        return f"{folder}.rs" if self._exists(f"{folder}.rs") else join(folder, "mod.rs")

    def _folder(self, file: str) -> str:
        """Where the files of a module's children are."""
        heads_folder = basename(file) == "mod.rs" or self._is_root(file)
        return dirname(file) if heads_folder else file.removesuffix(".rs")

    def _is_root(self, file: str) -> bool:
        return basename(file) in _USUAL_ROOTS or file in self._crates.roots(file)

    def _root(self, file: str) -> str:
        if self._is_root(file):
            return file
        for folder in folders_above(file):
            named = [root for root in self._crates.roots(file) if dirname(root) == folder]
            usual = (join(folder, name) for name in _USUAL_ROOTS)
            if roots := list(filter(self._exists, (*named, *usual))):
                # A library and a program may share the folder.
                top = file[len(folder) :].lstrip("/").partition("/")[0].removesuffix(".rs")
                return next((root for root in roots if self._bound(root, top)), roots[0])
        return join(dirname(file), _USUAL_ROOTS[0])
