"""Adds the callers, callees and attribute writes of the lines that a question points at."""

from codecite.graph.drift import find_drift
from codecite.graph.drift.records import Drift
from codecite.ingest.roles import role_of
from codecite.lookup.context import WINDOW, Location, LookupContext, cite
from codecite.markup import code, prose
from codecite.records import Fact, Symbol
from codecite.store.snapshot import Snapshot

_MOST_DEFINITIONS = 3
_MOST_ATTRIBUTES = 4
_MOST_WRITES = 2  # of each attribute
_MOST_CALLERS = 5
_MOST_CALLEES = 3


def pin_surroundings(place: Location, lookup: LookupContext) -> None:
    """Pin where the attributes that it reads are set, and who calls it. Report its stale docs."""
    snapshot, path, start, end = place
    symbols = definitions_at(place)[:_MOST_DEFINITIONS]
    first = min([start, *(symbol.start_line for symbol in symbols)])
    last = max([end, *(symbol.end_line for symbol in symbols)])
    if drifts := [d for d in find_drift(snapshot, path).findings if first <= d.line <= last]:
        report_drift(snapshot, drifts, lookup)

    graph = lookup.graph(snapshot)
    links = [link for link in graph.outgoing(path) if first <= link.line <= last]
    links.sort(key=lambda link: max(start - link.line, link.line - end, 0))
    read = (link.target for link in links if link.role == "read")
    state = [target for target in read if target and target.kind in ("attribute", "variable")]
    in_test = role_of(path) == "test"
    for attribute in list(dict.fromkeys(state))[:_MOST_ATTRIBUTES]:
        # What a test sets up says nothing of the value that the product sees.
        writes = graph.writes(attribute).references
        for write in [w for w in writes if in_test or role_of(w.path) != "test"][:_MOST_WRITES]:
            lookup.pin_definition(snapshot, write.path, write.line)
    for symbol in symbols:
        for call in graph.callers(symbol, limit=_MOST_CALLERS).references:
            lookup.pin_around(Location(snapshot, call.path, call.line, call.line))
    pin_callees(place, lookup)


def pin_callees(place: Location, lookup: LookupContext) -> None:
    """The repository's functions that these lines call, the last call first."""
    snapshot, path, start, end = place
    calls = [link for link in lookup.graph(snapshot).outgoing(path) if link.role == "call"]
    targets = (call.target for call in reversed(calls) if start <= call.line <= end)
    for target in list(dict.fromkeys(filter(None, targets)))[:_MOST_CALLEES]:
        lookup.pin_definition(snapshot, target.path, target.line, WINDOW // 2)


def definitions_at(place: Location) -> list[Symbol]:
    """The function that holds the lines, or else the definitions that start in them."""
    snapshot, path, start, end = place
    around = snapshot.enclosing(path, start, end)
    if around and around.kind in ("function", "method"):
        return [around]
    inside = [symbol for symbol in snapshot.symbols(path) if start <= symbol.line <= end]
    return [symbol for symbol in inside or filter(None, [around]) if symbol.kind != "section"]


def report_drift(snapshot: Snapshot, drifts: list[Drift], lookup: LookupContext) -> None:
    facts = []
    for drift in drifts:
        places = [(drift.path, drift.line), *((seen.path, seen.line) for seen in drift.evidence)]
        spans = (span for path, line in places for span in cite(snapshot, path, line))
        facts.append(Fact(f"{code(drift.symbol)}: {prose(drift.message)}", tuple(spans)))
    title = lookup.t("Annotations and docs that the code contradicts: {count}", count=len(drifts))
    nothing = lookup.t("Syntax shows none. What a comment says of behaviour is not checked.")
    lookup.report(snapshot, title, facts or [Fact(nothing)])
