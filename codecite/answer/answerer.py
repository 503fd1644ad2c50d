"""The door to answering. It keeps the models, so that each is loaded once."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codecite.answer.draft import Draft
from codecite.answer.inquiry import Inquiry, OpenSnapshot, Retrieve
from codecite.answer.phrases import phrases_for
from codecite.answer.prompt import escape_prompt, source_budget
from codecite.answer.writer import Writer
from codecite.errors import Unavailable
from codecite.llm import servers, weights
from codecite.llm.messages import Message, size
from codecite.llm.models import ModelCache, is_small
from codecite.llm.session import LLMSession, finish
from codecite.llm.spec import ModelSpec, choose
from codecite.records import Event
from codecite.retrieval.query import Query
from codecite.settings import MIN_BUDGET, Settings
from codecite.store.snapshot import Snapshot


class Answerer:
    """Threads may share one."""

    def __init__(self, settings: Settings, open_snapshot: OpenSnapshot) -> None:
        self._settings = settings
        self._open = open_snapshot
        self._models = ModelCache(settings)

    def stream(
        self,
        query: Query,
        snapshots: Sequence[Snapshot],
        retrieve: Retrieve,
        *,
        llm: str | None,
        deep: bool,
        cancel: threading.Event,
    ) -> Iterator[Event]:
        """Bad input raises here. Once `cancel` is set, the iterator raises `Cancelled`."""
        spec = choose(llm, self._settings)
        draft = Draft(snapshots, phrases_for(query.text), LLMSession(cancel))
        may_write = spec is not None and _may_be_capable(spec)
        if spec and may_write:
            fits = source_budget(self._models.room(spec), query.text, query.history)
            query = replace(query, budget=max(MIN_BUDGET, min(query.budget, fits)))
        inquiry = Inquiry(query, retrieve, self._open, draft, self._settings)
        return inquiry.events(self._models, spec, deep=deep, may_write=may_write)

    def complete(self, system: str, prompt: str, *, llm: str | None = None) -> str:
        """One plain call, with no sources and no checks."""
        spec = choose(llm, self._settings)
        if spec is None:
            raise Unavailable("This needs an LLM: choose one with --llm or CODECITE_LLM")
        calls = LLMSession(threading.Event())

        def messages(room: int) -> list[Message]:
            built = [Message("system", system), Message("user", escape_prompt(prompt))]
            if size(built) > room:  # a judgement of half of the text would pass for a whole one
                raise Unavailable(
                    f"The prompt is too long for {spec.name}. Set CODECITE_LLM_WINDOW"
                )
            return built

        return finish(calls.whole(finish(calls.load(self._models, spec)), messages)).text

    def check(self, llm: str | None = None) -> str:
        """Which model would answer. Downloads nothing, and raises with the fix."""
        spec = choose(llm, self._settings)
        if spec is None:
            return "none: answers are extracts"
        if spec.provider != "local":
            spec, _ = servers.describe(spec, strict=True)
            return f"{spec.name} at {spec.place}"
        weights.require_runtime()
        if weights.on_disk(spec.model):
            return f"{spec.name}, on disk"
        try:
            return f"{spec.name}, to be downloaded on first use ({weights.offer(spec.model)[1]})"
        except Unavailable as error:
            raise Unavailable(f"{error}. Answers are extracts until --llm names a model") from None

    def writer(
        self, snapshots: Sequence[Snapshot], llm: str | None, cancel: threading.Event | None = None
    ) -> Writer | None:
        """None where there is no capable model. One that was chosen and does not load raises."""
        spec = choose(llm, self._settings)
        if spec is None or is_small(spec.model) or not (spec.chosen or _may_be_capable(spec)):
            return None
        cancel = cancel or threading.Event()
        model = finish(LLMSession(cancel).load(self._models, spec))
        return None if model.small else Writer(model, snapshots, self._settings.budget, cancel)


def _may_be_capable(spec: ModelSpec) -> bool:
    """Where it may not, the context is left whole for the extract."""
    here = spec.provider != "local" or (weights.on_disk(spec.model) and weights.can_run())
    return bool(here) and not is_small(spec.model)
