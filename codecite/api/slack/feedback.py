"""Votes as an eval suite: an answer that people liked is the label of its question."""

from pathlib import Path
from typing import Any

from codecite.api.slack.threads import Outcome, Threads


def suite(home: Path) -> list[dict[str, Any]]:
    """A row for each answer with a vote. It says nothing of who asked or voted."""
    return [_row(*voted) for voted in Threads(home).voted()]


def _row(key: str, outcome: Outcome, up: int, down: int) -> dict[str, Any]:
    repo = outcome.citations[0]["repo"] if outcome.citations else outcome.repos[0]
    kind = "upvoted" if up > down else "downvoted"
    row: dict[str, Any] = {
        "id": key,
        "question": outcome.question,
        "repo": repo,
        # A follow-up is run without its thread, so its scores are better read apart.
        "kind": f"{kind} follow-up" if outcome.follow_up else kind,
        "votes": {"up": up, "down": down},
        "asked_at_commit": outcome.commits.get(repo),
    }
    if up <= down:
        return row | {"rejected_answer": outcome.answer}
    if outcome.status == "not_found":
        return row | {"answerable": False}
    cited = [citation for citation in outcome.citations if citation["repo"] == repo]
    row["files"] = list(dict.fromkeys(c["path"] for c in cited))
    # Names outlive the commit, where line numbers would not.
    row["symbols"] = list(dict.fromkeys(f"{c['path']}:{c['symbol']}" for c in cited if c["symbol"]))
    if outcome.status == "answered":
        row["answer"] = outcome.answer
    return row
