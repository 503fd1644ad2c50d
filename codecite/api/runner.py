"""The background of a server: it runs queued jobs and polls repositories.

Each loop has a file lock. With several workers, one holds it, and another takes over if that one
ends.
"""

import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from filelock import FileLock, Timeout

from codecite.api.logs import log
from codecite.api.service import Service
from codecite.api.store.jobs import Job, Kind
from codecite.errors import CodeciteError

_TICK = 0.2  # seconds between looks at the queue, which other workers also write
_COMMIT = re.compile(r"[0-9a-f]{7,64}")


class JobRunner:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._stop = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        # Two loops, so that an hour's report does not hold up the refresh after a push.
        loops: dict[str, Callable[[], None]] = {
            "index": partial(self._work, "index"),
            "report": partial(self._work, "report"),
        }
        if self._service.settings.poll_seconds:
            loops["poll"] = self._poll
        threads = [
            threading.Thread(target=self._run_loop, args=d, daemon=True) for d in loops.items()
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stop.set()
            for thread in threads:
                thread.join()

    def _run_loop(self, name: str, step: Callable[[], None]) -> None:
        lock = FileLock(self._service.db.path.with_name(f"{name}.lock"), timeout=0)
        while not self._stop.is_set():
            try:
                with suppress(Timeout), lock:
                    while not self._stop.is_set():
                        step()
            except Exception:
                log(f"The {name} loop failed, and starts again", failed=True)
            self._stop.wait(1)

    def _work(self, kind: Kind) -> None:
        service = self._service
        if job := service.jobs.start_next(kind):
            self._run(job)
            state = service.jobs.get(job.id).state
            service.metrics.jobs.labels(kind, state).inc()
            log("job", job=job.id, kind=kind, cause=job.cause, repo=job.repo, state=state)
        else:
            self._stop.wait(_TICK)

    def _run(self, job: Job) -> None:
        service, jobs = self._service, self._service.jobs
        # -P keeps the current directory, which may be the indexed code, off the import path.
        command = [sys.executable, "-P", "-m", "codecite.api.job_process"]
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process,
        ):
            assert process.stdin
            pickle.dump((service.cc.settings, service.settings.keep_days, job), process.stdin)
            process.stdin.flush()
            while process.poll() is None and jobs.is_running(job.id) and not self._stop.wait(_TICK):
                pass
        if self._stop.is_set():
            jobs.put_back(job.id)
        elif process.returncode > 0:  # One that a signal ended stays running, and so starts again.
            jobs.fail(job.id, CodeciteError(f"Unexpected failure. The log has it as {job.id}"))

    def _poll(self) -> None:
        for repo in self._service.cc.repos():
            for state in repo.refs:
                if not _COMMIT.fullmatch(state.ref or ""):
                    self._service.refresh(repo.name, state.ref, "poll")
        self._stop.wait(self._service.settings.poll_seconds)
