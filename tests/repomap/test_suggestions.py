from codecite import Codecite
from codecite.repomap.repo_map import RepoMap
from codecite.repomap.suggestions import suggested_questions
from tests.conftest import Repo


def test_no_question_names_what_two_files_define(cc, tmp_path):
    long = "def load():\n" + "    step()\n" * 9
    files = {"a.py": long + "\n\ndef save():\n    return 1\n", "b.py": long}
    cc.index(Repo(tmp_path / "twice", files), vectors=False)
    assert suggested_questions(RepoMap.of(cc.graph("twice")))[1:] == ["How does `save` work?"]


def test_a_map_waits_for_a_graph_that_is_not_built_yet(cc, tmp_path):
    files = {"a.py": "def load():\n    return 1\n", "b.py": "from a import load\n\nload()\n"}
    cc.index(Repo(tmp_path / "early", files), vectors=False)
    with cc.snapshot("early").db.transaction() as connection:
        connection.execute("DELETE FROM graphs")  # as while the first index is under way
    assert RepoMap.of(Codecite(cc.settings).graph("early")).file_users == {"a.py": 1}
