import pytest

from codecite import BadInput
from codecite.api.settings import ServeSettings
from tests.api.server import bearer, in_thread

OPEN = {"/healthz", "/readyz", "/webhooks/github", "/webhooks/gitlab"}
ON_A_REPOSITORY = {
    "/v1/ask": {"question": "How is a salary rounded?", "llm": "none"},
    "/v1/search": {"query": "round_salary"},
    "/v1/read": {"path": "vault.py"},
    "/v1/graph/refs": {"symbol": "round_salary"},
    "/v1/graph/tests": {"symbol": "round_salary"},
    "/v1/graph/cycles": {},
    "/v1/graph/impact": {},
    "/v1/graph/drift": {},
    "/v1/explain": {"target": "round_salary", "llm": "none"},
    "/v1/reports": {"llm": "none"},
    "/v1/reports/estimate": {"llm": "none"},
}


def operations(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods]


def naming(path, repo):
    named = {"repos": [repo]} if path in ("/v1/ask", "/v1/search") else {"repo": repo}
    return {**ON_A_REPOSITORY[path], **named}


@pytest.mark.parametrize("headers", [{}, bearer("ops-secre"), {"Authorization": "ops-secret"}])
def test_every_route_with_data_needs_a_token(team, headers):
    guarded = [(method, path) for method, path in operations(team.ops) if path not in OPEN]
    for method, path in [
        *guarded,
        ("post", "/mcp"),
        ("get", "/mcp/"),
        ("get", "/page/..%2Fapp.py"),
    ]:
        response = team.stranger.request(method, path, headers=headers)
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer"), path


def test_probes_and_the_page_need_none(team):
    for path in ("/", "/docs", "/page/main.js", "/healthz", "/readyz"):
        assert team.stranger.get(path).status_code == 200


def test_each_route_that_takes_a_repository_is_checked_here(team):
    posts = {path for method, path in operations(team.ops) if method == "post"}
    assert posts - OPEN - {"/v1/repos"} == set(ON_A_REPOSITORY)


@pytest.mark.parametrize("path", ON_A_REPOSITORY)
def test_a_repository_off_the_list_looks_like_one_that_does_not_exist(team, path):
    assert team.ops.post(path, json=naming(path, "vault")).is_success
    hidden = team.manager.refused(path, 404, **naming(path, "vault"))
    assert hidden.replace("vault", "nope") == team.manager.refused(
        path, 404, **naming(path, "nope")
    )
    team.ops.refused(path, 404, **naming(path, str(team.vault)))  # A path is never a repository.


def test_lists_jobs_links_and_reports_keep_to_the_list(team):
    assert [repo["name"] for repo in team.clerk.get("/v1/repos").json()["repos"]] == ["shop"]
    job = team.ops.job(team.ops.call("/v1/reports", 202, repo="vault", llm="none")["id"])
    both = team.ops.call(
        "/v1/ask", question="round", repos=["shop", "vault"], save=True, llm="none"
    )
    for path in (f"/v1/jobs/{job['id']}", f"/v1/answers/{both['id']}", "/v1/reports/vault"):
        assert (team.ops.get(path).status_code, team.manager.get(path).status_code) == (200, 404)
    for path in (f"/v1/jobs/{job['id']}", "/v1/repos/vault"):
        assert team.manager.delete(path).status_code == 404
    for path in ("/v1/jobs", "/metrics"):
        assert "vault" not in team.manager.get(path).text


def test_a_permalink_does_not_reach_a_repository_off_the_list(team):
    link = team.ops.call("/v1/read", repo="vault", path="vault.py")["url"]
    assert "CONFIDENTIAL" in str(team.ops.call("/v1/search", query=link, repos=["vault"]))
    assert "CONFIDENTIAL" not in str(team.clerk.call("/v1/search", query=link))
    assert "CONFIDENTIAL" not in str(team.clerk.call("/v1/ask", question=link, llm="none"))


def test_with_no_repository_named_the_only_visible_one_is_used(team):
    assert {span["repo"] for span in team.clerk.call("/v1/search", query="round")["spans"]} == {
        "shop"
    }
    assert "name one" in team.ops.refused("/v1/search", 422, query="round")


def test_a_reader_changes_nothing(team):
    assert team.clerk.get("/v1/token").json() == {
        "name": "clerk",
        "admin": False,
        "repos": ["shop"],
    }
    team.clerk.refused("/v1/repos", 403, source="shop")
    team.clerk.refused("/v1/reports", 403)
    assert team.clerk.delete("/v1/repos/shop").status_code == 403
    assert team.clerk.delete("/v1/jobs/any").status_code == 403


def test_an_admin_with_a_list_only_refreshes_its_own(team):
    assert team.manager.index("shop")["state"] == "done"
    team.manager.refused("/v1/repos", 403, source="vault")
    team.manager.refused("/v1/repos", 403, source=str(team.vault), name="shop")


def test_without_tokens_other_sites_are_refused(team):
    with in_thread(team.home) as client:
        port = client.base_url.port
        for host in (f"localhost:{port}", f"[::1]:{port}", f"127.0.0.1:{port}"):
            own = {"Host": host, "Origin": f"http://{host}"}
            assert client.get("/v1/repos", headers=own).status_code == 200
        hosts = ("site.example", "localhost.site.example", "site.example@localhost", "[")
        origins = ("http://site.example", "null", f"http://127.0.0.1:{port + 1}")
        for headers in [*({"Host": host} for host in hosts), *({"Origin": o} for o in origins)]:
            for path in ("/", "/v1/repos", "/mcp"):
                assert client.get(path, headers=headers).status_code == 403, headers
    assert team.ops.get("/v1/repos", headers={"Host": "code.example"}).status_code == 200


def test_a_public_address_needs_a_token(cli):
    # The address is no address, so that nothing could listen if the check were broken.
    assert "CODECITE_API_TOKEN" in cli("serve", "--host", "::not-loopback", status=2).stderr


def test_settings_come_from_the_file_and_from_variables(home, monkeypatch):
    home.mkdir()
    (home / "config.toml").write_text(
        '[serve]\nroots = ["/srv/code"]\n[[serve.tokens]]\nname = "a"\ntoken = "s3cret"\nrepos = []'
    )
    monkeypatch.setenv("CODECITE_GIT_HOSTS", "one.example, two.example:8443")
    monkeypatch.setenv("CODECITE_API_TOKEN", "other\n")
    settings = ServeSettings.load()
    assert settings.git_hosts == ("one.example", "two.example:8443")
    assert [(t.name, t.admin, t.repos) for t in settings.all_tokens] == [
        ("admin", True, None),
        ("a", False, frozenset()),
    ]
    monkeypatch.setenv("CODECITE_API_TOKEN", "s3cret")
    with pytest.raises(BadInput, match="same secret") as caught:
        ServeSettings.load()
    assert "s3cret" not in str(caught.value)
