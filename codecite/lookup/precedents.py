"""Gathers the context for "how do I add a new X": what earlier commits changed to add one."""

import re
from itertools import takewhile
from typing import TYPE_CHECKING

from codecite import words
from codecite.ingest.roles import role_of
from codecite.lookup.context import WINDOW, Location, LookupContext, cite
from codecite.markup import code
from codecite.records import Fact
from codecite.store.snapshot import Snapshot

if TYPE_CHECKING:
    from codecite.graph.precedents import Precedent

_KIND = r"\W+(?:(?:new|built[- ]in)\W+)*(\w(?:[\w-]|\.\w)*(?: [\w-]+){0,3})"
_ONE_MORE = re.compile(rf"(?i)\b(?:new|another|one more|an extra){_KIND}")
_WANTS_ONE = re.compile(
    r"(?i)^\W*(?:new|another)\b|\b(?:add|adding|support|implement\w*|introduc\w+|contribut\w+"
    r"|put|putting|expose|(?:i|we|to) (?:write|register)|needs? an?|(?-i:PR))\b"
)
# "Add a header" mostly asks how to use the project, so that wording needs a sign of a contributor.
_ADD_ONE = re.compile(rf"(?i)\b(?:add|adding|contribut\w+|implement\w*|PR for) an?\b{_KIND}")
_CONTRIBUTOR = re.compile(
    r"(?i)\b(?:touch|(?:what|which) files|steps|involved|contribut\w+|upstream|(?-i:PR)|^adding"
    r"|where (?:do|would|should|does it go))\b"
)
_ASKS_WHAT_HAPPENS = re.compile(r"(?i)\b(?:why\b|when\b|happens|(?:does|did) (?!it take))")
_ENDS_A_KIND = words.STOPWORDS | {"like", "called", "named", "next", "go"}
_LONGEST = 400  # characters; a pasted bug report has all these words by chance
_CONTEXT_LINES = 3
_MOST_LINES = 14  # of one run: a few entries of a table, or a small function
_SHARE_OF_BUDGET = 0.25  # the commits may be the wrong ones, so ranking keeps most of it


def kind_to_add(text: str) -> list[str]:
    """The words for the kind of thing that the asker wants to add, if any."""
    if len(text) > _LONGEST:
        return []
    found = _WANTS_ONE.search(text) and _ONE_MORE.search(text)
    found = found or (_CONTRIBUTOR.search(text) and _ADD_ONE.search(text))
    if not found or _ASKS_WHAT_HAPPENS.search(text[: found.start()]):
        return []
    return list(takewhile(lambda word: word not in _ENDS_A_KIND, words.words(found[1])))


def show_precedents(kind: list[str], lookup: LookupContext) -> None:
    from codecite.graph.precedents import find_precedent

    for snapshot in lookup.analysis.snapshots:
        with lookup.attempt("Earlier commits were not searched for an example"):
            if snapshot.commit and (precedent := find_precedent(snapshot, kind)):
                _report(snapshot, precedent, lookup)


def _report(snapshot: Snapshot, precedent: "Precedent", lookup: LookupContext) -> None:
    from codecite.lookup.commit_log import headline

    t, room = lookup.t, _SHARE_OF_BUDGET * lookup.query.budget
    facts = [Fact(t("The cited lines are from {commit}", commit=headline(precedent.example)))]
    for place in precedent.places:
        path = place.example_path
        most = WINDOW if place.is_new_file and role_of(path) == "source" else _MOST_LINES
        runs = [(start, min(end, start + most - 1)) for start, end in place.example_lines]
        name = code(place.name)
        text = t(
            "{place}, in {count} of them",
            place=t("A new file {name}", name=name) if place.is_new_file else name,
            count=place.commits,
        )
        facts.append(Fact(text, tuple(s for run in runs for s in cite(snapshot, path, *run))))
        for start, end in runs:
            around = Location(snapshot, path, start - _CONTEXT_LINES, end + _CONTEXT_LINES)
            if (room := room - sum(map(len, snapshot.lines(path)[start - 1 : end]))) > 0:
                lookup.pin(around)
    facts.append(Fact(t("This is what those commits had in common. Your change may need more.")))
    title = t(
        "What {count} earlier commits changed to add something similar", count=precedent.compared
    )
    # They are chosen by their subjects alone, so a model judges whether they fit.
    lookup.report(snapshot, title, facts, background=True)
