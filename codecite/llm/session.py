"""One answer's use of a model: loading, streamed calls, retries, stopping, and the count of tokens.

The work runs on other threads, so that the caller can stop at any moment, even while a server
is silent.
"""

import asyncio
import logging
import math
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import aclosing, closing
from dataclasses import replace
from typing import Any, TypeVar

from codecite.errors import Cancelled
from codecite.llm.dialect import Dialect
from codecite.llm.failures import LLMError, OutOfTime, PromptTooLong, explain
from codecite.llm.messages import ChatRequest, Completion, Message, ToolSpec, size, tokens
from codecite.llm.models import LoadedModel, ModelCache
from codecite.llm.reply_filter import ReplyFilter
from codecite.llm.spec import ModelSpec
from codecite.records import Step

T = TypeVar("T")
Prompt = Callable[[int], Sequence[Message]]
"""Builds the messages to fit a number of tokens. It is asked again for each attempt."""

_log = logging.getLogger(__name__)
_ATTEMPTS = 3
_SHRINKS = 4  # how often a prompt that is refused as too long is made smaller
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 30
_POLL_SECONDS = 0.05
_SMALLEST_WINDOW = 512


class LLMSession:
    def __init__(self, cancel: threading.Event) -> None:
        self._cancel = cancel
        self.calls = 0
        """The calls that the model finished. A refused one does not count."""
        self.prompt_tokens = 0
        self.cached_tokens = 0
        self.completion_tokens = 0
        self.reply = Completion()
        """The latest, as far as it came."""

    def load(self, models: ModelCache, spec: ModelSpec) -> Generator[Step, None, LoadedModel]:
        said: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        loaded: Future[LoadedModel] = Future()

        def work() -> None:
            try:
                loaded.set_result(models.load(spec, said.put))
            except Exception as error:
                loaded.set_exception(error)

        self.raise_if_cancelled()
        loaded.add_done_callback(lambda _: said.put(None))
        threading.Thread(target=work, daemon=True).start()
        while (message := self._next(said)) is not None:
            yield Step(message)
        return loaded.result()

    def whole(
        self, model: LoadedModel, prompt: Prompt, **options: Any
    ) -> Generator[Step, None, Completion]:
        """As `stream`, for a caller that wants the text only at the end."""
        with closing(self.stream(model, prompt, **options)) as items:
            yield from (item for item in items if isinstance(item, Step))
        return self.reply

    def stream(
        self,
        model: LoadedModel,
        prompt: Prompt,
        *,
        tools: Sequence[ToolSpec] = (),
        may_call: bool = True,
        max_tokens: int | None = None,
        deadline: float = math.inf,
    ) -> Generator[str | Step, None, None]:
        """Yield the reply's text in pieces, and leave the whole of it in `reply`.

        For the last round, pass the same `tools` with `may_call=False`. A call is tried again only
        while no text has been yielded.
        """
        dialect, attempts, shrinks, raised_limit = model.dialect, 0, 0, 0
        while True:
            messages = prompt(model.room - size((), tools))
            limit = raised_limit or min(max_tokens or model.reply_tokens, model.reply_tokens)
            request = ChatRequest(messages, limit, tools, may_call)
            sent = dialect.fit(request)
            try:
                dialect = yield from self._once(model, dialect, request, sent, deadline)
                called_anyway = self.reply.calls and not may_call
                self.reply.calls = self.reply.calls if may_call else ()
                if self.reply.text.strip() or self.reply.calls:
                    # Only now, since a guess that failed teaches nothing.
                    model.dialect = replace(dialect, signed_thinking=True)
                    return
                if called_anyway and sent.tools:
                    dialect = replace(dialect, tool_choice=False)
                    continue
                if self.reply.finish == "length" and not raised_limit:
                    raised_limit = model.longer_limit(sent.max_tokens, size(messages, tools))
                    if dialect.fit(replace(request, max_tokens=raised_limit)) != sent:
                        yield Step("The model ran out of room to think; trying again with more")
                        continue
                raise _no_text(model.spec, self.reply, sent.max_tokens)
            except LLMError as failure:
                if self.reply.text.strip():
                    raise
                if adapted := dialect.after(failure, sent):
                    _log.debug("%s; trying with %s", failure, adapted)
                    dialect = adapted
                elif isinstance(failure, PromptTooLong):
                    shrinks, raised_limit = shrinks + 1, 0
                    if shrinks > _SHRINKS:
                        raise
                    _shrink(model, size(messages, tools) + sent.max_tokens, failure)
                    yield Step("The prompt is too long for the model; trying with fewer sources")
                else:
                    attempts += 1
                    yield from self._back_off(failure, attempts, deadline)

    def raise_if_cancelled(self) -> None:
        if self._cancel.is_set():
            raise Cancelled("The answer was cancelled")

    def _back_off(self, failure: LLMError, attempts: int, deadline: float) -> Iterator[Step]:
        """Wait before the next attempt, or raise if there is to be none."""
        if failure.wait is None or attempts == _ATTEMPTS:
            raise failure
        wait = max(failure.wait, _FIRST_WAIT * 2 ** (attempts - 1))
        if wait > min(_LONGEST_WAIT, deadline - time.monotonic()):
            raise LLMError(f"{failure}. It asks for a wait of {wait:.0f} s") from None
        yield Step(f"{failure}; trying again in {wait:g} s")
        self._cancel.wait(wait)

    def _once(
        self,
        model: LoadedModel,
        dialect: Dialect,
        request: ChatRequest,
        sent: ChatRequest,
        deadline: float,
    ) -> Generator[str, None, Dialect]:
        """Make one call. Returns the dialect, with what the reply showed of it."""
        self.raise_if_cancelled()
        reply = self.reply = Completion()
        pieces: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        visible = ReplyFilter(request.tools, dialect.starts_thinking)

        async def receive() -> None:
            async with aclosing(model.provider.stream(sent, dialect, reply)) as stream:
                async for piece in stream:
                    pieces.put(piece)

        running = asyncio.run_coroutine_threadsafe(receive(), model.loop)
        running.add_done_callback(lambda _: pieces.put(None))
        written = ""
        try:
            while (piece := self._next(pieces, deadline)) is not None:
                written += piece
                fresh, reply.text = visible.feed(piece), visible.text
                yield from filter(None, [fresh])
            if error := running.exception():
                raise explain(error, model.spec)
            self.calls += 1
            fresh, reply.text = visible.close(was_cut=reply.finish == "length"), visible.text
            for name, arguments in () if reply.calls else visible.calls:
                reply.add_call(request, name, arguments)
            yield from filter(None, [fresh])
        finally:
            running.cancel()
            if written or reply.calls or reply.finish:
                estimate = tokens(f"{written}{reply.calls or ''}")
                self.prompt_tokens += reply.prompt_tokens or size(sent.messages, sent.tools)
                self.cached_tokens += reply.cached_tokens
                self.completion_tokens += reply.completion_tokens or estimate
        return replace(dialect, starts_thinking=visible.starts_thinking)

    def _next(self, items: "queue.SimpleQueue[T]", deadline: float = math.inf) -> T:
        while time.monotonic() < deadline:
            self.raise_if_cancelled()
            try:
                return items.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
        raise OutOfTime("The time is up")


def _shrink(model: LoadedModel, needed: int, failure: PromptTooLong) -> None:
    """Lower the model's window to what the server stated, or else by a third."""
    if min(model.window, needed) <= _SMALLEST_WINDOW:
        raise failure
    stated = failure.window or needed
    model.window = max(_SMALLEST_WINDOW, stated if stated < needed else needed * 2 // 3)


def _no_text(spec: ModelSpec, reply: Completion, limit: int) -> LLMError:
    if reply.refusal or reply.finish == "refused":
        return LLMError(f"{spec.name} declined to answer. {reply.refusal[:300]}".rstrip(". "))
    if reply.finish == "filtered":
        return LLMError(f"The content filter of {spec.name} stopped the reply")
    if reply.finish == "length":
        return LLMError(
            f"{spec.name} used all of its {limit} tokens before it wrote any text. "
            "Raise CODECITE_LLM_MAX_TOKENS, or set CODECITE_LLM_EFFORT=low"
        )
    return LLMError(f"{spec.name} sent an empty reply", wait=0)


def finish(steps: Generator[Any, None, T], tell: Callable[[Any], None] = lambda _: None) -> T:
    """Run a generator to its end, and return its result."""
    while True:
        try:
            tell(next(steps))
        except StopIteration as stop:
            result: T = stop.value
            return result
