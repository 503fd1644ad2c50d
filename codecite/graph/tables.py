"""A snapshot's whole graph as flat arrays, in which a definition or a use is an index."""

import json
import zlib
from collections import defaultdict
from functools import cache, cached_property, lru_cache
from posixpath import dirname
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from codecite.errors import NotFound
from codecite.graph import linker
from codecite.graph.facts import EXTENSION, INTERFACE, UNREAD, Use, bare, qualify
from codecite.graph.interfaces import Method, MethodSet, implementations, with_promoted
from codecite.graph.packed_references import (
    DEFINITION,
    DUTIES,
    KINDS,
    TARGET,
    TARGET_KINDS,
    USE,
    Flag,
    spread,
)
from codecite.graph.python.modules import Modules
from codecite.graph.records import Definition
from codecite.ingest.roles import role_of
from codecite.languages.table import family_of
from codecite.store.graph import link_ids
from codecite.store.snapshot import Snapshot

Indexes = NDArray[np.int64]
Mask = NDArray[np.bool_]
FEW = 3
"""A name that more definitions have than this says too little to be followed."""
_CACHED_FILES = 4096


class Arrows(NamedTuple):
    """Uses, each paired with a definition that it may mean."""

    use: Indexes
    definition: Indexes
    certain: Mask


class Tables:
    def __init__(self, snapshot: Snapshot) -> None:
        if link_ids(snapshot) is None:
            from codecite.graph.build import ensure_graph  # it brings the parsers

            ensure_graph(snapshot)
        self.snapshot = snapshot
        self.files = snapshot.layout.files
        ids = link_ids(snapshot)
        sql = "SELECT file, id, definitions, targets, uses FROM links WHERE id IN (...)"
        by_file = {row[0]: row[1:] for row in snapshot.db.rows_in(sql, ids or [])}
        if ids is None or len(by_file) < len(ids):
            raise NotFound(f"That snapshot of {snapshot.repo} was pruned or removed; ask again")
        rows = [by_file.get(file.id, (0, b"", b"", b"")) for file in self.files]
        self.link_ids: list[int] = [row[0] for row in rows]
        self.definitions, self.file_of, self.first_definition = _joined(rows, 1, DEFINITION)
        self.targets, self.target_file, self.first_target = _joined(rows, 2, TARGET)
        self.uses, self.use_file, self.first_use = _joined(rows, 3, USE)
        self.parent: Indexes = self.definitions["parent"] + self.first_definition[self.file_of]
        self.target_of: Indexes = self.uses["target"] + self.first_target[self.use_file]
        keys = self.definitions["key"]
        order = np.argsort(keys)
        named = np.flatnonzero(self.targets["kind"] == TARGET_KINDS.index(linker.DEFINITION))
        self.meant: Indexes = np.full(len(self.targets), -1)
        """Each target's definition, or -1."""
        self.meant[named] = order[_positions(keys[order], self.targets["key"][named])]
        self.is_replaced = np.zeros(len(keys), bool)
        """The prototypes that one function implements. Their uses count as that function's."""
        self._replace_prototypes()
        self.is_kind = cache(self._is_kind)
        self.flagged = cache(self._flagged)
        self._labels = lru_cache(_CACHED_FILES)(self._read_labels)

    @cached_property
    def owner(self) -> Indexes:
        """The definition that makes each use."""
        owners: Indexes = self.uses["owner"] + self.first_definition[self.use_file]
        return owners

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {file.path: index for index, file in enumerate(self.files)}

    @cached_property
    def modules(self) -> Modules:
        return Modules(file.path for file in self.files if file.language == "python")

    @cached_property
    def is_member(self) -> Mask:
        in_class: Mask = self.is_kind("class", "type")[self.parent]
        return in_class | self.is_kind("method")

    @cached_property
    def is_global(self) -> Mask:
        at_top: Mask = self.is_kind("module")[self.parent]
        return at_top & ~self.is_member & ~self.is_kind("test")

    @cached_property
    def is_loose_prototype(self) -> Mask:
        """Prototypes that no function was linked to, as when its file does not include them."""
        return self.is_kind("declaration") & self.is_global & ~self.is_replaced

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        unread = np.flatnonzero(self.has_duty(UNREAD)).tolist()
        return tuple(f"The graph lacks the references in {self.path(index)}" for index in unread)

    def _is_kind(self, *kinds: str) -> Mask:
        return one_of(self.definitions["kind"], *map(KINDS.index, kinds))

    def has_duty(self, *duties: str) -> Mask:
        return one_of(self.definitions["duty"], *map(DUTIES.index, duties))

    def target_is(self, *kinds: str) -> Mask:
        return one_of(self.targets["kind"], *map(TARGET_KINDS.index, kinds))

    def _flagged(self, flag: Flag) -> Mask:
        """Over the targets."""
        return np.asarray(self.targets["flags"] & flag.value != 0)

    def uses_of_kind(self, *uses: Use) -> Indexes:
        return np.flatnonzero(one_of(self.uses["use"], *uses))

    def arrows(self, uses: Indexes) -> Arrows:
        """Where the uses lead. One whose name has many candidates leads nowhere."""
        counts, firsts, pool = self._candidates
        uses = uses[(counts > 0)[self.target_of[uses]]]
        targets = self.target_of[uses]
        # Nearly all have one candidate, so the others are added in further rounds.
        parts = [(uses, pool[firsts[targets]], self.flagged(Flag.CERTAIN)[targets])]
        for rank in range(1, FEW):
            more = (counts > rank)[targets]
            uses, targets = uses[more], targets[more]
            parts.append((uses, pool[firsts[targets] + rank], np.zeros(len(uses), bool)))
        uses, definitions, certain = map(np.concatenate, zip(*parts, strict=True))
        return Arrows(uses, definitions, certain.astype(bool, copy=False))

    @cached_property
    def inheritance(self) -> tuple[Indexes, Indexes]:
        """Classes, and a resolved base of each. A Go type has the interfaces that it satisfies."""
        classes, bases = np.concatenate([self._written_bases, self._satisfied[0]], axis=1)
        return classes, bases

    @cached_property
    def holder(self) -> Indexes:
        """As `parent`, but a method has its type even where that is in another file."""
        methods, types = self._resolved_pairs(Use.MEMBER_OF)
        holder = self.parent.copy()
        holder[methods] = types
        return holder

    @cached_property
    def may_override_library(self) -> Mask:
        """The methods that a call on a standard type may run: overrides, and extensions."""
        found: Mask = self.is_member & ~self.is_kind("class", "type")[self.holder]
        found |= self.has_duty(EXTENSION)
        uses, (methods, replaced) = self.uses_of_kind(Use.OVERRIDES), self.overriding
        found[self.owner[uses[self.meant[self.target_of[uses]] < 0]]] = True
        while len(further := methods[found[replaced] & ~found[methods]]):
            found[further] = True
        return found

    @cached_property
    def heirs(self) -> tuple[Indexes, Indexes]:
        """The uses that name a base, and the type that gets it; -1 if it is not defined here."""
        uses, extending = self.uses_of_kind(Use.INHERITS), self.uses_of_kind(Use.EXTENDS)
        types = np.where(self.is_kind("module")[self.owner[uses]], -1, self.owner[uses])
        places = self.use_file[extending] << 32 | self.uses["line"][extending]
        extended = dict(zip(places.tolist(), self.meant[self.target_of[extending]], strict=True))
        own_places = self.use_file[uses] << 32 | self.uses["line"][uses]
        for at in np.flatnonzero(np.isin(own_places, places)).tolist():
            types[at] = extended[own_places[at]]
        return uses, types

    @cached_property
    def _written_bases(self) -> Indexes:
        uses, types = self.heirs
        pairs = np.stack([types, self.meant[self.target_of[uses]]])
        resolved: Indexes = pairs[:, (pairs >= 0).all(axis=0)]
        return resolved

    @cached_property
    def _satisfied(self) -> tuple[Indexes, Indexes]:
        """Go types over their interfaces, and their methods over the interfaces' methods."""
        interfaces = set(np.flatnonzero(self.has_duty(INTERFACE)).tolist())
        types, methods = [], []
        if interfaces:
            sets = self._go_methods()
            for one, interface in implementations(sets, interfaces, self._may_implement):
                types.append((one, interface))
                pairs = ((sets[one][name][0], asked[0]) for name, asked in sets[interface].items())
                methods += [pair for pair in pairs if pair[0] != pair[1]]
        first, second = (
            np.array(sorted(set(p)), np.int64).reshape(-1, 2).T for p in (types, methods)
        )
        return first, second

    def _go_methods(self) -> dict[int, MethodSet]:
        is_go = np.array([file.language == "go" for file in self.files])[self.file_of]
        has_type = self.is_kind("class", "type")[self.holder]
        found = np.flatnonzero(is_go & has_type & self.is_kind("method", "declaration"))
        rows = self.definitions[found]
        columns = (found, self.holder[found], rows["word"], rows["signature"])
        own: defaultdict[int, MethodSet] = defaultdict(dict)
        for method, owner, word, signature in zip(*(c.tolist() for c in columns), strict=True):
            own[owner][word] = Method(method, signature)
        embedded: defaultdict[int, list[int]] = defaultdict(list)
        for outer, inner in self._written_bases[:, is_go[self._written_bases[0]]].T.tolist():
            embedded[outer].append(inner)
        return with_promoted(own, embedded)

    def _may_implement(self, method: int, asked: int) -> bool:
        """A name in lower case belongs to its package."""
        same_package = dirname(self.path(method)) == dirname(self.path(asked))
        return same_package or bare(self.name(asked))[:1].isupper()

    @cached_property
    def overriding(self) -> tuple[Indexes, Indexes]:
        """Methods, and the inherited one that each replaces."""
        methods, replaced = self._resolved_pairs(Use.OVERRIDES)
        functions, prototypes = self._resolved_pairs(Use.IMPLEMENTS)
        several = functions != prototypes  # as for a function written once for each platform
        implementing, asked = self._satisfied[1]
        methods = np.concatenate([self.stands_for[methods], functions[several], implementing])
        return methods, np.concatenate([replaced, prototypes[several], asked])

    def with_inner(self, definitions: Indexes) -> Indexes:
        """The definitions, and all that are nested in them."""
        files = np.unique(self.file_of[definitions])
        _, nearby = spread(self.first_definition[files], np.diff(self.first_definition)[files])
        inside = np.zeros(len(self.definitions), bool)
        inside[definitions] = True
        while len(grown := nearby[inside[self.parent[nearby]] & ~inside[nearby]]):
            inside[grown] = True
        return nearby[inside[nearby]]

    def path(self, definition: int) -> str:
        return self.files[int(self.file_of[definition])].path

    def name(self, definition: int) -> str:
        file = int(self.file_of[definition])
        return self._labels(file)[0][int(definition - self.first_definition[file])]

    def label(self, target: int) -> str:
        """The name of a target that is no definition. `.name` is a built-in's method."""
        file = int(self.target_file[target])
        return self._labels(file)[1][int(target - self.first_target[file])]

    def module_name(self, path: str) -> str:
        return self.modules.name(path) if self.snapshot.file(path).language == "python" else path

    def full_name(self, definition: int) -> str:
        path, name = self.path(definition), self.name(definition)
        module = self.module_name(path)
        if module == path and name:
            return f"{path}::{name}"
        return qualify(module, name) if name else module

    def definition(self, index: int) -> Definition:
        _, _, line, end_line, _, _, kind, _ = self.definitions[index].item()
        names = self.path(index), self.name(index), KINDS[kind]
        return Definition(*names, line, end_line, self.full_name(index))

    def imports_by_link(self, link_ids: list[int]) -> dict[int, list[Any]]:
        """Each file's rows of `linker.ModuleEdge`."""
        rows = self.snapshot.db.rows_in("SELECT id, imports FROM links WHERE id IN (...)", link_ids)
        return {link: json.loads(zlib.decompress(packed)) for link, packed in rows}

    def family(self, file: int) -> str:
        return family_of(self.files[file].language)

    def _replace_prototypes(self) -> None:
        functions, prototypes = self._resolved_pairs(Use.IMPLEMENTS)
        single = np.bincount(prototypes, minlength=1)[prototypes] == 1
        self.stands_for = np.append(np.arange(len(self.definitions)), -1)
        self.stands_for[prototypes[single]] = functions[single]
        self.is_replaced[prototypes[single]] = True
        self.meant = self.stands_for[self.meant]

    def _read_labels(self, file: int) -> list[list[str]]:
        rows = self.snapshot.db.rows("SELECT labels FROM links WHERE id = ?", self.link_ids[file])
        if not rows:
            raise NotFound(f"That snapshot of {self.snapshot.repo} was pruned; ask again")
        labels: list[list[str]] = json.loads(zlib.decompress(rows[0][0]))
        return labels

    def _resolved_pairs(self, use: Use) -> tuple[Indexes, Indexes]:
        uses = self.uses_of_kind(use)
        meant = self.meant[self.target_of[uses]]
        uses, meant = uses[meant >= 0], meant[meant >= 0]
        return self.uses["owner"][uses] + self.first_definition[self.use_file[uses]], meant

    @cached_property
    def _candidates(self) -> tuple[Indexes, Indexes, Indexes]:
        """For each target, how many definitions it may mean, and where they start in the pool."""
        counts = (self.meant >= 0).astype(np.int64)
        firsts = np.arange(len(self.targets))
        pools = [self.meant]
        linked = zip(self.files, self.link_ids, strict=True)
        is_test = np.array([link and role_of(file.path) == "test" for file, link in linked], bool)
        in_test, from_test = is_test[self.file_of], is_test[self.target_file]
        for kind, eligible in (
            (linker.MEMBER, self.is_member),
            (linker.GLOBAL, self.is_global),
            (linker.ANY_FIXTURE, self.has_duty("fixture")),
        ):
            # The product's own definitions are tried first, and only a test may mean a test's.
            asking = self.target_is(kind)
            for among, allowed in ((~in_test, asking), (in_test, asking & from_test)):
                pool = np.flatnonzero(eligible & among & ~self.is_replaced)
                pool = pool[np.argsort(self.definitions["word"][pool], kind="stable")]
                targets = np.flatnonzero(allowed & (counts == 0))
                words, keys = self.definitions["word"][pool], self.targets["key"][targets]
                start = np.searchsorted(words, keys)
                counts[targets] = np.searchsorted(words, keys, "right") - start
                firsts[targets] = start + sum(map(len, pools))
                pools.append(pool)
        counts[counts > FEW] = 0
        return counts, firsts, np.concatenate(pools)


def tables_of(snapshot: Snapshot) -> Tables:
    return snapshot.derived(Tables)


def one_of(codes: NDArray[np.uint8], *wanted: int) -> Mask:
    table = np.zeros(256, bool)
    table[list(wanted)] = True
    return table[codes]


def _joined(
    rows: list[Any], column: int, dtype: np.dtype[Any]
) -> tuple[NDArray[Any], Indexes, Indexes]:
    """One column of every file: its rows, the file of each, and where each file's begin."""
    counts = np.array([len(row[column]) // dtype.itemsize for row in rows], np.int64)
    joined = np.frombuffer(b"".join(row[column] for row in rows), dtype)
    return joined, np.repeat(np.arange(len(rows)), counts), np.concatenate([[0], np.cumsum(counts)])


def _positions(ordered: Indexes, keys: Indexes) -> Indexes:
    """`searchsorted`, which is several times faster on keys that are in order themselves."""
    order = np.argsort(keys)
    found = np.empty(len(keys), np.int64)
    found[order] = np.searchsorted(ordered, keys[order])
    return found
