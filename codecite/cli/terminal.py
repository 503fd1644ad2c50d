"""Printing, such that text from code, users or models can never steer the terminal."""

import dataclasses
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from codecite.errors import CodeciteError
from codecite.records import OnProgress, Progress

if TYPE_CHECKING:
    from codecite.facade import Codecite

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_STAGES = {
    "wait": "Waiting for another indexer",
    "fetch": "Fetching",
    "parse": "Parsing files",
    "searchable": "Words and symbols are searchable",
    "graph": "Building the graph",
    "embed": "Embedding chunks",
    "store": "Storing vectors",
    "explain": "Reading the code",
    "write": "Asking the LLM",
}


def printable(text: str) -> str:
    """`text` with control characters shown as escapes."""
    unix = text.replace("\r\n", "\n").removesuffix("\r")
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], unix)


def say(text: str = "", style: str | None = None, *, end: str = "\n", err: bool = False) -> None:
    """Print untrusted text. `style` is bold, dim or a colour, and applies on a terminal only."""
    stream = sys.stderr if err else sys.stdout
    text = printable(text).encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    if style and stream.isatty() and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{_STYLES[style]}m{text}\x1b[0m"
    print(text, end=end, file=stream, flush=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}", "yellow", err=True)


def print_json(value: Any) -> None:
    """Print one JSON object. Dataclasses become objects, at any depth."""
    print(json.dumps(value, default=dataclasses.asdict))


def fail(error: CodeciteError, *, as_json: bool) -> NoReturn:
    if as_json:
        print_json({"error": {"code": error.code, "message": str(error)}})
    say(f"error: {error}", "red", err=True)
    sys.exit(error.exit_code)


@contextmanager
def progress_line() -> Iterator[OnProgress]:
    """Show progress on stderr: one changing line on a terminal, else a line per stage."""
    shown: str | None = None
    live = sys.stderr.isatty()

    def show(progress: Progress) -> None:
        nonlocal shown
        label = _STAGES[progress.stage]
        if live:
            count = f" {progress.done:,}/{progress.total:,}" if progress.total else ""
            finished = progress.total and progress.done == progress.total
            line = "" if finished else f"{label}{count}"
            end = "\n" if progress.stage == "searchable" else "\r"
            print(f"\x1b[K{line}", end=end, file=sys.stderr, flush=True)
        elif progress.stage != shown:
            say(label + (f" ({progress.total:,})" if progress.total else ""), err=True)
        shown = progress.stage

    try:
        yield show
    finally:
        if live and shown:
            print("\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def open_codecite(*, to_search: bool = False) -> Iterator["Codecite"]:
    """The facade as a command uses it: the user's settings, and progress on stderr."""
    from codecite.settings import Settings

    settings = Settings.load()
    if to_search:
        from codecite.warm_up import start_loading_embedder

        start_loading_embedder(settings)
    from codecite.facade import Codecite

    with progress_line() as progress:
        yield Codecite(settings, progress=progress)
