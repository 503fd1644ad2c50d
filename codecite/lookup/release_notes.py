"""What changed between two tags, as findings: the changelog, public definitions and commits."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from codecite.errors import NotFound
from codecite.graph.commit_search import rank_commits
from codecite.graph.commits import Commit
from codecite.graph.releases import VERSION, ApiChange, Releases, Tag, is_changelog, is_product_code
from codecite.i18n import Translator
from codecite.lookup.commit_log import headline
from codecite.lookup.context import cite
from codecite.markup import code, prose
from codecite.records import Fact, Finding
from codecite.store.snapshot import Snapshot

# Together these make about two screens.
_MOST_ENTRIES = 30
_MOST_DEFINITIONS = 12  # of each sort of change
_MOST_COMMITS = 15
_LONGEST_ENTRY = 240
_BULLET = re.compile(r"\s*[-*+] +")
_CONTINUATION = re.compile(r"\s+(?![-*+] )\S")
_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")
_UPKEEP = re.compile(
    r"(?i)^\W*(?:chore|ci|docs?|tests?|style|build|deps|lint|bump|release|version)\b|\bbump|\btypos?\b"
)
_BY_INTEREST = (  # the first that fits a commit's subject gives its place
    re.compile(r"(?i)breaking|^\w+(?:\(.*?\))?!:|^(?:drop|deprecat)"),
    re.compile(r"(?i)^feat|(?:^|: )(?:add|support|implement|introduc|allow)"),
    re.compile(r"(?i)\bfix|^perf"),
)


def changes_between(
    snapshot: Snapshot, base: str | None, head: str, t: Translator, topic: str = ""
) -> list[Finding]:
    """With no `base`, what the release `head` brought. `head` may be `HEAD`.

    Commits whose messages match `topic` are listed first.
    """
    releases = Releases(snapshot)
    new = releases.resolve(head)
    old = releases.resolve(base) if base else releases.before(new)
    if not old:
        raise NotFound(f"No tag of {snapshot.repo} comes before {new.name}")
    old, new = releases.in_order(old, new)
    commits, complete = releases.commits(old, new)
    findings = []
    if about := rank_commits([commit for commit, _ in commits], topic)[: _MOST_COMMITS // 3]:
        title = t("Commits that best match {topic}", topic=code(topic))
        findings.append(Finding(title, tuple(Fact(headline(commit)) for commit in about)))
    findings += _changelog(snapshot, releases, old, new, t)
    findings += _definitions(snapshot, *releases.api_changes(old, new), t)
    findings.append(_commits(commits, complete, old, new, t))
    span = f"{code(old.name)} → {code(new.name)}"
    return [Finding(f"{span}: {finding.title}", finding.facts) for finding in findings]


def _changelog(
    snapshot: Snapshot, releases: Releases, old: Tag, new: Tag, t: Translator
) -> list[Finding]:
    """Today's sections on those versions, which can be cited, or else the lines that were added."""
    versions = releases.versions_between(old, new)
    facts = []
    for path in filter(is_changelog, snapshot.files):
        lines = snapshot.lines(path)
        headings = {s.line: VERSION.search(lines[s.line - 1]) for s in snapshot.symbols(path)}
        starts = [(line, version[0]) for line, version in headings.items() if version]
        for (start, version), (end, _) in pairwise([*starts, (len(lines) + 1, "")]):
            facts += [
                Fact(text, cite(snapshot, path, start + first, start + last))
                for text, first, last in _entries(lines[start : end - 1])
                if version in versions
            ]
        if facts:
            break
    else:
        path = next(filter(is_changelog, releases.changed_paths(old, new)), "")
        added = releases.added_lines(old, new, path) if path else []
        facts = [Fact(text) for text, _, _ in _entries(added)]
    if not facts:
        return []
    facts.sort(key=lambda fact: bool(_UPKEEP.search(fact.text)))
    title = t("entries in {path}: {count}", path=code(path), count=len(facts))
    return [Finding(title, (*facts[:_MOST_ENTRIES], *_more(len(facts) - _MOST_ENTRIES, t)))]


def _entries(lines: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """Each bullet's text, with the numbers of its first and last line."""
    for at, line in enumerate(lines):
        if bullet := _BULLET.match(line):
            end = at + 1
            while end < len(lines) and _CONTINUATION.match(lines[end]):
                end += 1
            text = _LINK.sub(r"\1", " ".join([line[bullet.end() :], *lines[at + 1 : end]]))
            text = " ".join(text.replace("**", "").split())
            yield prose(text[:_LONGEST_ENTRY]) + "…" * (len(text) > _LONGEST_ENTRY), at + 1, end


def _definitions(
    snapshot: Snapshot, changes: Sequence[ApiChange], complete: bool, t: Translator
) -> Iterator[Finding]:
    titles = {
        "removed": t("public definitions removed"),
        "changed": t("public signatures changed"),
        "added": t("public definitions added"),
    }
    cut = Fact(t("Too many files changed to compare them all, so this list is not exact."))
    for change, title in titles.items():
        symbols = [entry.symbol for entry in changes if entry.change == change]
        symbols.sort(key=lambda symbol: symbol.kind in ("variable", "macro"))
        facts = []
        for symbol in symbols[:_MOST_DEFINITIONS]:
            kept = change != "removed" and symbol.path in snapshot.files
            today = snapshot.symbols(symbol.path) if kept else ()
            same = [s for s in today if s.name == symbol.name]
            same = [s for s in same if change == "added" or s.signature == symbol.signature]
            spans = cite(snapshot, symbol.path, same[0].line) if same else ()
            facts.append(Fact(code(f"{symbol.path}::{symbol.name}"), spans))
        facts += [*_more(len(symbols) - len(facts), t), *[cut] * (not complete)]
        if facts:
            yield Finding(f"{title}: {len(symbols):,}", tuple(facts))


def _commits(
    commits: Sequence[tuple[Commit, list[str]]], complete: bool, old: Tag, new: Tag, t: Translator
) -> Finding:
    product = [
        commit
        for commit, paths in commits
        if any(map(is_product_code, paths)) and not _UPKEEP.search(commit.subject)
    ]
    product.sort(key=lambda commit: [not rule.search(commit.subject) for rule in _BY_INTEREST])
    facts = [Fact(headline(commit)) for commit in product[:_MOST_COMMITS]]
    if len(commits) > len(facts):
        text = t(
            "Not shown: {code:,} to the code, and {rest:,} to dependencies, docs, tests and "
            "upkeep. {command} lists them.",
            code=len(product) - len(facts),
            rest=len(commits) - len(product),
            command=code(f"git log {old.name}..{new.name}"),
        )
        facts.append(Fact(text))
    if not complete:
        facts.append(Fact(t("The search was cut short before the oldest commits.")))
    title = t("commits, features and fixes first: {count:,}", count=len(commits))
    return Finding(title, tuple(facts) or (Fact(t("Nothing differs.")),))


def _more(count: int, t: Translator) -> list[Fact]:
    return [Fact(t("And {count} more.", count=count))] if count > 0 else []
