"""Provider-neutral requests and replies, and estimates of their size in tokens."""

import json
import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    native: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """What a provider needs back in the next round, such as signed thinking. Only it reads this."""


@dataclass(frozen=True, slots=True)
class ChatRequest:
    messages: Sequence[Message]
    max_tokens: int
    tools: Sequence[ToolSpec] = ()
    may_call: bool = True


@dataclass(slots=True)
class Completion:
    """A model's reply, filled in as it streams."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    finish: str | None = None
    """`stop`, `length`, `filtered` or `refused`. None when the server gave no reason."""
    refusal: str = ""
    native: dict[str, Any] = field(default_factory=dict)
    prompt_tokens: int = 0
    cached_tokens: int = 0
    """The part of `prompt_tokens` that the server read from its prompt cache."""
    completion_tokens: int = 0

    @property
    def message(self) -> Message:
        """The reply as the next request must repeat it."""
        return Message("assistant", self.text, self.calls, native=self.native)

    @property
    def cut_off(self) -> str:
        """Why the text is incomplete. Empty when it is whole."""
        if self.finish == "length":
            return "it reached its limit of tokens. CODECITE_LLM_MAX_TOKENS raises that"
        if self.finish in ("filtered", "refused"):
            return "the provider's content filter stopped it"
        ends_well = self.calls or self.text.rstrip().endswith(tuple(".!?。！？]】`)"))
        return "" if self.finish or ends_well else "the server ended it early"

    def add_call(self, request: ChatRequest, name: str, arguments: object, id: str = "") -> str:
        """Record a tool call. Returns its id, which is `id` unless that is missing or taken."""
        earlier = [call for message in request.messages for call in message.calls]
        if not id or any(call.id == id for call in (*earlier, *self.calls)):
            id = secrets.token_hex(5)[:9]  # Mistral takes exactly nine letters and digits
        self.calls += (ToolCall(id, name, _as_arguments(arguments)),)
        return id


def _as_arguments(given: object) -> dict[str, Any]:
    """Broken JSON gives no arguments, so that the tool tells the model which ones it needs."""
    try:
        parsed = json.loads(given, strict=False) if isinstance(given, str) else given
    except ValueError:
        return {}
    return dict(parsed) if isinstance(parsed, Mapping) else {}


def tokens(text: str) -> int:
    """An estimate that errs high, since most servers' tokenizers are not at hand."""
    wide = len(text.encode(errors="replace")) - len(text)
    return math.ceil(len(text) / CHARS_PER_TOKEN + wide / 2)


def size(messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> int:
    """The estimated tokens of a prompt."""
    offer = sum(tokens(json.dumps(tool._asdict())) + MESSAGE_TOKENS for tool in tools)
    return offer + sum(
        tokens(f"{m.content}{m.calls or ''}{m.native.get('thinking', '')}") + MESSAGE_TOKENS
        for m in messages
    )
