"""No list is a confident zero: each one says what a text search finds beyond it."""

import json

import pytest

from codecite import Codecite, Settings
from tests.conftest import Repo

KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "MIIEow" * 10 + "\n"
STORE = """\
class Store:
    def flush_all(self):
        pass


def open_store():
    return Store()


def lonely():
    pass
"""
FILES = {
    "store.py": STORE,
    "other.py": """
        class Cache:
            def flush_all(self):
                pass

        def clear(cache: Cache, anything):
            cache.flush_all()
            anything.flush_all()
            getattr(anything, "open_store")  # reflection
            # open_store is slow
    """,
    "wired.py": "# @generated\nopen_store()\nclass Wired(Store): ...\ndef wire_up(): ...\n",
    "app.min.js": "var a=1;" * 500 + "open_store();" + "var b=1;" * 500,
    "job.pl": "open_store();\nreopen_store();\n",
    "setup.toml": 'entry = "store:open_store"\n',
    "README.md": "Call open_store.\nIt is never lonely.\n",
    "tests/test_store.py": "from store import open_store\n\ndef check_it():\n    open_store()\n",
    ".env": "HOOK=open_store\n",
    "keys.py": f"# @generated\nopen_store('''{KEY}''')\n",
    "private/p.py": "open_store()\n",
    ".codeciteignore": "private/\n",
}


@pytest.fixture(scope="module")
def cc(tmp_path_factory):
    made = Codecite(Settings.load().model_copy(update={"home": tmp_path_factory.mktemp("home")}))
    made.index(Repo(tmp_path_factory.mktemp("code") / "shop", FILES), vectors=False)
    return made


def places(result):
    return [(match.path, match.line, match.kind) for match in result.text_matches]


def findings(cc, question):
    found = cc.search(question, repos="shop").findings
    return {finding.title: [fact.text for fact in finding.facts] for finding in found}


def test_refs_shows_every_other_mention_but_none_in_a_secret_or_ignored_file(cc):
    found = cc.graph("shop").refs("open_store")
    assert places(found) == [
        ("app.min.js", 1, "skipped"),
        ("wired.py", 2, "skipped"),
        ("job.pl", 1, "unparsed"),
        ("setup.toml", 1, "config"),
        ("other.py", 8, "string"),
        ("other.py", 9, "comment"),
        ("README.md", 1, "document"),
    ]
    assert "open_store();" in found.text_matches[0].text
    assert found.warnings[0].endswith("app.min.js, wired.py, job.pl")
    assert places(cc.graph("shop").callers("open_store")) == places(found)


def test_a_use_of_a_namesake_is_accounted_for(cc):
    found = cc.graph("shop").refs("Store.flush_all")
    assert (found.text_matches, found.warnings) == ((), ())


def test_tests_shows_a_use_in_a_test_of_unknown_kind(cc):
    found = cc.graph("shop").tests("open_store")
    assert found.tests == ()
    assert ("tests/test_store.py", 4, "other") in places(found)
    assert "README.md" not in {match.path for match in found.text_matches}


@pytest.mark.parametrize(
    ("name", "near"), [("open_stoer", "open_store"), ("Shop.flush_all", "Cache.flush_all")]
)
def test_an_unknown_name_says_so_and_offers_near_ones(cc, name, near):
    graph = cc.graph("shop")
    for found in (graph.refs(name), graph.tests(name), graph.callees(name)):
        assert found.near[0] == near
        assert f"defines no '{name}' in shop. Did you mean {near}" in found.warnings[0]


def test_a_skipped_file_is_not_called_unknown(cc):
    assert cc.graph("shop").refs("wired.py").warnings[0] == "wired.py is not indexed (generated)"


def test_impact_keeps_possible_uses_and_text_matches_of_a_lost_name(cc):
    patch = "--- a/store.py\n+++ b/store.py\n"
    patch += "@@ -2 +2 @@\n-    def flush_all(self):\n+    def drain(self):\n"
    patch += "@@ -6 +6 @@\n-def open_store():\n+def make_store():\n"
    impact = cc.graph("shop").impact(patch=patch)
    in_other = [(one.line, one.certainty) for one in impact.dangling if one.path == "other.py"]
    assert in_other == [(7, "possible")]
    assert {("wired.py", 2, "skipped"), ("job.pl", 1, "unparsed")} <= set(places(impact))

    patch += "--- a/wired.py\n+++ b/wired.py\n@@ -2 +2 @@\n-open_store()\n+make_store()\n"
    assert ("wired.py", 2, "skipped") not in places(cc.graph("shop").impact(patch=patch))


def test_answers_show_the_text_matches(cc):
    title = "Text matches that the code graph cannot account for"
    callers = findings(cc, "Who calls `open_store`?")[f"{title}: 7"]
    assert "`wired.py:2`, in a generated or minified file: `open_store()`" in callers
    assert "Wired(Store)" in findings(cc, "What are the subclasses of `Store`?")[f"{title}: 1"][0]
    assert findings(cc, "Who calls `lonely`?") == {
        "Callers of `lonely`: 0": ["The code graph has none, and a text search finds no more."]
    }


def test_a_name_that_only_generated_code_has_is_not_said_to_be_nowhere(cc):
    found = cc.search("Where is wire_up defined?", repos="shop")
    assert found.found and "wire_up" not in found.unknown
    assert "`wired.py:4`" in found.findings[0].facts[0].text


def test_a_file_too_large_to_search_is_named(home, make_repo):
    cc = Codecite(Settings.load(max_file_bytes=200))
    cc.index(make_repo({"store.py": STORE, "big.py": "lonely()\n" * 50}), vectors=False)
    assert cc.graph("repo").callers("lonely").warnings[0].endswith("to be searched: big.py")


def notebook(source, indent, language="python"):
    cells = [{"cell_type": "code", "outputs": [], "source": source}]
    metadata = {"kernelspec": {"language": language}}
    return json.dumps({"cells": cells, "metadata": metadata}, indent=indent)


@pytest.mark.parametrize(
    ("path", "text", "kind"),
    [
        ("one_line.ipynb", notebook("x = 1\nlonely()", None), "skipped"),
        ("brought_back.ipynb", notebook("x = 1\nlonely()", None), "unparsed"),
        ("whole_cells.ipynb", notebook("x = 1\nlonely()", 1), "unparsed"),
        ("in_r.ipynb", notebook(["lonely()"], 1, "R"), "unparsed"),
        ("script.py", 'exec("if x:\\n\\tlonely()")\n', "string"),
        ("table.pl", "a;\nb;\nc;\n@t = (" + "1, " * 9000 + "lonely());\n", "unparsed"),
    ],
)
def test_a_use_after_an_escape_or_far_along_a_line_is_found(graph_of, path, text, kind):
    graph = graph_of({"store.py": STORE, ".codeciteignore": "!brought_back.ipynb\n", path: text})
    assert [(one.path, one.kind) for one in graph.callers("lonely").text_matches] == [(path, kind)]
