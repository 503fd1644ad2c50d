"""Fits the spans that a model is shown into its room."""

from collections.abc import Sequence

from codecite.records import Span
from codecite.store.snapshot import Snapshot


def fitted(snapshot: Snapshot, spans: Sequence[Span], room: int) -> tuple[Span, ...]:
    """The start of each span within `room` characters: short ones whole, the rest equally."""
    kept = {}
    for done, span in enumerate(sorted(spans, key=lambda span: len(span.text))):
        share = room // (len(spans) - done)
        if count := f"{span.text}\n".count("\n", 0, share):
            last = span.start_line + count - 1
            kept[span] = snapshot.span(span.path, span.start_line, last, span.symbol)
            room -= len(kept[span].text) + 1
    return tuple(kept[span] for span in spans if span in kept)
