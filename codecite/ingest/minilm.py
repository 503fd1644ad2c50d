"""all-MiniLM-L6-v2 as int8 ONNX, which needs no torch.

Running the model is most of the time that indexing takes. So minor cards get a static
embedding: a weighted sum of the model's vectors for single tokens, some fifty times cheaper.
"""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from codecite.errors import Unavailable

Vectors = NDArray[np.float32]
_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_DIMENSIONS = 384
_CLS, _SEP = 101, 102  # the ids of the tokens that BERT puts around a text
_FIRST_WORD = 1996  # tokens from here on are words, commonest first
_QUERY_TOKENS = 254  # the model's limit of 256, less [CLS] and [SEP]
_CARD_TOKENS = 96  # the mean card has about 30; a limit of 30 misses what long functions do
_STATIC_TOKENS = 64
_BATCH_TOKENS = 512  # small batches stay in the CPU's cache


class MiniLm:
    """The default embedding model. It returns raw vectors, which `Embedder` normalises."""

    def __init__(self) -> None:
        from tokenizers import Tokenizer

        model, vocabulary = map(_download, _FILES)
        self._session = _start_loading(model)
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.no_padding()
        self._word_tokens = lru_cache(1 << 16)(
            lambda word: tokenizer.encode(word, add_special_tokens=False).ids
        )
        self._table = np.zeros((tokenizer.get_vocab_size(), _DIMENSIONS), np.float32)
        self._in_table = np.zeros(len(self._table), bool)
        self._filling = threading.Lock()

    def query(self, text: str, tokens: int = _QUERY_TOKENS) -> Vectors:
        vector: Vectors = self._encode([self._tokens(text, tokens)])[0]
        return vector

    def is_everyday(self, word: str) -> bool:
        """Whether the word is common enough in English to have a token of its own."""
        return len(self._word_tokens(word)) == 1

    def cards(self, texts: Sequence[str]) -> Vectors:
        return self._encode([self._tokens(text, _CARD_TOKENS) for text in texts])

    def static_embeddings(self, texts: Sequence[str]) -> Vectors:
        """For each text, the sum of its tokens' vectors. Earlier tokens weigh more."""
        cards = [np.array(self._tokens(text, _STATIC_TOKENS), np.int64) for text in texts]
        self._fill_table(np.unique(np.concatenate(cards)))
        early_first = (1 / (1 + np.arange(_STATIC_TOKENS) / 12)).astype(np.float32)
        return np.stack([early_first[: len(ids)] @ self._table[ids] for ids in cards])

    def _fill_table(self, ids: NDArray[np.int64]) -> None:
        """Compute the static vectors of new tokens: each less the mean, and longer if rare."""
        with self._filling:
            new = ids[~self._in_table[ids]]
            rarity = np.log(np.maximum(new - _FIRST_WORD + 6, 3))[:, None] ** 2
            self._table[new] = rarity * (self._alone(new.tolist()) - self._mean_token)
            self._in_table[new] = True

    @cached_property
    def _mean_token(self) -> Vectors:
        sample = range(_FIRST_WORD, len(self._table), 56)
        mean: Vectors = self._alone(sample).mean(axis=0)
        return mean

    def _alone(self, ids: Sequence[int]) -> Vectors:
        vectors = self._encode([[token] for token in ids])
        scaled: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return scaled

    def _tokens(self, text: str, most: int) -> list[int]:
        return list(chain.from_iterable(map(self._word_tokens, text.split()[:most])))[:most]

    def _encode(self, texts: Sequence[list[int]]) -> Vectors:
        """Run the model, with mean pooling. Texts are batched by length, so none is padded."""
        by_length: dict[int, list[int]] = {}
        for row, tokens in enumerate(texts):
            by_length.setdefault(len(tokens) + 2, []).append(row)
        vectors = np.empty((len(texts), _DIMENSIONS), np.float32)
        for length, group in by_length.items():
            step = max(_BATCH_TOKENS // length, 1)
            for start in range(0, len(group), step):
                rows = group[start : start + step]
                ids = np.array([[_CLS, *texts[row], _SEP] for row in rows], np.int64)
                ones = np.ones_like(ids)
                feed = {"input_ids": ids, "attention_mask": ones, "token_type_ids": 0 * ones}
                vectors[rows] = self._session.result().run(None, feed)[0].mean(axis=1)
        return vectors


def preload() -> None:
    """Start to load the model, if it is on this machine, so that it loads beside other work."""
    if model := _in_cache(_FILES[0]):
        _start_loading(model)


@cache
def _start_loading(model: str) -> Future[Any]:
    """The model loads without the GIL, so the caller goes on until it needs a vector."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Callers run one batch per core, which is faster than splitting each batch.
    options.intra_op_num_threads = 1
    loader = ThreadPoolExecutor(1)
    session = loader.submit(onnxruntime.InferenceSession, model, options, ["CPUExecutionProvider"])
    loader.shutdown(wait=False)
    return session


def _in_cache(file: str) -> str | None:
    """The file's path in Hugging Face's cache, found without the hub's slow import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{_REPOSITORY.replace('/', '--')}")
    try:
        path = folder / "snapshots" / (folder / "refs/main").read_text("ascii").strip() / file
    except (OSError, ValueError):
        return None
    return str(path) if path.is_file() else None


def _download(file: str) -> str:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if cached := _in_cache(file):
        return cached
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(_REPOSITORY, file)
    except Exception as error:
        raise Unavailable(
            f"Cannot download the embedder ({_REPOSITORY}, 23 MB) from huggingface.co: "
            f"{str(error).partition(chr(10))[0]} Words and symbols work without it: --no-vectors"
        ) from error
