"""Files with one line for each question: another tool's results, and recorded searches."""

import hashlib
from pathlib import Path

from pydantic import Field

from codecite.errors import BadInput
from codecite.eval.rows import read_rows
from codecite.eval.suite import Question, RepoPath, SuiteRecord, parse


class GivenLines(SuiteRecord):
    path: RepoPath
    start_line: int = Field(ge=1)
    end_line: int = Field(ge=1)


class RunFileRow(SuiteRecord):
    id: str = ""
    question: str = ""
    spans: tuple[GivenLines, ...] = ()
    answer: str | None = None
    """The tool's own answer. Without one, the configured LLM answers from the spans."""
    citations: tuple[GivenLines, ...] = ()
    abstained: bool = False
    searches: tuple[str, ...] = ()
    """What a model would search for, in a file that is given as `--plans`."""


class RunFile:
    def __init__(self, path: Path) -> None:
        self._rows: dict[str, RunFileRow] = {}
        for row in read_rows(path, []):
            where = f"{path}, line {getattr(row, 'line', 1)}"
            given = parse(RunFileRow, row, where)
            key = given.id or given.question
            if not key or key in self._rows:
                raise BadInput(f"{where}: each line needs an `id`, or a `question`, of its own")
            self._rows[key] = given
        self.digest = hashlib.sha256(path.read_bytes()).hexdigest()[:16]

    def find(self, question: Question) -> RunFileRow | None:
        return self._rows.get(question.id) or self._rows.get(question.question)

    def searches_for(self, question: Question) -> tuple[str, ...]:
        return given.searches if (given := self.find(question)) else ()
