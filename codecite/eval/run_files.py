"""Another tool's results, one line a question, so that it can be scored like any system."""

import hashlib
from pathlib import Path

from pydantic import Field

from codecite.errors import BadInput
from codecite.eval.rows import read_rows
from codecite.eval.suite import Question, RepoPath, SuiteRecord, parse


class Lines(SuiteRecord):
    path: RepoPath
    start_line: int = Field(ge=1)
    end_line: int = Field(ge=1)


class Given(SuiteRecord):
    id: str = ""
    question: str = ""
    spans: tuple[Lines, ...] = ()
    answer: str | None = None
    """The tool's own answer. Without one, the configured LLM answers from the spans."""
    citations: tuple[Lines, ...] = ()
    abstained: bool = False


class RunFile:
    def __init__(self, path: Path) -> None:
        self._rows: dict[str, Given] = {}
        for row in read_rows(path, []):
            where = f"{path}, line {getattr(row, 'line', 1)}"
            given = parse(Given, row, where)
            key = given.id or given.question
            if not key or key in self._rows:
                raise BadInput(f"{where}: each line needs an `id`, or a `question`, of its own")
            self._rows[key] = given
        self.digest = hashlib.sha256(path.read_bytes()).hexdigest()[:16]

    def find(self, question: Question) -> Given | None:
        return self._rows.get(question.id) or self._rows.get(question.question)
