"""Web addresses of repositories and their lines, on the hosts whose layout is known."""

import re
from urllib.parse import quote, urlsplit

_SCP_LIKE = re.compile(r"(?:[\w.-]+@)?([\w.-]{2,}):(?!//)(.+)")
# A word of the host's name, the path of a file at a commit, one line, and a range.
_LAYOUTS = (
    ("github", "blob", "L{start}", "L{start}-L{end}"),
    ("gitlab", "-/blob", "L{start}", "L{start}-{end}"),
    ("bitbucket", "src", "lines-{start}", "lines-{start}:{end}"),
    *((host, "src/commit", "L{start}", "L{start}-L{end}") for host in ("gitea", "forgejo")),
    ("codeberg", "src/commit", "L{start}", "L{start}-L{end}"),
)
_RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".ipynb")


def web_url(remote: str) -> str | None:
    """`git@host:team/app.git` and the like as `https://host/team/app`, without credentials."""
    if scp := _SCP_LIKE.fullmatch(remote):
        remote = f"ssh://{scp.group(1)}/{scp.group(2).lstrip('/')}"
    try:
        parts = urlsplit(remote)
        host = parts.hostname
    except ValueError:
        return None
    if not host or parts.scheme not in ("http", "https", "ssh", "git"):
        return None
    on_web = parts.scheme.startswith("http")
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if on_web else f"https://{host}"
    return origin + quote(parts.path.rstrip("/").removesuffix(".git"), safe="/%~")


def permalink(remote: str, commit: str, path: str, start: int, end: int) -> str | None:
    if not (layout := _layout(remote)):
        return None
    host, blob = layout[:2]
    # A rendered document has no line anchors.
    source = "?display=source" if blob == "src/commit" else "?plain=1"
    query = source if path.lower().endswith(_RENDERED) and host != "bitbucket" else ""
    return with_lines(f"{remote}/{blob}/{commit}/{quote(path)}{query}", start, end)


def with_lines(link: str, start: int, end: int) -> str | None:
    """A permalink to other lines of the same file."""
    if not (layout := _layout(link)):
        return None
    anchor = layout[2] if start == end else layout[3]
    return f"{link.partition('#')[0]}#{anchor.format(start=start, end=end)}"


def _layout(url: str) -> tuple[str, str, str, str] | None:
    host = urlsplit(url).hostname or ""
    return next((layout for layout in _LAYOUTS if layout[0] in host), None)
