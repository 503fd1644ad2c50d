"""Filling the budget with the definitions that give the most evidence for their size."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from codecite import words
from codecite.records import Span
from codecite.retrieval.corpus import Corpus
from codecite.retrieval.query import SPAN_OVERHEAD
from codecite.store.snapshot import Snapshot

Lines = tuple[int, int]

_SHOWN_LINES = 42  # of a long function
_WHOLE_LINES = 50  # a function up to this long is not worth shortening
_OPENING_LINES = 10
_CLASS_HEAD_LINES = 8
_CLASS_WHOLE_LINES = 14
_LEADING_SHARE = 0.12  # a hit this likely is shown whole, if it takes under a quarter of the budget
_SIZE_EFFECT = 0.9
CONSIDERED = 90


@dataclass(frozen=True, slots=True)
class Hit:
    corpus: Corpus
    unit: int
    share: float
    """Its expected share of the evidence."""
    standing: float
    """Its place in the context: by its share, and by how much its file holds."""
    required: bool
    """The question names it, so it goes in before any other."""
    why: Mapping[str, float] | None = None


class _Shown:
    """The lines packed so far. No line is shown twice."""

    def __init__(self, budget: int) -> None:
        self.left = budget
        self._lines: dict[tuple[str, str | None, str], set[int]] = {}

    def add(self, spans: Iterable[Span], *, cut_to_fit: bool) -> list[Span]:
        """The new parts of `spans`, if they fit."""
        fresh = [part for span in spans for part in self._unseen(span)]
        if sum(map(_cost, fresh)) > self.left and not cut_to_fit:
            return []
        added = []
        for span in fresh:
            fitting = span.text[: max(self.left - SPAN_OVERHEAD, 0)].count("\n")
            if _cost(span) > self.left and not fitting:
                continue
            if _cost(span) > self.left:
                span = span.part(span.start_line, span.start_line + fitting - 1)
            self._of(span).update(range(span.start_line, span.end_line + 1))
            self.left -= _cost(span)
            added.append(span)
        return added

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


def pack(
    pinned: Sequence[Span], hits: Sequence[Hit], worth: Mapping[str, float], budget: int
) -> list[Span]:
    """`pinned` first, then hits, best first. `worth` is that of each term of the question."""
    shown = _Shown(budget)
    opening = shown.add(pinned, cut_to_fit=True)
    ranked = sorted(hits, key=lambda hit: (not hit.required, -hit.share))[:CONSIDERED]
    queue = sorted(ranked, key=lambda hit: (not (hit.required or hit is ranked[0]), -_value(hit)))
    packed: list[tuple[Hit, list[Span]]] = []
    bodies = set()
    for hit in queue:
        first = not packed
        if not first and _rough_cost(hit) > 1.3 * shown.left:
            continue
        spans = _spans(hit, worth, budget)
        body = "".join(span.text for span in spans)
        if body not in bodies and (added := shown.add(spans, cut_to_fit=first)):
            bodies.add(body)
            packed.append((hit, added))
    packed.sort(key=lambda entry: -entry[0].standing)
    return opening + [span for _, spans in packed for span in spans]


def _value(hit: Hit) -> float:
    return float(hit.share / _rough_cost(hit) ** _SIZE_EFFECT)


def _rough_cost(hit: Hit) -> float:
    """What showing it would cost, without reading its text."""
    corpus = hit.corpus
    lines, chars = corpus.unit_lines[hit.unit], corpus.unit_chars[hit.unit]
    if corpus.is_class[hit.unit]:
        return float(SPAN_OVERHEAD + max(chars / lines, 35) * _CLASS_HEAD_LINES)
    return float(SPAN_OVERHEAD + chars * min(_SHOWN_LINES / lines, 1))


def _spans(hit: Hit, worth: Mapping[str, float], budget: int) -> list[Span]:
    corpus, snapshot = hit.corpus, hit.corpus.snapshot
    path = corpus.path(hit.unit)
    start, end, index = corpus.layout.chunks[["start", "end", "symbol"]][hit.unit].tolist()
    symbol = snapshot.symbols(path)[index] if index >= 0 else None
    ranges = [(start, end)]
    leads = hit.required or hit.share > _LEADING_SHARE
    whole = leads and corpus.unit_chars[hit.unit] < budget / 4
    if symbol and corpus.is_class[hit.unit]:
        ranges = _class_lines(hit, snapshot.lines(path), symbol.line, symbol.end_line, worth, whole)
    elif symbol and symbol.kind != "section":
        ranges = [(start, max(end, symbol.end_line))]
        if symbol.end_line - symbol.line >= _WHOLE_LINES and not whole:
            ranges = _shortened(snapshot, path, ranges[0], symbol.line, worth)
    name = symbol.name if symbol else None
    return [replace(snapshot.span(path, *lines, name), why=hit.why) for lines in ranges]


def _class_lines(
    hit: Hit, lines: list[str], line: int, last: int, worth: Mapping[str, float], whole: bool
) -> list[Lines]:
    """Its head, and the lines of its own that match. Methods are hits by themselves."""
    corpus = hit.corpus
    pieces = corpus.pieces.members(np.array([hit.unit]))[1]
    own: list[Lines] = corpus.layout.chunks[["start", "end"]][pieces].tolist()
    start = own[0][0]
    if last - line < _CLASS_WHOLE_LINES:
        return [(start, last)]
    end = line + _CLASS_HEAD_LINES - 1
    while not lines[end - 1].strip():
        end += 1
    rest = [(max(first, end + 1), last) for first, last in own if whole and last > end]
    gains = {run: _matched(lines[run[0] - 1 : run[1]], worth) for run in rest}
    if not any(gains.values()):
        return [(start, end)]
    first, last = max(gains, key=gains.__getitem__)
    return [(start, last)] if first <= end + 2 else [(start, end), (first, last)]


def _matched(lines: list[str], worth: Mapping[str, float]) -> float:
    return sum(worth[term] for term in sorted(words.stems("\n".join(lines)) & worth.keys()))


def _shortened(
    snapshot: Snapshot, path: str, whole: Lines, line: int, worth: Mapping[str, float]
) -> list[Lines]:
    """The signature and opening lines, and the stretch of the rest that matches best."""
    start, end = whole
    lines = snapshot.lines(path)
    opening = line + _OPENING_LINES - 1
    width = _SHOWN_LINES - _OPENING_LINES
    matched = [words.stems(text[:300]) & worth.keys() for text in lines[opening:end]]
    # A word that is on every line tells nothing of where to look.
    spread = {term: sum(term in found for found in matched) for term in set().union(*matched)}
    gains = [sum(worth[term] / spread[term] for term in sorted(found)) for found in matched]
    windows = np.convolve(gains, np.hanning(width + 2)[1:-1] + 2, "valid")
    first = opening + 1 + int(np.argmax(windows))
    if first - opening <= 4:
        return [(start, first + width - 1)]
    return [(start, opening), (first, first + width - 1)]


def _cost(span: Span) -> int:
    return len(span.text) + 1 + SPAN_OVERHEAD
