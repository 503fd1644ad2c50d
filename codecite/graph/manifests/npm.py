"""package.json, and the workspaces of npm, yarn, pnpm and Lerna."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from posixpath import join
from typing import NamedTuple

import pyjson5
import yaml
from pathspec import GitIgnoreSpec

from codecite.graph.linker import folders_above
from codecite.graph.manifests.patterns import substituted
from codecite.graph.manifests.reading import Manifests, strings, within

PACKAGE_JSON = "package.json"
_SPECIFIER = re.compile(r"((?:@[^/]+/)?[^/]*)/?(.*)", re.DOTALL)
_LOCAL = re.compile(r"(?:file|link|portal|workspace):(.*)")
_DEPENDENCIES = ("peerDependencies", "optionalDependencies", "devDependencies", "dependencies")


class NpmPackage(NamedTuple):
    name: str
    entries: tuple[str, ...]
    exports: dict[str, tuple[str, ...]]
    """The targets under every condition, since any of them may be the source."""
    imports: dict[str, tuple[str, ...]]
    workspaces: tuple[str, ...]
    local: dict[str, str]
    """The dependencies that are no download, with what follows `file:` or `workspace:`."""


def read_package(text: str) -> NpmPackage:
    data = pyjson5.decode(text)
    exports, workspaces = data.get("exports"), data.get("workspaces")
    if not isinstance(exports, dict) or not all(key.startswith(".") for key in exports):
        exports = {".": exports}
    versions = {name: v for field in _DEPENDENCIES for name, v in (data.get(field) or {}).items()}
    return NpmPackage(
        name=str(data.get("name", "")),
        entries=strings([data.get(field) for field in ("source", "module", "main", "types")]),
        exports={key: strings(targets) for key, targets in exports.items()},
        imports={key: strings(targets) for key, targets in data.get("imports", {}).items()},
        workspaces=strings(
            workspaces.get("packages") if isinstance(workspaces, dict) else workspaces
        ),
        local={name: m[1] for name, v in versions.items() if (m := _LOCAL.match(str(v)))},
    )


def read_workspace(text: str) -> tuple[str, ...] | None:
    """The `packages` of pnpm-workspace.yaml or of lerna.json, since JSON is YAML."""
    try:
        return strings(yaml.safe_load(text).get("packages"))
    except yaml.YAMLError:
        return None


WORKSPACE_FILES = ("pnpm-workspace.yaml", "lerna.json")


class NpmPackages:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._members = cache(self._find_members)

    def folder_of(self, importer: str, specifier: str) -> tuple[str, str] | None:
        """The folder of the package that an import names, if it is here, and the path in it."""
        name, path = _SPECIFIER.findall(specifier)[0]
        for folder, package in self._manifests.above(importer, PACKAGE_JSON, read_package):
            if package.name == name:
                return folder, path
            if name in package.local:
                written = package.local[name]
                if (linked := within(folder, written)) in self._packages:
                    return linked, path
                # pnpm's `"alias": "workspace:real-name@*"`
                name = written.rpartition("@")[0] or name
        members = (self._members(folder).get(name) for folder in folders_above(importer))
        return next(((folder, path) for folder in members if folder is not None), None)

    def targets(self, folder: str, path: str) -> Iterator[str]:
        """What a path in a package may stand for, relative to the package, the likeliest first."""
        if package := self._packages.get(folder):
            found = substituted(package.exports, f"./{path}".rstrip("/"))
            found += () if path else package.entries
            yield from sorted(found, key=lambda target: bool(re.search(r"\.d\.[cm]?ts$", target)))
        yield path

    def private(self, importer: str, specifier: str) -> Iterator[tuple[str, str]]:
        """The package of an import that begins with `#`, with each of its targets."""
        for folder, package in self._manifests.above(importer, PACKAGE_JSON, read_package):
            yield from ((folder, target) for target in substituted(package.imports, specifier))

    @cached_property
    def _packages(self) -> dict[str, NpmPackage]:
        return self._manifests.every(PACKAGE_JSON, read_package)

    def _find_members(self, root: str) -> dict[str, str]:
        """By name, the folders of the packages in the workspace at `root`."""
        globs = self._packages[root].workspaces if root in self._packages else ()
        for name in WORKSPACE_FILES:
            globs += self._manifests.read(join(root, name), read_workspace) or ()
        if not globs:
            return {}
        lines = (
            "!" * glob.startswith("!") + f"/{within(root, glob.lstrip('!'), PACKAGE_JSON)}"
            for glob in globs
        )
        try:
            members = GitIgnoreSpec.from_lines(lines)
        except (ValueError, re.error):
            return {}
        return {
            package.name: folder
            for folder, package in self._packages.items()
            if members.match_file(join(folder, PACKAGE_JSON))
        }
