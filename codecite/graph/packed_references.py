"""One file's references, resolved and packed into arrays.

A target is named by a hash of its path and name, not by its line or index, so that a file's
links stay true when the files that it refers to are edited.
"""

import zlib
from collections import defaultdict
from enum import IntFlag
from functools import lru_cache
from hashlib import blake2b
from posixpath import basename
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codecite.graph import linker as kinds
from codecite.graph.facts import EXTENSION, INTERFACE, UNREAD, Body, Use, bare, pack, plain
from codecite.graph.linker import Inputs, Linker, Target
from codecite.graph.python.modules import stem_of
from codecite.ingest.roles import role_of
from codecite.languages.table import LANGUAGES, language_of

KINDS = (
    *("module", "class", "function", "method", "variable", "attribute"),
    *("type", "macro", "declaration", "test"),
)
DUTIES = ("", "test", "setup", "fixture", UNREAD, INTERFACE, EXTENSION)
TARGET_KINDS = (
    *(kinds.DEFINITION, kinds.EXTERNAL, kinds.FOREIGN),
    *(kinds.MEMBER, kinds.GLOBAL, kinds.ANY_FIXTURE),
)
DEFINITION = np.dtype(
    [
        ("key", "<i8"),
        ("word", "<i8"),  # the key of its bare name
        ("line", "<i4"),
        ("end_line", "<i4"),
        ("parent", "<i4"),  # index in the file; the module's is its own
        ("signature", "<u4"),  # a hash, or 0
        ("kind", "u1"),
        ("duty", "u1"),
    ]
)
TARGET = np.dtype([("key", "<i8"), ("kind", "u1"), ("flags", "u1")])
"""The key is a definition's, or else that of a bare name."""
USE = np.dtype([("line", "<i4"), ("owner", "<i4"), ("target", "<i4"), ("use", "u1")])
_USES = tuple(Use)


class Flag(IntFlag):
    CERTAIN = 1
    VIRTUAL = 2
    IMPLIED = 4
    OVERRIDABLE = 8


class PackedReferences(NamedTuple):
    inputs: bytes
    imports: bytes
    labels: bytes
    definitions: bytes
    targets: bytes
    uses: bytes


@lru_cache(1 << 16)
def key(scope: str, name: str) -> int:
    """Of a qualified name in a file, or of a bare name in a family of languages."""
    digest = blake2b(f"{scope}\0{name}".encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def input_hash(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def spread(
    starts: NDArray[np.int64], counts: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every position in the given ranges, and before that the number of its range."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) + (starts - np.cumsum(counts) + counts)[rows]


def link_file(linker: Linker, family: str, path: str, body: Body) -> PackedReferences:
    linker.inputs = Inputs()
    targets: dict[Target, int] = {}
    line, owner, value, use = np.frombuffer(body.uses, "<i4").reshape(-1, 4).T
    # Each value is linked once for each way that it is used, and may have several targets.
    pairs, pair_of = np.unique(value.astype(np.int64) * len(_USES) + use, return_inverse=True)
    found, counts = [], []
    for pair in pairs.tolist():
        linked = linker.link(path, body.values[pair // len(_USES)], _USES[pair % len(_USES)])
        found += [targets.setdefault(target, len(targets)) for target in linked]
        counts.append(len(linked))
    sizes = np.array(counts, np.int64)
    rows, positions = spread((np.cumsum(sizes) - sizes)[pair_of], sizes[pair_of])
    uses = np.empty(len(rows), USE)
    uses["line"], uses["owner"], uses["use"] = line[rows], owner[rows], use[rows]
    uses["target"] = np.array(found, np.int64)[positions]
    edges = (edge for entry in body.imports for edge in linker.module_edges(path, entry))
    imports = list(dict.fromkeys(edges))
    labels = ["" if t.value.kind == kinds.DEFINITION else t.value.name for t in targets]
    return PackedReferences(
        inputs=np.array(sorted(map(input_hash, linker.inputs.flattened())), "<u4").tobytes(),
        imports=pack(imports),
        labels=pack(([plain(defined.name) for defined in body.definitions], labels)),
        definitions=_definitions(family, path, body),
        targets=np.array([_target(family, target) for target in targets], TARGET).tobytes(),
        uses=uses.tobytes(),
    )


def _target(family: str, target: Target) -> tuple[int, int, int]:
    (kind, path, name, _), certain, virtual, implied, overridable = target
    named = key(path, name) if kind == kinds.DEFINITION else key(family, bare(name))
    return named, TARGET_KINDS.index(kind), certain | virtual << 1 | implied << 2 | overridable << 3


def _module_word(path: str) -> str:
    """A Vue or Svelte file is the component that its name, without the suffix, stands for."""
    name = basename(stem_of(path))
    return name.rpartition(".")[0] if LANGUAGES[language_of(path)].embedded else name


def _definitions(family: str, path: str, body: Body) -> bytes:
    indexes: defaultdict[str, list[int]] = defaultdict(list)
    for index, defined in enumerate(body.definitions):
        indexes[plain(defined.name)].append(index)

    def parent(name: str, line: int) -> int:
        """Of several overloads, the last that starts before the line."""
        while (name := name.rpartition(".")[0]) and name not in indexes:
            pass  # `make.box.open` is in `make`, where `box` is only a local
        first, *others = indexes.get(name, [0])
        return max([first, *(at for at in others if body.definitions[at].line <= line)])

    # A Python name says nothing outside a test file; the other languages mark their tests.
    collected = family != "python" or role_of(path) == "test"
    rows = [
        (
            key(path, name),
            key(family, bare(plain(name)) if name else _module_word(path)),
            line,
            end_line,
            0 if kind == "test" else parent(name, line),
            input_hash(signature),
            KINDS.index(kind),
            DUTIES.index("" if duty in ("test", "setup") and not collected else duty),
        )
        for name, kind, line, end_line, duty, signature in body.definitions
    ]
    return np.array(rows, DEFINITION).tobytes()
