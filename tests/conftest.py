"""Fixtures for every test: a private home, throwaway git repositories and the real command."""

import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import settings as hypothesis_settings

from codecite import Codecite, Settings

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


class Repo:
    """A real git repository. Text is dedented; bytes are written as they are; None deletes."""

    def __init__(self, path, files=None, *, git=True):
        self.path = Path(path)
        self.path.mkdir(parents=True)
        self.write(files or {})
        if git:
            self.git("init", "-q", "-b", "main")
            if files:
                self.commit()

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def write(self, files):
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            elif isinstance(content, bytes):
                file.write_bytes(content)
            else:
                file.write_bytes(dedent(content).lstrip("\n").encode())

    def commit(self, files=None, message="Change the code"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def git(self, *args):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *who, "-C", self.path, *args]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture(scope="session", autouse=True)
def _clean_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("CODECITE_", "SLACK_", "OPENAI_", "ANTHROPIC_")):
                patch.delenv(name)
        patch.setenv("CODECITE_HOME", str(tmp_path_factory.mktemp("unused-home")))
        patch.setenv("CODECITE_LLM", "none")
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CODECITE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def cc(home):
    return Codecite(Settings.load())


@pytest.fixture
def make_repo(tmp_path):
    return lambda files=None, name="repo", git=True: Repo(tmp_path / name, files, git=git)


@pytest.fixture
def cli(home, tmp_path):
    """Run the installed command. With `--json`, the result's `json` is its parsed output."""

    def run(*args, cwd=tmp_path, env=None, stdin="", status=0):
        result = subprocess.run(
            [Path(sys.executable).with_name("codecite"), *map(str, args)],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert result.returncode == status, result.stderr
        assert "Traceback (most recent call last)" not in result.stderr
        result.json = json.loads(result.stdout) if "--json" in args and result.stdout else None
        return result

    return run
