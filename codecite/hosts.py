"""Permalinks to a repository's lines, on code hosts such as GitHub and GitLab."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import quote, urlsplit

Kind = Literal["github", "gitlab", "gitea", "bitbucket", "bitbucket-dc", "azure"]


@dataclass(frozen=True, slots=True)
class CodeHost:
    """One entry of the setting `code_hosts`: which software a host runs, and its web address."""

    kind: Kind
    url: str | None = None
    """Where its pages are, if not at `https://` and the host's own name."""


CodeHosts = Mapping[str, CodeHost]


class _Layout(NamedTuple):
    file: str
    """What follows the repository's address, for a file at a commit."""
    line: str
    lines: str
    unrendered: str = ""
    """The query that shows a document's source. A rendered one has no line anchors."""


_AZURE_LINES = "&line={start}&lineEnd={after}&lineStartColumn=1&lineEndColumn=1"
_LAYOUTS: dict[Kind, _Layout] = {
    "azure": _Layout("?path=/{path}&version=GC{commit}&_a=contents", _AZURE_LINES, _AZURE_LINES),
    "bitbucket-dc": _Layout("/browse/{path}?at={commit}", "#{start}", "#{start}-{end}"),
    "gitlab": _Layout("/-/blob/{commit}/{path}", "#L{start}", "#L{start}-{end}", "?plain=1"),
    "github": _Layout("/blob/{commit}/{path}", "#L{start}", "#L{start}-L{end}", "?plain=1"),
    "gitea": _Layout(
        "/src/commit/{commit}/{path}", "#L{start}", "#L{start}-L{end}", "?display=source"
    ),
    "bitbucket": _Layout("/src/{commit}/{path}", "#lines-{start}", "#lines-{start}:{end}"),
}
# Tried in order on a repository's address, after its scheme.
_KINDS: dict[Kind, str] = {
    "azure": r".*/_git/[^/]+$",
    "bitbucket-dc": r"[^/]*bitbucket(?!\.org/).*/(?:projects|users)/[^/]+/repos/[^/]+$",
    "github": r"[^/]*(?:github|\.ghe\.com/)",
    "gitlab": r"[^/]*gitlab",
    "gitea": r"[^/]*(?:gitea|forgejo|codeberg)",
    "bitbucket": r"bitbucket\.org/",
}
_SCP_LIKE = re.compile(r"(?:[\w.-]+@)?([\w.-]{2,}):(?!//)(.+)")
# Such as `ssh.github.com`, or the customary alias `github.com-work`.
_PUBLIC_SSH = re.compile(r"(?:(?:alt)?ssh\.)?(github\.com|gitlab\.com|bitbucket\.org)(?:[-_].*)?")
_RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".ipynb")


def web_url(
    remote: str, hosts: CodeHosts | None = None, real_host: Callable[[str], str] = str
) -> str | None:
    """`git@host:team/app.git` and the like as `https://host/team/app`, without credentials.

    `real_host` gives the host that an SSH alias stands for.
    """
    if scp := _SCP_LIKE.fullmatch(remote):
        remote = f"ssh://{scp.group(1)}/{scp.group(2).lstrip('/')}"
    try:
        parts = urlsplit(remote)
        host = parts.hostname
    except ValueError:
        return None
    if not host or parts.scheme not in ("http", "https", "ssh", "git"):
        return None
    hosts, on_web = hosts or {}, parts.scheme.startswith("http")
    if not on_web and not (host := _web_host(host, hosts, real_host)):
        return None
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if on_web else f"https://{host}"
    path = quote(parts.path.rstrip("/").removesuffix(".git"), safe="/%~")
    if known := hosts.get(host):
        origin = (known.url or origin).rstrip("/")
    if azure := host.endswith((".azure.com", ".visualstudio.com")) and re.fullmatch(
        r"/v3/(.+)/([^/]+)", path
    ):
        return f"https://dev.azure.com/{azure[1]}/_git/{azure[2]}"
    is_data_center = "bitbucket" in host and host != "bitbucket.org"
    if known.kind == "bitbucket-dc" if known else is_data_center:
        return origin + _data_center_path(path)
    return origin + path


def permalink(
    remote: str, commit: str, path: str, start: int, end: int, hosts: CodeHosts | None = None
) -> str | None:
    if not (kind := _kind_of(remote, hosts or {})):
        return None
    layout = _LAYOUTS[kind]
    query = layout.unrendered if path.lower().endswith(_RENDERED) else ""
    file = layout.file.format(commit=commit, path=quote(path))
    return remote + file + query + _anchor(layout, start, end)


def with_lines(link: str, start: int, end: int) -> str | None:
    """A permalink to other lines of the same file. The link's own shape tells its host's kind."""
    file = re.split("#|&line=", link)[0]
    for layout in _LAYOUTS.values():
        shape = re.escape(layout.file).replace(r"\{commit\}", "[0-9a-f]{7,}")
        if re.search(shape.replace(r"\{path\}", ".+"), file):
            return file + _anchor(layout, start, end)
    return None


def _anchor(layout: _Layout, start: int, end: int) -> str:
    return (layout.line if start == end else layout.lines).format(
        start=start, end=end, after=end + 1
    )


def _kind_of(url: str, hosts: CodeHosts) -> Kind | None:
    for name, host in hosts.items():
        if urlsplit(url).hostname == (urlsplit(host.url).hostname if host.url else name):
            return host.kind
    address = url.partition("://")[2].lower()
    return next((kind for kind, pattern in _KINDS.items() if re.match(pattern, address)), None)


def _web_host(name: str, hosts: CodeHosts, real_host: Callable[[str], str]) -> str | None:
    """The host of the pages, for the name in an SSH address. None for an unknown alias."""
    if name in hosts:
        return name
    real = real_host(name).lower()
    if public := _PUBLIC_SSH.fullmatch(real) or _PUBLIC_SSH.fullmatch(name):
        return public[1]
    # The real host may be only a tunnel or an IP address, so a domain's own name comes first.
    if real in hosts or _kind_of(f"https://{real}/", {}) or real.endswith(".azure.com"):
        name = real
    return next((host for host in (name, real) if re.search(r"\.[a-z0-9]+$", host)), None)


def _data_center_path(path: str) -> str:
    """Bitbucket Data Center clones `/scm/key/app`, and shows it as `/projects/KEY/repos/app`."""
    if not (found := re.fullmatch(r"(.*?)(?:/scm)?/(~?)([^/]+)/([^/]+)", path)):
        return path
    prefix, personal, owner, name = found.groups()
    return f"{prefix}/{f'users/{owner}' if personal else f'projects/{owner.upper()}'}/repos/{name}"
