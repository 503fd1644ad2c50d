"""What became of a name that the code no longer has: the commit that renamed or removed it.

`git log -S` reads both sides of every file of every commit, which takes minutes on a long history.
So it is run on the latest commits only. Further back, older versions are sampled with `git grep`
until one has the name, and bisection narrows the commits to read.
"""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from codecite.graph.bounded_git import SECONDS
from codecite.graph.commits import GIVEN, LOG, Commit, CommitReader, paths_in
from codecite.ingest.git import GitFailed
from codecite.languages.table import LANGUAGES
from codecite.store.snapshot import Snapshot

RECENT_COMMITS = 400
"""How many of the latest commits are read in full: about a second's work in a large repository."""
_QUICK_SECONDS = 3  # for a name that may as well be the asker's own
_SAMPLE_STEP = 1.5  # each sample is this much older, so 20 of them span a million commits
_BISECTED_TO = 32  # commits, which cost about as much to read as two more samples
_MOST_RENAMES = 4
_SHORT_HUNK = 3  # removed lines; in a longer hunk, one definition may just take another's place
_LARGEST_HUNK = 10_000  # removed lines times added lines, since each pair is compared
_NAME = re.compile(r"[^\W\d]\w*")


@dataclass(frozen=True, slots=True)
class Rename:
    old: str
    new: str | None
    """None where the name went and nothing took its place."""
    commit: Commit


@dataclass(frozen=True, slots=True)
class NameHistory:
    steps: tuple[Rename, ...]
    """Oldest first."""
    cut_short: bool
    """Time ran out, so steps may be missing."""
    sampled: bool
    """Older commits were only sampled, so a name that lived briefly may have been missed."""


class RenameSearch:
    """One search for one name. Only a `thorough` one goes beyond the latest commits."""

    def __init__(self, snapshot: Snapshot, *, thorough: bool) -> None:
        self._snapshot = snapshot
        self._reader = snapshot.derived(CommitReader)
        self._thorough = thorough
        self._deadline = time.monotonic() + (SECONDS if thorough else _QUICK_SECONDS)
        self._cut_short = self._sampled = False
        self._code_globs = snapshot.derived(_code_globs)

    def follow(self, name: str) -> NameHistory:
        steps: list[Rename] = []
        while len(steps) < _MOST_RENAMES and (step := self._last_step(name)):
            steps.append(step)
            if step.new is None or self._snapshot.definitions(step.new):
                break
            if self._snapshot.mentions(step.new) or any(step.new == s.old for s in steps):
                break
            name = step.new
        return NameHistory(tuple(steps), self._cut_short, self._sampled)

    def _last_step(self, name: str) -> Rename | None:
        if not _NAME.fullmatch(name):
            return None
        recent = self._commits_in(f"-{RECENT_COMMITS}", self._reader.head)
        changes = self._changes(name, recent, self._code_globs)
        if not self._thorough or len(recent) < RECENT_COMMITS:
            return _step_in(name, changes)
        changes = changes or self._changes(name, self._around_removal(name), self._code_globs)
        step = _step_in(name, changes)
        if changes and not (step and step.new):
            # These commits may only have dropped an alias or a comment that a rename left behind.
            paths = sorted({path for commit in changes for path in paths_in(commit.patch)})
            earlier = self._commits_in(f"-{RECENT_COMMITS}", changes[0].id, "--", *paths)
            literal = [f":(literal){path}" for path in paths]
            step = _step_in(name, [*changes, *self._changes(name, earlier, literal)])
        return step

    def _around_removal(self, name: str) -> list[str]:
        """A few commits that lie between a version with the name and a later one without it."""
        versions = self._git("rev-list", "--first-parent", self._reader.head).decode().split()
        self._sampled = True
        newer, older = 0, min(_BISECTED_TO, len(versions) - 1)
        while older > newer and not self._cut_short and not self._has(name, versions[older]):
            newer, older = older, min(int(older * _SAMPLE_STEP), len(versions) - 1)
        while older - newer > _BISECTED_TO and not self._cut_short:
            middle = (newer + older) // 2
            newer, older = (newer, middle) if self._has(name, versions[middle]) else (middle, older)
        return self._commits_in(f"{versions[older]}..{versions[newer]}") if older > newer else []

    def _has(self, name: str, commit: str) -> bool:
        try:
            options = ("--threads=1", "-q", "-I", "-w", "-F", "-e", name)
            self._git("grep", *options, commit, "--", *self._code_globs, scan=True)
        except GitFailed:  # which is how grep says no
            return False
        return True

    def _commits_in(self, *scope: str) -> list[str]:
        # A first commit removes nothing, and searching it would read the whole tree.
        return self._git("rev-list", "--no-merges", "--min-parents=1", *scope).decode().split()

    def _changes(self, name: str, commits: list[str], paths: list[str]) -> list[Commit]:
        """Those of `commits` that add or remove the whole word `name`."""
        if not commits:
            return []
        command = (*LOG, *GIVEN, f"-S{name}", "-p", "-U0", "--no-renames", "--", *paths)
        output = self._git(*command, stdin="\n".join(commits).encode(), scan=True)
        return [commit for commit in self._reader.parse(output) if _word(name).search(commit.patch)]

    def _git(self, *args: str, stdin: bytes = b"", scan: bool = False) -> bytes:
        left = self._deadline - time.monotonic()
        output = self._reader.git.run(*args, stdin=stdin, seconds=left, scan=scan)
        self._cut_short |= not output.complete
        # Half a list of commits may end in half an id.
        return output.data if output.complete or scan else b""


def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){name}(?!\w)")


def _code_globs(snapshot: Snapshot) -> list[str]:
    code = (file for file in snapshot.files.values() if LANGUAGES[file.language].grammar)
    return sorted({f"*{s}" for file in code if (s := PurePosixPath(file.path).suffix)})


def _step_in(name: str, commits: Sequence[Commit]) -> Rename | None:
    """The newest of `commits` that renames `name`, or else the newest that removes it."""
    word, removal = _word(name), None
    for commit in commits:
        hunks = [_sides(hunk) for hunk in commit.patch.split("\n@@")[1:]]
        removed, added = (
            sum(len(word.findall(line)) for hunk in hunks for line in hunk[side]) for side in (0, 1)
        )
        if removed > added:
            step = Rename(name, _successor(word, hunks), replace(commit, patch=""))
            if step.new:
                return step
            removal = removal or step
    return removal


def _sides(hunk: str) -> tuple[list[str], list[str]]:
    """The removed lines and the added lines of a hunk, without comments."""
    lines = hunk.partition("\ndiff --git ")[0].split("\n")[1:]
    lines = [line for line in lines if not line[1:].lstrip().startswith(("# ", "//", "* "))]
    removed, added = ([line[1:].strip() for line in lines if line[:1] == mark] for mark in "-+")
    return removed, added


def _successor(word: re.Pattern[str], hunks: list[tuple[list[str], list[str]]]) -> str | None:
    """The name that most often stands, in an added line, where `word` stood in a removed one."""
    votes: Counter[str] = Counter()
    for removed, added in hunks:
        if len(removed) * len(added) > _LARGEST_HUNK:
            continue
        before = set(_NAME.findall("\n".join(removed)))
        # A rewritten block is still the same code if it keeps nearly all of its words.
        rewritten = len(before - set(_NAME.findall("\n".join(added)))) <= 1 + len(before) // 10
        for old in removed:
            if not (found := word.search(old)):
                continue
            head, tail = old[: found.start()], old[found.end() :]
            for new in added:
                successor = _NAME.match(new, len(head)) if new.startswith(head) else None
                if successor and successor[0] not in before:
                    same = new[successor.end() :] == tail
                    if (rewritten and (head or same)) or (same and len(removed) <= _SHORT_HUNK):
                        votes[successor[0]] += 1 + same
    return votes.most_common(1)[0][0] if votes else None
