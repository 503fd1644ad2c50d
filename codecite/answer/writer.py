"""Has a model write the report's pages, with the same tools and checks as an answer."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from codecite.answer import prompt
from codecite.answer.builder import AnswerBuilder
from codecite.answer.consult import Consultation
from codecite.answer.pipeline import AnswerPipeline, AnswerRequest, Depth, finished
from codecite.errors import Unavailable
from codecite.i18n import Translator
from codecite.llm.messages import Message, size
from codecite.llm.models import LoadedModel
from codecite.llm.session import LLMSession, finish
from codecite.records import MODEL_FAILED, Answer, Context, Span
from codecite.retrieval.query import Query
from codecite.settings import MIN_BUDGET
from codecite.store.snapshot import Snapshot

_LANGUAGES = {"en": "English", "zh": "Chinese"}


class Writer:
    """Writes checked prose. Where none comes, the status is `extract` and a warning says why."""

    def __init__(
        self,
        pipeline: AnswerPipeline,
        model: LoadedModel,
        snapshots: Sequence[Snapshot],
        cancel: threading.Event,
    ) -> None:
        self._pipeline = pipeline
        self._model = model
        self._snapshots = snapshots
        self._cancel = cancel
        self.name = model.spec.name
        fitting = prompt.source_budget(model.room, system=prompt.template("write", language=""))
        self.budget = max(MIN_BUDGET, min(pipeline.settings.budget, fitting))
        """The characters of sources that fit."""

    def write(self, instruction: str, sources: Sequence[Span], lang: str) -> Answer:
        """Checked prose on the given sources alone."""
        return self._text(instruction, Context(tuple(sources)), lang, "one_pass")

    def research(self, brief: str, lang: str, seeds: Sequence[Span] = ()) -> Answer:
        """Checked prose on `seeds`, on what a search finds, and on what tools add.

        The search is for the brief's first paragraph, since the rest says only how to write.
        """
        subject = Query(brief.partition("\n\n")[0], self.budget)
        found = self._pipeline.searcher.rank(subject, self._snapshots)
        return self._text(brief, Context((*seeds, *found.spans)), lang, "deep")

    def complete(self, system: str, text: str) -> str:
        """One plain call, with no sources and no checks."""
        session = LLMSession(self._cancel)

        def messages(room: int) -> list[Message]:
            built = [Message("system", system), Message("user", prompt.escape_prompt(text))]
            if size(built) > room:  # a reply to half of the text would pass for a whole one
                raise Unavailable(
                    f"The prompt is too long for {self.name}. Set CODECITE_LLM_WINDOW"
                )
            return built

        return finish(session.whole(self._model, messages)).text

    def _text(self, brief: str, context: Context, lang: str, depth: Depth) -> Answer:
        started, model = time.monotonic(), self._model
        builder, session = AnswerBuilder(Translator(lang)), LLMSession(self._cancel)
        query = Query(brief, self.budget)
        request = AnswerRequest(query, self._snapshots, model.spec, depth, self._cancel)
        consultation = Consultation(model, session, builder, self._snapshots)
        context = replace(context, found=bool(context.spans))
        try:
            language = _LANGUAGES[lang]
            deque(
                self._pipeline.consult(request, context, consultation, "write", language=language),
                0,
            )
        except Unavailable as error:
            builder.warnings.append(f"{MODEL_FAILED} {error}")
        if consultation.validator.released:
            return finished(builder, "answered", model, session, consultation, started)
        return finished(builder, "extract", None, session, consultation, started)
