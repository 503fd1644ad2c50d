"""An LLM as a blind judge: it grades one answer, or says which of two is better.

It is never told which system wrote an answer, and all citations are written alike. It sees the
reference answer, the labelled lines and the lines that each answer cites.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from codecite.errors import CodeciteError
from codecite.eval.measures import DIMENSIONS, GRADES, LineRange, Scores, within_budget
from codecite.eval.runs import CaseResult
from codecite.eval.suite import Question
from codecite.facade import Codecite

if TYPE_CHECKING:
    from codecite.store.snapshot import Snapshot

_PROMPTS = Path(__file__).with_name("prompts")
_TOP = 20
_LABELLED_CHARACTERS = 4000
_CITED_CHARACTERS = 8000  # for each answer, so that a pair fits a window of 16,000 tokens
ZERO: Scores = dict.fromkeys(("settles", *GRADES), 0.0)


@dataclass(frozen=True, slots=True)
class Judge:
    cc: Codecite
    llm: str
    snapshot: "Snapshot"
    question: Question

    def grade(self, result: CaseResult) -> str:
        """The judge's reply on one answer, for `read_grades`."""
        candidate = {"candidate": result.blind_answer, "cited_code": self._cited(result)}
        return self._ask("judge.txt", candidate)

    def compare(self, one: CaseResult, other: CaseResult) -> float | None:
        """The share of the verdicts that `one` wins, a tie being half. None if one is unreadable.

        A judge tends to favour one position, so it is asked in both orders.
        """
        if not (one.blind_answer and other.blind_answer):  # any answer beats none
            return (1 + bool(one.blind_answer) - bool(other.blind_answer)) / 2
        as_first, as_second = self._verdict(one, other), self._verdict(other, one)
        return None if as_first is None or as_second is None else (as_first + 1 - as_second) / 2

    def _verdict(self, a: CaseResult, b: CaseResult) -> float | None:
        candidates = {
            name: {"answer": result.blind_answer, "cited_code": self._cited(result)}
            for name, result in (("A", a), ("B", b))
        }
        return read_verdict(self._ask("judge_pair.txt", candidates))

    def _ask(self, prompt: str, candidates: dict[str, Any]) -> str:
        question = self.question
        labels = (*question.evidence, *question.symbols)
        labelled = (LineRange(label.path, label.start, label.end) for label in labels)
        case = {
            "question": question.question,
            "reference": question.answer,
            "reference_code": self._code(labelled, _LABELLED_CHARACTERS),
            **candidates,
        }
        # As JSON, a candidate cannot close its own quotes and pose as the reference.
        text = json.dumps(case, ensure_ascii=False, indent=1)
        system = (_PROMPTS / prompt).read_text(encoding="utf-8")
        return self.cc.answerer.complete(system, text, llm=self.llm)

    def _cited(self, result: CaseResult) -> dict[str, str]:
        return self._code(result.citations, _CITED_CHARACTERS)

    def _code(self, places: Iterable[LineRange], budget: int) -> dict[str, str]:
        real = (p for p in places if p.path in self.snapshot.files and p.start_line >= 1)
        return {
            f"{path}:{start}-{end}": "\n".join(self.snapshot.lines(path)[start - 1 : end])
            for path, start, end in within_budget(real, self.snapshot, budget)
        }


def judge_pairs(judge: Judge, results: Sequence[CaseResult]) -> list[CaseResult]:
    """Compare the first system's answer with each other one. Returns the results that changed.

    A pair that has its verdict is not judged again, so a resumed run asks only for the rest.
    """
    first, *others = results
    changed: list[CaseResult] = []
    for other in others:
        if other.system in first.versus and first.system in other.versus:
            continue
        try:
            won = judge.compare(first, other)
        except CodeciteError as error:
            won = None
            other.warnings.append(f"The judge failed on the pair with {first.system}: {error}")
        if won is None:
            first.versus.pop(other.system, None)
            other.versus.pop(first.system, None)
        else:
            first.versus[other.system], other.versus[first.system] = won, 1 - won
        other.scores["pair_unjudged"] = float(won is None)
        changed += [other] if changed else [first, other]
    for result in changed:
        result.scores.pop("pair_wins", None)
        if result.versus:
            result.scores["pair_wins"] = fmean(result.versus.values())
    return changed


def read_grades(reply: str) -> Scores | None:
    """The grades in a reply. None unless it gives each dimension one value, within the scale."""
    grades = {}
    for name in DIMENSIONS:
        number = r"(-?\d+(?:\.\d+)?)(?:\s*/\s*(\d+))?(?![\d.]*\d|[-–])"
        found = {(float(value), int(top or _TOP)) for value, top in _values(reply, name, number)}
        if len(found) != 1:
            return None
        value, top = found.pop()
        if top != _TOP or not 0 <= value <= _TOP:
            return None
        grades[f"judge_{name}"] = value
    grades["judge_total"] = sum(grades.values())
    said = {word in ("true", "yes") for word in _values(reply, "settles", r"(true|false|yes|no)\b")}
    return {**grades, "settles": float(said.pop())} if len(said) == 1 else grades


def read_verdict(reply: str) -> float | None:
    """1 where the reply prefers A, 0 for B and a half for a tie. None unless it says just one."""
    said = set(_values(reply, "better", r"""(a|b|tie)(?=["'*.,}]|\s*$|\s*})"""))
    return {"a": 1.0, "b": 0.0, "tie": 0.5}[said.pop()] if len(said) == 1 else None


def _values(reply: str, key: str, value: str) -> list[Any]:
    """What follows `key:`, in lower case. Models bend JSON too often for a strict parser."""
    return re.findall(rf"""(?m)\b{key}["'*\s]*:["'*\s]*{value}""", reply.lower())
