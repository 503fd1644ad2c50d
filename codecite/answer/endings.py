"""How an answer ends: with the lists that were asked for, with "not found", or as an extract."""

from collections.abc import Generator, Iterator, Sequence

from codecite import markup
from codecite.answer.builder import AnswerBuilder, marks
from codecite.answer.extract import Extract
from codecite.answer.short_answer import short_answer
from codecite.answer.validator import CitationValidator
from codecite.errors import Unavailable
from codecite.llm.models import LoadedModel
from codecite.llm.session import LLMSession
from codecite.lookup.glossary import translate
from codecite.records import Citation, Context, Event, Finding, Span, Step, Text
from codecite.retrieval.query import Query
from codecite.store.snapshot import Snapshot

_CLOSEST = 3


def asked_lists(findings: Sequence[Finding], builder: AnswerBuilder) -> Iterator[Text]:
    """The computed lists that the question asked for, whole, to go below a model's text."""
    asked = {finding.title: finding for finding in findings if not finding.background}
    return _lists(list(asked.values()), builder)


def not_found(
    context: Context, builder: AnswerBuilder, said: CitationValidator | None = None
) -> Iterator[Text]:
    """Say that nothing was found. `said` holds the model's explanation, if a model looked."""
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
    """The best code, with a small model's note. Returns whether the model added anything."""
    t = builder.t
    earlier = [turn.content for turn in query.history if turn.role == "user"][-1:]
    asked = " ".join([query.text, query.hints or translate(query.text), *earlier])
    chosen = Extract(asked, context, snapshots, builder)
    if context.findings:
        label = t("Extract: computed from the repository. No language model wrote it.")
    elif context.spans:
        label = t("Extract: the code that best matches the question. No language model wrote it.")
    else:
        label = t("There are no sources to show.")
    yield builder.paragraph(f"*{label}*")
    if not context.findings:
        yield from _unknown_words(context, builder)
    yield from _lists(context.findings, builder)
    yield from map(chosen.detail, chosen.detailed)
    yield from chosen.related()
    if not (small and chosen.detailed):
        return False
    sources = [entry.span for entry in chosen.detailed]
    return (yield from _note(query.text, sources, builder, small, session))


def _note(
    question: str,
    sources: Sequence[Span],
    builder: AnswerBuilder,
    model: LoadedModel,
    session: LLMSession,
) -> Generator[Event, None, bool]:
    """Append a small model's sentences. They come last, so the code can be read meanwhile."""
    yield Step(f"Asking {model.spec.name}")
    try:
        sentences = yield from short_answer(question, sources, model, session)
    except Unavailable as error:
        builder.warnings.append(str(error))
        return False
    if not sentences:
        builder.warnings.append(f"{model.spec.name} wrote nothing that the sources support")
        return False
    cited = " ".join(f"{text} {marks([builder.number(source)])}" for text, source in sentences)
    lead = builder.t("Model's note (a small model wrote it: check it):")
    yield builder.paragraph(f"*{lead}* {cited}")
    return True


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
