"""Finds how a project added things of one kind before, such as languages or settings.

The commits whose subjects speak of adding that kind show which files change together. The lines
that one of them added, where they still stand, are an example to follow.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice

from codecite import words
from codecite.graph.commits import GIVEN, LOG, Commit, CommitReader, paths_in, split_by_file
from codecite.ingest.git import GitTimedOut
from codecite.ingest.roles import purposes_of
from codecite.store.snapshot import Snapshot

_ADDING = "add|new|support|introduc|implement"
_ADDS = re.compile(r"(?i)\b(?:add(?:s|ed|ing)?|new|supports?|introduce[sd]?|implement(?:s|ed)?)\b")
_REPAIRS = re.compile(
    r"(?i)^\W*(?:revert|ci|build|chore\(dep|refactor)"
    r"|\b(?:tests?|docs?|comments?|missing|fix\w*|remov\w*|renam\w*)\b"
)
# Words that askers and committers use for one kind of thing.
_SAME_KIND = [
    words.stems(group)
    for group in (
        "language lang locale translation",
        "flag option",
        "setting option config configuration",
        "endpoint route",
        "parameter param",
    )
]
_NO_KIND = words.stems("class field function method property type")  # a "binding type" is a binding

_COMMITS_READ = 2_000
_MOST_FILES = 60  # more is a sweep. One new string may change twenty translations
_MOST_MATCHES = 60  # the newest; older commits show an older layout
_COMPARED = 10
_FEWEST = 3  # two commits often share a file by chance
_MOST_PLACES = 10
_RUNS_PER_FILE = 2  # as a rule the thing itself, and its entry in a table
_MOST_HUNK_LINES = 200  # matching takes quadratic time at worst

Lines = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Place:
    name: str
    """A path. For new files it is their folder and suffix, as in `locales/*.json`."""
    is_new_file: bool
    commits: int
    """How many of the compared commits changed it."""
    example_path: str
    """Empty where the example did not change this place."""
    example_lines: tuple[Lines, ...]
    """What the example added there, as numbered today."""


@dataclass(frozen=True, slots=True)
class Precedent:
    compared: int
    example: Commit
    places: tuple[Place, ...]
    """The product's files first, then tests and docs."""


@dataclass(frozen=True)
class _Addition:
    """A commit that adds something."""

    id: str
    terms: frozenset[str]
    paths: dict[str, str]
    """By the name of their place. Only files that are still there."""

    @cached_property
    def all_terms(self) -> frozenset[str]:
        """Those of its subject and of its places."""
        return self.terms | words.stems(" ".join(self.paths))


def find_precedent(snapshot: Snapshot, kind: Sequence[str]) -> Precedent | None:
    """`kind` is a few words that end in a noun. None where history shows no clear pattern."""
    log = snapshot.derived(_AdditionLog)
    stems = [words.stem(word.lower()) for word in kind]
    if len(stems) > 1 and stems[-1] in _NO_KIND and not log.central_place([{s} for s in stems]):
        stems.pop()
    own = [{stem} for stem in stems]
    alike = [{stem}.union(*(group for group in _SAME_KIND if stem in group)) for stem in stems]
    # A "Swedish translation" is a translation. A "sort option", if history has one, is no "option".
    readings = [own, alike] if log.matching(own) else [alike, own[-1:], alike[-1:]]
    for wanted in readings:
        if place := log.central_place(wanted):
            commits = [commit for commit in log.matching(alike[-1:]) if place in commit.paths]
            return _precedent(snapshot, log, commits[:_COMPARED])
    return None


class _AdditionLog:
    """The commits that add something to the product, newest first."""

    def __init__(self, snapshot: Snapshot) -> None:
        reader = snapshot.derived(CommitReader)
        output = reader.git.run(
            *("log", f"-{_COMMITS_READ}", "--no-merges", "--no-renames", "--no-notes"),
            *("--name-status", "--format=%x00%H%x00%s", "-i", "-E", f"--grep={_ADDING}"),
            *(reader.head, "--"),
        )
        if not (output.complete or output.data):
            raise GitTimedOut("git log was too slow")
        self._purposes = dict(zip(snapshot.files, purposes_of(list(snapshot.files)), strict=True))
        self._folders: dict[str, set[str]] = defaultdict(set)
        for path in (path for path, purpose in self._purposes.items() if purpose != "test"):
            self._folders[posixpath.dirname(path)].add(path)
        fields = output.data.decode(errors="replace").split("\0")[1:]
        distinct: dict[frozenset[str], _Addition] = {}  # a cherry-pick is no second example
        for commit in filter(None, map(self._read, fields[::2], fields[1::2])):
            distinct.setdefault(commit.terms, commit)
        self._commits = [commit for commit in distinct.values() if self.product_places(commit)]

    def matching(self, wanted: Sequence[set[str]]) -> list[_Addition]:
        """Those that have a term of the last set in the subject, and of each other anywhere."""
        found = (
            commit
            for commit in self._commits
            if wanted[-1] & commit.terms
            if all(terms & commit.all_terms for terms in wanted[:-1])
        )
        return list(islice(found, _MOST_MATCHES))

    def central_place(self, wanted: Sequence[set[str]]) -> str | None:
        """The place that is named for the kind, and that its commits change more than others do."""
        matching, terms = self.matching(wanted), set().union(*wanted)
        changers: dict[str, list[_Addition]] = defaultdict(list)
        for commit in matching:
            for place in self.product_places(commit):
                if terms & words.stems(place) or place != commit.paths[place]:
                    changers[place].append(commit)

        def is_pattern(place: str) -> bool:
            """Commits that only edit files agree by chance more often, so more of them must."""
            count = len(changers[place])
            if 2 * sum(map(self.creates, changers[place])) >= count:
                return count >= _FEWEST and 3 * count >= len(matching)
            return count > _FEWEST and 2 * count >= len(matching)

        def score(place: str) -> float:
            return len(changers[place]) ** 2 / (self._all_counts[place] + _FEWEST)

        return max(filter(is_pattern, changers), key=score, default=None)

    def creates(self, commit: _Addition) -> bool:
        """Whether it made a new file of the product."""
        return any(place != commit.paths[place] for place in self.product_places(commit))

    def product_places(self, commit: _Addition) -> list[str]:
        return [
            place
            for place, path in commit.paths.items()
            if self._purposes[path] in ("source", "config", "translation")
            or (self._purposes[path] == "strings" and place != path)
        ]

    @cached_property
    def _all_counts(self) -> Counter[str]:
        return Counter(place for commit in self._commits for place in commit.paths)

    def _read(self, commit: str, entry: str) -> _Addition | None:
        subject, *rows = entry.split("\n")
        if not _ADDS.search(subject) or _REPAIRS.search(subject) or len(rows) > _MOST_FILES:
            return None
        changes = [row.partition("\t")[::2] for row in rows]
        created = {path for status, path in changes if status == "A"}
        paths: dict[str, str] = {}
        for _, path in changes:
            purpose = self._purposes.get(path)
            if purpose in (None, "changelog", "vendored"):
                continue
            if path in created:
                paths.setdefault(self._pattern(path, created), path)
            elif purpose != "translation":  # the English strings stand for them all
                paths[path] = path
        return _Addition(commit, frozenset(words.stems(subject)), paths)

    def _pattern(self, path: str, created: set[str]) -> str:
        """`locales/*.json`; or `plugins/*/*.py`, where the commit made the folder too."""
        folder = posixpath.dirname(path)
        if "/" in folder and path in self._folders[folder] and self._folders[folder] <= created:
            folder = f"{posixpath.dirname(folder)}/*"
        return posixpath.join(folder, f"*{posixpath.splitext(path)[1]}")


def _precedent(snapshot: Snapshot, log: _AdditionLog, commits: list[_Addition]) -> Precedent:
    counts = Counter(place for commit in commits for place in commit.paths)
    product = {place for commit in commits for place in log.product_places(commit)}
    usual = [
        place
        for place, count in counts.most_common()
        if 2 * count >= len(commits) or (count >= _FEWEST and place not in snapshot.files)
    ]
    usual = sorted(usual, key=lambda place: place not in product)[:_MOST_PLACES]

    examples = _examples(snapshot, commits, usual)

    def typicality(commit: _Addition) -> tuple[int, bool]:
        """Its lines stand in the usual places, and it changed few others.

        One that creates a file adds a whole thing, where another may add an option to one.
        """
        places = log.product_places(commit)
        standing = sum(map(bool, examples[commit.id][1].values()))
        return standing - len({*places} - {*usual}) // 3, log.creates(commit)

    best = max((commit for commit in commits if commit.id in examples), key=typicality)
    example, lines = examples[best.id]
    places = (
        Place(name, name not in snapshot.files, counts[name], path, lines.get(path, ()))
        for name in usual
        for path in [best.paths.get(name, "")]
    )
    return Precedent(len(commits), example, tuple(places))


def _examples(
    snapshot: Snapshot, commits: list[_Addition], places: list[str]
) -> dict[str, tuple[Commit, dict[str, tuple[Lines, ...]]]]:
    """By id, each commit with the lines that it added in `places` and that still stand, by path."""
    wanted = {c.id: [c.paths[place] for place in places if place in c.paths] for c in commits}
    paths = sorted({path for each in wanted.values() for path in each})
    reader = snapshot.derived(CommitReader)
    options = ("-p", "-U0", "--no-renames", "--root", *GIVEN, "--", *paths)
    output = reader.git.whole(*LOG, *options, stdin="\n".join(wanted).encode())
    finders = {path: _LineFinder(snapshot.lines(path)) for path in paths}
    examples = {}
    for commit in reader.parse(output):
        lines = {
            path: finders[path].added_by(patch)
            for patch in split_by_file(commit.patch)
            for path in paths_in(patch)
            if path in wanted[commit.id]
        }
        examples[commit.id] = commit, lines
    return examples


class _LineFinder:
    """Finds a patch's lines in today's file, however they are spaced. Blame would take seconds."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = ["".join(line.split()) for line in lines]
        self._counts = Counter(self._lines)
        self._matcher = SequenceMatcher(None, [], self._lines)

    def added_by(self, patch: str) -> tuple[Lines, ...]:
        """The longest runs, at most one from each hunk, in line order."""
        runs = set()
        for hunk in patch.split("\n@@")[1:]:
            rows = hunk.split("\n")[:_MOST_HUNK_LINES]
            self._matcher.set_seq1(["".join(row[1:].split()) for row in rows if row[:1] == "+"])
            _, start, size = self._matcher.find_longest_match()
            # Lines that all occur elsewhere too, such as `}`, could be anyone's.
            if any(line and self._counts[line] == 1 for line in self._lines[start : start + size]):
                runs.add((start + 1, start + size))
        longest = sorted(runs, key=lambda run: (run[0] - run[1], -run[0]))  # imports come first
        return tuple(sorted(longest[:_RUNS_PER_FILE]))
