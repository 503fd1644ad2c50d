"""`--deep`: the model searches and reads before it answers, within limits.

The loop is ours, over LlamaIndex's tool calling, since its agents can neither number what a tool
returns nor stop at a count of tokens.
"""

import json
import time
from collections.abc import Generator
from dataclasses import replace
from typing import TYPE_CHECKING

from codecite.answer import prompt
from codecite.answer.draft import Draft
from codecite.errors import Cancelled, CodeciteError
from codecite.llm.failures import LLMError, OutOfTime, PromptTooLong
from codecite.llm.messages import Message, ToolCall, size, tokens
from codecite.llm.models import LoadedModel
from codecite.records import Context, Event, Finding, Span, Step
from codecite.retrieval.query import Query
from codecite.settings import Settings

if TYPE_CHECKING:
    from codecite.answer.tools import Tools

_CALLS_PER_STEP = 5
_RESULT_TOKENS = 5000
_LEAST_ROOM = 200  # tokens; with fewer, a tool's result would say nothing
ONE_PASS = "--deep needs a model that can call tools, so this answer is from one pass"


class Agent:
    def __init__(
        self, model: LoadedModel, tools: "Tools", draft: Draft, settings: Settings
    ) -> None:
        self._model = model
        self._tools = tools
        self._draft = draft
        self._settings = settings
        self._deadline = time.monotonic() + settings.deep_seconds
        self._messages: list[Message] = []
        self.spans: list[Span] = []
        """What the tools gave, latest first."""
        self.findings: list[Finding] = []

    def explore(self, query: Query, context: Context) -> Generator[Event, None, bool]:
        """Whether the model went on to answer. If not, one pass over what it found is due."""
        draft, steps = self._draft, self._settings.deep_steps
        system = f"{prompt.template('answer')}\n{prompt.template('deep', steps=steps)}"
        spans = context.spans if context.found else ()
        self._messages = prompt.build(
            system,
            query.text,
            spans,
            draft.ledger,
            self._limit // 2,
            query.history,
            context.findings,
        )
        try:
            for step in range(steps):
                if self._is_spent:
                    reached = "tokens (CODECITE_DEEP_TOKENS)"
                    break
                reply = yield from draft.calls.whole(
                    self._model, self._prompt, tools=self._tools.offered, deadline=self._deadline
                )
                if not reply.calls:
                    if not step:
                        draft.warnings.append(
                            "The model called no tool, so this answer is from one pass"
                        )
                    yield from draft.checker.feed(reply.text)
                    yield from draft.end_reply(self._model)
                    return True
                calls = reply.calls[:_CALLS_PER_STEP]
                self._messages.append(replace(reply.message, calls=calls))
                for call in calls:
                    yield Step(_described(call))
                    self._messages.append(Message("tool", self._run(call), call_id=call.id))
            else:
                reached = "steps (CODECITE_DEEP_STEPS)"
        except OutOfTime:
            reached = "time (CODECITE_DEEP_SECONDS)"
        except PromptTooLong:
            reached = "the model's window"
        except LLMError as failure:
            if failure.status not in (400, 422, 500, 501):
                raise
            draft.warnings.append(f"{ONE_PASS}. {failure}")
            return False
        draft.warnings.append(f"--deep stopped looking at its limit of {reached}")
        yield Step("Answering from what was found")
        return False

    @property
    def _limit(self) -> int:
        """The most tokens for one prompt."""
        return min(self._model.room, self._settings.deep_tokens) - self._tools.tokens

    def _prompt(self, _: int) -> list[Message]:
        if size(self._messages) > self._model.room - self._tools.tokens:
            raise PromptTooLong("The conversation has outgrown the window", None)
        return self._messages

    @property
    def _is_spent(self) -> bool:
        calls, following = self._draft.calls, size(self._messages)
        return (
            calls.prompt_tokens + calls.completion_tokens + following > self._settings.deep_tokens
        )

    def _run(self, call: ToolCall) -> str:
        self._draft.calls.raise_if_cancelled()
        if time.monotonic() > self._deadline:
            raise OutOfTime("The time is up")
        try:
            result = self._tools.run(call)
        except Cancelled:
            raise
        except CodeciteError as error:
            return prompt.escape_prompt(f"Error: {' '.join(str(error).split())}")
        self.spans[:0] = result.spans
        self.findings += result.findings
        free = self._limit - size(self._messages) - _LEAST_ROOM
        room = max(_LEAST_ROOM, min(_RESULT_TOKENS, free))
        ledger = self._draft.ledger
        lists = prompt.show_findings(result.findings, ledger, room // (2 if result.spans else 1))
        sources = prompt.show_sources(result.spans, ledger, room - tokens(lists))
        return "\n\n".join(filter(None, (lists, sources))) or "Nothing was found."


def _described(call: ToolCall) -> str:
    arguments = " ".join(json.dumps(value, ensure_ascii=False) for value in call.arguments.values())
    return f"{call.name} {arguments}".strip()[:200]
