"""One job, in a process of its own at low priority, so that questions stay fast meanwhile.

The process stops when its input closes: the job was cancelled, or the server ended or was killed.
"""

import logging.config
import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from codecite import processes
from codecite.api import logs
from codecite.api.store.archive import Archive, ReportPage, SavedReport, open_database
from codecite.api.store.jobs import Job, Jobs
from codecite.errors import Cancelled, CodeciteError, NotFound, Unavailable
from codecite.facade import Codecite
from codecite.records import OnProgress, Progress

_GRACE = 3
"""Seconds in which to reach the next progress report. A hung `git fetch` never does."""
_PROGRESS_EVERY = 0.25  # seconds; each report is a write to the queue's database


def _index(cc: Codecite, job: Job, progress: OnProgress) -> tuple[str, object]:
    # A name that was removed meanwhile must not be taken for a folder in the current directory.
    if job.task["source"] == job.repo and not cc.has(job.task["source"]):
        raise NotFound(f"{job.repo} was removed")
    result = cc.index(**job.task, progress=progress)
    return result.repo, result


def _report(cc: Codecite, job: Job, progress: OnProgress, archive: Archive) -> tuple[str, object]:
    repo, ref, lang = job.task["repo"], job.task["ref"], job.task["lang"]
    commit = cc.snapshot(repo, ref).commit
    guide = cc.guide(repo, ref, llm=job.task["llm"])
    with TemporaryDirectory() as folder:
        made = guide.report(Path(folder), lang=lang, progress=progress)
        pages = [ReportPage(file.name, file.read_text("utf-8")) for file in map(Path, made.files)]
    archive.save_report(SavedReport(repo, ref, commit, lang, made.model, made.warnings, pages))
    return repo, replace(made, files=tuple(page.path for page in pages))


def _stop_with_input(stop: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    stop.set()
    time.sleep(_GRACE)
    processes.kill_tree(os.getpid())


def _main() -> None:
    processes.lower_priority()
    logging.config.dictConfig(logs.config())
    settings, keep_days, job = pickle.load(sys.stdin.buffer)
    logs.request_id.set(job.id)
    stop = threading.Event()
    threading.Thread(target=_stop_with_input, args=(stop,), daemon=True).start()
    db = open_database(settings.home)
    jobs = Jobs(db, keep_days)
    stage, due = "", 0.0

    def progress(now: Progress) -> None:
        nonlocal stage, due
        if stop.is_set():
            raise Cancelled("The job was stopped")
        if now.stage != stage or now.done == now.total or time.monotonic() > due:
            stage, due = now.stage, time.monotonic() + _PROGRESS_EVERY
            jobs.advance(job.id, now)

    def fail(error: CodeciteError) -> None:
        if not stop.is_set():  # A stop kills git, and that is no failure of the job.
            jobs.fail(job.id, error)

    try:
        with suppress(Cancelled):
            cc = Codecite(settings, names_only=True, progress=progress)
            if job.kind == "index":
                jobs.finish(job.id, *_index(cc, job, progress))
            else:
                jobs.finish(job.id, *_report(cc, job, progress, Archive(db, keep_days)))
    except CodeciteError as error:
        fail(error)
    except OSError as error:
        fail(Unavailable(str(error)))
    except Exception:
        logs.log("Unexpected failure", failed=True)
        sys.exit(1)


if __name__ == "__main__":
    _main()
