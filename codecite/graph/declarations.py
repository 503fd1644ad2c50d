"""Finds in a syntax tree the declarations that the graph does not store: locals and fields.

Grammars name their nodes much alike, so one set of rules on those names serves every language.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codecite.languages.table import LANGUAGES

_FUNCTION = re.compile(
    r"(?:\w+_)?(?:function|method|constructor)(?:_(?:definition|declaration|item|expression))?"
    r"|lambda(?:_expression|_literal)?|func_literal|closure_expression"
)
_BLOCK = re.compile(
    r"(?:\w+_)?block|compound_statement|(?:\w+_)?(?:for|foreach|if|while)_(?:\w+_)?"
    r"(?:statement|expression|loop)|catch_clause|match_arm|\w+_case|\w*switch_statement"
)
_COMPREHENSION = re.compile(r"\w+_comprehension|generator_expression")
_VARIABLE = re.compile(r"(?:simple_)?identifier|shorthand_\w+_identifier\w*|variable_name")
# What stands between a declared name and its declaration, as in `*p`, `(a, b)` or `Some(x)`.
_WRAPPER = re.compile(
    r"(?!as_|match_)\w*pattern(?:_list)?|expression_list|left_assignment_list"
    r"|(?:pointer|array|reference|parenthesized)_declarator"
)
_DECLARATION = re.compile(
    r"\w*(?:declarator|declaration|_spec)|let_condition|(?:range|for_in|catch)_clause"
    r"|\w*for\w*_(?:statement|expression|loop)|arrow_function|lambda_expression|resource"
    r"|type_switch_statement|instanceof_expression"
)
_ASSIGNMENT = re.compile(r"assignment(?:_expression)?|named_expression|variable_assignment")
_FIELD = re.compile(
    r"(?:\w+_)?(?:field|property)_(?:declaration|definition|signature)|enum_(?:constant|variant)"
    r"|enumerator|method_(?:elem|signature)"
)
_IMPORT = re.compile(r"\w*import\w*|use_declaration")
_DECLARED_FIELDS = ("name", "left", "pattern", "declarator", "parameter", "parameters", "alias")
_USED_FIELDS = ("type", "value", "right", "key", "size", "default_value")
_MEMBER_FIELDS = ("attribute", "field", "property", "method")


def local_variable(node: Node, language: str) -> list[Node]:
    """The declaration of the variable at `node`, then its other uses. Empty if it is no local."""
    if node.parent and node.parent.type == "variable_name":  # PHP's `$` and the name.
        node = node.parent
    functions = [above for above in _ancestors(node) if _FUNCTION.fullmatch(above.type)]
    if not functions or not _is_variable(node):
        return []
    namesakes = list(filter(_is_variable, _spelled(functions[-1], node.text or b"")))
    function_scoped = LANGUAGES[language].assignment_declares
    outer = {
        _scope(one, function_scoped)
        for one in namesakes
        if one.parent and one.parent.type in ("global_statement", "nonlocal_statement")
    }
    declared: dict[Node, list[Node]] = {}
    for one in namesakes:
        if _declares(one, function_scoped) and (scope := _scope(one, function_scoped)) not in outer:
            declared.setdefault(scope, []).append(one)

    def declaration_of(use: Node) -> Node | None:
        for scope in _ancestors(use):
            candidates = declared.get(scope, [])
            if candidates and function_scoped:
                return candidates[0]
            if earlier := [one for one in candidates if _is_in_effect(one, use)]:
                return earlier[-1]
        return None

    declaration = declaration_of(node)
    if declaration is None:
        return []
    uses = (one for one in namesakes if one != declaration and declaration_of(one) == declaration)
    return [declaration, *uses]


def field_declarations(root: Node, name: str) -> Iterator[Node]:
    """Where a struct, class, interface or enum declares a member of this name."""
    for node in _spelled(root, name.encode()):
        around = (above for above in _ancestors(node) if not above.type.endswith("declarator"))
        declared = _field(node) in ("name", "declarator", "property")
        if declared and _FIELD.fullmatch(next(around, node).type):
            yield node


def is_imported(root: Node, name: str) -> bool:
    first = next(_spelled(root, name.encode()), None)
    return bool(first and any(_IMPORT.fullmatch(above.type) for above in _ancestors(first)))


def callee_of_keyword(node: Node) -> Node | None:
    """For `name` in `a.f(name=1)`, the node of `f`."""
    if not (node.parent and node.parent.type == "keyword_argument" and _field(node) == "name"):
        return None
    call = node.parent.parent and node.parent.parent.parent
    callee = call and call.child_by_field_name("function")
    callee = callee and (callee.child_by_field_name("attribute") or callee)
    return callee if callee and callee.type == "identifier" else None


def _is_variable(node: Node) -> bool:
    """False for the name in `a.name`, `a::name` and `f(name=1)`, and for a function's own name."""
    if not (_VARIABLE.fullmatch(node.type) and node.parent):
        return False
    field, parent = _field(node), node.parent.type
    if node.prev_sibling and node.prev_sibling.type in (".", "?.", "::", "->"):
        return "lambda" in parent  # Java's `x -> x`.
    names_another = parent in ("keyword_argument", "method_invocation", "scoped_identifier")
    return field not in _MEMBER_FIELDS and not (
        (field == "name" and (names_another or _FUNCTION.fullmatch(parent)))
        or parent == "function_declarator"
    )


def _declares(name: Node, function_scoped: bool) -> bool:
    node = name
    while node.parent and _WRAPPER.fullmatch(node.parent.type):
        if _field(node) in _USED_FIELDS and node.parent.type != "pair_pattern":
            return False
        node = node.parent
    parent, field = node.parent.type if node.parent else "", _field(node)
    if "parameter" in parent or parent in ("as_pattern_target", "variable_declaration"):
        return field not in _USED_FIELDS
    if parent == "match_pattern":  # A capital starts the name of a variant, such as `None`.
        return field is None and not (name.text or b"")[:1].isupper()
    declaring = _DECLARATION.fullmatch(parent) or (
        function_scoped and _ASSIGNMENT.fullmatch(parent)
    )
    return bool(declaring) and field in _DECLARED_FIELDS


def _is_in_effect(declaration: Node, use: Node) -> bool:
    """After `x := f(x)` a new `x` is in effect, but not yet in `f(x)`."""
    if use.start_byte <= declaration.start_byte:
        return use == declaration
    statement = next((a for a in _ancestors(declaration) if not _WRAPPER.fullmatch(a.type)), use)
    value = statement.child_by_field_name("value") or statement.child_by_field_name("right")
    return not value or value not in (use, *_ancestors(use)) or "function" in value.type


def _scope(node: Node, function_scoped: bool) -> Node:
    inner = _COMPREHENSION if function_scoped else _BLOCK
    return next(
        a for a in _ancestors(node) if _FUNCTION.fullmatch(a.type) or inner.fullmatch(a.type)
    )


def _field(node: Node) -> str | None:
    return (
        node.parent.field_name_for_child(node.parent.children.index(node)) if node.parent else None
    )


def _ancestors(node: Node) -> Iterator[Node]:
    above = node.parent
    while above:
        yield above
        above = above.parent


def _spelled(root: Node, name: bytes) -> Iterator[Node]:
    """The nodes whose whole text is `name`, in source order."""
    for found in re.finditer(re.escape(name), root.text or b""):
        ends = root.start_byte + found.start(), root.start_byte + found.end()
        node = root.named_descendant_for_byte_range(*ends)
        if node and node.byte_range == ends:
            yield node
