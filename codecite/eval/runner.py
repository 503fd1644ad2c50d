"""Runs systems over a suite, a repository at a time, saving each result as it comes."""

import platform
import queue
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from codecite.errors import BadInput, CodeciteError, Unavailable, redact
from codecite.eval.judge import Judge, judge_pairs
from codecite.eval.labels import ground
from codecite.eval.run_case import Case
from codecite.eval.run_files import RunFile
from codecite.eval.runs import CaseResult, RepoState, Run, Setup
from codecite.eval.suite import Question, Suite
from codecite.eval.systems import NEED_AN_LLM, Systems, needs_vectors
from codecite.eval.workspace import SuiteRepository, Workspace
from codecite.facade import cores

T = TypeVar("T")
_VERSIONED = ("codecite", "chromadb", "llama-index-core", "onnxruntime", "sentence-transformers")


@dataclass(frozen=True, slots=True)
class RunPlan:
    suite: Suite
    systems: Mapping[str, RunFile | None]
    budget: int
    llm: str | None
    """None scores retrieval alone, and `none` scores extracts."""
    judge: str | None = None
    jobs: int = 4
    plans: RunFile | None = None
    """Recorded searches, to add to each question."""


class Runner:
    def __init__(self, workspace: Workspace, plan: RunPlan, say: Callable[[str], None]) -> None:
        self._workspace = workspace
        self._plan = plan
        self._say = say
        self._systems = Systems(workspace, plan.budget, plan.plans)

    def run(self, out: Path | None = None, *, resume: bool = False) -> Run:
        """With `resume`, only questions that have no result, or that failed, are asked."""
        self._check()
        runs, setup = self._workspace.runs, self._setup()
        machine = f"{platform.system()} {platform.machine()}, {cores()} cores"
        run = Run.to_resume(runs, out, setup) if resume else None
        run = run or Run.start(runs, out, setup, machine)
        lock = FileLock(run.folder / "run.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise BadInput(f"Another process is writing {run.folder}") from None
        try:
            self._fill(run)
        finally:
            lock.release()
            if not run.record.repos:
                run.discard()
        return run

    def _fill(self, run: Run) -> None:
        record = run.record
        record.finished, record.skipped = False, {}
        record.warnings = list(self._plan.suite.warnings)
        run.drop_torn_line()
        complete = (r for r in run.results() if not (r.error or r.scores.get("judge_failed")))
        done = {(result.system, result.id) for result in complete}
        for name in self._plan.suite.repos:
            if corpus := self._open(run, name):
                self._run_repo(run, corpus, done)
        if not record.repos:
            raise Unavailable(
                f"No repository could be fetched. {' '.join(record.skipped.values())}"
            )
        record.finished = True
        run.save()

    def _check(self) -> None:
        """Fail before the slow work, where every question would fail after it."""
        plan = self._plan
        if plan.judge and (plan.llm is None or plan.judge == "none"):
            raise BadInput("--judge needs an LLM to judge with, and answers to judge")
        if plan.judge and not any(question.answer for question in plan.suite.questions):
            raise BadInput("--judge needs reference answers, and no question has an `answer`")
        if plan.llm in (None, "none") and (named := plan.systems.keys() & NEED_AN_LLM):
            raise BadInput(f"{min(named)} needs an LLM that answers: choose one with --llm")
        for llm in filter(None, (plan.llm, plan.judge)):
            self._workspace.cc.answerer.check(llm)
        for name, file in (*plan.systems.items(), ("--plans", plan.plans)):
            if file and not any(map(file.find, plan.suite.questions)):
                example = plan.suite.questions[0].id
                raise BadInput(f"No line of {name} matches a question. Ids look like {example!r}")
        if plan.plans and not any(map(plan.plans.searches_for, plan.suite.questions)):
            raise BadInput("Each line of --plans needs `searches`, a list of texts")

    def _setup(self) -> Setup:
        plan, settings = self._plan, self._workspace.cc.settings
        versions = {"python": platform.python_version()}
        for package in _VERSIONED:
            with suppress(metadata.PackageNotFoundError):
                versions[package] = metadata.version(package)
        llm_settings = {
            "url": settings.llm_url and redact(settings.llm_url).partition("?")[0],
            "window": settings.llm_window,
            "max_tokens": settings.llm_max_tokens,
        }
        return Setup(
            suite=plan.suite.name,
            labels=plan.suite.labels,
            questions=plan.suite.digest,
            systems={name: file.digest if file else None for name, file in plan.systems.items()},
            budget=plan.budget,
            embedder=settings.embedder,
            llm=plan.llm,
            llm_settings=llm_settings if plan.judge or plan.llm not in (None, "none") else {},
            judge=plan.judge,
            versions=versions,
            plans=plan.plans.digest if plan.plans else None,
        )

    def _open(self, run: Run, name: str) -> SuiteRepository | None:
        pin = self._plan.suite.repos[name]
        self._say(f"{name}: indexing")
        try:
            corpus = self._workspace.open(name, pin, vectors=needs_vectors(self._plan.systems))
        except CodeciteError as error:
            if len(self._plan.suite.repos) == 1 or name in run.record.repos:
                raise
            run.record.skipped[name] = str(error)
            self._say(f"{name}: skipped: {error}")
            return None
        state = RepoState(
            source=corpus.source,
            release=pin.release or None,
            commit=corpus.snapshot.commit,
            files=len(corpus.snapshot.files),
            digest=corpus.digest,
        )
        if run.record.repos.setdefault(name, state).digest != state.digest:
            raise BadInput(f"Cannot resume {run.folder}: the files of {name} have changed")
        return corpus

    def _run_repo(self, run: Run, corpus: SuiteRepository, done: set[tuple[str, str]]) -> None:
        grounded = [ground(q, corpus.snapshot) for q in self._plan.suite.questions_on(corpus.name)]
        run.record.warnings += [problem for _, problems in grounded for problem in problems]
        run.record.warnings += [
            f"{path} is indexed, so searches find the suite itself. List it in .codeciteignore"
            for file in self._plan.suite.files
            if file.is_relative_to(corpus.source)
            and (path := file.relative_to(corpus.source).as_posix()) in corpus.snapshot.files
        ]
        run.save()
        questions = [question for question, _ in grounded]
        setup = run.record.setup
        jobs = self._plan.jobs if setup.judge or setup.llm not in (None, "none") else 1
        for system in self._plan.systems:
            if left := [q for q in questions if (system, q.id) not in done]:
                self._say(f"{corpus.name}: {system}, {len(left)} questions")
                for result in _as_finished(self._retrieve(run, corpus, system, left), jobs):
                    run.add(result)
        if setup.judge and len(self._plan.systems) > 1:
            self._say(f"{corpus.name}: judging in pairs")
            self._judge_pairs(run, setup.judge, corpus, questions)

    def _retrieve(
        self, run: Run, corpus: SuiteRepository, system: str, questions: Sequence[Question]
    ) -> list[Callable[[], CaseResult]]:
        """Search for each question, and return the work that is left on each.

        Searches run one at a time, and warm, so that their times can be compared.
        """
        cases = [Case(self._workspace.cc, run.record.setup, corpus, system, q) for q in questions]
        with self._systems.open(system, self._plan.systems[system], corpus) as opened:
            run.record.repos[corpus.name].index_seconds[system] = opened.index_seconds
            run.save()
            cases[0].retrieve(opened)
            return [partial(case.finish, *case.retrieve(opened)) for case in cases]

    def _judge_pairs(
        self, run: Run, llm: str, corpus: SuiteRepository, questions: Sequence[Question]
    ) -> None:
        results = {(result.system, result.id): result for result in run.results()}
        tasks = [
            partial(
                judge_pairs,
                Judge(self._workspace.cc, llm, corpus.snapshot, question),
                [results[system, question.id] for system in self._plan.systems],
            )
            for question in questions
            if question.answer
        ]
        for changed in _as_finished(tasks, self._plan.jobs):
            for result in changed:
                run.add(result)


def _as_finished(tasks: Sequence[Callable[[], T]], jobs: int) -> Iterator[T]:
    """Run the tasks, `jobs` at a time.

    The threads are daemons, unlike a pool's, so that Ctrl-C does not wait for calls in flight.
    """
    if jobs == 1:
        yield from (task() for task in tasks)
        return
    waiting = list(reversed(tasks))
    outcomes: queue.SimpleQueue[T | Exception] = queue.SimpleQueue()

    def work() -> None:
        while True:
            try:
                task = waiting.pop()
            except IndexError:
                return
            try:
                outcomes.put(task())
            except Exception as error:
                outcomes.put(error)

    for _ in range(jobs):
        threading.Thread(target=work, daemon=True).start()
    try:
        for _ in tasks:
            if isinstance(outcome := outcomes.get(), Exception):
                raise outcome
            yield outcome
    finally:
        waiting.clear()
