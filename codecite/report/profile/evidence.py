"""Runs a profile's rules on code. A rule matches calls and definitions, never a bare keyword."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from codecite.graph.records import Link
from codecite.records import Symbol
from codecite.repomap.flows import script
from codecite.repomap.repo_map import CALLABLE, RepoMap, is_likely

Rule = Mapping[str, Any]
_HOPS = 3  # how many references a rule's `reaches` follows
_STATEMENT_LINES = 25
_WORD_START = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_COMMENT_OR_STRING = re.compile(
    r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|#.*'''
)


class Site(NamedTuple):
    path: str
    line: int
    name: str
    """The definition that is there, or that holds the line. Empty at the top of a file."""


@lru_cache(1 << 16)
def snake(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


class RuleMatcher:
    def __init__(self, repo_map: RepoMap, terms: Mapping[str, str]) -> None:
        self._repo_map = repo_map
        self._terms = terms
        self.pattern = lru_cache(None)(self._pattern)
        self.code = lru_cache(256)(self._code)
        self.uses = lru_cache(1 << 14)(self._uses)

    def _pattern(self, written: str) -> re.Pattern[str]:
        """`{term}` is a shared pattern; `\\<` and `\\>` are the ends of a word in a name."""
        whole = re.sub(r"\{([a-z_]+)\}", lambda term: f"(?:{self._terms[term[1]]})", written)
        return re.compile(
            whole.replace(r"\<", "(?<![a-z])").replace(r"\>", "(?![a-z])"), re.I | re.M
        )

    def _code(self, path: str) -> list[str]:
        """A file's lines without comments, docstrings and messages. One-word strings stay."""

        def blank(found: re.Match[str]) -> str:
            keeps = found[0][0] != "#" and not re.search(r"\s", found[0])
            return found[0] if keeps else "\n" * found[0].count("\n")

        return _COMMENT_OR_STRING.sub(blank, self._repo_map.snapshot.text(path)).split("\n")

    def body(self, symbol: Symbol) -> str:
        return "\n".join(self.code(symbol.path)[symbol.start_line - 1 : symbol.end_line])

    def statement(self, path: str, line: int) -> list[str]:
        """The lines of a statement, from its first to where its brackets close."""
        lines = self.code(path)[line - 1 : line + _STATEMENT_LINES]
        depth = 0
        for count, text in enumerate(lines, 1):
            depth += sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
            if depth <= 0:
                return lines[:count]
        return lines

    def _uses(self, symbol: Symbol) -> tuple[Link, ...]:
        return tuple(filter(is_use, self._repo_map.links_in(symbol)))

    def reached(self, start: Symbol, hops: int) -> Iterator[Symbol]:
        """`start`, and what it uses, nearest first. To use a class is to use all of it."""
        seen, level = {start}, [start]
        for hop in range(hops + 1):
            yield from level
            links = (link for symbol in level for link in self.uses(symbol)) if hop < hops else ()
            targets = (
                self._repo_map.symbol_of(link.target)
                for link in links
                if link.target and is_likely(link)
            )
            level = [s for s in dict.fromkeys(targets) if s and s not in seen]
            seen.update(level)

    def owner(self, path: str, line: int) -> Symbol:
        found = self._repo_map.snapshot.enclosing(path, line)
        return found or script(path, 1, self._repo_map.length(path))

    def passes(self, rule: Rule, site: Site, subject: Symbol | None) -> bool:
        """Whether a site meets a rule's conditions. `subject` is what is matched or called."""
        place = f"{snake(site.path)}::{snake(site.name)}"
        if "place" in rule and not self.pattern(rule["place"]).search(place):
            return False
        if "unless" in rule and self.pattern(rule["unless"]).search(place):
            return False
        if "text" in rule:
            statement = " ".join(self.statement(site.path, site.line))
            if not self.pattern(rule["text"]).search(statement):
                return False
        if "body" in rule:
            body = self.body(self.owner(site.path, site.line))
            if not all(self.pattern(written).search(body) for written in rule["body"]):
                return False
        if "reaches" not in rule:
            return True
        wanted = self.pattern(rule["reaches"])
        nearby = self.reached(subject, _HOPS) if subject else ()
        return any(
            wanted.search(link.name) for s in nearby for link in self.uses(s) if not link.target
        )


class RuleScope:
    """The files that rules are run on."""

    def __init__(self, repo_map: RepoMap, evidence: RuleMatcher, paths: Sequence[str]) -> None:
        self.repo_map = repo_map
        self.evidence = evidence
        self._paths = paths
        self._python = [path for path in paths if repo_map.snapshot.file(path).language == "python"]

    @cached_property
    def _uses(self) -> dict[str, list[Link]]:
        by_name = defaultdict(list)
        for path in self._python:
            links = list(filter(is_use, self.repo_map.links(path)))
            # `a.b.c` also reads `a.b`, which is no use of it.
            passed = {
                (link.line, link.name.rpartition(".")[0]) for link in links if not link.target
            }
            for link in links:
                if link.role == "call" or (link.line, link.name) not in passed:
                    by_name[link.name].append(link)
        return by_name

    @cached_property
    def _definitions(self) -> dict[str, list[Symbol]]:
        by_name = defaultdict(list)
        for path in self._python:
            for symbol in self.repo_map.snapshot.symbols(path):
                by_name[snake(symbol.bare_name)].append(symbol)
        return by_name

    def named(self, written: str, kinds: Iterable[str]) -> Iterator[Symbol]:
        for name in filter(self.evidence.pattern(written).search, self._definitions):
            yield from (symbol for symbol in self._definitions[name] if symbol.kind in kinds)

    def sites(self, rule: Rule) -> Iterator[Site]:
        found = self._candidates(rule)
        return (site for site, subject in found if self.evidence.passes(rule, site, subject))

    def _candidates(self, rule: Rule) -> Iterator[tuple[Site, Symbol | None]]:
        repo_map, evidence = self.repo_map, self.evidence
        if "defines" in rule:
            for symbol in self.named(rule["defines"], rule.get("kinds", ("class", *CALLABLE))):
                yield Site(symbol.path, symbol.line, symbol.name), symbol
        elif "uses" in rule or "calls" in rule:
            wanted = evidence.pattern(rule.get("uses") or rule["calls"])
            for link in (
                link for name in filter(wanted.search, self._uses) for link in self._uses[name]
            ):
                placed = "calls" in rule or not link.target
                if placed and (link.role == "call" or not rule.get("called")):
                    called = repo_map.symbol_of(link.target) if link.target else None
                    owner = repo_map.snapshot.enclosing(link.path, link.line)
                    yield Site(link.path, link.line, owner.name if owner else ""), called
        elif "files" in rule:
            for path in filter(evidence.pattern(rule["files"]).search, self._paths):
                python = path.endswith(".py")
                text = "\n".join(evidence.code(path)) if python else repo_map.snapshot.text(path)
                for found in evidence.pattern(rule["code"]).finditer(text):
                    line = text.count("\n", 0, found.start()) + 1
                    yield Site(path, line, evidence.owner(path, line).name), None


def is_use(link: Link) -> bool:
    """Whether a reference calls, passes on or extends something. An import does not count."""
    if link.target:
        return link.role in ("call", "read") and link.target.kind in ("class", *CALLABLE)
    return link.role == "call" or (
        link.role == "read" and link.external and link.certainty == "resolved"
    )
