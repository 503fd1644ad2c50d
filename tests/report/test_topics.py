import json
from pathlib import Path

import pytest

from codecite import Codecite, Settings
from codecite.errors import BadInput, Cancelled
from tests.llm_server import LlmServer, Reply
from tests.report.pages import in_order, links
from tests.report.samples import SHOP

OUTLINE = [
    {"title": "Overview", "questions": ["What starts it?"], "start": ["shop/cli.py"]},
    {"title": "Placing an order", "title_zh": "下单", "start": ["Desk.place", "NoSuchThing"]},
    {"title": "Backups", "questions": ["Is it locked?"], "start": ["write_backup"]},
]
DIAGRAM = """
```mermaid
flowchart TD
  a["main"] --> b["Desk.place"] --> c["Ledger.append"]
  b --> d["send_invoice"]
```
"""


def is_planning(request):
    return "You plan a handbook" in request.prompt


def write(request):
    if is_planning(request):
        return f"Here it is:\n```json\n{json.dumps(OUTLINE)}\n```"
    return f"# A title\n\nIt starts here [1].\n\n## Details\n{DIAGRAM}"


@pytest.fixture
def server():
    with LlmServer(default=write) as running:
        yield running


@pytest.fixture
def repo(make_repo):
    return make_repo(SHOP)


@pytest.fixture
def guide(home, server, repo):
    cc = Codecite(Settings.load(**server.settings))
    cc.index(repo, vectors=False)
    return lambda ref=None: cc.guide(repo, ref)


@pytest.fixture
def pages(guide, tmp_path):
    def written(ref=None, **options):
        report = guide(ref).report(tmp_path / "out", **options)
        return {Path(file).name: Path(file).read_text() for file in report.files}

    return written


def test_the_model_plans_the_topics_and_writes_each(pages, server):
    written = pages()
    assert list(written)[:3] == ["README.md", "topic-placing-an-order.md", "topic-backups.md"]
    assert "Shop takes orders" in server.requests[0].prompt and len(server.requests) == 4
    assert "Is it locked?" in server.requests[3].prompt and server.requests[3].body["tools"]
    overview, page = written["README.md"], written["topic-placing-an-order.md"]
    assert in_order(overview, "## What it is", "(topic-backups.md)", "## Overview", "### Details")
    assert in_order(page, "# Placing an order", "It starts here ([shop/orders.py:29-", "## Details")
    assert "A title" not in page and "send_invoice" not in page
    assert 'n1["Desk.place"]' in page and "Left out as unsupported: 1." in page
    assert "shop/storage/ledger.py#L5-L5" in links(page)


def test_the_estimate_comes_first_and_a_second_run_is_free(guide, pages, server):
    estimate = guide().estimate()
    assert not server.requests
    first = pages()
    assert estimate.calls >= len(server.requests) == 4
    assert (guide().estimate().calls, guide().estimate().cached) == (0, 3)
    assert pages() == first and len(server.requests) == 4


def test_only_a_page_whose_cited_code_changed_is_written_again(pages, server, repo):
    old = repo.git("rev-parse", "HEAD")
    pages()
    server.requests.clear()
    backup, orders = (repo.path / "shop" / name for name in ("storage/backup.py", "orders.py"))
    repo.commit(
        {
            "shop/storage/backup.py": backup.read_text().replace("return line", "return line[1:]"),
            "shop/orders.py": "import os\n" + orders.read_text(),
        }
    )
    assert "[shop/orders.py:30-" in pages()["topic-placing-an-order.md"], "it moved down a line"
    assert ["Is it locked?" in request.prompt for request in server.requests] == [True]
    assert "topic-backups.md" in pages(old) and len(server.requests) == 1


def test_a_stopped_run_resumes(guide, pages, server):
    def stop(progress):
        if progress.stage == "write" and progress.done == 2:
            raise Cancelled("Stopped")

    with pytest.raises(Cancelled):
        pages(progress=stop)
    assert guide().estimate().cached == 2
    assert "topic-backups.md" in pages() and len(server.requests) == 4


def test_a_page_that_was_cut_off_is_shown_and_not_kept(guide, pages, server):
    server.queue(write, write, Reply("It starts here [1]. Then it", finish="length"))
    assert "cut off" in pages()["topic-placing-an-order.md"]
    assert guide().estimate().cached == 2


def test_a_pinned_topic_adds_its_page_and_changes_no_other(guide, pages, server, repo):
    pages()
    pins = "\ufeff# Ours\r\n\r\nLedger lines: where is a line appended?\r\n"
    repo.write({".codecite/topics.txt": pins.encode()})
    assert "# Ledger lines" in pages()["topic-ledger-lines.md"]
    assert len(server.requests) == 5 and "where is a line appended?" in server.requests[4].prompt
    repo.write({".codecite/topics.txt": "".join(f"Topic {n}\n" for n in range(21))})
    with pytest.raises(BadInput, match="has 21 topics"):
        guide().estimate()


def test_chinese_has_the_same_pages_with_its_own_prose(pages, server):
    english, chinese = pages(), pages(lang="zh")
    assert list(english) == list(chinese) and "# 下单" in chinese["topic-placing-an-order.md"]
    assert sum(map(is_planning, server.requests)) == 1
    assert all("in Chinese" in request.prompt for request in server.requests[4:])


@pytest.mark.parametrize("reply", ["It has no citation.", Reply("No", status=401)])
def test_failed_pages_leave_the_facts_and_a_warning(guide, server, tmp_path, reply):
    server.default = lambda request: write(request) if is_planning(request) else reply
    report = guide().report(tmp_path / "out")
    assert report.model is None and "no checked text for 3 of 3 pages" in report.warnings[-1]
    overview = Path(report.files[0]).read_text()
    assert "## Overview" not in overview and "Core modules" in overview
    assert guide().estimate().cached == 0


@pytest.mark.parametrize("reply", ["Sorry.", '[{"name": 1}]', Reply("No", status=401)])
def test_an_outline_that_cannot_be_read_is_asked_for_again(guide, server, tmp_path, reply):
    server.default = reply
    report = guide().report(tmp_path / "out")
    assert report.model is None and "no outline" in report.warnings[-1]
    assert all(map(is_planning, server.requests))
    server.default = write
    assert guide().report(tmp_path / "out").model == "openai:scripted"


def test_a_page_leads_a_search_to_the_code_that_it_cites(home, server, repo, tmp_path):
    def explain(request):
        if "Is it locked?" not in request.prompt:
            return write(request)
        return f"Two cashiers never collide [{request.source('with LOCK')}]."

    def found(**filters):
        spans = cc.search(
            "can cashiers collide in the shop", repos=repo.path, explain=True, **filters
        ).spans
        return [span.symbol for span in spans if "report_cites_it" in span.why]

    cc = Codecite(Settings.load(**server.settings))
    cc.index(repo, vectors=False)
    assert found() == []
    server.default = explain
    cc.guide(repo).report(tmp_path / "out")
    assert found() == ["write_backup"]
    assert found(paths=["shop/cli.py"]) == []

    backup = repo.path / "shop/storage/backup.py"
    backup.write_text(backup.read_text().replace("with LOCK", "if line"))
    cc.index(repo, vectors=False)
    assert found() == []
