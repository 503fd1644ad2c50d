import hmac
import json
import os
from urllib.parse import urlencode

import psutil
import pytest

from codecite.api.store.archive import open_database
from codecite.api.store.jobs import Jobs
from tests.api.server import as_command, in_thread, until

REFUND = {"shop/refund.py": "def refund_order(order):\n    return -order\n"}


def commits(client):
    [repo] = client.get("/v1/repos").json()["repos"]
    return {state["ref"]: state["commit"] for state in repo["refs"]}


def test_a_url_is_indexed_as_a_job_and_removed_with_its_saved_answers(home, forge, shop):
    with in_thread(home, **forge.settings) as client:
        assert "No repository" in client.refused("/v1/search", 422, query="cart")
        response = client.post("/v1/repos", json={"source": forge.push(shop), "vectors": False})
        job = client.job(response.headers["Location"].removeprefix("/v1/jobs/"))
        assert (job["state"], job["repo"], job["result"]["files"]) == ("done", "shop", 4)
        saved = client.call("/v1/ask", question="cart_total", save=True)
        assert saved["citations"][0]["commit"] == shop.git("rev-parse", "HEAD")
        assert client.delete("/v1/repos/shop").json() == {"removed": "shop"}
        assert client.get("/v1/repos").json() == {"repos": []}
        assert client.delete("/v1/repos/shop").status_code == 404
        assert client.service.db.rows("SELECT * FROM answers") == []


def test_a_failed_job_names_its_cause(home, forge):
    with in_thread(home, **forge.settings) as client:
        job = client.index(f"http://{forge.host}/missing.git")
        for bad in ({"name": "../up"}, {"ref": "--flag"}):
            client.refused("/v1/repos", 422, source=f"http://{forge.host}/a.git", **bad)
    assert job["state"] == "failed" and "Cannot fetch" in job["error"]["message"]


def test_a_cancelled_job_stops_even_in_a_hung_fetch_and_the_next_one_runs(home, forge, shop):
    forge.open.clear()
    body = {"source": forge.push(shop), "vectors": False}
    with in_thread(home, **forge.settings) as client:
        hung = client.call("/v1/repos", 202, **body)
        assert forge.asked.wait(60)
        assert client.job(hung["id"], "running")["progress"]["stage"] == "fetch"
        gits = [p for p in psutil.Process().children(recursive=True) if p.name().startswith("git")]
        waiting = client.call("/v1/repos", 202, **body)
        assert client.call("/v1/repos", 202, **body)["id"] == waiting["id"]
        assert client.delete(f"/v1/jobs/{hung['id']}").json()["state"] == "cancelled"
        until(lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in gits))
        assert gits
        forge.open.set()
        assert client.job(waiting["id"])["state"] == "done"
        assert client.job(hung["id"])["state"] == "cancelled"


def test_a_job_survives_a_killed_server_and_a_stopped_one(home, forge, shop):
    forge.open.clear()
    with as_command(home, env=forge.env) as client:
        job = client.call("/v1/repos", 202, source=forge.push(shop), vectors=False)
        assert forge.asked.wait(60)
        client.process.kill()
    forge.asked.clear()
    with in_thread(home):
        assert forge.asked.wait(60)
    forge.open.set()
    with in_thread(home) as client:
        assert client.job(job["id"])["result"]["files"] == 4


def test_a_job_that_keeps_being_killed_is_given_up(home):
    jobs = Jobs(open_database(home), keep_days=1)
    job = jobs.add("index", "shop", {}, "request")
    assert [bool(jobs.start_next("index")) for _ in range(4)] == [True, True, True, False]
    assert "killed 3 times" in jobs.get(job.id).error.message


def test_a_request_goes_before_polls(home):
    jobs = Jobs(open_database(home), keep_days=1)
    for name in ("one", "two"):
        jobs.add("index", name, {"source": name}, "poll")
    asked = jobs.add("index", "two", {"source": "two"}, "request")
    assert jobs.start_next("index").id == asked.id


def test_only_the_last_poll_of_a_ref_is_kept(home):
    jobs = Jobs(open_database(home), keep_days=1)
    for cause in ("request", "poll", "poll", "poll"):
        jobs.finish(jobs.add("index", "shop", {}, cause).id, "shop", {})
    assert [job.cause for job in jobs.latest(None)] == ["poll", "request"]


def github(client, payload, secret="hook-secret", event="push", form=False):
    body = (urlencode({"payload": json.dumps(payload)}) if form else json.dumps(payload)).encode()
    signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
    headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}
    return client.post("/webhooks/github", content=body, headers={**headers, "Host": "ci.example"})


def gitlab(client, payload, secret="hook-secret", event="Push Hook"):
    project = payload.get("repository", {})
    project = {"git_http_url": project.get("clone_url"), "default_branch": "main"}
    headers = {"X-Gitlab-Event": event, "X-Gitlab-Token": secret}
    return client.post("/webhooks/gitlab", json={**payload, "project": project}, headers=headers)


@pytest.mark.parametrize("send", [github, gitlab])
def test_a_signed_push_refreshes_that_branch_alone(home, forge, shop, cc, send):
    shop.git("branch", "stable")
    url, old = forge.push(shop), shop.git("rev-parse", "HEAD")
    for ref in (None, "stable"):
        cc.index(url, ref=ref, vectors=False)
    new = shop.commit(REFUND)
    forge.push(shop)
    project = {"clone_url": url, "default_branch": "main"}
    push = {"ref": "refs/heads/main", "after": new, "repository": project}
    with in_thread(home, token="t", api_token="t", webhook_secret="hook-secret") as client:
        assert send(client, push, secret="wrong").status_code == 401
        assert send(client, {}).status_code == 422
        for other in (
            {"ref": "refs/heads/unindexed"},
            {"after": "0" * 40},
            {"repository": {**project, "clone_url": f"http://{forge.host}/other.git"}},
        ):
            assert send(client, push | other).json() == {"jobs": []}
        assert send(client, push, event="ping").json() == {"jobs": []}
        [job] = (send(client, push, form=True) if send is github else send(client, push)).json()[
            "jobs"
        ]
        assert client.job(job)["state"] == "done"
        assert commits(client) == {None: new, "stable": old}


def test_a_large_push_that_deletes_a_branch_is_taken_and_drops_it(home, forge, shop, cc):
    shop.git("branch", "stable")
    for ref in (None, "stable"):
        cc.index(forge.push(shop), ref=ref, vectors=False)
    shop.git("branch", "-D", "stable")
    project = {"clone_url": forge.push(shop), "default_branch": "main"}
    push = {"ref": "refs/heads/stable", "after": "0" * 40, "repository": project}
    with in_thread(home, webhook_secret="hook-secret") as client:
        [job] = github(client, push | {"commits": ["x" * 5_000_000]}).json()["jobs"]
        assert client.job(job)["state"] == "done"
        assert list(commits(client)) == [None]


def test_a_job_runs_and_is_killed_without_the_calls_that_windows_lacks(
    home, forge, shop, tmp_path, monkeypatch
):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("import os\ndel os.nice, os.killpg\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    forge.open.clear()
    with in_thread(home, **forge.settings) as client:
        job = client.call("/v1/repos", 202, source=forge.push(shop))["id"]
        assert forge.asked.wait(30)
        started = psutil.Process().children(recursive=True)
        (runs,) = (p for p in started if "codecite.api.job_process" in p.cmdline())
        family = [runs, *runs.children(recursive=True)]
        client.delete(f"/v1/jobs/{job}")
        assert not psutil.wait_procs(family, 30)[1]


def test_webhooks_are_off_without_a_secret(team):
    assert github(team.stranger, {}, secret="").status_code == 404
    assert gitlab(team.stranger, {}, secret="").status_code == 404


def test_polling_refreshes_branches_and_leaves_commits(home, forge, shop, cc):
    old = shop.git("rev-parse", "HEAD")
    for ref in ("main", old):
        cc.index(forge.push(shop), ref=ref, vectors=False)
    new = shop.commit(REFUND)
    forge.push(shop)
    with in_thread(home, poll_seconds=3600) as client:
        until(lambda: commits(client) == {"main": new, old: old})
        assert [job["task"]["ref"] for job in client.get("/v1/jobs").json()["jobs"]] == ["main"]
