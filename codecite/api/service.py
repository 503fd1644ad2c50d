"""What the routes share, and the ways in which a route asks for it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool

from codecite.api.access import GRANT, Grant
from codecite.api.http_errors import Forbidden, TooMany
from codecite.api.metrics import Metrics
from codecite.api.removal import forget_removed
from codecite.api.settings import ServeSettings
from codecite.api.store.archive import Archive, open_database
from codecite.api.store.jobs import Cause, Job, Jobs
from codecite.errors import Cancelled
from codecite.facade import Codecite, work_tree_of
from codecite.records import Progress
from codecite.settings import Settings
from codecite.work_queue import WorkQueue

_MOST_WAITING_CHANGES = 12  # each holds one of the 40 threads for requests


class Service:
    def __init__(self, core: Settings, settings: ServeSettings) -> None:
        self._closed = False
        self.cc = Codecite(core, names_only=True, progress=self._stop_if_closed)
        self.settings = settings
        self.db = open_database(core.home)
        self.jobs = Jobs(self.db, settings.keep_days)
        self.archive = Archive(self.db, settings.keep_days)
        self.metrics = Metrics()
        self.cc.defer_vectors(self._queue_vectors)
        self.changes = WorkQueue("changes to be analysed", slots=2, most=_MOST_WAITING_CHANGES)
        self.started_in = work_tree_of(Path.cwd())
        """The git repository in which the server was started. An admin may index it."""
        self.answering = ThreadPoolExecutor(settings.max_answers, "answer")
        """Threads apart from those of the other routes, so that a slow LLM blocks nothing else."""

    def close(self) -> None:
        self._closed = True
        self.answering.shutdown(wait=False, cancel_futures=True)

    def _stop_if_closed(self, _: Progress) -> None:
        """A progress callback that cancels indexing at shutdown, so that the process can exit."""
        if self._closed:
            raise Cancelled("The server is stopping")

    def _queue_vectors(self, repo: str, ref: str | None) -> None:
        with suppress(TooMany):  # The next question on that ref tries again.
            self.refresh(repo, ref, "request")

    def repos(self, grant: Grant, named: Sequence[str]) -> list[str]:
        return grant.choose(named, self.cc)

    def repo(self, grant: Grant, named: str | None) -> str:
        return self.repos(grant, [] if named is None else [named])[0]

    def refresh(self, repo: str, ref: str | None, cause: Cause) -> Job:
        task = {"source": repo, "name": repo, "ref": ref, "vectors": True}
        return self.jobs.add("index", repo, task, cause)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    if service.cc.removal_notes():  # Another program has removed a repository.
        await run_in_threadpool(forget_removed, service.cc)
    return service


# The middleware has checked the token. The scheme is named here only so that OpenAPI shows it.
async def _caller(
    request: Request, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]
) -> Grant:
    grant: Grant = request.scope[GRANT]
    return grant


Serving = Annotated[Service, Depends(_service)]
Caller = Annotated[Grant, Depends(_caller)]


async def _admin(grant: Caller) -> Grant:
    if not grant.admin:
        raise Forbidden("This needs a token with admin rights")
    return grant


Admin = Annotated[Grant, Depends(_admin)]
