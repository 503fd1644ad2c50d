import pytest

FILES = {
    "a.py": "import b\n\ndef pair() -> tuple[int, int]:\n    return 1, 2, 3\n",
    "b.py": "import a\n\ndef use():\n    return a.pair()  # \x1b[31m\n",
    "test_b.py": "from b import use\n\ndef test_use():\n    use()\n",
}


@pytest.fixture
def repo(make_repo, cc):
    made = make_repo(FILES)
    cc.index(made, vectors=False)
    return made


def test_refs_pages_and_keeps_code_as_text(cli, repo):
    found = cli("refs", "pair", "--json", cwd=repo).json["references"][1]
    wanted = {"path": "b.py", "line": 4, "role": "call", "within": "use", "certainty": "resolved"}
    assert found.items() >= wanted.items()
    assert (
        "1 of 2 references. For the next page: --offset 1"
        in cli("refs", "pair", "--limit", 1, cwd=repo).stdout
    )
    shown = (
        cli("refs", "test_use", "--to", "pair", cwd=repo).stdout
        + cli("refs", "pair", "--callers", cwd=repo).stdout
    )
    assert "b.py:4  use -> pair" in shown
    assert "\\x1b[31m" in shown
    assert "only one of" in cli("refs", "pair", "--callers", "--callees", status=2).stderr


def test_tests_cycles_and_drift(cli, repo):
    shown = cli("tests", "pair", cwd=repo).stdout
    assert "test_b.py:3  test_use\n    -> use -> pair  (b.py:4)" in shown
    assert "not measured coverage" in shown
    assert "a.py:1  imports b  <- break here" in cli("cycles", cwd=repo).stdout
    assert [one["symbol"] for one in cli("drift", "--json", cwd=repo).json["findings"]] == ["pair"]


def test_impact_of_a_patch_on_stdin(cli, repo):
    patch = "--- a/a.py\n+++ b/a.py\n@@ -3 +3 @@\n"
    patch += "-def pair() -> tuple[int, int]:\n+def trio() -> tuple[int, int]:\n"
    shown = cli("impact", "-", cwd=repo, stdin=patch).stdout
    assert "a.py:3  renamed function trio (was a.py::pair)" in shown
    assert "removed or renamed symbols (1)\nb.py:4" in shown
    assert "No patch file" in cli("impact", "missing.patch", cwd=repo, status=2).stderr
