"""Diagrams, in a subset of Mermaid's flowchart that the web page can also draw."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

_LONGEST_LABEL = 48
_NOT_PLAIN = re.compile(r"[^\w ./,+-]|(?<![^\W_])_|_(?![^\W_])|(?<=^\d)\.|^[+-]")


@dataclass(frozen=True, slots=True)
class Flowchart:
    nodes: tuple[str, ...]
    """The labels."""
    edges: tuple[tuple[int, int], ...]
    direction: Literal["TD", "LR"] = "TD"

    @classmethod
    def of(
        cls, arrows: Iterable[tuple[str, str]], direction: Literal["TD", "LR"] = "TD"
    ) -> "Flowchart | None":
        """None for under two arrows, which a sentence says better."""
        pairs = [(start, end) for start, end in dict.fromkeys(arrows) if start != end]
        nodes = tuple(dict.fromkeys(label for pair in pairs for label in pair))
        edges = tuple((nodes.index(start), nodes.index(end)) for start, end in pairs)
        return cls(nodes, edges, direction) if len(edges) > 1 else None

    def mermaid(self) -> str:
        lines = [f'n{number}["{_escaped(label)}"]' for number, label in enumerate(self.nodes)]
        lines += [f"n{start} --> n{end}" for start, end in self.edges]
        return "\n    ".join([f"flowchart {self.direction}", *lines])


def _escaped(label: str) -> str:
    """Mermaid reads Markdown and HTML in a label, so all that they act on is given by number."""
    if len(label) > _LONGEST_LABEL:
        label = "…" + label[-_LONGEST_LABEL:]
    shown = "".join(character if character.isprintable() else "?" for character in label)
    return _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", shown)
