"""Answers, whole or as server-sent events."""

import dataclasses
import threading
from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Response
from pydantic import Field

from codecite.api.access import Grant
from codecite.api.answering import AnswerResponse
from codecite.api.bodies import InRepos, Prose, RequestBody
from codecite.api.http_errors import Json
from codecite.api.service import Caller, Service, Serving
from codecite.api.store.archive import SavedAnswer
from codecite.records import Answer, Event, Turn

router = APIRouter(prefix="/v1", tags=["Questions"])


class HistoryMessage(RequestBody):
    role: Literal["user", "assistant"]
    content: str = Field(max_length=100_000)


class Ask(InRepos):
    question: Prose
    """In plain words. It may hold a permalink or a traceback."""
    history: list[HistoryMessage] = Field(default=[], max_length=200)
    """Earlier messages, oldest first."""
    stream: bool = False
    """Send server-sent events: `sources`, `step`, `text`, and last `answer` or `error`."""
    deep: bool = False
    """Give the model more rounds of searching and reading."""
    one_pass: bool = False
    """Answer from the first search, in one model call."""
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
            one_pass=body.one_pass,
            cancel=cancel,
        ):
            yield _reply(service, grant, body, repos, event) if isinstance(event, Answer) else event

    return AnswerResponse(service, events, stream=body.stream)


@router.get("/answers/{id}", response_model=SavedAnswer)
def saved_answer(
    id: Annotated[str, Path(description="From the reply of `/v1/ask`.")],
    service: Serving,
    grant: Caller,
) -> Response:
    """An answer that was asked for with `save`."""
    return Json(service.archive.answer(id, grant, service.cc.names()))


def _reply(service: Service, grant: Grant, body: Ask, repos: list[str], answer: Answer) -> Reply:
    service.metrics.count(answer)
    saved = None
    if body.save:
        earlier = [turn.content for turn in body.history if turn.role == "user"]
        record = SavedAnswer(body.question, earlier, repos, body.ref, answer)
        saved = service.archive.save_answer(record, grant)
    fields = {field.name: getattr(answer, field.name) for field in dataclasses.fields(answer)}
    return Reply(**fields, id=saved)
