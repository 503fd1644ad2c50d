"""Offers the operations of `lookup` to a model as tools, and runs its calls."""

from collections.abc import Callable, Sequence
from inspect import cleandoc
from typing import Any

from pydantic import TypeAdapter, ValidationError, validate_call

from codecite.errors import BadInput, Cancelled, CodeciteError
from codecite.llm.messages import ToolCall, ToolSpec
from codecite.lookup.results import Result
from codecite.markup import visible

_DOING = {
    "search": "Searching for",
    "grep": "Looking for the text",
    "definition": "Reading",
    "read": "Reading",
    "outline": "Outlining",
    "files": "Listing files",
    "refs": "Following the references of",
    "commits": "Searching the history",
    "commit": "Reading commit",
    "owners": "Finding the owners of",
    "diff": "Working out the changes",
}
_LONGEST_STEP = 200  # characters


class Toolbox:
    def __init__(self, tools: Sequence[Callable[..., Result]]) -> None:
        self._by_name = {tool.__name__: tool for tool in tools}
        self.specs = [_spec(tool) for tool in tools]

    def run(self, call: ToolCall) -> Result:
        """Run a call. If it fails, the result tells the model how to correct it."""
        given = {name: value for name, value in call.arguments.items() if value is not None}
        try:
            if call.name not in self._by_name:
                raise BadInput(f"There is no such tool. Use {', '.join(self._by_name)}")
            return validate_call(self._by_name[call.name])(**given)
        except ValidationError as error:
            cause = "; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())
        except Cancelled:
            raise
        except CodeciteError as error:
            cause = str(error)
        return Result(note=visible(f"Error: {' '.join(cause.split())}"))


def describe_call(call: ToolCall) -> str:
    """What a person is told while the call runs, such as "Reading src/tax.py 10-40"."""
    given = call.arguments
    texts = [value for value in given.values() if isinstance(value, str) and value]
    lines = [str(given[end]) for end in ("start_line", "end_line") if given.get(end)]
    doing = _DOING.get(call.name, f"Calling {call.name}")
    return visible(
        " ".join(filter(None, (doing, ", ".join(texts), "-".join(lines))))[:_LONGEST_STEP]
    )


def _spec(tool: Any) -> ToolSpec:
    """A tool's name, description and schema.

    The schema keeps only types and choices, since it costs tokens in every call.
    """
    schema = TypeAdapter(tool).json_schema()
    properties = {
        name: {key: value for key, value in field.items() if key in ("type", "enum")}
        for name, field in schema["properties"].items()
    }
    required = {"required": schema["required"]} if "required" in schema else {}
    description = " ".join(cleandoc(tool.__doc__ or "").split())
    return ToolSpec(
        tool.__name__, description, {"type": "object", "properties": properties} | required
    )
