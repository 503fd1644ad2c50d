"""Splits documents at their headings, and notebooks into their cells."""

import re
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from codecite.ingest.definitions import ParsedDefinition

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"--- *\n.*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_RULE = re.compile(r"""([=\-~^"'`#*+_])\1{2,}\s*""")
_CELL_SOURCE = re.compile(r'\s*"source": ?(\[\s*$)?')
_MAX_TITLE = 120

Heading = tuple[int, int, int, str]
"""The first line, the title's line, the level and the title."""


def markdown_sections(lines: list[str]) -> list[ParsedDefinition]:
    # markdown-it would count a lone carriage return as a line, where git does not.
    text = "\n".join(lines).replace("\r", " ")
    front_matter = _FRONT_MATTER.match(text)
    skipped = front_matter.group().count("\n") if front_matter else 0
    tokens = _markdown().parse(text[front_matter.end() if front_matter else 0 :])
    headings: list[Heading] = []
    for opening, title in pairwise(tokens):
        if opening.type == "heading_open" and opening.map and title.content:
            line = skipped + opening.map[0] + 1
            headings.append((line, line, int(opening.tag[1]), " ".join(title.content.split())))
    return _sections(headings, len(lines))


@cache
def _markdown() -> "MarkdownIt":
    """Blocks only. HTML is off, since an HTML block would swallow a heading right below it."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join"])


def rst_sections(lines: list[str]) -> list[ParsedDefinition]:
    headings: list[Heading] = []
    styles: dict[tuple[str, bool], int] = {}
    for number, line in enumerate(lines, 1):
        if _underlines_title(lines, number):
            overlined = number > 2 and lines[number - 3] == line
            level = styles.setdefault((line[0], overlined), len(styles))
            headings.append((number - 1 - overlined, number - 1, level, lines[number - 2]))
    return _sections(headings, len(lines))


def notebook_cells(lines: list[str]) -> list[ParsedDefinition]:
    """The source of each cell, as lines of the JSON file, so that citations match the file."""
    cells: list[ParsedDefinition] = []
    in_source = False
    for number, line in enumerate(lines, 1):
        if in_source:
            cells[-1].end = number
            in_source = not line.lstrip().startswith("]")
        elif source := _CELL_SOURCE.match(line):
            cells.append(
                ParsedDefinition(f"cell {len(cells) + 1}", "section", number, number, number)
            )
            in_source = source.group(1) is not None
    return cells


def _underlines_title(lines: list[str], number: int) -> bool:
    if number < 2 or not _RULE.fullmatch(lines[number - 1]):
        return False
    title = lines[number - 2].strip()
    stands_alone = (
        number == 2 or not lines[number - 3].strip() or _RULE.fullmatch(lines[number - 3])
    )
    return bool(title and stands_alone and not _RULE.fullmatch(title))


def _sections(headings: list[Heading], line_count: int) -> list[ParsedDefinition]:
    """A section runs to the next heading, and is named with the heading above it."""
    sections: list[ParsedDefinition] = []
    trail: list[tuple[int, str]] = []
    for start, line, level, title in headings:
        if sections:
            start = max(start, sections[-1].line + 1)
            sections[-1].end = start - 1
        trail = [*(entry for entry in trail if entry[0] < level), (level, title.strip())]
        name = " > ".join(text[:_MAX_TITLE] for _, text in trail[-2:])
        sections.append(ParsedDefinition(name, "section", start, line_count, line))
    return sections
