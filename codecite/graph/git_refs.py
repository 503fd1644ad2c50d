"""A repository's branches and tags, as git knows them without a fetch."""

from dataclasses import dataclass
from typing import Literal

from codecite.store.snapshot import Snapshot

_MOST_REFS = 2000  # The newest. Some repositories have a tag for each nightly build.
_PREFIXES: dict[str, Literal["branch", "tag"]] = {
    "refs/heads/": "branch",
    "refs/remotes/origin/": "branch",
    "refs/tags/": "tag",
}
# For an annotated tag, the commit is the object that the tag object points at.
_FORMAT = "%(refname) %(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)"


@dataclass(frozen=True, slots=True)
class GitRef:
    name: str
    kind: Literal["branch", "tag"]
    commit: str


def branches_and_tags(snapshot: Snapshot) -> list[GitRef]:
    """The main branch, then the newest first. A plain folder has none."""
    git = snapshot.repository.git
    options = ("--sort=-creatordate", f"--count={_MOST_REFS}", f"--format={_FORMAT}")
    found: dict[str, GitRef] = {}
    for line in ((git and git.ask("for-each-ref", *options, *_PREFIXES)) or "").splitlines():
        full_name, _, commit = line.rpartition(" ")
        for prefix, kind in _PREFIXES.items():
            if full_name.startswith(prefix) and (name := full_name.removeprefix(prefix)) != "HEAD":
                found.setdefault(name, GitRef(name, kind, commit))
    return sorted(found.values(), key=lambda ref: ref.name not in ("main", "master"))
