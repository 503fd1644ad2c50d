"""SQLite files with a format version, brought up to date by numbered migrations."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from codecite.errors import Unavailable

MIGRATIONS = Path(__file__).with_name("migrations")
_MAX_VARIABLES = 30_000


class Database:
    """One file, shared by threads and processes. Each thread gets its own connection."""

    def __init__(self, path: Path, migrations: Path = MIGRATIONS) -> None:
        self.path = path
        self._local = threading.local()
        with self._named_failures():
            self._migrate(sorted(migrations.glob("[0-9]*.sql")))

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._named_failures():
            return self._connection.execute(sql, values).fetchall()

    def rows_in(self, sql: str, keys: Sequence[object], *values: object) -> list[Any]:
        """Run `sql` with `keys` as the list in its last parameter, written `IN (...)`."""
        found = []
        for start in range(0, len(keys), _MAX_VARIABLES):
            batch = keys[start : start + _MAX_VARIABLES]
            marks = ",".join("?" * len(batch))
            found += self.rows(sql.replace("(...)", f"({marks})"), *values, *batch)
        return found

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Write all or nothing. Other writers wait meanwhile, so do slow work outside it."""
        with self._named_failures(), self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(self.path, timeout=120, isolation_level=None)
            connection.executescript(
                "PRAGMA foreign_keys=ON; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-32000;"
                "PRAGMA journal_size_limit=1000000"
            )
            self._local.connection = connection
        current: sqlite3.Connection = self._local.connection
        return current

    def _migrate(self, scripts: list[Path]) -> None:
        if self._version(len(scripts)) == len(scripts):
            return
        with FileLock(f"{self.path}.lock"):
            done = self._version(len(scripts))
            self._connection.execute("PRAGMA journal_mode=WAL")
            for version, script in enumerate(scripts[done:], done + 1):
                sql = script.read_text(encoding="utf-8")
                with self._connection as connection:
                    connection.executescript(f"BEGIN; {sql}\nPRAGMA user_version={version};")

    def _version(self, newest: int) -> int:
        version: int = self._connection.execute("PRAGMA user_version").fetchone()[0]
        if version > newest:
            raise Unavailable(
                f"{self.path} has format {version}, from a newer codecite; this one reads up to "
                f"{newest}. Upgrade codecite. The file was left as it is."
            )
        return version

    @contextmanager
    def _named_failures(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            damaged = error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
            cure = ". Delete it; for an index, `codecite remove` does that" if damaged else ""
            raise Unavailable(f"Cannot use {self.path}: {error}{cure}") from error
