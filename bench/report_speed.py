"""Times a report with no LLM against the full index: `python -m bench.report_speed`.

Both are the installed command, in a new home, with the start of the process counted. Run it on a
quiet machine, and quote the ratio. `--repo django` is ten times the default's size.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.speed import locate


def seconds(home: Path, *arguments: str | Path) -> float:
    env = {key: value for key, value in os.environ.items() if not key.startswith("CODECITE_")}
    command = [Path(sys.executable).with_name("codecite"), *arguments]
    start = time.perf_counter()
    subprocess.run(command, env=env | {"CODECITE_HOME": str(home)}, stdout=sys.stderr, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.report_speed", description=__doc__)
    parser.add_argument("--repo", default="pytest", help="as for bench.speed")
    name, source = locate(parser.parse_args().repo)
    with tempfile.TemporaryDirectory() as scratch:
        home, out = Path(scratch, "home"), Path(scratch, "report")
        index = seconds(home, "index", source, "--name", name)
        report = seconds(home, "report", "--repo", name, "--llm", "none", "--out", out)
    print(f"{name}: full index {index:.1f} s, report {report:.1f} s")
    print(f"The report takes {report / index:.2f} of the index's time. The target is at most 1.")
    sys.exit(report > index)


if __name__ == "__main__":
    main()
