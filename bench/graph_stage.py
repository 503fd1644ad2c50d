"""Times the graph stage beside an earlier release's: `python -m bench.graph_stage CHECKOUT...`.

The time is CPU time, with that of the worker processes, and the least of several turns.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from bench.speed_release import RELEASE, ROOT, Version, export_release

_MOST = 1.5  # times the release's
# Runs in either version, so it uses only what both have.
_INDEX = """
import os, sys
from codecite import Codecite
from codecite.graph import build

def timed(*arguments, run=build._build):
    start = sum(os.times()[:4])
    run(*arguments)
    print(sum(os.times()[:4]) - start)

build._build = timed
Codecite().index(sys.argv[1], ref="HEAD", vectors=False)
"""


def seconds(code: Path, checkout: Path) -> float:
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-P", "-c", _INDEX, str(checkout)]
        return float(Version(code, Path(home)).run(command, Path(home)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=lambda given: Path(given).resolve())
    parser.add_argument("--release", default=RELEASE, help="a commit of this clone")
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    missed = []
    print("| | codecite | The release | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        versions = ROOT, export_release(options.release, Path(folder))
        for checkout in options.checkouts:
            turns = [[seconds(code, checkout) for code in versions] for _ in range(options.turns)]
            ours, theirs = map(min, zip(*turns, strict=True))
            print(f"| {checkout.name} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} |")
            missed += [checkout.name] * (ours > _MOST * theirs)
    sys.exit(f"Over {_MOST} times the release's: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
