"""What every language's linker shares: values, and a record of what each result was read from.

That record is how a refresh knows which files to link again.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from codecite.graph.facts import Bindings, Imported, Use

P = ParamSpec("P")
T = TypeVar("T")
L = TypeVar("L", bound="Linker")
_NAME = re.compile(r"(?!\d)[\w$][\w$'?!-]*")  # also `empty?`, `foldl'` and `my-bucket`


class Value(NamedTuple):
    kind: str
    path: str = ""
    name: str = ""
    inner: "Value | None" = None


# Kinds of value that a reference can point at.
DEFINITION = "definition"  # `name` in the file `path`; a module's name is empty
EXTERNAL = "external"  # `name` is proven to be from outside the repository
FOREIGN = "foreign"  # `name` seems to be from outside, but a subclass here could stand in
MEMBER = "member"  # any attribute called `name`
GLOBAL = "global"  # any top-level definition called `name`
ANY_FIXTURE = "fixture"  # any pytest fixture called `name`


class Target(NamedTuple):
    value: Value
    certain: bool = True
    virtual: bool = False
    """It was reached through an instance, so an override may be what runs."""
    implied: bool = False
    """The code does not name it, as a call of a class does not name `__init__`."""
    overridable: bool = False
    """It is a standard type's, so only an override or an extension here can be what runs."""


class ModuleEdge(NamedTuple):
    line: int
    when: str
    module: str
    path: str | None
    implicit: bool = False


class Inputs(set["str | Inputs"]):
    """The paths and names that a result was read from, and the inputs of the results it used.

    Those are shared rather than copied, since most results use a few large ones.
    """

    __slots__ = ()
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def flattened(self) -> set[str]:
        found, new = set(self), set(self)
        while new := set().union(*(one for one in new if isinstance(one, Inputs))) - found:
            found |= new
        return {one for one in found if isinstance(one, str)}


class Circular(Exception):
    """A value is defined by way of itself."""

    def __init__(self) -> None:
        self.inputs = Inputs()
        """Of all that led to the circle: each member of it depends on the whole."""


def remembered(method: Callable[Concatenate[L, P], T]) -> Callable[Concatenate[L, P], T]:
    """Cache a result with its inputs.

    Whatever leads to a circle fails as a whole. To cut the circle instead would make the result
    depend on where it was entered, and a refreshed graph would differ from a fresh one.
    """

    @wraps(method)
    def call(self: L, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (method, *args)
        if (known := self.memory.get(key)) is None:
            outer, self.inputs = self.inputs, Inputs()
            self.memory[key] = (Circular, self.inputs)
            try:
                known = self.memory[key] = (method(self, *args, **kwargs), self.inputs)
            except Circular as circle:
                outer.add(self.inputs)
                circle.inputs.add(self.inputs)
                self.memory[key] = (Circular, circle.inputs)
                raise
            except Exception:
                del self.memory[key]
                raise
            finally:
                self.inputs = outer
        result, inputs = known
        self.inputs.add(inputs)
        if result is Circular:
            raise Circular
        return result

    return call


class Linker(ABC):
    def __init__(self, paths: Sequence[str], bindings_of: Callable[[str], Bindings]) -> None:
        self.paths = paths
        self.bindings_of = bindings_of
        self.inputs = Inputs()
        self.memory: dict[Hashable, tuple[Any, Inputs]] = {}

    def link(self, path: str, value: str, use: Use) -> list[Target]:
        """What a use of `value` in the file `path` refers to."""
        try:
            return self.targets(path, value, use)
        except (Circular, RecursionError):
            return self.unproven(value, use)

    def unproven(self, value: str, use: Use) -> list[Target]:
        head, _, word = value.rpartition(" ")
        if use == Use.OVERRIDES or not _NAME.fullmatch(word):
            return []
        return [Target(Value(MEMBER if head else GLOBAL, name=word), certain=False)]

    def bound(self, path: str, name: str) -> list[list[str]]:
        """The ways in which a file binds a qualified name."""
        self.inputs.add(path)
        self.inputs.add(name.rpartition(".")[2])
        return self.bindings_of(path).get(name, [])

    @abstractmethod
    def targets(self, path: str, value: str, use: Use) -> list[Target]: ...

    @abstractmethod
    def module_edges(self, path: str, imported: Imported) -> Iterator[ModuleEdge]: ...


def layout_input(name: str) -> str:
    """The input that changes when a file or folder called `name` comes or goes."""
    return f"/{name}"


def folder_input(folder: str) -> str:
    """The input that changes when a file comes to `folder` or goes from it."""
    return f"{folder}/"


def folders_above(path: str) -> Iterator[str]:
    """From the nearest to the root, which is the empty string."""
    while path:
        path = path.rpartition("/")[0]
        yield path
