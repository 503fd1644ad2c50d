"""Two systems on the same questions: paired differences, with bootstrap intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from codecite.errors import BadInput, NotFound
from codecite.eval.measures import HIGHER_IS_BETTER, LOWER_IS_BETTER
from codecite.eval.runs import CaseResult, Run
from codecite.eval.systems import OURS

_RESAMPLES = 10_000
_QUALITY = (*HIGHER_IS_BETTER, *LOWER_IS_BETTER)


@dataclass(frozen=True, slots=True)
class Difference:
    a: float
    b: float
    difference: float
    """B less A."""
    low: float
    high: float
    questions: int


@dataclass(frozen=True, slots=True)
class Worse:
    id: str
    question: str
    changes: dict[str, tuple[float, float]]


@dataclass(frozen=True, slots=True)
class Comparison:
    a: str
    b: str
    measures: dict[str, Difference]
    worse: list[Worse]
    """The largest fall first."""
    warnings: list[str]


def interval(values: Sequence[float]) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of the mean. It is seeded, so it repeats."""
    distinct, counts = np.unique(values, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(values), counts / len(values), _RESAMPLES)
    low, high = np.percentile(draws @ distinct / len(values), (2.5, 97.5))
    return float(low), float(high)


def compare(runs: Path, a: str, b: str) -> Comparison:
    """Each side is a run's name or folder, with `:SYSTEM` where the run has several."""
    (run_a, name_a, before), (run_b, name_b, after) = _side(runs, a), _side(runs, b)
    pairs = [(before[key], after[key]) for key in before if key in after]
    if not pairs:
        raise BadInput(f"{a} and {b} have no question in common")
    warnings = _unlike(run_a, run_b)
    if unpaired := len(before) + len(after) - 2 * len(pairs):
        warnings.append(f"{unpaired} questions are on one side only, and are left out")
    return Comparison(name_a, name_b, differences(pairs), _worse(pairs), warnings)


def differences(pairs: Sequence[tuple[CaseResult, CaseResult]]) -> dict[str, Difference]:
    found = {}
    for name in _QUALITY:
        both = [
            (a.scores[name], b.scores[name])
            for a, b in pairs
            if name in a.scores and name in b.scores
        ]
        if both:
            changes = [b - a for a, b in both]
            means = (*map(fmean, zip(*both, strict=True)), fmean(changes), *interval(changes))
            a, b, change, low, high = (round(mean, 6) for mean in means)
            found[name] = Difference(a, b, change, low, high, len(both))
    return found


def _side(runs: Path, given: str) -> tuple[Run, str, dict[tuple[str, str], CaseResult]]:
    try:
        run, system = Run.find(runs, given), ""
    except NotFound:
        where, colon, system = given.rpartition(":")
        if not colon:
            raise
        run = Run.find(runs, where)
    systems = list(run.record.setup.systems)
    system = system or (systems[0] if len(systems) == 1 else OURS)
    if system not in systems:
        raise BadInput(f"Write {run.folder.name}:SYSTEM, with one of {', '.join(systems)}")
    results = {(r.id, r.question): r for r in run.results() if r.system == system}
    return run, f"{run.folder.name}:{system}", results


def _worse(pairs: Sequence[tuple[CaseResult, CaseResult]]) -> list[Worse]:
    worse = []
    for a, b in pairs:
        both = {m: (a.scores[m], b.scores[m]) for m in _QUALITY if m in a.scores and m in b.scores}
        if fell := {
            m: (x, y) for m, (x, y) in both.items() if (y > x if m in LOWER_IS_BETTER else y < x)
        }:
            worse.append(Worse(a.id, a.question, fell))
    # A grade moves by points and a share by fractions, so each fall is taken relative to its start.
    return sorted(
        worse, key=lambda w: -sum(abs(x - y) / max(x, y, 1) for x, y in w.changes.values())
    )


def _unlike(a: Run, b: Run) -> list[str]:
    one, other = a.record, b.record
    notes = [
        f"The {name} differs: {getattr(one.setup, name)} and {getattr(other.setup, name)}"
        for name in ("budget", "embedder", "llm", "judge")
        if getattr(one.setup, name) != getattr(other.setup, name)
    ]
    if one.setup.questions != other.setup.questions:
        notes.append("The questions or their labels differ")
    shared = sorted(one.repos.keys() & other.repos.keys())
    notes += [
        f"The files of {n} differ" for n in shared if one.repos[n].digest != other.repos[n].digest
    ]
    return notes + [
        f"{run.folder.name} is not finished" for run in (a, b) if not run.record.finished
    ]
