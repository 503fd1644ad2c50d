"""An LLM's grade for an answer, on SWE-QA's five dimensions of 20 points each."""

import json
import re
from pathlib import Path

from codecite.eval.measures import DIMENSIONS, Scores
from codecite.eval.suite import Question
from codecite.facade import Codecite

_PROMPT = Path(__file__).with_name("prompts") / "judge.txt"
_TOP = 20
ZERO: Scores = {f"judge_{name}": 0.0 for name in ("total", *DIMENSIONS)}


def ask_judge(cc: Codecite, llm: str, question: Question, answer: str) -> str:
    # As JSON, the candidate cannot close its own quotes and pose as the reference.
    case = {"question": question.question, "reference": question.answer, "candidate": answer}
    prompt = json.dumps(case, ensure_ascii=False, indent=1)
    return cc.answerer.complete(_PROMPT.read_text(encoding="utf-8"), prompt, llm=llm)


def read_grades(reply: str) -> Scores | None:
    """The grades in a reply. None unless it gives each dimension one value, within the scale."""
    text = reply.rpartition("</think>")[2]
    grades = {}
    for name in DIMENSIONS:
        pattern = (
            rf"""\b{name}["'*\s]*:["'*\s]*(-?\d+(?:\.\d+)?)(?:\s*/\s*(\d+))?(?![\d.]*\d|[-–])"""
        )
        found = {(float(value), int(top or _TOP)) for value, top in re.findall(pattern, text, re.I)}
        if len(found) != 1:
            return None
        value, top = found.pop()
        if top != _TOP or not 0 <= value <= _TOP:
            return None
        grades[f"judge_{name}"] = value
    return {"judge_total": sum(grades.values()), **grades}
