"""A git host on loopback. It serves the repositories of a folder by git's plain HTTP protocol."""

import threading
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler

from tests.loopback import LoopbackServer


class Forge(LoopbackServer):
    def __init__(self, folder):
        self.asked = threading.Event()
        self.open = threading.Event()
        """While this is clear, requests hang."""
        self.open.set()
        super().__init__(partial(_Handler, directory=folder))
        self.settings = {"git_hosts": [self.host], "git_schemes": ["http"]}
        self.env = {"CODECITE_GIT_HOSTS": self.host, "CODECITE_GIT_SCHEMES": "http"}

    def __exit__(self, *_):
        self.open.set()
        super().__exit__()

    def push(self, repo):
        """Publish the repository as it is now, and give its URL."""
        repo.git("update-server-info")
        return f"http://{self.host}/{repo.path.name}.git"


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.owner.asked.set()
        self.server.owner.open.wait()
        self.path = self.path.replace(".git/", "/.git/", 1)
        with suppress(ConnectionError):
            super().do_GET()
