"""What a suite is made of: pinned repositories, and questions with optional labels."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from codecite.errors import BadInput
from codecite.eval.rows import fields

_NAME_SEPARATORS = r"[\n;,|]"
_NAMES_LINES = re.compile(r'^\s*(?:[^\s:]+:\d|\[\s*["{\]])')  # `a.py:10-20`, or a JSON list


def _plain_path(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")


RepoPath = Annotated[str, AfterValidator(_plain_path)]
Wordings = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], Field(min_length=1)]
"""A key fact. Any one of its wordings states it."""


class SuiteRecord(BaseModel):
    """Something that a person wrote in a file: names in any letter case, blanks for nothing."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _plain(cls, given: Any) -> Any:
        return fields(given) if isinstance(given, dict) else given


E = TypeVar("E", bound=SuiteRecord)


def parse(kind: type[E], given: Any, where: str) -> E:
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(str(part) for part in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "model_type":
            cause = "expected named fields"
        raise BadInput(f"{where}: {f'`{field}`: ' if field else ''}{cause}") from None


class Label(SuiteRecord):
    """A definition or passage that a right answer rests on. A name alone is looked up."""

    path: RepoPath = ""
    name: str = ""
    kind: str = "function"
    start: int = Field(default=0, ge=0)
    end: int = Field(default=0, ge=0)
    first_line: str = Field(default="", repr=False)
    """The text of line `start`. With it, a range is found again after edits above it."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        """Reads `Class.method`, `path.py:Class.method` and `path.py:10-20`."""
        if not isinstance(given, str):
            return given
        text = given.strip().strip("`").removesuffix("()")
        parts = re.fullmatch(r"([^:]*[./][^:]*)::?(.+)", text)
        path, name = parts.groups() if parts else ("", text)
        if lines := re.fullmatch(r"(\d+)(?:[-–](\d+))?", name):
            return {"path": path, "start": lines[1], "end": lines[2] or lines[1]}
        return {"path": path, "name": name}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        ranged = self.path and 1 <= self.start <= self.end
        if not ranged and (self.start or self.end or not self.name):
            raise ValueError("give a name, or a path with lines from `start` to `end`")
        return self


class Question(SuiteRecord):
    question: str = Field(max_length=100_000)
    id: str = ""
    repo: str = ""
    kind: str = ""
    answer: str = ""
    answerable: bool = True
    files: tuple[RepoPath, ...] = ()
    symbols: tuple[Label, ...] = ()
    facts: tuple[Wordings, ...] = ()
    absent: tuple[str, ...] = ()
    """Words that the repository must lack for the question to stay unanswerable."""
    evidence: tuple[Label, ...] = Field(default=(), repr=False)
    """The key lines: the few ranges without which nobody could answer."""

    @field_validator("files", "symbols", "absent", mode="before")
    @classmethod
    def _names(cls, given: Any) -> Any:
        return _as_list(given, _NAME_SEPARATORS)

    @field_validator("evidence", mode="before")
    @classmethod
    def _ranges(cls, given: Any) -> Any:
        """Text that names no lines is a note of the writer's, and is left out."""
        is_note = isinstance(given, str) and not _NAMES_LINES.search(given)
        return [] if is_note else _as_list(given, _NAME_SEPARATORS)

    @field_validator("evidence")
    @classmethod
    def _with_lines(cls, labels: tuple[Label, ...]) -> tuple[Label, ...]:
        if not all(label.start for label in labels):
            raise ValueError("give each range as `path.py:10-20`, or as `path`, `start` and `end`")
        return labels

    @field_validator("facts", mode="before")
    @classmethod
    def _facts(cls, given: Any) -> Any:
        return [
            fact if isinstance(fact, list | tuple) else [fact] for fact in _as_list(given, r"[\n;]")
        ]

    @field_validator("answerable", mode="before")
    @classmethod
    def _trimmed(cls, given: Any) -> Any:
        return given.strip() if isinstance(given, str) else given


def _as_list(given: Any, separators: str) -> Any:
    """A list as it is, or the items in one cell of text."""
    if not isinstance(given, str):
        return given if isinstance(given, list | tuple) else [given]
    if re.fullmatch(r'(?s)\s*\[\s*(["{\[].*)?\]\s*', given):
        return json.loads(given)
    return [item for item in re.split(separators, given) if item.strip()]


class Pin(SuiteRecord):
    """Where a repository comes from."""

    model_config = ConfigDict(extra="forbid")

    git: str = ""
    path: str = ""
    """A folder, or the name of an indexed repository."""
    commit: str = ""
    pypi: str = Field(default="", pattern=r"^[A-Za-z0-9][\w.-]*==[\w.!+-]+$")
    npm: str = Field(default="", pattern=r"^(@[\w-][\w.-]*/)?[\w-][\w.-]*@\d[\w.+-]*$")
    sha256: str = Field(default="", pattern=r"^[0-9a-fA-F]{64}$")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(map(bool, (self.git, self.path, self.pypi, self.npm))) != 1:
            raise ValueError("give exactly one of `git`, `path`, `pypi` and `npm`")
        if self.commit if self.release else self.sha256:
            raise ValueError("`commit` goes with `git` or `path`, and `sha256` with a release")
        return self

    @property
    def release(self) -> str:
        return self.pypi or self.npm

    def relative_to(self, folder: Path) -> Self:
        """This pin, with a path that is written from `folder` made absolute."""
        target = folder / Path(self.path).expanduser()
        found = self.path and target.exists()
        return self.model_copy(update={"path": str(target.resolve())}) if found else self


@dataclass(frozen=True, slots=True)
class Suite:
    name: str
    repos: dict[str, Pin]
    questions: tuple[Question, ...]
    labels: str = ""
    """Who made the labels, such as `model-labelled`."""
    warnings: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    """Those that the questions were read from."""

    @property
    def digest(self) -> str:
        """A hash of the questions and their labels. Key lines count only where there are any, so
        that a suite without them keeps the hash that its stored runs have.
        """
        key_lines = "".join(f"{q.id}{q.evidence!r}" for q in self.questions if q.evidence)
        return hashlib.sha256(f"{self.questions!r}{key_lines}".encode()).hexdigest()[:16]

    def questions_on(self, repo: str) -> list[Question]:
        return [question for question in self.questions if question.repo == repo]
