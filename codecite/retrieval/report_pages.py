"""The pages that a model wrote for the report, as a bridge from the asker's words to the code.

A paragraph says in plain words what some lines do, and cites them. So the paragraphs that best
match a question vote for the definitions that they cite. Their text never enters the context.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from codecite import words
from codecite.errors import Unavailable
from codecite.retrieval.corpus import Corpus, Ints
from codecite.store.model_texts import StoredText, TextStore, relocated
from codecite.store.snapshot import Snapshot

_VOTERS = 4  # paragraphs; anything from two to eight finds about the same
_LENGTH_PENALTY = 0.5  # as BM25's b
_CITATION = re.compile(r"\[(\d+)]")


class _Paragraph(NamedTuple):
    terms: set[str]
    """Its own and its heading's."""
    cited: list[Any]
    """The path, first line and text of each citation."""


class ReportPages:
    """It is empty where no report was written. One that is written later is picked up."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._read: tuple[int, list[_Paragraph]] = (0, [])

    def votes(self, term_weights: Mapping[str, float], position: Ints) -> dict[int, float]:
        """A vote for each cited unit that passes the filters. A perfect match gives 1 in all."""
        paragraphs = self._paragraphs()
        holders = Counter(term for each in paragraphs for term in each.terms & term_weights.keys())
        if not holders:
            return {}
        weighted_idf = {
            term: weight * math.log(1 + len(paragraphs) / (holders[term] or 1))
            for term, weight in term_weights.items()
        }
        typical = sum(len(each.terms) for each in paragraphs) / len(paragraphs)

        def coverage(paragraph: _Paragraph) -> float:
            return sum(weighted_idf[term] for term in paragraph.terms & weighted_idf.keys()) / sum(
                weighted_idf.values()
            )

        def score(paragraph: _Paragraph) -> float:
            return coverage(paragraph) / (1 + _LENGTH_PENALTY * len(paragraph.terms) / typical)

        votes: dict[int, float] = {}
        for paragraph in filter(score, sorted(paragraphs, key=score, reverse=True)[:_VOTERS]):
            units = set(self._units(paragraph, position))
            for unit in units:
                votes[unit] = votes.get(unit, 0) + coverage(paragraph) / _VOTERS / len(units)
        return votes

    def _units(self, paragraph: _Paragraph, position: Ints) -> Iterator[int]:
        """A citation whose lines have changed, or are not at this ref, leads nowhere."""
        corpus = self._snapshot.derived(Corpus)
        layout, paths = corpus.layout, list(self._snapshot.files)
        for passage in paragraph.cited:
            if span := relocated(self._snapshot, *passage):
                file = paths.index(span.path)
                first, end = layout.offsets[file : file + 2]
                chunks = layout.chunks[first:end]
                inside = (chunks["start"] <= span.end_line) & (chunks["end"] >= span.start_line)
                units = corpus.unit[first:end][inside]
                yield from units[position[layout.ids[units]] == units].tolist()

    def _paragraphs(self) -> list[_Paragraph]:
        with suppress(Unavailable):  # `report` says that the file is damaged; a search goes on
            if TextStore.exists(self._snapshot):
                store = self._snapshot.derived(TextStore)
                if (latest := store.latest_page()) != self._read[0]:
                    self._read = latest, [p for page in store.current_pages() for p in _split(page)]
        return self._read[1]


def _split(page: StoredText) -> Iterator[_Paragraph]:
    """Each line that cites something: a paragraph, an item of a list or a row of a table."""
    passages = {str(number): passage for number, *passage in page.cited}
    heading = ""
    for line in page.text.split("\n"):
        if line.startswith("#"):
            heading = line
        elif cited := [passages[n] for n in _CITATION.findall(line) if n in passages]:
            yield _Paragraph(words.stems(f"{heading} {_CITATION.sub('', line)}"), cited)
