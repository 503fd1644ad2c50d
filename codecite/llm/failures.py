"""Turns a model server's failure into a clear error with no secret, and says whether to retry."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from codecite.errors import Unavailable
from codecite.llm.spec import ModelSpec

_TOO_LONG = re.compile(
    r"(?i)context.{0,3}(length|size|window|limit)|too (long|large|many tokens)"
    r"|(maximum|exceeds?).{0,40}(length|tokens)|(prompt|input) (has|is|of) \d+ tokens"
)
_WINDOW = re.compile(
    r"(?i)(?:context (?:length|size|window)|n_ctx|tokens >|at most)\D{0,12}(\d{3,})"
)
# An error inside a stream that began with 200 has a name in place of a status.
_STATUS_BY_NAME = {
    "overloaded": 529,
    "rate_limit": 429,
    "api_error": 500,
    "server_error": 500,
    "context_length": 400,
    "invalid_request": 400,
}
_SHOWN_CHARACTERS = 300


class LLMError(Unavailable):
    """A call to a model failed."""

    def __init__(
        self, message: str, *, status: int = 0, wait: float | None = None, said: str = ""
    ) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait
        """Seconds after which to try again, at least. None when that would not help."""
        self.said = said
        """The server's own words, which may repeat a secret and so are never shown."""


class PromptTooLong(LLMError):
    def __init__(
        self, message: str, window: int | None, *, status: int = 0, said: str = ""
    ) -> None:
        super().__init__(message, status=status, said=said)
        self.window = window


class OutOfTime(LLMError):
    """The caller's deadline passed."""


class StreamError(Exception):
    """An error event that a client library passed on without raising."""

    def __init__(self, body: object) -> None:
        self.body = body


def explain(error: BaseException, spec: ModelSpec) -> LLMError:
    """One failure for the errors of every client library."""
    if isinstance(error, LLMError):
        return error
    status = _status(error)
    kinds = " ".join(type(cause).__name__ for cause in (error, error.__cause__))
    said = _message(error)
    shown = _without_secrets(said, spec)[:_SHOWN_CHARACTERS].rstrip(".")
    if status in (401, 403):  # the reply may quote part of the key
        fix = "Check CODECITE_LLM_API_KEY" if spec.key else "Set CODECITE_LLM_API_KEY"
        return LLMError(f"{spec.place} refused the key ({status}). {fix}", status=status)
    if status == 413 or (status in (400, 422) and _TOO_LONG.search(said)):
        window = _WINDOW.search(said)
        message = f"The prompt is too long for {spec.name}: {shown}. Set CODECITE_LLM_WINDOW"
        return PromptTooLong(message, int(window[1]) if window else None, status=status, said=said)
    if status >= 400:
        after = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
        wait = float(after) if re.fullmatch(r"\d+(\.\d+)?", after) else 0
        is_unpaid = "insufficient_quota" in str(getattr(error, "body", ""))
        passing = (status in (408, 429) or status >= 500) and not is_unpaid
        what = "is over its rate limit" if status == 429 and passing else "failed"
        message = f"{spec.name} {what} ({status}): {shown}"
        return LLMError(message, status=status, wait=wait if passing else None, said=said)
    if "Timeout" in kinds:
        return LLMError(f"{spec.name} timed out. CODECITE_LLM_TIMEOUT sets how long to wait")
    if "ConnectError" in kinds or isinstance(error, ConnectionError):
        return LLMError(f"Cannot connect to {spec.place}. Is the model server running there?")
    if re.search("Connection|Protocol|ReadError", kinds):
        return LLMError(f"{spec.place} closed the connection in mid-reply", wait=0)
    return LLMError(f"{spec.name} failed: {shown or type(error).__name__}")


def _status(error: BaseException) -> int:
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", 0)
    if status >= 400:
        return int(status)
    body = getattr(error, "body", None)
    if isinstance(body, dict) and isinstance(body.get("code"), int):
        return int(body["code"])
    return next((code for name, code in _STATUS_BY_NAME.items() if name in str(body)), 0)


def _message(error: BaseException) -> str:
    body = getattr(error, "body", None) or getattr(error, "error", None)
    while isinstance(body, dict | list) and body:
        if isinstance(body, list):  # Gemini wraps its error in a list
            body = body[0]
        else:
            body = body.get("message") or body.get("error") or body.get("detail")
    return " ".join(str(body or error).split())


def _without_secrets(text: str, spec: ModelSpec) -> str:
    parts = urlsplit(spec.url)
    in_query = [value for name, value in parse_qsl(parts.query) if name != "api-version"]
    for secret in (spec.key, parts.password, unquote(parts.password or ""), *in_query):
        text = text.replace(secret, "***") if secret else text
    return text
