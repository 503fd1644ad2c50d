import subprocess
import sys

import numpy as np
import pytest

from codecite import Codecite, Settings, Unavailable
from codecite.ingest.embedding import Embedder
from codecite.settings import DEFAULT_EMBEDDER

CARDS = {
    "how are passwords stored": "hash password auth derive a salted digest bcrypt rounds",
    "what happens when the network drops": "retry connection client backoff socket timeout",
    "where are pictures made smaller": "thumbnail image resize width height pixels",
    "how is money added up": "invoice total billing sum price tax currency",
    "when do old entries go away": "evict cache expire least recently used ttl",
}


def test_the_onnx_model_ranks_as_sentence_transformers_does():
    scores = []
    for name in (DEFAULT_EMBEDDER, f"torch:{DEFAULT_EMBEDDER}"):
        embedder = Embedder(name)
        questions = np.stack([embedder.embed_query(question) for question in CARDS])
        scores.append(questions @ embedder.embed(list(CARDS.values())).T)
    assert scores[0].argmax(axis=1).tolist() == scores[1].argmax(axis=1).tolist() == [0, 1, 2, 3, 4]
    assert np.abs(scores[0] - scores[1]).max() < 0.05


def test_static_embeddings_lie_in_the_models_own_space():
    embedder = Embedder(DEFAULT_EMBEDDER)
    texts = list(CARDS.values())
    nearest = (embedder.embed(texts) @ embedder.embed(texts, minor=True).T).argmax(axis=1)
    assert nearest.tolist() == [0, 1, 2, 3, 4]


def test_the_default_path_imports_neither_torch_nor_llamaindex(home, make_repo):
    script = (
        "import sys, codecite; answer = codecite.Codecite().ask('answer', repos=sys.argv[1]);"
        "print(answer.status, answer.warnings, {'torch', 'llama_index'} & set(sys.modules))"
    )
    repo = make_repo({"a.py": "def answer():\n    return 42\n"})
    output = subprocess.check_output([sys.executable, "-c", script, repo], text=True)
    assert output.startswith("extract") and output.endswith("set()\n") and "words" not in output


def test_a_change_of_embedder_is_seen_and_vectors_never_mix(cc, make_repo):
    repo = make_repo(
        {"a.py": "def thumbnail(image):\n    pass\n\n\ndef retry(socket):\n    pass\n"}
    )
    cc.index(repo)
    other = Codecite(Settings.load(embedder=f"torch:{DEFAULT_EMBEDDER}"))
    before = other.search("smaller picture", repos="repo")
    assert not before.vectors and "`codecite index` makes new ones" in before.warnings[0]
    assert other.index(repo).embedded == 2
    assert other.search("smaller picture", repos="repo").spans[0].symbol == "thumbnail"
    assert not cc.search("smaller picture", repos="repo").vectors
    assert cc.index(repo).embedded == 0
    assert cc.search("smaller picture", repos="repo").spans[0].symbol == "thumbnail"


def test_an_embedder_that_does_not_load_leaves_the_words(home, make_repo, tmp_path):
    cc = Codecite(Settings.load(embedder=str(tmp_path / "no-model")))
    with pytest.raises(Unavailable, match="Cannot load the embedder"):
        cc.index(make_repo({"a.py": "def answer():\n    return 42\n"}))
    assert cc.search("answer", repos="repo").spans[0].symbol == "answer"
