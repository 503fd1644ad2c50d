"""An embedded Chroma collection, opened through Chroma's Rust engine alone.

`import chromadb` takes longer than all the rest of a one-shot search, and the engine that it wraps
loads in a hundredth of that. The engine has no stable interface, so pyproject.toml holds Chroma to
one minor version, and a test compares the two.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from codecite.ingest.minilm import Vectors

_DEFAULT_PLACE = ("default_tenant", "default_database")
_CACHED_INDEXES = 200  # what Chroma's client passes under the usual limit on open files


class EngineCollection:
    """The calls of Chroma's `Collection` that we use, on a collection that exists."""

    def __init__(self, folder: Path, name: str) -> None:
        engine = import_module("chromadb_rust_bindings")
        database = engine.SqliteDBConfig(
            hash_type=engine.MigrationHash.MD5,
            migration_mode=engine.MigrationMode.Apply,
            url=f"{folder}/chroma.sqlite3",
        )
        self._engine: Any = engine.Bindings(
            allow_reset=False,
            sqlite_db_config=database,
            persist_path=str(folder),
            hnsw_cache_size=_CACHED_INDEXES,
        )
        collection = self._engine.get_collection(name, *_DEFAULT_PLACE)
        self._id, self._dimensions = str(collection.id), collection.dimension

    def load(self) -> None:
        """Make the engine read its index now, with a dummy query."""
        if self._dimensions:
            self.query([np.ones(self._dimensions, np.float32)], 1, [])

    def count(self) -> int:
        return int(self._engine.count(self._id, *_DEFAULT_PLACE))

    def add(self, ids: list[str], embeddings: Vectors) -> None:
        self._engine.add(ids, self._id, list(embeddings), None, None, None, *_DEFAULT_PLACE)

    def query(
        self, query_embeddings: Sequence[Vectors], n_results: int, include: list[str]
    ) -> dict[str, list[list[str]]]:
        found = self._engine.query(
            self._id, None, query_embeddings, n_results, None, None, include, *_DEFAULT_PLACE
        )
        return {"ids": found.ids}

    def close(self) -> None:
        """Dropping the engine closes its files and ends its threads."""
        self._engine = None
