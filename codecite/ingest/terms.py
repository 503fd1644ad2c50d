"""Counts the search terms in each field of each chunk, with NumPy, since it is a hot path."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from codecite import words

FIELDS = ("name", "scope", "signature", "doc", "body")
POSTING = np.dtype([("chunk", "<u4"), ("counts", "u1", len(FIELDS))])
DEFINES = "="
"""With a name after it, the term of the chunk that defines that name."""
_SEPARATORS = bytes(c if c > 127 or chr(c).isalnum() or chr(c) == "_" else 32 for c in range(256))


class Counted(NamedTuple):
    vocabulary: list[str]
    terms: NDArray[np.int32]
    """Each posting's index in `vocabulary`."""
    postings: NDArray[Any]
    """Rows of `POSTING`. Those of one term are in chunk order."""
    lengths: NDArray[np.int64]
    """The number of terms in each field of each chunk."""


def count_terms(texts: Sequence[Sequence[str]], defined: Sequence[tuple[int, str]]) -> Counted:
    """Count `texts`, which has each chunk's `FIELDS`. `defined` pairs a chunk with a name."""
    tokens = [text.encode().translate(_SEPARATORS).split() for row in texts for text in row]
    token_ids: dict[bytes, int] = defaultdict(count().__next__)
    flat = np.fromiter(map(token_ids.__getitem__, chain.from_iterable(tokens)), np.int64)
    slot = np.repeat(np.arange(len(tokens)), np.fromiter(map(len, tokens), np.int64))

    term_ids: dict[str, int] = defaultdict(count().__next__)
    expansions = [words.terms(token.decode()) for token in token_ids]
    table = np.fromiter(map(term_ids.__getitem__, chain.from_iterable(expansions)), np.int64)
    sizes = np.fromiter(map(len, expansions), np.int64)
    repeats = sizes[flat]
    shift = (np.cumsum(sizes) - sizes)[flat] - (np.cumsum(repeats) - repeats)
    term = table[np.repeat(shift, repeats) + np.arange(repeats.sum())]
    slot = np.repeat(slot, repeats)
    lengths = np.bincount(slot, minlength=len(tokens)).reshape(-1, len(FIELDS))

    slots = max(len(tokens), 1)
    marks = [term_ids[DEFINES + name] * slots + chunk * len(FIELDS) for chunk, name in defined]
    keys, counts = np.unique(
        np.concatenate([term * slots + slot, np.array(marks, np.int64)]), return_counts=True
    )
    pair, field = np.divmod(keys, len(FIELDS))
    opens = np.diff(pair, prepend=-1) != 0
    postings = np.zeros(int(opens.sum()), POSTING)
    postings["counts"][np.cumsum(opens) - 1, field] = np.minimum(counts, 255)
    terms, postings["chunk"] = np.divmod(pair[opens], max(len(texts), 1))
    return Counted(list(term_ids), terms.astype(np.int32), postings, lengths)
