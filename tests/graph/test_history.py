import pytest

from codecite.errors import BadInput
from codecite.graph.history import History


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
    assert [(step.old, step.new) for step in past.renames("one")] == [
        ("one", "two"),
        ("two", "three"),
    ]
    assert [step.new for step in past.renames("dropped")] == [None]
    assert past.renames("never") == past.renames("on") == past.renames("--all") == ()


def test_nothing_of_the_repositorys_is_run(cc, make_repo, tmp_path):
    repo = make_repo({"a.py": "def one(): pass\n", ".gitattributes": "* diff=x filter=x\n"})
    repo.commit({"a.py": "def two(): pass\n"})
    for key in ("diff.x.textconv", "diff.x.command", "filter.x.clean", "core.fsmonitor"):
        repo.git("config", key, f"touch {tmp_path}/ran; cat")
    repo.git("config", "blame.ignoreRevsFile", "missing")
    repo.write({"a.py": "def two(): pass\nedit = 1\n"})
    past = history(cc, repo)
    assert past.blame("a.py") and past.log("a.py", 1, 2) and past.renames("one")
    assert not (tmp_path / "ran").exists()


def test_a_plain_folder_has_no_history(cc, make_repo):
    with pytest.raises(BadInput, match="no git history"):
        history(cc, make_repo({"a.py": "a = 1\n"}, git=False))
