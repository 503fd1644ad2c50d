"""Chooses among functions of one name: by the number of arguments, and then by their types."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from codecite.graph.polyglot.definitions import ANY_ARGUMENTS
from codecite.graph.polyglot.signatures import OPTIONAL, REPEATED

T = TypeVar("T")
_TOP = ("Object", "object", "Any")
_FARTHEST = 1000  # the distance to the type that all others have as a base


class ArgumentType(NamedTuple):
    types: Sequence[str]
    """Its own type, then those that it can be passed as, the nearest first. Empty if unknown."""
    is_complete: bool = False
    """It fits no type but those."""
    is_standard: bool = False


class ParameterType(NamedTuple):
    type: str
    is_ours: bool
    """The repository defines the type, so no standard one extends it."""
    is_final: bool
    """It takes only what is known to convert to it."""
    is_generic: bool


def takes(parameters: str, arguments: int) -> bool:
    if parameters == ANY_ARGUMENTS:
        return True
    types = parameters.split(",") if parameters else []
    least = sum(not one.endswith((OPTIONAL, REPEATED)) for one in types)
    return least <= arguments and (arguments <= len(types) or REPEATED in parameters)


def types_for(parameters: str, arguments: int) -> list[str]:
    """The type that each argument is passed as. It is empty where an array would do too."""
    types = [one.removesuffix(OPTIONAL) for one in parameters.split(",")][:arguments]
    return ["" if one.endswith(REPEATED) else one for one in types] + [""] * (
        arguments - len(types)
    )


def most_specific(
    candidates: Mapping[T, Sequence[ParameterType]], arguments: Sequence[ArgumentType]
) -> list[T]:
    """Those that the arguments may fit, less those that another is known to fit better."""
    distances = {
        one: list(map(_distance, arguments, parameters)) for one, parameters in candidates.items()
    }
    fitting = [one for one in candidates if -1 not in distances[one]]

    def beats(one: T, other: T) -> bool:
        rows = zip(
            distances[one], distances[other], candidates[one], candidates[other], strict=True
        )
        differing = [(ours, theirs) for ours, theirs, p, q in rows if p.type != q.type]
        return bool(differing) and all(
            ours == 0 or (ours is not None and theirs is not None and ours < theirs)
            for ours, theirs in differing
        )

    return [one for one in fitting if not any(beats(other, one) for other in fitting)]


def _distance(argument: ArgumentType, parameter: ParameterType) -> int | None:
    """0 for the same type, -1 for one that does not fit, and None where that is not known."""
    if not argument.types or not parameter.type:
        return None
    if parameter.type in argument.types:
        return argument.types.index(parameter.type)
    if parameter.type in _TOP:
        return _FARTHEST
    if parameter.is_generic:
        return None
    is_closed = argument.is_complete or parameter.is_final
    return -1 if is_closed or (parameter.is_ours and argument.is_standard) else None
