"""Shapes a tool's reply for a model, within a size that does not flood its context.

Some clients show their model only the structured part of a reply, and others only the text. So the
structured part has the fields of the command with the same name, and the text again as `numbered`
wherever it holds code.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from mcp.types import CallToolResult, TextContent

from codecite.lookup.results import Excerpt, Result, excerpts_of, outline_of
from codecite.markup import address
from codecite.records import Answer, Citation, Context, Finding, Span

if TYPE_CHECKING:
    from codecite.report.records import Explanation

MOST_CHARACTERS = 9_500
"""Of a reply's structured part, unless the call asks for an amount."""
_MOST_OUTLINED = 12

Data = dict[str, Any]


def reply(data: Data, texts: Iterable[str] = ()) -> CallToolResult:
    text = _joined(texts) or data.get("numbered") or _compact(data)
    return CallToolResult(content=[TextContent(text=text)], structured_content=data)


def largest_fitting(build: Callable[[int], Data], most: int) -> Data:
    """`build(n)` for the largest n from 1 to `most` whose JSON fits, by binary search."""
    sizes = range(1, max(most, 1) + 1)
    fitting = bisect_right(sizes, MOST_CHARACTERS, key=lambda n: len(json.dumps(build(n))))
    return build(max(fitting, 1))


def of_search(found: Context, *, whole: bool) -> CallToolResult:
    """The best definitions with their code, and where the others are."""
    excerpts = excerpts_of(found.spans, ())
    notes = _warnings(found.warnings)
    notes += ["The code seems not to hold the answer."] * (not found.found)
    notes += [f"Not in the code: {', '.join(found.unknown)}"] * bool(found.unknown)
    notes += [f"Similar names: {', '.join(found.near)}"] * bool(found.near)

    def build(findings: tuple[Finding, ...], lines: int) -> Data:
        shown, rest = _first_lines(excerpts, lines)
        spans = tuple(span for excerpt in shown for span in excerpt.spans)
        further = [f"Further hits:\n{outline_of(rest[:_MOST_OUTLINED])}"] * bool(rest)
        texts = [*notes, *map(_listed, findings), *map(_numbered, shown), *further]
        return asdict(replace(found, spans=spans, findings=findings)) | {"numbered": _joined(texts)}

    lines = sum(span.end_line - span.start_line + 1 for span in found.spans)
    if whole:
        return reply(build(found.findings, lines))
    if found.findings:  # a list that was asked for matters more than the code around it
        facts = max(len(finding.facts) for finding in found.findings)
        return reply(largest_fitting(lambda n: build(_first_facts(found.findings, n), 0), facts))
    return reply(largest_fitting(lambda n: build((), n), lines))


def of_lines(span: Span, most_lines: int) -> Data:
    """The first lines of `span`, and where to go on."""
    part = span.part(span.start_line, min(span.start_line + most_lines - 1, span.end_line))
    following = part.end_line + 1 if part.end_line < span.end_line else None
    more = f"More follows: read again with start_line={following}" if following else ""
    numbered = _joined([_numbered(Excerpt.of(None, [part])), more])
    return asdict(part) | {"next_line": following, "numbered": numbered}


def of_result(result: Result) -> CallToolResult:
    texts = [*map(_numbered, result.excerpts), *(seen.text for seen in result.observations)]
    return reply({"numbered": _joined([*texts, *map(_listed, result.findings), result.note])})


def of_answer(answer: Answer) -> CallToolResult:
    """An answer is never cut. Its citations are, to their first lines, if they would not fit."""
    sources = _sources(answer.citations)

    def build(lines: int) -> Data:
        cut = tuple(_first(citation, lines) for citation in answer.citations)
        return asdict(replace(answer, citations=cut)) | {"sources": sources}

    longest = max((c.end_line - c.start_line + 1 for c in answer.citations), default=1)
    notes = [f"Status: {answer.status}", *_warnings(answer.warnings)]
    return reply(largest_fitting(build, longest), [answer.answer, sources, *notes])


def of_explanation(found: "Explanation", offset: int, *, whole: bool) -> CallToolResult:
    """As many rows of the sections as fit, from row `offset` on, with the lines that they cite."""
    rows = [(s, row) for s in found.sections for row in s.text.split("\n")][offset:]

    def build(count: int) -> Data:
        texts: dict[Any, list[str]] = {}
        for section, row in rows[:count]:
            texts.setdefault(section, []).append(row)
        sections = tuple(replace(s, text="\n".join(t), diagram=None) for s, t in texts.items())
        marks = {int(n) for _, row in rows[:count] for n in re.findall(r"\[(\d{1,9})\]", row)}
        cited = tuple(_first(c, 1) for c in found.citations if c.id in marks)
        titles = ", ".join(dict.fromkeys(section.title for section, _ in rows[count:]))
        following = offset + count if titles else None
        more = f"More follows ({titles}): call again with offset={following}" * bool(titles)
        page = replace(found, sections=sections, citations=cited, markdown=more)
        return asdict(page) | {"next_offset": following}

    data: Data = asdict(found) | {"next_offset": None}
    is_cut = not whole and (offset or len(json.dumps(data)) > MOST_CHARACTERS)
    data = largest_fitting(build, len(rows)) if is_cut else data
    # Numbered sources take far fewer tokens than the page's permalinks.
    texts = [
        f"## {s['title']}{' (inferred)' * s['inferred']}\n{s['text']}" for s in data["sections"]
    ]
    ids = {citation["id"] for citation in data["citations"]}
    texts += [_sources(c for c in found.citations if c.id in ids), data["markdown"] * bool(is_cut)]
    return reply(data, [f"# {found.target}", *texts, *_warnings(found.warnings)])


def of_page(data: Data, markdown: str, offset: int, notes: Sequence[str]) -> CallToolResult:
    """As many lines of a report's page as fit, from line `offset` on."""
    lines = markdown.split("\n")[offset:]

    def build(count: int) -> Data:
        following = offset + count if count < len(lines) else None
        return data | {"markdown": "\n".join(lines[:count]), "next_offset": following}

    page = largest_fitting(build, len(lines))
    more = f"More follows: call again with offset={page['next_offset']}" * bool(page["next_offset"])
    return reply(page, [page["markdown"], more, *notes, *_warnings(data["warnings"])])


def of_list(found: Any, field: str, offset: int, *, whole: bool) -> CallToolResult:
    """One page of references or tests, shortened until it fits."""
    data = asdict(found)

    def build(count: int) -> Data:
        following = offset + count if count < len(data[field]) else data["next_offset"]
        others = {key: data[key][:count] for key in ("candidates", "text_matches")}
        return data | others | {field: data[field][:count], "next_offset": following}

    longest = max(len(data[key]) for key in (field, "candidates", "text_matches"))
    return reply(data if whole else largest_fitting(build, longest))


def of_lists(found: Any, limit: int, *, whole: bool) -> CallToolResult:
    """A result with each list cut to `limit`, or shorter if that does not fit."""
    full = asdict(found)

    def build(count: int) -> Data:
        cut = {k: len(v) - count for k, v in full.items() if type(v) is tuple and len(v) > count}
        cut.pop("warnings", None)
        data = full | {key: full[key][:count] for key in cut}
        # A large cycle has thousands of edges. Its `loop` is enough to read.
        for key in () if whole else data.keys() & {"cycles", "new_cycles"}:
            if extra := sum(len(cycle["edges"][count:]) for cycle in data[key]):
                data[key] = [cycle | {"edges": cycle["edges"][:count]} for cycle in data[key]]
                cut["edges"] = extra
        return data | {"left_out": cut}

    return reply(build(limit) if whole else largest_fitting(build, limit))


def _first_lines(excerpts: list[Excerpt], lines: int) -> tuple[list[Excerpt], list[Excerpt]]:
    """The whole excerpts within so many lines, or the start of the first; and the others."""
    for index, excerpt in enumerate(excerpts):
        own = [line for span in excerpt.spans for line in span.text.split("\n")]
        if len(own) > lines:
            start = [excerpt.first(len("\n".join(own[:lines])) + 1)] if lines and not index else []
            return excerpts[:index] or start, excerpts[index:]
        lines -= len(own)
    return excerpts, []


def _first_facts(findings: Sequence[Finding], count: int) -> tuple[Finding, ...]:
    def cut(finding: Finding) -> Finding:
        facts = tuple(replace(fact, spans=fact.spans[:1]) for fact in finding.facts[:count])
        more = f" (the first {count} rows; `refs` and `tests` page through all)"
        return replace(
            finding, title=finding.title + more * bool(finding.facts[count:]), facts=facts
        )

    return tuple(map(cut, findings))


def _first(citation: Citation, lines: int) -> Citation:
    start = citation.start_line
    return citation.part(start, min(start + lines - 1, citation.end_line))


def _numbered(excerpt: Excerpt) -> str:
    return f"{excerpt.heading()}\n{excerpt.listing()}"


def _listed(finding: Finding) -> str:
    facts = (" ".join([f"- {fact.text}", *map(address, fact.spans[:1])]) for fact in finding.facts)
    return "\n".join([finding.title, *facts])


def _sources(citations: Iterable[Citation]) -> str:
    rows = (f"[{c.id}] {address(c, with_repo=True)} {c.symbol or ''}" for c in citations)
    return "\n".join(row.rstrip() for row in rows)


def _warnings(warnings: Iterable[str]) -> list[str]:
    return [f"Warning: {warning}" for warning in warnings]


def _joined(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))


def _compact(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
