"""The page on the whole repository: what it is, its architecture, flows and commands."""

import re
from collections import Counter
from itertools import groupby, islice

from codecite import words
from codecite.i18n import Translator
from codecite.markup import code, prose
from codecite.records import Symbol
from codecite.repomap.architecture import Architecture
from codecite.repomap.description import describe
from codecite.repomap.entries import Program
from codecite.repomap.flows import Flows, is_constructor, title_of
from codecite.repomap.quoting import call_form, sentence, snippet
from codecite.repomap.repo_map import CALLABLE, RepoMap, is_test_kit
from codecite.report import setup_parts
from codecite.report.flow_part import flow_part
from codecite.report.flowchart import Flowchart
from codecite.report.module_page import module_columns, module_rows
from codecite.report.page import Page, Part, Row, row
from codecite.report.relations import definition_columns, definition_rows

_FLOWS = 3
_FEWEST_CALLS = 6  # a flow with fewer is shown only for want of a better one
_MOST_COMPARED = 100  # functions; following the calls of more takes too long
_DESIGN_DOC = re.compile(
    r"(?i)(?:^|/)(?:architecture|design|internals|impl|overview)\.(?:md|rst|txt)$"
)


def system_page(
    repo_map: RepoMap,
    t: Translator,
    system: Architecture,
    entries: list[Program],
    profiles: list[Part],
) -> Page:
    snapshot = repo_map.snapshot
    page = Page("system", ".", code(snapshot.repo))
    ranked = repo_map.ranked(repo_map.code)
    page.add(_what_it_is(repo_map, t, page))
    page.add(_architecture(repo_map, t, system))
    modules = module_rows(repo_map, t, system.ranked)
    note = t("By importance: their size, and how many others they use or are used by.")
    page.add(Part(t("Core modules"), modules, module_columns(t), note, most=20))
    for part in profiles:
        page.add(part)
    interface = _interface(repo_map, ranked)
    flows = Flows(repo_map, lambda symbol: symbol.path in repo_map.code)
    roots = _flow_roots(repo_map, flows, entries, interface or ranked[:8])
    # Where the interface only builds objects, other functions show more. None is a place to begin.
    is_shallow = not _starts(repo_map, entries) and _are_shallow(flows, roots)
    page.add(_reading_order(repo_map, t, system, flows, [] if is_shallow else roots))
    if is_shallow:
        roots = _distinct(flows, [*_prominent_functions(repo_map, flows, ranked), *roots])
    page.add(
        setup_parts.commands(repo_map, t),
        t("How to run and test it: no command was recognised in its README or build files."),
    )
    rows = [row(code(entry.name), entry.kind, at=[entry.at]) for entry in entries]
    page.add(
        Part(t("Entry points"), rows, (t("Name"), t("Kind")), most=8),
        t("Entry points: no command, script or `main` was found. Other code may start it."),
    )
    columns = definition_columns(t)
    note = t("Public definitions that many of its tests and examples use.")
    rows = definition_rows(repo_map, interface)
    page.add(Part(t("Main interface"), rows, columns, note, inferred=True))
    for root in roots:
        name = _distinct_name(root, roots)
        main = root == roots[0] and root in (entry.root for entry in entries)
        title = t("Main flow from {name}", name=name) if main else t("Flow from {name}", name=name)
        page.add(flow_part(repo_map, t, title, flows, root))
    if not roots:
        page.unknown.append(t("Its main flows: too few calls could be followed."))
    page.add(setup_parts.data_models(repo_map, t, ranked))
    page.add(setup_parts.configuration(repo_map, t, ranked))
    page.add(setup_parts.environment(repo_map, t))
    if repo_map.code:
        page.add(setup_parts.stack(repo_map, t))
    page.add(_directories(repo_map, t))
    page.unknown.append(
        t("Calls that are chosen at run time, as by plug-ins, callbacks or names in strings.")
    )
    return page


def _what_it_is(repo_map: RepoMap, t: Translator, page: Page) -> Part:
    snapshot = repo_map.snapshot
    rows = [row(prose(quote.text), at=[quote.at]) for quote in describe(repo_map)]
    if not rows:
        page.unknown.append(t("What it is for: no README or manifest says."))
    size = t(
        "Source files: {count}, with {lines:,} lines. Test files, examples, tooling, "
        "translations, and vendored or generated code are not counted.",
        lines=sum(repo_map.code.values()),
        count=len(repo_map.code),
    )
    if snapshot.commit:
        commit = code(snapshot.commit[:12])
        size += " " + (
            t("Read at {commit}, with uncommitted changes.", commit=commit)
            if snapshot.edited - {skipped.path for skipped in snapshot.skipped}
            else t("Read at {commit}.", commit=commit)
        )
    return Part(t("What it is"), [*rows, row(size)])


def _architecture(repo_map: RepoMap, t: Translator, system: Architecture) -> Part:
    """One row for each module's arrows, so that the words and the picture say the same."""
    rows = []
    for source, grouped in groupby(system.arrows(), key=lambda arrow: arrow[0]):
        arrows = list(grouped)
        targets = t.names((system.short_label(target) for _, target, _ in arrows), len(arrows))
        text = t(
            "{source} uses {targets}.", source=code(system.short_label(source)), targets=targets
        )
        rows.append(row(text, at=[repo_map.at(use) for _, _, use in arrows]))
    for source, target, use in system.upward()[:2]:
        text = t(
            "Against the arrows, {source} also uses {target}.",
            source=code(system.short_label(source)),
            target=code(system.short_label(target)),
        )
        rows.append(row(text, at=[repo_map.at(use)]))
    note = t(
        "An arrow points from a module to one that it uses. Only the strongest dependencies "
        "that were found are shown; each module's page has more."
    )
    diagram = Flowchart.of(system.labelled_arrows())
    return Part(t("Architecture"), rows, note=note, inferred=True, diagram=diagram)


def _interface(repo_map: RepoMap, ranked: list[Symbol]) -> list[Symbol]:
    readme = repo_map.main_readme
    advertised = set(words.IDENTIFIER.findall(repo_map.snapshot.text(readme))) if readme else set()

    def demand(symbol: Symbol) -> float:
        shown = symbol.name in advertised and not symbol.name.islower()
        demand: float = repo_map.users(symbol, "test", "example") * repo_map.weight(symbol) ** 0.4
        return demand * 3 if shown else demand

    public = (s for s in ranked if repo_map.is_public(s) and not is_test_kit(s.path))
    wanted = (s for s in public if s.kind != "type" and repo_map.users(s, "test", "example") > 1)
    found = sorted(wanted, key=lambda symbol: -demand(symbol))[:8]
    return found if len(found) > 2 else []  # one or two are what the tests happen to share


def _flow_roots(
    repo_map: RepoMap, flows: Flows, entries: list[Program], interface: list[Symbol]
) -> list[Symbol]:
    """Where the flows start: entry points, then much-used methods, without near repeats."""
    starts = _starts(repo_map, entries)
    candidates = starts[:1]
    readme = repo_map.snapshot.text(repo_map.main_readme) if repo_map.main_readme else ""
    candidates += [root for root in starts[1:] if root.path in readme][:1]
    shown_in_readme = set(re.findall(r"(\w+)\(", readme))

    def demand(method: Symbol) -> float:
        used = max(repo_map.users(one, "test", "example") for one in repo_map.namesakes(method))
        demand: float = flows.reach(method, 6) ** 0.5 * used
        return demand * (3 if method.bare_name in shown_in_readme else 1)

    methods = []
    for symbol in interface:
        owners = () if symbol.kind in CALLABLE else (symbol, *repo_map.bases(symbol))
        own = (symbol, *(member for owner in owners for member in repo_map.members(owner)))
        methods += [m for m in own if m.kind in CALLABLE and not is_constructor(m)]
    wanted = [method for method in methods if repo_map.is_public(method) and demand(method)]
    candidates += sorted(wanted, key=lambda method: -demand(method))[:12]
    return _distinct(flows, candidates + starts[1:4])


def _distinct_name(root: Symbol, roots: list[Symbol]) -> str:
    """Overloads are told apart by their parameters, and other namesakes by their files."""
    namesakes = [other for other in roots if other != root and title_of(other) == title_of(root)]
    if any(other.path == root.path for other in namesakes):
        return snippet(root.name.removesuffix(root.bare_name) + call_form(root))
    return code(f"{root.path}::{root.name}" if namesakes else title_of(root))


def _starts(repo_map: RepoMap, entries: list[Program]) -> list[Symbol]:
    return [entry.root for entry in entries if entry.root and entry.root.path in repo_map.code]


def _are_shallow(flows: Flows, roots: list[Symbol]) -> bool:
    """Whether there are flows, and all have only a few calls."""
    sizes = [len(list(flows.tree(root).walk())) for root in roots]
    return bool(sizes) and max(sizes) < _FEWEST_CALLS


def _prominent_functions(repo_map: RepoMap, flows: Flows, ranked: list[Symbol]) -> list[Symbol]:
    """The public functions that tests or examples call, those that run the most code first."""
    public = (s for s in ranked if s.kind in CALLABLE and repo_map.is_public(s))
    called = (s for s in public if repo_map.users(s, "test", "example"))
    return sorted(islice(called, _MOST_COMPARED), key=lambda s: -flows.prominence(s))[:12]


def _distinct(flows: Flows, candidates: list[Symbol]) -> list[Symbol]:
    """The first few whose flows are mostly new calls."""
    roots: list[Symbol] = []
    shown: set[Symbol] = set()
    for root in candidates:
        called = {call.symbol for call in flows.tree(root).walk()}
        fresh = len(called - shown)
        enough = fresh >= (_FEWEST_CALLS if roots else 3)
        novel = enough and fresh > len(called) * 0.6 and root not in shown
        if novel and len(roots) < _FLOWS:
            roots.append(root)
            shown |= called
    return roots


def _directories(repo_map: RepoMap, t: Translator) -> Part:
    kinds = {
        "source": t("code"),
        "test": t("tests"),
        "example": t("examples"),
        "doc": t("documents"),
        "vendored": t("vendored code"),
        "translation": t("translations"),
    }
    programs = set(repo_map.programs)
    folders: dict[str, Counter[str]] = {}
    for path, role in repo_map.roles.items():
        top, slash, _ = path.partition("/")
        if slash and not top.startswith(".") and not top.endswith("-info"):
            kind = kinds[role] if role != "source" or path in programs else t("other files")
            folders.setdefault(top, Counter())[kind] += 1
    rows = [
        row(
            code(f"{top}/"),
            f"{held.total():,}",
            t.join(kind for kind, _ in held.most_common(3)),
            about=top,
        )
        for top, held in sorted(folders.items(), key=lambda item: -item[1].total())
    ]
    note = t("Generated and binary files are not indexed.")
    return Part(
        t("Directory map"), rows, (t("Folder"), t("Indexed files"), t("Mainly")), note, most=15
    )


def _reading_order(
    repo_map: RepoMap, t: Translator, system: Architecture, flows: Flows, roots: list[Symbol]
) -> Part:
    snapshot = repo_map.snapshot
    rows: list[Row] = []

    def document(path: str | None, why: str) -> None:
        if path and repo_map.length(path):
            rows.append(row(code(path) + t(": ") + why, at=[snapshot.span(path, 1, 1)]))

    document(repo_map.main_readme, t("what it is for."))
    designs = (p for p, role in repo_map.roles.items() if role == "doc" and _DESIGN_DOC.search(p))
    document(min(designs, key=len, default=None), t("its authors' account of it."))
    for root in roots[:1]:
        rows.append(
            row(
                code(title_of(root)) + t(": ") + t("where the first flow below starts."),
                at=[repo_map.at(root)],
            )
        )
    # Each module's main definition: first those that the flow enters, then by importance.
    entered = {call.symbol.path for root in roots[:1] for call in flows.tree(root).calls}
    mains = [(module, s) for module in system.core for s in repo_map.ranked(module.files)[:1]]
    mains = [(module, symbol) for module, symbol in mains if not is_test_kit(symbol.path)]
    mains.sort(key=lambda pair: -repo_map.weight(pair[1]))
    least = repo_map.weight(mains[0][1]) / 10 if mains else 0
    mains.sort(key=lambda pair: pair[1].path not in entered)
    for module, symbol in [pair for pair in mains if repo_map.weight(pair[1]) >= least][:6]:
        why = sentence(symbol.doc) or t("a main definition of {module}.", module=code(module.label))
        rows.append(row(code(symbol.name) + t(": ") + why, at=[repo_map.at(symbol)]))
    return Part(t("Reading order"), rows, ordered=True, inferred=True)
