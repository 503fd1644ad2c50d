"""Cargo.toml: where each crate begins, and what it calls the other crates of the repository."""

import tomllib
from functools import cache
from posixpath import dirname
from typing import Any, NamedTuple

from codecite.graph.manifests.reading import Manifests, strings, within

CARGO_TOML = "Cargo.toml"
_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")
_TARGETS = ("bin", "test", "example", "bench")
_TARGET_FOLDERS = ("src/bin", "tests", "examples", "benches")


class _Dependency(NamedTuple):
    path: str | None
    package: str
    """Empty unless the dependency is known by another name than its package's."""


class CargoManifest(NamedTuple):
    library_name: str
    """Empty for the manifest of a workspace that is no package itself."""
    library: str
    targets: tuple[str, ...]
    dependencies: dict[str, _Dependency]
    shared: dict[str, _Dependency]
    """What a workspace gives its members: its own dependencies, and its patches."""


def read_cargo(text: str) -> CargoManifest:
    data = tomllib.loads(text)
    library, workspace = data.get("lib", {}), data.get("workspace", {})
    tables = (data, *data.get("target", {}).values())
    return CargoManifest(
        library_name=library.get("name", data.get("package", {}).get("name", "")).replace("-", "_"),
        library=str(library.get("path", "src/lib.rs")),
        targets=strings([one.get("path") for kind in _TARGETS for one in data.get(kind, ())]),
        dependencies=_dependencies([t.get(kind, {}) for t in tables for kind in _DEPENDENCIES]),
        shared=_dependencies([workspace.get("dependencies", {}), *data.get("patch", {}).values()]),
    )


def _dependencies(tables: list[dict[str, Any]]) -> dict[str, _Dependency]:
    found = {}
    for name, value in (item for table in tables for item in table.items()):
        details = value if isinstance(value, dict) else {}
        path = str(details["path"]) if "path" in details else None
        found[name] = _Dependency(path, str(details.get("package", "")))
    return found


class Crates:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._libraries, self.roots = cache(self._find_libraries), cache(self._find_roots)

    def library(self, importer: str, name: str) -> str | None:
        """The first file of the crate that a file knows by this name."""
        for folder, _ in self._manifests.above(importer, CARGO_TOML, read_cargo):
            return self._libraries(folder).get(name)
        return None

    def _find_roots(self, path: str) -> list[str]:
        """The files that begin a crate in a file's package, `lib.rs` and `main.rs` aside."""
        for folder, manifest in self._manifests.above(path, CARGO_TOML, read_cargo):
            written = [within(folder, one) for one in (manifest.library, *manifest.targets)]
            found = [within(folder, one) for one in _TARGET_FOLDERS]
            # Each file of `tests/` is a crate, unless the manifest names one that holds the rest.
            by_place = dirname(path) in set(found) - set(map(dirname, written))
            return [*written, within(folder, "build.rs"), *[path] * by_place]
        return []

    def _find_libraries(self, folder: str) -> dict[str, str]:
        above = list(self._manifests.above(within(folder, CARGO_TOML), CARGO_TOML, read_cargo))
        own = above[0][1]
        found = {own.library_name: within(folder, own.library)}
        for name, dependency in own.dependencies.items():
            shared = ((root, m.shared.get(dependency.package or name)) for root, m in above)
            for root, (path, package) in ((folder, dependency), *((r, d) for r, d in shared if d)):
                manifest = None if path is None else within(root, path, CARGO_TOML)
                if manifest and (crate := self._manifests.read(manifest, read_cargo)):
                    renamed = package or dependency.package
                    known_as = name.replace("-", "_") if renamed else crate.library_name
                    found[known_as] = within(dirname(manifest), crate.library)
                    break
        return found
