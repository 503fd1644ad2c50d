"""Clients of Chroma, made so that they send no telemetry and read no `.env`."""

import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from codecite.errors import Unavailable

_ANSWER_SECONDS = 5.0
_WORK_SECONDS = 30.0
_importing = threading.Lock()


def import_chroma() -> Any:
    """Chroma reads `.env` in the current directory as it loads, and that may be indexed code."""
    from pydantic_settings import DotEnvSettingsSource

    with _importing:
        read = DotEnvSettingsSource._read_env_files
        DotEnvSettingsSource._read_env_files = lambda _: {}  # type: ignore[method-assign,assignment]
        try:
            import chromadb
        finally:
            DotEnvSettingsSource._read_env_files = read  # type: ignore[method-assign]
    chromadb.config.Settings.model_config["env_file"] = None
    return chromadb


def embedded(folder: Path) -> Any:
    chromadb = import_chroma()
    return chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))


def connect(url: str) -> Any:
    """A client of the Chroma server at `url`."""
    import httpx

    chromadb = import_chroma()
    try:
        parts = urlsplit(url)
        httpx.get(f"{url.rstrip('/')}/api/v2/heartbeat", timeout=_ANSWER_SECONDS).raise_for_status()
        secure = parts.scheme == "https"
        settings = chromadb.Settings(anonymized_telemetry=False)
        port = parts.port or (443 if secure else 80)
        client = chromadb.HttpClient(url, port, secure, settings=settings)
    except Exception as error:
        raise Unavailable(f"The Chroma server at {url} does not answer: {error}") from error
    client._server._session.timeout = _WORK_SECONDS  # it would wait for ever
    return client
