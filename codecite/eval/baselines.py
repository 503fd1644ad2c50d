"""Stock LlamaIndex, put together as its manual shows, as a baseline.

To be fair to it, it gets the same files as codecite, each chunk carries its path, files with no
grammar are split by paragraph, and only new chunks are embedded. Imports are local because they
take seconds, and BM25 alone needs no torch.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from codecite.errors import Unavailable
from codecite.eval.measures import LineRange
from codecite.languages.syntax import grammar
from codecite.languages.table import LANGUAGES, language_of
from codecite.records import OnProgress, Progress
from codecite.settings import DEFAULT_EMBEDDER

Node = Any
_PROSE_TOKENS = 320  # about the 1,500 characters of a code chunk
_INSERT_BATCH = 500


@contextmanager
def _needs_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise Unavailable(
            f"The baselines need {error.name}. "
            'Install the `baselines` extra: pip install ".[baselines]" in a clone of codecite'
        ) from None


def split_code(texts: Mapping[str, str]) -> list[Node]:
    from llama_index.core.node_parser import CodeSplitter, TokenTextSplitter
    from tree_sitter import Parser

    # SentenceSplitter needs NLTK's data, which NLTK refuses to read where uv has installed it.
    prose = TokenTextSplitter(_PROSE_TOKENS, 0, separator="\n\n", backup_separators=["\n", " "])
    splitters = {
        name: CodeSplitter(name, parser=Parser(grammar(name)))
        for name in set(map(language_of, texts))
        if LANGUAGES[name].grammar and not LANGUAGES[name].embedded
    }
    nodes: list[Node] = []
    for path, text in texts.items():
        try:
            chunks = splitters.get(language_of(path), prose).split_text(text)
        except (ValueError, RecursionError):  # CodeSplitter refuses a file that opens badly
            chunks = prose.split_text(text)
        nodes += _located(path, text, chunks)
    return nodes


def place_of(node: Node) -> LineRange:
    return LineRange(node.metadata["file_path"], node.metadata["start"], node.metadata["end"])


def bm25_retriever(nodes: Sequence[Node], depth: int) -> Any:
    with _needs_extra():
        from llama_index.retrievers.bm25 import BM25Retriever

    return BM25Retriever(nodes=list(nodes), similarity_top_k=min(depth, len(nodes)))


def fused(retrievers: Sequence[Any], depth: int) -> Any:
    from llama_index.core.llms import MockLLM
    from llama_index.core.retrievers.fusion_retriever import FUSION_MODES, QueryFusionRetriever

    return QueryFusionRetriever(
        list(retrievers),
        llm=MockLLM(),  # never called with one query, but the default would be OpenAI's
        mode=FUSION_MODES.RECIPROCAL_RANK,
        similarity_top_k=depth,
        num_queries=1,
        use_async=False,
    )


class StockEmbedder:
    """The default model through sentence-transformers, loaded on first use."""

    @cached_property
    def model(self) -> Any:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        with _needs_extra():
            from huggingface_hub.constants import HF_HUB_CACHE
            from llama_index.embeddings.huggingface import HuggingFaceEmbedding
        try:
            return HuggingFaceEmbedding(model_name=DEFAULT_EMBEDDER, cache_folder=HF_HUB_CACHE)
        except OSError as error:
            raise Unavailable(f"Cannot load {DEFAULT_EMBEDDER}: {error}") from error


class DenseIndex:
    """Chunks in Chroma. Only one process may use a folder at a time."""

    def __init__(self, folder: Path, embedder: StockEmbedder) -> None:
        import chromadb
        from chromadb.config import Settings
        from llama_index.core import VectorStoreIndex

        with _needs_extra():
            from llama_index.vector_stores.chroma import ChromaVectorStore

        settings = Settings(anonymized_telemetry=False, _env_file=None)  # type: ignore[call-arg]
        self._client: Any = chromadb.PersistentClient(folder, settings)
        self._collection = self._client.get_or_create_collection(
            "chunks", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
        )
        store = ChromaVectorStore(chroma_collection=self._collection)
        self._index = VectorStoreIndex.from_vector_store(store, embed_model=embedder.model)

    def update(
        self, nodes: Sequence[Node], progress: OnProgress, paths: Sequence[str] = ()
    ) -> None:
        """Make the index, or its part for `paths`, hold these chunks. It resumes if stopped."""
        where: Any = {"file_path": {"$in": list(paths)}} if paths else None
        stored = set(self._collection.get(where=where, include=[])["ids"])
        wanted = {node.node_id: node for node in nodes}
        for ids in _batches(sorted(stored - wanted.keys())):
            self._collection.delete(ids)
        missing = [node for key, node in wanted.items() if key not in stored]
        for number, batch in enumerate(_batches(missing)):
            progress(Progress("embed", number * _INSERT_BATCH, len(missing)))
            self._index.insert_nodes(batch)

    def retriever(self, depth: int) -> Any:
        return self._index.as_retriever(similarity_top_k=depth)

    def close(self) -> None:
        self._client.close()


def _located(path: str, text: str, chunks: Iterable[str]) -> Iterator[Node]:
    """A node for each chunk, with its line numbers, which LlamaIndex's splitters drop."""
    position, line = 0, 1
    for chunk in filter(str.strip, chunks):
        start = text.index(chunk, position)
        end = start + len(chunk)
        first = line + text.count("\n", position, start)
        position, line = end, first + text.count("\n", start, end)
        yield _node(chunk, LineRange(path, first, line))


def _node(text: str, place: LineRange) -> Node:
    from llama_index.core.schema import TextNode

    return TextNode(
        id_=hashlib.sha256(repr((place, text)).encode()).hexdigest()[:32],
        text=text,
        metadata={"file_path": place.path, "start": place.start_line, "end": place.end_line},
        excluded_embed_metadata_keys=["start", "end"],
    )


def _batches(items: list[Any]) -> Iterator[list[Any]]:
    return (items[i : i + _INSERT_BATCH] for i in range(0, len(items), _INSERT_BATCH))
