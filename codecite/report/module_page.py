"""The page on a file or a folder: its main definitions, flow, dependencies and tests."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence

from codecite.i18n import Translator
from codecite.languages.table import LANGUAGES
from codecite.markup import code, prose
from codecite.records import Span, Symbol
from codecite.repomap import patterns
from codecite.repomap.architecture import Architecture, Module
from codecite.repomap.description import paragraphs
from codecite.repomap.flows import Flows
from codecite.repomap.quoting import (
    clip,
    comments,
    file_doc,
    paragraph,
    sentence,
    short_path,
    without_tags,
)
from codecite.repomap.repo_map import CALLABLE, Dependency, RepoMap
from codecite.report.flow_part import flow_part
from codecite.report.flowchart import Flowchart
from codecite.report.page import Page, Part, Row, row, some_names
from codecite.report.relations import definition_columns, definition_rows, doc_lines

_FRONT_FILES = [name for language in LANGUAGES.values() for name in language.front_files]
_DECISION = re.compile(r"(?m)^\s*(?:\} )?(?:if|elif|else if|for|while|case|except|catch)\b")
_REASON = re.compile(
    r"(?i)\b(?:because|so that|to (?:avoid|prevent)|the reason"
    r"|on purpose|intentionally|deliberately|trade-?off|for (?:performance|speed|efficiency))\b"
)
_UNSETTLED = re.compile(r"(?i)\b(?:todo|fixme|xxx|licen[sc]e|@param)\b|\?(?:\s|$)")
_INTRICATE_FROM = 8  # branches and loops; a function with fewer is hardly an algorithm
_NEIGHBOURS_DRAWN = 5
_CORE = 20  # definitions; those past it are no longer the core of anything


def self_description(repo_map: RepoMap, module: Module) -> tuple[str, Span] | None:
    snapshot = repo_map.snapshot
    if module.is_file:
        # A file that is named for one class, as in Java, is described by that class.
        stem = posixpath.basename(module.path).partition(".")[0]
        named = (s for s in snapshot.symbols(module.path) if s.name == stem and paragraph(s.doc))
        docs = ((s.doc, doc_lines(s, repo_map.whole(s))) for s in named if s.kind not in CALLABLE)
        return file_doc(snapshot, module.path) or next(docs, None)
    fronts = (f"{module.path}/{name}" for name in _FRONT_FILES)
    found = (file_doc(snapshot, path) for path in fronts if path in snapshot.files)
    # A package's README stands beside its `src`.
    readme = repo_map.readme(module.path) or (
        repo_map.readme(module.path.removesuffix("/src")) if module.path.endswith("/src") else None
    )
    opening = paragraphs(snapshot, readme) if readme else iter(())
    return next(filter(None, found), None) or next(opening, None)


def module_rows(repo_map: RepoMap, t: Translator, modules: Sequence[Module]) -> list[Row]:
    """A table's row for each module: its size, its description and its main definitions."""
    rows = []
    for module in modules:
        key = repo_map.ranked(module.files)[:3]
        said = self_description(repo_map, module)
        text = sentence(said[0]) if said else ""
        spans = [said[1]] if said and text else [repo_map.at(symbol) for symbol in key[:1]]
        names = t.names(symbol.name for symbol in key)
        label = code(short_path(module.label))
        rows.append(row(label, f"{module.lines:,}", text, names, at=spans, about=module.path))
    return rows


def module_columns(t: Translator) -> tuple[str, ...]:
    return t("Module"), t("Lines"), t("In its own words"), t("Main definitions")


def module_page(
    repo_map: RepoMap, t: Translator, module: Module, system: Architecture, parallelism: list[Row]
) -> Page:
    page = Page("module", module.path, code(module.label))
    ranked = repo_map.ranked(module.files)
    size = t(
        "Source files: {count}, with {lines:,} lines.", lines=module.lines, count=len(module.files)
    )
    said = self_description(repo_map, module)
    rows = [row(paragraph(said[0]), at=[said[1]])] if said else []
    if not said:
        page.unknown.append(
            t("Its responsibility: no opening comment or README of its own was found.")
        )
    if ranked and not said:
        names = t.names(symbol.name for symbol in ranked[:3])
        rows.append(
            row(
                t("By size and use, its main definitions are {names}.", names=names),
                at=map(repo_map.at, ranked[:3]),
            )
        )
    rows.append(row(size))
    page.add(Part(t("Responsibility"), rows))
    core = definition_rows(repo_map, _with_methods(repo_map, ranked) if module.is_file else ranked)
    page.add(Part(t("Core classes and functions"), core[:_CORE], definition_columns(t), most=12))
    if len(module.files) > 1:
        inside = Architecture(repo_map, module.files, deep=False)
        contents = module_rows(repo_map, t, inside.ranked)
        diagram = Flowchart.of(inside.labelled_arrows())
        note = t("An arrow points from a part to one that it uses.") if diagram else ""
        page.add(Part(t("Parts"), contents, module_columns(t), note, 15, diagram=diagram))
    functions = [
        symbol
        for path in module.files
        for symbol in repo_map.snapshot.symbols(path)
        if symbol.kind in CALLABLE and not repo_map.in_tests(path, symbol.line)
    ]
    page.add(_data_flow(repo_map, t, module, functions))
    columns = (t("Name"), t("Purpose"), t("Lines"))
    note = t("Functions with many branches and loops.")
    page.add(
        Part(t("Key algorithms"), _algorithms(repo_map, functions), columns, note, inferred=True)
    )
    page.add(
        Part(t("Design decisions"), _decisions(repo_map, t, module, ranked)),
        t("The reasons for its design: none was recognised in its comments."),
    )
    page.add(Part(t("Parallel strategy"), parallelism + _concurrency(repo_map, t, module)))
    for part in _neighbours(repo_map, t, module, system):
        page.add(part)
    page.add(
        _tests(repo_map, t, module),
        t("Its tests: none was found that refers to it directly. Others may run it."),
    )
    return page


def _with_methods(repo_map: RepoMap, ranked: list[Symbol]) -> list[Symbol]:
    """`ranked` and the methods of its top classes, since a file is often just one class."""
    members = (member for owner in ranked[:2] for member in repo_map.members(owner))
    methods = {
        m.name: m
        for m in members
        if m.kind == "method" and m.path == ranked[0].path and not m.bare_name.startswith("__")
    }
    return sorted([*ranked, *methods.values()], key=lambda symbol: -repo_map.weight(symbol))


def _data_flow(repo_map: RepoMap, t: Translator, module: Module, functions: list[Symbol]) -> Part:
    """The call tree of the module's most prominent function, within the module."""
    own = set(module.files)
    flows = Flows(repo_map, lambda symbol: symbol.path in own)
    root = max(functions, key=flows.prominence, default=None)
    if root is None:
        return Part("")
    title = t("Data flow from {name}", name=code(root.name))
    return flow_part(repo_map, t, title, flows, root, typed=True)


def _algorithms(repo_map: RepoMap, functions: list[Symbol]) -> list[Row]:
    def decisions(symbol: Symbol) -> int:
        lines = repo_map.snapshot.lines(symbol.path)[symbol.line : symbol.end_line]
        return len(_DECISION.findall("\n".join(lines)))

    counted = sorted(((decisions(s), s) for s in functions), key=lambda entry: -entry[0])
    return [
        row(code(s.name), sentence(s.doc), str(s.end_line - s.line + 1), at=[repo_map.whole(s)])
        for count, s in counted[:5]
        if count >= _INTRICATE_FROM
    ]


def _decisions(repo_map: RepoMap, t: Translator, module: Module, ranked: list[Symbol]) -> list[Row]:
    """The classes that others extend, and the comments that give a reason."""
    subclasses = repo_map.usage.subclasses
    bases = sorted(ranked, key=lambda symbol: -subclasses[symbol.path, symbol.line])[:3]
    rows = [
        row(
            t(
                "At least {count} types extend, implement or embed {name}.",
                name=code(base.name),
                count=count,
            ),
            at=[repo_map.at(base)],
        )
        for base in bases
        if (count := subclasses[base.path, base.line]) > 1
    ]
    reasons: dict[str, tuple[float, Row]] = {}
    for path in module.files:
        for start, end, text in comments(repo_map.snapshot, path):
            if repo_map.in_tests(path, start):
                continue
            if 60 <= len(text) <= 450 and _REASON.search(text) and not _UNSETTLED.search(text):
                owner = repo_map.snapshot.enclosing(path, start)
                name = owner.name if owner else posixpath.basename(path)
                said = code(name) + t(": ") + prose(clip(without_tags(text), 450))
                weight = (1 + repo_map.users(owner, "source")) ** 0.5 if owner else 1
                entry = (
                    weight * len(text),
                    row(said, at=[repo_map.snapshot.span(path, start, end)]),
                )
                reasons[name] = max(entry, reasons.get(name, entry), key=lambda pair: pair[0])
    best = sorted(reasons.values(), key=lambda pair: -pair[0])
    return rows + list({entry.cells[0].partition(" ")[2]: entry for _, entry in best}.values())[:5]


def _concurrency(repo_map: RepoMap, t: Translator, module: Module) -> list[Row]:
    kinds = defaultdict(list)
    for found in patterns.find(repo_map.snapshot, "concurrency", module.files):
        if not repo_map.in_tests(found.at.path, found.at.start_line):
            kinds[t.pick(found.entry["label"])].append(found)
    return [
        row(label + t(": ") + t.names(f.name for f in found), at=(f.at for f in found[:3]))
        for label, found in kinds.items()
    ]


def _neighbours(
    repo_map: RepoMap, t: Translator, module: Module, system: Architecture
) -> list[Part]:
    own = set(module.files)
    uses: list[tuple[Dependency, Module]] = []
    users: list[tuple[Dependency, Module]] = []
    for other in system.modules:
        files = [path for path in other.files if path not in own]
        # What is left of the module around this one is shown part by part.
        split = files and len(files) < len(other.files)
        parts = (
            Architecture(repo_map, files, deep=False).modules if split else [other] * bool(files)
        )
        for part in parts:
            if use := repo_map.dependency(module.files, part.files):
                uses.append((use, part))
            if use := repo_map.dependency(part.files, module.files):
                users.append((use, part))
    for found in (uses, users):
        found.sort(key=lambda entry: -entry[0].uses)

    def rows(found: list[tuple[Dependency, Module]], *, inward: bool) -> list[Row]:
        listed = []
        for use, other in found:
            ends = (other, module) if inward else (module, other)
            names = some_names(t, (symbol.name for symbol in _used_definitions(repo_map, *ends)), 4)
            at = [repo_map.at(use)]
            listed.append(
                row(code(short_path(other.label)), names, str(use.uses), at=at, about=other.path)
            )
        return listed

    arrows = [(other.label, module.label) for _, other in users[:_NEIGHBOURS_DRAWN]]
    arrows += [(module.label, other.label) for _, other in uses[:_NEIGHBOURS_DRAWN]]
    columns = (t("Module"), t("What it uses"), t("Lines that do, at least"))
    imported = defaultdict(list)
    for path in module.files:
        for name, line in repo_map.outside_imports(path).items():
            imported[name].append(repo_map.snapshot.span(path, line, line))
    outside = [
        row(code(name), str(len(spans)), at=spans[:1])
        for name, spans in sorted(imported.items(), key=lambda item: -len(item[1]))
    ]
    diagram = Flowchart.of(arrows, "LR") if module.is_file else None
    return [
        Part(
            t("Internal dependencies"), rows(uses, inward=False), columns, most=8, diagram=diagram
        ),
        Part(
            t("External dependencies"),
            outside,
            (t("Name"), t("Source files that import it, at least")),
            most=10,
        ),
        Part(t("Used by"), rows(users, inward=True), columns, most=8),
    ]


def _used_definitions(repo_map: RepoMap, user: Module, used: Module) -> list[Symbol]:
    """The definitions of one module that another uses, themselves or through a member."""
    files, users = set(user.files), repo_map.usage.users

    def is_used(symbol: Symbol) -> bool:
        members = (m for m in repo_map.members(symbol) if m.path == symbol.path)
        return any(
            not files.isdisjoint(users.get((s.path, s.line), ())) for s in (symbol, *members)
        )

    return list(filter(is_used, repo_map.ranked(used.files)))


def _tests(repo_map: RepoMap, t: Translator, module: Module) -> Part:
    tests = (path for path in repo_map.programs if repo_map.roles[path] == "test")
    own = set(module.files)
    dependencies = sorted(
        filter(None, (repo_map.dependency([path], own) for path in tests)), reverse=True
    )
    rows = [row(code(use.path), str(use.uses), at=[repo_map.at(use)]) for use in dependencies]
    inline = [
        row(
            t("{path} itself", path=code(path)),
            "",
            at=[repo_map.snapshot.span(path, lines.start, lines.start)],
        )
        for path in module.files
        for lines in repo_map.inline_tests(path)[:1]
    ]
    return Part(t("Tests"), inline + rows, (t("File"), t("Lines that use it, at least")), most=8)
