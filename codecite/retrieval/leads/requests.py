"""Each request that a question makes, handed to the code that computes its answer."""

from collections.abc import Callable
from contextlib import suppress

from codecite.errors import NotFound
from codecite.graph.drift import find_drift
from codecite.retrieval.leads import listings, past, patterns
from codecite.retrieval.leads.glossary import translate
from codecite.retrieval.leads.intents import THIS, Request
from codecite.retrieval.leads.subjects import Subject, mentioned, subjects_of
from codecite.retrieval.leads.surroundings import report_drift
from codecite.retrieval.leads.trail import Place, Trail
from codecite.store.snapshot import Snapshot

_PINNED_DRIFTS = 6
_GUIDE_LINES = 14
_ABOUT_A_SUBJECT: dict[str, tuple[Callable[[Subject, Trail], None], ...]] = {
    "usages": (listings.list_usages,),
    "callers": (listings.list_callers,),
    "callees": (listings.list_callees,),
    "writes": (listings.list_writes,),
    "subclasses": (listings.list_subclasses,),
    "tests": (listings.list_tests,),
    "breaks": (listings.list_usages, listings.list_tests),
    "new_test": (patterns.show_test_pattern,),
    "history": (past.list_history,),
}
# The wording of each key also fits the kinds beside it, which were not meant.
_HIDES: dict[str, tuple[str, ...]] = {
    "new_test": ("tests",),
    "tests": ("callers", "usages"),
    "overview": ("tour",),
}


def meet(requests: list[Request], text: str, trail: Trail) -> None:
    hidden = {kind for request in requests for kind in _HIDES.get(request.kind, ())}
    for request in requests:
        if request.kind not in hidden:
            with trail.attempt(f"The {request.kind.replace('_', ' ')} could not be worked out"):
                _meet(request, text, trail)


def _meet(request: Request, text: str, trail: Trail) -> None:
    kind, names = request.kind, request.names
    if kind == "cycles":
        for snapshot in trail.leads.snapshots:
            listings.list_cycles(snapshot, trail)
    elif kind == "drift":
        _list_drift(text, trail)
    elif kind in ("overview", "tour"):
        _explain(request, text, trail)
    elif kind == "chain":
        sources, targets = (subjects_of(name, text, trail) for name in names)
        for source in sources:
            for target in targets:
                if source.definitions and source.snapshot is target.snapshot:
                    listings.list_chain(source, target, trail)
    elif "all" in request.details:
        for snapshot in trail.leads.snapshots:
            past.list_commits(snapshot, None, trail)
    else:
        for subject in subjects_of(names[0] if names else None, text, trail):
            for compute in _ABOUT_A_SUBJECT[kind]:
                compute(subject, trail)


def _list_drift(text: str, trail: Trail) -> None:
    subjects = subjects_of(None, text, trail) if trail.places else mentioned(text, trail)
    for snapshot in [subject.snapshot for subject in subjects] or trail.leads.snapshots:
        drifts = [] if subjects else list(find_drift(snapshot).findings)
        for subject in (subject for subject in subjects if subject.snapshot is snapshot):
            for defined in subject.definitions:
                found = find_drift(snapshot, defined.path).findings
                inside = f"{defined.name}." if defined.name else ""
                drifts += [drift for drift in found if f"{drift.symbol}.".startswith(inside)]
                trail.pin_definition(snapshot, defined.path, defined.line)
        drifts = [drift for drift in drifts if trail.query.admits(snapshot.file(drift.path))]
        report_drift(snapshot, list(dict.fromkeys(drifts)), trail)
        for drift in drifts[:_PINNED_DRIFTS]:
            trail.pin_around(Place(snapshot, drift.path, drift.line, drift.line))


def _explain(request: Request, text: str, trail: Trail) -> None:
    targets: list[tuple[Snapshot, str | None]]
    topic = request.details.get("topic", "").strip()
    if request.kind == "overview":
        targets = [(snapshot, None) for snapshot in trail.leads.snapshots]
    elif request.names or topic.lower() in (THIS, "it", "that"):
        subjects = subjects_of(next(iter(request.names), None), text, trail)
        targets = [(subject.snapshot, subject.key) for subject in subjects if subject.definitions]
    else:
        english = topic if topic.isascii() else translate(topic, first_sense=True)
        named = " ".join(word.strip("`") for word in (topic, english)[bool(english)].split())
        targets = [(snapshot, named) for snapshot in trail.leads.snapshots]

    from codecite.report.guide import Guide

    for snapshot, target in targets:
        with suppress(NotFound):  # the topic is no part of the code, so the search answers
            guide = Guide(trail.graph(snapshot), lambda: None)
            findings = guide.findings(target, lang="zh" if trail.chinese else "en")
            for finding in findings:
                trail.report(snapshot, finding.title, finding.facts)
            # "Give me an overview" has no word to rank by, so what the guide cites is the context.
            spans = (span for finding in findings for fact in finding.facts for span in fact.spans)
            for span in spans:
                trail.pin_definition(snapshot, span.path, span.start_line, _GUIDE_LINES)
