"""Times codecite beside stock LlamaIndex and its own release, in one run: `python -m bench.speed`.

Every step has a process of its own, and index times count from its start. Run it on a quiet
machine, and quote the ratios: the seconds belong to the machine.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path

import psutil

from bench.speed_release import (
    RELEASE,
    ROOT,
    Version,
    by_size,
    export_release,
    one_shots,
    release_rows,
    size_report,
    step_command,
    verdict,
)
from bench.speed_steps import QUESTIONS, REPO, Figures, git
from codecite.errors import CodeciteError
from codecite.eval.suite import Pin, parse
from codecite.eval.workspace import Workspace
from codecite.ingest.workers import cores
from codecite.settings import Settings

_RELEASES = {
    "pytest": "pytest==8.4.1",
    "django": "django==5.2.4",
    "flask": "flask==3.1.1",
    "requests": "requests==2.32.4",
}
_SAMPLE_SECONDS = 0.1
_BUSY_PERCENT = 20
# The figure, its title and unit, and how many times better than stock it should be.
_AGAINST_STOCK = (
    ("index", "Full index", "s", 8),
    ("searchable", "First searchable", "s", 40),
    ("refresh_one", "Refresh after one edit", "s", None),
    ("refresh_ten", "Refresh after a commit to ten files", "s", None),
    ("one_shot", "One-shot search, process start included", "s", 5),
    ("search_p50", "Warm search, p50", "ms", None),
    ("search_p95", "Warm search, p95", "ms", 1),
    ("memory", "Peak memory while indexing", "MB", 2),
)
_UNITS = {"s": (1, ",.2f"), "ms": (1000, ",.1f"), "MB": (1e-6, ",.0f")}
_REFRESH_SHARE = 0.02
_BRANCH_SHARE = 0.05


@dataclass(frozen=True)
class Measured:
    repo: str
    codecite: Figures
    stock: Figures
    release: Figures


class Bench:
    """A scratch folder with a copy of one repository, and a home of its own."""

    def __init__(self, folder: Path, source: Path, release: Path | None) -> None:
        self._folder = folder
        self._ours = Version(ROOT, folder / "home")
        self._release = Version(release, folder / "release-home") if release else None
        shutil.copytree(source, folder / REPO, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        for command in (("init", "-q"), ("add", "-Af"), ("commit", "-qm", "Release")):
            git(*command, repo=folder / REPO)

    def measure(self, stock_seconds: float) -> tuple[Figures, Figures, Figures]:
        self._step("our_warm_up")
        ours = self._index("our_index", self._ours)
        ours |= self._step("model_floor") | self._step("describe")
        release = self._release_index()
        searches, release_searches = self._searches()
        release |= release_searches
        ours |= searches | {"disk": self._disk()}
        self._step("our_branch")
        ours["branch_disk"] = self._disk() - ours["disk"]
        stock: Figures = {}
        if stock_seconds:  # before our edits reach the disk
            self._step("stock_warm_up")
            stock = self._index(f"stock_index {stock_seconds}", self._ours)
        if stock.get("done") == 1:
            stock["one_shot"] = self._stock_one_shot()
            stock |= self._step("stock_server")
        return ours | self._step("our_server"), stock, release

    def _release_index(self) -> Figures:
        if not self._release:
            return {}
        self._release.step("our_warm_up", self._folder)
        return self._index("our_index", self._release)

    def _searches(self) -> tuple[Figures, Figures]:
        """Ours and the release's, which is empty where there is none."""
        versions = [self._ours, self._release] if self._release else [self._ours]
        warm = [version.step(f"our_searches {REPO}", self._folder) for version in versions]
        questions = json.loads((self._folder / QUESTIONS).read_bytes())
        cold = one_shots(versions, REPO, questions, self._folder)
        found = [one | {"one_shot": seconds} for one, seconds in zip(warm, cold, strict=True)]
        return found[0], found[1] if self._release else {}

    def _index(self, step: str, version: Version) -> Figures:
        print(f"  {step}", file=sys.stderr)
        start = time.time()
        output, memory = self._run(step_command(step), version)
        figures: Figures = json.loads(output.splitlines()[-1])
        total = figures.pop("ended") - start
        began = {stage: at - start for stage, at in figures.pop("stages", {}).items()}
        searchable = began.pop("searchable", total)
        marks = pairwise([("start and list files", 0.0), *began.items(), ("", total)])
        stages = {stage: end - at for (stage, at), (_, end) in marks} if began else {}
        return figures | {
            "index": total,
            "searchable": searchable,
            "memory": memory,
            "stages": stages,
        }

    def _step(self, step: str) -> Figures:
        return self._ours.step(step, self._folder)

    def _stock_one_shot(self) -> float:
        start = time.perf_counter()
        self._step("stock_search")
        return time.perf_counter() - start

    def _run(self, command: list[str], version: Version) -> tuple[bytes, int]:
        """The output, and the most memory that the process and its children held at once."""
        peak = 0
        with ThreadPoolExecutor(1) as pool:
            output = pool.submit(version.run, command, self._folder)
            while not wait([output], _SAMPLE_SECONDS).done:
                peak = max(peak, memory_of_children())
            return output.result(), peak

    def _disk(self) -> int:
        return sum(file.stat().st_size for file in self._ours.home.rglob("*") if file.is_file())


def memory_of_children() -> int:
    """Resident sets are summed, so pages that our workers share count against us each time."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def report(measured: Measured) -> str:
    ours, stock = measured.codecite, measured.stock
    rows = [
        f"## {measured.repo}: {ours['files']:,} files, {ours['lines']:,} lines, {cores()} cores\n",
        "| | codecite | Stock LlamaIndex | Times better | Target |",
        "|---|--:|--:|--:|---|",
    ]
    for key, title, unit, target in _AGAINST_STOCK:
        scale, form = _UNITS[unit]
        cells = [
            f"{side[key] * scale:{form}} {unit}" if key in side else "-" for side in (ours, stock)
        ]
        ratio = stock[key] / ours[key] if key in stock else None
        goal = f"{target}: {verdict(ratio >= target)}" if target and ratio else ""
        if target and ratio and ratio < target and stock.get("done", 1) < 1:
            goal = f"{target}: unknown"  # the ratio is only a lower bound
        rows.append(
            f"| {title} | {' | '.join(cells)} | {f'{ratio:.1f}' if ratio else '-'} | {goal} |"
        )
    refresh, branch = ours["refresh_ten"] / ours["index"], ours["branch_disk"] / ours["disk"]
    # The target for a refresh is set for a repository of django's size.
    goal = f"under 2%: {verdict(refresh < _REFRESH_SHARE)}" if measured.repo == "django" else ""
    rows += [
        f"| That refresh, as a share of a full index | {refresh:.1%} | | | {goal} |",
        f"| First search after that refresh | {1000 * ours['next_search']:,.0f} ms | | | |",
        f"| Disk | {ours['disk'] / 1e6:,.1f} MB | | | |",
        f"| More disk for a branch that changes 1% of the files | {branch:.1%} | | "
        f"| under 5%: {verdict(branch < _BRANCH_SHARE)} |",
        "\n| Where codecite's full index goes | Seconds | Share |",
        "|---|--:|--:|",
    ]
    parts = {**ours["stages"], "The embedding model alone: the floor": ours["floor"]}
    rows += [f"| {name} | {s:,.1f} | {s / ours['index']:.0%} |" for name, s in parts.items()]
    if measured.release:
        rows += release_rows(ours, measured.release)
    if stock.get("done", 1) < 1:
        rows.append(
            f"\nStock was stopped with {stock['done']:.0%} of its {stock['chunks']:,} chunks done, "
            "so its figures and the ratios are lower bounds."
        )
    return "\n".join(rows) + "\n"


def locate(given: str) -> tuple[str, Path]:
    if given not in _RELEASES and Path(given).is_dir():
        return Path(given).resolve().name, Path(given)
    name = given.partition("==")[0]
    pin = parse(Pin, {"pypi": _RELEASES.get(given, given)}, f"--repos {given}")
    return name, Path(Workspace(Settings.load()).locate(name, pin))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.speed", description=__doc__)
    choices = f"{', '.join(_RELEASES)}, NAME==VERSION of a source release, or a folder"
    repos = ["requests", "pytest", "django"]  # stock finishes only the first in a minute
    parser.add_argument("--repos", nargs="*", default=repos, help=choices)
    stop = "stop stock's index then; 0 skips it, and inf lets it finish"
    parser.add_argument("--stock-seconds", type=float, default=60, help=stop)
    parser.add_argument("--release", default=RELEASE, help="a commit of this clone; '' skips it")
    parser.add_argument("--lines", type=int, default=4_800_000, help="the large size; 0 skips it")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    args = parser.parse_args()
    try:
        sources = dict(locate(given) for listed in args.repos for given in listed.split(","))
    except CodeciteError as error:
        parser.exit(error.exit_code, f"error: {error}\n")
    if psutil.cpu_percent(1) > _BUSY_PERCENT:
        print("warning: the machine is busy, which slows torch most of all", file=sys.stderr)
    results, sizes, out = [], {}, sys.stderr if args.json else sys.stdout
    with tempfile.TemporaryDirectory(prefix="codecite-release-") as exported:
        release = export_release(args.release, Path(exported)) if args.release else None
        for name, source in sources.items():
            print(name, file=sys.stderr)
            with tempfile.TemporaryDirectory(prefix="codecite-speed-") as scratch:
                figures = Bench(Path(scratch), source, release).measure(args.stock_seconds)
            results.append(Measured(name, *figures))
            print(report(results[-1]), file=out, flush=True)
        if args.lines:
            kept = Workspace(Settings.load()).folder / "sizes" / str(args.lines)
            sizes = by_size(kept, args.lines, release)
            print(size_report(sizes), file=out)
    if args.json:
        print(json.dumps({"cores": cores(), "repos": list(map(asdict, results)), "sizes": sizes}))


if __name__ == "__main__":
    main()
