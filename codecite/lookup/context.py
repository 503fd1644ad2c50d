"""The leads of one question while they are gathered, and the room that is left for them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from codecite.errors import BadInput, Unavailable
from codecite.human_language import is_chinese
from codecite.i18n import Translator
from codecite.records import Fact, Finding, Span
from codecite.retrieval.analysis import OpenSnapshot, QueryAnalysis
from codecite.retrieval.query import SPAN_OVERHEAD, Query
from codecite.store.snapshot import Snapshot

if TYPE_CHECKING:
    from codecite.graph.queries import CodeGraph

Describe = Callable[["CodeGraph", str | None, str], tuple[Finding, ...]]
"""The computed explanation of a target, or of the whole system, in a human language."""

_PINNED_SHARE = 0.7  # of the budget; ranking keeps the rest, for what else the question asks
WINDOW = 44
"""The lines shown of a definition that is too long to show whole."""


class Location(NamedTuple):
    snapshot: Snapshot
    path: str
    start: int
    end: int


class LookupContext:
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
        self._spent = 0
        self._shown: set[tuple[str, int, str, int]] = set()

    def warn(self, message: str) -> None:
        if message not in self.analysis.warnings:
            self.analysis.warnings.append(message)

    @contextmanager
    def attempt(self, failure: str) -> Iterator[None]:
        """A lead that cannot be followed is a warning, since the search may still answer."""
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
        """Add the lines that are not pinned yet. Those `asked` for may take the whole budget."""
        snapshot, path, start, end = place
        if path not in snapshot.files or not (asked or self.query.admits(snapshot.file(path))):
            return
        lines = snapshot.lines(path)
        room = self.query.budget * (1 if asked else _PINNED_SHARE) - self._spent
        file = (snapshot.repo, snapshot.id, path)
        numbers = range(max(start, 1), min(end, len(lines)) + 1)
        runs = groupby(numbers, lambda number: (*file, number) in self._shown)
        for run in [list(run) for shown, run in runs if not shown]:
            cost, fitting = SPAN_OVERHEAD, []
            for number in run:
                if cost + len(lines[number - 1]) + 1 > room:
                    break
                cost += len(lines[number - 1]) + 1
                fitting.append(number)
            if (fitting == run or asked) and any(lines[n - 1].strip() for n in fitting):
                self._append(snapshot, path, fitting[0], fitting[-1])
                self._shown.update((*file, number) for number in fitting)
                self._spent += cost
                room -= cost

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
        lines = snapshot.lines(path)[max(low, 1) - 1 : high]
        if asked and sum(map(len, lines)) + len(lines) > self.query.budget / 2:
            low, high = start, end
        self.pin(Location(snapshot, path, low, high), asked=asked)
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

    def _append(self, snapshot: Snapshot, path: str, start: int, end: int) -> None:
        """Lines that go on from the last span lengthen it."""
        pinned = self.analysis.pinned
        follows = pinned and (snapshot.repo, snapshot.id, path, start - 1) in self._shown
        if follows and (pinned[-1].path, pinned[-1].end_line) == (path, start - 1):
            start = pinned.pop().start_line
        pinned.append(snapshot.span(path, start, end))


def cite(snapshot: Snapshot, path: str, start: int, end: int | None = None) -> tuple[Span, ...]:
    """The lines as a fact's evidence, or none where the snapshot lacks them."""
    if path not in snapshot.files or not 1 <= start <= len(snapshot.lines(path)):
        return ()
    return (snapshot.span(path, start, max(start, end or start)),)
