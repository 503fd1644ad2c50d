"""`codecite doctor` checks the installation."""

import typer

from codecite.cli.options import AsJson, Llm
from codecite.cli.terminal import print_json, say

app = typer.Typer()
_STYLES = {"ok": "green", "failed": "red", "skipped": "dim"}


@app.command()
def doctor(llm: Llm = None, as_json: AsJson = False) -> None:
    """Check git, the models, Chroma and Slack, and say how to fix each. Exits 1 if one fails."""
    from codecite.api.doctor import examine

    checks = []
    for check in examine(llm):
        checks.append(check)
        say(f"{check.status:8}", _STYLES[check.status], end="", err=as_json)
        say(f"{check.name:10}{check.message}", err=as_json)
    healthy = all(check.status != "failed" for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": checks})
    raise typer.Exit(0 if healthy else 1)
