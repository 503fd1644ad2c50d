"""`codecite mcp` serves the tools to the program that started it."""

import typer

from codecite.cli.options import AsJson, Repos
from codecite.cli.terminal import open_codecite

app = typer.Typer()


@app.command()
def mcp(repos: Repos = None, _: AsJson = False) -> None:
    """Serve MCP on stdin and stdout. `codecite serve` has it over HTTP, at /mcp."""
    from codecite.api.mcp import mcp_server

    with open_codecite() as cc:
        mcp_server(cc, repos or ()).run()
