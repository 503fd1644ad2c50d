"""A tree of files cut into a few modules, and the strongest dependencies between those."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import rustworkx

from codecite.repomap.quoting import short_path
from codecite.repomap.repo_map import Dependency, RepoMap

CORE_MODULES = 12  # as many as a diagram can show
_LARGEST_SHARE = 0.25  # of the code; a larger folder is cut into its children
_NEARLY_ALL = 0.7  # a folder with this share, such as `src`, is cut whatever its size
_MOST_CHILDREN = 40  # a folder with more stays whole
_SMALLEST_WORTH_CUTTING = 3000  # lines
_ARROWS_PER_MODULE = 2
_SMALLEST_SHARE = 0.003  # a module with less of the code, and under 200 lines, is not listed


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
    """Files grouped into modules, one for each child of their common folder.

    With `deep`, a folder that holds much of the code is split into its own children.
    """

    def __init__(self, repo_map: RepoMap, files: Sequence[str], *, deep: bool) -> None:
        self._repo_map = repo_map
        self.modules = self._children(files)
        total = sum(module.lines for module in self.modules)
        large = max(total * _LARGEST_SHARE, _SMALLEST_WORTH_CUTTING)
        waiting = list(self.modules) if deep else []
        while waiting:
            module = waiting.pop()
            whole = module.lines > total * _NEARLY_ALL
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
        """The dependency of each pair of modules, keyed by the user's path and then the other's."""
        found = defaultdict(list)
        for source, module in self.owner.items():
            for target, use in self._repo_map.usage.dependencies.get(source, {}).items():
                if self.owner.get(target, module) is not module:
                    found[module.path, self.owner[target].path].append(use)
        return {pair: Dependency.total(uses) for pair, uses in found.items()}

    @cached_property
    def ranked(self) -> list[Module]:
        """The modules by size and by number of neighbours, without the tiny ones."""
        degree: dict[str, float] = defaultdict(float)
        for source, target in self.dependencies:
            degree[target] += 1
            degree[source] += 0.5
        least = sum(module.lines for module in self.modules) * _SMALLEST_SHARE
        notable = (module for module in self.modules if module.lines > min(least, 200))
        return sorted(notable, key=lambda m: -(m.lines**0.6) * (1 + degree[m.path]) ** 0.5)

    @property
    def core(self) -> list[Module]:
        return self.ranked[:CORE_MODULES]

    @cached_property
    def _main_dependencies(self) -> list[tuple[Module, Module, Dependency]]:
        """For each core module: the two that it uses most, and the one that uses it most."""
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
        """The main dependencies, strongest first, without those that would close a cycle."""
        graph: rustworkx.PyDiGraph[Module, None] = rustworkx.PyDiGraph()
        index = {module: graph.add_node(module) for module in self.core}
        for source, target, _ in self._main_dependencies:
            if not rustworkx.has_path(graph, index[target], index[source]):
                graph.add_edge(index[source], index[target], None)
        return graph

    def arrows(self) -> list[tuple[Module, Module, Dependency]]:
        """The main dependencies without cycles, with the modules that drive the others first."""
        graph = self._downward
        levels = rustworkx.topological_generations(graph)
        ordered = (node for level in levels for node in sorted(level))
        pairs = ((graph[a], graph[b]) for a in ordered for b in sorted(graph.successor_indices(a)))
        return [(a, b, self.dependencies[a.path, b.path]) for a, b in pairs]

    def upward(self) -> list[tuple[Module, Module, Dependency]]:
        """The main dependencies that `arrows` leaves out, strongest first."""
        drawn = set(self.arrows())
        return [entry for entry in self._main_dependencies if entry not in drawn]

    def short_label(self, module: Module) -> str:
        """The label without the middle of a deep path, unless two would then be alike."""
        short = short_path(module.label)
        alike = sum(short_path(other.label) == short for other in self.modules)
        return short if alike == 1 else module.label

    def labelled_arrows(self) -> list[tuple[str, str]]:
        return [(self.short_label(a), self.short_label(b)) for a, b, _ in self.arrows()]


def _shared_folder(paths: Sequence[str]) -> str:
    """The deepest folder that holds all the paths, with its closing slash. It may be empty."""
    shared = posixpath.commonprefix(list(paths))
    return shared[: shared.rfind("/") + 1]
