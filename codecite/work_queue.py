"""Limits how many request threads do a slow task at once, and how many tasks may wait."""

import threading
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from codecite import cancellation
from codecite.errors import Unavailable


class WorkQueue:
    """Lets `slots` threads work at a time, and refuses a new task once it holds `most`.

    Requests for the same task count as one. `what` names the tasks, in the plural, for the error
    that a full queue raises.
    """

    def __init__(self, what: str, *, slots: int, most: int) -> None:
        self._what = what
        self._most = most
        self._slots = threading.Semaphore(slots)
        self._askers: Counter[Hashable] = Counter()
        self._lock = threading.Lock()

    @property
    def is_busy(self) -> bool:
        return bool(self._askers)

    @contextmanager
    def turn(self, piece: Hashable) -> Iterator[None]:
        """Wait for a slot. A request that is cancelled meanwhile leaves the queue."""
        with self._lock:
            if piece not in self._askers and len(self._askers) >= self._most:
                raise Unavailable(f"{self._most} {self._what} are waiting. Ask again shortly")
            self._askers[piece] += 1
        try:
            while not self._slots.acquire(timeout=cancellation.POLL_SECONDS):
                cancellation.check()
            try:
                yield
            finally:
                self._slots.release()
        finally:
            with self._lock:
                self._askers -= Counter([piece])
