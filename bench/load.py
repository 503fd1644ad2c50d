"""Fifty askers against a slow scripted LLM, during re-indexing: `python -m bench.load`.

It fails on any error, and on any answer whose lines are not all those of one commit. Every commit
moves every line of every Python file, so a mixed answer cannot pass by luck.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import httpx

from codecite.eval.suite import Pin
from codecite.eval.workspace import Workspace
from codecite.ingest.masking import mask
from codecite.settings import Settings

_QUESTIONS = (
    "How is a request dispatched to its view function?",
    "How is the session cookie signed?",
    "How are blueprints registered?",
    "What happens when a view raises an exception?",
    "How is configuration loaded from a file?",
)
_REPLY = "The first source shows the entry [1]. The second one does the work [2]. " * 3
_REPLY_SECONDS = 2
# The tests' servers, which have no annotations.
_servers: Any = import_module("tests.api.server")
_llms: Any = import_module("tests.llm_server")


@dataclass(frozen=True)
class Asked:
    to_sources: float = 0
    to_answer: float = 0
    commit: str | None = None
    fault: str | None = None


class Repository:
    def __init__(self, source: Path, folder: Path) -> None:
        self.folder = folder
        self._numbers = count()
        self.lines = cache(self._lines)
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".git"))
        self._git("init", "-q")
        self.change()

    def change(self) -> None:
        number = next(self._numbers)
        for file in self.folder.rglob("*.py"):
            added = "".join(f"def added_{number}_{n}():\n    return {n}\n\n\n" for n in range(5))
            file.write_bytes(added.encode() + file.read_bytes())
        self._git("add", "-Af")
        self._git("commit", "-qm", f"Change {number}")

    def _lines(self, commit: str, path: str) -> list[str]:
        """As a reader gets them: flask's docs hold a secret key, which is masked."""
        return mask(self._git("show", f"{commit}:{path}")).split("\n")

    def _git(self, *args: str) -> str:
        who = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com")
        return subprocess.check_output(["git", *who, "-C", self.folder, *args]).decode()


def ask(client: Any, repository: Repository, question: str) -> Asked:
    began, seen, events = time.monotonic(), {}, {}
    try:
        with client.stream("POST", "/v1/ask", json={"question": question, "stream": True}) as reply:
            for name, data in _servers.events_of(reply.raise_for_status().iter_lines()):
                seen[name], events[name] = time.monotonic() - began, data
    except httpx.HTTPError as error:
        return Asked(fault=repr(error))
    if events.get("answer", {}).get("status") != "answered":
        return Asked(fault=f"Not answered: {events.get('error') or events.get('answer')}"[:300])
    spans = [*events["sources"]["sources"], *events["answer"]["citations"]]
    commit = spans[0]["commit"]
    for span in spans:
        lines = repository.lines(commit, span["path"])[span["start_line"] - 1 : span["end_line"]]
        if (span["commit"], span["text"]) != (commit, "\n".join(lines)):
            return Asked(fault=f"Mixed commits: {span['path']} is not that of {commit}")
    return Asked(seen["sources"], seen["answer"], commit)


@contextmanager
def meanwhile(work: Callable[[str], Any], threads: int) -> Iterator[list[Any]]:
    """Each thread does `work` on one question after another, until the block has ended."""
    results: list[Any] = []
    ended = threading.Event()

    def loop(first: int) -> None:
        for number in count(first):
            last = ended.is_set()
            results.append(work(_QUESTIONS[number % len(_QUESTIONS)]))
            if last:
                return

    with ThreadPoolExecutor(threads) as pool:
        running = [pool.submit(loop, first) for first in range(threads)]
        try:
            yield results
        finally:
            ended.set()
        for thread in running:
            thread.result()


def measure(client: Any, repository: Repository, askers: int, rounds: int) -> bool:
    def index() -> None:
        job = client.index(repository.folder, vectors=True)
        if job["state"] != "done":
            raise SystemExit(f"Indexing failed: {job['error']}")

    def search(question: str) -> float:
        began = time.monotonic()
        client.call("/v1/search", query=question)
        return time.monotonic() - began

    def row(title: str, seconds: list[float]) -> None:
        p95 = quantiles(seconds, n=20, method="inclusive")[-1]
        print(f"| {title} | {len(seconds)} | {median(seconds):.3f} s | {p95:.3f} s |")

    index()
    ask(client, repository, _QUESTIONS[0])  # The models load on first use.
    idle = [search(question) for question in _QUESTIONS * 8]
    repository.change()
    with meanwhile(search, 1) as busy:
        index()
    with meanwhile(lambda question: ask(client, repository, question), askers) as asked:
        for _ in range(rounds):
            repository.change()
            index()

    good = [one for one in asked if not one.fault]
    faults = [one.fault for one in asked if one.fault]
    commits = {one.commit for one in good}
    print(
        f"{len(asked)} answers at {len(commits)} commits, {len(faults)} faults",
        *faults[:9],
        sep="\n",
    )
    if faults or len(commits) < 2:
        return False
    print("\n| | Count | p50 | p95 |\n|---|---|---|---|")
    row("Search, idle", idle)
    row("Search, during a re-index", busy)
    row(f"{askers} askers, to the sources", [one.to_sources for one in good])
    row(f"{askers} askers, to the end", [one.to_answer for one in good])
    print(f"\nA re-index makes the median search {median(busy) / median(idle):.2f} times as slow.")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--askers", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=2, help="re-indexes while they ask")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    source = Workspace(Settings.load()).locate("flask", Pin(pypi="flask==3.1.1"))
    for name in [name for name in os.environ if name.startswith(("CODECITE_", "SLACK_"))]:
        del os.environ[name]
    reply = _llms.Reply(_REPLY, pause=_REPLY_SECONDS * 4 / len(_REPLY), piece=4)
    with tempfile.TemporaryDirectory() as folder, _llms.LlmServer(default=reply) as llm:
        repository = Repository(Path(source), Path(folder, "flask"))
        flags = ("--root", folder, "--workers", options.workers)
        # The askers stand for many people, but have one caller's rate between them.
        env = {**llm.env, "CODECITE_REQUESTS_PER_MINUTE": "1000000"}
        with _servers.as_command(Path(folder, "home"), *flags, env=env) as client:
            passed = measure(client, repository, options.askers, options.rounds)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
