"""From a link or `path:10-20` to lines of a snapshot, at the commit that the link names."""

import re
from contextlib import suppress

from codecite.errors import BadInput, NotFound
from codecite.lookup.context import Location, LookupContext
from codecite.lookup.links import HostLink, LineReference
from codecite.lookup.paths import named_files
from codecite.store.snapshot import Snapshot

_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_DEEPEST_REF = 5  # parts, as in `user/fix/login`
_MOST_NAMESAKES = 3


def owner_of(link: HostLink, lookup: LookupContext) -> Snapshot | None:
    """The repository that a link is to, among those that the question was put to, and no other."""
    for snapshot in lookup.asked:
        if _address(snapshot.repository.remote or "") == _address(link.repository):
            return snapshot
    # A fork or a mirror has another address and the same commits.
    ref = link.change or link.location[0]
    for snapshot in lookup.asked:
        git = snapshot.repository.git
        if git and _COMMIT.fullmatch(ref) and git.find(ref):
            return snapshot
    return None


def open_elsewhere(link: HostLink, ref: str | None, lookup: LookupContext) -> Snapshot:
    """Index the repository of a link that belongs to none of the question's. A server refuses."""
    url = f"https://{link.repository.partition('://')[2]}"
    try:
        snapshot = lookup.open_snapshot(url, ref)
    except NotFound as error:
        if not str(error).startswith("Unknown repository"):
            raise
        raise NotFound(f"{url} is not among the repositories of this question") from None
    if all(snapshot.repo != other.repo for other in lookup.analysis.snapshots):
        lookup.analysis.snapshots.append(snapshot)
    return snapshot


def place_of_link(link: HostLink, lookup: LookupContext) -> Location:
    parts = link.location
    if owner := owner_of(link, lookup):
        commit, path = _commit_and_path(owner, parts)
        unchanged = commit == owner.commit and path not in owner.edited
        snapshot = owner if unchanged else lookup.open_snapshot(owner.repo, commit)
        place = _place(snapshot, path, link.start, link.end)
        lookup.move(owner, snapshot)
        return place
    if copy := _plain_copy(link, lookup):
        return copy
    snapshot = open_elsewhere(link, parts[0], lookup)
    return _place(snapshot, "/".join(parts[1:]), link.start, link.end)


def places_of(reference: LineReference, lookup: LookupContext) -> list[Location]:
    """Empty where no file has that path, since `host:8080` looks like a path and a line too."""
    files = named_files(lookup.analysis.snapshots, reference.path)
    long_enough = [m for m in files if len(m.snapshot.lines(m.path)) >= reference.start]
    chosen = (long_enough or files)[:_MOST_NAMESAKES]
    if len(long_enough) > 1:
        shown = ", ".join(match.path for match in chosen)
        lookup.warn(f"{reference.path} fits {len(long_enough)} files. These were read: {shown}")
    return [_place(m.snapshot, m.path, reference.start, reference.end) for m in chosen]


def _place(snapshot: Snapshot, path: str, start: int | None, end: int | None) -> Location:
    span = snapshot.span(path, start or 1, end)
    # A blank line at either end would put the lines outside their definition.
    filled = [n for n, line in enumerate(span.text.split("\n"), span.start_line) if line.strip()]
    if start and filled:
        return Location(snapshot, path, filled[0], filled[-1])
    return Location(snapshot, path, span.start_line, span.end_line)


def _address(url: str) -> str:
    return url.partition("://")[2].lower().removeprefix("www.")


def _commit_and_path(owner: Snapshot, parts: tuple[str, ...]) -> tuple[str, str]:
    if parts[0] == owner.commit:
        return parts[0], "/".join(parts[1:])
    git = owner.repository.git
    sizes = range(1, 2 if _COMMIT.fullmatch(parts[0]) else min(len(parts), _DEEPEST_REF + 1))
    splits = [("/".join(parts[:size]), "/".join(parts[size:])) for size in sizes]
    for ref, path in splits:
        with suppress(BadInput):
            # The link shows the host's branch, which the local one may be ahead of.
            if commit := git and (git.find(f"origin/{ref}") or git.find(ref)):
                return commit, path
    ref, path = next((split for split in splits if split[1] in owner.files), splits[0])
    owner.repository.count_fetch()
    return owner.repository.fetch_ref(ref), path


def _plain_copy(link: HostLink, lookup: LookupContext) -> Location | None:
    """A folder with the link's name and file, and no remote, is taken for a copy of it."""
    name, path = link.repository.rpartition("/")[2].lower(), "/".join(link.location[1:])
    for snapshot in lookup.asked:
        named = snapshot.repo.lower() == name and not snapshot.repository.remote
        if named and path in snapshot.files:
            lookup.warn(
                f"{snapshot.repo} has no remote to read {link.location[0][:40]} from. The link's "
                "lines are read from the indexed files, where they may have moved"
            )
            return _place(snapshot, path, link.start, link.end)
    return None
