"""Short quotations from code for a table or a list: docs, comments, signatures and paths."""

import re
from collections.abc import Iterator

from codecite.languages.table import LANGUAGES
from codecite.markup import code, prose
from codecite.records import Span, Symbol
from codecite.store.snapshot import Snapshot

_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\.\.)\.(?=\s+[A-Z`])|。|\n\s*(?:[-*]|\d\.) "
)
_TAG_LINE = re.compile(
    r"(?m)^\s*(?::(?:param|type|returns?|rtype|raises?)\b|@\w+|(?:Args|Arguments|Returns|Parameters)\b:?$|>>>)"
)
_NOT_A_SUMMARY = re.compile(
    r"(?i)copyright|licen[sc]e|spdx|coding[:=]|^\W*$|^\W*(?:todo|fixme|noqa|pylint|eslint|ruff|"
    r"mypy|type:|fmt:|isort|flake8|go:|\+build|https?:|copied from|adapted from|biome-|prettier|"
    r"step \d)|[/*=#-]{8}"
    # Code that is commented out, or an example.
    r"|^(?:import|export|use|#include) [^\n]*[;\"'>]$|^\w+ = "
)
_HASH_COMMENT = re.compile(r"\s*#+(?!!):? ?")
_SLASH_COMMENT = re.compile(r"\s*(?://+!?|/\*+!?|\*+/?(?=\s|$)) ?")
_DOCSTRING = re.compile(r"""(?s)\A(?:[ \t\r]*(?:#[^\n]*)?\n)*[rRuU]?("{3}|'{3})(.*?)\1""")
_JAVADOC_TAG = re.compile(
    r"\{@(?:link\w*\s+[^\s({}|]*(?:\([^()]*\))?[\s|]+(?P<label>[^{}]+)"
    r"|(?:link|code|literal)\w*\s+#?(?P<code>[^{}]*))\}"
)
_MARKDOWN_LINK = re.compile(
    r"(?<![\w\]])\[(`[^`\n]+`|[A-Za-z][\w .:-]*(?=\]\())\](?:\([^()\s]*\))?"
)
_HTML_TAG = re.compile(r"</?(a|b|i|em|strong|code|tt|p|br|summary)(?:\s+href=[^<>]*)?/?>")
_RECEIVER = re.compile(r"\(\s*(?:self|cls)\s*(?:,\s*(?:/\s*,?\s*)?|(?=\)))")
_HEAD_LINES = 120
_FULL_LINE = 50  # characters; a shorter line was ended by its writer, not by wrapping


def clip(text: str, most: int) -> str:
    line = " ".join(text.split())
    if len(line) <= most:
        return line
    return (line[:most].rpartition(" ")[0] if " " in line[most // 2 : most] else line[:most]) + "…"


def short_path(path: str) -> str:
    """A deep path without its middle, as in `gson/…/stream/JsonReader.java`."""
    return re.sub(r"^([^/]+/)(?:[^/]+/){2,}([^/]+/[^/]+/?)$", r"\1…/\2", path)


def snippet(text: str, most: int = 90) -> str:
    return code(clip(re.sub(r"(?<=[(\[])\s+|(?:,\s*|\s+)(?=[)\]])(?<=\s)", "", text), most) or " ")


def call_form(method: Symbol) -> str:
    """The signature from the name on, without the receiver."""
    start = re.search(rf"(?<![\w#]){re.escape(method.bare_name)}(?!\w)", method.signature)
    return _RECEIVER.sub("(", method.signature[start.start() if start else 0 :], 1)


def without_tags(doc: str) -> str:
    """A doc with Javadoc's `{@link ...}`, links and simple HTML as plain text and code."""
    doc = _MARKDOWN_LINK.sub(r"\1", doc)
    doc = _JAVADOC_TAG.sub(lambda tag: tag["label"] or f"`{tag['code']}`", doc)
    return _HTML_TAG.sub(lambda tag: "`" * (tag[1] in ("code", "tt")), doc)


def paragraph(doc: str, most: int = 500) -> str:
    """The first paragraph of a doc, as safe Markdown."""
    for block in re.split(r"\n\s*\n", _TAG_LINE.split(doc.strip(), 1)[0]):
        if not re.search(r"(?m)^\s*[=~^-]{3,}\s*$", block):  # an underlined title
            block = without_tags(block)
            return "" if _NOT_A_SUMMARY.search(block.strip()) else prose(clip(block, most))
    return ""


def sentence(doc: str, most: int = 160) -> str:
    """The first sentence of a doc, as safe Markdown. Empty if it only introduces a list."""
    doc = doc.strip()
    end = _SENTENCE_END.search(doc)
    first = doc[: end.start() + (end[0] in ".。")] if end else doc
    # A summary line often lacks its full stop.
    line, _, rest = first.partition("\n")
    first = line if len(line) < _FULL_LINE and re.match(r"\s*[A-Z][a-z]* ", rest) else first
    said = paragraph(first, most)
    return "" if said.endswith(":") and len(said) < _FULL_LINE else said


def comments(snapshot: Snapshot, path: str) -> Iterator[tuple[int, int, str]]:
    """Each run of whole-line comments: its first line, last line and text."""
    hashes = "#" in LANGUAGES[snapshot.file(path).language].comments
    opens = _HASH_COMMENT if hashes else _SLASH_COMMENT
    run: list[str] = []
    in_block = False  # the lines between `/*` and `*/` need no mark of their own
    for number, line in enumerate([*snapshot.lines(path), ""], 1):
        if (mark := opens.match(line)) or in_block:
            run.append(line[mark.end() if mark else 0 :].rstrip().removesuffix("*/"))
            in_block = (in_block or line.lstrip().startswith("/*")) and "*/" not in line
        elif run:
            yield number - len(run), number - 1, "\n".join(run)
            run = []


def file_doc(snapshot: Snapshot, path: str) -> tuple[str, Span] | None:
    """What a file says of itself: its docstring, or a comment above all of its code."""
    lines = snapshot.lines(path)[:_HEAD_LINES]
    if snapshot.file(path).language == "python":
        found = _DOCSTRING.match(head := "\n".join(lines))
        if not (found and paragraph(found[2])):
            return None
        start, end = (head.count("\n", 0, offset) + 1 for offset in found.span(2))
        return found[2], snapshot.span(path, start, min(end, start + 10))
    taken = {symbol.start_line for symbol in snapshot.symbols(path)}
    last = 0
    for start, end, text in comments(snapshot, path):
        if start > _HEAD_LINES or any(line.strip() for line in lines[last : start - 1]):
            break
        last = end
        text = re.sub(r"(?m)^\s*@(?:module|file\w*)\b", "", text)
        inner = lines[start - 1].startswith(("//!", "/*!"))  # Rust's doc of the file itself
        if (inner or start not in taken) and paragraph(text):
            return text, snapshot.span(path, start, min(end, start + 10))
    return None
