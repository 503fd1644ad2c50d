"""Commits as text: observations that a model can read and cite, and headlines for findings."""

from collections.abc import Sequence

from codecite.graph.commits import Commit
from codecite.graph.history import History
from codecite.lookup.results import Observation, Result
from codecite.markup import code, prose, visible
from codecite.store.snapshot import Snapshot

_MOST_COMMITS = 8
_BODY_IN_LIST = 300  # characters; `commit` gives the rest
_PATCH_IN_LIST = 500
_MOST_PATHS = 30


def search(snapshot: Snapshot, text: str, path: str, *, in_patches: bool) -> Result:
    found = History(snapshot).search(text, path or None, _MOST_COMMITS, in_patches=in_patches)
    notes = ["More commits match."] * found.more
    notes += ["The search stopped before the oldest commits."] * found.cut_short
    if not found.commits and not found.cut_short:
        what = "adds or removes" if in_patches else "mentions"
        label = f"no commit {what} {code(text)}"
        return Result(observations=(Observation(label, f"In all the history, {label}."),))
    return _listed(found.commits, " ".join(notes))


def latest(snapshot: Snapshot, path: str, start: int, end: int) -> Result:
    commits = History(snapshot).log(path or None, start or None, end or None, limit=_MOST_COMMITS)
    if not commits:
        return Result(note=f"No commit changed {visible(path)}: it is new, or no such path exists.")
    return _listed(commits, "There may be older ones." * (len(commits) == _MOST_COMMITS))


def show(snapshot: Snapshot, revision: str, path: str, budget: int) -> Result:
    shown = History(snapshot).show(revision, path or None)
    note = ""
    if shown.cut_short or len(shown.commit.patch) > budget:
        paths = visible(", ".join(shown.paths[:_MOST_PATHS]))
        note = f"The patch is cut. Ask for one of its {len(shown.paths)} paths: {paths}"
    return Result(observations=(_observation(shown.commit, budget, budget),), note=note)


def _listed(commits: Sequence[Commit], note: str) -> Result:
    listed = (_observation(commit, _BODY_IN_LIST, _PATCH_IN_LIST) for commit in commits)
    return Result(observations=tuple(listed), note=note)


def _observation(commit: Commit, most_body: int, most_patch: int) -> Observation:
    parts = [(commit.body, most_body), (commit.patch, most_patch)]
    texts = (text[:most] + " ..." * (len(text) > most) for text, most in parts if text)
    # The margin keeps a line of a message from passing for a heading.
    rows = [f"|{visible(line)}" for text in texts for line in text.split("\n") if line.strip()]
    heading = visible(f"commit {commit.id[:10]} {commit.date} {commit.author}: {commit.subject}")
    return Observation(f"commit {code(commit.id[:10])}", "\n".join([heading, *rows]))


def headline(commit: Commit) -> str:
    """The commit on one line of Markdown, for a person."""
    return (
        f"{code(commit.id[:10])} ({commit.date}, {prose(commit.author)}): {prose(commit.subject)}"
    )
