"""The read-only operations behind a model's tools, in `ask` and over MCP.

Each public method is a tool, and its docstring is what the model is told. The arguments come from
a model that has read untrusted code, so they reach only the indexed snapshots and their own git
history: never a file, a command or an address. To add a tool, add a method and name it in `tools`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from codecite.errors import BadInput, NotFound
from codecite.graph.releases import Releases
from codecite.lookup import browse, changes, commit_log, graph_findings
from codecite.lookup.context import LookupContext
from codecite.lookup.grep import grep
from codecite.lookup.intents import AskedName
from codecite.lookup.owners import owners_of
from codecite.lookup.release_notes import changes_between
from codecite.lookup.results import Observation, Result, excerpts_of, result_of
from codecite.lookup.scope import FileScope
from codecite.lookup.search import Searcher
from codecite.lookup.subjects import subjects_of
from codecite.markup import code
from codecite.retrieval.query import Query
from codecite.store.snapshot import Snapshot

_REVISIONS = re.compile(r"\w[\w./~^@-]*")
_LIST_CHARACTERS = 4000  # a search is a guess and a read is wanted, so matches get less room
_LISTS = {
    "usages": graph_findings.list_usages,
    "callers": graph_findings.list_callers,
    "callees": graph_findings.list_callees,
    "writes": graph_findings.list_writes,
    "subclasses": graph_findings.list_subclasses,
    "tests": graph_findings.list_tests,
}
Relation = Literal["usages", "callers", "callees", "writes", "subclasses", "tests"]


class Operations:
    def __init__(
        self, searcher: Searcher, query: Query, snapshots: Sequence[Snapshot], budget: int
    ) -> None:
        """`query` gives the filters. `budget` is the most characters of code in one result."""
        self._searcher = searcher
        self._query = replace(query, history=(), hints="")
        self._snapshots = snapshots
        self._scope = FileScope(query, snapshots)
        self._budget = budget
        self._list_budget = min(budget, _LIST_CHARACTERS)

    @property
    def tools(self) -> list[Callable[..., Result]]:
        """Those that can work here: a plain folder has no history."""
        reading: list[Callable[..., Result]] = [self.search, self.grep, self.definition, self.read]
        reading += [self.outline, self.files, self.refs]
        has_history = any(snapshot.commit for snapshot in self._snapshots)
        return reading + [self.commits, self.commit, self.diff, self.owners] * has_history

    def search(self, query: str, path: str = "") -> Result:
        """Find definitions by keywords and meaning. Use the words that the code would use."""
        paths = self._query.paths
        if path:
            paths = tuple(file.path for file in self._scope.matching(path))
        wanted = replace(self._query, text=query, paths=paths, budget=self._budget)
        result = result_of(self._searcher.rank(wanted, self._snapshots), self._snapshots)
        if not (result.excerpts or result.observations):
            nothing = Observation(f"a search for {code(query)} found nothing", "Nothing was found.")
            return replace(result, observations=(nothing,))
        return replace(result, code_budget=self._list_budget)

    def grep(self, pattern: str, path: str = "", context: int = -1) -> Result:
        """Lines that match a regex (any case if all lower case), with their definitions' names.

        path: a folder, file or glob such as src/*.{ts,tsx}. context: lines around each match;
        by default 3 if there are few matches.
        """
        around = context if context >= 0 else None
        budget = min(self._budget, 2 * self._list_budget) if context > 0 else self._list_budget
        return grep(self._scope, pattern, path, around, budget)

    def definition(self, name: str, path: str = "", ref: str = "") -> Result:
        """Read a whole function, method, class or constant by name, such as Class.method.

        ref: a tag or commit, only to see how it was at that time.
        """
        if ref:
            return _dated(self._at(ref, path).definition(name, path), ref)
        if found := browse.find_definitions(self._scope, name, path):
            return browse.read_definitions(found, self._budget)
        # Fields, settings and names made by macros are no definitions, but they are in the text.
        bare = re.findall(r"\w+", name)[-1:] or [name]
        result = self.grep(rf"\b{re.escape(bare[0])}\b", path)
        near = [near for snapshot in self._snapshots for near in snapshot.near_names(bare[0])]
        note = f"No definition is named {name!r}, so the text was searched."
        note += f" Close: {', '.join(near)}" if near else ""
        return replace(result, note=f"{result.note}\n{note}".strip())

    def read(self, path: str, start_line: int = 1, end_line: int = 0, ref: str = "") -> Result:
        """Read lines of a file. ref: as for definition."""
        if ref:
            return _dated(self._at(ref, path).read(path, start_line, end_line), ref)
        files = self._scope.file(path)
        results = [
            browse.read_lines(
                file, max(start_line, 1), end_line or None, self._budget // len(files)
            )
            for file in files
        ]
        excerpts = tuple(excerpt for result in results for excerpt in result.excerpts)
        return Result(excerpts, note=" ".join(result.note for result in results).strip())

    def outline(self, target: str) -> Result:
        """List the definitions in a file, or the members of a class, with their lines."""
        return browse.outline(self._scope, target, self._list_budget)

    def files(self, path: str = "") -> Result:
        """List the files in a folder, or those that fit a glob."""
        return browse.list_files(self._scope, path, self._list_budget)

    def refs(self, symbol: str, relation: Relation = "usages", attach: bool = False) -> Result:
        """A complete list from the code graph. subclasses includes implementations.

        attach: append it to your answer. Only if the question asks for this very list.
        """
        lookup = self._lookup()
        if not (subjects := subjects_of(AskedName(symbol, True), symbol, lookup)):
            return self.definition(symbol)
        for subject in subjects:
            _LISTS[relation](subject, lookup)
        return self._listed(lookup, attach)

    def commits(
        self,
        query: str = "",
        path: str = "",
        start_line: int = 0,
        end_line: int = 0,
        code: str = "",
    ) -> Result:
        """List commits: whose message has the words of query, or that add or remove exact code,
        or else the latest to a path or to its lines."""
        snapshot = self._with_history(path)
        if query or code:
            return commit_log.search(snapshot, code or query, path, in_patches=bool(code))
        return commit_log.latest(snapshot, path, start_line, end_line)

    def commit(self, revision: str, path: str = "") -> Result:
        """Read a commit's whole message and its patch, to all files or to one path."""
        return commit_log.show(self._with_history(path, revision), revision, path, self._budget)

    def diff(self, change: str = "", attach: bool = False) -> Result:
        """The definitions that a branch or BASE..HEAD changes, their uses and tests.

        Two tags give release notes, and no change the uncommitted edits. attach: as for refs.
        """
        if change and not _REVISIONS.fullmatch(change):
            raise BadInput("Give a commit, a branch or BASE..HEAD")
        lookup, snapshot = self._lookup(), self._with_history()
        base, _, head = change.partition("..")
        if head and (releases := Releases(snapshot)).find(base) and releases.find(head):
            lookup.add(snapshot, changes_between(snapshot, base, head, lookup.t))
            return self._listed(lookup, attach)
        changes.report_impact(snapshot, change or None, None, lookup)
        excerpts = tuple(excerpts_of(lookup.analysis.pinned, lookup.analysis.snapshots))
        return replace(self._listed(lookup, attach), excerpts=excerpts, code_budget=self._budget)

    def owners(self, path: str, attach: bool = False) -> Result:
        """Who owns a file or folder, and who has worked on it most."""
        lookup, snapshot = self._lookup(), self._with_history(path)
        lookup.add(snapshot, owners_of(snapshot, path, lookup.t))
        return self._listed(lookup, attach)

    def _at(self, ref: str, path: str) -> "Operations":
        """The same tools on another commit of the repository."""
        if not _REVISIONS.fullmatch(ref):
            raise BadInput("ref must be a tag, a branch or a commit")
        snapshot = self._searcher.open_snapshot(self._with_history(path, ref).repo, ref)
        return Operations(self._searcher, self._query, [snapshot], self._budget)

    def _lookup(self) -> LookupContext:
        searcher = self._searcher
        snapshots = list(self._snapshots)
        return LookupContext(self._query, snapshots, searcher.open_snapshot, searcher.describe)

    def _listed(self, lookup: LookupContext, attach: bool) -> Result:
        analysis = lookup.analysis
        findings = tuple(replace(each, background=not attach) for each in analysis.findings)
        note = " ".join(analysis.warnings) or (
            "" if findings else "That list does not apply to it."
        )
        return Result(findings=findings, note=note)

    def _with_history(self, path: str = "", revision: str = "") -> Snapshot:
        """The repository that has `path` or `revision`, or else the first that has commits."""
        options = [snapshot for snapshot in self._snapshots if snapshot.commit]
        if not options:
            raise NotFound("There is no git history")

        def fits(snapshot: Snapshot) -> bool:
            git = snapshot.repository.git
            if revision:
                return bool(git and git.find(revision))
            return any(f"{known}/".startswith(f"{path.strip('/')}/") for known in snapshot.files)

        return next(filter(fits, options), options[0]) if options[1:] else options[0]


def _dated(result: Result, ref: str) -> Result:
    return replace(result, note=f"This is the code at {ref}. {result.note}".strip())
