"""Many repositories and questions on one server: `python -m bench.soak_repos`.

The server may open 1,024 files. It fails on any wrong or failed answer, and if the server's file
handles, threads or memory are still growing in the second half of the run.
"""

import argparse
import os
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

from codecite import Codecite, Settings

_FILE_LIMIT = 1024  # the usual `ulimit -n`
_ASKERS = 10
_VISIT = 10  # questions that an asker puts to one repository before going to another
_PARTS = 4
_MOST_GROWTH = 1.1  # of the last part's peak over the second's
_VERBS = ("load", "save", "parse", "render", "check")
# The tests' servers, which have no annotations.
_servers: Any = import_module("tests.api.server")


def index_many(scratch: Path, count: int) -> None:
    cc = Codecite(Settings.load(home=scratch / "home"))
    for number in range(count):
        folder = scratch / f"r{number}"
        folder.mkdir()
        functions = (
            f'def {verb}_order(order):\n    """{verb.title()} an order."""\n    return {number}\n'
            for verb in _VERBS
        )
        (folder / "orders.py").write_text("\n\n".join(functions))
        cc.index(folder)


def visit(client: Any, server: psutil.Process, number: int) -> tuple[int, int, int]:
    """Ask about one repository, and give the server's handles, threads and megabytes."""
    for turn in range(_VISIT):
        question = f"How do we {_VERBS[turn % len(_VERBS)]} an order?"
        answer = client.call("/v1/ask", question=question, repos=[f"r{number}"])
        assert not answer["warnings"], answer["warnings"]
        assert any(f"return {number}" in cited["text"] for cited in answer["citations"]), answer
    return server.num_fds(), server.num_threads(), server.memory_info().rss // 10**6


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.soak_repos", description=__doc__)
    parser.add_argument("--repos", type=int, default=500)
    parser.add_argument("--questions", type=int, default=20_000)
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("CODECITE_", "SLACK_"))]:
        del os.environ[name]
    psutil.Process().rlimit(psutil.RLIMIT_NOFILE, (_FILE_LIMIT, _FILE_LIMIT))
    env = {"CODECITE_LLM": "none", "CODECITE_REQUESTS_PER_MINUTE": "1000000"}
    order = random.Random(0).sample(range(options.repos), options.repos)
    visits = [order[n % options.repos] for n in range(options.questions // _VISIT)]
    size, peaks = len(visits) // _PARTS, []
    with tempfile.TemporaryDirectory(prefix="codecite-repos-") as scratch:
        index_many(Path(scratch), options.repos)
        print(
            "| Questions | Most handles | Most threads | Most MB |\n|--:|--:|--:|--:|", flush=True
        )
        with (
            _servers.as_command(Path(scratch, "home"), env=env) as client,
            ThreadPoolExecutor(_ASKERS) as askers,
        ):
            ask = partial(visit, client, psutil.Process(client.process.pid))
            for end in range(size, size * _PARTS + 1, size):
                samples = askers.map(ask, visits[end - size : end])
                peaks.append([max(column) for column in zip(*samples, strict=True)])
                print(f"| {end * _VISIT:,} | {' | '.join(map(str, peaks[-1]))} |", flush=True)
            client.get("/readyz").raise_for_status()
    if any(last > _MOST_GROWTH * second for second, last in zip(peaks[1], peaks[-1], strict=True)):
        sys.exit("The server is still growing.")
    print(f"\nNo question on {options.repos} repositories failed.")


if __name__ == "__main__":
    main()
