"""Means over a run's results, and the gates that a CI puts on them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from codecite.errors import BadInput
from codecite.eval.measures import HIGHER_IS_BETTER, LOWER_IS_BETTER, Scores
from codecite.eval.runs import Result, Run

Table = dict[str, Scores]
"""By system, then by measure."""
_LATENCIES = ("search_ms", "answer_ms")
_ORDER = (
    *HIGHER_IS_BETTER,
    *LOWER_IS_BETTER,
    *("judge_unparsed", "judge_failed", "llm_answered"),
    *("context_chars", "prompt_tokens", "completion_tokens"),
    *(f"{latency}_{rank}" for latency in _LATENCIES for rank in ("p50", "p95")),
    "index_seconds",
)


@dataclass(frozen=True, slots=True)
class Summary:
    run: str
    folder: str
    suite: str
    questions: int
    systems: Table
    counts: dict[str, dict[str, int]]
    """How many questions each mean rests on."""
    by_repo: dict[str, Table]
    by_kind: dict[str, Table]
    skipped: dict[str, str]
    notes: list[str]
    warnings: list[str]


def summarise(run: Run) -> Summary:
    record, results = run.record, run.results()
    systems = _table(results)
    for system, scores in systems.items():
        times = [repo.index_seconds.get(system) for repo in record.repos.values()]
        if None not in times:
            scores["index_seconds"] = round(sum(filter(None, times)), 2)
    return Summary(
        run=run.folder.name,
        folder=str(run.folder),
        suite=record.setup.suite,
        questions=len({result.id for result in results}),
        systems=systems,
        counts={
            system: {measure: len(values) for measure, values in _values(own).items()}
            for system, own in _grouped(results, lambda r: r.system).items()
        },
        by_repo={k: _table(own) for k, own in _grouped(results, lambda r: r.repo).items()},
        by_kind={k: _table(own) for k, own in _grouped(results, lambda r: r.kind).items() if k},
        skipped=record.skipped,
        notes=_notes(run, results),
        warnings=[*record.warnings, *_failures(results)],
    )


def measures_in(table: Mapping[str, Mapping[str, float]]) -> list[str]:
    return [name for name in _ORDER if any(name in scores for scores in table.values())]


def shown(measure: str, value: float | None) -> str:
    if value is None:
        return "-"
    if measure.endswith(("_chars", "_tokens")):
        return f"{value:,.0f}"
    is_graded = measure.startswith("judge_") and measure in HIGHER_IS_BETTER
    return (
        f"{value:,.1f}"
        if is_graded or "_ms" in measure or "_seconds" in measure
        else f"{value:.3f}"
    )


def read_floors(given: Iterable[str]) -> dict[str, float]:
    """Read `--fail-under` values: `MEASURE=VALUE`, or a bare value for evidence recall."""
    floors = {}
    for text in given:
        measure, _, number = text.rpartition("=")
        measure = measure.strip() or HIGHER_IS_BETTER[0]
        if measure not in HIGHER_IS_BETTER:
            raise BadInput(
                f"--fail-under takes one of {', '.join(HIGHER_IS_BETTER)}, not {measure!r}"
            )
        try:
            floors[measure] = float(number)
        except ValueError:
            floors[measure] = math.nan
        if not math.isfinite(floors[measure]):
            raise BadInput(f"--fail-under {text}: expected MEASURE=NUMBER")
    return floors


def below(floors: Mapping[str, float], values: Mapping[str, float]) -> list[str]:
    """The gates that are missed. One whose measure was not scored is missed too."""
    return [
        f"{measure} is {values[measure]:.4g}, under {floor:g}"
        if measure in values
        else f"{measure} was not scored: no question has the labels for it"
        for measure, floor in floors.items()
        if values.get(measure, -math.inf) < floor
    ]


def _grouped(results: Iterable[Result], key: Callable[[Result], str]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups


def _values(results: Iterable[Result]) -> dict[str, list[float]]:
    values = defaultdict(list)
    for result in results:
        for measure, value in result.scores.items():
            values[measure].append(value)
    return values


def _table(results: Iterable[Result]) -> Table:
    table = {}
    for system, own in _grouped(results, lambda result: result.system).items():
        scores: Scores = {}
        for measure, values in _values(own).items():
            if measure in _LATENCIES:
                scores |= {f"{measure}_p{p}": float(np.percentile(values, p)) for p in (50, 95)}
            else:
                scores[measure] = fmean(values)
        table[system] = {name: round(scores[name], 6) for name in _ORDER if name in scores}
    return table


def _notes(run: Run, results: Sequence[Result]) -> list[str]:
    setup = run.record.setup
    notes = [] if run.record.finished else ["This run is not finished. Resume it with --resume."]
    if setup.labels:
        notes.append(f"The labels are {setup.labels}.")
    if setup.llm == "none":
        notes.append("No LLM was used: the answers that codecite made are extracts.")
    models = {setup.llm, setup.judge, *(result.model for result in results)}
    if any("smollm" in model.lower() for model in models if model):
        notes.append(
            "SmolLM2 was used: these scores check the harness, not the quality of answers."
        )
    if setup.judge and setup.judge == setup.llm:
        notes.append("The judge wrote the answers too, and may favour its own wording.")
    if not any(result.scores.keys() & HIGHER_IS_BETTER[:6] for result in results):
        notes.append("No question has files, symbols or facts, so retrieval is not scored.")
    return notes


def _failures(results: Iterable[Result]) -> list[str]:
    failed = _grouped((result for result in results if result.error), lambda r: r.system)
    return [
        f"{system} failed on {len(own)} questions, scored as zero. {own[0].id}: {own[0].error}"
        for system, own in failed.items()
    ]
