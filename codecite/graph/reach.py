"""Which definitions lead to which: for call chains, and for the tests that reach a symbol.

Each definition has a second node, its *twin*. A method's twin leads to its overrides, so a call
on an instance reaches them and `super()` does not. The twin of a class or a file leads to what
a test runner runs around the tests in it.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from posixpath import join
from typing import NamedTuple

import numpy as np

from codecite.graph.facts import Use
from codecite.graph.linker import folders_above
from codecite.graph.packed_references import Flag, key, spread
from codecite.graph.records import Hop, ReachingTest
from codecite.graph.tables import Indexes, Mask, tables_of
from codecite.graph.usages import Usages, certainty
from codecite.store.snapshot import Snapshot

_RUNNING = (Use.CALL, Use.READ, Use.WRITE, Use.INHERITS)
# What syntax calls without naming it. A constructor is linked where the class is called.
_PROTOCOL = """new post_init init_subclass enter exit aenter aexit iter next aiter anext len
    getitem setitem delitem contains getattr setattr get set eq ne lt le gt ge hash bool str repr
    add sub mul matmul truediv and or xor invert neg radd rmul iadd call"""
_UNREACHED = -1
_FIRST_END = -2  # a route that ends in a use of target t has the next node _FIRST_END - t


class _Edges(NamedTuple):
    source: Indexes
    target: Indexes
    line: Indexes
    certain: Mask

    def only(self, kept: Mask | Indexes) -> "_Edges":
        return _Edges(self.source[kept], self.target[kept], self.line[kept], self.certain[kept])

    @classmethod
    def joined(cls, parts: Iterable["_Edges"]) -> "_Edges":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Routes(NamedTuple):
    """For each node, the first step of a shortest way to the goal."""

    next: Indexes
    line: Indexes
    certain: Mask
    distance: Indexes


class Reach:
    def __init__(self, snapshot: Snapshot) -> None:
        self.tables = tables_of(snapshot)
        self.count = len(self.tables.definitions)
        edges = _Edges.joined(self._all_edges())
        self.edges = edges.only(np.argsort(edges.target, kind="stable"))
        self.first = np.searchsorted(self.edges.target, np.arange(2 * self.count + 1))

    def towards(
        self, goals: Indexes, usages: Usages, *, sure: bool, until: Indexes | None = None
    ) -> Routes:
        """Routes to the goals and their usages; with `sure`, by resolved references alone.

        The search ends early once it reaches one of `until`.
        """
        size, tables = 2 * self.count, self.tables
        zeros = np.zeros(size, np.int64)
        routes = Routes(zeros + _UNREACHED, zeros.copy(), np.ones(size, bool), zeros)
        routes.next[goals] = goals
        running = np.isin(tables.uses["use"][usages.uses], _RUNNING)
        uses, certain = usages.only(running & (usages.certain | (not sure)))
        ends = _FIRST_END - tables.target_of[uses]
        direct = _Edges(tables.owner[uses], ends, tables.uses["line"][uses], certain)
        step = _Edges.joined([self._into(goals, sure), direct])
        for distance in count(1):
            new = np.flatnonzero(routes.next[step.source] == _UNREACHED)
            frontier, first = np.unique(step.source[new], return_index=True)
            if not len(frontier):
                break
            _, *columns = step.only(new[first])
            routes.next[frontier], routes.line[frontier], routes.certain[frontier] = columns
            routes.distance[frontier] = distance
            if until is not None and routes.distance[until].any():
                break
            step = self._into(frontier, sure)
        return routes

    def hops(self, routes: Routes, node: int) -> tuple[Hop, ...]:
        """The way from `node`. The twins of classes and files are passed over."""
        hops = []
        while node >= 0 and routes.next[node] not in (node, _UNREACHED):
            source, line = node % self.count, int(routes.line[node])
            sure = certainty(bool(routes.certain[node]))
            node = int(routes.next[node])
            while node >= self.count and not self._is_method[node - self.count]:
                node = int(routes.next[node])
            names = self._shown(source), self._shown(node)
            hops.append(Hop(self.tables.path(source), line, *names, sure))
        return tuple(hops)

    def tests(
        self, goals: Indexes, usages: Usages, page: slice
    ) -> tuple[tuple[ReachingTest, ...], Indexes]:
        """A page of the tests that reach the goals, and all of them as definitions."""
        tables = self.tables
        sure, any_way = (self.towards(goals, usages, sure=flag) for flag in (True, False))
        tests = np.flatnonzero(tables.has_duty("test") & (any_way.next[: self.count] != _UNREACHED))
        doubtful = sure.next[tests] == _UNREACHED
        distance = np.where(doubtful, any_way.distance[tests], sure.distance[tests])
        found = []
        for index in np.lexsort((distance, doubtful))[page].tolist():
            test, doubt = int(tests[index]), bool(doubtful[index])
            route = self.hops(any_way if doubt else sure, test)
            via = tuple(hop.source for hop in route[1:])
            names, line = (tables.path(test), tables.name(test)), tables.definitions["line"][test]
            found.append(ReachingTest(*names, via, int(line), certainty(not doubt), route))
        return tuple(found), tests

    @cached_property
    def tested(self) -> Mask:
        """The definitions that some test may reach."""
        reached = np.zeros(2 * self.count, bool)
        reached[: self.count] = self.tables.has_duty("test")
        source, target = self.edges.source, self.edges.target
        while (taken := reached[source]).any():
            reached[target[taken]] = True
            waiting = ~reached[target]
            source, target = source[waiting], target[waiting]
        return reached[: self.count]

    @cached_property
    def _is_method(self) -> Mask:
        return self.tables.is_kind("method", "attribute", "declaration")

    def _into(self, nodes: Indexes, sure: bool) -> _Edges:
        _, into = spread(self.first[nodes], self.first[nodes + 1] - self.first[nodes])
        return self.edges.only(into[self.edges.certain[into]] if sure else into)

    def _shown(self, node: int) -> str:
        definition = node % self.count if node >= 0 else int(self.tables.meant[_FIRST_END - node])
        if definition < 0:
            return self.tables.label(_FIRST_END - node).removeprefix(".")
        return self.tables.name(definition) or self.tables.full_name(definition)

    def _all_edges(self) -> Iterator[_Edges]:
        tables, twin = self.tables, self.count
        lines, parent = tables.definitions["line"].astype(np.int64), tables.parent

        def plain(source: Indexes, target: Indexes, *, certain: bool) -> _Edges:
            return _Edges(
                source, target, lines[source % max(twin, 1)], np.full(len(source), certain)
            )

        uses, meant, certain = tables.arrows(tables.uses_of_kind(*_RUNNING))
        used = _Edges(
            tables.owner[uses], meant, tables.uses["line"][uses].astype(np.int64), certain
        )
        yield used.only(~tables.is_kind("module")[meant])

        overrides, overridden = tables.overriding
        virtual = tables.flagged(Flag.VIRTUAL)[tables.target_of[uses]] & np.isin(meant, overridden)
        yield used.only(virtual)._replace(target=meant[virtual] + twin)
        for offset in (0, twin):
            yield plain(overridden + twin, overrides + offset, certain=False)

        keys = [key("python", f"__{name}__") for name in _PROTOCOL.split()]
        unnamed = np.isin(tables.definitions["word"], keys) & tables.is_member
        nested = (
            tables.is_kind("function", "method")[parent]
            | tables.is_kind("class") & tables.is_member
        )
        inner = np.flatnonzero(unnamed | nested)
        yield plain(parent[inner], inner, certain=False)

        tests, setups = (np.flatnonzero(tables.has_duty(duty)) for duty in ("test", "setup"))
        suites = np.flatnonzero(tables.is_kind("class"))
        subclasses, bases = tables.inheritance
        yield plain(tests, parent[tests] + twin, certain=True)
        yield plain(parent[setups] + twin, setups, certain=True)
        yield plain(suites + twin, parent[suites] + twin, certain=True)
        yield plain(suites + twin, suites, certain=True)
        yield plain(subclasses + twin, bases + twin, certain=True)
        files, conftests = self._conftests(np.unique(tables.file_of[tests]))
        yield plain(files + twin, conftests + twin, certain=True)

    def _conftests(self, files: Indexes) -> Indexes:
        """Two rows: the modules of test files, and of each conftest above them."""
        tables = self.tables
        pairs = [
            (file, tables.index_of[conftest])
            for file in files.tolist()
            for folder in folders_above(tables.files[file].path)
            if (conftest := join(folder, "conftest.py")) in tables.index_of
        ]
        return tables.first_definition[np.array(pairs, np.int64).reshape(-1, 2).T]
