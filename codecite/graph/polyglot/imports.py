"""Reads the text of one import statement, in each way that languages write them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from codecite.graph.facts import STAR

DEFAULT = "default"
REQUIRED = "#exports"  # what `require` gives: the value of `module.exports`, or else the module
PACKAGE = "*package"  # the binding that lists the namespaces that a file declares
_COMMENT = re.compile(r"/\*.*?\*/|(?<![:\w'\"])//[^\n]*", re.DOTALL)
_QUOTED = re.compile(r"""["'`<]([^"'`>\n]+)["'`>]""")
_RENAMING = re.compile(r"(?:type\s+)?([\w$]+)(?:(?:\s+as\s+|\s*:\s*)([\w$]+))?")
_SCRIPT_DEFAULT = re.compile(r"(?:import\s+(?:type\s+)?(?!type\b))?([\w$]+)\s*(?:,|=|from\b)")
_EXPORTS_DEFAULT = re.compile(r"export\s+default\b|(module)\.exports\s*=")
_DECLARED = re.compile(
    r"\s*(?:(?:async|abstract)\s+)?(?:function|class|interface)\b[\s*]*(?!extends\b)([\w$]+)?"
)
_CALLEE = re.compile(r"\s*([\w$.]*)\s*(?:<[^()]*>)?")
_ENDS_NAME = re.compile(r"[,;)]|$|(?:as|satisfies)\b")
_WRAPPER = re.compile(r"\b(?:with[A-Z]|wrap|memo|cache|debounce|throttle)\w*$")
_COMPONENT = re.compile(r"[A-Z]\w*[a-z]")
_MOST_WRAPPERS = 10  # real code has two or three, and each costs a pass over the text
_NAMESPACE = re.compile(r"\*\s*as\s+([\w$]+)")
_TYPE_IN_PACKAGE = re.compile(r"([a-z]\w*(?:/[a-z]\w*)*)/([A-Z]\w*)")
_ALIAS = re.compile(r"alias[\s(]+([A-Z][\w.]*)(?:\{([^}]*)\}|\s*,\s*as:\s*(\w+))?")
_PATH_TOKEN = re.compile(r"\w+|[{},*]")
_KEYWORDS = re.compile(
    r"^\s*(?:(?:pub(?:\s*\([^)]*\))?|global|import|using|use|static|function|const|package|mod|extern|crate(?=\s))\s+)+"
)


class Taken(NamedTuple):
    module: str
    """Empty where a file gives one of its own names another."""
    name: str = ""
    """Empty for the module itself, and `*` for all of its names."""
    alias: str = ""
    """What the importer calls it. Empty if it binds nothing."""


def read_import(style: str, text: str) -> list[Taken]:
    found = _READERS[style](_COMMENT.sub(" ", text))
    return [taken._replace(module=taken.module.replace(" ", "\t")) for taken in found]


def from_file(module: str, depth: int) -> str:
    """A Rust path that is written `depth` inline modules deep, as the file's top would write it."""
    if not depth:
        return module
    inner, count = re.subn(rf"^super\b(?:/super\b){{0,{depth - 1}}}/?", "", module)
    return (inner if inner.startswith("super") else f"self/{inner}".rstrip("/")) if count else inner


def holding_type(style: str, module: str) -> str:
    """For the module `a/b/C` of a static member or a variant, `a/b C`: the type is used too."""
    found = _TYPE_IN_PACKAGE.match(module) if style in ("dotted", "rust") else None
    return f"{found[1]} {found[2]}" if found else ""


def _script(text: str) -> Iterator[Taken]:
    if exporting := _EXPORTS_DEFAULT.match(text):
        if name := _default_name(text[exporting.end() :]):
            yield Taken("", name, DEFAULT)
            yield from [Taken("", name, REQUIRED)] if exporting[1] else ()
        return
    quoted = _QUOTED.search(text)
    module, head = (quoted.group(1), text[: quoted.start()]) if quoted else ("", text)
    if module:
        yield Taken(module)
    if whole := _NAMESPACE.search(head):
        yield Taken(module, "", whole.group(1))
    elif "*" in head:
        yield Taken(module, STAR)
    if first := _SCRIPT_DEFAULT.match(head):
        yield Taken(module, REQUIRED if "require" in head else DEFAULT, first.group(1))
    for name, alias in _RENAMING.findall(head.partition("{")[2].partition("}")[0]):
        if module or alias:
            yield Taken(module, name, alias or name)


def _default_name(expression: str) -> str:
    """What `export default` exports, through wrappers such as `memo(A)` and `connect(f)(A)`."""
    wrapper = ""
    for _ in range(_MOST_WRAPPERS):
        if declared := _DECLARED.match(expression):
            return declared[1] or ""
        if not (head := _CALLEE.match(expression)):
            break
        arguments = _last_arguments(expression[head.end() :])
        if arguments is None:
            # The result of `createStore(reducer)` is not the reducer.
            stands_for = not wrapper or _WRAPPER.search(wrapper) or _COMPONENT.match(head[1])
            is_whole = _ENDS_NAME.match(expression, head.end())
            return head[1].replace(".", " ") if stands_for and is_whole else ""
        wrapper, expression = head[1], arguments
    return ""


def _last_arguments(text: str) -> str | None:
    """For `(a)(b, c)`, the text from `b` on. None for no call, or an arrow function."""
    start, depth = None, 0
    for mark in re.finditer(r"\S", text):
        if not depth:
            if mark[0] in "=:":
                return None
            if mark[0] != "(":
                break
            start = mark.end()
        depth += (mark[0] == "(") - (mark[0] == ")")
    return None if start is None else text[start:]


def _elixir(text: str) -> Iterator[Taken]:
    """`alias A.B`, `alias A.B, as: C` and `alias A.{B, C}` give a module a short name."""
    if found := _ALIAS.match(text):
        module, group, alias = found.groups()
        names = [module + name for name in re.findall(r"[\w.]+", group)] if group else [module]
        for name in names:
            if (short := alias or name.rpartition(".")[2]) not in (name, ""):
                yield Taken("", name, short)


def _include(text: str) -> Iterator[Taken]:
    if returned := re.fullmatch(r"return\s+(\w+);?", text):  # a Lua module's table
        yield Taken("", returned[1], DEFAULT)
        return
    quoted = _QUOTED.search(text)
    path = quoted.group(1) if quoted else text.split()[-1]
    if "$" in text:  # as in `source "$(dirname "$0")/lib.sh"`
        path = text.rpartition("/")[2].strip("\"' \t\r\n")
    alias = re.match(r"(?:pub |const |local )+(\w+)\s*=", text)  # `local json = require "json"`
    yield Taken(path, "", alias.group(1)) if alias else Taken(path, STAR)


def _go(text: str) -> Iterator[Taken]:
    *alias, quoted = text.split()
    path = quoted.strip('"`')
    package = re.sub(r"[./]v\d+$", "", path).rpartition("/")[2].removeprefix("go-")
    yield Taken(path, STAR) if alias == ["."] else Taken(path, "", "".join(alias) or package)


def _paths(text: str) -> Iterator[tuple[list[str], str]]:
    """Each path of `a::{b, c::{d as e}}`, with its last part or its alias."""
    prefixes: list[list[str]] = [[]]
    path: list[str] = []
    for token in [*_PATH_TOKEN.findall(_KEYWORDS.sub("", text)), ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token not in ",}":
            path.append(token)
            continue
        elif path:
            alias = path.pop() if path[-2:-1] == ["as"] and path.pop(-2) else ""
            whole = prefixes[-1] + (path if path != ["self"] else [])
            if whole:
                yield whole, alias or whole[-1]
        if token == "}" and len(prefixes) > 1:
            prefixes.pop()
        path = []


def _rust(text: str) -> Iterator[Taken]:
    declares = re.search(r"\bmod\s", text)
    for (*module, name), alias in _paths(text):
        yield Taken(
            "/".join(["self"] if declares else module) or name,
            name if module or declares else "",
            alias,
        )


def _dotted(text: str) -> Iterator[Taken]:
    opens = re.match(r"package|(global )?using", text)
    alias, equals, aliased = text.partition("=")
    if equals:
        text, opens = f"{aliased} as {alias.split()[-1]}", None
    for parts, alias in _paths(text):
        *module, name = [*parts, STAR] if opens else parts
        yield Taken("/".join(module) or name, name, alias)


_READERS: dict[str, Callable[[str], Iterator[Taken]]] = {
    "script": _script,
    "include": _include,
    "elixir": _elixir,
    "go": _go,
    "rust": _rust,
    "dotted": _dotted,
}
