"""Chooses a runtime for a model's folder, and streams from it without blocking the event loop."""

import asyncio
import json
import threading
from collections.abc import AsyncGenerator, Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from codecite.errors import Unavailable
from codecite.llm.dialect import Dialect
from codecite.llm.embedded import quantize
from codecite.llm.failures import PromptTooLong
from codecite.llm.messages import ChatRequest, Completion
from codecite.llm.spec import CAPABLE_EMBEDDED


class Runtime(Protocol):
    window: int

    def encode(self, chat: list[dict[str, str]]) -> list[int]:
        """The prompt's tokens, with the chat template applied."""

    def generate(
        self, prompt: list[int], limit: int, put: Callable[[str], None], stop: threading.Event
    ) -> int:
        """Decode greedily, giving each piece to `put`. Returns how many tokens were written."""


class EmbeddedProvider:
    """A local model. It serves one request at a time, since two would share the same cores."""

    def __init__(self, name: str, folder: Path, cache: Path, say: Callable[[str], None]) -> None:
        self._name = name
        self._busy = threading.Lock()
        try:
            config = json.loads((folder / "config.json").read_bytes())
            self.is_small = quantize.Tensors(folder).parameters < CAPABLE_EMBEDDED
            self.runtime: Runtime
            if quantize.supports(config) and (self.is_small or not _has_gpu()):
                from codecite.llm.embedded.int8 import Int8Runtime, quantized_copy

                self.runtime = Int8Runtime(folder, quantized_copy(folder, cache, say))
            else:
                _require_torch(name)
                from codecite.llm.embedded.full_precision import TorchRuntime

                self.runtime = TorchRuntime(folder)
            self.runtime.encode([{"role": "user", "content": "Does the chat template work?"}])
        except Unavailable:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise Unavailable(f"{name} does not load: {cause}") from None

    async def stream(
        self, request: ChatRequest, dialect: Dialect, reply: Completion
    ) -> AsyncGenerator[str, None]:
        loop, stop = asyncio.get_running_loop(), threading.Event()
        pieces: asyncio.Queue[str | None] = asyncio.Queue()

        def put(piece: str | None) -> None:
            loop.call_soon_threadsafe(pieces.put_nowait, piece)

        def generate() -> None:
            try:
                with self._busy:
                    self._generate(request, reply, put, stop)
            finally:
                put(None)

        running = loop.run_in_executor(None, generate)
        try:
            while (piece := await pieces.get()) is not None:
                yield piece
            await running
        finally:
            stop.set()
            running.cancel()

    def _generate(
        self,
        request: ChatRequest,
        reply: Completion,
        put: Callable[[str], None],
        stop: threading.Event,
    ) -> None:
        chat = [{"role": message.role, "content": message.content} for message in request.messages]
        prompt = self.runtime.encode(chat)
        if len(prompt) + request.max_tokens > self.runtime.window:
            raise PromptTooLong(f"The prompt is too long for {self._name}", self.runtime.window)
        reply.prompt_tokens = len(prompt)
        reply.completion_tokens = self.runtime.generate(prompt, request.max_tokens, put, stop)
        reply.finish = "length" if reply.completion_tokens >= request.max_tokens else "stop"


def _has_torch() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers"))


def _has_gpu() -> bool:
    if not _has_torch():
        return False
    import torch

    return bool(torch.accelerator.is_available())


def _require_torch(name: str) -> None:
    if not _has_torch():
        raise Unavailable(
            f"{name} is of a kind that runs only on torch, which is in the `local` extra: run "
            "`pip install '.[local]'` in a clone of codecite. Llama and Qwen models need no extra"
        )
