"""Loads and caches the chosen model. Providers are imported late, since each takes seconds."""

import asyncio
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace

from codecite.errors import Unavailable
from codecite.llm import servers, weights
from codecite.llm.dialect import Dialect
from codecite.llm.providers import Provider
from codecite.llm.spec import ModelSpec
from codecite.settings import Settings

# Tokens, where neither the settings nor the server say. Local ones are set by speed and memory.
_WINDOWS = {"local": 4096, "ollama": 32_768, "openai": 128_000, "anthropic": 200_000}
_RETRY_LOAD_SECONDS = 300
_THINKING_FACTOR = 2  # takes the default limit past the 25,000 tokens that OpenAI advises


@dataclass
class LoadedModel:
    spec: ModelSpec
    provider: Provider
    loop: asyncio.AbstractEventLoop
    """Its calls run here, where they can be cancelled at any moment."""
    window: int
    """Lowered when the server refuses a prompt for its length."""
    max_tokens: int
    small: bool
    """Whether it is too small for tools and for a free-form answer."""
    dialect: Dialect
    """Replaced as the server's refusals show what the model takes."""
    is_capped: bool
    """Whether the user set `max_tokens`. If not, it is raised for a model that thinks at length."""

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

    def longer_limit(self, used: int, prompt_tokens: int) -> int:
        """A higher reply limit, for when thinking used up `used`. It is never below `used`."""
        most = self.max_tokens if self.is_capped else _THINKING_FACTOR * self.max_tokens
        return max(used, min(most, self.window - prompt_tokens))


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
        when, cause = self._failed.get(spec, (0, ""))
        if cause and time.monotonic() - when < _RETRY_LOAD_SECONDS:
            raise Unavailable(cause)
        try:
            folder = weights.on_disk(spec.model) or weights.download(spec.model, say)
            say(f"Loading {spec.model}")
            from codecite.llm.embedded.provider import EmbeddedProvider

            provider = EmbeddedProvider(spec.model, folder, self._settings.home / "models", say)
        except Unavailable as error:
            self._failed[spec] = (time.monotonic(), str(error))
            raise
        window = min(self._settings.llm_window or _WINDOWS["local"], provider.runtime.window)
        return self._model(spec, provider, window, provider.is_small)

    def _remote(self, spec: ModelSpec, _: Callable[[str], None]) -> LoadedModel:
        spec, stated = servers.describe(spec, strict=False)
        window = self._settings.llm_window or stated or _WINDOWS[spec.provider]
        if spec.provider == "ollama":  # it sets memory aside for the whole window
            window = min(self._settings.llm_window or _WINDOWS["ollama"], stated or window)
        provider = _provider(spec, window, self._settings.llm_timeout)
        return self._model(spec, provider, window, spec.is_small)

    def _model(self, spec: ModelSpec, provider: Provider, window: int, small: bool) -> LoadedModel:
        loop = asyncio.new_event_loop()
        threading.Thread(target=_run, args=(loop,), name="codecite-llm", daemon=True).start()
        settings = self._settings
        dialect = Dialect(
            settings.llm_temperature, settings.llm_effort, tool_choice=spec.provider != "ollama"
        )
        if spec.place.startswith("https://api.openai.com/"):  # spares a refusal
            dialect = replace(dialect, limit_name="max_completion_tokens")
        is_capped = "llm_max_tokens" in settings.model_fields_set
        model = LoadedModel(
            spec, provider, loop, window, settings.llm_max_tokens, small, dialect, is_capped
        )
        weakref.finalize(model, loop.call_soon_threadsafe, loop.stop).atexit = False
        return model


def check(spec: ModelSpec | None) -> str:
    """Which model would answer. Downloads nothing, and raises with the fix."""
    if spec is None:
        return "none: answers are extracts. `codecite setup` chooses a model"
    if spec.provider != "local":
        spec, _ = servers.describe(spec, strict=True)
        return f"{spec.name} at {spec.place}"
    if weights.on_disk(spec.model):
        return f"{spec.name}, on disk"
    return f"{spec.name}, to be downloaded on first use ({weights.offer(spec.model)[1]})"


def _run(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()


def _provider(spec: ModelSpec, window: int, timeout: float) -> Provider:
    if spec.provider == "anthropic":
        from codecite.llm.providers.anthropic import AnthropicProvider

        return AnthropicProvider(spec, window, timeout)
    if spec.provider == "ollama":
        from codecite.llm.providers.ollama import OllamaProvider

        return OllamaProvider(spec, window, timeout)
    from codecite.llm.providers.openai import OpenAIProvider

    return OpenAIProvider(spec, window, timeout)
