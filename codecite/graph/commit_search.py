"""Ranks commits by how well their messages match some words, with BM25F over subject and body."""

import math
import re
from collections.abc import Sequence

from codecite import words
from codecite.graph.commits import Commit

_K1, _B = 1.2, 0.75  # BM25's usual values
_SUBJECT_WEIGHT = 3  # a subject says what a commit is about; a body mentions much else
_LEAST_SHARE = 0.5  # of the best score; below it, a message has only the commonest of the words
_MOST_WORDS = 12  # each is one more pattern for git to try on every message


def search_words(text: str) -> list[str]:
    """For each word of `text`, the start that its inflections share: `retr` for "retries"."""
    found = []
    for word in words.IDENTIFIER.findall(text):
        parts = [part for part in words.split(word) if part not in words.STOPWORDS]
        if len(words.split(word)) > 1:
            found.append(word.lower())
        for part in (part for part in parts if len(part) > 1):
            stem = words.stem(part).removesuffix("i")
            start = stem if part.startswith(stem) else stem[:-1]  # "caching" has the stem "cache"
            found.append(start if len(start) > 2 else part)
    return list(dict.fromkeys(found))[:_MOST_WORDS]


def rank_commits(commits: Sequence[Commit], text: str) -> list[Commit]:
    """The commits that match `text` well, best first, and in their own order where tied."""
    lengths = [_SUBJECT_WEIGHT * len(c.subject) + len(c.body) for c in commits]
    mean_length = max(sum(lengths), 1) / max(len(commits), 1)
    scores = [0.0] * len(commits)
    for word in search_words(text):
        # At the start of a word, or of a part of a camel-case name.
        start = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))" * word.isascii()
        pattern = re.compile(f"{start}(?i:{re.escape(word)})")
        counts = {
            at: count
            for at, c in enumerate(commits)
            if word in c.subject.lower() or word in c.body.lower()
            if (
                count := _SUBJECT_WEIGHT * bool(pattern.search(c.subject))
                + len(pattern.findall(c.body))
            )
        }
        idf = math.log(1 + len(commits) / max(len(counts), 1))
        for at, count in counts.items():
            norm = _K1 * (1 - _B + _B * lengths[at] / mean_length)
            scores[at] += idf * count / (count + norm)
    order = sorted(range(len(commits)), key=lambda at: -scores[at])
    least = _LEAST_SHARE * max(scores, default=0)
    return [commits[at] for at in order if scores[at] > least]
