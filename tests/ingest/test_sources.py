"""Work trees, bare repositories and URLs, in the states in which people have them."""

import base64
import http.server
import os
import threading
from contextlib import suppress
from functools import partial

import psutil
import pytest

from codecite import BadInput, CodeciteError, NotFound
from tests.api.forge import Forge
from tests.conftest import Repo

OLD, NEW = "def old_way():\n    pass\n", "def new_way():\n    pass\n"
TOKEN = "s3cr3t-t0ken"


def names(cc, repo, ref=None):
    return cc.snapshot(repo, ref).names


@pytest.fixture
def history(make_repo):
    repo = make_repo({"app.py": OLD})
    repo.git("tag", "-a", "v1", "-m", "v1")
    repo.git("branch", "fix/old")
    repo.commit({"app.py": NEW})
    return repo


@pytest.mark.parametrize("kind", ["tree", "bare", "url"])
def test_branches_tags_and_commits_live_side_by_side(cc, history, tmp_path, kind):
    history.git("clone", "-q", "--bare", ".", tmp_path / "repo.git")
    source = {"tree": history, "bare": tmp_path / "repo.git", "url": f"file://{history}"}[kind]
    first = history.git("rev-parse", "v1^{commit}")
    assert cc.index(source, vectors=False).commit == history.git("rev-parse", "HEAD")
    for ref in ("v1", "fix/old", first, first[:8], "main~1"):
        assert cc.index(source, ref=ref, vectors=False).commit == first
        spans = cc.search("way", repos="repo", ref=ref).spans
        assert [(span.symbol, span.commit) for span in spans] == [("old_way", first)]
    assert names(cc, "repo") == ["new_way"]
    with pytest.raises(NotFound, match="nope"):
        cc.index(source, ref="nope")


def test_edits_are_indexed_and_get_no_link(cc, make_repo):
    repo = make_repo({"a.py": OLD, "crlf.py": NEW})
    repo.git("remote", "add", "origin", f"https://user:{TOKEN}@gitlab.com/group/sub/app.git")
    repo.write(
        {"a.py": OLD + "x = 1\n", "crlf.py": NEW.replace("\n", "\r\n").encode(), "b.py": "y\n"}
    )
    commit = cc.index(repo, vectors=False).commit
    spans = [cc.read(path, repo="repo") for path in ("a.py", "b.py", "crlf.py")]
    assert [(span.uncommitted, span.url) for span in spans] == [
        (True, None),
        (True, None),
        (False, f"https://gitlab.com/group/sub/app/-/blob/{commit}/crlf.py#L1-2"),
    ]


def test_a_linked_work_tree_a_detached_head_and_a_shallow_clone(cc, history, tmp_path):
    history.git("worktree", "add", "-q", "--detach", tmp_path / "linked", "v1")
    history.git("clone", "-q", "--depth=1", f"file://{history}", tmp_path / "shallow")
    for folder, expected in [("linked", ["old_way"]), ("shallow", ["new_way"])]:
        cc.index(tmp_path / folder, vectors=False)
        assert names(cc, folder) == expected
    with pytest.raises(NotFound, match="shallow"):
        cc.index("shallow", ref="v1")


def test_a_repository_with_no_commits_and_an_empty_one(cc, make_repo):
    repo = make_repo()
    assert "holds no file" in cc.index(repo).warnings[0]
    assert not cc.search("anything", repos="repo").found
    repo.write({"app.py": NEW})
    result = cc.index(repo, vectors=False)
    assert (result.commit, result.files) == (None, 1)


@pytest.mark.parametrize("ref", [None, "main"])
def test_a_submodule_is_named_as_left_out(cc, make_repo, ref):
    library, repo = make_repo({"lib.py": OLD}, name="library"), make_repo({"app.py": NEW})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    repo.commit()
    (skipped,) = cc.index(repo, ref=ref, vectors=False).skipped
    assert (skipped.path, skipped.reason.split()[0]) == ("lib", "submodule")


def test_a_folder_inside_a_repository_says_what_it_lacks(cc, make_repo):
    repo = make_repo({".gitignore": "*.tmp\n", "pkg/app.py": NEW, "other.py": OLD})
    repo.write({"pkg/junk.tmp": "x\n"})
    result = cc.index(repo.path / "pkg", vectors=False)
    assert list(cc.snapshot("pkg").files) == ["app.py"]
    assert "plain folder" in result.warnings[0]


def test_a_force_push_leaves_no_stale_hit(cc, history):
    cc.index(f"file://{history}", ref="main", vectors=False)
    history.git("reset", "-q", "--hard", "v1")
    cc.index("repo", ref="main", vectors=False)
    assert names(cc, "repo", "main") == ["old_way"]


def test_nothing_of_the_repositorys_is_run(cc, history, tmp_path):
    mark = tmp_path / "ran"
    script = tmp_path / "hooks" / "post-index-change"
    script.parent.mkdir()
    script.write_text(f"#!/bin/sh\ntouch {mark}\ncat\n")
    script.chmod(0o755)
    (script.parent / "reference-transaction").symlink_to(script)
    history.commit(
        {".gitattributes": "* filter=own diff=own\n", "sitecustomize.py": f"open('{mark}', 'w')\n"}
    )
    history.write({"app.py": NEW + "x = 1\n"})
    keys = "core.fsmonitor core.pager filter.own.clean filter.own.smudge diff.own.textconv diff.own.command diff.external gpg.program"
    for key in keys.split():
        history.git("config", key, script)
    history.git("config", "core.hooksPath", script.parent)
    cc.index(history, vectors=False)
    cc.index(history, ref="v1", vectors=False)
    cc.index(f"file://{history}", name="cloned", vectors=False)
    assert cc.graph("repo").impact("v1..main").changed
    assert cc.graph("repo").impact().changed
    assert cc.ask("when and why did new_way change?", repos="repo").citations
    assert not mark.exists()


@pytest.mark.parametrize("ref", ["--output=x", "-h", "main:app.py", "a b", ""])
def test_a_ref_that_is_no_ref_is_refused(cc, history, ref):
    with pytest.raises(BadInput, match="not a branch, tag or commit"):
        cc.index(history, ref=ref)


@pytest.mark.parametrize("source", ["ext::sh -c true", "ssh://-oProxyCommand=x/y", "", "missing"])
def test_a_source_that_is_no_folder_or_url_is_refused(cc, source):
    with pytest.raises(BadInput, match="folder or a git URL"):
        cc.index(source)
    assert cc.repos() == []


class PrivateHost(http.server.SimpleHTTPRequestHandler):
    """Serves repositories to those who know the token, and notes who shows it in their arguments."""

    def do_GET(self):
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                self.server.command_lines.append(" ".join(process.cmdline()))
        given = base64.b64decode(self.headers.get("Authorization", "Basic ").split(" ")[1])
        if given.decode().endswith(f":{TOKEN}"):
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        return self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def private_host(history, tmp_path):
    history.git("clone", "-q", "--bare", ".", tmp_path / "served" / "app.git")
    history.git("-C", tmp_path / "served" / "app.git", "update-server-info")
    handler = partial(PrivateHost, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.command_lines = []
        server.url = f"http://{{}}127.0.0.1:{server.server_port}/app.git"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("credentials", [f"me:{TOKEN}@", f"{TOKEN}@"])
def test_a_token_in_a_url_is_used_and_kept_nowhere(cli, home, private_host, credentials):
    result = cli("index", private_host.url.format(credentials), "--no-vectors")
    assert "1 files" in result.stdout
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    seen = [
        result.stdout,
        result.stderr,
        cli("repos", "--json").stdout,
        *private_host.command_lines,
    ]
    assert any("fetch" in line for line in private_host.command_lines)
    assert TOKEN not in " ".join(seen) + stored.decode(errors="replace")


def test_a_wrong_token_is_named_as_the_cause_and_not_shown(cc, private_host):
    with pytest.raises(CodeciteError, match="Authentication failed") as raised:
        cc.index(private_host.url.format("me:wr0ng-t0ken@"))
    assert "wr0ng" not in str(raised.value)


def test_the_users_credential_helper_opens_a_private_url(cc, private_host, tmp_path, monkeypatch):
    config = Repo(
        tmp_path / "user", {"store": private_host.url.format(f"me:{TOKEN}@")[:-8] + "\n"}, git=False
    )
    config.write({"config": f"[credential]\nhelper = store --file {config}/store\n"})
    monkeypatch.setitem(os.environ, "GIT_CONFIG_GLOBAL", f"{config}/config")
    assert cc.index(private_host.url.format(""), vectors=False).files == 1


def test_a_user_in_a_url_chooses_among_the_helpers_accounts(
    cc, private_host, tmp_path, monkeypatch
):
    accounts = [private_host.url.format(a)[:-8] for a in ("other:wrong@", f"me:{TOKEN}@")]
    config = Repo(tmp_path / "user", {"store": "\n".join(accounts) + "\n"}, git=False)
    helper = f"!f() {{ test $1 = get && git credential-store --file {config}/store get; }}; f"
    config.write({"config": f'[credential]\nhelper = "{helper}"\n'})
    monkeypatch.setitem(os.environ, "GIT_CONFIG_GLOBAL", f"{config}/config")
    assert cc.index(private_host.url.format("me@"), vectors=False).files == 1
    assert cc.index("app", vectors=False).files == 1  # a refresh by name has no user in its URL


@pytest.mark.parametrize("kept", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_what_an_older_commit_needs(cc, history, tmp_path, kept):
    history.git("config", "uploadpack.allowFilter", "true")
    history.git("clone", "-q", f"--filter={kept}", f"file://{history}", tmp_path / "partial")
    cc.index(tmp_path / "partial", vectors=False)
    history.path.rename(tmp_path / "away")
    with pytest.raises(CodeciteError, match="partial clone"):
        names(cc, "partial", "v1")
    assert "partial clone" in str(cc.ask("when did new_way change?", repos="partial").warnings)
    (tmp_path / "away").rename(history.path)
    assert names(cc, "partial", "v1") == ["old_way"]


def test_a_sha256_repository_by_its_url(cc, make_repo, monkeypatch):
    repo = make_repo({"app.py": NEW}, git=False)
    repo.git("init", "-q", "--object-format=sha256")
    commit = repo.commit()
    assert cc.index(f"file://{repo}", vectors=False).commit == commit
    assert names(cc, "repo", commit) == ["new_way"]
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Forge(repo.path.parent) as forge:
        assert cc.index(forge.push(repo), vectors=False).commit == commit
