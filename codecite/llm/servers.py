"""Asks a model server which models it has, and how long a prompt each takes."""

import dataclasses
from typing import Any

from codecite.errors import Unavailable
from codecite.llm.failures import LLMError, explain
from codecite.llm.spec import ModelSpec

_PROBE_SECONDS = 5
_LISTS = {"openai": "/models", "anthropic": "/v1/models?limit=1000", "ollama": "/api/tags"}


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
