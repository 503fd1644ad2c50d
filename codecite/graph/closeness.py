"""Ranks the tests that reach some code by how close they are to it.

A test's cost is that of its cheapest route (see `reach.py`), lowered where its name or its file's
name says that it is about this code. `bench/reach_coverage.py` checks the ranking against coverage.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations
from posixpath import dirname
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codecite import words
from codecite.graph.facts import bare
from codecite.graph.lookup import file_stem
from codecite.graph.packed_references import key
from codecite.graph.reach import Reach, Routes
from codecite.graph.records import ReachingTest
from codecite.graph.tables import Indexes, Mask
from codecite.graph.usages import Usages, certainty
from codecite.languages.table import LANGUAGES
from codecite.store.snapshot import Snapshot

# All in the units of a route's cost, where one plain call costs 1.
_NEAR = 7.5  # a test that costs more is distant
_FAR, _BEYOND = 8.0, 0.1  # past this cost a route says little, and the rest counts by this factor
_NAMED_BONUS = 4.0  # for a test whose name has all the telling words of the code's
_TYPE_BONUS = 4.0  # for one named after a method's type, or that uses it
_FILE_BONUS = 1.5  # for a test in `FooTest` or `test_foo`, of code in `foo`
_UNRELATED = 4.0  # for a possible route from a file that does not depend on the code
_NO_ROUTE = 11.0  # for a test that only has the code's name: it may get there by reflection
# Tests are often named after what calls a helper, and not after the helper. The factors on
# the bonus, by steps away. They are high because a test has only a part of a caller's name.
_CALLER_WEIGHTS = (1.5, 0.75)
_BY_USE = 0.6  # of a caller's word, the part for using it, and not for having it in the name
_MOST_CALLERS = 12  # more than that share no subject
_MOST_WORDS = 8  # of a name
_ONE_RARE_WORD = 15.0  # the weight of a word that one chunk in fifty has: less says little
_FEWEST_LISTED = 20
_TEST_WORDS = frozenset(("test", "spec", "suit"))


class RankedTests(NamedTuple):
    page: tuple[ReachingTest, ...]
    near: Indexes
    """The tests worth listing, the closest first."""
    every: Indexes
    """With the distant ones."""


class Closeness:
    def __init__(self, snapshot: Snapshot) -> None:
        self._reach = snapshot.derived(Reach)
        self._tables = self._reach.tables
        self._tests = np.flatnonzero(self._tables.has_duty("test"))
        self._weights: dict[str, float] = {}

    def rank(self, subjects: Indexes, goals: Indexes, usages: Usages, page: slice) -> RankedTests:
        """`subjects` are what was asked about, and `goals` those with what they hold."""
        tests = self._tests
        sure, any_way = (self._reach.cheapest(goals, usages, sure=flag) for flag in (True, False))
        # A resolved route is the better evidence, unless it is a long way round.
        doubtful = ~(sure.cost[tests] <= any_way.cost[tests] + _UNRELATED) | np.isinf(
            sure.cost[tests]
        )
        cost = np.where(doubtful, any_way.cost[tests], sure.cost[tests])
        steps = np.where(doubtful, any_way.steps[tests], sure.steps[tests])
        direct = np.isfinite(cost) & (steps <= 1)

        named = self._named_after(subjects)
        in_own_file = self._in_test_file_of(subjects)
        cost[np.isinf(cost) & in_own_file & (named > 0.99)] = _NO_ROUTE
        if len(goals):
            unrelated = doubtful & ~self._dependents(goals)[self._tables.file_of[tests]]
            cost[unrelated] += np.where(self._links_statically[unrelated], np.inf, _UNRELATED)
        for steps_away, weight in enumerate(_CALLER_WEIGHTS, 1):
            callers = self._callers(any_way, steps_away)
            named = np.maximum(named, weight * self._named_after(callers, is_caller=True))
        holders = self._tables.holder[subjects[self._tables.is_member[subjects]]]
        after_type = self._named_after(holders, is_caller=True)
        cost = np.minimum(cost, _FAR + (cost - _FAR) * _BEYOND)
        cost -= _NAMED_BONUS * named + _TYPE_BONUS * after_type + _FILE_BONUS * in_own_file

        order = np.lexsort((cost, ~(direct & ~doubtful)))
        order = order[np.isfinite(cost[order])]
        is_near = (direct | (cost <= _NEAR))[order] | (np.arange(len(order)) < _FEWEST_LISTED)
        listed = tuple(
            self._record(int(tests[i]), any_way if doubtful[i] else sure, sure=not doubtful[i])
            for i in order[is_near][page].tolist()
        )
        return RankedTests(listed, tests[order[is_near]], tests[order])

    def _record(self, test: int, routes: Routes, *, sure: bool) -> ReachingTest:
        tables, route = self._tables, self._reach.hops(routes, test)
        via, line = tuple(hop.source for hop in route[1:]), int(tables.definitions["line"][test])
        return ReachingTest(tables.path(test), tables.name(test), via, line, certainty(sure), route)

    def _callers(self, routes: Routes, steps: int) -> Indexes:
        """The product's definitions that are this many steps from the goals, if they are few."""
        found = np.flatnonzero(routes.steps[: self._reach.count] == steps)
        found = found[~np.isin(self._tables.file_of[found], self._tables.file_of[self._tests])]
        return found if len(found) <= _MOST_CALLERS else found[:0]

    def _named_after(self, definitions: Indexes, *, is_caller: bool = False) -> NDArray[np.float64]:
        """For each test, the greatest share of a definition's name, by idf, that its own has.

        Of a caller's name, part will do, and so will using it: `multipleOf` of `CheckMultipleOf`.
        """
        best = np.zeros(len(self._tests))
        for one in definitions[:_MOST_CALLERS].tolist():
            name = self._tables.name(one) if is_caller else bare(self._tables.name(one))
            titled = {stem: self._by_word.get(stem, []) for stem in _stems(name)}
            using: dict[str, list[int]] = {stem: [] for stem in titled}
            for part, tests in self._users_of_parts(one, name) if is_caller else ():
                for stem in _stems(part) & using.keys():
                    using[stem] += tests
            weights = {s: self._weight(s) for s in titled if titled[s] or using[s] or not is_caller}
            total = max(sum(weights.values()), _ONE_RARE_WORD if is_caller else 1e-9)
            share = np.zeros(len(best))
            for stem, weight in weights.items():
                share[titled[stem]] += weight / total * (1 - _BY_USE * is_caller)
                share[using[stem]] += weight / total * _BY_USE
            best = np.maximum(best, share)
        return best

    def _weight(self, stem: str) -> float:
        """The square of a word's idf in the repository, as in the tf-idf product of two names."""
        if stem not in self._weights:
            snapshot = self._tables.snapshot
            share = (len(snapshot.chunks_with(stem)) + 1) / (len(snapshot.layout.chunks) + 1)
            self._weights[stem] = float(np.log(share)) ** 2
        return self._weights[stem]

    def _users_of_parts(self, definition: int, name: str) -> Iterator[tuple[str, list[int]]]:
        """Each run of a name's words, spelled as an identifier, with the tests that use it."""
        family = self._tables.family(int(self._tables.file_of[definition]))
        parts, (keys, tests) = words.words(name)[:_MOST_WORDS], self._uses
        for start, end in combinations(range(len(parts) + 1), 2):
            run = parts[start:end]
            pascal = "".join(word.title() for word in run)
            for spelled in {"_".join(run), pascal, pascal[0].lower() + pascal[1:]}:
                wanted = key(family, spelled)
                yield (
                    spelled,
                    tests[keys.searchsorted(wanted) : keys.searchsorted(wanted, "right")].tolist(),
                )

    def _in_test_file_of(self, definitions: Indexes) -> Mask:
        tables = self._tables
        files = np.unique(tables.file_of[definitions]).tolist()
        stems = {_stems(file_stem(tables.files[file].path)) for file in files}
        own = [file for stem in stems for file in self._test_files.get(stem, ())]
        return np.isin(tables.file_of[self._tests], own)

    def _dependents(self, goals: Indexes) -> Mask:
        """The files that lead to the goals' by resolved references, in any number of steps."""
        unit, sources, targets = self._dependencies
        reached = np.zeros(len(unit), bool)
        reached[unit[self._tables.file_of[goals]]] = True
        while len(new := sources[reached[targets] & ~reached[sources]]):
            reached[new] = True
        return reached[unit]

    @cached_property
    def _dependencies(self) -> tuple[Indexes, Indexes, Indexes]:
        """Each file's unit, which is its folder where that is a package; and which use which."""
        tables = self._tables
        first: dict[str, int] = {}
        unit = np.array(
            [
                first.setdefault(dirname(f.path), i) if LANGUAGES[f.language].shared_folder else i
                for i, f in enumerate(tables.files)
            ],
            np.int64,
        )
        known = np.flatnonzero(tables.meant >= 0)
        sources, targets = tables.target_file[known], tables.file_of[tables.meant[known]]
        pairs = np.unique(unit[sources] * len(unit) + unit[targets])
        return unit, *np.divmod(pairs, max(len(unit), 1))

    @cached_property
    def _links_statically(self) -> Mask:
        """The tests that can run only what their package imports, as in Go."""
        rules = [LANGUAGES[file.language].imports == "go" for file in self._tables.files]
        return np.array(rules, bool)[self._tables.file_of[self._tests]]

    @cached_property
    def _uses(self) -> tuple[Indexes, Indexes]:
        """The key of each bare name that a test uses, in order, and the position of that test."""
        tables = self._tables
        uses = np.flatnonzero(tables.has_duty("test")[tables.owner])
        targets = tables.target_of[uses]
        meant = tables.meant[targets]
        keys = np.where(
            meant >= 0, tables.definitions["word"][meant], tables.targets["key"][targets]
        )
        order = np.argsort(keys)
        return keys[order], self._tests.searchsorted(tables.owner[uses[order]])

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        """The positions of the tests that have each word in their name."""
        names = map(self._tables.name, self._tests.tolist())
        return _index((_stems(name), n) for n, name in enumerate(names))

    @cached_property
    def _test_files(self) -> dict[frozenset[str], list[int]]:
        found = defaultdict(list)
        for file in np.unique(self._tables.file_of[self._tests]).tolist():
            found[_stems(file_stem(self._tables.files[file].path))].append(file)
        return found


def _stems(name: str) -> frozenset[str]:
    telling = (word for word in words.words(name) if word not in words.STOPWORDS)
    return frozenset(map(words.stem, telling)) - _TEST_WORDS


def _index(entries: Iterable[tuple[frozenset[str], int]]) -> dict[str, list[int]]:
    found = defaultdict(list)
    for stems, position in entries:
        for stem in stems:
            found[stem].append(position)
    return found
