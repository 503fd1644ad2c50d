"""The impact of the change that a question names: a diff, a range, a commit or a pull request."""

import re
from contextlib import suppress

from codecite.errors import BadInput
from codecite.graph.records import Change
from codecite.markup import code
from codecite.records import Fact, Span
from codecite.retrieval.leads import listings
from codecite.retrieval.leads.fetches import count_fetch
from codecite.retrieval.leads.intents import Request, tokens
from codecite.retrieval.leads.links import Link
from codecite.retrieval.leads.places import open_elsewhere, owner_of
from codecite.retrieval.leads.trail import Trail, cite
from codecite.store.snapshot import Snapshot

_ASKS = re.compile(
    r"(?i)\b(?:impact|affect|break|broke|chang|diff|review|touch|risk|tests?\b)"
    r"|\bwhat (?:did|does|is in)|影响|改|变更|测试|做了什么"
)
_COMMIT = re.compile(r"(?=[a-f]*[0-9])[0-9a-f]{7,40}")
_MOST_TRIED = 4
_MOST_PINNED = 12
_CHINESE = {"added": "新增", "modified": "修改", "removed": "删除", "renamed": "重命名"}


def follow_changes(
    text: str, patch: str | None, links: list[Link], request: Request | None, trail: Trail
) -> None:
    with trail.attempt("The impact of the change could not be worked out"):
        if patch:
            paths = re.findall(r"(?m)^(?:---|\+\+\+) (?:[ab]/)?([^\t\n]+)", patch)
            snapshot = max(trail.asked, key=lambda s: sum(path in s.files for path in paths))
            _report(snapshot, None, patch, trail)
        elif links:
            link = links[0]
            snapshot = owner_of(link, trail) or open_elsewhere(link, None, trail)
            change = link.change
            if snapshot.repository.remote and change and change.startswith(link.repository):
                change = snapshot.repository.remote + change.removeprefix(link.repository)
            _report(snapshot, change, None, trail)
        elif _ASKS.search(text):
            for snapshot in trail.asked:
                for change in _named_changes(text, request, snapshot)[:1]:
                    _report(snapshot, change, None, trail)


def _named_changes(text: str, request: Request | None, snapshot: Snapshot) -> list[str | None]:
    """Only what git knows counts: `1..10` and a stray hash are just words."""
    git, details = snapshot.repository.git, request.details if request else {}
    if git is None:
        return []
    if "pull" in details:
        if not (remote := snapshot.repository.remote):
            raise BadInput(f"{snapshot.repo} has no remote to fetch a pull request from")
        kind = "-/merge_requests" if "gitlab" in remote.split("/")[2] else "pull"
        return [f"{remote}/{kind}/{details['pull']}"]
    words = [token.strip("`") for token in tokens(text)]
    named = [word for word in words if ".." in word.strip(".") or _COMMIT.fullmatch(word)]
    named += [details[key].strip("`") for key in ("branch", "named") if key in details]
    for change in named[:_MOST_TRIED]:
        with suppress(BadInput):
            ends = re.split(r"\.\.\.?", change, maxsplit=1)
            if all(git.find(end) or git.find(f"origin/{end}") for end in ends):
                return [change]
    return ["HEAD"] if "last" in details else [None] if "tree" in details else []


def _report(asked: Snapshot, change: str | None, patch: str | None, trail: Trail) -> None:
    if change and "://" in change:  # a pull request
        count_fetch(asked)
    impact = trail.graph(asked).impact(change, patch=patch, limit=listings.MOST_TESTS)
    snapshot = asked
    if impact.head and (impact.head != asked.commit or asked.edited):
        snapshot = trail.open_snapshot(asked.repo, impact.head)
        trail.leads.snapshots = [snapshot if s is asked else s for s in trail.leads.snapshots]
    command = f"impact {change}" if change else "impact"

    def section(english: str, chinese: str, total: int, facts: list[Fact]) -> None:
        trail.report(snapshot, f"{trail.say(english, chinese)}: {total:,}", facts)

    changed = impact.changed[: listings.MOST_LISTED]
    facts = [_change_fact(snapshot, entry, trail) for entry in changed]
    facts += listings.rest(len(impact.changed) - len(changed), command, trail)
    others = [path for path in impact.files if all(path != entry.path for entry in changed)]
    facts += [Fact(code(path)) for path in others[: listings.MOST_LISTED]]
    nothing = Fact(trail.say("Nothing differs.", "没有差异。"))
    section("Changed", "改动", len(impact.changed) + len(others), facts or [nothing])
    for english, chinese, references in (
        ("Uses that remain of what was removed or renamed", "仍在引用旧名称", impact.dangling),
        ("Uses of the changed code", "引用了改动代码的位置", impact.affected),
    ):
        if listed := references[: listings.MOST_LISTED]:
            facts = listings.reference_facts(snapshot, listed, trail)
            facts += listings.rest(len(references) - len(listed), command, trail)
            section(english, chinese, len(references), facts)
    if impact.new_cycles:
        facts = [listings.cycle_fact(snapshot, cycle, trail) for cycle in impact.new_cycles]
        section("New import cycles", "新增的循环导入", len(facts), facts)
    if impact.changed:
        facts = listings.facts_of_tests(snapshot, impact.tests, trail)
        facts += listings.rest(impact.total_tests - len(impact.tests), command, trail)
        facts.append(listings.static_reach(trail))
        section("Tests to run", "需要运行的测试", impact.total_tests, facts)
    if untested := impact.untested[: listings.MOST_LISTED]:
        facts = [_change_fact(snapshot, entry, trail) for entry in untested]
        section("Changed code that no test reaches", "没有测试覆盖的改动", len(untested), facts)

    for entry in changed[:_MOST_PINNED]:
        for span in _definition(snapshot, entry):
            trail.pin_definition(snapshot, entry.path, span.start_line)
            trail.leads.hints += f" {entry.name}"
    listings.pin_references(snapshot, [*impact.dangling, *impact.affected], trail)


def _change_fact(snapshot: Snapshot, entry: Change, trail: Trail) -> Fact:
    name = f"{entry.path}::{entry.name}" if entry.name else entry.path
    was = trail.say(" from {}", "，原为 {}").format(code(entry.was)) if entry.was else ""
    text = f"{code(name)}: {trail.say(entry.change, _CHINESE[entry.change])}{was}"
    return Fact(text, _definition(snapshot, entry))


def _definition(snapshot: Snapshot, entry: Change) -> tuple[Span, ...]:
    """By its name, since a patch's line numbers are those of a file that is not indexed."""
    symbols = snapshot.symbols(entry.path) if entry.path in snapshot.files else ()
    lines = [symbol.line for symbol in symbols if symbol.name == entry.name]
    nearest = min(lines, key=lambda line: abs(line - entry.line), default=0)
    return cite(snapshot, entry.path, nearest)
