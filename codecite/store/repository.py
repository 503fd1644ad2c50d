"""One indexed repository, with the snapshots that a process has open."""

import threading
from functools import lru_cache
from pathlib import Path

from codecite.ingest.git import check_ref
from codecite.ingest.ignore_rules import IgnoreRules
from codecite.settings import Settings
from codecite.store.folder import RepositoryFolder
from codecite.store.record import Record
from codecite.store.snapshot import Snapshot

_OPEN_SNAPSHOTS = 4  # the default, both sides of a diff, and one permalink's


class Repository(RepositoryFolder):
    def __init__(self, folder: Path, record: Record, settings: Settings, for_readers: bool) -> None:
        super().__init__(folder, record, settings, for_readers)
        self._opening = threading.Lock()
        self._open = lru_cache(_OPEN_SNAPSHOTS)(lambda number, _: Snapshot(self, number))

    def snapshot(self, ref: str | None) -> Snapshot | None:
        """The snapshot last indexed for `ref`."""
        self.check_sound()
        self._check_visible(ref)
        refs = dict(self.refs())
        if ref is None:
            return self.open(next(iter(refs.values()))) if refs else None
        if check_ref(ref) in refs:
            numbers = [refs[ref]]
        else:
            sql = "SELECT id FROM snapshots WHERE commit_id = ? AND NOT edited ORDER BY used DESC"
            hidden = {number for name, number in refs.items() if self._hides(name)}
            numbers = [row[0] for row in self.db.rows(sql, ref) if row[0] not in hidden]
        candidates = map(self.open, numbers)
        return next((found for found in candidates if not found.derived(_shows_ignored)), None)

    def open(self, snapshot_id: int) -> Snapshot:
        with self._opening:
            # What a snapshot has worked out holds for one set of ignore rules.
            return self._open(snapshot_id, self.record.get("ignore_rules"))

    def unload(self) -> None:
        """Free the memory of the snapshots that nobody is reading."""
        self._open.cache_clear()


def _shows_ignored(snapshot: Snapshot) -> bool:
    """Whether it has a file that was ignored only after the snapshot was made."""
    text = snapshot.repository.record.get("ignore_rules")
    rules = IgnoreRules((snapshot.repository.ignore_rules() if text is None else text).encode())
    return any(rules.wish(path) == "ignored" for path in snapshot.files)
