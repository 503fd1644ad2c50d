import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from codecite.store.record import RECORD
from tests.api.server import Client, as_command, bearer, in_thread, until
from tests.llm_server import Reply

QUESTION = {"question": "How is a price rounded?", "repos": ["shop"]}


def test_what_the_command_indexes_is_visible_at_once_with_its_vectors(home, shop, cli):
    with in_thread(home) as client:
        cli("index", shop)
        assert client.call("/v1/search", query="price")["vectors"]
        shop.commit({"shop/pets.py": 'def feed_dog():\n    """Give the puppy its dinner."""\n'})
        cli("index", shop)
        found = client.call("/v1/search", query="hungry canine meal", explain=True)
    assert found["vectors"] and found["spans"][0]["symbol"] == "feed_dog"


def test_logs_are_json_with_request_ids_and_a_stop_lets_answers_finish(team, home, cc, shop):
    cc.index(shop, vectors=False)
    team.llm.queue(Reply("It rounds [1].", gate=(gate := threading.Event())))
    env = {**team.llm.env, "CODECITE_API_TOKEN": "right-secret"}
    with as_command(home, env=env, token="right-secret") as client, ThreadPoolExecutor() as pool:
        refused = client.get("/v1/repos?key=query-secret", headers=bearer("wrong-secret"))
        asking = pool.submit(client.post, "/v1/ask", json=QUESTION, headers={"X-Request-Id": "r-1"})
        assert team.llm.started.wait(120)
        client.process.terminate()
        links = psutil.Process(client.process.pid).net_connections
        until(lambda: all(link.status != psutil.CONN_LISTEN for link in links()))
        gate.set()
        assert asking.result().json()["status"] == "answered"
        assert client.process.wait(60) == 0
    text = client.log.read_text()
    entries = {entry["request_id"]: entry for entry in map(json.loads, text.splitlines())}
    assert entries[refused.headers["X-Request-Id"]]["status"] == 401
    assert (entries["r-1"]["route"], entries["r-1"]["token"]) == ("/v1/ask", "admin")
    assert "secret" not in text and "price" not in text


def test_metrics_count_requests_answers_and_tokens(team):
    def value(name):
        lines = team.ops.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"codecite_{name}"))

    names = ('answers_total{status="answered"}', 'llm_tokens_total{kind="prompt"}', "answers_total")
    before = list(map(value, names))
    usage = team.ops.call("/v1/ask", **QUESTION)["usage"]
    added = [value(name) - old for name, old in zip(names, before, strict=True)]
    assert added == [1, usage["prompt_tokens"], 1]
    team.ops.get("/v1/answers/some-id")
    assert value('requests_total{route="/v1/answers/{id}",status="404"}') >= 1


def test_a_server_whose_store_is_damaged_is_alive_and_not_ready(home, cc, shop):
    cc.index(shop, vectors=False)
    with in_thread(home) as client:
        assert client.get("/readyz").status_code == 200
        next(home.glob(f"repos/*/{RECORD}")).write_text("{")
        assert client.get("/healthz").status_code == 200
        assert client.get("/readyz").status_code == 503
        assert "shop" not in client.get("/readyz").text


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in cli("serve", "--port", taken.getsockname()[1], status=1).stderr


@contextmanager
def chroma_server(folder, port):
    command = [Path(sys.executable).with_name("chroma"), "run", "--path", folder]
    command += ["--host", "127.0.0.1", "--port", str(port)]

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(
                f"http://127.0.0.1:{port}/api/v2/heartbeat", trust_env=False
            ).is_success

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            until(answers)
            yield
        finally:
            process.kill()


def test_workers_share_jobs_metrics_and_a_chroma_server_and_outlive_it(home, shop, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {"CODECITE_CHROMA_URL": f"http://127.0.0.1:{port}"}
    with as_command(home, "--workers", 2, "--root", tmp_path, env=env) as client:

        def of_each_worker(path, **body):
            """Connections are made until each worker has held one."""
            replies = {}

            def enough():
                with Client(client.url) as fresh:
                    response = fresh.get("/healthz")
                    own = response.extensions["network_stream"].get_extra_info("client_addr")
                    for worker in psutil.Process(client.process.pid).children():
                        held = any(link.raddr == own for link in worker.net_connections())
                        if held and worker.pid not in replies:
                            replies[worker.pid] = fresh.call(path, **body)
                return len(replies) == 2

            until(enough)
            return list(replies.values())

        with chroma_server(tmp_path / "chroma", port):
            assert client.index(shop, vectors=True)["result"]["embedded"] > 0
            one, other = of_each_worker("/v1/search", query="round a price")
            assert one["vectors"] and one == other
        for answer in of_each_worker("/v1/ask", **QUESTION):
            assert answer["citations"][0]["symbol"] == "round_price"
            assert "words and symbols" in " ".join(answer["warnings"])
        assert client.get("/readyz").status_code == 200
        with chroma_server(tmp_path / "chroma", port):
            until(lambda: client.call("/v1/search", query="round a price")["vectors"])
        metrics = client.get("/metrics").text
        assert 'codecite_answers_total{status="extract"} 2.0' in metrics
        assert 'codecite_jobs_total{kind="index",state="done"} 1.0' in metrics
    assert client.process.returncode == 0
