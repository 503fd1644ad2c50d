from tests.api.server import in_thread


def test_a_report_belongs_to_its_ref(cc, home, shop):
    old = shop.git("rev-parse", "HEAD")
    shop.git("tag", "v1")
    new = shop.commit({"more.py": "def more():\n    return 1\n"})
    cc.index(shop, vectors=False)
    with in_thread(home, {}) as server:

        def commit(query=""):
            return server.get(f"/v1/reports/shop{query}").json().get("commit")

        server.job(server.call("/v1/reports", 202)["id"])
        assert server.get("/v1/reports/shop?ref=v1").status_code == 404
        server.job(server.call("/v1/reports", 202, ref="v1")["id"])
        assert (commit(), commit("?ref=v1")) == (new, old)


def test_the_cost_of_a_report_is_known_before_the_model_is_asked(team):
    cost = team.manager.call("/v1/reports/estimate")
    assert cost["model"] == "openai:scripted" and cost["prompt_tokens"] > 0
    assert not team.llm.requests
    team.clerk.refused("/v1/reports/estimate", 403)
