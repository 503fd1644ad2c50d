"""Which model was chosen, where it is and with what key. Checked before any work starts."""

import os
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from codecite.errors import BadInput
from codecite.settings import Settings

DEFAULT_MODEL = "Qwen/Qwen2.5-Coder-1.5B-Instruct"
_FORMS = "local, local:MODEL_OR_FOLDER, openai:MODEL, anthropic:MODEL, ollama:MODEL or none"
# A provider's usual address, and its own variables for another address and for the key.
_SERVERS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "ollama": ("http://127.0.0.1:11434", "OLLAMA_HOST", None),
}


@dataclass(frozen=True, slots=True)
class ModelSpec:
    provider: str
    model: str
    """Empty for the only model of the server at `url`."""
    url: str = field(default="", repr=False)
    key: str = field(default="", repr=False)
    chosen: bool = field(default=True, compare=False)
    """False when this is merely the default."""

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}" if self.model else self.place

    @property
    def place(self) -> str:
        """The server's address, without the parts that may be secret."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def base(self) -> str:
        """The address that routes are added to."""
        return self.url.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        """What goes after every route, such as Azure's `api-version`."""
        return dict(parse_qsl(urlsplit(self.url).query))

    @property
    def headers(self) -> dict[str, str]:
        """Azure reads a key from a header of its own."""
        return {"api-key": self.key} if self.key and "api-version" in self.query else {}


def choose(llm: str | None, settings: Settings) -> ModelSpec | None:
    """The model that `llm`, or else the settings, name. None stands for no model."""
    given = (llm or settings.llm or "").strip()
    provider, colon, model = (given or ("openai" if settings.llm_url else "local")).partition(":")
    if given == "none":
        return None
    if provider == "local" and (model or not colon):
        return ModelSpec(provider, model or DEFAULT_MODEL, chosen=bool(given))
    if provider not in _SERVERS or not (model or (provider == "openai" and settings.llm_url)):
        raise BadInput(f"{given!r} names no LLM. Use {_FORMS}")

    usual_url, url_variable, key_variable = _SERVERS[provider]
    url = _checked_url(settings.llm_url or os.environ.get(url_variable) or usual_url, provider)
    key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else ""
    # A provider's own key must not travel to the server that codecite was pointed at.
    if not key and key_variable and not settings.llm_url:
        key = os.environ.get(key_variable, "")
        if not key and url == usual_url:
            raise BadInput(f"{given} needs a key: set CODECITE_LLM_API_KEY or {key_variable}")
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise BadInput("The LLM's key holds a line break or a character that is not ASCII")
    return ModelSpec(provider, model, url, key)


def _checked_url(url: str, provider: str) -> str:
    url = url.strip().rstrip("/").removesuffix("/chat/completions")
    if provider == "ollama" and "://" not in url:
        url = f"http://{url}" if ":" in url else f"http://{url}:11434"
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BadInput("The LLM's URL must look like http://HOST:PORT/v1")
    if provider == "openai":
        return url if parts.path else f"{url}/v1"
    return url.removesuffix("/v1")
