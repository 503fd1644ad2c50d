"""Parses permalinks and `path:10-20` out of a question. locations.py maps them to the code."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from codecite.human_language import spaced

_URL = r"""(?a)https?://[^\s<>"`|#\u3000-\u303f\uff00-\uff65]+(?:#[\w:=-]*)?"""
_HOST = re.compile(r"[a-z0-9][a-z0-9.-]{0,250}(?::\d{1,5})?")
_SEGMENT = re.compile(r"\w[\w.~-]*|\.\w[\w.-]*", re.ASCII)
_LINES = re.compile(r"(?:L|lines-)(\d{1,9})(?:C\d{1,9})?(?:[-:]L?(\d{1,9}))?")
_AFTER_FILE = re.compile(r"(?<=[A-Za-z0-9])[^\x00-\x7f][^./]{0,300}$")
_FILES = ("blob", "blame", "raw", "annotate")
_CHANGES = ("pull", "pulls", "pull-requests", "merge_requests", "commit", "commits", "compare")
_LONGEST_URL = 2000

_PATH = r"(?<![\w./\\@+~-])(?P<path>(?:[A-Za-z]:(?=\\))?[\w./\\@+~\[\]-]{1,300}+)"
_RANGE = r"(?P<start>\d{1,9})(?: ?(?:[-–~]|to|到|至) ?L?(?P<end>\d{1,9}))?(?!\d)"
_LINE_REFERENCES = (
    rf"{_PATH}(?:`?(?::L?|\#L)|`?,? (?:(?:at|on) )?(?:lines? |L)|`? ?的?第 ?)"
    rf"{_RANGE}(?::\d{{1,9}})?",
    rf"\b[Ll]ines? {_RANGE} (?:of|in) `?{_PATH}",
)
_NUMBERED = re.compile(r"[:L第] ?\d|ines? \d")


@dataclass(frozen=True, slots=True)
class HostLink:
    text: str
    """As it stands in the question."""
    repository: str
    """Its address on the web, without credentials."""
    location: tuple[str, ...] = ()
    """The ref and the path, split at `/`. A ref may hold `/`, so only git can tell them apart."""
    start: int | None = None
    end: int | None = None
    change: str | None = None
    """A pull request's URL, a commit or a range, where the link names no file."""


@dataclass(frozen=True, slots=True)
class LineReference:
    text: str
    path: str
    start: int
    end: int

    def fits(self, path: str) -> bool:
        """Whether either path ends in the other. A link's path still has its ref in front."""
        own, other = f"/{self.path.removeprefix('./')}".replace("\\", "/"), f"/{path}"
        return own.endswith(other) or other.endswith(own)


def find_links(text: str) -> list[HostLink]:
    """The links to files and changes on GitHub, GitLab, Bitbucket, Gitea and their like."""
    if "://" not in text:
        return []
    urls = (url for url in re.findall(_URL, text) if len(url) <= _LONGEST_URL)
    return [link for url in dict.fromkeys(map(_trimmed, urls)) if (link := _link(url))]


def unlinked(text: str) -> str:
    """`text` without links. Following one may fetch a repository, which a model must not cause."""
    return text.replace("://", " ")


def find_line_references(text: str) -> list[LineReference]:
    """Whatever is written like lines of a file. The caller checks that there is such a file."""
    if not _NUMBERED.search(text):
        return []
    found = (match for pattern in _LINE_REFERENCES for match in re.finditer(pattern, text))
    return [
        LineReference(match[0], match["path"].rstrip("."), *_ordered(match["start"], match["end"]))
        for match in found
    ]


def lines_pointed_at(text: str) -> list[LineReference]:
    """Lines, whether by a link or by a path."""
    linked = [
        LineReference(link.text, "/".join(link.location), link.start, link.end)
        for link in find_links(text)
        if link.start and link.end
    ]
    return linked + find_line_references(spaced(text))


def _trimmed(url: str) -> str:
    """Without the sentence's punctuation. Brackets that close within a path are the path's."""
    url = _AFTER_FILE.sub("", url)
    while url[-1] in ".,;:!?'*" or any(
        url[-1] == right and url.count(right) > url.count(left) for left, right in ("()", "[]")
    ):
        url = url[:-1]
    return url


def _link(url: str) -> HostLink | None:
    address, _, fragment = url.partition("#")
    scheme, _, rest = address.partition("?")[0].partition("://")
    authority, *parts = rest.rstrip("/").split("/")
    host = authority.rpartition("@")[2].lower().removeprefix("www.")
    # GitLab nests groups, and ends the project's path with a dash.
    size = parts.index("-") if "-" in parts[2:] else 2
    project, view = parts[:size], parts[size + ("-" in parts[2:]) :]
    if len(view) < 2 or not _HOST.fullmatch(host) or not all(map(_SEGMENT.fullmatch, project)):
        return None
    repository = f"{scheme}://{host}/{'/'.join(project).removesuffix('.git')}"
    kind, *location = map(unquote, view)
    if kind in _CHANGES:
        if kind in _CHANGES[:4] and re.fullmatch(r"[0-9]{1,9}", location[0]):
            marker = "/".join(parts[size : len(parts) - len(location)])
            return HostLink(url, repository, change=f"{repository}/{marker}/{location[0]}")
        change = "/".join(location)
        fits = ".." in change if kind == "compare" else re.fullmatch(r"[0-9a-f]{7,64}", change)
        return HostLink(url, repository, change=change) if fits else None
    if kind in ("src", "blame", "raw") and location[0] in ("commit", "branch", "tag"):
        location = location[1:]
    elif kind not in _FILES and not (kind == "src" and "bitbucket" in host):
        return None
    if len(location) < 2:
        return None
    lines = _LINES.match(fragment)
    start, end = _ordered(*lines.groups()) if lines else (None, None)
    return HostLink(url, repository, tuple(location), start, end)


def _ordered(start: str, end: str | None) -> tuple[int, int]:
    first, last = sorted((max(int(start), 1), max(int(end or start), 1)))
    return first, last
