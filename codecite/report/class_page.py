"""One class: what it offers, what it keeps, and whom it works with."""

import re
from collections import defaultdict

from codecite.graph.records import Definition, Link
from codecite.i18n import Translator
from codecite.markup import code
from codecite.records import Symbol
from codecite.repomap.quoting import call_form, sentence, snippet
from codecite.repomap.repo_map import RepoMap
from codecite.report.flowchart import Flowchart
from codecite.report.page import Page, Part, Row, row
from codecite.report.relations import definition_page, tests_part, users_part

_FIELD = re.compile(
    r"\s*(?:(?:pub(?:\(\w+\))?|public|private|protected|readonly|static|final)\s+)*"
    r"([\w#]+)[?!]?(?::|\s+[\w*\[])"
)
_SUBCLASSES_DRAWN = 8


def class_page(repo_map: RepoMap, t: Translator, symbol: Symbol) -> Page:
    page = definition_page(repo_map, t, symbol, "class")
    members = repo_map.members(symbol)
    methods = list({m.name: m for m in members if m.kind in ("method", "declaration")}.values())
    methods.sort(key=lambda method: -repo_map.weight(method))
    for title, public, most in ((t("Public interface"), True, 25), (t("Internals"), False, 10)):
        rows = [
            row(snippet(call_form(m), 100), sentence(m.doc), at=[repo_map.at(m)])
            for m in methods
            if repo_map.is_public(m) == public
        ]
        page.add(Part(title, rows, (t("Method"), t("Purpose")), most=most))
    links = list(
        dict.fromkeys(link for own in (symbol, *methods) for link in repo_map.links_in(own))
    )
    columns = (t("Attribute"), t("First set as"), t("Also set in"))
    page.add(Part(t("State"), _state(repo_map, t, symbol, links), columns, most=25))
    page.add(_family(repo_map, t, symbol))
    columns = (t("Name"), t("What it uses"), t("Purpose"))
    page.add(Part(t("Collaborators"), _collaborators(repo_map, t, symbol, links), columns, most=12))
    page.add(
        users_part(repo_map, t, t("Used by"), repo_map.graph.refs(symbol, roles=("call", "read")))
    )
    page.add(tests_part(repo_map, t, symbol), t("Its tests: none reaches it through the code."))
    return page


def fields(repo_map: RepoMap, owner: Symbol) -> dict[str, int]:
    """The line of each field that the body of a class, struct or interface declares."""
    members = repo_map.members(owner)
    found = {m.bare_name: m.line for m in members if m.kind == "variable" and m.path == owner.path}
    if found or owner.path.endswith(".py"):
        return found
    # The outline of the other languages has no fields: they are the body's least indented lines.
    taken = {n for m in members if m.path == owner.path for n in range(m.line, m.end_line + 1)}
    lines = repo_map.snapshot.lines(owner.path)
    opened = next((n for n in range(owner.line, owner.end_line) if "{" in lines[n - 1]), owner.line)
    body = lines[opened : owner.end_line - 1]
    declared = [
        (len(line) - len(line.lstrip()), field[1], number)
        for number, line in enumerate(body, opened + 1)
        if number not in taken and (field := _FIELD.match(line))
    ]
    indent = min((entry[0] for entry in declared), default=0)
    type_first = repo_map.language(owner.path).type_first
    for depth, name, number in declared:
        after_type = re.search(r"(\w+)\s*(?:[=;\[]|\{ ?get)", lines[number - 1])
        if depth == indent and (after_type or not type_first):
            found[after_type[1] if type_first and after_type else name] = number
    return found


def _state(repo_map: RepoMap, t: Translator, symbol: Symbol, links: list[Link]) -> list[Row]:
    first = {name: (symbol.path, line) for name, line in fields(repo_map, symbol).items()}
    writers = defaultdict(list)
    for link in links:
        owner, _, name = (link.target.name if link.target else "").rpartition(".")
        if link.target and owner == symbol.name and link.target.kind in ("attribute", "variable"):
            first.setdefault(name, (link.target.path, link.target.line))
            if link.role == "write" and first[name] != (link.path, link.line):
                writers[name].append((link.within or "").rpartition(".")[2])
    for name, line in _assigned(repo_map, symbol).items():
        first.setdefault(name, (symbol.path, line))
    rows = []
    for name, (path, line) in sorted(first.items(), key=lambda item: item[1]):
        span = repo_map.snapshot.span(path, line, line)
        rows.append(row(code(name), snippet(span.text, 70), t.names(writers[name], 3), at=[span]))
    return rows


def _assigned(repo_map: RepoMap, symbol: Symbol) -> dict[str, int]:
    found: dict[str, int] = {}
    body = repo_map.snapshot.lines(symbol.path)[symbol.line : symbol.end_line]
    for number, line in enumerate(body, symbol.line + 1):
        if written := re.match(r"\s*(?:self|this)\.([\w#]+)\s*(?::[^=]+)?=(?!=)", line):
            found.setdefault(written[1], number)
    return found


def _family(repo_map: RepoMap, t: Translator, symbol: Symbol) -> Part:
    family = repo_map.graph.hierarchy(symbol)
    bases = [link.target.name if link.target else link.name for link in family.bases]
    rows = [
        row(t("Extends {name}", name=code(name)), at=[repo_map.at(link.target or link)])
        for name, link in zip(bases, family.bases, strict=True)
    ]
    if overrides := [own for own, _ in family.overrides]:
        names = t.names((method.name.rpartition(".")[2] for method in overrides), 8)
        rows.append(row(t("Overrides {names}", names=names), at=map(repo_map.at, overrides[:3])))
    subclasses = [
        subclass for subclass in family.subclasses if repo_map.roles[subclass.path] != "test"
    ]
    rows += [
        row(t("Extended by {name}", name=code(h.name)), at=[repo_map.at(h)]) for h in subclasses
    ]
    arrows = [(base, symbol.name) for base in bases]
    arrows += [(symbol.name, subclass.name) for subclass in subclasses[:_SUBCLASSES_DRAWN]]
    return Part(t("Bases and subclasses"), rows, most=15, diagram=Flowchart.of(arrows, "LR"))


def _collaborators(
    repo_map: RepoMap, t: Translator, symbol: Symbol, links: list[Link]
) -> list[Row]:
    used: dict[tuple[str, str], list[Definition]] = defaultdict(list)
    for link in links:
        if link.target and link.target.name and link.certainty == "resolved":
            used[link.target.path, link.target.name.partition(".")[0]].append(link.target)
    rows = []
    for (path, name), targets in sorted(used.items(), key=lambda item: -len(item[1])):
        top = next((s for _, s in repo_map.key_symbols(path) if s.name == name), None)
        if top and name != symbol.name.partition(".")[0]:
            members = t.names((d.name.partition(".")[2] for d in targets if "." in d.name), 4)
            rows.append(row(code(name), members, sentence(top.doc), at=[repo_map.at(top)]))
    return rows
