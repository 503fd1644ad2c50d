"""Ties a question's labels to the source: looks names up, and says which no longer match."""

import re
from typing import TYPE_CHECKING

from codecite.eval.measures import code_names, states
from codecite.eval.suite import Label, Question

if TYPE_CHECKING:
    from codecite.store.snapshot import Snapshot


class _Mismatch(Exception):
    """A label that does not match the source."""


def ground(question: Question, snapshot: "Snapshot") -> tuple[Question, list[str]]:
    """The question with lines for every symbol, and what is wrong with its labels.

    Where a reference answer is its only label, files and facts are taken from the names in that.
    """
    problems = []
    symbols = []
    for label in question.symbols:
        try:
            symbols.append(label if label.start else _look_up(label, question, snapshot))
            _check(symbols[-1], snapshot)
        except _Mismatch as mismatch:
            problems.append(str(mismatch))
    evidence = list(question.evidence)
    for index, label in enumerate(evidence):
        try:
            evidence[index] = _found_again(label, snapshot)
            _check(evidence[index], snapshot)
        except _Mismatch as mismatch:
            problems.append(str(mismatch))
    problems += [
        f"{path} is not an indexed file" for path in question.files if path not in snapshot.files
    ]
    files = question.files or tuple(dict.fromkeys(label.path for label in symbols))
    if not problems and files and question.facts:
        labelled = [_text(label, snapshot) for label in symbols] or map(snapshot.text, files)
        text = "\n".join(labelled)
        lost = [fact[0] for fact in question.facts if not states(text, fact)]
        problems += [f"the labelled lines do not hold the fact {fact!r}" for fact in lost]
    problems += [
        f"{word!r} should be absent, and is in the repository"
        for word in question.absent
        if any(word in path for path in snapshot.files) or snapshot.mentions(word)
    ]
    facts = question.facts
    if question.answerable and not question.evidence:
        named = re.findall(r"[\w./-]*\w", question.answer)
        files = files or tuple(dict.fromkeys(path for path in named if path in snapshot.files))
        fresh = (
            name for name in code_names(question.answer) if not states(question.question, [name])
        )
        facts = facts or tuple((name,) for name in fresh if snapshot.definitions(name))
    labels = {"symbols": tuple(symbols), "evidence": tuple(evidence), "files": files}
    grounded = question.model_copy(update={**labels, "facts": facts})
    return grounded, [f"{question.id}: {problem}" for problem in dict.fromkeys(problems)]


def _look_up(label: Label, question: Question, snapshot: "Snapshot") -> Label:
    found = [s for s in snapshot.definitions(label.name) if label.path in ("", s.path)]
    found = [s for s in found if s.path in question.files] or found
    found = [s for s in found if s.name == label.name] or found
    found = [s for s in found if s.kind != "declaration"] or found
    places = sorted({f"{symbol.path}:{symbol.name}" for symbol in found})
    if not places:
        raise _Mismatch(f"{label.path or 'the repository'} does not define {label.name}")
    if len(places) > 1:
        raise _Mismatch(f"{label.name} is ambiguous; write one of {', '.join(places[:4])}")
    symbol = max(found, key=lambda overload: overload.end_line - overload.line)
    return Label(
        path=symbol.path, name=symbol.name, kind=symbol.kind, start=symbol.line, end=symbol.end_line
    )


def _found_again(label: Label, snapshot: "Snapshot") -> Label:
    """The range, moved to the nearest line that reads as its `first_line`."""
    if not label.first_line or label.path not in snapshot.files:
        return label
    lines = enumerate(snapshot.lines(label.path), 1)
    starts = [number for number, line in lines if line.split() == label.first_line.split()]
    if not starts:
        raise _Mismatch(f"{label.path} no longer has the line {label.first_line!r}")
    shift = min((start - label.start for start in starts), key=abs)
    return label.model_copy(update={"start": label.start + shift, "end": label.end + shift})


def _check(label: Label, snapshot: "Snapshot") -> None:
    if label.path not in snapshot.files:
        raise _Mismatch(f"{label.path} is not an indexed file")
    if label.end > (count := len(snapshot.lines(label.path))):
        raise _Mismatch(f"{label.path} has {count} lines, not {label.end}")
    if label.name.rpartition(".")[2] not in _text(label, snapshot):
        raise _Mismatch(f"{label.path}:{label.start}-{label.end} does not hold {label.name}")


def _text(label: Label, snapshot: "Snapshot") -> str:
    return "\n".join(snapshot.lines(label.path)[label.start - 1 : label.end])
