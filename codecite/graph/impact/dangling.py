"""The uses that a change leaves behind, of definitions that it removed or renamed."""

from collections.abc import Iterator

import numpy as np

from codecite.graph import linker, usages
from codecite.graph.facts import Use, bare
from codecite.graph.packed_references import Flag
from codecite.graph.records import Change
from codecite.graph.tables import Indexes, Mask, Tables
from codecite.graph.usages import Usages


def dangling_uses(base: Tables, head: Tables, paths: list[str], changed: list[Change]) -> Usages:
    """Uses that now lead nowhere, of names that the changed files defined or passed on.

    One is resolved if the same code was proven to mean the lost definition before.
    """
    touched = np.zeros(len(base.files), bool)
    touched[[base.index_of[path] for path in paths if path in base.index_of]] = True
    gone = touched[base.file_of] & ~_remaining(base, head)
    imports = base.uses_of_kind(Use.IMPORT)
    passed_on = base.meant[base.target_of[imports[touched[base.use_file[imports]]]]]
    lost = np.union1d(np.flatnonzero(gone), passed_on[passed_on >= 0])
    words = base.definitions["word"]

    before = usages.usages_of(base, lost)
    proven = before.uses[before.certain & ~base.flagged(Flag.IMPLIED)[base.target_of[before.uses]]]
    meant = set(_by_owner(base, proven, words[base.meant[base.target_of[proven]]]))
    were_open = set(_by_text(base, _open_uses(base, words[lost], meant)))

    uses = np.flatnonzero(_is_open(head, words[lost]))
    targets = head.target_of[uses]
    keys = head.targets["key"][targets]
    suspects = _open_uses(head, words[lost], meant)
    newly = [text not in were_open for text in _by_text(head, suspects)]
    certain = np.isin(uses, suspects[np.array(newly, bool)])
    # An edited file may have gone over to a library's name on purpose.
    outside = head.target_is(linker.EXTERNAL, linker.FOREIGN)[targets]
    edited = np.isin(head.use_file[uses], [head.index_of[p] for p in paths if p in head.index_of])
    gone_over = certain & outside & edited
    certain &= ~gone_over
    # Any other open use of a lost name may be broken too, unless the definition only moved.
    fresh = ~np.isin(head.definitions["key"], base.definitions["key"])
    vanished = gone & ~np.isin(_identity(base), _identity(head)[fresh])
    is_member = head.target_is(linker.MEMBER)[targets]
    was_member = np.isin(keys, words[vanished & base.is_member])
    possible = np.isin(keys, words[vanished & base.is_global]) | (
        was_member & (is_member | ~np.isin(keys, head.definitions["word"]))
    )
    # A lost method is taken for one of the standard type that its own is built on.
    possible = (possible & ~outside) | (gone_over & was_member)
    uses, certain = Usages(uses, certain).only(certain | possible)
    bodies = words[vanished & base.is_global & ~base.is_kind("declaration")]
    bodiless = head.is_loose_prototype & np.isin(head.definitions["word"], bodies)
    diverted = np.union1d(
        _diverted(base, head, np.flatnonzero(vanished), changed),
        _uses_of(head, np.flatnonzero(bodiless)),
    )
    return Usages(np.append(uses, diverted), np.append(certain, np.zeros(len(diverted), bool)))


def _identity(tables: Tables) -> Indexes:
    """What a definition keeps when it moves. A class does not live on in its constructor."""
    identity: Indexes = tables.definitions["word"] ^ tables.is_kind("class")
    return identity


def _remaining(base: Tables, head: Tables) -> Mask:
    """The definitions that are still there. A prototype does not make up for a function."""
    keys, kept = base.definitions["key"], head.definitions["key"]
    with_body = np.isin(keys, kept[~head.is_kind("declaration")])
    return with_body | (base.is_kind("declaration") & np.isin(keys, kept))


def _diverted(base: Tables, head: Tables, vanished: Indexes, changed: list[Change]) -> Indexes:
    """Unedited uses that could mean a vanished definition, and now lead to a namesake.

    That may be another overload, one for another platform, or an inherited method. Where an
    override was removed and not renamed, the inherited one is meant to take its place.
    """
    renamed = {one.was for one in changed if one.change == "renamed"}
    before = set()
    for _, line, meant in _leading_to(base, vanished):
        name = base.name(meant)
        before.add((line, bare(name) if f"{base.path(meant)}::{name}" in renamed else name))
    namesakes = np.isin(head.definitions["word"], base.definitions["word"][vanished])
    found = [
        use
        for use, line, meant in _leading_to(head, np.flatnonzero(namesakes))
        if not before.isdisjoint(((line, head.name(meant)), (line, bare(head.name(meant)))))
    ]
    return np.array(found, np.int64)


def _leading_to(tables: Tables, definitions: Indexes) -> Iterator[tuple[int, tuple[str, str], int]]:
    """The uses of these definitions, each with its file and its line's text, and what it means."""
    uses = _uses_of(tables, definitions)
    lines = ((path, text) for path, text, _ in _by_text(tables, uses))
    return zip(uses.tolist(), lines, tables.meant[tables.target_of[uses]].tolist(), strict=True)


def _uses_of(tables: Tables, definitions: Indexes) -> Indexes:
    uses = np.flatnonzero(np.isin(tables.meant, definitions)[tables.target_of])
    return usages.with_roles(tables, _doubted(uses), ("import", "call", "read", "write")).uses


def _doubted(uses: Indexes) -> Usages:
    return Usages(uses, np.zeros(len(uses), bool))


def _is_open(tables: Tables, words: Indexes) -> Mask:
    """The uses of these bare names that lead to no definition."""
    targets: Mask = (tables.meant < 0) & np.isin(tables.targets["key"], words)
    return targets[tables.target_of] & (tables.uses["use"] < Use.OVERRIDES)


def _open_uses(tables: Tables, words: Indexes, wanted: set[tuple[int, int]]) -> Indexes:
    uses = np.flatnonzero(_is_open(tables, words))
    pairs = _by_owner(tables, uses, tables.targets["key"][tables.target_of[uses]])
    return np.compress([pair in wanted for pair in pairs], uses)


def _by_owner(tables: Tables, uses: Indexes, words: Indexes) -> list[tuple[int, int]]:
    owners = tables.definitions["key"][tables.owner[uses]]
    return list(zip(owners.tolist(), words.tolist(), strict=True))


def _by_text(tables: Tables, uses: Indexes) -> list[tuple[str, str, str]]:
    """Uses, in a form that stays the same when lines move."""
    found = usages.references(tables, _doubted(uses))
    return [(one.path, one.text, one.target) for one in found]
