"""What one caller, and all callers together, may ask of one worker."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prometheus_client import Gauge

from codecite.api.http_errors import TooMany

_MOST_CALLERS = 10_000


class RateLimit:
    """A bucket per caller that holds a minute's requests and refills evenly. For the event loop."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._size = per_minute
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def take(self, caller: str) -> None:
        now = self._clock()
        left, then = self._buckets.pop(caller, (self._size, now))
        left = min(self._size, left + (now - then) * self._size / 60)
        self._buckets[caller] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > _MOST_CALLERS:
            del self._buckets[next(iter(self._buckets))]  # The one that has been quiet longest.
        if left < 1:
            wait = (1 - left) * 60 / self._size
            raise TooMany(f"More than {self._size} requests a minute", wait)


class ConcurrencyLimit:
    """A bound on the answers in progress. It refuses at once: a queue would only hide the wait."""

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
