from pathlib import Path

import pytest

from codecite import Codecite, Settings
from codecite.errors import Cancelled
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


def test_the_estimate_comes_first_and_a_second_run_is_free(guide, server, tmp_path):
    estimate = guide().estimate()
    assert not server.requests
    report = guide().report(tmp_path / "out")
    assert len(server.requests) == estimate.calls > 5
    sent = sum(len(request.prompt) for request in server.requests) / 4
    assert 0.5 < estimate.prompt_tokens / sent < 2
    assert "Earlier notes" in server.requests[-1].prompt, "the system is written last"
    overview = Path(report.files[0]).read_text()
    assert "## Summary (inferred)" in overview and "It keeps the books ([README.md:1-" in overview
    assert (guide().estimate().calls, guide().estimate().cached) == (0, estimate.calls)
    guide().report(tmp_path / "out")
    assert len(server.requests) == estimate.calls


def test_only_what_changed_is_paid_for(guide, server, repo, tmp_path):
    guide().report(tmp_path / "out")
    server.requests.clear()
    backup = (repo.path / "shop/storage/backup.py").read_text()
    repo.commit({"shop/storage/backup.py": backup.replace("return line", "return line.strip()")})
    guide().report(tmp_path / "out")
    assert 1 <= len(server.requests) <= 2
    assert all("line.strip()" in request.prompt for request in server.requests)


def test_a_kept_text_follows_its_code_down_the_file(guide, server, repo):
    before = guide().explain("write_backup").citations[0]
    backup = (repo.path / "shop/storage/backup.py").read_text()
    repo.commit({"shop/storage/backup.py": "import os\n" + backup})
    after = guide().explain("write_backup")
    assert len(server.requests) == 1 and after.model == "openai:scripted"
    assert after.sections[0].inferred and "It keeps the books [1]." in after.sections[0].text
    assert after.citations[0].start_line == before.start_line + 1
    assert after.citations[0].text == before.text


def test_a_stopped_run_resumes(guide, server, tmp_path):
    def stop(progress):
        if progress.stage == "write" and progress.done == 3:
            raise Cancelled("Stopped")

    calls = guide().estimate().calls
    with pytest.raises(Cancelled):
        guide().report(tmp_path / "out", progress=stop)
    assert guide().estimate().calls == calls - 3
    guide().report(tmp_path / "out")
    assert len(server.requests) == calls


@pytest.mark.parametrize("reply", ["It has no citation.", "Made up [99].", Reply("No", status=401)])
def test_a_failing_model_leaves_the_facts_and_a_warning(guide, server, tmp_path, reply):
    server.default = reply
    calls = guide().estimate().calls
    report = guide().report(tmp_path / "out")
    assert report.model is None and f"no checked text for {calls} of" in report.warnings[-1]
    overview = Path(report.files[0]).read_text()
    assert "Summary" not in overview and "Core modules" in overview
    assert len(server.requests) < calls, "it gives up early"
    assert guide().estimate().cached == 0


def test_each_language_has_its_own_texts(guide, server):
    guide().explain("Desk")
    guide().explain("Desk", lang="zh")
    assert "Chinese" in server.requests[1].prompt


def test_findings_ask_no_model(guide, server):
    assert guide().findings("Desk") and not server.requests
