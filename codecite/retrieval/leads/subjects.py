"""What a request is about: a name in it, the lines that it links to, or an earlier turn's name."""

from typing import NamedTuple

from codecite.graph.records import Definition
from codecite.retrieval.leads.intents import THIS, Name, as_name, tokens
from codecite.retrieval.leads.languages import spaced
from codecite.retrieval.leads.names import mend, occurs
from codecite.retrieval.leads.paths import named_files
from codecite.retrieval.leads.surroundings import definitions_at
from codecite.retrieval.leads.trail import Place, Trail
from codecite.store.snapshot import Snapshot

_MOST_MENTIONED = 8
_TURNS_BACK = 3


class Subject(NamedTuple):
    snapshot: Snapshot
    key: str
    """How the graph is asked for it."""
    label: str
    definitions: tuple[Definition, ...]
    """Empty for a name from outside the repository, and for a file that is not code."""
    place: Place | None = None
    """The lines or the file, where the question pointed at them."""


def subjects_of(name: Name | None, text: str, trail: Trail) -> list[Subject]:
    """One for each repository that has it. With no name, whatever the question is about."""
    if name and name.text != THIS:
        return _named(name, trail) or _mended(name, trail)
    if trail.places:
        return [_at(trail.places[0], trail)]
    earlier = [turn.content for turn in trail.query.history if turn.role == "user"]
    for passage in (text, *reversed(earlier[-_TURNS_BACK:])):
        if found := mentioned(passage, trail):
            return found
    return []


def mentioned(text: str, trail: Trail) -> list[Subject]:
    """The first name of the repository's that `text` writes as code."""
    names = (name for name in map(as_name, tokens(spaced(text[:2000]))) if name.marked)
    for name in list(dict.fromkeys(names))[:_MOST_MENTIONED]:
        if found := [s for s in _named(name, trail) if s.definitions or s.place]:
            return found
    return []


def _named(name: Name, trail: Trail) -> list[Subject]:
    if not name.text.strip(".:"):
        return []
    if "." in name.text and (files := named_files(trail.leads.snapshots, name.text)):
        snapshot, path = files[0].snapshot, files[0].path
        whole = Place(snapshot, path, 1, len(snapshot.lines(path)))
        return [Subject(snapshot, path, path, trail.graph(snapshot).find(path), whole)]
    subjects = []
    for snapshot in trail.leads.snapshots:
        graph, key = trail.graph(snapshot), name.text
        definitions = graph.find(key)
        if not definitions and name.marked and not graph.refs(key, limit=1).total:
            # People write the receiver as they saw it: `self.size`, `ctx.world_size`.
            receiver, _, key = key.rpartition(".")
            if not (receiver.islower() and key and (definitions := graph.find(key))):
                continue
        if definitions or name.marked:
            subjects.append(Subject(snapshot, key, key, definitions))
    return subjects


def _mended(name: Name, trail: Trail) -> list[Subject]:
    """For what the question's own check passes over: `get_rank` for `get_ranks`, or a bare word."""
    known = any(occurs(name.text, snapshot) for snapshot in trail.leads.snapshots)
    meant = mend(name.text, trail) if name.marked == known and name.text.isidentifier() else None
    return _named(Name(meant, True), trail) if meant else []


def _at(place: Place, trail: Trail) -> Subject:
    snapshot, path = place.snapshot, place.path
    whole = place.start == 1 and place.end == len(snapshot.lines(path))
    symbols = definitions_at(place)
    if not symbols or (whole and len(symbols) > 1):
        return Subject(snapshot, path, path, trail.graph(snapshot).find(path), place)
    key = f"{path}::{symbols[0].name}"
    return Subject(snapshot, key, symbols[0].name, trail.graph(snapshot).find(key), place)
