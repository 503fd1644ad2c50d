from pathlib import PureWindowsPath

import pytest

from codecite import BadInput
from codecite.api.http_errors import Forbidden
from codecite.api.settings import ServeSettings
from codecite.api.sources import identity, permitted
from tests.api.server import in_thread


def test_a_path_must_lie_below_a_root(home, tmp_path, make_repo):
    inside = make_repo({"a.py": "A = 1"}, "code/inside")
    outside = make_repo({"b.py": "B = 1"}, "code-private")
    root = tmp_path / "code"
    (root / "link").symlink_to(outside)
    with in_thread(home, roots=[root]) as client:
        for source in (
            outside,
            root / "link",
            f"file://{outside}",
            f"{root}/../code-private",
            tmp_path,
            "/" + "x" * 999,
        ):
            assert "roots" in client.refused("/v1/repos", 403, source=str(source))
        for source in ("code/inside", "~", root / "missing"):
            client.refused("/v1/repos", 422, source=str(source))
        assert client.index(inside)["result"]["files"] == 1
        assert client.index("inside")["result"]["parsed"] == 0
        assert client.index(inside.path.as_uri())["result"]["repo"] == "inside"


def test_nothing_contacts_a_host_that_is_not_allowed(home, forge, shop, cc):
    cc.index(shop, vectors=False)
    url = forge.push(shop)
    with in_thread(home, git_schemes=["http"], git_hosts=["127.0.0.1"]) as client:
        assert "git_hosts" in client.refused("/v1/repos", 403, source=url)
        assert "git_schemes" in client.refused("/v1/repos", 403, source=f"git{url[4:]}")
        page = url.removesuffix(".git")
        client.call("/v1/ask", question=f"What is {page}/blob/{'a' * 40}/shop/cart.py#L1-L2 for?")
        client.refused("/v1/ask", 404, question="What is it?", repos=[url])
        assert client.post("/v1/graph/impact", json={"change": f"{page}/pull/1"}).is_client_error
        assert client.post("/v1/search", json={"query": "cart", "ref": url}).is_client_error
    assert not forge.asked.is_set()


def test_a_secret_in_a_url_is_refused_and_not_repeated(home, forge):
    with in_thread(home, **forge.settings) as client:
        for credentials in ("user:hunter2", "hunter2"):
            message = client.refused(
                "/v1/repos", 422, source=f"http://{credentials}@{forge.host}/a"
            )
            assert "credentials" in message and "hunter2" not in message
        assert client.get("/v1/jobs").json() == {"jobs": []}


@pytest.mark.parametrize(
    ("source", "allowed"),
    [
        ("https://Git.Example/team/app.git", True),
        ("git@git.example:team/app.git", True),
        ("ssh://git@git.example/team/app", True),
        ("http://git.example/team/app", False),
        ("https://git.example:8443/team/app", False),
        ("https://git.example.other.example/app", False),
        ("https://git.example\\.other.example/app", False),
        ("https://other.example#git.example/app", False),
        ("https://git.example/a/../app", False),
        ("https://git.example/app\n", False),
        ("git.example:team/app", False),  # The indexer would read this as a folder.
        ("git@git.example:-flag", False),
    ],
)
def test_urls_are_read_strictly(source, allowed):
    settings = ServeSettings.load(git_hosts=["git.example"], git_schemes=["https", "ssh"])
    if allowed:
        assert permitted(source, settings) == source
    else:
        with pytest.raises(BadInput):
            permitted(source, settings)


def test_a_path_with_a_drive_letter_is_a_folder_by_the_rules_of_windows(monkeypatch):
    class WindowsFolder(PureWindowsPath):
        def resolve(self):
            return self

        def is_dir(self):
            return True

    monkeypatch.setattr("codecite.api.sources.Path", WindowsFolder)
    settings = ServeSettings.load().model_copy(update={"roots": (WindowsFolder("C:/code"),)})
    assert permitted(r"C:\code\app", settings) == r"C:\code\app"
    with pytest.raises(Forbidden, match="may not read that folder"):
        permitted(r"D:\code\app", settings)


def test_the_addresses_of_one_repository_are_one_identity():
    same = ("https://git.example/Team/App/", "git@git.example:team/app.git")
    assert {identity(url) for url in (*same, "ssh://git@git.example:2222/team/app.git")} == {
        ("git.example", "team/app")
    }
