"""What readers can set going on a server is queued, shared, bounded and cancelled."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import pytest

from codecite import Codecite, CodeciteError, Settings, Unavailable, indexer
from codecite.api.http_errors import to_json
from codecite.graph.impact import patched
from codecite.ingest.sources import Clone
from codecite.store.folder import FETCHES_PER_MINUTE
from codecite.work_queue import WorkQueue
from tests.api.server import in_thread, until


def tagged(repo, count):
    for number in range(count):
        repo.commit({"step.py": f"def step_{number}():\n    pass\n"})
        repo.git("tag", f"v{number}")
    return [f"v{number}" for number in range(count)]


def leave_after(server, path, started, **body):
    """Send a request, and hang up once `started` is set."""
    address, text = urlsplit(server.url), to_json(body)
    with socket.create_connection((address.hostname, address.port)) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {len(text)}"
        connection.sendall(f"{head}\r\nContent-Type: application/json\r\n\r\n{text}".encode())
        assert started.wait(60)


def test_new_refs_are_indexed_one_at_a_time_and_once_and_all_get_vectors(
    cc, home, shop, monkeypatch
):
    cc.index(shop)
    tags, store, running, most = tagged(shop, 4), indexer._store, [], []

    def watched(*args):
        running.append(1)
        most.append(len(running))
        time.sleep(0.05)
        running.pop()
        return store(*args)

    monkeypatch.setattr(indexer, "_store", watched)
    monkeypatch.setattr(indexer, "MOST_CARDS_IN_A_REQUEST", 0)
    with in_thread(home) as server, ThreadPoolExecutor(8) as askers:
        asked = askers.map(lambda tag: server.call("/v1/search", query="step", ref=tag), tags * 2)
        assert [found["spans"][0]["symbol"] for found in asked] == [
            f"step_{n}" for n in range(4)
        ] * 2
        assert most == [1] * 4
        until(lambda: all(ref.vectors for ref in cc.repos()[0].refs))


def test_a_ref_that_was_left_without_vectors_gets_them_when_next_asked(cc, shop):
    cc.index(shop)
    (tag,) = tagged(shop, 1)
    with cc.snapshot("shop").repository.lock("vectors"):
        assert not cc.search("step", repos="shop", ref=tag).vectors
    assert cc.search("step", repos="shop", ref=tag).vectors


def test_unknown_refs_cause_few_fetches_and_known_ones_none(cc, shop, monkeypatch):
    (tag,) = tagged(shop, 1)
    cc.index(shop.path.as_uri(), vectors=False)
    fetches, commit_of = [], Clone.commit_of
    monkeypatch.setattr(Clone, "commit_of", lambda *a: fetches.append(a) or commit_of(*a))
    server = Codecite(Settings.load(), names_only=True)
    assert server.search("step", ref=tag).spans and not fetches
    shop.git("tag", "later")
    assert server.search("step", ref="later").spans
    for number in range(12):
        with pytest.raises(CodeciteError, match=r"has no branch|Ask again shortly"):
            server.search("step", ref=f"typo{number}")
    assert len(fetches) == FETCHES_PER_MINUTE


def test_a_fetch_ends_when_its_reader_leaves(cc, home, shop, forge):
    cc.index(forge.push(shop), vectors=False)
    forge.open.clear()
    forge.asked.clear()

    def gits():
        children = psutil.Process().children(recursive=True)
        return [child for child in children if child.name().startswith("git")]

    with in_thread(home) as server:
        leave_after(server, "/v1/search", forge.asked, query="price", ref="elsewhere")
        until(lambda: not cc.snapshot("shop").repository.is_busy, 20)
        assert not gits()


def test_a_diff_stops_computing_when_its_client_leaves(cc, home, shop, monkeypatch):
    cc.index(shop, vectors=False)
    started, applied, apply = threading.Event(), [], patched.apply

    def slow(*args):
        started.set()
        time.sleep(0.1)
        applied.append(1)
        return apply(*args)

    monkeypatch.setattr(patched, "apply", slow)
    diff = "".join(f"--- /dev/null\n+++ b/f{n}.py\n@@ -0,0 +1 @@\n+x = {n}\n" for n in range(100))
    with in_thread(home) as server:
        leave_after(server, "/v1/graph/impact", started, diff=diff)
        until(lambda: 'impact",status="499"' in server.get("/metrics").text, 20)
    assert len(applied) < 100


def test_a_full_queue_refuses_new_work_and_takes_more_of_the_same():
    queue = WorkQueue("refs", slots=2, most=1)
    with queue.turn("a"), queue.turn("a"), pytest.raises(Unavailable, match="1 refs"):
        queue.turn("b").__enter__()
    with queue.turn("b"):
        pass
