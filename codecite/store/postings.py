"""The inverted index: for each term, the chunks that hold it and how often, by field.

Ranking needs every chunk's score in every field, with statistics from one snapshot only. FTS5
and tantivy give a top k over the whole table, so the lists are kept as arrays instead.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from codecite.ingest.terms import POSTING, Counted
from codecite.store.database import Database


class Segment:
    """Postings gathered in memory, to be written in one transaction."""

    def __init__(self) -> None:
        self._term_ids: dict[str, int] = defaultdict(count().__next__)
        self._terms: list[NDArray[np.int32]] = []
        self._postings: list[NDArray[Any]] = []
        self.size = 0

    def add(self, counted: Counted, first_chunk: int) -> None:
        ids = np.fromiter(map(self._term_ids.__getitem__, counted.vocabulary), np.int32)
        postings = counted.postings.copy()
        postings["chunk"] += first_chunk
        self._terms.append(ids[counted.terms])
        self._postings.append(postings.view(f"V{POSTING.itemsize}"))
        self.size += len(postings)

    def write(self, connection: sqlite3.Connection) -> None:
        if not self.size:
            return
        terms = np.concatenate(self._terms)
        data = np.concatenate(self._postings)[np.argsort(terms, kind="stable")].tobytes()
        sizes = np.bincount(terms, minlength=len(self._term_ids)) * POSTING.itemsize
        bounds = [0, *np.cumsum(sizes).tolist()]
        sql = "UPDATE counters SET value = value + 1 WHERE name = 'segment'"
        connection.execute(sql)
        (segment,) = connection.execute(
            "SELECT value FROM counters WHERE name = 'segment'"
        ).fetchone()
        connection.executemany(
            f"INSERT INTO postings VALUES (?, {int(segment)}, ?)",
            ((term, data[bounds[i] : bounds[i + 1]]) for term, i in sorted(self._term_ids.items())),
        )


def read(db: Database, term: str) -> NDArray[Any]:
    """A term's postings in chunk order, from every snapshot."""
    return read_many(db, [term])[term]


def read_many(db: Database, terms: Sequence[str]) -> dict[str, NDArray[Any]]:
    pieces: dict[str, list[bytes]] = {term: [] for term in terms}
    sql = "SELECT term, entries FROM postings WHERE term IN (...) ORDER BY term, segment"
    for term, entries in db.rows_in(sql, list(pieces)):
        pieces[term].append(entries)
    return {term: np.frombuffer(b"".join(parts), POSTING) for term, parts in pieces.items()}


def live_terms(db: Database, prefix: str, live: NDArray[np.bool_]) -> list[str]:
    """The terms that start with `prefix` and occur in a live chunk, without the prefix.

    `live` is a mask by chunk id. Its last entry must be False, and stands for all higher ids.
    """
    sql = "SELECT term, entries FROM postings WHERE term > ? AND term < ? ORDER BY term"
    rows = db.rows(sql, prefix, f"{prefix}\U0010ffff")
    chunks = np.frombuffer(b"".join(entries for _, entries in rows), POSTING)["chunk"]
    owners = np.repeat(np.arange(len(rows)), [len(row[1]) // POSTING.itemsize for row in rows] or 0)
    held = np.unique(owners[live.take(chunks, mode="clip")]).tolist()
    return list(dict.fromkeys(rows[index][0][len(prefix) :] for index in held))


def compact(connection: sqlite3.Connection, live: NDArray[np.bool_]) -> None:
    """Merge the segments into one, dropping chunks that are not `live`, as in `live_terms`."""
    last = ""
    sql = "SELECT DISTINCT term FROM postings WHERE term > ? ORDER BY term LIMIT 20000"
    while terms := connection.execute(sql, (last,)).fetchall():
        span = "FROM postings WHERE term > ? AND term <= ?"
        bounds = (last, last := terms[-1][0])
        merged: dict[str, bytes] = defaultdict(bytes)
        for term, entries in connection.execute(
            f"SELECT term, entries {span} ORDER BY term, segment", bounds
        ):
            postings = np.frombuffer(entries, POSTING)
            merged[term] += postings[live.take(postings["chunk"], mode="clip")].tobytes()
        connection.execute(f"DELETE {span}", bounds)
        kept = (row for row in merged.items() if row[1])
        connection.executemany("INSERT INTO postings VALUES (?, 0, ?)", kept)
    connection.execute("UPDATE counters SET value = 0 WHERE name = 'segment'")
