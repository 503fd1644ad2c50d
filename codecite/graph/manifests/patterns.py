"""Maps of patterns with one `*`, as in tsconfig's `paths` and package.json's `exports`."""

from collections.abc import Mapping, Sequence


def substituted(patterns: Mapping[str, Sequence[str]], name: str) -> list[str]:
    """The targets of an exact match, or else of the pattern with the longest prefix."""
    if name in patterns:
        return list(patterns[name])
    for pattern in sorted(patterns, key=lambda pattern: (-pattern.find("*"), -len(pattern))):
        prefix, star, suffix = pattern.partition("*")
        if star and name.startswith(prefix) and name[len(prefix) :].endswith(suffix):
            middle = name[len(prefix) : len(name) - len(suffix)]
            return [target.replace("*", middle) for target in patterns[pattern]]
    return []
