"""The read-only tools of `--deep`. Each returns a `Context`, so its lines can be cited.

Their arguments come from a model that has read untrusted code: they reach only the indexed
snapshots and their own git history, never a file, a command or an address.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice

import re2
from llama_index.core.tools import FunctionTool
from pydantic import ValidationError, validate_call

from codecite.errors import BadInput, NotFound
from codecite.graph.history import History
from codecite.graph.queries import CodeGraph
from codecite.graph.records import ReachingTest, Reference
from codecite.llm.messages import ToolCall, ToolSpec, size
from codecite.lookup.links import unlinked
from codecite.markup import code
from codecite.records import Context, Fact, Finding, Span
from codecite.retrieval.query import Query
from codecite.store.snapshot import Snapshot

_SEARCH_BUDGET = 8000
_MOST_LINES = 200
_MOST_FACTS = 50
_REVISIONS = re.compile(r"\w[\w./~^@-]*")


class Tools:
    def __init__(
        self,
        query: Query,
        snapshots: Sequence[Snapshot],
        retrieve: Callable[[Query], Context],
        open_snapshot: Callable[[str, str | None], Snapshot],
    ) -> None:
        self._query = query
        self._snapshots = snapshots
        self._retrieve = retrieve
        self._open = open_snapshot
        tools = (self.search, self.read, self.grep, self.refs, self.tests, self.history, self.diff)
        self._by_name = {tool.__name__: validate_call(tool) for tool in tools}
        described = [FunctionTool.from_defaults(t, description=t.__doc__).metadata for t in tools]
        self.offered = [ToolSpec(**tool.to_openai_tool()["function"]) for tool in described]
        self.tokens = size((), self.offered)
        """What the offer takes of the window."""

    def run(self, call: ToolCall) -> Context:
        if call.name not in self._by_name:
            raise BadInput(f"There is no such tool. Use {', '.join(self._by_name)}")
        given = {name: value for name, value in call.arguments.items() if value is not None}
        try:
            result: Context = self._by_name[call.name](**given)
        except ValidationError as error:
            raise BadInput(
                "; ".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())
            ) from None
        return result

    def search(self, query: str) -> Context:
        """Find code by meaning or by name."""
        budget = min(self._query.budget, _SEARCH_BUDGET)
        found = self._retrieve(
            replace(self._query, text=unlinked(query), budget=budget, history=(), hints="")
        )
        if not found.found:
            raise _nothing(query, found.near)
        return found

    def read(self, path: str, start_line: int = 1, end_line: int = 0) -> Context:
        """Read up to 200 lines of a file."""
        last = start_line + _MOST_LINES - 1
        holders = self._holding(path)
        return Context(
            tuple(s.span(path, start_line, min(end_line or last, last)) for s in holders)
        )

    def grep(self, pattern: str, path: str = "") -> Context:
        """List the lines that match a regular expression (RE2), in a folder, file or glob."""
        options = re2.Options()
        options.log_errors = False
        try:
            compiled = re2.compile(f"(?m){pattern}".encode(errors="replace"), options)
        except re2.error as error:
            raise BadInput(f"Bad regular expression: {error}") from None
        within = replace(self._query, paths=(path,) if path else ())
        hits = (
            Fact(f"{code(file.path)} line {number}: {code(line.strip()[:200])}", (span,))
            for snapshot in self._snapshots
            for file in snapshot.files.values()
            if self._query.admits(file) and within.admits(file)
            if compiled.search(snapshot.text(file.path).replace("\r\n", "\n").encode())
            for number, line in enumerate(snapshot.lines(file.path), 1)
            if compiled.search(line.removesuffix("\r").encode())
            for span in [snapshot.span(file.path, number, number)]
        )
        return _listed({"Matches": hits})

    def refs(self, symbol: str) -> Context:
        """List every definition, import, call, read and write of a bare or dotted name."""
        found = [(s, self._graph(s).refs(symbol, limit=_MOST_FACTS + 1)) for s in self._snapshots]
        if not any(result.total for _, result in found):
            raise _nothing(symbol, [name for _, result in found for name in result.near])
        uses = (_use(s, reference) for s, result in found for reference in result.references)
        return _listed({f"References to {code(symbol)}": uses})

    def tests(self, symbol: str) -> Context:
        """List the tests that statically reach a bare or dotted name."""
        found = [(s, self._graph(s).tests(symbol, limit=_MOST_FACTS + 1)) for s in self._snapshots]
        tests = (_test(s, test) for s, result in found for test in result.tests)
        return _listed({f"Tests that reach {code(symbol)}": tests})

    def history(self, path: str, start_line: int, end_line: int) -> Context:
        """List the commits that changed some lines of a file, with their messages."""
        snapshot = self._holding(path)[0]
        span = snapshot.span(path, start_line, end_line)
        facts = [
            Fact(
                f"{c.id[:10]} {c.date} {c.author}: {c.subject} {c.body[:300]} {c.patch[:600]}",
                (span,),
            )
            for c in History(snapshot).log(path, span.start_line, span.end_line)
        ]
        return _listed({"Commits, latest first": facts})

    def diff(self, change: str = "") -> Context:
        """List the definitions that a commit, a branch or BASE..HEAD changes, and their uses.

        With no argument: the uncommitted changes.
        """
        if change and not _REVISIONS.fullmatch(change):
            raise BadInput("Give a commit, a branch or BASE..HEAD")
        snapshot = self._snapshots[0]
        impact = self._graph(snapshot).impact(change or None, limit=_MOST_FACTS + 1)
        head = self._open(snapshot.repo, impact.head) if impact.head else snapshot
        base = self._open(snapshot.repo, impact.base) if impact.base else snapshot
        spans: list[Span] = []
        changes = []
        for changed in impact.changed[: _MOST_FACTS + 1]:
            lines = _lines(
                base if changed.change == "removed" else head,
                changed.path,
                changed.line,
                changed.end_line,
            )
            spans += lines
            changes.append(Fact(f"{changed.change} {code(changed.name or changed.path)}", lines))
        lists = {
            "Changed": changes,
            "Remaining uses of what was removed": (_use(head, use) for use in impact.dangling),
            "Uses of what changed": (_use(head, use) for use in impact.affected),
            "Tests to run": (_test(head, test) for test in impact.tests),
        }
        return replace(_listed(lists), spans=tuple(spans))

    def _holding(self, path: str) -> list[Snapshot]:
        holders = [snapshot for snapshot in self._snapshots if path in snapshot.files]
        if not holders:
            name = f"/{path.rpartition('/')[2]}"
            alike = [p for s in self._snapshots for p in s.files if f"/{p}".endswith(name)]
            raise _nothing(path, alike[:5])
        return holders

    def _graph(self, snapshot: Snapshot) -> CodeGraph:
        return CodeGraph(snapshot, lambda ref: self._open(snapshot.repo, ref))


def _nothing(wanted: str, near: Sequence[str]) -> NotFound:
    close = f" Close: {', '.join(near)}" if near else ""
    return NotFound(f"The indexed code has no {wanted!r}.{close}")


def _listed(lists: dict[str, Iterable[Fact]]) -> Context:
    findings = []
    for title, facts in lists.items():
        first = tuple(islice(facts, _MOST_FACTS + 1))
        more = f" (the first {_MOST_FACTS}; there are more)" if first[_MOST_FACTS:] else ""
        findings += [Finding(title + more, first[:_MOST_FACTS])] if first else []
    return Context((), tuple(findings))


def _use(snapshot: Snapshot, use: Reference) -> Fact:
    where = f"{code(use.path)} line {use.line}" + (f" in {code(use.within)}" if use.within else "")
    text = f"{use.role} ({use.certainty}), {where}: {code(use.text[:200])}"
    return Fact(text, _lines(snapshot, use.path, use.line, use.line))


def _test(snapshot: Snapshot, test: ReachingTest) -> Fact:
    via = f", through {', '.join(test.via)}" if test.via else ""
    text = f"{code(test.name)} in {code(test.path)} ({test.certainty}){via}"
    return Fact(text, _lines(snapshot, test.path, test.line, test.line))


def _lines(snapshot: Snapshot, path: str, start: int, end: int) -> tuple[Span, ...]:
    """None where the graph names what has no text, such as an empty module."""
    has_them = path in snapshot.files and 1 <= start <= min(end, len(snapshot.lines(path)))
    return (snapshot.span(path, start, end),) if has_them else ()
