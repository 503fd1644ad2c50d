"""`refs`, `tests`, `cycles`, `impact` and `drift`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option, Typer

from codecite.cli.options import AsJson, Ref, Repo
from codecite.cli.terminal import open_codecite, print_json, say, warn
from codecite.errors import BadInput
from codecite.graph.records import (
    Chain,
    Change,
    Cycle,
    Impact,
    Import,
    ReachingTest,
    ReachingTests,
    Reference,
    References,
    Role,
)
from codecite.textfile import decode

app = Typer()

_SYMBOL_HELP = "A bare or dotted name, path::name or path:line."
Symbol = Annotated[str, Argument(help=_SYMBOL_HELP, metavar="SYMBOL")]
Offset = Annotated[int, Option("--offset", help="Skip this many results.")]
Limit = Annotated[int | None, Option("--limit", help="Results a page. Default: 100; all as JSON.")]
_PAGE = 100
_MOST_NAMED = 12
_MATCH_KINDS = {
    "skipped": "in a generated or minified file",
    "unparsed": "in a file that is not parsed",
    "config": "in configuration",
    "string": "in a string",
    "other": "in code",
    "comment": "in a comment",
    "document": "in a document",
}
_WHEN = {
    "import": "at import time",
    "deferred": "through deferred imports",
    "typing": "through type-only imports",
}


@app.command()
def refs(
    symbol: Symbol,
    callers: Annotated[
        bool, Option("--callers", help="Only what calls it or passes it on.")
    ] = False,
    callees: Annotated[bool, Option("--callees", help="What it calls.")] = False,
    to: Annotated[str | None, Option("--to", help="Show a call chain to this symbol.")] = None,
    roles: Annotated[
        list[str] | None,
        Option("--role", help="Only definition, import, call, read or write. May repeat."),
    ] = None,
    offset: Offset = 0,
    limit: Limit = None,
    repo: Repo = None,
    ref: Ref = None,
    as_json: AsJson = False,
) -> None:
    """List the usages of a symbol, its callers or callees, or a call chain."""
    if callers + callees + (to is not None) + bool(roles) > 1:
        raise BadInput("Give only one of --callers, --callees, --to and --role")
    limit = _page_size(limit, as_json)
    result: Chain | References
    with open_codecite() as codecite:
        graph = codecite.graph(repo, ref)
        if to is not None:
            result = graph.chain(symbol, to)
        elif callers or callees:
            result = (graph.callers if callers else graph.callees)(
                symbol, offset=offset, limit=limit
            )
        else:
            result = graph.refs(
                symbol, roles=cast(list[Role], roles or []), offset=offset, limit=limit
            )
    if as_json:
        print_json(result)
    elif isinstance(result, Chain):
        _show_chain(result, symbol, to or "")
    else:
        _show_candidates(result)
        _show_references(result.references, targets=callees or len(result.candidates) > 1)
        _show_count(result, len(result.references), "callee" if callees else "reference")
        _show_text_matches(result)


@app.command()
def tests(
    symbol: Symbol,
    offset: Offset = 0,
    limit: Limit = None,
    repo: Repo = None,
    ref: Ref = None,
    as_json: AsJson = False,
) -> None:
    """List the tests that reach a symbol, directly or through helpers and fixtures."""
    with open_codecite() as codecite:
        result = codecite.graph(repo, ref).tests(
            symbol, offset=offset, limit=_page_size(limit, as_json)
        )
    if as_json:
        print_json(result)
        return
    _show_candidates(result)
    _show_tests(result.tests)
    _show_count(result, len(result.tests), "test")
    if result.distant:
        say(f"{result.distant:,} more reach it only by long or doubtful routes.")
    _show_text_matches(result)
    say(result.note, "dim")


@app.command()
def cycles(repo: Repo = None, ref: Ref = None, as_json: AsJson = False) -> None:
    """List the import cycles, each with its shortest loop and an import to break."""
    with open_codecite() as codecite:
        result = codecite.graph(repo, ref).cycles()
    if as_json:
        print_json(result)
        return
    warn(result.warnings)
    for cycle in result.cycles:
        _show_cycle(cycle)
    running = sum(cycle.when == "import" for cycle in result.cycles)
    say(f"{_counted(len(result.cycles), 'cycle')}, {running} at import time.")


@app.command()
def impact(
    change: Annotated[
        str | None,
        Argument(
            help="BASE..HEAD, a branch, a commit, a pull request URL, a patch file, or - for a "
            "patch on stdin. Default: the work tree's uncommitted changes."
        ),
    ] = None,
    limit: Annotated[
        int | None, Option("--limit", help="Tests to list. Default: 100; all as JSON.")
    ] = None,
    repo: Repo = None,
    ref: Ref = None,
    as_json: AsJson = False,
) -> None:
    """Show what a change touches: symbols, callers, tests to run, broken uses and new cycles."""
    patch = None
    if change == "-":
        patch = decode(sys.stdin.buffer.read()).text
    elif (
        change
        and (change.endswith((".diff", ".patch")) or _is_file(change))
        and "://" not in change
    ):
        if not _is_file(change):
            raise BadInput(f"No patch file {change!r}")
        patch = decode(Path(change).read_bytes()).text
    with open_codecite() as codecite:
        named = change if patch is None else None
        result = codecite.graph(repo, ref).impact(
            named, patch=patch, limit=_page_size(limit, as_json)
        )
    if as_json:
        print_json(result)
    else:
        _show_impact(result)


@app.command()
def drift(
    path: Annotated[str | None, Argument(help="Only this file or folder.")] = None,
    repo: Repo = None,
    ref: Ref = None,
    as_json: AsJson = False,
) -> None:
    """List the places where an annotation or a docstring disagrees with the code."""
    with open_codecite() as codecite:
        result = codecite.graph(repo, ref).drift(path)
    if as_json:
        print_json(result)
        return
    for finding in result.findings:
        say(f"{finding.path}:{finding.line}", "cyan", end="  ")
        say(f"{finding.symbol}: {finding.message} ({finding.kind})")
    say(f"{_counted(len(result.findings), 'finding')}.")


def _is_file(name: str) -> bool:
    """A pipe counts, as in `codecite impact <(git diff)`."""
    return len(name) < 255 and Path(name).exists() and not Path(name).is_dir()


def _page_size(limit: int | None, as_json: bool) -> int | None:
    return _PAGE if limit is None and not as_json else limit


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _show_candidates(result: References | ReachingTests) -> None:
    warn(result.warnings)
    found = result.candidates
    if len(found) > 1:
        has_overloads = len({one.full_name for one in found}) < len(found)
        way = "PATH:LINE" if has_overloads else "full name"
        say(f"{result.symbol} names {len(found):,} definitions. For one, give its {way}:", "yellow")
    for one in found[:_MOST_NAMED]:
        say(f"{one.full_name}  {one.kind}, {one.path}:{one.line}", "bold")
    if len(found) > _MOST_NAMED:
        say(f"and {len(found) - _MOST_NAMED:,} more; --json lists them all")
    say()


def _show_count(result: References | ReachingTests, shown: int, noun: str) -> None:
    more = f" For the next page: --offset {result.next_offset}" if result.next_offset else ""
    part = f"{shown:,} of " if shown < result.total else ""
    say(f"{chr(10) if shown else ''}{part}{_counted(result.total, noun)}.{more}")


def _show_references(references: Sequence[Reference], *, targets: bool) -> None:
    for one in references:
        say(f"{one.path}:{one.line}", "cyan", end="  ")
        target = f" of {one.target}" if targets else ""
        within = f" in {one.within}" if one.within else ""
        doubt = " (possible)" if one.certainty == "possible" else ""
        say(f"{one.role}{target}{within}{doubt}")
        say(f"    {one.text}", "dim")


def _show_text_matches(result: References | ReachingTests | Impact) -> None:
    if result.text_matches:
        _heading("Text matches that the graph cannot account for", result.total_text_matches)
        for match in result.text_matches:
            say(f"{match.path}:{match.line}", "cyan", end="  ")
            say(_MATCH_KINDS[match.kind])
            say(f"    {match.text}", "dim")
        if more := result.total_text_matches - len(result.text_matches):
            say(f"and {more:,} more; --json lists them all")


def _show_tests(found: Sequence[ReachingTest]) -> None:
    for test in found:
        say(f"{test.path}:{test.line}", "cyan", end="  ")
        say(test.name + (" (possible)" if test.certainty == "possible" else ""))
        if test.route:
            last = test.route[-1]
            way = " -> ".join(hop.target for hop in test.route)
            say(f"    -> {way}  ({last.path}:{last.line})", "dim")
        elif test.certainty == "possible":
            say("    named after it, with no route in the graph", "dim")


def _show_chain(result: Chain, source: str, target: str) -> None:
    for hop in result.chain:
        say(f"{hop.path}:{hop.line}", "cyan", end="  ")
        say(f"{hop.source} -> {hop.target}{' (possible)' if hop.certainty == 'possible' else ''}")
    if not result.chain:
        say(f"The graph shows no way from {source} to {target}.")


def _show_cycle(cycle: Cycle) -> None:
    heading = f"{_counted(len(cycle.modules), 'module')}, {_WHEN[cycle.when]}"
    say(heading, "red" if cycle.when == "import" else "bold", end="")
    say(f": {_some(cycle.modules)}")
    for edge in cycle.loop:
        say(f"  {edge.path}:{edge.line}", "cyan", end="  ")
        say(_import_text(edge) + ("  <- break here" if edge == cycle.break_at else ""))
    say()


def _import_text(edge: Import) -> str:
    notes = [edge.when] * (edge.when != "import") + ["implicit"] * edge.implicit
    return f"imports {edge.target}" + (f" ({', '.join(notes)})" if notes else "")


def _show_changes(changes: Sequence[Change]) -> None:
    for one in changes:
        say(f"{one.path}:{one.line}", "cyan", end="  ")
        say(
            f"{one.change} {one.kind} {one.name}".rstrip()
            + (f" (was {one.was})" if one.was else "")
        )


def _heading(title: str, count: int, style: str = "bold") -> None:
    if count:
        say(f"\n{title} ({count:,})", style)


def _show_impact(result: Impact) -> None:
    warn(result.warnings)
    ends = " to ".join(
        side[:12] if side else "uncommitted code" for side in (result.base, result.head)
    )
    say(f"{_counted(len(result.files), 'file')} changed, from {ends}.")
    _heading("Changed", len(result.changed))
    _show_changes(result.changed)
    _heading("Uses that remain of removed or renamed symbols", len(result.dangling), "red")
    _show_references(result.dangling, targets=True)
    _show_text_matches(result)
    _heading("New import cycles", len(result.new_cycles), "red")
    for cycle in result.new_cycles:
        _show_cycle(cycle)
    _heading("Affected", len(result.affected))
    _show_references(result.affected[:_PAGE], targets=True)
    if len(result.affected) > _PAGE:
        say(f"and {len(result.affected) - _PAGE:,} more; --json lists them all")
    _heading("Tests to run", result.total_tests)
    _show_tests(result.tests)
    if len(result.tests) < result.total_tests:
        say(f"and {result.total_tests - len(result.tests):,} more, in {_some(result.test_files)}")
    _heading("Changed code that no test reaches", len(result.untested), "yellow")
    _show_changes(result.untested)
    if result.changed:
        say(f"\n{result.note}", "dim")
