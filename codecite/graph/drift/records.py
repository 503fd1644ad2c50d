"""The findings that `drift` reports, and the results that it caches for each file."""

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
    """A function annotated to return a tuple of `size`, which only its callers can contradict.

    Its body returns a call or a variable, whose length the syntax does not show.
    """

    line: int
    symbol: str
    size: int


class Unpacking(NamedTuple):
    """A caller's use of a result: `a, b = name()` needs `size` 2, and `result[1]` at least 2."""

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
