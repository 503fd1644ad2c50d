"""Runs the git commands that readers' questions cause, so that no reader can swamp a server.

A command has a deadline and a limit on its output, and waits its turn for one of a few slots.
Askers who need the same command at the same time share one process. Secrets in the output are
masked, since a commit that removed one still shows it.
"""

import threading
import time
from concurrent.futures import Future
from typing import NamedTuple

from codecite.ingest.git import Git, GitTimedOut
from codecite.ingest.masking import mask_git_output

SECONDS = 10
"""The default deadline, the wait for a slot included. A person waits about this long."""
_MOST_BYTES = 8_000_000  # the messages of some 20,000 commits
_ONLY_IDS = ("rev-parse", "rev-list", "merge-base")
# Slots for the whole process. A scan reads the files of many commits and keeps a core busy, so
# one runs at a time, and quick commands never queue behind it.
_SCAN_SLOTS = threading.BoundedSemaphore(1)
_QUICK_SLOTS = threading.BoundedSemaphore(2)


class GitOutput(NamedTuple):
    data: bytes
    complete: bool
    """False where the deadline or the limit on size came first."""


class BoundedGit:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._lock = threading.Lock()
        self._running: dict[tuple[object, ...], Future[GitOutput]] = {}

    def whole(self, *args: str, stdin: bytes = b"") -> bytes:
        """All of a command's output, or an error that says it was cut short."""
        output = self.run(*args, stdin=stdin)
        if not output.complete:
            raise GitTimedOut(
                f"git {args[0]} was cut short at {SECONDS} seconds or {_MOST_BYTES:,} bytes"
            )
        return output.data

    def run(
        self, *args: str, stdin: bytes = b"", seconds: float = SECONDS, scan: bool = False
    ) -> GitOutput:
        """As much output as the limits allow. A scan's paths are patterns, not literal."""
        key, own = (args, stdin, scan), Future[GitOutput]()
        with self._lock:
            shared = self._running.setdefault(key, own)
        if shared is own:
            try:
                own.set_result(self._run_in_slot(args, stdin, seconds, scan))
            except BaseException as error:
                own.set_exception(error)
            finally:
                with self._lock:
                    del self._running[key]
        return shared.result()

    def _run_in_slot(
        self, args: tuple[str, ...], stdin: bytes, seconds: float, scan: bool
    ) -> GitOutput:
        deadline = time.monotonic() + seconds
        slots = _SCAN_SLOTS if scan else _QUICK_SLOTS
        if seconds <= 0 or not slots.acquire(timeout=seconds):
            return GitOutput(b"", complete=False)
        try:
            left = deadline - time.monotonic()
            env = {"GIT_LITERAL_PATHSPECS": "0"} if scan else {}
            data, complete = self._git.run_within(
                *args, seconds=left, size=_MOST_BYTES, stdin=stdin, env=env
            )
            return GitOutput(data if args[0] in _ONLY_IDS else mask_git_output(data), complete)
        finally:
            slots.release()
