"""JSONL, JSON, YAML and CSV as people really save them, read into rows that know their line."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from codecite.errors import BadInput, NotFound
from codecite.textfile import decode, is_binary

_OTHER_NAMES = {
    "query": "question",
    "reference": "answer",
    "reference_answer": "answer",
    "expected_answer": "answer",
    "file": "files",
    "symbol": "symbols",
    "fact": "facts",
    "key_facts": "facts",
    "repository": "repo",
    "repositories": "repos",
}
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_DELIMITERS = ",;\t|"
_TITLE_LINES = 20  # how far down a sheet its header is looked for
_BETWEEN_OBJECTS = re.compile(r"(?:[\s\ufeff\[\],]|(?:#|//).*)*")
_FENCE = r"^(?P<fence>(?:`{3,}|~{3,})(?P<language> ?[\w-]*))[ \t,;]*$"
_QUOTED_CELL = r'(?:^|[,;\t|]) *"(?:[^"]|"")*"'  # a question may hold a fence of its own


class SuiteRow(dict[str, Any]):
    """A mapping, and the line on which it starts."""

    line = 1


def fields(row: dict[str, Any]) -> dict[str, Any]:
    """The values that are given, under their plain names: `Key Facts` becomes `facts`."""
    plain: dict[str, Any] = {}
    for key, value in row.items():
        if value is None or (isinstance(value, str) and not value.strip()):
            continue
        if (name := _field_name(key)) in plain:
            raise ValueError(f"`{name}` is given twice")
        plain[name] = value
    return plain


def read_text(path: Path, warnings: list[str]) -> str:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise NotFound(f"{path} does not exist") from None
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}") from None
    if is_binary(data):
        raise BadInput(f"{path} is not text. Save it as CSV, JSONL or YAML, in UTF-8")
    text, doubt = decode(data)
    if doubt:
        warnings.append(f"{path}: {doubt}")
    # Questions pasted from a web page hold no-break spaces, where YAML and JSON need plain ones.
    return io.StringIO(text, newline=None).read().replace("\xa0", " ")


def read_rows(path: Path, warnings: list[str]) -> list[Any]:
    """The values at the top of a file. Those that are mappings are `SuiteRow`s."""
    text = _inside_fences(read_text(path, warnings), path, warnings)
    suffix = path.suffix.lower()
    try:
        if suffix in (".yaml", ".yml"):
            return _yaml_values(text, path)
        if suffix in (".jsonl", ".ndjson", ".json"):
            return list(_json_values(text, path))
    except RecursionError:
        raise BadInput(f"{path} is nested too deeply") from None
    if suffix in _TABLE_SUFFIXES:
        return list(_csv_rows(text, path))
    raise BadInput(f"{path}: the name must end in .jsonl, .json, .yaml, .yml, .csv or .tsv")


def _inside_fences(text: str, path: Path, warnings: list[str]) -> str:
    """A suite that was copied from a chat or a README, without the Markdown around it.

    What is left out becomes blank lines, so that errors still name the right line.
    """
    is_table = path.suffix.lower() in _TABLE_SUFFIXES
    found = re.finditer(f"{_FENCE}|{_QUOTED_CELL}" if is_table else _FENCE, text, re.MULTILINE)
    fences = [match for match in found if match["fence"]]
    if not fences:
        return text
    edges = [0, *(edge for fence in fences for edge in fence.span()), len(text)]
    parts = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    opening_was_lost = len(fences) % 2 and parts[0].strip() and not fences[0]["language"].strip()
    for index in range(1 if opening_was_lost else 0, len(parts), 2):
        if outside := parts[index].strip():
            warnings.append(f"{path}: text outside its code fence is left out: {outside[:60]!r}")
        parts[index] = "\n" * parts[index].count("\n")
    return "".join(parts)


def _field_name(key: str) -> str:
    name = "_".join(re.findall(r"[^\W_]+", key.lower()))
    return _OTHER_NAMES.get(name, name)


def _json_values(text: str, path: Path) -> Iterator[Any]:
    """Objects one after another, in a list or not, so that pretty-printed JSON reads too."""
    decoder = json.JSONDecoder(object_pairs_hook=SuiteRow)
    position, line = 0, 1
    while gap := _BETWEEN_OBJECTS.match(text, position):
        line += gap.group().count("\n")
        if gap.end() == len(text):
            return
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise BadInput(f"{path}, line {line}: not valid JSON ({cause})") from None
        if not isinstance(value, SuiteRow):
            raise BadInput(f"{path}, line {line}: expected a JSON object")
        value.line = line
        line += text.count("\n", gap.end(), position)
        yield value


class _TextLoader(yaml.BaseLoader):
    """Keeps scalars as text, where YAML would turn `1.10` into 1.1 and `no` into false."""

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value in ("", "~", "null") else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        row = SuiteRow()
        row.line = node.start_mark.line + 1
        for key, value in node.value:
            if not isinstance(key.value, str) or key.value in row:
                problem = "this key is repeated or is not text; is a `-` missing?"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            row[key.value] = self.construct_object(value, deep=True)
        return row


def _yaml_values(text: str, path: Path) -> list[Any]:
    try:
        documents = [document for document in yaml.load_all(text, _TextLoader) if document]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{path}, line {line}: not valid YAML ({error.problem})") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise BadInput(f"{path}: not valid YAML ({error})") from None
    return [value for top in documents for value in (top if isinstance(top, list) else [top])]


def _csv_rows(text: str, path: Path) -> Iterator[SuiteRow]:
    lines = io.StringIO(text).readlines()
    above, delimiter, header = _csv_header(lines, path)
    if len(header) == 1:  # with one column, a comma is part of the question
        delimiter = "\0"
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True)
    line = above + 1
    try:
        for cells in reader:
            where = f"{path}, line {line}"
            if "".join(lines[line - 1 : above + reader.line_num]).count('"') % 2 and any(
                "\n" in cell for cell in cells
            ):
                raise BadInput(f"{where}: a quote is opened and never closed")
            if "".join(cells[len(header) :]).strip():
                raise BadInput(f"{where}: more cells than columns; quote those with {delimiter!r}")
            # A row with no letter or digit is blank, or a rule such as Markdown's `|---|---|`.
            if any(map(str.isalnum, "".join(cells))) and cells != header:
                row = SuiteRow(zip(header, cells, strict=False))
                row.line = line
                yield row
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{path}, line {line}: not valid CSV ({error})") from None


def _csv_header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The number of lines down to the header, the delimiter, and the header's cells."""
    for above, line in enumerate(lines[:_TITLE_LINES], 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            names = [name for name in map(_field_name, cells) if name]
            if "question" in names:
                if len(set(names)) < len(names):
                    raise BadInput(f"{path}, line {above}: two columns have the same name")
                return above, delimiter, cells
    raise BadInput(f"{path} has no header row with a column named `question`")
