"""The code graph between units, for following it from the best hits."""

import numpy as np

from codecite.retrieval.corpus import Corpus, Floats, Groups, Ints
from codecite.store.derived_cache import cached_on_disk
from codecite.store.graph import link_ids
from codecite.store.snapshot import Snapshot


class UnitEdges:
    """One kind of edge. An edge that is only possible has less weight."""

    def __init__(self, source: Ints, target: Ints, weight: Floats, units: int) -> None:
        order = np.argsort(-weight, kind="stable")
        pairs, first = np.unique((source * units + target)[order], return_index=True)
        distinct = pairs // units != pairs % units
        self.ends = np.divmod(pairs[distinct], units)
        self._weight = weight[order][first][distinct]
        self._by_end = [Groups(end) for end in self.ends]
        self.degree = [np.bincount(end, self._weight, units) for end in self.ends]
        """Of each unit: going out, and coming in."""

    def follow(self, units: Ints, *, back: bool, most: int) -> tuple[Ints, Ints, Floats]:
        """Each edge from `units`, or `back` to them: its index in `units`, far end and weight."""
        which, edges = self._by_end[back].members(units, most)
        return which, self.ends[not back][edges], self._weight[edges]


def links_of(snapshot: Snapshot) -> dict[str, UnitEdges] | None:
    """`uses` and `extends`; None while the graph is being built."""
    return snapshot.derived(_links) if link_ids(snapshot) is not None else None


@cached_on_disk
def _links(snapshot: Snapshot) -> dict[str, UnitEdges]:
    from codecite.graph.edges import EdgeKind, edges

    found, corpus = edges(snapshot), snapshot.derived(Corpus)
    assert found is not None
    source = corpus.unit_at(found.source_file, found.source_line)
    target = corpus.unit_at(found.target_file, found.target_line)
    weight = np.where(found.certain, 1.0, 0.4)
    extends = np.isin(found.kind, (EdgeKind.INHERITS, EdgeKind.OVERRIDES))
    return {
        name: UnitEdges(source[chosen], target[chosen], weight[chosen], max(len(corpus.unit), 1))
        for name, chosen in (("uses", ~extends), ("extends", extends))
    }
