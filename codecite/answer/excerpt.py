"""Picks the lines of a definition that bear on a question.

It goes by words, brackets and indentation, so it needs nothing for a new language.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from codecite import words

_COMMENT = re.compile(r"\s*(#(?!\s*(?:if|else|endif|define|include))|//|/\*|\*(?:\s|/|$))")
_STRING_START = re.compile(r"""\s*[rRuU]?("{3}|'{3})""")
_LITERAL = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?://|# ).*""")
_CLOSER = re.compile(r"\s*(?:[)\]}]+[;,]?|end|fi|done)\s*$")
_DECIDES = re.compile(r"\s*(return|raise|throw|yield)\b")
_LONGEST_STATEMENT = 5
_LONGEST_SIGNATURE = 30
_NAME_WEIGHT = 0.6  # a call to another definition of the extract shows how they connect
_WEAKEST = 0.3  # of the best line's score


class Relevance:
    """How much a text says about the question. A word that is all over the context says little."""

    def __init__(self, question: str, texts: Iterable[str]) -> None:
        wanted = words.stems(question)
        lines = [line for text in texts for line in text.split("\n")]
        counts = Counter(term for line in lines for term in words.stems(line[:500]) & wanted)
        scale = math.log(len(lines) + 2)
        self._weights = {term: math.log(1 + len(lines) / n) / scale for term, n in counts.items()}

    def of(self, text: str, known: str = "") -> float:
        """The words of `known` count for less: the reader has seen them."""
        seen = words.stems(known)
        terms = sorted(words.stems(text[:2000]) & self._weights.keys())
        return sum(self._weights[term] * (0.4 if term in seen else 1) for term in terms)


def key_lines(
    lines: Sequence[str], head: int | None, score: Mapping[int, float], limit: int
) -> list[int]:
    """The indexes of about `limit` lines: the signature at `head`, and the best of the body."""
    signature = [] if head is None else _signature(lines, head)
    start = _after_docstring(lines, signature[-1] + 1) if signature else 0
    body = [i for i in range(start, len(lines)) if lines[i].strip()]
    if len(signature) > _LONGEST_STATEMENT:
        asked = sorted(signature[1:-1], key=lambda i: -score[i])[:2]
        signature = [signature[0], *(i for i in asked if score[i]), signature[-1]]
    if len(body) <= limit:
        return sorted({*signature, *body})

    best = max(score[i] for i in body)
    ranked = sorted((i for i in body if score[i] > best * _WEAKEST), key=lambda i: -score[i])
    opening = [i for i in body if not _COMMENT.match(lines[i])][: limit // 2]
    ending = [i for i in body if _DECIDES.match(lines[i])][-1:]
    chosen: set[int] = set()
    for index in [*ranked, *ending]:
        wider = chosen | _with_context(lines, body, index)
        if len(wider) <= limit or not chosen:
            chosen = wider
    for index in opening:
        if len(chosen) < limit // 2:
            chosen |= _with_context(lines, body, index)
    # A gap mark would take as much room as the one line that it hides.
    chosen |= {b for a, b, c in zip(body, body[1:], body[2:], strict=False) if {a, c} <= chosen}
    return sorted({*signature, *chosen})


def line_scores(
    lines: Sequence[str], relevance: Relevance, name: str, others: set[str]
) -> dict[int, float]:
    def score(line: str) -> float:
        value = relevance.of(line, known=name)
        if _COMMENT.match(line):
            return value * 0.8
        calls = others.intersection(re.findall(r"\b(\w+)\(", line[:500]))
        return (value + _NAME_WEIGHT * bool(calls)) * (1.2 if _DECIDES.match(line) else 1)

    return {index: score(line) for index, line in enumerate(lines)}


def numbered(lines: Sequence[str], chosen: Sequence[int], first_line: int) -> list[str]:
    """The chosen lines with their numbers, and `...` where code is left out."""
    shown = {i: lines[i].rstrip().expandtabs(4) for i in chosen}
    margin = min(_indent(line) for line in shown.values())
    width = len(str(first_line + chosen[-1]))
    rows = []
    for index, following in zip(chosen, [*chosen[1:], len(lines)], strict=True):
        text = shown[index][margin:]
        rows.append(f"{first_line + index:>{width}}  {text[:157] + '...' if text[160:] else text}")
        hidden = [line for line in lines[index + 1 : following] if line.strip()]
        if not all(map(_CLOSER.match, hidden)):
            rows.append(f"{'':{width}}  {' ' * max(0, _indent(hidden[0]) - margin)}...")
    return rows


def _signature(lines: Sequence[str], head: int) -> list[int]:
    depth = 0
    for index in range(head, min(len(lines), head + _LONGEST_SIGNATURE)):
        depth += _opens(lines[index])
        if depth <= 0 or (depth == 1 and index == head and lines[index].rstrip().endswith("{")):
            return list(range(head, index + 1))
    return [head]


def _after_docstring(lines: Sequence[str], start: int) -> int:
    opened = _STRING_START.match(lines[start]) if start < len(lines) else None
    if not opened:
        return start
    rest = [lines[start][opened.end() :], *lines[start + 1 :]]
    return next((start + i + 1 for i, line in enumerate(rest) if opened[1] in line), len(lines))


def _with_context(lines: Sequence[str], body: list[int], index: int) -> set[int]:
    """A line with its statement, the conditions over it, and the start of what it governs."""
    at = first = last = body.index(index)

    def line(position: int) -> str:
        return lines[body[position]]

    if _COMMENT.match(line(at)):
        while first > max(0, at - 2) and _COMMENT.match(line(first - 1)):
            first -= 1
        while last < min(len(body) - 1, at + 3) and _COMMENT.match(line(last)):
            last += 1
    for _ in range(2):
        depth, most = _opens(line(last)), min(len(body) - 1, last + _LONGEST_STATEMENT - 1)
        while depth > 0 and last < most:
            last += 1
            depth += _opens(line(last))
        if last + 1 == len(body) or _indent(line(last + 1)) <= _indent(line(last)):
            break
        last += 1
    chosen = set(body[first : last + 1])
    indent, parents = _indent(line(first)), 0
    for position in range(first - 1, -1, -1):
        if parents < 2 and _indent(line(position)) < indent and not _COMMENT.match(line(position)):
            indent = _indent(line(position))
            # `):` ends a header that began further up, at the same depth.
            if line(position).lstrip().startswith((")", "]")):
                indent += 1
                continue
            chosen.add(body[position])
            parents += 1
    return chosen


def _opens(line: str) -> int:
    bare = _LITERAL.sub("", line[:500])
    return sum(map(bare.count, "([")) - sum(map(bare.count, ")]"))


def _indent(line: str) -> int:
    expanded = line[:200].expandtabs(4)
    return len(expanded) - len(expanded.lstrip())
