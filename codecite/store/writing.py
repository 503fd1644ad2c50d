"""Stores parsed files, and publishes a snapshot of them. The caller holds the lock `words`."""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterable

import numpy as np

from codecite.ingest.listing import Listing
from codecite.ingest.parsing import CHUNK, PARSER_VERSION, Parsed
from codecite.ingest.selection import GENERATED, MINIFIED
from codecite.ingest.terms import Counted
from codecite.store.database import Database
from codecite.store.postings import Segment

_SEGMENT_POSTINGS = 1_500_000  # bounds memory, and the work that a crash can lose
_MOST_DOUBTS = 20  # warnings about single files; the rest are counted


def unparsed(db: Database, listing: Listing) -> list[str]:
    """One path for each content of `listing` that is not stored yet."""
    wanted = {(oid, listing.parse_key(path)): path for path, oid in listing.files.items()}
    sql = "SELECT oid, named_language FROM blobs WHERE oid IN (...)"
    known = set(db.rows_in(sql, list(listing.files.values())))
    return sorted(path for key, path in wanted.items() if key not in known)


def store_parsed(db: Database, batches: Iterable[tuple[list[Parsed], Counted]]) -> None:
    """A file and its postings are committed together, so finished work survives a crash."""
    next_chunk: int = db.rows("SELECT value FROM counters WHERE name = 'chunk'")[0][0]
    files: list[tuple[Parsed, int]] = []
    segment = Segment()
    for parsed, counted in batches:
        segment.add(counted, next_chunk)
        for file in parsed:
            files.append((file, next_chunk))
            next_chunk += len(file.chunks) // CHUNK.itemsize
        if segment.size >= _SEGMENT_POSTINGS:
            _commit(db, files, segment, next_chunk)
            files, segment = [], Segment()
    if files:
        _commit(db, files, segment, next_chunk)


def _commit(db: Database, files: list[tuple[Parsed, int]], segment: Segment, end: int) -> None:
    with db.transaction() as connection:
        for file, first in files:
            blob = connection.execute(
                "INSERT INTO blobs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (*file[:5], first, file.chunks),
            ).lastrowid
            if file.text:
                row = (blob, file.outline, file.text)
                connection.execute("INSERT INTO texts VALUES (?, ?, ?)", row)
        segment.write(connection)
        connection.execute("UPDATE counters SET value = ? WHERE name = 'chunk'", (end,))


def publish(db: Database, listing: Listing, digest: str, ref: str | None) -> int:
    """Make the snapshot of `listing`, whose files are all stored, and point `ref` at it."""
    sql = "SELECT oid, named_language, id, skipped, doubt FROM blobs WHERE oid IN (...)"
    blobs = {row[:2]: row[2:] for row in db.rows_in(sql, list(listing.files.values()))}
    skipped, doubts, files = dict(listing.skipped), [], []
    skipped_code = {}
    for path, oid in sorted(listing.files.items()):
        blob, reason, doubt = blobs[oid, listing.parse_key(path)]
        if reason:
            skipped[path] = reason
            if reason in (GENERATED, MINIFIED):
                skipped_code[path] = (blob, oid)
        else:
            files.append((blob, path))
        if doubt:
            doubts.append(f"{path}: {doubt}")
    if len(doubts) > _MOST_DOUBTS:
        doubts[_MOST_DOUBTS:] = [f"{len(doubts) - _MOST_DOUBTS} more files were read with doubts"]
    details = {
        "skipped": sorted(skipped.items()),
        "edited": listing.edited,
        "warnings": listing.warnings + doubts,
        "skipped_code": skipped_code,
        "treatments": listing.treatments,
        "parser": PARSER_VERSION,
    }
    sql = "SELECT blob, path, id FROM files WHERE blob IN (...)"
    known = {row[:2]: row[2] for row in db.rows_in(sql, [blob for blob, _ in files])}
    with db.transaction() as connection:
        sql = "INSERT INTO files VALUES (NULL, ?, ?)"
        ids = [known.get(file) or connection.execute(sql, file).lastrowid for file in files]
        packed = zlib.compress(json.dumps(details).encode(), 1), np.array(ids, "<i8").tobytes()
        snapshot = connection.execute(
            "INSERT INTO snapshots VALUES (NULL, ?, ?, ?, 0, NULL, ?, ?)",
            (digest, listing.commit, bool(listing.edited), *packed),
        ).lastrowid
        assert snapshot is not None
        _point(connection, ref, snapshot)
    return snapshot


def reuse(db: Database, digest: str, ref: str | None) -> int | None:
    """The snapshot with this digest, if there is one, with `ref` pointed at it."""
    sql = "SELECT id FROM snapshots WHERE digest = ?"
    pointed = f"{sql} AND id = (SELECT snapshot FROM refs WHERE name = ?)"
    if rows := db.rows(pointed, digest, ref or ""):
        return int(rows[0][0])
    if not db.rows(sql, digest):
        return None
    with db.transaction() as connection:
        for (snapshot,) in connection.execute(sql, (digest,)).fetchall():
            _point(connection, ref, snapshot)
            return int(snapshot)
    return None


def drop_ref(db: Database, ref: str) -> None:
    """Forget a ref. Its snapshot stays until pruning, since answers may be reading it."""
    with db.transaction() as connection:
        sql = "UPDATE snapshots SET used = ? WHERE id = (SELECT snapshot FROM refs WHERE name = ?)"
        connection.execute(sql, (time.time(), ref))
        connection.execute("DELETE FROM refs WHERE name = ?", (ref,))


def _point(connection: sqlite3.Connection, ref: str | None, snapshot: int) -> None:
    now, name = time.time(), ref or ""
    connection.execute(
        "UPDATE snapshots SET used = ? WHERE id IN (?, (SELECT snapshot FROM refs WHERE name = ?))",
        (now, snapshot, name),
    )
    connection.execute("INSERT OR REPLACE INTO refs VALUES (?, ?, ?)", (name, snapshot, now))
