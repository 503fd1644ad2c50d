"""Tries each thing that codecite depends on, and says how to fix what fails."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from codecite.api.settings import ServeSettings
from codecite.api.slack.settings import Channel, SlackSettings
from codecite.errors import BadInput, CodeciteError, Unavailable, redact
from codecite.facade import Codecite
from codecite.settings import Settings, config_path

_LEAST_FREE_BYTES = 200_000_000


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    status: Literal["ok", "failed", "skipped"]
    message: str
    """What was found. For a failure, its cause and its fix."""


class _Skip(Exception):
    """There is nothing to check."""


def examine(llm: str | None = None) -> Iterator[Check]:
    """Each check as it ends. One that fails does not stop those that can still run."""
    yield _run("git", _git)
    yield _run("settings", _settings)
    try:
        settings = Settings.load()
    except BadInput:
        return
    yield (home := _run("home", lambda: _home(settings)))
    if home.status == "failed":
        return
    cc = Codecite(settings, names_only=True)
    yield _run("repos", lambda: _repos(cc))
    yield _run("embedder", cc.check_embedder)
    yield _run("chroma", lambda: _chroma(cc))
    yield _run("llm", lambda: cc.answerer.check(llm))
    yield _run("slack", lambda: _slack(cc))


def _run(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", check())
    except _Skip as why:
        return Check(name, "skipped", str(why))
    except CodeciteError as error:
        return Check(name, "failed", str(error))
    except Exception as error:  # a broken installation is what this command is for
        fix = "If a library is at fault, reinstall codecite"
        return Check(name, "failed", redact(f"{type(error).__name__}: {error}. {fix}"))


def _git() -> str:
    try:
        found = subprocess.run(["git", "--version"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        raise Unavailable("git does not run. Install it, and put it on the PATH") from None
    return found.stdout.strip()


def _settings() -> str:
    for section in (Settings, ServeSettings, SlackSettings):
        section.load()
    path = config_path()
    return str(path) if path.exists() else f"defaults and variables; there is no {path}"


def _home(settings: Settings) -> str:
    fix = "or set CODECITE_HOME to another folder"
    try:
        settings.home.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=settings.home).close()
    except OSError as error:
        cause = f"Cannot write to {settings.home}: {error.strerror}"
        raise Unavailable(f"{cause}. Make it a writable folder, {fix}") from None
    free = shutil.disk_usage(settings.home).free
    if free < _LEAST_FREE_BYTES:
        raise Unavailable(f"{settings.home} has {free // 10**6} MB free. Make room, {fix}")
    return f"{settings.home}, {free / 10**9:,.1f} GB free"


def _repos(cc: Codecite) -> str:
    repos, damaged = cc.inventory()
    if damaged:
        raise Unavailable(". ".join(repo.problem for repo in damaged))
    if not repos:
        raise _Skip("None is indexed. Run `codecite index PATH_OR_URL`")
    if bare := [repo.name for repo in repos if repo.refs and not repo.refs[0].vectors]:
        return f"{len(repos)} indexed. `codecite index NAME` adds vectors to: {', '.join(bare)}"
    return f"{len(repos)} indexed"


def _chroma(cc: Codecite) -> str:
    try:
        return cc.check_vectors()
    except Unavailable as error:
        if not cc.settings.chroma_url:
            raise
        fix = "Check that `chroma run` serves CODECITE_CHROMA_URL, or unset that to embed Chroma"
        raise Unavailable(f"{' '.join(str(error).split())}. {fix}") from None


def _slack(cc: Codecite) -> str:
    settings = SlackSettings.load()
    if not (settings.bot_token or settings.app_token or settings.signing_secret):
        raise _Skip("Not set up. `codecite slack --manifest` is the first step")
    from codecite.api.slack.webapi import WebApi

    api = WebApi(settings)
    identity = api.check()
    transports = []
    if settings.app_token:
        api.socket_url()
        transports.append("Socket Mode")
    if settings.signing_secret:
        settings.secret("signing_secret")
        transports.append("the Events API (only an event can test the signing secret)")
    if not transports:
        raise BadInput(
            "Slack cannot reach the bot. Set SLACK_APP_TOKEN for `codecite slack`, or "
            "SLACK_SIGNING_SECRET for `codecite serve`"
        )
    tables: list[SlackSettings | Channel] = [settings, *settings.channels.values()]
    named = {name for table in tables for name in (*(table.repos or ()), *(table.allowed or ()))}
    if missing := sorted(named - set(cc.names())):
        raise BadInput(
            f"[slack] names what is not indexed: {', '.join(missing)}. Run `codecite index`, or "
            "correct the names"
        )
    return f"{identity}, by {' and '.join(transports)}"
