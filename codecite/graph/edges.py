"""The graph as ranking reads it: from the line of a use to the line of a definition."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from codecite.graph.facts import Use
from codecite.graph.tables import Indexes, Mask, tables_of
from codecite.store.graph import link_ids
from codecite.store.snapshot import Snapshot


class EdgeKind(IntEnum):
    CALL = 0
    READ = 1
    """Writes too."""
    INHERITS = 2
    OVERRIDES = 3
    ANNOTATION = 4


class Edges(NamedTuple):
    """Files are indexes in `snapshot.layout.files`."""

    source_file: Indexes
    source_line: NDArray[np.int32]
    target_file: Indexes
    target_line: NDArray[np.int32]
    kind: NDArray[np.uint8]
    certain: Mask


_KINDS = {Use.WRITE: EdgeKind.READ, **{Use[kind.name]: kind for kind in EdgeKind}}


def edges(snapshot: Snapshot) -> Edges | None:
    """None while the graph is not built. Uses of modules, and of common names, are left out."""
    return None if link_ids(snapshot) is None else snapshot.derived(_edges)


def _edges(snapshot: Snapshot) -> Edges:
    tables = tables_of(snapshot)
    arrows = tables.arrows(tables.uses_of_kind(*_KINDS))
    kept = ~tables.is_kind("module")[arrows.definition]
    uses, definitions = arrows.use[kept], arrows.definition[kept]
    kinds = np.array([_KINDS.get(use, 0) for use in Use], np.uint8)
    return Edges(
        source_file=tables.use_file[uses],
        source_line=tables.uses["line"][uses],
        target_file=tables.file_of[definitions],
        target_line=tables.definitions["line"][definitions],
        kind=kinds[tables.uses["use"][uses]],
        certain=arrows.certain[kept],
    )
