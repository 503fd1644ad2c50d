"""`codecite eval`: score systems on a suite, compare runs, and draft or check a suite."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from codecite.cli.options import AsJson, Budget, Ref
from codecite.cli.terminal import print_json, progress_line, say, warn
from codecite.errors import BadInput, CodeciteError

if TYPE_CHECKING:
    from codecite.eval.summary import Summary
    from codecite.eval.workspace import Workspace

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Score retrieval and answers, beside baselines.")
app.add_typer(group, name="eval")

_SHOWN = 10  # of a long list of warnings or questions; --json has them all
_SYSTEM_HELP = (
    "codecite (the default), codecite-words, codecite-vectors, no-retrieval, windows, bm25, "
    "stock-dense, stock-hybrid, or all of these; with an LLM, codecite-one-pass or ripgrep-agent; "
    "or NAME=FILE for another tool's run. May repeat."
)
_REPO_HELP = "Only this repository of the suite, or where it is: a name, path, URL or NAME=PATH."
SuiteName = Annotated[
    str, Argument(help="`builtin`, `builtin-everyday`, a JSONL, YAML or CSV file, or a folder.")
]
SuiteRepos = Annotated[list[str] | None, Option("--repo", "-r", help=f"{_REPO_HELP} May repeat.")]
RunName = Annotated[str, Argument(help="A run's name or folder.")]


@group.command()
def run(
    suite: SuiteName,
    repo: SuiteRepos = None,
    system: Annotated[list[str] | None, Option("--system", "-s", help=_SYSTEM_HELP)] = None,
    budget: Budget = None,
    llm: Annotated[
        str | None, Option(help="The LLM that answers. Default: the configured one, else extracts.")
    ] = None,
    judge: Annotated[
        str | None,
        Option(help="An LLM that grades the answers, blind, and compares them in pairs."),
    ] = None,
    answers: Annotated[bool, Option(help="Score answers as well as retrieval.")] = True,
    plans: Annotated[
        Path | None,
        Option(help="A file of recorded searches to add to the questions. Scores retrieval only."),
    ] = None,
    jobs: Annotated[int, Option(min=1, max=256, help="LLM calls at a time.")] = 4,
    out: Annotated[Path | None, Option(help="A new folder for the run.")] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on with the run in --out, or the last one like this.")
    ] = False,
    fail_under: Annotated[
        list[str] | None,
        Option(
            metavar="MEASURE=VALUE", help="Exit with 1 if the first system is below. May repeat."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run systems on a suite's questions, and score them."""
    from codecite.eval.loading import load_suite
    from codecite.eval.page import write_page
    from codecite.eval.run_files import RunFile
    from codecite.eval.runner import Runner, RunPlan
    from codecite.eval.summary import below, read_floors, summarise
    from codecite.eval.systems import choose_systems

    floors = read_floors(fail_under or ())
    loaded = load_suite(suite, repo or ())
    systems = choose_systems(system or (), loaded)
    recorded = RunFile(plans) if plans else None
    with _workspace(budget) as workspace:
        settings = workspace.cc.settings
        llm = llm or settings.llm or ("openai" if settings.llm_url else "none")
        llm = llm if answers and not plans else None
        plan = RunPlan(loaded, systems, settings.budget, llm, judge, jobs, recorded)
        try:
            done = Runner(workspace, plan, lambda text: say(text, err=True)).run(out, resume=resume)
        except KeyboardInterrupt:
            say("Stopped. Add --resume to the same command to go on.", err=True)
            raise
    summary = summarise(done)
    first = summary.systems[next(iter(systems))]
    missed = below(floors, first)
    if floors and summary.skipped:
        missed.append(
            f"the gate needs every repository, and {', '.join(summary.skipped)} was skipped"
        )
    if first["failed"] == 1:
        missed.append("every question failed")
    _print_summary(summary, write_page(done, summary), as_json=as_json)
    _exit_on(missed)


@group.command()
def show(run: RunName, as_json: AsJson = False) -> None:
    """Print a run's scores again, finished or not, and write its page."""
    from codecite.eval.page import write_page
    from codecite.eval.runs import Run
    from codecite.eval.summary import summarise

    with _workspace() as workspace:
        found = Run.find(workspace.runs, run)
    summary = summarise(found)
    _print_summary(summary, write_page(found, summary), as_json=as_json)


@group.command()
def compare(
    a: Annotated[str, Argument(help="The run before, as RUN or RUN:SYSTEM.")],
    b: Annotated[str, Argument(help="The run after.")],
    fail_under: Annotated[
        list[str] | None,
        Option(metavar="MEASURE=VALUE", help="Exit with 1 if B less A is below. May repeat."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Paired differences from A to B, with 95% intervals, and the questions that got worse."""
    from codecite.eval import compare as comparing
    from codecite.eval.summary import below, read_floors

    floors = read_floors(fail_under or ())
    with _workspace() as workspace:
        found = comparing.compare(workspace.runs, a, b)
    warn(found.warnings)
    if as_json:
        print_json(found)
    else:
        say(f"A: {found.a}\nB: {found.b}\n")
        rows = [["", "A", "B", "B - A", "95% interval", "questions"]]
        for name, d in found.measures.items():
            spread = f"{d.low:+.3f} to {d.high:+.3f}"
            rows.append(
                [name, f"{d.a:.3f}", f"{d.b:.3f}", f"{d.difference:+.3f}", spread, f"{d.questions}"]
            )
        _print_table(rows)
        say(f"\nQuestions that got worse on some measure: {len(found.worse)}", "bold")
        for worse in found.worse[:_SHOWN]:
            say(f"{worse.id}: {' '.join(worse.question.split())[:100]}")
            changes = (
                f"{name} {x:.2f} to {y:.2f}" for name, (x, y) in list(worse.changes.items())[:3]
            )
            say(f"    {', '.join(changes)}", "dim")
    changed = {name: d.difference for name, d in found.measures.items()}
    _exit_on([f"the change in {miss}" for miss in below(floors, changed)])


@group.command()
def init(
    repo: Annotated[str, Argument(help="An indexed name, a path or a git URL.")] = ".",
    ref: Ref = None,
    out: Annotated[Path, Option(help="The YAML file to write.")] = Path("codecite-suite.yaml"),
    count: Annotated[int, Option(min=1, help="How many questions, at most.")] = 40,
    as_json: AsJson = False,
) -> None:
    """Draft a suite from a repository's names, doc comments, error messages and commits."""
    from codecite.eval.generate import CAVEAT, write_draft

    if os.path.lexists(out) or out.suffix not in (".yaml", ".yml"):
        raise BadInput(f"{out} already exists, or does not end in .yaml. Name another with --out")
    with _workspace() as workspace:
        written = write_draft(workspace, repo, ref, count, out)
    if as_json:
        print_json({"suite": str(out), "questions": written, "notes": [CAVEAT]})
    else:
        say(f"Wrote {written} questions. Score them with: codecite eval run {out}\n\n{CAVEAT}")


@group.command()
def check(suite: SuiteName, repo: SuiteRepos = None, as_json: AsJson = False) -> None:
    """Check a suite's labels against its repositories. Exits with 1 if any does not match."""
    from codecite.eval.labels import ground
    from codecite.eval.loading import load_suite

    loaded = load_suite(suite, repo or ())
    problems: list[str] = []
    with _workspace() as workspace:
        for name, pin in loaded.repos.items():
            try:
                snapshot = workspace.open(name, pin, vectors=False).snapshot
            except CodeciteError as error:
                problems.append(f"{name}: not checked: {error}")
                continue
            problems += [p for q in loaded.questions_on(name) for p in ground(q, snapshot)[1]]
    warn(loaded.warnings)
    if as_json:
        print_json({"questions": len(loaded.questions), "problems": problems})
    else:
        say("\n".join(problems) or f"The labels of all {len(loaded.questions)} questions match.")
    raise typer.Exit(1 if problems else 0)


@contextmanager
def _workspace(budget: int | None = None) -> Iterator["Workspace"]:
    from codecite.eval.workspace import Workspace
    from codecite.settings import Settings

    with progress_line() as progress:
        yield Workspace(Settings.load(budget=budget), progress)


def _print_summary(summary: "Summary", page: Path, *, as_json: bool) -> None:
    from codecite.eval.summary import measures_in, shown

    warn(f"skipped {name}: {cause}" for name, cause in summary.skipped.items())
    warn(summary.warnings[:_SHOWN])
    if more := len(summary.warnings[_SHOWN:]):
        warn([f"and {more} more, which the report lists"])
    if as_json:
        print_json({**asdict(summary), "report": str(page)})
        return
    say(f"{summary.suite}: {summary.questions} questions on {', '.join(summary.by_repo)}\n", "bold")
    scores = summary.systems.values()
    rows = [[m, *(shown(m, own.get(m)) for own in scores)] for m in measures_in(summary.systems)]
    _print_table([["", *summary.systems], *rows])
    say("\n".join(["", *summary.notes, f"Run: {summary.run}", f"Report: {page}"]))


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        say("  ".join(cells), None if first else "bold")


def _exit_on(missed: Sequence[str]) -> None:
    for miss in missed:
        say(f"failed: {miss}", "red", err=True)
    if missed:
        raise typer.Exit(1)
