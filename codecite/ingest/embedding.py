"""Text to vectors: the default model as int8 ONNX, and any other through sentence-transformers."""

import hashlib
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from codecite.errors import Unavailable
from codecite.settings import DEFAULT_EMBEDDER

Vectors = NDArray[np.float32]
THROUGH_TORCH = "torch:"
_ONNX_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_ONNX_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_MAX_TOKENS = 256
_BATCH_TOKENS = 512  # small batches stay in the CPU's cache


class _Model(Protocol):
    def encode(self, texts: Sequence[str], *, query: bool) -> Vectors: ...


class Embedder:
    """Loads its model on first use. Vectors have length 1."""

    def __init__(self, name: str, home: Path) -> None:
        self.name = name
        self.is_onnx = name in (DEFAULT_EMBEDDER, DEFAULT_EMBEDDER.partition("/")[2])
        self.key = f"{DEFAULT_EMBEDDER}:int8" if self.is_onnx else _key_of(name)
        """Vectors may be compared only where their keys are equal."""
        self._home = home
        self._loaded: _Model | None = None
        self._loading = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._model().encode(texts, query=False)

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self._model().encode([text], query=True)[0]
        return vector

    def _model(self) -> _Model:
        with self._loading:
            if self._loaded is None:
                self._loaded = _Onnx() if self.is_onnx else _Torch(self.name)
            return self._loaded


def normalised(vectors: NDArray[np.generic]) -> Vectors:
    floats = vectors.astype(np.float32)
    scaled: Vectors = floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), 1e-9)
    return scaled


def _key_of(name: str) -> str:
    """A folder's model can be retrained in place, so its key covers its files."""
    folder = Path(name.removeprefix(THROUGH_TORCH)).expanduser()
    if not (folder.is_absolute() and folder.is_dir()):
        return name.removeprefix(THROUGH_TORCH)
    files = sorted((str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in folder.rglob("*"))
    return f"{folder}:{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"


class _Onnx:
    def __init__(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        model, tokenizer = map(_download, _ONNX_FILES)
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        # Callers run one batch per core, which is faster than splitting each batch.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def encode(self, texts: Sequence[str], *, query: bool) -> Vectors:
        by_length: dict[int, list[tuple[int, list[int]]]] = {}
        for row, text in enumerate(texts):
            ids = self._tokenizer.encode(text).ids
            by_length.setdefault(len(ids), []).append((row, ids))
        vectors = np.empty((len(texts), 384), np.float32)
        for length, group in by_length.items():
            step = max(_BATCH_TOKENS // length, 1)
            for start in range(0, len(group), step):
                rows, batch = zip(*group[start : start + step], strict=True)
                vectors[list(rows)] = self._run(np.array(batch, np.int64))
        return normalised(vectors)

    def _run(self, ids: NDArray[np.int64]) -> Vectors:
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        pooled: Vectors = self._session.run(None, feed)[0].mean(axis=1)
        return pooled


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
            chosen = os.path.expanduser(name.removeprefix(THROUGH_TORCH))  # noqa: PTH111
            self._model = SentenceTransformer(chosen)
        except Exception as error:
            raise Unavailable(f"Cannot load the embedder {name}: {error}") from error
        self._busy = threading.Lock()

    def encode(self, texts: Sequence[str], *, query: bool) -> Vectors:
        encode = self._model.encode_query if query else self._model.encode_document
        with self._busy:
            return normalised(encode(list(texts), show_progress_bar=False))


def _download(file: str) -> str:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(_ONNX_REPOSITORY, file)
    try:
        return cached if isinstance(cached, str) else hf_hub_download(_ONNX_REPOSITORY, file)
    except Exception as error:
        raise Unavailable(
            f"Cannot download the embedder ({_ONNX_REPOSITORY}, 23 MB) from huggingface.co: "
            f"{str(error).partition(chr(10))[0]} Words and symbols work without it: --no-vectors"
        ) from error
