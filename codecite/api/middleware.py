"""What every request passes through: an id, access, limits, a log line and metrics.

It is ASGI middleware, not a FastAPI dependency, so that it also guards what is mounted. A path
needs a token unless it is listed here.
"""

import asyncio
import re
import secrets
import threading
import time
from contextlib import nullcontext

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from codecite import cancellation
from codecite.api.access import GRANT, authenticate
from codecite.api.http_errors import TooLarge, TooMany, Unauthorized, error_response
from codecite.api.limits import ConcurrencyLimit
from codecite.api.logs import log, request_id
from codecite.api.metrics import Metrics
from codecite.api.settings import ServeSettings
from codecite.errors import Cancelled, CodeciteError, Unavailable
from codecite.rate_limit import RateLimit

CLIENT_LEFT = 499
_WITHOUT_DATA = re.compile(r"/(|docs|openapi\.json|healthz|readyz|page/[\w.-]+)")
_WEBHOOKS = ("/webhooks/github", "/webhooks/gitlab")
_LARGEST_WEBHOOK = 25 << 20  # GitHub sends up to 25 MB
_SIGNED = ("/slack/events", *_WEBHOOKS)
_ANSWERING = ("/v1/ask", "/ui/ask", "/v1/explain", "/mcp")
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class RequestMiddleware:
    def __init__(self, app: ASGIApp, settings: ServeSettings, metrics: Metrics) -> None:
        self._app = app
        self._tokens = settings.all_tokens
        self._max_body = settings.max_body_bytes
        self._takes_webhooks = settings.webhook_secret is not None
        self._rate = RateLimit(settings.requests_per_minute)
        self._answers = ConcurrencyLimit(settings.max_answers, metrics.in_progress)
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        offered = Headers(scope=scope).get("x-request-id", "")
        identity = offered if _REQUEST_ID.fullmatch(offered) else secrets.token_hex(8)
        request_id.set(identity)
        began = time.monotonic()
        status: int | None = None

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message.setdefault("headers", [])
                MutableHeaders(scope=message).update({**_HEADERS, "X-Request-Id": identity})
            await send(message)

        try:
            await self._admit(scope, receive, reply)
        except ClientDisconnect:
            pass
        except Exception as error:
            if status is None:
                await error_response(to_public_error(error))(scope, receive, reply)
            else:
                log("A response broke off", failed=True)
        finally:
            self._record(scope, status or CLIENT_LEFT, time.monotonic() - began)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        path = scope["path"]
        open_to_all = self._tokens and _WITHOUT_DATA.fullmatch(path)
        if not open_to_all and path not in _SIGNED:
            address = request.client.host if request.client else ""
            try:
                scope[GRANT] = grant = authenticate(request.headers, self._tokens)
            except Unauthorized:
                self._count_request(f"address {address}")
                raise
            if not _WITHOUT_DATA.fullmatch(path):
                self._count_request(f"token {grant.name}")
        body = await self._body(request)
        answering = path in _ANSWERING and request.method == "POST"
        with self._answers.one() if answering else nullcontext():
            await self._serve(scope, body, receive, send)

    async def _serve(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """Run the application, and cancel its work if the client leaves before the reply ends."""
        pending: list[Message] = [{"type": "http.request", "body": body}]
        left, replied = threading.Event(), False

        async def watch() -> Message:
            while (message := await receive())["type"] != "http.disconnect":
                pass
            if not replied:
                left.set()
            return message

        async def replay() -> Message:
            return pending.pop() if pending else await asyncio.shield(watching)

        async def forward(message: Message) -> None:
            nonlocal replied
            replied = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        watching = asyncio.create_task(watch())
        try:
            with cancellation.stopped_by(left):
                await self._app(scope, replay, forward)
        except Cancelled:
            if not left.is_set():
                raise
        finally:
            watching.cancel()

    def _count_request(self, caller: str) -> None:
        if wait := self._rate.take(caller):
            raise TooMany(f"More than {self._rate.per_minute} requests a minute", wait)

    async def _body(self, request: Request) -> bytes:
        is_webhook = self._takes_webhooks and request.scope["path"] in _WEBHOOKS
        limit = max(self._max_body, _LARGEST_WEBHOOK) if is_webhook else self._max_body
        refused = TooLarge(f"The body is larger than {limit:,} bytes")
        if int(request.headers.get("content-length", 0)) > limit:
            raise refused
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > limit:
                raise refused
        return bytes(body)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, not the path: a path can hold a saved answer's id, or anything.
        route = getattr(scope.get("route"), "path", "other")
        if scope["path"] in (*_SIGNED, *_ANSWERING):
            route = scope["path"]
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        if status >= 400 or not _WITHOUT_DATA.fullmatch(scope["path"]):
            token = scope[GRANT].name if GRANT in scope else None
            ms = round(seconds * 1000)
            log("request", method=scope["method"], route=route, status=status, ms=ms, token=token)


def to_public_error(error: Exception) -> CodeciteError:
    """The error being handled, as a client may see it. An unforeseen one goes to the log."""
    if isinstance(error, Unavailable):
        log("Unavailable", cause=str(error))
    if isinstance(error, CodeciteError):
        return error
    log("Unexpected failure", failed=True)
    return CodeciteError(f"Unexpected failure. The server's log has it as {request_id.get()}")
