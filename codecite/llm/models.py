"""Turns a choice of model into a LlamaIndex LLM, once. Each import here costs seconds."""

import asyncio
import re
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from codecite.errors import Unavailable
from codecite.llm import servers, weights
from codecite.llm.spec import ModelSpec
from codecite.settings import Settings

# Tokens, where neither the settings nor the server say. Local ones are set by speed and memory.
_WINDOWS = {"local": 4096, "ollama": 16_384, "openai": 128_000, "anthropic": 200_000}
_PARAMETERS = re.compile(r"(?i)(?<![\w.])(\d+(?:\.\d+)?)([mb])(?![a-z\d])")
_FEWEST_PARAMETERS = 1e9  # below this, a model does not keep to a citation format
_RETRY_LOAD_SECONDS = 300


@dataclass
class LoadedModel:
    spec: ModelSpec
    llm: Any
    loop: asyncio.AbstractEventLoop
    """Its calls run here, where they can be cancelled at any moment."""
    window: int
    """Lowered when the server refuses a prompt for its length."""
    max_tokens: int
    small: bool

    @property
    def has_tools(self) -> bool:
        return not self.small and self.spec.provider != "local"

    @property
    def reply_tokens(self) -> int:
        return min(self.max_tokens, self.window // 4)

    @property
    def room(self) -> int:
        """The tokens that a prompt may take."""
        return self.window - self.reply_tokens


class ModelCache:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loaded: dict[ModelSpec, LoadedModel] = {}
        self._failed: dict[ModelSpec, tuple[float, str]] = {}
        self._locks: dict[ModelSpec, threading.Lock] = {}

    def room(self, spec: ModelSpec) -> int:
        """As `LoadedModel.room`, as far as it is known without loading anything."""
        if spec in self._loaded:
            return self._loaded[spec].room
        window = self._settings.llm_window or _WINDOWS[spec.provider]
        return window - min(self._settings.llm_max_tokens, window // 4)

    def load(self, spec: ModelSpec, say: Callable[[str], None]) -> LoadedModel:
        with self._locks.setdefault(spec, threading.Lock()):
            if spec not in self._loaded:
                load = self._local if spec.provider == "local" else self._remote
                self._loaded[spec] = load(spec, say)
            return self._loaded[spec]

    def _local(self, spec: ModelSpec, say: Callable[[str], None]) -> LoadedModel:
        weights.require_runtime()
        when, cause = self._failed.get(spec, (0, ""))
        if cause and time.monotonic() - when < _RETRY_LOAD_SECONDS:
            raise Unavailable(cause)
        try:
            folder = weights.on_disk(spec.model) or weights.download(spec.model, say)
            say(f"Loading {spec.model}")
            from codecite.llm.local import LocalLlm

            llm = LocalLlm(spec.model, folder)
        except Unavailable as error:
            self._failed[spec] = (time.monotonic(), str(error))
            raise
        window = min(self._settings.llm_window or _WINDOWS["local"], llm.metadata.context_window)
        return self._model(spec, llm, window, llm.parameters < _FEWEST_PARAMETERS)

    def _remote(self, spec: ModelSpec, _: Callable[[str], None]) -> LoadedModel:
        spec, stated = servers.describe(spec, strict=False)
        window = self._settings.llm_window or stated or _WINDOWS[spec.provider]
        reply = min(self._settings.llm_max_tokens, window // 4)
        llm = _client(spec, window, reply, self._settings.llm_timeout)
        return self._model(spec, llm, window, is_small(spec.model))

    def _model(self, spec: ModelSpec, llm: Any, window: int, small: bool) -> LoadedModel:
        loop = asyncio.new_event_loop()
        threading.Thread(target=_run, args=(loop,), name="codecite-llm", daemon=True).start()
        model = LoadedModel(spec, llm, loop, window, self._settings.llm_max_tokens, small)
        weakref.finalize(model, loop.call_soon_threadsafe, loop.stop).atexit = False
        return model


def is_small(model: str) -> bool:
    """Whether the name states under a billion parameters. In `7B-Instruct-1M`, 1M is a window."""
    sizes = [float(n) * (1e6 if unit in "mM" else 1e9) for n, unit in _PARAMETERS.findall(model)]
    return 2e7 < max(sizes, default=0) < _FEWEST_PARAMETERS


def _run(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()


def _client(spec: ModelSpec, window: int, reply_tokens: int, timeout: float) -> Any:
    """Every key and address is passed, or the libraries would take them from the environment."""
    if spec.provider == "anthropic":
        from llama_index.core.llms import LLMMetadata
        from llama_index.llms.anthropic import Anthropic

        class AnyAnthropic(Anthropic):  # its own metadata refuses models that it does not list
            @property
            def metadata(self) -> LLMMetadata:
                return LLMMetadata(context_window=window, is_chat_model=True, model_name=self.model)

        key = spec.key or "none"
        build: Callable[..., Any] = AnyAnthropic
        return build(spec.model, 0, base_url=spec.url, api_key=key, timeout=timeout, max_retries=0)
    if spec.provider == "ollama":
        from llama_index.llms.ollama import Ollama

        return Ollama(
            spec.model,
            base_url=spec.url,
            temperature=0,
            context_window=window,
            request_timeout=timeout,
            additional_kwargs={"num_predict": reply_tokens},
            headers={"authorization": f"Bearer {spec.key or 'none'}"},
        )
    from llama_index.llms.openai_like import OpenAILike

    return OpenAILike(
        model=spec.model,
        api_base=spec.url,
        api_key=spec.key or "none",
        context_window=window,
        is_chat_model=True,
        is_function_calling_model=True,
        temperature=0,
        timeout=timeout,
        max_retries=0,
        additional_kwargs={"stream_options": {"include_usage": True}},
    )
