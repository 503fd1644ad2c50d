"""A page before it has a format: parts, made of rows that each carry their lines."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from codecite.i18n import Translator
from codecite.records import Span
from codecite.report.flowchart import Flowchart
from codecite.report.records import Level


@dataclass(frozen=True, slots=True)
class Row:
    cells: tuple[str, ...]
    """Markdown. A list's row has one cell."""
    spans: tuple[Span, ...] = ()
    depth: int = 0
    about: str | None = None
    """The target that the first cell names. It becomes a link where that has a page."""


def row(*cells: str, at: Iterable[Span] = (), depth: int = 0, about: str | None = None) -> Row:
    return Row(cells, tuple(dict.fromkeys(at)), depth, about)


def some_names(t: Translator, names: Iterable[str], most: int) -> str:
    """The first few names, and an ellipsis for the rest, where an exact count is not known."""
    distinct = list(dict.fromkeys(names))
    return t.names(distinct[:most], most) + (t(", ") + "…") * (len(distinct) > most)


@dataclass(frozen=True, slots=True)
class Prose:
    """An LLM's checked text. `[n]` in it names `cited[n]`."""

    text: str
    cited: Mapping[int, Span]


@dataclass(frozen=True, slots=True)
class Part:
    title: str
    rows: Sequence[Row] = ()
    columns: tuple[str, ...] = ()
    """The headings of a table. With none, the rows are a list."""
    note: str = ""
    most: int = 100
    """Rows past this many are only counted."""
    ordered: bool = False
    inferred: bool = False
    diagram: Flowchart | None = None
    prose: Prose | None = None


@dataclass(slots=True)
class Page:
    level: Level
    target: str
    title: str
    parts: list[Part] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    """What could not be determined."""

    def add(self, part: Part, otherwise: str | None = None) -> None:
        """Add a part that has something to say, or else note what is not known."""
        if part.rows or part.diagram:
            self.parts.append(part)
        elif otherwise:
            self.unknown.append(otherwise)
