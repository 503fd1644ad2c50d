"""How near the meaning of a question is to each chunk's card."""

import numpy as np

from codecite.ingest.minilm import Vectors
from codecite.retrieval.corpus import Corpus, Floats, Groups, Ints
from codecite.store import vectors
from codecite.store.derived_cache import cached_on_disk
from codecite.store.snapshot import Snapshot

NEAREST = 100
# Chroma's search is approximate, and looks further the more it is asked for. Asked for 150, it lost
# a third of the true best 20 on one question in 30; asked for this many, on none.
_LEAST_FETCHED = 400
_MOST_FETCHED = 20_000


@cached_on_disk
def _cards(snapshot: Snapshot) -> tuple[Ints, Groups]:
    """Each chunk's card, and each card's chunks."""
    cards = vectors.cards_of_files(snapshot.db, [file.id for file in snapshot.layout.files])
    return cards, Groups(cards)


class DenseScorer:
    def __init__(self, corpus: Corpus, embedder: str, query: Vectors, position: Ints) -> None:
        """Asks Chroma for the nearest chunks, and raises `Unavailable` where it cannot say."""
        self._snapshot = snapshot = corpus.snapshot
        self._embedder = embedder
        self._query = query
        self._cards, chunks_of = snapshot.derived(_cards)
        # Chroma's filters are slow, so fetch more than needed and keep what is in the snapshot.
        count = _LEAST_FETCHED
        while True:
            found = snapshot.repository.chroma.nearest(embedder, query, count)
            _, places = chunks_of.members(np.array(found, np.int64), most=4)
            places = places[position[corpus.layout.ids[places]] == places]
            if len(places) >= NEAREST or len(found) < count or count >= _MOST_FETCHED:
                break
            count *= 4
        self.nearest: Ints = places[:NEAREST]

    def of_chunks(self, places: Ints) -> Floats:
        cards = self._cards[places].tolist()
        return vectors.similarity(self._snapshot.db, self._embedder, cards, self._query)
