"""How time, memory and queries grow with size: `python -m bench.soak_size [TREE]`.

The default tree is the packages installed beside this Python. The small sample is every tenth
file of the large one, so that both hold the same sorts of code.
"""

import argparse
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from bench.speed import memory_of_children
from bench.speed_release import lay_out, sample
from codecite import Codecite, Settings
from codecite.eval.loading import load_suite


def warm_p95(cc: Codecite, name: str) -> float:
    questions = [question.question for question in load_suite("builtin").questions]
    times = []
    for question in questions:
        start = time.process_time()
        assert cc.search(question, repos=name).vectors
        times.append(time.process_time() - start)
    return float(np.percentile(times[5:], 95))


def children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure(folder: Path, home: Path) -> dict[str, float]:
    command = [Path(sys.executable).with_name("codecite"), "index", folder, "--json"]
    start, peak = children_cpu(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            command, env={**os.environ, "CODECITE_HOME": str(home)}, stdout=output
        )
        while process.poll() is None:
            peak = max(peak, memory_of_children())
            time.sleep(0.2)
        seconds = children_cpu() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        result = json.load(output)
    cc = Codecite(Settings.load(home=home))
    snapshot = cc.snapshot(result["repo"])
    return {
        "lines": sum(snapshot.text(path).count("\n") for path in snapshot.files),
        "chunks": result["chunks"],
        "CPU seconds": seconds,
        "peak MB": peak / 1e6,
        "disk MB": sum(f.stat().st_size for f in home.rglob("*") if f.is_file()) / 1e6,
        "warm search, p95 CPU ms": 1000 * warm_p95(cc, result["repo"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.soak_size", description=__doc__)
    parser.add_argument("tree", nargs="?", type=Path, default=sysconfig.get_path("purelib"))
    parser.add_argument("--lines", type=int, default=1_000_000)
    args = parser.parse_args()
    files = sample(args.tree, args.lines)
    with tempfile.TemporaryDirectory(prefix="codecite-size-") as temporary:
        scratch = Path(temporary)
        small = measure(lay_out(files[::10], args.tree, scratch / "small"), scratch / "small-home")
        large = measure(lay_out(files, args.tree, scratch / "large"), scratch / "large-home")
    print("| | Small | Large | Times |\n|---|--:|--:|--:|")
    for key in small:
        print(f"| {key} | {small[key]:,.0f} | {large[key]:,.0f} | {large[key] / small[key]:.1f} |")


if __name__ == "__main__":
    main()
