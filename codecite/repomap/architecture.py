"""A tree of files cut into a few modules, and those put in layers by what uses what."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import rustworkx

from codecite.repomap.repo_map import Dependency, RepoMap

CORE_MODULES = 12
_LARGEST_SHARE = 0.25
_MOST_CHILDREN = 40
_SMALLEST_WORTH_CUTTING = 3000  # lines
_ARROWS_PER_MODULE = 2
_LAYERS = 4
_SMALLEST_SHARE = 0.003


@dataclass(frozen=True, slots=True)
class Module:
    path: str
    """A file or a folder."""
    files: tuple[str, ...]
    lines: int

    @classmethod
    def of(cls, repo_map: RepoMap, path: str, files: Sequence[str]) -> "Module":
        lines = sum(repo_map.code.get(file) or repo_map.length(file) for file in files)
        return cls(path, tuple(files), lines)

    @property
    def is_file(self) -> bool:
        return self.files == (self.path,)

    @property
    def label(self) -> str:
        return self.path if self.is_file else f"{self.path}/"


class Architecture:
    """With `deep`, a folder that would hide most of the code is cut further."""

    def __init__(self, repo_map: RepoMap, files: Sequence[str], *, deep: bool) -> None:
        self._repo_map = repo_map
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
            Module.of(self._repo_map, _shared_folder(own)[:-1] if own[1:] else own[0], own)
            for own in groups.values()
        ]

    @cached_property
    def dependencies(self) -> dict[tuple[str, str], Dependency]:
        """By the paths of the module that uses and the module that is used."""
        found = defaultdict(list)
        for source, module in self.owner.items():
            for target, use in self._repo_map.usage.dependencies.get(source, {}).items():
                if self.owner.get(target, module) is not module:
                    found[module.path, self.owner[target].path].append(use)
        return {
            pair: max(dependencies)._replace(uses=sum(use.uses for use in dependencies))
            for pair, dependencies in found.items()
        }

    @cached_property
    def ranked(self) -> list[Module]:
        """By importance: size, and how many other modules are tied to it. Stubs are left out."""
        tied: dict[str, float] = defaultdict(float)
        for source, target in self.dependencies:
            tied[target] += 1
            tied[source] += 0.5
        least = sum(module.lines for module in self.modules) * _SMALLEST_SHARE
        notable = (module for module in self.modules if module.lines > min(least, 200))
        return sorted(notable, key=lambda m: -(m.lines**0.6) * (1 + tied[m.path]) ** 0.5)

    @property
    def core(self) -> list[Module]:
        return self.ranked[:CORE_MODULES]

    @cached_property
    def _main_dependencies(self) -> list[tuple[Module, Module, Dependency]]:
        """Of each core module, the few that it uses most and the one that uses it most."""
        core = {module.path: module for module in self.core}
        leaving: Counter[str] = Counter()
        reached = set()
        found = []
        for (source, target), use in sorted(
            self.dependencies.items(), key=lambda item: -item[1].uses
        ):
            if source in core and target in core:
                if leaving[source] < _ARROWS_PER_MODULE or target not in reached:
                    found.append((core[source], core[target], use))
                leaving[source] += 1
                reached.add(target)
        return found

    @cached_property
    def _downward(self) -> "rustworkx.PyDiGraph[Module, None]":
        """The main dependencies, strongest first, without those that would close a loop."""
        graph: rustworkx.PyDiGraph[Module, None] = rustworkx.PyDiGraph()
        index = {module: graph.add_node(module) for module in self.core}
        for source, target, _ in self._main_dependencies:
            if not rustworkx.has_path(graph, index[target], index[source]):
                graph.add_edge(index[source], index[target], None)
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

    def upward(self) -> list[tuple[Module, Module, Dependency]]:
        """The main dependencies that run against the layers, strongest first."""
        drawn = set(self._arrows())
        return [entry for entry in self._main_dependencies if entry[:2] not in drawn]

    def labelled_arrows(self) -> list[tuple[str, str]]:
        root = len(_shared_folder([module.path for module in self.core]))
        return [(a.label[root:], b.label[root:]) for a, b in self._arrows()]

    def _arrows(self) -> list[tuple[Module, Module]]:
        graph = self._downward
        return [(graph[start], graph[end]) for start, end in graph.edge_list()]


def _shared_folder(paths: Sequence[str]) -> str:
    """With its closing slash, or empty."""
    shared = posixpath.commonprefix(list(paths))
    return shared[: shared.rfind("/") + 1]
