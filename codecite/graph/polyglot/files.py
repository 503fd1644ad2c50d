"""Finds the files that an import names, by each family's rule and without a build system."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from posixpath import basename, dirname, join, normpath

from codecite.graph.facts import Bindings
from codecite.graph.linker import Linker, folder_input, folders_above, layout_input, remembered
from codecite.graph.manifests import GO_MODULE
from codecite.languages.table import Language

_CRATE_ROOTS = ("lib.rs", "main.rs")


class Files(Linker):
    def __init__(
        self, paths: Sequence[str], bindings_of: Callable[[str], Bindings], family: Language
    ) -> None:
        super().__init__(paths, bindings_of)
        self.family = family
        self.known = set(paths)
        self.in_folder: defaultdict[str, list[str]] = defaultdict(list)
        self.by_ending: defaultdict[str, list[str]] = defaultdict(list)
        """Files by their name, and folders, written with a final `/`, by theirs."""
        for path in paths:
            if basename(path) != GO_MODULE:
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
            "go": self._go,
            "rust": self._rust,
            "dotted": self._dotted,
        }
        return tuple(rules[self.family.imports](importer, module.replace("\t", " ")))

    def _file(self, stem: str) -> list[str]:
        for suffix in self.family.import_suffixes:
            path = normpath(stem + suffix).lstrip("/")
            self.inputs.add(folder_input(dirname(path)))
            if path in self.known:
                return [path]
        return []

    def _ending_like(self, name: str) -> list[str]:
        word = basename(name).partition(".")[0]
        self.inputs.add(layout_input(word))
        return self.by_ending.get(word, [])

    def _script(self, importer: str, module: str) -> list[str]:
        # TypeScript imports `a.ts` as `a.js`; `@/` and `~/` are the usual aliases of `src/`.
        if module.startswith("."):
            stems = [join(dirname(importer), module)]
        elif module.startswith(("@/", "~/")):
            stems = [
                join(f, top, module[2:]) for f in folders_above(importer) for top in ("src", "")
            ]
        else:
            return []
        tries = (self._file(s) or self._file(re.sub(r"\.[cm]?jsx?$", "", s)) for s in stems)
        return next(filter(None, tries), [])

    def _include(self, importer: str, module: str) -> list[str]:
        nearby = (self._file(join(folder, module)) for folder in folders_above(importer))
        if found := next(filter(None, nearby), None):
            return found
        endings = tuple(f"/{module}{suffix}" for suffix in self.family.import_suffixes)
        found = [path for path in self._ending_like(module) if path.endswith(endings)]
        return found if len(found) == 1 else []

    def _go(self, importer: str, module: str) -> list[str]:
        self.inputs.add(layout_input(GO_MODULE))
        for folder in folders_above(importer):
            path = join(folder, GO_MODULE)
            self.inputs.update((path, "mod"))
            for _, name in self.bindings_of(path).get(GO_MODULE, ()) if path in self.known else ():
                if f"{module}/".startswith(f"{name}/"):
                    files = self.folder(join(folder, module[len(name) + 1 :]).rstrip("/"))
                    return [file for file in files if not file.endswith("_test.go")]
        return []

    def _rust(self, importer: str, module: str) -> list[str]:
        first, *rest = module.split("/")
        is_root = basename(importer) in (*_CRATE_ROOTS, "mod.rs")
        stem = dirname(importer) if is_root else importer.removesuffix(".rs")
        if first == "crate":
            self.inputs.update(map(layout_input, _CRATE_ROOTS))
            above = folders_above(importer)
            roots = (f for f in above if any(join(f, root) in self.known for root in _CRATE_ROOTS))
            stem = next(roots, dirname(importer))
        elif first != "self":
            rest = [first, *rest]
        for part in rest:
            stem = dirname(stem) if part == "super" else join(stem, part)
        return self._file(stem)

    def _dotted(self, importer: str, module: str) -> list[str]:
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
