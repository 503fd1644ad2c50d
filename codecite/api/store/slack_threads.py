"""Questions, answers and votes, in a database that every worker process shares.

A question is stored before Slack is told that it arrived. Its key makes a second delivery a
no-op, and its lease lets another process finish it if the first one dies.
"""

import json
import time
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from codecite.store.database import Database

_MIGRATIONS = Path(__file__).with_name("migrations") / "slack"
_DAY = 86_400
_DETAILS = ("response_url", "has_files", "shared")


@dataclass(slots=True)
class SlackQuestion:
    key: str
    channel: str
    user: str
    text: str
    ts: str | None = None
    thread: str | None = None
    reply: str | None = None
    attempts: int = 1
    response_url: str | None = None
    """Where a slash command can be answered, even in a channel that the bot is not in."""
    has_files: bool = False
    shared: bool = False
    """The channel has members from another organisation."""


@dataclass(frozen=True, slots=True)
class Outcome:
    question: str
    repos: list[str]
    ref: str | None
    commits: dict[str, str | None]
    follow_up: bool
    answer: str
    status: str
    citations: list[dict[str, Any]]
    """Addresses, without their text."""

    @classmethod
    def load(cls, stored: str) -> Self:
        return cls(**json.loads(stored))


class Threads:
    def __init__(self, home: Path) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self._db = Database(home / "slack.db", _MIGRATIONS)

    def claim(self, q: SlackQuestion, seconds: float) -> bool:
        """Store a question, and say whether this is its first delivery."""
        details = json.dumps({name: getattr(q, name) for name in _DETAILS})
        now = time.time()
        return bool(
            self._db.rows(
                "INSERT OR IGNORE INTO questions (key, channel, user, text, ts, thread, details, "
                "asked_at, lease) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key",
                *(q.key, q.channel, q.user, q.text, q.ts, q.thread, details, now, now + seconds),
            )
        )

    def renew(self, keys: Collection[str], seconds: float) -> None:
        sql = "UPDATE questions SET lease = ? WHERE lease IS NOT NULL AND key IN (...)"
        self._db.rows_in(sql, list(keys), time.time() + seconds)

    def release(self, key: str) -> None:
        """Leave a question for the next process, without counting this attempt against it."""
        sql = "UPDATE questions SET lease = 0, attempts = attempts - 1 WHERE key = ? AND lease > 0"
        self._db.rows(sql, key)

    def adopt(self, seconds: float) -> list[SlackQuestion]:
        """Take over the questions whose process has gone."""
        now = time.time()
        rows = self._db.rows(
            "UPDATE questions SET lease = ?, attempts = attempts + 1 WHERE lease < ? "
            "RETURNING key, channel, user, text, ts, thread, reply, attempts, details",
            now + seconds,
            now,
        )
        return [SlackQuestion(*row[:-1], **json.loads(row[-1])) for row in rows]

    def place(self, q: SlackQuestion) -> None:
        """Remember which messages have been posted for a question."""
        sql = "UPDATE questions SET ts = ?, thread = ?, reply = ? WHERE key = ?"
        self._db.rows(sql, q.ts, q.thread, q.reply, q.key)

    def record(self, key: str, outcome: Outcome) -> None:
        sql = "UPDATE questions SET outcome = ? WHERE key = ?"
        self._db.rows(sql, json.dumps(asdict(outcome)), key)

    def finish(self, key: str) -> None:
        self._db.rows("UPDATE questions SET lease = NULL, details = '{}' WHERE key = ?", key)

    def is_next(self, q: SlackQuestion) -> bool:
        """Whether every earlier question of the thread is finished."""
        return not self._db.rows(
            "SELECT 1 FROM questions WHERE channel = ? AND thread = ? AND ts < ? "
            "AND lease IS NOT NULL",
            *(q.channel, q.thread, q.ts),
        )

    def earlier(self, q: SlackQuestion) -> dict[str, Outcome | None]:
        """The thread's questions before `q`, by `ts`. One that failed has no outcome."""
        sql = "SELECT ts, outcome FROM questions WHERE channel = ? AND thread = ? AND ts < ?"
        rows = sorted(self._db.rows(sql, q.channel, q.thread, q.ts), key=lambda row: row[0])
        return {ts: Outcome.load(outcome) if outcome else None for ts, outcome in rows}

    def vote(self, key: str, user: str, vote: int) -> bool:
        """Set a person's one vote on an answer. False if the answer is no longer stored."""
        return bool(
            self._db.rows(
                "INSERT OR REPLACE INTO votes SELECT key, ?, ? FROM questions "
                "WHERE key = ? AND outcome IS NOT NULL RETURNING question",
                *(user, vote, key),
            )
        )

    def voted(self) -> list[tuple[str, Outcome, int, int]]:
        """Each answer with votes, oldest first: its key, itself, and its thumbs up and down."""
        rows = self._db.rows(
            "SELECT key, outcome, sum(vote > 0), sum(vote < 0) FROM questions "
            "JOIN votes ON question = key GROUP BY key ORDER BY asked_at"
        )
        return [(key, Outcome.load(outcome), up, down) for key, outcome, up, down in rows]

    def forget(self, repo: str) -> None:
        """Delete the answers about a repository, with their votes. Slack keeps its messages."""
        about = "? IN (SELECT value FROM json_each(outcome, '$.repos'))"
        with self._db.transaction() as db:
            keys = f"SELECT key FROM questions WHERE {about}"
            db.execute(f"DELETE FROM votes WHERE question IN ({keys})", (repo,))
            db.execute(f"UPDATE questions SET outcome = NULL, text = '' WHERE {about}", (repo,))

    def prune(self, days: int) -> None:
        self._db.rows(
            "DELETE FROM questions WHERE asked_at < ? AND key NOT IN (SELECT question FROM votes)",
            time.time() - days * _DAY,
        )
