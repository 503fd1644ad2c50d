"""Cuts a reply, as it streams, into the units that can be checked: sentences and code blocks.

The units are the same however the reply was split into pieces.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from codecite.markup import CODE_SPAN

_FENCE = re.compile(
    r"(?P<indent>[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)(?P<fence>`{3,}(?=[^`]*$)|~{3,})(?P<info>.*)"
)
_MAY_OPEN = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(?:```|~~~)")
# A sentence keeps the citations that follow its full stop.
_TOKEN = re.compile(
    rf"{CODE_SPAN}|(?P<open>`+)"
    r"|(?P<end>(?:[.!?](?: ?\[[^\[\]]*\])* +|[。！？](?: ?\[[^\[\]]*\])*)(?=[^\s\[(]))"
)


@dataclass(slots=True)
class Block:
    indent: str
    fence: str
    info: str
    lines: list[str] = field(default_factory=list)


class Splitter:
    def __init__(self) -> None:
        self._pending = ""
        self._started = False
        self._in_line = False
        self._block: Block | None = None

    def feed(self, piece: str) -> Iterator[str | Block]:
        self._pending += piece.replace("\r", "")
        if not self._started:
            self._pending = self._pending.lstrip()
            self._started = bool(self._pending)
        *lines, self._pending = self._pending.split("\n")
        for line in lines:
            yield from self._line(line)
        if not self._block and (self._in_line or not _MAY_OPEN.match(self._pending)):
            *sentences, self._pending = _sentences(self._pending, whole=False)
            self._in_line |= bool(sentences)
            yield from sentences

    def close(self) -> Iterator[str | Block]:
        if self._pending.strip():
            yield from self._line(self._pending)
        if self._block:
            yield self._block

    def _line(self, line: str) -> Iterator[str | Block]:
        opened = None if self._in_line else _FENCE.match(line)
        self._in_line = False
        if self._block is None and opened:
            self._block = Block(" " * len(opened["indent"]), opened["fence"], opened["info"])
        elif self._block is None:
            *sentences, last = _sentences(line, whole=True)
            yield from (*sentences, f"{last}\n")
        elif (
            opened and opened["fence"].startswith(self._block.fence) and not _names(opened["info"])
        ):
            block, self._block = self._block, None
            yield block
            if opened["info"].strip():
                yield f"{opened['info'].strip()}\n"
        else:
            self._block.lines.append(line.removeprefix(self._block.indent))


def _names(info: str) -> bool:
    """Whether a fence names a language. One that ends a block may have a citation after it."""
    return info.strip()[:1].isalpha()


def _sentences(line: str, *, whole: bool) -> list[str]:
    sentences, start = [], 0
    for token in _TOKEN.finditer(line):
        if token["open"] and not whole:
            break
        if token["end"] and re.search(r"[^\W\d]", line[start : token.start()]):
            sentences.append(line[start : token.end()])
            start = token.end()
    return [*sentences, line[start:]]
