"""Which definitions lead to which: for call chains, and for the tests that reach a symbol.

The nodes are the definitions, and for each a second, *dispatch* node. A method's dispatch node
leads to its overrides, so a call on an instance reaches them and `super()` does not. That of a
class or a file leads to the set-up code that a test runner runs around the tests in it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from posixpath import join
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codecite.graph.facts import Use
from codecite.graph.linker import folders_above
from codecite.graph.packed_references import Flag, key, spread
from codecite.graph.records import Hop
from codecite.graph.tables import Indexes, Mask, tables_of
from codecite.graph.usages import Usages, certainty
from codecite.store.snapshot import Snapshot

_RUNNING = (Use.CALL, Use.READ, Use.WRITE, Use.INHERITS)
# What syntax calls without naming it. A constructor is linked where the class is called.
_PROTOCOL = """new post_init init_subclass enter exit aenter aexit iter next aiter anext len
    getitem setitem delitem contains getattr setattr get set eq ne lt le gt ge hash bool str repr
    add sub mul matmul truediv and or xor invert neg radd rmul iadd call"""
# A step costs 1, and more where it is less likely to be taken: a cost acts as a log-probability.
_BRANCHING = 0.5  # times the log of the number of ways out of the caller
_POSSIBLE = 1.0  # for a reference that is not resolved, plus the log of its number of candidates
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
    """For each node, the first step of its best way to the goal, and that way's length and cost."""

    next: Indexes
    line: Indexes
    certain: Mask
    steps: Indexes
    cost: NDArray[np.float64]
    """Infinite where there is no way."""


class Reach:
    def __init__(self, snapshot: Snapshot) -> None:
        self.tables = tables_of(snapshot)
        self.count = len(self.tables.definitions)
        edges = _Edges.joined(self._all_edges())
        self.edges = edges.only(np.argsort(edges.target, kind="stable"))
        self.first = np.searchsorted(self.edges.target, np.arange(2 * self.count + 1))

    def shortest(self, goals: Indexes, usages: Usages, *, sure: bool, until: Indexes) -> Routes:
        """Routes of the fewest steps. The search ends once it reaches one of `until`."""
        return self._search(goals, usages, sure, lambda edges: np.ones(len(edges.source)), until)

    def cheapest(self, goals: Indexes, usages: Usages, *, sure: bool) -> Routes:
        """The routes that are likeliest to be taken when the code runs."""
        return self._search(goals, usages, sure, self._costs, np.zeros(0, np.int64))

    def _search(
        self,
        goals: Indexes,
        usages: Usages,
        sure: bool,
        costs_of: Callable[[_Edges], NDArray[np.float64]],
        until: Indexes,
    ) -> Routes:
        """Bellman-Ford, backwards from the goals and their usages. `sure`: resolved edges only."""
        size, tables = 2 * self.count, self.tables
        zeros = np.zeros(size, np.int64)
        routes = Routes(
            zeros + _UNREACHED, zeros.copy(), np.ones(size, bool), zeros, np.full(size, np.inf)
        )
        routes.next[goals], routes.cost[goals] = goals, 0
        running = np.isin(tables.uses["use"][usages.uses], _RUNNING)
        uses, certain = usages.only(running & (usages.certain | (not sure)))
        ends = _FIRST_END - tables.target_of[uses]
        direct = _Edges(tables.owner[uses], ends, tables.uses["line"][uses], certain)
        edges = _Edges.joined([self._into(goals, sure), direct])
        while len(edges.source) and not routes.steps[until].any():
            ahead, goes_on = np.maximum(edges.target, 0), edges.target >= 0
            cost = costs_of(edges) + np.where(goes_on, routes.cost[ahead], 0)
            steps = 1 + routes.steps[ahead] * goes_on
            better = np.flatnonzero(cost < routes.cost[edges.source])
            better = better[np.argsort(cost[better], kind="stable")]
            improved, first = np.unique(edges.source[better], return_index=True)
            best = better[first]
            _, *columns = edges.only(best)
            routes.next[improved], routes.line[improved], routes.certain[improved] = columns
            routes.steps[improved], routes.cost[improved] = steps[best], cost[best]
            edges = self._into(improved, sure)
        return routes

    def _costs(self, edges: _Edges) -> NDArray[np.float64]:
        cost: NDArray[np.float64] = self._cost_of_leaving[edges.source]
        target = edges.target[~edges.certain]
        # A route that ends in a use has no node there: the use's own name stands for it.
        names = self.tables.definitions["word"][np.maximum(target, 0) % self.count]
        ends = np.flatnonzero(target < 0)
        names[ends] = self.tables.targets["key"][_FIRST_END - target[ends]]
        namesakes = np.searchsorted(self._words, names, "right") - self._words.searchsorted(names)
        cost[~edges.certain] += _POSSIBLE + np.log(np.maximum(namesakes, 1))
        return cost

    @cached_property
    def _words(self) -> Indexes:
        return np.sort(self.tables.definitions["word"])

    @cached_property
    def _cost_of_leaving(self) -> NDArray[np.float64]:
        """By node. A test runs all that it calls, where other code chooses among its branches."""
        ways = np.maximum(np.bincount(self.edges.source, minlength=2 * self.count), 1)
        ways[: self.count][self.tables.has_duty("test", "setup", "fixture")] = 1
        return 1 + _BRANCHING * np.log(ways)

    def hops(self, routes: Routes, node: int) -> tuple[Hop, ...]:
        """The way from `node`. The dispatch nodes of classes and files are passed over."""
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
        tables, dispatch = self.tables, self.count
        lines, parent = tables.definitions["line"].astype(np.int64), tables.parent

        def plain(source: Indexes, target: Indexes, *, certain: bool) -> _Edges:
            return _Edges(
                source, target, lines[source % max(dispatch, 1)], np.full(len(source), certain)
            )

        uses, meant, certain = tables.arrows(tables.uses_of_kind(*_RUNNING))
        used = _Edges(
            tables.owner[uses], meant, tables.uses["line"][uses].astype(np.int64), certain
        )
        yield used.only(~tables.is_kind("module")[meant])

        overrides, overridden = tables.overriding
        virtual = tables.flagged(Flag.VIRTUAL)[tables.target_of[uses]] & np.isin(meant, overridden)
        yield used.only(virtual)._replace(target=meant[virtual] + dispatch)
        for offset in (0, dispatch):
            yield plain(overridden + dispatch, overrides + offset, certain=False)

        keys = [key("python", f"__{name}__") for name in _PROTOCOL.split()]
        unnamed = np.isin(tables.definitions["word"], keys) & tables.is_member
        nested = (
            tables.is_kind("function", "method")[parent]
            | tables.is_kind("class") & tables.is_member
        )
        # As in `const Check = define((self) => { self.run = () => ... })`.
        in_value = tables.is_kind("variable", "type")[parent] & tables.is_kind("method")
        inner = np.flatnonzero(unnamed | nested | (in_value & self._is_script))
        yield plain(parent[inner], inner, certain=False)
        yield plain(*self._structural_implementations(), certain=False)

        tests, setups = (np.flatnonzero(tables.has_duty(duty)) for duty in ("test", "setup"))
        suites = np.flatnonzero(tables.is_kind("class"))
        subclasses, bases = tables.inheritance
        yield plain(tests, parent[tests] + dispatch, certain=True)
        yield plain(parent[setups] + dispatch, setups, certain=True)
        yield plain(suites + dispatch, parent[suites] + dispatch, certain=True)
        yield plain(suites + dispatch, suites, certain=True)
        yield plain(subclasses + dispatch, bases + dispatch, certain=True)
        files, conftests = self._conftests(np.unique(tables.file_of[tests]))
        yield plain(files + dispatch, conftests + dispatch, certain=True)

    @cached_property
    def _is_script(self) -> Mask:
        files = range(len(self.tables.files))
        is_script = np.array([self.tables.family(file) == "javascript" for file in files], bool)
        return is_script[self.tables.file_of]

    def _structural_implementations(self) -> Indexes:
        """Two rows: a TypeScript interface's methods, and the functions of that name in its file.

        Any object may implement an interface without saying so.
        """
        tables = self.tables
        by_name: defaultdict[int, list[int]] = defaultdict(list)
        places = tables.definitions["word"] ^ tables.file_of  # one number for a name in a file
        in_object = self._is_script & ~tables.is_global & ~tables.is_kind("class")[tables.parent]
        for one in np.flatnonzero(in_object & tables.is_kind("function", "method")).tolist():
            by_name[places[one]].append(one)
        declared = np.flatnonzero(self._is_script & tables.is_kind("declaration")).tolist()
        pairs = [(one, other) for one in declared for other in by_name.get(places[one], ())]
        return np.array(pairs, np.int64).reshape(-1, 2).T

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
