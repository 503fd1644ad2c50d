"""Finds `@param` tags in JSDoc, Javadoc or Doxygen comments that name no real parameter."""

import re
from collections.abc import Iterator

from codecite.graph.drift.records import Mismatch
from codecite.languages.table import LANGUAGES
from codecite.store.snapshot import Snapshot

_TAGS = {
    "javadoc": re.compile(  # also JSDoc, Doxygen, KDoc and Scaladoc
        r"^\W*[@\\]param(?:\[[a-z, ]+\])? +(?:\{[^{}]*\} +)?\[?(?P<name>[A-Za-z_]\w*)(?=[\s\]=]|$)"
        r'|<param name="(?P<xml>\w+)"'
    ),
    "phpdoc": re.compile(r"@param +[^\s$]* *&?(?:\.\.\.)?\$(?P<name>\w+)"),
}
# Parameters without names: destructured, gathered, or read from `arguments`.
_UNNAMED = re.compile(r"[(,]\s*[{\[]|\.\.\.|\barguments\b|\bfunc_get_args\b")


def scan_comments(snapshot: Snapshot, path: str) -> Iterator[Mismatch]:
    text = snapshot.text(path)
    if "param" not in text:
        return
    lines = snapshot.lines(path)
    tag = _TAGS[LANGUAGES[snapshot.file(path).language].doc_style]
    for symbol in snapshot.symbols(path):
        if symbol.kind not in ("function", "method") or symbol.line == symbol.start_line:
            continue
        above = lines[symbol.start_line - 1 : symbol.line - 1]
        body = "\n".join(lines[symbol.line - 1 : symbol.end_line])
        tags = [(n, tag.search(line[:400])) for n, line in enumerate(above, symbol.start_line)]
        named = [(number, found[found.lastgroup or 0]) for number, found in tags if found]
        if not named or _UNNAMED.search(body) or re.search("@(?:callback|typedef)", "".join(above)):
            continue
        known = {word.strip("_").lower() for word in re.findall(r"\w+", body)}
        for number, name in named:
            if name.strip("_").lower() not in known:
                message = f"Documents `{name}`, which is not a parameter."
                yield Mismatch(number, symbol.name, "docstring_parameter", message, [symbol.line])
