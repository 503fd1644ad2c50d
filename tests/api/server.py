"""Servers on loopback: one in a thread, which starts at once, and the real command."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import uvicorn

from codecite import Settings
from codecite.api.app import create_app
from codecite.api.settings import ServeSettings


def until(condition, seconds=120):
    """Wait for `condition` to give a true value, and return that."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "It did not happen in time"
        time.sleep(0.03)
    return value


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def events_of(lines):
    """Server-sent events as (name, data)."""
    for line in lines:
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))


class Client(httpx.Client):
    def __init__(self, url, token=None):
        headers = bearer(token) if token else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False)
        self.url = url

    def call(self, path, status=200, /, **body):
        response = self.post(path, json=body)
        assert response.status_code == status, response.text
        return response.json()

    def refused(self, path, status, /, **body):
        return self.call(path, status, **body)["error"]["message"]

    def job(self, job_id, *states):
        """The job, once it is in one of `states`, or has ended."""

        def reached():
            job = self.get(f"/v1/jobs/{job_id}").json()
            return job["state"] in (*states, "done", "failed", "cancelled") and job

        return until(reached)

    def index(self, source, **body):
        queued = self.call("/v1/repos", 202, **{"source": str(source), "vectors": False, **body})
        return self.job(queued["id"])


@contextmanager
def in_thread(home, core=None, token=None, **settings):
    """A client of a server in this process. It allows no git host but those that a test names."""
    serve = ServeSettings.load(**{"git_hosts": (), "requests_per_minute": 10**6, **settings})
    app = create_app(Settings.load(home=home, **core or {}), serve)
    config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            until(lambda: server.started or not thread.is_alive())
            with Client(url, token) as client:
                client.service = app.state.service
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def as_command(home, *args, env=None, token=None):
    """A client of `codecite serve`, with its `process` and the path of its `log`."""
    Path(home).mkdir(exist_ok=True)
    log = Path(home) / "serve.log"
    command = [Path(sys.executable).with_name("codecite"), "serve", "--port", "0", "--json"]
    env = {**os.environ, "CODECITE_HOME": str(home), "CODECITE_GIT_HOSTS": "[]", **(env or {})}
    with (
        log.open("a") as errors,
        subprocess.Popen(
            [*command, *map(str, args)], env=env, stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        try:
            started = json.loads(process.stdout.readline() or "{}")
            assert "url" in started, log.read_text()
            with Client(started["url"], token) as client:
                client.process, client.log = process, log
                client.get("/readyz").raise_for_status()
                yield client
        finally:
            process.terminate()
