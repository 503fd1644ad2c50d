"""The entry point for answers: chooses the model, and starts the pipeline."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace

from codecite.answer.pipeline import AnswerPipeline, AnswerRequest, Depth
from codecite.answer.prompt import source_budget
from codecite.answer.writer import Writer
from codecite.errors import Unavailable
from codecite.llm.models import LoadedModel, ModelCache, check
from codecite.llm.session import LLMSession, finish
from codecite.llm.spec import choose
from codecite.lookup.search import Searcher
from codecite.records import Answer, Context, Event
from codecite.retrieval.query import Query
from codecite.settings import MIN_BUDGET, Settings
from codecite.store.snapshot import Snapshot


class Answerer:
    """Answers questions, and loads each model only once. Threads may share one."""

    def __init__(self, settings: Settings, searcher: Searcher) -> None:
        self._settings = settings
        self._models = ModelCache(settings)
        self._pipeline = AnswerPipeline(settings, searcher, self._models)

    def stream(
        self,
        query: Query,
        snapshots: Sequence[Snapshot],
        *,
        llm: str | None,
        depth: Depth,
        cancel: threading.Event,
        given: Context | None = None,
    ) -> Iterator[Event]:
        """An answer's events. Bad input raises here, and `cancel` makes the iterator raise."""
        spec = choose(llm, self._settings)
        if spec and not spec.is_small:  # a small model's extract takes the whole context
            fits = source_budget(self._models.room(spec), query.text, query.history)
            query = replace(query, budget=max(MIN_BUDGET, min(query.budget, fits)))
        events = self._pipeline.answer(AnswerRequest(query, snapshots, spec, depth, cancel, given))
        return _after(next(events), events)

    def complete(self, system: str, prompt: str, *, llm: str | None = None) -> str:
        """One plain call, with no sources and no checks."""
        writer = Writer(self._pipeline, self._required(llm), (), threading.Event())
        return writer.complete(system, prompt)

    def converse(
        self,
        system: str,
        question: str,
        tools: Sequence[Callable[..., str]],
        rounds: int,
        *,
        llm: str | None = None,
    ) -> Answer:
        """A plain conversation in which the model may call `tools`, with no sources or checks."""
        from codecite.answer.plain_agent import run_agent

        return run_agent(self._required(llm), system, question, tools, rounds)

    def check(self, llm: str | None = None) -> str:
        """Which model would answer. Downloads nothing, and raises with the fix."""
        return check(choose(llm, self._settings))

    def writer(
        self, snapshots: Sequence[Snapshot], llm: str | None, cancel: threading.Event | None = None
    ) -> Writer | None:
        """The report's writer, or None with no capable model. Raises if the model does not load."""
        spec = choose(llm, self._settings)
        if spec is None or spec.is_small:
            return None
        cancel = cancel or threading.Event()
        model = finish(LLMSession(cancel).load(self._models, spec))
        return None if model.small else Writer(self._pipeline, model, snapshots, cancel)

    def _required(self, llm: str | None) -> LoadedModel:
        spec = choose(llm, self._settings)
        if spec is None:
            raise Unavailable("This needs an LLM: choose one with --llm or CODECITE_LLM")
        return finish(LLMSession(threading.Event()).load(self._models, spec))


def _after(first: Event, rest: Generator[Event, None, None]) -> Iterator[Event]:
    """Yield `first`, then `rest`.

    Unlike with `itertools.chain`, closing this closes `rest`, which stops the model.
    """
    yield first
    yield from rest
