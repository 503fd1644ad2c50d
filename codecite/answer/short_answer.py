"""What a small model adds to the extract: a sentence or two, from the best few definitions.

Such a model ignores a citation format. So each sentence is cited afterwards, to the best source
that holds its words. The answer ends before the first sentence that has no such source.
"""

import re
from collections.abc import Generator, Sequence
from typing import NamedTuple

from codecite import markup, words
from codecite.answer.excerpt import Relevance, key_lines, line_scores
from codecite.answer.prompt import clipped, escape_prompt, template
from codecite.answer.sentences import Splitter
from codecite.llm.messages import Message, tokens
from codecite.llm.models import LoadedModel
from codecite.llm.session import LLMSession
from codecite.records import Span, Step

# A CPU reads about 60 tokens a second per core, and each takes up to 0.4 MB of memory.
_SOURCE_TOKENS = (450, 300, 200)
_QUESTION_TOKENS = 100
_ANSWER_TOKENS = 64
_MOST_SENTENCES = 2
_LEAST_SUPPORT = 0.5  # the share of a sentence's words that must be in its source
_FILLER = words.stems("code function method class file above answer question use call return")


class CitedSentence(NamedTuple):
    text: str
    source: Span


def short_answer(
    question: str, sources: Sequence[Span], model: LoadedModel, session: LLMSession
) -> Generator[Step, None, list[CitedSentence]]:
    """`sources` come best first. The list is empty when they support nothing that was written."""
    sources = sources[: len(_SOURCE_TOKENS)]
    relevance = Relevance(question, (source.text for source in sources))

    def prompt(room: int) -> list[Message]:
        shown = [
            f"{source.path}\n```\n{_key_lines(source, relevance, min(share, room // 4))}\n```"
            for source, share in zip(sources, _SOURCE_TOKENS, strict=False)
        ]
        # A small model heeds most what it read last.
        code = escape_prompt("\n\n".join(reversed(shown)))
        asked = clipped(escape_prompt(question), _QUESTION_TOKENS)
        return [Message("user", template("short_answer", code=code, question=asked))]

    reply = yield from session.whole(model, prompt, max_tokens=_ANSWER_TOKENS)
    units = Splitter().feed(f"{markup.without_marks(reply.text, keep=False)}\n")
    sentences = (re.sub(r" +\.$", ".", unit.strip()) for unit in units if isinstance(unit, str))
    cited: list[CitedSentence] = []
    for sentence in filter(None, dict.fromkeys(sentences)):
        source = max(sources, key=lambda source: _support(source, sentence, question))
        if not _support(source, sentence, question):
            break  # what follows may lean on this sentence
        cited.append(CitedSentence(markup.prose(sentence), source))
    return cited[:_MOST_SENTENCES]


def _support(source: Span, sentence: str, question: str) -> int:
    """How many of the sentence's words the source has. Those of its name count twice.

    It is 0 unless the sentence is whole, adds to the question, and invents no name or number.
    """
    text = f"{source.path} {source.symbol or ''} {source.text}"
    exact = [
        w for w in words.IDENTIFIER.findall(sentence) if words.looks_like_code(w) or w.isdigit()
    ]
    exact += words.IDENTIFIER.findall(" ".join(re.findall(r"`[^`]*`", sentence)))
    claimed, asked = words.stems(sentence) - _FILLER, words.stems(question)
    found = claimed & words.stems(text)
    is_supported = (
        sentence.endswith((".", "。"))
        and set(words.IDENTIFIER.findall(f"{text} {question}")).issuperset(exact)
        and bool(found - asked)
        and len(found) >= _LEAST_SUPPORT * len(found | (claimed - asked))
    )
    return len(found) + len(found & words.stems(source.symbol or "")) if is_supported else 0


def _key_lines(source: Span, relevance: Relevance, room: int) -> str:
    """The source, or as many of the lines that bear on the question as fit in `room` tokens."""
    lines = [line.strip() for line in source.text.split("\n")]
    text, limit = "\n".join(filter(None, lines)), len(lines)
    scores = line_scores(lines, relevance, source.symbol or "", lambda _: 0)
    while tokens(text) > room and (limit := min(limit * 3 // 4, room // 8)):
        text = "\n".join(lines[i] for i in key_lines(source.text.split("\n"), None, scores, limit))
    return clipped(text, room)
