"""A run as one HTML page that needs no network: plots, tables and each question's results."""

from collections import defaultdict
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from codecite.eval.compare import differences, interval
from codecite.eval.measures import HIGHER_IS_BETTER, LOWER_IS_BETTER
from codecite.eval.runs import CaseResult, Run
from codecite.eval.summary import Summary, measures_in, shown
from codecite.textfile import write_whole

_PLOTTED = {
    **dict.fromkeys(("enough", "key_lines", "settles", "pair_wins"), 1),
    **dict.fromkeys(("evidence_recall", "file_ndcg10", "context_facts", "answer_facts"), 1),
    **dict.fromkeys(("citation_precision", "citation_recall"), 1),
    **dict.fromkeys(("right_abstention", "wrong_abstention"), 1),
    "judge_total": 100,
}
"""Each plotted measure, and the top of its scale."""


def write_page(run: Run, summary: Summary) -> Path:
    results = run.results()
    questions: dict[str, dict[str, CaseResult]] = defaultdict(dict)
    for result in results:
        questions[result.id][result.system] = result
    measures = measures_in(summary.systems)
    systems = list(summary.systems)
    plots = {
        measure: {
            system: (summary.systems[system][measure], *interval(values))
            for system in systems
            if (
                values := [
                    r.scores[measure] for r in results if r.system == system and measure in r.scores
                ]
            )
        }
        for measure in _PLOTTED
        if measure in measures
    }
    headline = next((m for m in measures if m in HIGHER_IS_BETTER), "failed")
    gaps = {
        other: differences(
            [
                (own[other], own[systems[0]])
                for own in questions.values()
                if {other, systems[0]} <= own.keys()
            ]
        ).get(headline)
        for other in systems[1:]
    }
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = environment.get_template("report.html").render(
        record=run.record,
        summary=summary,
        systems=systems,
        measures=measures,
        quality=(*HIGHER_IS_BETTER, *LOWER_IS_BETTER),
        lower=LOWER_IS_BETTER,
        headline=headline,
        plots=plots,
        scales=_PLOTTED,
        gaps=gaps,
        questions=questions,
        shown=shown,
    )
    page = run.folder / "report.html"
    write_whole(page, html.encode(errors="replace"))
    return page
