"""Anthropic's Messages API."""

from collections.abc import AsyncGenerator
from typing import Any

from llama_index.llms.anthropic import Anthropic

from codecite.llm.dialect import Dialect
from codecite.llm.messages import ChatRequest, Completion, Message
from codecite.llm.spec import ModelSpec

_FINISHES = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refused",
}
_STREAMED_FIELDS = ("text", "thinking", "signature", "partial_json")


class AnthropicProvider:
    def __init__(self, spec: ModelSpec, _: int, timeout: float) -> None:
        self._spec = spec
        key = spec.key or "none"  # without one, the library takes ANTHROPIC_API_KEY
        llm = Anthropic(spec.model, base_url=spec.base, api_key=key, timeout=timeout, max_retries=0)
        # LlamaIndex's stream drops redacted thinking, which must go back, and the cache's counts.
        self._client: Any = llm._aclient

    async def stream(
        self, request: ChatRequest, dialect: Dialect, reply: Completion
    ) -> AsyncGenerator[str, None]:
        blocks: dict[int, dict[str, Any]] = {}
        body = self._body(request, dialect)
        async with await self._client.messages.create(stream=True, **body) as events:
            async for raw in events:
                event = raw.to_dict(warnings=False)
                match event["type"]:
                    case "message_start":
                        _count(event["message"].get("usage") or {}, reply)
                    case "content_block_start":
                        blocks[event["index"]] = event["content_block"]
                    case "content_block_delta":
                        block, delta = blocks[event["index"]], event["delta"]
                        for name in delta.keys() & _STREAMED_FIELDS:
                            block[name] = block.get(name, "") + delta[name]
                        if delta.get("text"):
                            yield delta["text"]
                    case "message_delta":
                        _count(event.get("usage") or {}, reply)
                        reply.finish = _FINISHES.get(event["delta"].get("stop_reason"), "stop")
        for block in blocks.values():
            if block["type"] == "tool_use":
                arguments = block.pop("partial_json", "") or block["input"]
                block["id"] = reply.add_call(request, block["name"], arguments, block["id"])
                block["input"] = reply.calls[-1].arguments
        reply.native["blocks"] = list(blocks.values())

    def _body(self, request: ChatRequest, dialect: Dialect) -> dict[str, Any]:
        system: list[dict[str, Any]] = []
        turns: list[dict[str, Any]] = []
        for message in request.messages:
            role = "assistant" if message.role == "assistant" else "user"
            if message.role == "system":
                system += _blocks(message)
            elif turns and turns[-1]["role"] == role:  # all results of a batch make one turn
                turns[-1]["content"] += _blocks(message)
            elif blocks := _blocks(message):
                turns.append({"role": role, "content": blocks})
        if "cache_control" not in dialect.omitted:
            # Writing to the cache costs extra, so a conversation is marked only if it may go on.
            goes_on = request.tools and request.may_call
            for block in system[-1:] + (turns[-1]["content"][-1:] if goes_on else []):
                block["cache_control"] = {"type": "ephemeral"}
        tools = [
            {"name": name, "description": description, "input_schema": schema}
            for name, description, schema in request.tools
        ]
        body = {
            "model": self._spec.model,
            "max_tokens": request.max_tokens,
            "system": system or None,
            "messages": turns,
            "tools": tools or None,
            "tool_choice": {"type": "none"} if tools and not request.may_call else None,
            "temperature": dialect.temperature,
            "output_config": {"effort": dialect.effort} if dialect.effort else None,
            "extra_query": self._spec.query,
        }
        return {name: value for name, value in body.items() if value is not None}


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.call_id, "content": message.content}]
    unsent = {call.id: call for call in message.calls}
    # Thinking must go back unchanged, and in its place among the calls.
    blocks = [
        dict(block)
        for block in message.native.get("blocks", [{"type": "text", "text": message.content}])
        if (block["type"] != "tool_use" or unsent.pop(block["id"], None))
        and (block["type"] != "text" or block["text"].strip())
    ]
    return blocks + [
        {"type": "tool_use", "id": id, "name": name, "input": arguments}
        for id, name, arguments in unsent.values()
    ]


def _count(usage: dict[str, Any], reply: Completion) -> None:
    """Record the token counts. Anthropic's `input_tokens` leaves out the cached ones."""
    reply.cached_tokens = usage.get("cache_read_input_tokens") or reply.cached_tokens
    uncached = (usage.get("input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0)
    reply.prompt_tokens = max(reply.prompt_tokens, uncached + reply.cached_tokens)
    reply.completion_tokens = usage.get("output_tokens") or reply.completion_tokens
