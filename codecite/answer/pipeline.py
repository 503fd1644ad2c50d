"""One question, from its text to its checked answer. Every front end renders these same events."""

import threading
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from codecite.answer import endings, prompt
from codecite.answer.builder import AnswerBuilder, citation_of
from codecite.answer.consult import Consultation, Limits
from codecite.answer.prompt import Task
from codecite.errors import Unavailable
from codecite.human_language import is_chinese, is_foreign
from codecite.i18n import Translator
from codecite.llm.messages import Message
from codecite.llm.models import LoadedModel, ModelCache
from codecite.llm.session import LLMSession
from codecite.llm.spec import ModelSpec
from codecite.lookup.links import unlinked
from codecite.lookup.results import result_of
from codecite.lookup.search import Searcher
from codecite.records import MODEL_FAILED, Answer, Context, Event, Sources, Status, Step, Usage
from codecite.retrieval.query import Query
from codecite.settings import Settings
from codecite.store.snapshot import Snapshot

Depth = Literal["one_pass", "default", "deep"]

_RESULT_CHARACTERS = 16_000  # of code from one tool call: about 400 lines
_MAP_CHARACTERS = 1800
_LEAST_TOOL_ROOM = 5000  # tokens; the tools' descriptions alone take about 1,000
_TRANSLATION_TOKENS = 300


@dataclass(frozen=True, slots=True)
class AnswerRequest:
    query: Query
    snapshots: Sequence[Snapshot]
    spec: ModelSpec | None
    depth: Depth
    cancel: threading.Event
    given: Context | None = None
    """Takes the place of retrieval."""


@dataclass(frozen=True, slots=True)
class AnswerPipeline:
    settings: Settings
    searcher: Searcher
    models: ModelCache

    def answer(self, request: AnswerRequest) -> Generator[Event, None, None]:
        started, spec = time.monotonic(), request.spec
        builder = AnswerBuilder(Translator("zh" if is_chinese(request.query.text) else "en"))
        session = LLMSession(request.cancel)

        # 1. Retrieve. The ids are negative, since an answer numbers its citations as it is read.
        request, context = self._retrieve(request)
        listed = context.spans if context.found else ()
        yield Sources(tuple(citation_of(span, -n) for n, span in enumerate(listed, 1)))

        # 2. Consult the model, which looks further with its tools.
        # 3. Check: each sentence passes `CitationValidator` on its way into `builder`.
        model = consultation = None
        try:
            if spec and (context.found or not spec.is_small):
                model = yield from session.load(self.models, spec)
            if model and not model.small:
                if is_foreign(request.query.text) and not self.offers_tools(request, model):
                    request = yield from _translated(request, model, session)
                    request, context = self._retrieve(request)
                consultation = Consultation(model, session, builder, request.snapshots)
                yield from self.consult(request, context, consultation, "answer")
        except Unavailable as error:
            model = consultation = None
            builder.warnings.append(f"{MODEL_FAILED} {error}")
        session.raise_if_cancelled()
        if request.depth == "deep" and not (model and self.offers_tools(request, model)):
            builder.warnings.append(
                "--deep needs a model that can call tools, so this answer is from one pass"
            )

        # 4. Finish: with the model's text, with "not found", or with an extract of the code.
        status: Status
        if consultation and consultation.validator.released:
            status = "answered"
            yield from endings.asked_lists([*context.findings, *consultation.findings], builder)
        elif consultation and consultation.validator.not_found:
            status = "not_found"
            yield from endings.not_found(context, builder, consultation.validator)
        elif not context.found:
            status, model = "not_found", None
            yield from endings.not_found(context, builder)
        else:
            small = model if model and model.small else None
            noted = yield from endings.extract(
                request.query, context, request.snapshots, builder, small, session
            )
            if spec is None:
                yield endings.how_to_choose_a_model(builder)
            status, model = ("answered", small) if noted else ("extract", None)
        # A model that wrote the text has judged the match by itself.
        weak = builder.t("The match is weak: this code may not answer the question.")
        builder.warnings[:0] = [w for w in context.warnings if w != weak or status == "extract"]
        yield finished(builder, status, model, session, consultation, started)

    def consult(
        self,
        request: AnswerRequest,
        context: Context,
        consultation: Consultation,
        template: str,
        **values: str,
    ) -> Iterator[Event]:
        """Have the model write by a prompt of `prompts/`, with tools where it can use them."""
        query, snapshots, model = request.query, request.snapshots, consultation.model
        evidence = result_of(context, snapshots)
        short = prompt.template("small_window") if template == "answer" else ""
        system = prompt.template(template, **values)
        task = Task(system, query.text, query.history, short_system=short)
        if self.offers_tools(request, model):
            from codecite.answer.tools import Toolbox
            from codecite.lookup.operations import Operations

            limits = self._limits(request.depth)
            research = f"\n{prompt.template('research', rounds=limits.rounds)}\n"
            system = prompt.template(template, research=research, **values)
            steered = Task(system, query.text, query.history, self._repo_map(snapshots))
            toolbox = Toolbox(Operations(self.searcher, query, snapshots, _RESULT_CHARACTERS).tools)
            yield from consultation.research(steered, task, evidence, toolbox, limits)
        elif evidence.excerpts or evidence.findings:
            yield from consultation.one_pass(task, evidence)
        elif context.found:  # the caller gave no sources, to see what the model knows by itself
            system = prompt.template("no_sources", repos=", ".join(s.repo for s in snapshots))
            yield from consultation.from_memory(Task(system, query.text, query.history))

    def offers_tools(self, request: AnswerRequest, model: LoadedModel) -> bool:
        """Whether the model gets tools. With given sources, it does so only for a deep answer."""
        wanted = request.depth == "deep" or (request.depth == "default" and request.given is None)
        return wanted and model.has_tools and model.room >= _LEAST_TOOL_ROOM

    def _retrieve(self, request: AnswerRequest) -> tuple[AnswerRequest, Context]:
        if request.given is not None:
            return request, request.given
        query = request.query
        context, snapshots = self.searcher.search(query, request.snapshots)
        if query.hints and not context.found:  # the foreign words may count against it
            english = replace(query, text=query.hints, hints="")
            context, snapshots = self.searcher.search(english, snapshots)
        return replace(request, snapshots=snapshots), context

    def _limits(self, depth: Depth) -> Limits:
        settings = self.settings
        rounds, advice = settings.ask_steps, "A deep answer (--deep) looks further"
        if depth == "deep":
            rounds, advice = settings.deep_steps, "CODECITE_DEEP_STEPS raises that"
        return Limits(rounds, settings.deep_tokens, settings.deep_seconds, advice)

    def _repo_map(self, snapshots: Sequence[Snapshot]) -> str:
        from codecite.graph.queries import CodeGraph
        from codecite.repomap.summary import summarize

        def summary(snapshot: Snapshot) -> str:
            graph = CodeGraph(snapshot, lambda ref: self.searcher.open_snapshot(snapshot.repo, ref))
            return f"Repository {snapshot.repo}. {summarize(graph, _MAP_CHARACTERS)}"

        return "\n\n".join(map(summary, snapshots))


def finished(
    builder: AnswerBuilder,
    status: Status,
    model: LoadedModel | None,
    session: LLMSession,
    consultation: Consultation | None,
    started: float,
) -> Answer:
    """The last event: the text and its citations, with the warnings and the costs."""
    usage = Usage(
        prompt_tokens=session.prompt_tokens,
        completion_tokens=session.completion_tokens,
        seconds=round(time.monotonic() - started, 3),
        model_calls=session.calls,
    )
    warnings = list(builder.warnings)
    if consultation:
        checks = consultation.validator
        if checks.held.strip() and not checks.not_found:
            name = consultation.model.spec.name
            warnings.append(f"{name} gave no valid citation, so its text is left out")
        warnings += checks.warnings
        usage = replace(
            usage,
            citations_made=checks.made,
            citations_valid=checks.valid,
            unknown_names=len(checks.unknown),
        )
    return Answer(
        answer=builder.text,
        status=status,
        model=model.spec.name if model else None,
        citations=tuple(citation for _, citation in sorted(builder.cited.items())),
        warnings=tuple(dict.fromkeys(warnings)),
        usage=usage,
    )


def _translated(
    request: AnswerRequest, model: LoadedModel, session: LLMSession
) -> Generator[Step, None, AnswerRequest]:
    """The request with English words to search by. A model with tools needs no such call."""

    def messages(room: int) -> list[Message]:
        asked = prompt.clipped(prompt.escape_prompt(request.query.text), min(room // 2, 1000))
        return [Message("system", prompt.template("translate")), Message("user", asked)]

    reply = yield from session.whole(model, messages)
    hints = prompt.clipped(" ".join(unlinked(reply.text).split()), _TRANSLATION_TOKENS)
    yield Step(f"Searching in English: {hints}")
    return replace(request, query=replace(request.query, hints=hints))
