"""Filling the budget with the definitions that score highest for their length.

Spans come best definition first. A definition is shown whole where it can be; one that is cut
gives several spans in line order, all with its `symbol`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from codecite.records import Span, Symbol
from codecite.retrieval.corpus import Corpus
from codecite.retrieval.cutting import comment_length, cost, cut_definition
from codecite.retrieval.query import SPAN_OVERHEAD

CONSIDERED = 60
"""The hits that packing chooses from. Those below hardly ever fit."""

# The characters that a hit may take grow with its probability, between these two.
_LEAST_ALLOWANCE = 2_800  # most functions fit whole; 1,800 gave more sources and no more evidence
_MOST_ALLOWANCE = 6_000
_ALLOWANCE_AT_CERTAINTY = 14_000
_MOST_OF_BUDGET = 0.6  # so that a small budget still holds a second definition
_TINY_BUDGET = 1_800  # but this much is not worth sharing
_SPAN_PENALTY = 1_000  # characters: one more source costs the reader this much attention
_LONG_COMMENT = 500  # characters: a longer comment above a definition is left out
_SMALL_CLASS = 1_200  # characters: a class or object up to this size is shown whole
_PINNED_SHARE = 0.7  # of the budget; ranking keeps the rest, for what else the question asks
_LEAST_ROOM = 300


@dataclass(frozen=True, slots=True)
class Hit:
    corpus: Corpus
    unit: int
    probability: float
    """That it is the definition which the question needs."""
    required: bool
    """The question names it, so it goes in before any other."""
    why: Mapping[str, float] | None = None


def pack(
    pinned: Sequence[Span], hits: Sequence[Hit], term_weights: Mapping[str, float], budget: int
) -> list[Span]:
    """`pinned` first, then as many hits as fit. `hits` come best first, and keep that order."""
    shown = _Shown(budget)
    opening = [part for span in pinned for part in shown.add_start(span)]

    def priority(rank: int) -> tuple[bool, float]:
        hit = hits[rank]
        size = min(hit.corpus.unit_chars[hit.unit], _allowance(hit, budget))
        return not (hit.required or rank == 0), -hit.probability / (size + _SPAN_PENALTY)

    packed: dict[int, list[Span]] = {}
    bodies = set()
    for rank in sorted(range(len(hits)), key=priority):
        hit, room = hits[rank], _allowance(hits[rank], budget)
        if not packed:
            room = min(room, shown.left)
        elif shown.left < _LEAST_ROOM:
            break
        elif min(hit.corpus.unit_chars[hit.unit], room) > shown.left + _LONG_COMMENT:
            continue
        definition = _definition(hit)
        if definition.text not in bodies:
            bodies.add(definition.text)
            if added := shown.add(cut_definition(definition, room, term_weights)):
                packed[rank] = added
    return opening + [span for rank in sorted(packed) for span in packed[rank]]


def fit_pinned(pinned: Sequence[Span], pointed_at: Sequence[Span], budget: int) -> list[Span]:
    """The pinned spans that fit whole, after any lines `pointed_at` that those leave out."""
    around = _Shown(int(min(_PINNED_SHARE * budget, budget - sum(map(cost, pointed_at)))))
    fitting = [part for span in pinned for part in around.add([span])]
    around.left = budget - sum(map(cost, fitting))
    return [part for span in pointed_at for part in around.add_start(span)] + fitting


def _allowance(hit: Hit, budget: int) -> int:
    earned = _ALLOWANCE_AT_CERTAINTY * hit.probability**0.5
    size = min(max(earned, _LEAST_ALLOWANCE), _MOST_ALLOWANCE)
    return int(min(size, max(_MOST_OF_BUDGET * budget, _TINY_BUDGET)))


def _definition(hit: Hit) -> Span:
    """All the lines of a hit, less a long comment above it."""
    corpus, snapshot = hit.corpus, hit.corpus.snapshot
    path = corpus.path(hit.unit)
    lines = snapshot.lines(path)
    start, end, index = corpus.layout.chunks[["start", "end", "symbol"]][hit.unit].tolist()
    symbol = snapshot.symbols(path)[index] if index >= 0 else None
    if symbol and symbol.kind != "section" and start <= symbol.line:
        if _is_small(symbol, lines) or not corpus.is_class[hit.unit]:
            end = max(end, symbol.end_line)
        comment = comment_length(lines[start - 1 : min(symbol.line, end)])
        if sum(map(len, lines[start - 1 : start - 1 + comment])) > _LONG_COMMENT:
            start += comment
    start, end = _widened(start, end, lines, snapshot.symbols(path))
    span = snapshot.span(path, start, end, symbol.name if symbol else None)
    return replace(span, why=hit.why)


def _widened(
    start: int, end: int, lines: Sequence[str], symbols: Sequence[Symbol]
) -> tuple[int, int]:
    """Take in the rest of a small object with methods, and the braces around a lone member."""
    touched = (s for s in symbols if s.line <= end and start <= s.end_line)
    small = [s for s in touched if s.kind == "variable" and _is_small(s, lines)]
    first = min([start, *(symbol.line for symbol in small)])
    last = max([end, *(symbol.end_line for symbol in small)])
    before, after = "".join(lines[first - 2 : first - 1]), "".join(lines[last : last + 1])
    is_alone = before.rstrip().endswith("{") and after.lstrip().startswith("}")
    return first - is_alone, last + is_alone


def _is_small(symbol: Symbol, lines: Sequence[str]) -> bool:
    return sum(map(len, lines[symbol.line - 1 : symbol.end_line])) <= _SMALL_CLASS


class _Shown:
    """The lines packed so far. No line is shown twice."""

    def __init__(self, budget: int) -> None:
        self.left = budget
        self._lines: dict[tuple[str, str | None, str], set[int]] = {}

    def add(self, spans: Iterable[Span]) -> list[Span]:
        """The new parts of `spans`, or nothing unless they all fit."""
        fresh = [part for span in spans for part in self._unseen(span)]
        if sum(map(cost, fresh)) > self.left:
            return []
        for span in fresh:
            self._of(span).update(range(span.start_line, span.end_line + 1))
            self.left -= cost(span)
        return fresh

    def add_start(self, span: Span) -> list[Span]:
        """The new parts of as many of the first lines of `span` as fit."""
        if cost(span) <= self.left:
            return self.add([span])
        fitting = span.text[: max(self.left - SPAN_OVERHEAD, 0)].count("\n")
        last = span.start_line + fitting - 1
        return self.add([span.part(span.start_line, last)]) if fitting else []

    def _of(self, span: Span) -> set[int]:
        return self._lines.setdefault((span.repo, span.commit, span.path), set())

    def _unseen(self, span: Span) -> list[Span]:
        seen = self._of(span)
        numbers = range(span.start_line, span.end_line + 1)
        if seen.isdisjoint(numbers):
            return [span]
        runs: list[list[int]] = []
        for number in numbers:
            if number not in seen and runs and runs[-1][1] == number - 1:
                runs[-1][1] = number
            elif number not in seen:
                runs.append([number, number])
        return [part for run in runs if (part := span.part(*run)).text.strip()]
