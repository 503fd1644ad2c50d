"""Call trees: the calls that a function leads to, cut down to those that matter most.

A call's score is the code that it runs times how often it runs. The latter is a static estimate
in the manner of Wu and Larus: a loop raises it, and each condition lowers it.
"""

import heapq
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath

from codecite import words
from codecite.graph.records import Link
from codecite.records import Symbol
from codecite.repomap.repo_map import CALLABLE, RepoMap, is_likely

_NODES = 20  # what a screen shows
_BRANCHES = 7  # the most calls that are shown below one function
_DEPTH = 7
_LOOK_AHEAD = 3  # hops that count towards the code that a call runs
_WIDELY_USED = 8  # files; past this a function is a tool, and says little about one flow
_IN_A_LOOP = 2.0
_IN_A_BRANCH = 0.6
_PER_LEVEL = 0.8  # so that a step of the flow comes before a detail of another step
_SIDE_WORK = 0.1
_DETAIL = 0.2  # a small helper; an accessor counts its square
_LEAST_SCORE = 1.5  # a small helper has less, and is shown only at the top of a small tree
_SIDE_WORD = re.compile(
    "logs?|logg(er|ing)|print|debug|warn|sanity|assert|repr|errors?|exception|timers?|help|usage"
)
_MAIN_LOOP = {"main", "loop", "serve"}  # a short function so named is where a program stays
_LEAST_REACH = 30  # lines, for a call into another file; an interface's method has no body
_ACCESSOR = re.compile("(?i:get|set|is|has)(?![a-z])")
_CONSTRUCTORS = ("__init__", "constructor", "initialize")
_LOOP = re.compile(r"\s*(?:'?\w+: *)?(?:async )?(?:for|foreach|while|loop|do)\b")
_BRANCH = re.compile(r"\s*(?:\} *)?(?:if|else|elif|elsif|unless|case|when|except|catch|rescue)\b")


@dataclass(slots=True)
class Call:
    symbol: Symbol
    link: Link | None
    """Where it is called."""
    depth: int
    frequency: float = 1
    """How often it is estimated to run, for one run of the root."""
    calls: list["Call"] = field(default_factory=list)
    """In the order in which they are written."""

    def walk(self) -> Iterator["Call"]:
        yield self
        for call in self.calls:
            yield from call.walk()


def script(path: str, line: int, end_line: int) -> Symbol:
    """A file's own statements, as the root of a flow."""
    return Symbol(path, "", "function", line, end_line, line, "", "")


def title_of(symbol: Symbol) -> str:
    return symbol.name or symbol.path


def is_constructor(symbol: Symbol) -> bool:
    owner = symbol.name.split(".")[-2:][0] if "." in symbol.name else None
    return symbol.bare_name in (*_CONSTRUCTORS, owner)


def is_side_work(name: str) -> bool:
    """Logging, checking and reporting errors are no steps of a flow."""
    return any(map(_SIDE_WORD.fullmatch, words.words(name)))


class Flows:
    """Builds call trees. Calls are followed only to the functions that are `wanted`."""

    def __init__(
        self, repo_map: RepoMap, wanted: Callable[[Symbol], bool] = lambda _: True
    ) -> None:
        self._repo_map = repo_map
        self._wanted = wanted
        self.callees = lru_cache(None)(self._callees)
        self.reach = lru_cache(None)(self._reach)

    def _callees(self, symbol: Symbol) -> dict[Symbol, list[Link]]:
        """The functions that it calls, each with its calls. Doubtful ones are left out."""
        repo_map = self._repo_map
        found: dict[Symbol, list[Link]] = {}
        own = repo_map.namesakes(symbol)
        for link in repo_map.links_in(symbol):
            if link.role != "call" or not link.target or link.line < symbol.line:  # a decorator
                continue
            if not symbol.name and repo_map.snapshot.enclosing(link.path, link.line):
                continue
            callee = repo_map.symbol_of(link.target)
            if link.certainty != "resolved" and not (callee and self._is_only_one(link, callee)):
                continue
            if callee and callee.kind == "class":
                callee = self._constructor(callee)
            declared = callee and callee.kind == "declaration" and "." in callee.name
            runs = callee and (callee.kind in CALLABLE or declared)
            # Of its own overloads, the graph does not say which one it calls.
            if callee and runs and callee not in own and self._wanted(callee):
                found.setdefault(callee, []).append(link)
        return found

    def _constructor(self, owner: Symbol) -> Symbol | None:
        """A class's constructor, or None if it is overloaded: the graph then picks the overload."""
        found = list(filter(is_constructor, self._repo_map.members(owner)))
        is_overloaded = len(found) > 1 and self._repo_map.language(owner.path).overloads
        return None if is_overloaded else next(iter(found), None)

    def _is_only_one(self, link: Link, callee: Symbol) -> bool:
        """Whether a doubtful link can only mean `callee`.

        A link has a target only if one definition has its name. If that name is private to the
        caller's package, as `lookUp` is in Go, no library can be meant instead.
        """
        beside = PurePosixPath(link.path).parent == PurePosixPath(callee.path).parent
        packaged = self._repo_map.language(link.path).imports == "go"
        return packaged and beside and not self._repo_map.is_public(callee)

    def _reach(self, symbol: Symbol, hops: int = _LOOK_AHEAD) -> float:
        """Roughly the lines of code that a call of it runs."""
        own = min(symbol.end_line - symbol.line + 1, 100)
        callees = self.callees(symbol).items() if hops else ()
        below = sum(
            self.reach(callee, hops - 1) * min(self._frequency(symbol, callee, links), 1)
            for callee, links in callees
        )
        shared = self._repo_map.users(symbol, "source") > _WIDELY_USED
        return (own + _PER_LEVEL * below) / (5 if shared else 1)

    def prominence(self, symbol: Symbol) -> float:
        """How well a function stands for its module: it runs much, and others call it."""
        overloads = self._repo_map.namesakes(symbol)
        called = max(self._repo_map.users(one, "source", "test", "example") for one in overloads)
        minor = is_constructor(symbol) or is_side_work(symbol.bare_name)
        prominence: float = self.reach(symbol) * (1 + min(called, 30)) ** 0.4
        return prominence / 3 if minor or not self._repo_map.is_public(symbol) else prominence

    def tree(self, root: Symbol) -> Call:
        """A best-first search: the call with the highest score is always added next."""
        top = Call(root, None, 0)
        seen = {root}
        waiting: list[tuple[float, int, Call, Call]] = []
        offered = 0
        latest: Call | None = top
        while latest and len(seen) < _NODES:
            for call, score in self._candidates(latest) if latest.depth < _DEPTH else ():
                at_top = call.depth < 3 and len(seen) < _NODES / 3
                if score > _LEAST_SCORE * (0.15 if at_top else 1):
                    offered += 1
                    heapq.heappush(waiting, (-score, offered, call, latest))
            latest = None
            while waiting and not latest:
                _, _, call, caller = heapq.heappop(waiting)
                if call.symbol not in seen and len(caller.calls) < _BRANCHES:
                    caller.calls.append(call)
                    caller.calls.sort(key=self._position)
                    seen.add(call.symbol)
                    latest = call
        return top

    def _candidates(self, caller: Call) -> Iterator[tuple[Call, float]]:
        for callee, links in self.callees(caller.symbol).items():
            own = self._frequency(caller.symbol, callee, links)
            frequency = min(caller.frequency * own, _IN_A_LOOP)
            size = self._size(caller.symbol, callee)
            score = frequency * size * _PER_LEVEL**caller.depth
            yield Call(callee, links[0], caller.depth + 1, frequency), score

    def _size(self, caller: Symbol, callee: Symbol) -> float:
        """The square root of the code that a call runs, lowered where the callee is a detail."""
        # A call into another file crosses to another part of the system.
        crosses, reach = callee.path != caller.path, self.reach(callee)
        size: float = max(reach, _LEAST_REACH * crosses) ** 0.5
        tiny = reach < _LEAST_REACH / 3
        if tiny and _ACCESSOR.match(callee.bare_name):
            return size * _DETAIL**2
        private_leaf = self._is_private_leaf(caller, callee)
        return size * _DETAIL if private_leaf or (tiny and callee.kind == "function") else size

    def _frequency(self, caller: Symbol, callee: Symbol, links: list[Link]) -> float:
        own = max(self._frequency_at(caller, link.line) for link in links)
        if own >= 1 and not _MAIN_LOOP.isdisjoint(words.words(callee.bare_name)):
            own = _IN_A_LOOP
        own *= _SIDE_WORK if is_side_work(f"{PurePosixPath(callee.path).stem} {callee.name}") else 1
        return own * (0.4 if is_constructor(callee) else 1)

    def _frequency_at(self, function: Symbol, line: int) -> float:
        """The statements around a line are found by indentation, which serves every language."""
        lines = self._repo_map.snapshot.lines(function.path)
        indent, looped, frequency = _indent(lines[line - 1]), False, 1.0
        for text in reversed(lines[function.line : line - 1]):
            if _indent(text) < indent and re.match(r"\s*(?:\} *)?\w", text):
                indent = _indent(text)
                looped |= bool(_LOOP.match(text))
                frequency *= _IN_A_BRANCH if _BRANCH.match(text) else 1
        return frequency * (_IN_A_LOOP if looped else 1)

    def _position(self, call: Call) -> tuple[int, int]:
        if not call.link:
            return 0, 0
        line = self._repo_map.snapshot.lines(call.link.path)[call.link.line - 1]
        named = call.link.target.name if call.link.target else ""
        return call.link.line, line.find(named.rpartition(".")[2])

    def _is_small_helper(self, caller: Symbol, callee: Symbol) -> bool:
        small = callee.kind == "function" and self.reach(callee) < _LEAST_REACH
        return small and self._is_private_leaf(caller, callee)

    def _is_private_leaf(self, caller: Symbol, callee: Symbol) -> bool:
        beside = callee.path == caller.path
        return beside and not (self._repo_map.is_public(callee) or self.callees(callee))

    def left_out(self, call: Call) -> list[str]:
        """The other functions that a call's function calls, main ones first, helpers aside."""
        shown = {inner.symbol for inner in call.calls}
        ranked = sorted(self._candidates(call), key=lambda pair: -pair[1])
        others = [
            inner.symbol
            for inner, _ in ranked
            if inner.symbol not in shown and not self._is_small_helper(call.symbol, inner.symbol)
        ]
        # Calls on an attribute, such as `self.optimizer.step()`, often have no known target.
        lines = self._repo_map.snapshot.lines(call.symbol.path)
        unknown = (
            re.match(r"\s*(?:\w+ = )?(?:await )?((?:self|this)\.\w+\.(\w+))\(", lines[k.line - 1])
            for k in self._repo_map.links_in(call.symbol)
            if k.role == "call" and not k.name.startswith("builtins.")
            if not (k.target and k.certainty == "resolved") and is_likely(k)
            if self._frequency_at(call.symbol, k.line) >= 1
        )
        known = {callee.bare_name for callee in self.callees(call.symbol)}
        names = [found[1] for found in unknown if found and found[2] not in known]
        return [name for name in (*names, *(s.name for s in others)) if not is_side_work(name)]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
