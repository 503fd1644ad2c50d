import pytest

from codecite.repomap.description import describe
from codecite.repomap.repo_map import RepoMap
from codecite.repomap.summary import summarize
from tests.conftest import Repo

CODE = "def run():\n    return 1\n"


@pytest.fixture
def graph_of(cc, tmp_path):
    def graph(files, links=()):
        repo = Repo(tmp_path / "tonic", files)
        for name, target in links:
            (tmp_path / "tonic" / name).symlink_to(target)
        cc.index(repo, vectors=False)
        return cc.graph("tonic")

    return graph


@pytest.mark.parametrize(
    ("readme", "said"),
    [
        (
            "# Tonic\n\n## News\n\nVersion 2 brings many new features and fixes.\n\n"
            "Tonic is a web framework written in [Go](https://go.dev).\n",
            "Tonic is a web framework written in Go.",
        ),
        (
            "Tonic is a library for training models. It has these principles in mind:\n\n- one\n",
            "Tonic is a library for training models.",
        ),
        (
            '<p align="center">\n  <i>Tonic is a simple tool for analytics.</i>\n</p>\n\n'
            "A detailed guide can be found at the site of the project.\n",
            "Tonic is a simple tool for analytics.",
        ),
        (
            "Tonic\n~~~~~\n\n[Docs](a.md) | [Chat](b.md) | [Releases](c.md)\n\n"
            "Parses dates in many languages, and quickly.\n",
            "Parses dates in many languages, and quickly.",
        ),
    ],
)
def test_the_description_says_what_the_project_is(graph_of, readme, said):
    graph = graph_of({"README.md": readme, "tonic.py": CODE})
    assert [quote.text for quote in describe(RepoMap.of(graph))] == [said]


def test_a_linked_readme_is_read_in_the_main_package(graph_of):
    files = {
        "packages/tonic/README.md": "Tonic is a validation library for Python.\n",
        "packages/tonic/core.py": CODE * 9,
        "packages/extra/README.md": "Extra is a set of small additions to it.\n",
        "packages/extra/more.py": CODE,
    }
    graph = graph_of(files, [("README.md", "packages/tonic/README.md")])
    assert summarize(graph, 2500).startswith("Tonic is a validation library for Python.\n")


def test_the_summary_names_main_files_and_other_folders_within_its_budget(graph_of):
    files = {f"src/leaf_{number}.py": CODE for number in range(60)}
    files |= {"src/engine.py": CODE * 50, "tests/test_engine.py": CODE, "deps/lua/lua.py": CODE}
    summary = summarize(graph_of(files), 300)
    assert "\nsrc/: engine.py leaf_" in summary
    assert summary.endswith(" more)\nTests: tests/\nVendored: deps/")
    assert 250 < len(summary) <= 300
