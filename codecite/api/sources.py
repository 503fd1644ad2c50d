"""Which paths and URLs an HTTP caller may have indexed, and when two URLs name one repository."""

import re
import shlex
from pathlib import Path
from urllib.request import url2pathname

from codecite.api.http_errors import Forbidden
from codecite.api.settings import ServeSettings
from codecite.errors import BadInput

# Narrower than what git takes, so that git and this check cannot read the host differently.
_URL = re.compile(
    r"(?:(?P<scheme>[a-z]+)://)?(?:(?P<user>\w[\w.-]*)@)?(?P<host>\w[\w.-]*)"
    r"(?(scheme)(?P<port>:\d{1,5})?/|:/?)(?P<path>[\w~.][\w~.%+/-]*)",
    re.ASCII,
)


def permitted(source: str, settings: ServeSettings, started_in: Path | None = None) -> str:
    """`source` as it is to be indexed, if the settings allow it or the server was started in it."""
    if local := re.match(r"file://(?:localhost)?(/.*)", source):
        source = url2pathname(local[1])
    if Path(source).is_absolute():
        return _allowed_folder(source, settings.roots, started_in)
    url = _URL.fullmatch(source)
    scheme = url and (url["scheme"] or "ssh")
    if "@" in source and scheme != "ssh":
        raise BadInput("Leave the user and token out of the URL: give the server git credentials")
    if not url or not (url["scheme"] or url["user"]) or ".." in url["path"].split("/"):
        raise BadInput(
            "Give a git URL, such as https://github.com/OWNER/NAME, the whole path of a folder "
            "on the server, or an indexed name"
        )
    if scheme not in settings.git_schemes:
        raise Forbidden(
            f"This server does not fetch over {scheme}. Whoever runs it can add that to the "
            "setting `git_schemes`"
        )
    host = url["host"].lower() + (url["port"] or "")
    if host not in map(str.lower, settings.git_hosts):
        raise Forbidden(
            f"This server does not fetch from {host}. Whoever runs it can add that to the "
            "setting `git_hosts`"
        )
    return source


def _allowed_folder(source: str, roots: tuple[Path, ...], started_in: Path | None) -> str:
    try:
        path = Path(source).resolve()
        inside = path == started_in or any(path.is_relative_to(root) for root in roots)
        exists = inside and path.is_dir()
    except (OSError, RuntimeError, ValueError):  # Too long a name, a loop of links, or a NUL.
        inside = False
    if not inside:
        quoted = shlex.quote(source)
        raise Forbidden(
            f"This server may not read that folder. On its machine, run `codecite index {quoted}`, "
            f"or add the folder to its roots: `codecite serve --root {quoted}`"
        )
    if not exists:
        raise BadInput(f"{source} is not a folder on the server")
    return str(path)


def identity(url: str) -> tuple[str, str] | None:
    """The host and path that the HTTPS, SSH and web addresses of one repository share."""
    found = _URL.fullmatch(url.lower())
    return (found["host"], found["path"].rstrip("/").removesuffix(".git")) if found else None
