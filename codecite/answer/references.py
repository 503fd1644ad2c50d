"""Reads the citation marks that models write, such as `[2:40-44]` and `【2†L40-L44】`."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

_RANGE = r"L?\d{1,9}(?: ?[-–‑] ?L?\d{1,9})?"
_BEFORE_LINES = r":|†|, lines?"
_REFERENCE = rf"(?:[Ss]ources? |\^)?{_RANGE}(?:(?:{_BEFORE_LINES}) ?{_RANGE}|†[\w. /-]{{1,60}})?"
MARK = rf"\\?[\[【]{_REFERENCE}(?: ?[,;，] ?{_REFERENCE})*\\?[\]】]"
_LONGEST_RUN = 10  # sources in `[1-3]`; a longer run is a range of lines that lacks its source


class SourceReference(NamedTuple):
    number: int
    lines: tuple[int, int] | None


def references_in(written: str, numbers: Container[int]) -> Iterator[SourceReference]:
    """What a run of marks names. `numbers` are those of the sources that exist."""
    for mark in re.findall(MARK, written):
        with_lines = None
        for reference in re.findall(_REFERENCE, mark):
            sources, *rest = re.split(_BEFORE_LINES, reference, maxsplit=1)
            first, last = _bounds(sources)
            if rest and re.fullmatch(_RANGE, rest[0].strip()):
                with_lines = first
                yield SourceReference(first, _bounds(rest[0]))
            elif with_lines and (last > first or first not in numbers):
                yield SourceReference(with_lines, (first, last))  # the 50 of `[2:40-44, 50]`
            else:
                with_lines = None
                run = range(first, last + 1) if 0 <= last - first < _LONGEST_RUN else [first]
                yield from (SourceReference(number, None) for number in run)


def _bounds(written: str) -> tuple[int, int]:
    numbers = re.findall(r"\d+", written)
    return int(numbers[0]), int(numbers[-1])
