"""`explain` and `report`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from codecite.cli.options import AsJson, Llm, Ref, Repo
from codecite.cli.terminal import open_codecite, print_json, printable, progress_line, say, warn

if TYPE_CHECKING:
    from codecite.report.records import Estimate, Report

app = Typer()
Lang = Annotated[str, Option("--lang", help="en or zh.")]
Out = Annotated[
    Path | None, Option("--out", help="The report's folder. Default: ANALYSIS in the repository.")
]


@app.command()
def explain(
    target: Annotated[
        str, Argument(help="A symbol, file, folder, dotted module or topic. `.` is the system.")
    ] = ".",
    repo: Repo = None,
    ref: Ref = None,
    llm: Llm = None,
    lang: Lang = "en",
    save: Annotated[bool, Option("--save", help="Add the page to the report's folder.")] = False,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Explain a function, a class, a module or the whole system."""
    with open_codecite() as codecite:
        guide = codecite.guide(repo, ref, llm=llm)
        folder = out or (guide.default_folder() if save else None)
        explanation = guide.explain(target, lang=lang, save=folder)
    if as_json:
        print_json(explanation)
        return
    _show(explanation.markdown)
    warn(explanation.warnings)
    if explanation.saved:
        say(f"Saved as {explanation.saved}", err=True)


@app.command()
def report(
    repo: Repo = None,
    ref: Ref = None,
    llm: Llm = None,
    lang: Lang = "en",
    out: Out = None,
    estimate: Annotated[
        bool, Option("--estimate", help="Only say what the LLM would cost in tokens.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the ANALYSIS report: an overview, topics if a model is set, and the core modules."""
    with open_codecite() as codecite:
        guide = codecite.guide(repo, ref, llm=llm)
        cost = guide.estimate(lang=lang)
    if estimate and as_json:
        print_json(cost)
    elif estimate or cost.model:
        say(_cost(cost), err=not estimate)
    if estimate:
        return
    with progress_line() as progress:
        written = guide.report(out or guide.default_folder(), lang=lang, progress=progress)
    if as_json:
        print_json(written)
    else:
        _list(written)


def _show(markdown: str) -> None:
    if not sys.stdout.isatty():
        say(markdown, end="")
        return
    from rich.console import Console
    from rich.markdown import Markdown

    # A terminal cannot draw the diagrams, and the list under each says the same.
    Console().print(Markdown(printable(re.sub(r"(?ms)^```mermaid$.*?^```$", "", markdown))))


def _cost(cost: "Estimate") -> str:
    if cost.model is None:
        return "No capable LLM is set, so the report costs no tokens."
    return (
        f"{cost.model}: about {cost.calls} calls, {cost.prompt_tokens:,} prompt and "
        f"{cost.completion_tokens:,} completion tokens; {cost.cached} pages are kept from before."
    )


def _list(written: "Report") -> None:
    say(f"Wrote {len(written.files)} pages. Start with {written.files[0]}")
    if written.training:
        say(f"It trains language models; the profile is {written.files[1]}")
    if written.model is None and not written.warnings:
        say("With a model (--llm), it also explains each flow and subsystem by topic.", err=True)
    warn(written.warnings)
