"""OpenAI's Responses API, which its newer reasoning models need for tools."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import cached_property
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.llms.openai import OpenAIResponses
from openai import omit

from codecite.llm.dialect import Dialect
from codecite.llm.failures import StreamError
from codecite.llm.messages import ChatRequest, Completion, Message
from codecite.llm.spec import ModelSpec

_FINISHES = {"max_output_tokens": "length", "content_filter": "filtered"}
# LlamaIndex would send each of these as null, or with a default of its own.
_UNUSED = ("instructions", "metadata", "previous_response_id", "top_p", "truncation", "user")


class ResponsesProvider:
    def __init__(self, spec: ModelSpec, window: int, timeout: float) -> None:
        self._spec, self._window, self._timeout = spec, window, timeout
        # Azure serves this API beside its deployments, with no api-version.
        self._base = re.sub(r"/openai/deployments/[^/]+$", "/openai/v1", spec.base)
        self._query = spec.query if self._base == spec.base else {}

    @cached_property
    def _llm(self) -> OpenAIResponses:
        return OpenAIResponses(
            model=self._spec.model,
            api_base=self._base,
            api_key=self._spec.key or "none",
            default_headers=self._spec.headers,
            context_window=self._window,
            timeout=self._timeout,
            max_retries=0,
        )

    async def stream(
        self, request: ChatRequest, dialect: Dialect, reply: Completion
    ) -> AsyncGenerator[str, None]:
        keeps_reasoning = "encrypted_content" not in dialect.omitted
        options: dict[str, Any] = {
            **dict.fromkeys(_UNUSED, omit),
            "max_output_tokens": request.max_tokens,
            "temperature": omit if dialect.temperature is None else dialect.temperature,
            "reasoning": {"effort": dialect.effort} if dialect.effort else omit,
            # The server keeps no copy of the code, so its reasoning travels with the conversation.
            "store": False,
            "include": ["reasoning.encrypted_content"] if keeps_reasoning else omit,
            # Strict mode would make every optional argument a required one.
            "tools": [{"type": "function", "strict": False, **t._asdict()} for t in request.tools],
            "tool_choice": "none" if request.tools and not request.may_call else omit,
            "extra_query": self._query,
        }
        chat = [_chat_message(message) for message in request.messages]
        async with aclosing(await self._llm.astream_chat(chat, **options)) as chunks:
            async for chunk in chunks:
                raw: Any = chunk.raw
                event = raw.to_dict(warnings=False)
                match event["type"]:
                    case "response.output_text.delta":
                        yield event["delta"]
                    case "response.refusal.delta":
                        reply.refusal += event["delta"]
                    case "response.output_item.done":
                        _keep(event["item"], request, reply)
                    case "response.completed" | "response.incomplete":
                        _end(event["response"], reply)
                    case "response.failed":
                        raise StreamError(event["response"].get("error"))
                    case "error":
                        raise StreamError(event)


def _keep(item: dict[str, Any], request: ChatRequest, reply: Completion) -> None:
    if item["type"] == "function_call":
        item["call_id"] = reply.add_call(request, item["name"], item["arguments"], item["call_id"])
    if item["type"] == "reasoning":
        item.pop("status", None)  # sent, but refused as input
        if not item.get("encrypted_content"):
            return  # a bare id points to nothing, since nothing is stored
    reply.native.setdefault("items", []).append(item)


def _end(response: dict[str, Any], reply: Completion) -> None:
    reason = (response.get("incomplete_details") or {}).get("reason", "")
    reply.finish = _FINISHES.get(reason, "stop")
    usage = response.get("usage") or {}
    reply.prompt_tokens = usage.get("input_tokens", 0)
    reply.cached_tokens = (usage.get("input_tokens_details") or {}).get("cached_tokens", 0)
    reply.completion_tokens = usage.get("output_tokens", 0)


def _chat_message(message: Message) -> ChatMessage:
    """Our message as LlamaIndex's, which sends all under `tool_calls` as input items."""
    if message.role != "assistant":
        extra = {"call_id": message.call_id} if message.call_id else {}
        return ChatMessage(message.content, role=message.role, additional_kwargs=extra)
    unsent = {call.id: call for call in message.calls}
    items = [
        item
        for item in message.native.get("items", ())
        if item["type"] != "function_call" or unsent.pop(item["call_id"], None)
    ]
    text = "" if items else message.content
    items += [
        {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
        for id, name, arguments in unsent.values()
    ]
    return ChatMessage(text, role="assistant", additional_kwargs={"tool_calls": items})
