"""Which Go types implement which interfaces. No line says so: a type only has the methods."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Method(NamedTuple):
    definition: int
    signature: int
    """A hash, or 0 to match any: a generic method's types depend on how it is used."""


MethodSet = dict[int, Method]
"""By the key of the method's name."""


def with_promoted(
    own: dict[int, MethodSet], embedded: dict[int, list[int]]
) -> dict[int, MethodSet]:
    """Each type's methods, with those of the types that it embeds. The shallowest one wins."""
    whole = dict(own)
    for outer in embedded:
        line, methods = [outer], MethodSet()
        for one in line:
            methods = own.get(one, {}) | methods
            line += (inner for inner in embedded.get(one, ()) if inner not in line)
        whole[outer] = methods
    return whole


def implementations(
    methods: dict[int, MethodSet], interfaces: set[int], is_visible: Callable[[int, int], bool]
) -> Iterator[tuple[int, int]]:
    """Pairs of a type and an interface. `is_visible` takes a method and the one asked for."""
    having: defaultdict[int, list[int]] = defaultdict(list)
    for one in methods.keys() - interfaces:
        for name in methods[one]:
            having[name].append(one)
    for interface in sorted(interfaces):
        wanted = methods.get(interface, {})
        for one in min((having[name] for name in wanted), key=len, default=[]):
            pairs = [(methods[one].get(name), asked) for name, asked in wanted.items()]
            if all(
                given
                and (given.signature == asked.signature or not given.signature * asked.signature)
                for given, asked in pairs
            ) and all(given and is_visible(given[0], asked[0]) for given, asked in pairs):
                yield one, interface
