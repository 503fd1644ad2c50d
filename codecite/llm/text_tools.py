"""Tool calls as plain text, for models and servers that have no native ones.

Tools are described in the prompt, in the `<tool_call>` format that most open models were trained
on. Replies are read in the other common formats too, since a server may fail to parse them.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from codecite.llm.messages import ChatRequest, Message, ToolSpec

_OFFER = """\
You can call these tools:
{tools}

To call a tool, write this on a line of its own, once for each call, and then stop:
<tool_call>{{"name": "TOOL", "arguments": {{...}}}}</tool_call>
The results come in the next message. To answer, write no call."""
_NO_MORE = "No more tools can be called. Answer now."

_TAG = r"<(?:tool_calls?|tools|function_calls?|\|python_tag\|)>|\[TOOL_CALLS\]"
_FUNCTION = r"<function=([\w.-]+)>"
# Where a call may begin: a tag that is not quoted as code, or a line that opens a JSON object.
START = re.compile(
    rf"(?m)(?:^[ \t]*```\w*\s*)?(?P<tag>(?<!`)(?:{_TAG}|{_FUNCTION}))"
    r'|^[ \t]*(?:```\w*\s*)?(?:\[\s*)?\{\s*"(?:name|type|function|arguments)"'
)
# The end of a text that may yet grow into a START.
PARTIAL_START = re.compile(
    r"(?m)(?:^[ \t]*(?:`{1,3}\w{0,12}\s*)?(?:\[\s*)?(?:\{\s*(?:\"\w{0,9})?)?)?"
    r"(?:<[\w|=.-]{0,60}|\[[A-Z_]{0,10})?\Z"
)
_BETWEEN = re.compile(rf"(?:[\s,;]|```\w*|{_TAG}|</\w+>)*")
_XML_CALL = re.compile(rf"(?s){_FUNCTION}(.*?)(?:</function>|\Z)")
_XML_ARGUMENT = re.compile(r"(?s)<parameter=(\w+)>\n?(.*?)\n?</parameter>")
_NAMED_CALL = re.compile(r"(\w+)(?:\[ARGS\])?(?=\{)")  # Mistral: [TOOL_CALLS]read[ARGS]{...}
_LONGEST_PREAMBLE = 500  # characters; after more prose, untagged JSON is an answer's example

WrittenCall = tuple[str, object]
"""A tool's name and its arguments."""


def as_text(request: ChatRequest) -> ChatRequest:
    """The same conversation with its tools, calls and results written into the messages."""
    tools = "\n".join(json.dumps(tool._asdict(), ensure_ascii=False) for tool in request.tools)
    messages = list(request.messages)
    has_system = messages[0].role == "system"
    system = f"{messages.pop(0).content}\n\n" if has_system else ""
    names = {call.id: call.name for message in messages for call in message.calls}
    written = [Message("system", system + _OFFER.format(tools=tools))]
    for message in messages:
        if message.role == "tool":
            name = names.get(message.call_id or "", "the call")
            written.append(Message("user", f"Result of {name}:\n{message.content}"))
            continue
        calls = (
            json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False)
            for call in message.calls
        )
        lines = (message.content, *(f"<tool_call>{call}</tool_call>" for call in calls))
        written.append(Message(message.role, "\n".join(filter(None, lines))))
    if not request.may_call:
        written.append(Message("user", _NO_MORE))
    return replace(request, messages=written, tools=())


def parse(text: str, tools: Sequence[ToolSpec]) -> tuple[str, list[WrittenCall]]:
    """The prose before the first call, and the calls. What follows them is made up, so it goes."""
    names = {tool.name for tool in tools}
    for start in START.finditer(text):
        calls, end = _calls_from(text, start.start(), tools)
        offered = [name in names for name, _ in calls]
        if start["tag"]:
            is_call = any(offered) or not text[end:].strip()
        else:
            is_call = all(offered) and not text[end:].strip() and start.start() < _LONGEST_PREAMBLE
        if calls and is_call:
            return text[: start.start()], calls
    return text, []


def _calls_from(text: str, at: int, tools: Sequence[ToolSpec]) -> tuple[list[WrittenCall], int]:
    """The run of calls that begins at `at`, and where it ends."""
    calls: list[WrittenCall] = []
    while True:
        at = between.end() if (between := _BETWEEN.match(text, at)) else at
        if xml := _XML_CALL.match(text, at):
            calls.append((xml[1], _xml_arguments(xml[1], xml[2], tools)))
            at = xml.end()
            continue
        named = _NAMED_CALL.match(text, at)
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(
                text, named.end() if named else at
            )
        except (ValueError, RecursionError):
            # A call with broken JSON is still a call: the tool's error lets the model mend it.
            broken = re.compile(r'(?s)\{\s*"name":\s*"(\w+)".*?</tool_call>').match(text, at)
            if not broken:
                return calls, at
            value, end = {"name": broken[1]}, broken.end()
        found = [(named[1], value)] if named else _json_calls(value)
        if not found:
            return calls, at
        calls += found
        at = end


def _json_calls(value: Any) -> list[WrittenCall]:
    if isinstance(value, list):
        return [call for item in value for call in _json_calls(item)]
    if not isinstance(value, dict):
        return []
    if isinstance(value.get("function"), dict):
        return _json_calls(value["function"])
    name = value.get("name")
    return (
        [(name, value.get("arguments", value.get("parameters")))] if isinstance(name, str) else []
    )


def _xml_arguments(name: str, body: str, tools: Sequence[ToolSpec]) -> object:
    """Qwen3-Coder writes each argument as bare text, so the tool's schema gives its type."""
    schema: Any = next((t.parameters.get("properties", {}) for t in tools if t.name == name), {})
    arguments: dict[str, Any] = {}
    for key, value in _XML_ARGUMENT.findall(body):
        try:
            is_text = schema.get(key, {}).get("type") == "string"
            arguments[key] = value if is_text else json.loads(value)
        except ValueError:
            arguments[key] = value
    return arguments or body  # Llama 3.1 puts one JSON object here
