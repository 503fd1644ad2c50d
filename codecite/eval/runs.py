"""A run on disk: a folder with `run.json`, and `results.jsonl`, which grows a line at a time."""

import json
import re
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from codecite.errors import BadInput, NotFound
from codecite.eval.measures import LineRange, Scores
from codecite.eval.suite import Label
from codecite.textfile import write_whole

FORMAT = 1


class Setup(BaseModel):
    """All that must stay the same for a run to be resumed."""

    suite: str
    labels: str
    questions: str
    """A digest of the questions and their labels."""
    systems: dict[str, str | None]
    """With the digest of each run file."""
    budget: int
    embedder: str
    llm: str | None
    """None where only retrieval is scored, and `none` for extracts."""
    llm_settings: dict[str, str | int | None]
    judge: str | None
    versions: dict[str, str]
    plans: str | None = None
    """A digest of the recorded searches, where they are used."""


class RepoState(BaseModel):
    source: str
    release: str | None
    commit: str | None
    files: int
    digest: str
    index_seconds: dict[str, float | None] = {}


class RunRecord(BaseModel):
    format: int = FORMAT
    started: str
    machine: str
    setup: Setup
    finished: bool = False
    repos: dict[str, RepoState] = {}
    skipped: dict[str, str] = {}
    warnings: list[str] = []


class CaseResult(BaseModel):
    """What one system did with one question."""

    system: str
    id: str
    repo: str
    kind: str
    question: str
    reference: str
    evidence: list[tuple[Label, bool]] = []
    """Each labelled symbol and range of key lines, and whether the context covers it."""
    files: list[str] = []
    facts: list[str] = []
    spans: list[LineRange] = []
    answer: str | None = None
    status: str | None = None
    model: str | None = None
    citations: list[LineRange] = []
    invented: list[str] = []
    warnings: list[str] = []
    blind_answer: str = ""
    """The answer as a judge sees it, with each citation as `[path:10-20]`."""
    judge_reply: str | None = None
    versus: dict[str, float] = {}
    """Against each other system, the share of the judge's verdicts that this answer won."""
    error: str | None = None
    scores: Scores = {}


class Run:
    def __init__(self, folder: Path, record: RunRecord) -> None:
        self.folder = folder
        self.record = record
        self._results = folder / "results.jsonl"

    @classmethod
    def start(cls, runs: Path, out: Path | None, setup: Setup, machine: str) -> Self:
        now = datetime.now(UTC)
        name = "-".join(
            [*re.findall(r"\w+", setup.suite[:40]), f"{now:%Y%m%d-%H%M%S}", uuid.uuid4().hex[:4]]
        )
        folder = (out or runs / name).resolve()
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f"{folder} is not an empty folder. Name another, or add --resume")
        folder.mkdir(parents=True, exist_ok=True)
        # Inside the repository, a run's answers would be indexed as evidence for the next run.
        write_whole(folder / ".gitignore", "*\n")
        run = cls(folder, RunRecord(started=now.isoformat(), machine=machine, setup=setup))
        run.save()
        return run

    @classmethod
    def to_resume(cls, runs: Path, out: Path | None, setup: Setup) -> Self | None:
        """The run in `out`, or else the latest with this setup, if there is one."""
        if out is None:
            earlier = (cls.read(file.parent) for file in runs.glob("*/run.json"))
            same = [run for run in earlier if run.record.setup == setup]
            return max(same, key=lambda run: run.record.started, default=None)
        if not (out / "run.json").exists():
            return None
        run = cls.read(out)
        if changed := [name for name, value in setup if getattr(run.record.setup, name) != value]:
            raise BadInput(f"Cannot resume {out}: these have changed: {', '.join(changed)}")
        return run

    @classmethod
    def find(cls, runs: Path, given: str) -> Self:
        for folder in (Path(given).expanduser(), runs / given):
            if (folder / "run.json").is_file():
                return cls.read(folder)
        raise NotFound(f"No run {given!r}. Give a run's folder, or its name in {runs}")

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / "run.json").read_bytes())
            if stored["format"] > FORMAT:
                raise BadInput(f"{folder} is from a newer codecite. Upgrade codecite to read it")
            return cls(folder.resolve(), RunRecord.model_validate(stored))
        except (ValueError, KeyError, TypeError):
            raise BadInput(f"{folder / 'run.json'} is damaged, or is not a run") from None

    def save(self) -> None:
        write_whole(self.folder / "run.json", self.record.model_dump_json(indent=1) + "\n")

    def add(self, result: CaseResult) -> None:
        with self._results.open("a", encoding="utf-8") as file:
            file.write(json.dumps(result.model_dump(mode="json")) + "\n")

    def results(self) -> list[CaseResult]:
        """The latest result of each system on each question. A torn last line does not count."""
        latest = {}
        for number, line in enumerate(self._whole_lines().splitlines(), 1):
            try:
                result = CaseResult.model_validate(json.loads(line))
            except ValueError:
                raise BadInput(f"{self._results}, line {number} is damaged") from None
            latest[result.system, result.id] = result
        return list(latest.values())

    def drop_torn_line(self) -> None:
        """Drop the half of a line that a crash may have left, before more are added."""
        write_whole(self._results, self._whole_lines())

    def discard(self) -> None:
        """Remove a run that never got as far as a question."""
        for name in (".gitignore", "run.json", "run.lock", self._results.name):
            (self.folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()

    def _whole_lines(self) -> bytes:
        data = self._results.read_bytes() if self._results.exists() else b""
        return data[: data.rfind(b"\n") + 1]
