"""Corrects the names in a question that the code lacks: typos, and names that were changed."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from codecite import words
from codecite.ingest.roles import role_of
from codecite.lookup.context import LookupContext
from codecite.markup import code
from codecite.store import postings
from codecite.store.snapshot import Snapshot

if TYPE_CHECKING:
    from codecite.graph.renames import Rename

_NAME = re.compile(r"(?<![\w/-])(`?)([A-Za-z_]\w{3,99}+)(?![/-]\w)(`|\(\)|)", re.ASCII)
_GONE = re.compile(
    r"(?i)\b(?:gone|renamed|removed|missing|disappeared|replaced?[sd]|no longer|any ?more"
    r"|happened to|no attribute|cannot import|not defined|undefined)\b"
    r"|改名|重命名|不见了|没了|没有了|找不到|不存在|删掉了|删除了|去哪|换成"
)
_MOST_CHECKED = 12
_MOST_UNKNOWN = 3  # more than that is the asker's own code, pasted
_LONG_NAME = 12  # characters, from which two typos are allowed


def correct_identifiers(text: str, lookup: LookupContext) -> str:
    """`text` with each typo and each old name replaced. A warning or a finding says so."""
    marked = (
        name for before, name, after in _NAME.findall(text)
        if words.looks_like_code(name) or after == "()" or (before and after)
    )  # fmt: skip
    names = list(dict.fromkeys(marked))[:_MOST_CHECKED]
    snapshots = lookup.analysis.snapshots
    unknown = [name for name in names if not any(occurs(name, s) for s in snapshots)]
    if unknown:  # most questions have none, and need not load the graph's records
        from codecite.lookup.text_findings import report_if_skipped

        unknown = [name for name in unknown if not report_if_skipped(name, lookup)]
    gone = bool(names and _GONE.search(text))
    if gone:  # a changelog may still have the name
        unknown = [name for name in names if name in unknown or _only_in_docs(name, snapshots)]
    if len(unknown) > _MOST_UNKNOWN and not gone:
        return text
    for name in unknown[-_MOST_UNKNOWN:]:
        if replacement := correct_name(name, lookup, gone=gone):
            text = re.sub(rf"(?<!\w){name}(?!\w)", replacement, text)
    return text


def correct_name(name: str, lookup: LookupContext, *, gone: bool = False) -> str | None:
    """The name that `name` is a typo of, or was renamed to. `gone`: the asker says that it went."""
    snapshots = lookup.analysis.snapshots
    corrected = next(filter(None, (_typo_of(name, snapshot) for snapshot in snapshots)), None)
    # Only if the code lacks the name: otherwise a commit that dropped one use looks like a removal.
    for snapshot in snapshots if (gone or not corrected) and _only_in_docs(name, snapshots) else ():
        if steps := _renames(name, snapshot, lookup, gone):
            from codecite.lookup.renames import report_renames

            report_renames(snapshot, steps, lookup)
            return steps[-1].new
    if corrected:
        lookup.warn(
            lookup.t(
                "Nothing is named {name}, so it was read as {meant}",
                name=code(name),
                meant=code(corrected),
            )
        )
    return corrected


def occurs(name: str, snapshot: Snapshot) -> bool:
    """Whether the words index has `name`, in any case or inflection. It reads no file."""
    terms = words.terms(name)
    return not terms or snapshot.derived(_vocabulary)(terms[-1])


def _vocabulary(snapshot: Snapshot) -> Callable[[str], bool]:
    live: NDArray[np.bool_] = np.zeros(int(snapshot.layout.ids.max(initial=0)) + 2, bool)
    live[snapshot.layout.ids] = True

    @lru_cache(1024)
    def has(term: str) -> bool:
        return bool(live.take(postings.read(snapshot.db, term)["chunk"], mode="clip").any())

    return has


def _only_in_docs(name: str, snapshots: list[Snapshot]) -> bool:
    return all(role_of(path) == "doc" for s in snapshots for path in s.paths_mentioning(name))


def _typo_of(name: str, snapshot: Snapshot) -> str | None:
    from rapidfuzz.distance import OSA

    typed = name.lower()
    parts = words.split(name)
    # `set_rank` is no typo of `get_rank`: each of its words is a real one.
    garbled = not all(occurs(part, snapshot) for part in parts)
    for near in snapshot.near_names(name):
        meant = near.lower()
        close = OSA.distance(typed, meant) <= 1 + (len(name) >= _LONG_NAME)
        reworded = words.terms(near)[:-1] == words.terms(name)[:-1] and len(parts) > 1
        if close and near != name and (garbled or reworded or sorted(typed) == sorted(meant)):
            return near
    return None


def _renames(
    name: str, snapshot: Snapshot, lookup: LookupContext, gone: bool
) -> "tuple[Rename, ...]":
    if not snapshot.commit:
        return ()
    from codecite.graph.history import History
    from codecite.graph.renames import RECENT_COMMITS

    with lookup.attempt(f"The history of {snapshot.repo} was not searched for {name}"):
        found = History(snapshot).renames(name, thorough=gone)
        if found.cut_short:
            lookup.warn(
                lookup.t(
                    "The search of the history for {name} was cut short, so a commit that "
                    "renamed or removed it may have been missed",
                    name=code(name),
                )
            )
        elif found.sampled and not found.steps:
            lookup.warn(
                lookup.t(
                    "{name} is not in the latest {count} commits, nor in a sample of older "
                    "versions. If it existed only briefly, {command} finds it",
                    name=code(name),
                    count=RECENT_COMMITS,
                    command=code(f"git log -S{name}"),
                )
            )
        return found.steps
    return ()
