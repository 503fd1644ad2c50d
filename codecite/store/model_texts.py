"""`texts.sqlite`: what a model wrote about a repository, kept so that it is paid for once."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from codecite.records import Span
from codecite.store.database import Database
from codecite.store.snapshot import Snapshot

_MIGRATIONS = Path(__file__).with_name("migrations") / "model_texts"
_FILE = "texts.sqlite"
_VERSIONS = 8  # of one page; enough for the branches and tags that a team reads at a time


class StoredText(NamedTuple):
    text: str
    cited: list[Any]
    """Rows whose form each table's migration describes."""


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def relocated(snapshot: Snapshot, path: str, line: int, text: str) -> Span | None:
    """Where a file now has these very lines, nearest to `line`. None if they changed."""
    lines, wanted = snapshot.lines(path) if path in snapshot.files else [], text.split("\n")
    starts = (
        index + 1
        for index, first in enumerate(lines)
        if first == wanted[0] and lines[index : index + len(wanted)] == wanted
    )
    start = min(starts, key=lambda start: abs(start - line), default=None)
    return snapshot.span(path, start, start + len(wanted) - 1) if start else None


class TextStore:
    def __init__(self, snapshot: Snapshot) -> None:
        self._db = Database(snapshot.repository.folder / _FILE, _MIGRATIONS)

    @staticmethod
    def exists(snapshot: Snapshot) -> bool:
        return (snapshot.repository.folder / _FILE).exists()

    def summary(self, key: str) -> StoredText | None:
        return next(iter(self._texts("SELECT text, cited FROM texts WHERE key = ?", key)), None)

    def add_summary(self, key: str, summary: StoredText) -> None:
        with self._db.transaction() as db:
            values = (key, summary.text, json.dumps(summary.cited))
            db.execute("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", values)

    def pages(self, key: str) -> list[StoredText]:
        """The versions of a page, the newest first."""
        return self._texts("SELECT text, cited FROM pages WHERE key = ? ORDER BY id DESC", key)

    def current_pages(self) -> list[StoredText]:
        """The newest version of every page."""
        newest = "SELECT max(id) FROM pages GROUP BY key"
        return self._texts(f"SELECT text, cited FROM pages WHERE id IN ({newest})")

    def latest_page(self) -> int:
        """A number that grows with each page that is added, from 0."""
        return self._db.rows("SELECT max(id) FROM pages")[0][0] or 0

    def add_page(self, key: str, page: StoredText) -> None:
        with self._db.transaction() as db:
            values = (key, page.text, json.dumps(page.cited))
            db.execute("INSERT INTO pages (key, text, cited) VALUES (?, ?, ?)", values)
            newest = "SELECT id FROM pages WHERE key = ?1 ORDER BY id DESC LIMIT ?2"
            sql = f"DELETE FROM pages WHERE key = ?1 AND id NOT IN ({newest})"
            db.execute(sql, (key, _VERSIONS))

    def outlines(self, model: str) -> list[tuple[set[str], str]]:
        """The source files and the topics, as JSON, of each outline. The oldest comes first."""
        sql = "SELECT files, topics FROM outlines WHERE model = ? ORDER BY id"
        return [(set(json.loads(files)), topics) for files, topics in self._db.rows(sql, model)]

    def add_outline(self, model: str, files: list[str], topics: str) -> None:
        with self._db.transaction() as db:
            sql = "INSERT INTO outlines (model, files, topics) VALUES (?, ?, ?)"
            db.execute(sql, (model, json.dumps(files), topics))

    def _texts(self, sql: str, *values: str) -> list[StoredText]:
        return [StoredText(text, json.loads(cited)) for text, cited in self._db.rows(sql, *values)]
