"""Asks a model server what it has, and says what its failures mean without repeating a secret."""

import dataclasses
import re
from typing import Any
from urllib.parse import unquote, urlsplit

from codecite.errors import Unavailable
from codecite.llm.spec import ModelSpec

_PROBE_SECONDS = 5
_LISTS = {"openai": "/models", "anthropic": "/v1/models?limit=1000", "ollama": "/api/tags"}
_TOO_LONG = re.compile(
    r"(?i)context.{0,3}(length|size|window)|too (long|large|many tokens)"
    r"|(maximum|exceeds?).{0,40}(length|tokens)|(prompt|input) (has|is|of) \d+ tokens"
)
_WINDOW = re.compile(
    r"(?i)(?:context (?:length|size|window)|n_ctx|tokens >|at most)\D{0,12}(\d{3,})"
)


class LLMError(Unavailable):
    """A call to a model failed."""

    def __init__(self, message: str, *, status: int = 0, wait: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait
        """Seconds after which to try again, at least. None when that would not help."""


class PromptTooLong(LLMError):
    def __init__(self, message: str, window: int | None) -> None:
        super().__init__(message)
        self.window = window


def describe(spec: ModelSpec, *, strict: bool) -> tuple[ModelSpec, int | None]:
    """The spec with its model named, and the window if the server states one.

    Many servers list no models, so unless `strict` that is a fault only if no model is named.
    """
    if spec.model and not strict and spec.provider != "openai":
        return spec, None
    try:
        listed = _models(spec)
    except LLMError as failure:
        if not spec.model or (strict and failure.status not in (404, 405)):
            raise
        return spec, None
    names = ", ".join(list(listed)[:10]) or "none"
    if not spec.model:
        if len(listed) != 1:
            raise Unavailable(f"Choose a model with --llm openai:MODEL. {spec.place} has: {names}")
        spec = dataclasses.replace(spec, model=next(iter(listed)))
    # An alias is listed with its date or tag.
    known = any(name.startswith(spec.model.removesuffix("-latest")) for name in listed)
    if strict and not known:
        fix = f". Run `ollama pull {spec.model}`" if spec.provider == "ollama" else ""
        raise Unavailable(f"{spec.place} does not list {spec.model}. It has: {names}{fix}")
    entry = listed.get(spec.model, {})
    window = entry.get("max_model_len") or entry.get("context_length")
    return spec, window if isinstance(window, int) and window > 0 else None


def explain(error: BaseException, spec: ModelSpec) -> LLMError:
    """One failure for the errors of every client library."""
    if isinstance(error, LLMError):
        return error
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", 0)
    kinds = " ".join(type(cause).__name__ for cause in (error, error.__cause__))
    said = _without_secrets(_message(error), spec)
    if status in (401, 403):  # the reply may quote part of the key
        fix = "Check CODECITE_LLM_API_KEY" if spec.key else "Set CODECITE_LLM_API_KEY"
        return LLMError(f"{spec.place} refused the key ({status}). {fix}", status=status)
    if status == 413 or (status in (400, 422) and _TOO_LONG.search(said)):
        window = _WINDOW.search(said)
        message = f"The prompt is too long for {spec.name}: {said}. Set CODECITE_LLM_WINDOW"
        return PromptTooLong(message, int(window[1]) if window else None)
    if status >= 400:
        after = getattr(response, "headers", {}).get("retry-after", "")
        wait = float(after) if re.fullmatch(r"\d+(\.\d+)?", after) else 0
        passing = status in (408, 429) or status >= 500
        what = "is over its rate limit" if status == 429 else "failed"
        message = f"{spec.name} {what} ({status}): {said}"
        return LLMError(message, status=status, wait=wait if passing else None)
    if "Timeout" in kinds:
        return LLMError(f"{spec.name} timed out. CODECITE_LLM_TIMEOUT sets how long to wait")
    if "ConnectError" in kinds or isinstance(error, ConnectionError):
        return LLMError(f"Cannot connect to {spec.place}. Is the model server running there?")
    if re.search("Connection|Protocol|ReadError", kinds):
        return LLMError(f"{spec.place} closed the connection in mid-reply", wait=0)
    return LLMError(f"{spec.name} failed: {said or type(error).__name__}")


def _models(spec: ModelSpec) -> dict[str, dict[str, Any]]:
    import httpx

    headers = {"Authorization": f"Bearer {spec.key}"} if spec.key else {}
    if spec.provider == "anthropic":
        headers = {"x-api-key": spec.key, "anthropic-version": "2023-06-01"}
    try:
        url = spec.url + _LISTS[spec.provider]
        body = httpx.get(url, headers=headers, timeout=_PROBE_SECONDS).raise_for_status().json()
        entries = body.get("data") or body.get("models") or []
        return {str(entry.get("id") or entry["name"]): entry for entry in entries}
    except httpx.HTTPError as error:
        raise explain(error, spec) from None
    except (ValueError, LookupError, AttributeError, TypeError):
        raise LLMError(f"{spec.place} is not a model server. Check CODECITE_LLM_URL") from None


def _message(error: BaseException) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict):
        body = body.get("message") or body.get("error") or body.get("detail")
    return " ".join(str(body or error).split())


def _without_secrets(text: str, spec: ModelSpec) -> str:
    parts = urlsplit(spec.url)
    for secret in (spec.key, parts.password, unquote(parts.password or ""), parts.query):
        text = text.replace(secret, "***") if secret else text
    return text[:300].rstrip(".")
