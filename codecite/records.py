"""The values that pass between the parts. Lines count from 1, ends inclusive, as git counts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from codecite.hosts import with_lines


@dataclass(frozen=True, slots=True)
class Symbol:
    """A definition, or a section of a document."""

    path: str
    name: str
    """Qualified within its file, such as `Class.method`."""
    kind: str
    """`class`, `function`, `method`, `type`, `macro`, `variable`, `declaration` or `section`."""
    start_line: int
    """The first line, with decorators and the comment above."""
    end_line: int
    line: int
    """The line that holds the name."""
    signature: str
    doc: str

    @property
    def bare_name(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass(frozen=True, slots=True, kw_only=True)
class Span:
    """A range of lines in one file. `text` is exactly those lines, joined by `\\n`."""

    repo: str
    commit: str | None
    """None for a plain folder, or a repository with no commits."""
    path: str
    start_line: int
    end_line: int
    symbol: str | None
    text: str
    url: str | None
    uncommitted: bool = False
    """The file differs from `commit`."""
    why: Mapping[str, float] | None = field(default=None, compare=False)
    """The parts of the span's score, when a search is asked to explain itself."""

    def part(self, start: int, end: int) -> Self:
        """Some of its lines, by their numbers in the file."""
        lines = self.text.split("\n")[start - self.start_line : end - self.start_line + 1]
        url = self.url and with_lines(self.url, start, end)
        return replace(self, start_line=start, end_line=end, text="\n".join(lines), url=url)

    def joined(self, other: "Span") -> Self:
        """One span of both. `other` is of the same file, and overlaps or touches this one."""
        lines = dict(enumerate(self.text.split("\n"), self.start_line))
        lines.update(enumerate(other.text.split("\n"), other.start_line))
        text = "\n".join(lines[number] for number in sorted(lines))
        symbol = self.symbol if self.symbol == other.symbol else None
        whole = replace(self, start_line=min(lines), text=text, symbol=symbol)
        return whole.part(min(lines), max(lines))


@dataclass(frozen=True, slots=True, kw_only=True)
class Citation(Span):
    """A span that an answer rests on. The answer's text names it as `[id]`."""

    id: int


@dataclass(frozen=True, slots=True)
class Fact:
    """One statement, in Markdown, with the lines that show it."""

    text: str
    spans: tuple[Span, ...] = ()


@dataclass(frozen=True, slots=True)
class Finding:
    """A list that was computed, such as every usage. An answer shows it whole."""

    title: str
    facts: tuple[Fact, ...]
    background: bool = False
    """The question did not ask for it as a list. A model sees it, and its answer leaves it out."""


@dataclass(frozen=True, slots=True)
class Context:
    """The result of a search: the code and the computed lists that an answer is written from."""

    spans: tuple[Span, ...]
    """Best first, within the budget."""
    findings: tuple[Finding, ...] = ()
    warnings: tuple[str, ...] = ()
    vectors: bool = False
    """Whether vectors took part, in every repository."""
    found: bool = True
    """False when the repositories seem not to hold the answer."""
    unknown: tuple[str, ...] = ()
    """Names and words of the question that occur nowhere in the repositories."""
    near: tuple[str, ...] = ()
    """Definitions with names close to the unknown ones."""


@dataclass(frozen=True, slots=True)
class Turn:
    """An earlier message of the conversation."""

    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0
    citations_made: int = 0
    """Citations that the LLM wrote, before they were checked."""
    citations_valid: int = 0
    unknown_names: int = 0
    """Paths and identifiers that the LLM named and the repositories do not hold."""
    model_calls: int = 0


MODEL_FAILED = "No model answered."
"""Opens the warning of an answer that is an extract because the LLM failed."""
CUT_OFF = "The reply was cut off"
"""Opens the warning of an answer whose text is not complete."""

Status = Literal["answered", "extract", "not_found"]


@dataclass(frozen=True, slots=True)
class Answer:
    answer: str
    """Markdown. `[n]` outside code names the citation whose id is n."""
    status: Status
    model: str | None
    citations: tuple[Citation, ...] = ()
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()


@dataclass(frozen=True, slots=True)
class Sources:
    """The event that opens an answer: the first hits. Their ids are negative, and never cited."""

    sources: tuple[Citation, ...]


@dataclass(frozen=True, slots=True)
class Step:
    """An event that says what is being done: a tool call, a download, a retry."""

    message: str


@dataclass(frozen=True, slots=True)
class Text:
    """An event with the next piece of text, already checked, and the citations new in it."""

    text: str
    citations: tuple[Citation, ...] = ()


Event = Sources | Step | Text | Answer
"""A stream ends with one `Answer`, which replaces the `Text` before it."""


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class IndexResult:
    repo: str
    commit: str | None
    files: int
    chunks: int
    parsed: int
    """Files parsed by this run. The others were known by their content."""
    embedded: int
    skipped: tuple[Skipped, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Progress:
    stage: Literal[
        "wait", "fetch", "parse", "searchable", "graph", "embed", "store", "explain", "write"
    ]
    done: int = 0
    total: int = 0


OnProgress = Callable[[Progress], None]


@dataclass(frozen=True, slots=True)
class RefInfo:
    """One indexed branch, tag, commit or work tree of a repository."""

    ref: str | None
    """None for the default: the work tree, or the remote's default branch."""
    commit: str | None
    uncommitted: bool
    files: int
    vectors: bool
    indexed_at: str


@dataclass(frozen=True, slots=True)
class DamagedRepo:
    """A repository whose stored files cannot be read. The others are not affected."""

    name: str
    problem: str
    """The cause, and how to mend it."""


@dataclass(frozen=True, slots=True)
class RepoInfo:
    name: str
    source: str
    remote: str | None
    commit: str | None
    refs: tuple[RefInfo, ...]
    """The one that questions use by default comes first."""
