"""`codecite slack` runs the bot by Socket Mode, and `codecite feedback` exports its votes."""

import json
import logging
import signal
import threading
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from codecite.cli.options import AsJson
from codecite.cli.terminal import print_json, say
from codecite.errors import BadInput

app = typer.Typer()


@app.command()
def slack(
    show_manifest: Annotated[
        bool, typer.Option("--manifest", help="Print the manifest that makes the Slack app.")
    ] = False,
    url: Annotated[
        str | None,
        typer.Option(
            help="With --manifest: use the Events API of `codecite serve` at this address."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Answer questions in Slack, with no public address."""
    from codecite.api.slack.manifest import manifest

    if show_manifest:
        print(json.dumps(manifest(url), indent=2))
        return
    if url:
        raise BadInput("--url goes with --manifest. `codecite serve` answers the Events API")

    from codecite.api.slack.settings import SlackSettings
    from codecite.api.slack.transports import SocketMode
    from codecite.facade import Codecite

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("codecite").setLevel(logging.INFO)
    stop = threading.Event()
    with closing(SocketMode(Codecite(names_only=True), SlackSettings.load())) as connection:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        say(f"Connected as {connection.identity}. Ctrl-C stops.", err=True)
        stop.wait()
    if as_json:
        print_json({"bot": connection.identity})


@app.command()
def feedback(
    out: Annotated[
        Path | None, typer.Option(help="Write the suite to this new .jsonl file, not to stdout.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Export the questions that got a vote, as a suite for `codecite eval run`."""
    from codecite.api.feedback import suite
    from codecite.settings import Settings

    rows = suite(Settings.load().home)
    lines = "".join(f"{json.dumps(row)}\n" for row in rows)
    if out:
        if out.exists():
            raise BadInput(f"{out} exists, and may hold labels that you added. Name a new file")
        out.write_text(lines, encoding="utf-8")
    if as_json:
        print_json({"questions": rows})
    elif not out:
        print(lines, end="")
    say(f"Questions with votes: {len(rows)}", err=True)
