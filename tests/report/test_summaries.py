import sqlite3
from contextlib import closing

import pytest

from codecite import Codecite, Settings
from tests.llm_server import LlmServer, Reply
from tests.report.samples import SHOP


@pytest.fixture
def server():
    with LlmServer(default="It keeps the books [1].") as running:
        yield running


@pytest.fixture
def repo(make_repo):
    return make_repo(SHOP)


@pytest.fixture
def guide(home, server, repo):
    cc = Codecite(Settings.load(**server.settings))
    return lambda: cc.guide(repo)


def test_a_kept_text_follows_its_code_down_the_file(guide, server, repo):
    before = guide().explain("write_backup").citations[0]
    backup = (repo.path / "shop/storage/backup.py").read_text()
    repo.commit({"shop/storage/backup.py": "import os\n" + backup})
    after = guide().explain("write_backup")
    assert len(server.requests) == 1 and after.model == "openai:scripted"
    assert after.sections[0].inferred and "It keeps the books [1]." in after.sections[0].text
    assert after.citations[0].start_line == before.start_line + 1
    assert after.citations[0].text == before.text


@pytest.mark.parametrize("reply", ["It has no citation.", "Made up [99].", Reply("No", status=401)])
def test_a_failing_model_leaves_the_facts_and_a_warning(guide, server, reply):
    server.default = reply
    explained = guide().explain()
    assert explained.model is None and "no checked text" in explained.warnings[-1]
    assert "Summary" not in explained.markdown and "Core modules" in explained.markdown


def test_a_module_is_given_the_summaries_of_its_parts(guide, server):
    guide().explain("write_backup")
    explained = guide().explain("shop/storage/backup.py")
    assert "Earlier notes" in server.requests[-1].prompt
    assert "## About `write_backup`" in explained.markdown


def test_each_language_has_its_own_texts(guide, server):
    guide().explain("Desk")
    guide().explain("Desk", lang="zh")
    assert "Chinese" in server.requests[1].prompt


def test_findings_ask_no_model(guide, server):
    assert guide().findings("Desk") and not server.requests


def test_a_summary_in_the_first_format_is_still_used(guide, server, home):
    guide().explain("write_backup")
    [file] = home.rglob("texts.sqlite")
    with closing(sqlite3.connect(file)) as db:
        db.executescript("DROP TABLE pages; DROP TABLE outlines; PRAGMA user_version = 1")
    assert "It keeps the books" in guide().explain("write_backup").markdown
    assert len(server.requests) == 1 and guide().estimate().cached == 0
