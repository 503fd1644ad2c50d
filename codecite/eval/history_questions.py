"""Drafts questions from git history: a commit's subject, and its lines that still stand."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from codecite.errors import CodeciteError

if TYPE_CHECKING:
    from codecite.graph.history import Blame, History
    from codecite.store.snapshot import Snapshot

_COMMITS = 500  # the newest; few lines of older ones still stand
_FEWEST_WORDS = 5
# A larger change has no few lines that decide it.
_MOST_FILES, _MOST_RANGES, _MOST_LINES = 3, 4, 20
_CHANGES_NO_BEHAVIOUR = re.compile(
    r"(?i)\b(?:typos?|spelling|lint\w*|clippy|bump|upgrade|release|refactor\w*|simplif\w+|chore"
    r"|docs?|docstrings?|comments?|style|revert|clean ?up|renam\w+|reformat\w*|tests?|ci|merge)\b"
)
_TAGS = re.compile(r"^\w+(?:\([^)]*\))?!?: +|\s*\(?#\d+\)?")  # `fix(api): ` and `(#123)`
_CODE = re.compile(r"\s*(?!#|//|/?\*|--|import\b|from\b|use\b)\S.*\w")  # no comment, no lone brace


def draft_from_history(history: "History", snapshot: "Snapshot") -> Iterator[dict[str, Any]]:
    """Newest first. A commit that git cannot read in time is passed over."""
    source, blame = set(snapshot.source_paths), cache(history.blame)
    for commit in history.log(limit=_COMMITS):
        subject = _TAGS.sub("", commit.subject).strip()
        if len(subject.split()) < _FEWEST_WORDS or _CHANGES_NO_BEHAVIOUR.search(commit.subject):
            continue
        try:
            paths = [path for path in history.show(commit.id).paths if path in source]
            if len(paths) > _MOST_FILES:
                continue
            ranges = [
                key
                for path in paths
                for run in blame(path)
                if run.commit and run.commit.id == commit.id
                if (key := _key_lines(snapshot, path, run))
            ]
        except CodeciteError:
            continue
        is_small = all(key["end"] - key["start"] < _MOST_LINES for key in ranges)
        if is_small and 0 < len(ranges) <= _MOST_RANGES:
            places = ", ".join(f"{key['path']}:{key['start']}-{key['end']}" for key in ranges)
            yield {
                "kind": "history",
                "question": f"Which code does this: {subject}",
                "answer": f"{places}, as commit {commit.id[:10]} left them.",
                "evidence": ranges,
            }


def _key_lines(snapshot: "Snapshot", path: str, run: "Blame") -> dict[str, Any] | None:
    """The run from its first line of code to its last. None where it holds no code."""
    lines = snapshot.lines(path)
    code = [n for n in range(run.start_line, run.end_line + 1) if _CODE.match(lines[n - 1])]
    if not code:
        return None
    first_line = lines[code[0] - 1].strip()
    return {"path": path, "start": code[0], "end": code[-1], "first_line": first_line}
