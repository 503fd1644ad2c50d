"""Learns which request parameters a model accepts, from its server's error messages.

Models differ in which parameters they take, and a list of model names is out of date within weeks.
So the first request is the plainest one. If the server refuses it, as in "temperature is not
supported", the next request changes that one thing.
"""

import re
from dataclasses import dataclass, replace

from codecite.llm import text_tools
from codecite.llm.failures import LLMError
from codecite.llm.messages import ChatRequest, Message

# Servers refuse a request with 400 or 422. Some use 404 for a model on the wrong route, 402 for a
# limit above the credit left, and 500 or 501 when a chat template fails.
_REFUSALS = (400, 402, 404, 422, 500, 501)
_LEAST_LIMIT = 256  # tokens; a smaller number in a refusal is not the model's limit


@dataclass(frozen=True, slots=True)
class Dialect:
    temperature: float | None = None
    effort: str | None = None
    """How hard a reasoning model thinks. None, like no temperature, is the model's own default."""
    limit_name: str = "max_tokens"
    most_tokens: int | None = None
    """The longest reply that may be asked for."""
    responses_api: bool = False
    native_tools: bool = True
    tool_choice: bool = True
    """Whether tools can be listed and yet forbidden, which keeps the cached prompt valid."""
    system_role: bool = True
    user_after_tool: bool = True
    starts_thinking: bool = False
    """Whether replies begin inside a `<think>` that the chat template opened."""
    signed_thinking: bool = True
    """False for one request, when an earlier message changed and the signatures no longer hold."""
    omitted: frozenset[str] = frozenset()
    """The optional fields that the server does not take."""

    def fit(self, request: ChatRequest) -> ChatRequest:
        """The request in a form that this model takes."""
        if request.tools and not (self.native_tools and (request.may_call or self.tool_choice)):
            request = text_tools.as_text(request)
        messages: list[Message] = []
        for message in request.messages:
            if message.role == "system" and not self.system_role:
                message = replace(message, role="user")
            if not self.signed_thinking:
                message = replace(message, native={})
            joins = ("user",) if self.user_after_tool else ("user", "tool")
            # Many chat templates insist that the roles alternate.
            if message.role == "user" and messages and messages[-1].role in joins:
                joined = f"{messages[-1].content}\n\n{message.content}"
                messages[-1] = replace(messages[-1], content=joined)
            else:
                messages.append(message)
        limit = min(request.max_tokens, self.most_tokens or request.max_tokens)
        return replace(request, messages=messages, max_tokens=limit)

    def after(self, failure: LLMError, sent: ChatRequest) -> "Dialect | None":
        """The dialect to try after a refusal. None when the refusal suggests no change."""
        if failure.status not in _REFUSALS:
            return None

        def says(pattern: str) -> bool:
            return bool(re.search(pattern, failure.said, re.IGNORECASE))

        if not self.responses_api and says(r"v1/responses|responses api|not a chat model"):
            return replace(self, responses_api=True)
        if self.temperature is not None and says("temperature"):
            return replace(self, temperature=None)
        is_missing = says("passed back|missing")
        for name in ("stream_options", "cache_control", "encrypted_content", "reasoning_content"):
            if name not in self.omitted and says(name.replace("_", ".")) and not is_missing:
                return replace(self, omitted=self.omitted | {name})
        if self.signed_thinking and says("signature.{0,8}thinking|thinking.{0,40}modified"):
            return replace(self, signed_thinking=False)
        if self.effort and says("effort|think|reasoning|output_config"):
            return replace(self, effort=None)
        if says(r"max_?(\w+_)?tokens|maxOutputTokens") and not says("context.(length|size|limit)"):
            return self._after_limit(failure.said, sent.max_tokens)
        if self.user_after_tool and says("role .?user.? after role .?tool"):
            return replace(self, user_after_tool=False)
        if self.system_role and says(
            r"system.{0,20}(role|message|prompt)|role.{0,40}system|developer instruction|alternate"
        ):
            return replace(self, system_role=False)
        if sent.tools and not sent.may_call and says("tool.choice"):
            return replace(self, tool_choice=False)
        if sent.tools and says(r"\btool|function.?call|thought.signature|passed back"):
            return replace(self, native_tools=False)
        return None

    def _after_limit(self, said: str, asked: int) -> "Dialect | None":
        if self.limit_name == "max_tokens" and re.search("(?i)use .?max_completion_tokens", said):
            return replace(self, limit_name="max_completion_tokens")
        stated = [n for n in map(int, re.findall(r"\b\d+\b", said)) if _LEAST_LIMIT <= n < asked]
        most = max(stated, default=asked // 2)
        return replace(self, most_tokens=most) if most >= _LEAST_LIMIT else None
