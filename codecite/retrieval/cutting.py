"""Cutting one definition down to a size, at the boundaries of its statements.

Statements are found by indentation and punctuation, not by parsing, so that any text can be cut:
a Makefile, a document, or a piece of a function in a language that has no grammar here.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from codecite import words
from codecite.records import Span
from codecite.retrieval.query import SPAN_OVERHEAD

Range = tuple[int, int]
"""Indexes of lines, the end excluded."""

_STATEMENT_CHARS = 600  # a larger statement may be cut between the statements inside it
_MOST_RUNS = 3  # a definition in more pieces than this is hard to read
_JOINING_BONUS = 2.0  # for a statement that lengthens a run, over one that starts another
_REACH = 8  # lines: a match makes the lines this near it worth showing too
_READ_CHARS = 300  # of one line; the rest of a longer one is data

# How unwelcome a cut before a line is, added to its indentation.
_MID_STATEMENT, _MID_COMMENT, _NEVER = 1_000, 2_000, 3_000
_COMMENT = re.compile(r"\s*(?://|/\*|\*(?:\s|/|$)|#(?:[\s#:]|$)|--\s|<!--)")
_DECORATOR = re.compile(r"\s*(?:@\w|#\[)")
_CLOSES = re.compile(r"\s*(?:[})\]]|end\b|fi\b|done\b|esac\b)(?!.*\b(?:else|catch|finally)\b)")
_CONTINUES = re.compile(r"\s*(?:[.?:+]|&&|\|\||and\b|or\b|\{\s*$)")
_UNFINISHED = re.compile(r"(?:[,(\[=+\\.]|&&|\|\|)\s*$")
_TRIPLE_QUOTE = re.compile(r"\"\"\"|'''")


def cut_definition(
    span: Span, size: int, term_weights: Mapping[str, float], keep: Collection[int] = ()
) -> list[Span]:
    """The parts of `span` that best match some search terms, in line order.

    A span that fits in `size` characters comes back whole. Otherwise the parts hold the signature,
    the statements at the line numbers in `keep`, and the statements nearest to the terms, which
    are those of `words.terms`. Each part costs its text and `SPAN_OVERHEAD`. The list is empty
    only where not one line fits.
    """
    if cost(span) <= size:
        return [span]
    lines = span.text.split("\n")
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
    head = comment_length(lines)
    largest = min(_STATEMENT_CHARS, (size - 2 * SPAN_OVERHEAD) // 2)
    levels = _levels(lines)
    blocks = [
        block
        for part in ((0, head), (head, len(lines)))
        for block in _statements(part, levels, offsets, largest)
    ]
    relevance = _relevance(lines, term_weights)
    values = [float(relevance[start:end].mean()) for start, end in blocks]
    wanted = [*sorted(line - span.start_line for line in keep), head]
    forced = [i for line in wanted for i, (start, end) in enumerate(blocks) if start <= line < end]
    sizes = [offsets[end] - offsets[start] for start, end in blocks]
    parts = []
    for first, last in _runs(_choose(values, sizes, forced, size)):
        filled = [n for n in range(blocks[first][0], blocks[last][1]) if lines[n].strip()]
        if filled:
            parts.append(span.part(span.start_line + filled[0], span.start_line + filled[-1]))
    return parts


def cost(span: Span) -> int:
    """The characters that a span takes from a budget."""
    return len(span.text) + 1 + SPAN_OVERHEAD


def comment_length(lines: Sequence[str]) -> int:
    """The number of comment lines above the first line of code; 0 where there is no code."""
    return next((n for n, line in enumerate(lines) if line.strip() and not _COMMENT.match(line)), 0)


def _levels(lines: Sequence[str]) -> list[int]:
    """For each line, how unwelcome a cut before it is."""
    levels, previous, in_string = [], "", False
    for whole in lines:
        line = whole[:_READ_CHARS].expandtabs(4)
        indent = len(line) - len(line.lstrip())
        if not line.strip() or (_CLOSES.match(line) and not in_string):
            levels.append(_NEVER)
        elif in_string or _COMMENT.match(previous) or _DECORATOR.match(previous):
            # Code is parted from its comment sooner than a comment is cut in two.
            levels.append(_MID_COMMENT + indent + (in_string or bool(_COMMENT.match(line))))
        elif _CONTINUES.match(line) or (_UNFINISHED.search(previous) and "}" not in previous[-3:]):
            levels.append(_MID_STATEMENT + indent)
        else:
            levels.append(indent)
        in_string ^= len(_TRIPLE_QUOTE.findall(line)) % 2 == 1
        previous = line
    return levels


def _statements(
    whole: Range, levels: Sequence[int], offsets: Sequence[int], largest: int
) -> Iterator[Range]:
    """Split at the most welcome cuts, and again inside each piece that is still too large."""
    stack = [whole] if whole[0] < whole[1] else []
    while stack:
        start, end = stack.pop()
        if end - start == 1 or offsets[end] - offsets[start] <= largest:
            yield start, end
            continue
        lowest = min(levels[start + 1 : end])
        cuts = [line for line in range(start + 1, end) if levels[line] == lowest]
        stack += reversed(list(pairwise([start, *cuts, end])))


def _relevance(lines: Sequence[str], term_weights: Mapping[str, float]) -> np.ndarray:
    """How much of the terms' weight lies on or near each line. Earlier lines win a tie."""
    matched = [words.stems(line[:_READ_CHARS]) & term_weights.keys() for line in lines]
    # A term that is on every line tells nothing about where to look.
    spread = {term: sum(term in found for found in matched) for term in set().union(*matched)}
    gains = [sum(term_weights[t] / spread[t] ** 0.5 for t in sorted(found)) for found in matched]
    kernel = np.exp(-np.abs(np.arange(-3 * _REACH, 3 * _REACH + 1)) / _REACH)
    near = np.convolve(gains, kernel)[3 * _REACH : -3 * _REACH]
    relevance: np.ndarray = near / max(near.max(), 1e-9) + 0.05 / (1 + np.arange(len(lines)) / 50)
    return relevance


def _choose(
    values: Sequence[float], sizes: Sequence[int], forced: Sequence[int], room: int
) -> list[int]:
    """Greedily, the blocks that fit: the forced ones, then the most valuable."""
    chosen: set[int] = set()
    runs = 0

    def added_runs(block: int) -> int:
        return 1 - (block - 1 in chosen) - (block + 1 in chosen)

    def fits(block: int) -> bool:
        return block not in chosen and sizes[block] + SPAN_OVERHEAD * added_runs(block) <= room

    by_value = sorted(range(len(values)), key=lambda block: -values[block])
    while True:
        block = next(filter(fits, forced), None)
        if block is None:
            beside = {b + step for b in chosen for step in (-1, 1) if 0 <= b + step < len(values)}
            options = [(values[b] * _JOINING_BONUS, -b) for b in beside if fits(b)]
            if runs < _MOST_RUNS and (apart := next(filter(fits, by_value), None)) is not None:
                options.append((values[apart], -apart))
            if not options:
                return sorted(chosen)
            block = -max(options)[1]
        room -= sizes[block] + SPAN_OVERHEAD * added_runs(block)
        runs += added_runs(block)
        chosen.add(block)


def _runs(blocks: Sequence[int]) -> list[Range]:
    """The first and last of each stretch of consecutive numbers."""
    runs: list[Range] = []
    for block in blocks:
        if runs and runs[-1][1] == block - 1:
            runs[-1] = (runs[-1][0], block)
        else:
            runs.append((block, block))
    return runs
