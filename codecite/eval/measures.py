"""The score of one question. A measure is left out where the labels give it no meaning."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from codecite.eval.suite import Label, Question
from codecite.records import Answer, Citation
from codecite.words import looks_like_code

if TYPE_CHECKING:
    from codecite.store.snapshot import Snapshot

Scores = dict[str, float]
SPAN_CHARS = 60
"""What a span's heading costs. It defines the measure, so it does not follow our own prompt."""
# A labelled symbol is covered when this share of its lines is shown, or this many of them.
_FUNCTION_LINES = 40
_CLASS_LINES = 8
_COVERED_SHARE = 0.8

DIMENSIONS = ("correctness", "completeness", "relevance", "clarity", "reasoning")
OF_THE_CONTEXT = (
    *("enough", "key_lines", "key_files"),
    *("evidence_recall", "evidence_hit", "file_ndcg10", "file_mrr", "context_facts"),
)
GRADES = ("judge_total", *(f"judge_{dimension}" for dimension in DIMENSIONS))
HIGHER_IS_BETTER = (
    *OF_THE_CONTEXT,
    *("answer_facts", "citation_precision", "citation_recall"),
    *("citations_valid_before", "citations_valid_after", "real_names"),
    *("settles", "pair_wins", *GRADES),
    *("right_refusals", "right_abstention"),
)
LOWER_IS_BETTER = ("wrong_refusals", "wrong_abstention", "invented_names", "failed")


class LineRange(NamedTuple):
    path: str
    start_line: int
    end_line: int


def lines_of(snapshot: "Snapshot", path: str) -> list[str]:
    return snapshot.lines(path) if path in snapshot.files else []


def within_budget(
    places: Iterable[LineRange], snapshot: "Snapshot", budget: int
) -> list[LineRange]:
    """What a reader sees, in order, until the budget is spent. A line is paid for once."""
    seen: set[tuple[str, int]] = set()
    shown = []
    for path, start, end in places:
        lines = lines_of(snapshot, path)
        budget -= SPAN_CHARS
        last = start - 1
        for number in range(start, min(end, len(lines)) + 1):
            budget -= 0 if (path, number) in seen else len(lines[number - 1]) + 1
            if budget < 0:
                break
            seen.add((path, number))
            last = number
        if last >= start:
            shown.append(LineRange(path, start, last))
        if budget < 0:
            break
    return shown


def is_covered(label: Label, shown: Sequence[LineRange]) -> bool:
    seen = {
        number
        for path, start, end in shown
        if path == label.path
        for number in range(max(start, label.start), min(end, label.end) + 1)
    }
    enough = _CLASS_LINES if label.kind == "class" else _FUNCTION_LINES
    return len(seen) >= min(enough, _COVERED_SHARE * (label.end - label.start + 1))


def key_ranges_shown(
    question: Question, shown: Sequence[LineRange], snapshot: "Snapshot"
) -> list[bool]:
    """For each range of key lines, whether all of it is shown. Blank lines do not count."""
    seen = {(path, number) for path, start, end in shown for number in range(start, end + 1)}

    def is_shown(key: Label) -> bool:
        lines = lines_of(snapshot, key.path)
        wanted = enumerate(lines[key.start - 1 : key.end], key.start)
        return key.end <= len(lines) and all(
            (key.path, number) in seen for number, line in wanted if line.strip()
        )

    return [is_shown(key) for key in question.evidence]


def score_key_lines(question: Question, shown: Sequence[LineRange], snapshot: "Snapshot") -> Scores:
    ranges, paths = key_ranges_shown(question, shown, snapshot), {place.path for place in shown}
    return {
        "enough": float(all(ranges)),
        "key_lines": _share(ranges),
        "key_files": _share([key.path in paths for key in question.evidence]),
    }


def states(text: str, wordings: Sequence[str]) -> bool:
    """Whether `text` holds one of the wordings as whole words, in any case and spacing."""
    for wording in wordings:
        before = r"(?<![A-Za-z0-9_])" if wording[0].isalnum() else ""
        after = r"(?![A-Za-z0-9_])" if wording[-1].isalnum() else ""
        body = r"\s+".join(map(re.escape, wording.split()))
        if re.search(before + body + after, text, re.IGNORECASE):
            return True
    return False


def code_names(text: str) -> list[str]:
    """The identifiers that prose names: each one in backticks, and any that only code spells so."""
    prose = re.sub(r"(?s)(`{3,}).*?(?:\1|\Z)|\S+://\S+", " ", text)
    names = []
    for quoted, plain in re.findall(r"`([^`\n]+)`|(\w+)", prose):
        if re.fullmatch(r"[A-Za-z_][\w.:]*(?:\(\))?", quoted):
            names += re.findall(r"[A-Za-z_]\w*", quoted)
        else:
            names += filter(looks_like_code, re.findall(r"\w+", quoted or plain))
    return list(dict.fromkeys(name for name in names if len(name) > 2))


def invented_names(question: Question, text: str, snapshot: "Snapshot") -> list[str]:
    """The names in an answer that neither the question nor the repository holds."""
    known = set(re.findall(r"\w+", " ".join([question.question, *snapshot.files])))
    return [name for name in code_names(text) if name not in known and not snapshot.mentions(name)]


def score_context(
    question: Question, places: Sequence[LineRange], snapshot: "Snapshot", budget: int
) -> Scores:
    shown = within_budget(places, snapshot, budget)
    lines = dict.fromkeys((path, n) for path, start, end in shown for n in range(start, end + 1))
    text = "\n".join(snapshot.lines(path)[number - 1] for path, number in lines)
    scores = {"context_chars": float(len(text))}
    if not question.answerable:
        return scores
    if question.symbols:
        covered = [is_covered(label, shown) for label in question.symbols]
        scores |= {"evidence_recall": _share(covered), "evidence_hit": float(any(covered))}
    if wanted := set(question.files):
        files = dict.fromkeys(place.path for place in places)
        ranks = [rank for rank, path in enumerate(files, 1) if path in wanted]
        ideal = range(1, len(wanted) + 1)
        scores["file_ndcg10"] = _dcg10(ranks) / _dcg10(ideal)
        scores["file_mrr"] = 1 / ranks[0] if ranks else 0.0
    if question.facts:
        scores["context_facts"] = _share([states(text, fact) for fact in question.facts])
    return scores


def score_refusal(question: Question, refused: bool) -> Scores:
    """Whether the search said that it found nothing, whatever a model went on to answer."""
    return {"wrong_refusals" if question.answerable else "right_refusals": float(refused)}


def score_abstention(question: Question, abstained: bool) -> Scores:
    return {"wrong_abstention" if question.answerable else "right_abstention": float(abstained)}


def score_answer(question: Question, answer: Answer, snapshot: "Snapshot") -> Scores:
    """An answer with no text counts as declining."""
    declined = answer.status == "not_found" or not answer.answer.strip()
    scores = score_abstention(question, declined)
    usage, citations = answer.usage, () if declined else answer.citations
    if usage.citations_made:
        scores["citations_valid_before"] = usage.citations_valid / usage.citations_made
    if citations:
        scores["citations_valid_after"] = _share([_is_true(c, snapshot) for c in citations])
    if not declined and answer.status == "answered":  # an extract only copies
        invented = invented_names(question, answer.answer, snapshot)
        scores["invented_names"] = float(len(invented))
        if named := code_names(answer.answer):
            scores["real_names"] = 1 - len(invented) / len(named)
    if not question.answerable:
        return scores
    if question.facts:
        stated = [not declined and states(answer.answer, fact) for fact in question.facts]
        scores["answer_facts"] = _share(stated)
    labels = (*question.symbols, *question.evidence)
    targets = [LineRange(label.path, label.start, label.end) for label in labels]
    targets = targets or [
        LineRange(path, 1, len(lines_of(snapshot, path))) for path in question.files
    ]
    if targets:
        hits = [[_overlaps(citation, target) for target in targets] for citation in citations]
        scores["citation_precision"] = _share([any(row) for row in hits])
        scores["citation_recall"] = _share([any(column) for column in zip(*hits, strict=True)])
    return scores


def _is_true(citation: Citation, snapshot: "Snapshot") -> bool:
    lines = lines_of(snapshot, citation.path)
    exists = 1 <= citation.start_line <= citation.end_line <= len(lines)
    return exists and citation.text == "\n".join(lines[citation.start_line - 1 : citation.end_line])


def _overlaps(citation: Citation, target: LineRange) -> bool:
    start, end = (
        max(citation.start_line, target.start_line),
        min(citation.end_line, target.end_line),
    )
    return citation.path == target.path and start <= end


def _dcg10(ranks: Iterable[int]) -> float:
    """Discounted cumulative gain over the first ten ranks."""
    return sum(1 / math.log2(rank + 1) for rank in ranks if rank <= 10)


def _share(outcomes: Sequence[bool]) -> float:
    return sum(outcomes) / len(outcomes) if outcomes else 0.0
