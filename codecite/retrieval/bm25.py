"""How well the words of a question match: BM25 over fields, for units, classes and files."""

import numpy as np

from codecite.ingest.terms import DEFINES, FIELDS, POSTING
from codecite.retrieval.corpus import Corpus, Floats, Ints, unique
from codecite.retrieval.question import ParsedQuestion
from codecite.store import postings

# Each field's weight against the body, in the order of FIELDS.
_FIELD_WEIGHTS = np.array([4.0, 2.0, 1.0, 1.5, 1.0], np.float32)
_K1 = 1.5
_B = 0.6


class BM25Scorer:
    """The postings of a question's terms, within one snapshot and its filters."""

    def __init__(self, corpus: Corpus, question: ParsedQuestion, position: Ints) -> None:
        self.corpus = corpus
        names = list(dict.fromkeys(part for name in question.names for part in name.parts))
        lists = postings.read_many(
            corpus.snapshot.db, [*question.terms, *(DEFINES + n for n in names)]
        )
        self.defining: dict[str, Ints] = {}
        """The units that define each name."""
        for name in names:
            places = position.take(lists[DEFINES + name]["chunk"], mode="clip")
            self.defining[name] = unique(corpus.unit[places[places >= 0]])

        self.terms = [t for t in question.terms if len(lists[t]) or t in corpus.path_terms]
        entries = np.frombuffer(b"".join(lists[t].data for t in self.terms), POSTING)
        places = position.take(entries["chunk"], mode="clip")
        live = np.flatnonzero(places >= 0)
        term = np.repeat(np.arange(len(self.terms)), [len(lists[t]) for t in self.terms] or 0)
        self._term, self._place = term[live], places[live]
        self._counts = entries.take(live)["counts"].astype(np.float32)
        # With `@`, NumPy now and then warns of an invalid value here, although all are finite.
        self._weighted = np.einsum("pf,f->p", self._counts, _FIELD_WEIGHTS)
        self.frequency = np.bincount(self._term, minlength=len(self.terms))
        self.idf = np.log1p(len(corpus.unit) / (self.frequency + 0.5))
        self.weights = self.idf * np.array([question.terms[t] for t in self.terms])
        self.term_weights = dict(zip(self.terms, self.weights.tolist(), strict=True))
        self._own = np.array([term in question.own_words for term in self.terms], bool)
        absent = (len(question.own_words) - self._own.sum()) * corpus.wordiness
        self._own_idf = self.idf @ self._own + absent * np.log1p(2 * len(corpus.unit))

    def has(self, term: str) -> bool:
        return term in self.terms and bool(self.frequency[self.terms.index(term)])

    def of_chunks(self) -> Floats:
        """Every chunk's score."""
        corpus = self.corpus
        length = corpus.lengths[self._place, -1] / corpus.mean_lengths[-1]
        gains = self.weights[self._term] * _saturated(self._weighted, length)
        return np.bincount(self._place, gains, len(corpus.unit)).astype(np.float64, copy=False)

    def of_units(self, units: Ints) -> dict[str, Floats]:
        """Each unit's score, in all and by field, and how fully it matches."""
        corpus = self.corpus
        cells, rows = self._cells(corpus.unit, units)
        name, doc, body = (
            self._tally(cells, self._counts[rows, FIELDS.index(field)], len(units))
            for field in ("name", "doc", "body")
        )
        lengths = corpus.lengths[units] / corpus.mean_lengths
        lengths[:, -1] = corpus.unit_length[units] / corpus.mean_lengths[-1]
        # The body holds the doc comment too.
        doc_length = corpus.lengths[units, FIELDS.index("doc")] / corpus.mean_lengths[-1]
        code_length = np.maximum(lengths[:, -1] - doc_length, 0)
        scores = {
            "name": _saturated(name, lengths[:, FIELDS.index("name"), None]) @ self.weights,
            "code": _saturated(np.maximum(body - doc, 0), code_length[:, None]) @ self.weights,
        }
        weighted = self._tally(cells, self._weighted[rows], len(units))
        scores["all"] = _saturated(weighted, lengths[:, -1, None]) @ self.weights
        scores["coverage"] = (weighted > 0) @ self.weights / max(self.weights.sum(), 1e-9)
        scores["own_coverage"] = (weighted > 0) @ (self.idf * self._own) / max(self._own_idf, 1)
        return scores

    def of_groups(self, group_of: Ints, lengths: Floats, groups: Ints, typical: float) -> Floats:
        """The score of each of `groups`, such as files, taken as one text."""
        distinct, inverse = np.unique(groups, return_inverse=True)
        cells, rows = self._cells(group_of, distinct)
        counts = self._tally(cells, self._weighted[rows], len(distinct))
        scores: Floats = _saturated(counts / 2, lengths[distinct, None] / typical) @ self.weights
        return scores[inverse]

    def of_file_names(self) -> Floats:
        """Every file's score by its name and its folder's."""
        scores = np.zeros(len(self.corpus.layout.files))
        for term, weight in zip(self.terms, self.weights / self.idf, strict=True):
            if files := self.corpus.path_terms.get(term):
                scores[files] += weight * np.log(len(scores) / len(files))
        return scores

    def _cells(self, group_of: Ints, groups: Ints) -> tuple[Ints, Ints]:
        """The postings that lie in `groups`, and each one's cell in a table of group by term."""
        slot = np.full(max(len(group_of), int(groups.max()) + 1), -1, np.int32)
        slot[groups] = np.arange(len(groups))
        slots = slot.take(group_of.take(self._place))
        rows = np.flatnonzero(slots >= 0)
        return slots[rows] * len(self.terms) + self._term[rows], rows

    def _tally(self, cells: Ints, counts: Floats, groups: int) -> Floats:
        table = np.bincount(cells, counts, groups * len(self.terms))
        return table.reshape(groups, len(self.terms)).astype(np.float32)


def _saturated(count: Floats, relative_length: Floats) -> Floats:
    return count / (count + _K1 * (1 - _B + _B * relative_length))
