"""The failures that only a server has, and the one shape in which every failure is sent."""

import dataclasses
import json
import math
from collections.abc import Mapping
from typing import Any

from starlette.responses import JSONResponse

from codecite.errors import BadInput, CodeciteError


class Unauthorized(BadInput):
    code = "unauthorized"
    http_status = 401


class Forbidden(BadInput):
    code = "forbidden"
    http_status = 403


class TooLarge(BadInput):
    code = "too_large"
    http_status = 413


class TooMany(CodeciteError):
    code = "too_many"
    http_status = 429

    def __init__(self, message: str, wait: float) -> None:
        super().__init__(message)
        self.wait = wait


@dataclasses.dataclass(frozen=True, slots=True)
class Problem:
    code: str
    message: str


@dataclasses.dataclass(frozen=True, slots=True)
class Failure:
    error: Problem

    @classmethod
    def of(cls, error: CodeciteError) -> "Failure":
        return cls(Problem(error.code, str(error)))


def to_json(value: object) -> str:
    """The JSON that `--json` prints. Being ASCII, it survives any text that it quotes."""
    return json.dumps(value, default=dataclasses.asdict, separators=(",", ":"))


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return to_json(content).encode()


def error_response(error: CodeciteError) -> Json:
    headers: Mapping[str, str] = {}
    if isinstance(error, Unauthorized):
        headers = {"WWW-Authenticate": "Bearer"}
    elif isinstance(error, TooMany):
        headers = {"Retry-After": str(math.ceil(error.wait))}
    return Json(Failure.of(error), error.http_status, headers)
