"""The inside of one function, from its syntax tree: parameters, steps, exits and handlers.

The grammars name these nodes almost alike, so one table serves every language.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codecite.languages.embedded import code_of
from codecite.languages.syntax import parse
from codecite.records import Symbol
from codecite.store.snapshot import Snapshot

_KINDS = {
    "branch": r"(?:if|unless)(?:_statement|_expression|_modifier)?|elif_clause|elsif",
    "loop": r"(?:(?:enhanced_)?for(?:_in|each)?|while|loop|do)_(?:statement|expression)"
    r"|for_range_loop|for|while",
    "choice": r"(?:match|when|select|(?:\w+_)?switch)_(?:statement|expression)|case",
    "scope": r"(?:try|with|using|try_with_resources)_(?:statement|expression)|begin",
    "clause": r"else|else_clause|finally_clause|ensure",
    "handler": r"except_clause|except_group_clause|catch_clause|catch_block|rescue",
    "raise": r"(?:raise|throw)_(?:statement|expression)",
    "return": r"return(?:_statement|_expression)?|yield(?:_expression)?",
    "skip": r"(?:continue|break)_(?:statement|expression)",
    "assert": r"assert_statement",
    "block": r"(?:\w+_)?block|compound_statement|statement_list|(?:body_)?statements?|then"
    r"|function_body",
    "function": r"function_(?:definition|declaration|expression|item)|arrow_function|lambda"
    r"|func_literal|(?:lambda|closure)_expression|class_(?:definition|declaration)",
    "comment": r"(?:\w+_)?comment",
}
_KIND = re.compile("|".join(f"(?P<k{kind}>{pattern})" for kind, pattern in _KINDS.items()))
# Where errors are values or macros, the syntax has no node for raising one.
_FAILS = re.compile(
    r"(?:panic!?|bail!|raise)[ (]|return\b.{0,80}?\b(?:Err\(|errors\.New\(|fmt\.Errorf\(|err$)"
)
_CHECKS_ERROR = re.compile(r"\berr\w* != nil")
COMPOUND = ("branch", "loop", "choice", "scope", "clause", "handler")


def text_of(node: Node) -> str:
    return (node.text or b"")[:2000].decode(errors="replace")


def lines_of(node: Node) -> tuple[int, int]:
    row, column = node.end_point
    return node.start_point[0] + 1, max(row + (column > 0), node.start_point[0] + 1)


def kind_of(node: Node) -> str:
    """One of `_KINDS`, or else empty."""
    found = _KIND.fullmatch(node.type) if node.is_named else None
    kind = (found.lastgroup or "")[1:] if found else ""
    may_fail = kind == "return" or node.type == "expression_statement"
    return "raise" if may_fail and _FAILS.match(text_of(node)) else kind


def checks_error(node: Node) -> bool:
    return kind_of(node) == "branch" and bool(_CHECKS_ERROR.search(header(node)))


def block_of(node: Node) -> Node | None:
    named = node.child_by_field_name("consequence") or node.child_by_field_name("body")
    return named or next((n for n in node.named_children if kind_of(n) == "block"), None)


def header(node: Node) -> str:
    """A compound statement up to its block, without comments."""
    block = block_of(node)
    data = (node.text or b"")[: block.start_byte - node.start_byte if block else None]
    text = data[:2000].decode(errors="replace")
    return re.sub(r"(?:^|\s)(?:#|//) .*", "", text if block else text.split("\n")[0]).rstrip(
        ":{ \n"
    )


def statements(block: Node | None) -> list[Node]:
    """With the comments between them, and without a docstring."""
    if block is None or kind_of(block) != "block":
        return [block] if block else []
    found = []
    for node in block.named_children:
        if node.type == "statement_list":
            found += node.named_children
        elif node.type != "expression_statement" or not node.named_children:
            found.append(node)
        elif (inner := node.named_children[0]).type != "string":
            found.append(inner if kind_of(inner) else node)
    return found


def clauses(node: Node) -> list[Node]:
    """The `elif`, `else`, `except` and `finally` parts of a statement."""
    block = block_of(node)
    after = [n for n in node.named_children if block and n.start_byte >= block.end_byte]
    return [n for n in after if kind_of(n) in (*COMPOUND, "block")]


def guard_of(node: Node) -> Node | None:
    """The branch or handler whose own block holds a statement."""
    holder = node.parent
    while holder and (kind_of(holder) == "block" or holder.type == "expression_statement"):
        node, holder = holder, holder.parent
    guards = holder and kind_of(holder) in ("branch", "handler") and block_of(holder) == node
    return holder if guards else None


def descend(node: Node) -> Iterator[Node]:
    """The nodes under `node` in order, without those of nested functions."""
    stack = [node]
    while stack:
        yield (current := stack.pop())
        if kind_of(current) != "function":
            stack += reversed(current.named_children)


class FunctionSyntax:
    def __init__(self, node: Node, body: Node) -> None:
        self._node = node
        self.body = body

    @classmethod
    def of(cls, snapshot: Snapshot, symbol: Symbol) -> "FunctionSyntax | None":
        """A function's syntax, or None if it has no body or its file does not parse in time."""
        language = snapshot.file(symbol.path).language
        tree = parse(language, code_of(language, snapshot.text(symbol.path).encode()))
        row = symbol.line - 1
        stack = [tree.root_node] if tree else []
        while stack:
            node = stack.pop()
            body = block_of(node) if node.parent else None
            own = body and symbol.start_line - 1 <= node.start_point[0] <= row + 1
            if body and own and kind_of(node) not in (*COMPOUND, "block") and _parameters(node):
                return cls(node, body)
            near = (n for n in node.named_children if n.start_point[0] <= row + 1)
            stack += reversed([n for n in near if n.end_point[0] >= row])
        return None

    def parameters(self) -> list[Node]:
        holder = _parameters(self._node)
        found = (holder.named_children or [holder]) if holder else []
        skipped = ("self", "cls", "&self", "&mut self", "*", "/", "()", "void")
        return [n for n in found if kind_of(n) != "comment" and text_of(n) not in skipped]

    def result(self) -> str:
        fields = (self._node.child_by_field_name(f) for f in ("return_type", "result", "type"))
        return next((text_of(node).lstrip(": ") for node in fields if node), "")

    def find(self, kind: str) -> list[Node]:
        found = [node for node in descend(self.body) if kind_of(node) == kind]
        return [node for node in found if not (node.parent and node.parent in found)]


def _parameters(node: Node) -> Node | None:
    holder: Node | None = node
    while holder:
        if found := holder.child_by_field_name("parameters") or holder.child_by_field_name(
            "parameter"
        ):
            return found
        holder = holder.child_by_field_name("declarator")
    return next((n for n in node.named_children if n.type == "function_value_parameters"), None)
