"""The folder `eval/` in codecite's home. Its indexes are kept apart from the user's own."""

import hashlib
import json
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from codecite.errors import redact
from codecite.eval.releases import fetch_release
from codecite.eval.suite import Pin
from codecite.facade import Codecite, work_tree_of
from codecite.records import OnProgress
from codecite.settings import Settings
from codecite.textfile import write_whole

if TYPE_CHECKING:
    from codecite.store.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class SuiteRepository:
    """A repository of a suite, indexed."""

    name: str
    source: str
    ref: str | None
    snapshot: "Snapshot"
    index_seconds: float | None

    @property
    def digest(self) -> str:
        """A hash of the indexed files' paths and content."""
        listing = [(path, file.oid) for path, file in self.snapshot.files.items()]
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()[:16]


class Workspace:
    def __init__(self, settings: Settings, progress: OnProgress | None = None) -> None:
        self.folder = settings.home / "eval"
        self.runs = self.folder / "runs"
        self.progress: OnProgress = progress or (lambda _: None)
        self._user_settings = settings
        private = settings.model_copy(update={"home": self.folder, "chroma_url": None})
        self.cc = Codecite(private, names_only=True, progress=progress)

    def locate(self, name: str, pin: Pin) -> str:
        """The folder or URL of a repository. A release is fetched if need be."""
        if pin.path:
            return self._local(pin.path)
        # Copies made ahead, for a machine that cannot reach the sources.
        if copies := os.environ.get("CODECITE_CORPORA"):
            copy = Path(copies, name).expanduser().resolve()
            if copy.is_dir() and (pin.release or (copy / ".git").exists()):
                return str(copy)
        return pin.git or str(fetch_release(pin, self.folder / "releases"))

    def open(self, name: str, pin: Pin, *, vectors: bool) -> SuiteRepository:
        source, ref = self.locate(name, pin), pin.commit or None
        mark = hashlib.sha256(f"{redact(source)} {ref}".encode()).hexdigest()[:8]
        key = "-".join([*re.findall(r"\w+", name[:40]), mark])

        def build() -> bool:
            result = self.cc.index(source, name=key, ref=ref, vectors=vectors)
            return 2 * result.embedded > result.chunks  # an earlier run may have made no vectors

        seconds = self.build_seconds(key, build)
        return SuiteRepository(name, redact(source), ref, self.cc.snapshot(key, ref), seconds)

    def build_seconds(self, key: str, build: Callable[[], bool | None]) -> float | None:
        """Bring an index up to date, and return how long it took to build from nothing.

        `build` returns True where it added a stage that the first build left out. The time is
        unknown if the first build was interrupted.
        """
        record = self.folder / "timings" / f"{key}.json"
        seconds: float | None = 0.0
        if is_first := not record.exists():
            record.parent.mkdir(parents=True, exist_ok=True)
            write_whole(record, "null")
        else:
            seconds = json.loads(record.read_bytes())
        start = time.perf_counter()
        if (build() or is_first) and seconds is not None:
            seconds += time.perf_counter() - start
            write_whole(record, json.dumps(seconds))
        return seconds

    def _local(self, given: str) -> str:
        if given == ".":
            return str(work_tree_of(Path.cwd()) or Path.cwd())
        indexed = {repo.name: repo.source for repo in Codecite(self._user_settings).repos()}
        path = Path(given).expanduser()
        return indexed.get(given) or (str(path.resolve()) if os.path.exists(path) else given)  # noqa: PTH110
