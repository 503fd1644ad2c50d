"""The conversation with a model: it calls tools in batches until it can write, within limits.

The loop is ours, since LlamaIndex's agents can neither number what a tool returns nor stop at a
count of tokens.
"""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from codecite.answer import prompt
from codecite.answer.builder import AnswerBuilder
from codecite.answer.prompt import Task
from codecite.answer.registry import CitationRegistry
from codecite.answer.tools import Toolbox, describe_call
from codecite.answer.validator import CitationValidator
from codecite.llm.failures import LLMError, PromptTooLong
from codecite.llm.messages import Message, ToolCall, ToolSpec, size
from codecite.llm.models import LoadedModel
from codecite.llm.session import LLMSession
from codecite.lookup.results import Result
from codecite.records import CUT_OFF, Event, Finding, Step
from codecite.store.snapshot import Snapshot

_FIRST_CODE = 10_000
"""Characters of the first hits that a model with tools sees as code. It gets the rest as an
outline, since each later call pays for the whole conversation again."""
_ROUND_TOKENS = 12_000  # for all results of one batch
_LEAST_RESULT_TOKENS = 300  # with fewer, a result would say nothing
_MOST_CALLS = 30  # of one batch; a model that asks for more is looping, and is told so
_PREAMBLE = 400
"""Characters held back while the model may still call a tool, so that "Let me read [2] first"
never becomes part of the answer."""


@dataclass(frozen=True, slots=True)
class Limits:
    rounds: int
    """Batches of tool calls."""
    tokens: int
    seconds: float
    rounds_advice: str
    """What a user can do to get more rounds."""


class Consultation:
    def __init__(
        self,
        model: LoadedModel,
        session: LLMSession,
        builder: AnswerBuilder,
        snapshots: Sequence[Snapshot],
    ) -> None:
        self.model = model
        self._session = session
        self._builder = builder
        self._registry = CitationRegistry(snapshots)
        self._messages: list[Message] = []
        self.validator = CitationValidator(self._registry, builder)
        self.findings: list[Finding] = []
        """The lists that the model's tools computed."""

    def one_pass(self, task: Task, evidence: Result) -> Iterator[Event]:
        """One call, on the given evidence alone."""
        self._messages = []
        yield from self._reply(task, evidence)

    def from_memory(self, task: Task) -> Iterator[Event]:
        """One call with no sources. It is the only text that is shown without a citation."""
        yield from self.one_pass(task, Result())
        t = self._builder.t
        label = t("No sources were given: this is from the model's memory, and cites nothing.")
        yield self._builder.paragraph(f"*{label}*\n")
        yield self.validator.release()

    def research(
        self, task: Task, plain_task: Task, first: Result, toolbox: Toolbox, limits: Limits
    ) -> Iterator[Event]:
        """Let the model look for what the first hits lack, and then write.

        `plain_task` speaks of no tools. It is used if the window turns out too small for them.
        """
        evidence = replace(first, code_budget=_FIRST_CODE)
        deadline = time.monotonic() + limits.seconds
        try:
            for done in range(limits.rounds + 1):
                if reached := done and self._limit_reached(done, deadline, limits, toolbox.specs):
                    self._builder.warnings.append(f"The model stopped looking at {reached}")
                    self._messages.append(Message("user", prompt.template("last_round")))
                yield from self._reply(task, evidence, toolbox.specs, may_call=not reached)
                if not (calls := self._session.reply.calls):
                    return
                self._messages.append(self._session.reply.message)
                results = yield from self._run(calls, toolbox)
                evidence = Result.merged([*results, evidence])
                if self.validator.released:
                    self._messages.append(Message("user", prompt.template("go_on")))
        except PromptTooLong:
            self._builder.warnings.append("The model's window has no room for tools")
            yield from self.one_pass(plain_task, replace(evidence, code_budget=None))

    def _limit_reached(
        self, rounds: int, deadline: float, limits: Limits, tools: Sequence[ToolSpec]
    ) -> str:
        session, following = self._session, size(self._messages, tools)
        if rounds == limits.rounds:
            return f"its limit of steps. {limits.rounds_advice}"
        if session.prompt_tokens + session.completion_tokens + 2 * following > limits.tokens:
            return "its limit of tokens (CODECITE_DEEP_TOKENS)"
        if time.monotonic() > deadline:
            return "its limit of time (CODECITE_DEEP_SECONDS)"
        if self.model.room - following < 2 * _LEAST_RESULT_TOKENS:
            return "its limit of the model's window (CODECITE_LLM_WINDOW)"
        return ""

    def _run(
        self, calls: Sequence[ToolCall], toolbox: Toolbox
    ) -> Generator[Step, None, list[Result]]:
        """Every call gets a reply. What a small result leaves unused goes to those after it."""
        results = []
        free = self.model.room - size(self._messages, toolbox.specs) - _LEAST_RESULT_TOKENS
        room = min(_ROUND_TOKENS, free)
        for index, call in enumerate(calls):
            self._session.raise_if_cancelled()
            result = Result(note=f"Error: not run. A batch may have {_MOST_CALLS} calls")
            if index < _MOST_CALLS:
                yield Step(describe_call(call))
                result = toolbox.run(call)
            waiting = min(len(calls), _MOST_CALLS) - index - 1
            share = max(room - max(waiting, 0) * 2 * _LEAST_RESULT_TOKENS, _LEAST_RESULT_TOKENS)
            text = prompt.show(result, self._registry, share) or "Nothing was found."
            self._messages.append(Message("tool", text, call_id=call.id))
            room -= size(self._messages[-1:])
            self.findings += result.findings
            results.append(result)
        return results

    def _reply(
        self,
        task: Task,
        evidence: Result,
        tools: Sequence[ToolSpec] = (),
        *,
        may_call: bool = False,
    ) -> Iterator[Event]:
        """Stream one reply through the checks. Raises if the model failed before any was shown."""

        def messages(room: int) -> list[Message]:
            # A conversation that has outgrown the window starts again from the latest evidence.
            if not self._messages or size(self._messages) > room:
                share = room // 2 if may_call else room
                self._messages = prompt.opening(task, evidence, self._registry, share)
            return self._messages

        held, written, broken = "", 0, ""
        stream = self._session.stream(self.model, messages, tools=tools, may_call=may_call)
        try:
            with closing(stream) as items:
                for item in items:
                    if isinstance(item, Step):
                        yield item
                        continue
                    held, written = held + item, written + len(item)
                    if not may_call or written > _PREAMBLE:
                        yield from self.validator.feed(held)
                        held = ""
        except LLMError as failure:
            if not self.validator.released:
                raise
            broken, self._session.reply.calls = str(failure), ()
        if self._session.reply.calls and not self.validator.released:
            self.validator = CitationValidator(self._registry, self._builder)
            return
        yield from self.validator.feed(held)
        yield from self.validator.close()
        if cause := broken or self._session.reply.cut_off:
            self._builder.warnings.append(f"{CUT_OFF}: {cause}")
            if self.validator.released:
                yield self._builder.paragraph(self._builder.t("(The reply was cut off here.)"))
