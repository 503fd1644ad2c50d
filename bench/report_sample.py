"""Draws statements from reports, for a reader to check: `python -m bench.report_sample FOLDER...`.

A statement is one item of a list or one row of a table, on any page. Each report gives the same
number of them. Each is printed with its page, its section, the item that it stands under or its
table's headings, and its citations.
"""

import argparse
import random
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

_ITEM = re.compile(r"( *)(?:-|\d+\.) ")
_RULE = re.compile(r"\|[ |-]+$")
_LINK_TARGET = re.compile(r"(?<=\])\((?:https://\S*?/[0-9a-f]{40}/)?(\S*?#L[\dL-]+)?\S*?\)")


def statements(page: Path) -> Iterator[str]:
    text = re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))
    lines = _LINK_TARGET.sub(lambda link: f"({link[1]})" if link[1] else "", text).split("\n")
    section = headings = ""
    above: dict[int, str] = {}
    for line, following in pairwise([*lines, ""]):
        if line.startswith("## "):
            section = f"{page.parent.name}/{page.name}: {line[3:]}"
        elif _RULE.match(following):
            headings = line
        elif line.startswith("|") and not _RULE.match(line):
            yield f"{section}\n{headings}\n{line}"
        elif item := _ITEM.match(line):
            depth = len(item[1]) // 2
            above[depth] = line
            yield "\n".join([section, *([above[depth - 1]] if depth else []), line])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.report_sample", description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="folders that `report` wrote")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    reports = [
        [statement for page in sorted(folder.glob("*.md")) for statement in statements(page)]
        for folder in arguments.reports
    ]
    for report in reports:
        chance.shuffle(report)
    in_turn = [statement for one_each in zip(*reports, strict=False) for statement in one_each]
    for number, statement in enumerate(in_turn[: arguments.count], 1):
        print(f"{number}. {statement}\n")
    print(f"Drawn from {sum(map(len, reports)):,} statements.")


if __name__ == "__main__":
    main()
