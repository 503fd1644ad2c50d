"""One answer's use of a model: loading, streamed calls, retries, stopping, and the count of tokens.

The work runs on other threads, so that the caller can stop at any moment, even while a server
is silent.
"""

import asyncio
import json
import math
import queue
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from contextlib import aclosing, closing
from dataclasses import dataclass
from typing import Any, TypeVar

from codecite.errors import Cancelled
from codecite.llm.messages import Message, ToolCall, size, tokens
from codecite.llm.models import LoadedModel, ModelCache
from codecite.llm.servers import LLMError, PromptTooLong, explain
from codecite.llm.spec import ModelSpec
from codecite.records import Step

T = TypeVar("T")
Prompt = Callable[[int], Sequence[Message]]
"""Builds the messages for a room, in tokens. It is asked again when the room was too large."""

_ATTEMPTS = 3
_SHRINKS = 4
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 30
_POLL_SECONDS = 0.05
_SMALLEST_WINDOW = 512


class OutOfTime(LLMError):
    pass


@dataclass(slots=True)
class Completion:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    finish: str | None = None
    """The server's reason for stopping, if it gave one."""
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def cut_off(self) -> bool:
        ends_well = self.text.rstrip().endswith(tuple(".!?。！？]`)"))
        return self.finish in ("length", "max_tokens") or not (self.finish or ends_well)


class LLMSession:
    def __init__(self, cancel: threading.Event) -> None:
        self._cancel = cancel
        self.prompt_tokens = 0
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
        max_tokens: int | None = None,
        tools: Sequence[Any] = (),
        deadline: float = math.inf,
    ) -> Generator[str | Step, None, None]:
        """The reply's pieces. A call is tried again only while no text has come."""
        attempts = shrinks = 0
        while True:
            messages = prompt(model.room)
            limit = min(max_tokens or model.reply_tokens, model.reply_tokens)
            try:
                yield from self._once(model, messages, limit, tools, deadline)
                if self.reply.text.strip() or self.reply.calls:
                    return
                if self.reply.finish in ("length", "max_tokens"):
                    raise LLMError(
                        f"{model.spec.name} used all of its {limit} tokens before it wrote any "
                        "text. Raise CODECITE_LLM_MAX_TOKENS"
                    )
                raise LLMError(f"{model.spec.name} sent an empty reply", wait=0)
            except PromptTooLong as failure:
                shrinks += 1
                needed = size(messages) + limit
                if shrinks > _SHRINKS or min(model.window, needed) <= _SMALLEST_WINDOW:
                    raise
                stated = failure.window or needed
                model.window = max(_SMALLEST_WINDOW, stated if stated < needed else needed * 2 // 3)
                yield Step("The prompt is too long for the model; trying with fewer sources")
            except LLMError as failure:
                attempts += 1
                if failure.wait is None or self.reply.text.strip() or attempts == _ATTEMPTS:
                    raise
                wait = max(failure.wait, _FIRST_WAIT * 2 ** (attempts - 1))
                if wait > min(_LONGEST_WAIT, deadline - time.monotonic()):
                    raise LLMError(f"{failure}. It asks for a wait of {wait:.0f} s") from None
                yield Step(f"{failure}; trying again in {wait:g} s")
                self._cancel.wait(wait)

    def raise_if_cancelled(self) -> None:
        if self._cancel.is_set():
            raise Cancelled("The answer was cancelled")

    def _once(
        self,
        model: LoadedModel,
        messages: Sequence[Message],
        limit: int,
        tools: Sequence[Any],
        deadline: float,
    ) -> Generator[str, None, None]:
        self.raise_if_cancelled()
        reply = self.reply = Completion()
        pieces: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        work = _receive(model, messages, limit, tools, reply, pieces.put)
        running = asyncio.run_coroutine_threadsafe(work, model.loop)
        running.add_done_callback(lambda _: pieces.put(None))
        try:
            while (piece := self._next(pieces, deadline)) is not None:
                reply.text += piece
                yield piece
            if error := running.exception():
                raise explain(error, model.spec)
        finally:
            running.cancel()
            if reply.text or reply.finish:
                self.prompt_tokens += reply.prompt_tokens or size(messages)
                self.completion_tokens += reply.completion_tokens or tokens(reply.text)

    def _next(self, items: "queue.SimpleQueue[T]", deadline: float = math.inf) -> T:
        while time.monotonic() < deadline:
            self.raise_if_cancelled()
            try:
                return items.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
        raise OutOfTime("The time is up")


def finish(steps: Generator[Any, None, T]) -> T:
    """The generator's result, for a caller with no one to tell of its steps."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            result: T = stop.value
            return result


async def _receive(
    model: LoadedModel,
    messages: Sequence[Message],
    limit: int,
    tools: Sequence[Any],
    reply: Completion,
    put: Callable[[str], None],
) -> None:
    chat = [_chat_message(message, model.spec.provider) for message in messages]
    hosted = model.spec.place.startswith("https://api.openai.com/")
    options = {"max_completion_tokens" if hosted else "max_tokens": limit}
    if tools:
        starting = model.llm.astream_chat_with_tools(
            tools, chat_history=chat, allow_parallel_tool_calls=True, **options
        )
    else:
        starting = model.llm.astream_chat(chat, **options)
    last = None
    async with aclosing(await starting) as chunks:
        async for last in chunks:
            _note_ending(last, reply)
            if last.delta:
                put(last.delta)
    if tools and last:
        asked = [block for block in last.message.blocks if block.block_type == "tool_call"]
        reply.calls = tuple(
            ToolCall(call.tool_call_id or f"call_{n}", call.tool_name, _arguments(call.tool_kwargs))
            for n, call in enumerate(asked)
        )


def _arguments(given: object) -> dict[str, Any]:
    try:
        parsed = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _chat_message(message: Message, provider: str) -> Any:
    from llama_index.core.base.llms.types import ChatMessage, TextBlock, ToolCallBlock

    blocks: list[Any] = [TextBlock(text=message.content)] if message.content.strip() else []
    for call in message.calls:
        arguments = json.dumps(call.arguments) if provider == "openai" else call.arguments
        blocks.append(
            ToolCallBlock(tool_call_id=call.id, tool_name=call.name, tool_kwargs=arguments)
        )
    extra = {"tool_call_id": message.call_id} if message.call_id else {}
    return ChatMessage(role=message.role, blocks=blocks, additional_kwargs=extra)


def _note_ending(chunk: Any, reply: Completion) -> None:
    """LlamaIndex passes on each provider's own words for the counts and the reason."""
    raw = chunk.raw if isinstance(chunk.raw, dict) else {}
    extra = chunk.message.additional_kwargs
    choices = getattr(chunk.raw, "choices", None)
    reason = choices[0].finish_reason if choices else raw.get("done_reason")
    reply.finish = reason or extra.get("stop_reason") or reply.finish
    counts = extra.get("usage") or raw.get("usage") or chunk.additional_kwargs
    if isinstance(counts, dict):
        read = counts.get("prompt_tokens") or counts.get("input_tokens")
        written = counts.get("completion_tokens") or counts.get("output_tokens")
        reply.prompt_tokens = read or reply.prompt_tokens
        reply.completion_tokens = written or reply.completion_tokens
