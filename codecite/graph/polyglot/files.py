"""Finds the files that an import names, by each family's rule and its manifests."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from posixpath import basename, dirname, join, normpath

from codecite import words
from codecite.graph.facts import MODULE, STAR, Bindings
from codecite.graph.linker import Linker, folder_input, folders_above, layout_input, remembered
from codecite.graph.manifests.cargo import Crates
from codecite.graph.manifests.composer import Autoloader
from codecite.graph.manifests.go import GoModules
from codecite.graph.manifests.jvm import JvmModules
from codecite.graph.manifests.reading import Manifests
from codecite.graph.manifests.tsconfig import ScriptProjects
from codecite.graph.polyglot.imports import PACKAGE
from codecite.graph.polyglot.rust_modules import RustModules
from codecite.languages.table import Language
from codecite.languages.type_rules import type_rules

_COMPILED_SUFFIX = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")  # TypeScript imports `a.ts` as `a.js`
_GLOBAL_USINGS = ("GlobalUsings.cs", "Usings.cs")  # as the templates of .NET name the file


class Files(Linker):
    def __init__(
        self,
        paths: Sequence[str],
        bindings_of: Callable[[str], Bindings],
        family: Language,
        manifests: Manifests,
    ) -> None:
        super().__init__(paths, bindings_of)
        self.family, self.rules = family, type_rules(family.name)
        self.known = set(paths)
        self._scripts, self._go_modules = ScriptProjects(manifests), GoModules(manifests)
        self._jvm_modules, self._autoloader = JvmModules(manifests), Autoloader(manifests)
        self._rust_modules = RustModules(Crates(manifests), self._exists, self.bound)
        self.in_folder: defaultdict[str, list[str]] = defaultdict(list)
        self.by_ending: defaultdict[str, list[str]] = defaultdict(list)
        """Files by their name, and folders, written with a final `/`, by theirs."""
        for path in paths:
            self.in_folder[dirname(path)].append(path)
            self.by_ending[basename(path).partition(".")[0]].append(path)
        for folder in self.in_folder:
            self.by_ending[basename(folder).rpartition(".")[2]].append(f"{folder}/")

    def folder(self, name: str) -> list[str]:
        self.inputs.add(folder_input(name))
        return self.in_folder.get(name, [])

    @remembered
    def imported(self, importer: str, module: str) -> tuple[str, ...]:
        rules = {
            "script": self._script,
            "include": self._include,
            "elixir": self._include,
            "go": self._go,
            "rust": self._rust_modules.find,
            "dotted": self._dotted,
        }
        return tuple(rules[self.family.imports](importer, module.replace("\t", " ")))

    def files_of_type(self, user: str, name: str) -> list[str]:
        """The files named `TaxRate` or `tax_rate` after a type, whose namespace `user` sees."""
        if not (self.family.global_types and name[:1].isupper()):
            return []
        stems = dict.fromkeys((name, "_".join(words.split(name))))
        files = (file for stem in stems for file in self._ending_like(stem))
        return [f for f in files if f != user and f in self.known and self._is_open(user, f)]

    def _is_open(self, user: str, file: str) -> bool:
        declared = {value for _, value in self.bound(file, PACKAGE)}
        return not declared or not declared.isdisjoint(self._open_namespaces(user))

    @remembered
    def _open_namespaces(self, path: str) -> frozenset[str]:
        """In C#: a file's own with those above it, those that it uses, and its project's."""
        shared = (join(folder, name) for folder in folders_above(path) for name in _GLOBAL_USINGS)
        files = (path, *filter(self._exists, shared))
        used = {value for file in files for _, value in self.bound(file, STAR)}
        own = (folders_above(f"{value}/") for _, value in self.bound(path, PACKAGE))
        return frozenset(used.union(*own))

    def _exists(self, path: str) -> bool:
        self.inputs.add(folder_input(dirname(path)))
        return path in self.known

    def _file(self, stem: str) -> list[str]:
        for suffix in self.family.import_suffixes:
            if self._exists(path := normpath(stem + suffix).lstrip("/")):
                return [path]
        return []

    def _ending_like(self, name: str) -> list[str]:
        word = basename(name).partition(".")[0]
        self.inputs.add(layout_input(word))
        return self.by_ending.get(word, [])

    def _script(self, importer: str, module: str) -> list[str]:
        stems = self._scripts.candidates(importer, module)
        tries = (self._file(s) or self._file(_COMPILED_SUFFIX.sub("", s)) for s in stems)
        return next(filter(None, tries), [])

    def _include(self, importer: str, module: str) -> list[str]:
        nearby = (self._file(join(folder, module)) for folder in folders_above(importer))
        if found := next(filter(None, nearby), None):
            return found
        endings = tuple(f"/{module}{suffix}" for suffix in self.family.import_suffixes)
        found = [path for path in self._ending_like(module) if path.endswith(endings)]
        return found if len(found) == 1 else []

    def _go(self, importer: str, module: str) -> list[str]:
        folder = self._go_modules.folder(importer, module)
        files = () if folder is None else self.folder(folder)
        return [file for file in files if not file.endswith("_test.go")]

    def _dotted(self, importer: str, module: str) -> list[str]:
        return self._autoloaded(importer, module) or self._jvm_modules.visible(
            importer, self._named_like(module)
        )

    def _autoloaded(self, importer: str, namespace: str) -> list[str]:
        """The files of a PHP namespace, by Composer's rules. A nearer package hides a namesake."""
        found: dict[str, str] = {}
        for folder in self._autoloader.folders(importer, namespace):
            found = {basename(file): file for file in self.folder(folder)} | found
        files = list(found.values())
        for file in self._listed() if self._autoloader.listed else ():
            files += [file] if ["import", MODULE + namespace] in self.bound(file, STAR) else []
        return list(dict.fromkeys(files))

    @remembered
    def _listed(self) -> list[str]:
        """The files that Composer loads by name, or searches for classes."""
        self.inputs.add(layout_input("php"))
        places = tuple(join(place, "") for place in self._autoloader.listed)
        return [path for path in self.paths if f"{path}/".startswith(places)]

    def _named_like(self, module: str) -> list[str]:
        """A package is every folder that ends like it; failing that, a class's file that does."""
        near = self._ending_like(module)
        shortened = module.partition("/")[2] if self.family.mapped_root else ""
        for ending in filter(None, (module, shortened)):
            folders = [f for f in near if f"/{f}".replace(".", "/").endswith(f"/{ending}/")]
            files = [path for folder in folders for path in self.folder(folder[:-1])]
            if found := files or [
                p for p in near if f"/{p}".rpartition(".")[0].endswith(f"/{ending}")
            ]:
                return found
        return []
