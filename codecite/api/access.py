"""Who is asking, and which repositories they may see.

A repository outside a token's list gets the same 404 as one that does not exist, so that a token
cannot learn the names of the others.
"""

import hmac
import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import Scope

from codecite.api.http_errors import Forbidden, Unauthorized
from codecite.api.settings import Token
from codecite.errors import BadInput, NotFound, Unavailable
from codecite.facade import Codecite

GRANT = "codecite.grant"
"""The key under which the middleware leaves a request's `Grant` in its ASGI scope."""


@dataclass(frozen=True, slots=True)
class Grant:
    name: str | None
    """None on a server without tokens."""
    admin: bool
    repos: frozenset[str] | None
    """None means every repository."""

    def sees(self, repo: str | None) -> bool:
        return self.repos is None or repo in self.repos

    def choose(self, named: Sequence[str], cc: Codecite) -> list[str]:
        """The repositories that a request is about: those it names, or the only one in sight."""
        for name in named:
            if not (self.sees(name) and cc.has(name)):
                raise NotFound(f"Unknown repository {name!r}. GET /v1/repos lists the indexed ones")
        if named:
            return list(named)
        visible = [name for name in cc.names() if self.sees(name)]
        if len(visible) == 1:
            return visible
        if not visible and (damaged := [r for r in cc.inventory()[1] if self.sees(r.name)]):
            raise Unavailable(damaged[0].problem)
        if not visible:
            raise BadInput("No repository is indexed yet. Add one with POST /v1/repos")
        raise BadInput("Several repositories are indexed: name one. GET /v1/repos lists them")


def allowed(scope: Scope) -> frozenset[str] | None:
    """The repositories that a request's token may see, or None for all of them.

    It raises KeyError for a request that skipped the middleware, so such a request sees nothing.
    """
    grant: Grant = scope[GRANT]
    return grant.repos


def authenticate(headers: Headers, tokens: Sequence[Token]) -> Grant:
    if not tokens:
        _refuse_other_sites(headers)
        return Grant(None, admin=True, repos=None)
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("This server needs a token: send `Authorization: Bearer TOKEN`")
    for token in tokens:
        if hmac.compare_digest(given.strip().encode(), token.token.get_secret_value().encode()):
            return Grant(token.name, token.admin, token.repos)
    raise Unauthorized("The token is not one of this server's")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _refuse_other_sites(headers: Headers) -> None:
    """With no token, any web site in the user's browser could otherwise call the server."""
    host = headers.get("host", "").lower()
    try:
        local = "@" not in host and is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        local = False
    if not local:
        raise Forbidden("Without a token, only a loopback Host is served. Set CODECITE_API_TOKEN")
    if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        raise Forbidden("Without a token, requests from another Origin are refused")
