"""`search`."""

from typing import Annotated

from typer import Argument, Option, Typer

from codecite.cli.options import AsJson, Budget, Languages, Paths, Ref, Repos
from codecite.cli.terminal import open_codecite, print_json, say, warn
from codecite.markup import address

app = Typer()


@app.command()
def search(
    query: Annotated[str, Argument(help="A question, some words or a name.")],
    repos: Repos = None,
    ref: Ref = None,
    budget: Budget = None,
    paths: Paths = None,
    languages: Languages = None,
    explain: Annotated[bool, Option("--explain", help="Show the parts of each score.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the context that `ask` would send to the model, best first."""
    with open_codecite(to_search=True) as codecite:
        context = codecite.search(
            query,
            repos=repos or (),
            ref=ref,
            budget=budget,
            paths=paths or (),
            languages=languages or (),
            explain=explain,
        )
    if as_json:
        print_json(context)
        return
    several = len({span.repo for span in context.spans}) > 1
    for span in context.spans:
        say(f"{address(span, with_repo=several)}  {span.symbol or ''}".rstrip(), "cyan")
        if span.why:
            say("  ".join(f"{part} {value:+.2f}" for part, value in span.why.items()), "dim")
        lines = enumerate(span.text.split("\n"), span.start_line)
        say("\n".join(f"{number:>5}  {line}" for number, line in lines), end="\n\n")
    if not context.spans:
        say("Nothing matches.")
    elif not context.found:
        warn(["The repository does not seem to hold this; these are only the closest lines."])
    if context.near:
        say(f"Near names: {', '.join(context.near)}")
    warn(context.warnings)
