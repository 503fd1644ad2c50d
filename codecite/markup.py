"""Escapes untrusted text for Markdown, so that it cannot become a citation, a link or HTML."""

import re

from codecite.records import Span

CODE_SPAN = r"(?<![`\\])(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_ROLE = re.compile(r"(?::\w+)+:`[~.]*")  # reST's :class:`Name`
_WORD = re.compile(rf"{CODE_SPAN}_{{0,2}}|[^\s`]+|`")
_MARKUP = re.compile(r"[\[\]<>*\\]|://|^_|^[#|]|~~|&\w+;|^www\.")
_MARK = re.compile(
    rf"(?ms:^ *(?P<fence>`{{3,}})[^`\n]*$.*?^ *(?P=fence)$)|{CODE_SPAN}|(?<!\\)(?P<mark>\[\d+\])"
)


def visible(line: str) -> str:
    """One line, with whatever could end it or steer a terminal shown as an escape."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], line.removesuffix("\r"))


def code(text: str) -> str:
    ticks = _ticks_for(text, 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{visible(text)}{pad}{ticks}"


def fenced(lines: list[str], language: str = "", indent: str = "") -> str:
    ticks = _ticks_for("\n".join(lines), 3)
    return "".join(f"{indent}{line}\n" for line in (ticks + language, *map(visible, lines), ticks))


def prose(text: str) -> str:
    """A doc's sentence on one line. Any word that Markdown would act on becomes code."""

    def word(found: re.Match[str]) -> str:
        if found["code"]:
            return code(re.sub(r" <[^<>]*>$", "", found["code"].strip() or "."))
        if found[0] == "`":
            return "'"
        opening = "(" if found[0].startswith("(") and ")" not in found[0] else ""
        rest = found[0].removeprefix(opening)
        bare = rest.rstrip(".,;:" if "(" in rest else ".,;:)")
        marked = _MARKUP.search(bare)
        return opening + code(bare) + rest[len(bare) :] if marked else visible(found[0])

    # Code spans that touch would merge their backticks, and so change where code ends.
    pieces, end = [""], 0
    line = _ROLE.sub("`", " ".join(text.split()))
    for found in _WORD.finditer(line):
        piece = word(found)
        touches = pieces[-1].endswith("`") and piece.startswith("`")
        pieces += [line[end : found.start()] or " " * touches, piece]
        end = found.end()
    return "".join(pieces)


def without_marks(markdown: str, *, keep: bool) -> str:
    """`markdown` with each `[n]` outside code turned into code, or else dropped."""

    def replace(found: re.Match[str]) -> str:
        if not found["mark"]:
            return found[0]
        return f" {code(found[0])} " if keep else ""

    return _MARK.sub(replace, markdown)


def address(span: Span, *, with_repo: bool = False) -> str:
    last = f"-{span.end_line}" if span.end_line > span.start_line else ""
    return f"{f'{span.repo}:' if with_repo else ''}{span.path}:{span.start_line}{last}"


def _ticks_for(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
