"""What `drift` reports, and what it keeps of each file."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal[
    "return_annotation",
    "parameter_annotation",
    "docstring_parameter",
    "docstring_attribute",
    "docstring_default",
]


@dataclass(frozen=True, slots=True)
class Evidence:
    path: str
    line: int


@dataclass(frozen=True, slots=True)
class Drift:
    path: str
    line: int
    """The line of the claim: the doc's entry, or the signature that has the annotation."""
    symbol: str
    kind: Kind
    message: str
    evidence: tuple[Evidence, ...]
    """The code that contradicts it."""


@dataclass(frozen=True, slots=True)
class DriftReport:
    findings: tuple[Drift, ...]
    """By path and line."""


class Mismatch(NamedTuple):
    line: int
    symbol: str
    kind: Kind
    message: str
    evidence: list[int]


class TupleReturn(NamedTuple):
    """A function that is annotated to return `size` values, though its body does not show it."""

    line: int
    symbol: str
    size: int


class Unpacking(NamedTuple):
    """The result of a call to `name` is unpacked into `size` values, or indexed up to them."""

    name: str
    call_line: int
    line: int
    size: int
    exact: bool


class Scan(NamedTuple):
    """What the checks find in one file, without looking at any other."""

    mismatches: list[Mismatch]
    tuple_returns: list[TupleReturn]
    unpackings: list[Unpacking]
