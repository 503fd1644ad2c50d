"""Compares `codecite tests` with real coverage: which tests do run each function?

    python -m bench.reach_coverage python CHECKOUT [--python PYTHON] [-- PYTEST_ARGUMENTS]
    python -m bench.reach_coverage go CHECKOUT

This RUNS the checkout's tests, so give it only code that you trust. PYTHON needs the project's
test dependencies and `coverage`. The measured coverage is kept in `--cache` for later runs.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from codecite import Codecite, Settings
from codecite.graph.queries import CodeGraph
from codecite.ingest.roles import role_of

Coverage = dict[str, dict[str, list[int]]]
"""By test, as `path::name` in Python and `folder::name` in Go: the lines it runs in each file."""
_TOP = 10


def python_coverage(checkout: Path, python: str, arguments: list[str], scratch: Path) -> Coverage:
    config, report = scratch / "coveragerc", scratch / "coverage.json"
    config.write_text(
        f"[run]\ndynamic_context = test_function\nsource = .\ndata_file = {scratch / 'data'}\n"
    )
    for verb, *rest in (
        ("run", "-m", "pytest", "-q", *arguments),
        ("json", "--show-contexts", "-o", str(report)),
    ):
        command = [python, "-m", "coverage", verb, f"--rcfile={config}", *rest]
        subprocess.run(command, cwd=checkout, stdout=sys.stderr, check=False)
    found: Coverage = defaultdict(lambda: defaultdict(list))
    files = json.loads(report.read_text())["files"] if report.exists() else {}
    for path, measured in files.items():
        for line, contexts in measured["contexts"].items():
            for context in contexts:
                # A context is the test's dotted name: `tests.test_api.TestGet.test_text`.
                if named := re.fullmatch(r"(.*?\btest_\w+)\.(.+)", context):
                    found[f"{named[1].replace('.', '/')}.py::{named[2]}"][path].append(int(line))
    return found


def go_coverage(checkout: Path, scratch: Path) -> Coverage:
    def output(*command: str | Path, cwd: Path = checkout) -> str:
        return subprocess.run(command, cwd=cwd, capture_output=True, text=True).stdout

    module = output("go", "list", ".").strip()
    binary, profile = scratch / "tests", scratch / "profile"
    found: Coverage = defaultdict(lambda: defaultdict(list))
    for folder in map(Path, output("go", "list", "-f", "{{.Dir}}", "./...").splitlines()):
        binary.unlink(missing_ok=True)
        output("go", "test", "-c", "-vet=off", f"-coverpkg={module}/...", "-o", binary, cwd=folder)
        if not binary.exists():
            continue

        def run(pattern: str, folder: Path = folder) -> set[str]:
            profile.write_text("")
            flags = (f"-test.run={pattern}", f"-test.coverprofile={profile}", "-test.timeout=30s")
            output(binary, *flags, cwd=folder)
            return {row for row in profile.read_text().splitlines()[1:] if not row.endswith(" 0")}

        at_start = run("^$")  # what `init` functions run is no test's doing
        for test in output(binary, "-test.list=^Test", cwd=folder).split():
            for row in run(f"^{test}$") - at_start:
                path, _, span = row.removeprefix(f"{module}/").partition(":")
                key = f"{folder.relative_to(checkout).as_posix()}::{test}"
                found[key][path].append(int(span.partition(".")[0]))
    return found


def compare(graph: CodeGraph, coverage: Coverage, language: str) -> dict[str, float]:
    """Means over the product's functions that some test runs."""
    snapshot = graph.snapshot
    truth: dict[tuple[str, str], set[str]] = defaultdict(set)
    for test, files in coverage.items():
        for path, lines in files.items():
            if path in snapshot.files and role_of(path) == "source":
                for symbol in {snapshot.enclosing(path, line) for line in set(lines)}:
                    if symbol and symbol.kind in ("function", "method"):
                        truth[path, symbol.name].add(test)
    scores: dict[str, list[float]] = defaultdict(list)
    for (path, name), true in sorted(truth.items()):
        found = graph.tests(f"{path}::{name}")
        keys = (
            f"{test.path if language == 'python' else Path(test.path).parent}::{test.name}"
            for test in found.tests
        )
        hits = [key in true for key in keys if key in coverage]  # others were not run
        scores["The first test runs it"].append(any(hits[:1]))
        scores[f"One of the first {_TOP} runs it"].append(any(hits[:_TOP]))
        scores[f"Of the first {_TOP}, the share that could be right and is"].append(
            sum(hits[:_TOP]) / min(len(true), _TOP)
        )
        scores["Listed tests that run it"] += [mean(hits)] if hits else []
        scores["Tests that run it and are listed"].append(sum(hits) / len(true))
        scores["Tests listed"].append(len(hits))
    return {"Functions": len(truth), **{name: mean(values) for name, values in scores.items()}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=("python", "go"))
    parser.add_argument("checkout", type=lambda given: Path(given).resolve())
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--cache", type=Path)
    given, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if given.cache and given.cache.exists():
            coverage = json.loads(given.cache.read_text())
        elif given.language == "go":
            coverage = go_coverage(given.checkout, scratch)
        else:
            arguments = [word for word in rest if word != "--"]
            coverage = python_coverage(given.checkout, given.python, arguments, scratch)
        if not coverage:
            sys.exit("No test ran")
        if given.cache:
            given.cache.write_text(json.dumps(coverage))
        codecite = Codecite(Settings.load(home=scratch / "home"))
        graph = codecite.graph(codecite.index(given.checkout, ref="HEAD", vectors=False).repo)
        print(f"{len(coverage):,} tests")
        for name, value in compare(graph, coverage, given.language).items():
            print(f"{value:8.3f}  {name}")


if __name__ == "__main__":
    main()
