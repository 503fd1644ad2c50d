"""`codecite ask`: the sources at once, then the answer as it is written."""

import re
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from codecite.cli.options import AsJson, Budget, Languages, Llm, Paths, Ref, Repos
from codecite.cli.terminal import open_codecite, print_json, say, warn
from codecite.errors import BadInput
from codecite.markup import address
from codecite.records import Answer, Citation, Event, Sources, Step, Text, Turn

app = typer.Typer()
_SOURCES_LISTED = 6
_FENCE = re.compile(r" *(`{3,})([\w+#-]*)\n")
_INLINE = re.compile(
    r"\*\*(?P<bold>[^*\n]+)\*\*|^\*(?P<dim>[^*\n]+)\*|(?P<ticks>`+)(?P<cyan>.+?)(?P=ticks)"
    r"|(?P<green>\[\d+\])"
)


@app.command()
def ask(
    question: Annotated[str, typer.Argument(help="The question, or - to read it from stdin.")],
    repo: Repos = None,
    ref: Ref = None,
    llm: Llm = None,
    deep: Annotated[
        bool, typer.Option("--deep", help="Give the model more rounds of searching and reading.")
    ] = False,
    one_pass: Annotated[
        bool, typer.Option("--one-pass", help="Answer from the first search, in one model call.")
    ] = False,
    chat: Annotated[
        bool, typer.Option("--chat", help="Go on with follow-up questions, until an empty line.")
    ] = False,
    budget: Budget = None,
    path: Paths = None,
    language: Languages = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, with checked citations."""
    if chat and (as_json or question == "-"):
        raise BadInput("--chat reads follow-ups from stdin, and goes with neither --json nor -")
    question = sys.stdin.buffer.read().decode(errors="replace") if question == "-" else question
    history: list[Turn] = []
    with open_codecite(to_search=True) as codecite:
        while True:
            events = codecite.stream(
                question,
                repos=repo or (),
                ref=ref,
                budget=budget,
                paths=path or (),
                languages=language or (),
                history=history,
                llm=llm,
                deep=deep,
                one_pass=one_pass,
            )
            answer = _show(events, as_json=as_json, with_repo=len(repo or ()) > 1)
            history += [Turn("user", question), Turn("assistant", answer.answer)]
            if not chat:
                return
            say("\n> ", "bold", end="", err=True)
            if not (question := sys.stdin.readline().strip()):
                return


def _show(events: Iterable[Event], *, as_json: bool, with_repo: bool) -> Answer:
    page = _Page()
    for event in events:
        if isinstance(event, Step):
            say(event.message, "dim", err=True)
        elif isinstance(event, Sources) and not as_json:
            page.sources = [address(source, with_repo=with_repo) for source in event.sources]
            page.list_sources()
        elif isinstance(event, Text) and not as_json:
            page.write(event.text)
    assert isinstance(event, Answer)
    if as_json:
        print_json(event)
        return event
    # An extract gives each address in place; then only the links are new.
    listed = [
        c for c in event.citations if c.url or c.uncommitted or address(c) not in event.answer
    ]
    if listed:
        say()
    for citation in listed:
        _list_citation(citation, with_repo)
    if event.model:
        say(f"\nWritten by {event.model} in {event.usage.seconds:.1f} s", "dim")
    warn(event.warnings)
    return event


def _list_citation(citation: Citation, with_repo: bool) -> None:
    say(f"[{citation.id}] ", "green", end="")
    say(address(citation, with_repo=with_repo), end="")
    say(" (uncommitted)" if citation.uncommitted else f" {citation.url or ''}".rstrip(), "dim")


class _Page:
    """Prints Markdown as it comes: as it is to a pipe, and styled on a terminal."""

    def __init__(self) -> None:
        self.sources: list[str] = []
        self._started = False
        self._fence = ""

    def list_sources(self) -> None:
        if self.sources:
            more = len(self.sources) - _SOURCES_LISTED
            listed = ", ".join(self.sources[:_SOURCES_LISTED])
            say(f"Sources: {listed}{f' and {more} more' if more > 0 else ''}", "dim", err=True)

    def write(self, text: str) -> None:
        if self.sources and not self._started:
            say(err=True)
        self._started = True
        if not sys.stdout.isatty():
            say(text, end="")
            return
        for line in re.findall(r".*\n|.+", text):
            fence = _FENCE.fullmatch(line)
            if fence and self._fence in ("", fence[1]):
                self._fence = "" if self._fence else fence[1]
            elif self._fence:
                say(f"    {line}", end="")
            else:
                _write_styled(line)


def _write_styled(line: str) -> None:
    end = 0
    for found in _INLINE.finditer(line):
        style = str(found.lastgroup)
        say(line[end : found.start()], end="")
        say(found[style].strip("`") if style == "bold" else found[style], style, end="")
        end = found.end()
    say(line[end:], end="")
