"""Fits the ranking's weights and the `not_found` rule: `python -m bench.fit_ranking SUITE...`.

Every figure printed comes from weights that were fitted without the question's repository. The
weights that `--write` saves are fitted on all of them.
"""

import argparse
import json
import tomllib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np

from codecite.eval.labels import ground
from codecite.eval.loading import load_suite
from codecite.eval.measures import LineRange, score_context
from codecite.eval.suite import Question
from codecite.eval.workspace import Workspace
from codecite.ingest.embedding import Embedder
from codecite.retrieval import ranking
from codecite.retrieval.abstention import odds_of
from codecite.retrieval.corpus import Floats
from codecite.retrieval.packing import pack
from codecite.retrieval.query import Query, Signals
from codecite.retrieval.question import read_question
from codecite.retrieval.ranking import Candidates, Weights
from codecite.retrieval.search import Retriever, SnapshotResults, hits_of
from codecite.settings import Settings
from codecite.store.snapshot import Snapshot

_BUDGET = 24_000
_CAUTION = 0.6  # how hard weights are pulled towards their start
# Too few questions name a file, or share no word with the code, for the fit to learn these.
_START = {"named_file": 3.0, "meaning_where_words_fail": 15.0}
_WRONG_REFUSALS = 0.012  # of all answerable questions; they fall on the short ones
_MEASURES = ("evidence_recall", "evidence_hit", "file_ndcg10", "context_facts")
_GROUPS: dict[str, Callable[[str], bool]] = {
    "the graph": lambda name: "use" in name or name.startswith("base_"),
    "the class's and file's words": lambda n: n.startswith(
        ("words_in_file", "words_in_its", "words_in_whole")
    ),
    "named symbols": lambda name: name.startswith("named"),
    "neighbours in the file": lambda name: name in ("its_class", "its_siblings", "next_to_it"),
    "kind, role and size": lambda n: (
        (n.startswith(("is_", "has_")) and "use" not in n) or n.endswith(("size", "_for"))
    ),
}


@dataclass
class Case:
    suite: str
    question: Question
    snapshot: Snapshot
    survey: SnapshotResults
    candidates: Candidates
    evidence: Floats
    """Each candidate's share of the question's labels."""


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
    def fit(signals: list[ranking.Features]) -> Weights:
        names = [n for n in dict.fromkeys(n for each in signals for n in each) if not without(n)]
        tables = [
            np.stack([each.get(name, 0 * case.evidence) for name in names], axis=1)
            for each, case in zip(signals, cases, strict=True)
        ]
        # Without word signals, words fail on every question, and the fit needs no start.
        known = _START if "words_rank" in names else {}
        start = np.array([known.get(name, 0.0) for name in names])
        weights = softmax_fit(tables, [case.evidence for case in cases], start)
        return dict(zip(names, weights.round(2).tolist(), strict=True))

    first = fit([case.candidates.signals for case in cases])
    second = fit([ranking.with_neighbours(case.candidates, first) for case in cases])
    return {"first": first, "second": second}


def held_out(
    cases: Sequence[Case], without: Callable[[str], bool], budgets: Sequence[int]
) -> dict[int, list[dict[str, float]]]:
    """For each budget, each case's scores."""
    repos = {case.question.repo for case in cases}
    fits = {r: fit_ranking([c for c in cases if c.question.repo != r], without) for r in repos}
    scores: dict[int, list[dict[str, float]]] = {budget: [] for budget in budgets}
    for case in cases:
        shares, _ = ranking.score(case.candidates, fits[case.question.repo])
        hits = hits_of(case.candidates, shares)
        for budget in budgets:
            spans = pack([], hits, case.survey.matches.worth_by_term, budget)
            places = [LineRange(span.path, span.start_line, span.end_line) for span in spans]
            scores[budget].append(score_context(case.question, places, case.snapshot, budget))
    return scores


def show(
    title: str, cases: Sequence[Case], scores: list[dict[str, float]], subset: Collection[str]
) -> None:
    groups: dict[str, list[dict[str, float]]] = {}
    by_repo: dict[str, list[float]] = {}
    for case, scored in zip(cases, scores, strict=True):
        groups.setdefault(case.suite, []).append(scored)
        by_repo.setdefault(case.question.repo, []).append(scored["evidence_recall"])
        if case.question.repo in subset:
            groups.setdefault("subset", []).append(scored)
    print(title)
    for name, rows in sorted(groups.items()):
        means = (
            f"{m} {mean(r[m] for r in rows if m in r):.3f}"
            for m in _MEASURES
            if any(m in r for r in rows)
        )
        print(f"  {name}: {', '.join(means)}")
    print(
        "  " + ", ".join(f"{repo} {mean(values):.3f}" for repo, values in by_repo.items()),
        flush=True,
    )


def fit_presence(rows: Sequence[tuple[Weights, bool]]) -> Weights:
    """A logistic rule, with its threshold where it refuses few of the answerable questions."""
    names = list(dict.fromkeys(name for signs, _ in rows for name in signs))
    x = np.array([[1, *(signs.get(name, 0) for name in names)] for signs, _ in rows])
    y = np.array([answerable for _, answerable in rows])
    # A softmax over the signs and nothing is a logistic fit.
    tables = [np.stack([row, 0 * row]) for row in x]
    weights = softmax_fit(tables, [20.0 * np.array([a, not a]) for a in y], np.zeros(x.shape[1]))
    weights[0] -= np.quantile((x @ weights)[y], _WRONG_REFUSALS)
    return dict(zip(["bias", *names], weights.round(2).tolist(), strict=True))


def show_presence(rows: Sequence[tuple[str, str, Weights, bool]]) -> None:
    refused: dict[bool, list[bool]] = {True: [], False: []}
    for repo in dict.fromkeys(row[0] for row in rows):
        rule = fit_presence([row[2:] for row in rows if row[0] != repo])
        for _, text, signs, answerable in (row for row in rows if row[0] == repo):
            odds = odds_of(signs, rule)
            refused[answerable].append(odds <= 0)
            if (odds <= 0) == answerable:
                print(f"    {'refused' if answerable else 'let through'} on {repo}: {text[:110]}")
    for answerable, label in ((False, "unanswerable"), (True, "answerable")):
        outcomes = refused[answerable]
        print(f"  refused {sum(outcomes)} of {len(outcomes)} {label}: {mean(outcomes):.1%}")


def _short_questions(repos: Collection[str]) -> list[tuple[str, str, bool]]:
    listed = tomllib.loads(Path(__file__).with_name("absence_questions.toml").read_text("utf-8"))
    anywhere = listed.pop("absent")
    return [
        (repo, text, answerable)
        for turn, (repo, own) in enumerate(listed.items())
        if repo in repos
        for answerable, texts in (
            (True, own["present"]),
            (False, own["absent"] + anywhere[turn % 4 :: 4]),
        )
        for text in texts
    ]


def _evidence(question: Question, snapshot: Snapshot, candidates: Candidates) -> Floats:
    files = {path: index for index, path in enumerate(snapshot.files)}
    places = [(files[s.path], s.start) for s in question.symbols if s.path in files]
    units = candidates.corpus.unit_at(*np.array(places, np.int64).reshape(-1, 2).T)
    evidence: Floats = (candidates.units[:, None] == units).sum(axis=1) / len(question.symbols)
    return evidence


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.fit_ranking", description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--subset", default="", help="repositories to average apart, with commas")
    parser.add_argument("--ablate", action="store_true", help="refit without each group of signals")
    parser.add_argument("--write", action="store_true", help=f"replace {ranking.WEIGHTS_FILE.name}")
    args = parser.parse_args()
    subset = args.subset.split(",")
    settings = Settings.load()
    workspace, retriever = Workspace(settings), Retriever(Embedder(settings.embedder))
    snapshots: dict[str, Snapshot] = {}
    questions = []
    for given in args.suites:
        suite = load_suite(given)
        for name, pin in suite.repos.items():
            snapshots[name] = workspace.open(name, pin, vectors=True).snapshot
        questions += [(suite.name, ground(q, snapshots[q.repo])[0]) for q in suite.questions]

    def survey(repo: str, text: str, signals: Signals) -> SnapshotResults:
        query = Query(text, _BUDGET, signals=signals)
        return retriever.survey(snapshots[repo], read_question(text), query)

    fitted: dict[str, dict[str, Weights]] = {"presence": {}}
    choices: tuple[Signals, ...] = ("all", "words", "vectors")
    for signals in choices:
        cases, presences = [], []
        for suite_name, question in questions:
            found, snapshot = (
                survey(question.repo, question.question, signals),
                snapshots[question.repo],
            )
            presences.append(
                (question.repo, question.question, found.presence.signs, question.answerable)
            )
            if question.symbols and found.candidates:
                evidence = _evidence(question, snapshot, found.candidates)
                cases.append(
                    Case(suite_name, question, snapshot, found, found.candidates, evidence)
                )
        budgets = (_BUDGET, _BUDGET // 4) if signals == "all" else (_BUDGET,)
        for budget, scores in held_out(cases, lambda _: False, budgets).items():
            show(f"{signals}, {budget:,} characters", cases, scores, subset)
        fitted[signals] = fit_ranking(cases, lambda _: False)
        if signals != "vectors":
            for repo, text, answerable in _short_questions(snapshots):
                presences.append(
                    (repo, text, survey(repo, text, signals).presence.signs, answerable)
                )
            show_presence(presences)
            fitted["presence"][signals] = fit_presence([row[2:] for row in presences])
        for group, without in _GROUPS.items() if args.ablate and signals == "all" else ():
            show(f"without {group}", cases, held_out(cases, without, [_BUDGET])[_BUDGET], subset)
    if args.write:
        ranking.WEIGHTS_FILE.write_text(json.dumps(fitted, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
