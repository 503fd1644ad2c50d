"""Checks a model's text as a real Markdown parser reads it, tables included.

Inline code hides a link from most readers of Markdown, but a table splits its cells first. So in
``|`x|![a](URL)`|`` the image is live. Asking a parser finds every case of that kind.
"""

import re
from collections.abc import Container
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_ACTIVE = {"link_open", "image", "html_inline", "html_block"}
_BARE_ADDRESS = re.compile(r"://\w|\bwww\.\w")  # GitHub and Slack make links of these
# What makes a diagram fetch or run something, or change how Mermaid is set up.
_ACTIVE_IN_DIAGRAM = re.compile(r"(?i)^\s*(?:click|links?)\s|%%\{|\bimg\s*:|<img|<a\s|url\(")


def is_inert(markdown: str, citations: Container[int]) -> bool:
    """Whether it renders with no link, image or HTML, and with no `[n]` but those given."""
    blocks = _parser().parse(markdown)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    text = " ".join(token.content for token in tokens if token.type == "text")
    return (
        _ACTIVE.isdisjoint(token.type for token in tokens)
        and not _BARE_ADDRESS.search(text)
        and all(int(number) in citations for number in re.findall(r"\[(\d{1,9})\]", text))
    )


def inert_diagram(lines: list[str]) -> list[str]:
    return [line for line in lines if not _ACTIVE_IN_DIAGRAM.search(line)]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")
