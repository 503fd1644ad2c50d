"""What the requests of several routes share. An unknown field is refused, not ignored."""

from typing import Annotated

from fastapi import Path
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator
from pydantic_core import PydanticCustomError

from codecite.settings import MAX_BUDGET, MIN_BUDGET

Name = Annotated[str, StringConstraints(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Prose = Annotated[str, StringConstraints(min_length=1, max_length=100_000)]
Number = Annotated[int, Field(ge=1, le=1_000_000_000)]
RepoInPath = Annotated[str, Path(description="An indexed name.")]


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, given: object) -> object:
        """Name the fields that there are, and take a null as a field that was left out."""
        if not isinstance(given, dict):
            return given
        if unknown := sorted(given.keys() - cls.model_fields.keys()):
            names = {"name": repr(unknown[0][:80]), "known": ", ".join(cls.model_fields)}
            raise PydanticCustomError("unknown", "No field {name}. The fields are {known}", names)
        return {name: value for name, value in given.items() if value is not None}


class InRepo(RequestBody):
    repo: Name | None = None
    """An indexed name. Default: the only repository that the token may see."""
    ref: Name | None = None
    """A branch, tag or commit."""


class InRepos(RequestBody):
    repos: list[Name] = Field(default=[], max_length=100)
    """Indexed names. Default: the only repository that the token may see."""
    ref: Name | None = None
    """A branch, tag or commit."""
    budget: int | None = Field(default=None, ge=MIN_BUDGET, le=MAX_BUDGET)
    """Characters of context."""
    paths: list[Name] = Field(default=[], max_length=100)
    """Only these folders, files or globs."""
    languages: list[Name] = Field(default=[], max_length=100)
    """Only these languages."""
