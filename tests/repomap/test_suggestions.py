from codecite.repomap.repo_map import RepoMap
from codecite.repomap.suggestions import suggested_questions
from tests.conftest import Repo


def test_no_question_names_what_two_files_define(cc, tmp_path):
    long = "def load():\n" + "    step()\n" * 9
    files = {"a.py": long + "\n\ndef save():\n    return 1\n", "b.py": long}
    cc.index(Repo(tmp_path / "twice", files), vectors=False)
    assert suggested_questions(RepoMap.of(cc.graph("twice")))[1:] == ["How does `save` work?"]
