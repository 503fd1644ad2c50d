"""Which files are manifests, and whose imports must be resolved again when they change."""

from collections.abc import Iterable, Mapping, Sequence
from posixpath import basename
from typing import Any

from codecite.graph.manifests import cargo, composer, go, jvm, npm, python, tsconfig
from codecite.graph.manifests.reading import Manifests, Reader
from codecite.store.database import Database
from codecite.store.graph import text_of
from codecite.store.snapshot import File

# By family of languages: the names of its manifests, or their suffix, and how each is read.
_READERS: dict[str, Mapping[str, Reader[Any]]] = {
    "javascript": {
        npm.PACKAGE_JSON: npm.read_package,
        **dict.fromkeys(npm.WORKSPACE_FILES, npm.read_workspace),
        "*.json": tsconfig.read_tsconfig,
    },
    "rust": {cargo.CARGO_TOML: cargo.read_cargo},
    "go": dict.fromkeys((go.GO_MOD, go.GO_WORK), go.read_go),
    "java": {
        jvm.POM: jvm.read_pom,
        **dict.fromkeys(jvm.GRADLE_BUILDS, jvm.read_gradle),
        **dict.fromkeys(jvm.GRADLE_SETTINGS, jvm.read_gradle_settings),
    },
    "php": {composer.COMPOSER_JSON: composer.read_composer},
    "python": python.READERS,
}


def manifest_blobs(family: str, files: Iterable[File]) -> dict[str, int]:
    """By path, those of the files that may be manifests of a family."""
    if family not in _READERS:
        return {}
    return {file.path: file.blob for file in files if _readers(family, file.path)}


def stored_manifests(db: Database, blobs: Mapping[str, int]) -> Manifests:
    return Manifests(blobs, lambda path: text_of(db, blobs[path]))


def families_changed(db: Database, gone: Sequence[File], new: Sequence[File]) -> set[str]:
    """Those with a manifest that says something else now. A new version number does not count."""
    changed = set()
    for family in _READERS:
        old_blobs, new_blobs = manifest_blobs(family, gone), manifest_blobs(family, new)
        before, after = stored_manifests(db, old_blobs), stored_manifests(db, new_blobs)
        if any(
            before.read(path, reader) != after.read(path, reader)
            for path in old_blobs | new_blobs
            for reader in _readers(family, path)
        ):
            changed.add(family)
    return changed


def _readers(family: str, path: str) -> list[Reader[Any]]:
    names = (basename(path), f"*.{path.rpartition('.')[2]}")
    return [_READERS[family][name] for name in names if name in _READERS[family]]
