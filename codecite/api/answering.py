"""A response that waits for an LLM. It comes whole or as events, and stops if the client leaves."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import copy_context

from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from codecite.api.http_errors import Failure, Json, to_json
from codecite.api.middleware import named
from codecite.api.service import Service
from codecite.errors import CodeciteError
from codecite.records import Sources, Step, Text

Events = Callable[[threading.Event], Iterator[object]]
"""Given what cancels it, yields any `Sources`, `Step` and `Text`, and then its result."""
_INTERIM = (Sources, Step, Text)
_KEEP_ALIVE = 15


class AnswerResponse(Response):
    """Draws the events in a thread, while the event loop watches the client."""

    def __init__(self, service: Service, events: Events, *, stream: bool = False) -> None:
        super().__init__()
        self._service = service
        self._events = events
        self._stream = stream
        self._queue: asyncio.Queue[object] = asyncio.Queue()
        self._cancel = threading.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()
        self._service.answering.submit(copy_context().run, self._draw, loop)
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
                response = StreamingResponse(self._frames(event), 200, headers, "text/event-stream")
                await response.stream_response(send)
            else:
                await Json(event)(scope, receive, send)
        finally:
            self._cancel.set()
            watching.cancel()

    def _draw(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            for event in self._events(self._cancel):
                if self._cancel.is_set():
                    return
                loop.call_soon_threadsafe(self._queue.put_nowait, event)
        except Exception as error:
            if not self._cancel.is_set():
                loop.call_soon_threadsafe(self._queue.put_nowait, named(error))

    async def _watch(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._service.metrics.answers.labels("abandoned").inc()
        self._queue.put_nowait(None)

    async def _next(self) -> object:
        if (event := await self._queue.get()) is None:
            raise ClientDisconnect
        return event

    async def _frames(self, event: object) -> AsyncIterator[str]:
        yield _frame(event)
        while isinstance(event, _INTERIM):
            try:
                async with asyncio.timeout(_KEEP_ALIVE):
                    event = await self._next()
            except TimeoutError:
                yield ": waiting\n\n"
            else:
                yield _frame(event)


def _frame(event: object) -> str:
    name = type(event).__name__.lower() if isinstance(event, _INTERIM) else "answer"
    if isinstance(event, CodeciteError):
        name, event = "error", Failure.of(event)
    return f"event: {name}\ndata: {to_json(event)}\n\n"
