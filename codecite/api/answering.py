"""A response that waits for an LLM. It comes whole or as events, and stops if the client leaves."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import copy_context
from dataclasses import dataclass

from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from codecite.api.http_errors import Failure, Json, to_json
from codecite.api.middleware import to_public_error
from codecite.api.service import Service
from codecite.errors import CodeciteError
from codecite.records import Sources, Step, Text


@dataclass(frozen=True, slots=True)
class Interim:
    """An event of a route's own, which comes before the result."""

    name: str
    data: object


Events = Callable[[threading.Event], Iterator[object]]
"""Takes the event that cancels it. Yields any interim events, and then its result."""
_INTERIM = (Sources, Step, Text, Interim)
_KEEP_ALIVE_SECONDS = 15  # Well under the minute after which proxies drop a silent connection.


class AnswerResponse(Response):
    """Runs `events` in a thread, while the event loop watches for the client to leave.

    A FastAPI generator route would send its 200 before the first event, and could not also
    answer with plain JSON.
    """

    def __init__(self, service: Service, events: Events, *, stream: bool = False) -> None:
        super().__init__()
        self._service = service
        self._events = events
        self._stream = stream
        self._queue: asyncio.Queue[object] = asyncio.Queue()
        self._cancel = threading.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()
        self._service.answering.submit(copy_context().run, self._produce, loop)
        watching = loop.create_task(self._watch(receive))
        try:
            # The status waits for the first event, so that bad input is a 4xx in a stream too.
            event = await self._next()
            while isinstance(event, _INTERIM) and not self._stream:
                event = await self._next()
            if isinstance(event, CodeciteError):
                raise event
            if self._stream:
                headers = {"X-Accel-Buffering": "no"}
                await EventSourceResponse(self._frames(event), 200, headers).stream_response(send)
            else:
                await Json(event)(scope, receive, send)
        finally:
            self._cancel.set()
            watching.cancel()

    def _produce(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            for event in self._events(self._cancel):
                if self._cancel.is_set():
                    return
                loop.call_soon_threadsafe(self._queue.put_nowait, event)
        except Exception as error:
            if not self._cancel.is_set():
                loop.call_soon_threadsafe(self._queue.put_nowait, to_public_error(error))

    async def _watch(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._service.metrics.answers.labels("abandoned").inc()
        self._queue.put_nowait(None)

    async def _next(self) -> object:
        if (event := await self._queue.get()) is None:
            raise ClientDisconnect
        return event

    async def _frames(self, event: object) -> AsyncIterator[bytes]:
        yield _frame(event)
        while isinstance(event, _INTERIM):
            try:
                async with asyncio.timeout(_KEEP_ALIVE_SECONDS):
                    event = await self._next()
            except TimeoutError:
                yield KEEPALIVE_COMMENT
            else:
                yield _frame(event)


def _frame(event: object) -> bytes:
    match event:
        case Interim(name, data):
            pass
        case CodeciteError():
            name, data = "error", Failure.of(event)
        case _:
            name = type(event).__name__.lower() if isinstance(event, _INTERIM) else "answer"
            data = event
    return format_sse_event(event=name, data_str=to_json(data))
