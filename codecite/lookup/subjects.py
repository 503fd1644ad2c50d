"""Finds the symbol that a request is about, including what "it" means in "who calls it?"."""

from typing import NamedTuple

from codecite.graph.records import Definition, References
from codecite.human_language import spaced
from codecite.lookup.context import Location, LookupContext
from codecite.lookup.identifiers import correct_name, occurs
from codecite.lookup.intents import THIS, AskedName, as_name, tokens
from codecite.lookup.neighbors import definitions_at
from codecite.lookup.paths import named_files
from codecite.store.snapshot import Snapshot

_MOST_MENTIONED = 8
_TURNS_BACK = 3


class Subject(NamedTuple):
    snapshot: Snapshot
    key: str
    """The name to look up in the graph."""
    label: str
    definitions: tuple[Definition, ...]
    """Empty for a name from outside the repository, and for a file that is not code."""
    place: Location | None = None
    """The lines or the file, where the question pointed at them."""


def subjects_of(name: AskedName | None, text: str, lookup: LookupContext) -> list[Subject]:
    """One for each repository that has `name`. A pronoun means linked lines or an earlier name."""
    if name and name.text != THIS:
        return _named(name, lookup) or _corrected(name, lookup)
    if lookup.places:
        return [_at(lookup.places[0], lookup)]
    earlier = [turn.content for turn in lookup.query.history if turn.role == "user"]
    for passage in (text, *reversed(earlier[-_TURNS_BACK:])):
        if found := mentioned(passage, lookup):
            return found
    return []


def mentioned(text: str, lookup: LookupContext) -> list[Subject]:
    """The first name of the repository's that `text` writes as code."""
    names = (name for name in map(as_name, tokens(spaced(text[:2000]))) if name.marked)
    for name in list(dict.fromkeys(names))[:_MOST_MENTIONED]:
        if found := [s for s in _named(name, lookup) if s.definitions or s.place]:
            return found
    return []


def _named(name: AskedName, lookup: LookupContext) -> list[Subject]:
    if not name.text.strip(".:"):
        return []
    if "." in name.text and (files := named_files(lookup.analysis.snapshots, name.text)):
        snapshot, path = files[0].snapshot, files[0].path
        whole = Location(snapshot, path, 1, len(snapshot.lines(path)))
        return [Subject(snapshot, path, path, lookup.graph(snapshot).find(path), whole)]
    subjects = []
    for snapshot in lookup.analysis.snapshots:
        graph, key = lookup.graph(snapshot), name.text
        definitions = graph.find(key)
        if not definitions and name.marked and not _is_used(graph.refs(key, limit=1)):
            # People write the receiver as they saw it: `self.size`, `ctx.world_size`.
            receiver, _, key = key.rpartition(".")
            if not (receiver.islower() and key and (definitions := graph.find(key))):
                continue
        if definitions or name.marked:
            subjects.append(Subject(snapshot, key, key, definitions))
    return subjects


def _is_used(found: References) -> bool:
    return bool(found.total) or any(m.kind in ("skipped", "unparsed") for m in found.text_matches)


def _corrected(name: AskedName, lookup: LookupContext) -> list[Subject]:
    """Typos that `correct_identifiers` misses: `get_rank` for `get_ranks`, or a plain word."""
    known = any(occurs(name.text, snapshot) for snapshot in lookup.analysis.snapshots)
    meant = (
        correct_name(name.text, lookup)
        if name.marked == known and name.text.isidentifier()
        else None
    )
    return _named(AskedName(meant, True), lookup) if meant else []


def _at(place: Location, lookup: LookupContext) -> Subject:
    snapshot, path = place.snapshot, place.path
    whole = place.start == 1 and place.end == len(snapshot.lines(path))
    symbols = definitions_at(place)
    if not symbols or (whole and len(symbols) > 1):
        return Subject(snapshot, path, path, lookup.graph(snapshot).find(path), place)
    key = f"{path}::{symbols[0].name}"
    return Subject(snapshot, key, symbols[0].name, lookup.graph(snapshot).find(key), place)
