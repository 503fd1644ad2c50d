"""The ranking on the built-in suite's pinned releases, so that a change is reviewed as a diff.

To accept a new ranking: UPDATE_RANKING=1 pytest tests/eval/test_ranking.py

The snapshot is of words and symbols alone: int8 vectors differ a little from one CPU to the next.
"""

import os
from pathlib import Path

from codecite.eval.runs import Run

SNAPSHOT = Path(__file__).with_name("ranking.txt")
MEASURES = (
    "evidence_recall",
    "file_ndcg10",
    "context_facts",
    "right_abstention",
    "wrong_abstention",
)


def test_the_ranking_is_the_reviewed_one(evaluate):
    summary = evaluate("run", "builtin", "-s", "codecite-words", "--no-answers")
    assert (summary["skipped"], summary["warnings"]) == ({}, [])  # so every label matches, too
    lines = [f"{name} {summary['systems']['codecite-words'][name]:.3f}" for name in MEASURES]
    for result in Run.read(Path(summary["folder"])).results():
        refused = result.scores.get("right_abstention") or result.scores.get("wrong_abstention")
        found = "".join("+" if covered else "-" for _, covered in result.evidence) or "."
        best = ["refused"] if refused else [f"{s.path}:{s.start_line}" for s in result.spans[:2]]
        lines.append(" ".join([result.id, found, *best]))
    if os.environ.get("UPDATE_RANKING"):
        SNAPSHOT.write_text("\n".join(lines) + "\n")
    assert lines == SNAPSHOT.read_text().splitlines(), __doc__


def test_with_vectors_the_ranking_keeps_above_a_floor(evaluate):
    scores = evaluate("run", "builtin", "-r", "express", "--no-answers")["systems"]["codecite"]
    assert scores["evidence_recall"] >= 0.9 and scores["file_ndcg10"] >= 0.8
