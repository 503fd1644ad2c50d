"""History as findings: who last changed the lines, and the commits to them or about a topic."""

import re
from collections import defaultdict

from codecite import words
from codecite.graph.commits import Commit
from codecite.graph.history import History
from codecite.i18n import Translator
from codecite.lookup.commit_log import headline
from codecite.lookup.context import LookupContext, cite
from codecite.lookup.glossary import translate
from codecite.lookup.subjects import Subject
from codecite.markup import code, prose
from codecite.records import Fact, Span
from codecite.store.snapshot import Snapshot

_MOST_COMMITS = 10
_MOST_MATCHES = 5
_ASKS_WHEN = re.compile(
    r"(?i)\b(?:chang(?:e|ed)|commits?|versions?|history|since"
    r"|recently|get|got|made|turned|how come)\b"
)
_TRAILER = re.compile(r"(?im)^(?:[\w-]+-by:|change-id:|-{3,}).*")
_MOST_DEFINITIONS = 3
_LONGEST_REASON = 400
_MOST_CHANGED_LINES = 6


def list_history(subject: Subject, lookup: LookupContext) -> None:
    snapshot, place = subject.snapshot, subject.place
    if place and (place.start, place.end) == (1, len(snapshot.lines(place.path))):
        list_commits(snapshot, place.path, lookup)
    elif place:
        _list_lines(snapshot, place.path, place.start, place.end, lookup)
    for defined in () if place else subject.definitions[:_MOST_DEFINITIONS]:
        if defined.kind == "module":
            list_commits(snapshot, defined.path, lookup)
        else:
            _list_lines(snapshot, defined.path, defined.line, defined.end_line, lookup)
            lookup.pin_definition(snapshot, defined.path, defined.line)


def list_commits(snapshot: Snapshot, path: str | None, lookup: LookupContext) -> None:
    commits = _history(snapshot, lookup).log(path, limit=_MOST_COMMITS)
    title = lookup.t("The latest commits to {path}", path=code(path or snapshot.repo))
    lookup.report(snapshot, title, (Fact(_with_reason(commit)) for commit in commits))


def _commits_about(snapshot: Snapshot, text: str, t: Translator) -> list[Fact]:
    """When and why a behaviour changed: the commits whose messages best match `text`."""
    found = History(snapshot).search(text, None, _MOST_MATCHES)
    facts = [Fact(_with_reason(commit)) for commit in found.commits]
    facts = facts or [Fact(t("No commit message has these words."))]
    if found.cut_short:
        facts.append(Fact(t("The search was cut short before the oldest commits.")))
    return facts


def list_reasons(clause: str, lookup: LookupContext) -> None:
    """For a clause such as "why was following redirects turned off"."""
    english = f"{clause} {translate(clause, first_sense=True)}" if lookup.chinese else clause
    found = words.IDENTIFIER.findall(_ASKS_WHEN.sub("", english))
    topic = " ".join(
        word for word in found if word.isascii() and word.lower() not in words.STOPWORDS
    )
    for snapshot in lookup.analysis.snapshots if topic else ():
        _history(snapshot, lookup)
        title = lookup.t("Commits that best match {topic}", topic=code(topic))
        # The question asks for a reason. These are only candidates, from which a model picks.
        lookup.report(snapshot, title, _commits_about(snapshot, topic, lookup.t), background=True)


def _list_lines(snapshot: Snapshot, path: str, start: int, end: int, lookup: LookupContext) -> None:
    history = _history(snapshot, lookup)
    where = code(f"{path}:{start}" + f"-{end}" * (end > start))
    owned: dict[Commit | None, list[Span]] = defaultdict(list)
    for run in history.blame(path, start, end):
        owned[run.commit] += cite(snapshot, path, run.start_line, run.end_line)
    facts = [
        Fact(headline(commit) if commit else lookup.t("Not committed yet"), tuple(at))
        for commit, at in sorted(
            owned.items(), key=lambda item: item[0].date if item[0] else "~", reverse=True
        )
    ]
    lookup.report(snapshot, lookup.t("Who last changed {where}", where=where), facts)

    commits = history.log(path, start, end, limit=_MOST_COMMITS)
    title = lookup.t("The commits to {where}, newest first", where=where)
    if len(commits) == _MOST_COMMITS:
        title += lookup.t(" (the latest {count})", count=_MOST_COMMITS)
    if commits:
        described = (Fact(_with_reason(commit, changes=commit is commits[0])) for commit in commits)
        lookup.report(snapshot, title, described)


def _history(snapshot: Snapshot, lookup: LookupContext) -> History:
    history = History(snapshot)
    if history.is_shallow:
        lookup.warn(
            f"The clone of {snapshot.repo} is shallow, so its oldest commit stands for all before "
            "it. `git fetch --unshallow` brings the rest"
        )
    return history


def _with_reason(commit: Commit, *, changes: bool = False) -> str:
    """The headline, the start of the reason that the message gives, and some changed lines."""
    lines = (line.strip().removeprefix("* ") for line in _TRAILER.sub("", commit.body).split("\n"))
    # A squashed merge repeats its subject in its body.
    reason = " ".join(line for line in lines if line and not commit.subject.startswith(line))
    cut = "…" * (len(reason) > _LONGEST_REASON)
    text = headline(commit) + f" — {prose(reason[:_LONGEST_REASON])}{cut}" * bool(reason)
    hunks = commit.patch.partition("\n@@")[2].split("\n") if changes else []
    changed = [f"{line[0]} {line[1:].strip()[:160]}" for line in hunks if line[:1] in ("+", "-")]
    shown = changed if len(changed) <= _MOST_CHANGED_LINES else []
    return "\n".join([text, *(f"- {code(line)}" for line in shown)])
