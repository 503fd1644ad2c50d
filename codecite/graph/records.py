"""What the graph's queries return. `dataclasses.asdict` of a result is its JSON."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["definition", "import", "call", "read", "write"]
Certainty = Literal["resolved", "possible"]
MatchKind = Literal["skipped", "unparsed", "config", "string", "other", "comment", "document"]
"""Why the graph has no reference for a text match, the likeliest to be a use first: the file is
generated or minified; it has no grammar or could not be parsed; it is configuration; the name is in
quotes; it is a local name, a template or the like; it is in a comment; the file is prose."""
When = Literal["import", "deferred", "typing"]

STATIC_REACH = "This is static reach through the code's references, not measured coverage."
# How two of the warnings begin.
UNKNOWN_NAME = "The code graph defines no"
HAS_MATCHES = "The list may be incomplete: the name is also in files that the graph does not read"


@dataclass(frozen=True, slots=True)
class Definition:
    path: str
    name: str
    """Qualified within its file, such as `Class.method`. Empty for a module."""
    kind: str
    """As in `Symbol`, or `module`, `attribute`, or `test` for one that is known by its title."""
    line: int
    """The line that holds the name."""
    end_line: int
    full_name: str
    """Such as `pkg.mod.Class.method`."""


@dataclass(frozen=True, slots=True)
class Reference:
    path: str
    line: int
    role: Role
    within: str | None
    """The enclosing definition. None at the top of a file."""
    certainty: Certainty
    target: str
    """The full name of what is meant, or the bare name where that is open."""
    text: str
    """The line, stripped."""


@dataclass(frozen=True, slots=True)
class TextMatch:
    """A line that spells a name, and that the graph cannot account for."""

    path: str
    line: int
    kind: MatchKind
    text: str


@dataclass(frozen=True, slots=True)
class References:
    """One page of references: resolved before possible, then by path and line."""

    symbol: str
    candidates: tuple[Definition, ...]
    """The definitions that `symbol` names. With several, the references are those of all."""
    references: tuple[Reference, ...]
    total: int
    next_offset: int | None
    near: tuple[str, ...] = ()
    """Similar names, when nothing has this one."""
    warnings: tuple[str, ...] = ()
    text_matches: tuple[TextMatch, ...] = ()
    """With a limit, only the first few, and only on the first page."""
    total_text_matches: int = 0


@dataclass(frozen=True, slots=True)
class Hop:
    """At `path:line`, `source` leads to `target`."""

    path: str
    line: int
    source: str
    target: str
    certainty: Certainty


@dataclass(frozen=True, slots=True)
class Chain:
    """A shortest route between two symbols. No hops means that the graph shows none."""

    sources: tuple[Definition, ...]
    targets: tuple[Definition, ...]
    chain: tuple[Hop, ...]


@dataclass(frozen=True, slots=True)
class ReachingTest:
    path: str
    name: str
    via: tuple[str, ...]
    """The helpers, fixtures and code between the test and the symbol. Empty for a direct use."""
    line: int
    certainty: Certainty
    route: tuple[Hop, ...]
    """Empty for a test that was itself changed, or that is listed only for its name."""


@dataclass(frozen=True, slots=True)
class ReachingTests:
    """One page of the tests close to a symbol: those that use it first, then by closeness."""

    symbol: str
    candidates: tuple[Definition, ...]
    tests: tuple[ReachingTest, ...]
    total: int
    next_offset: int | None
    near: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    note: str = STATIC_REACH
    distant: int = 0
    """The tests beyond `total`, which reach the symbol only by long or doubtful routes."""
    text_matches: tuple[TextMatch, ...] = ()
    """Mentions in test files that lead to no test, and in code that the graph does not read."""
    total_text_matches: int = 0


@dataclass(frozen=True, slots=True)
class Import:
    """An import of one module by another."""

    path: str
    line: int
    source: str
    """The importing module: a dotted name in Python, else a path."""
    target: str
    target_path: str | None
    """None for a module outside the repository."""
    when: When
    implicit: bool = False
    """The target is a parent package, whose `__init__` runs on the way to the named module."""


@dataclass(frozen=True, slots=True)
class Cycle:
    """A strongly connected group of modules."""

    modules: tuple[str, ...]
    edges: tuple[Import, ...]
    when: When
    """The weakest kind of import that the group needs to be closed."""
    implicit: bool
    """No loop is left without the implicit edges."""
    loop: tuple[Import, ...]
    """A shortest loop, in order."""
    break_at: Import
    """The edge of `loop` whose removal leaves the fewest modules in a cycle."""


@dataclass(frozen=True, slots=True)
class Cycles:
    cycles: tuple[Cycle, ...]
    """Those that run at import time first, and then the smaller first."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Change:
    """A definition that differs. A removed one has the lines that it had in the base."""

    path: str
    name: str
    """Empty for the code of a file outside its definitions."""
    kind: str
    change: Literal["added", "modified", "removed", "renamed"]
    line: int
    end_line: int
    was: str | None = None
    """The `path::name` that a renamed or moved definition had."""


@dataclass(frozen=True, slots=True)
class Impact:
    base: str | None
    head: str | None
    """Either is None where that side is no commit, but a work tree or one side of a patch."""
    files: tuple[str, ...]
    changed: tuple[Change, ...]
    affected: tuple[Reference, ...]
    """The uses of the changed definitions."""
    tests: tuple[ReachingTest, ...]
    """The nearest of the tests to run."""
    total_tests: int
    test_files: tuple[str, ...]
    """The files of all the tests to run."""
    untested: tuple[Change, ...]
    """Changed code that no test reaches."""
    dangling: tuple[Reference, ...]
    """Uses that remain of removed or renamed definitions."""
    new_cycles: tuple[Cycle, ...]
    warnings: tuple[str, ...] = ()
    note: str = STATIC_REACH
    text_matches: tuple[TextMatch, ...] = ()
    """Mentions of the names that are gone, and of changed ones in code that the graph skips."""
    total_text_matches: int = 0


@dataclass(frozen=True, slots=True)
class Link:
    """A reference, seen from the code that makes it."""

    path: str
    line: int
    role: Role
    within: str | None
    certainty: Certainty
    name: str
    """The target's full name, such as `torch.distributed.all_reduce`; else its bare name."""
    target: Definition | None
    """None for a name from outside the repository, or one with no or many candidates."""
    external: bool


@dataclass(frozen=True, slots=True)
class Hierarchy:
    """The direct relatives of a class or a method."""

    bases: tuple[Link, ...]
    subclasses: tuple[Definition, ...]
    overrides: tuple[tuple[Definition, Definition], ...]
    """Pairs of the method, or a method of the class, and the inherited one that it replaces."""
    overridden_by: tuple[Definition, ...]
