"""Parses the parameters and attributes of Sphinx, Epydoc, Google and NumPy docstrings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_NAME = r"[^\W\d]\w*"
_FIELD = re.compile(rf"\s*[:@](?:param|parameter|arg|argument) +(?:[^:]{{0,200}} )?({_NAME}) ?:")
_HEADING = re.compile(r"\s*(Args|Arguments|Parameters|Params|Attributes)(:?)\s*")
_GOOGLE = re.compile(rf"({_NAME}) ?(?:\(.{{0,300}}\) ?)?:(?:\s|$)")
_NUMPY = re.compile(rf"({_NAME}(?:, ?{_NAME})*)(?: ?:(?:\s|$)|$)")
_RULE = re.compile(r"\s*-{3,}\s*")
# These open a remark or a section, where someone has indented one among the entries.
_NOT_NAMES = re.compile(r"[A-Z][a-z]+|None|TODO|NOTE|FIXME|WARNING|IMPORTANT")


class DocumentedName(NamedTuple):
    name: str
    row: int
    """Counted from the docstring's first line, as 0."""
    text: str
    is_attribute: bool = False


def entries(docstring: str) -> Iterator[DocumentedName]:
    lines = docstring.replace("\r", "").expandtabs().split("\n")
    margin = min((_indent(line) for line in lines[1:] if line.strip()), default=0)
    lines[0] = " " * margin + lines[0].lstrip()
    in_doctest = False
    for row, line in enumerate(lines):
        in_doctest = bool(line.strip()) and (in_doctest or line.lstrip().startswith(">>>"))
        # What is indented further is an example too, with parameters of its own.
        if in_doctest or _indent(line) > margin:
            continue
        if field := _FIELD.match(line):
            yield DocumentedName(field[1], row, _item(lines, row))
        elif heading := _HEADING.fullmatch(line):
            for name, at in _section(lines, row, bool(heading[2])):
                if not _NOT_NAMES.fullmatch(name):
                    yield DocumentedName(name, at, _item(lines, at), heading[1] == "Attributes")


def _section(lines: list[str], heading: int, has_colon: bool) -> Iterator[tuple[str, int]]:
    rows = (row for row in range(heading + 1, len(lines)) if lines[row].strip())
    first = next(rows, None)
    if first is None:
        return
    if _RULE.fullmatch(lines[first]):
        level = _indent(lines[heading])
        for row in rows:
            ends = row + 1 < len(lines) and _RULE.fullmatch(lines[row + 1])
            if ends or _indent(lines[row]) < level:
                return
            if _indent(lines[row]) == level:
                if not (item := _NUMPY.match(lines[row].strip())):
                    continue
                if ":" in item[0] or _item(lines, row) != lines[row].strip():
                    yield from ((name.strip(), row) for name in item[1].split(","))
    elif has_colon and (level := _indent(lines[first])) > _indent(lines[heading]):
        for row in (first, *rows):
            if _indent(lines[row]) < level or _HEADING.fullmatch(lines[row]):
                return
            if re.fullmatch(r"\s*[A-Z]\w+(?: \w+)?:\s*", lines[row]):
                return
            if _indent(lines[row]) == level and (item := _GOOGLE.match(lines[row].strip())):
                yield item[1], row


def _item(lines: list[str], row: int) -> str:
    """An entry's line, with the lines that are indented under it."""
    end = row + 1
    while end < len(lines) and lines[end].strip() and _indent(lines[end]) > _indent(lines[row]):
        end += 1
    return " ".join(line.strip() for line in lines[row:end])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
