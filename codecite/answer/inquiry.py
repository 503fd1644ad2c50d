"""One question, from its context to its answer. Every front end renders these same events."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace

from codecite import markup
from codecite.answer import prompt
from codecite.answer.deep import ONE_PASS, Agent
from codecite.answer.draft import Draft
from codecite.answer.extract import Extract, spans_of, write_findings
from codecite.answer.notes import note_on
from codecite.errors import Unavailable
from codecite.human_language import is_foreign
from codecite.llm.messages import Message
from codecite.llm.models import LoadedModel, ModelCache, is_small
from codecite.llm.spec import ModelSpec
from codecite.lookup.glossary import translate
from codecite.lookup.links import unlinked
from codecite.records import MODEL_FAILED, Context, Event, Sources, Status, Step
from codecite.retrieval.query import Query
from codecite.settings import Settings
from codecite.store.snapshot import Snapshot

Retrieve = Callable[[Query], Context]
OpenSnapshot = Callable[[str, str | None], Snapshot]
_TRANSLATION_TOKENS = 300
_NOTES = 2
_CLOSEST = 3


class Inquiry:
    def __init__(
        self,
        query: Query,
        retrieve: Retrieve,
        open_snapshot: OpenSnapshot,
        draft: Draft,
        settings: Settings,
    ) -> None:
        self._query = query
        self._retrieve = retrieve
        self._open = open_snapshot
        self._draft = draft
        self._settings = settings
        self._context = retrieve(query)
        self._planned: Extract | None = None

    def events(
        self, models: ModelCache, spec: ModelSpec | None, *, deep: bool, may_write: bool
    ) -> Generator[Event, None, None]:
        """`may_write` is false where the answer is bound to be an extract."""
        draft = self._draft
        spans = self._context.spans if self._context.found else ()
        # Numbers are fixed by the first event, so what is known to be cited takes the first ones.
        cited = spans_of(self._context.findings)
        if spans and not may_write:
            self._planned = self._plan_extract()
            cited += self._planned.spans
        for span in cited:
            draft.ledger.number(span)
        yield Sources(tuple(dict.fromkeys(map(draft.ledger.number, spans))))
        model = None
        may_find_more = spec and not is_small(spec.model) and (deep or is_foreign(self._query.text))
        if spec and (self._context.found or may_find_more):
            try:
                model = yield from draft.calls.load(models, spec)
                if not model.small:
                    yield from self._consult(model, deep)
            except Unavailable as error:
                model = None
                draft.warnings.append(f"{MODEL_FAILED} {error}")
        if deep and not (model and model.has_tools):
            draft.warnings.append(ONE_PASS)
        draft.calls.raise_if_cancelled()

        status: Status
        if draft.checker.released:
            status = "answered"
            yield from write_findings(self._context.findings, draft.ledger)
        elif draft.checker.not_found or not self._context.found:
            status = "not_found"
            model = model if draft.checker.not_found else None
            yield from self._not_found()
        else:
            small = model if model and model.small else None
            noted = yield from self._extract(small, hint=not (spec and spec.chosen))
            status, model = ("answered", small) if noted else ("extract", None)
        yield draft.answer(status, model, self._context.warnings)

    def _consult(self, model: LoadedModel, deep: bool) -> Iterator[Event]:
        if is_foreign(self._query.text):
            yield from self._translate(model)
        draft, query, context = self._draft, self._query, self._context
        spans, findings = context.spans if context.found else (), context.findings
        if deep and model.has_tools:
            from codecite.answer.tools import Tools

            tools = Tools(query, draft.snapshots, self._retrieve, self._open)
            agent = Agent(model, tools, draft, self._settings)
            if (yield from agent.explore(query, context)):
                return
            spans = (*agent.spans, *spans)
            findings = (*findings, *agent.findings)
        if spans or findings:
            system = prompt.template("answer")
        elif context.found:
            repos = ", ".join(snapshot.repo for snapshot in draft.snapshots)
            system = prompt.template("no_sources", repos=repos)
        else:
            return

        def messages(room: int) -> list[Message]:
            return prompt.build(
                system, query.text, spans, draft.ledger, room, query.history, findings
            )

        yield from draft.write(model, messages, from_memory=not spans and not findings)

    def _translate(self, model: LoadedModel) -> Iterator[Event]:
        def messages(room: int) -> list[Message]:
            asked = prompt.clipped(prompt.escape_prompt(self._query.text), min(room // 2, 1000))
            return [
                Message("system", prompt.template("translate")),
                Message("user", asked),
            ]

        reply = yield from self._draft.calls.whole(model, messages)
        hints = " ".join(unlinked(reply.text).rpartition("</think>")[2].split())
        self._query = replace(self._query, hints=prompt.clipped(hints, _TRANSLATION_TOKENS))
        yield Step(f"Searching in English: {self._query.hints}")
        self._context, self._planned = self._retrieve(self._query), None
        if not self._context.found and self._query.hints:  # the foreign words may count against it
            self._context = self._retrieve(replace(self._query, text=self._query.hints, hints=""))

    def _plan_extract(self) -> Extract:
        draft, query = self._draft, self._query
        earlier = [turn.content for turn in query.history if turn.role == "user"][-1:]
        asked = " ".join([query.text, query.hints or translate(query.text), *earlier])
        return Extract(asked, self._context, draft.snapshots, draft.ledger, draft.phrases)

    def _extract(self, small: LoadedModel | None, *, hint: bool) -> Generator[Event, None, bool]:
        """Returns whether the small model added anything."""
        draft, query, context = self._draft, self._query, self._context
        extract = self._planned or self._plan_extract()
        notes = {}
        for entry in extract.detailed[: _NOTES if small else 0]:
            assert small is not None
            yield Step(f"Asking {small.spec.name} about {entry.name or entry.span.path}")
            try:
                if note := (yield from note_on(entry.span, query.text, small, draft.calls)):
                    notes[entry] = note
            except Unavailable as error:
                draft.warnings.append(str(error))
                break
        if small and not notes:
            draft.warnings.append(f"{small.spec.name} wrote nothing that the sources support")

        label = draft.phrases.computed if context.findings else draft.phrases.extract
        if not context.spans and not context.findings:
            label = draft.phrases.no_sources
        yield draft.paragraph(f"*{draft.phrases.small_model if notes else label}*")
        if not context.findings:
            yield from self._name(draft.phrases.unknown, context.unknown)
        yield from write_findings(context.findings, draft.ledger)
        for entry in extract.detailed:
            yield extract.detail(entry)
            if entry in notes:
                source = draft.ledger.number(entry.span)
                yield draft.paragraph(f"*{draft.phrases.note}* {notes[entry]} [{source.id}]")
        yield from extract.related()
        if hint:
            yield draft.paragraph(draft.phrases.choose_model)
        return bool(notes)

    def _not_found(self) -> Iterator[Event]:
        draft, context = self._draft, self._context
        yield draft.paragraph(draft.phrases.not_found)
        if draft.checker.not_found and draft.checker.held.strip():
            yield draft.ledger.write(draft.ledger.gap)
            yield draft.checker.release()
        yield from self._name(draft.phrases.unknown, context.unknown)
        yield from self._name(draft.phrases.near, context.near)
        if context.found:
            closest = [markup.address(span) for span in context.spans[:_CLOSEST]]
            yield from self._name(draft.phrases.closest, closest)
        yield from write_findings(context.findings, draft.ledger)

    def _name(self, sentence: str, names: Sequence[str]) -> Iterator[Event]:
        if names:
            listed = self._draft.phrases.comma.join(map(markup.code, names))
            yield self._draft.paragraph(sentence.format(listed))
