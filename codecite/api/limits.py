"""The limit on the answers that one worker has in progress."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import Gauge

from codecite.api.http_errors import TooMany


class ConcurrencyLimit:
    """Counts the answers in progress, and refuses one too many at once instead of queueing it."""

    def __init__(self, count: int, taken: Gauge) -> None:
        self._count = count
        self._free = threading.Semaphore(count)
        self._taken = taken

    @contextmanager
    def one(self) -> Iterator[None]:
        if not self._free.acquire(blocking=False):
            raise TooMany(f"{self._count} answers are in progress, which is the limit", wait=2)
        try:
            with self._taken.track_inprogress():
                yield
        finally:
            self._free.release()
