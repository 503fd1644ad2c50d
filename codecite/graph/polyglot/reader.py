"""Reads a file's names through its language's query, and their roles from the text beside them.

Bindings are kept by bare name here. A use's root is `Scope:name`: a name, and where it stands.
Where a language has overloads, the value of a call is followed by its arguments', a line each.
"""

import re
from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from codecite.graph.facts import (
    CALLED,
    DEFINED,
    ELEMENT,
    MODULE,
    STAR,
    SUPER,
    UNKNOWN,
    Facts,
    Imported,
    Use,
    step,
)
from codecite.graph.polyglot.captures import Captures, Match, lines_of, text_of
from codecite.graph.polyglot.definitions import (
    ANY_ARGUMENTS,
    CALLABLE,
    NAMESPACE,
    Definitions,
)
from codecite.graph.polyglot.expressions import instance, operands
from codecite.graph.polyglot.imports import PACKAGE, from_file, holding_type, read_import
from codecite.graph.polyglot.locals import Locals
from codecite.graph.polyglot.macros import macro_names
from codecite.languages.table import LANGUAGES
from codecite.languages.type_rules import type_rules
from codecite.records import Symbol

_LONGEST_IMPORT = 20_000
_LONGEST_NAME = 300
_LOOK_BACK = 200
_FOLLOWER = re.compile(
    rb"(?P<call>\s*(?:(?:::)?<[\w\s,:.*&\[\]<>]{0,80}>|!|\?\.|<<<[^;]{0,200}?>>>)?\()"
    rb"|(?P<write>\s*(?:[-+*/%&|^]?=(?![=>~])|\+\+|--))"
)
_USES = {"call": Use.CALL, "write": Use.WRITE, None: Use.READ}
_MACRO_BODY = re.compile(rb"(?:/\*.{0,2000}?\*/|\\\r?\n|[^\n])*+", re.DOTALL)
_TYPES_ONLY = re.compile(r"(?:import|export)\s+type\s")
# A later capture of one token overrules an earlier one.
_TOKENS = ("name", "call", "field", "local", "generic", "label")


def read_other(language: str, root: Node, data: bytes, symbols: Sequence[Symbol]) -> Facts:
    return _Reader(language, root, data).read(symbols)


class _Reader:
    def __init__(self, language: str, root: Node, data: bytes) -> None:
        self.root, self.data = root, data
        self.family, self.rules = LANGUAGES[language], type_rules(language)
        self.facts = Facts(data)
        self.defined = Definitions(self.family, data, self.facts)
        captures = Captures(language, root)
        self.nodes, self.matches = captures.nodes, captures.matches
        self.declaring, self.locals = captures.declaring, Locals(self.defined, captures)
        self.writer = self.locals.writer
        accessors = "|".join(map(re.escape, self.family.accessors)) or "(?!)"
        self.accessor = re.compile(
            rf"(?:\b(this|[sS]elf|static|super)\s*)?(?<!\.)([?!&]*)(?:{accessors})$".encode()
        )
        self.accessors = {accessor.encode() for accessor in self.family.accessors}
        self.accessor_ends = {accessor[-1] for accessor in self.accessors}
        self.has_paths = "::" in self.family.accessors and self.family.imports != "dotted"
        self.arguments = {node.start_byte: node for node in self.nodes["arguments"]}
        self.with_lambda = {match["arguments"][0].id for match in self.matches["lambda"]}
        """The lists of arguments that one more follows, as in Kotlin."""
        self.literals = {m["field"][0].start_byte: m["literal"][0] for m in self.matches["literal"]}
        """By the first byte of a key, the object that is being written."""
        self.keys = {node.start_byte for node in self.nodes["key"]}
        self.ends: dict[int, str] = {}
        """By last byte, the value of a token, or of a call in the arguments of a Rust macro."""

    def read(self, symbols: Sequence[Symbol]) -> Facts:
        self.defined.read(symbols, self.matches)
        self._names(self._imports(self.nodes["import"]))
        for package in self.nodes["package"]:
            self.facts.bind(PACKAGE, "import", MODULE + self._text(package).replace(".", "/"))
        for macro in self.nodes["macro"]:
            self._macro(macro)
        for node in self.nodes["namespace"]:
            self.facts.bind(f"{self._text(node)}::", NAMESPACE, "")
        self.defined.bind()
        return self.facts

    def _text(self, node: Node) -> str:
        return text_of(node, self.data, _LONGEST_IMPORT)

    def _imports(self, nodes: list[Node]) -> list[Node]:
        """Bind what the statements import, and return those that hold no other use of a name."""
        whole = []
        for node in {node.start_byte: node for node in nodes}.values():
            text, line = self._text(node), node.start_point[0] + 1
            for pattern, replacement in self.family.import_rewrites:
                text = re.sub(pattern, replacement, text)
            owner = self.defined.owners[line]
            late = self.facts.definitions[owner].kind in CALLABLE or text.startswith("import(")
            when = "typing" if _TYPES_ONLY.match(text) else "deferred" if late else "import"
            depth = len(_modules_around(node, self.data)) if "super" in text else 0
            for taken in read_import(self.family.imports, text):
                module, name, alias = taken._replace(module=from_file(taken.module, depth))
                is_own = module == "self" != taken.module and name == alias
                if not module:
                    self.facts.bind(alias, "import", f":{name}")
                    continue
                whole.append(node)
                value = step(MODULE + module, name) if name not in ("", STAR) else MODULE + module
                if (name == STAR or alias) and not is_own:
                    self.facts.bind(STAR if name == STAR else alias, "import", value)
                if not text.startswith("package"):
                    self.facts.imports.append(Imported(line, when, module, name.strip(STAR)))
                    written = re.search(rf"\b{re.escape(name or module)}\b", text)
                    row = text.count("\n", 0, written.start()) if written else 0
                    self.facts.use(line + row, owner, value, Use.IMPORT)
                    if holder := holding_type(self.family.imports, module):
                        self.facts.use(line + row, owner, MODULE + holder, Use.IMPORT)
        return whole

    def _names(self, imports: list[Node]) -> None:
        data, defined = self.data, self.defined
        scopes, waiting = self.locals.scopes, self.locals.waiting
        tokens = {node.start_byte: (node, c) for c in _TOKENS for node in self.nodes[c]}
        called = {node.start_byte for node in self.nodes["call"]}
        regions = [(n.start_byte, n.end_byte, "import") for n in imports]
        regions += ((n.start_byte, n.end_byte, c) for c in ("scope", "base") for n in self.nodes[c])
        regions.sort(key=lambda region: (-region[0], region[1]))
        for match in (*self.matches["implementer"], *self.matches["implemented"]):
            self.locals.later(
                match["implementation"][0].start_byte, partial(self._implementation, match)
            )
        traits = {match["base"][0].start_byte: match for match in self.matches["implementer"]}
        latest = {"import": (0, 0), "base": (0, 0)}
        previous_start, previous_end, line = 0, 0, 1
        for start in sorted(tokens):
            node, capture = tokens[start]
            if waiting and waiting[0][0] <= start:
                self.locals.catch_up(start)
            while scopes[-1][0] <= start:
                scopes.pop()
            while regions and regions[-1][0] <= start:
                first, last, kind = regions.pop()
                if kind != "scope":
                    latest[kind] = first, last
                elif last > start:
                    scopes.append((last, {}))
            line += data.count(b"\n", previous_start, start)
            previous_start, end = start, node.end_byte
            if start < latest["import"][1] or not 0 < end - start <= _LONGEST_NAME:
                continue
            if " " in (word := data[start:end].decode("utf-8", "replace")) or "\n" in word:
                continue
            if (names := defined.declared.get((line, word))) and self._defines(node, line, names):
                value = self._definition(node, word, line, names.pop(0), capture)
            elif capture == "label":
                value = UNKNOWN
            elif capture == "local" and word == "this":
                value = defined.this(line)
            elif capture in ("local", "generic"):
                value = self.locals.declare(node, word, is_generic=capture == "generic")
            else:
                follower = _FOLLOWER.match(data, end)
                role = "call" if start in called else follower.lastgroup if follower else None
                is_type = node.type == "type_identifier"  # as in `let x: Type = y`
                use = _USES[None if is_type and role == "write" else role]
                value, refers = self._value(node, word, line, previous_end, capture, role, is_type)
                owner = defined.owners[line]
                if start < latest["base"][1] and self._is_base(latest["base"][0], node):
                    impl = traits.get(latest["base"][0])
                    use, owner = Use.INHERITS, self._inherit(line, value, impl)
                if role == "call" and follower and follower.end() - 1 in self.arguments:
                    arguments = self.arguments[follower.end() - 1]
                    if arguments.type == "token_tree":
                        self.ends[arguments.end_byte] = step(value, CALLED)
                    elif refers and use == Use.CALL:
                        self.locals.later(
                            arguments.end_byte, partial(self._call, line, value, arguments)
                        )
                        refers = False
                if refers:
                    after_path = self.rules.fields_apart and data.endswith(b"::", 0, start)
                    asked = f"{value}\n{ANY_ARGUMENTS}" if after_path else value
                    self.facts.use(line, owner, asked, use)
            self.ends[end], previous_end = value, end
        self.locals.catch_up(len(data))

    def _defines(self, node: Node, line: int, names: list[str]) -> bool:
        """Not the type in `Order Order { get; }`, where a later token is known to be the name."""
        if node.start_byte in self.declaring or names[0] in self.defined.classes:
            return True
        after = self.data[node.end_byte : node.end_byte + _LOOK_BACK].partition(b"\n")[0]
        again = re.finditer(re.escape(self.data[node.start_byte : node.end_byte]) + rb"\b", after)
        said = (self.declaring.get(node.end_byte + found.start(), {}) for found in again)
        return not any("defined" in parts or "attribute" in parts for parts in said)

    def _definition(self, node: Node, word: str, line: int, name: str, capture: str) -> str:
        index = self.facts.indexes[name]
        self.facts.use(line, index, DEFINED + name, Use.DEFINITION)
        self.locals.give_type(node, name, line)
        parts = self.declaring.get(node.start_byte, {})
        kind = self.facts.definitions[index].kind
        if "getter" in parts:
            self.defined.bound_as[name, line] = "attribute"
        elif "payload" in parts:
            self.defined.bound_as[name, line] = "function"
        elif capture == "field" and self.family.imports == "script" and kind in CALLABLE:
            self.defined.bound_as[name, line] = "method"
            if node.start_byte in self.keys:  # it may be the member that some interface declares
                self.facts.use(line, index, step(UNKNOWN, word), Use.DEFINITION)
        if capture == "local" and kind == "attribute" and not self.family.implicit_this:
            self.locals.declare(node, word)  # a parameter that is a field as well
        return DEFINED + name

    def _value(
        self,
        node: Node,
        word: str,
        line: int,
        after: int,
        capture: str,
        role: str | None,
        is_type: bool,
    ) -> tuple[str, bool]:
        """A token's value, and whether it refers to a definition rather than a local."""
        start = node.start_byte
        spaced = self.data[after if start - after < _LOOK_BACK else start - _LOOK_BACK : start]
        if spaced in self.accessors:
            return step(self.ends.get(after, UNKNOWN), word), True
        gap = spaced.rstrip()
        if gap and gap[-1] in self.accessor_ends and (access := self.accessor.search(gap[-12:])):
            end = start - len(spaced) + len(gap)
            if end == start or not self._is_in_comment(end - 1):
                receiver = self._receiver(node, line, access, gap.lstrip(), after, end)
                return step(receiver, word), True
        if capture == "field":
            return step(self.writer.value(self.literals.get(start)), word), True
        if word == "super" and self.has_paths and _modules_around(node, self.data):
            return f"{MODULE}self", False
        is_type = is_type or (self.has_paths and self.data.startswith(b"::", node.end_byte))
        if local := self.locals.find(word, is_type=is_type, is_called=role == "call"):
            return local, False
        if word in self.rules.self_type:
            return self.defined.this(line), False
        return self.defined.root(word, line), True

    def _is_in_comment(self, position: int) -> bool:
        node = self.root.descendant_for_byte_range(position, position + 1)
        return node is not None and "comment" in node.type

    def _receiver(
        self, node: Node, line: int, access: re.Match[bytes], gap: bytes, after: int, end: int
    ) -> str:
        """What a member belongs to. The token before it ends at `after`, the accessor at `end`."""
        is_whole, has_rules = access[0] == gap, bool(self.rules.nodes)
        if is_whole and not access[1] and not (access[2] and has_rules):
            return self.ends.get(after, UNKNOWN)
        if access[1] and (is_whole or not gap.endswith(b"." + access[0])):
            this = self.defined.this(line)
            return step(this, SUPER) if access[1] == b"super" else this
        if gap.endswith(b"crate::"):  # in a macro, where it is no name
            return f"{MODULE}crate"
        if (value := self.writer.receiver(node)) != UNKNOWN:
            return value
        if gap.endswith((b").", b")?.")) and (value := self.ends.get(end - len(access[0]), "")):
            return step(value, ELEMENT) if access[2] else value
        return UNKNOWN

    def _call(self, line: int, callee: str, arguments: Node) -> None:
        values = [self.writer.value(node) for node in operands(arguments)]
        values += [UNKNOWN] * (arguments.id in self.with_lambda)
        given = "\n".join(UNKNOWN if value[0] == UNKNOWN else value for value in values)
        self.facts.use(line, self.defined.owners[line], f"{callee}\n{given}", Use.CALL)

    def _inherit(self, line: int, base: str, impl: Match | None) -> int:
        """Records a base, and returns the definition that has it."""
        defined, owner = self.defined, self.defined.owners[line]
        if impl is None:
            # A class may be on one line with its first method. A type with no name has no owner.
            heir = self.facts.indexes.get(defined.enclosing_class(line), owner)
            if heir != owner and self.facts.definitions[heir].line != line:
                return owner
            defined.classes.get(self.facts.definitions[heir].name, []).append(base)
            return heir
        value = self.writer.value(impl["implementer"][0])
        outer = self.root.descendant_for_byte_range(*impl["implementation"][0].byte_range)
        word, modules = value.rpartition(":")[2], _modules_around(outer, self.data)
        for name in (f"{defined.scope(line)}.{word}", ".".join([*modules, word]), word):
            if name in defined.classes:
                defined.classes[name].append(base)
                return self.facts.indexes[name]
        self.facts.use(line, owner, value, Use.EXTENDS)
        return owner

    def _implementation(self, match: Match) -> None:
        body = match["implementation"][0]
        base = self.writer.value((match.get("implemented") or match["base"])[0])
        self.defined.implemented |= dict.fromkeys(lines_of(body), instance(base))

    def _macro(self, macro: Node) -> None:
        # The grammar ends a body at its first comment, so the text is read to its last line.
        head = macro.child_by_field_name("parameters") or macro.child_by_field_name("name")
        if head and (body := _MACRO_BODY.match(self.data, head.end_byte)):
            parameters = set(map(self._text, head.named_children))
            first = head.end_point[0] + 1
            for name in macro_names(body[0].decode(errors="replace"), parameters):
                value = step(UNKNOWN, name.word) if name.is_member else f":{name.word}"
                use = Use.CALL if name.is_called else Use.READ
                self.facts.use(first + name.row, self.defined.owners[first], value, use)

    def _is_base(self, list_start: int, node: Node) -> bool:
        """Whether a token in a list of bases ends a base's name, and is no argument of one."""
        before = self.data[list_start : node.start_byte][-_LOOK_BACK:]
        inside = sum(map(before.count, b"<([")) > sum(map(before.count, b">)]"))
        is_lifetime = before.endswith(b"'")
        return not (inside or is_lifetime or self.data.startswith((b".", b"::"), node.end_byte))


def _modules_around(node: Node | None, data: bytes) -> list[str]:
    """The inline Rust modules that hold a node, the outermost first."""
    names: list[str] = []
    while node := node and node.parent:
        if node.type == "mod_item" and (name := node.child_by_field_name("name")):
            names.insert(0, data[name.start_byte : name.end_byte].decode(errors="replace"))
    return names
