"""The queries on the code graph. Each returns a record, which the front ends only display."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, get_args

import numpy as np

from codecite.errors import BadInput, NotFound
from codecite.graph import lookup, text_matches, usages
from codecite.graph.closeness import Closeness
from codecite.graph.facts import Use, bare
from codecite.graph.lookup import Named, spelled
from codecite.graph.reach import Reach
from codecite.graph.records import (
    UNKNOWN_NAME,
    Chain,
    Cycles,
    Definition,
    Hierarchy,
    Impact,
    Import,
    Link,
    ReachingTests,
    References,
    Role,
    TextMatch,
)
from codecite.graph.tables import Indexes, Tables, tables_of
from codecite.graph.text_matches import UNREAD_CODE, Matches
from codecite.graph.usages import Usages
from codecite.ingest.roles import role_of
from codecite.store.snapshot import Snapshot

if TYPE_CHECKING:
    from codecite.graph.drift import DriftReport

_MOST_NEAR = 3
# How languages write a base: `extends A`, `impl A for`, `class B(A)`, `class B: A`, `class B < A`.
_DECLARES_TYPE = re.compile(r"\b(?:class|struct|interface|object|trait|extends|implements|impl)\b")


class CodeGraph:
    """A symbol is a bare or dotted name, `path::name`, `path:line`, a path, or a record of one.

    `at(ref)` gives the same repository at a ref, or for None at its default. A `limit` of None
    means everything.
    """

    def __init__(self, snapshot: Snapshot, at: Callable[[str | None], Snapshot]) -> None:
        self.snapshot = snapshot
        self._at = at

    @property
    def _tables(self) -> Tables:
        return tables_of(self.snapshot)

    def find(self, symbol: Named) -> tuple[Definition, ...]:
        return self._definitions(lookup.find(self._tables, symbol))

    def refs(
        self,
        symbol: Named,
        *,
        roles: Sequence[Role] = (),
        offset: int = 0,
        limit: int | None = None,
    ) -> References:
        """Every usage. A name from outside the repository has usages too."""
        if unknown := set(roles) - set(get_args(Role)):
            raise BadInput(
                f"Unknown role {min(unknown)!r}. Choose from: {', '.join(get_args(Role))}"
            )
        found, used = self._usages(symbol)
        matches = self._text_matches(symbol, found, used.uses)
        used = usages.with_roles(self._tables, used, roles) if roles else used
        return self._references(symbol, found, used, matches, offset, limit)

    def callers(self, symbol: Named, *, offset: int = 0, limit: int | None = None) -> References:
        """The calls, and for a function the reads too: a property, or a function passed on."""
        found = lookup.find(self._tables, symbol)
        passed = self._tables.is_kind("function", "method")[found].any()
        roles: tuple[Role, ...] = ("call", "read") if passed else ("call",)
        return self.refs(symbol, roles=roles, offset=offset, limit=limit)

    def callees(self, symbol: Named, *, offset: int = 0, limit: int | None = None) -> References:
        """The calls that a definition makes and the functions that it reads, built-ins aside."""
        tables, found = self._tables, lookup.find(self._tables, symbol)
        made = usages.with_roles(tables, usages.made_by(tables, found), ("call", "read"))
        is_function = tables.is_kind("function", "method")

        def is_callee(use: int) -> bool:
            target, called = int(tables.target_of[use]), tables.uses["use"][use] == Use.CALL
            if tables.meant[target] >= 0:
                return bool(called or is_function[tables.meant[target]])
            return bool(called) and not tables.label(target).startswith((".", "builtins."))

        made = made.only(np.array([is_callee(use) for use in made.uses.tolist()], bool))
        return self._references(symbol, found, made, Matches([]), offset, limit)

    def writes(self, symbol: Named) -> References:
        """Where an attribute or a variable is set."""
        return self.refs(symbol, roles=("definition", "write"))

    def chain(self, source: Named, target: Named) -> Chain:
        """A shortest way from one symbol to another, by resolved references if there is one."""
        sources, (goals, used) = lookup.find(self._tables, source), self._usages(target)
        for symbol, known in ((source, len(sources)), (target, len(goals) + len(used.uses))):
            if not known:
                raise NotFound(self._unknown(symbol, self._near(symbol)))
        reach, starts = self.snapshot.derived(Reach), self._with_members(sources)
        ends = self._definitions(sources), self._definitions(goals)
        for sure in (True, False):
            routes = reach.shortest(goals, used, sure=sure, until=starts)
            if len(reached := starts[routes.steps[starts] > 0]):
                start = int(reached[np.argmin(routes.steps[reached])])
                return Chain(*ends, reach.hops(routes, start))
        return Chain(*ends, ())

    def tests(self, symbol: Named, *, offset: int = 0, limit: int | None = None) -> ReachingTests:
        """The tests close to a symbol; for a class or a file, to anything in it."""
        found, used = self._usages(symbol)
        reach, page = self.snapshot.derived(Reach), _page(offset, limit)
        tests, close, every = self.snapshot.derived(Closeness).rank(
            found, self._with_members(found), used, page
        )
        following = _following(offset, len(tests), len(close))
        # A use in a test file that no test leads to may be in a test of a kind that we do not know.
        tables = self._tables
        stray = used.uses[~reach.tested[tables.owner[used.uses]]]
        stray = stray[np.isin(tables.uses["use"][stray], (Use.CALL, Use.READ))]
        matches = self._text_matches(symbol, found, used.uses, doubted=stray).where(
            lambda match: (
                match.kind in UNREAD_CODE
                or (role_of(match.path) == "test" and match.kind not in ("comment", "document"))
            )
        )
        near, warnings = self._notes(symbol, found, used, matches)
        return ReachingTests(
            spelled(symbol),
            self._definitions(found),
            tests,
            len(close),
            following,
            near,
            warnings,
            distant=len(every) - len(close),
            text_matches=() if offset else matches.shown(limit),
            total_text_matches=len(matches.found),
        )

    def cycles(self) -> Cycles:
        from codecite.graph.cycles import find_cycles

        return Cycles(self.snapshot.derived(find_cycles), self._tables.warnings)

    def impact(
        self, change: str | None = None, *, patch: str | None = None, limit: int | None = None
    ) -> Impact:
        """What a range, a branch, a commit, a pull request or a patch changes and puts at risk.

        With neither, the change is what the work tree holds beyond its commit. `limit` bounds
        the tests that are listed with their routes.
        """
        from codecite.graph.impact.effects import impact_of
        from codecite.graph.impact.sides import sides_of

        _page(0, limit)  # refuses a bad limit before any work
        return impact_of(sides_of(self.snapshot, self._at, change, patch), limit)

    def drift(self, path: str | None = None) -> "DriftReport":
        from codecite.graph.drift import find_drift

        return find_drift(self.snapshot, path)

    def hierarchy(self, symbol: Named) -> Hierarchy:
        tables, found = self._tables, lookup.find(self._tables, symbol)
        made = usages.made_by(tables, found)
        inherits = tables.uses["use"][made.uses] == Use.INHERITS
        bases = usages.links(tables, made.only(inherits & np.isin(tables.owner[made.uses], found)))
        (subclasses, parents), (methods, replaced) = tables.inheritance, tables.overriding
        own = np.isin(methods, found) | np.isin(tables.holder[methods], found)
        pairs = zip(self._definitions(methods[own]), self._definitions(replaced[own]), strict=True)
        return Hierarchy(
            bases=bases,
            subclasses=self._definitions(np.unique(subclasses[np.isin(parents, found)])),
            overrides=tuple(dict.fromkeys(pairs)),
            overridden_by=self._definitions(np.unique(methods[np.isin(replaced, found)])),
        )

    def unproven_heirs(self, symbols: Sequence[Named]) -> tuple[TextMatch, ...]:
        """Lines that may declare a subclass or an override of these, and that `hierarchy` lacks."""
        tables = self._tables
        found = np.unique(np.concatenate([lookup.find(tables, symbol) for symbol in symbols]))
        used = usages.usages_of(tables, found)
        inherits = tables.uses["use"][used.uses] == Use.INHERITS
        naming, heirs = tables.heirs
        unknown = tables.meant[tables.target_of[used.uses]] < 0
        doubted = used.uses[inherits & (unknown | np.isin(used.uses, naming[heirs < 0]))]
        matches = self._text_matches(symbols[0], found, used.uses, doubted=doubted)
        of_methods = bool(tables.is_kind("method")[found].all())
        return matches.where(
            lambda match: (
                match.kind in UNREAD_CODE
                if of_methods
                else match.kind in (*UNREAD_CODE, "other") and _DECLARES_TYPE.search(match.text)
            )
        ).shown(None)

    def outgoing(self, path: str, name: str | None = None) -> tuple[Link, ...]:
        """The references that a file makes, or one definition in it, by line."""
        found = lookup.find(self._tables, f"{self.snapshot.file(path).path}::{name or ''}")
        return usages.links(self._tables, usages.made_by(self._tables, found))

    def imports(self, path: str) -> tuple[Import, ...]:
        from codecite.graph.cycles import imports_of

        file = self._tables.index_of[self.snapshot.file(path).path]
        return tuple(edge for edge in imports_of(self._tables, [file]) if not edge.implicit)

    def module_name(self, path: str) -> str:
        """The dotted name of a Python file; the path of any other."""
        return self._tables.module_name(path)

    def _definitions(self, found: Indexes) -> tuple[Definition, ...]:
        return tuple(map(self._tables.definition, found.tolist()))

    def _with_members(self, found: Indexes) -> Indexes:
        tables = self._tables
        whole = found[tables.is_kind("module", "class", "type")[found]]
        return np.union1d(found, tables.with_inner(whole)) if len(whole) else found

    def _usages(self, symbol: Named) -> tuple[Indexes, Usages]:
        found = lookup.find(self._tables, symbol)
        if len(found):
            return found, usages.usages_of(self._tables, found)
        return found, usages.usages_of_name(self._tables, spelled(symbol))

    def _text_matches(
        self, symbol: Named, found: Indexes, listed: Indexes, doubted: Indexes | None = None
    ) -> Matches:
        tables = self._tables
        is_module = tables.is_kind("module")
        names = {
            lookup.file_stem(tables.path(index)) if is_module[index] else bare(tables.name(index))
            for index in found.tolist()
        }
        matches = text_matches.unaccounted(
            tables, names or lookup.parts_of(spelled(symbol))[-1:], listed, doubted=doubted
        )
        # The comment or the signature above a definition repeats its name, and is no use of it.
        own = {(tables.path(i), tables.name(i)) for i in found.tolist()}
        heads = {
            (path, line)
            for path in {path for path, _ in own} & {match.path for match in matches.found}
            for defined in self.snapshot.symbols(path)
            if (path, defined.name) in own
            for line in range(defined.start_line, defined.line)
        }
        return matches.where(lambda match: (match.path, match.line) not in heads)

    def _references(
        self,
        symbol: Named,
        found: Indexes,
        used: Usages,
        matches: Matches,
        offset: int,
        limit: int | None,
    ) -> References:
        used = usages.in_order(self._tables, used)
        shown = usages.references(self._tables, used.only(_page(offset, limit)))
        return References(
            spelled(symbol),
            self._definitions(found),
            shown,
            len(used.uses),
            _following(offset, len(shown), len(used.uses)),
            *self._notes(symbol, found, used, matches),
            text_matches=() if offset else matches.shown(limit),
            total_text_matches=len(matches.found),
        )

    def _notes(
        self, symbol: Named, found: Indexes, used: Usages, matches: Matches
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Similar names where this one is unknown, and the warnings that go with a list."""
        warnings = (*self._tables.warnings, *matches.warnings(self.snapshot))
        if len(found) or used.certain.any():
            return (), warnings
        near = self._near(symbol)
        return near, (self._unknown(symbol, near), *warnings)

    def _near(self, symbol: Named) -> tuple[str, ...]:
        """For `Wrong.method`, the classes that have the method; else names spelled nearly alike."""
        *owner, name = lookup.parts_of(spelled(symbol))
        namesakes = lookup.find(self._tables, name)[:_MOST_NEAR] if owner and name else ()
        qualified = (self._tables.name(int(index)) for index in namesakes)
        return tuple(dict.fromkeys(filter(None, qualified))) or tuple(
            self.snapshot.near_names(name, _MOST_NEAR)
        )

    def _unknown(self, symbol: Named, near: Sequence[str]) -> str:
        name = spelled(symbol)
        for entry in self.snapshot.skipped:
            if entry.path == name.partition(":")[0]:
                return f"{entry.path} is not indexed ({entry.reason})"
        hint = f". Did you mean {', '.join(near)}?" if near else ""
        return f"{UNKNOWN_NAME} {name!r} in {self.snapshot.repo}{hint}"


def _page(offset: int, limit: int | None) -> slice:
    if offset < 0 or (limit is not None and limit < 1):
        raise BadInput("The offset must be 0 or more, and the limit 1 or more")
    return slice(offset, None if limit is None else offset + limit)


def _following(offset: int, shown: int, total: int) -> int | None:
    return offset + shown if offset + shown < total else None
