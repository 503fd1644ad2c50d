"""Which paths and URLs an HTTP caller may have indexed, and when two URLs name one repository."""

import re
from pathlib import Path

from codecite.api.http_errors import Forbidden
from codecite.api.settings import ServeSettings
from codecite.errors import BadInput

# Narrower than what git takes, so that git and this check cannot read the host differently.
_URL = re.compile(
    r"(?:(?P<scheme>[a-z]+)://)?(?:(?P<user>\w[\w.-]*)@)?(?P<host>\w[\w.-]*)"
    r"(?(scheme)(?P<port>:\d{1,5})?/|:/?)(?P<path>[\w~.][\w~.%+/-]*)",
    re.ASCII,
)


def permitted(source: str, settings: ServeSettings) -> str:
    """`source` as it is to be indexed, if the settings allow it."""
    if source.startswith("/"):
        return _below_roots(source, settings.roots)
    url = _URL.fullmatch(source)
    scheme = url and (url["scheme"] or "ssh")
    if "@" in source and scheme != "ssh":
        raise BadInput("Leave the user and token out of the URL: give the server git credentials")
    if not url or not (url["scheme"] or url["user"]) or ".." in url["path"].split("/"):
        raise BadInput("The source must be an indexed name, an absolute path or a plain git URL")
    if scheme not in settings.git_schemes:
        raise Forbidden(f"The scheme {scheme} is not among the server's `git_schemes`")
    host = url["host"].lower() + (url["port"] or "")
    if host not in map(str.lower, settings.git_hosts):
        raise Forbidden(f"The host {host} is not among the server's `git_hosts`")
    return source


def _below_roots(source: str, roots: tuple[Path, ...]) -> str:
    try:
        path = Path(source).resolve()
        inside = any(path.is_relative_to(root) for root in roots)
        exists = inside and path.is_dir()
    except (OSError, RuntimeError):  # A name that is too long, or a loop of links.
        inside = False
    if not inside:
        raise Forbidden("That path is not below the server's `roots`. See `codecite serve --root`")
    if not exists:
        raise BadInput(f"{source} is not a folder on the server")
    return str(path)


def identity(url: str) -> tuple[str, str] | None:
    """The host and path that the HTTPS, SSH and web addresses of one repository share."""
    found = _URL.fullmatch(url.lower())
    return (found["host"], found["path"].rstrip("/").removesuffix(".git")) if found else None
