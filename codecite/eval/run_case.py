"""One system on one question: retrieve, answer, judge. A stage that fails scores zero."""

import time
from dataclasses import dataclass

from codecite.errors import Cancelled, CodeciteError, Unavailable, redact
from codecite.eval import judge, measures
from codecite.eval.agent import ask_agent
from codecite.eval.citations import written_alike
from codecite.eval.measures import LineRange
from codecite.eval.runs import CaseResult, Setup
from codecite.eval.suite import Question
from codecite.eval.systems import AGENT, ONE_PASS, OURS, OpenSystem, Retrieved
from codecite.eval.workspace import SuiteRepository
from codecite.facade import Codecite
from codecite.records import MODEL_FAILED, Answer

_NO_ANSWER = Answer("", "not_found", None)


@dataclass(frozen=True, slots=True)
class Case:
    cc: Codecite
    setup: Setup
    corpus: SuiteRepository
    system: str
    question: Question

    def retrieve(self, searcher: OpenSystem) -> tuple[CaseResult, Retrieved]:
        question, snapshot = self.question, self.corpus.snapshot
        result = CaseResult(
            system=self.system,
            id=question.id,
            repo=question.repo,
            kind=question.kind,
            question=question.question,
            reference=question.answer,
            files=list(question.files),
            facts=[" or ".join(fact) for fact in question.facts],
        )
        if self.system == AGENT:  # it makes no search before it answers
            return result, Retrieved(())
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
        if question.evidence and question.answerable:
            offered = shown if retrieved.found else []  # a refused question has no context
            is_shown = measures.key_ranges_shown(question, offered, snapshot)
            result.evidence += zip(question.evidence, is_shown, strict=True)
            result.scores |= measures.score_key_lines(question, offered, snapshot)
            result.scores["spans"] = len(result.spans)
        refused = question.answerable if result.error else not retrieved.found
        result.scores |= measures.score_refusal(question, refused)
        result.scores |= measures.score_abstention(question, not (retrieved.found and shown))
        return result, retrieved

    def finish(self, result: CaseResult, retrieved: Retrieved) -> CaseResult:
        """The part that may call LLMs. Threads may run it for several cases at once."""
        if (llm := self.setup.llm) and not result.error:
            try:
                self._record(result, retrieved.answer or self._answer(result, retrieved, llm))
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

    def _answer(self, result: CaseResult, retrieved: Retrieved, llm: str) -> Answer:
        snapshot, spans = self.corpus.snapshot, None
        if self.system not in (OURS, ONE_PASS, AGENT):
            if not retrieved.found:
                return _NO_ANSWER
            shown = measures.within_budget(retrieved.places, snapshot, self.setup.budget)
            spans = [snapshot.span(*place) for place in shown]
        start = time.perf_counter()
        if self.system == AGENT:
            answer = ask_agent(self.cc, llm, self.corpus, self.question.question)
        else:
            answer = self.cc.ask(
                self.question.question,
                repos=snapshot.repo,
                ref=self.corpus.ref,
                budget=self.setup.budget,
                llm=llm,
                one_pass=self.system == ONE_PASS,
                spans=spans,
            )
        # With this warning the answer is an extract, which must not be scored as the model's work.
        if failure := next((w for w in answer.warnings if w.startswith(MODEL_FAILED)), None):
            raise Unavailable(failure)
        # Our own answer searches for itself; the others' searches were made before.
        searched = 0 if spans is None else result.scores.get("search_ms", 0)
        result.scores["answer_ms"] = searched + 1000 * (time.perf_counter() - start)
        if llm != "none":
            result.scores["model_calls"] = answer.usage.model_calls
            result.scores["prompt_tokens"] = answer.usage.prompt_tokens
            result.scores["completion_tokens"] = answer.usage.completion_tokens
            result.scores["llm_answered"] = float(answer.status == "answered")
        elif spans == []:
            return _NO_ANSWER
        return answer

    def _record(self, result: CaseResult, answer: Answer) -> None:
        snapshot = self.corpus.snapshot
        result.answer, result.status, result.model = answer.answer, answer.status, answer.model
        result.citations = [LineRange(c.path, c.start_line, c.end_line) for c in answer.citations]
        result.warnings = list(answer.warnings)
        if self.setup.judge:
            result.blind_answer = written_alike(answer.answer.strip(), answer.citations, snapshot)
            if answer.status == "not_found" and not self.question.answerable:
                result.blind_answer = result.blind_answer or "The repository does not show this."
        result.scores |= measures.score_answer(self.question, answer, snapshot)
        if result.scores.get("invented_names"):
            result.invented = measures.invented_names(self.question, answer.answer, snapshot)

    def _judge(self, result: CaseResult, llm: str) -> None:
        if not result.blind_answer:
            result.scores |= judge.ZERO
            return
        try:
            result.judge_reply = judge.Judge(
                self.cc, llm, self.corpus.snapshot, self.question
            ).grade(result)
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
