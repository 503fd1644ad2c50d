from pathlib import Path

import pytest

from codecite import Codecite, Settings
from codecite.hosts import permalink, web_url


@pytest.mark.parametrize(
    ("remote", "path", "link"),
    [
        ("git@github.com:a/b.git", "x.py", "https://github.com/a/b/blob/c0/x.py#L3-L5"),
        (
            "https://t:k@github.com/a/b/",
            "x.md",
            "https://github.com/a/b/blob/c0/x.md?plain=1#L3-L5",
        ),
        (
            "ssh://git@gitlab.example:22/a/b/c",
            "x.py",
            "https://gitlab.example/a/b/c/-/blob/c0/x.py#L3-5",
        ),
        (
            "https://bitbucket.org/a/b.git",
            "x.py",
            "https://bitbucket.org/a/b/src/c0/x.py#lines-3:5",
        ),
        (
            "http://gitea.example:3000/a/b",
            "x.py",
            "http://gitea.example:3000/a/b/src/commit/c0/x.py#L3-L5",
        ),
        ("https://example.org/github/b", "x.py", None),
    ],
)
def test_links_follow_each_hosts_layout(remote, path, link):
    assert permalink(web_url(remote), "c0", path, 3, 5) == link


@pytest.mark.parametrize("remote", ["/srv/app.git", "file:///srv/app", "C:\\code\\app", ""])
def test_a_local_remote_has_no_address(remote):
    assert web_url(remote) is None


def link_of(make_repo, remote, **settings):
    repo = make_repo({"a b.py": "x = 1\n" * 9})
    repo.git("remote", "add", "origin", remote)
    repo.git("config", "url.git@github.com:.insteadOf", "gh:")
    cc = Codecite(Settings.load(**settings))
    commit = cc.index(repo, vectors=False).commit
    whole, part = (cc.read("a b.py", *lines, repo="repo") for lines in ((1, 9), (3, 5)))
    assert whole.part(3, 5).url == part.url
    return part.url and part.url.replace(commit, "C").replace("a%20b.py", "F")


GITHUB = "https://github.com/o/r/blob/C/F#L3-L5"
AZURE = "/_git/r?path=/F&version=GCC&_a=contents&line=3&lineEnd=6&lineStartColumn=1&lineEndColumn=1"
DATA_CENTER = "https://bitbucket.corp.example/projects/O/repos/r/browse/F?at=C#3-5"


@pytest.mark.parametrize(
    ("remote", "link"),
    [
        ("git@work:o/r.git", GITHUB),
        ("git@github.com-personal:o/r.git", GITHUB),
        ("git@github-unknown:o/r.git", None),
        ("gh:o/r", GITHUB),
        ("ssh://git@ssh.github.com:443/o/r.git", GITHUB),
        ("acme@acme.ghe.com:o/r.git", "https://acme.ghe.com/o/r/blob/C/F#L3-L5"),
        ("git@ssh.dev.azure.com:v3/o/p/r", f"https://dev.azure.com/o/p{AZURE}"),
        ("https://o@dev.azure.com/o/My%20P/_git/r", f"https://dev.azure.com/o/My%20P{AZURE}"),
        ("ssh://git@bitbucket.corp.example:7999/o/r.git", DATA_CENTER),
        ("https://bitbucket.corp.example/scm/o/r.git", DATA_CENTER),
        ("git@git.corp.example:o/r.git", "https://git.corp.example/o/r/-/blob/C/F#L3-5"),
        ("git@ssh.corp.example:o/r.git", "https://code.corp.example/o/r/blob/C/F#L3-L5"),
    ],
)
def test_links_of_aliases_and_company_hosts(home, make_repo, monkeypatch, tmp_path, remote, link):
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/config").write_text("Host work\n  HostName ssh.github.com\n")
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    hosts = {
        "git.corp.example": "gitlab",
        "ssh.corp.example": {"kind": "github", "url": "https://code.corp.example/"},
    }
    assert link_of(make_repo, remote, code_hosts=hosts) == link
