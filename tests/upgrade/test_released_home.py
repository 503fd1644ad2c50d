"""A home that release 0.1.0 wrote opens whole. `write_home.py` made the archive."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from codecite import Codecite, Settings
from codecite.api import feedback
from tests.api.server import in_thread
from tests.llm_server import LlmServer
from tests.slack_server import SlackServer

CENTURY = 36_500  # days; what the archive holds must not expire


@pytest.fixture
def recorded(home, tmp_path):
    """Unpacks the home and its sources, and gives what the release replied when it wrote them."""
    with tarfile.open(Path(__file__).with_name("home-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    old_root = json.loads((tmp_path / "recorded.json").read_text())["root"]
    for file in (tmp_path / "recorded.json", *home.glob("repos/*/repo.json")):
        file.write_text(file.read_text().replace(old_root, str(tmp_path)))
    return json.loads((tmp_path / "recorded.json").read_text())


def known_part(now, then):
    """`now` without the fields that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_part(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_part, now, then))
    return now


def test_its_index_answers_with_vectors_and_graph_and_takes_a_refresh(recorded, tmp_path):
    cc = Codecite(Settings.load(), names_only=True)
    for ref in (None, "v1"):
        context = cc.search("How is a price rounded?", repos="shop", ref=ref)
        assert (context.spans[0].symbol, context.vectors) == ("round_price", True)
        assert context.spans[0].url.startswith("https://github.com/example/shop/blob/")
        callers = cc.graph("shop", ref).callers("round_price").references
        assert [(caller.path, caller.line) for caller in callers] == [("shop/cart.py", 6)]
    assert cc.graph("shop").drift().findings == ()
    assert cc.read("plan.md", repo="notes", ref="main~1").text == "# Plan"
    (tmp_path / "shop/shop/tax.py").write_text("def add_tax(price):\n    return price * 1.2\n")
    assert cc.index("shop").files == 6
    context = cc.search("add_tax", repos="shop")
    assert (context.spans[0].symbol, context.vectors) == ("add_tax", True)


def test_it_shows_no_secret_and_no_ignored_file_even_without_its_sources(recorded, tmp_path):
    shutil.rmtree(tmp_path / "shop")
    cc = Codecite(Settings.load(), names_only=True)
    assert 'key="REDACTED"' in cc.read("shop/payments.py", repo="shop").text
    assert "ghp_" not in str(cc.snapshot("shop").symbols("shop/payments.py"))
    assert "salaries.md" not in cc.snapshot("notes", "main~1").files


def test_its_answers_reports_jobs_and_slack_threads_are_whole(recorded, home, monkeypatch):
    assert feedback.suite(home) == recorded["feedback"] != []
    with LlmServer(default="It rounds [1].") as llm, SlackServer() as slack:
        for name, value in {**slack.env, "CODECITE_SLACK_KEEP_DAYS": str(CENTURY)}.items():
            monkeypatch.setenv(name, value)
        with in_thread(home, llm.settings, keep_days=CENTURY) as server:
            for path, then in recorded["replies"].items():
                assert known_part(server.get(path).json(), then) == then, path
            slack.events_url = f"{server.url}/slack/events"
            slack.say("repo:shop How is a price rounded?", ts=recorded["thread"])
            shown = slack.answer(slack.mention("Who calls it?", thread=recorded["thread"]))
            assert "shop at " in shown.text, "the thread's repository was forgotten"
            assert "A price is rounded to whole cents" in str(llm.requests)
            assert server.call("/v1/explain", repo="shop", target="round_price")["sections"]
