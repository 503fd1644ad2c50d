"""Takes the code out of files that wrap it in something else: components and notebooks.

The result has each piece of code on the line where the file has it, and nothing on the other
lines, so that what a grammar finds in it can be cited from the file itself.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from codecite.languages.table import LANGUAGES


class _Fragment(NamedTuple):
    offset: int
    code: str


_BLOCK = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"""|<(script|style)\b(?:"[^"]{0,500}+"|'[^']{0,500}+'|[^<>"']){0,200}+>(.*?)(?:</\1\s*>|\Z)""",
    re.DOTALL,
)
_COMPONENT = re.compile(r"<([A-Z][\w.]*|[a-z]\w*(?:-\w+)+)(?=[\s/>])")
_VUE_EXPRESSION = re.compile(
    r"""\{\{((?:(?!\{\{).)*?)\}\}|\s(?:v-(?!slot)|[:@])[\w:.\[\]-]*+=(?:"([^"]*)"|'([^']*)')""",
    re.DOTALL,
)
_VUE_LOOP_VARIABLES = re.compile(r"^\s*(?:\w+|[({\[][^()]*[)}\]])\s+(?:in|of)\s")
_SVELTE_KEYWORD = re.compile(r"^\s*(?:[#:@/]\w+(?: if)?|\.\.\.)")
_SVELTE_DIRECTIVE = re.compile(r"\s(?:use|transition|in|out|animate):(\w+)")
# `$count` reads the store `count`. The other names with a `$` are Svelte's own.
_SVELTE_STORE = re.compile(
    r"""(?<![\w$'"/])\$(?!(?:state|derived|effect|props|bindable|inspect|host)\b)(?=[A-Za-z_])"""
)
_CELL_FIELD = re.compile(r'\s*"(cell_type|source)": ?(.*)')
_OTHER_KERNEL = re.compile(r'"kernelspec": ?\{[^{}]*"language": ?"(?![Pp]ython)')
_MAGIC = re.compile(r"^(\s*)(?:%(?:time|timeit) +|[%!].*)")


def code_of(language: str, data: bytes) -> bytes:
    """What the language's grammar should read. For most languages, that is `data` itself."""
    extract = _EXTRACTORS.get(LANGUAGES[language].embedded)
    return extract(data.decode()).encode(errors="replace") if extract else data


def _vue(text: str) -> str:
    pieces, markup = _scripts_and_tags(text)
    for found in _VUE_EXPRESSION.finditer(markup):
        group = found.lastindex or 0
        code = _VUE_LOOP_VARIABLES.sub(_line_ends, found.group(group))
        pieces.append(_Fragment(found.start(group), _statement(code)))
    return _laid_out(pieces, text)


def _svelte(text: str) -> str:
    pieces, markup = _scripts_and_tags(text)
    pieces += (_Fragment(m.start(1), _statement(m[1])) for m in _SVELTE_DIRECTIVE.finditer(markup))
    for offset, code in _in_braces(markup):
        if code.startswith(("#each", "#await")):  # what follows `as` or `then` is declared
            code = re.split(r"\s(?:as|then)\s", code)[0]
        pieces.append(_Fragment(offset, _statement(_SVELTE_KEYWORD.sub(_line_ends, code))))
    return _SVELTE_STORE.sub("", _laid_out(pieces, text))


def _scripts_and_tags(text: str) -> tuple[list[_Fragment], str]:
    """The scripts, the components that tags name, and the markup with all else blanked out."""
    pieces = [_Fragment(m.start(2), f"{m[2]};") for m in _BLOCK.finditer(text) if m[1] == "script"]
    markup = _BLOCK.sub(lambda found: " " * len(found.group()), text)
    for tag in _COMPONENT.finditer(markup):
        name = "".join(part[:1].upper() + part[1:] for part in tag[1].split("-"))
        pieces.append(_Fragment(tag.start(1), f"{name}();"))
    return pieces, markup


def _in_braces(markup: str) -> Iterator[_Fragment]:
    depth = start = 0
    for brace in re.finditer(r"[{}]", markup):
        if brace.group() == "{":
            start, depth = start if depth else brace.end(), depth + 1
        elif depth and not (depth := depth - 1):
            yield _Fragment(start, markup[start : brace.start()])


def _statement(expression: str) -> str:
    """In brackets, so that `{a: b}` stays an object. A handler may hold several statements."""
    return f"[{expression if '{' in expression else expression.replace(';', ',')}];"


def _line_ends(found: re.Match[str]) -> str:
    return "\n" * found.group().count("\n")


def _laid_out(pieces: list[_Fragment], text: str) -> str:
    parts, position, ahead = [], 0, 0  # `ahead`: the line ends written beyond `position`
    for offset, code in sorted(pieces):
        missing = text.count("\n", position, offset) - ahead
        if missing >= 0:  # else it lies inside the piece before
            parts.append("\n" * missing + code)
            position, ahead = offset, code.count("\n")
    return "".join(parts) + "\n" * (text.count("\n", position) - ahead)


def _notebook(text: str) -> str:
    """Jupyter writes each line of a cell as one line of JSON. Other layouts give no code."""
    if _OTHER_KERNEL.search(text):
        return "\n" * text.count("\n")
    lines = text.split("\n")
    code = [""] * len(lines)
    kinds: list[str] = []
    sources: list[dict[int, str]] = []
    in_source = False
    for row, line in enumerate(lines):
        if in_source := in_source and not line.lstrip().startswith("]"):
            sources[-1][row] = _json_line(line)
        elif (field := _CELL_FIELD.match(line)) and field[1] == "cell_type":
            kinds.append(_json_line(field[2]))
        elif field:
            in_source = field[2].strip() == "["
            sources.append({row: _json_line(field[2])} if field[2].startswith('"') else {})
    for kind, source in zip(kinds, sources, strict=False):
        first = next(iter(source.values()), "")
        if kind == "code" and not re.match(r"%%(?!time|capture)", first):
            for row, line in source.items():
                code[row] = _MAGIC.sub(r"\1", line)
    return "\n".join(code)


def _json_line(literal: str) -> str:
    try:
        line = json.loads(literal.strip().removesuffix(","))
    except (ValueError, RecursionError):
        return ""
    line = line.rstrip("\r\n") if isinstance(line, str) else ""
    return "" if "\n" in line else str(line)


_EXTRACTORS: dict[str, Callable[[str], str]] = {
    "vue": _vue,
    "svelte": _svelte,
    "notebook": _notebook,
}
