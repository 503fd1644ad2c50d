"""Commit messages as a bridge from the asker's words to files, and how often each file changes.

A message says in a user's words what a file does: "Fix logout after a password change".
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from codecite import words
from codecite.errors import Unavailable
from codecite.graph.bounded_git import BoundedGit
from codecite.ingest.git import Git, GitTimedOut
from codecite.retrieval.corpus import Floats, Groups, Ints
from codecite.store import derived_cache
from codecite.store.snapshot import Snapshot

_COMMITS = 2_000  # the newest; git reads them in about 0.1 s
_SECONDS = 5
_MOST_FILES = 20  # a larger commit is a sweep, and its message describes none of its files
_BEST_COMMITS = 20
_SOFTNESS = 3  # a commit counts 1/e as much as one whose score is this much higher


@dataclass
class _Log:
    """What git says of a commit's past, whatever the work tree holds."""

    paths: list[str]
    commit: Ints
    path: Ints
    """With `commit`, each change of one file by one commit."""
    terms: list[str]
    holders: Ints
    bounds: Ints
    """`holders[bounds[n] : bounds[n + 1]]` are the commits whose subjects have `terms[n]`."""


class CommitLog:
    """It is empty where a snapshot has no history, or git cannot read it in time."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._log = log = _log_of(snapshot)
        self._terms = {term: index for index, term in enumerate(log.terms)}
        places = {path: index for index, path in enumerate(snapshot.files)}
        file = np.array([places.get(path, -1) for path in log.paths], np.int64)[log.path]
        self._sizes = np.bincount(log.commit)
        self._file, self._changes = file[file >= 0], Groups(log.commit[file >= 0])
        self.churn: Ints = np.bincount(self._file, minlength=len(places))
        """The number of commits that changed each file."""

    def of_files(self, term_weights: dict[str, float]) -> Floats:
        """Every file's score, by the subjects of the commits that changed it."""
        log, scores = self._log, np.zeros(len(self._sizes))
        for term, weight in term_weights.items():
            if (index := self._terms.get(term)) is not None:
                holders = log.holders[log.bounds[index] : log.bounds[index + 1]]
                scores[holders] += weight * np.log(len(scores) / len(holders))
        best = np.argsort(-scores, kind="stable")[:_BEST_COMMITS]
        best = best[scores[best] > 0]
        votes = np.exp((scores[best] - scores.max(initial=0)) / _SOFTNESS)
        votes /= np.sqrt(self._sizes[best])
        which, changes = self._changes.members(best)
        return np.bincount(self._file[changes], votes[which], len(self.churn)).astype(np.float64)


def _log_of(snapshot: Snapshot) -> _Log:
    """Kept on disk by commit, so that an edit in the work tree does not run git again."""
    repository, commit = snapshot.repository, snapshot.commit
    with suppress(Unavailable):
        if commit and (git := repository.git):
            if repository.for_readers:
                return _read_log(git, commit)
            file = repository.folder / derived_cache.FOLDER / "commit_log"
            return derived_cache.load_or_build(
                file, commit.encode(), lambda: _read_log(git, commit), {}
            )
    return _parse_log("")


def _read_log(git: Git, commit: str) -> _Log:
    options = ("--no-merges", "--no-renames", "--name-only", "--no-notes", "--format=%x00%s")
    output = BoundedGit(git).run("log", f"-{_COMMITS}", *options, commit, "--", seconds=_SECONDS)
    if not (output.complete or output.data):
        raise GitTimedOut("git log was too slow")
    return _parse_log(output.data.decode(errors="replace"))


def _parse_log(output: str) -> _Log:
    entries = (entry.split("\n") for entry in output.split("\0")[1:])
    commits = [(subject, [path for path in rest if path]) for subject, *rest in entries]
    paths: dict[str, int] = {}
    holders: dict[str, list[int]] = defaultdict(list)
    changes = []
    for number, (subject, changed) in enumerate(c for c in commits if 0 < len(c[1]) <= _MOST_FILES):
        changes += [(number, paths.setdefault(path, len(paths))) for path in changed]
        for term in words.stems(subject):
            holders[term].append(number)
    commit, path = np.array(changes, np.int64).reshape(-1, 2).T
    return _Log(
        paths=list(paths),
        commit=commit.copy(),
        path=path.copy(),
        terms=list(holders),
        holders=np.array([number for each in holders.values() for number in each], np.int64),
        bounds=np.cumsum([0, *map(len, holders.values())]),
    )
