"""The MCP tools. Each public method is one, and its docstring is what a model is told."""

import threading
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, Literal

import anyio
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field
from starlette.types import Scope

from codecite.api.access import Grant
from codecite.api.mcp import replies
from codecite.errors import BadInput, NotFound
from codecite.facade import Codecite
from codecite.records import Answer, Step, Turn

if TYPE_CHECKING:
    from codecite.graph.queries import CodeGraph
    from codecite.lookup.operations import Operations
    from codecite.report.records import Report

Allowed = Callable[[Scope], frozenset[str] | None]

READ_CHARACTERS = 40_000
"""The most that `read` gives for a range that was asked for."""
_RESULT_CHARACTERS = 7_000  # of code or text; line numbers and JSON add about a quarter
_MOST_ENTRIES = 100
_SEARCH_CHARACTERS = 12_000  # retrieved, of which the first part is shown and the rest outlined

Repo = Annotated[str | None, Field(description="A name from `repos`. Leave out for the default")]
Repos = Annotated[
    tuple[str, ...], Field(description="Names from `repos`. Leave out for the default")
]
Ref = Annotated[str | None, Field(description="A branch, tag or commit")]
Budget = Annotated[int | None, Field(description="Characters of code to retrieve")]
Paths = Annotated[tuple[str, ...], Field(description="Only these folders, files or globs")]
Symbol = Annotated[str, Field(description="A bare or dotted name, such as pkg.mod.Class.method")]
Offset = Annotated[int, Field(ge=0, description="The `next_offset` of the page before")]
Limit = Annotated[
    int | None, Field(ge=1, description="The most entries of each list. By default, what fits")
]
Glob = Annotated[str, Field(description="A folder, a file or a glob such as src/*.{ts,tsx}")]
Lang = Literal["en", "zh"]


class McpTools:
    def __init__(self, cc: Codecite, defaults: Sequence[str], allowed: Allowed | None) -> None:
        self._cc = cc
        self._defaults = defaults
        self._allowed = allowed
        self.cancel = ContextVar[threading.Event]("cancel")
        """Set when the client of the running call has left."""

    def repos(self, ctx: Context) -> CallToolResult:
        """List the indexed repositories and their refs."""
        grant = self._grant(ctx)
        found = [asdict(repo) for repo in self._cc.repos() if not grant or grant.sees(repo.name)]
        return replies.reply({"repos": found})

    def search(
        self,
        ctx: Context,
        query: str,
        repos: Repos = (),
        ref: Ref = None,
        budget: Budget = None,
        paths: Paths = (),
        languages: tuple[str, ...] = (),
    ) -> CallToolResult:
        """Find the code that answers a question, as whole definitions, best first.

        The query may be plain words, a symbol, `path:10-20`, a permalink or a traceback.
        """
        chosen = self._choose(ctx, repos)
        size = _SEARCH_CHARACTERS if budget is None else budget
        found = self._cc.search(
            query, repos=chosen, ref=ref, budget=size, paths=paths, languages=languages
        )
        return replies.of_search(found, whole=budget is not None)

    def grep(
        self,
        ctx: Context,
        pattern: Annotated[str, Field(description="RE2. All lower case matches any case")],
        path: Glob = "",
        context: Annotated[int, Field(description="Lines around each match")] = -1,
        repo: Repo = None,
        ref: Ref = None,
    ) -> CallToolResult:
        """Find lines by a regular expression, each with the definition that it is in."""
        return replies.of_result(self._operations(ctx, repo, ref).grep(pattern, path, context))

    def definition(
        self, ctx: Context, name: Symbol, path: Glob = "", repo: Repo = None, ref: Ref = None
    ) -> CallToolResult:
        """Read a whole function, method, class or constant by its name."""
        return replies.of_result(self._operations(ctx, repo, ref).definition(name, path))

    def outline(
        self, ctx: Context, target: str, repo: Repo = None, ref: Ref = None
    ) -> CallToolResult:
        """List the definitions in a file, or the members of a class, with their lines."""
        return replies.of_result(self._operations(ctx, repo, ref).outline(target))

    def files(
        self, ctx: Context, path: Glob = "", repo: Repo = None, ref: Ref = None
    ) -> CallToolResult:
        """List the indexed files."""
        return replies.of_result(self._operations(ctx, repo, ref).files(path))

    def commits(
        self,
        ctx: Context,
        query: Annotated[str, Field(description="Words of the message")] = "",
        code: Annotated[str, Field(description="Exact text that the patch adds or removes")] = "",
        path: str = "",
        start_line: int = 0,
        end_line: int = 0,
        repo: Repo = None,
        ref: Ref = None,
    ) -> CallToolResult:
        """Search the commits. With no `query` or `code`: the latest to a path or its lines."""
        operations = self._operations(ctx, repo, ref)
        return replies.of_result(operations.commits(query, path, start_line, end_line, code))

    def commit(
        self, ctx: Context, revision: str, path: str = "", repo: Repo = None, ref: Ref = None
    ) -> CallToolResult:
        """Read a commit's whole message, and its patch to all files or to one path."""
        return replies.of_result(self._operations(ctx, repo, ref).commit(revision, path))

    def ask(
        self,
        ctx: Context,
        question: str,
        repos: Repos = (),
        ref: Ref = None,
        history: tuple[Turn, ...] = (),
        deep: Annotated[bool, Field(description="Let the LLM search further. Slower")] = False,
        one_pass: Annotated[bool, Field(description="One LLM call, with no tools")] = False,
    ) -> CallToolResult:
        """Answer a question in prose, with citations that were checked against the code.

        Status `extract` means that no LLM wrote it, and `not_found` that the code does not say.
        """
        chosen, cancel = self._choose(ctx, repos), self.cancel.get()
        events = self._cc.stream(
            question,
            repos=chosen,
            ref=ref,
            history=history,
            deep=deep,
            one_pass=one_pass,
            cancel=cancel,
        )
        for number, event in enumerate(events):
            if isinstance(event, Step) and not cancel.is_set():
                anyio.from_thread.run(ctx.report_progress, number, None, event.message)
        assert isinstance(event, Answer)
        return replies.of_answer(event)

    def read(
        self,
        ctx: Context,
        path: str,
        start_line: int = 1,
        end_line: int | None = None,
        repo: Repo = None,
        ref: Ref = None,
    ) -> CallToolResult:
        """Read lines of an indexed file, counted from 1. A long range says where it goes on."""
        snapshot = self._cc.snapshot(self._one(ctx, repo), ref)
        span = snapshot.span(path, start_line, end_line)
        lines = f"{span.text}\n".count("\n", 0, READ_CHARACTERS + 1)
        if not lines:
            raise BadInput(f"Line {start_line} is longer than {READ_CHARACTERS:,} characters")
        if end_line is None:
            return replies.reply(replies.largest_fitting(partial(replies.of_lines, span), lines))
        return replies.reply(replies.of_lines(span, lines))

    def refs(
        self,
        ctx: Context,
        symbol: Symbol,
        relation: Literal["usages", "callers", "callees"] = "usages",
        to: Annotated[str | None, Field(description="Give the call chain to this symbol")] = None,
        repo: Repo = None,
        ref: Ref = None,
        offset: Offset = 0,
        limit: Limit = None,
    ) -> CallToolResult:
        """List every use of a symbol. One marked `possible` matches by name only."""
        graph = self._graph(ctx, repo, ref)
        if to is not None:
            return replies.reply(asdict(graph.chain(symbol, to)))
        query = graph.callers if relation == "callers" else graph.callees
        query = graph.refs if relation == "usages" else query
        found = query(symbol, offset=offset, limit=limit or _MOST_ENTRIES)
        return replies.of_list(found, "references", offset, whole=bool(limit))

    def tests(
        self,
        ctx: Context,
        symbol: Symbol,
        repo: Repo = None,
        ref: Ref = None,
        offset: Offset = 0,
        limit: Limit = None,
    ) -> CallToolResult:
        """List the tests that reach a symbol, nearest first, each with its route."""
        graph = self._graph(ctx, repo, ref)
        found = graph.tests(symbol, offset=offset, limit=limit or _MOST_ENTRIES)
        return replies.of_list(found, "tests", offset, whole=bool(limit))

    def cycles(
        self, ctx: Context, repo: Repo = None, ref: Ref = None, limit: Limit = None
    ) -> CallToolResult:
        """List import cycles, each with its shortest loop and an edge to break."""
        found = self._graph(ctx, repo, ref).cycles()
        return replies.of_lists(found, limit or _MOST_ENTRIES, whole=bool(limit))

    def impact(
        self,
        ctx: Context,
        change: Annotated[
            str | None, Field(description="BASE..HEAD, a branch, a commit or a pull request URL")
        ] = None,
        diff: Annotated[str | None, Field(description="A unified diff")] = None,
        repo: Repo = None,
        ref: Ref = None,
        limit: Limit = None,
    ) -> CallToolResult:
        """Show what a change touches: symbols, their callers, tests to run and uses left behind.

        With no `change` and no `diff`, it is that of the uncommitted edits.
        """
        found = self._graph(ctx, repo, ref).impact(change, patch=diff)
        return replies.of_lists(found, limit or _MOST_ENTRIES, whole=bool(limit))

    def drift(
        self,
        ctx: Context,
        path: str | None = None,
        repo: Repo = None,
        ref: Ref = None,
        limit: Limit = None,
    ) -> CallToolResult:
        """Find where an annotation or a docstring disagrees with its code, below `path`."""
        found = self._graph(ctx, repo, ref).drift(path)
        return replies.of_lists(found, limit or _MOST_ENTRIES, whole=bool(limit))

    def explain(
        self,
        ctx: Context,
        target: Annotated[str | None, Field(description="Leave out for the whole system")] = None,
        lang: Lang = "en",
        repo: Repo = None,
        ref: Ref = None,
        offset: Offset = 0,
        whole: Annotated[bool, Field(description="All of it at once, however long")] = False,
    ) -> CallToolResult:
        """Explain a function, class, file, folder or topic, with the lines that show each fact."""
        guide = self._cc.guide(self._one(ctx, repo), ref, cancel=self.cancel.get())
        return replies.of_explanation(guide.explain(target, lang=lang), offset, whole=whole)

    def report(
        self,
        ctx: Context,
        page: Annotated[str | None, Field(description="Leave out for the overview")] = None,
        lang: Lang = "en",
        repo: Repo = None,
        ref: Ref = None,
        offset: Offset = 0,
    ) -> CallToolResult:
        """Read a page of the report on a repository: its architecture, or a core module.

        It has only computed facts, and writes nothing into the repository.
        """
        name = self._one(ctx, repo)
        reports = self._cc.snapshot(name, ref).derived(_reports)
        if lang not in reports:
            with TemporaryDirectory() as folder:
                made = self._cc.guide(name, ref, llm="none").report(Path(folder), lang=lang)
                texts = {Path(f).name: Path(f).read_text(encoding="utf-8") for f in made.files}
            reports[lang] = made, texts
        made, texts = reports[lang]
        listing = f"The pages are: {', '.join(texts)}"
        if (page := page or next(iter(texts))) not in texts:
            raise NotFound(f"The report has no page {page!r}. {listing}")
        data = asdict(made) | {"files": list(texts), "page": page}
        return replies.of_page(data, texts[page], offset, [listing])

    def _grant(self, ctx: Context) -> Grant | None:
        if self._allowed is None:
            return None
        request: Any = ctx.request_context.request
        return Grant(None, admin=False, repos=self._allowed(request.scope))

    def _choose(self, ctx: Context, named: Sequence[str]) -> Sequence[str]:
        """The repositories of a call. Every tool gets them here, so the token's limits apply."""
        if grant := self._grant(ctx):
            return grant.choose(named, self._cc)
        return named or self._defaults

    def _one(self, ctx: Context, repo: str | None) -> str | None:
        chosen = self._choose(ctx, [repo] if repo else [])
        if len(chosen) > 1:
            raise BadInput(f"Name one `repo` of: {', '.join(chosen)}")
        return chosen[0] if chosen else None

    def _operations(self, ctx: Context, repo: str | None, ref: str | None) -> "Operations":
        return self._cc.operations(self._one(ctx, repo), ref, _RESULT_CHARACTERS)

    def _graph(self, ctx: Context, repo: str | None, ref: str | None) -> "CodeGraph":
        return self._cc.graph(self._one(ctx, repo), ref)


def _reports(_: object) -> dict[str, tuple["Report", dict[str, str]]]:
    """A snapshot's reports and their pages, by language, so that a second page costs nothing."""
    return {}
