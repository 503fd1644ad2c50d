"""What a file defines: its outline, and the fields, overloads and accessors that an outline lacks.

A binding is `["class", name, *bases]`, or the fields of `Binding`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from codecite.graph.facts import (
    DEFINED,
    EXTENSION,
    INTERFACE,
    UNKNOWN,
    VARIANT,
    Defined,
    Facts,
    Use,
    bare,
    plain,
    qualify,
    step,
)
from codecite.graph.polyglot.captures import Match, lines_of, text_of
from codecite.graph.polyglot.expressions import instance
from codecite.graph.polyglot.lombok import accessors
from codecite.graph.polyglot.signatures import OPTIONAL, go_signature, parameter_types, type_name
from codecite.languages.table import Language
from codecite.languages.type_rules import type_rules
from codecite.records import Symbol

IMPLEMENTS = "="  # before a function, to ask for its prototype
NAMESPACE = "namespace"  # binds a name that only qualifies others, such as an inline module's
CALLABLE = ("function", "method")
SIGNED = (*CALLABLE, "declaration")
ANY_ARGUMENTS = "*"
_MEMBER_KINDS = {"signature": "declaration", "attribute": "attribute", "constant": "variable"}


class Binding(NamedTuple):
    kind: str
    name: str
    type: str = ""
    """The value of a variable, or of a function's result. Go's several results get a line each."""
    parameters: str = ANY_ARGUMENTS
    """The types of `signatures.parameter_types`, between commas."""


class Definitions:
    def __init__(self, language: Language, data: bytes, facts: Facts) -> None:
        self.language, self.data, self.facts = language, data, facts
        self.owners = [0] * (facts.definitions[0].end_line + 2)
        """By line, the innermost definition."""
        self.declared: dict[tuple[int, str], list[str]] = {}
        """By line and bare name, the definitions whose own token has not been passed yet."""
        self.classes: dict[str, list[str]] = {}
        """With their bases."""
        self.types: dict[tuple[str, int], str] = {}
        """By name and line, what `Binding.type` is to hold."""
        self.bound_as: dict[tuple[str, int], str] = {}
        """By name and line, those that are used as another kind, as a getter is as an attribute."""
        self.implemented: dict[int, str] = {}
        """By line, the base of the `impl` block or of the anonymous class that it is in."""
        self._bound: list[tuple[int, Binding]] = []
        self._accessors: dict[str, str] = {}
        """With their fields."""
        self._scopes: list[str] = []
        self._names: set[str] = set()
        self._nested: set[str] = set()

    def read(self, symbols: Sequence[Symbol], matches: dict[str, list[Match]]) -> None:
        tests = [(match["test"][0], match["title"][0]) for match in matches["test"]]
        test_lines = {node.start_point[0] + 1 for node, _ in tests}
        # A test macro parses as a function.
        symbols = [s for s in symbols if not (s.line in test_lines and s.name.isupper())]
        spans = [*self._outline(symbols, matches), *self._tests(tests)]
        for start, end, index in sorted(spans, key=lambda span: (span[0], -span[1])):
            self.owners[start : end + 1] = [index] * (end + 1 - start)
        self._members(matches)
        self._c_names(matches)
        self._names = {plain(one.name) for one in self.facts.definitions}
        outer = {name.rpartition(".")[0] for name in self._names}
        for name, kind, *_ in self.facts.definitions:
            self._nested.update(plain(name).split(".")[1 : -1 if kind == "method" else None])
            # Functions that define nothing share a scope, so that their names are linked once.
            # GoogleTest's `Fixture.Name` is a method of the fixture.
            name = "" if kind == "test" and self.language.family != "c" else plain(name)
            is_scope = name in outer or name in self.classes
            self._scopes.append(name if is_scope else name.rpartition(".")[0])

    def scope(self, line: int) -> str:
        return self._scopes[self.owners[line]]

    def root(self, word: str, line: int) -> str:
        """A name as a value. It has its scope only where that can matter, to be linked once."""
        if self.language.implicit_this or word in self._nested:
            return f"{self._scopes[self.owners[line]]}:{word}"
        return f":{word}"

    def enclosing_class(self, line: int) -> str:
        _, kind, *_ = owner = self.facts.definitions[self.owners[line]]
        name = "" if kind == "test" else plain(owner.name)
        while name and name not in self.classes:
            is_method = kind == "method"
            name = name.rpartition(".")[0]
            if is_method:
                break
            kind = self.facts.definitions[self.facts.indexes.get(name, 0)].kind
        return name

    def this(self, line: int) -> str:
        name = self.enclosing_class(line)
        return instance(f"{name}:{bare(name)}") if name else UNKNOWN

    def bind(self) -> None:
        """Once the bases and types are known."""
        facts = self.facts
        for name, bases in self.classes.items():
            facts.bind(bare(name), "class", name, *bases)
        for line, (kind, name, _, parameters) in self._bound:
            held = self.types.get((self._accessors.get(name, name), line), "")
            kind = self.bound_as.get((name, line), kind)
            if held or kind not in ("class", "type"):
                facts.bind(bare(plain(name)), kind, name, held, parameters)
        for index, (name, kind, line, *_) in enumerate(facts.definitions):
            outer = name.rpartition(".")[0] if kind not in ("method", "test") else ""
            # In Rust a capital is the type of an `impl`, which may be defined in another file.
            is_module = self.language.imports == "rust" and bare(outer)[:1].islower()
            is_namespace = is_module or self.language.imports == "script"
            if outer and is_namespace and outer not in self._names:
                facts.bind(bare(outer), NAMESPACE, outer, "", ANY_ARGUMENTS)
            if kind in SIGNED:
                self._relate(index, name, kind, line)

    def _relate(self, index: int, name: str, kind: str, line: int) -> None:
        """A function's links to its type, to what it overrides and to its prototype."""
        facts, (owner, _, word) = self.facts, plain(name).rpartition(".")
        if line in self.implemented:
            bases = [self.implemented[line]]
        else:  # a Rust method outside the `impl` of a trait overrides nothing
            bases = [] if self.language.imports == "rust" else self.classes.get(owner, [])
        for base in bases:
            facts.use(line, index, f"{step(base, word)}\n{DEFINED}{name}", Use.OVERRIDES)
        if kind == "method" and owner not in self.classes:
            facts.use(line, index, f"{owner}:{bare(owner)}", Use.MEMBER_OF)
        if kind in CALLABLE and self.language.imports == "include":
            facts.use(line, index, IMPLEMENTS + name, Use.IMPLEMENTS)

    def _text(self, node: Node) -> str:
        return text_of(node, self.data)

    def _place(self, name: Node) -> tuple[int, str]:
        return name.start_point[0] + 1, self._text(name)

    def _outline(
        self, symbols: Sequence[Symbol], matches: dict[str, list[Match]]
    ) -> Iterator[tuple[int, int, int]]:
        """Defines the symbols, and gives the first and last line and the index of each."""
        facts, lines = self.facts, self.data.split(b"\n")
        signed: defaultdict[tuple[int, str], list[Match]] = defaultdict(list)
        for match in matches["parameters"]:
            signed[self._place(match["defined"][0])].append(match)
        duties = {
            self._place(match[duty][0]): duty
            for duty in (INTERFACE, EXTENSION)
            for match in matches[duty]
        }
        generic_lines = {match["generic"][0].start_point[0] + 1 for match in matches["generic"]}
        names = [re.sub(r"[\s:]", "_", symbol.name) for symbol in symbols]
        places = [(symbol.line, bare(name)) for symbol, name in zip(symbols, names, strict=True)]
        heads = [signed[place].pop(0) if signed.get(place) else None for place in places]
        parameters = [
            ",".join(parameter_types(head["parameters"][0], self.data))
            if head and self.language.overloads
            else ANY_ARGUMENTS
            for head in heads
        ]
        names = self._told_apart(symbols, names, parameters, matches["implementer"])
        for place, name in zip(places, names, strict=True):
            self.declared.setdefault(place, []).append(name)
        first_lines = {name: symbol.line for symbol, name in zip(symbols, names, strict=True)}
        # A prototype shares the entry of a definition in the same file.
        for at in sorted(range(len(symbols)), key=lambda at: symbols[at].kind == "declaration"):
            symbol, name, head = symbols[at], names[at], heads[at]
            duty = duties.get(places[at], "")
            if symbol.kind in CALLABLE and self.language.test_mark:
                text = b"\n".join(lines[symbol.start_line - 1 : symbol.line])
                is_test = re.search(self.language.test_mark, text.decode(errors="replace"))
                duty = "test" if is_test else duty
            signature = (
                "field" if symbol.kind in type_rules(self.language.name).fields_apart else ""
            )
            if head and self.language.imports == "go":
                owner_line = first_lines.get(name.rpartition(".")[0])
                if symbol.line not in generic_lines and owner_line not in generic_lines:
                    results = head["type"][0] if "type" in head else None
                    signature = go_signature(head["parameters"][0], results, self.data)
            elif parameters[at] != ANY_ARGUMENTS:
                signature = str(len(parameters[at].split(",")) if parameters[at] else 0)
            defined = Defined(name, symbol.kind, symbol.line, symbol.end_line, duty, signature)
            index = facts.define(defined)
            kind = facts.definitions[index].kind
            if symbol.kind in ("class", "type"):
                self.classes.setdefault(name, [])
            kind = kind if symbol.kind == "declaration" else symbol.kind
            self._bound.append((symbol.line, Binding(kind, name, "", parameters[at])))
            yield symbol.start_line, symbol.end_line, index

    def _told_apart(
        self, symbols: Sequence[Symbol], names: list[str], parameters: list[str], impls: list[Match]
    ) -> list[str]:
        """The names, with a variant for each of those that several members of a type have."""
        fields_apart = type_rules(self.language.name).fields_apart
        variants: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for at, (symbol, name) in enumerate(zip(symbols, names, strict=True)):
            if symbol.kind in fields_apart:
                variants[name][at] = "field"
            elif symbol.kind in SIGNED:
                variants[name][at] = parameters[at].replace(OPTIONAL, "")
        told, traits = list(names), self._traits(impls)
        for name, by_position in variants.items():
            for at in by_position if impls and len(by_position) > 1 else ():
                by_position[at] = traits.get(symbols[at].line, "")
            if len(set(by_position.values())) > 1:
                for at, variant in by_position.items():
                    told[at] = f"{name}{VARIANT}{variant}"
        return told

    def _traits(self, impls: list[Match]) -> dict[int, str]:
        """By line, the `impl` of a trait that it is in."""
        found: dict[int, str] = {}
        for match in sorted(impls, key=lambda match: match["base"][0].start_byte):
            written = self._text(match["base"][0]) + self._text(match["implementer"][0])
            found |= dict.fromkeys(
                lines_of(match["implementation"][0]), re.sub(r"\W+", "_", written)
            )
        return found

    def _tests(self, tests: list[tuple[Node, Node]]) -> Iterator[tuple[int, int, int]]:
        for node, title in tests:
            start, end = node.start_point[0] + 1, node.end_point[0] + 1
            name = self._text(title)[1:-1].strip().replace(VARIANT, "")
            name = re.sub(r"\s*,\s*", ".", name) if title.type == "parameter_list" else name
            if not name or name in self.facts.indexes:
                name = f"{name} (line {start})"
            yield start, end, self.facts.define(Defined(name, "test", start, end, "test"))

    def _members(self, matches: dict[str, list[Match]]) -> None:
        """Fields, enum constants and the methods of a TypeScript interface."""
        taken = {plain(name) for name in self.facts.indexes}
        for capture, kind in _MEMBER_KINDS.items():
            for match in matches[capture]:
                owners = self.declared.get(self._place(match["owner"][0]))
                line, word = place = self._place(match[capture][0])
                if (
                    not owners
                    or owners[0] not in self.classes
                    or not word.strip("_#$").isidentifier()
                ):
                    continue
                if any(
                    plain(name) == f"{owners[0]}.{word}" for name in self.declared.get(place, ())
                ):
                    continue  # the outline has it, or another pattern found it
                name = f"{owners[0]}.{word}"
                if "accessor" in match:
                    self._add(f"{name}{VARIANT}field", kind, line)
                    if name not in taken:
                        self._add_accessor(name, f"{name}{VARIANT}field", line, "")
                else:
                    is_apart = name in taken and kind in type_rules(self.language.name).fields_apart
                    self._add(f"{name}{VARIANT}field" if is_apart else name, kind, line)
        if b"lombok" in self.data:
            self._lombok(matches["field_with_accessors"], taken)

    def _lombok(self, fields: list[Match], taken: set[str]) -> None:
        """Lombok leaves out an accessor if a method has its name and as many parameters."""
        methods = {
            (plain(one.name), bool(one.parameters))
            for _, one in self._bound
            if one.kind in CALLABLE and "," not in one.parameters
        }
        for match in fields:
            line, word = place = self._place(match["defined"][0])
            declaration = match["field_with_accessors"][0]
            written = type_name(match["type"][0], self.data)
            for field in self.declared.get(place, ())[:1]:
                for accessor, parameters in accessors(declaration, word, written, self.data):
                    name = f"{plain(field).rpartition('.')[0]}.{accessor}"
                    if (name, bool(parameters)) not in methods:
                        variant = f"{VARIANT}made{parameters}" * (name in taken or accessor == word)
                        self._add_accessor(name + variant, field, line, parameters)

    def _c_names(self, matches: dict[str, list[Match]]) -> None:
        """What C's outline lacks. As a prototype does, `extern` and `typedef` stand for a body."""
        facts = self.facts
        for match in matches["enumerator"]:
            line, word = place = self._place(match["enumerator"][0])
            scope, kind, *_ = facts.definitions[self.owners[line]]
            scope = plain(scope).rpartition(".")[0] if kind == "type" else plain(scope)
            if place not in self.declared:
                self._add(qualify(scope, word), "variable", line)
        for match in matches["global"]:
            line, word = place = self._place(match["global"][0])
            if place not in self.declared and word.isidentifier() and not self.owners[line]:
                is_extern = self._text(match["statement"][0]).startswith("extern")
                self._add(word, "declaration" if is_extern else "variable", line)
            if word in facts.indexes and facts.definitions[facts.indexes[word]].kind == "variable":
                facts.use(line, facts.indexes[word], IMPLEMENTS + word, Use.IMPLEMENTS)
        for match in matches["opaque"]:
            line, word = self._place(match["opaque"][0])
            self._bound.append((line, Binding("declaration", word)))
        for index, (name, kind, line, *_) in enumerate(facts.definitions):
            if kind in ("class", "type") and self.language.family == "c":
                facts.use(line, index, IMPLEMENTS + name, Use.IMPLEMENTS)

    def _add(self, name: str, kind: str, line: int) -> None:
        self.facts.define(Defined(name, kind, line, line))
        self.declared.setdefault((line, bare(plain(name))), []).append(name)
        self._bound.append((line, Binding(kind, name)))

    def _add_accessor(self, name: str, field: str, line: int, parameters: str) -> None:
        """A method that the compiler writes. As for a prototype, its uses count as the field's."""
        self.facts.define(Defined(name, "attribute", line, line))
        self.facts.use(line, self.facts.indexes[field], DEFINED + name, Use.IMPLEMENTS)
        self._bound.append((line, Binding("method", name, "", parameters)))
        if not parameters:
            self._accessors[name] = field
