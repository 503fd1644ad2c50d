"""Chat messages in a form that no provider owns, and estimates of their size in tokens."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

CHARS_PER_TOKEN = 3  # cautious: code averages nearer to 4
MESSAGE_TOKENS = 8  # what a chat template adds around each message


class ToolSpec(NamedTuple):
    """A tool that a model may call."""

    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    content: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None
    """The call that this message is the result of."""


def tokens(text: str) -> int:
    """An estimate that errs high, since most servers' tokenizers are not at hand."""
    wide = len(text.encode(errors="replace")) - len(text)
    return math.ceil(len(text) / CHARS_PER_TOKEN + wide / 2)


def size(messages: Sequence[Message]) -> int:
    return sum(tokens(f"{m.content}{m.calls or ''}") + MESSAGE_TOKENS for m in messages)
