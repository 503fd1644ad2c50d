"""The definitions and files that a question names or quotes, as opposed to describes."""

from typing import NamedTuple

import numpy as np

from codecite import words
from codecite.retrieval.bm25 import BM25Scorer
from codecite.retrieval.corpus import Corpus, Floats, Ints
from codecite.retrieval.question import ParsedQuestion


class Mentions(NamedTuple):
    """How surely each is meant, from 0 to 1."""

    named: Floats
    """Each unit, written as code."""
    hinted: Floats
    """Each unit, by a plain word that is also its name."""
    files: Floats


def mentions_in(question: ParsedQuestion, corpus: Corpus, matches: BM25Scorer) -> Mentions:
    return Mentions(*_named_units(corpus, question, matches), _named_files(corpus, question))


def _named_units(
    corpus: Corpus, question: ParsedQuestion, matches: BM25Scorer
) -> tuple[Floats, Floats]:
    """How surely each unit is named as code, and in plain words. Namesakes share the credit."""
    named, hinted = np.zeros(len(corpus.unit)), np.zeros(len(corpus.unit))
    is_mentioned = np.zeros(len(corpus.unit) + 1, bool)  # the last stands for no parent
    for units in matches.defining.values():
        is_mentioned[units] = True
    for name in question.names:
        sure = name.is_code or len(question.names) == 1
        for part in name.parts:
            if not len(units := matches.defining[part]):
                continue
            in_named_class = units[is_mentioned[corpus.parent[units]]]
            for chosen, is_sure in ((units, sure), (in_named_class, sure or part[0].isupper())):
                credit = named if is_sure else hinted
                credit[chosen] = np.maximum(credit[chosen], max(len(chosen), 1) ** -0.5)
    return named, hinted


def quoting(corpus: Corpus, question: ParsedQuestion, units: Ints) -> list[int]:
    """Those of `units` that hold most of the question word for word, as an error message does."""
    asked = words.words(question.text)
    size = max(min(len(asked) // 2, 8), 4)
    runs = [" ".join(asked[start : start + size]) for start in range(len(asked) - size + 1)]
    if not runs:
        return []
    found = []
    for which, piece in zip(*corpus.pieces.members(units, most=6), strict=True):
        text = " ".join(words.words(corpus.text(piece)[:5000]))
        if any(run in text for run in runs):
            found.append(int(units[which]))
    in_source = [unit for unit in found if corpus.role[corpus.layout.file[unit]] == 0]
    return list(dict.fromkeys(in_source or found))


def _named_files(corpus: Corpus, question: ParsedQuestion) -> Floats:
    files = corpus.layout.files
    credit = np.zeros(len(files))
    for path in question.paths:
        ending = "/" + path.lstrip("./")
        found = [index for index, file in enumerate(files) if f"/{file.path}".endswith(ending)]
        credit[found] = max(len(found), 1) ** -0.5
    return credit
