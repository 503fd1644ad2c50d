"""The page on one function: its inputs, steps, errors, callers and tests."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codecite.graph.records import Link
from codecite.i18n import Translator
from codecite.markup import code
from codecite.records import Span, Symbol
from codecite.repomap import patterns
from codecite.repomap.flows import Flows
from codecite.repomap.quoting import comments, sentence, snippet
from codecite.repomap.repo_map import RepoMap, is_likely
from codecite.report import control_flow
from codecite.report.control_flow import FunctionSyntax, header, kind_of, lines_of, text_of
from codecite.report.flow_part import flow_part
from codecite.report.page import Page, Part, Row, row
from codecite.report.relations import definition_page, tests_part, users_part

_OPENED_FROM = 8  # lines; a shorter statement is one step
_STEP_DEPTH = 2


def function_page(repo_map: RepoMap, t: Translator, symbol: Symbol) -> Page:
    page = definition_page(repo_map, t, symbol, "function")
    links = [
        link
        for link in repo_map.links_in(symbol)
        if link.role in ("call", "write") and is_likely(link)
    ]
    if parsed := FunctionSyntax.of(repo_map.snapshot, symbol):
        body = _Body(repo_map, t, symbol, parsed, links)
        page.add(Part(t("Inputs"), body.inputs(), (t("Parameter"), t("Meaning")), most=20))
        page.add(Part(t("Outputs"), body.outputs(), most=8))
        page.add(Part(t("Steps"), list(body.steps(parsed.body, 0)), ordered=True, most=40))
        page.add(Part(t("Errors raised and handled"), body.errors(), most=12))
        page.add(Part(t("Edge cases"), body.edge_cases(), most=12))
    else:
        page.unknown.append(t("Its steps: it has no body that could be read."))
    note = t("In its own body. The functions that it calls may have more.")
    page.add(Part(t("Side effects"), _effects(repo_map, t, links), note=note))
    page.add(
        users_part(repo_map, t, t("Callers"), repo_map.graph.refs(symbol, roles=("call", "read"))),
        t("Its callers: none was found, tests aside. A framework or outside code may call it."),
    )
    page.add(_callees(repo_map, t, links))
    flows = Flows(repo_map)
    if any(call.calls for call in flows.tree(symbol).calls):
        page.add(flow_part(repo_map, t, t("Call chain"), flows, symbol))
    page.add(tests_part(repo_map, t, symbol), t("Its tests: none reaches it through the code."))
    return page


class _Body:
    def __init__(
        self,
        repo_map: RepoMap,
        t: Translator,
        symbol: Symbol,
        parsed: FunctionSyntax,
        links: list[Link],
    ) -> None:
        self._snapshot = repo_map.snapshot
        self._t = t
        self._symbol = symbol
        self._parsed = parsed
        self._calls = [link for link in links if link.role == "call" and link.target]
        self._comment_above = {
            end + 1: text for _, end, text in comments(repo_map.snapshot, symbol.path)
        }

    def _at(self, node: Node, last: Node | None = None) -> list[Span]:
        first, end = lines_of(node)[0], lines_of(last or node)[1]
        return [self._snapshot.span(self._symbol.path, first, end)]

    def _documented(self, label: str) -> str:
        """The doc's entry under a label, in the styles of Sphinx, Google, NumPy and JSDoc."""
        entry = re.search(rf"(?m)^([ \t*-]*){label}[ \t]*(.*(?:\n\1[ \t]+\S.*)*)", self._symbol.doc)
        return sentence(entry[2].lstrip("- ")) if entry else ""

    def inputs(self) -> list[Row]:
        rows = []
        for node in self._parsed.parameters():
            named = node.child_by_field_name("name") or node.child_by_field_name("declarator")
            word = re.search(r"\w+", text_of(named or node))
            name = word[0] if word else "$^"
            tagged = rf"[:@]param (?:\{{.*?\}} |\S+ )?[*\[]*{name}\b\]?:?"
            label = rf"(?:{tagged}|{name}(?: \(.*?\))?:|{name} : .*$)"
            rows.append(row(snippet(text_of(node)), self._documented(label), at=self._at(node)))
        return rows

    def outputs(self) -> list[Row]:
        t, line = self._t, self._symbol.line
        rows = []
        result, doc = (
            self._parsed.result(),
            self._documented(r"(?:[:@]returns?\b:?(?: \{.*\})?|Returns:)"),
        )
        if result or doc:
            declared = t("Declared as {type}.", type=snippet(result)) if result else ""
            at = [self._snapshot.span(self._symbol.path, line, line)]
            rows.append(row(f"{declared} {doc}".strip(), at=at))
        returns: dict[str, list[Span]] = {}
        for node in self._parsed.find("return"):
            returns.setdefault(snippet(text_of(node)), []).extend(self._at(node))
        return rows + [row(text, at=spans[:4]) for text, spans in returns.items()]

    def steps(self, block: Node | None, depth: int) -> Iterator[Row]:
        """A compound statement is a step, and so is each run of plain ones under one comment."""
        run: list[Node] = []
        for node in control_flow.statements(block):
            kind = kind_of(node)
            inner = None if kind in control_flow.COMPOUND else _long_closure(node)
            alone = (
                inner or kind in (*control_flow.COMPOUND, "return", "raise") or self._called(node)
            )
            if run and (alone or kind == "comment"):
                yield self._plain(run, depth)
                run = []
            if kind in control_flow.COMPOUND:
                yield from self._compound(node, depth)
            elif inner and depth < _STEP_DEPTH:
                text = self._commented(
                    node, snippet(text_of(node).partition("\n")[0].rstrip("{: "))
                )
                yield row(text, at=self._at(node), depth=depth)
                yield from self.steps(inner, depth + 1)
            elif alone:
                yield self._plain([node], depth)
            elif kind != "comment":
                run.append(node)
        if run:
            yield self._plain(run, depth)

    def _plain(self, run: list[Node], depth: int) -> Row:
        shown = (header(n) if kind_of(n) == "function" else text_of(n) for n in run)
        text = self._t.join((snippet(statement) for statement in shown), 2)
        return row(self._commented(run[0], text), at=self._at(run[0], run[-1]), depth=depth)

    def _compound(self, node: Node, depth: int) -> Iterator[Row]:
        waiting = [node]
        while waiting:
            part = waiting.pop(0)
            waiting[:0] = control_flow.clauses(part) if kind_of(part) != "block" else []
            bare = kind_of(part) == "block"  # Go's `else` has no node of its own
            block = part if bare else control_flow.block_of(part)
            if block is None and (inner := part.named_children) and kind_of(inner[0]) == "branch":
                waiting.insert(0, inner[0])
                continue
            chained = part != node and header(part).startswith("if")
            text = snippet("else" if bare else "else " * chained + header(part))
            first, last = lines_of(block or part)
            inside = [n for n in control_flow.statements(block) if kind_of(n) != "comment"]
            opened = last - first >= _OPENED_FROM and depth < _STEP_DEPTH
            opened = opened and kind_of(part) != "choice" and len(inside) > 0
            if not opened:
                if len(inside) == 1 and kind_of(inside[0]) not in (*control_flow.COMPOUND, "block"):
                    text += f" → {snippet(text_of(inside[0]))}"
                elif called := self._called(block or part):
                    text += " → " + self._t("calls {names}", names=self._t.names(called, 4))
                elif inside:
                    text += f" → … {snippet(text_of(inside[-1]).splitlines()[0])}"
            yield row(self._commented(part, text), at=self._at(part, block), depth=depth)
            if opened:
                yield from self.steps(block, depth + 1)

    def _called(self, node: Node) -> list[str]:
        first, last = lines_of(node)
        return [
            link.target.name for link in self._calls if link.target and first <= link.line <= last
        ]

    def _commented(self, node: Node, text: str) -> str:
        comment = sentence(self._comment_above.get(lines_of(node)[0], ""))
        return f"{comment} — {text}" if comment else text

    def _guarded(self, node: Node) -> Row:
        guard = control_flow.guard_of(node)
        condition = f"{snippet(header(guard))} → " if guard else ""
        return row(condition + snippet(text_of(node), 120), at=self._at(node))

    def errors(self) -> list[Row]:
        rows = [self._guarded(node) for node in self._parsed.find("raise")]
        checks = [node for node in self._parsed.find("branch") if control_flow.checks_error(node)]
        for node in self._parsed.find("handler") + checks:
            last = control_flow.statements(control_flow.block_of(node))[-1:]
            if not (last and kind_of(last[0]) == "raise"):
                outcome = "".join(f" → {snippet(text_of(end))}" for end in last)
                rows.append(row(snippet(header(node)) + outcome, at=self._at(node)))
        return sorted(rows, key=lambda entry: entry.spans[0].start_line)

    def edge_cases(self) -> list[Row]:
        """Assertions, and the conditions on which it leaves early."""
        exits = self._parsed.find("return") + self._parsed.find("skip")
        guards = ((node, control_flow.guard_of(node)) for node in exits)
        early = [node for node, guard in guards if guard and kind_of(guard) == "branch"]
        found = sorted(early + self._parsed.find("assert"), key=lines_of)
        return [self._guarded(node) for node in found]


def _long_closure(statement: Node) -> Node | None:
    """The body of a long closure in a statement, such as a callback that does the real work."""
    nested = (node for node in control_flow.descend(statement) if kind_of(node) == "function")
    bodies = filter(None, map(control_flow.block_of, nested))
    return next((n for n in bodies if lines_of(n)[1] - lines_of(n)[0] >= _OPENED_FROM), None)


def _effects(repo_map: RepoMap, t: Translator, links: list[Link]) -> list[Row]:
    groups = {t("Writes"): [link for link in links if link.role == "write"]}
    outside = [link for link in links if link.role == "call" and not link.target]
    for effect in patterns.table("effect"):
        matching = [link for link in outside if re.search(effect["calls"], link.name)]
        groups[t.pick(effect["label"])] = matching
    return [
        row(
            label
            + t(": ")
            + t.names(link.target.name if link.target else link.name for link in own),
            at=map(repo_map.at, own[:4]),
        )
        for label, own in groups.items()
        if own
    ]


def _callees(repo_map: RepoMap, t: Translator, links: list[Link]) -> Part:
    rows: dict[str, Row] = {}
    calls = [link for link in links if link.role == "call"]
    for link in calls:
        if link.target and link.name not in rows:
            callee = repo_map.symbol_of(link.target)
            name = code(link.target.name or link.name)
            name = name if link.certainty == "resolved" else t("{name} (possible)", name=name)
            doc = sentence(callee.doc) if callee else ""
            rows[link.name] = row(name, doc, at=[repo_map.at(link.target)])
    outside = [link for link in calls if link.external and "." in link.name]
    names = [link.name for link in outside if not link.name.startswith("builtins.")]
    note = t("Outside the repository: {names}.", names=t.names(names, 10)) if names else ""
    return Part(t("Callees"), list(rows.values()), (t("Name"), t("Purpose")), note, most=15)
