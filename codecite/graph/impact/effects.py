"""What depends on the changed definitions: callers, tests, uses left behind and new cycles."""

from collections.abc import Iterator
from typing import get_args

import numpy as np

from codecite.graph import linker, text_matches, usages
from codecite.graph.closeness import Closeness
from codecite.graph.cycles import find_cycles
from codecite.graph.facts import bare
from codecite.graph.impact.changes import changed_paths, changes_between
from codecite.graph.impact.dangling import dangling_uses
from codecite.graph.impact.sides import Sides
from codecite.graph.reach import Reach
from codecite.graph.records import Change, Cycle, Impact, When
from codecite.graph.tables import Indexes, Mask, Tables, tables_of
from codecite.graph.text_matches import UNREAD_CODE, Matches
from codecite.graph.usages import Usages
from codecite.ingest.roles import role_of
from codecite.store.snapshot import Snapshot

_NO_USAGES = Usages(np.zeros(0, np.int64), np.zeros(0, bool))


def impact_of(sides: Sides, limit: int | None) -> Impact:
    base, head = tables_of(sides.base) if sides.base else None, tables_of(sides.head)
    paths = changed_paths(base, head)
    changed = changes_between(base, head, paths)
    present = [change for change in changed if change.change != "removed"]
    definitions = _indexes(head, present)
    named = definitions[~head.is_kind("module")[definitions]]
    used = usages.with_roles(head, usages.usages_of(head, named), ("call", "read", "write"))
    dangling = dangling_uses(base, head, paths, changed) if base else _NO_USAGES

    reach = sides.head.derived(Reach)
    # A class's own lines are its bases and attributes; its methods are compared by themselves.
    is_class = head.is_kind("class")[definitions]
    attributes = np.flatnonzero(
        head.is_kind("attribute") & np.isin(head.parent, definitions[is_class])
    )
    # An import that fails takes its whole file with it.
    broken = head.owner[dangling.uses[dangling.certain]]
    whole = head.with_inner(np.union1d(definitions[~is_class], broken))
    goals = np.unique(np.concatenate([definitions, attributes, whole]))
    leads = Usages(np.append(used.uses, dangling.uses), np.append(used.certain, dangling.certain))
    tests, _, every = sides.head.derived(Closeness).rank(named, goals, leads, slice(limit))
    tested = _tested(head, reach)[definitions[: len(present)]]
    matches = _text_matches(head, changed, dangling)
    return Impact(
        base=_commit(sides.base),
        head=_commit(sides.head),
        files=tuple(paths),
        changed=tuple(changed),
        affected=usages.references(head, usages.in_order(head, used)),
        tests=tests,
        total_tests=len(every),
        test_files=tuple(head.files[file].path for file in np.unique(head.file_of[every])),
        untested=tuple(
            change
            for change, reached in zip(present, tested, strict=True)
            if not reached and role_of(change.path) != "test" and change.name != "__all__"
        ),
        dangling=usages.references(head, usages.in_order(head, dangling)),
        new_cycles=_new_cycles(sides) if paths else (),
        warnings=(*head.warnings, *_unread_changes(head, paths), *matches.warnings(sides.head)),
        text_matches=matches.shown(limit),
        total_text_matches=len(matches.found),
    )


def _text_matches(head: Tables, changed: list[Change], dangling: Usages) -> Matches:
    """Any mention of a name that is gone, and those of a changed name in unread code."""
    old = {bare(one.was.partition("::")[2]) for one in changed if one.was}
    old |= {bare(one.name) for one in changed if one.change == "removed" and one.kind != "test"}
    old -= {bare(one.name) for one in changed if one.change in ("added", "renamed")}  # moved
    modified = {bare(one.name) for one in changed if one.change == "modified"} - old
    gone = text_matches.unaccounted(head, old, dangling.uses)
    unread = text_matches.unaccounted(head, modified, dangling.uses, unread_only=True)
    return Matches.of([*gone.found, *(m for m in unread.found if m.kind in UNREAD_CODE)])


def _unread_changes(head: Tables, paths: list[str]) -> Iterator[str]:
    files = head.snapshot.files
    if unread := [path for path in paths if path in files and files[path].language == "text"]:
        yield f"No effects are listed for files with no grammar: {text_matches.some(unread)}"


def _commit(snapshot: Snapshot | None) -> str | None:
    return snapshot.commit if snapshot and not snapshot.edited else None


def _indexes(tables: Tables, changes: list[Change]) -> Indexes:
    """One definition for each change; then the other overloads, since changes go by name."""
    named: dict[tuple[str, str], list[int]] = {}
    for path in {change.path for change in changes}:
        file = tables.index_of[path]
        for index in range(*tables.first_definition[file : file + 2]):
            named.setdefault((path, tables.name(index)), []).append(index)
    found = [named[change.path, change.name] for change in changes]
    ordered = [first for first, *_ in found] + [one for _, *others in found for one in others]
    return tables.stands_for[np.array(ordered, np.int64)]


def _tested(tables: Tables, reach: Reach) -> Mask:
    """The definitions that a test reaches, or may: tested code has their name, or they hold it."""
    targets = np.unique(tables.target_of[reach.tested[tables.owner]])
    open_names = targets[tables.target_is(linker.MEMBER, linker.GLOBAL, linker.FOREIGN)[targets]]
    tested = reach.tested | np.isin(tables.definitions["word"], tables.targets["key"][open_names])
    tested[tables.parent[reach.tested]] = True
    tested[tables.first_definition[tables.file_of[reach.tested]]] = True
    # A file without definitions, such as an `__init__` of imports, has nothing to be reached.
    tested[tables.first_definition[:-1][np.diff(tables.first_definition) == 1]] = True
    return tested


def _new_cycles(sides: Sides) -> tuple[Cycle, ...]:
    """Cycles that are new or larger, or that now run at import time and did not before."""
    order = get_args(When).index
    before = [
        (order(cycle.when), {edge.path for edge in cycle.edges})
        for cycle in (sides.base.derived(find_cycles) if sides.base else ())
    ]
    return tuple(
        cycle
        for cycle in sides.head.derived(find_cycles)
        if not any(
            when <= order(cycle.when) and paths.issuperset(edge.path for edge in cycle.edges)
            for when, paths in before
        )
    )
