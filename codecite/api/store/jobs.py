"""The queue of slow work. It is a table, so it outlives a restart and every worker sees it."""

import json
import secrets
from dataclasses import dataclass
from typing import Any, Literal

from codecite.api.http_errors import Problem, TooMany, to_json
from codecite.errors import CodeciteError, NotFound, Unavailable
from codecite.records import Progress
from codecite.store.database import Database

Kind = Literal["index", "report"]
Cause = Literal["request", "push", "poll"]
State = Literal["queued", "running", "done", "failed", "cancelled"]
MOST_QUEUED = 1000
_MOST_STARTS = 3  # a job that exhausts memory must not start again for ever
_COLUMNS = "id, kind, cause, repo, state, created_at, task, progress, error"
_UNFINISHED = "state IN ('queued', 'running')"


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    kind: Kind
    cause: Cause
    repo: str | None
    """None while a new source has no name yet."""
    state: State
    created_at: str
    task: dict[str, Any]
    progress: Progress | None
    result: dict[str, Any] | None
    """What `codecite index` or `codecite report` prints with `--json`."""
    error: Problem | None


class Jobs:
    def __init__(self, db: Database, keep_days: float) -> None:
        self._db = db
        self._keep = f"-{keep_days:f} days"

    def add(self, kind: Kind, repo: str | None, task: dict[str, Any], cause: Cause) -> Job:
        """Queue a job, unless the same one is waiting: a burst of pushes needs one refresh."""
        text = json.dumps(task, sort_keys=True)
        with self._db.transaction() as db:
            waiting = db.execute(
                "SELECT kind, task, id FROM jobs WHERE state = 'queued'"
            ).fetchall()
            job_id = next((row[2] for row in waiting if row[:2] == (kind, text)), None)
            if job_id is None:
                if cause == "request" and len(waiting) >= MOST_QUEUED:
                    raise TooMany(f"{MOST_QUEUED} jobs are queued, which is the limit", wait=60)
                job_id = secrets.token_hex(8)
                sql = "INSERT INTO jobs (id, kind, cause, repo, task) VALUES (?, ?, ?, ?, ?)"
                db.execute(sql, (job_id, kind, cause, repo, text))
            elif cause != "poll":
                db.execute("UPDATE jobs SET cause = ? WHERE id = ?", (cause, job_id))
            return self.get(job_id)

    def get(self, job_id: str) -> Job:
        rows = self._db.rows(f"SELECT {_COLUMNS}, result FROM jobs WHERE id = ?", job_id)
        if not rows:
            raise NotFound("Unknown job")
        return _job(rows[0])

    def latest(self, repos: frozenset[str] | None, count: int = 50) -> list[Job]:
        """Unfinished jobs first, then the newest. Results, which can be large, are left out."""
        sql = (
            f"SELECT {_COLUMNS}, NULL FROM jobs "
            "WHERE ? OR repo IN (SELECT value FROM json_each(?)) "
            f"ORDER BY state = 'running' DESC, {_UNFINISHED} DESC, rowid DESC LIMIT ?"
        )
        return list(map(_job, self._db.rows(sql, repos is None, to_json([*(repos or ())]), count)))

    def cancel(self, job_id: str) -> None:
        self._write(f"UPDATE jobs SET state = 'cancelled' WHERE id = ? AND {_UNFINISHED}", job_id)

    def forget(self, repo: str) -> None:
        """Cancel a repository's unfinished jobs, and delete the others with their results."""
        self._write(f"DELETE FROM jobs WHERE repo = ? AND NOT {_UNFINISHED}", repo)
        self._write(f"UPDATE jobs SET state = 'cancelled' WHERE repo = ? AND {_UNFINISHED}", repo)

    def is_running(self, job_id: str) -> bool:
        return bool(self._db.rows("SELECT 1 FROM jobs WHERE id = ? AND state = 'running'", job_id))

    def start_next(self, kind: Kind) -> Job | None:
        """Mark the next unfinished job of a kind as running, and return it.

        Only the holder of this kind's lock calls it. So a job that is already `running` has lost
        its process, and is started again.
        """
        sql = f"SELECT id, starts FROM jobs WHERE kind = ? AND {_UNFINISHED}"
        for job_id, starts in self._db.rows(f"{sql} ORDER BY cause = 'poll', rowid", kind):
            if starts >= _MOST_STARTS:
                self.fail(
                    job_id, Unavailable(f"The job was killed {starts} times. Is memory short?")
                )
            elif self._write(
                "UPDATE jobs SET state = 'running', starts = starts + 1 "
                f"WHERE id = ? AND {_UNFINISHED}",
                job_id,
            ):
                return self.get(job_id)
        return None

    def put_back(self, job_id: str) -> None:
        """Leave a job to the next start of the server."""
        sql = "UPDATE jobs SET state = 'queued', starts = 0 WHERE id = ? AND state = 'running'"
        self._write(sql, job_id)

    def advance(self, job_id: str, progress: Progress) -> None:
        self._write("UPDATE jobs SET progress = ? WHERE id = ?", to_json(progress), job_id)

    def finish(self, job_id: str, repo: str, result: object) -> None:
        self._end(job_id, "state = 'done', repo = ?, result = ?", repo, to_json(result))

    def fail(self, job_id: str, error: CodeciteError) -> None:
        self._end(job_id, "state = 'failed', error = ?", to_json(Problem(error.code, str(error))))

    def _end(self, job_id: str, changes: str, *values: object) -> None:
        self._write(f"UPDATE jobs SET {changes} WHERE id = ? AND {_UNFINISHED}", *values, job_id)
        # Of the polls of one ref, only the last is worth keeping.
        self._write(
            f"DELETE FROM jobs WHERE NOT {_UNFINISHED} AND id != ?1 AND ("
            "created_at < strftime('%Y-%m-%dT%H:%M:%SZ', 'now', ?2) "
            "OR cause = 'poll' AND task = (SELECT task FROM jobs WHERE id = ?1))",
            job_id,
            self._keep,
        )

    def _write(self, sql: str, *values: object) -> bool:
        with self._db.transaction() as db:
            return db.execute(sql, values).rowcount > 0


def _job(row: Any) -> Job:
    job_id, kind, cause, repo, state, created_at, *packed = row
    task, progress, error, result = (text and json.loads(text) for text in packed)
    progress = progress and Progress(**progress)
    error = error and Problem(**error)
    return Job(job_id, kind, cause, repo, state, created_at, task, progress, result, error)
