"""codecite's search as a LlamaIndex retriever."""

import asyncio
from collections.abc import Callable

from llama_index.core.callbacks import CallbackManager
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from codecite.records import Context, Span

_ADDRESS = ("repo", "commit", "path", "start_line", "end_line", "symbol", "url")


class SpanRetriever(BaseRetriever):
    """A node per span, best first. Its score is the reciprocal of its rank."""

    def __init__(self, search: Callable[[str], Context]) -> None:
        super().__init__(callback_manager=CallbackManager())
        self._search = search

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        spans = self._search(query_bundle.query_str).spans
        return [NodeWithScore(node=_node(span), score=1 / n) for n, span in enumerate(spans, 1)]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


def _node(span: Span) -> TextNode:
    return TextNode(
        id_=f"{span.repo}@{span.commit}:{span.path}:{span.start_line}-{span.end_line}",
        text=span.text,
        metadata={key: getattr(span, key) for key in _ADDRESS},
        excluded_embed_metadata_keys=list(_ADDRESS),
        excluded_llm_metadata_keys=["commit", "url"],
    )
