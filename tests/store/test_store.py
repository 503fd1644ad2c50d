"""Chroma, pruning and the format's version."""

import shutil
import sqlite3

import pytest

from codecite import Codecite, Settings, Unavailable
from codecite.store import pruning
from codecite.store.chroma_client import embedded
from codecite.store.chroma_engine import EngineCollection
from codecite.store.database import Database
from tests.state import state_of

FILES = {"images.py": "def thumbnail(image):\n    return image.resize(64)\n"}


def folder_of(cc):
    return cc.snapshot("repo").repository.folder


def many_sections(count):
    return "".join(f"# {''.join(chr(97 + int(d)) for d in str(n))} topic\n" for n in range(count))


def test_more_chunks_than_one_chroma_batch_are_all_stored(cc, make_repo):
    result = cc.index(make_repo({"notes.md": many_sections(5600)}))
    embedder = cc.snapshot("repo").embedder
    probe = cc._embedder.embed_query("topic")
    chroma = cc.snapshot("repo").repository.chroma
    assert chroma.nearest(embedder, probe, 1)
    assert result.embedded == chroma._collection.count() == 5600


def test_the_engine_finds_what_chromas_own_client_finds(cc, make_repo):
    cc.index(make_repo({"notes.md": many_sections(300)}))
    snapshot, probe = cc.snapshot("repo"), cc._embedder.embed_query("topic")
    chroma = snapshot.repository.chroma
    chroma.close()
    found = chroma.nearest(snapshot.embedder, probe, 20)
    assert isinstance(chroma._collection, EngineCollection)
    chroma.close()
    client = embedded(folder_of(cc) / "chroma")
    collection = client.get_collection(chroma._name, embedding_function=None)
    expected = collection.query(query_embeddings=[probe], n_results=20)["ids"][0]
    client.close()
    assert len(found) == 20 and found == list(map(int, expected))


def test_a_reader_sees_the_vectors_that_another_process_adds(cc, cli, make_repo):
    repo = make_repo(FILES)
    cc.index(repo)
    assert cc.search("picture", repos="repo").vectors
    repo.write({"billing.py": "def invoice():\n    pass\n"})
    cli("index", repo)
    assert (
        cc.search("bill a customer", repos="repo", signals="vectors").spans[0].symbol == "invoice"
    )


def test_a_small_repository_keeps_its_vectors_however_often_it_is_read(cc, cli, make_repo):
    cc.index(make_repo(FILES))
    chroma = cc.snapshot("repo").repository.chroma
    for _ in range(5):
        chroma.close()
        assert cc.search("picture", repos="repo").vectors
    chroma.close()
    for file in folder_of(cc).glob("chroma/*/*"):  # Chroma writes these anew as it opens.
        file.write_bytes(b"\xff" * file.stat().st_size)
    assert cli("search", "picture", "--repo", "repo", "--json").json["vectors"]


def scramble(pattern):
    def damage(folder):
        (file,) = folder.glob(pattern)
        file.write_bytes(b"\xff" * file.stat().st_size)

    return damage


@pytest.mark.parametrize(
    "damage",
    [shutil.rmtree, scramble("*/data_level0.bin"), scramble("chroma.sqlite3")],
    ids=["deleted", "index", "database"],
)
def test_a_damaged_chroma_folder_is_said_and_rebuilt(cc, cli, make_repo, damage):
    cli("index", make_repo(FILES | {"notes.md": many_sections(300)}))
    damage(folder_of(cc) / "chroma")
    context = cc.search("thumbnail", repos="repo")
    assert (context.spans[0].symbol, context.vectors) == ("thumbnail", False)
    assert "codecite index" in context.warnings[0]
    assert cc.index("repo").embedded == 0
    assert cc.search("thumbnail", repos="repo").vectors
    # Counted, since an approximate search can miss one vector among hundreds that are alike.
    assert cc.snapshot("repo").repository.chroma._collection.count() == 301


def test_pruning_keeps_what_the_rule_says_and_changes_no_result(
    home, make_repo, monkeypatch, tmp_path
):
    monkeypatch.setattr(pruning, "GRACE_SECONDS", -1)
    cc, repo = Codecite(Settings.load(keep_snapshots=1)), make_repo(FILES)
    for word in ("alpha", "beta", "gamma", "delta", "omega"):
        repo.commit({"step.py": f"def {word}():\n    return value\n"})
        repo.git("tag", word)
        cc.index(repo)
        if word in ("alpha", "beta"):
            cc.index(repo, ref=word)
    assert [ref.ref for ref in cc.repos()[0].refs] == [None, "beta"]
    db = cc.snapshot("repo").db
    assert db.rows("SELECT count(*) FROM snapshots") == [(3,)]
    assert not db.rows("SELECT 1 FROM postings WHERE term = 'alpha'")
    assert cc.search("beta", repos="repo", ref="beta").vectors
    fresh = Codecite(Settings.load(home=tmp_path / "fresh"))
    fresh.index(repo, vectors=False)
    assert state_of(cc, "repo") == state_of(fresh, "repo")


def test_an_index_from_a_newer_release_is_refused_and_left_untouched(cli, home, make_repo):
    repo = make_repo(FILES)
    cli("index", repo, "--no-vectors")
    (file,) = home.glob("repos/*/index.sqlite")
    connection = sqlite3.connect(file)
    connection.execute("PRAGMA user_version = 999")
    connection.close()
    before = file.read_bytes()
    for command in (("index", repo), ("search", "image", "--repo", "repo")):
        assert "from a newer codecite" in cli(*command, status=1).stderr
    assert file.read_bytes() == before


def test_a_damaged_index_says_how_to_start_again(cli, home, make_repo):
    repo = make_repo(FILES)
    cli("index", repo, "--no-vectors")
    scramble("repos/*/index.sqlite")(home)
    assert "codecite remove" in cli("search", "image", "--repo", "repo", status=1).stderr
    cli("remove", "repo")
    assert cli("index", repo, "--no-vectors", "--json").json["files"] == 1


def test_migrations_run_in_order_and_one_that_fails_changes_nothing(tmp_path):
    (tmp_path / "0001_a.sql").write_text("CREATE TABLE t (a); INSERT INTO t VALUES (1);")
    Database(tmp_path / "db", tmp_path)
    (tmp_path / "0002_b.sql").write_text("ALTER TABLE t ADD b DEFAULT 2; NOT SQL;")
    with pytest.raises(Unavailable):
        Database(tmp_path / "db", tmp_path)
    (tmp_path / "0002_b.sql").write_text("ALTER TABLE t ADD b DEFAULT 2;")
    assert Database(tmp_path / "db", tmp_path).rows("SELECT * FROM t") == [(1, 2)]
