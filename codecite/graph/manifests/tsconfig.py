"""tsconfig.json and jsconfig.json, and with npm's packages where a script's import may lead."""

import re
from collections.abc import Iterator
from functools import cache
from posixpath import dirname, join
from typing import NamedTuple

import pyjson5

from codecite.graph.linker import folders_above
from codecite.graph.manifests.npm import NpmPackages
from codecite.graph.manifests.patterns import substituted
from codecite.graph.manifests.reading import Manifests, strings, within

_CONFIGS = ("tsconfig.json", "jsconfig.json", "tsconfig.base.json")
_FOLDER_OPTIONS = ("baseUrl", "rootDir", "outDir")
_OWN_FOLDER = "${configDir}"
# Where bundlers write by convention, with a folder for each format of module.
_BUILT = re.compile(r"(?:(?:dist|build|lib|out|esm?|cjs|types|src)/)*")


class TsConfig(NamedTuple):
    extends: tuple[str, ...]
    references: tuple[str, ...]
    folders: dict[str, str]
    paths: dict[str, tuple[str, ...]] | None


class _Options(NamedTuple):
    """A config with what it inherits. Folders are paths in the repository."""

    folders: dict[str, str]
    paths: dict[str, tuple[str, ...]]
    paths_folder: str


def read_tsconfig(text: str) -> TsConfig | None:
    """Any JSON file may be one, since `extends` can name it."""
    if not re.search(r'"(?:compilerOptions|extends|references)"', text):
        return None
    data = pyjson5.decode(text)
    options = data.get("compilerOptions", {})
    paths = options.get("paths")
    return TsConfig(
        extends=strings(data.get("extends")),
        references=strings([one.get("path") for one in data.get("references", ())]),
        folders={name: str(options[name]) for name in _FOLDER_OPTIONS if name in options},
        paths=None if paths is None else {key: strings(value) for key, value in paths.items()},
    )


class ScriptProjects:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests, self._packages = manifests, NpmPackages(manifests)
        self._configs = cache(self._read_configs)

    def candidates(self, importer: str, specifier: str) -> Iterator[str]:
        """The paths that an import may mean, the likeliest first. They may lack their suffix."""
        if specifier.startswith("."):
            yield (path := within(dirname(importer), specifier))
            yield from self._in_package(path, "")
            return
        for folder in folders_above(importer):
            for options in self._configs(folder):
                base = options.folders.get("baseUrl", options.paths_folder)
                for target in substituted(options.paths, specifier):
                    yield (path := _located(base, target, folder))
                    yield from self._in_package(path, "")
                if "baseUrl" in options.folders:
                    yield within(base, specifier)
        if specifier.startswith("#"):
            for folder, target in self._packages.private(importer, specifier):
                yield from self._sources(folder, target)
        elif specifier.startswith(("@/", "~/")):  # often declared only in a bundler's own script
            for folder in folders_above(importer):
                yield from (join(folder, top, specifier[2:]) for top in ("src", ""))
        elif found := self._packages.folder_of(importer, specifier):
            yield from self._in_package(*found)

    def _in_package(self, folder: str, path: str) -> Iterator[str]:
        for target in self._packages.targets(folder, path):
            yield from self._sources(folder, target)

    def _sources(self, folder: str, target: str) -> Iterator[str]:
        """A package's file, or the source that a build would have made it from."""
        yield (path := within(folder, target))
        for options in self._configs(folder):
            if (built := options.folders.get("outDir")) and path.startswith(f"{built}/"):
                yield join(options.folders.get("rootDir", folder), path[len(built) + 1 :])
        inner = _BUILT.sub("", within("", target), count=1)
        yield from (within(folder, top, inner) for top in ("src", ""))

    def _read_configs(self, folder: str) -> list[_Options]:
        """Those in a folder. One that only lists its parts, as Vite's does, counts as them."""
        paths = [join(folder, name) for name in _CONFIGS]
        if config := self._manifests.read(paths[0], read_tsconfig):
            parts = (within(folder, part) for part in config.references)
            paths += (part for part in parts if dirname(part) == folder)
        return list(filter(None, (self._options(path, folder, set()) for path in paths)))

    def _options(self, path: str, own_folder: str, seen: set[str]) -> _Options | None:
        config = self._manifests.read(path, read_tsconfig)
        if config is None or path in seen:
            return None
        seen.add(path)
        merged = _Options({}, {}, "")
        for written in config.extends:
            bases = (self._options(one, own_folder, seen) for one in self._extended(path, written))
            if base := next(filter(None, bases), None):
                merged = (base if base.paths else merged)._replace(
                    folders=merged.folders | base.folders
                )
        own = {key: _located(dirname(path), v, own_folder) for key, v in config.folders.items()}
        if config.paths is None:
            return merged._replace(folders=merged.folders | own)
        return _Options(merged.folders | own, config.paths, dirname(path))

    def _extended(self, path: str, written: str) -> Iterator[str]:
        if written.startswith("."):
            stems = [within(dirname(path), written)]
        elif found := self._packages.folder_of(path, written):
            stems = [within(found[0], target) for target in self._packages.targets(*found)]
        else:
            return
        for stem in stems:
            names = (stem, f"{stem}.json", join(stem, "tsconfig.json"))
            yield from (name for name in names if name.endswith(".json"))


def _located(folder: str, written: str, own_folder: str) -> str:
    if written.startswith(_OWN_FOLDER):
        return within(own_folder, written.replace(_OWN_FOLDER, ".", 1))
    return within(folder, written)
