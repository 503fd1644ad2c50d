"""Speed beside an earlier release of codecite, and as a repository grows.

Part of `bench.speed`. The two versions take turns, so a passing load slows both.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.speed_steps import QUESTIONS, Figures, shipped_questions
from codecite.languages.table import LANGUAGES, language_of

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "dc44ff3"  # 0.1.0
_ONE_SHOTS = 9
_MOST_INDEX = 2  # times the release's seconds
_MOST_WARM = 1.5  # times the release's p95
_LEAST_ONE_SHOT = 3  # times faster than the release
_MOST_GROWTH = 2  # of p95, for ten times the lines


@dataclass(frozen=True)
class Version:
    """A folder that holds the package `codecite`, and the home of its indexes."""

    code: Path
    home: Path

    def run(self, command: Sequence[str | Path], folder: Path) -> bytes:
        env = {key: value for key, value in os.environ.items() if not key.startswith("CODECITE_")}
        env |= {"CODECITE_HOME": str(self.home), "PYTHONPATH": f"{self.code}{os.pathsep}{ROOT}"}
        env.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True)
        if done.returncode:
            errors = done.stderr.decode(errors="replace")
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors}")
        return done.stdout

    def step(self, step: str, folder: Path) -> Figures:
        print(f"  {step}", file=sys.stderr)
        figures: Figures = json.loads(self.run(step_command(step), folder).splitlines()[-1])
        return figures


def step_command(step: str) -> list[str]:
    return [sys.executable, "-P", "-m", "bench.speed_steps", *step.split()]


def export_release(commit: str, folder: Path) -> Path:
    """The package as it was at a commit of this clone."""
    done = subprocess.run(["git", "-C", ROOT, "archive", commit, "codecite"], capture_output=True)
    if done.returncode:
        raise SystemExit(f"This clone lacks {commit}. Fetch its history, or pass --release ''")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


def one_shots(
    versions: Sequence[Version], repo: Path, questions: Sequence[str], folder: Path
) -> list[float]:
    """Each version's median seconds for `codecite search`, with a new question every time."""
    search = [Path(sys.executable).with_name("codecite"), "search", "--repo", repo, "--"]
    times: list[list[float]] = [[] for _ in versions]
    for question in questions[:: max(len(questions) // _ONE_SHOTS, 1)][:_ONE_SHOTS]:
        for version, taken in zip(versions, times, strict=True):
            start = time.perf_counter()
            version.run([*search, question], folder)
            taken.append(time.perf_counter() - start)
    return list(map(median, times))


def sample(tree: Path, lines: int) -> list[Path]:
    """Code files, up to `lines` in all."""
    chosen = []
    for file in sorted(tree.rglob("*")):
        if lines > 0 and LANGUAGES[language_of(file.name)].grammar and file.is_file():
            chosen.append(file)
            lines -= file.read_bytes().count(b"\n")
    return chosen


def lay_out(files: Sequence[Path], tree: Path, folder: Path) -> Path:
    for file in files:
        copy = folder / file.relative_to(tree)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return folder


def by_size(folder: Path, lines: int, release: Path | None) -> dict[str, list[Figures]]:
    """Warm searches on every tenth file of the installed packages, and on all, up to `lines`.

    The copies and their indexes stay in `folder`, since they take minutes to make.
    """
    if not (folder / "small").is_dir():
        tree = Path(sysconfig.get_path("purelib"))
        files = sample(tree, lines)
        lay_out(files, tree, folder / "large")
        lay_out(files[::10], tree, folder / "draft").rename(folder / "small")
    (folder / QUESTIONS).write_text(json.dumps(shipped_questions()), encoding="utf-8")
    versions = {"codecite": Version(ROOT, folder / "home")}
    if release:
        versions["release"] = Version(release, folder / "release-home")
    figures: dict[str, list[Figures]] = {name: [] for name in versions}
    for size in ("small", "large"):
        for name, version in versions.items():
            version.step(f"our_sketches {size}", folder)
            figures[name].append(version.step(f"our_searches {size}", folder))
    return figures


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def release_rows(ours: Figures, release: Figures) -> list[str]:
    warm, one_shot = (
        ours["search_p95"] / release["search_p95"],
        release["one_shot"] / ours["one_shot"],
    )
    index, searchable = (ours[key] / release[key] for key in ("index", "searchable"))
    return [
        "\n| | codecite | The release | Ratio | Target |",
        "|---|--:|--:|--:|---|",
        f"| Full index, over the release's | {ours['index']:.1f} s | {release['index']:.1f} s "
        f"| {index:.2f} | at most {_MOST_INDEX}: {verdict(index <= _MOST_INDEX)} |",
        f"| First searchable, over the release's | {ours['searchable']:.1f} s "
        f"| {release['searchable']:.1f} s | {searchable:.2f} "
        f"| at most 1: {verdict(searchable <= 1)} |",
        f"| Warm p95, over the release's | {1000 * ours['search_p95']:,.0f} ms "
        f"| {1000 * release['search_p95']:,.0f} ms | {warm:.2f} "
        f"| at most {_MOST_WARM}: {verdict(warm <= _MOST_WARM)} |",
        f"| Repeated one-shot search, times faster | {ours['one_shot']:.2f} s "
        f"| {release['one_shot']:.2f} s | {one_shot:.2f} "
        f"| at least {_LEAST_ONE_SHOT}: {verdict(one_shot >= _LEAST_ONE_SHOT)} |",
    ]


def size_report(figures: dict[str, list[Figures]]) -> str:
    lines = " | ".join(f"{size['lines']:,} lines" for size in figures["codecite"])
    rows = ["## By size\n", f"| Warm p95 | {lines} | Ratio | Target |", "|---|--:|--:|--:|---|"]
    for name, sizes in figures.items():
        small, large = (1000 * size["search_p95"] for size in sizes)
        growth = large / small
        goal = f"at most {_MOST_GROWTH}: {verdict(growth <= _MOST_GROWTH)}"
        goal = goal if name == "codecite" else ""
        rows.append(f"| {name} | {small:,.0f} ms | {large:,.0f} ms | {growth:.2f} | {goal} |")
    return "\n".join(rows) + "\n"
