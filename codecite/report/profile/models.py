"""The model families that a repository defines, and what each is built from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from codecite.records import Symbol
from codecite.repomap.repo_map import RepoMap
from codecite.report.profile.evidence import Rule, RuleScope, Site

_DEPTH = 4  # levels of layers: the model, a block, its attention, a projection
_SWITCHED_OFF = re.compile(r"\b\w+=(?:None|False)\b")  # an argument such as `alibi_slopes=None`
_ASSIGNED = re.compile(r"\s*self\.(\w+)(?:\s*(?::[^=]+)?=(?!=)|\.append\(|\[[^\]]*\] =)")


@dataclass(frozen=True, slots=True)
class Layer:
    attribute: str
    classes: tuple[str, ...]
    repeated: bool
    site: Site
    depth: int


def families(scope: RuleScope, rules: Rule) -> list["ModelFamily"]:
    """The repository's model families: the product's before examples, then by use."""
    repo_map, pattern = scope.repo_map, scope.evidence.pattern
    heads = list(scope.named(rules["head"], ("class",)))
    headed = {head.path for head in heads}
    for symbol in scope.named(rules["candidate"], ("class",)):
        if symbol.path not in headed and not pattern(rules["unless"]).search(symbol.name):
            body = scope.evidence.body(symbol)
            if all(pattern(written).search(body) for written in rules["body"]):
                heads += [symbol, *_subclasses(repo_map, symbol)]

    def order(head: Symbol) -> tuple[bool, bool, int]:
        preferred = pattern(rules["preferred"]).search(head.name)
        return head.path not in repo_map.code, not preferred, -repo_map.length(head.path)

    found: dict[str, ModelFamily] = {}
    for head in sorted(heads, key=order):
        if "." not in head.name and not pattern(rules["not_a_model"]).search(head.name):
            family = ModelFamily(scope, rules, head)
            shared = pattern(rules["generic"]).fullmatch(family.name) and _subclasses(
                repo_map, head
            )
            if (family.parts[1:] or family.forward(head)) and not shared:
                found.setdefault(family.name.lower(), family)
    return sorted(
        found.values(),
        key=lambda f: (order(f.head)[:2], -repo_map.file_users[f.head.path], f.name),
    )


def _subclasses(repo_map: RepoMap, base: Symbol) -> list[Symbol]:
    found = map(repo_map.symbol_of, repo_map.graph.hierarchy(base).subclasses)
    return [subclass for subclass in found if subclass and repo_map.roles[subclass.path] != "test"]


class ModelFamily:
    def __init__(self, scope: RuleScope, rules: Rule, head: Symbol) -> None:
        self._repo_map = scope.repo_map
        self._evidence = scope.evidence
        self._rules = rules
        self.head = head

    @property
    def name(self) -> str:
        """The class's name without its task; where that says nothing, the file's or folder's."""
        path = PurePosixPath(self.head.path)
        generic = self._evidence.pattern(self._rules["generic"])
        names = (re.sub(self._rules["suffix"], "", self.head.name), path.stem, path.parent.name)
        return next((name for name in names if not generic.fullmatch(name)), self.head.name)

    def forward(self, owner: Symbol) -> Symbol | None:
        methods = self._repo_map.members(owner)
        return next((m for m in methods if m.bare_name in self._rules["forward"]), None)

    @cached_property
    def parts(self) -> list[Symbol]:
        """The model's top class, and the layers and functions that it is built from."""
        parts, level = [self.head], [self.head]
        for _ in range(_DEPTH + 1):
            targets = (link.target for symbol in level for link in self._evidence.uses(symbol))
            used = dict.fromkeys(self._repo_map.symbol_of(target) for target in targets if target)
            level = [
                symbol
                for symbol in used
                if symbol and symbol not in parts and "." not in symbol.name
                if symbol.path == self.head.path
                or (symbol.kind == "class" and self.forward(symbol))
            ]
            parts += level
        return parts

    @cached_property
    def _working(self) -> list[Symbol]:
        """The code that builds and runs the layers, and not that which counts or initialises."""
        methods = (
            self._repo_map.members(part) if part.kind == "class" else [part] for part in self.parts
        )
        wanted = self._evidence.pattern(self._rules["working"])
        return [
            m for own in methods for m in own if m.kind == "function" or wanted.search(m.bare_name)
        ]

    def traits(self, kind: str) -> list[tuple[list[str], Site]]:
        """The label and first place of each trait of a kind, such as `attention`, that it has."""
        found = []
        for trait in self._rules["trait"][kind]:
            for part in self._working:
                body = _SWITCHED_OFF.sub("", self._evidence.body(part))
                if match := self._evidence.pattern(trait["code"]).search(body):
                    line = part.start_line + body.count("\n", 0, match.start())
                    found.append((trait["label"], Site(part.path, line, part.name)))
                    break
        return found

    def config(self) -> Symbol | None:
        links = (link for part in self.parts[:2] for link in self._evidence.uses(part))
        named = (self._repo_map.symbol_of(link.target) for link in links if link.target)
        own = (symbol for _, symbol in self._repo_map.key_symbols(self.head.path))
        wanted = self._evidence.pattern(self._rules["config"])
        classes = (s for s in (*named, *own) if s and s.kind == "class")
        return next((symbol for symbol in classes if wanted.search(symbol.name)), None)

    def layers(self) -> list[Layer]:
        """The tree of layers, each level in the order in which its forward pass names them."""
        owners = (self.head, *self._repo_map.bases(self.head))
        trees = (list(self._layers(owner, 0, {owner})) for owner in owners if owner in self.parts)
        return next(filter(None, trees), [])

    def _layers(self, owner: Symbol, depth: int, seen: set[Symbol]) -> Iterator[Layer]:
        code = self._evidence.code(owner.path)
        built: dict[str, tuple[Layer, list[Symbol]]] = {}
        for line in range(owner.line, owner.end_line + 1):
            if not (assigned := _ASSIGNED.match(code[line - 1])):
                continue
            statement = self._evidence.statement(owner.path, line)
            lines = [*range(line, line + len(statement)), *self._choices(owner, line)]
            names, inner = self._built_in(owner, lines)
            if not names:
                continue
            repeated = bool(re.search(r"\bfor \w+.* in |\.append\(", " ".join(statement)))
            layer = Layer(assigned[1], names, repeated, Site(owner.path, line, owner.name), depth)
            if assigned[1] in built:  # each branch of a condition may build another class
                layer, earlier = built[assigned[1]]
                layer = replace(layer, classes=tuple(dict.fromkeys([*layer.classes, *names])))
                inner = earlier
            built[assigned[1]] = layer, inner
        forward = self.forward(owner)
        used = self._attributes_used(owner, forward, {forward}) if forward else []
        # The last use counts: a branch for inference often comes first, and skips some layers.
        position = {attribute: number for number, attribute in enumerate(used)}
        position = {name.partition(".")[0]: n for name, n in position.items()} | position
        for attribute in sorted(built, key=lambda name: position.get(name, len(used))):
            layer, inner = built[attribute]
            if attribute in position or not used:
                yield layer
                for symbol in inner:
                    if depth < _DEPTH - 1 and symbol not in seen:
                        seen.add(symbol)
                        yield from self._layers(symbol, depth + 1, seen)

    def _choices(self, owner: Symbol, line: int) -> list[int]:
        """For `self.norm = norm_class(...)`, the lines above that set `norm_class`."""
        code = self._evidence.code(owner.path)
        called = re.search(r"= *([a-z_]\w*)\(", code[line - 1])
        sets = re.compile(rf"\s*{called[1]} = ") if called else None
        return [n for n in range(owner.line, line) if sets and sets.match(code[n - 1])]

    def _attributes_used(
        self, owner: Symbol, method: Symbol, seen: set[Symbol | None]
    ) -> list[str]:
        """The attributes that a method names, in order, with those of the methods that it calls."""
        methods = {m.bare_name: m for m in self._repo_map.members(owner) if m.kind == "method"}
        used = []
        for line in self._evidence.body(method).split("\n"):
            # Of nested calls on one line, the inner one runs first.
            for name in reversed(re.findall(r"self\.(\w+(?:\.weight|\.bias)?)\b", line)):
                if (inner := methods.get(name)) and inner not in seen:
                    used += self._attributes_used(owner, inner, seen | {inner})
                else:
                    used.append(name)
        return used

    def _built_in(self, owner: Symbol, lines: list[int]) -> tuple[tuple[str, ...], list[Symbol]]:
        names, inner = [], []
        for link in self._evidence.uses(owner):
            if link.line not in lines:
                continue
            symbol = self._repo_map.symbol_of(link.target) if link.target else None
            if symbol and symbol.kind == "class" and symbol in self.parts:
                names.append(symbol.name)
                inner.append(symbol)
            elif not link.target and re.search(self._rules["layer"], link.name):
                names.append(link.name.rpartition(".")[2])
        return tuple(dict.fromkeys(names)), inner
