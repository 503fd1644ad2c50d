"""Markdown as Slack's rich text, cut into messages.

Rich text is a tree whose text leaves are never parsed. A mention or a link is a leaf of its own
type, and only a checked citation becomes one, so nothing here needs escaping.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

Json = dict[str, Any]

MESSAGE_SIZE = 10_000
"""Characters of JSON. Slack documents no total for blocks, and refuses from about 12,000."""
MESSAGE_BLOCKS = 45  # of 50, which leaves room for the footer
_WRAPPING = 200  # the JSON around a paragraph's leaves
_LEAF_CHARACTERS = 700  # an emoji takes 12 characters of JSON, so a leaf always fits a message
_CAPTION = 1000  # characters; a shorter paragraph stays with the code block after it
_LONGEST_URL = 3000
_DEEPEST_INDENT = 6
_MARKER = re.compile(r"\[(\d{1,9})\]")
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}


class Paragraph(NamedTuple):
    leaves: list[Json]
    kind: str = "section"
    """`section`, `preformatted`, `quote` or `list`, which is one item."""
    number: int | None = None
    """Of an item in a numbered list."""
    indent: int = 0


def text(content: str, *styles: str) -> Json:
    style = {"style": dict.fromkeys(styles, True)} if styles else {}
    return {"type": "text", "text": content, **style}


def link(label: str, url: str | None) -> Json:
    if url is None or len(json.dumps(url)) > _LONGEST_URL:
        return text(label)
    return {"type": "link", "text": label, "url": url}


def from_markdown(markdown: str, urls: Mapping[int, str | None]) -> list[Paragraph]:
    """`[n]` outside code links to `urls[n]`. Markdown's own links stay as they are written."""
    parser = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])
    parser.disable("text_join")  # so that an escaped `\[1]` is not taken for a citation
    paragraphs: list[Paragraph] = []
    within: list[Token] = []
    item: Token | None = None
    for token in parser.parse(markdown):
        if token.nesting == 1:
            within.append(token)
            if token.type == "list_item_open":
                item = token
            elif token.type == "tr_open":
                paragraphs.append(Paragraph([], "list"))
        elif token.nesting == -1:
            within.pop()
            item = None
        elif token.type in ("fence", "code_block"):
            paragraphs.append(Paragraph([text(token.content.removesuffix("\n"))], "preformatted"))
        elif token.type == "inline":
            tags = [parent.tag for parent in within]
            bold = tags[-1] == "th" or within[-1].type == "heading_open"
            leaves = list(_inline(token.children or [], urls, ["bold"] if bold else []))
            if "tr" in tags:  # Slack has no tables in rich text, so a row is a list item
                row = paragraphs[-1].leaves
                row += [text(" | "), *leaves] if row else leaves
            elif item:
                number = int(item.info) if item.info else None
                paragraphs.append(Paragraph(leaves, "list", number, tags.count("li") - 1))
            else:
                paragraphs.append(Paragraph(leaves, "quote" if "blockquote" in tags else "section"))
    return paragraphs


def paginate(paragraphs: Iterable[Paragraph]) -> list[list[Json]]:
    """The blocks of each message. A paragraph is cut only if no message could hold it whole."""
    pieces = [piece for paragraph in paragraphs for piece in _pieces(paragraph)]
    sizes = [_size(piece.leaves) + _WRAPPING for piece in pieces]
    pages: list[list[Json]] = []
    room, previous = 0, None
    for index, (piece, size) in enumerate(zip(pieces, sizes, strict=True)):
        needed = size
        # The line that introduces a code block goes where the block goes.
        if size < _CAPTION and [p.kind for p in pieces[index + 1 : index + 2]] == ["preformatted"]:
            together = size + sizes[index + 1]
            needed = together if together <= MESSAGE_SIZE else size
        if needed > room or len(pages[-1]) == MESSAGE_BLOCKS:
            pages.append([])
            room, previous = MESSAGE_SIZE, None
        if not piece.kind == previous == "list":
            pages[-1].append({"type": "rich_text", "elements": []})
        pages[-1][-1]["elements"].append(_element(piece))
        room, previous = room - size, piece.kind
    return pages


def _inline(
    tokens: list[Token], urls: Mapping[int, str | None], styles: list[str]
) -> Iterator[Json]:
    for token in tokens:
        if token.type == "text":
            for index, part in enumerate(_MARKER.split(token.content)):
                yield link(f"[{part}]", urls.get(int(part))) if index % 2 else text(part, *styles)
        elif token.type == "code_inline":
            yield text(token.content, *styles, "code")
        elif token.type.endswith("break"):
            yield text("\n")
        elif not token.nesting:
            yield text(token.content, *styles)
        elif token.markup == "__":  # in talk about code, that is `__init__` and not bold
            yield text(token.markup, *styles)
        elif token.nesting == 1:
            styles.append(_STYLES[token.tag])
        else:
            styles.remove(_STYLES[token.tag])


def _pieces(paragraph: Paragraph) -> Iterator[Paragraph]:
    """The paragraph in parts that fit a message, cut between lines where it has them."""
    leaves: list[Json] = []
    size = _WRAPPING
    for leaf in (small for whole in paragraph.leaves for small in _by_line(whole)):
        if leaves and size + _size(leaf) > MESSAGE_SIZE:
            yield paragraph._replace(leaves=leaves)
            leaves, size = [], _WRAPPING
        if leaves and leaf["type"] == "text" and {**leaves[-1], "text": ""} == {**leaf, "text": ""}:
            leaves[-1]["text"] += leaf["text"]
            size += _size(leaf["text"]) - 4
        else:
            leaves.append(dict(leaf))
            size += _size(leaf)
    if leaves:
        yield paragraph._replace(leaves=leaves)


def _by_line(leaf: Json) -> list[Json]:
    if "text" not in leaf:
        return [leaf]
    if leaf["type"] == "link":
        return [{**leaf, "text": leaf["text"][: _LEAF_CHARACTERS // 2]}]
    lines = re.findall(rf"[^\n]{{1,{_LEAF_CHARACTERS}}}\n?|\n", leaf["text"])
    return [{**leaf, "text": line} for line in lines]


def _element(paragraph: Paragraph) -> Json:
    if paragraph.kind != "list":
        return {"type": f"rich_text_{paragraph.kind}", "elements": paragraph.leaves}
    numbered = {"style": "ordered", "offset": paragraph.number - 1} if paragraph.number else {}
    return {
        "type": "rich_text_list",
        "style": "bullet",
        **numbered,
        "indent": min(paragraph.indent, _DEEPEST_INDENT),
        "elements": [{"type": "rich_text_section", "elements": paragraph.leaves}],
    }


def _size(value: object) -> int:
    return len(json.dumps(value)) + 2  # with the comma after it
