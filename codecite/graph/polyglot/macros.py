"""The names in the body of a C macro, which the grammar leaves as plain text."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?"""
    r"|\w++(?:\s*##\s*\w+)+|#+\s*\w+|\d[\w.]*|\.\.\."  # pasted names, quoted ones and numbers
    r"|(?P<accessor>(?:\.|->|::)\s*)?(?P<word>[A-Za-z_]\w*)(?P<call>[\s\\]*\()?",
    re.DOTALL,
)
_KEYWORDS = """break case char const continue default do double else enum extern float for goto if
    inline int long return short signed sizeof static struct switch typedef typeof union unsigned
    void volatile while __attribute__ __VA_ARGS__"""
_NO_NAMES = frozenset(_KEYWORDS.split())


class MacroName(NamedTuple):
    word: str
    row: int
    """Counted from the body's first line."""
    is_member: bool
    is_called: bool


def macro_names(body: str, parameters: Collection[str]) -> Iterator[MacroName]:
    row = position = 0
    for token in _TOKEN.finditer(body):
        if (word := token["word"]) and word not in _NO_NAMES and word not in parameters:
            row += body.count("\n", position, token.start("word"))
            position = token.start("word")
            yield MacroName(word, row, bool(token["accessor"]), bool(token["call"]))
