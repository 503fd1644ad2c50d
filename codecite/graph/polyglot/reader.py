"""Reads a file's names through its language's query, and their roles from the text beside them.

Bindings are kept by bare name here. A use's root is `Scope:name`: a name, and where it stands.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor

from codecite.graph.facts import (
    CALLED,
    DEFINED,
    MODULE,
    STAR,
    UNKNOWN,
    Defined,
    Facts,
    Imported,
    Use,
    bare,
    step,
)
from codecite.graph.polyglot.imports import read_import
from codecite.graph.polyglot.macros import macro_names
from codecite.languages.syntax import load_query
from codecite.languages.table import LANGUAGES
from codecite.records import Symbol

IMPLEMENTS = "="  # before a function, to ask for its prototype
_DEEPEST = 10_000
_LONGEST_IMPORT = 20_000
_LOOK_BACK = 200
_FOLLOWER = re.compile(
    rb"(?P<call>\s*(?:(?:::)?<[\w\s,:.*&\[\]<>]{0,80}>|!|\?\.|<<<[^;]{0,200}?>>>)?\()"
    rb"|(?P<write>\s*(?:[-+*/%&|^]?=(?![=>~])|\+\+|--))"
)
_TYPE_NAME = re.compile(
    r"(?:(?:const|struct|class|enum|mut|dyn|impl)\s+|[*&?\s])*((?:\w+(?:\.|::))*\w+)(?:<.*>)?\??",
    re.DOTALL,
)
_MACRO_BODY = re.compile(rb"(?:/\*.{0,2000}?\*/|\\\r?\n|[^\n])*+", re.DOTALL)
_TYPES_ONLY = re.compile(r"(?:import|export)\s+type\s")
_CALLABLE = ("function", "method")


class _Token(NamedTuple):
    end: int
    value: str


@cache
def _query(language: str) -> Query:
    return load_query(language, "references")


def read_other(language: str, root: Node, data: bytes, symbols: Sequence[Symbol]) -> Facts:
    return _Reader(language, data).read(root, symbols)


class _Reader:
    def __init__(self, language: str, data: bytes) -> None:
        self.language, self.data = language, data
        self.family = LANGUAGES[language]
        self.facts = Facts(data)
        self.owners = [0] * (self.facts.definitions[0].end_line + 2)
        """By line, the innermost definition."""
        self.declared: dict[tuple[int, str], str] = {}
        """By line and bare name, the definitions whose own token has not been passed yet."""
        self.classes: dict[str, list[str]] = {}
        accessors = "|".join(map(re.escape, self.family.accessors)) or "(?!)"
        self.accessor = re.compile(
            rf"(?:\b(this|[sS]elf|static)\s*)?(?<!\.)[?!&]?(?:{accessors})\s*$".encode()
        )

    def read(self, root: Node, symbols: Sequence[Symbol]) -> Facts:
        cursor = QueryCursor(_query(self.language))
        cursor.set_max_start_depth(_DEEPEST)
        found: dict[str, list[Node]] = {}
        types: dict[int, Node] = {}
        tests = []
        for _, parts in cursor.matches(root):
            if "local" in parts:
                parts["local"] = list(map(_declared_name, parts["local"]))
                if "type" in parts:
                    types |= {node.start_byte: parts["type"][0] for node in parts["local"]}
            elif "test" in parts:
                tests.append((parts["test"][0], parts["title"][0]))
            for capture, nodes in parts.items():
                found.setdefault(capture, []).extend(nodes)
        self._define(symbols, tests)
        imports = self._imports(found.get("import", []))
        self._names(found, types, imports)
        for macro in found.get("macro", ()):
            self._macro(macro)
        self._overrides()
        return self.facts

    def _text(self, node: Node, longest: int = _LONGEST_IMPORT) -> str:
        end = min(node.end_byte, node.start_byte + longest)
        return self.data[node.start_byte : end].decode(errors="replace")

    def _define(self, symbols: Sequence[Symbol], tests: list[tuple[Node, Node]]) -> None:
        facts, lines = self.facts, self.data.split(b"\n")
        test_lines = {node.start_point[0] + 1 for node, _ in tests}
        spans = []
        # A prototype shares the entry of a definition in the same file.
        for symbol in sorted(symbols, key=lambda symbol: symbol.kind == "declaration"):
            if symbol.line in test_lines and symbol.name.isupper():
                continue  # a test macro, which parses as a function
            name = re.sub(r"[\s:]", "_", symbol.name)
            head = b"\n".join(lines[symbol.start_line - 1 : symbol.line]).decode(errors="replace")
            marked = self.family.test_mark and re.search(self.family.test_mark, head)
            duty = "test" if marked and symbol.kind in _CALLABLE else ""
            index = facts.define(Defined(name, symbol.kind, symbol.line, symbol.end_line, duty))
            spans.append((symbol.start_line, symbol.end_line, index))
            self.declared[symbol.line, bare(name)] = name
            kind = facts.definitions[index].kind
            if kind in ("class", "type"):
                self.classes.setdefault(name, [])
            else:
                facts.bind(bare(name), kind, name)
        for node, title in tests:
            start, end = node.start_point[0] + 1, node.end_point[0] + 1
            name = self._text(title, 300)[1:-1].strip()
            name = re.sub(r"\s*,\s*", ".", name) if title.type == "parameter_list" else name
            if not name or name in facts.indexes:
                name = f"{name} (line {start})"
            spans.append((start, end, facts.define(Defined(name, "test", start, end, "test"))))
        for start, end, index in sorted(spans, key=lambda span: (span[0], -span[1])):
            self.owners[start : end + 1] = [index] * (end + 1 - start)

    def _imports(self, nodes: list[Node]) -> list[Node]:
        """Bind what the statements import, and return those that hold no other use of a name."""
        whole = []
        for node in {node.start_byte: node for node in nodes}.values():
            text, line = self._text(node), node.start_point[0] + 1
            for pattern, replacement in self.family.import_rewrites:
                text = re.sub(pattern, replacement, text)
            owner = self.owners[line]
            late = self.facts.definitions[owner].kind in _CALLABLE or text.startswith("import(")
            when = "typing" if _TYPES_ONLY.match(text) else "deferred" if late else "import"
            for module, name, alias in read_import(self.family.imports, text):
                if not module:
                    self.facts.bind(alias, "import", f":{name}")
                    continue
                whole.append(node)
                value = step(MODULE + module, name) if name not in ("", STAR) else MODULE + module
                if name == STAR or alias:
                    self.facts.bind(STAR if name == STAR else alias, "import", value)
                if not text.startswith("package"):
                    self.facts.imports.append(Imported(line, when, module, name.strip(STAR)))
                    written = re.search(rf"\b{re.escape(name or module)}\b", text)
                    row = text.count("\n", 0, written.start()) if written else 0
                    self.facts.use(line + row, owner, value, Use.IMPORT)
        return whole

    def _names(
        self, found: dict[str, list[Node]], types: dict[int, Node], imports: list[Node]
    ) -> None:
        # A later capture of one token overrules an earlier one.
        captures = ("name", "call", "field", "local", "label")
        tokens = {node.start_byte: (node, c) for c in captures for node in found.get(c, ())}
        called = {node.start_byte for node in found.get("call", ())}
        regions = [(n.start_byte, n.end_byte, "import") for n in imports]
        regions += (
            (n.start_byte, n.end_byte, c) for c in ("scope", "base") for n in found.get(c, ())
        )
        regions.sort(key=lambda region: (-region[0], region[1]))
        scopes: list[tuple[int, dict[str, str]]] = [(len(self.data) + 1, {})]
        latest = {"import": (0, 0), "base": (0, 0)}
        previous = _Token(0, UNKNOWN)
        for start, (node, capture) in sorted(tokens.items()):
            while scopes[-1][0] <= start:
                scopes.pop()
            while regions and regions[-1][0] <= start:
                first, last, kind = regions.pop()
                if kind != "scope":
                    latest[kind] = first, last
                elif last > start:
                    scopes.append((last, {}))
            word, line = self._text(node, 300), node.start_point[0] + 1
            if start < latest["import"][1] or not word or " " in word:
                continue
            follower = _FOLLOWER.match(self.data, node.end_byte)
            role = "call" if start in called else follower and follower.lastgroup
            written = role and node.type != "type_identifier"  # as in `let x: Type = y`
            use = Use.CALL if role == "call" else Use.WRITE if written else Use.READ
            if name := self.declared.pop((line, bare(word)), None):
                value = DEFINED + name
                self.facts.use(line, self.facts.indexes[name], value, Use.DEFINITION)
            elif capture == "label":
                value = UNKNOWN
            elif capture == "local":
                value = self._local(word, line, types.get(start), scopes)
            else:
                value, refers = self._value(word, line, start, previous, capture, use, scopes)
                if start < latest["base"][1] and self._is_base(latest["base"][0], node):
                    use = Use.INHERITS
                    self.classes.get(self._scope(line), []).append(value)
                if refers:
                    self.facts.use(line, self.owners[line], value, use)
            previous = _Token(node.end_byte, value)

    def _macro(self, macro: Node) -> None:
        # The grammar ends a body at its first comment, so the text is read to its last line.
        head = macro.child_by_field_name("parameters") or macro.child_by_field_name("name")
        if head and (body := _MACRO_BODY.match(self.data, head.end_byte)):
            parameters = set(map(self._text, head.named_children))
            first = head.end_point[0] + 1
            for name in macro_names(body[0].decode(errors="replace"), parameters):
                value = step(UNKNOWN, name.word) if name.is_member else f":{name.word}"
                use = Use.CALL if name.is_called else Use.READ
                self.facts.use(first + name.row, self.owners[first], value, use)

    def _local(
        self, word: str, line: int, hint: Node | None, scopes: list[tuple[int, dict[str, str]]]
    ) -> str:
        if word == "this":
            return self._this(line)
        named = _TYPE_NAME.fullmatch(self._text(hint, 300)) if hint else None
        path = re.split(r"\.|::", named.group(1)) if named else None
        value = f"{self._scope(line)}:{' '.join(path)} {CALLED}" if path else UNKNOWN
        if len(scopes) == 1 and self.family.callable_locals:
            return value  # a prototype's parameter, or a global that the outline has not listed
        if path or word not in scopes[-1][1]:
            scopes[-1][1][word] = value
        return scopes[-1][1][word]

    def _value(
        self,
        word: str,
        line: int,
        start: int,
        previous: _Token,
        capture: str,
        use: Use,
        scopes: list[tuple[int, dict[str, str]]],
    ) -> tuple[str, bool]:
        """A token's value, and whether it refers to a definition rather than a local."""
        gap = self.data[max(previous.end, start - _LOOK_BACK) : start].strip()
        if access := self.accessor.search(gap[-12:]):
            if access.group(1):
                return step(self._this(line), word), True
            return step(previous.value if access.group() == gap else UNKNOWN, word), True
        if capture == "field":
            return step(UNKNOWN, word), True
        if use != Use.CALL or self.family.callable_locals:
            for _, names in reversed(scopes):
                if word in names:
                    return names[word], False
        return f"{self._scope(line)}:{word}", True

    def _is_base(self, list_start: int, node: Node) -> bool:
        """Whether a token in a list of bases ends a base's name, and is no argument of one."""
        before = self.data[list_start : node.start_byte][-_LOOK_BACK:]
        inside = sum(map(before.count, b"<([")) > sum(map(before.count, b">)]"))
        return not inside and not self.data.startswith((b".", b"::"), node.end_byte)

    def _scope(self, line: int) -> str:
        owner = self.facts.definitions[self.owners[line]]
        return "" if owner.kind == "test" else owner.name

    def _this(self, line: int) -> str:
        name = self._scope(line)
        while name and name not in self.classes:
            is_method = name in self.facts.indexes and self._kind(name) == "method"
            name = name.rpartition(".")[0]
            if is_method:
                break
        return f"{name}:{bare(name)} {CALLED}" if name else UNKNOWN

    def _kind(self, name: str) -> str:
        return self.facts.definitions[self.facts.indexes[name]].kind

    def _overrides(self) -> None:
        for name, bases in self.classes.items():
            self.facts.bind(bare(name), "class", name, *bases)
        for index, (name, kind, line, _, _) in enumerate(self.facts.definitions):
            if kind in (*_CALLABLE, "declaration"):
                for base in self.classes.get(name.rpartition(".")[0], ()):
                    self.facts.use(line, index, step(base, bare(name)), Use.OVERRIDES)
            if kind in _CALLABLE and self.family.imports == "include":
                self.facts.use(line, index, IMPLEMENTS + name, Use.IMPLEMENTS)


def _declared_name(node: Node) -> Node:
    """The name inside a C declarator such as `*name[2] = {0}`."""
    while node.type.endswith("declarator") and node.named_child_count:
        node = node.child_by_field_name("declarator") or node.named_children[0]
    return node
