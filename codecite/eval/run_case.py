"""One system on one question: retrieve, answer, judge. A stage that fails scores zero."""

import time
from dataclasses import dataclass

from codecite.errors import Cancelled, CodeciteError, Unavailable, redact
from codecite.eval import judge, measures
from codecite.eval.measures import LineRange
from codecite.eval.runs import Result, Setup
from codecite.eval.suite import Question
from codecite.eval.systems import OURS, Retrieved, Searcher
from codecite.eval.workspace import SuiteRepository
from codecite.facade import Codecite
from codecite.records import MODEL_FAILED, Answer

# With this warning the answer is an extract, which must not be scored as the model's work.
_NO_ANSWER = Answer("", "not_found", None)


@dataclass(frozen=True, slots=True)
class Trial:
    cc: Codecite
    setup: Setup
    corpus: SuiteRepository
    system: str
    question: Question

    def retrieve(self, searcher: Searcher) -> tuple[Result, Retrieved]:
        question, snapshot = self.question, self.corpus.snapshot
        result = Result(
            system=self.system,
            id=question.id,
            repo=question.repo,
            kind=question.kind,
            question=question.question,
            reference=question.answer,
            files=list(question.files),
            facts=[" or ".join(fact) for fact in question.facts],
        )
        start = time.perf_counter()
        try:
            retrieved = searcher.search(question)
        except Exception as error:
            result.error, retrieved = _describe(error), Retrieved(())
        if searcher.timed and not result.error:
            result.scores["search_ms"] = 1000 * (time.perf_counter() - start)
        result.spans = list(retrieved.places)
        shown = measures.within_budget(result.spans, snapshot, self.setup.budget)
        result.evidence = [(label, measures.is_covered(label, shown)) for label in question.symbols]
        result.scores |= measures.score_context(question, result.spans, snapshot, self.setup.budget)
        result.scores |= measures.score_abstention(question, not (retrieved.found and shown))
        return result, retrieved

    def finish(self, result: Result, retrieved: Retrieved) -> Result:
        """The part that may call LLMs. Threads may run it for several trials at once."""
        if self.setup.llm and not result.error:
            try:
                self._record(result, retrieved.answer or self._answer(result, retrieved))
            except Exception as error:
                result.error = _describe(error)
        if result.error:
            if self.setup.llm:
                result.scores |= measures.score_answer(
                    self.question, _NO_ANSWER, self.corpus.snapshot
                )
                result.scores["citations_valid_after"] = 0.0
            if self.setup.llm not in (None, "none"):
                result.scores |= {"citations_valid_before": 0.0, "real_names": 0.0}
            # A failure is never the right refusal, and always leaves the asker without an answer.
            result.scores |= measures.score_abstention(self.question, self.question.answerable)
        result.scores["failed"] = float(bool(result.error))
        if self.setup.judge and self.question.answer:
            self._judge(result, self.setup.judge)
        return result

    def _answer(self, result: Result, retrieved: Retrieved) -> Answer:
        snapshot, spans = self.corpus.snapshot, None
        if self.system != OURS:
            if not retrieved.found:
                return _NO_ANSWER
            shown = measures.within_budget(retrieved.places, snapshot, self.setup.budget)
            spans = [snapshot.span(*place) for place in shown]
        start = time.perf_counter()
        answer = self.cc.ask(
            self.question.question,
            repos=snapshot.repo,
            ref=self.corpus.ref,
            budget=self.setup.budget,
            llm=self.setup.llm,
            spans=spans,
        )
        if failure := next((w for w in answer.warnings if w.startswith(MODEL_FAILED)), None):
            raise Unavailable(failure)
        # Our own answer searches for itself; the others' searches were made before.
        searched = 0 if spans is None else result.scores.get("search_ms", 0)
        result.scores["answer_ms"] = searched + 1000 * (time.perf_counter() - start)
        if self.setup.llm != "none":
            result.scores["prompt_tokens"] = answer.usage.prompt_tokens
            result.scores["completion_tokens"] = answer.usage.completion_tokens
            result.scores["llm_answered"] = float(answer.status == "answered")
        elif spans == []:
            return _NO_ANSWER
        return answer

    def _record(self, result: Result, answer: Answer) -> None:
        snapshot = self.corpus.snapshot
        result.answer, result.status, result.model = answer.answer, answer.status, answer.model
        result.citations = [LineRange(c.path, c.start_line, c.end_line) for c in answer.citations]
        result.warnings = list(answer.warnings)
        result.scores |= measures.score_answer(self.question, answer, snapshot)
        if result.scores.get("invented_names"):
            result.invented = measures.invented_names(self.question, answer.answer, snapshot)

    def _judge(self, result: Result, llm: str) -> None:
        text = (result.answer or "").strip()
        if not text and result.status == "not_found" and not self.question.answerable:
            text = "The repository does not show this."
        if not text:
            result.scores |= judge.ZERO
            return
        try:
            result.judge_reply = judge.ask_judge(self.cc, llm, self.question, text)
        except CodeciteError as error:
            # The judge's fault says nothing about the answer, so it gives no grade.
            result.warnings.append(f"The judge failed: {error}")
            result.scores["judge_failed"] = 1.0
            return
        grades = judge.read_grades(result.judge_reply)
        result.scores |= {
            "judge_failed": 0.0,
            "judge_unparsed": float(grades is None),
            **(grades or {}),
        }


def _describe(error: Exception) -> str:
    if isinstance(error, Cancelled):
        raise error
    return (
        str(error)
        if isinstance(error, CodeciteError)
        else redact(f"{type(error).__name__}: {error}")
    )
