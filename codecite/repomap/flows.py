"""What a piece of code sets going: its calls, followed to a tree that fits on a screen."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from codecite import words
from codecite.graph.records import Link
from codecite.records import Symbol
from codecite.repomap.repo_map import CALLABLE, RepoMap

_NODES = 16
_BRANCHES = 5
_DEPTH = 6
_LOOK_AHEAD = 3
_WIDELY_USED = 8  # files; past this a function is a tool, and says little about one flow
_SIDE_WORK = frozenset(
    ("log", "logs", "logger", "print", "debug", "warn", "sanity", "assert", "repr")
)
_CONSTRUCTORS = ("__init__", "constructor", "initialize")


@dataclass(slots=True)
class Call:
    symbol: Symbol
    link: Link | None
    """Where it is called."""
    depth: int
    calls: list["Call"] = field(default_factory=list)

    def walk(self) -> Iterator["Call"]:
        yield self
        for call in sorted(self.calls, key=lambda call: call.link.line if call.link else 0):
            yield from call.walk()


def script(path: str, line: int, end_line: int) -> Symbol:
    """A file's own statements, as the root of a flow."""
    return Symbol(path, "", "function", line, end_line, line, "", "")


def title_of(symbol: Symbol) -> str:
    return symbol.name or symbol.path


def _is_side_work(symbol: Symbol) -> bool:
    return symbol.bare_name in _CONSTRUCTORS or not _SIDE_WORK.isdisjoint(
        words.split(symbol.bare_name)
    )


class Flows:
    """Calls are followed only to the functions that are `wanted`."""

    def __init__(
        self, repo_map: RepoMap, wanted: Callable[[Symbol], bool] = lambda _: True
    ) -> None:
        self._repo_map = repo_map
        self._wanted = wanted
        self.callees = lru_cache(None)(self._callees)
        self.reach = lru_cache(None)(self._reach)

    def _callees(self, symbol: Symbol) -> dict[Symbol, Link]:
        """The functions that it certainly calls, each with its first call."""
        repo_map = self._repo_map
        found: dict[Symbol, Link] = {}
        for link in repo_map.links_in(symbol):
            sure = link.role == "call" and link.certainty == "resolved"
            if not (sure and link.target) or link.line < symbol.line:  # a decorator
                continue
            if not symbol.name and repo_map.snapshot.enclosing(link.path, link.line):
                continue
            callee = repo_map.symbol_of(link.target)
            if callee and callee.kind == "class":
                members = repo_map.members(callee)
                callee = next((m for m in members if m.bare_name in _CONSTRUCTORS), None)
            if callee and callee.kind in CALLABLE and callee != symbol and self._wanted(callee):
                found.setdefault(callee, link)
        return found

    def _reach(self, symbol: Symbol, hops: int = _LOOK_AHEAD) -> float:
        """Roughly the lines of code that a call of it runs."""
        own = min(symbol.end_line - symbol.line + 1, 100)
        below = sum(self.reach(callee, hops - 1) for callee in self.callees(symbol)) if hops else 0
        shared = self._repo_map.users(symbol, "source") > _WIDELY_USED
        return (own + 0.7 * below) / (5 if shared else 1)

    def prominence(self, symbol: Symbol) -> float:
        """How well a function stands for its module: it runs much, and others call it."""
        called = self._repo_map.users(symbol, "source", "test", "example")
        minor = _is_side_work(symbol) or not self._repo_map.is_public(symbol)
        prominence: float = self.reach(symbol) * (1 + min(called, 30)) ** 0.4
        return prominence / 3 if minor else prominence

    def tree(self, root: Symbol) -> Call:
        """Grown by always taking next the call that runs the most code."""
        top = Call(root, None, 0)
        seen = {root}
        waiting: list[tuple[float, int, Call, Call]] = []
        offered = 0
        latest: Call | None = top
        while latest and len(seen) < _NODES:
            for callee, link in self.callees(latest.symbol).items():
                if latest.depth < _DEPTH:
                    offered += 1
                    worth = self.reach(callee) * 0.7**latest.depth
                    worth /= 3 if _is_side_work(callee) else 1
                    call = Call(callee, link, latest.depth + 1)
                    heapq.heappush(waiting, (-worth, offered, call, latest))
            latest = None
            while waiting and not latest:
                _, _, call, caller = heapq.heappop(waiting)
                if call.symbol not in seen and len(caller.calls) < _BRANCHES:
                    caller.calls.append(call)
                    seen.add(call.symbol)
                    latest = call
        return top
