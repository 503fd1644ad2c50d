"""Whether a repository holds the answer at all. A search always finds something; this says no."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from codecite import words
from codecite.ingest.minilm import MiniLm
from codecite.retrieval.bm25 import BM25Scorer
from codecite.retrieval.corpus import Floats
from codecite.retrieval.question import ParsedQuestion
from codecite.retrieval.ranking import Candidates, Weights, fitted
from codecite.store.snapshot import Snapshot

_MOST_NEAR = 5
_MOSTLY_UNKNOWN = 0.6  # of the asker's words
_WEAK = -2  # log-odds at which a context comes with a warning
_PLAINLY_THERE = 5  # log-odds at which a missing ordinary word is not worth a mention


@dataclass(frozen=True, slots=True)
class AbstentionFeatures:
    """The features that tell whether one snapshot holds what a question asks about."""

    by_name: Weights
    unknown_names: list[str]
    unknown_words: list[str]

    @property
    def odds(self) -> float:
        rule = fitted()["presence"]["all" if "meaning" in self.by_name else "words"]
        return log_odds(self.by_name, rule)


def log_odds(features: Weights, rule: Weights) -> float:
    """A logistic regression. It is above 0 where the snapshot seems to hold the answer."""
    odds = rule["bias"] + sum(rule[name] * value for name, value in features.items())
    # A short question on a name that is nowhere has no answer, however near the code comes.
    return min(odds, 0) if features["unknown_names"] == 1 else odds


def is_refused(by_snapshot: Sequence[AbstentionFeatures], odds: float) -> bool:
    """Only what occurs nowhere justifies a refusal: a poor match may be the asker's wording."""
    return odds <= 0 and all(
        p.by_name["unknown_names"] == 1
        or (p.unknown_words and p.by_name["unknown_words"] >= _MOSTLY_UNKNOWN)
        for p in by_snapshot
    )


def is_weak(odds: float) -> bool:
    return odds <= _WEAK


@dataclass(frozen=True, slots=True)
class Verdict:
    found: bool
    is_weak: bool
    repo_shares: list[float]
    """Each repository's share of the evidence."""
    unknown: tuple[str, ...]
    near: tuple[str, ...]


def features_of(
    snapshot: Snapshot,
    question: ParsedQuestion,
    matches: BM25Scorer,
    candidates: Candidates | None,
    shares: Floats,
    model: MiniLm | None,
) -> AbstentionFeatures:
    """`model` is given where its vectors took part: the rule was fitted on no other's."""
    frequency = dict(zip(matches.terms, matches.frequency.tolist(), strict=True))
    paths = matches.corpus.path_terms
    own = question.own_words
    unknown = [word for term, word in own.items() if not frequency.get(term) and term not in paths]
    names = dict(_code_names(snapshot, question, matches))
    unknown_names = [name for name, known in names.items() if not known]
    count = max(len(own), 1)
    missing = len(unknown) * matches.corpus.wordiness
    missing /= max(count - len(unknown) + missing, 1e-9)
    # The larger a repository, the more it matches by chance, and the more a missing word says.
    size = float(np.clip(np.log1p(matches.corpus.file_length.sum()) - 12, -4, 3.5))
    features = {
        "unknown_words": missing,
        "unknown_for_size": missing * max(size, -1.5),
        "any_unknown": bool(unknown) * matches.corpus.wordiness,
        "unknown_names": len(unknown_names) / max(len(names), 1) / max(count / 6, 1),
        "length": math.log(count),
        "size": size,
        "covered": float(candidates.covered.max()) if candidates else 0.0,
        "covered_by_hits": float(candidates.covered @ shares) if candidates else 0.0,
        "named": float(candidates.named.max()) if candidates and not unknown_names else 0.0,
    }
    if model and candidates:
        # A missing term of art says more than a missing everyday word.
        jargon = sum(not model.is_everyday(word) for word in unknown)
        features["unknown_jargon"] = min(jargon, 2) * matches.corpus.wordiness
        features["meaning"] = float(candidates.signals["meaning"].max())
    return AbstentionFeatures(features, unknown_names, unknown)


def judge(snapshots: Sequence[Snapshot], by_snapshot: Sequence[AbstentionFeatures]) -> Verdict:
    odds = [each.odds for each in by_snapshot]
    lifts = [math.exp((min(value, 6) - min(max(odds), 6)) / 2) for value in odds]
    names = [
        n for n in by_snapshot[0].unknown_names if all(n in p.unknown_names for p in by_snapshot)
    ]
    in_names = set(words.words(" ".join(names)))
    plain = [
        word
        for word in by_snapshot[0].unknown_words
        if word not in in_names and all(word in p.unknown_words for p in by_snapshot)
    ]
    found = not is_refused(by_snapshot, max(odds))
    near = [] if found else [n for name in names for s in snapshots for n in s.near_names(name)]
    return Verdict(
        found=found,
        is_weak=is_weak(max(odds)),
        repo_shares=[lift / sum(lifts) for lift in lifts],
        unknown=(*names, *(plain if max(odds) < _PLAINLY_THERE else ())),
        near=tuple(dict.fromkeys(near))[:_MOST_NEAR],
    )


def _code_names(
    snapshot: Snapshot, question: ParsedQuestion, matches: BM25Scorer
) -> Iterator[tuple[str, bool]]:
    """Each name and path that the question writes as code, and whether the snapshot has it."""
    paths = [path for path in question.paths if "/" in path]
    for path in paths:
        ending = "/" + "/".join(path.split("/")[-2:])
        is_file = any(f"/{known}".endswith(ending) for known in snapshot.files)
        # `/etc/app.conf` and `~/.apprc` are files of a running program, which the code only names.
        in_name = words.stems(path.rpartition("/")[2])
        yield path, is_file or (path.startswith("/") and all(map(matches.has, in_name)))
    for name in question.names:
        dotted, last = ".".join(name.parts), name.parts[-1]
        if name.is_code and not any(dotted in path for path in paths):
            terms = words.terms(last)
            known = not terms or len(matches.defining[last]) > 0 or matches.has(terms[-1])
            yield dotted, known or snapshot.skipped_code_mentions(last)
