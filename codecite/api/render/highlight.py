"""Syntax highlighting with Pygments, as lines of tokens that the page turns into elements."""

import re
import time
from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Token
from pygments.util import ClassNotFound

Line = list[tuple[str, str]]
"""The kind and the text of each token. The kind is a CSS class, or empty for plain text."""

# The first entry that contains a token's type gives its kind.
_KINDS = (
    (Token.Comment.Preproc, "macro"),
    (Token.Comment.PreprocFile, "string"),
    (Token.Comment, "comment"),
    (Token.String, "string"),
    (Token.Number, "number"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Builtin.Pseudo, "keyword"),
    (Token.Name.Tag, "keyword"),
    (Token.Name.Function, "title"),
    (Token.Name.Class, "title"),
    (Token.Name.Decorator, "title"),
    (Token.Generic.Heading, "title"),
    (Token.Generic.Subheading, "title"),
    (Token.Generic.Inserted, "string"),
    (Token.Generic.Deleted, "deleted"),
)
# Control and bidirectional characters can make a line read differently from how it runs.
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LONGEST_LINE = 2000  # Longer lines are minified code, which is slow to lex and to lay out.
_LEXING_SECONDS = 2  # Of CPU time. The rest of a huge file is shown without colours.


def highlight(text: str, language: str) -> list[Line]:
    """One entry for each line of `text`. `language` is a name, such as `go`, or a file's path."""
    shown = "".join(f"{_displayed(line)}\n" for line in text.split("\n"))
    lines: list[Line] = [[]]
    done = 0
    deadline = time.thread_time() + _LEXING_SECONDS
    for _, kind, token in _lexer(language).get_tokens_unprocessed(shown):
        # A few lexers drop or reorder text. What is shown must be the code, so stop there.
        if not shown.startswith(token, done) or time.thread_time() > deadline:
            break
        _append(lines, _css_class(kind), token)
        done += len(token)
    _append(lines, "", shown[done:])
    return lines[:-1]


def _displayed(line: str) -> str:
    cut = f"{line[:_LONGEST_LINE]}…" if len(line) > _LONGEST_LINE else line.removesuffix("\r")
    return _INVISIBLE.sub(lambda found: f"\\u{ord(found[0]):04x}", cut)


@lru_cache(256)
def _lexer(language: str) -> Lexer:
    for find in (get_lexer_by_name, get_lexer_for_filename):
        try:
            return find(language, startinline=True)  # PHP excerpts have no `<?php`.
        except ClassNotFound:
            continue
    return TextLexer()


@lru_cache(256)
def _css_class(kind: tuple[str, ...]) -> str:
    return next((name for parent, name in _KINDS if kind[: len(parent)] == parent), "")


def _append(lines: list[Line], kind: str, token: str) -> None:
    for index, piece in enumerate(token.split("\n")):
        if index:
            lines.append([])
        line = lines[-1]
        if line and line[-1][0] == kind:
            line[-1] = (kind, line[-1][1] + piece)
        elif piece:
            line.append((kind, piece))
