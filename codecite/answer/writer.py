"""Checked prose on given sources, for the report."""

import threading
from collections.abc import Sequence

from codecite.answer import prompt
from codecite.answer.draft import Draft
from codecite.answer.phrases import CHINESE, ENGLISH
from codecite.errors import Unavailable
from codecite.llm.messages import Message
from codecite.llm.models import LoadedModel
from codecite.llm.session import LLMSession
from codecite.records import MODEL_FAILED, Answer, Span
from codecite.store.snapshot import Snapshot

_LANGUAGES = {"en": "English", "zh": "Chinese"}


class Writer:
    def __init__(
        self,
        model: LoadedModel,
        snapshots: Sequence[Snapshot],
        budget: int,
        cancel: threading.Event,
    ) -> None:
        self._model = model
        self._snapshots = snapshots
        self._cancel = cancel
        self.name = model.spec.name
        self.budget = min(budget, prompt.source_budget(model.room))
        """The characters of sources that fit."""

    def write(self, instruction: str, sources: Sequence[Span], lang: str) -> Answer:
        """Where no valid text comes, the status is `extract` and a warning says why."""
        phrases = CHINESE if lang == "zh" else ENGLISH
        draft = Draft(self._snapshots, phrases, LLMSession(self._cancel))
        system = prompt.template("write", language=_LANGUAGES.get(lang, lang))

        def messages(room: int) -> list[Message]:
            return prompt.build(system, instruction, sources, draft.ledger, room)

        try:
            for _ in draft.write(self._model, messages):
                pass
        except Unavailable as error:
            draft.warnings.append(f"{MODEL_FAILED} {error}")
        if draft.checker.released:
            return draft.answer("answered", self._model)
        return draft.answer("extract", None)
