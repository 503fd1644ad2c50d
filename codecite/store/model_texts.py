"""`texts.sqlite`: what a model wrote about a repository, kept so that it is paid for once."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from codecite.store.database import Database
from codecite.store.snapshot import Snapshot

_MIGRATIONS = Path(__file__).with_name("migrations") / "model_texts"
_VERSIONS = 8  # of one page; enough for the branches and tags that a team reads at a time


class StoredText(NamedTuple):
    text: str
    cited: list[Any]
    """Rows whose form each table's migration describes."""


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class TextStore:
    def __init__(self, snapshot: Snapshot) -> None:
        self._db = Database(snapshot.repository.folder / "texts.sqlite", _MIGRATIONS)

    def summary(self, key: str) -> StoredText | None:
        return next(iter(self._texts("SELECT text, cited FROM texts WHERE key = ?", key)), None)

    def add_summary(self, key: str, summary: StoredText) -> None:
        with self._db.transaction() as db:
            values = (key, summary.text, json.dumps(summary.cited))
            db.execute("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", values)

    def pages(self, key: str) -> list[StoredText]:
        """The versions of a page, the newest first."""
        return self._texts("SELECT text, cited FROM pages WHERE key = ? ORDER BY id DESC", key)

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

    def _texts(self, sql: str, key: str) -> list[StoredText]:
        return [StoredText(text, json.loads(cited)) for text, cited in self._db.rows(sql, key)]
