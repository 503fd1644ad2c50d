"""Seeded damage to a text, for the fuzzers."""

import random
import re
from collections.abc import Sequence

_PIECE = re.compile(r"\w+|\W")


def spliced(
    seed: str, donors: Sequence[str], odd: Sequence[str], most: int, chance: random.Random
) -> str:
    """`seed` after up to `most` edits, each a cut, an odd piece or a stretch of a donor."""
    pieces = _PIECE.findall(seed)
    for _ in range(chance.randrange(most + 1)):
        at = chance.randrange(len(pieces) + 1)
        donor = _PIECE.findall(chance.choice(donors))
        start = chance.randrange(len(donor))
        put = chance.choice([[], [chance.choice(odd)], donor[start : start + 8]])
        pieces[at : at + chance.randrange(3)] = put
    return "".join(pieces)
