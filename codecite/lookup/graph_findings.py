"""Turns the code graph's lists, such as callers or tests, into findings with cited lines."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from codecite.graph.records import (
    UNKNOWN_NAME,
    Cycle,
    Definition,
    ReachingTest,
    ReachingTests,
    Reference,
    References,
)
from codecite.ingest.roles import role_of
from codecite.lookup.context import WINDOW, Location, LookupContext, cite
from codecite.lookup.neighbors import pin_callees
from codecite.lookup.subjects import Subject
from codecite.lookup.text_findings import list_text_matches, quote, report_matches, rest
from codecite.markup import code
from codecite.records import Fact, Span
from codecite.store.snapshot import Snapshot

MOST_LISTED = 1000
"""A list ends here, with its total and the command that pages through the rest."""
MOST_TESTS = 100
_LINE_BY_LINE = 40  # a longer list has one entry for each file
_MOST_PINNED = 16
_PINNED_LINES = 6 * WINDOW  # shared among the entries of a list


def list_usages(subject: Subject, lookup: LookupContext) -> None:
    found = lookup.graph(subject.snapshot).refs(subject.key, limit=MOST_LISTED)
    _list(subject, found, lookup.t("Usages of {name}", name=code(subject.label)), lookup)


def list_callers(subject: Subject, lookup: LookupContext) -> None:
    if subject.definitions and all(d.kind in ("attribute", "module") for d in subject.definitions):
        list_usages(subject, lookup)
        return
    found = lookup.graph(subject.snapshot).callers(subject.key, limit=MOST_LISTED)
    _list(subject, found, lookup.t("Callers of {name}", name=code(subject.label)), lookup)


def list_callees(subject: Subject, lookup: LookupContext) -> None:
    if not subject.definitions:
        return
    snapshot, graph = subject.snapshot, lookup.graph(subject.snapshot)
    calls: dict[tuple[str, str], list[Span]] = defaultdict(list)
    for call in graph.callees(subject.key).references:
        calls[call.target, call.certainty] += cite(snapshot, call.path, call.line)
    facts = [
        Fact(code(target) + _doubt(certainty, lookup), tuple(dict.fromkeys(spans)))
        for (target, certainty), spans in calls.items()
    ]
    title = lookup.t("Called by {name}", name=code(subject.label))
    lookup.report(snapshot, f"{title}: {len(facts)}", facts)
    pin_subject(subject, lookup)
    for defined in subject.definitions[:1]:
        pin_callees(Location(snapshot, defined.path, defined.line, defined.end_line), lookup)


def list_writes(subject: Subject, lookup: LookupContext) -> None:
    if any(defined.kind in ("attribute", "variable") for defined in subject.definitions):
        found = lookup.graph(subject.snapshot).writes(subject.key)
        _list(subject, found, lookup.t("Where {name} is set", name=code(subject.label)), lookup)


def list_subclasses(subject: Subject, lookup: LookupContext) -> None:
    if not subject.definitions:
        return
    snapshot, graph = subject.snapshot, lookup.graph(subject.snapshot)
    is_class = any(defined.kind != "method" for defined in subject.definitions)
    found = list(subject.definitions)
    for defined in found:  # the list grows by the subclasses of subclasses
        family = graph.hierarchy(defined)
        heirs = family.subclasses if is_class else family.overridden_by
        found += [heir for heir in heirs if heir not in found and len(found) < MOST_LISTED]
    heirs_found = found[len(subject.definitions) :]
    title = lookup.t("Subclasses of {name}", name=code(subject.label))
    title = title if is_class else lookup.t("Overrides of {name}", name=code(subject.label))
    facts = [_definition_fact(snapshot, heir) for heir in heirs_found]
    lookup.report(snapshot, f"{title}: {len(facts)}", facts)
    unproven = graph.unproven_heirs(found if is_class else subject.definitions)
    report_matches(snapshot, unproven, len(unproven), f"refs {subject.key}", lookup)
    for defined in found[:_MOST_PINNED]:
        lookup.pin_definition(snapshot, defined.path, defined.line, WINDOW // 3)


def list_chain(source: Subject, target: Subject, lookup: LookupContext) -> None:
    snapshot = source.snapshot
    hops = lookup.graph(snapshot).chain(source.key, target.key).chain
    facts = [
        Fact(
            f"{code(hop.source)} → {code(hop.target)}{_doubt(hop.certainty, lookup)}",
            cite(snapshot, hop.path, hop.line),
        )
        for hop in hops
    ]
    title = lookup.t(
        "A shortest call chain from {source} to {target}",
        source=code(source.label),
        target=code(target.label),
    )
    none = Fact(lookup.t("The graph shows none."))
    lookup.report(snapshot, title, facts or [none])
    for hop in hops:
        lookup.pin_around(Location(snapshot, hop.path, hop.line, hop.line))


def list_tests(subject: Subject, lookup: LookupContext) -> None:
    snapshot = subject.snapshot
    found = lookup.graph(snapshot).tests(subject.key, limit=MOST_TESTS)
    title = lookup.t("Tests that reach {name}", name=code(subject.label))
    facts = facts_of_tests(snapshot, found.tests, lookup)
    facts += rest(found.total - len(found.tests), f"tests {subject.key}", lookup)
    if found.distant:
        text = lookup.t(
            "{count:,} more reach it only by long or doubtful routes.", count=found.distant
        )
        facts.append(Fact(text))
    facts += _undefined(subject, found, lookup)
    lookup.report(snapshot, f"{title}: {found.total}", [*facts, static_reach(lookup)])
    list_text_matches(snapshot, found, f"tests {subject.key}", lookup)
    pin_subject(subject, lookup)
    for test in found.tests[:_MOST_PINNED]:
        lookup.pin_definition(snapshot, test.path, test.line, WINDOW // 2)
        for hop in test.route[-1:]:
            lookup.pin_around(Location(snapshot, hop.path, hop.line, hop.line), WINDOW // 2)


def list_cycles(snapshot: Snapshot, lookup: LookupContext) -> None:
    cycles = lookup.graph(snapshot).cycles().cycles
    urgent = sum(cycle.when == "import" for cycle in cycles)
    title = lookup.t(
        "Import cycles: {count}, of which {urgent} at import time", count=len(cycles), urgent=urgent
    )
    lookup.report(snapshot, title, (cycle_fact(snapshot, cycle, lookup) for cycle in cycles))
    for cycle in cycles[:_MOST_PINNED]:
        for edge in cycle.loop:
            lookup.pin(Location(snapshot, edge.path, edge.line - 3, edge.line + 3))


def cycle_fact(snapshot: Snapshot, cycle: Cycle, lookup: LookupContext) -> Fact:
    loop = " → ".join(map(code, [cycle.loop[0].source, *(edge.target for edge in cycle.loop)]))
    when = {
        "import": lookup.t("Runs at import time"),
        "deferred": lookup.t("Closed only by an import inside a function"),
        "typing": lookup.t("Closed only by an import for type checking"),
    }[cycle.when]
    if cycle.implicit:
        when += lookup.t(", through a package's `__init__`")
    size, edge = len(cycle.modules), code(f"{cycle.break_at.path}:{cycle.break_at.line}")
    text = lookup.t(
        "{when}, among {size} modules: {loop}. An edge to break: {edge}",
        when=when,
        size=size,
        loop=loop,
        edge=edge,
    )
    return Fact(text, tuple(s for e in cycle.loop for s in cite(snapshot, e.path, e.line)))


def reference_facts(
    snapshot: Snapshot, references: Sequence[Reference], lookup: LookupContext
) -> list[Fact]:
    facts = []
    if len(references) <= _LINE_BY_LINE:
        for use in dict.fromkeys(references):
            role = _role(use.role, lookup) + _doubt(use.certainty, lookup)
            within = f" {code(use.within)}" if use.within else ""
            text = f"{code(f'{use.path}:{use.line}')}{within}, {role}: {quote(use.text)}"
            facts.append(Fact(text, cite(snapshot, use.path, use.line)))
        return facts
    for (path, certainty), uses in groupby(references, lambda use: (use.path, use.certainty)):
        lines = list(dict.fromkeys(use.line for use in uses))
        text = f"{code(path)}{_doubt(certainty, lookup)}: {', '.join(map(str, lines))}"
        facts.append(Fact(text, tuple(s for line in lines for s in cite(snapshot, path, line))))
    return facts


def facts_of_tests(
    snapshot: Snapshot, tests: Sequence[ReachingTest], lookup: LookupContext
) -> list[Fact]:
    facts = []
    for test in tests:
        via = " → ".join(map(code, test.via))
        route = lookup.t(", through {via}", via=via) if via else ""
        if not test.route and test.certainty == "possible":
            route = lookup.t(", by its name alone")
        text = f"{code(f'{test.path}::{test.name}')}{route}{_doubt(test.certainty, lookup)}"
        lines = [(test.path, test.line), *((hop.path, hop.line) for hop in test.route[-1:])]
        facts.append(Fact(text, tuple(s for at in lines for s in cite(snapshot, *at))))
    return facts


def static_reach(lookup: LookupContext) -> Fact:
    return Fact(
        lookup.t("This is static reach through the code's references, not measured coverage.")
    )


def pin_subject(subject: Subject, lookup: LookupContext) -> None:
    for defined in subject.definitions[:3]:
        if defined.kind in ("attribute", "variable"):
            lookup.pin(Location(subject.snapshot, defined.path, defined.line - 2, defined.end_line))
        elif defined.kind != "module":
            lookup.pin_definition(subject.snapshot, defined.path, defined.line)


def pin_references(
    snapshot: Snapshot, references: Sequence[Reference], lookup: LookupContext
) -> None:
    """The code around each use, the product's first. The more uses, the fewer lines of each."""
    uses = [use for use in references if use.role not in ("import", "definition")]
    uses.sort(key=lambda use: (use.certainty != "resolved", role_of(use.path) != "source"))
    size = min(WINDOW, max(_PINNED_LINES // max(len(uses), 1), 12))
    for use in uses[:_MOST_PINNED]:
        lookup.pin_around(Location(snapshot, use.path, use.line, use.line), size)


def _list(subject: Subject, found: References, title: str, lookup: LookupContext) -> None:
    snapshot = subject.snapshot
    listed = [use for use in found.references if lookup.query.admits(snapshot.file(use.path))]
    facts = reference_facts(snapshot, listed, lookup)
    facts += rest(found.total - len(found.references), f"refs {subject.key}", lookup)
    if hidden := len(found.references) - len(listed):
        text = lookup.t("The filters leave out {count:,}.", count=hidden)
        facts.append(Fact(text))
    if any(use.certainty == "possible" for use in listed):
        facts.append(
            Fact(
                lookup.t(
                    "A possible one has the same name, on a receiver whose type the code does not "
                    "show."
                )
            )
        )
    if undefined := _undefined(subject, found, lookup):
        facts += undefined
    elif not found.total and found.total_text_matches:
        facts.append(Fact(lookup.t("The code graph has none, but see the text matches.")))
    elif not found.total:
        facts.append(Fact(lookup.t("The code graph has none, and a text search finds no more.")))
    lookup.report(snapshot, f"{title}: {found.total:,}", facts)
    list_text_matches(snapshot, found, f"refs {subject.key}", lookup)
    if len(found.candidates) > 1:
        heading = lookup.t("The list covers every definition of that name")
        namesakes = (_definition_fact(snapshot, defined) for defined in found.candidates)
        lookup.report(snapshot, f"{heading}: {len(found.candidates)}", namesakes)
    pin_subject(subject, lookup)
    pin_references(snapshot, listed, lookup)


def _undefined(
    subject: Subject, found: References | ReachingTests, lookup: LookupContext
) -> list[Fact]:
    if not any(warning.startswith(UNKNOWN_NAME) for warning in found.warnings):
        return []
    text = lookup.t("The code graph has no definition of {name}.", name=code(subject.label))
    if found.near:
        text += lookup.t(" Similar names: {names}.", names=lookup.t.names(found.near))
    return [Fact(text)]


def _definition_fact(snapshot: Snapshot, defined: Definition) -> Fact:
    text = f"{code(f'{defined.path}:{defined.line}')} {code(defined.name or defined.full_name)}"
    return Fact(text, cite(snapshot, defined.path, defined.line))


def _role(role: str, lookup: LookupContext) -> str:
    return {
        "definition": lookup.t("definition"),
        "import": lookup.t("import"),
        "call": lookup.t("call"),
        "read": lookup.t("read"),
        "write": lookup.t("write"),
    }[role]


def _doubt(certainty: str, lookup: LookupContext) -> str:
    return lookup.t(" (possible)") if certainty == "possible" else ""
