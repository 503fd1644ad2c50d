"""The HTTP application: the routes, the page, Slack and MCP, all behind one middleware."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from codecite.api import mcp, slack
from codecite.api.access import allowed
from codecite.api.http_errors import Failure, Json, Problem, error_response
from codecite.api.middleware import RequestMiddleware
from codecite.api.routes import (
    ask,
    browsing,
    conversations,
    explain,
    graph,
    rendering,
    repos,
    search,
    status,
    webhooks,
    welcome,
)
from codecite.api.runner import JobRunner
from codecite.api.service import Service
from codecite.api.settings import ServeSettings
from codecite.errors import BadInput
from codecite.settings import Settings

_PAGE = Path(__file__).with_name("page")
_MOST_CAUSES = 5
_PATTERN_HINTS = {
    "name": "Use up to 100 letters, digits, dots, dashes and underscores, starting with a letter",
    "ref": "Give a branch, tag or commit, without spaces",
}


def create_app(core: Settings | None = None, settings: ServeSettings | None = None) -> FastAPI:
    service = Service(core or Settings.load(), settings or ServeSettings.load())
    slack_app = slack.events_app(service.cc)
    mcp_app, mcp_running = mcp.http_app(service.cc, allowed)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.callback(service.close)
            stack.enter_context(JobRunner(service).running())
            await stack.enter_async_context(mcp_running)
            if slack_app:
                stack.push_async_callback(run_in_threadpool, slack_app.close)
            yield

    app = FastAPI(
        title="codecite",
        version=version("codecite"),
        summary="Ask a repository a question and get an answer with checked citations.",
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load from a CDN. Ours shows the same document.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Failure}, "503": {"model": Failure}},
        exception_handlers={RequestValidationError: _invalid, HTTPException: _unrouted},
    )
    app.state.service = service
    app.add_middleware(RequestMiddleware, settings=service.settings, metrics=service.metrics)
    for module in (ask, search, graph, explain, repos, webhooks, status):
        app.include_router(module.router)
    for module in (conversations, browsing, rendering, welcome):  # The page's own, below /ui.
        app.include_router(module.router)
    app.router.routes += [Route("/", _page), Route("/docs", _page), Route("/mcp", mcp_app)]
    if slack_app:
        app.router.routes.append(Route("/slack/events", slack_app, methods=["POST"]))
    app.mount("/page", StaticFiles(directory=_PAGE))
    return app


async def _page(_: Request) -> Response:
    return FileResponse(_PAGE / "index.html")


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    if request.method == "POST" and "json" not in request.headers.get("content-type", ""):
        return error_response(BadInput("Send a JSON body, with `Content-Type: application/json`"))
    causes = [
        f"{'.'.join(map(str, cause['loc'][1:]))[:80] or 'body'}: {_plainly(cause)}"
        if cause["type"] != "json_invalid"
        else f"The body is not JSON: {cause['ctx']['error']} at character {cause['loc'][1]}"
        for cause in error.errors()[:_MOST_CAUSES]
    ]
    return error_response(BadInput("; ".join(causes)))


def _plainly(cause: dict[str, Any]) -> str:
    """Pydantic's message, unless that would quote a regular expression."""
    if cause["type"] != "string_pattern_mismatch":
        return str(cause["msg"])
    return _PATTERN_HINTS.get(cause["loc"][-1], "It holds a character that is not allowed")


async def _unrouted(_: Request, error: HTTPException) -> Response:
    code = "unknown" if error.status_code == HTTPStatus.NOT_FOUND else "bad_input"
    return Json(Failure(Problem(code, error.detail)), error.status_code, error.headers)
