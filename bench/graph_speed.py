"""Times graph queries beside jedi and pylint: `python -m bench.graph_speed`.

Both sides are warm: the graph is loaded, and jedi has parsed the files in a first pass. jedi's
search for tests is stopped after a few seconds. The chain is from a direct caller. For impact,
the others find only the callers and the cycles. Times are CPU seconds; quote the ratios.
"""

import argparse
import difflib
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import TypeVar

from bench.graph_corpora import PROJECTS, Project, open_project
from codecite.graph.cycles import find_cycles
from codecite.graph.drift import find_drift
from codecite.graph.edges import edges
from codecite.graph.records import Definition
from codecite.store.snapshot import Snapshot

T = TypeVar("T")
_TARGET = 10
_PAGE = 100
_JEDI_SECONDS = 3
_DRIFT_CHECKS = (
    "--load-plugins=pylint.extensions.docparams",
    "--enable=differing-param-doc,unbalanced-tuple-unpacking,inconsistent-return-statements",
)


def _seconds(work: Callable[[], object]) -> float:
    def spent() -> float:
        return time.process_time() + sum(os.times()[2:4])

    start = spent()
    work()
    return spent() - start


def _warm(query: Callable[[T], object], subjects: Sequence[T]) -> float:
    for subject in subjects:
        query(subject)
    return median(_seconds(partial(query, subject)) for subject in subjects)


def _sample(project: Project, count: int) -> list[Definition]:
    """Functions and methods of the project's own that have callers, and call something."""
    graph, snapshot = project.graph, project.graph.snapshot
    paths = [
        path
        for path, file in snapshot.files.items()
        if file.language == "python"
        and graph.module_name(path).partition(".")[0] in project.packages
    ]
    symbols = [s for p in paths for s in snapshot.symbols(p) if s.kind in ("function", "method")]
    random.Random(0).shuffle(symbols)
    useful = (
        found
        for symbol in symbols
        for found in graph.find(symbol)
        if not found.name.endswith("__")
        and graph.callers(found, limit=1).total
        and graph.callees(found).total
    )
    return [next(useful) for _ in range(count)]


def _jedi_references(project: Project, symbol: Definition) -> object:
    line = project.graph.snapshot.lines(symbol.path)[symbol.line - 1]
    return project.script(symbol.path).get_references(symbol.line, line.index("def ") + 4)


def _jedi_tests(project: Project, symbol: Definition) -> None:
    """Follow references from function to function, until none is new or the time is up."""
    line = project.graph.snapshot.lines(symbol.path)[symbol.line - 1]
    pending = [(symbol.path, symbol.line, line.index("def ") + 4)]
    end = time.process_time() + _JEDI_SECONDS
    for path, row, column in pending:
        if time.process_time() > end:
            return
        for reference in project.script(path).get_references(row, column):
            caller = reference.parent()
            if caller and caller.type == "function" and not caller.name.startswith("test"):
                place = (str(caller.module_path), caller.line, caller.column)
                pending += [place] * (place not in pending)


def _jedi_callees(project: Project, symbol: Definition) -> object:
    script, lines = project.script(symbol.path), project.graph.snapshot.lines(symbol.path)
    return [
        script.goto(token.line, token.column, follow_imports=True)
        for word, tokens in script._module_node.get_used_names().items()
        for token in tokens
        if symbol.line < token.line <= symbol.end_line
        and lines[token.line - 1].startswith(f"{word}(", token.column)
    ]


def _pylint(project: Project, *checks: str) -> None:
    command = [sys.executable, "-P", "-m", "pylint", f"--rcfile={os.devnull}", "--persistent=n"]
    command += ["--disable=all", *checks, "--exit-zero", *project.packages]
    subprocess.run(command, cwd=project.import_root, check=True, stdout=subprocess.DEVNULL)


def _patch(project: Project, symbol: Definition) -> str:
    old = project.graph.snapshot.lines(symbol.path)
    new = [
        *old[: symbol.end_line - 1],
        f"{old[symbol.end_line - 1]}  # edited",
        *old[symbol.end_line :],
    ]
    return "\n".join(difflib.unified_diff(old, new, symbol.path, symbol.path, lineterm="")) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", nargs="?", default="django", choices=list(PROJECTS))
    parser.add_argument("--symbols", type=int, default=11)
    options = parser.parse_args()
    project = open_project(options.project)
    graph, snapshot = project.graph, project.graph.snapshot
    unopened = Snapshot(snapshot.repository, snapshot.id)
    assert unopened.layout.files
    loading = _seconds(lambda: edges(unopened))
    symbols = _sample(project, options.symbols)
    callers = {s: graph.callers(s, limit=1).references[0] for s in symbols}

    def chain(symbol: Definition) -> object:
        return graph.chain(f"{callers[symbol].path}:{callers[symbol].line}", symbol)

    references = _warm(lambda s: _jedi_references(project, s), symbols)
    # A patch is timed the first time that it is seen, with the indexing of its result.
    impacts = [
        _seconds(partial(graph.impact, patch=_patch(project, s), limit=_PAGE)) for s in symbols
    ]
    graph.drift()  # the first call stores a scan of each file
    drift = _seconds(lambda: find_drift(unopened, None))
    rows = [
        ("refs", _warm(graph.refs, symbols), "jedi", references),
        ("callers", _warm(graph.callers, symbols), "jedi", references),
        (
            "callees",
            _warm(graph.callees, symbols),
            "jedi",
            _warm(lambda s: _jedi_callees(project, s), symbols),
        ),
        ("chain", _warm(chain, symbols), "jedi", references),
        (
            "tests",
            _warm(lambda s: graph.tests(s, limit=_PAGE), symbols),
            "jedi, at least",
            _warm(lambda s: _jedi_tests(project, s), symbols),
        ),
        (
            "cycles",
            _warm(find_cycles, [snapshot]),
            "pylint",
            pylint := _seconds(lambda: _pylint(project, "--enable=cyclic-import")),
        ),
        ("impact", median(impacts), "jedi's callers and pylint", references + pylint),
        ("drift", drift, "pylint", _seconds(lambda: _pylint(project, *_DRIFT_CHECKS))),
    ]
    print("| Query | codecite, ms | Other | Other, ms | Times faster |\n|---|---|---|---|---|")
    for name, ours, other, theirs in rows:
        cells = f"{ours * 1000:,.1f} | {other} | {theirs * 1000:,.0f} | {theirs / ours:,.0f}"
        print(f"| {name} | {cells} |")
    print(
        f"\nLoading the graph, once a process: {loading * 1000:,.0f} ms. Target: {_TARGET} times."
    )
    missed = [name for name, ours, _, theirs in rows if theirs < _TARGET * ours]
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
