"""What the guide returns. `dataclasses.asdict` of a result is its JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from codecite.records import Answer, Citation, Span

Level = Literal["function", "class", "module", "system"]
Status = Literal["implemented", "delegated", "mentioned", "absent"]


class PageWriter(Protocol):
    """An LLM whose text is checked like any answer."""

    name: str
    budget: int
    """The characters of sources that fit."""

    def write(self, instruction: str, sources: Sequence[Span], lang: str) -> Answer: ...

    def research(self, brief: str, lang: str, seeds: Sequence[Span] = ()) -> Answer: ...

    def complete(self, system: str, prompt: str) -> str: ...


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    text: str
    """Markdown. `[n]` outside code names the citation whose id is n."""
    inferred: bool
    """An LLM or a rule of thumb says so; the code does not state it."""
    diagram: str | None
    """A Mermaid flowchart."""


@dataclass(frozen=True, slots=True)
class Explanation:
    level: Level
    """A file and a folder are both a `module`."""
    target: str
    """What the request resolved to: `path::name`, a path, or `.` for the system."""
    sections: tuple[Section, ...]
    citations: tuple[Citation, ...]
    markdown: str
    """The whole page, with links in place of `[n]`."""
    model: str | None
    warnings: tuple[str, ...]
    saved: str | None = None
    """The file that holds the page, if it was saved."""


@dataclass(frozen=True, slots=True)
class Feature:
    status: Status
    evidence: tuple[str, ...]
    """A sample of places, each as `path:line`."""


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    evidence: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class EntryPoint:
    path: str
    line: int
    purpose: str


@dataclass(frozen=True, slots=True)
class Training:
    features: dict[str, Feature]
    models: tuple[Model, ...]
    entry_points: tuple[EntryPoint, ...]


@dataclass(frozen=True, slots=True)
class Report:
    files: tuple[str, ...]
    """The absolute paths of the pages, the overview first."""
    training: Training | None
    model: str | None
    warnings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Estimate:
    """What a report would ask of the LLM. With no LLM, all is zero."""

    model: str | None
    calls: int
    cached: int
    """Pages that an earlier run wrote and that still hold, which cost nothing."""
    prompt_tokens: int
    completion_tokens: int
