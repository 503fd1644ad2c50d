"""From a question to its context: exact look-ups first, then ranked retrieval."""

from collections.abc import Sequence
from dataclasses import dataclass

from codecite.lookup.analyze import analyze_query
from codecite.lookup.context import Describe
from codecite.records import Context
from codecite.retrieval.analysis import OpenSnapshot, QueryAnalysis
from codecite.retrieval.query import Query
from codecite.retrieval.search import Retriever
from codecite.store.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Searcher:
    retriever: Retriever
    open_snapshot: OpenSnapshot
    describe: Describe

    def search(self, query: Query, snapshots: Sequence[Snapshot]) -> tuple[Context, list[Snapshot]]:
        """The context, and the snapshots that it is from: a link or a tag may name others."""
        analysis = analyze_query(query, list(snapshots), self.open_snapshot, self.describe)
        return self.retriever.retrieve(query, analysis), analysis.snapshots

    def rank(self, query: Query, snapshots: Sequence[Snapshot]) -> Context:
        """Retrieval alone, for a model's searches. No link in them is followed, and no git runs."""
        return self.retriever.retrieve(query, QueryAnalysis(query.text, list(snapshots)))
