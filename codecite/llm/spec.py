"""Parses `--llm` and the settings into a `ModelSpec`: provider, model, address and key."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from codecite.errors import BadInput
from codecite.settings import Settings

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_FORMS = "local, local:MODEL_OR_FOLDER, openai:MODEL, anthropic:MODEL, ollama:MODEL or none"
# A provider's usual address, and its own variables for another address and for the key.
SERVERS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "ollama": ("http://127.0.0.1:11434", "OLLAMA_HOST", None),
}
_HUB_NAME = re.compile(r"(\w+([.-]\w+)*/)?\w+([.-]\w+)*", re.ASCII)
_PARAMETERS = re.compile(r"(?i)(?<![\w.])(\d+(?:\.\d+)?)([mb])(?![a-z\d])")
# With fewer parameters, a model does not keep to a citation format. In this process the bar is
# higher, since a CPU takes minutes to read the prompt of a full answer.
_CAPABLE = 1e9
CAPABLE_EMBEDDED = 3e9
_LEAST_STATED = 2e7  # in `7B-Instruct-1M`, 1M is a window


@dataclass(frozen=True, slots=True)
class ModelSpec:
    provider: str
    model: str
    """Empty for the only model of the server at `url`."""
    url: str = field(default="", repr=False)
    key: str = field(default="", repr=False)

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}" if self.model else self.place

    @property
    def is_small(self) -> bool:
        """Whether the name states too few parameters for tools and for a free-form answer."""
        sizes = _PARAMETERS.findall(self.model)
        most = max((float(n) * (1e6 if unit in "mM" else 1e9) for n, unit in sizes), default=0)
        return _LEAST_STATED < most < (CAPABLE_EMBEDDED if self.provider == "local" else _CAPABLE)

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
    def is_azure(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        return "api-version" in self.query or host.endswith(".azure.com")

    @property
    def headers(self) -> dict[str, str]:
        """Azure reads a key from a header of its own."""
        return {"api-key": self.key} if self.key and self.is_azure else {}


def choose(llm: str | None, settings: Settings) -> ModelSpec | None:
    """The model that `llm`, or else the settings, name. None stands for no model."""
    given = (llm or settings.llm or "").strip() or ("openai" if settings.llm_url else "none")
    provider, colon, model = given.partition(":")
    if given == "none":
        return None
    if provider == "local" and (model or not colon):
        if model and not (_HUB_NAME.fullmatch(model) or Path(model).expanduser().is_dir()):
            raise BadInput(f"{model} is neither a folder nor the name of a model")
        return ModelSpec(provider, model or DEFAULT_MODEL)
    if provider not in SERVERS or not (model or (provider == "openai" and settings.llm_url)):
        raise BadInput(f"{given!r} names no LLM. Use {_FORMS}")

    usual_url, url_variable, key_variable = SERVERS[provider]
    url = _checked_url(
        settings.llm_url or os.environ.get(url_variable) or usual_url, provider, model
    )
    if deployment := re.search(r"/openai/deployments/([^/?]+)", url):
        model = model or unquote(deployment[1])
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


def _checked_url(url: str, provider: str, model: str) -> str:
    """The server's base address, from any of the forms in which providers show it."""
    url = _ollama_url(url.strip()) if provider == "ollama" else url.strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BadInput("The LLM's URL must look like http://HOST:PORT/v1")
    path = re.sub(r"/(chat/completions|responses|messages|api/chat)$", "", parts.path.rstrip("/"))
    if provider != "openai":
        path = path.removesuffix("/v1")
    elif path in ("", "/openai") and "api-version=" in parts.query and model:
        path = f"/openai/deployments/{quote(model)}"
    elif not path:
        path = "/openai/v1" if ModelSpec(provider, model, url).is_azure else "/v1"
    return parts._replace(path=path, fragment="").geturl()


def _ollama_url(host: str) -> str:
    """`OLLAMA_HOST` may leave out the scheme, the host or the port."""
    if "://" in host:
        return host
    address, slash, path = host.partition("/")
    if address.count(":") > 1 and "[" not in address:
        address = f"[{address}]"
    port = "" if re.search(r":\d+$", address) else ":11434"
    # An address that means "listen everywhere" cannot be connected to on every system.
    address = re.sub(r"^(0\.0\.0\.0|\[::\]|)(?=:\d+$)", "127.0.0.1", address + port)
    return f"http://{address}{slash}{path}"
