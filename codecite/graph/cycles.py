"""Import cycles: strongly connected components, each with a shortest loop and an edge to cut."""

from collections import deque
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import get_args

import rustworkx

from codecite.graph.records import Cycle, Import, When
from codecite.graph.tables import Tables, tables_of
from codecite.languages.table import FAMILIES
from codecite.store.snapshot import Snapshot

_WHENS: tuple[When, ...] = get_args(When)
_Pair = tuple[str, str]


def imports_of(tables: Tables, files: Iterable[int]) -> list[Import]:
    """The imports that files make, by path and line."""
    paths = {tables.link_ids[file]: tables.files[file].path for file in files}
    name = cache(tables.module_name)
    found = [
        Import(
            paths[link],
            line,
            name(paths[link]),
            name(path) if path else module,
            path,
            when,
            implicit,
        )
        for link, rows in tables.imports_by_link(list(paths)).items()
        for line, when, module, path, implicit in rows
    ]
    return sorted(found, key=lambda edge: (edge.path, edge.line))


def find_cycles(snapshot: Snapshot) -> tuple[Cycle, ...]:
    tables = tables_of(snapshot)
    ordered = {name for name, family in FAMILIES.items() if family.cycles}
    files = [index for index in range(len(tables.files)) if tables.family(index) in ordered]
    edges = [edge for edge in imports_of(tables, files) if edge.target_path]
    named = {(edge.path, edge.line, edge.target_path) for edge in edges if not edge.implicit}
    edges = [e for e in edges if not (e.implicit and (e.path, e.line, e.target_path) in named)]
    cycles: dict[frozenset[str], Cycle] = {}
    for level, when in enumerate(_WHENS):
        for group in _groups([edge for edge in edges if edge.when in _WHENS[: level + 1]]):
            paths = frozenset(edge.path for edge in group)
            if paths not in cycles:
                cycles[paths] = _cycle(group, when)
    return tuple(
        sorted(cycles.values(), key=lambda c: (c.when != "import", len(c.modules), c.modules))
    )


def _pair(edge: Import) -> _Pair:
    return edge.path, edge.target_path or ""


def _components(pairs: Iterable[_Pair]) -> dict[str, int]:
    """The number of its group, for each file that is in a cycle."""
    numbers: dict[str, int] = {}
    graph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
    graph.extend_from_edge_list(
        [
            (numbers.setdefault(a, len(numbers)), numbers.setdefault(b, len(numbers)))
            for a, b in pairs
        ]
    )
    paths = list(numbers)
    groups = (group for group in rustworkx.strongly_connected_components(graph) if len(group) > 1)
    return {paths[node]: number for number, group in enumerate(groups) for node in group}


def _groups(edges: Sequence[Import]) -> list[list[Import]]:
    """The edges inside each strongly connected group."""
    number = _components(map(_pair, edges))
    groups: dict[int, list[Import]] = {}
    for edge in edges:
        source, target = _pair(edge)
        if source in number and number[source] == number.get(target):
            groups.setdefault(number[source], []).append(edge)
    return list(groups.values())


def _cycle(edges: list[Import], when: When) -> Cycle:
    # Of several imports between two modules, keep the one that runs soonest, explicit if possible.
    best: dict[_Pair, Import] = {}
    for edge in sorted(edges, key=lambda edge: (_WHENS.index(edge.when), edge.implicit)):
        best.setdefault(_pair(edge), edge)
    # The loop must use an import of this kind, or it would only show a smaller cycle inside.
    starts = [pair for pair, edge in best.items() if edge.when == when]
    loop = tuple(best[pair] for pair in _shortest_loop(list(best), starts))

    def cost(edge: Import) -> tuple[int, bool, int]:
        left = _components(pair for pair in best if pair != _pair(edge))
        return len(left), edge.implicit, sum(_pair(other) == _pair(edge) for other in edges)

    return Cycle(
        modules=tuple(sorted({edge.path: edge.source for edge in edges}.values())),
        edges=tuple(edges),
        when=when,
        implicit=not _components(_pair(edge) for edge in edges if not edge.implicit),
        loop=loop,
        break_at=min(loop, key=cost),
    )


def _shortest_loop(pairs: list[_Pair], starts: list[_Pair]) -> list[_Pair]:
    """The shortest loop that begins with one of `starts`, by breadth-first search."""
    after: dict[str, list[str]] = {}
    for source, target in pairs:
        after.setdefault(source, []).append(target)
    both_ways = set(pairs)
    if mutual := next((pair for pair in starts if pair[::-1] in both_ways), None):
        return [mutual, (mutual[1], mutual[0])]
    best: list[str] = []
    for source, target in starts:
        ways = {target: [source, target]}
        pending = deque([target])
        while pending and source not in ways:
            way = ways[pending.popleft()]
            if best and len(way) + 1 >= len(best):
                break
            for following in after[way[-1]]:
                if following not in ways:
                    ways[following] = [*way, following]
                    pending.append(following)
        best = ways.get(source, best)
        if len(best) == len(after) + 1 == len(pairs) + 1:  # the group is one ring
            break
    return list(pairwise(best))
