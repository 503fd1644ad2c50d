"""Answers, whole or as server-sent events. Either way, a client that leaves stops the LLM."""

import asyncio
import dataclasses
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import Field
from starlette.requests import ClientDisconnect
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from codecite.api.archive import SavedAnswer
from codecite.api.bodies import Body, InRepos, Prose
from codecite.api.gate import named
from codecite.api.refusals import Failure, Json, to_json
from codecite.api.service import Caller, Service, Serving
from codecite.errors import CodeciteError
from codecite.records import Answer, Event, Turn

router = APIRouter(prefix="/v1", tags=["Questions"])
_KEEP_ALIVE = 15


class Message(Body):
    role: Literal["user", "assistant"]
    content: str = Field(max_length=100_000)


class Ask(InRepos):
    question: Prose
    history: list[Message] = Field(default=[], max_length=200)
    """Earlier messages, oldest first."""
    stream: bool = False
    """Send server-sent events: `sources`, `step`, `text`, and last `answer` or `error`."""
    deep: bool = False
    """Let the model search and read in several steps."""
    llm: Literal["none"] | None = None
    """`none` gives the extract. Otherwise the server's own model answers."""
    save: bool = False
    """Keep the answer, and give its `id`."""


@dataclasses.dataclass(frozen=True, slots=True)
class Reply(Answer):
    id: str | None = None
    """For `GET /v1/answers/{id}`, where the answer was saved."""


@router.post("/ask", response_model=Reply, responses={200: {"content": {"text/event-stream": {}}}})
async def ask(body: Ask, service: Serving, grant: Caller) -> Response:
    """Answer a question, with checked citations."""

    def events(cancel: threading.Event) -> Iterator[Event]:
        repos = service.repos(grant, body.repos)
        for event in service.cc.stream(
            body.question,
            repos=repos,
            ref=body.ref,
            budget=body.budget,
            paths=body.paths,
            languages=body.languages,
            history=[Turn(turn.role, turn.content) for turn in body.history],
            llm=body.llm,
            deep=body.deep,
            cancel=cancel,
        ):
            if cancel.is_set():
                return
            yield _reply(service, body, repos, event) if isinstance(event, Answer) else event

    return _Answering(service, events, stream=body.stream)


@router.get("/answers/{id}", response_model=SavedAnswer)
def saved_answer(id: str, service: Serving, grant: Caller) -> Response:
    """An answer that was asked for with `save`."""
    return Json(service.archive.answer(id, grant, service.cc.names()))


def _reply(service: Service, body: Ask, repos: list[str], answer: Answer) -> Reply:
    service.metrics.count(answer)
    saved = None
    if body.save:
        earlier = [turn.content for turn in body.history if turn.role == "user"]
        record = SavedAnswer(body.question, earlier, repos, body.ref, answer)
        saved = service.archive.save_answer(record)
    fields = {field.name: getattr(answer, field.name) for field in dataclasses.fields(answer)}
    return Reply(**fields, id=saved)


class _Answering(Response):
    """Draws the events in a thread, while the event loop watches the client."""

    def __init__(
        self, service: Service, events: Callable[[threading.Event], Iterator[Event]], stream: bool
    ) -> None:
        super().__init__()
        self._service = service
        self._events = events
        self._stream = stream
        self._queue: asyncio.Queue[Event | CodeciteError | None] = asyncio.Queue()
        self._cancel = threading.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()
        self._service.in_answer_thread(lambda: self._draw(loop))
        watching = loop.create_task(self._watch(receive))
        try:
            # The status waits for the first event, so that bad input is a 4xx in a stream too.
            event = await self._queue.get()
            while not (self._stream or isinstance(event, Answer | CodeciteError | None)):
                event = await self._queue.get()
            if event is None:
                raise ClientDisconnect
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
                loop.call_soon_threadsafe(self._queue.put_nowait, event)
        except Exception as error:
            if not self._cancel.is_set():
                loop.call_soon_threadsafe(self._queue.put_nowait, named(error))

    async def _watch(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._cancel.set()
        self._service.metrics.answers.labels("abandoned").inc()
        self._queue.put_nowait(None)

    async def _frames(self, first: Event) -> AsyncIterator[str]:
        event: Event | CodeciteError | None = first
        while event is not None:
            yield _frame(event)
            if isinstance(event, Answer | CodeciteError):
                return
            while True:
                try:
                    event = await asyncio.wait_for(self._queue.get(), _KEEP_ALIVE)
                    break
                except TimeoutError:
                    yield ": waiting\n\n"


def _frame(event: Event | CodeciteError) -> str:
    if isinstance(event, CodeciteError):
        return f"event: error\ndata: {to_json(Failure.of(event))}\n\n"
    name = "answer" if isinstance(event, Answer) else type(event).__name__.lower()
    return f"event: {name}\ndata: {to_json(event)}\n\n"
