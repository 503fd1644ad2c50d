"""Compares `refs` and `impact` with a compiler: `python -m bench.graph_compilers CHECKOUT...`.

Each checkout's language needs its server on the PATH: gopls, typescript-language-server,
rust-analyzer, jdtls or clangd. The server's answers are kept in `--answers` for later runs.
"""

import argparse
import difflib
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from platformdirs import user_cache_path

from bench.compiler_truth import SAMPLES, Place, Sampled, Truth, ask_compiler
from codecite import Codecite, Settings
from codecite.graph.queries import CodeGraph

_RENAMED_TOGETHER = 25  # each patch costs a second graph
# By measure: the outcomes that count for it, those that count against it, and the target.
_MEASURES = {
    "True uses listed, `possible` included": (("resolved", "possible"), ("missed",), 0.98),
    "`resolved` uses that are true": (("resolved",), ("wrong",), 0.98),
    "True uses that are `resolved`": (("resolved",), ("possible", "missed"), 0.80),
    "Broken uses that `impact` lists after a rename": (("dangling",), ("unreported",), 0.98),
    "Listed uses that are true": (("resolved", "possible"), ("wrong", "noise"), 0),
    "`resolved` uses that the compiler can judge": (("resolved", "wrong"), ("unjudged",), 0),
}
_OUTCOMES = sorted({name for good, bad, _ in _MEASURES.values() for name in (*good, *bad)})
_Outcome = tuple[str, Sampled, Place]


def truth_of(checkout: Path, answers: Path) -> Truth:
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "HEAD"], text=True)
    kept = answers / f"{checkout.name}-{commit[:12]}.json"
    if not kept.exists():
        answers.mkdir(parents=True, exist_ok=True)
        kept.write_text(ask_compiler(checkout).model_dump_json())
    return Truth.model_validate_json(kept.read_text())


def compare_references(graph: CodeGraph, sample: list[Sampled]) -> Iterator[_Outcome]:
    for one in sample:
        found = graph.refs(_symbol(graph, one)).references
        ours = {(ref.path, ref.line): ref.certainty for ref in reversed(found)}
        for places, outcomes in (
            (one.uses, {"resolved": "resolved", "possible": "possible", "absent": "missed"}),
            (one.others, {"resolved": "wrong", "possible": "noise"}),
            (one.unknown, {"resolved": "unjudged"}),
        ):
            for place in places:
                if outcome := outcomes.get(ours.get(place, "absent")):
                    yield outcome, one, place


def compare_renames(graph: CodeGraph, sample: list[Sampled]) -> Iterator[_Outcome]:
    """Renames each definition and none of its uses, which are then all broken."""
    for batch in _batches([one for one in sample if one.uses]):
        dangling = graph.impact(patch=_renaming(graph, batch), limit=1).dangling
        listed = {(ref.path, ref.line, re.split(r"[.:]", ref.target)[-1]) for ref in dangling}
        for one in batch:
            for place in one.uses:
                yield "dangling" if (*place, one.word) in listed else "unreported", one, place


def _symbol(graph: CodeGraph, one: Sampled) -> str:
    """By its line, which tells overloads apart; by its name if the graph has none there."""
    by_line = f"{one.path}:{one.lines[0]}"
    named = re.compile(rf"(?:^|\.){re.escape(one.word)}(?![\w$.])")
    known = any(named.search(found.name) for found in graph.find(by_line))
    return by_line if known else f"{one.path}::{one.name}"


def _batches(sample: list[Sampled]) -> list[list[Sampled]]:
    """Renames that do not affect each other: of different names, and no type with a method."""
    batches: list[list[Sampled]] = []
    for one in sample:
        for batch in batches:
            alike = (batch[0].kind == "type") == (one.kind == "type")
            if alike and len(batch) < _RENAMED_TOGETHER and all(o.word != one.word for o in batch):
                batch.append(one)
                break
        else:
            batches.append([one])
    return batches


def _renaming(graph: CodeGraph, batch: list[Sampled]) -> str:
    patch: list[str] = []
    for path in sorted({one.path for one in batch} & graph.snapshot.files.keys()):
        old = graph.snapshot.lines(path)
        new = list(old)
        for one in batch:
            # Not a Go method's receiver, which may be spelled like the method.
            name = rf"^((?:func \(.*?\))?.*?(?<![\w$]){re.escape(one.word)})(?![\w$])"
            for line in one.lines if one.path == path else ():
                new[line - 1] = re.sub(name, r"\1Renamed", new[line - 1])
        patch += difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm="")
    return "\n".join(patch) + "\n"


def _count(
    checkout: Path, compare: Callable[[CodeGraph], Iterator[_Outcome]], shown: list[str]
) -> Counter[str]:
    counts = Counter[str]()
    with tempfile.TemporaryDirectory() as home:
        codecite = Codecite(Settings.load(home=Path(home)))
        graph = codecite.graph(codecite.index(checkout, ref="HEAD", vectors=False).repo)
        for outcome, one, (path, line) in compare(graph):
            counts[outcome] += 1
            if outcome in shown:
                text = (checkout / path).read_text(errors="replace").split("\n")[line - 1].strip()
                print(
                    f"{outcome} {one.name} ({one.path}:{one.lines[0]}) {path}:{line}: {text:.120}"
                )
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=lambda given: Path(given).resolve())
    parser.add_argument("--sample", type=int, choices=range(SAMPLES), default=0)
    parser.add_argument("--answers", type=Path, default=user_cache_path("codecite-bench"))
    parser.add_argument("--show", nargs="+", choices=_OUTCOMES, default=[], help="list these")
    parser.add_argument("--no-renames", action="store_true", help="skip `impact`, the slow part")
    options = parser.parse_args()
    results = {}
    for checkout in options.checkouts:
        sample = truth_of(checkout, options.answers).samples[options.sample]

        def compare(graph: CodeGraph, sample: list[Sampled] = sample) -> Iterator[_Outcome]:
            yield from compare_references(graph, sample)
            yield from () if options.no_renames else compare_renames(graph, sample)

        results[checkout.name] = _count(checkout, compare, options.show)
    print(f"| | {' | '.join(results)} | Target |\n|{'---|' * (len(results) + 2)}")
    missed = []
    for measure, (good, bad, target) in _MEASURES.items():
        cells = []
        for name, counts in results.items():
            right, whole = (sum(counts[one] for one in part) for part in (good, good + bad))
            cells.append(f"{right / whole:.1%} of {whole:,}" if whole else "")
            missed += [f"{measure} ({name})"] * (right < target * whole)
        print(f"| {measure} | {' | '.join(cells)} | {f'{target:.0%}' if target else ''} |")
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
