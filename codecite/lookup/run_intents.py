"""Computes the list for each request that intents.py recognised, such as callers or tests."""

from collections.abc import Callable
from contextlib import suppress

from codecite.errors import NotFound
from codecite.graph.drift import find_drift
from codecite.lookup import graph_findings, history, test_examples
from codecite.lookup.context import Location, LookupContext
from codecite.lookup.glossary import translate
from codecite.lookup.identifiers import occurs
from codecite.lookup.intents import THIS, Intent
from codecite.lookup.neighbors import report_drift
from codecite.lookup.owners import owners_of, paths_called
from codecite.lookup.subjects import Subject, mentioned, subjects_of
from codecite.markup import code
from codecite.records import Finding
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


def run_intents(intents: list[Intent], text: str, lookup: LookupContext) -> None:
    for intent in intents:
        with lookup.attempt(f"The {intent.kind.replace('_', ' ')} could not be worked out"):
            _run(intent, text, lookup)


def warn_of_sample(text: str, lookup: LookupContext) -> None:
    """For a question that expects a list and gets none, lest the search's hits pass for one."""
    for subject in mentioned(text, lookup)[:1]:
        lookup.warn(
            lookup.t(
                'These are the best matches, not a complete list. For one, ask "where is {name} '
                'used?", "who calls {name}?" or "which tests cover {name}?"',
                name=code(subject.label),
            )
        )


def _run(intent: Intent, text: str, lookup: LookupContext) -> None:
    kind, names = intent.kind, intent.names
    if kind == "cycles":
        for snapshot in lookup.analysis.snapshots:
            graph_findings.list_cycles(snapshot, lookup)
    elif kind == "commits":
        for snapshot in lookup.analysis.snapshots:
            history.list_commits(snapshot, None, lookup)
    elif kind == "why_changed":
        history.list_reasons(intent.clause, lookup)
    elif kind == "owners":
        _list_owners(intent, text, lookup)
    elif kind == "drift":
        _list_drift(text, lookup)
    elif kind in ("overview", "entry_points", "tour"):
        _explain(intent, text, lookup)
    elif kind == "chain":
        sources, targets = (subjects_of(name, text, lookup) for name in names)
        for source in sources:
            for target in targets:
                if source.definitions and source.snapshot is target.snapshot:
                    graph_findings.list_chain(source, target, lookup)
    else:
        _list_about_subject(intent, text, lookup)


def _list_about_subject(intent: Intent, text: str, lookup: LookupContext) -> None:
    name = next(iter(intent.names), None)
    reported = len(lookup.analysis.findings)
    for subject in subjects_of(name, text, lookup):
        for compute in _ABOUT_A_SUBJECT[intent.kind]:
            compute(subject, lookup)
    if len(lookup.analysis.findings) > reported or not name or name.text == THIS:
        return
    if intent.kind == "history" and not name.marked:  # "when did redirects change?"
        history.list_reasons(intent.clause, lookup)
    elif intent.kind != "new_test" and any(occurs(name.text, s) for s in lookup.analysis.snapshots):
        lookup.warn(
            lookup.t(
                "No such list could be computed for {name}, so these are the best matches, not a "
                "complete list",
                name=code(name.text),
            )
        )


def _list_owners(intent: Intent, text: str, lookup: LookupContext) -> None:
    name = next(iter(intent.names), None)
    snapshots = lookup.analysis.snapshots
    if name is None:
        targets = [(snapshot, "") for snapshot in snapshots]
    else:
        called = name.text if name.text.isascii() else translate(name.text, first_sense=True)
        targets = [(s, path) for s in snapshots for path in paths_called(s, called)]
    for subject in subjects_of(name, text, lookup) if not targets and name and name.marked else ():
        files = [subject.place.path] if subject.place else [d.path for d in subject.definitions]
        targets += [(subject.snapshot, path) for path in files[:1]]
    for snapshot, path in targets:
        lookup.add(snapshot, owners_of(snapshot, path, lookup.t))
        lookup.analysis.hints += f" {path}"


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


def _explain(intent: Intent, text: str, lookup: LookupContext) -> None:
    targets: list[tuple[Snapshot, str | None]]
    if intent.kind != "tour":
        targets = [(snapshot, None) for snapshot in lookup.analysis.snapshots]
    elif (name := intent.names[0]).marked:
        subjects = subjects_of(name, text, lookup)
        targets = [(subject.snapshot, subject.key) for subject in subjects if subject.definitions]
    else:
        english = name.text if name.text.isascii() else translate(name.text, first_sense=True)
        targets = [(snapshot, english or name.text) for snapshot in lookup.analysis.snapshots]

    for snapshot, target in targets:
        with suppress(NotFound):  # the topic is no part of the code, so the search answers
            findings = lookup.describe(lookup.graph(snapshot), target, lookup.t.lang)
            if intent.kind == "entry_points":
                findings = _entry_points(findings, lookup)
            for finding in findings:
                lookup.report(snapshot, finding.title, finding.facts, background=True)
            # "Give me an overview" has no word to rank by, so what the guide cites is the context.
            spans = (span for finding in findings for fact in finding.facts for span in fact.spans)
            for span in spans:
                lookup.pin_definition(snapshot, span.path, span.start_line, _GUIDE_LINES)


def _entry_points(overview: tuple[Finding, ...], lookup: LookupContext) -> tuple[Finding, ...]:
    """The overview's programs and main interface, or all of it where it has neither."""
    titles = lookup.t("Entry points"), lookup.t("Main interface")
    return tuple(finding for finding in overview if finding.title.startswith(titles)) or overview
