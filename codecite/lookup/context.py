"""Collects what the look-ups of one question produce: findings, warnings and pinned lines.

A pinned span goes into the context ahead of the ranked ones. retrieval/packing.py fits them to the
budget, and drops lines that are pinned twice.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from codecite.errors import BadInput, Unavailable
from codecite.human_language import is_chinese
from codecite.i18n import Translator
from codecite.records import Fact, Finding, Span
from codecite.retrieval.analysis import OpenSnapshot, QueryAnalysis
from codecite.retrieval.query import Query
from codecite.store.snapshot import Snapshot

if TYPE_CHECKING:
    from codecite.graph.queries import CodeGraph

Describe = Callable[["CodeGraph", str | None, str], tuple[Finding, ...]]
"""The computed explanation of a target, or of the whole system, in a human language."""

WINDOW = 44
"""The lines shown of a definition that is too long to show whole."""


class Location(NamedTuple):
    """Lines of a file in a snapshot."""

    snapshot: Snapshot
    path: str
    start: int
    end: int


class LookupContext:
    """The shared state of one question's look-ups. Each adds its results to `analysis`."""

    def __init__(
        self, query: Query, snapshots: list[Snapshot], opener: OpenSnapshot, describe: Describe
    ) -> None:
        self.describe = describe
        self.query = query
        self.analysis = QueryAnalysis(query.text, list(snapshots))
        self.asked = tuple(snapshots)
        """The repositories that the question was put to."""
        self.open_snapshot = opener
        self.chinese = is_chinese(query.text)
        self.t = Translator("zh" if self.chinese else "en")
        self.places: list[Location] = []
        """The lines that the question points at: what it means by "this"."""
        self._last_pinned: Location | None = None

    def warn(self, message: str) -> None:
        if message not in self.analysis.warnings:
            self.analysis.warnings.append(message)

    @contextmanager
    def attempt(self, failure: str) -> Iterator[None]:
        """A look-up that fails becomes a warning, since the search may still answer."""
        try:
            yield
        except (BadInput, Unavailable) as error:
            self.warn(f"{failure}: {error}")

    def graph(self, snapshot: Snapshot) -> "CodeGraph":
        from codecite.graph.queries import CodeGraph

        return CodeGraph(snapshot, lambda ref: self.open_snapshot(snapshot.repo, ref))

    def report(
        self, snapshot: Snapshot, title: str, facts: Iterable[Fact], *, background: bool = False
    ) -> None:
        if len(self.analysis.snapshots) > 1:
            title = f"{snapshot.repo}: {title}"
        if (finding := Finding(title, tuple(facts), background)) not in self.analysis.findings:
            self.analysis.findings.append(finding)

    def add(self, snapshot: Snapshot, findings: Iterable[Finding]) -> None:
        """Report findings, and pin the lines that they cite."""
        for finding in findings:
            self.report(snapshot, finding.title, finding.facts)
            for span in (span for fact in finding.facts for span in fact.spans):
                self.pin(Location(snapshot, span.path, span.start_line, span.end_line))

    def move(self, snapshot: Snapshot, other: Snapshot) -> None:
        """Search `other`, the same repository at another commit, in place of `snapshot`."""
        self.analysis.snapshots = [other if s is snapshot else s for s in self.analysis.snapshots]

    def pin(self, place: Location, *, asked: bool = False) -> None:
        """Have lines open the context, as far as packing finds room for them.

        Lines that the question `asked` for pass its filters, and packing never leaves them out.
        """
        if asked:
            self.analysis.pointed_at += _span_at(place)
        if asked or self._admits(place):
            self._append(place)

    def pin_around(self, place: Location, size: int = WINDOW, *, asked: bool = False) -> None:
        """Pin lines with their definition: all of it, or else its head and what leads to them."""
        snapshot, path, start, end = place
        if path not in snapshot.files:
            return
        around = snapshot.enclosing(path, start, end)
        first, last = (around.start_line, around.end_line) if around else (start - 4, end + 4)
        spare = max(0, size - (end - start + 1))
        low = max(first, min(start - spare * 2 // 3, last - size + 1, start))
        high = min(last, max(end, low + size - 1))
        if asked:
            self.analysis.pointed_at += _span_at(place)
        elif not self._admits(place):
            return
        self._append(Location(snapshot, path, low, high))
        if around and low > around.line:
            self.pin(Location(snapshot, path, first, min(around.line + 2, low - 1)))

    def pin_definition(self, snapshot: Snapshot, path: str, line: int, size: int = WINDOW) -> None:
        """Pin the start of what is defined at `line`, or the code around an assignment."""
        symbols = snapshot.symbols(path) if path in snapshot.files else ()
        if symbol := next((symbol for symbol in symbols if symbol.line == line), None):
            last = min(symbol.end_line, symbol.line + size)
            self.pin(Location(snapshot, path, symbol.start_line, last))
        else:
            self.pin_around(Location(snapshot, path, line, line), size)

    def _admits(self, place: Location) -> bool:
        files = place.snapshot.files
        return place.path in files and self.query.admits(files[place.path])

    def _append(self, place: Location) -> None:
        """Lines that go on from the last pinned ones lengthen their span."""
        last, pinned = self._last_pinned, self.analysis.pinned
        if last and last[:2] == place[:2] and last.end + 1 == place.start:
            place = place._replace(start=last.start)
            pinned.pop()
        for span in _span_at(place):
            if span not in pinned:
                pinned.append(span)
                self._last_pinned = place
                return
        self._last_pinned = None


def _span_at(place: Location) -> list[Span]:
    """The lines, if the file has any of them that is not blank."""
    snapshot, path, start, end = place
    spans = cite(snapshot, path, max(start, 1), end) if end >= max(start, 1) else ()
    return [span for span in spans if span.text.strip()]


def cite(snapshot: Snapshot, path: str, start: int, end: int | None = None) -> tuple[Span, ...]:
    """The lines as a fact's evidence, or none where the snapshot lacks them."""
    if path not in snapshot.files or not 1 <= start <= len(snapshot.lines(path)):
        return ()
    return (snapshot.span(path, start, max(start, end or start)),)
