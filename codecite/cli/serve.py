"""`codecite serve`."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from codecite.cli.options import AsJson, Llm
from codecite.cli.terminal import print_json, say
from codecite.errors import BadInput
from codecite.settings import Settings

app = Typer()
_ROOT_HELP = "A folder below which HTTP callers may index paths. May repeat."


@app.command()
def serve(
    host: Annotated[str, Option(help="Any but a loopback address needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[int, Option(min=1, help="Processes that answer.")] = 1,
    roots: Annotated[
        list[Path] | None, Option("--root", exists=True, file_okay=False, help=_ROOT_HELP)
    ] = None,
    llm: Llm = None,
    as_json: AsJson = False,
) -> None:
    """Serve the web page, the HTTP API, MCP and Slack's events."""
    from codecite.api.access import is_loopback
    from codecite.api.settings import ServeSettings
    from codecite.llm.spec import choose

    # Workers read the settings themselves, so flags reach them as variables.
    if llm:
        os.environ["CODECITE_LLM"] = llm
    if roots:
        os.environ["CODECITE_ROOTS"] = json.dumps([str(root) for root in roots])
    choose(None, Settings.load())  # A bad choice of LLM fails now, not at each question.
    settings = ServeSettings.load()
    if not (settings.all_tokens or is_loopback(host)):
        raise BadInput(f"Others could reach {host!r}, so it needs a token. Set CODECITE_API_TOKEN")

    def announce(url: str) -> None:
        if as_json:
            print_json({"url": url})
            sys.stdout.flush()
        else:
            say(f"codecite is at {url} (API reference: {url}/docs). Ctrl+C stops it.")

    from codecite.api.server import run

    run(host, port, workers, settings, announce)
