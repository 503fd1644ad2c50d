"""A snapshot as arrays for ranking, built once and kept while it is open.

Ranking scores units. A unit is a whole definition, however many chunks it has, or else one chunk.
A class's unit holds only the lines outside its members.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from codecite import words
from codecite.ingest.parsing import KINDS
from codecite.ingest.roles import Purpose, purposes_of
from codecite.ingest.terms import DEFINES
from codecite.store import postings
from codecite.store.derived_cache import cached_on_disk
from codecite.store.snapshot import Layout, Snapshot

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
ROLES: tuple[Purpose, ...] = (
    *("source", "build", "config", "strings", "legacy", "test", "example", "doc", "changelog"),
    *("generated", "vendored", "translation"),
)
_PIECEMEAL = [KINDS.index(kind) for kind in ("section", "class")]
_WORDY = 20_000  # terms
_CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct")


def unique(values: NDArray[Any]) -> NDArray[Any]:
    """`np.unique`. Without the counts it imports `numpy.ma`, a twentieth of a one-shot search."""
    return np.unique(values, return_counts=True)[0]


class Groups:
    """The members of each group, for looking up many groups at once."""

    def __init__(self, group_of: Ints) -> None:
        self._order = np.argsort(group_of, kind="stable")
        self._sorted = group_of[self._order]

    def members(self, groups: Ints, most: int | None = None) -> tuple[Ints, Ints]:
        """For each member found, its group's index in `groups`, and the member."""
        first = np.searchsorted(self._sorted, groups)
        sizes = np.searchsorted(self._sorted, groups, side="right") - first
        if most is not None:
            sizes = np.minimum(sizes, most)
        which = np.repeat(np.arange(len(groups)), sizes)
        steps = np.arange(len(which)) - (np.cumsum(sizes) - sizes)[which]
        return which, self._order[first[which] + steps]


@cached_on_disk
class Corpus:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.layout = layout = snapshot.layout
        chunks = layout.chunks
        purposes = purposes_of([file.path for file in layout.files])
        self.role = np.array([ROLES.index(purpose) for purpose in purposes], np.int64)
        """Each file's index in `ROLES`."""

        # A unit is known by the position of its first chunk.
        defined = (chunks["symbol"] >= 0) & ~np.isin(chunks["kind"], _PIECEMEAL)
        defined |= (chunks["kind"] == KINDS.index("class")) & _opens_symbol(layout)
        own = np.where(defined, layout.file << 32 | chunks["symbol"], -1 - np.arange(len(chunks)))
        keys, firsts, inverse = np.unique(own, return_index=True, return_inverse=True)
        self.unit: Ints = firsts[inverse]
        self.pieces = Groups(self.unit)
        outer = layout.file << 32 | np.maximum(chunks["parent"], 0)
        found = np.minimum(np.searchsorted(keys, outer), max(len(keys) - 1, 0))
        has_parent = (chunks["parent"] >= 0) & (keys[found] == outer)
        self.parent: Ints = np.where(has_parent, firsts[found], -1)
        """The unit around each chunk's unit, or -1."""
        is_unit = self.unit == np.arange(len(chunks))
        self.children = Groups(np.where(is_unit, self.parent, -1))
        self.is_class = is_class = chunks["kind"] == KINDS.index("class")
        self.family: Ints = np.where(has_parent & ~is_class, self.parent, self.unit)
        """A class for itself and its methods; any other unit for itself."""

        self.lengths = chunks["lengths"].astype(np.float32)
        self.mean_lengths = np.maximum(
            self.lengths.sum(0) / np.maximum((self.lengths > 0).sum(0), 1), 1
        )
        body = self.lengths[:, -1]
        self.unit_length = np.bincount(self.unit, body, len(chunks))
        self.unit_chars = np.bincount(self.unit, chunks["chars"], len(chunks))
        self.unit_lines = np.bincount(self.unit, chunks["end"] - chunks["start"] + 1, len(chunks))
        self.family_length = np.bincount(self.family, body, len(chunks)).astype(float)
        self.file_length = np.bincount(layout.file, body, len(layout.files)).astype(float)
        self.wordiness = min(float(np.log1p(body.sum()) / np.log(_WORDY)), 1.0) ** 2
        """How much it says that a word is missing: a tiny repository lacks most words."""
        self._starts = layout.file << 32 | chunks["start"]
        self.position = self.positions(np.ones(len(layout.files), bool))

    def positions(self, admitted: NDArray[np.bool_]) -> Ints:
        """Each chunk id's position, or -1. Of identical files, only the most telling counts."""
        layout = self.layout
        kept = np.flatnonzero(admitted[layout.file])
        kept = kept[np.argsort(self.role[layout.file[kept]], kind="stable")[::-1]]
        position = np.full(int(layout.ids.max(initial=0)) + 2, -1)
        position[layout.ids[kept]] = kept
        return position

    def frequencies(self, terms: Sequence[str]) -> dict[str, int]:
        """The number of chunks that hold each term. Terms that none holds are left out."""
        lists = postings.read_many(self.snapshot.db, terms)
        counts = {
            term: int((self.position.take(entries["chunk"], mode="clip") >= 0).sum())
            for term, entries in lists.items()
            if len(entries)
        }
        return {term: count for term, count in counts.items() if count}

    def path(self, position: int) -> str:
        return self.layout.files[int(self.layout.file[position])].path

    def text(self, position: int) -> str:
        chunk = self.layout.chunks[position]
        return "\n".join(
            self.snapshot.lines(self.path(position))[chunk["start"] - 1 : chunk["end"]]
        )

    def unit_at(self, file: Ints, line: NDArray[np.signedinteger[Any]]) -> Ints:
        found = np.searchsorted(self._starts, file.astype(np.int64) << 32 | line, side="right")
        return self.unit[np.maximum(found - 1, 0)]

    @cached_property
    def path_terms(self) -> dict[str, list[int]]:
        """For each term, the files that have it in their name or their folder's."""
        return self.snapshot.derived(_path_terms)

    @cached_property
    def is_constructor(self) -> NDArray[np.bool_]:
        lists = postings.read_many(self.snapshot.db, [DEFINES + name for name in _CONSTRUCTORS])
        ids = np.concatenate([entries["chunk"] for entries in lists.values()])
        is_method: NDArray[np.bool_] = self.layout.chunks["kind"] == KINDS.index("method")
        return np.isin(self.layout.ids, ids) & is_method


@cached_on_disk
def _path_terms(snapshot: Snapshot) -> dict[str, list[int]]:
    found: dict[str, list[int]] = defaultdict(list)
    stems = cache(words.stems)
    for index, file in enumerate(snapshot.layout.files):
        *_, folder, name = f"/{file.path}".split("/")
        for term in stems(name.rpartition(".")[0] or name) | stems(folder):
            found[term].append(index)
    return dict(found)


def _opens_symbol(layout: Layout) -> NDArray[np.bool_]:
    """Whether each chunk is the first of its symbol."""
    firsts = np.unique(layout.file << 32 | layout.chunks["symbol"] + 1, return_index=True)[1]
    return np.isin(np.arange(len(layout.file)), firsts)
