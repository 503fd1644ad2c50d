"""Asks a model server which models it has, and the size of each one's context window."""

import dataclasses
import re
from typing import Any

from codecite.errors import Unavailable
from codecite.llm.failures import LLMError, explain
from codecite.llm.spec import ModelSpec

_PROBE_SECONDS = 5
_LISTS = {"openai": "/models", "anthropic": "/v1/models", "ollama": "/api/tags"}
_NO_SUCH_ROUTE = (404, 405, 501)
_WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_input_tokens")
_NAMES_SHOWN = 10


def describe(spec: ModelSpec, *, strict: bool) -> tuple[ModelSpec, int | None]:
    """The spec with its model named, and the window if the server states one.

    Many servers list no models, so unless `strict` that is a fault only if no model is named.
    """
    if spec.provider == "ollama" and not strict:
        return spec, _trained_window(spec)
    if spec.provider == "anthropic" and not strict:
        return spec, None
    try:
        listed = list_models(spec)
    except LLMError as failure:
        if not spec.model or (strict and failure.status not in _NO_SUCH_ROUTE):
            raise
        return spec, None
    names = ", ".join(list(listed)[:_NAMES_SHOWN]) or "none"
    if not spec.model:
        if len(listed) != 1:
            raise Unavailable(f"Choose a model with --llm openai:MODEL. {spec.place} has: {names}")
        spec = dataclasses.replace(spec, model=next(iter(listed)))
    entry = next((entry for name, entry in listed.items() if _is_named(spec, name)), None)
    # Azure lists its catalogue, and not the deployments that a request names.
    if strict and entry is None and not spec.is_azure:
        fix = f". Run `ollama pull {spec.model}`" if spec.provider == "ollama" else ""
        raise Unavailable(f"{spec.place} does not list {spec.model}. It has: {names}{fix}")
    windows = ((entry or {}).get(name) for name in _WINDOW_FIELDS)
    return spec, next((n for n in windows if isinstance(n, int) and n > 0), None)


def list_models(spec: ModelSpec, timeout: float = _PROBE_SECONDS) -> dict[str, dict[str, Any]]:
    """What the server says of each model, by the name that a request uses."""
    base = re.sub(r"/deployments/[^/]+$", "", spec.base)
    query = spec.query | ({"limit": "1000"} if spec.provider == "anthropic" else {})
    try:
        body = _json(spec, "GET", base + _LISTS[spec.provider], timeout, params=query)
        entries = body if isinstance(body, list) else body.get("data") or body.get("models") or []
        return {str(entry.get("id") or entry["name"]): entry for entry in entries}
    except (ValueError, LookupError, AttributeError, TypeError):
        raise LLMError(f"{spec.place} is not a model server. Check CODECITE_LLM_URL") from None


def _is_named(spec: ModelSpec, listed: str) -> bool:
    """Whether a listed model is the spec's, allowing for Gemini's prefix, a tag or a date."""
    wanted, listed = (name.lower().removeprefix("models/") for name in (spec.model, listed))
    if spec.provider == "ollama":
        return listed in (wanted, f"{wanted}:latest")
    alias = re.escape(re.sub(r"-(latest|0)$", "", wanted))
    routed = wanted.rpartition(":")[0]  # as in OpenRouter's `MODEL:nitro`
    return listed in (wanted, routed) or bool(
        re.fullmatch(rf"{alias}(-[\d-]{{8,}}|:latest)", listed)
    )


def _trained_window(spec: ModelSpec) -> int | None:
    """The context length of an Ollama model. Ollama silently cuts any longer prompt to it."""
    try:
        shown = _json(spec, "POST", f"{spec.base}/api/show", json={"model": spec.model})
        facts = shown["model_info"]
        return int(facts[f"{facts['general.architecture']}.context_length"])
    except (LLMError, ValueError, LookupError, TypeError):
        return None


def _json(
    spec: ModelSpec, method: str, url: str, timeout: float = _PROBE_SECONDS, **options: Any
) -> Any:
    import httpx

    headers = {"Authorization": f"Bearer {spec.key}", **spec.headers} if spec.key else {}
    if spec.provider == "anthropic":
        headers = {"x-api-key": spec.key, "anthropic-version": "2023-06-01"}
    try:
        response = httpx.request(method, url, headers=headers, timeout=timeout, **options)
        return response.raise_for_status().json()
    except httpx.HTTPError as error:
        raise explain(error, spec) from None
