"""A transformers model in this process, as a LlamaIndex LLM.

LlamaIndex's own wrapper cannot be stopped once it has started, and reports no token counts.
"""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any

import psutil
from llama_index.core.llms import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    CompletionResponseGen,
    CustomLLM,
    LLMMetadata,
)
from pydantic import PrivateAttr

from codecite.errors import Cancelled, Unavailable
from codecite.llm.dialect import Dialect
from codecite.llm.failures import PromptTooLong
from codecite.llm.messages import ChatRequest, Completion


class LocalLlm(CustomLLM):
    _name: str = PrivateAttr()
    _tokenizer: Any = PrivateAttr()
    _model: Any = PrivateAttr()
    _busy: threading.Lock = PrivateAttr(default_factory=threading.Lock)
    _stop: threading.Event = PrivateAttr(default_factory=threading.Event)

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__()
        self._name = name
        try:
            self._load(folder)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise Unavailable(f"{name} does not load: {cause}") from None
        if not self._tokenizer.chat_template:
            raise Unavailable(f"{name} has no chat template: choose an instruct model")

    def _load(self, folder: Path) -> None:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        device = torch.accelerator.current_accelerator(check_available=True)
        stored = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
        # Most CPUs are several times slower in 16 bits, but 32 take twice the memory.
        wide = device is None and 3 * stored < psutil.virtual_memory().available
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False
        )
        self._model = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=torch.float32 if wide else "auto",
            trust_remote_code=False,
            use_safetensors=True,
        ).to(device or "cpu")
        # Reading a long prompt is one step of many seconds, so look for a stop at every layer.
        for layers in self._model.modules():
            for layer in layers if isinstance(layers, torch.nn.ModuleList) else ():
                layer.register_forward_pre_hook(self._raise_if_stopped)

    @property
    def parameters(self) -> int:
        return int(self._model.num_parameters())

    @property
    def metadata(self) -> LLMMetadata:
        window = getattr(self._model.config.get_text_config(), "max_position_embeddings", 4096)
        return LLMMetadata(context_window=window, is_chat_model=True, model_name=self._name)

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        pieces: list[str] = []
        self._generate([ChatMessage(prompt)], pieces.append, threading.Event(), **kwargs)
        return CompletionResponse(text="".join(pieces))

    def stream_complete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> CompletionResponseGen:
        text = self.complete(prompt, **kwargs).text
        yield CompletionResponse(text=text, delta=text)

    async def stream(  # type: ignore[override]
        self, request: ChatRequest, dialect: Dialect, reply: Completion
    ) -> AsyncGenerator[str, None]:
        chat = [ChatMessage(message.content, role=message.role) for message in request.messages]
        async with aclosing(await self.astream_chat(chat, max_tokens=request.max_tokens)) as chunks:
            async for chunk in chunks:
                if chunk.delta:
                    yield chunk.delta
                elif chunk.raw:
                    reply.finish = chunk.raw["done_reason"]
                    reply.prompt_tokens, reply.completion_tokens = chunk.raw["usage"].values()

    async def astream_chat(
        self, messages: Sequence[ChatMessage], **kwargs: Any
    ) -> AsyncGenerator[ChatResponse, None]:
        loop, stop = asyncio.get_running_loop(), threading.Event()
        pieces: asyncio.Queue[str | None] = asyncio.Queue()

        def put(piece: str | None) -> None:
            loop.call_soon_threadsafe(pieces.put_nowait, piece)

        def generate() -> dict[str, Any]:
            try:
                return self._generate(messages, put, stop, **kwargs)
            finally:
                put(None)

        async def stream() -> AsyncGenerator[ChatResponse, None]:
            running, text = loop.run_in_executor(None, generate), ""
            try:
                while (piece := await pieces.get()) is not None:
                    text += piece
                    yield ChatResponse(message=ChatMessage(text, role="assistant"), delta=piece)
                yield ChatResponse(message=ChatMessage(text, role="assistant"), raw=await running)
            finally:
                stop.set()
                running.cancel()

        return stream()

    def _generate(
        self,
        messages: Sequence[ChatMessage],
        put: Callable[[str], None],
        stop: threading.Event,
        max_tokens: int = 256,
    ) -> dict[str, Any]:
        from transformers import TextStreamer

        chat = [{"role": message.role.value, "content": message.content} for message in messages]
        with self._busy:
            self._stop = stop
            inputs = self._tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, return_dict=True, return_tensors="pt"
            ).to(self._model.device)
            read, window = inputs["input_ids"].shape[1], self.metadata.context_window
            if read + max_tokens > window:
                raise PromptTooLong(f"The prompt is too long for {self._name}", window)
            streamer = TextStreamer(self._tokenizer, skip_prompt=True, skip_special_tokens=True)
            streamer.on_finalized_text = lambda text, stream_end=False: put(text)
            output = self._model.generate(
                **inputs, max_new_tokens=max_tokens, do_sample=False, streamer=streamer
            )
        written = output.shape[1] - read
        return {
            "usage": {"prompt_tokens": read, "completion_tokens": written},
            "done_reason": "length" if written >= max_tokens else "stop",
        }

    def _raise_if_stopped(self, *_: object) -> None:
        if self._stop.is_set():
            raise Cancelled("The model was stopped")
