"""Derived tables on disk make the next command quicker, and never change what it finds."""

import os
import pickle
import zlib

import pytest

from codecite import Codecite
from codecite.retrieval.corpus import Corpus
from codecite.store.derived_cache import FOLDER

FILES = {
    "images.py": "def resize(image):\n    pass\n\n\ndef thumbnail(image):\n    resize(image)\n",
    "billing.py": "def invoice(order):\n    return order.total\n",
}


@pytest.fixture
def repo(cc, make_repo):
    repo = make_repo(FILES)
    cc.index(repo)
    return repo


def search_anew(cc, question="small picture thumbnail"):
    return Codecite(cc.settings).search(question, repos="repo", explain=True)


def tables(cc):
    return sorted((cc.snapshot("repo").repository.folder / FOLDER).iterdir())


def test_a_second_search_reads_every_table_and_finds_the_same(cc, repo):
    first = search_anew(cc)
    written = {file: file.stat().st_ino for file in tables(cc)}
    assert any(file.name.endswith(Corpus.__name__) for file in written)
    assert search_anew(cc) == first
    assert {file: file.stat().st_ino for file in tables(cc)} == written


def test_the_tables_of_an_earlier_snapshot_are_not_used(cc, repo):
    search_anew(cc)
    repo.write({"accounts.py": "def refund(order):\n    pass\n"})
    cc.index(repo)
    assert search_anew(cc, "refund").spans[0].path == "accounts.py"


def test_a_damaged_table_is_built_again(cc, repo):
    first = search_anew(cc)
    for file in tables(cc):
        data = file.read_bytes()
        file.write_bytes(data[:-40] + bytes(40))
    assert search_anew(cc) == first


def test_a_planted_table_runs_nothing(cc, repo, tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    first, data = search_anew(cc), pickle.dumps(Planted())
    for file in tables(cc):
        file.write_bytes(file.read_bytes()[:32] + zlib.crc32(data).to_bytes(4, "big") + data)
    assert search_anew(cc) == first and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change",
    [
        lambda path: (path / "billing.py").write_text(FILES["billing.py"][:-6] + "taxes\n"),
        lambda path: (path / "billing.py").unlink(),
        lambda path: (path / ".codeciteignore").write_text("billing.py\n"),
        lambda path: (path / "billing.py").rename(path / "orders.py"),
    ],
    ids=["same size", "deleted", "ignored", "renamed"],
)
def test_a_question_lists_a_folder_again_only_after_a_change(cc, repo, monkeypatch, change):
    monkeypatch.setattr("codecite.ingest.listing._SETTLED_NS", 0)
    before = cc.snapshot(repo.path)
    with monkeypatch.context() as unlistable:
        unlistable.setattr("codecite.indexer.list_folder", None)
        assert cc.snapshot(repo.path).id == before.id
    change(repo.path)
    after = cc.snapshot(repo.path)
    assert "billing.py" not in after.files or "taxes" in after.text("billing.py")
