"""The impact of the change that a question names: a diff, a range, a commit or a pull request."""

import re
from contextlib import suppress

from codecite.errors import BadInput
from codecite.graph.records import Change
from codecite.lookup import graph_findings, text_findings
from codecite.lookup.context import LookupContext, cite
from codecite.lookup.intents import Intent, tokens
from codecite.lookup.links import HostLink
from codecite.lookup.locations import open_elsewhere, owner_of
from codecite.markup import code
from codecite.records import Fact, Span
from codecite.store.snapshot import Snapshot

_ASKS = re.compile(
    r"(?i)\b(?:impact|affect|break|broke|chang|diff|review|touch|risk|tests?\b)"
    r"|\bwhat (?:did|does|is in)|影响|改|变更|测试|做了什么"
)
_COMMIT = re.compile(r"(?=[a-f]*[0-9])[0-9a-f]{7,40}")
_MOST_TRIED = 4
_MOST_PINNED = 12


def follow_changes(
    text: str,
    patch: str | None,
    links: list[HostLink],
    intent: Intent | None,
    lookup: LookupContext,
) -> None:
    with lookup.attempt("The impact of the change could not be worked out"):
        if patch:
            paths = re.findall(r"(?m)^(?:---|\+\+\+) (?:[ab]/)?([^\t\n]+)", patch)
            snapshot = max(lookup.asked, key=lambda s: sum(path in s.files for path in paths))
            report_impact(snapshot, None, patch, lookup)
        elif links:
            link = links[0]
            snapshot = owner_of(link, lookup) or open_elsewhere(link, None, lookup)
            change = link.change
            if snapshot.repository.remote and change and change.startswith(link.repository):
                change = snapshot.repository.remote + change.removeprefix(link.repository)
            report_impact(snapshot, change, None, lookup)
        elif intent or _ASKS.search(text):
            for snapshot in lookup.asked:
                for change in _named_changes(text, intent, snapshot)[:1]:
                    report_impact(snapshot, change, None, lookup)


def _named_changes(text: str, intent: Intent | None, snapshot: Snapshot) -> list[str | None]:
    """The revisions that the text names and git knows, so not `1..10`. None is the work tree."""
    git = snapshot.repository.git
    classes, names = (intent.classes, intent.names) if intent else (frozenset(), ())
    if git is None:
        return []
    if "pull" in classes and names and names[0].text.isdecimal():
        if not (remote := snapshot.repository.remote):
            raise BadInput(f"{snapshot.repo} has no remote to fetch a pull request from")
        kind = "-/merge_requests" if "gitlab" in remote.split("/")[2] else "pull"
        return [f"{remote}/{kind}/{names[0].text}"]
    words = [token.strip("`") for token in tokens(text)]
    named = [word for word in words if ".." in word.strip(".") or _COMMIT.fullmatch(word)]
    named += [name.text for name in names if "branch" in classes]
    for change in named[:_MOST_TRIED]:
        with suppress(BadInput):
            ends = re.split(r"\.\.\.?", change, maxsplit=1)
            if all(git.find(end) or git.find(f"origin/{end}") for end in ends):
                return [change]
    return ["HEAD"] if "last_commit" in classes else [None] if "work_tree" in classes else []


def report_impact(
    asked: Snapshot, change: str | None, patch: str | None, lookup: LookupContext
) -> None:
    impact = lookup.graph(asked).impact(change, patch=patch, limit=graph_findings.MOST_TESTS)
    snapshot = asked
    if impact.head and (impact.head != asked.commit or asked.edited):
        snapshot = lookup.open_snapshot(asked.repo, impact.head)
        lookup.move(asked, snapshot)
    command = f"impact {change}" if change else "impact"

    def section(title: str, total: int, facts: list[Fact]) -> None:
        lookup.report(snapshot, f"{title}: {total:,}", facts)

    changed = impact.changed[: graph_findings.MOST_LISTED]
    facts = [_change_fact(snapshot, entry, lookup) for entry in changed]
    facts += text_findings.rest(len(impact.changed) - len(changed), command, lookup)
    others = [path for path in impact.files if all(path != entry.path for entry in changed)]
    facts += [Fact(code(path)) for path in others[: graph_findings.MOST_LISTED]]
    nothing = Fact(lookup.t("Nothing differs."))
    section(lookup.t("Changed"), len(impact.changed) + len(others), facts or [nothing])
    for title, references in (
        (lookup.t("Uses that remain of what was removed or renamed"), impact.dangling),
        (lookup.t("Uses of the changed code"), impact.affected),
    ):
        if listed := references[: graph_findings.MOST_LISTED]:
            facts = graph_findings.reference_facts(snapshot, listed, lookup)
            facts += text_findings.rest(len(references) - len(listed), command, lookup)
            section(title, len(references), facts)
    text_findings.list_text_matches(snapshot, impact, command, lookup)
    if impact.new_cycles:
        facts = [graph_findings.cycle_fact(snapshot, cycle, lookup) for cycle in impact.new_cycles]
        section(lookup.t("New import cycles"), len(facts), facts)
    if impact.changed:
        facts = graph_findings.facts_of_tests(snapshot, impact.tests, lookup)
        facts += text_findings.rest(impact.total_tests - len(impact.tests), command, lookup)
        facts.append(graph_findings.static_reach(lookup))
        section(lookup.t("Tests to run"), impact.total_tests, facts)
    if untested := impact.untested[: graph_findings.MOST_LISTED]:
        facts = [_change_fact(snapshot, entry, lookup) for entry in untested]
        section(lookup.t("Changed code that no test reaches"), len(untested), facts)

    for entry in changed[:_MOST_PINNED]:
        for span in _definition(snapshot, entry):
            lookup.pin_definition(snapshot, entry.path, span.start_line)
            lookup.analysis.hints += f" {entry.name}"
    graph_findings.pin_references(snapshot, [*impact.dangling, *impact.affected], lookup)


def _change_fact(snapshot: Snapshot, entry: Change, lookup: LookupContext) -> Fact:
    name = f"{entry.path}::{entry.name}" if entry.name else entry.path
    was = lookup.t(" from {name}", name=code(entry.was)) if entry.was else ""
    change = {
        "added": lookup.t("added"),
        "modified": lookup.t("modified"),
        "removed": lookup.t("removed"),
        "renamed": lookup.t("renamed"),
    }[entry.change]
    text = f"{code(name)}: {change}{was}"
    return Fact(text, _definition(snapshot, entry))


def _definition(snapshot: Snapshot, entry: Change) -> tuple[Span, ...]:
    """A changed definition, found by name: a patch's line numbers are not the indexed file's."""
    symbols = snapshot.symbols(entry.path) if entry.path in snapshot.files else ()
    lines = [symbol.line for symbol in symbols if symbol.name == entry.name]
    nearest = min(lines, key=lambda line: abs(line - entry.line), default=0)
    return cite(snapshot, entry.path, nearest)
