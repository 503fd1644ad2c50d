"""SQLite files with a format version, brought up to date by numbered migrations."""

import atexit
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from codecite.errors import Unavailable

MIGRATIONS = Path(__file__).with_name("migrations")
MOST_IDLE = 48
"""Unused connections that a process keeps, over all files. Each holds up to 3 file handles."""
_MAX_VARIABLES = 30_000  # SQLite takes 32,766 in one statement
_SECONDS_FOR_WRITER = 120
_CORRUPT = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Damaged(Unavailable):
    """A stored file is corrupt."""


class _Pool:
    """A pool of idle SQLite connections. The least recently used is closed first."""

    def __init__(self) -> None:
        self._idle: dict[sqlite3.Connection, Database] = {}
        self._lock = threading.Lock()

    def take(self, db: "Database") -> sqlite3.Connection | None:
        with self._lock:
            for connection in reversed(self._idle):
                if self._idle[connection] is db:
                    del self._idle[connection]
                    return connection
        return None

    def put_back(self, db: "Database", connection: sqlite3.Connection) -> None:
        with self._lock:
            self._idle[connection] = db
            surplus = self._remove(list(self._idle)[:-MOST_IDLE])
        for old in surplus:
            old.close()

    def close_below(self, path: Path | None = None) -> None:
        """Close the idle connections to the files below `path`, or all of them."""
        with self._lock:
            below = [c for c, db in self._idle.items() if not path or db.path.is_relative_to(path)]
            self._remove(below)
        for connection in below:
            connection.close()

    def _remove(self, connections: list[sqlite3.Connection]) -> list[sqlite3.Connection]:
        for connection in connections:
            del self._idle[connection]
        return connections


_pool = _Pool()
atexit.register(_pool.close_below)  # the last close moves the write-ahead log into the file


def close_below(folder: Path) -> None:
    """Close the idle connections to the files in a folder. Windows cannot delete an open file."""
    _pool.close_below(folder)


class Database:
    """One file, shared by threads and processes. A call borrows a connection from a pool.

    `on_damage` is called when the file proves corrupt, and gives the error to raise.
    """

    def __init__(
        self,
        path: Path,
        migrations: Path = MIGRATIONS,
        on_damage: Callable[[], Damaged] | None = None,
    ) -> None:
        self.path = path
        self._on_damage = on_damage
        self._borrowed = threading.local()
        self._migrate(sorted(migrations.glob("[0-9]*.sql")))

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._connection() as connection:
            return connection.execute(sql, values).fetchall()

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
        with self._connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        """Close the idle connections. The next call opens one again."""
        _pool.close_below(self.path)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """A call inside a transaction gets that transaction's connection."""
        outer = getattr(self._borrowed, "connection", None)
        try:
            connection = self._borrowed.connection = outer or _pool.take(self) or self._connect()
            try:
                yield connection
            finally:
                if outer is None:
                    self._borrowed.connection = None
                    _pool.put_back(self, connection)
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._failure(error) from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, _SECONDS_FOR_WRITER, isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            "PRAGMA foreign_keys=ON; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-32000;"
            "PRAGMA journal_size_limit=1000000"
        )
        return connection

    def _migrate(self, scripts: list[Path]) -> None:
        if self._version(len(scripts)) == len(scripts):
            return
        with FileLock(f"{self.path}.lock"), self._connection() as connection:
            done = self._version(len(scripts))
            connection.execute("PRAGMA journal_mode=WAL")
            for version, script in enumerate(scripts[done:], done + 1):
                sql = script.read_text(encoding="utf-8")
                with connection:
                    connection.executescript(f"BEGIN; {sql}\nPRAGMA user_version={version};")

    def _version(self, newest: int) -> int:
        version: int = self.rows("PRAGMA user_version")[0][0]
        if version > newest:
            raise Unavailable(
                f"{self.path} has format {version}, from a newer codecite; this one reads up to "
                f"{newest}. Upgrade codecite. The file was left as it is."
            )
        return version

    def _failure(self, error: sqlite3.DatabaseError) -> Unavailable:
        if not getattr(error, "sqlite_errorname", "").startswith(_CORRUPT):
            return Unavailable(f"Cannot use {self.path}: {error}")
        if self._on_damage:
            return self._on_damage()
        return Damaged(f"Cannot use {self.path}: {error}. Delete it, or restore it from a backup")
