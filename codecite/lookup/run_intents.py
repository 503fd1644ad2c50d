"""Each request that a question makes, handed to the code that computes its answer."""

from collections.abc import Callable
from contextlib import suppress

from codecite.errors import NotFound
from codecite.graph.drift import find_drift
from codecite.lookup import graph_findings, history, test_examples
from codecite.lookup.context import Location, LookupContext
from codecite.lookup.glossary import translate
from codecite.lookup.intents import THIS, Intent
from codecite.lookup.neighbors import report_drift
from codecite.lookup.subjects import Subject, mentioned, subjects_of
from codecite.store.snapshot import Snapshot

_PINNED_DRIFTS = 6
_GUIDE_LINES = 14
_ABOUT_A_SUBJECT: dict[str, tuple[Callable[[Subject, LookupContext], None], ...]] = {
    "usages": (graph_findings.list_usages,),
    "callers": (graph_findings.list_callers,),
    "callees": (graph_findings.list_callees,),
    "writes": (graph_findings.list_writes,),
    "subclasses": (graph_findings.list_subclasses,),
    "tests": (graph_findings.list_tests,),
    "breaks": (graph_findings.list_usages, graph_findings.list_tests),
    "new_test": (test_examples.show_test_pattern,),
    "history": (history.list_history,),
}
# The wording of each key also fits the kinds beside it, which were not meant.
_HIDES: dict[str, tuple[str, ...]] = {
    "new_test": ("tests",),
    "tests": ("callers", "usages"),
    "overview": ("tour",),
}


def run_intents(requests: list[Intent], text: str, lookup: LookupContext) -> None:
    hidden = {kind for request in requests for kind in _HIDES.get(request.kind, ())}
    for request in requests:
        if request.kind not in hidden:
            with lookup.attempt(f"The {request.kind.replace('_', ' ')} could not be worked out"):
                _meet(request, text, lookup)


def _meet(request: Intent, text: str, lookup: LookupContext) -> None:
    kind, names = request.kind, request.names
    if kind == "cycles":
        for snapshot in lookup.analysis.snapshots:
            graph_findings.list_cycles(snapshot, lookup)
    elif kind == "drift":
        _list_drift(text, lookup)
    elif kind in ("overview", "tour"):
        _explain(request, text, lookup)
    elif kind == "chain":
        sources, targets = (subjects_of(name, text, lookup) for name in names)
        for source in sources:
            for target in targets:
                if source.definitions and source.snapshot is target.snapshot:
                    graph_findings.list_chain(source, target, lookup)
    elif "all" in request.details:
        for snapshot in lookup.analysis.snapshots:
            history.list_commits(snapshot, None, lookup)
    else:
        for subject in subjects_of(names[0] if names else None, text, lookup):
            for compute in _ABOUT_A_SUBJECT[kind]:
                compute(subject, lookup)


def _list_drift(text: str, lookup: LookupContext) -> None:
    subjects = subjects_of(None, text, lookup) if lookup.places else mentioned(text, lookup)
    for snapshot in [subject.snapshot for subject in subjects] or lookup.analysis.snapshots:
        drifts = [] if subjects else list(find_drift(snapshot).findings)
        for subject in (subject for subject in subjects if subject.snapshot is snapshot):
            for defined in subject.definitions:
                found = find_drift(snapshot, defined.path).findings
                inside = f"{defined.name}." if defined.name else ""
                drifts += [drift for drift in found if f"{drift.symbol}.".startswith(inside)]
                lookup.pin_definition(snapshot, defined.path, defined.line)
        drifts = [drift for drift in drifts if lookup.query.admits(snapshot.file(drift.path))]
        report_drift(snapshot, list(dict.fromkeys(drifts)), lookup)
        for drift in drifts[:_PINNED_DRIFTS]:
            lookup.pin_around(Location(snapshot, drift.path, drift.line, drift.line))


def _explain(request: Intent, text: str, lookup: LookupContext) -> None:
    targets: list[tuple[Snapshot, str | None]]
    topic = request.details.get("topic", "").strip()
    if request.kind == "overview":
        targets = [(snapshot, None) for snapshot in lookup.analysis.snapshots]
    elif request.names or topic.lower() in (THIS, "it", "that"):
        subjects = subjects_of(next(iter(request.names), None), text, lookup)
        targets = [(subject.snapshot, subject.key) for subject in subjects if subject.definitions]
    else:
        english = topic if topic.isascii() else translate(topic, first_sense=True)
        named = " ".join(word.strip("`") for word in (topic, english)[bool(english)].split())
        targets = [(snapshot, named) for snapshot in lookup.analysis.snapshots]

    for snapshot, target in targets:
        with suppress(NotFound):  # the topic is no part of the code, so the search answers
            findings = lookup.describe(lookup.graph(snapshot), target, lookup.t.lang)
            for finding in findings:
                lookup.report(snapshot, finding.title, finding.facts)
            # "Give me an overview" has no word to rank by, so what the guide cites is the context.
            spans = (span for finding in findings for fact in finding.facts for span in fact.spans)
            for span in spans:
                lookup.pin_definition(snapshot, span.path, span.start_line, _GUIDE_LINES)
