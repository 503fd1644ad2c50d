"""When and why code changed: blame, log, and what became of a name.

Git is asked only about commits, since blame against a work tree runs the repository's filters.
The lines of an edited file are mapped to the committed ones here.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import PurePosixPath

from codecite.errors import BadInput
from codecite.ingest.git import GitFailed
from codecite.languages.table import LANGUAGES
from codecite.store.snapshot import Snapshot
from codecite.textfile import decode, split_lines

SEARCHED_COMMITS = 3000
"""How far back a name is looked for. A name that never existed costs a diff of each."""
_SEARCH_SECONDS = 5
_MOST_RENAMES = 4
_SHORT_HUNK = 3  # removed lines; in a longer hunk, one definition may just take another's place
_LOG = ("log", "--no-notes", "--encoding=UTF-8", "--format=%x00%H%x00%an%x00%as%x00%s%x00%b%x00")
_GIVEN = ("--no-walk=unsorted", "--stdin")
_BLAMED = re.compile(rb"(?m)^([0-9a-f]{40,64}) \d+ (\d+)(?: \d+)?$")
_NAME = re.compile(r"[^\W\d]\w*")


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    author: str
    date: str
    subject: str
    body: str
    patch: str = ""
    """What it did to the lines that were asked about, if any were."""


@dataclass(frozen=True, slots=True)
class Blame:
    """A run of lines, and the commit that last changed them: None if they are uncommitted."""

    start_line: int
    end_line: int
    commit: Commit | None


@dataclass(frozen=True, slots=True)
class Rename:
    old: str
    new: str | None
    """None where the name went and nothing took its place."""
    commit: Commit


class History:
    """The past of a snapshot. Paths and lines are the snapshot's."""

    def __init__(self, snapshot: Snapshot) -> None:
        git = snapshot.repository.git
        if git is None or snapshot.commit is None:
            raise BadInput(f"{snapshot.repo} has no git history")
        self._snapshot = snapshot
        self._git = git
        self._commit = snapshot.commit

    @property
    def is_shallow(self) -> bool:
        """Whether the clone lacks old commits, so that its oldest seems to have written all."""
        return self._git.ask("rev-parse", "--is-shallow-repository") == "true"

    def blame(self, path: str, start: int = 1, end: int | None = None) -> tuple[Blame, ...]:
        committed = self._committed_lines(path, start, end)
        owners: dict[int, str] = {}
        commits: dict[str, Commit] = {}
        if known := [line for line in committed.values() if line]:
            options = ("--porcelain", "-w", "--no-ignore-revs-file", f"-L{known[0]},{known[-1]}")
            output = self._git.run("blame", *options, self._commit, "--", path)
            owners = {int(line): commit.decode() for commit, line in _BLAMED.findall(output)}
            ids = "\n".join(set(owners.values())).encode()
            commits = {c.id: c for c in _commits(self._git.run(*_LOG, *_GIVEN, stdin=ids))}
        runs = groupby(committed, lambda line: owners.get(committed[line], ""))
        spans = ((owner, list(lines)) for owner, lines in runs)
        return tuple(Blame(lines[0], lines[-1], commits.get(owner)) for owner, lines in spans)

    def log(
        self,
        path: str | None = None,
        start: int | None = None,
        end: int | None = None,
        *,
        limit: int = 10,
    ) -> tuple[Commit, ...]:
        """The commits that changed the repository, a folder, a file or lines, newest first."""
        scope = ["--no-merges", self._commit, "--"]
        if path and start:
            known = [line for line in self._committed_lines(path, start, end).values() if line]
            if not known:
                return ()
            scope = [f"-L{known[0]},{known[-1]}:{path}", self._commit]
        elif path:
            scope = [*["--follow"] * (path in self._snapshot.files), *scope, path]
        return _commits(self._git.run(*_LOG, f"--max-count={max(limit, 1)}", *scope))

    def renames(self, name: str, commits: int = SEARCHED_COMMITS) -> tuple[Rename, ...]:
        """What became of a name that the code no longer defines, oldest step first."""
        steps: list[Rename] = []
        while len(steps) < _MOST_RENAMES and (step := self._fate(name, commits)):
            steps.append(step)
            if step.new is None or self._snapshot.definitions(step.new):
                break
            if self._snapshot.mentions(step.new) or any(step.new == s.old for s in steps):
                break
            name = step.new
        return tuple(steps)

    def _fate(self, name: str, commits: int) -> Rename | None:
        if not _NAME.fullmatch(name):
            return None
        # A first commit removes nothing, and searching it would read the whole tree.
        options = ("--no-merges", "--min-parents=1", f"-{commits}")
        if not (recent := self._git.run("rev-list", *options, self._commit)):
            return None
        code = (file for file in self._snapshot.files.values() if LANGUAGES[file.language].grammar)
        globs = {f"*{suffix}" for file in code if (suffix := PurePosixPath(file.path).suffix)}
        output = self._git.run(
            *(*_LOG, *_GIVEN, f"-S{name}", "-p", "-U0", "--no-renames", "--", *sorted(globs)),
            stdin=recent,
            timeout=_SEARCH_SECONDS,
            env={"GIT_LITERAL_PATHSPECS": "0"},
        )
        word = re.compile(rf"(?<!\w){name}(?!\w)")
        removal = None
        # The last commit may only have dropped an alias that an earlier rename left behind.
        for commit in _commits(output):
            hunks = [_sides(hunk) for hunk in commit.patch.split("\n@@")[1:]]
            removed, added = (
                sum(len(word.findall(line)) for hunk in hunks for line in hunk[side])
                for side in (0, 1)
            )
            if removed > added:
                step = Rename(name, _successor(word, hunks), replace(commit, patch=""))
                if step.new:
                    return step
                removal = removal or step
        return removal

    def _committed_lines(self, path: str, start: int, end: int | None) -> dict[int, int]:
        """The number that each line has in the commit, or 0."""
        span = self._snapshot.span(path, start, end)
        wanted = range(span.start_line, span.end_line + 1)
        if not span.uncommitted:
            return {line: line for line in wanted}
        try:
            old = decode(self._git.run("cat-file", "blob", f"{self._commit}:{path}")).text
        except GitFailed:  # the file is new
            old = ""
        new_lines, old_lines = (
            [line.rstrip() for line in side]
            for side in (self._snapshot.lines(path), split_lines(old))
        )
        blocks = SequenceMatcher(None, new_lines, old_lines).get_matching_blocks()
        kept = {now + i: then + i for now, then, size in blocks for i in range(1, size + 1)}
        return {line: kept.get(line, 0) for line in wanted}


def _commits(output: bytes) -> tuple[Commit, ...]:
    fields = [field.strip("\n") for field in output.decode(errors="replace").split("\0")[1:]]
    return tuple(Commit(*fields[at : at + 6]) for at in range(0, len(fields) - 5, 6))


def _sides(hunk: str) -> tuple[list[str], list[str]]:
    lines = hunk.partition("\ndiff --git ")[0].split("\n")[1:]
    lines = [line for line in lines if not line[1:].lstrip().startswith(("# ", "//", "* "))]
    removed, added = ([line[1:].strip() for line in lines if line[:1] == mark] for mark in "-+")
    return removed, added


def _successor(word: re.Pattern[str], hunks: list[tuple[list[str], list[str]]]) -> str | None:
    """The name that most often stands, in an added line, where `word` stood in a removed one."""
    votes: Counter[str] = Counter()
    for removed, added in hunks:
        if len(removed) * len(added) > 10_000:
            continue
        before = set(_NAME.findall("\n".join(removed)))
        # A rewritten block is still the same code if it keeps nearly all of its words.
        akin = len(before - set(_NAME.findall("\n".join(added)))) <= 1 + len(before) // 10
        for old in removed:
            if not (found := word.search(old)):
                continue
            head, tail = old[: found.start()], old[found.end() :]
            for new in added:
                heir = _NAME.match(new, len(head)) if new.startswith(head) else None
                if heir and heir[0] not in before:
                    same = new[heir.end() :] == tail
                    if (akin and (head or same)) or (same and len(removed) <= _SHORT_HUNK):
                        votes[heir[0]] += 1 + same
    return votes.most_common(1)[0][0] if votes else None
