"""Caches the results of the drift checks by file content, so that each is scanned once."""

from collections.abc import Mapping, Sequence

from codecite.store.database import Database


def read_scans(db: Database, blobs: Sequence[int]) -> dict[int, str]:
    return dict(db.rows_in("SELECT blob, scan FROM drift WHERE blob IN (...)", blobs))


def save_scans(db: Database, scans: Mapping[int, str]) -> None:
    """Store each scan under its blob's id, unless that blob was pruned meanwhile."""
    with db.transaction() as connection:
        sql = "INSERT OR IGNORE INTO drift SELECT id, ?2 FROM blobs WHERE id = ?1"
        connection.executemany(sql, scans.items())
