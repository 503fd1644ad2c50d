"""composer.json's `autoload`: the folders that hold a PHP namespace."""

from collections.abc import Iterator
from functools import cached_property
from posixpath import commonprefix
from typing import NamedTuple

import pyjson5

from codecite.graph.manifests.reading import Manifests, strings, within

COMPOSER_JSON = "composer.json"


class Autoload(NamedTuple):
    prefixes: tuple[tuple[str, str], ...]
    """Namespaces, written with `/`, and a folder of each."""
    listed: tuple[str, ...]
    """The files and folders of `files` and `classmap`, which may hold any namespace."""


def read_composer(text: str) -> Autoload:
    data = pyjson5.decode(text)
    sections = [data.get(name) or {} for name in ("autoload", "autoload-dev")]
    prefixes = []
    for section in sections:
        for standard in ("psr-4", "psr-0"):
            for prefix, folders in (section.get(standard) or {}).items():
                namespace = prefix.replace("\\", "/").strip("/")
                inner = namespace if standard == "psr-0" else ""
                prefixes += [(namespace, within(folder, inner)) for folder in strings(folders)]
    listed = [section.get(field) for section in sections for field in ("files", "classmap")]
    return Autoload(tuple(prefixes), strings(listed))


class Autoloader:
    def __init__(self, manifests: Manifests) -> None:
        self._packages = manifests.every(COMPOSER_JSON, read_composer)

    def folders(self, importer: str, namespace: str) -> list[str]:
        """Those of the package nearest to the importer come first."""
        nearest = sorted(
            self._packages, key=lambda root: -len(commonprefix([f"{root}/", importer]))
        )
        return [folder for root in nearest for folder in self._mapped(root, namespace)]

    @cached_property
    def listed(self) -> tuple[str, ...]:
        return tuple(within(root, one) for root, p in self._packages.items() for one in p.listed)

    def _mapped(self, root: str, namespace: str) -> Iterator[str]:
        for prefix, folder in self._packages[root].prefixes:
            if not prefix or f"{namespace}/".startswith(f"{prefix}/"):
                yield within(root, folder, namespace[len(prefix) :].lstrip("/"))
