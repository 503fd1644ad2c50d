"""Retrieval for Chinese questions, with and without the glossary: `python -m bench.chinese`.

Set CODECITE_EMBEDDER to measure another embedder.
"""

import tomllib
from contextlib import nullcontext
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from codecite.eval.labels import ground
from codecite.eval.loading import load_suite
from codecite.eval.measures import LineRange, score_context
from codecite.eval.workspace import Workspace
from codecite.settings import Settings

_BUDGET = 24_000


def main() -> None:
    groups = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    unanswerable = groups.pop("unanswerable").values()
    settings, suite = Settings.load(), load_suite("builtin")
    workspace = Workspace(settings)
    snapshots = {n: workspace.open(n, pin, vectors=True).snapshot for n, pin in suite.repos.items()}
    questions = {q.id: ground(q, snapshots[q.repo])[0] for q in suite.questions}

    def measure(asked: dict[str, str]) -> str:
        recalls, refusals = [], 0
        for name, text in asked.items():
            question, snapshot = questions[name], snapshots[questions[name].repo]
            context = workspace.cc.search(text, repos=snapshot.repo, budget=_BUDGET)
            places = [
                LineRange(span.path, span.start_line, span.end_line) for span in context.spans
            ]
            recalls.append(score_context(question, places, snapshot, _BUDGET)["evidence_recall"])
            refusals += not context.found
        return f"evidence recall {mean(recalls):.3f}, wrongly not found {refusals}/{len(asked)}"

    print(settings.embedder)
    for group, asked in groups.items():
        print(f"English, {group}: {measure({name: questions[name].question for name in asked})}")
    no_glossary = patch("codecite.lookup.glossary._glossary", dict)
    for system, arrangement in (("Chinese alone", no_glossary), ("glossary", nullcontext())):
        with arrangement:
            for group, asked in groups.items():
                print(f"{system}, {group}: {measure(asked)}")
            refused = [
                not workspace.cc.search(text, repos=snapshot.repo).found
                for text in unanswerable
                for snapshot in snapshots.values()
            ]
            print(f"{system}, unanswerable: rightly not found {sum(refused)}/{len(refused)}")


if __name__ == "__main__":
    main()
