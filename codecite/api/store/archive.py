"""Answers, conversations and reports that the server keeps, so that links to them last."""

import json
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codecite.api.access import Grant
from codecite.api.http_errors import to_json
from codecite.api.store.conversations import Conversations
from codecite.errors import NotFound
from codecite.records import Answer
from codecite.store.database import Database

_SINCE = "strftime('%Y-%m-%dT%H:%M:%SZ', 'now', ?)"


@dataclass(frozen=True, slots=True)
class SavedAnswer:
    question: str
    earlier: list[str]
    """The questions that it follows. Empty for a token that may see less than the asker's."""
    repos: list[str]
    ref: str | None
    answer: Answer


@dataclass(frozen=True, slots=True)
class ReportPage:
    path: str
    markdown: str


@dataclass(frozen=True, slots=True)
class SavedReport:
    repo: str
    ref: str | None
    commit: str | None
    lang: str
    model: str | None
    warnings: tuple[str, ...]
    pages: list[ReportPage]


def open_database(home: Path) -> Database:
    folder = home / "server"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Database(folder / "server.db", Path(__file__).with_name("migrations") / "server")


class Archive:
    def __init__(self, db: Database, keep_days: float) -> None:
        self._db = db
        self._keep = f"-{keep_days:f} days"
        self.conversations = Conversations(db, keep_days)

    def save_answer(self, saved: SavedAnswer, asker: Grant) -> str:
        answer_id = secrets.token_hex(12)
        with self._db.transaction() as db:
            db.execute(f"DELETE FROM answers WHERE created_at < {_SINCE}", (self._keep,))
            sql = "INSERT INTO answers (id, repos, saved, asker_repos) VALUES (?, ?, ?, ?)"
            asker_repos = None if asker.repos is None else to_json(sorted(asker.repos))
            db.execute(sql, (answer_id, to_json(saved.repos), to_json(saved), asker_repos))
        return answer_id

    def answer(self, answer_id: str, grant: Grant, indexed: list[str]) -> Any:
        """A `SavedAnswer`, for a token that may see every repository behind it."""
        sql = f"SELECT saved, asker_repos FROM answers WHERE id = ? AND created_at >= {_SINCE}"
        for text, asker_repos in self._db.rows(sql, answer_id, self._keep):
            saved = json.loads(text)
            if all(grant.sees(repo) and repo in indexed for repo in saved["repos"]):
                # The earlier questions may be about any repository that the asker could see.
                sees_as_much = grant.repos is None or (
                    asker_repos and grant.repos.issuperset(json.loads(asker_repos))
                )
                return saved if sees_as_much else saved | {"earlier": []}
        raise NotFound("No such answer: it has expired, or your token may not see its repository")

    def save_report(self, report: SavedReport) -> None:
        with self._db.transaction() as db:
            sql = "INSERT OR REPLACE INTO reports VALUES (?, ?, ?, ?)"
            db.execute(sql, (report.repo, report.lang, report.ref or "", to_json(report)))

    def report(self, repo: str, lang: str, ref: str | None = None) -> Any:
        """A `SavedReport`. With no `ref`: the default ref's, or else the one written last."""
        sql = (
            "SELECT report FROM reports WHERE repo = ?1 AND lang = ?2 AND ?3 IN (ref, '') "
            "ORDER BY ref = ?3 DESC, rowid DESC LIMIT 1"
        )
        rows = self._db.rows(sql, repo, lang, ref or "")
        if not rows:
            where = f"{repo} at {ref}" if ref else repo
            raise NotFound(f"{where} has no report in {lang} yet. POST /v1/reports writes one")
        return json.loads(rows[0][0])

    def forget(self, repo: str) -> None:
        """Delete every answer, report and part of a conversation that is about a repository."""
        self.conversations.forget(repo)
        with self._db.transaction() as db:
            db.execute("DELETE FROM reports WHERE repo = ?", (repo,))
            db.execute(
                "DELETE FROM answers WHERE ? IN (SELECT value FROM json_each(repos))", (repo,)
            )
