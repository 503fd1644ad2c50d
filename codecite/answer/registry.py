"""The citation registry: everything that a model was shown, under the number that cites it.

A model never writes an address. It writes `[2:40-44]`, and only the registry can turn that into
lines of a file. These numbers stay inside the prompt: `AnswerBuilder` gives the reader others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from codecite.lookup.results import Excerpt, Observation, snapshot_of
from codecite.records import Span
from codecite.store.snapshot import Snapshot

Source = Excerpt | Observation

_CLOSERS = frozenset({"}", "};", "},", ")", ");", "})", "});", "]", "end"})
_SMALL_GAP = 5  # lines; a model cites two matches of a grep that are this close as one range


class CitationRegistry:
    def __init__(self, snapshots: Sequence[Snapshot]) -> None:
        self.snapshots = snapshots
        self.sources: dict[int, Source] = {}
        self.notes: list[str] = []
        """Other text that the model was given, such as the question. Its names are not invented."""
        self._unread: set[int] = set()

    def add(self, source: Source, *, with_code: bool = True) -> int:
        """Record that the model is shown `source`, and give its number.

        A row of a computed list is not `with_code`: its lines can be cited, but are yet to be read.
        """
        number = len(self.sources) + 1
        self.sources[number] = source
        if not with_code:
            self._unread.add(number)
        return number

    def clear(self) -> None:
        self.sources.clear()
        self._unread.clear()
        self.notes.clear()

    @property
    def spans(self) -> Iterator[Span]:
        for source in self.sources.values():
            yield from source.spans if isinstance(source, Excerpt) else ()

    @property
    def text(self) -> str:
        """All that the model was given."""
        observed = (each.text for each in self.sources.values() if isinstance(each, Observation))
        code = (f"{span.path}\n{span.text}" for span in self.spans)
        return "\n".join([*self.notes, *observed, *code])

    def shown_lines(self, like: Span) -> dict[int, int]:
        """Each line of `like`'s file that was shown, with the number of a source that has it."""
        return {
            line: number
            for number, source in self.sources.items()
            if isinstance(source, Excerpt) and number not in self._unread
            for span in source.spans
            if _file(span) == _file(like)
            for line in range(span.start_line, span.end_line + 1)
        }

    def lines(self, source: Excerpt, start: int, end: int) -> Span | None:
        """Lines of the source's file, if the model saw both ends and most of what is between.

        A function often arrives in pieces, and a model names any one of them for the whole.
        """
        first = source.spans[0]
        for span in (*source.spans, *self.spans):
            if _file(span) == _file(first) and span.start_line <= start <= end <= span.end_line:
                return span.part(start, end)
        shown, snapshot = self.shown_lines(first), snapshot_of(first, self.snapshots)
        if snapshot and end <= len(text := snapshot.lines(first.path)):
            # A model counts on to the bracket that closes what it saw.
            while end > start and end not in shown and text[end - 1].strip() in _CLOSERS:
                end -= 1
        seen = sum(start <= line <= end for line in shown)
        unseen = end - start + 1 - seen
        has_ends = start < end and start in shown and end in shown
        if snapshot and has_ends and unseen <= max(seen, _SMALL_GAP):
            span = snapshot.span(first.path, start, end)
            return replace(span, commit=first.commit)
        return None


def _file(span: Span) -> tuple[str, str | None, str]:
    return span.repo, span.commit, span.path
