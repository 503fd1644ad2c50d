"""Searches the indexed text with a regular expression.

RE2 runs in linear time, so a pattern from a model that has read untrusted code cannot hang us.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import re2

from codecite.errors import BadInput
from codecite.lookup.results import Excerpt, Observation, Result
from codecite.lookup.scope import FileScope, RepoFile, product_first
from codecite.markup import code
from codecite.records import Span

_FEW_MATCHES = 8  # up to this many come with context unasked, which often saves a read
_UNASKED_CONTEXT = 3
_MOST_CONTEXT = 40
_LONGEST_LINE = 400  # characters; a match in a longer line, such as minified data, is only counted
_BESIDE_PRODUCT = 900  # characters for matches in docs and tests, when the product has some
_MOST_FILES_NAMED = 12
_MOST_WORDS_NAMED = 3  # of a pattern that matched nothing, where an answer cites it
_ROW_OVERHEAD = 40  # characters around a run of lines: its numbers, and the definition's name

Matches = dict[RepoFile, list[int]]


def grep(scope: FileScope, pattern: str, path: str, context: int | None, budget: int) -> Result:
    """The matching lines that fit in `budget` characters, the product's own code first."""
    files = scope.matching(path)
    matches = _matches(files, _compile(pattern, ignore_case=pattern == pattern.lower()))
    if not matches:
        return Result(observations=(_nothing(scope, files, pattern, path),))
    total = sum(map(len, matches.values()))
    if context is None:
        context = _UNASKED_CONTEXT if total <= _FEW_MATCHES else 0
    context = min(max(context, 0), _MOST_CONTEXT)
    shown = _choose(matches, context, budget)
    excerpts = tuple(
        Excerpt.of(file.snapshot, _spans(file, shown[file], context))
        for file in matches
        if shown.get(file)
    )
    left = {file: len(lines) - len(shown.get(file, ())) for file, lines in matches.items()}
    return Result(excerpts, note=_left_out({f: n for f, n in left.items() if n}, total))


def _compile(pattern: str, *, ignore_case: bool) -> Any:
    if not pattern:
        raise BadInput("The pattern is empty")
    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = not ignore_case
    try:
        return re2.compile(f"(?m){pattern}".encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise BadInput(f"Bad regular expression (RE2 has no look-around): {cause}") from None


def _matches(files: Sequence[RepoFile], regex: Any) -> Matches:
    found: Matches = {}
    for file in sorted(files, key=lambda file: product_first(file.path)):
        text = file.snapshot.text(file.path).replace("\r\n", "\n").encode()
        if regex.search(text):
            lines = enumerate(text.removesuffix(b"\n").split(b"\n"), 1)
            if numbers := [number for number, line in lines if regex.search(line)]:
                found[file] = numbers
    return found


def _choose(matches: Matches, context: int, budget: int) -> Matches:
    """The matches that fit. Files take turns, so that one with many does not hide the others."""
    queue = sorted(
        (product_first(file.path), turn, order, number, file)
        for order, (file, numbers) in enumerate(matches.items())
        for turn, number in enumerate(numbers)
    )
    shown: Matches = {}
    paid: set[tuple[RepoFile, int]] = set()
    in_product = not queue[0][0]
    for role, *_, number, file in queue:
        lines = file.snapshot.lines(file.path)
        if role and in_product:
            budget, in_product = min(budget, _BESIDE_PRODUCT), False
        if len(lines[number - 1]) > _LONGEST_LINE:
            continue
        around = range(max(number - context, 1), min(number + context, len(lines)) + 1)
        new = [n for n in around if (file, n) not in paid]
        budget -= sum(len(lines[n - 1]) + 1 for n in new) + _ROW_OVERHEAD
        budget -= 0 if file in shown else len(file.path)
        if budget < 0 and shown:
            break
        paid.update((file, n) for n in new)
        shown.setdefault(file, []).append(number)
    return shown


def _spans(file: RepoFile, numbers: list[int], context: int) -> list[Span]:
    """Each run of lines, named for the definition that its first match is in."""
    snapshot, path = file
    last = len(snapshot.lines(path))
    wanted = {n + step for n in numbers for step in range(-context, context + 1)}
    in_file = sorted(n for n in wanted if 1 <= n <= last)
    spans = []
    for _, pairs in groupby(enumerate(in_file), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        around = snapshot.enclosing(path, next(n for n in numbers if n >= run[0]))
        span = snapshot.span(path, run[0], run[-1])
        spans.append(replace(span, symbol=around.name if around else None))
    return spans


def _left_out(counts: dict[RepoFile, int], total: int) -> str:
    if not counts:
        return ""
    named = [f"{file.path} ({count})" for file, count in counts.items()][:_MOST_FILES_NAMED]
    more = f" and {len(counts) - len(named)} more files" if len(counts) > len(named) else ""
    return f"{sum(counts.values())} of {total} matches are not shown: {', '.join(named)}{more}"


def _nothing(scope: FileScope, files: list[RepoFile], pattern: str, path: str) -> Observation:
    where = f" in {code(path)}" if path else ""
    text = f"No line of the {len(files):,} files{where} matches {code(pattern)}."
    if near := _matches(scope.matching(), _compile(pattern, ignore_case=True)):
        paths = ", ".join(file.path for file in list(near)[:_MOST_FILES_NAMED])
        text += f" In any letter case and any folder, it is in: {paths}"
    elif skipped := sum(len(snapshot.skipped) for snapshot in scope.snapshots):
        text += f" {skipped:,} skipped files, such as binary and generated ones, were not searched."
    return Observation(f"no match for {_in_words(pattern)}{where}", text)


def _in_words(pattern: str) -> str:
    """For a reader: `a|\\bb\\b|c.*d` gives "`a`, `b` and more". Other patterns stay as they are."""
    flat = re.sub(r"\(\?i\)|\\b", "", pattern)
    # What stands in brackets is no alternative of the whole pattern.
    while (shorter := re.sub(r"\([^()]*\)|\[[^][]*]", "*", flat)) != flat:
        flat = shorter
    choices = flat.split("|")
    plain = [c.replace("\\", "") for c in choices if re.fullmatch(r"(?:[\w /:-]|\\\W)+", c)]
    shown = list(dict.fromkeys(plain))[:_MOST_WORDS_NAMED]
    if not shown:
        return code(pattern)
    return ", ".join(map(code, shown)) + (" and more" if len(shown) < len(choices) else "")
