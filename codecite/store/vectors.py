"""Vectors in SQLite, as int8. Chroma indexes a copy of them, and can be rebuilt from these.

A card is the text that is embedded for a chunk. Its hash is the id of its vector.
"""

from collections.abc import Mapping, Sequence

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


def without_vector(db: Database, embedder: str, cards: Sequence[int]) -> set[int]:
    """Those of `cards` that still have to be embedded. The hash 0 stands for "needs none"."""
    sql = "SELECT card FROM vectors WHERE embedder = ? AND card IN (...)"
    return set(cards) - {0, *(row[0] for row in db.rows_in(sql, cards, embedder))}


def count(db: Database, embedder: str, up_to: int = 2**62) -> int:
    """How many vectors have a row id of at most `up_to`."""
    sql = "SELECT count(*) FROM vectors WHERE embedder = ? AND id <= ?"
    return int(db.rows(sql, embedder, up_to)[0][0])


def after(db: Database, embedder: str, row_id: int, limit: int) -> list[tuple[int, int, bytes]]:
    """The next rows in the order of writing: row id, card and packed vector."""
    # The + keeps SQLite from using the index on `embedder`, which has another order.
    sql = "SELECT id, card, vector FROM vectors WHERE id > ? AND +embedder = ? LIMIT ?"
    return db.rows(sql, row_id, embedder, limit)


def record_cards(db: Database, cards: Mapping[int, Sequence[int]]) -> None:
    """Store the card of each chunk, by the id of its file."""
    rows = [(file, np.array(hashes, "<i8").tobytes()) for file, hashes in cards.items()]
    with db.transaction() as connection:
        connection.executemany("INSERT OR REPLACE INTO cards VALUES (?, ?)", rows)


def cards_of_files(db: Database, file_ids: Sequence[int]) -> NDArray[np.int64]:
    """The card of each chunk of these files, in their order."""
    stored = dict(db.rows_in("SELECT file, hashes FROM cards WHERE file IN (...)", file_ids))
    return np.frombuffer(b"".join(stored[file] for file in file_ids), "<i8")


def embedded_files(db: Database, embedder: str) -> set[int]:
    """The ids of the files of every snapshot whose vectors are complete."""
    lists = db.rows("SELECT file_ids FROM snapshots WHERE embedder = ?", embedder)
    return set(np.frombuffer(b"".join(row[0] for row in lists), "<i8").tolist())


def mark_complete(db: Database, embedder: str, snapshot_id: int) -> None:
    with db.transaction() as connection:
        sql = "UPDATE snapshots SET embedder = ? WHERE id = ?"
        connection.execute(sql, (embedder, snapshot_id))


def are_wanted(db: Database, embedder: str) -> bool:
    """Whether a new snapshot should get vectors: it is the first, or an earlier one has them."""
    return bool(db.rows("SELECT count(*) = 0 OR max(embedder = ?) FROM snapshots", embedder)[0][0])


def unpack(rows: Sequence[bytes]) -> Vectors:
    return normalised(np.frombuffer(b"".join(rows), np.int8).reshape(len(rows), -1))
