"""Named refs follow their source, obey today's ignore rules, and hide a user's private states."""

import pytest

from codecite import BadInput, Codecite, NotFound, Settings


@pytest.fixture
def server(home):
    return Codecite(Settings.load(), names_only=True)


@pytest.fixture(params=["path", "url"])
def source_of(request):
    return lambda repo: repo.path.as_uri() if request.param == "url" else repo


def test_a_refresh_moves_and_drops_the_refs_that_were_asked_for(cc, server, make_repo, source_of):
    repo = make_repo({"a.py": "x = 0\n"})
    repo.commit({"a.py": "x = 1\n"})
    repo.git("tag", "gone")
    repo.git("tag", "kept")
    cc.index(source_of(repo), vectors=False)

    def lines(*refs):
        return [server.read("a.py", ref=ref).text for ref in refs]

    refs = ("main", "HEAD", "refs/heads/main", "main~1", "kept")
    assert lines(*refs, "gone") == ["x = 1"] * 3 + ["x = 0"] + ["x = 1"] * 2
    repo.commit({"a.py": "x = 2\n"})
    repo.git("tag", "-d", "gone")
    cc.index("repo", vectors=False)
    assert lines(*refs) == ["x = 2"] * 3 + ["x = 1"] * 2
    with pytest.raises(NotFound):
        lines("gone")


def test_a_refresh_of_a_deleted_ref_drops_it(cc, server, make_repo, source_of):
    repo = make_repo({"a.py": "x = 0\n"})
    repo.git("tag", "gone")
    for ref in (None, "gone"):
        cc.index(source_of(repo), ref=ref, vectors=False)
    repo.git("tag", "-d", "gone")
    with pytest.raises(NotFound):
        cc.index("repo", ref="gone")
    assert [state.ref for state in server.repos()[0].refs] == [None]


@pytest.mark.parametrize("indexed", [None, "dev"])
def test_todays_ignore_rules_cover_older_commits(cc, server, make_repo, source_of, indexed):
    repo = make_repo({"a.py": "x = 0\n", "pay.py": "salary = 1\n", "plan.py": "merger = 1\n"})
    old = repo.git("rev-parse", "HEAD")
    repo.git("branch", "dev")
    repo.commit({".codeciteignore": "pay.py\n"})
    cc.index(source_of(repo), ref=indexed, vectors=False)
    for ref in ("main~1", old):
        assert list(server.snapshot("repo", ref).files) == ["a.py", "plan.py"]
    repo.commit({".codeciteignore": "pay.py\nplan.py\n"})
    cc.index("repo", ref=indexed, vectors=False)
    for ref in ("dev", old):
        assert list(server.snapshot("repo", ref).files) == ["a.py"]
    assert "plan.py" not in server.snapshot("repo").files


def test_a_reader_cannot_reach_a_stash_or_a_discarded_commit(cc, server, make_repo):
    repo = make_repo({"a.py": "x = 0\n"})
    discarded = repo.commit({"a.py": "private = 1\n"})
    repo.git("reset", "-q", "--hard", "HEAD~1")
    repo.write({"a.py": "private = 2\n"})
    repo.git("stash", "-q")
    stash = repo.git("rev-parse", "stash")
    cc.index(repo, vectors=False)
    assert cc.read("a.py", repo="repo", ref="stash").text == "private = 2"  # the owner's terminal
    hidden = (
        "stash",
        "refs/stash",
        "stash@{0}",
        "stash^2",
        stash,
        stash[:7],
        discarded,
        "HEAD@{2}",
    )
    for ref in hidden:
        with pytest.raises(NotFound):
            server.read("a.py", ref=ref)
        with pytest.raises(BadInput):
            server.graph("repo").impact(f"HEAD..{ref}")
    assert server.read("a.py", ref="main").text == "x = 0"
