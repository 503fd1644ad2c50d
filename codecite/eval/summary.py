"""Means over a run's results, and the gates that a CI puts on them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from codecite.errors import BadInput
from codecite.eval.measures import GRADES, HIGHER_IS_BETTER, LOWER_IS_BETTER, OF_THE_CONTEXT, Scores
from codecite.eval.runs import CaseResult, Run

Table = dict[str, Scores]
"""By system, then by measure."""
_LATENCIES = ("search_ms", "answer_ms")
_ORDER = (
    *HIGHER_IS_BETTER,
    *LOWER_IS_BETTER,
    *("judge_unparsed", "judge_failed", "pair_unjudged", "llm_answered"),
    *(
        "spans",
        "context_chars",
        "model_calls",
        "model_calls_p50",
        "prompt_tokens",
        "completion_tokens",
    ),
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
    is_count = measure.startswith(("spans", "model_calls", *_LATENCIES, "index_seconds"))
    return f"{value:,.1f}" if is_count or measure in GRADES else f"{value:.3f}"


def read_floors(given: Iterable[str]) -> dict[str, float]:
    """Read `--fail-under` values: `MEASURE=VALUE`, or a bare value for evidence recall."""
    floors = {}
    for text in given:
        measure, _, number = text.rpartition("=")
        measure = measure.strip() or "evidence_recall"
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


def _grouped(
    results: Iterable[CaseResult], key: Callable[[CaseResult], str]
) -> dict[str, list[CaseResult]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups


def _values(results: Iterable[CaseResult]) -> dict[str, list[float]]:
    values = defaultdict(list)
    for result in results:
        for measure, value in result.scores.items():
            values[measure].append(value)
    return values


def _table(results: Iterable[CaseResult]) -> Table:
    table = {}
    for system, own in _grouped(results, lambda result: result.system).items():
        scores: Scores = {}
        for measure, values in _values(own).items():
            if measure in _LATENCIES:
                scores |= {f"{measure}_p{p}": float(np.percentile(values, p)) for p in (50, 95)}
            else:
                scores[measure] = fmean(values)
            if measure == "model_calls":
                scores["model_calls_p50"] = median(values)
        table[system] = {name: round(scores[name], 6) for name in _ORDER if name in scores}
    return table


def _notes(run: Run, results: Sequence[CaseResult]) -> list[str]:
    setup = run.record.setup
    notes = [] if run.record.finished else ["This run is not finished. Resume it with --resume."]
    if setup.labels:
        notes.append(f"The labels are {setup.labels}.")
    if setup.plans:
        notes.append("Recorded searches were added to each question, and none was refused.")
    if setup.llm == "none":
        notes.append("No LLM was used: the answers that codecite made are extracts.")
    models = {setup.llm, setup.judge, *(result.model for result in results)}
    if any("smollm" in model.lower() for model in models if model):
        notes.append(
            "SmolLM2 was used: these scores check the harness, not the quality of answers."
        )
    if any(result.versus for result in results):
        notes.append(f"pair_wins compares {next(iter(setup.systems))} with each other system.")
    if setup.judge and setup.judge == setup.llm:
        notes.append("The judge wrote the answers too, and may favour its own wording.")
    if not any(result.scores.keys() & OF_THE_CONTEXT for result in results):
        notes.append("Retrieval is not scored: that needs a search, and labelled files or lines.")
    return notes


def _failures(results: Iterable[CaseResult]) -> list[str]:
    failed = _grouped((result for result in results if result.error), lambda r: r.system)
    return [
        f"{system} failed on {len(own)} questions, scored as zero. {own[0].id}: {own[0].error}"
        for system, own in failed.items()
    ]
