"""Finds the snapshots before and after a change, however the user names it."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from codecite.errors import BadInput, NotFound
from codecite.graph.impact.patched import patch_sides
from codecite.graph.impact.patches import DoesNotApply, read_patch
from codecite.ingest.git import Git
from codecite.ingest.masking import mask
from codecite.store.snapshot import Snapshot

At = Callable[[str | None], Snapshot]
_PAGE = re.compile(
    r"(?P<repo>.+?)(?:/-)?/(?:(?P<kind>pulls?|merge_requests)/(?P<number>\d+)"
    r"|commit/(?P<commit>[0-9a-f]{7,64})|compare/(?P<range>.+))(?:[/.].*)?"
)
_PATCH_COMMIT = re.compile(r"(?:commit|From) ([0-9a-f]{40,64})\b")
_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


class Sides(NamedTuple):
    base: Snapshot | None
    """None before a first commit."""
    head: Snapshot


def sides_of(snapshot: Snapshot, at: At, change: str | None, patch: str | None) -> Sides:
    change = (change or "").strip()
    if patch is not None and change:
        raise BadInput("Give a change or a patch, not both")
    if patch is not None or "\n" in change:
        return _of_patch(snapshot, at, patch or change + "\n")
    git = snapshot.repository.git
    if git is None:
        raise BadInput(f"{snapshot.repo} is a plain folder with no history. Give a patch instead")
    if not change:
        clean = snapshot.commit and not snapshot.edited
        return Sides(
            snapshot if clean else at(snapshot.commit) if snapshot.commit else None, snapshot
        )
    history = _History(snapshot, at, git)
    base, head = history.of_page(change) if "://" in change else history.of_name(change)
    return Sides(at(base) if base else None, at(head) if head else snapshot)


def _of_patch(snapshot: Snapshot, at: At, text: str) -> Sides:
    # The snapshot's lines are masked, so only a masked patch fits them.
    patches, git = read_patch(mask(text)), snapshot.repository.git
    try:
        return Sides(*patch_sides(snapshot, patches))
    except DoesNotApply:
        # It may have been made for the last commit, or name the commit that it comes from.
        named = _PATCH_COMMIT.findall(text[:100])
        for commit in (*named, snapshot.commit if snapshot.edited else None):
            if git and commit and git.find(commit):
                with suppress(DoesNotApply):
                    return Sides(*patch_sides(at(commit), patches))
        raise


class _History(NamedTuple):
    """Gives the commits of the two sides. A head of None is the snapshot that was asked."""

    snapshot: Snapshot
    at: At
    git: Git

    def of_name(self, change: str) -> tuple[str | None, str | None]:
        if ends := re.fullmatch(r"(.*?)(\.\.\.?)(.*)", change):
            base, head = self._commit(ends[1] or "HEAD"), self._commit(ends[3] or "HEAD")
            return (self._fork(base, head) if ends[2] == "..." else base), head
        head = self._commit(change)
        places = ("refs/heads", "refs/remotes", "refs/remotes/origin")
        if re.search(r"[~^@]|^HEAD$", change) or not any(
            self.git.find(f"{p}/{change}") for p in places
        ):
            return self._parent(head), head
        name = next(filter(self.git.find, _DEFAULT_BRANCHES), "HEAD")
        default = self.git.ask("rev-parse", "--abbrev-ref", name) or name
        if default.removeprefix("origin/") == change.removeprefix("origin/"):
            return self._fork(head, self._commit("HEAD")), None
        return self._branched(self._commit(name), head), head

    def of_page(self, url: str) -> tuple[str | None, str | None]:
        repository = self.snapshot.repository
        try:
            address = urlsplit(url)
        except ValueError:
            address = urlsplit("")
        page = _PAGE.fullmatch(address.path)
        if not page:
            raise BadInput(f"{url[:200]} is not the page of a pull request, commit or comparison")
        # Only the repository's own remote is ever contacted.
        remote = urlsplit(repository.remote or "")
        if remote.path and (remote.hostname, remote.path.lower()) != (
            address.hostname,
            page["repo"].lower(),
        ):
            raise BadInput(
                f"That page is not of {repository.name}, whose remote is {repository.remote}"
            )
        if not page["kind"]:
            return self.of_name(page["commit"] or page["range"])
        kind = "merge-requests" if page["kind"] == "merge_requests" else "pull"
        repository.count_fetch()
        head = repository.fetch_ref(f"refs/{kind}/{page['number']}/head")
        try:  # an open request has a trial merge, whose first parent is the branch it is for
            target = self.git.resolve(
                repository.fetch_ref(f"refs/{kind}/{page['number']}/merge") + "^"
            )
        except NotFound:
            target = repository.fetch_ref("HEAD")
        return self._branched(target, head), head

    def _commit(self, ref: str) -> str:
        if self.snapshot.repository.source.kind == "url":
            return self.git.find(ref) or self.at(ref).commit or ""
        return self.git.find(ref) or self.git.find(f"origin/{ref}") or self.git.resolve(ref)

    def _parent(self, commit: str) -> str | None:
        """None only for a first commit: a shallow clone's missing parent is an error."""
        header = self.git.text("cat-file", "commit", commit).partition("\n\n")[0]
        parent = re.search(r"^parent (\w+)", header, re.MULTILINE)
        return self._commit(parent[1]) if parent else None

    def _fork(self, one: str, other: str) -> str:
        if found := self.git.ask("merge-base", one, other):
            return found
        raise BadInput(f"{one[:12]} and {other[:12]} share no history here. Give BASE..HEAD")

    def _branched(self, target: str, head: str) -> str:
        """Where `head` left `target`, even if it has been merged since."""
        fork = self._fork(target, head)
        if fork == head:
            merges = self.git.text("rev-list", "--merges", "--parents", f"{head}..{target}")
            for _, first, *others in map(str.split, merges.splitlines()):
                if head in others:
                    return self._fork(first, head)
        return fork
