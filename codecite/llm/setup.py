"""The steps of `codecite setup`: find the models at hand, try one, and save the choice."""

import os
import tempfile
import threading
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import tomlkit
from pydantic import SecretStr

from codecite.errors import CodeciteError
from codecite.llm.messages import Message, ToolSpec
from codecite.llm.models import ModelCache
from codecite.llm.servers import list_models
from codecite.llm.session import LLMSession
from codecite.llm.spec import SERVERS, ModelSpec, choose
from codecite.records import Step
from codecite.settings import Settings, config_path
from codecite.textfile import decode

# Where these listen unless told otherwise. Ollama is looked for at OLLAMA_HOST.
LOCAL_SERVERS = {
    "LM Studio": "http://127.0.0.1:1234/v1",
    "llama.cpp": "http://127.0.0.1:8080/v1",
    "vLLM": "http://127.0.0.1:8000/v1",
}
_PROBE_SECONDS = 1
_NOT_FOR_CHAT = ("embed", "rerank", "whisper", "tts", "dall-e", "moderation")

# The trial is about a made-up file, so none of the user's code is sent.
_QUESTION = "How many attempts does retry.py allow? Answer in one sentence."
_FILE = "MAX_ATTEMPTS = 47"
_READ = ToolSpec(
    "read",
    "Read a file.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """The values of the three settings that name a model."""

    llm: str
    url: str | None = None
    key: str | None = field(default=None, repr=False)

    def completed(self, settings: Settings) -> "ModelChoice":
        """This choice, with a folder made absolute and the saved key of the same server."""
        provider, _, model = self.llm.partition(":")
        if provider == "local" and model and Path(model).expanduser().is_dir():
            return ModelChoice(f"local:{Path(model).expanduser().resolve()}")
        is_same = (provider, self.url) == (_provider(settings), settings.llm_url)
        is_saved = not os.environ.get("CODECITE_LLM_API_KEY")
        if is_same and is_saved and settings.llm_api_key and not self.key:
            return replace(self, key=settings.llm_api_key.get_secret_value())
        return self

    @property
    def values(self) -> dict[str, str | None]:
        return {"llm": self.llm, "llm_url": self.url, "llm_api_key": self.key}

    def applied_to(self, settings: Settings) -> Settings:
        """The settings with this choice, and without the previous server's address and key."""
        key = self.key or os.environ.get("CODECITE_LLM_API_KEY")
        secret = SecretStr(key) if key else None
        return settings.model_copy(update={**self.values, "llm_api_key": secret})


@dataclass(frozen=True, slots=True)
class ModelTrial:
    model: str
    reply: str
    seconds: float
    warnings: tuple[str, ...]


def discover(settings: Settings) -> dict[str, ModelChoice]:
    """The servers on this machine and the keys in the environment, each under a description.

    No key is sent, and no hosted provider is contacted. Each choice still lacks its model's name.
    """
    local = {"Ollama": ModelChoice("ollama:")}
    local |= {name: ModelChoice("openai:", url) for name, url in LOCAL_SERVERS.items()}

    def probe(choice: ModelChoice) -> str | None:
        try:
            spec = _server(choice, settings)
            return spec.place if list_models(replace(spec, key=""), _PROBE_SECONDS) else None
        except CodeciteError:
            return None

    with ThreadPoolExecutor() as pool:
        places = list(pool.map(probe, local.values()))
    found = {
        f"{name} at {place}": choice
        for (name, choice), place in zip(local.items(), places, strict=True)
        if place
    }
    if settings.llm_url and _provider(settings) in SERVERS:
        current = ModelChoice(f"{_provider(settings)}:", settings.llm_url)
        if current not in found.values():
            found[f"{_server(current, settings).place}, from your settings"] = current
    for provider, (_, _, key_variable) in SERVERS.items():
        if key_variable and os.environ.get(key_variable):
            choice = ModelChoice(f"{provider}:")
            place = _server(choice, settings).place
            found[f"{place}, with the key in {key_variable}. Your code is sent there"] = choice
    return found


def chat_models(choice: ModelChoice, settings: Settings) -> list[str]:
    """The names that the choice's server lists, newest first where it gives dates."""
    listed = list_models(_server(choice, settings))
    names = sorted(listed, key=lambda name: str(listed[name].get("created", "")), reverse=True)
    return [name for name in names if not any(word in name.lower() for word in _NOT_FOR_CHAT)]


def try_model(choice: ModelChoice, settings: Settings) -> Generator[Step, None, ModelTrial | None]:
    """Ask one question, with a round of tools if the model gets them. Raises if it fails."""
    settings = choice.applied_to(settings)
    spec = choose(None, settings)
    if spec is None:
        return None
    session = LLMSession(threading.Event())
    model = yield from session.load(ModelCache(settings), spec)
    yield Step(f"Asking {model.spec.name} a question")
    started, warnings = time.monotonic(), []
    tools = [_READ] if model.has_tools else []
    asked = f"Read the file first. {_QUESTION}" if tools else f"retry.py:\n{_FILE}\n\n{_QUESTION}"
    messages = [Message("user", asked)]
    limit = 40 if model.small else None
    reply = yield from session.whole(model, lambda _: messages, tools=tools, max_tokens=limit)
    if reply.calls:
        messages += [reply.message, *(Message("tool", _FILE, call_id=c.id) for c in reply.calls)]
        reply = yield from session.whole(model, lambda _: messages, tools=tools, may_call=False)
    elif tools:
        warnings.append("It did not call the tool, so it may answer from the first search alone")
    if "47" not in reply.text and not warnings:
        warnings.append("Its answer is wrong: the file says 47. A larger model will serve better")
    if model.small:
        warnings.append("It is a small model: it only adds a sentence or two to the extract")
    seconds = round(time.monotonic() - started, 1)
    return ModelTrial(model.spec.name, reply.text.strip(), seconds, tuple(warnings))


def save(choice: ModelChoice) -> Path:
    """Write the choice to the settings file, and keep the rest of it, comments included."""
    path = config_path().resolve()
    document = tomlkit.parse(decode(path.read_bytes()).text if path.exists() else "")
    for name, value in choice.values.items():
        if value:
            document[name] = value
        else:
            document.pop(name, None)
    path.parent.mkdir(parents=True, exist_ok=True)
    # A temporary file is readable by its owner alone, as a file with a key must be.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=path.name, delete=False) as file:
        file.write(document.as_string().encode())
    if path.exists() and not choice.key:
        Path(file.name).chmod(path.stat().st_mode)
    Path(file.name).replace(path)
    return path


def overriding_variables(choice: ModelChoice) -> list[str]:
    """The variables that are set to something else, and win over the settings file."""
    saved = {f"CODECITE_{name.upper()}": value for name, value in choice.values.items()}
    if not choice.key:
        del saved["CODECITE_LLM_API_KEY"]
    return [name for name, value in saved.items() if os.environ.get(name) not in (None, "", value)]


def _provider(settings: Settings) -> str:
    return (settings.llm or "openai").partition(":")[0]


def _server(choice: ModelChoice, settings: Settings) -> ModelSpec:
    spec = choose(f"{choice.llm}any", choice.applied_to(settings))
    assert spec is not None
    return replace(spec, model="")
