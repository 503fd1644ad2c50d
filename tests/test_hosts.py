import pytest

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
