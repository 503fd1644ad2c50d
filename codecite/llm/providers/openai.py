"""OpenAI's Chat Completions, which most servers speak."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.llms.openai_like import OpenAILike
from openai import omit

from codecite.llm.dialect import Dialect
from codecite.llm.messages import ChatRequest, Completion, Message
from codecite.llm.providers.responses import ResponsesProvider
from codecite.llm.spec import ModelSpec

_FINISHES = {"length": "length", "content_filter": "filtered"}


class OpenAIProvider:
    def __init__(self, spec: ModelSpec, window: int, timeout: float) -> None:
        self._spec = spec
        self._responses = ResponsesProvider(spec, window, timeout)
        self._llm = OpenAILike(
            model="any",  # named in each request, or LlamaIndex would go by its lists of names
            api_base=spec.base,
            api_key=spec.key or "none",  # without one, the library takes OPENAI_API_KEY
            default_headers=spec.headers,
            context_window=window,
            is_chat_model=True,
            timeout=timeout,
            max_retries=0,
        )

    def stream(
        self, request: ChatRequest, dialect: Dialect, reply: Completion
    ) -> AsyncGenerator[str, None]:
        stream = self._responses.stream if dialect.responses_api else self._chat
        return stream(request, dialect, reply)

    async def _chat(
        self, request: ChatRequest, dialect: Dialect, reply: Completion
    ) -> AsyncGenerator[str, None]:
        options: dict[str, Any] = {
            dialect.limit_name: request.max_tokens,
            "temperature": omit if dialect.temperature is None else dialect.temperature,
            "reasoning_effort": dialect.effort or omit,
            "extra_query": self._spec.query,
            "model": self._spec.model,
        }
        if "stream_options" not in dialect.omitted:
            options["stream_options"] = {"include_usage": True}
        if request.tools:
            options["tools"] = [
                {"type": "function", "function": tool._asdict()} for tool in request.tools
            ]
            options["tool_choice"] = omit if request.may_call else "none"
        chat = [_chat_message(message, dialect) for message in request.messages]
        calls: list[dict[str, Any]] = []
        async with aclosing(await self._llm.astream_chat(chat, **options)) as chunks:
            async for chunk in chunks:
                event: Any = chunk.raw
                _count(event.usage, reply)
                for choice in event.choices[:1]:
                    delta = choice.delta.to_dict(warnings=False)
                    _keep_reasoning(delta, reply)
                    for part in delta.get("tool_calls") or ():
                        _merge(part, calls)
                    reply.refusal += delta.get("refusal") or ""
                    if choice.finish_reason:
                        reply.finish = _FINISHES.get(choice.finish_reason, "stop")
                    if delta.get("content"):
                        yield delta["content"]
        for call in calls:
            id = reply.add_call(request, call["name"], call["arguments"], call["id"])
            reply.native.setdefault("signatures", {})[id] = call["signature"]


def _merge(part: dict[str, Any], calls: list[dict[str, Any]]) -> None:
    """Add a streamed part to its call. Gemini sends no index, and some servers always send 0."""
    function = part.get("function") or {}
    id, index, name = part.get("id") or "", part.get("index"), function.get("name") or ""
    call = next((call for call in reversed(calls) if index in (None, call["index"])), None)
    is_another = call and (
        (name and id and call["id"] and id != call["id"])
        or (name and call["name"] and _is_whole(call["arguments"]) and function.get("arguments"))
    )
    if call is None or is_another:
        call = {"index": index, "id": "", "name": "", "arguments": "", "signature": {}}
        calls.append(call)
    call["id"], call["name"] = call["id"] or id, call["name"] or name
    arguments = function.get("arguments") or ""
    call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
    if part.get("extra_content"):  # Gemini's thought signature
        call["signature"] = {"extra_content": part["extra_content"]}


def _is_whole(arguments: str) -> bool:
    try:
        json.loads(arguments)
    except ValueError:
        return False
    return True


def _keep_reasoning(delta: dict[str, Any], reply: Completion) -> None:
    if (thought := delta.get("reasoning_content")) is not None:  # DeepSeek, Kimi, llama.cpp
        reply.native["thinking"] = reply.native.get("thinking", "") + thought
    if details := delta.get("reasoning_details"):  # OpenRouter
        reply.native.setdefault("reasoning_details", []).extend(details)


def _count(usage: Any, reply: Completion) -> None:
    if usage:
        reply.prompt_tokens = usage.prompt_tokens or 0
        reply.completion_tokens = usage.completion_tokens or 0
        reply.cached_tokens = getattr(usage.prompt_tokens_details, "cached_tokens", 0) or 0


def _chat_message(message: Message, dialect: Dialect) -> ChatMessage:
    """Our message as LlamaIndex's, which sends extra fields as they are beside `tool_calls`."""
    extra: dict[str, Any] = {"tool_call_id": message.call_id} if message.call_id else {}
    if message.calls:
        signatures = message.native.get("signatures", {})
        extra["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
                **signatures.get(call.id, {}),
            }
            for call in message.calls
        ]
        if "thinking" in message.native and "reasoning_content" not in dialect.omitted:
            extra["reasoning_content"] = message.native["thinking"]
        if "reasoning_details" in message.native:
            extra["reasoning_details"] = message.native["reasoning_details"]
    return ChatMessage(message.content, role=message.role, additional_kwargs=extra)
