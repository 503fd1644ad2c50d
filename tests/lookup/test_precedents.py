"""A question on adding a new thing is shown how earlier commits added one."""

import pytest

from codecite import Codecite, Settings
from codecite.lookup.precedents import kind_to_add
from tests.conftest import Repo
from tests.lookup.conftest import Asker, cited, pins, titled

TITLE = "What 3 earlier commits changed"


def registry(*formats):
    rows = "".join(f'    "{name}": write_{name},\n' for name in formats)
    return {"app/registry.py": f"WRITERS = {{\n{rows}}}\n"}


def exporter(name):
    return {
        f"app/export/{name}.py": f"def write_{name}(rows):\n    return '{name}'\n",
        "private/customers.py": f"WANTS = '{name}'\n",
    }


def with_exporters(folder, names):
    files = {"app/main.py": "LIMIT = 0\n", "app/export/base.py": "", ".codeciteignore": "private/"}
    repo = Repo(folder / "app", files | registry() | {"private/customers.py": ""})
    for count, name in enumerate(names, 1):
        repo.commit(registry(*names[:count]) | exporter(name), f"Add {name} exporter")
        repo.commit({"app/main.py": f"LIMIT = {count}\n"}, f"Add missing check to {name} exporter")
    repo.commit(registry("text", *names), "Keep plain text first")  # moves every entry down
    return Asker(Codecite(Settings.load(home=folder / "home")), repo)


@pytest.fixture(scope="module")
def ask_app(tmp_path_factory):
    return with_exporters(tmp_path_factory.mktemp("precedents"), ["csv", "xml", "pdf"])


def test_the_places_are_listed_with_the_newest_example_at_its_lines_today(ask_app):
    analysis = ask_app("i want to add a new exporter, what do i touch")
    finding = titled(analysis, TITLE)
    example, *places, caveat = (fact.text for fact in finding.facts)
    assert example.endswith("Add pdf exporter") and "may need more" in caveat
    # Not the ignored file, nor the one that only repairs changed.
    assert sorted(places) == [
        "A new file `app/export/*.py`, in 3 of them",
        "`app/registry.py`, in 3 of them",
    ]
    assert sorted(cited(finding)) == ["pdf.py:1", "registry.py:5"]
    assert sorted(pins(analysis)) == [("pdf.py", 1, 2), ("registry.py", 2, 6)]


def test_an_answer_without_a_model_shows_the_list(ask_app):
    answer = ask_app.cc.ask("how do I add another exporter?", repos=ask_app.name)
    assert TITLE in answer.answer and "app/registry.py" in {c.path for c in answer.citations}


def test_a_kind_that_no_commit_added_gives_no_list(ask_app):
    assert not ask_app("how do I add a new importer?").findings


def test_two_commits_are_no_pattern(tmp_path):
    assert not with_exporters(tmp_path, ["csv", "xml"])("how do I add a new exporter?").findings


def test_a_file_that_few_of_the_matching_commits_changed_is_no_pattern(tmp_path):
    repo = Repo(tmp_path / "app", {f"feed_{n}.py": "" for n in range(3)})
    for n in range(12):
        repo.commit({f"feed_{n % 3}.py": f"step = {n}\n"}, f"Add step {n} to a feed")
    ask = Asker(Codecite(Settings.load(home=tmp_path / "home")), repo)
    assert not ask("how do I add a new feed?").findings


def test_a_folder_without_history_is_searched_without_a_warning(tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain" / "export.py").write_text("def exporter():\n    pass\n")
    ask = Asker(Codecite(Settings.load(home=tmp_path / "home")), tmp_path / "plain")
    analysis = ask("how do I add a new exporter?")
    assert not (analysis.findings or analysis.warnings)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("where do I add a new built-in file type?", "file type"),
        ("Steps for adding a config option", "config option"),
        ("we need to support another database like mssql", "database"),
        ("add one more locale", "locale"),
        ("new locale for the dashboard", "locale"),
        ("how to contribute a plugin", "plugin"),
        ("when do we add a new connection to the pool?", ""),
        ("how do I create a new application and get its token", ""),
        ("how do I add a header to my request?", ""),
        ("why does the client add a new cookie?", ""),
    ],
)
def test_only_a_wish_to_extend_the_project_names_a_kind(text, kind):
    assert kind_to_add(text) == kind.split()
