"""A tree of files cut into a few modules, and those put in layers by what uses what."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import rustworkx

from codecite.report.atlas import Atlas, Tie
from codecite.report.flowchart import Flowchart

CORE_MODULES = 12
_LARGEST_SHARE = 0.25
_MOST_CHILDREN = 40
_SMALLEST_WORTH_CUTTING = 3000  # lines
_ARROWS_PER_MODULE = 3
_LAYERS = 4
_SMALLEST_SHARE = 0.003


@dataclass(frozen=True, slots=True)
class Module:
    path: str
    """A file or a folder."""
    files: tuple[str, ...]
    lines: int

    @classmethod
    def of(cls, atlas: Atlas, path: str, files: Sequence[str]) -> "Module":
        lines = sum(atlas.code.get(file) or atlas.length(file) for file in files)
        return cls(path, tuple(files), lines)

    @property
    def is_file(self) -> bool:
        return self.files == (self.path,)

    @property
    def label(self) -> str:
        return self.path if self.is_file else f"{self.path}/"


class Architecture:
    """With `deep`, a folder that would hide most of the code is cut further."""

    def __init__(self, atlas: Atlas, files: Sequence[str], *, deep: bool) -> None:
        self._atlas = atlas
        self.modules = self._children(files)
        total = sum(module.lines for module in self.modules)
        large = max(total * _LARGEST_SHARE, _SMALLEST_WORTH_CUTTING)
        waiting = list(self.modules) if deep else []
        while waiting:
            module = waiting.pop()
            # A folder such as `src` that is nearly everything says nothing, whatever its size.
            whole = module.lines > total * 0.7
            if len(module.files) > 1 and (whole or module.lines > large):
                children = self._children(module.files)
                if whole or len(children) <= _MOST_CHILDREN:
                    self.modules.remove(module)
                    self.modules += children
                    waiting += children
        self.modules.sort(key=lambda module: module.path)
        self.owner = {path: module for module in self.modules for path in module.files}

    def _children(self, files: Sequence[str]) -> list[Module]:
        root = _shared_folder(files)
        groups = defaultdict(list)
        for path in files:
            groups[path[len(root) :].partition("/")[0]].append(path)
        return [
            Module.of(self._atlas, _shared_folder(own)[:-1] if own[1:] else own[0], own)
            for own in groups.values()
        ]

    @cached_property
    def ties(self) -> dict[tuple[str, str], Tie]:
        """By the paths of the module that uses and the module that is used."""
        found = defaultdict(list)
        for source, module in self.owner.items():
            for target, tie in self._atlas.usage.ties.get(source, {}).items():
                if self.owner.get(target, module) is not module:
                    found[module.path, self.owner[target].path].append(tie)
        return {
            pair: max(ties)._replace(uses=sum(tie.uses for tie in ties))
            for pair, ties in found.items()
        }

    @cached_property
    def ranked(self) -> list[Module]:
        """By importance: size, and how many other modules are tied to it. Stubs are left out."""
        tied: dict[str, float] = defaultdict(float)
        for source, target in self.ties:
            tied[target] += 1
            tied[source] += 0.5
        least = sum(module.lines for module in self.modules) * _SMALLEST_SHARE
        notable = (module for module in self.modules if module.lines > min(least, 200))
        return sorted(notable, key=lambda m: -(m.lines**0.6) * (1 + tied[m.path]) ** 0.5)

    @property
    def core(self) -> list[Module]:
        return self.ranked[:CORE_MODULES]

    @cached_property
    def _downward(self) -> "rustworkx.PyDiGraph[Module, int]":
        """The ties between core modules, strongest first, without those that would close a loop."""
        graph: rustworkx.PyDiGraph[Module, int] = rustworkx.PyDiGraph()
        index = {module.path: graph.add_node(module) for module in self.core}
        for (source, target), tie in sorted(self.ties.items(), key=lambda item: -item[1].uses):
            both = source in index and target in index
            if both and not rustworkx.has_path(graph, index[target], index[source]):
                graph.add_edge(index[source], index[target], tie.uses)
        return graph

    def layers(self) -> list[list[Module]]:
        """From the modules that drive the others down to those that all rest on."""
        graph = self._downward
        levels = rustworkx.topological_generations(graph)
        bands = defaultdict(list)
        for number, level in enumerate(levels):
            for node in sorted(level):
                if graph.incident_edges(node, True):
                    bands[number * min(_LAYERS, len(levels)) // len(levels)].append(graph[node])
        return list(bands.values())

    def upward(self) -> list[tuple[Module, Module, Tie]]:
        """The ties that run against the layers, strongest first."""
        graph = self._downward
        found = [
            (source, target, tie)
            for start, source in enumerate(self.core)
            for end, target in enumerate(self.core)
            if (tie := self.ties.get((source.path, target.path))) and not graph.has_edge(start, end)
        ]
        return sorted(found, key=lambda entry: -entry[2].uses)

    def flowchart(self) -> Flowchart | None:
        """An arrow that a longer route implies is left out."""
        graph, _ = rustworkx.transitive_reduction(self._downward)
        root = _shared_folder([module.path for module in self.core])
        arrows = []
        for node in graph.node_indices():
            strongest = sorted(graph.out_edges(node), key=lambda edge: (-edge[2], edge[1]))
            for _, target, _ in strongest[:_ARROWS_PER_MODULE]:
                arrows.append((graph[node].label[len(root) :], graph[target].label[len(root) :]))
        return Flowchart.of(arrows)


def _shared_folder(paths: Sequence[str]) -> str:
    """With its closing slash, or empty."""
    shared = posixpath.commonprefix(list(paths))
    return shared[: shared.rfind("/") + 1]
