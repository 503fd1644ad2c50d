"""The parts that pages share: what a definition is for, who uses it, and what tests it."""

from collections import defaultdict
from collections.abc import Iterable

from codecite.graph.records import Reference, References
from codecite.i18n import Translator
from codecite.markup import code
from codecite.records import Span, Symbol
from codecite.repomap.quoting import paragraph, sentence, snippet
from codecite.repomap.repo_map import RepoMap
from codecite.report.page import Page, Part, Row, row
from codecite.report.records import Level

_TESTS_SHOWN = 8


def definition_page(repo_map: RepoMap, t: Translator, symbol: Symbol, level: Level) -> Page:
    """A page that so far has the definition's location and purpose."""
    page = Page(level, f"{symbol.path}::{symbol.name}", code(symbol.name))
    whole = repo_map.whole(symbol)
    where = t(
        "{signature} in {path}", signature=snippet(symbol.signature, 300), path=code(whole.path)
    )
    page.add(Part(t("Location"), [row(where, at=[whole])]))
    doc = paragraph(symbol.doc)
    title = t("Purpose") if level == "function" else t("Responsibilities")
    page.add(
        Part(title, [row(doc, at=[doc_lines(symbol, whole)])] if doc else []),
        t("Its purpose: no docstring or comment on it was found."),
    )
    return page


def doc_lines(symbol: Symbol, whole: Span) -> Span:
    """The lines of the doc's first paragraph, or failing that the whole definition."""
    said = symbol.doc.strip().partition("\n\n")[0].split("\n")
    for number, line in enumerate(whole.text.split("\n"), whole.start_line):
        if said[0].strip() in line:
            return whole.part(number, min(number + len(said) - 1, whole.end_line))
    return whole


def definition_rows(repo_map: RepoMap, symbols: Iterable[Symbol]) -> list[Row]:
    """A table's row for each definition: name, purpose and the number of files that use it."""
    return [
        row(
            code(symbol.name + "()" * (symbol.kind in ("function", "method"))),
            sentence(symbol.doc),
            str(repo_map.users(symbol, "source", "example") or ""),
            at=[repo_map.at(symbol)],
        )
        for symbol in symbols
    ]


def definition_columns(t: Translator) -> tuple[str, ...]:
    return t("Name"), t("Purpose"), t("Other files that use it, at least")


def users_part(repo_map: RepoMap, t: Translator, title: str, found: References) -> Part:
    """One row for each definition that holds uses, tests aside."""

    def order(use: Reference) -> tuple[bool, bool, bool]:
        return use.certainty == "possible", use.path not in repo_map.code, use.role != "call"

    groups: dict[tuple[str, str | None], list[Reference]] = defaultdict(list)
    for reference in sorted(found.references, key=order):
        if repo_map.roles[reference.path] != "test":
            groups[reference.path, reference.within].append(reference)
    rows = []
    for (path, within), references in groups.items():
        name = code(within or path)
        if references[0].certainty == "possible":
            name = t("{name} (possible)", name=name)
        spans = (repo_map.snapshot.span(path, use.line, use.line) for use in references[:3])
        rows.append(row(name, snippet(references[0].text, 70), at=spans))
    return Part(title, rows, (t("In"), t("Code")), most=12)


def tests_part(repo_map: RepoMap, t: Translator, symbol: Symbol) -> Part:
    found = repo_map.graph.tests(symbol, limit=_TESTS_SHOWN)
    rows = []
    for test in found.tests:
        name = code(test.name)
        if test.certainty == "possible":
            name = t("{name} (possible)", name=name)
        at = [repo_map.snapshot.span(test.path, test.line, test.line)]
        rows.append(row(name, t.names(test.via, 3), at=at))
    note = t(
        "Tests that reach it through references: {count}. This is not measured coverage.",
        count=found.total,
    )
    return Part(t("Tests"), rows, (t("Test"), t("Through")), note)
