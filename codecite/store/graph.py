"""The code graph's rows: what each file's content says, its resolved links, and whole graphs.

The values are opaque here. `graph/` packs and reads them; migrations/0002_graph.sql describes them.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Literal, NamedTuple

import numpy as np

from codecite.errors import NotFound
from codecite.store.database import Database
from codecite.store.snapshot import File, Snapshot

GRAPH_VERSION = 8
"""Raise it when code is read or linked differently. Stored graphs are then built again unasked."""
_GRAPHS_COMPARED = 16  # the newest; an older one is seldom the most similar


class LinkedFile(NamedTuple):
    """A file of an earlier graph, with its row in `links`."""

    link: int
    file: File
    inputs: bytes


class EarlierGraph(NamedTuple):
    linked: dict[str, LinkedFile]
    """By path."""
    gone: list[File]
    """The files, of any language, that only its snapshot has. An edited file is gone and new."""
    new: list[File]


def link_ids(snapshot: Snapshot) -> list[int] | None:
    """The rows of `links` that make up the snapshot's graph, once it is built."""
    sql = "SELECT link_ids FROM graphs WHERE snapshot = ? AND version = ?"
    rows = snapshot.db.rows(sql, snapshot.id, GRAPH_VERSION)
    return np.frombuffer(rows[0][0], "<i8").tolist() if rows else None


def drop_other_versions(db: Database) -> None:
    """Their links go when the next graph is published."""
    with db.transaction() as connection:
        for table in ("graphs", "facts"):
            connection.execute(f"DELETE FROM {table} WHERE version != ?", (GRAPH_VERSION,))


def contents(db: Database, blobs: Sequence[int]) -> Iterator[tuple[int, bytes, bytes]]:
    """Each blob, with its text and its packed outline."""
    sql = "SELECT blob, text, outline FROM texts WHERE blob IN (...)"
    for blob, text, outline in db.rows_in(sql, blobs):
        yield blob, zlib.decompress(text), outline


def text_of(db: Database, blob: int) -> str:
    for _, text, _ in contents(db, [blob]):
        return text.decode(errors="replace")
    raise NotFound("That snapshot was pruned or removed; ask again")


def blobs_with_facts(db: Database, blobs: Sequence[int]) -> list[int]:
    return [blob for (blob,) in db.rows_in("SELECT blob FROM facts WHERE blob IN (...)", blobs)]


def read_facts(db: Database, blob: int, column: Literal["bindings", "body"]) -> bytes:
    rows = db.rows(f"SELECT {column} FROM facts WHERE blob = ?", blob)
    if not rows:
        raise NotFound("That snapshot was pruned or removed; ask again")
    return bytes(rows[0][0])


def read_bindings(db: Database, blobs: Sequence[int]) -> dict[int, bytes]:
    return dict(db.rows_in("SELECT blob, bindings FROM facts WHERE blob IN (...)", blobs))


def save_facts(db: Database, rows: Iterable[tuple[int, bytes, bytes]]) -> None:
    """Each row is a blob, its bindings and its body. A blob that was pruned is passed over."""
    with db.transaction() as connection:
        sql = "INSERT INTO facts SELECT id, ?2, ?3, ?4 FROM blobs WHERE id = ?1"
        connection.executemany(sql, ((*row, GRAPH_VERSION) for row in rows))


def save_links(
    snapshot: Snapshot, file_ids: Sequence[int], links: Sequence[Sequence[bytes]]
) -> list[int]:
    """The id of each file's row in `links`. An equal row that exists already is shared."""
    ids = []
    with snapshot.db.transaction() as connection:
        _check_alive(snapshot)
        for file, columns in zip(file_ids, links, strict=True):
            digest = blake2b(b"\0".join(columns), digest_size=16).digest()
            sql = "INSERT OR IGNORE INTO links VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
            connection.execute(sql, (file, digest, *columns))
            sql = "SELECT id FROM links WHERE file = ? AND digest = ?"
            ids.append(connection.execute(sql, (file, digest)).fetchone()[0])
    return ids


def publish_graph(snapshot: Snapshot, ids: Sequence[int]) -> None:
    """Record these rows of `links` as the snapshot's complete graph."""
    db = snapshot.db
    with db.transaction() as connection:
        _check_alive(snapshot)
        packed = np.array(sorted(ids), "<i8").tobytes()
        connection.execute(
            "INSERT INTO graphs VALUES (?, ?, ?)", (snapshot.id, packed, GRAPH_VERSION)
        )
        # Pruning drops links with their file; this drops those whose file lives on.
        used = b"".join(row[0] for row in db.rows("SELECT link_ids FROM graphs"))
        stored = [row[0] for row in db.rows("SELECT id FROM links")]
        unused = np.setdiff1d(stored, np.frombuffer(used, "<i8")).tolist()
        connection.executemany("DELETE FROM links WHERE id = ?", zip(unused))


def nearest_graph(snapshot: Snapshot) -> EarlierGraph | None:
    """The graph whose snapshot differs least from this one."""
    db = snapshot.db
    graphs = db.rows(
        "SELECT file_ids, link_ids FROM graphs JOIN snapshots ON id = snapshot "
        "ORDER BY id DESC LIMIT ?",
        _GRAPHS_COMPARED,
    )
    if not graphs:
        return None
    ours = np.array(snapshot.file_ids)
    lists = ([np.frombuffer(packed, "<i8") for packed in row] for row in graphs)
    theirs, ids = min(lists, key=lambda row: len(np.setxor1d(row[0], ours)))
    rows = db.rows_in(
        "SELECT links.id, inputs, file, path, blob, oid, language FROM links "
        "JOIN files ON files.id = file JOIN blobs ON blobs.id = blob WHERE links.id IN (...)",
        ids.tolist(),
    )
    gone_ids, new_ids = np.setdiff1d(theirs, ours).tolist(), np.setdiff1d(ours, theirs).tolist()
    sql = (
        "SELECT files.id, path, blob, oid, language FROM files "
        "JOIN blobs ON blobs.id = blob WHERE files.id IN (...)"
    )
    gone, new = ([File(*row) for row in db.rows_in(sql, side)] for side in (gone_ids, new_ids))
    if len(rows) < len(ids) or len(gone) < len(gone_ids):  # that graph is being pruned just now
        return None
    linked = {row[3]: LinkedFile(row[0], File(*row[2:]), row[1]) for row in rows}
    return EarlierGraph(linked, gone, new)


def _check_alive(snapshot: Snapshot) -> None:
    if not snapshot.db.rows("SELECT 1 FROM snapshots WHERE id = ?", snapshot.id):
        raise NotFound(f"That snapshot of {snapshot.repo} was pruned or removed; ask again")
