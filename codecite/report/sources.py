"""The spans that a model is shown, and those that a stored text cites."""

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


def relocated(snapshot: Snapshot, path: str, line: int, text: str) -> Span | None:
    """Where a file now has these very lines, nearest to `line`. None if they changed."""
    lines, wanted = snapshot.lines(path) if path in snapshot.files else [], text.split("\n")
    starts = (
        index + 1
        for index, first in enumerate(lines)
        if first == wanted[0] and lines[index : index + len(wanted)] == wanted
    )
    start = min(starts, key=lambda start: abs(start - line), default=None)
    return snapshot.span(path, start, start + len(wanted) - 1) if start else None
