"""The token bucket behind the limits on requests and on fetches."""

import threading
import time
from collections.abc import Callable

_MOST_KEYS = 10_000  # bounds memory when each request comes from a new address


class RateLimit:
    """For each key, a bucket that holds a minute's allowance and refills evenly."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.per_minute = per_minute
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def take(self, key: str) -> float:
        """Take a token and return 0, or return the seconds until there will be one."""
        with self._lock:
            now = self._clock()
            left, then = self._buckets.pop(key, (self.per_minute, now))
            left = min(self.per_minute, left + (now - then) * self.per_minute / 60)
            self._buckets[key] = (left - 1 if left >= 1 else left, now)
            if len(self._buckets) > _MOST_KEYS:
                del self._buckets[next(iter(self._buckets))]  # the one that has been quiet longest
        return max(0.0, (1 - left) * 60 / self.per_minute)
