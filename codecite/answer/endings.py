"""How an answer ends: with the lists that were asked for, with "not found", or as an extract."""

from collections.abc import Generator, Iterator, Sequence

from codecite import markup
from codecite.answer.builder import AnswerBuilder, marks
from codecite.answer.extract import Extract
from codecite.answer.notes import note_on
from codecite.answer.validator import CitationValidator
from codecite.errors import Unavailable
from codecite.llm.models import LoadedModel
from codecite.llm.session import LLMSession
from codecite.lookup.glossary import translate
from codecite.records import Citation, Context, Event, Finding, Step, Text
from codecite.retrieval.query import Query
from codecite.store.snapshot import Snapshot

_NOTES = 2  # definitions that a small model comments on
_CLOSEST = 3


def asked_lists(findings: Sequence[Finding], builder: AnswerBuilder) -> Iterator[Text]:
    """Below a model's text, only what the question asked for. The model cannot shorten it."""
    asked = {finding.title: finding for finding in findings if not finding.background}
    return _lists(list(asked.values()), builder)


def not_found(
    context: Context, builder: AnswerBuilder, said: CitationValidator | None = None
) -> Iterator[Text]:
    """`said` holds the model's own explanation, if a model looked."""
    t = builder.t
    if said and said.valid:
        yield said.release()
    else:
        yield builder.paragraph(t("The indexed code does not seem to hold the answer."))
        if said and said.held.strip():
            yield builder.write("\n")
            yield said.release()
        yield from _unknown_words(context, builder)
        if context.found and context.spans:
            closest = t.names(map(markup.address, context.spans[:_CLOSEST]))
            yield builder.paragraph(t("The closest code: {names}.", names=closest))
    if context.near:
        yield builder.paragraph(t("Close names: {names}.", names=t.names(context.near)))
    yield from asked_lists(context.findings, builder)


def extract(
    query: Query,
    context: Context,
    snapshots: Sequence[Snapshot],
    builder: AnswerBuilder,
    small: LoadedModel | None,
    session: LLMSession,
) -> Generator[Event, None, bool]:
    """The best code, with a small model's notes. Returns whether the model added anything."""
    t = builder.t
    earlier = [turn.content for turn in query.history if turn.role == "user"][-1:]
    asked = " ".join([query.text, query.hints or translate(query.text), *earlier])
    chosen = Extract(asked, context, snapshots, builder)
    notes = {}
    for entry in chosen.detailed[: _NOTES if small else 0]:
        assert small is not None
        yield Step(f"Asking {small.spec.name} about {entry.name or entry.span.path}")
        try:
            if note := (yield from note_on(entry.span, query.text, small, session)):
                notes[entry] = note
        except Unavailable as error:
            builder.warnings.append(str(error))
            break
    if small and not notes:
        builder.warnings.append(f"{small.spec.name} wrote nothing that the sources support")

    if notes:
        label = t("The code that best matches. Each note is by a very small model: check it.")
    elif context.findings:
        label = t("Extract: computed from the repository. No language model wrote it.")
    elif context.spans:
        label = t("Extract: the code that best matches the question. No language model wrote it.")
    else:
        label = t("There are no sources to show.")
    yield builder.paragraph(f"*{label}*")
    if not context.findings:
        yield from _unknown_words(context, builder)
    yield from _lists(context.findings, builder)
    for entry in chosen.detailed:
        yield chosen.detail(entry)
        if entry in notes:
            lead = t("Model's note:")
            yield builder.paragraph(
                f"*{lead}* {notes[entry]} {marks([builder.number(entry.span)])}"
            )
    yield from chosen.related()
    return bool(notes)


def how_to_choose_a_model(builder: AnswerBuilder) -> Text:
    return builder.paragraph(
        builder.t("For a written answer, run `codecite setup`, or set `--llm` or `CODECITE_LLM`.")
    )


def _unknown_words(context: Context, builder: AnswerBuilder) -> Iterator[Text]:
    if context.unknown:
        names = builder.t.names(context.unknown, len(context.unknown))
        yield builder.paragraph(builder.t("Nowhere in the code: {names}.", names=names))


def _lists(findings: Sequence[Finding], builder: AnswerBuilder) -> Iterator[Text]:
    """Every fact of every list, each with its citations."""
    for finding in findings:
        rows = [f"**{markup.without_marks(finding.title, keep=True)}**\n"]
        cited: list[Citation] = []
        for fact in finding.facts:
            citations = [builder.number(span) for span in fact.spans]
            first, *rest = markup.without_marks(fact.text, keep=True).split("\n")
            rows += [f"- {first} {marks(citations)}".rstrip(), *(f"  {line}" for line in rest)]
            cited += citations
        yield builder.paragraph("\n".join(rows).rstrip("\n"), cited)
