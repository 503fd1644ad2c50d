"""go.mod and go.work: the folder that an import path stands for."""

import re
from collections import Counter
from functools import cache
from posixpath import dirname, join
from typing import NamedTuple

from codecite.graph.manifests.reading import Manifests, within

GO_MOD, GO_WORK = "go.mod", "go.work"


class GoManifest(NamedTuple):
    module: str
    uses: tuple[str, ...]
    replaced: dict[str, str]
    """The modules that are replaced by a folder."""


def read_go(text: str) -> GoManifest:
    module, uses, replaced = "", [], {}
    block: list[str] = []
    for line in text.splitlines():
        words = [word.strip('"`') for word in re.findall(r"[()]|[^\s()]+", line.partition("//")[0])]
        match block + words:
            case [verb, "("]:
                block = [verb]
            case [*_, ")"]:
                block = []
            case ["module", name]:
                module = name
            case ["use", folder]:
                uses.append(folder)
            case ["replace", name, *_, "=>", folder] if folder.startswith("."):
                replaced[name] = folder
    return GoManifest(module, tuple(uses), replaced)


class GoModules:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._known = cache(self._find_known)

    def folder(self, importer: str, package: str) -> str | None:
        own = next(self._manifests.above(importer, GO_MOD, read_go), (dirname(importer),))[0]
        known, module = self._known(own), package
        while module and module not in known:
            module = module.rpartition("/")[0]
        return within(known[module], package[len(module) + 1 :]) if module else None

    def _find_known(self, own: str) -> dict[str, str]:
        """By name, the folders of the modules that the one in `own` can import. Later ones win."""
        modules = self._manifests.every(GO_MOD, read_go)
        counts = Counter(manifest.module for manifest in modules.values())
        # One that is only required by its version is the same code, published.
        known = {one.module: folder for folder, one in modules.items() if counts[one.module] == 1}
        for name in (GO_MOD, GO_WORK):
            above = list(self._manifests.above(join(own, name), name, read_go))
            for root, manifest in reversed(above):
                used = (within(root, folder) for folder in manifest.uses)
                known |= {modules[folder].module: folder for folder in used if folder in modules}
                known |= {old: within(root, new) for old, new in manifest.replaced.items()}
                known[manifest.module] = root
        return known
