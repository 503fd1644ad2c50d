"""However a repository is removed, nothing saved about it returns under the next of its name."""

import pytest

from codecite.api.store.archive import Archive, SavedReport, open_database
from codecite.api.store.slack_threads import Outcome, SlackQuestion, Threads
from tests.api.server import in_thread


@pytest.mark.parametrize("way", ["command", "python", "http"])
def test_saved_answers_reports_and_slack_answers_go_with_it(cc, cli, home, shop, way):
    cc.index(shop, vectors=False)
    threads = Threads(home)
    threads.claim(SlackQuestion("C1:1", "C1", "U1", "Why?", "1", "1"), 0)
    threads.record("C1:1", Outcome("Why?", ["shop"], None, {}, False, "So.", "extract", []))
    threads.vote("C1:1", "U1", 1)
    Archive(open_database(home), 1).save_report(SavedReport("shop", None, None, "en", None, (), []))
    with in_thread(home) as server:
        saved = server.call("/v1/ask", question="cart_total", save=True)["id"]
        paths = (f"/v1/answers/{saved}", "/v1/reports/shop")
        assert [server.get(path).status_code for path in paths] == [200, 200]
        {
            "command": lambda: cli("remove", "shop"),
            "python": lambda: cc.remove("shop"),
            "http": lambda: server.delete("/v1/repos/shop"),
        }[way]()
        assert way == "python" or not threads.voted()
        cc.index(shop, vectors=False)
        assert [server.get(path).status_code for path in paths] == [404, 404]
        assert not threads.voted()
        later = server.call("/v1/ask", question="cart_total", save=True)["id"]
        assert server.get(f"/v1/answers/{later}").status_code == 200
