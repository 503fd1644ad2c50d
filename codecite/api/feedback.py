"""Votes from Slack and the web page as an eval suite. A liked answer labels its question."""

from pathlib import Path
from typing import Any

from codecite.api.store.archive import Archive, open_database
from codecite.api.store.conversations import Exchange
from codecite.api.store.slack_threads import Outcome, Threads


def suite(home: Path) -> list[dict[str, Any]]:
    """A row for each answer with a vote. It says nothing of who asked or voted."""
    on_page = Archive(open_database(home), keep_days=0).conversations.voted()
    return [
        *(_row(*voted) for voted in Threads(home).voted()),
        *(_row(exchange.id, _outcome(exchange), up, down) for exchange, up, down in on_page),
    ]


def _outcome(exchange: Exchange) -> Outcome:
    result = exchange.result
    return Outcome(
        question=exchange.question,
        repos=exchange.repos,
        ref=exchange.ref,
        commits={citation["repo"]: citation["commit"] for citation in result["citations"]},
        follow_up=result.get("follow_up", False),
        answer=result["answer"],
        status=result["status"],
        citations=result["citations"],
    )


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
