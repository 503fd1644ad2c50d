"""Fuzzes what reads a question: `python -m bench.fuzz_questions [--seconds N] [--seed N]`.

Mutated links, tracebacks and requests go through `analyze_query` on a small repository. It must not
fail, must cite true lines and must stay in the budget. Then each piece is repeated up to the
longest question, and the parsers' time must grow no faster than the text. Nothing is fetched: the
repository has no remote, and links elsewhere are refused, as on a server.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.mutation import spliced
from codecite import Codecite, Settings
from codecite.human_language import is_foreign
from codecite.lookup.analyze import analyze_query
from codecite.lookup.frames import split_frames
from codecite.lookup.glossary import translate
from codecite.lookup.intents import find_intents
from codecite.lookup.links import find_line_references, find_links
from codecite.retrieval.packing import fit_pinned
from codecite.retrieval.query import MAX_QUESTION, SPAN_OVERHEAD, Query

_FILES = {
    "app/grid.py": "class Grid:\n    def __init__(self):\n        self.cell_ranks = []\n\n"
    "    def place_of(self, rank) -> tuple[int, int]:\n        return rank, self.cell_ranks, 0\n",
    "app/empty.py": "",
    "tests/test_grid.py": "from app.grid import Grid\n\ndef test_it():\n    Grid().place_of(1)\n",
    "web/main.ts": "export function start() {\n  throw new Error()\n}\n",
    "README.md": "# Grid\n\nA grid of ranks.\n",
}
_SEEDS = (
    "https://github.test/team/grid/blob/COMMIT/app/grid.py#L5-L6 is this right?",
    "https://gitlab.test/a/b/grid/-/blob/main/app/grid.py?plain=1#L5-6 who calls this",
    "(https://bitbucket.test/team/grid/src/COMMIT/README.md#lines-1:3). when did this change?",
    "https://gitea.test/team/grid/src/commit/COMMIT/web/main.ts#L2 https://a.test/t/g/pull/7/files",
    "app/grid.py:5-6, lines 1 to 3 of `grid.py`, app/empty.py:1 和 grid.py 第3行 谁调用了这个函数",
    'Traceback (most recent call last):\n  File "/x/app/grid.py", line 60, in place_of\n'
    "    return rank\n    ^^^^^^\nAttributeError: no attribute 'cell_rnaks'\n",
    "app/grid.py:6: in place_of\n    return rank\nFile ~/app/grid.py:6, in Grid.place_of(self)\n",
    "Error\n    at start (/srv/web/main.js:2:9)\n    at /srv/web/main.js:9:1\nf@http://h.test/m.js:1:2",
    "goroutine 1 [running]:\nmain.(*T).Run(0x1)\n\t/src/app/main.go:12 +0x1d\n",
    "\tat com.shop.Cart.add(Cart.java:12)\n  3: a::b::h0123\n     at ./src/lib.rs:4:5\n",
    "#1  0x00007f in db::Get (this=0x1) at db/impl.cc:12\n #2 0x4f in f(int) /a/b.cc:3:4\n",
    "where is cell_ranks used? which tests cover `Grid.place_of`? write a test for place_of()",
    "any circular imports? are any docstrings stale in grid.py? who wrote app/grid.py",
    "what does HEAD~1..HEAD break? how does test_it reach cell_ranks, subclasses of Grid",
    "walk me through the grid code. give me an overview. cell_ranks 在哪里被用到？讲讲网格的代码",
    "diff --git a/app/grid.py b/app/grid.py\n--- a/app/grid.py\n+++ b/app/grid.py\n"
    "@@ -3 +3 @@\n-        self.cell_ranks = []\n+        self.ranks = []\nwhat breaks?",
)
_ODD = (*"\0\n\r\t `\"'()[]<>#%:/\\.-@*$²٣中", "..", "%00", "%2e%2e", "%ff", "9" * 30, "0", "--all")
_PARSERS: tuple[Callable[[str], object], ...] = (
    find_links, find_line_references, split_frames, find_intents, is_foreign, translate,
)  # fmt: skip
_GROWTH = 4
_SLOW_SECONDS = 0.2


def mutated(seeds: list[str], chance: random.Random) -> str:
    return spliced(chance.choice(seeds), seeds, _ODD, 5, chance).strip() or "?"


def faults(seconds: float, chance: random.Random, folder: Path) -> Iterator[str]:
    root = folder / "grid"
    for name, text in _FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    git = ["git", "-C", str(root), "-c", "user.name=Fuzz", "-c", "user.email=fuzz@example.com"]
    for step in ("init -qb main", "commit -qm 1 --allow-empty", "add -A", "commit -qm 2"):
        subprocess.run([*git, *step.split()], check=True)
    cc = Codecite(Settings.load(home=folder / "home"), names_only=True)
    snapshot = cc.snapshot(cc.index(root, vectors=False).repo)
    seeds = [seed.replace("COMMIT", snapshot.commit or "") for seed in _SEEDS]
    deadline, count = time.process_time() + seconds, 0
    while time.process_time() < deadline:
        query, count = Query(mutated(seeds, chance), chance.choice([200, 24_000])), count + 1
        try:
            analysis = analyze_query(query, [snapshot], cc.snapshot)
        except Exception as error:
            yield f"{error!r} on {query.text!r}"
            continue
        cited = [span for finding in analysis.findings for f in finding.facts for span in f.spans]
        for span in (*analysis.pinned, *cited):
            lines = _FILES[span.path].split("\n")[span.start_line - 1 : span.end_line]
            if span.text != "\n".join(lines):
                yield f"a false span of {span.path} on {query.text!r}"
        fitted = fit_pinned(analysis.pinned, analysis.pointed_at, query.budget)
        if sum(len(span.text) + SPAN_OVERHEAD for span in fitted) > query.budget:
            yield f"over the budget on {query.text!r}"
    print(f"{count:,} questions followed")


def slowdowns(seconds: float, chance: random.Random) -> Iterator[str]:
    def cost(parser: Callable[[str], object], text: str) -> float:
        start = time.process_time()
        parser(text)
        return time.process_time() - start

    deadline, count = time.process_time() + seconds, 0
    while time.process_time() < deadline:
        text, count = mutated(list(_SEEDS), chance), count + 1
        at = chance.randrange(len(text))
        piece = text[at : at + chance.choice([1, 2, 4, 12, 40])]
        short, long = (
            text[:at] + piece * (size // len(piece)) + text[at:]
            for size in (MAX_QUESTION // _GROWTH, MAX_QUESTION)
        )
        for parser in _PARSERS:
            spent = cost(parser, long)
            if spent > _SLOW_SECONDS and spent > 2 * _GROWTH * cost(parser, short):
                yield f"{parser.__name__} takes {spent:.1f} s on {text[:at]!r} + {piece!r} * n"
    print(f"{count:,} long questions parsed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    chance, failed = random.Random(args.seed), False
    with tempfile.TemporaryDirectory() as folder:
        for found in (
            faults(args.seconds / 2, chance, Path(folder)),
            slowdowns(args.seconds / 2, chance),
        ):
            for fault in found:
                failed = True
                print(fault, flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
