"""Fits the ranking's weights: `python -m bench.fit_ranking`.

It fits on the two built-in suites and on the commits of their git repositories. Every figure
printed comes from weights that were fitted without the question's repository. The weights that
`--write` saves are fitted on all of them.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import mean

import numpy as np

from bench.ranking_cases import HISTORY, Case, CaseMaker
from codecite.eval.measures import Scores
from codecite.retrieval import ranking
from codecite.retrieval.corpus import Floats
from codecite.retrieval.query import Signals
from codecite.retrieval.ranking import Weights
from codecite.settings import Settings

# What one question of each suite counts for. The last two borrow the code's words.
_SUITE_WEIGHTS = {"builtin-everyday": 2.0, "builtin": 0.7, HISTORY: 0.3}
_CAUTION = 0.6  # how hard weights are pulled towards their start
# These suites have too few such questions and files for the fit to learn these from nothing.
_START = {
    "named_file": 3.0,
    "meaning_where_words_fail": 15.0,
    "is_peripheral": -4.0,
    "tests_are_asked_for": 2.0,
    "examples_are_asked_for": 2.0,
}
_MEASURES = ("enough", "key_lines", "spans", "evidence_recall", "context_facts")
_GROUPS: dict[str, Callable[[str], bool]] = {
    "the graph": lambda name: "use" in name or name.startswith("base_"),
    "the class's and file's words": lambda n: n.startswith(("words_in_file", "words_in_whole")),
    "the commit log": lambda name: name.startswith("commits_"),
    "named symbols": lambda name: name.startswith("named"),
    "kind, role and size": lambda n: n.startswith(("is_", "has_")) or n.endswith(("size", "_for")),
}


def softmax_fit(tables: Sequence[Floats], targets: Sequence[Floats], start: Floats) -> Floats:
    """The weights under which each table's softmax best matches its target, by Newton's method."""
    x, y = np.concatenate(tables), np.concatenate(targets)
    sizes = [len(target) for target in targets]
    firsts = np.cumsum([0, *sizes[:-1]])
    mass = np.add.reduceat(y, firsts)
    weights = start.copy()
    for _ in range(60):
        scores = x @ weights
        raised = np.exp(scores - np.repeat(np.maximum.reduceat(scores, firsts), sizes))
        shares = raised / np.repeat(np.add.reduceat(raised, firsts), sizes)
        expected = shares * np.repeat(mass, sizes)
        means = np.add.reduceat(x * shares[:, None], firsts)
        curvature = (x * expected[:, None]).T @ x - (means * mass[:, None]).T @ means
        slope = x.T @ (expected - y) + _CAUTION * (weights - start)
        step = np.linalg.solve(curvature + _CAUTION * np.eye(len(weights)), slope)
        weights -= step * min(1, 2 / max(np.abs(step).max(), 1e-9))
        if np.abs(step).max() < 0.02:
            break
    return weights


def fit_ranking(cases: Sequence[Case], without: Callable[[str], bool]) -> dict[str, Weights]:
    targets = [case.evidence * _SUITE_WEIGHTS[case.suite] for case in cases]

    def fit(signals: list[ranking.Features]) -> Weights:
        names = [n for n in dict.fromkeys(n for each in signals for n in each) if not without(n)]
        tables = [
            np.stack([each.get(name, 0 * target) for name in names], axis=1)
            for each, target in zip(signals, targets, strict=True)
        ]
        start = np.array([_START.get(name, 0.0) for name in names])
        if "words_rank" not in names:  # words then fail on every question
            start = np.minimum(start, 0)
        weights = softmax_fit(tables, targets, start)
        return dict(zip(names, weights.round(2).tolist(), strict=True))

    first = fit([case.candidates.signals for case in cases])
    second = fit([ranking.with_neighbours(case.candidates, first) for case in cases])
    return {"first": first, "second": second}


def held_out(cases: Sequence[Case], without: Callable[[str], bool]) -> list[Scores]:
    """Each case's scores, with weights fitted on the other repositories."""
    training = [case for case in cases if case.suite in _SUITE_WEIGHTS]
    fits = {"": fit_ranking(training, without)}
    for repo in {case.question.repo for case in training}:
        fits[repo] = fit_ranking([c for c in training if c.question.repo != repo], without)
    return [case.scores(fits.get(case.question.repo, fits[""])) for case in cases]


def show(title: str, cases: Sequence[Case], scores: Sequence[Scores]) -> None:
    suites: dict[str, list[Scores]] = defaultdict(list)
    for case, scored in zip(cases, scores, strict=True):
        suites[case.suite].append(scored)
    print(title)
    for name, rows in suites.items():
        columns = {measure: [r[measure] for r in rows if measure in r] for measure in _MEASURES}
        means = (f"{measure} {mean(values):.3f}" for measure, values in columns.items() if values)
        print(f"  {name}, {len(rows)} questions: {', '.join(means)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.fit_ranking", description=__doc__)
    parser.add_argument("suites", nargs="*", help="more suites to score, which are not fitted on")
    parser.add_argument("--ablate", action="store_true", help="refit without each group of signals")
    parser.add_argument("--write", action="store_true", help=f"update {ranking.WEIGHTS_FILE.name}")
    args = parser.parse_args()
    maker = CaseMaker(Settings.load())
    questions = [*maker.questions("builtin-everyday", history=True), *maker.questions("builtin")]
    questions += (question for given in args.suites for question in maker.questions(given))

    fitted = dict(ranking.fitted())
    choices: tuple[Signals, ...] = ("all", "words", "vectors")
    for signals in choices:
        cases = maker.cases(questions, signals)
        show(f"signals: {signals}", cases, held_out(cases, lambda _: False))
        training = [case for case in cases if case.suite in _SUITE_WEIGHTS]
        fitted[signals] = fit_ranking(training, lambda _: False)
        for group, without in _GROUPS.items() if args.ablate and signals == "all" else ():
            show(f"without {group}", cases, held_out(cases, without))
    if args.write:
        ranking.WEIGHTS_FILE.write_text(json.dumps(fitted, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
