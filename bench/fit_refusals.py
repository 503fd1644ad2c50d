"""Fits the rule that says whether a repository holds an answer: `python -m bench.fit_refusals`.

Run it after `fit_ranking`, whose scores it reads. It fits on the two built-in suites, on
`absence_questions.toml` and on long commit messages. Every figure printed comes from a rule that
was fitted without the question's repository.
"""

import argparse
import json
import tomllib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.fit_ranking import softmax_fit
from bench.ranking_cases import CaseMaker, Labelled
from codecite.eval.loading import load_suite
from codecite.eval.suite import Pin, Question
from codecite.graph.history import History
from codecite.retrieval import ranking
from codecite.retrieval.abstention import AbstentionFeatures, is_refused, is_weak, log_odds
from codecite.retrieval.query import Signals
from codecite.retrieval.ranking import Weights
from codecite.settings import Settings

_DOUBTED = 0.04  # the share of answerable questions whose odds may fall to 0 or below
_LONG = range(300, 3_000)  # characters
_LONG_PER_REPOSITORY = 20


class Example(NamedTuple):
    repo: str
    abstention_features: AbstentionFeatures
    answerable: bool


def fit_presence(examples: Sequence[Example]) -> Weights:
    """A logistic rule, with its threshold where it doubts few of the answerable questions."""
    features = [example.abstention_features.by_name for example in examples]
    names = list(dict.fromkeys(name for each in features for name in each))
    x = np.array([[1, *(each.get(name, 0) for name in names)] for each in features])
    y = np.array([example.answerable for example in examples])
    # A softmax over the signs and nothing is a logistic fit.
    tables = [np.stack([row, 0 * row]) for row in x]
    weights = softmax_fit(tables, [20.0 * np.array([a, not a]) for a in y], np.zeros(x.shape[1]))
    weights[0] -= np.quantile((x @ weights)[y], _DOUBTED)
    return dict(zip(["bias", *names], weights.round(2).tolist(), strict=True))


def show_held_out(examples: Sequence[Example]) -> None:
    repos = {example.repo for example in examples}
    rules = {repo: fit_presence([e for e in examples if e.repo != repo]) for repo in repos}
    for answerable, label in ((False, "unanswerable"), (True, "answerable")):
        chosen = [example for example in examples if example.answerable == answerable]
        refused = warned = 0
        for repo, abstention_features, _ in chosen:
            odds = log_odds(abstention_features.by_name, rules[repo])
            refused += (is_out := is_refused([abstention_features], odds))
            warned += is_weak(odds) and not is_out
        print(f"  of {len(chosen)} {label}: {refused} refused, and {warned} more called weak")


def _short_questions(maker: CaseMaker) -> Iterator[Labelled]:
    listed = tomllib.loads(Path(__file__).with_name("absence_questions.toml").read_text("utf-8"))
    anywhere = listed.pop("absent")
    for turn, (repo, own) in enumerate(listed.items()):
        snapshot = maker.open(repo, Pin(pypi=own["pypi"])).snapshot
        for text in (*own["present"], *own["absent"], *anywhere[turn % 4 :: 4]):
            question = Question(question=text, repo=repo, answerable=text in own["present"])
            yield Labelled("short", question, snapshot)


def _long_questions(maker: CaseMaker) -> Iterator[Labelled]:
    """Commit messages stand in for pasted bug reports, which would else seem to match weakly."""
    for repo, pin in load_suite("builtin-everyday").repos.items():
        if pin.git:
            snapshot = maker.open(repo, pin).snapshot
            commits = History(snapshot).log(limit=500)
            texts = (f"{c.subject}\n{c.body}" for c in commits if "[bot]" not in c.author)
            for text in islice(
                (text for text in texts if len(text) in _LONG), _LONG_PER_REPOSITORY
            ):
                yield Labelled("long", Question(question=text, repo=repo), snapshot)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.fit_refusals", description=__doc__)
    parser.add_argument("--write", action="store_true", help=f"update {ranking.WEIGHTS_FILE.name}")
    args = parser.parse_args()
    maker = CaseMaker(Settings.load())
    questions = [*maker.questions("builtin-everyday"), *maker.questions("builtin")]
    questions += (*_short_questions(maker), *_long_questions(maker))
    rules: dict[str, Weights] = {}
    choices: tuple[Signals, ...] = ("all", "words")
    for signals in choices:
        examples = []
        for each in questions:
            result = maker.search_snapshot(each.snapshot, each.question.question, signals)
            examples.append(
                Example(each.question.repo, result.abstention_features, each.question.answerable)
            )
        print(f"signals: {signals}")
        show_held_out(examples)
        rules[signals] = fit_presence(examples)
    if args.write:
        fitted = {**ranking.fitted(), "presence": rules}
        ranking.WEIGHTS_FILE.write_text(json.dumps(fitted, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
