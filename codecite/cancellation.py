"""Cooperative cancellation: stops the work of a request whose caller has left.

A front end wraps a request in `stopped_by(event)`. Long loops and waits call `check`, so the event
need not be passed through every call.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from codecite.errors import Cancelled

POLL_SECONDS = 0.2
"""How long a wait may last between two calls of `check`."""
_event: ContextVar[threading.Event | None] = ContextVar("cancellation", default=None)


@contextmanager
def stopped_by(event: threading.Event) -> Iterator[None]:
    token = _event.set(event)
    try:
        yield
    finally:
        _event.reset(token)


def check() -> None:
    """Raise `Cancelled` if the current request was cancelled."""
    if (event := _event.get()) and event.is_set():
        raise Cancelled("The request was withdrawn")
