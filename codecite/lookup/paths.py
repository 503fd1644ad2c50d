"""Matches a partial path, or one from another machine, to indexed files by its last parts."""

import re
from collections import defaultdict
from typing import NamedTuple

from codecite.store.snapshot import Snapshot

_SCRIPTS = re.compile(r"\.[cm]?[jt]sx?$")


class Match(NamedTuple):
    shared: int
    """How many parts the paths share, counted from their ends."""
    whole: bool
    """One of the paths ends with all of the other."""
    snapshot: Snapshot
    path: str


def matches(snapshots: list[Snapshot], path: str) -> list[Match]:
    """The files with the name that `path` ends in, the longest match first."""
    given = _parts(path.replace("\\", "/"))
    found = []
    for snapshot in snapshots if given else ():
        for candidate in snapshot.derived(_by_name).get(given[-1], ()):
            own = _parts(candidate)
            pairs = enumerate(zip(reversed(given), reversed(own), strict=False))
            shortest = min(len(given), len(own))
            shared = next((at for at, (left, right) in pairs if left != right), shortest)
            found.append(Match(shared, shared == shortest, snapshot, candidate))
    return sorted(found, key=lambda match: (-match.shared, not match.whole, len(match.path)))


def named_files(snapshots: list[Snapshot], path: str) -> list[Match]:
    """The files that someone who types `path` means. The exact path hides the others."""
    name = path.replace("\\", "/").rpartition("/")[2]
    found = [m for m in matches(snapshots, path) if m.path.rpartition("/")[2] == name]
    exact = [match for match in found if match.path == path.removeprefix("./")]
    return exact or [match for match in found if match.whole and match.shared == found[0].shared]


def _parts(path: str) -> list[str]:
    # A frame names the JavaScript that was built from a TypeScript file.
    return [part for part in _SCRIPTS.sub(".js", path).split("/") if part not in ("", ".", "..")]


def _by_name(snapshot: Snapshot) -> dict[str, list[str]]:
    paths = defaultdict(list)
    for path in snapshot.files:
        paths[_SCRIPTS.sub(".js", path.rpartition("/")[2])].append(path)
    return paths
