import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codecite.errors import BadInput
from codecite.graph.impact.patches import apply, read_patch

CORE = """\
import os


class Grid:
    def __init__(self):
        self.cells = []

    def coords(self, rank):
        return divmod(rank, len(self.cells))

    def size(self):
        return len(self.cells)
"""
FILES = {
    "core.py": CORE,
    "use.py": """
        from core import Grid

        def place(grid: Grid, other):
            return grid.coords(1)

        def count(grid: Grid):
            return grid.size()
    """,
    "test_use.py": """
        import use

        def test_place():
            use.place(None, None)

        def test_count():
            use.count(None)
    """,
}
RESIZED = CORE.replace("return len(self.cells)", "return 2 * len(self.cells)")


@pytest.fixture
def repo(make_repo, cc):
    made = make_repo(FILES)
    cc.index(made, vectors=False)
    return made


def changed(impact):
    return [(one.name, one.change) for one in impact.changed]


def assert_resized(impact):
    assert changed(impact) == [("Grid.size", "modified")]
    assert [(one.path, one.within) for one in impact.affected] == [("use.py", "count")]
    assert [(one.name, one.via) for one in impact.tests] == [("test_count", ("count",))]
    assert impact.untested == impact.dangling == impact.new_cycles == ()


def test_every_way_to_name_a_change(cc, repo):
    first = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-qb", "feature/size")
    repo.write({"core.py": RESIZED})
    patch = repo.git("diff") + "\n"
    assert_resized(cc.graph(repo).impact())
    assert_resized(cc.graph(repo).impact("main"))
    assert_resized(cc.graph(repo).impact(patch=patch))  # already applied
    head = repo.commit()
    assert changed(cc.graph(repo).impact()) == []
    repo.git("checkout", "-q", "main")
    repo.commit({"other.py": "def unrelated(): ...\n"})
    for change in (f"{first}..{head}", "main...feature/size", "feature/size", head[:8]):
        assert_resized(cc.graph(repo).impact(change))
    refs = cc.repos()[0].refs
    assert_resized(cc.graph(repo).impact(patch=patch))
    assert cc.repos()[0].refs == refs
    assert (repo.path / "core.py").read_text() == CORE
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "feature/size")
    assert_resized(cc.graph(repo).impact("feature/size"))
    assert ("Grid.size", "added") in changed(cc.graph(repo).impact(first))


def test_a_pull_request_is_fetched_through_its_ref(cc, repo, tmp_path):
    clone = tmp_path / "clone"
    repo.git("clone", "-q", str(repo), str(clone))
    repo.git("checkout", "-q", "--detach")
    repo.git("update-ref", "refs/pull/7/head", repo.commit({"core.py": RESIZED}))
    repo.git("checkout", "-q", "main")
    cc.index(clone, vectors=False)
    assert_resized(cc.graph(clone).impact("https://example.com/team/app/pull/7/files"))


def test_a_page_of_another_repository_is_refused(cc, repo):
    repo.git("remote", "add", "origin", "https://example.invalid/team/app.git")
    with pytest.raises(BadInput, match="whose remote is"):
        cc.graph(repo).impact("https://example.invalid/team/other/pull/7")


def test_a_rename_shows_the_uses_left_behind(cc, repo):
    repo.write({"core.py": CORE.replace("def coords", "def position"), "x.py": "thing.coords()\n"})
    impact = cc.graph(repo).impact()
    assert [(one.name, one.was) for one in impact.changed if one.change == "renamed"] == [
        ("Grid.position", "core.py::Grid.coords")
    ]
    assert [(one.path, one.line, one.certainty) for one in impact.dangling] == [
        ("use.py", 4, "resolved"),
        ("x.py", 1, "possible"),
    ]
    assert [one.name for one in impact.tests] == ["test_place"]
    assert "Grid.position" in [one.name for one in impact.untested]


def test_a_deleted_module_leaves_its_imports_dangling(cc, repo):
    repo.write({"core.py": None})
    impact = cc.graph(repo).impact()
    assert ("Grid", "removed") in changed(impact)
    assert ("use.py", 1, "import") in [(one.path, one.line, one.role) for one in impact.dangling]
    assert impact.total_tests == 2


def test_a_library_namesake_does_not_dangle(cc, repo):
    repo.commit({"b.py": "import core\nfrom numpy import core as theirs\n"})
    repo.write({"use.py": FILES["use.py"].replace("coords(1)", "coords(2)")})
    assert cc.graph(repo).impact().dangling == ()


def test_a_new_cycle_and_untested_code(cc, repo):
    repo.write({"core.py": f"import use\n{CORE}\n\ndef fresh():\n    return 1\n"})
    impact = cc.graph(repo).impact()
    assert changed(impact) == [("fresh", "added")]
    assert impact.untested == impact.changed
    assert [cycle.modules for cycle in impact.new_cycles] == [("core", "use")]


def test_a_patch_may_move_files_with_odd_names(cc, repo):
    repo.git("mv", "core.py", 'nú "cleo".py')
    repo.write({"new file.py": "def fresh(): ...\n"})
    repo.git("add", "-A")
    patch = repo.git("diff", "--cached", "-M") + "\n"
    repo.git("reset", "-q", "--hard")
    impact = cc.graph(repo).impact(patch=patch.replace("\n", "\r\n"))
    assert impact.files == ("core.py", "new file.py", 'nú "cleo".py')
    assert ("Grid.coords", "renamed") in changed(impact)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"change": "--output=x"}, "not a branch"),
        ({"change": "nowhere..HEAD"}, "No branch"),
        ({"change": "https://example.com/team/app"}, "not the page"),
        ({"patch": "hello"}, "not a unified diff"),
        ({"patch": "--- a/core.py\n+++ b/core.py\n@@ -1,2 +1,2 @@\n-x\n"}, "cut short"),
        ({"patch": "--- a/core.py\n+++ b/core.py\n@@ -1 +1 @@\n-x\n+y\n"}, "does not fit core.py"),
        ({"patch": "--- /dev/null\n+++ b/../x.py\n@@ -0,0 +1 @@\n+y\n"}, "no path in the"),
    ],
)
def test_bad_changes_name_their_fault(cc, repo, options, message):
    with pytest.raises(BadInput, match=message):
        cc.graph(repo).impact(**options)


LINES = st.lists(st.sampled_from(["a", "b", "", "-- x", "++ y", "@@ -1 +1 @@", "\\", "\x0c"]))


@given(LINES, LINES, st.integers(0, 3))
def test_a_diff_applies_both_ways(old, new, context):
    text = "\n".join(difflib.unified_diff(old, new, "f", "f", n=context, lineterm=""))
    for patch in read_patch(text):
        assert apply(patch, old) == new
        assert apply(patch.reversed(), new) == old


@given(
    st.lists(
        st.sampled_from(
            ["diff --git a/x b/x", '--- "\\9"', "+++ ", "@@ -1,0 +0 @@", "+", "copy to "]
        )
    )
)
def test_a_garbled_diff_is_read_or_refused(lines):
    try:
        patches = read_patch("\n".join(lines))
    except BadInput:
        return
    assert bool(patches) == bool(lines)


def test_a_rename_in_one_platforms_file_leaves_its_callers_in_doubt(cc, make_repo):
    def on(system, name):
        return f"//go:build {system}\n\npackage disk\n\nfunc {name}() int {{ return 1 }}\n"

    repo = make_repo(
        {
            "disk_linux.go": on("linux", "free"),
            "disk_windows.go": on("windows", "free"),
            "disk.go": "package disk\n\nfunc Full() bool { return free() == 0 }\n",
        }
    )
    cc.index(repo, vectors=False)
    repo.write({"disk_linux.go": on("linux", "available")})
    dangling = cc.graph(repo).impact().dangling
    assert [(one.path, one.line, one.certainty) for one in dangling] == [("disk.go", 3, "possible")]


def test_an_override_leaves_its_callers_in_doubt_if_renamed_but_not_if_removed(cc, repo):
    child = "from core import Grid\n\nclass Torus(Grid):\n    wraps = True\n"
    override = "\n    def size(self):\n        return 0\n"
    use = "from torus import Torus\n\ndef area(torus: Torus):\n    return torus.size()\n"
    repo.commit({"torus.py": child + override, "area.py": use})
    repo.write({"torus.py": child + override.replace("size", "extent")})
    (use,) = cc.graph(repo).impact().dangling
    assert (use.path, use.line, use.certainty) == ("area.py", 4, "possible")
    repo.write({"torus.py": child})
    assert cc.graph(repo).impact().dangling == ()


def test_renaming_a_method_that_overrides_a_library_lists_its_callers(cc, make_repo):
    job = "class Job extends Thread {\n  public void run() {}\n}\n"
    repo = make_repo(
        {"Job.java": job, "Use.java": "class Use {\n  void go(Job j) { j.run(); }\n}\n"}
    )
    cc.index(repo, vectors=False)
    repo.write({"Job.java": job.replace("run", "work")})
    assert [(one.path, one.line) for one in cc.graph(repo).impact().dangling] == [("Use.java", 2)]


def test_a_renamed_method_of_a_named_slice_is_missed_in_its_own_file(cc, make_repo):
    tags = "package a\n\ntype Tags []string\n\nfunc (t Tags) first() string { return t[0] }\n"
    tags += "\nfunc Head(t Tags) string { return t.first() }\n"
    repo = make_repo({"tags.go": tags})
    cc.index(repo, vectors=False)
    repo.write({"tags.go": tags.replace(") first(", ") front(")})
    assert [one.line for one in cc.graph(repo).impact().dangling] == [7]


def test_a_prototype_does_not_hide_that_its_function_is_gone(cc, make_repo):
    sums = "int own(void);\nint first(void) { return own(); }\n"
    sums += "int own(void) { return 1; }\nint far(void) { return 2; }\n"
    repo = make_repo({"sums.c": sums, "main.c": "int far(void);\nint main() { return far(); }\n"})
    cc.index(repo, vectors=False)
    (caller,) = cc.graph(repo).refs("sums.c::far", roles=["call"]).references
    assert (caller.path, caller.line, caller.certainty) == ("main.c", 2, "possible")
    repo.write({"sums.c": sums.replace("own(void) {", "mine(void) {").replace("far", "near")})
    dangling = cc.graph(repo).impact().dangling
    assert [(one.path, one.line) for one in dangling] == [("main.c", 2), ("sums.c", 2)]
