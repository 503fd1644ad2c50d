"""Deletes old snapshots, and the rows that only they used.

The caller holds the locks `words` and `vectors`.
"""

import json
import sqlite3
import time
import zlib

import numpy as np

from codecite.ingest.parsing import CHUNK
from codecite.store import postings
from codecite.store.folder import RepositoryFolder

GRACE_SECONDS = 600
"""A snapshot outlives its replacement by this much, since an answer may still be reading it."""
_MOST_SEGMENTS = 200  # a search reads one row for each term and segment
_MOST_DEAD_SHARE = 0.25  # of deleted to live chunks; merging rewrites every posting


def prune(repository: RepositoryFolder, keep: int) -> None:
    """Keep the default ref, the `keep` newest other refs, and the `keep` newest replaced states."""
    db = repository.db
    pointed = [snapshot for _, snapshot in repository.refs()]
    used = dict(db.rows("SELECT id, used FROM snapshots ORDER BY used DESC"))
    replaced = [snapshot for snapshot in used if snapshot not in pointed]
    kept = {*pointed[: keep + 1], *replaced[:keep]}
    old = [(s,) for s in used if s not in kept and time.time() - used[s] > GRACE_SECONDS]
    if not old:
        return
    with db.transaction() as connection:
        connection.executemany("DELETE FROM snapshots WHERE id = ?", old)
        _drop_unused_files(connection)
    counters = dict(db.rows("SELECT name, value FROM counters"))
    live = np.zeros(counters["chunk"] + 1, bool)
    for first, size in db.rows("SELECT first_chunk, length(chunks) FROM blobs"):
        live[first : first + size // CHUNK.itemsize] = True
    dead = counters["chunk"] - int(live.sum())
    wasteful = dead - counters["swept"] > _MOST_DEAD_SHARE * live.sum()
    if wasteful or counters["segment"] > _MOST_SEGMENTS:
        with db.transaction() as connection:
            postings.compact(connection, live)
    if wasteful:
        with db.transaction() as connection:
            _drop_unused_vectors(connection)
            connection.execute("UPDATE counters SET value = ? WHERE name = 'swept'", (dead,))


def _drop_unused_files(connection: sqlite3.Connection) -> None:
    lists = b"".join(row[0] for row in connection.execute("SELECT file_ids FROM snapshots"))
    stored = [row[0] for row in connection.execute("SELECT id FROM files")]
    unused = np.setdiff1d(stored, np.frombuffer(lists, "<i8")).tolist()
    connection.executemany("DELETE FROM files WHERE id = ?", zip(unused))
    rows = connection.execute("SELECT details FROM snapshots")
    details = (json.loads(zlib.decompress(row[0])) for row in rows)
    searched = {blob for one in details for blob, _ in one.get("skipped_code", {}).values()}
    # A skipped content without text costs a row, and saves reading the file again.
    sql = "SELECT blob FROM texts WHERE blob NOT IN (SELECT blob FROM files)"
    unused = [row for row in connection.execute(sql).fetchall() if row[0] not in searched]
    connection.executemany("DELETE FROM blobs WHERE id = ?", unused)


def _drop_unused_vectors(connection: sqlite3.Connection) -> None:
    """Delete the vectors that no chunk needs. Chroma's next update sees that, and rebuilds."""
    cards = b"".join(row[0] for row in connection.execute("SELECT hashes FROM cards"))
    stored = np.array(connection.execute("SELECT id, card FROM vectors").fetchall(), np.int64)
    if len(stored):
        unused = stored[~np.isin(stored[:, 1], np.frombuffer(cards, "<i8")), 0].tolist()
        connection.executemany("DELETE FROM vectors WHERE id = ?", zip(unused))
