"""A pool of worker processes, since parsing holds the GIL.

The standard pools do not fit: forking is unsafe in a threaded server, spawning runs the caller's
script again, and both leave their workers behind when the indexer is killed. These workers are
plain child processes that end when their input closes.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain, islice
from typing import TypeVar

from codecite import cancellation
from codecite.errors import Unavailable

Job = TypeVar("Job")
Result = TypeVar("Result")
_MOST_WORKERS = 16  # each is a Python process with its own parsers in memory


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_WORKERS)


def in_threads(
    function: Callable[[Job], Result], jobs: Iterable[Job], count: int
) -> Iterator[Result]:
    """Map in order, taking jobs only a little ahead of their results, so that memory is bounded."""
    pool = ThreadPoolExecutor(count)
    running: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            cancellation.check()
            running.append(pool.submit(function, job))
            if len(running) > 3 * count:
                yield running.popleft().result()
        while running:
            cancellation.check()
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_processes(function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """Map a module-level function in order. A lone job runs here, which saves the start-up."""
    jobs = iter(jobs)
    first = list(islice(jobs, max(cores(), 2)))
    if len(first) < 2:
        yield from map(function, first)
        return
    idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()

    def call(job: Job) -> Result:
        worker = idle.get()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((function, job), worker.stdin)
            worker.stdin.flush()
            result: Result | Exception = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise Unavailable(f"A worker process ended with status {worker.wait()}") from None
        finally:
            idle.put(worker)
        if isinstance(result, Exception):
            raise result
        return result

    with ExitStack() as stack:
        count = min(cores(), len(first))
        for _ in range(count):
            # -P keeps the current directory, which may be the indexed code, off the import path.
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
            stack.callback(_stop, worker)
            idle.put(worker)
        yield from in_threads(call, chain(first, jobs), count)


def _stop(worker: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), worker:
        worker.kill()


def _serve() -> None:
    import gc

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            function, job = pickle.load(sys.stdin.buffer)
            try:
                result = function(job)
            except Exception as error:
                result = error
            pickle.dump(result, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve()
