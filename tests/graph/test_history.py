import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from codecite.errors import BadInput, NotFound
from codecite.graph import bounded_git, renames
from codecite.graph.history import PATCH_CHARACTERS, History
from codecite.ingest.git import Git, GitTimedOut


def history(cc, repo):
    return History(cc.snapshot(cc.index(repo, vectors=False).repo))


def test_blame_and_log_follow_a_moved_file_and_the_work_trees_edits(cc, make_repo):
    repo = make_repo({"old.py": "a = 1\nb = 2\nc = 3\n"})
    repo.commit({"old.py": None, "-a b.py": "a = 1\nb = 2\nc = 3\n"}, "Move")
    repo.commit({"-a b.py": "a = 1\nb = 20\nc = 3\n"}, "Raise b\n\nIt was too low.")
    repo.write({"-a b.py": "new = 0\na = 1\nb = 20\nc = 3\n", "draft.py": "d = 1\n"})
    past = history(cc, repo)
    runs = [(run.start_line, run.commit and run.commit.subject) for run in past.blame("-a b.py")]
    assert runs == [(1, None), (2, "Change the code"), (3, "Raise b"), (4, "Change the code")]
    newest, _ = past.log("-a b.py", 3, 3)
    assert newest.body == "It was too low." and "+b = 20" in newest.patch
    assert [commit.subject for commit in past.log("-a b.py")][:2] == ["Raise b", "Move"]
    assert len(past.log("-a b.py")) == 3 and len(past.log(limit=1)) == 1
    assert past.blame("draft.py")[0].commit is None and past.log("draft.py", 1, 1) == ()


def test_renames_are_followed_past_an_alias_and_a_removal_is_told_apart(cc, make_repo):
    body = "(x):\n    return x\n"
    other = "def unrelated(y):\n    print(y)\n    raise KeyError(y)\n"
    repo = make_repo({"a.py": f"def one{body}\nuse = one\n", "b.py": f"def dropped{body}"})
    repo.commit({"a.py": f"def two{body}\nuse = two\n\none = two\n"})
    repo.commit({"a.py": f"def two{body}\nuse = two\n", "b.py": other})
    repo.commit({"a.py": f"def three{body}\nuse = three\n"})
    past = history(cc, repo)
    assert [(step.old, step.new) for step in past.renames("one").steps] == [
        ("one", "two"),
        ("two", "three"),
    ]
    assert [step.new for step in past.renames("dropped").steps] == [None]
    assert (
        past.renames("never").steps == past.renames("on").steps == past.renames("--all").steps == ()
    )


def test_nothing_of_the_repositorys_is_run(cc, make_repo, tmp_path):
    repo = make_repo({"a.py": "def one(): pass\n", ".gitattributes": "* diff=x filter=x\n"})
    repo.commit({"a.py": "def two(): pass\n"})
    for key in ("diff.x.textconv", "diff.x.command", "filter.x.clean", "core.fsmonitor"):
        repo.git("config", key, f"touch {tmp_path}/ran; cat")
    repo.git("config", "blame.ignoreRevsFile", "missing")
    repo.write({"a.py": "def two(): pass\nedit = 1\n"})
    past = history(cc, repo)
    assert past.blame("a.py") and past.log("a.py", 1, 2) and past.renames("one").steps
    assert past.show("HEAD").commit.patch and past.search("two", in_patches=True).commits
    assert not (tmp_path / "ran").exists()


def test_a_plain_folder_has_no_history(cc, make_repo):
    with pytest.raises(BadInput, match="no git history"):
        history(cc, make_repo({"a.py": "a = 1\n"}, git=False))


def subjects(found):
    return [commit.subject for commit in found.commits]


def test_messages_and_patches_are_searched(cc, make_repo):
    repo = make_repo({"net/a.py": "retries = 3\n"})
    repo.commit({"net/a.py": "retries = 0\n"}, "Stop retrying by default\n\nIt hid outages.")
    repo.commit({"b.py": "b = 1\n"}, "Change the default colour")
    repo.commit({"b.py": "b = 2\n"}, "Retrace nothing")
    past = history(cc, repo)
    found = past.search("why are retries off by default", limit=1)
    assert subjects(found) == ["Stop retrying by default"] and found.more and not found.cut_short
    assert subjects(past.search("default", "./net/")) == ["Stop retrying by default"]
    assert subjects(past.search("fault")) == subjects(past.search("--output=x1")) == []
    newest, _ = past.search("retries = 3", in_patches=True).commits
    assert "-retries = 3\n+retries = 0" in newest.patch
    for text, path in (("", None), ("the", None), ("a\0b", None), ("retry", "../x")):
        with pytest.raises(BadInput):
            past.search(text, path)


def test_a_commit_is_shown_source_first_and_says_where_it_is_cut(cc, make_repo):
    repo = make_repo({"z.py": "z = 1\n"})
    repo.commit({"z.py": "z = 2\n", "NOTES.md": "A line.\n" * 3000}, "Raise z\n\nOne.\n\nTwo.")
    past = history(cc, repo)
    shown = past.show("HEAD")
    assert shown.commit.body == "One.\n\nTwo." and shown.paths == ("z.py", "NOTES.md")
    assert shown.cut_short and len(shown.commit.patch) < PATCH_CHARACTERS + 100
    assert "+z = 2" in shown.commit.patch and shown.commit.patch.endswith("are not shown]")
    assert not past.show("HEAD", "z.py").cut_short and "+z = 1" in past.show("HEAD~1").commit.patch


def test_a_merge_is_shown_against_its_first_parent(cc, make_repo):
    repo = make_repo({"a.py": "a = 1\n"})
    repo.git("checkout", "-qb", "side")
    repo.commit({"b.py": "b = 1\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"c.py": "c = 1\n"})
    repo.git("merge", "-q", "--no-edit", "side")
    shown = history(cc, repo).show("HEAD")
    assert shown.paths == ("b.py",) and "+b = 1" in shown.commit.patch


def test_only_the_history_of_indexed_refs_is_shown(cc, make_repo):
    repo = make_repo({"a.py": "a = 1\n"})
    repo.git("checkout", "-qb", "private")
    private = repo.commit({"a.py": "a = 2\n"}, "Unreleased plan")
    repo.git("checkout", "-q", "main")
    repo.write({"a.py": "a = 3\n"})
    repo.git("stash")
    past = history(cc, repo)
    assert not past.search("unreleased plan").commits
    for revision in ("private", private, "stash", "nowhere", "^main"):
        with pytest.raises(NotFound, match="indexed history"):
            past.show(revision)


def test_files_left_out_of_the_index_are_left_out_of_history(cc, make_repo):
    key = "-----BEGIN PRIVATE KEY-----\n" + "hidden" * 10 + "\n"
    hidden = {".env": "A=hidden\n", 'inner/a "b".py': "hidden = 1\n", "key.txt": key}
    repo = make_repo({"a.py": "a = 1\n"})
    added = repo.commit({"a.py": "a = 2\n", **hidden})
    repo.commit(dict.fromkeys(hidden) | {".codeciteignore": "inner/\n"})
    past = history(cc, repo)
    patch = past.show(added).commit.patch
    assert "+a = 2" in patch and "hidden" not in patch
    assert not past.search("hidden", in_patches=True).commits and not past.renames("hidden").steps
    with pytest.raises(NotFound, match="left out"):
        past.show(added, ".env")


def test_an_old_rename_is_found_by_sampling(cc, make_repo, monkeypatch):
    monkeypatch.setattr(renames, "RECENT_COMMITS", 2)
    monkeypatch.setattr(renames, "_BISECTED_TO", 2)
    repo = make_repo({"a.py": "def one(x):\n    return x\n"})
    repo.commit({"a.py": "def two(x):\n    return x\n"})
    for number in range(10):
        repo.commit({"b.py": f"b = {number}\n"})
    past = history(cc, repo)
    assert not past.renames("one", thorough=False).steps
    assert [step.new for step in past.renames("one").steps] == ["two"]
    assert past.renames("never") == renames.NameHistory((), cut_short=False, sampled=True)


def test_work_that_is_cut_short_says_so_and_is_not_remembered(cc, make_repo, monkeypatch):
    repo = make_repo({"a.py": "def one(): pass\n"})
    repo.commit({"a.py": "def two(): pass\n"}, "Rename it")
    past = history(cc, repo)
    with monkeypatch.context() as patched:
        patched.setattr(bounded_git, "_MOST_BYTES", 50)
        assert past.search("rename").cut_short and past.renames("one").cut_short
        assert past.search("one", in_patches=True).cut_short
        with pytest.raises(GitTimedOut, match="cut short"):
            past.log()
    assert past.renames("one").steps[0].new == "two"


def test_git_is_stopped_at_its_deadline(make_repo):
    git = Git(make_repo({"a.py": "a = 1\n"}).path)
    endless = b"HEAD:a.py\n" * 1000
    _, complete = git.run_within(
        "cat-file", "--batch", seconds=0, size=10**9, stdin=endless, env={}
    )
    assert not complete


def test_askers_share_a_scan_and_scans_run_one_at_a_time(cc, make_repo, monkeypatch):
    past = history(cc, make_repo({"a.py": "a = 1\n"}))
    run_within, started, alone = Git.run_within, [], threading.Lock()

    def slowly(git, *args, **options):
        assert alone.acquire(blocking=False)
        started.append(args)
        time.sleep(0.3)
        alone.release()
        return run_within(git, *args, **options)

    monkeypatch.setattr(Git, "run_within", slowly)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda text: past.search(text, in_patches=True), ["a =", "= 1"] * 4))
    assert len(started) == 2 and all(len(result.commits) == 1 for result in found)
