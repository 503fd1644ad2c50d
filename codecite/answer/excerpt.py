"""Picks the lines of a definition that bear on a question.

It goes by words, brackets and indentation, so it needs nothing for a new language.
"""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate

from codecite import words

_COMMENT = re.compile(r"\s*(#(?!\s*(?:if|else|endif|define|include))|//|/\*|\*(?:\s|/|$))")
_STRING_START = re.compile(r"""\s*[rRuU]?("{3}|'{3})""")
_LITERAL = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?://|# ).*""")
_CLOSER = re.compile(r"\s*(?:[)\]}]+(?: (?:as|satisfies) \w+)?[;,]?|end|fi|done)\s*$")
_DECIDES = re.compile(r"\s*(return|raise|throw|yield) (?!(?:err|nil|None|null|undefined)\b)\w")
_LOGS = re.compile(
    r"\s*(?:self\.)?(?:log_\w+\(|[Ll]og(?:ger|ging)?\.(?i:debug|info|warn|print)|Log\(|console\.|assert\()"
)
_NOISE = re.compile(r"\s*(?:/\*\*|\*/?|\* @.*|//|#)?\s*$")
_CALL = re.compile(r"\b(\w+)\(")
_EMPTY = words.STOPWORDS | {
    "happen",
    "happens",
    "work",
    "works",
    "get",
    "gets",
    "use",
    "uses",
    "many",
}
_LONGEST_STATEMENT = 6
_LONGEST_SIGNATURE = 30
_LONGEST_TEXT = 4000
_NEARLY_ALL = 1.4  # times the limit; a body this short reads better whole than with gaps
# Factors on a line's score, and one bonus.
_SEEN = 0.5  # for a word that the reader has just seen, as in the function's name
_ASIDE = 0.7  # a comment, or a line that only logs
_SAME_TEXT = 0.3  # for each better line with the same text
_SAME_WORDS = 0.8  # for each better line that matches the same words of the question
_OUTCOME = 0.1  # added for a line that returns, raises or yields a value

_WIDTH = 92  # characters, at which prose is wrapped
_LONGEST_ROW = 160  # characters, at which a line of code is cut


class Relevance:
    """How much a text says about the question. A word that is all over the context says little."""

    def __init__(self, question: str, texts: Iterable[str]) -> None:
        asked = (w for w in words.IDENTIFIER.findall(question) if w.lower() not in _EMPTY)
        # Each word's whole term, with those of its parts.
        self._words = {terms[-1]: set(terms[:-1]) for terms in map(words.terms, asked) if terms}
        lines = [line for text in texts for line in text.split("\n")]
        counts = Counter(word for line in lines for word in self.matches(line))
        scale = math.log(len(lines) + 2)
        self._weights = {word: math.log(1 + len(lines) / n) / scale for word, n in counts.items()}

    def of(self, text: str, known: str = "") -> float:
        """The words of `known` count for less: the reader has seen them."""
        seen = self.matches(known)
        return sum(
            share * self._weights.get(word, 1) * (_SEEN if word in seen else 1)
            for word, share in self.matches(text).items()
        )

    def coverage(self, text: str) -> float:
        """The share of the question that `text` has words for."""
        return self.of(text) / (sum(self._weights.values()) or 1)

    def share_of(self, name: str) -> float:
        """The share of a name's parts that the question has."""
        parts = [words.stem(part) for part in words.words(name)]
        asked = set(self._words).union(*self._words.values())
        return sum(part in asked for part in parts) / (len(parts) or 1)

    def matches(self, text: str) -> dict[str, float]:
        found = words.stems(text[:_LONGEST_TEXT])
        shares = {
            word: 1 if word in found else len(parts & found) / (len(parts) + 1)
            for word, parts in self._words.items()
        }
        return {word: share for word, share in shares.items() if share}


def key_lines(
    lines: Sequence[str], head: int | None, score: Mapping[int, float], limit: int
) -> list[int]:
    """The indexes of about `limit` lines: the signature at `head`, and the best of the body."""
    signature = [] if head is None else _signature(lines, head)
    start = _after_docstring(lines, signature[-1] + 1) if signature else 0
    body = [i for i in range(start, len(lines)) if not _NOISE.match(lines[i])]
    if len(signature) > limit // 2:
        asked = sorted(signature[1:-1], key=lambda i: -score[i])[:2]
        signature = [signature[0], *(i for i in asked if score[i]), signature[-1]]

    while body[1:] and _COMMENT.match(lines[body[-1]]):  # it is about code that is not here
        body.pop()

    def cost(indexes: Iterable[int]) -> int:
        return sum(not _CLOSER.match(lines[i]) for i in indexes)

    if cost(body) <= limit * _NEARLY_ALL:
        return sorted({*signature, *body})
    ranked = sorted((i for i in body if score[i]), key=lambda i: -score[i])[: 4 * limit]
    chosen: set[int] = set()
    for index in [*ranked, *body[:limit]]:
        wider = chosen | _with_context(lines, body, index)
        wanted = score[index] or cost(wider) <= limit // 2
        if not chosen or (wanted and cost(wider) <= limit):
            chosen = wider
    # Close what was opened, and fill a gap of one line: its mark would take as much room.
    for before, index, after in zip(body, body[1:], [*body[2:], -1], strict=False):
        if before in chosen and (after in chosen or _CLOSER.match(lines[index])):
            chosen.add(index)
    return sorted({*signature, *chosen})


def best_paragraphs(lines: Sequence[str], scores: Mapping[int, float], limit: int) -> list[int]:
    """The best run of paragraphs that takes about `limit` rows."""
    filled = [i for i, line in enumerate(lines) if line.strip()]
    starts = [at for at, i in enumerate(filled) if at == 0 or filled[at - 1] < i - 1]

    def run(at: int) -> list[int]:
        rows = accumulate(len(lines[i]) // _WIDTH + 1 for i in filled[at : at + limit])
        most = at + max(1, sum(count <= limit for count in rows))
        return filled[at : max((n for n in (*starts, len(filled)) if at < n <= most), default=most)]

    def worth(indexes: list[int]) -> float:
        return sum(scores[i] * 0.8**n for n, i in enumerate(indexes))

    return filled if run(0) == filled else max(map(run, starts), key=worth)


def line_scores(
    lines: Sequence[str], relevance: Relevance, name: str, calls: Callable[[str], float]
) -> dict[int, float]:
    """Each line's score, by index. A line that repeats a better one counts less.

    `calls` gives the bonus for a call to a name.
    """

    def score(line: str) -> float:
        value = relevance.of(line, known=name)
        if _CLOSER.match(line):
            return 0
        if _COMMENT.match(line) or _LOGS.match(line):
            return value * _ASIDE
        called = _CALL.findall(_LITERAL.sub("", line[:_LONGEST_TEXT]))
        return value + max(map(calls, called), default=0) + _OUTCOME * bool(_DECIDES.match(line))

    scores = {index: score(line) for index, line in enumerate(lines)}
    seen: Counter[object] = Counter()
    for index in sorted(scores, key=lambda i: -scores[i]):
        text, matched = lines[index].strip(), frozenset(relevance.matches(lines[index]))
        scores[index] *= _SAME_TEXT ** seen[text] * _SAME_WORDS ** seen[matched]
        seen.update([text, matched] if matched else [text])
    return scores


def numbered(
    lines: Sequence[str], chosen: Sequence[int], first_line: int, *, wrap: bool = False
) -> list[str]:
    """The chosen lines with their numbers, and `...` where code is left out."""
    if not chosen:
        return []
    margin = min(_indent(lines[i]) for i in chosen)
    width = len(str(first_line + chosen[-1]))
    rows = []
    for index, following in zip(chosen, [*chosen[1:], len(lines)], strict=True):
        text = lines[index][:_LONGEST_TEXT].rstrip().expandtabs(4)[margin:]
        if wrap:
            head, *rest = textwrap.wrap(text, _WIDTH, max_lines=8, placeholder=" ...") or [""]
        else:
            head, rest = f"{text[: _LONGEST_ROW - 3]}..." if text[_LONGEST_ROW:] else text, []
        rows += [f"{first_line + index:>{width}}  {head}", *(f"{'':{width}}  {r}" for r in rest)]
        between = lines[index + 1 : following]
        if hidden := [
            line for line in between if not _NOISE.match(line) and not _CLOSER.match(line)
        ]:
            rows.append(f"{'':{width}}  {' ' * (_indent(hidden[0]) - margin)}...")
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
