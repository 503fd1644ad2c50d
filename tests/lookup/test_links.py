import pytest

from codecite import Codecite, Settings
from codecite.lookup.links import find_line_references, find_links
from codecite.store.folder import FETCHES_PER_MINUTE
from tests.conftest import Repo
from tests.lookup.conftest import REMOTE, Asker, cited, pins


@pytest.mark.parametrize(
    ("text", "repository", "location", "lines"),
    [
        ("https://github.test/t/a/blob/abc/x/y.py#L3-L9?", "t/a", "abc/x/y.py", (3, 9)),
        ("[it](https://github.test/t/a/blob/abc/y.py#L9C2-L3C8).", "t/a", "abc/y.py", (3, 9)),
        ("<https://github.test/t/a/blame/v1/y.md?plain=1#L3|y>", "t/a", "v1/y.md", (3, 3)),
        ("https://gitlab.test/g/s/a/-/blob/abc/y.py#L3-9", "g/s/a", "abc/y.py", (3, 9)),
        ("https://bitbucket.test/t/a/src/abc/y.py#lines-3:9", "t/a", "abc/y.py", (3, 9)),
        ("https://git.test/t/a/src/commit/abc/y.py#L3-L9", "t/a", "abc/y.py", (3, 9)),
        ("https://git.test/t/a/src/branch/b/y%20%23.py", "t/a", "b/y #.py", (None, None)),
        ("(https://github.test/t/a/blob/b/(x)/[id].ts)", "t/a", "b/(x)/[id].ts", (None, None)),
        ("看https://github.test/t/a/blob/b/说明.md#L3这里", "t/a", "b/说明.md", (3, 3)),
        ("https://github.test/t/a/blob/b/y.py对吗", "t/a", "b/y.py", (None, None)),
        ("https://me:secret@github.test/t/a/blob/b/y.py#L0", "t/a", "b/y.py", (1, 1)),
    ],
)
def test_each_hosts_links_are_read(text, repository, location, lines):
    (link,) = find_links(text)
    assert link.repository.partition(".test/")[2] == repository
    assert "secret" not in link.repository
    assert ("/".join(link.location), (link.start, link.end)) == (location, lines)


@pytest.mark.parametrize(
    ("url", "change"),
    [
        ("https://github.test/t/a/pull/7/files", "https://github.test/t/a/pull/7"),
        ("https://gl.test/t/a/-/merge_requests/7/diffs", "https://gl.test/t/a/-/merge_requests/7"),
        ("https://github.test/t/a/commit/abc1234", "abc1234"),
        ("https://github.test/t/a/compare/main...fix/x", "main...fix/x"),
    ],
)
def test_links_to_changes_are_read(url, change):
    assert [link.change for link in find_links(url)] == [change]


@pytest.mark.parametrize(
    "rest", ["", "a.test/t/a", "a.test/t/a/issues/7", "a.test/../a/blob/b/c", "-x/t/a/blob/b/c"]
)
def test_other_addresses_are_not_links(rest):
    assert find_links(f"https://{rest}") == []


@pytest.mark.parametrize(
    "text",
    ["a/b.py:3-9", "`a/b.py:3-9`", "a/b.py#L3-L9", "lines 3 to 9 of a/b.py.", "a/b.py 第3到9行"],
)
def test_line_references_are_read(text):
    assert [(r.path, r.start, r.end) for r in find_line_references(text)] == [("a/b.py", 3, 9)]


def test_a_permalink_brings_the_definition_its_state_its_callers_and_its_drift(ask):
    analysis = ask(f"{ask.repo.link}/src/mesh/grid.py#L15 is this right?")
    assert pins(analysis) == [
        ("grid.py", 13, 15),
        ("grid.py", 9, 11),
        ("ties.py", 4, 6),
        ("ties.py", 9, 11),
    ]
    assert [cited(finding) for finding in analysis.findings] == [["grid.py:14", "ties.py:11"]]
    assert "github" not in analysis.text and not analysis.warnings


def test_state_that_a_test_sets_is_brought_only_for_lines_of_a_test(cc, make_repo):
    files = {
        "a_test.go": "package a\n\nfunc Set() {\n\tlimit = 1\n}\n\nfunc Get() int { return limit }\n",
        "b.go": "package a\n\nvar limit = 5\n",
        "c.go": "package a\n\nfunc Limit() int { return limit }\n",
        "d.go": "package a\n\nfunc Raise() { limit = 9 }\n",
    }
    ask = Asker(cc, make_repo(files))
    assert [path for path, *_ in pins(ask("c.go:3"))] == ["c.go", "b.go", "d.go"]
    assert ("a_test.go", 3, 5) in pins(ask("a_test.go:7"))


@pytest.mark.parametrize("ref", ["first", "short", "old/names"])
def test_a_permalink_is_read_at_its_own_commit(ask, ref):
    ref = {"first": ask.repo.first, "short": ask.repo.first[:8]}.get(ref, ref)
    analysis = ask(f"{REMOTE}/blob/{ref}/src/mesh/grid.py#L14")
    assert "def coords_3d" in analysis.pinned[0].text
    assert [snapshot.commit for snapshot in analysis.snapshots] == [ask.repo.first]


def test_a_forks_link_is_read_from_the_repository_that_has_its_commit(ask):
    analysis = ask(f"https://github.test/someone/fork/blob/{ask.repo.head}/src/mesh/ties.py#L5")
    assert pins(analysis)[0] == ("ties.py", 4, 6)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("main/src/mesh/none.py#L1", "not an indexed file"),
        ("main/src/mesh/grid.py#L900", "has 19 lines"),
        (f"{'f' * 40}/src/mesh/grid.py#L1", "Cannot fetch"),
        ("--all/src/mesh/grid.py#L1", "not a branch"),
    ],
)
def test_a_link_that_cannot_be_read_is_a_warning(ask, rest, cause):
    analysis = ask(f"{REMOTE}/blob/{rest}")
    assert not analysis.pinned and cause in analysis.warnings[0]


def test_a_link_is_not_read_from_edits_to_its_file(cc, make_repo):
    repo = make_repo({"a.py": "old = 1\n"})
    repo.git("remote", "add", "origin", "git@github.test:team/mesh.git")
    repo.write({"a.py": "new = 1\n"})
    assert Asker(cc, repo)(f"{REMOTE}/blob/main/a.py#L1").pinned[0].text == "old = 1"


def test_a_commit_that_the_clone_lacks_is_fetched(cc, hosts, make_repo):
    upstream = Repo(hosts / "github.test/team/mesh", {"a.py": "old = 1\n"})
    upstream.git("clone", "-q", REMOTE, hosts.parent / "clone")
    commit = upstream.commit({"a.py": "new = 1\n"})
    analysis = Asker(cc, hosts.parent / "clone")(f"{REMOTE}/blob/{commit}/a.py#L1")
    assert analysis.pinned[0].text == "new = 1"


def test_links_cannot_have_the_remote_fetched_without_end(cc, hosts):
    upstream = Repo(hosts / "github.test/team/mesh", {"a.py": "old = 1\n"})
    upstream.git("clone", "-q", REMOTE, hosts.parent / "clone")
    ask = Asker(cc, hosts.parent / "clone")
    for number in range(FETCHES_PER_MINUTE):
        assert "has no" in ask(f"{REMOTE}/blob/{number:040}/a.py#L1").warnings[0]
    for rest in (f"blob/{'f' * 40}/a.py#L1", "pull/7"):
        assert "Ask again shortly" in ask(f"{REMOTE}/{rest}").warnings[0]
    assert ask(f"{REMOTE}/blob/main/a.py#L1").pinned[0].text == "old = 1"


def test_a_link_elsewhere_is_fetched_but_never_on_a_server(cc, hosts, make_repo):
    vault = Repo(hosts / "github.test/team/vault", {"key.py": "KEY = 1\n"})
    link = f"https://github.test/team/vault/blob/{vault.git('rev-parse', 'HEAD')}/key.py#L1"
    repo = make_repo({"a.py": "a = 1\n"})
    assert Asker(cc, repo)(link).pinned[0].text == "KEY = 1"
    assert "vault" in cc.names()
    analysis = Asker(Codecite(Settings.load(), names_only=True), repo)(link)
    assert not analysis.pinned and [snapshot.repo for snapshot in analysis.snapshots] == ["repo"]
    assert "not among the repositories of this question" in analysis.warnings[0]


def test_a_plain_folder_stands_in_for_its_link_and_says_so(cc, make_repo):
    analysis = Asker(cc, make_repo({"a.py": "a = 1\n"}, "mesh", git=False))(
        f"{REMOTE}/blob/v1/a.py#L1"
    )
    assert analysis.pinned[0].text == "a = 1" and "may have moved" in analysis.warnings[0]


def test_a_partial_path_with_lines_is_pinned_and_a_port_is_not(ask):
    assert pins(ask("why does ties.py:5-6 fail?"))[0] == ("ties.py", 4, 6)
    analysis = ask("what listens on localhost:8080 at 10:30?")
    assert not analysis.pinned and not analysis.warnings


def test_the_lines_asked_for_come_first_in_a_small_budget(ask):
    assert pins(ask("grid.py:15"), budget=200) == [("grid.py", 15, 15)]
