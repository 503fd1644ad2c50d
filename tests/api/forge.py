"""A git host on loopback. It serves the repositories of a folder by git's plain HTTP protocol."""

import threading
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Forge:
    def __init__(self, folder):
        self.asked = threading.Event()
        self.open = threading.Event()
        """While this is clear, requests hang."""
        self.open.set()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self._http.forge = self
        self.host = f"127.0.0.1:{self._http.server_port}"
        self.settings = {"git_hosts": [self.host], "git_schemes": ["http"]}
        self.env = {"CODECITE_GIT_HOSTS": self.host, "CODECITE_GIT_SCHEMES": "http"}

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self._http.shutdown()
        self._http.server_close()

    def push(self, repo):
        """Publish the repository as it is now, and give its URL."""
        repo.git("update-server-info")
        return f"http://{self.host}/{repo.path.name}.git"


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.forge.asked.set()
        self.server.forge.open.wait()
        self.path = self.path.replace(".git/", "/.git/", 1)
        with suppress(ConnectionError):
            super().do_GET()
