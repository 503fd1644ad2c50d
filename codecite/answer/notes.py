"""What a very small model may add to the extract: one sentence on one short source.

Such a model ignores a citation format, so the note is cited by construction, and dropped unless
its source supports it.
"""

import re
from collections.abc import Generator

from codecite import markup, words
from codecite.answer.prompt import clipped, escape_prompt, template
from codecite.answer.sentences import Splitter
from codecite.llm.messages import Message
from codecite.llm.models import LoadedModel
from codecite.llm.session import LLMSession
from codecite.records import Span, Step

_SOURCE_TOKENS = 500
_QUESTION_TOKENS = 100
_NOTE_TOKENS = 48
_LEAST_SUPPORT = 0.75  # the share of a note's own words that must be in its source
_FILLER = words.stems("code function method class file above answer question use call return")


def note_on(
    source: Span, question: str, model: LoadedModel, calls: LLMSession
) -> Generator[Step, None, str | None]:
    def prompt(room: int) -> list[Message]:
        code = clipped(escape_prompt(source.text), min(_SOURCE_TOKENS, room // 2))
        asked = clipped(escape_prompt(question), _QUESTION_TOKENS)
        return [Message("user", template("note", code=code, question=asked))]

    reply = yield from calls.whole(model, prompt, max_tokens=_NOTE_TOKENS)
    first = next(Splitter().feed(f"{reply.text}\n"), None)
    if not isinstance(first, str) or not is_supported(first.strip(), source, question):
        return None
    return markup.prose(markup.without_marks(first, keep=False))


def is_supported(sentence: str, source: Span, question: str) -> bool:
    """Whether it is a whole sentence that adds to the question, in the source's own words."""
    text = f"{source.path} {source.symbol or ''} {source.text}"
    present = set(words.IDENTIFIER.findall(text))
    exact = [
        w for w in words.IDENTIFIER.findall(sentence) if words.looks_like_code(w) or w.isdigit()
    ]
    exact += words.IDENTIFIER.findall(" ".join(re.findall(r"`[^`]*`", sentence)))
    claimed = words.stems(sentence) - words.stems(question) - _FILLER
    return (
        sentence.endswith((".", "。"))
        and present.issuperset(exact)
        and len(claimed) >= 2
        and len(claimed & words.stems(text)) >= _LEAST_SUPPORT * len(claimed)
    )
