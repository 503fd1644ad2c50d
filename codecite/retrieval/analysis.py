"""What exact look-ups hand to ranking and packing."""

from collections.abc import Callable
from dataclasses import dataclass, field

from codecite.records import Finding, Span
from codecite.store.snapshot import Snapshot

OpenSnapshot = Callable[[str, str | None], Snapshot]
"""A repository (a name or, except on a server, a URL) at a ref, indexed if need be."""


@dataclass
class QueryAnalysis:
    text: str
    """What to rank by: the question less its URLs and frames, with its names corrected."""
    snapshots: list[Snapshot]
    """Where to search. A permalink moves its repository to the commit that it names."""
    hints: str = ""
    """More words to rank by, such as the English for a Chinese term."""
    pinned: list[Span] = field(default_factory=list)
    """These open the context, in this order, as far as the budget goes. Ranking fills the rest."""
    pointed_at: list[Span] = field(default_factory=list)
    """The very lines of a link or a traceback. They are shown even if they take all the budget."""
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
