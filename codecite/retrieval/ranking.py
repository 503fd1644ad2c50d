"""Which units hold the evidence. Read it from the top: gather, describe, score, spread, score.

A score is a weighted sum of named signals, so it can list its own parts. The weights are in
`weights.json`, which `bench/fit_ranking.py` writes.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from codecite.retrieval.bm25 import BM25Scorer
from codecite.retrieval.commit_log import CommitLog
from codecite.retrieval.corpus import Corpus, Floats, Ints, unique
from codecite.retrieval.dense import DenseScorer
from codecite.retrieval.edges import UnitEdges
from codecite.retrieval.mentions import Mentions, mentions_in, quoting
from codecite.retrieval.priors import priors_of
from codecite.retrieval.question import ParsedQuestion

Features = dict[str, Floats]
Weights = dict[str, float]
WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_BY_WORDS = 150
_SEEDS = 20
_NEIGHBOURS = 25
_SPREADING = 40
_CROWDING = 0.25
_SOURCE_HEAD_START = 1.4  # in gathering only, so that tests and docs do not crowd out the code


@dataclass
class Candidates:
    corpus: Corpus
    links: dict[str, UnitEdges]
    units: Ints
    """In order of position."""
    named: Floats
    """How surely the question names each, from 0 to 1."""
    signals: Features
    covered: Floats
    """The share of the asker's own words that each holds, by rarity."""


@cache
def fitted() -> dict[str, dict[str, Weights]]:
    """For each choice of signals, the `first` and `second` scoring; and the `presence` rule."""
    weights: dict[str, dict[str, Weights]] = json.loads(WEIGHTS_FILE.read_text("utf-8"))
    return weights


def candidates_for(
    question: ParsedQuestion,
    matches: BM25Scorer,
    nearness: DenseScorer | None,
    links: dict[str, UnitEdges],
    position: Ints,
) -> Candidates | None:
    """The units worth scoring, each described by its signals."""
    corpus = matches.corpus
    mentions = mentions_in(question, corpus, matches)
    units = _gather(matches, mentions, nearness, links, position)
    if not len(units):
        return None
    nothing = np.zeros(len(units))
    priors = priors_of(corpus, question, links, units)
    candidates = Candidates(corpus, links, units, nothing, priors, nothing)
    # The match alone, without priors. Tests and docs can win it, and lead to what they use.
    match = nothing
    if matches.terms:
        match = match + _describe_words(candidates, question, matches, mentions)
    if nearness:
        match = match + _describe_meaning(candidates, nearness, mentions.named.max())
    if links:
        candidates.signals["a_match_uses_it"] = _flow(candidates, "uses", shares(match)) ** 0.5
    return candidates


def _gather(
    matches: BM25Scorer,
    mentions: Mentions,
    nearness: DenseScorer | None,
    links: dict[str, UnitEdges],
    position: Ints,
) -> Ints:
    """The best by words and by vectors, what is named, and the neighbours of the very best."""
    corpus, layout = matches.corpus, matches.corpus.layout
    by_file = matches.of_file_names() / 2 + 5 * mentions.files
    head_start = np.where(corpus.role == 0, _SOURCE_HEAD_START, 1)
    sizes = np.diff(layout.offsets)  # repeating a file's value is faster than looking it up
    rough = matches.of_chunks()
    rough += np.repeat(by_file, sizes)
    rough *= np.repeat(head_start, sizes)
    rough[position.take(layout.ids) != np.arange(len(rough))] = 0
    worded = corpus.unit[_best(rough, _BY_WORDS)]
    near = corpus.unit[nearness.nearest] if nearness else worded[:0]
    exact = _best(mentions.named, 30)
    seeds = unique(np.concatenate([worded[:_SEEDS], near[:_SEEDS], exact[:_SEEDS]]))
    found = [worded, near, exact, _best(mentions.hinted, 20)]
    found.append(corpus.children.members(unique(corpus.family[seeds]), _NEIGHBOURS)[1])
    for kind in links.values():
        found += (kind.follow(seeds, back=back, most=_NEIGHBOURS)[1] for back in (False, True))
    units = np.concatenate(found)
    units = unique(np.concatenate([units, corpus.family[units]]))
    admitted: Ints = units[position[layout.ids[units]] == units]
    return admitted


def _describe_words(
    candidates: Candidates, question: ParsedQuestion, matches: BM25Scorer, mentions: Mentions
) -> Floats:
    """Adds the signals that come from words, and returns how well each unit matches by them."""
    corpus, units = candidates.corpus, candidates.units
    file, family, is_class = corpus.layout.file[units], corpus.family[units], corpus.is_class[units]
    scores = matches.of_units(units)
    in_class = _relative(matches.of_groups(corpus.family, corpus.family_length, family, 400))
    in_file = matches.of_groups(corpus.layout.file, corpus.file_length, file, 2000)
    by_commits = corpus.snapshot.derived(CommitLog).of_files(question.terms) * (corpus.role == 0)
    best = max(scores["all"].max(), 1e-9)
    fullest = _best(scores["coverage"] * (scores["coverage"] > 0.4), 8)
    quoted = quoting(corpus, question, units[fullest])
    mentions.named[quoted] = max(len(quoted), 1) ** -0.5
    candidates.named, candidates.covered = mentions.named[units], scores["own_coverage"]
    candidates.signals |= {
        "words_rank": _rank(scores["all"]),
        "words_in_code": scores["code"] / best,
        "words_in_whole_class": in_class * is_class,
        "words_in_file": _relative(in_file),
        "words_in_file_rank": _rank(in_file, distinct=True),
        "commits_match": _relative(by_commits[file]) ** 0.5,
        "question_covered": scores["coverage"] ** 2,
        "named": candidates.named,
        "named_class": np.where(family != units, mentions.named[family], 0),
        "named_in_plain_words": mentions.hinted[units],
        "named_file": mentions.files[file],
    }
    match: Floats = (6 * scores["all"] + 2 * scores["name"]) / best + 2 * candidates.named
    return match


def _describe_meaning(candidates: Candidates, nearness: DenseScorer, naming: float) -> Floats:
    """Likewise for vectors. They count less, the more surely the question names its subject."""
    corpus, units = candidates.corpus, candidates.units
    cosines = np.asarray(nearness.of_chunks(np.concatenate([units, nearness.nearest])))
    cosine, of_nearest = cosines[: len(units)], cosines[len(units) :]
    np.maximum.at(cosine, np.searchsorted(units, corpus.unit[nearness.nearest]), of_nearest)
    candidates.signals |= {
        "meaning": cosine,
        "meaning_where_words_fail": cosine * (1 - candidates.covered.max()) ** 4,
        "meaning_rank": _rank(cosine) * (1 - 0.7 * naming),
    }
    return 6 * cosine


def _spread(candidates: Candidates, share: Floats) -> Features:
    """What each unit gains from the first scoring of the units around it."""
    corpus, units = candidates.corpus, candidates.units
    family, file = corpus.family[units], corpus.layout.file[units]
    is_member = family != units
    of_class = np.where(is_member, share[np.searchsorted(units, family)], 0)
    gains: Features = {"its_class": of_class**0.5}
    if candidates.links:
        used = _flow(candidates, "uses", share)
        related = _flow(candidates, "extends", share)
        related += _flow(candidates, "extends", share, back=True)
        gains |= {
            "a_hit_uses_it": used**0.25,
            "a_hit_uses_its_file": _sum(used, file) ** 0.5,
            "uses_a_hit": _flow(candidates, "uses", share, back=True) ** 0.25,
            "base_or_subclass_of_a_hit": related**0.25,
        }
    return gains


def score(candidates: Candidates, weights: dict[str, Weights]) -> tuple[Floats, Features]:
    """Each unit's expected share of the evidence, and the parts of its score."""
    parts = _weigh(with_neighbours(candidates, weights["first"]), weights["second"])
    return shares(sum(parts.values())), parts


def with_neighbours(candidates: Candidates, weights: Weights) -> Features:
    first = shares(sum(_weigh(candidates.signals, weights).values()))
    return candidates.signals | _spread(candidates, first)


def shares(scores: Floats | int) -> Floats:
    raised: Floats = np.exp(scores - np.max(scores))
    return raised / float(raised.sum())


def _flow(candidates: Candidates, kind: str, share: Floats, *, back: bool = False) -> Floats:
    """How much of the best units' share reaches each candidate along one kind of edge."""
    units, links = candidates.units, candidates.links[kind]
    seeds = _best(share, _SPREADING)
    which, ends, weight = links.follow(units[seeds], back=back, most=200)
    place = np.minimum(np.searchsorted(units, ends), len(units) - 1)
    # An edge says less, the more edges there are at either end.
    crowd = links.degree[back][units[seeds]][which] * links.degree[not back][ends]
    flow = share[seeds][which] * weight / (1 + crowd) ** _CROWDING * (units[place] == ends)
    return np.bincount(place, flow, len(units)).astype(np.float64)


def _weigh(signals: Features, weights: Weights) -> Features:
    return {name: weights[name] * value for name, value in signals.items() if name in weights}


def _best(scores: Floats, count: int) -> Ints:
    """The indexes of the highest scores above 0, highest first."""
    found = np.flatnonzero(scores > 0)
    if len(found) > count:
        found = found[scores[found] >= np.partition(scores[found], -count)[-count]]
    return found[np.argsort(-scores[found], kind="stable")][:count]


def _rank(scores: Floats, *, distinct: bool = False) -> Floats:
    """0 for the best, and falling with the logarithm of the number above."""
    ordered = unique(scores) if distinct else np.sort(scores)
    above = len(ordered) - np.searchsorted(ordered, scores, side="right")
    return -np.log1p(above) / 5


def _relative(scores: Floats) -> Floats:
    return scores / max(scores.max(), 1e-9)


def _sum(values: Floats, groups: Ints) -> Floats:
    inverse = np.unique(groups, return_inverse=True)[1]
    return np.bincount(inverse, values).astype(np.float64)[inverse]
