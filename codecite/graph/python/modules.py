"""Resolves Python imports to files from the folder layout, since `sys.path` is not known.

A module is named here by its *stem*: its path without `.py` or `/__init__.py`.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable
from posixpath import basename, dirname, join

from codecite.graph.linker import folders_above
from codecite.graph.manifests.python import ImportRoots

_SOURCE_FOLDERS = ("src", "lib", "python")


class Modules:
    def __init__(self, paths: Iterable[str], roots: ImportRoots | None = None) -> None:
        self.roots = roots or ImportRoots()
        self.files: dict[str, str] = {}
        self.packages: set[str] = set()
        self.folders: set[str] = set()
        # Later ones win: a package over a module, and either over its stub.
        for path in sorted(paths, key=lambda path: (path.endswith(".py"), is_package(path))):
            self.files[stem_of(path)] = path
            if is_package(path):
                self.packages.add(dirname(path))
            if dirname(path) not in self.folders:
                self.folders.update(folders_above(path))
        self.parents: defaultdict[str, list[str]] = defaultdict(list)
        for stem in sorted({*self.files, *self.folders}):
            self.parents[basename(stem)].append(dirname(stem))

    def exists(self, stem: str) -> bool:
        return stem in self.files or stem in self.folders

    def name(self, path: str) -> str:
        """The dotted name that a file is imported by."""
        stem = stem_of(path)
        above = [folder for folder in folders_above(path) if folder]
        if packages := [folder for folder in above if folder in self.packages]:
            # Folders between a package and its files may lack `__init__`; a source folder ends it.
            inner = [f for f in above if basename(f) in _SOURCE_FOLDERS and f not in self.packages]
            root = max([dirname(packages[-1]), *inner[:1]], key=len)
        else:
            root = next((folder for folder in above if basename(folder) in _SOURCE_FOLDERS), "")
        return stem.removeprefix(f"{root}/").replace("/", ".") or "__init__"

    def find(self, importer: str, module: str) -> str | None:
        """The stem that `module` would have, if its top package is in the repository."""
        parts = [part for part in module.split(".") if part]
        if level := len(module) - len(module.lstrip(".")):
            above = list(folders_above(importer))
            return join(above[level - 1], *parts) if level <= len(above) else None
        if not parts:
            return None
        roots = [root for root in self._roots(importer, parts) if self._holds(root, parts)]
        # A script's own folder is on the path even where it has an `__init__`.
        tried = [*roots, dirname(importer)] if len(parts) > 1 else roots
        if stems := [join(root, *parts) for root in tried if self.exists(join(root, *parts))]:
            return stems[0]
        if roots:
            return join(roots[0], *parts)
        # The repository may itself be the package, under whatever name it is checked out.
        inside = "/".join(parts[1:])
        if "" in self.packages and inside in self.files and parts[0] not in sys.stdlib_module_names:
            return inside
        return None

    def _holds(self, root: str, parts: list[str]) -> bool:
        """A bare folder counts only if it has the whole module: it may just share a name."""
        return join(root, parts[0]) in self.files or self.exists(join(root, *parts))

    def _roots(self, importer: str, parts: list[str]) -> list[str]:
        """The folders that a module may be imported from, the likeliest first."""
        top = parts[0]
        standard = top in sys.stdlib_module_names
        above = list(folders_above(importer))
        ranked = []
        for root in self.parents.get(top, ()):
            stem = join(root, top)
            if (root and root in self.packages) or (
                stem == stem_of(importer) and not is_package(importer)
            ):
                continue
            nested = any(folder in self.packages for folder in folders_above(root) if folder)
            if standard and (nested or root not in above or stem not in self.files):
                continue
            source = root in self.roots.declared or (
                basename(root) in _SOURCE_FOLDERS and not nested
            )
            # A part of a namespace package, which several projects share.
            source |= root in self.roots.projects and len(parts) > 1 and stem not in self.files
            if root in above or source or (stem in self.packages and not nested):
                shared = sum(f"{root}/".startswith(f"{folder}/") for folder in above)
                ranked.append((stem not in self.files, root not in above, -shared, len(root), root))
        return [entry[-1] for entry in sorted(ranked)]


def is_package(path: str) -> bool:
    return path.rpartition("/")[2] in ("__init__.py", "__init__.pyi")


def stem_of(path: str) -> str:
    return dirname(path) if is_package(path) else path.removesuffix(".py").removesuffix(".pyi")
