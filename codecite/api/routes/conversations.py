"""The web page's conversations: ask in one, and list, read, rename, delete and vote on them."""

import hashlib
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, Response
from pydantic import Field, StringConstraints

from codecite.api.access import Grant
from codecite.api.answering import AnswerResponse, Interim
from codecite.api.bodies import Name, Prose, RequestBody
from codecite.api.http_errors import Json
from codecite.api.render.markdown import StreamRenderer, render
from codecite.api.service import Caller, Service, Serving
from codecite.api.store.conversations import Conversation, Exchange, Person, history_for
from codecite.errors import Cancelled, CodeciteError, NotFound
from codecite.records import CUT_OFF, MODEL_FAILED, Answer, Sources, Step, Text, Turn

router = APIRouter(prefix="/ui", include_in_schema=False)
_PAGE_SIZE = 200
_FLAG_ADVICE = re.compile(r"(?:, or set|，或设置) `--llm` \S+ `CODECITE_LLM`")
"""An extract ends by saying how to choose a model. This part of that is of no use on a page."""


def _person(
    service: Serving, grant: Caller, x_codecite_browser: Annotated[str, Header()] = ""
) -> Person:
    """Who owns the request's conversations: its token, or with a shared token its browser."""
    name = f"token {grant.name}" if grant.name else "local"
    if service.settings.is_shared(grant.name):
        name += f" {hashlib.sha256(x_codecite_browser.encode()).hexdigest()}"
    visible = set(filter(grant.sees, service.cc.names()))
    return Person(name, visible.issuperset)


Visitor = Annotated[Person, Depends(_person)]


class AskInConversation(RequestBody):
    question: Prose
    repos: list[Name] = Field(max_length=100)
    ref: Name | None = None
    deep: bool = False
    conversation: Name | None = None
    """Default: a new one. Someone else's is copied first."""
    retry: Name | None = None
    """The id of an exchange to answer again, in its place and with its own question."""


class NewTitle(RequestBody):
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Vote(RequestBody):
    exchange: Name
    vote: Literal[-1, 0, 1]


@router.post("/ask")
async def ask(body: AskInConversation, service: Serving, grant: Caller, me: Visitor) -> Response:
    """Streams `saved` with the ids, then `sources`, `step` and `blocks`, and last `answer`."""

    def events(cancel: threading.Event) -> Iterator[object]:
        exchange = Exchange(body.question, service.repos(grant, body.repos), body.ref)
        conversation, before = _own_conversation(body.conversation, service, grant, me)
        ids = [one.id for one in before]
        if body.retry in ids:
            place = ids.index(body.retry)
            exchange, before = replace(before[place], result={}, vote=0), before[:place]
        else:
            ids.append(exchange.id)
        # The question is kept at once, so that a follow-up has its subject even after a stop.
        service.archive.conversations.save(conversation, exchange)
        yield Interim("saved", {"conversation": conversation, "exchanges": ids})
        history = history_for(exchange.repos, before)
        try:
            yield from _answer(exchange, history, body.deep, service, cancel)
        finally:
            if set(exchange.repos) <= set(service.cc.names()):  # None was removed meanwhile.
                service.archive.conversations.save(conversation, exchange)
        yield _rendered(exchange)

    return AnswerResponse(service, events, stream=True)


@router.get("/conversations")
def conversations(service: Serving, me: Visitor, q: str = "") -> Response:
    found = service.archive.conversations.search(me, q, _PAGE_SIZE + 1)
    return Json({"conversations": found[:_PAGE_SIZE], "more": len(found) > _PAGE_SIZE})


@router.get("/conversations/{id}")
def conversation(id: str, service: Serving, grant: Caller, me: Visitor) -> Response:
    found = _load(id, service, grant, me)
    return Json(asdict(found) | {"exchanges": list(map(_rendered, found.exchanges))})


@router.post("/conversations/{id}/title")
def rename(id: str, body: NewTitle, service: Serving, me: Visitor) -> Response:
    service.archive.conversations.rename(id, me, body.title)
    return Json({})


@router.delete("/conversations/{id}")
def delete(id: str, service: Serving, me: Visitor) -> Response:
    service.archive.conversations.delete(id, me)
    return Json({})


@router.post("/conversations/{id}/votes")
def vote(id: str, body: Vote, service: Serving, me: Visitor) -> Response:
    exchanges = service.archive.conversations.get(id, me).exchanges
    if not any(one.id == body.exchange and "status" in one.result for one in exchanges):
        raise NotFound("This conversation has no such answer")
    service.archive.conversations.vote(body.exchange, me, body.vote)
    return Json({})


def _answer(
    exchange: Exchange, history: list[Turn], deep: bool, service: Service, cancel: threading.Event
) -> Iterator[Sources | Step | Interim]:
    """Passes on the answer's events, and keeps `exchange.result` up to date with them."""
    result, renderer = exchange.result, StreamRenderer()
    result.update(answer="", citations=[], steps=[], follow_up=bool(history))
    try:
        for event in service.cc.stream(
            exchange.question,
            repos=exchange.repos,
            ref=exchange.ref,
            history=history,
            deep=deep,
            cancel=cancel,
        ):
            match event:
                case Sources():
                    yield event
                case Step():
                    result["steps"].append(event.message)
                    yield event
                case Text():
                    result["answer"] += event.text
                    result["citations"] += event.citations
                    start, blocks = renderer.add(event.text)
                    yield Interim(
                        "blocks", {"start": start, "blocks": blocks, "citations": event.citations}
                    )
                case Answer():
                    service.metrics.count(event)
                    result.update(asdict(event))
    except Cancelled:
        raise
    except CodeciteError as error:
        result["error"] = str(error)


def _load(id: str, service: Service, grant: Grant, reader: Person) -> Conversation:
    """A conversation, or an answer that was saved alone as a conversation of one exchange."""
    with suppress(NotFound):
        saved = service.archive.answer(id, grant, service.cc.names())
        exchange = Exchange(saved["question"], saved["repos"], saved["ref"], saved["answer"], id="")
        return Conversation(id, exchange.question, False, [exchange], earlier=saved["earlier"])
    return service.archive.conversations.get(id, reader)


def _own_conversation(
    id: str | None, service: Service, grant: Grant, me: Person
) -> tuple[str, list[Exchange]]:
    """The id of the conversation to write in, and its exchanges so far."""
    found = _load(id, service, grant, me) if id else None
    if found and found.mine:
        return found.id, found.exchanges
    own = service.archive.conversations.start(me)
    theirs = found.exchanges if found else []
    copies = [Exchange(one.question, one.repos, one.ref, one.result) for one in theirs]
    for copy in copies:
        service.archive.conversations.save(own, copy)
    return own, copies


def _rendered(exchange: Exchange) -> dict[str, Any]:
    """With its answer's `blocks`, and the warnings that are failures set apart from the `notes`."""
    warnings = exchange.result.get("warnings", ())
    failure = next((one for one in warnings if one.startswith(MODEL_FAILED)), None)
    cut_off = next((one for one in warnings if one.startswith(CUT_OFF)), None)
    return asdict(exchange) | {
        "blocks": render(_FLAG_ADVICE.sub("", exchange.result.get("answer", ""))),
        "model_failure": failure and (failure.removeprefix(MODEL_FAILED).strip() or failure),
        "cut_off": cut_off,
        "notes": [one for one in warnings if one not in (failure, cut_off)],
    }
