"""Who owns or knows a file or a folder: what CODEOWNERS says, and who commits to it."""

import posixpath
import re
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import date, timedelta

from pathspec import GitIgnoreSpec

from codecite import words
from codecite.errors import NotFound
from codecite.graph.commits import Commit
from codecite.graph.history import History
from codecite.i18n import Translator
from codecite.ingest.roles import role_of
from codecite.languages.table import LANGUAGES
from codecite.lookup.context import cite
from codecite.markup import code, prose
from codecite.records import Fact, Finding
from codecite.store.snapshot import Snapshot

_PLACES = (".github/", "", "docs/", ".gitlab/", ".gitea/")  # in the order in which hosts look
_RULE = re.compile(r"((?:\\.|[^\s\\])+)([^#]*)")
_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d+\])?(?: +(@.*))?")  # GitLab's, with default owners
_BOT = re.compile(r"(?i)\[bot\]|[ -]bot$|^(?:dependabot|renovate|github-actions)")
_MOST_COMMITS = 2000
_MOST_PEOPLE = 6
_MOST_RULES = 12
_MOST_NAMESAKES = 3
# People forget code, and leave. At one year, a newcomer's two commits outrank a maintainer's ten.
_HALF_LIFE_DAYS = 3 * 365


def owners_of(snapshot: Snapshot, path: str, t: Translator) -> list[Finding]:
    """`path` is a file, a folder, or "" for the whole repository."""
    path = posixpath.normpath(path).strip("/").removesuffix(".")
    files = [file for file in snapshot.files if not path or f"{file}/".startswith(f"{path}/")]
    if not files:
        raise NotFound(f"{path!r} is no indexed file or folder of {snapshot.repo}")
    name = code(path or snapshot.repo)
    findings = [Finding(t("Declared owners of {name}", name=name), _declared(snapshot, files, t))]
    if snapshot.commit:
        findings.append(_committers(snapshot, path, name, t))
    return findings


def paths_called(snapshot: Snapshot, name: str) -> list[str]:
    """The folders, or else the files, that a path or a few words mean. Product code comes first."""
    folders = {file[:at] for file in snapshot.files for at, c in enumerate(file) if c == "/"}
    given, stems = name.removeprefix("./").strip("/"), words.stems(name)
    if given in folders or given in snapshot.files:
        return [given]
    code_files = [path for path, file in snapshot.files.items() if LANGUAGES[file.language].grammar]
    groups = [
        [path for path in (*folders, *snapshot.files) if path.endswith(f"/{given}")],
        *([path for path in paths if _stems(path) == stems] for paths in (folders, code_files)),
    ]
    product = [
        [path for path in group if role_of(path + "/" * (path in folders)) == "source"]
        for group in groups
    ]
    found = next(filter(None, product + groups), []) if stems else groups[0]
    return sorted(found, key=lambda path: (path.count("/"), path))[:_MOST_NAMESAKES]


def _stems(path: str) -> set[str]:
    return words.stems(posixpath.splitext(posixpath.basename(path))[0])


def _declared(snapshot: Snapshot, files: list[str], t: Translator) -> tuple[Fact, ...]:
    path = next((p for place in _PLACES if (p := f"{place}CODEOWNERS") in snapshot.files), None)
    if not path:
        return (Fact(t("The repository has no CODEOWNERS file.")),)
    section, default_owners = "", ""
    deciding: dict[tuple[str, str], tuple[int, str, str]] = {}  # the last match in a section wins
    for number, line in enumerate(map(str.strip, snapshot.lines(path)), 1):
        if heading := _SECTION.fullmatch(line):
            section, default_owners = heading[1], heading[2] or ""
        elif (rule := _RULE.match(line)) and not line.startswith(("#", "!")):
            for file in _matching(rule[1], files):
                deciding[section, file] = number, rule[1], rule[2].strip() or default_owners
    facts = [
        Fact(
            t(
                "{owners}, by the rule {rule} (files: {count:,})",
                owners=t.names(owners.split(), 20) or t("Nobody"),
                rule=code(pattern),
                count=count,
            ),
            cite(snapshot, path, number),
        )
        for (number, pattern, owners), count in Counter(deciding.values()).most_common()
    ]
    if len(facts) > _MOST_RULES:
        facts[_MOST_RULES:] = [Fact(t("And {count} more.", count=len(facts) - _MOST_RULES))]
    return tuple(facts) or (Fact(t("No rule in {path} covers it.", path=code(path))),)


def _matching(pattern: str, files: list[str]) -> list[str]:
    """As in .gitignore, except that `docs/*` does not reach into subfolders."""
    with suppress(ValueError):  # hosts skip a bad rule too
        spec = GitIgnoreSpec.from_lines([pattern])
        shallow = pattern.endswith("/*")
        matched = map(str, spec.match_files(files))
        return [f for f in matched if not (shallow and spec.match_file(posixpath.dirname(f)))]
    return []


def _committers(snapshot: Snapshot, path: str, name: str, t: Translator) -> Finding:
    history = History(snapshot)
    commits = history.log(path, limit=_MOST_COMMITS)
    by_author: dict[str, list[Commit]] = defaultdict(list)
    for commit in commits:
        if not _BOT.search(commit.author):
            by_author[commit.author.casefold()].append(commit)
    days = {commit: date.fromisoformat(commit.date) for commit in commits}
    latest = max(days.values(), default=date.min)

    def familiarity(own: list[Commit]) -> float:
        return sum(0.5 ** ((latest - days[c]) / timedelta(_HALF_LIFE_DAYS)) for c in own)

    facts = [
        Fact(
            t(
                "{author}: {count:,} of {total:,} commits, the latest on {date} ({commit})",
                author=prose(own[0].author),
                count=len(own),
                total=len(commits),
                date=own[0].date,
                commit=code(own[0].id[:10]),
            )
        )
        for own in sorted(by_author.values(), key=familiarity, reverse=True)[:_MOST_PEOPLE]
    ]
    if len(by_author) > len(facts):
        facts.append(Fact(t("And {count} more.", count=len(by_author) - len(facts))))
    if len(commits) == _MOST_COMMITS or history.is_shallow:
        facts.append(Fact(t("Only the latest {count:,} commits were read.", count=len(commits))))
    title = t("Who commits to {name}, with recent work counting most", name=name)
    return Finding(title, tuple(facts) or (Fact(t("Not committed yet")),))
