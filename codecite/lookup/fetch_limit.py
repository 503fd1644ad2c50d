"""A limit on the fetches that questions cause, since any reader of a server can paste a link."""

import threading
import time
from collections import deque

from codecite.errors import Unavailable
from codecite.store.snapshot import Snapshot

MOST_FETCHES = 6
_SECONDS = 60


class _Recent:
    def __init__(self, _: Snapshot) -> None:
        self.lock = threading.Lock()
        self.times: deque[float] = deque(maxlen=MOST_FETCHES)


def count_fetch(snapshot: Snapshot) -> None:
    """Call this before a fetch from the snapshot's remote. It raises once there were too many."""
    recent, now = snapshot.derived(_Recent), time.monotonic()
    with recent.lock:
        if len(recent.times) == MOST_FETCHES and now - recent.times[0] < _SECONDS:
            raise Unavailable(
                f"questions have had {snapshot.repo} fetched {MOST_FETCHES} times within a minute, "
                "which is the limit. Ask again shortly"
            )
        recent.times.append(now)
