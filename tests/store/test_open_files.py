"""What a process keeps open does not grow with its repositories or its threads."""

import gc
import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import psutil

from codecite.store import catalog, chroma, database
from tests.api.server import in_thread


def test_handles_and_loaded_repositories_are_bounded(cc, home, make_repo, monkeypatch):
    monkeypatch.setattr(catalog, "MOST_LOADED", 2)
    monkeypatch.setattr(chroma, "MOST_OPEN", 2)
    monkeypatch.setattr(database, "MOST_IDLE", 2)
    loaded = []
    for number in range(8):
        name = cc.index(make_repo({"a.py": f"size = {number}\n"}, f"r{number}", git=False)).repo
        assert cc.search("size", repos=name).vectors
        loaded.append(weakref.ref(cc.snapshot(name)))
    # By repository and not by count, since Chroma's own pool opens three to five connections.
    paths = [file.path for file in psutil.Process().open_files() if str(home) in file.path]
    assert {re.search(r"repos/(r\d)-", path)[1] for path in paths} == {"r6", "r7"}
    gc.collect()
    assert sum(snapshot() is not None for snapshot in loaded) == 2
    assert cc.search("size", repos="r0").vectors


def test_threads_share_connections(tmp_path):
    db, together = database.Database(tmp_path / "db"), Barrier(20)
    with ThreadPoolExecutor(20) as threads:
        list(threads.map(lambda _: together.wait(), range(20)))
        for _ in range(20):
            threads.submit(db.rows, "SELECT * FROM refs").result()
        assert sum(file.path == str(db.path) for file in psutil.Process().open_files()) == 1


def test_a_server_that_is_short_of_handles_is_not_ready(home):
    process = psutil.Process()
    limits = process.rlimit(psutil.RLIMIT_NOFILE)
    with in_thread(home) as server:
        assert server.get("/readyz").status_code == 200
        process.rlimit(psutil.RLIMIT_NOFILE, (process.num_fds() + 10, limits[1]))
        try:
            assert server.get("/readyz").status_code == 503
        finally:
            process.rlimit(psutil.RLIMIT_NOFILE, limits)
