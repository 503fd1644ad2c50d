"""Rules for the whole source tree that import-linter's layers do not express."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

import codecite

PACKAGE = Path(codecite.__file__).parent
SQL = re.compile(r"\b(?:SELECT|INSERT (?:OR \w+ )?INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA)\b")


@pytest.fixture(scope="module")
def nodes():
    """Every node of every syntax tree, with the path of its file."""
    return [
        (file.relative_to(PACKAGE).as_posix(), node)
        for file in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
    ]


def test_no_class_name_is_defined_twice(nodes):
    files = defaultdict(list)
    for path, node in nodes:
        if isinstance(node, ast.ClassDef):
            files[node.name].append(path)
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}


def test_sql_stays_in_the_store_packages_and_the_graphs_tables(nodes):
    with_sql = {
        path
        for path, node in nodes
        if isinstance(node, ast.Constant) and SQL.search(str(node.value))
    }
    outside = {path for path in with_sql if not path.startswith(("store/", "api/store/"))}
    assert outside == {"graph/tables.py"}


def test_no_modules_import_one_another_in_a_circle():
    """Imports inside functions and under `TYPE_CHECKING` count too."""
    graph = grimp.build_graph("codecite", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "codecite.indexer" in imports["codecite.facade"]
    TopologicalSorter(imports).prepare()  # raises CycleError, which names the circle


def test_no_scripts_of_the_web_page_import_one_another_in_a_circle():
    imports = {
        file.name: re.findall(r'from "\./([\w.]+)"', file.read_text("utf-8"))
        for file in (PACKAGE / "api/page").glob("*.js")
    }
    assert "viewer.js" in imports["main.js"]
    TopologicalSorter(imports).prepare()
