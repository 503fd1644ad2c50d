"""English for the programming terms of a Chinese question, so that it finds English code."""

import re
from functools import cache
from itertools import groupby
from pathlib import Path

_RUNS = re.compile(r"[\u3400-\u9fff]+|[A-Za-z_][\w.]*+", re.ASCII)
_LONGEST_TERM = 8
_LONGEST_QUESTION = 4000


def translate(text: str, *, first_sense: bool = False) -> str:
    """The English of each term, in order, with the question's own Latin words in their places.

    A word that the glossary lacks stays as it is, so that the search can tell when the code lacks
    it too. The result is empty where nothing was translated.
    """
    glossary = _glossary()
    english: list[str] = []
    translated = False
    for run in _RUNS.findall(text[:_LONGEST_QUESTION]):
        if run.isascii():
            english.append(run)
        for term in () if run.isascii() else _terms(run):
            if term in glossary:
                english += glossary[term][: 1 if first_sense else None]
                translated |= bool(glossary[term])
            elif len(term) > 1 and not first_sense:
                english.append(term)
    return " ".join(dict.fromkeys(english)) if translated else ""


def _terms(run: str) -> list[str]:
    """The split that covers most of `run` with the fewest terms. Chinese writes no spaces."""
    glossary = _glossary()
    # For each position, the best score of what follows it, and where its first piece ends.
    best = [(0.0, len(run))] * (len(run) + 1)
    for start in reversed(range(len(run))):
        ends = range(start + 1, min(start + _LONGEST_TERM, len(run)) + 1)
        options = [(best[e][0] + e - start - 0.6, e) for e in ends if run[start:e] in glossary]
        best[start] = max([(best[start + 1][0], start + 1), *options])
    pieces, start = [], 0
    while start < len(run):
        pieces.append(run[start : best[start][1]])
        start = best[start][1]
    runs = groupby(pieces, glossary.__contains__)
    return [term for known, some in runs for term in (some if known else ["".join(some)])]


@cache
def _glossary() -> dict[str, list[str]]:
    glossary: dict[str, list[str]] = {}
    for line in Path(__file__).with_name("glossary.txt").read_text("utf-8").split("\n"):
        for entry in line.partition("#")[0].split(";"):
            terms, _, english = entry.partition("=")
            senses = [sense.strip() for sense in english.split(",") if sense.strip()]
            glossary |= dict.fromkeys(terms.split(), senses)
    return glossary
