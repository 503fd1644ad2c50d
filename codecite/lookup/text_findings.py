"""Lists the lines that contain a name but are not in the code graph, as in a config file."""

from collections.abc import Sequence

from codecite.graph.records import (
    HAS_MATCHES,
    UNKNOWN_NAME,
    Impact,
    ReachingTests,
    References,
    TextMatch,
)
from codecite.lookup.context import Location, LookupContext, cite
from codecite.markup import code
from codecite.records import Fact
from codecite.store.snapshot import Snapshot

_LONGEST_QUOTE = 140
_FEWEST_MATCHES, _MOST_MATCHES = 3, 12  # shown after a list, which they must not drown


def list_text_matches(
    snapshot: Snapshot,
    found: References | ReachingTests | Impact,
    command: str,
    lookup: LookupContext,
) -> None:
    """What a plain text search finds beyond a list. `command` prints all of it."""
    for warning in found.warnings:
        if not warning.startswith((UNKNOWN_NAME, HAS_MATCHES)):  # the findings say those
            lookup.warn(warning)
    report_matches(snapshot, found.text_matches, found.total_text_matches, command, lookup)


def report_if_skipped(name: str, lookup: LookupContext) -> bool:
    """Show where generated or minified code has a name that the indexed code lacks, if it does."""
    holding = [s for s in lookup.analysis.snapshots if s.skipped_code_mentions(name)]
    for snapshot in holding:
        list_text_matches(
            snapshot, lookup.graph(snapshot).refs(name, limit=1), f"refs {name}", lookup
        )
    return bool(holding)


def report_matches(
    snapshot: Snapshot, found: Sequence[TextMatch], total: int, command: str, lookup: LookupContext
) -> None:
    """Those in comments and documents are rarely uses, so they only fill up a short list."""
    files = snapshot.files
    found = [m for m in found if m.path not in files or lookup.query.admits(files[m.path])]
    likely = [match for match in found if match.kind not in ("comment", "document")]
    shown = found[: min(max(len(likely), _FEWEST_MATCHES), _MOST_MATCHES)]
    if not shown:
        return
    facts = [
        Fact(
            f"{code(f'{m.path}:{m.line}')}, {_match_kind(m.kind, lookup)}: {quote(m.text)}",
            cite(snapshot, m.path, m.line),
        )
        for m in shown
    ]
    title = lookup.t("Text matches that the code graph cannot account for")
    facts += rest(total - len(shown), f"{command} --json", lookup)
    lookup.report(snapshot, f"{title}: {total:,}", facts)
    for match in likely[:_FEWEST_MATCHES]:
        lookup.pin(Location(snapshot, match.path, match.line - 3, match.line + 3))


def _match_kind(kind: str, lookup: LookupContext) -> str:
    return {
        "skipped": lookup.t("in a generated or minified file"),
        "unparsed": lookup.t("in a file that is not parsed"),
        "config": lookup.t("in configuration"),
        "string": lookup.t("in a string"),
        "other": lookup.t("in code"),
        "comment": lookup.t("in a comment"),
        "document": lookup.t("in a document"),
    }[kind]


def quote(line: str) -> str:
    return code(line[:_LONGEST_QUOTE] + "…" * (len(line) > _LONGEST_QUOTE) or "…")


def rest(count: int, command: str, lookup: LookupContext) -> list[Fact]:
    how = code(f"codecite {command}")
    text = lookup.t("And {count:,} more: {how} lists them.", count=count, how=how)
    return [Fact(text)] if count > 0 else []
