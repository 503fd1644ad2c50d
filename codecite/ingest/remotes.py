"""Finds a source's web address from its remote, expanding git's and SSH's aliases."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

from codecite.hosts import CodeHosts, web_url
from codecite.ingest.git import Git
from codecite.ingest.sources import Source

_SSH_SECONDS = 5


def address_of(source: Source, hosts: CodeHosts) -> str | None:
    if not (origin := source.origin()):
        return None
    address = web_url(origin, hosts, _ssh_host)
    if address is None and source.kind != "url":  # perhaps a prefix set by `url.*.insteadOf`
        expanded = Git(Path(source.location)).ask("ls-remote", "--get-url", "--", origin)
        return web_url(expanded or "", hosts, _ssh_host)
    return address


def _ssh_host(alias: str) -> str:
    """The `HostName` that the user's SSH settings give. `ssh -G` connects to nothing."""
    config = Path.home() / ".ssh" / "config"
    with suppress(OSError, subprocess.TimeoutExpired):
        if re.fullmatch(r"\w[\w.-]*", alias) and config.is_file():
            command = ["ssh", "-G", "-F", str(config), "--", alias]
            printed = subprocess.run(command, capture_output=True, timeout=_SSH_SECONDS).stdout
            if found := re.search(rb"(?m)^hostname ([\w.-]+)", printed):
                return found[1].decode()
    return alias
