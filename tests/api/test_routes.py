"""The routes that only pass a request on give what the command of the same name prints."""

import dataclasses
import json

import pytest

from tests.api.server import in_thread

TANGLED = {
    "shop/price.py": '''
        import shop.cart


        def round_price(amount) -> tuple[int, int]:
            """Round a price to whole cents."""
            return round(amount, 2), 0, shop.cart
    '''
}


def test_graph_routes_give_the_facades_records(home, cc, shop):
    shop.commit(TANGLED)
    cc.index(shop, vectors=False)
    graph = cc.graph("shop")
    diff = shop.git("diff", "HEAD~1", "HEAD") + "\n"
    symbol, caller = {"symbol": "round_price"}, {"symbol": "test_total"}
    cases = [
        ("refs", symbol, "references", graph.refs("round_price")),
        (
            "refs",
            {**symbol, "offset": 1, "limit": 1},
            "references",
            graph.refs("round_price", offset=1, limit=1),
        ),
        (
            "refs",
            {**symbol, "roles": ["import"]},
            "references",
            graph.refs("round_price", roles=["import"]),
        ),
        ("refs", {**symbol, "relation": "callers"}, "references", graph.callers("round_price")),
        ("refs", {**caller, "relation": "callees"}, "references", graph.callees("test_total")),
        (
            "refs",
            {**caller, "to": "round_price"},
            "chain",
            graph.chain("test_total", "round_price"),
        ),
        ("tests", symbol, "tests", graph.tests("round_price")),
        ("cycles", {}, "cycles", graph.cycles()),
        ("drift", {"path": "shop"}, "findings", graph.drift("shop")),
        ("impact", {"change": "HEAD~1..HEAD"}, "changed", graph.impact("HEAD~1..HEAD")),
        ("impact", {"diff": diff}, "changed", graph.impact(patch=diff)),
    ]
    with in_thread(home) as client:
        for route, body, listed, record in cases:
            reply = client.call(f"/v1/graph/{route}", **body)
            assert reply[listed] and reply == json.loads(json.dumps(dataclasses.asdict(record)))


def test_read_gives_lines_of_indexed_files_only(team):
    span = team.clerk.call("/v1/read", path="shop/price.py", start_line=3, end_line=99)
    assert (span["text"], span["end_line"]) == ("    return round(amount, 2)", 3)
    assert "3 lines" in team.clerk.refused("/v1/read", 422, path="shop/price.py", start_line=9)
    for path in ("../vault/vault.py", str(team.vault.path / "vault.py"), ".git/config"):
        team.clerk.refused("/v1/read", 404, path=path)


def test_explain_gives_cited_sections_and_writes_nothing(team):
    explained = team.clerk.call("/v1/explain", target="round_price", llm="none")
    assert explained["level"] == "function" and explained["sections"] and explained["citations"]
    assert "round_price" in team.clerk.refused("/v1/explain", 404, target="shop.round_prise")
    team.clerk.refused("/v1/explain", 422, save=True)


def test_a_report_is_kept_by_the_server_and_not_in_the_repository(team):
    assert team.clerk.get("/v1/reports/shop?lang=zh").status_code == 404
    job = team.ops.job(team.manager.call("/v1/reports", 202, lang="zh", llm="none")["id"])
    report = team.clerk.get("/v1/reports/shop?lang=zh").json()
    assert [page["path"] for page in report["pages"]] == job["result"]["files"]
    assert (job["result"]["files"][0], job["result"]["training"]) == ("README.md", None)
    assert team.shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("method", "path", "status"), [("GET", "/v2", 404), ("PUT", "/v1/ask", 405)]
)
def test_an_unknown_route_fails_in_the_usual_shape(team, method, path, status):
    response = team.clerk.request(method, path)
    assert (response.status_code, set(response.json()["error"])) == (status, {"code", "message"})
