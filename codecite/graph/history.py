"""When and why code changed: blame, log, a search of commits, one commit, and renames.

Git is asked only about commits, since blame against a work tree runs the repository's filters.
The lines of an edited file are mapped to the committed ones here.

All work is bounded (see bounded_git.py). A result that can be partial has `cut_short`; any other
method raises `GitTimedOut` rather than return a part.
"""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby

from codecite.errors import BadInput, NotFound
from codecite.graph.commit_search import rank_commits, search_words
from codecite.graph.commits import GIVEN, LOG, Commit, CommitReader, paths_in, split_by_file
from codecite.graph.renames import NameHistory, RenameSearch
from codecite.ingest.git import GitFailed, check_ref
from codecite.ingest.roles import role_of
from codecite.store.snapshot import Snapshot
from codecite.textfile import decode, split_lines

PATCH_CHARACTERS = 12_000
"""The most that is kept of one commit's patch: half of the default context."""
_MOST_PATCHED_FILES = 100  # more would not fit in that, and would lengthen the command line
_LONGEST_SEARCH = 500  # characters
_MOST_REMEMBERED = 256  # searches for renames, per snapshot
_BLAMED = re.compile(rb"(?m)^([0-9a-f]{40,64}) \d+ (\d+)(?: \d+)?$")


@dataclass(frozen=True, slots=True)
class Blame:
    """A run of lines, and the commit that last changed them: None if they are uncommitted."""

    start_line: int
    end_line: int
    commit: Commit | None


@dataclass(frozen=True, slots=True)
class FoundCommits:
    commits: tuple[Commit, ...]
    more: bool
    """More commits match than the limit allowed."""
    cut_short: bool
    """The search stopped before the oldest commits, so finding none proves nothing."""


@dataclass(frozen=True, slots=True)
class ShownCommit:
    commit: Commit
    """With its patch against its first parent, source files first."""
    paths: tuple[str, ...]
    """The files that it changed, except those that are ignored or skipped."""
    cut_short: bool
    """The patch lacks its end. Ask again for one of `paths`."""


class History:
    """The past of a snapshot. Paths and lines are the snapshot's."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._reader = snapshot.derived(CommitReader)
        self._git = self._reader.git
        self._commit = self._reader.head

    @property
    def is_shallow(self) -> bool:
        """Whether the clone lacks old commits, so that its oldest seems to have written all."""
        return self._git.whole("rev-parse", "--is-shallow-repository").strip() == b"true"

    def blame(self, path: str, start: int = 1, end: int | None = None) -> tuple[Blame, ...]:
        committed = self._committed_lines(path, start, end)
        owners: dict[int, str] = {}
        commits: dict[str, Commit] = {}
        if known := [line for line in committed.values() if line]:
            options = ("--porcelain", "-w", "--no-ignore-revs-file", f"-L{known[0]},{known[-1]}")
            output = self._git.whole("blame", *options, self._commit, "--", path)
            owners = {int(line): commit.decode() for commit, line in _BLAMED.findall(output)}
            ids = "\n".join(sorted(set(owners.values()))).encode()
            commits = {c.id: c for c in self._log(*GIVEN, stdin=ids)}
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
        scope = self._scope(path)
        if path and start:
            known = [line for line in self._committed_lines(path, start, end).values() if line]
            if not known:
                return ()
            scope = [f"-L{known[0]},{known[-1]}:{path}", self._commit]
        return self._log(f"--max-count={max(limit, 1)}", *scope)

    def search(
        self, text: str, path: str | None = None, limit: int = 10, *, in_patches: bool = False
    ) -> FoundCommits:
        """The commits whose messages best match the words of `text`, best first.

        With `in_patches`, the commits that add or remove exactly `text`, newest first, each with
        the hunks that do so. `path` is a file or a folder.
        """
        if not text.strip() or len(text) > _LONGEST_SEARCH or "\0" in text:
            raise BadInput(f"Search the history for text of 1 to {_LONGEST_SEARCH} characters")
        if in_patches:
            return self._search_patches(text, path, max(limit, 1))
        if not (wanted := search_words(text)):
            raise BadInput(f"{text!r} has no word to search commit messages for")
        greps = ("-i", "-F", *(f"--grep={word}" for word in wanted))
        # `--follow` misses a rename whose commit `--grep` hides, and one file has few commits.
        scope = self._scope(path)
        output = self._git.run(*LOG, *(() if "--follow" in scope else greps), *scope)
        ranked = rank_commits(self._reader.parse(output.data), text)
        return FoundCommits(tuple(ranked[:limit]), len(ranked) > limit, not output.complete)

    def show(self, revision: str, path: str | None = None) -> ShownCommit:
        """One commit's whole message, and its patch to all files or to those under `path`."""
        commit = self.resolve(revision)
        options = ("-1", "-m", "--first-parent", "--no-walk", "--no-renames", "--root", commit)
        names = self._git.whole("log", "--format=", "--name-only", "-z", *options)
        folder = self._checked(path)
        paths = [
            name
            for name in names.decode(errors="replace").split("\0")
            if name and self._reader.admits(name) and (not folder or _is_under(name, folder))
        ]
        paths.sort(key=lambda name: role_of(name) != "source")
        (found,) = self._log("-1", commit)
        if not paths:
            return ShownCommit(found, (), cut_short=False)
        output = self._git.run(*LOG, "-p", *options, "--", *paths[:_MOST_PATCHED_FILES])
        patch = "".join(c.patch for c in self._reader.parse(output.data)) + "\n"
        files = [part for part in split_by_file(patch) if paths_in(part)]
        patch = "".join(sorted(files, key=lambda part: role_of(paths_in(part)[0]) != "source"))
        whole = output.complete and len(paths) <= _MOST_PATCHED_FILES
        return ShownCommit(
            replace(found, patch=_clipped(patch)),
            tuple(paths),
            cut_short=not whole or len(patch) > PATCH_CHARACTERS,
        )

    def resolve(self, revision: str) -> str:
        """The id of a commit that an indexed ref contains. Readers may see no other."""
        # `HEAD` is the snapshot's commit, wherever the checkout has moved since.
        name = re.sub(r"^HEAD(?=$|[~^])", self._commit, check_ref(revision))
        refs = self._snapshot.repository.describe().refs
        indexed = sorted({self._commit, *(ref.commit for ref in refs if ref.commit)})
        try:
            found = self._git.whole("rev-parse", "--verify", "-q", f"{name}^{{commit}}")
            commit = found.decode().strip()
            outside = ("rev-list", "-1", "--ignore-missing", commit, "--not", *indexed, "--")
            if commit.isalnum() and not self._git.whole(*outside):
                return commit
        except GitFailed:
            pass
        raise NotFound(f"No commit {revision!r} in the indexed history of {self._snapshot.repo}")

    def renames(self, name: str, *, thorough: bool = True) -> NameHistory:
        """What became of a name that the code no longer defines."""
        known = self._snapshot.derived(_remembered_renames)
        if found := known.get((name, thorough)):
            return found
        found = RenameSearch(self._snapshot, thorough=thorough).follow(name)
        if len(known) >= _MOST_REMEMBERED:
            known.clear()
        if not found.cut_short:
            known[name, thorough] = found
        return found

    def _search_patches(self, text: str, path: str | None, limit: int) -> FoundCommits:
        literal = [f":(literal){folder}"] if (folder := self._checked(path)) else []
        # Twice the limit, as commits that change only ignored files are dropped below.
        options = (f"-S{text}", f"--max-count={2 * limit}", "-p", "-U2", "--no-renames", "--root")
        output = self._git.run(
            *LOG, *options, "--no-merges", self._commit, "--", *literal, scan=True
        )
        read = self._reader.parse(output.data)
        # Git also finds a masked secret, which could then be guessed letter by letter.
        shown = (c for c in read if _has_lines(c.patch, text))
        commits = [replace(c, patch=_clipped(_hunks_with(text, c.patch))) for c in shown]
        stopped = not output.complete or len(read) == 2 * limit
        more = len(commits) > limit
        return FoundCommits(tuple(commits[:limit]), more, stopped and not more)

    def _log(self, *args: str, stdin: bytes = b"") -> tuple[Commit, ...]:
        return self._reader.parse(self._git.whole(*LOG, *args, stdin=stdin))

    def _scope(self, path: str | None) -> list[str]:
        """The arguments of `git log` for all commits, or for those to a file or a folder."""
        path = self._checked(path)
        follow = ["--follow"] * (path in self._snapshot.files)
        return [*follow, "--no-merges", self._commit, "--", *[path] * bool(path)]

    def _checked(self, path: str | None) -> str:
        """`path` as git writes it, or "" for the whole repository."""
        parts = [part for part in (path or "").split("/") if part not in ("", ".")]
        path = "/".join(parts)
        if ".." in parts or "\0" in path:
            raise BadInput(f"{path!r} is not a path inside the repository")
        if path and not self._reader.admits(path):
            raise NotFound(f"{path!r} is left out of the index, and so is its history")
        return path

    def _committed_lines(self, path: str, start: int, end: int | None) -> dict[int, int]:
        """The number that each line has in the commit, or 0."""
        span = self._snapshot.span(path, start, end)
        wanted = range(span.start_line, span.end_line + 1)
        if not span.uncommitted:
            return {line: line for line in wanted}
        try:
            old = decode(self._git.whole("cat-file", "blob", f"{self._commit}:{path}")).text
        except GitFailed:  # the file is new
            old = ""
        new_lines, old_lines = (
            [line.rstrip() for line in side]
            for side in (self._snapshot.lines(path), split_lines(old))
        )
        blocks = SequenceMatcher(None, new_lines, old_lines).get_matching_blocks()
        kept = {now + i: then + i for now, then, size in blocks for i in range(1, size + 1)}
        return {line: kept.get(line, 0) for line in wanted}


def _remembered_renames(_: Snapshot) -> dict[tuple[str, bool], NameHistory]:
    return {}


def _is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _has_lines(patch: str, text: str) -> bool:
    return all(line.strip() in patch for line in text.split("\n"))


def _hunks_with(text: str, patch: str) -> str:
    """The file headers of a patch, and the hunks that hold the first line of `text`."""
    line = text.strip().partition("\n")[0]
    parts = re.split(r"(?m)^(?=diff --git |@@ )", patch)
    return "".join(part for part in parts if not part.startswith("@@ ") or line in part)


def _clipped(patch: str) -> str:
    """At most `PATCH_CHARACTERS` of whole lines, then a line that says what is missing."""
    if len(patch) <= PATCH_CHARACTERS:
        return patch.rstrip("\n")
    kept = patch[:PATCH_CHARACTERS].rpartition("\n")[0]
    missing = len(patch.splitlines()) - len(kept.splitlines())
    return f"{kept}\n[{missing:,} more lines of the patch are not shown]"
