"""An answer as it is written: its text, its warnings, and its citations in reading order."""

import dataclasses
from collections.abc import Iterable

from codecite.i18n import Translator
from codecite.records import Citation, Span, Text


class AnswerBuilder:
    def __init__(self, t: Translator) -> None:
        self.t = t
        """Translates fixed sentences into the question's language."""
        self.text = ""
        self.cited: dict[int, Citation] = {}
        self.warnings: list[str] = []
        self._numbered: dict[tuple[object, ...], Citation] = {}

    def number(self, span: Span) -> Citation:
        """The next number, or the one that the same lines already have."""
        key = (span.repo, span.commit, span.path, span.start_line, span.end_line, span.text)
        if key not in self._numbered:
            self._numbered[key] = citation_of(span, len(self._numbered) + 1)
        return self._numbered[key]

    def write(self, text: str, citations: Iterable[Citation] = ()) -> Text:
        """Add to the answer, and give the event that says so."""
        new = {citation.id: citation for citation in citations if citation.id not in self.cited}
        self.cited.update(new)
        self.text += text
        return Text(text, tuple(new.values()))

    def paragraph(self, text: str, citations: Iterable[Citation] = ()) -> Text:
        """As `write`, after a blank line."""
        newlines = len(self.text) - len(self.text.rstrip("\n"))
        gap = "\n" * (2 - min(2, newlines)) if self.text else ""
        return self.write(f"{gap}{text}\n", citations)


def citation_of(span: Span, number: int) -> Citation:
    values = {field.name: getattr(span, field.name) for field in dataclasses.fields(Span)}
    return Citation(**values, id=number)


def marks(citations: Iterable[Citation]) -> str:
    return "".join(dict.fromkeys(f"[{citation.id}]" for citation in citations))
