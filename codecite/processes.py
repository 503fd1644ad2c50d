"""Control of processes, in calls that Linux, macOS and Windows all have."""

from contextlib import suppress

import psutil

_NICENESS = 10  # what `nice` gives by default


def lower_priority() -> None:
    with suppress(psutil.AccessDenied):  # it is lower already
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", _NICENESS))


def kill_tree(pid: int) -> None:
    """End a process, and all that it started."""
    with suppress(psutil.NoSuchProcess):
        top = psutil.Process(pid)
        for process in (*top.children(recursive=True), top):
            with suppress(psutil.NoSuchProcess):
                process.kill()
