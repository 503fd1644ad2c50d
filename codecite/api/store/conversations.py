"""The web page's conversations: who owns each, its questions and answers, and votes on them.

Anyone with a conversation's id may read it, but only the exchanges whose repositories their token
may see. Only its owner finds it in a list, or changes it.
"""

import json
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any

from codecite.api.http_errors import to_json
from codecite.errors import NotFound
from codecite.records import Turn
from codecite.store.database import Database

_SINCE = "strftime('%Y-%m-%dT%H:%M:%SZ', 'now', ?)"
_UNKNOWN = "No such conversation: it was deleted, it has expired, or your token may not see it"
_LONGEST_TITLE = 200
_REMEMBERED = 10  # Exchanges that a follow-up is given. The answerer trims them to its window.


@dataclass(frozen=True, slots=True)
class Person:
    """A user of the web page, and which repositories they may see."""

    id: str
    sees: Callable[[Sequence[str]], bool]
    """Whether all of some repositories are indexed and open to this person."""


@dataclass(frozen=True, slots=True)
class Exchange:
    """A question and what came of it."""

    question: str
    repos: list[str]
    ref: str | None
    result: dict[str, Any] = field(default_factory=dict)
    """An `Answer` as JSON, with its `steps`. An unfinished one has no `status`, and may have an
    `error`. Empty while it is being written."""
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    vote: int = 0
    """The reader's own: 1, -1 or 0."""


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    title: str
    mine: bool
    exchanges: list[Exchange]
    hidden: int = 0
    """How many exchanges the reader may not see."""
    earlier: Sequence[str] = ()
    """For an answer saved over the API: the questions before it."""


@dataclass(frozen=True, slots=True)
class ConversationSummary:
    id: str
    title: str
    repos: list[str]
    questions: int
    updated_at: str


def history_for(repos: Sequence[str], before: Sequence[Exchange]) -> list[Turn]:
    """The messages that a question about `repos` follows.

    Exchanges about other repositories are left out. The answer could repeat them, and would then
    show them to a reader who may see only `repos`.
    """
    history = []
    for exchange in [one for one in before if set(one.repos) <= set(repos)][-_REMEMBERED:]:
        history.append(Turn("user", exchange.question))
        if answer := exchange.result.get("answer"):
            history.append(Turn("assistant", answer))
    return history


class Conversations:
    def __init__(self, db: Database, keep_days: float) -> None:
        self._db = db
        self._keep = f"-{keep_days:f} days"

    def start(self, owner: Person) -> str:
        """Make an empty conversation, and delete the expired ones that have no votes."""
        conversation = secrets.token_hex(12)
        with self._db.transaction() as db:
            db.execute(
                f"DELETE FROM conversations WHERE updated_at < {_SINCE} AND id NOT IN "
                "(SELECT conversation FROM exchanges JOIN votes ON exchange = id)",
                (self._keep,),
            )
            sql = "INSERT INTO conversations (id, owner) VALUES (?, ?)"
            db.execute(sql, (conversation, owner.id))
        return conversation

    def save(self, conversation: str, exchange: Exchange) -> None:
        """Add an exchange, or replace the one with its id.

        A stopped answer may end after the retry that replaces it, so it overwrites no result.
        """
        is_partial = bool(exchange.result) and "status" not in exchange.result
        values = map(to_json, (exchange.question, exchange.repos, exchange.ref, exchange.result))
        searchable = _folded(f"{exchange.question}\n{exchange.result.get('answer', '')}")
        with self._db.transaction() as db:
            sql = (
                "UPDATE conversations SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE id = ?"
            )
            if not db.execute(sql, (conversation,)).rowcount:
                return  # It was deleted while its answer was being written.
            if not exchange.result:  # It is being answered again.
                db.execute("DELETE FROM votes WHERE exchange = ?", (exchange.id,))
            db.execute(
                "INSERT INTO exchanges VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) "
                "DO UPDATE SET result = excluded.result, searchable = excluded.searchable "
                "WHERE NOT ? OR result = '{}'",
                (exchange.id, conversation, *values, searchable, is_partial),
            )

    def get(self, conversation: str, reader: Person) -> Conversation:
        rows = self._db.rows(
            "SELECT owner, title, question, repos, ref, result, exchanges.id, coalesce(vote, 0) "
            "FROM conversations JOIN exchanges ON conversation = conversations.id "
            "LEFT JOIN votes ON exchange = exchanges.id AND voter = ? "
            f"WHERE conversations.id = ? AND updated_at >= {_SINCE} ORDER BY number",
            *(reader.id, conversation, self._keep),
        )
        shown = [one for one in (_exchange(row[2:]) for row in rows) if reader.sees(one.repos)]
        if not shown:
            raise NotFound(_UNKNOWN)
        (owner, title, *_), hidden = rows[0], len(rows) - len(shown)
        title = _title(title, shown[0].question, hidden)
        return Conversation(conversation, title, owner == reader.id, shown, hidden)

    def search(self, owner: Person, text: str, limit: int) -> list[ConversationSummary]:
        """The owner's conversations that hold every word of `text`, the latest first."""
        return list(islice(self._matching(owner, _folded(text).split()), limit))

    def _matching(self, owner: Person, words: list[str]) -> Iterator[ConversationSummary]:
        rows = self._db.rows(
            "SELECT conversation, title, updated_at, question, repos, iif(?, searchable, '') "
            "FROM conversations JOIN exchanges ON conversation = conversations.id "
            f"WHERE owner = ? AND updated_at >= {_SINCE} "
            "ORDER BY updated_at DESC, conversation, number",
            *(bool(words), owner.id, self._keep),
        )
        for (conversation, title, updated_at), group in groupby(rows, lambda row: row[:3]):
            every = [(json.loads(row[3]), json.loads(row[4]), row[5]) for row in group]
            if not (shown := [entry for entry in every if owner.sees(entry[1])]):
                continue
            questions, scopes, texts = zip(*shown, strict=True)
            title = _title(title, questions[0], len(every) - len(shown))
            repos = sorted({repo for scope in scopes for repo in scope})
            text = "\n".join([_folded(" ".join([title, *repos])), *texts])
            if all(word in text for word in words):
                yield ConversationSummary(conversation, title, repos, len(shown), updated_at)

    def rename(self, conversation: str, owner: Person, title: str) -> None:
        sql = "UPDATE conversations SET title = ? WHERE id = ? AND owner = ?"
        self._change(sql, title, conversation, owner.id)

    def delete(self, conversation: str, owner: Person) -> None:
        self._change("DELETE FROM conversations WHERE id = ? AND owner = ?", conversation, owner.id)

    def forget(self, repo: str) -> None:
        """Delete every exchange about a repository, and the titles that may describe them."""
        about = "FROM exchanges WHERE ? IN (SELECT value FROM json_each(repos))"
        with self._db.transaction() as db:
            touched = db.execute(f"DELETE {about} RETURNING conversation", (repo,)).fetchall()
            db.executemany("UPDATE conversations SET title = NULL WHERE id = ?", touched)
            db.executemany(
                "DELETE FROM conversations WHERE id = ?1 "
                "AND NOT EXISTS (SELECT 1 FROM exchanges WHERE conversation = ?1)",
                touched,
            )

    def vote(self, exchange: str, voter: Person, vote: int) -> None:
        """A vote of 0 takes the voter's back."""
        with self._db.transaction() as db:
            db.execute("DELETE FROM votes WHERE exchange = ? AND voter = ?", (exchange, voter.id))
            sql = "INSERT INTO votes SELECT id, ?1, ?2 FROM exchanges WHERE id = ?3 AND ?2"
            db.execute(sql, (voter.id, vote, exchange))

    def voted(self) -> list[tuple[Exchange, int, int]]:
        """Each exchange with votes, oldest first, and its counts of helpful and not helpful."""
        rows = self._db.rows(
            "SELECT question, repos, ref, result, id, 0, sum(vote > 0), sum(vote < 0) "
            "FROM exchanges JOIN votes ON exchange = id GROUP BY number ORDER BY number"
        )
        return [(_exchange(row[:6]), row[6], row[7]) for row in rows]

    def _change(self, sql: str, *values: object) -> None:
        with self._db.transaction() as db:
            if not db.execute(sql, values).rowcount:
                raise NotFound(_UNKNOWN)


def _exchange(row: Sequence[Any]) -> Exchange:
    question, repos, ref, result = map(json.loads, row[:4])
    return Exchange(question, repos, ref, result, *row[4:])


def _title(given: str | None, first_question: str, hidden: int) -> str:
    """The title to show. A typed title may describe hidden exchanges, so it hides with them."""
    return " ".join((given if given and not hidden else first_question).split())[:_LONGEST_TITLE]


def _folded(text: str) -> str:
    return text.casefold().encode(errors="replace").decode()  # SQLite refuses a lone surrogate.
