"""A bare tool loop, with no retrieval and no checks. The eval's ripgrep baseline runs on it."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from codecite.answer import prompt
from codecite.answer.tools import Toolbox
from codecite.errors import Unavailable
from codecite.llm.messages import Message, size
from codecite.llm.models import LoadedModel
from codecite.llm.session import LLMSession, finish
from codecite.lookup.results import Result
from codecite.records import Answer, Usage

TextTool = Callable[..., str]
"""A function that a model may call. Its docstring is what the model is told."""


def run_agent(
    model: LoadedModel, system: str, question: str, tools: Sequence[TextTool], rounds: int
) -> Answer:
    """The model's last reply, as it wrote it, after at most `rounds` batches of tool calls."""
    if not model.has_tools:
        raise Unavailable(f"{model.spec.name} cannot call tools")
    started, session = time.monotonic(), LLMSession(threading.Event())
    toolbox = Toolbox([_giving_a_result(tool) for tool in tools])
    messages = [Message("system", system), Message("user", prompt.escape_prompt(question))]

    def conversation(room: int) -> list[Message]:
        if size(messages) > room:
            raise Unavailable(
                f"The conversation is too long for {model.spec.name}. Set CODECITE_LLM_WINDOW"
            )
        return messages

    for done in range(rounds + 1):
        if done == rounds:
            messages.append(Message("user", prompt.template("last_round")))
        reply = finish(
            session.whole(model, conversation, tools=toolbox.specs, may_call=done < rounds)
        )
        if not reply.calls:
            break
        messages.append(reply.message)
        messages += [
            Message("tool", prompt.escape_prompt(toolbox.run(call).note), call_id=call.id)
            for call in reply.calls
        ]
    usage = Usage(
        prompt_tokens=session.prompt_tokens,
        completion_tokens=session.completion_tokens,
        seconds=round(time.monotonic() - started, 3),
        model_calls=session.calls,
    )
    warnings = (f"The reply was cut off: {reply.cut_off}",) if reply.cut_off else ()
    return Answer(reply.text.strip(), "answered", model.spec.name, (), warnings, usage)


def _giving_a_result(tool: TextTool) -> Callable[..., Result]:
    @wraps(tool)
    def call(**arguments: Any) -> Result:
        return Result(note=tool(**arguments))

    return call
