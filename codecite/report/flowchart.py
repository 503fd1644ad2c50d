"""Flowcharts, written as Mermaid in which no label can act as markup."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Literal

_LONGEST_LABEL = 48
_NOT_PLAIN = re.compile(r"[^\w ./,+-]|(?<![^\W_])_|_(?![^\W_])|(?<=^\d)\.|^[+-]")


@dataclass(frozen=True, slots=True)
class Flowchart:
    nodes: tuple[str, ...]
    """The labels."""
    edges: tuple[tuple[int, int], ...]
    direction: Literal["TD", "LR"] = "TD"
    notes: tuple[str, ...] = ()
    """The text on each edge, if any has one."""

    @classmethod
    def of(
        cls,
        arrows: Iterable[tuple[str, str]],
        direction: Literal["TD", "LR"] = "TD",
        notes: Mapping[tuple[str, str], str] | None = None,
    ) -> "Flowchart | None":
        """The flowchart of some arrows. None for fewer than two, which a sentence says better."""
        pairs = [(start, end) for start, end in dict.fromkeys(arrows) if start != end]
        nodes = tuple(dict.fromkeys(label for pair in pairs for label in pair))
        edges = tuple((nodes.index(start), nodes.index(end)) for start, end in pairs)
        noted = tuple(notes[pair] for pair in pairs) if notes else ()
        return cls(nodes, edges, direction, noted) if len(edges) > 1 else None

    def mermaid(self) -> str:
        lines = [f'n{number}["{escaped(label)}"]' for number, label in enumerate(self.nodes)]
        for (start, end), note in zip(self.edges, chain(self.notes, repeat("")), strict=False):
            text = f'|"{escaped(note)}"|' if note else ""
            lines.append(f"n{start} -->{text} n{end}")
        return "\n    ".join([f"flowchart {self.direction}", *lines])


def escaped(label: str) -> str:
    """A label that Mermaid shows as plain text: its markup characters become entity codes."""
    if len(label) > _LONGEST_LABEL:
        label = "…" + label[-_LONGEST_LABEL:]
    shown = "".join(character if character.isprintable() else "?" for character in label)
    return _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", shown)
