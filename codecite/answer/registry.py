"""The numbers by which one answer names lines of code. Nothing else may hand them out."""

import dataclasses
from collections.abc import Iterable

from codecite.records import Citation, Span, Text


class CitationRegistry:
    def __init__(self) -> None:
        self._numbered: dict[tuple[object, ...], Citation] = {}
        self.shown: dict[int, Citation] = {}
        """What the model was shown, and so may cite."""
        self.cited: dict[int, Citation] = {}
        self._written: list[str] = []

    def number(self, span: Span) -> Citation:
        """The same lines always get the same number."""
        key = (span.repo, span.commit, span.path, span.start_line, span.end_line, span.text)
        if key not in self._numbered:
            values = {field.name: getattr(span, field.name) for field in dataclasses.fields(Span)}
            self._numbered[key] = Citation(**values, id=len(self._numbered) + 1)
        return self._numbered[key]

    def show(self, sources: Iterable[Citation]) -> None:
        self.shown.update({source.id: source for source in sources})

    def write(self, text: str, citations: Iterable[Citation] = ()) -> Text:
        """Add to the answer, and give the event that says so."""
        new = {citation.id: citation for citation in citations if citation.id not in self.cited}
        self.cited.update(new)
        self._written.append(text)
        return Text(text, tuple(new.values()))

    @property
    def text(self) -> str:
        return "".join(self._written)

    @property
    def gap(self) -> str:
        """What must be written for a new paragraph to start."""
        text = self.text
        return "\n" * (2 - min(2, len(text) - len(text.rstrip("\n")))) if text else ""


def marks(citations: Iterable[Citation]) -> str:
    return "".join(dict.fromkeys(f"[{citation.id}]" for citation in citations))
