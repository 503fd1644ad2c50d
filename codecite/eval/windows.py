"""The window baseline: the simplest search that works, with no parsing, graph or fitted weights.

The product's source files are cut into windows of a fixed number of lines. These are ranked by
BM25 and by codecite's own embedder, and the two rankings are joined by reciprocal rank fusion.
"""

import hashlib
import io
import math
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from codecite import words
from codecite.eval.measures import LineRange
from codecite.facade import Codecite
from codecite.records import OnProgress, Progress
from codecite.textfile import write_whole

if TYPE_CHECKING:
    from codecite.store.snapshot import Snapshot

_LINES = 30
_TOKENS = 160  # of a window, for the embedder: the path and about half of the lines
_K1, _B = 1.2, 0.75  # BM25's usual values
_FUSION_K = 60  # the usual constant of reciprocal rank fusion


def split_windows(snapshot: "Snapshot") -> dict[LineRange, str]:
    """Each window's text, under its path. A repository with no source code gives all its files."""
    windows = {}
    for path in snapshot.source_paths or snapshot.files:
        lines = snapshot.lines(path)
        for start in range(0, len(lines), _LINES):
            window = lines[start : start + _LINES]
            if any(map(str.strip, window)):
                place = LineRange(path, start + 1, start + len(window))
                windows[place] = "\n".join([path, *window])
    return windows


class WindowIndex:
    def __init__(self, cc: Codecite, snapshot: "Snapshot") -> None:
        self._cc = cc
        self._windows = split_windows(snapshot)
        self._places = list(self._windows)
        self._postings: dict[str, dict[int, int]] = defaultdict(dict)
        self._lengths = np.zeros(len(self._places))
        self._vectors = np.zeros(0, np.float32)

    def build(self, cache: Path, progress: OnProgress) -> None:
        """Call this before `search`. `cache` is a file that keeps the vectors between runs."""
        for row, text in enumerate(self._windows.values()):
            terms = _terms(text)
            self._lengths[row] = len(terms)
            for term, count in Counter(terms).items():
                self._postings[term][row] = count
        self._vectors = self._embedded(list(self._windows.values()), cache, progress)

    def search(self, query: str, depth: int) -> list[LineRange]:
        """The best `depth` windows of each ranking, fused."""
        if not self._places:
            return []
        lexical, semantic = self._bm25(query), self._vectors @ self._cc.embed(query, _TOKENS)
        by_words = [row for row in np.argsort(-lexical, kind="stable")[:depth] if lexical[row]]
        by_vectors = list(np.argsort(-semantic, kind="stable")[:depth])
        fused: dict[int, float] = defaultdict(float)
        for ranking in (by_words, by_vectors):
            for rank, row in enumerate(ranking, 1):
                fused[row] += 1 / (_FUSION_K + rank)
        return [self._places[row] for row in sorted(fused, key=lambda row: -fused[row])]

    def _bm25(self, query: str) -> NDArray[np.float64]:
        scores = np.zeros(len(self._places))
        damping = _K1 * (1 - _B + _B * self._lengths / max(self._lengths.mean(), 1))
        for term in dict.fromkeys(_terms(query)):
            if holders := self._postings.get(term):
                rows, counts = list(holders), np.array(list(holders.values()))
                idf = math.log(1 + (len(scores) - len(rows) + 0.5) / (len(rows) + 0.5))
                scores[rows] += idf * counts * (_K1 + 1) / (counts + damping[rows])
        return scores

    def _embedded(self, texts: list[str], cache: Path, progress: OnProgress) -> NDArray[np.float32]:
        """Only windows that the cache lacks are embedded, and a stopped run keeps what it made."""
        embedder = self._cc.settings.embedder
        keys = [hashlib.sha256(f"{embedder}\n{t}".encode()).hexdigest()[:32] for t in texts]
        known: dict[str, NDArray[np.float32]] = {}
        if cache.exists():
            with np.load(cache) as stored:
                known = dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        try:
            for done, (key, text) in enumerate(missing.items()):
                progress(Progress("embed", done, len(missing)))
                known[key] = self._cc.embed(text, _TOKENS)
        finally:
            if missing:
                kept, saved = [key for key in keys if key in known], io.BytesIO()
                np.savez(saved, keys=kept, vectors=[known[key] for key in kept])
                cache.parent.mkdir(parents=True, exist_ok=True)
                write_whole(cache, saved.getvalue())
        return np.array([known[key] for key in keys])


def _terms(text: str) -> list[str]:
    """Stemmed words. `vatRate` gives `vat`, `rate` and the whole."""
    return [term for name in words.IDENTIFIER.findall(text) for term in words.terms(name)]
