"""What a project says that it is, taken from its README or its manifest."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from codecite.records import Span
from codecite.repomap import patterns
from codecite.repomap.repo_map import RepoMap
from codecite.store.snapshot import Snapshot

_HEAD_LINES = 150  # past a README's badges and sponsors, and short of its manual
_SHORTEST = 25  # characters; anything shorter is a caption or a slogan
_LONGEST = 600
_SENTENCE_BREAK = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<=[.!?])\s+(?=[A-Z`(])|(?<=[。！？])")
_NOT_A_DESCRIPTION = re.compile(
    r"(?i)\b(?:announc(?:e|ing)|now available|(?:just|been) released|this (?:release|readme)"
    r"|licen[sc]ed|copyright|sponsor|looking for (?:a )?(?:new )?maintainer|official website"
    r"|can be found (?:at|in|on)|please see)|^(?:\.\. |:\w+:|\||note\b|warning\b|todo\b)"
)
_DEFINES = (
    r"(?i)^\W*(?:the )?{name}\b(?: ?\([^()]*\)| [\w.]+){{0,2}}\W{{0,3}}"
    r"(?:(?:is|are) (?:an?|the|often|your)\b|provides\b|lets\b|[-–—:] +an?\b)|^\W*{name} ?是"
)


class Quote(NamedTuple):
    text: str
    """Plain text on one line, with code in backticks."""
    at: Span

    @property
    def first_sentence(self) -> str:
        return _SENTENCE_BREAK.split(self.text)[0]


def describe(repo_map: RepoMap) -> list[Quote]:
    """The README's paragraph on what the project is, and the manifest's line if that adds to it.

    A paragraph of the form "NAME is a ..." wins wherever it stands, since news often comes first.
    """
    snapshot, readme = repo_map.snapshot, repo_map.main_readme
    found = next(patterns.find(snapshot, "description", repo_map.manifests), None)
    manifest = [Quote(found.value, found.at)] if found else []
    if not readme:
        return manifest
    prose = list(paragraphs(snapshot, readme))
    names = "|".join(re.escape(name) for name in _names(snapshot, readme))
    defines = re.compile(_DEFINES.format(name=f"(?:{names})"))
    if definition := next((quote for quote in prose if defines.search(quote.text)), None):
        return [definition]
    if found and prose and found.value[:40].lower() in prose[0].text.lower():
        return prose[:1]
    return manifest + prose[:1]


def paragraphs(snapshot: Snapshot, path: str) -> Iterator[Quote]:
    """The prose at the head of a document, without titles, badges, lists, news or notices."""
    lines = snapshot.lines(path)[:_HEAD_LINES]
    # reST underlines a title with more characters than Markdown knows.
    text = "\n".join(re.sub(r"^([~^*#+])\1{3,}\s*$", "====", line) for line in lines)
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.level or not token.map:
            continue
        if token.type == "paragraph_open" and following:
            said = _plain(following)
        elif token.type == "html_block":
            said = _html_paragraph(token.content)
        else:
            continue
        said = _whole_sentences(said)
        if len(said) >= _SHORTEST and not _NOT_A_DESCRIPTION.search(said):
            yield Quote(said, snapshot.span(path, token.map[0] + 1, token.map[1]))


def _names(snapshot: Snapshot, readme: str) -> set[str]:
    """What the README may call the project: the repository's name, or its title's first word."""
    titles = (symbol.name for symbol in snapshot.symbols(readme))
    return {snapshot.repo, *re.findall(r"[^\W\d_][\w-]+", next(titles, ""))[:1], "this project"}


def _plain(inline: Token) -> str:
    """A paragraph's text. One that is mostly links is a menu, and gives nothing."""
    pieces, linked, in_link = [], 0, False
    for child in inline.children or ():
        in_link = child.type == "link_open" or (in_link and child.type != "link_close")
        if child.type in ("text", "code_inline"):
            pieces.append(child.content if child.type == "text" else f"`{child.content}`")
            linked += len(child.content) * in_link
        elif child.type.endswith("break"):
            pieces.append(" ")
    text = re.sub(r"`([^`<]*?) ?<[^`>]*>`_+", r"\1", "".join(pieces))  # a reST link
    return text if len(text) - linked >= _SHORTEST else ""


def _html_paragraph(block: str) -> str:
    """The longest run of text in a block of HTML, as in a centred line under a logo."""
    block = re.sub(r"(?s)<!--.*?-->|<(h\d|a)\b.*?</\1>", "", block)
    runs = (re.sub(r"<[^<>]*>", "", run) for run in re.split(r"</?(?:p|br|div|td)\b[^<>]*>", block))
    longest = max((" ".join(html.unescape(run).split()) for run in runs), key=len)
    return longest if len(re.findall(r"\w+", longest)) > 3 else ""


def _whole_sentences(text: str) -> str:
    """As many as fit, without a last one that only leads into a list."""
    sentences = _SENTENCE_BREAK.split(" ".join(text.split()))
    if sentences[-1].endswith((":", "：")):
        sentences.pop()
    while len(sentences) > 1 and len(" ".join(sentences)) > _LONGEST:
        sentences.pop()
    return " ".join(sentences).strip()
