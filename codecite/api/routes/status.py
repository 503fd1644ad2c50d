"""What probes, Prometheus and the page ask about the server itself."""

import os
from contextlib import ExitStack
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from codecite.api.http_errors import Json
from codecite.api.logs import log
from codecite.api.service import Caller, Serving
from codecite.errors import CodeciteError, Unavailable

router = APIRouter(tags=["Running"])
_SPARE_HANDLES = 32  # about what a question needs to open a repository and run git


@dataclass(frozen=True, slots=True)
class Health:
    status: str = "ok"


@dataclass(frozen=True, slots=True)
class Rights:
    name: str | None
    """None on a server without tokens."""
    admin: bool
    repos: list[str] | None
    """None means every repository."""


@router.get("/healthz")
async def health() -> Health:
    """Whether the process answers. Needs no token."""
    return Health()


@router.get("/readyz")
def ready(service: Serving) -> Health:
    """Whether the stores can be read, and file handles are left. Needs no token."""
    try:
        with ExitStack() as spare:
            for _ in range(_SPARE_HANDLES):
                spare.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        if not service.cc.names() and (damaged := service.cc.inventory()[1]):
            raise Unavailable(damaged[0].problem)  # no repository is left to answer
        service.jobs.latest(None, 1)
    except (CodeciteError, OSError):
        log("Not ready", failed=True)  # The cause may name a repository.
        raise Unavailable("The server cannot answer questions now. Its log says why") from None
    return Health()


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(service: Serving, _: Caller) -> Response:
    """Prometheus metrics, over all workers."""
    return Response(service.metrics.text(), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/token", response_model=Rights)
async def token(grant: Caller) -> Response:
    """The rights of the request's token."""
    repos = None if grant.repos is None else sorted(grant.repos)
    return Json(Rights(grant.name, grant.admin, repos))
