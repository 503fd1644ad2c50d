"""Ollama's own chat route. Its OpenAI-compatible one cannot set the context window."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, TextBlock, ThinkingBlock, ToolCallBlock
from llama_index.llms.ollama import Ollama

from codecite.llm.dialect import Dialect
from codecite.llm.messages import ChatRequest, Completion, Message
from codecite.llm.spec import ModelSpec


class OllamaProvider:
    def __init__(self, spec: ModelSpec, window: int, timeout: float) -> None:
        self._llm = Ollama(
            spec.model,
            base_url=spec.base,
            context_window=window,
            request_timeout=timeout,
            # Without a key, the library takes OLLAMA_API_KEY.
            headers={"authorization": f"Bearer {spec.key or 'none'}"},
        )

    async def stream(
        self, request: ChatRequest, dialect: Dialect, reply: Completion
    ) -> AsyncGenerator[str, None]:
        options = {"num_predict": request.max_tokens, "temperature": dialect.temperature}
        think = False if dialect.effort == "none" else dialect.effort
        # LlamaIndex takes these only as fields. The copies share one connection pool.
        self._llm.async_client  # noqa: B018
        llm = self._llm.model_copy(update={"additional_kwargs": options, "thinking": think})
        tools = [{"type": "function", "function": tool._asdict()} for tool in request.tools]
        chat = [_chat_message(message) for message in request.messages]
        async with aclosing(await llm.astream_chat(chat, tools=tools)) as chunks:
            async for chunk in chunks:
                event: Any = chunk.raw
                message = event["message"]
                if message.thinking:
                    reply.native["thinking"] = reply.native.get("thinking", "") + message.thinking
                for call in message.tool_calls or ():
                    reply.add_call(request, call.function.name, call.function.arguments)
                if event["done"]:
                    reply.finish = "length" if event["done_reason"] == "length" else "stop"
                    reply.prompt_tokens = event["prompt_eval_count"] or 0
                    reply.completion_tokens = event["eval_count"] or 0
                if message.content:
                    yield message.content


def _chat_message(message: Message) -> ChatMessage:
    blocks = [
        ThinkingBlock(content=message.native.get("thinking")),
        TextBlock(text=message.content),
        *(ToolCallBlock(tool_name=call.name, tool_kwargs=call.arguments) for call in message.calls),
    ]
    return ChatMessage(role=message.role, blocks=blocks)
