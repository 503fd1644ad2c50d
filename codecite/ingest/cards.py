"""The short text that is embedded for a chunk: names, path, doc summary and distinct words.

Each word is there once, so a card covers a long function, its comments and messages included, in a
fraction of the tokens.
"""

import hashlib
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from numpy.typing import NDArray

from codecite import words
from codecite.ingest.parsing import KINDS
from codecite.ingest.roles import purposes_of
from codecite.records import Symbol

CARD_WORDS = 96
_MINOR_CARD_WORDS = 48
_SUMMARY_WORDS = 24
_READ_CHARS = 2400
_WORD = re.compile(r"[^\W\d_]{2,}")
_UNTELLING = words.STOPWORDS | frozenset(
    """self cls def return none true false else elif import const let var func fn pub void int str
    null nil public private static final new std py src init""".split()  # noqa: SIM905
)


class Card(NamedTuple):
    text: str
    minor: bool
    """True outside the source and build files, where a cheaper vector will do."""

    @property
    def hash(self) -> int:
        """The id of the card's vector. It is 0 for an empty card, which gets none."""
        key = f"{self.minor:d}{self.text}".encode()
        digest = hashlib.blake2b(key, digest_size=8).digest()
        return int.from_bytes(digest, "little", signed=True) if self.text else 0


def cards_of(
    path: str, lines: list[str], symbols: Sequence[Symbol], chunks: NDArray[Any]
) -> list[Card]:
    (purpose,) = purposes_of([path])
    if purpose == "translation":
        return [Card("", True)] * len(chunks)
    place = words.words(" ".join(path.rpartition(".")[0].split("/")[-2:]) or path)
    minor = purpose not in ("source", "build")
    cards = []
    for start, end, index, kind in chunks[["start", "end", "symbol", "kind"]].tolist():
        symbol = symbols[index] if index >= 0 else None
        # The summary stands for a comment above the definition.
        first = max(start, symbol.line) if symbol and symbol.line <= end else start
        body = "\n".join(lines[first - 1 : end])[:_READ_CHARS]
        found = [] if KINDS[kind] == "output" else _words(place, symbol, start, body)
        cards.append(Card(" ".join(found[: _MINOR_CARD_WORDS if minor else CARD_WORDS]), minor))
    return cards


def _words(place: list[str], symbol: Symbol | None, start: int, body: str) -> list[str]:
    name = words.words(symbol.name) if symbol else []
    summary = []
    if symbol and start <= symbol.line:
        summary = words.words(symbol.doc.partition("\n\n")[0])[:_SUMMARY_WORDS]
    head = [*name, *(word for word in place if word not in _UNTELLING), *summary]
    seen = _UNTELLING.union(head)
    distinct = dict.fromkeys(chain.from_iterable(map(words.split, _WORD.findall(body))))
    rest = (word for word in distinct if word not in seen and word[1:])
    return [*head, *rest]
