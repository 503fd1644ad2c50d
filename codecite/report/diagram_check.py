"""Checks a model's Mermaid diagram against the code, and writes out again the part that holds.

A node must name a definition, a file or a folder. An arrow must be a reference in the code graph,
or the page must cite lines of its source that name its target. The model's own Mermaid never
reaches a page, so it cannot carry a link, a style or a script.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

from codecite.errors import BadInput, NotFound
from codecite.records import Span, Symbol
from codecite.repomap.quoting import clip
from codecite.repomap.repo_map import RepoMap, is_likely
from codecite.report.flowchart import Flowchart, escaped

_LONGEST_NOTE = 40  # characters on an arrow
_MOST_ARROWS = 30  # a larger diagram cannot be read, and each arrow costs a check
_CANDIDATES = 8  # definitions tried for a name that several have
# Flowcharts: `a["Label"]`, in any of Mermaid's shapes, and `-->`, `-->|note|` or `-- note -->`.
_NODE = re.compile(r'(\w+) *[\[({]+ *(?:"([^"]*)"|([^"\[\]{}|]*?(?:\(\))?)) *[\])}]+')
_ARROW = re.compile(r'(?:(?:--|-\.|==) +"?([^<>|]+?)"? +)?[-.=]{2,}>(?: *\|"?([^|]*?)"?\|)?')
# Sequence diagrams: `participant a as Label`, `a->>b: note`, and blocks such as `loop` to `end`.
_PARTICIPANT = re.compile(r"(?:participant|actor) +(.+?)(?: +as +(.+))?")
_MESSAGE = re.compile(r"(.+?) *(--?)(?:>>|>|\)) *[+-]? *(.+?) *:(?!:) *(.*)")
_BLOCK = re.compile(r"(loop|alt|opt|par|critical|break|rect|box|else|and|option|end)\b *(.*)")


class CheckedDiagram(NamedTuple):
    mermaid: str | None
    """None where under two arrows hold."""
    nodes: dict[str, Span]
    """Where each node that is a definition or a file is."""
    dropped: int
    """The arrows that the code does not support."""


class _Code(NamedTuple):
    """What a node's label means: a definition, or else files."""

    symbol: Symbol | None
    files: tuple[str, ...]


class DiagramChecker:
    def __init__(self, repo_map: RepoMap, cited: Sequence[Span]) -> None:
        self._repo_map = repo_map
        self._cited = cited
        self._meanings = cache(self._find)
        self._nodes: dict[str, Span] = {}

    def check(self, mermaid: str) -> CheckedDiagram:
        self._nodes = {}
        lines = [line.strip() for line in mermaid.strip().split("\n")]
        if lines[0].startswith("sequenceDiagram"):
            return self._sequence(lines[1:])
        return self._flowchart(lines)

    def of_cited(self) -> CheckedDiagram:
        """The references among the definitions that the page cites, for a page with no diagram."""
        self._nodes = {}
        snapshot = self._repo_map.snapshot
        found = (snapshot.enclosing(span.path, span.end_line) for span in self._cited)
        symbols = {s.name: s for s in found if s and s.kind in ("function", "method")}
        arrows = [
            (name, link.target.name)
            for name, symbol in symbols.items()
            for link in self._repo_map.links_in(symbol)
            if link.target and link.role == "call" and link.certainty == "resolved"
            if (callee := symbols.get(link.target.name)) and callee.path == link.target.path
        ]
        chart = Flowchart.of(list(dict.fromkeys(arrows))[: _MOST_ARROWS // 2], "LR")
        nodes = {name: self._repo_map.at(symbols[name]) for name in (chart.nodes if chart else ())}
        return CheckedDiagram(chart.mermaid() if chart else None, nodes, 0)

    def _flowchart(self, lines: list[str]) -> CheckedDiagram:
        labels = {m[1]: _name(m[2] or m[3] or "") for line in lines for m in _NODE.finditer(line)}
        drawn: dict[tuple[str, str], str] = {}
        for statement in (part for line in lines for part in _NODE.sub(r"\1", line).split(";")):
            pieces = _ARROW.split(statement)
            groups = ([labels.get(n.strip(), _name(n)) for n in g.split("&")] for g in pieces[::3])
            notes = (a or b or "" for a, b in zip(pieces[1::3], pieces[2::3], strict=True))
            for (starts, ends), note in zip(pairwise(groups), notes, strict=True):
                drawn |= dict.fromkeys(product(starts, ends), clip(note, _LONGEST_NOTE))
        kept = {pair: drawn[pair] for pair in list(drawn)[:_MOST_ARROWS] if self._holds(*pair)}
        chart = Flowchart.of(kept, "LR" if "LR" in lines[0] else "TD", kept)
        mermaid = chart.mermaid() if chart else None
        return CheckedDiagram(mermaid, self._nodes, len(drawn) - len(kept))

    def _sequence(self, lines: list[str]) -> CheckedDiagram:
        declared = filter(None, map(_PARTICIPANT.fullmatch, lines))
        labels = {found[1]: _name(found[2] or found[1]) for found in declared}
        ids: dict[str, str] = {}
        body: list[str] = []
        blocks: list[str] = []
        kept = dropped = 0
        for line in lines:
            if block := _BLOCK.fullmatch(line):
                _add_block(block[1], block[2], blocks, body)
            elif message := _MESSAGE.fullmatch(line):
                start, end = (labels.get(message[n], _name(message[n])) for n in (1, 3))
                reply = message[2] == "--" and self._holds(end, start)
                if kept < _MOST_ARROWS and (reply or self._holds(start, end, message[4])):
                    a, b = (ids.setdefault(name, f"n{len(ids)}") for name in (start, end))
                    note = escaped(clip(message[4], _LONGEST_NOTE))
                    body.append(f"{a}{'-->>' if reply else '->>'}{b}: {note}")
                    kept += 1
                else:
                    dropped += 1
        while blocks:
            _add_block("end", "", blocks, body)
        head = (f"participant {short} as {escaped(name)}" for name, short in ids.items())
        mermaid = "\n    ".join(["sequenceDiagram", *head, *body])
        return CheckedDiagram(mermaid if kept > 1 else None, self._nodes, dropped)

    def _holds(self, start: str, end: str, note: str = "") -> bool:
        """Whether the code supports an arrow.

        An arrow from a node to itself must name, in its note, something that the node uses.
        """
        named = _name(note.partition("(")[0]) if start == end else end
        for source, target in product(self._meanings(start), self._meanings(named)):
            if self._references(source, target) or self._cites(source, target):
                for name, meant in ((end, target), (start, source)):
                    if meant.symbol:
                        self._nodes.setdefault(name, self._repo_map.at(meant.symbol))
                return True
        return False

    def _find(self, name: str) -> list[_Code]:
        """What a label may mean. The definitions in files that the page cites come first."""
        repo_map, path = self._repo_map, name.strip("/")
        if not re.fullmatch(r"[\w$#@./:\[\]()-]+", path):
            return []
        found = []
        with suppress(BadInput, NotFound):
            # A package's name may stand before a Go or Rust function, as in `parser.Parse`.
            package, _, rest = name.replace("::", ".").partition(".")
            inside = [d for d in repo_map.graph.find(rest) if package in d.path] if rest else []
            symbols = filter(None, map(repo_map.symbol_of, repo_map.graph.find(name) or inside))
            cited = {span.path for span in self._cited}
            ranked = sorted(
                symbols, key=lambda s: (s.path not in cited, s.path not in repo_map.code)
            )
            found = [_Code(symbol, (symbol.path,)) for symbol in ranked[:_CANDIDATES]]
        own = (p for p in repo_map.programs if repo_map.roles[p] != "test")
        files = tuple(p for p in own if f"/{path}/" in f"/{p}/")
        return found + [_Code(None, files)] * bool(files)

    def _parts(self, meant: _Code) -> list[Symbol]:
        """A definition and its members, which in Go and Rust stand outside its lines."""
        return [meant.symbol, *self._repo_map.members(meant.symbol)] if meant.symbol else []

    def _references(self, source: _Code, target: _Code) -> bool:
        repo_map = self._repo_map
        if not (source.symbol or target.symbol):
            return repo_map.dependency(source.files, target.files) is not None
        links = [link for part in self._parts(source) for link in repo_map.links_in(part)]
        if not source.symbol:
            links = [link for path in source.files for link in repo_map.links(path)]
        used = {(k.target.path, k.target.name) for k in links if k.target and is_likely(k)}
        if not target.symbol:
            return any(path in target.files for path, _ in used)
        return not used.isdisjoint(self._identities(target.symbol, self._parts(target)))

    def _identities(self, symbol: Symbol, parts: list[Symbol]) -> Iterator[tuple[str, str]]:
        """A call of a base's method may run the method that overrides it."""
        yield from ((part.path, part.name) for part in parts)
        yield from ((b.path, b.name) for _, b in self._repo_map.graph.hierarchy(symbol).overrides)

    def _cites(self, source: _Code, target: _Code) -> bool:
        """Whether the page cites lines of the source that name the target, as in a callback."""
        if not target.symbol or target == source:
            return False
        named = re.compile(rf"(?<![\w$]){re.escape(target.symbol.bare_name)}(?![\w$])")
        ranges = [(part.path, part.line + 1, part.end_line) for part in self._parts(source)]
        ranges = ranges or [(path, 1, self._repo_map.length(path)) for path in source.files]
        return any(
            named.search(re.split(r"(?:^|\s)(?://|#|/?\*+ )", line)[0])
            for span in self._cited
            for number, line in enumerate(span.text.split("\n"), span.start_line)
            for path, first, last in ranges
            if path == span.path and first <= number <= last
        )


def _name(label: str) -> str:
    """The name in a label such as `Engine.run()<br/>starts it`."""
    return re.split(r"<br|\\n|\s\(", label.strip())[0].strip(" `\"'").removesuffix("()")


def _add_block(word: str, note: str, blocks: list[str], body: list[str]) -> None:
    """Keep loops and branches, which the order depends on, unless nothing is left in them."""
    line = f"{word} {escaped(clip(note, _LONGEST_NOTE))}".rstrip()
    if word in ("else", "and", "option"):
        body += [line] * (blocks[-1:] == [{"else": "alt", "and": "par"}.get(word, "critical")])
    elif word != "end":
        blocks.append(word)
        body += [line] * (word not in ("rect", "box"))
    elif blocks and (opened := blocks.pop()) not in ("rect", "box"):
        while body[-1].split()[0] in ("else", "and", "option"):
            body.pop()
        body[-1:] = [] if body[-1].split()[0] == opened else [body[-1], "end"]
