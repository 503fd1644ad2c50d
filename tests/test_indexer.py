"""Indexing again: only the new work, nothing stale, and no harm from a run that stops."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codecite import BadInput, Cancelled, Codecite, NotFound, Settings
from codecite.ingest import listing
from tests.conftest import Repo
from tests.state import state_of

FILES = {
    "images.py": "def thumbnail(image):\n    return image.resize(64)\n",
    "network.py": "def retry(socket):\n    return socket.connect()\n",
}


def symbols(cc, question, **options):
    return [span.symbol for span in cc.search(question, repos="repo", **options).spans]


def test_only_what_changed_is_parsed_and_embedded(cc, make_repo):
    repo = make_repo(FILES)

    def work(**options):
        result = cc.index(repo, **options)
        return result.parsed, result.embedded

    assert work() == (2, 2)
    assert work() == work(ref="main") == (0, 0)
    repo.write({"images.py": FILES["images.py"] + "\n\ndef crop(image):\n    pass\n"})
    assert work() == (1, 1)
    repo.write(FILES)
    assert work() == (0, 0)
    repo.write({"network.py": None, "moved.py": FILES["network.py"]})
    assert work() == (0, 1)  # a card holds the path


def test_deleted_code_is_in_no_result(cc, make_repo):
    repo = make_repo(FILES)
    cc.index(repo)
    assert symbols(cc, "smaller picture", signals="vectors")[0] == "thumbnail"
    repo.write({"images.py": None})
    cc.index(repo)
    assert symbols(cc, "thumbnail image") == symbols(cc, "picture", signals="vectors") == ["retry"]
    assert not cc.graph("repo").refs("thumbnail").references


def test_an_edit_that_keeps_size_and_time_stamp_is_seen(cc, make_repo, monkeypatch):
    monkeypatch.setattr(listing, "_SETTLED_NS", 0)
    repo = make_repo(FILES)
    cc.index(repo, vectors=False)
    file = repo.path / "network.py"
    before = file.stat()
    file.write_text(FILES["network.py"].replace("retry", "again"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cc.search("again", repos=repo).spans[0].symbol == "again"


def test_words_are_searchable_before_the_vectors(cc, make_repo):
    seen = {}

    def look(progress):
        if progress.stage in ("searchable", "embed"):
            context = Codecite(cc.settings).search("thumbnail", repos="repo")
            seen[progress.stage] = (context.spans[0].symbol, context.vectors)

    cc.index(make_repo(FILES), progress=look)
    assert seen == {"searchable": ("thumbnail", False), "embed": ("thumbnail", False)}
    assert cc.search("thumbnail", repos="repo").vectors


@pytest.mark.parametrize("stage", ["parse", "graph", "embed", "store"])
def test_a_stopped_run_leaves_an_answer_and_the_next_one_finishes(cc, make_repo, stage):
    repo = make_repo(FILES)
    cc.index(repo)
    repo.write({"more.py": "def invoice():\n    pass\n"})

    def stop(progress):
        if progress.stage == stage:
            raise Cancelled("stopped")

    with pytest.raises(Cancelled):
        cc.index(repo, progress=stop)
    assert symbols(cc, "thumbnail")[0] == "thumbnail"
    result = cc.index(repo)
    assert (result.parsed, result.embedded) == (stage == "parse", stage != "store")
    assert symbols(cc, "bill for a customer", signals="vectors")[0] == "invoice"


def test_two_indexers_at_once_share_the_work(cc, make_repo, tmp_path):
    body = "".join(f"def job_{n}_{{0}}(x):\n    return x + {n}\n\n\n" for n in range(10))
    repo = make_repo({f"m{n}.py": body.format(n) for n in range(20)})
    command = [Path(sys.executable).with_name("codecite"), "index", repo, "--json"]
    runs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for _ in "ab"
    ]
    results = [json.loads(run.communicate()[0]) for run in runs]
    assert sum(result["parsed"] for result in results) == 20
    assert cc.search("job", repos="repo").vectors
    fresh = Codecite(Settings.load(home=tmp_path / "fresh"))
    fresh.index(repo, vectors=False)
    assert state_of(cc, "repo") == state_of(fresh, "repo")


def test_two_repositories_with_one_name_and_the_same_files_stay_apart(cc, make_repo):
    first, second = make_repo(FILES, name="a/app"), make_repo(FILES, name="b/app")
    assert [cc.index(repo).repo for repo in (first, second, first)] == ["app", "b-app", "app"]
    with pytest.raises(BadInput, match="belongs to"):
        cc.index(second, name="app")
    cc.remove("app")
    context = cc.search("smaller picture", repos="b-app")
    assert (context.spans[0].repo, context.vectors) == ("b-app", True)
    with pytest.raises(NotFound):
        cc.search("thumbnail", repos="app")


CONTENTS = [
    None,
    "def alpha():\n    return 1\n",
    "from a import alpha\n\n\ndef total():\n    return alpha()\n",
    "from b import *\n\n\nclass Value:\n    def compute(self):\n        return total()\n",
    "def total(value):\r\n    return value.compute()\r\n",
    "def broken(:\n",
]
EDITS = st.dictionaries(
    st.sampled_from(["a.py", "b.py", "pkg/__init__.py", "notes.md"]), st.sampled_from(CONTENTS)
)


@settings(max_examples=15)
@given(st.lists(EDITS, min_size=2, max_size=4))
def test_a_refreshed_index_equals_a_fresh_one(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("edits")
    repo = Repo(folder / "repo")
    refreshed, fresh = (Codecite(Settings.load(home=folder / name)) for name in ("one", "two"))
    for edits in steps:
        repo.write({p: text for p, text in edits.items() if text or (repo.path / p).exists()})
        refreshed.index(repo, vectors=False)
    fresh.index(repo, vectors=False)
    state = state_of(refreshed, "repo")
    assert state == state_of(fresh, "repo")
    for span in (span for spans in state["searches"] for span in spans):
        lines = (repo.path / span.path).read_bytes().decode().split("\n")
        assert span.text == "\n".join(lines[span.start_line - 1 : span.end_line])


def test_a_question_on_another_ref_leaves_the_default_as_it_was(cc, make_repo):
    repo = make_repo(FILES)
    old = repo.git("rev-parse", "HEAD")
    new = repo.commit({"network.py": None})
    cc.index(repo, ref="main", vectors=False)
    assert cc.read("network.py", repo="repo", ref=old).commit == old
    assert cc.snapshot("repo").commit == cc.repos()[0].commit == new


def test_a_folder_with_an_indexed_name_is_not_taken_for_it(cc, make_repo, monkeypatch):
    cc.index(make_repo(FILES, name="a/app"), vectors=False)
    monkeypatch.chdir(make_repo(FILES, name="b/app").path.parent)
    with pytest.raises(BadInput, match=r"Write \./app"):
        cc.index("app")


def test_a_name_is_held_while_its_first_index_runs(cc, make_repo):
    first, second = make_repo(FILES, name="a/app"), make_repo(FILES, name="b/app")
    names = set()
    cc.index(
        first, vectors=False, progress=lambda _: names.add(cc.index(second, vectors=False).repo)
    )
    assert names == {"b-app"}
