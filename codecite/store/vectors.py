"""Vectors in SQLite, which is the truth. Chroma indexes a copy of them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from codecite.ingest.embedding import normalised
from codecite.ingest.minilm import Vectors
from codecite.store.database import Database


def store(db: Database, embedder: str, cards: Sequence[int], vectors: Vectors) -> None:
    peak = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    packed = np.rint(vectors * (127 / peak)).astype(np.int8)
    rows = [(embedder, card, row.tobytes()) for card, row in zip(cards, packed, strict=True)]
    with db.transaction() as connection:
        connection.executemany("INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?)", rows)


def similarity(
    db: Database, embedder: str, cards: list[int], query: Vectors
) -> NDArray[np.float32]:
    """The cosine between `query` and each card's vector; 0 for a card that has none."""
    sql = "SELECT card, vector FROM vectors WHERE embedder = ? AND card IN (...)"
    found = dict(db.rows_in(sql, cards, embedder))
    nothing = bytes(len(query))
    cosines: NDArray[np.float32] = unpack([found.get(card, nothing) for card in cards]) @ query
    return cosines


def unpack(rows: Sequence[bytes]) -> Vectors:
    return normalised(np.frombuffer(b"".join(rows), np.int8).reshape(len(rows), -1))
