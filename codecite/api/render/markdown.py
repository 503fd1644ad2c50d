"""Markdown as a tree of JSON values, which the page turns into elements.

The dialect is CommonMark with tables and `[n]` citations, and without HTML, images and link
definitions. The page decides what a link becomes, so text from a model can only ever be shown.
"""

import re
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from codecite.api.render.diagram import diagram
from codecite.api.render.highlight import highlight

Node = str | dict[str, Any]
"""Text, or `{tag, children}`. The tags `cite`, `a` and `pre` have fields of their own."""

_CITATION = re.compile(r"\[(\d{1,9})\]")
_COMMENT = re.compile(r"<!--.*-->")  # The report marks its files with one.
# An extract writes each line's number before it, and `...` for lines that it leaves out.
_GUTTER = re.compile(r" *\d+(?:  |$)| +\.\.\.$")


def _citation(state: StateInline, silent: bool) -> bool:
    found = _CITATION.match(state.src, state.pos)
    if not found or silent:  # `silent` is a search for the end of a link's label.
        return False
    state.push("citation", "cite", 0).content = found[1]
    state.pos = found.end()
    return True


_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable(["image", "reference", "autolink"])
_PARSER.inline.ruler.after("link", "citation", _citation)


def render(text: str) -> list[Node]:
    """One node for each top-level block."""
    return _children(SyntaxTreeNode(_PARSER.parse(text)))


class StreamRenderer:
    """Renders a text that grows, without parsing its finished blocks again."""

    def __init__(self) -> None:
        self._finished = 0
        self._rest = ""

    def add(self, piece: str) -> tuple[int, list[Node]]:
        """The index of the first block that may have changed, and the blocks from there on."""
        self._rest += piece
        start, blocks = self._finished, SyntaxTreeNode(_PARSER.parse(self._rest)).children
        rendered = [_nodes(block) for block in blocks]
        # The last two stay open: a last line `2` may yet become `2. b`, and join the list above.
        if len(blocks) > 2 and (lines := blocks[-2].map):
            self._finished += sum(map(len, rendered[:-2]))
            self._rest = self._rest.split("\n", lines[0])[-1]
        return start, [node for nodes in rendered for node in nodes]


def _children(parent: SyntaxTreeNode) -> list[Node]:
    return [node for child in parent.children for node in _nodes(child)]


def _nodes(node: SyntaxTreeNode) -> list[Node]:
    match node.type:
        case "text":
            return [node.content]
        case "softbreak":
            return ["\n"]
        case "inline":
            return _children(node)
        case "strong" if node.markup == "__":  # In text about code, `__init__` is a name.
            return ["__", *_children(node), "__"]
        case "paragraph" if _COMMENT.fullmatch(node.children[0].content):
            return []
        case "citation":
            return [{"tag": "cite", "id": int(node.content)}]
        case "code_inline":
            return [{"tag": "code", "children": [node.content]}]
        case "fence" | "code_block":
            language = node.info.strip().partition(" ")[0].lower()
            return [_code_block(node.content.removesuffix("\n"), language)]
        case _:
            wanted = {key: value for key, value in node.attrs.items() if key in ("href", "start")}
            return [{"tag": node.tag, "children": _children(node), **wanted}]


def _code_block(text: str, language: str) -> Node:
    rows = text.split("\n")
    block: dict[str, Any] = {"tag": "pre"}
    first = re.match(r" *\d+  ", rows[0])
    if first and all(map(_GUTTER.match, rows)):
        block["numbers"] = [row[: first.end()].strip() for row in rows]
        text = "\n".join(row[first.end() :] for row in rows)
    if language == "mermaid":
        block["diagram"] = diagram(text)
    return block | {"lines": highlight(text, language)}
