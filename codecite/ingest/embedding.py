"""Text to vectors: the default model as int8 ONNX, and any other through sentence-transformers."""

import hashlib
import os
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from codecite.errors import Unavailable
from codecite.ingest.minilm import MiniLm, Vectors
from codecite.settings import DEFAULT_EMBEDDER

THROUGH_TORCH = "torch:"
"""Before the default model's name, this runs it through sentence-transformers, as on a GPU."""


class Embedder:
    """Turns texts into unit vectors, and loads its model on first use."""

    def __init__(self, name: str) -> None:
        self.is_default = name in (DEFAULT_EMBEDDER, DEFAULT_EMBEDDER.partition("/")[2])
        self._name = os.path.expanduser(name.removeprefix(THROUGH_TORCH))  # noqa: PTH111
        self.key = f"{DEFAULT_EMBEDDER}:int8" if self.is_default else _key_of(self._name)
        """Vectors may be compared only where their keys are equal."""
        self._loaded: MiniLm | _Torch | None = None
        self._loading = threading.Lock()

    def embed(self, texts: Sequence[str], *, minor: bool = False) -> Vectors:
        """A vector for each card. With `minor` they may be cheaper, in the same space."""
        model = self.load()
        if minor and isinstance(model, MiniLm):
            return normalised(model.static_embeddings(texts))
        return normalised(model.cards(texts))

    def embed_query(self, text: str) -> Vectors:
        return normalised(self.load().query(text))

    def embed_start(self, text: str, tokens: int) -> Vectors:
        """The vector of a text's first `tokens`. Other models than the default use their limit."""
        model = self.load()
        if isinstance(model, MiniLm):
            return normalised(model.query(text, tokens))
        return normalised(model.query(text))

    def load(self) -> "MiniLm | _Torch":
        with self._loading:
            if self._loaded is None:
                self._loaded = MiniLm() if self.is_default else _Torch(self._name)
            return self._loaded


def normalised(vectors: NDArray[np.generic]) -> Vectors:
    floats = vectors.astype(np.float32)
    scaled: Vectors = floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), 1e-9)
    return scaled


def _key_of(name: str) -> str:
    """What identifies a model's vectors. For a folder it covers the files, which may change."""
    folder = Path(name)
    if not (folder.is_absolute() and folder.is_dir()):
        return name
    files = sorted((str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in folder.rglob("*"))
    return f"{folder}:{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"


class _Torch:
    def __init__(self, name: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise Unavailable(
                f"The embedder {name} needs sentence-transformers. "
                'Install the `local` extra: pip install ".[local]" in a clone of codecite'
            ) from None
        try:
            self._model = SentenceTransformer(name)
        except Exception as error:
            raise Unavailable(f"Cannot load the embedder {name}: {error}") from error
        self._busy = threading.Lock()

    def query(self, text: str) -> Vectors:
        with self._busy:
            return np.asarray(self._model.encode_query(text, show_progress_bar=False))

    def cards(self, texts: Sequence[str]) -> Vectors:
        with self._busy:
            return np.asarray(self._model.encode_document(list(texts), show_progress_bar=False))
