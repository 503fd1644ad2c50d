"""A page as Markdown with links, as sections with numbered citations, or as findings."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from urllib.parse import quote

from codecite.i18n import Translator
from codecite.markup import CODE_SPAN, address, code
from codecite.records import Citation, Fact, Finding, Span
from codecite.repomap.quoting import short_path
from codecite.report.page import Page, Part, Row, row
from codecite.report.records import Section

Cite = Callable[[Sequence[Span]], str]
_MARKS = re.compile(
    rf"(?ms:^ *(?P<fence>`{{3,}})[^`\n]*$.*?^ *(?P=fence)$)|{CODE_SPAN}"
    r"|(?<!\\)(?P<marks>(?:\[\d+\])+)"
)
_PLAIN_PATH = re.compile(r"(?!.*(?:\b_|_\b|www\.))[\w./:…-]+")
_ROWS_IN_A_FINDING = 8
_MOST_FOLDED = 20  # rows; the rest of a longer table is better found by a search


def markdown(
    page: Page, t: Translator, root: str = "", pages: Mapping[str, str] | None = None
) -> str:
    """A page as Markdown, with a link for each citation.

    `root` is the path from the page to the repository. `pages` has each other page's file.
    """
    home = page.target.partition("::")[0]

    def cite(spans: Sequence[Span]) -> str:
        links, known = [], home
        for span in spans:
            lines = f"#L{span.start_line}-L{span.end_line}"
            target = span.url or f"{quote(root + span.path)}{lines}"
            label = address(span)
            if span.path == known:
                label = "L" + label.rpartition(":")[2]
            elif pages:
                label = short_path(label)
            links.append(f"[{label if _PLAIN_PATH.fullmatch(label) else code(label)}]({target})")
            known = span.path
        return ", ".join(links)

    blocks = [f"# {page.title}"]
    for part in _parts(page, t):
        blocks += [f"## {_title(part, t)}"] if part.title else []
        blocks.append(_body(part, t, cite, "({})", pages or {}, drawn=True))
    return "\n\n".join(blocks) + "\n"


def sections(page: Page, t: Translator) -> tuple[tuple[Section, ...], tuple[Citation, ...]]:
    numbers: dict[Span, int] = {}

    def cite(spans: Sequence[Span]) -> str:
        return "".join(f"[{numbers.setdefault(span, len(numbers) + 1)}]" for span in spans)

    written = tuple(
        Section(
            part.title,
            _body(part, t, cite, "{}", {}, drawn=False),
            part.inferred,
            part.diagram.mermaid() if part.diagram else None,
        )
        for part in _parts(page, t)
    )
    cited = (Citation(**dataclasses.asdict(span), id=number) for span, number in numbers.items())
    return written, tuple(cited)


def findings(page: Page, t: Translator) -> tuple[Finding, ...]:
    def fact(entry: Row, columns: Sequence[str]) -> Fact:
        named = zip(columns[1:], entry.cells[1:], strict=True)
        rest = "; ".join(f"{column.lower()}: {cell}" for column, cell in named if cell)
        return Fact("↳ " * entry.depth + entry.cells[0] + (rest and f" — {rest}"), entry.spans[:2])

    found = []
    for part in page.parts:
        shown = part.rows[: min(part.most, _ROWS_IN_A_FINDING)]
        facts = [fact(entry, part.columns) for entry in shown]
        if left := len(part.rows) - len(shown):
            facts.append(Fact(t("And {count} more.", count=left)))
        found.append(Finding(_title(part, t), tuple(facts)))
    return tuple(finding for finding in found if finding.facts)


def _parts(page: Page, t: Translator) -> list[Part]:
    unknown = [Part(t("Not determined"), [row(text) for text in page.unknown])]
    return page.parts + (unknown if page.unknown else [])


def _title(part: Part, t: Translator) -> str:
    return t("{title} (inferred)", title=part.title) if part.inferred else part.title


def _body(
    part: Part, t: Translator, cite: Cite, aside: str, pages: Mapping[str, str], *, drawn: bool
) -> str:
    def cells(entry: Row) -> list[str]:
        first, *rest = entry.cells
        file = pages.get(entry.about or "")
        return [f"[{first}]({quote(file)})" if file else first, *rest]

    def marks(found: re.Match[str]) -> str:
        if not (found["marks"] and part.prose):
            return found[0]
        cited = (part.prose.cited.get(int(number)) for number in re.findall(r"\d+", found[0]))
        return aside.format(cite([span for span in cited if span]))

    def listed(rows: Sequence[Row]) -> str:
        if part.columns:
            grid = [[*cells(entry), cite(entry.spans)] for entry in rows]
            return _table([*part.columns, t("Source")], grid)
        lines = []
        numbers, width = count(1), 2
        for entry in rows:
            bullet = f"{next(numbers)}." if part.ordered and not entry.depth else "-"
            width = width if entry.depth else len(bullet) + 1
            indent = " " * (width + 2 * (entry.depth - 1)) if entry.depth else ""
            source = f" {aside.format(cite(entry.spans))}" if entry.spans else ""
            lines.append(f"{indent}{bullet} {cells(entry)[0]}{source}")
        return "\n".join(lines)

    blocks = [part.note, _MARKS.sub(marks, part.prose.text).strip() if part.prose else ""]
    if drawn and part.diagram:
        blocks.append(f"```mermaid\n{part.diagram.mermaid()}\n```")
    # A report's page folds a table's further rows away, and an explanation only counts them.
    folded = part.rows[part.most : part.most + _MOST_FOLDED] if pages and part.columns else ()
    blocks.append(listed(part.rows[: part.most]))
    more = t("And {count} more.", count=len(part.rows) - part.most)
    if folded:
        left = len(part.rows) - part.most - len(folded)
        inside = listed(folded) + f"\n\n{t('And {count} more.', count=left)}" * bool(left)
        blocks.append(f"<details><summary>{more}</summary>\n\n{inside}\n\n</details>")
    elif len(part.rows) > part.most:
        blocks.append(more)
    return "\n\n".join(filter(None, blocks))


def _table(headings: list[str], grid: list[list[str]]) -> str:
    """A Markdown table, without the columns that no row fills."""
    filled = [index for index in range(len(headings)) if any(line[index] for line in grid)]
    lines = [headings, ["---"] * len(headings), *grid]
    escaped = ([line[index].replace("|", "\\|") for index in filled] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)
