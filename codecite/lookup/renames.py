"""What became of a name that the code no longer has, as a finding: renamed or removed, and when."""

from collections.abc import Sequence

from codecite.graph.renames import Rename
from codecite.lookup.commit_log import headline
from codecite.lookup.context import LookupContext, cite
from codecite.markup import code
from codecite.records import Fact, Span
from codecite.store.snapshot import Snapshot

_MOST_DEFINITIONS = 3  # of the new name; more would crowd the ranked code out of the context


def report_renames(snapshot: Snapshot, steps: Sequence[Rename], lookup: LookupContext) -> None:
    facts = []
    for step in steps:
        old, described = code(step.old), headline(step.commit)
        if step.new is None:
            facts.append(Fact(lookup.t("{old} was removed in {commit}", old=old, commit=described)))
            continue
        new = code(step.new)
        spans: tuple[Span, ...] = ()
        for defined in lookup.graph(snapshot).find(step.new)[:_MOST_DEFINITIONS]:
            spans += cite(snapshot, defined.path, defined.line)
            lookup.pin_definition(snapshot, defined.path, defined.line)
        text = lookup.t("{old} became {new} in {commit}", old=old, new=new, commit=described)
        facts.append(Fact(text, spans))
    title = lookup.t("What became of {name}", name=code(steps[0].old))
    lookup.report(snapshot, title, facts)
