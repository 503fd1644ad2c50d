"""What an operation returns, and how its code is laid out for a model to read."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from codecite import markup, words
from codecite.records import Context, Finding, Span, Symbol
from codecite.store.snapshot import Snapshot

_WORTH_A_GAP = 8  # lines; fewer are shown again, so that the code around them reads whole
_LONGEST_LINE = 2000  # characters; a longer line is data, not code


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Runs of lines from one file, in order: a definition, or a file's matches for a pattern."""

    spans: tuple[Span, ...]
    within: tuple[Symbol | None, ...]
    """The definition around each span, so that a reader can tell what is left out."""

    @classmethod
    def of(cls, snapshot: Snapshot | None, spans: Iterable[Span]) -> "Excerpt":
        ordered = tuple(sorted(spans, key=lambda span: span.start_line))
        return cls(
            ordered, tuple(_definition_of(snapshot, s) if snapshot else None for s in ordered)
        )

    @property
    def name(self) -> str | None:
        """The definition that all of it lies in."""
        names = {span.symbol for span in self.spans}
        return names.pop() if len(names) == 1 else None

    @property
    def extent(self) -> tuple[int, int]:
        """The first and last line, of the whole definition where it is only part of one."""
        first, last = self.within[0], self.within[-1]
        start, end = self.spans[0].start_line, self.spans[-1].end_line
        if first and first == last:
            return min(start, first.start_line), max(end, first.end_line)
        return start, end

    @property
    def size(self) -> int:
        return sum(len(span.text) + 1 for span in self.spans)

    def without(self, shown: Container[int]) -> "Excerpt | None":
        """Less the long runs of lines in `shown`, or None if it has no other lines."""
        spans, within = [], []
        for span, symbol in zip(self.spans, self.within, strict=True):
            numbers = range(span.start_line, span.end_line + 1)
            runs = [(seen, list(run)) for seen, run in groupby(numbers, shown.__contains__)]
            dropped = {n for seen, run in runs if seen and len(run) >= _WORTH_A_GAP for n in run}
            for is_dropped, run in groupby(numbers, dropped.__contains__):
                kept = list(run)
                part = span.part(kept[0], kept[-1])
                if not is_dropped and part.text.strip() and not all(n in shown for n in kept):
                    spans.append(part)
                    within.append(symbol)
        return Excerpt(tuple(spans), tuple(within)) if spans else None

    def first(self, characters: float) -> "Excerpt":
        """As many of its opening lines as fit, and at least one."""
        spans: list[Span] = []
        for span in self.spans:
            if len(span.text) > characters:
                fitting = span.text.count("\n", 0, max(int(characters), 0))
                if fitting or not spans:
                    spans.append(span.part(span.start_line, span.start_line + max(fitting, 1) - 1))
                break
            spans.append(span)
            characters -= len(span.text) + 1
        return Excerpt(tuple(spans), self.within[: len(spans)])

    def heading(self) -> str:
        span = self.spans[0]
        return _shown(f"{span.repo}: {span.path}" + (f" ({self.name})" if self.name else ""))

    def listing(self) -> str:
        """Each line of code starts with its number, so none can pass for a heading."""
        return "\n".join(self._rows())

    def _rows(self) -> Iterator[str]:
        previous: Symbol | None = None
        for index, (span, symbol) in enumerate(zip(self.spans, self.within, strict=True)):
            is_partial = symbol and (
                span.start_line > symbol.line or span.end_line < symbol.end_line
            )
            if symbol and symbol != previous and is_partial:
                yield _shown(f"-- part of {symbol.name}, lines {symbol.line}-{symbol.end_line}")
            elif index and span.start_line > self.spans[index - 1].end_line + 1:
                yield "--"
            previous = symbol
            for number, line in enumerate(span.text.split("\n"), span.start_line):
                yield f"{number}|{_shown(line)}"


@dataclass(frozen=True, slots=True)
class Observation:
    """Evidence that is not lines of a file: a commit, or a search that found nothing."""

    label: str
    """Markdown that stands in an answer where the observation is cited."""
    text: str


@dataclass(frozen=True, slots=True)
class Result:
    excerpts: tuple[Excerpt, ...] = ()
    observations: tuple[Observation, ...] = ()
    findings: tuple[Finding, ...] = ()
    note: str = ""
    """Plain text that goes last: an outline, or what was left out."""
    code_budget: int | None = None
    """For ranked hits: the characters to show as code. The later hits are only named."""

    @classmethod
    def merged(cls, results: Sequence["Result"]) -> "Result":
        """All of their evidence, in order."""
        return cls(
            tuple(each for result in results for each in result.excerpts),
            tuple(each for result in results for each in result.observations),
            tuple(each for result in results for each in result.findings),
        )


def excerpts_of(spans: Iterable[Span], snapshots: Sequence[Snapshot]) -> list[Excerpt]:
    """One excerpt for each definition: the pieces of one that was cut belong together."""
    excerpts = []
    for _, run in groupby(spans, lambda s: (s.repo, s.commit, s.path, s.symbol or s.start_line)):
        pieces = list(run)
        excerpts.append(Excerpt.of(snapshot_of(pieces[0], snapshots), pieces))
    return excerpts


def snapshot_of(span: Span, snapshots: Sequence[Snapshot]) -> Snapshot | None:
    """The snapshot that has these very lines. A span may be of another commit, or be given."""
    for snapshot in snapshots:
        if snapshot.repo == span.repo and span.path in snapshot.files:
            lines = snapshot.lines(span.path)[span.start_line - 1 : span.end_line]
            if "\n".join(lines) == span.text:
                return snapshot
    return None


def result_of(context: Context, snapshots: Sequence[Snapshot]) -> Result:
    """What a search found, and the names that it lacks. A missing ordinary word says nothing."""
    absent = []
    if names := [name for name in context.unknown if words.looks_like_code(name)]:
        label = f"no match for {', '.join(map(markup.code, names))}"
        absent.append(Observation(label, f"Nowhere in the code: {', '.join(names)}."))
    note = f"Close names: {', '.join(context.near)}." if context.near else ""
    excerpts = tuple(excerpts_of(context.spans, snapshots))
    return Result(excerpts, tuple(absent), context.findings, note)


def outline_of(excerpts: Iterable[Excerpt]) -> str:
    """Where the excerpts are, without their code: one row for each file."""
    by_file: dict[str, list[str]] = {}
    for excerpt in excerpts:
        start, end = excerpt.extent
        entry = f"{excerpt.name or 'lines'} {start}-{end}"
        by_file.setdefault(excerpt.spans[0].path, []).append(entry)
    return "\n".join(
        _shown(f"- {path}: {', '.join(dict.fromkeys(entries))}")
        for path, entries in by_file.items()
    )


def _definition_of(snapshot: Snapshot, span: Span) -> Symbol | None:
    named = (
        symbol
        for symbol in reversed(snapshot.symbols(span.path))
        if symbol.name == span.symbol
        if symbol.start_line <= span.end_line and span.start_line <= symbol.end_line
    )
    return next(named, None)


def _shown(line: str) -> str:
    return markup.visible(line[:_LONGEST_LINE]) + " [line cut]" * (len(line) > _LONGEST_LINE)
