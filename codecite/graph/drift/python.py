"""The drift checks on one Python file."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property

from tree_sitter import Node

from codecite.graph.drift.docstrings import DocumentedName, entries
from codecite.graph.drift.records import Kind, Mismatch, Scan, TupleReturn, Unpacking
from codecite.graph.drift.shapes import Shape, allowed, outcomes, parts_of, shape_of, text_of
from codecite.languages.syntax import parse

_NESTING = frozenset(
    """block if_statement elif_clause else_clause for_statement while_statement try_statement
    except_clause finally_clause with_statement match_statement case_clause
    decorated_definition""".split()  # noqa: SIM905
)
_DEFINITIONS = ("function_definition", "class_definition")
_CLASS = re.compile(r"(?m)^class (\w+)(?:\((?:object|nn\.Module)?\))?:")
_EXCUSED = re.compile(r"#\s*(?:type|pyright|ty): ?ignore|#\s*noqa")
_NEVER_RETURNS = re.compile(r"(?i)exit|fail|abort|raise|throw|error|skip|never|unreach|implemented")
_LITERAL = r"True|False|-?\d+(?:\.\d+)?(?:e-?\d+)?"
_DEFAULT = re.compile(
    rf"(?i:\bdefault(?:s to| value is| is|:)?) [`'\"]*({_LITERAL})[`'\"]*(?:\.?$|\.\s|\))"
)
_DOCUMENTED = re.compile(r"[:@](?:param|arg)|Args|Arguments|Param|Attributes")


def scan_python(text: str) -> Scan:
    scan = Scan([], [], [])
    tree = parse("python", text.encode())
    if tree is None:
        return scan
    # A class with bases may be a protocol, a tuple or a dictionary.
    classes = frozenset(_CLASS.findall(text))
    pending = [_Scope(tree.root_node, "", text, classes)]
    while pending:
        scope = pending.pop()
        for node in scope.statements:
            if node.type in _DEFINITIONS and (name := node.child_by_field_name("name")):
                qualified = f"{scope.name}.{text_of(name)}".lstrip(".")
                pending.append(_Scope(node, qualified, text, classes))
        if scope.node.has_error:
            continue
        scan.unpackings.extend(scope.unpackings())
        if scope.node.type in _DEFINITIONS:
            scan.mismatches.extend(scope.against_docstring())
        if scope.node.type == "function_definition":
            scan.mismatches.extend(scope.against_parameters())
            for found in scope.against_returns():
                if isinstance(found, TupleReturn):
                    scan.tuple_returns.append(found)
                else:
                    scan.mismatches.append(found)
    return scan


class _Scope:
    """A module, class or function, without the definitions inside it."""

    def __init__(self, node: Node, name: str, file: str, classes: frozenset[str]) -> None:
        self.node = node
        self.name = name
        self._file = file
        self._classes = classes
        self._body = node.child_by_field_name("body") or node
        self.statements: list[Node] = []
        pending = self._body.named_children[::-1]
        while pending:
            statement = pending.pop()
            if statement.type in _NESTING:
                pending += statement.named_children[::-1]
            else:
                self.statements.append(statement)

    def against_returns(self) -> Iterator[Mismatch | TupleReturn]:
        annotation = self.node.child_by_field_name("return_type")
        shapes = annotation and allowed(text_of(annotation), self._classes)
        if not annotation or not shapes or re.search(r"\byield\b", self._code):
            return
        header = (self.node.text or b"")[: self._body.start_byte - self.node.start_byte]
        if _EXCUSED.search(header.decode(errors="replace")):
            return
        says = f"Annotated to return `{_flat(annotation)}`"
        returns = [node for node in self.statements if node.type == "return_statement"]
        if not returns and Shape("None") not in shapes and self._runs_to_its_end():
            message = f"{says}, but has no return statement."
            yield self._mismatch("return_annotation", message, [self.node.end_point.row + 1])
        wrong: dict[int, str] = {}
        opaque = False
        for statement in returns:
            line = self._code_line(statement)
            values: list[Node | None] = [o for part in parts_of(statement) for o in outcomes(part)]
            for value in values or [None]:
                shape = shape_of(value) if value else Shape("None")
                opaque |= shape is None
                if _EXCUSED.search(line):
                    continue
                if shape and not any(option.admits(shape) for option in shapes):
                    wrong.setdefault(_line(statement), str(shape))
                elif value and shapes == [Shape("None")] and _is_something(value):
                    wrong.setdefault(_line(statement), f"`{_flat(value)}`")
                elif value and shapes == [Shape("tuple", 1)] and _has_any_length(value):
                    wrong.setdefault(_line(statement), "a tuple of any length")
        sizes = [shape.size for shape in shapes if shape.kind != "None"]
        if wrong:
            message = f"{says}, but returns {' or '.join(dict.fromkeys(wrong.values()))}."
            yield self._mismatch("return_annotation", message, list(wrong))
        elif opaque and len(sizes) == 1 and sizes[0] and not self._may_be_wrapped():
            yield TupleReturn(_line(self.node), self.name, sizes[0])

    def against_parameters(self) -> Iterator[Mismatch]:
        for left, right in self._assignments:
            name, taken = text_of(right), shape_of(left)
            parameter = self._parameters.get(name) if right.type == "identifier" else None
            annotation = parameter and parameter.child_by_field_name("type")
            if not (parameter and annotation and taken and taken.size) or self._bindings(name):
                continue
            shapes = allowed(text_of(annotation), self._classes) or []
            sizes = [shape.size for shape in shapes if shape.kind != "None"]
            tested = re.search(rf"\blen\({name}\)", self._code)
            if sizes and all(sizes) and taken.size not in sizes and not tested:
                message = (
                    f"`{name}` is annotated as a tuple of {sizes[0]}, but {taken.size} values are "
                    "unpacked from it."
                )
                yield self._mismatch("parameter_annotation", message, [_line(left)], parameter)

    def against_docstring(self) -> Iterator[Mismatch]:
        docstring = self._docstring
        if not docstring or not _DOCUMENTED.search(text := text_of(docstring)):
            return
        is_class = self.node.type == "class_definition"
        for entry in entries(text.lstrip("rRuU").strip("\"'")):
            line = _line(docstring) + entry.row
            if found := self._of_class(entry) if is_class else self._of_function(entry):
                kind, message, node = found
                yield Mismatch(line, self.name, kind, message, [_line(node)])

    def unpackings(self) -> Iterator[Unpacking]:
        """What this code takes from the results of calls."""
        for left, right in self._assignments:
            callee = right.child_by_field_name("function") if right.type == "call" else None
            callee = callee and (callee.child_by_field_name("attribute") or callee)
            if not callee or callee.type != "identifier":
                continue
            name, call_line, taken = text_of(callee), _line(callee), shape_of(left)
            if taken and taken.size:
                yield Unpacking(name, call_line, _line(left), taken.size, True)
            elif left.type == "identifier" and (highest := self._indexes.get(text_of(left))):
                is_result = self._bindings(text_of(left)) == 1
                if is_result and text_of(left) not in self._parameters:
                    yield Unpacking(name, call_line, highest[1], highest[0] + 1, False)

    def _of_function(self, entry: DocumentedName) -> tuple[Kind, str, Node] | None:
        parameters = self._parameters
        if entry.is_attribute:
            return None
        if parameter := parameters.get(entry.name):
            value, said = parameter.child_by_field_name("value"), _DEFAULT.findall(entry.text)
            actual = text_of(value) if value else ""
            # A value that the body replaces stands for "not given".
            if len(said) != 1 or not re.fullmatch(_LITERAL, actual) or self._bindings(entry.name):
                return None
            if _number(said[0]) == _number(actual):
                return None
            message = (
                f"Says that `{entry.name}` defaults to {said[0]}, but it defaults to {actual}."
            )
            return "docstring_default", message, parameter
        gathers = any(name.startswith("*") or name == "kwargs" for name in parameters)
        if gathers or self._may_be_wrapped(entry.name):
            return None
        names = [name for name in parameters if name not in ("self", "cls")]
        if entry.name.strip("_") in (name.strip("_") for name in names):
            return None
        if any(entry.text.startswith(f":param {name} ") for name in names):  # the type comes last
            return None
        # A factory's docstring may describe the function that it returns.
        inner = (node.child_by_field_name("parameters") for node in self.statements)
        if any(entry.name in re.findall(r"\w+", text_of(listed)) for listed in inner if listed):
            return None
        near = get_close_matches(entry.name, names, 1, 0.6)
        hint = f" The nearest is `{near[0]}`." if near else ""
        message = f"Documents `{entry.name}`, which is not a parameter.{hint}"
        return "docstring_parameter", message, self.node

    def _of_class(self, entry: DocumentedName) -> tuple[Kind, str, Node] | None:
        """Only a class that inherits nothing shows all that it has."""
        bases = self.node.child_by_field_name("superclasses")
        dynamic = re.search(r"setattr|__getattr__|__dict__|__new__|[(,]\s*\*\*?\w", self._code)
        if dynamic or re.search(rf"(?i)(?<![^\W_]){entry.name}\b", self._code):
            return None
        has_bases = bases is not None and text_of(bases) not in ("()", "(object)")
        if entry.is_attribute:
            if has_bases or f".{entry.name}" in self._file:
                return None
            return (
                "docstring_attribute",
                f"Documents `{entry.name}`, which is never set.",
                self.node,
            )
        if (has_bases and "def __init__(" not in self._code) or self._may_be_wrapped(entry.name):
            return None
        message = f"Documents `{entry.name}`, which the constructor does not take."
        return "docstring_parameter", message, self.node

    def _may_be_wrapped(self, parameter: str | None = None) -> bool:
        """Whether a decorator may change the result, or add `parameter`."""
        parent = self.node.parent
        siblings = parent.named_children if parent and parent.type == "decorated_definition" else []
        decorators = [text_of(node) for node in siblings if node.type == "decorator"]
        if parameter:
            return any(parameter in d.replace("-", "_") or "fixture" in d for d in decorators)
        return not all(re.search("staticmethod|classmethod|cache|no_grad", d) for d in decorators)

    def _runs_to_its_end(self) -> bool:
        """Whether the body does some work and then ends, unlike a stub or a refusal."""
        if not any(_assignment(node) for node in self.statements) or self._may_be_wrapped():
            return False
        return not re.search(
            r"\b(?:raise|assert|while)\b", self._code
        ) and not _NEVER_RETURNS.search(text_of(self.statements[-1]).partition("(")[0])

    def _bindings(self, name: str) -> int:
        """How often the body gives `name` a value. It may count too many."""
        targets = rf"(?m)^[^=\n#]*?(?<![\w.\[]){name}\b(?![.\[(])[^=\n(]*(?<![=!<>])=(?!=)"
        others = rf"\b(?:for|as)\b[\w, ()]*\b{name}\b(?:(?=[\w, ()]*\bin\b)|:)"
        lines = [line for line in self._code.split("\n") if name in line]
        return sum(
            len(line) > 400 or bool(re.search(f"{targets}|{others}", line)) for line in lines
        )

    def _mismatch(
        self, kind: Kind, message: str, evidence: list[int], claim: Node | None = None
    ) -> Mismatch:
        return Mismatch(_line(claim or self.node), self.name, kind, message, evidence)

    def _code_line(self, statement: Node) -> str:
        """A statement with the comment that follows it."""
        after = statement.next_sibling
        return text_of(statement) + (text_of(after) if after and after.type == "comment" else "")

    @cached_property
    def _docstring(self) -> Node | None:
        first = next(iter(parts_of(self._body)), None)
        parts = parts_of(first) if first and first.type == "expression_statement" else []
        return parts[0] if len(parts) == 1 and parts[0].type == "string" else None

    @cached_property
    def _code(self) -> str:
        """The body after the docstring."""
        skipped = self._docstring.end_byte - self._body.start_byte if self._docstring else 0
        return (self._body.text or b"")[skipped:].decode(errors="replace")

    @cached_property
    def _parameters(self) -> dict[str, Node]:
        listed = self.node.child_by_field_name("parameters")
        found = ((re.match(r"\*{0,2}\w+", text_of(p)), p) for p in parts_of(listed or self._body))
        return {name[0]: node for name, node in found if name} if listed else {}

    @cached_property
    def _assignments(self) -> list[tuple[Node, Node]]:
        return [pair for node in self.statements if (pair := _assignment(node))]

    @cached_property
    def _indexes(self) -> dict[str, tuple[int, int]]:
        """For each name, the highest constant index that is read from it, and on which line."""
        highest: dict[str, tuple[int, int]] = {}
        first = self._body.end_point.row + 1 - self._code.count("\n")
        for line, text in enumerate(self._code.split("\n") if "]" in self._code else (), first):
            for name, index in re.findall(r"(?<![\w.])(\w+)\[([1-9])\]", text.partition("#")[0]):
                if int(index) > highest.get(name, (0, 0))[0]:
                    highest[name] = int(index), line
        return highest


def _assignment(statement: Node) -> tuple[Node, Node] | None:
    node = statement.child(0) if statement.type == "expression_statement" else None
    if not node or node.type != "assignment":
        return None
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    return (left, right) if left and right else None


def _is_something(value: Node) -> bool:
    """Whether an expression of an unknown type is surely not None. A call may well be."""
    return (
        value.type in ("binary_operator", "comparison_operator", "lambda") or value.text == b"self"
    )


def _has_any_length(value: Node) -> bool:
    return bool(re.match(r"tuple\([^\n]*\bfor\b", _flat(value, 400)))


def _number(literal: str) -> float:
    return float({"True": "1", "False": "0"}.get(literal, literal))


def _flat(node: Node, most: int = 100) -> str:
    text = re.sub(r"(?<=\[) |,? (?=\])", "", " ".join(text_of(node)[:2000].split()))
    return text.replace("`", "'")[:most] + "…" * (len(text) > most)


def _line(node: Node) -> int:
    return node.start_point.row + 1
