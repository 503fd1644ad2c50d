"""Masks the secrets in stored texts. This runs before a snapshot opens, so none is ever shown.

Each text is scanned once, whether this release stored it or an earlier one. A counter holds the id
of the last text that was scanned.
"""

import json
import re
import zlib

from codecite.ingest import masking
from codecite.store.database import Database

_COUNTER = f"masked-{masking.RULES_VERSION}"
_BATCH = 200  # texts in one transaction, so that other writers never wait long
_SECRET_START = 12  # characters, by which a secret is known where a signature was cut short
_SHORTEST = 6  # a shorter secret could be part of any name


def mask_new_texts(db: Database) -> None:
    sql = (
        "SELECT blob, text, outline FROM texts WHERE blob > "
        "coalesce((SELECT value FROM counters WHERE name = ?), 0) ORDER BY blob LIMIT ?"
    )
    while rows := db.rows(sql, _COUNTER, _BATCH):
        changed = [(*new, blob) for blob, *stored in rows if (new := _masked(*stored))]
        with db.transaction() as connection:
            connection.executemany("UPDATE texts SET text = ?, outline = ? WHERE blob = ?", changed)
            # A finding of drift may quote a default value.
            connection.executemany("DELETE FROM drift WHERE blob = ?", (r[2:] for r in changed))
            last = rows[-1][0]
            connection.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (_COUNTER, last))


def _masked(packed_text: bytes, packed_outline: bytes) -> tuple[bytes, bytes] | None:
    """The text and the outline without their secrets, or None where there are none."""
    text = zlib.decompress(packed_text)
    if not (found := masking.find_secrets(text)):
        return None
    values = (text[start:end].decode(errors="ignore") for start, end in found)
    starts = {value[:_SECRET_START] for value in values if len(value) >= _SHORTEST}
    if packed_outline and starts:
        secret = re.compile(rf"(?:{'|'.join(map(re.escape, starts))})[^\s\"'`\\]*")
        outline = [
            [secret.sub(masking.MASK, part) if isinstance(part, str) else part for part in entry]
            for entry in json.loads(zlib.decompress(packed_outline))
        ]
        packed_outline = zlib.compress(json.dumps(outline).encode(), 1)
    return zlib.compress(masking.masked(text, found), 1), packed_outline
