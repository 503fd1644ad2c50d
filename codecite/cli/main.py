"""The `codecite` command. A command parses, calls the facade and prints."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from codecite.cli.terminal import fail
from codecite.errors import CodeciteError, Unavailable, redact

# Imports make many objects and no garbage. At Python's 700, collecting is a tenth of a search.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# Each module has a Typer named `app`, and is imported only when one of its commands is wanted.
COMMANDS = {
    "ask": "ask",
    "search": "search",
    **dict.fromkeys(("index", "repos", "remove"), "repos"),
    **dict.fromkeys(("refs", "tests", "cycles", "impact", "drift"), "graph"),
    **dict.fromkeys(("explain", "report"), "report"),
    "eval": "eval",
    "serve": "serve",
    **dict.fromkeys(("slack", "feedback"), "slack"),
    "mcp": "mcp",
    "setup": "setup",
    "doctor": "doctor",
}


class LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"codecite.cli.{COMMANDS[cmd_name]}")
        return typer.main.get_group(module.app).commands[cmd_name]


app = typer.Typer(
    cls=LazyCommands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"codecite {version('codecite')}")
        raise typer.Exit


@app.callback()
def _codecite(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Ask a repository a question and get an answer with checked citations."""


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # By default, the threads of numpy's BLAS spin for a while when they have no work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # The last collection walks every module for nothing. A server needs it, though: without it,
    # the library that draws diagrams reports leaks into the log.
    if sys.argv[1:2] in (["ask"], ["search"]):
        atexit.register(gc.freeze)
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # finding them reads every package
    typed = " ".join(sys.argv)
    if redact(typed) != typed:  # a token in a URL would show in the process list
        from setproctitle import setproctitle

        setproctitle(redact(typed))
    try:
        app(prog_name="codecite")
    except CodeciteError as error:
        fail(error, as_json="--json" in sys.argv)
    except OSError as error:
        fail(Unavailable(str(error)), as_json="--json" in sys.argv)
