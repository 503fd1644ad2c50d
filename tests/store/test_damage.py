"""One damaged repository harms no other, is reported to admins alone, and can be rebuilt."""

import pytest

from codecite import Codecite, Settings, Unavailable
from codecite.api.doctor import examine
from tests.api.conftest import TOKENS
from tests.api.server import Client, in_thread
from tests.api.shops import index_shop, index_vault


def damage(home, name, content):
    (file,) = home.glob(f"repos/vault-*/{name}")
    file.write_bytes(content)


@pytest.fixture
def vault(cc, make_repo):
    index_shop(cc, make_repo)
    repo = index_vault(cc, make_repo)
    cc.snapshot("vault").db.close()
    return repo


@pytest.mark.parametrize(
    ("name", "content"),
    [("repo.json", b""), ("repo.json", b"{}"), ("index.sqlite", b"\xff" * 8192)],
    ids=["empty record", "wrong record", "corrupt index"],
)
def test_the_others_answer_and_only_admins_hear_of_it(vault, home, name, content):
    damage(home, name, content)
    with (
        in_thread(home, token="ops-secret", tokens=TOKENS) as ops,
        Client(ops.url, "manager-secret") as manager,
    ):
        assert manager.call("/v1/ask", question="round_price")["citations"]
        listed = manager.get("/v1/repos")
        assert [repo["name"] for repo in listed.json()["repos"]] == ["shop"]
        assert "vault" not in listed.text
        assert "damaged" not in manager.refused("/v1/search", 404, query="a", repos=["vault"])
        assert ops.get("/readyz").status_code == 200

        (entry,) = ops.get("/v1/repos").json()["damaged"]
        said = ops.refused("/v1/search", 503, query="salary", repos=["vault"])
        assert (entry["name"], entry["problem"]) == ("vault", said)
        assert "codecite index" in said and str(home) not in said

        Codecite(Settings.load()).index(vault, vectors=False)
        assert ops.call("/v1/search", query="salary", repos=["vault"])["spans"]
        assert "damaged" not in ops.get("/v1/repos").json()


def test_a_corrupt_index_is_rebuilt_by_name_at_the_ref_it_had(cc, home, make_repo):
    repo = make_repo({"a.py": "x = 1\n"}, "vault")
    first = repo.git("rev-parse", "HEAD")
    repo.git("tag", "v1")
    repo.commit({"a.py": "x = 2\n"})
    cc.index(repo, ref="v1", vectors=False)
    cc.snapshot("vault").db.close()
    damage(home, "index.sqlite", b"\xff" * 8192)
    assert cc.index("vault", vectors=False).commit == first
    assert cc.read("a.py", repo="vault").text == "x = 1"


def test_damage_inside_a_stored_text_is_noticed_when_it_is_read(vault, cc):
    cc.snapshot("vault").db.rows("UPDATE texts SET text = x'ffff'")
    with pytest.raises(Unavailable, match="codecite index vault"):
        cc.read("vault.py", repo="vault")
    cc.index("vault", vectors=False)
    assert cc.read("vault.py", repo="vault").text


def test_doctor_names_it_and_remove_deletes_it(vault, cc, home):
    damage(home, "repo.json", b"")
    check = next(check for check in examine() if check.name == "repos")
    assert check.status == "failed" and "vault" in check.message
    with pytest.raises(Unavailable, match="damaged"):
        cc.search("salary", repos="vault")
    cc.remove("vault")
    assert not list(home.glob("repos/vault-*"))
