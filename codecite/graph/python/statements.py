"""Reads Python statements: which names they import or assign, and in which scope.

A local variable has the value that was last assigned to it. After an `if` or another branch, it
keeps a value only if all the branches agree on it.
"""

import re

from tree_sitter import Node

from codecite.graph.facts import (
    CALLED,
    DEFINED,
    ELEMENT,
    ENTERED,
    EXPORTS,
    MODULE,
    NOTHING,
    STAR,
    UNKNOWN,
    Defined,
    Imported,
    Use,
    agreed,
    qualify,
    step,
)
from codecite.graph.python.expressions import Expressions

_MOST_VALUES = 16  # that are kept for one variable
_TYPE_CHECKING = re.compile(r"\(?(\w+\.)?TYPE_CHECKING\)?")
_MAIN = re.compile(r"""__name__\s*==\s*["']__main__["']""")
_QUOTED_NAME = re.compile(r"""["'](\w+)["']""")


class Statements(Expressions):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.when = "import"
        self.readers |= {
            "assignment": self._assignment,
            "augmented_assignment": self._augmented,
            "named_expression": self._walrus,
            "block": self._branch,
            "if_statement": self._if,
            "for_statement": self._for,
            "with_statement": self._with,
            "as_pattern": self._as,
            "case_pattern": self._pattern,
            "return_statement": self._return,
            "delete_statement": self._delete,
            "global_statement": self._global,
            "nonlocal_statement": lambda _: NOTHING,
            "future_import_statement": lambda _: NOTHING,
            "import_statement": self._import,
            "import_from_statement": self._import_from,
            "type_alias_statement": self._type_alias,
        }

    def _block(self, node: Node | None) -> None:
        scope, owner, when, shadows = self.scope, self.owner, self.when, self.shadows
        for statement in node.named_children if node else ():
            try:
                self.read(statement)
            except (RecursionError, IndexError, ValueError):  # too deep, or cut by a syntax error
                self.scope, self.owner, self.when, self.shadows = scope, owner, when, shadows
                self.flat(statement)

    def _branch(self, node: Node) -> str:
        values = self.scope.values
        before = dict(values) if self.scope.kind == "function" else {}
        self._block(node)
        for name, old in before.items():
            if values[name] is not old:
                values[name] = agreed((old, values[name]))
        return NOTHING

    def _if(self, node: Node) -> str:
        condition = self.text(node.child_by_field_name("condition"))
        when = self.when
        for part in node.named_children:
            if part.type == "block" and _TYPE_CHECKING.fullmatch(condition):
                self.when = "typing"
            elif part.type == "block" and when == "import" and _MAIN.fullmatch(condition):
                self.when = "deferred"
            self.read(part)
            self.when = when
        return NOTHING

    def _for(self, node: Node) -> str:
        target, source, *rest = node.named_children
        self._assign(target, step(self.read(source), ELEMENT))
        for part in rest:
            self.read(part)
        return NOTHING

    def _with(self, node: Node) -> str:
        self.read(node.named_children[0])
        self._block(node.child_by_field_name("body"))
        return NOTHING

    def _as(self, node: Node) -> str:
        source, *_, target = node.named_children
        caught = node.parent is not None and node.parent.type == "except_clause"
        value = step(self.read(source), CALLED if caught else ENTERED)
        self._assign(target.named_children[0] if target.named_child_count else target, value)
        return NOTHING

    def _pattern(self, node: Node) -> str:
        parts = node.named_children
        if node.type == "class_pattern":
            self.dotted(node, self.text(parts.pop(0)), Use.READ)
        elif node.type == "keyword_pattern":
            self.note(node, step(UNKNOWN, self.text(parts.pop(0))), Use.READ)
        elif node.type == "dotted_name" and len(parts) > 1:
            return self.dotted(node, ".".join(map(self.text, parts)), Use.READ)
        elif node.type == "identifier":
            self._assign(node, UNKNOWN)
        for part in parts:
            self._pattern(part)
        return UNKNOWN

    def _return(self, node: Node) -> str:
        self.scope.returns += map(self.read, node.named_children)
        return NOTHING

    def _delete(self, node: Node) -> str:
        target = node.named_children[0]
        for part in target.named_children if target.type == "expression_list" else [target]:
            self.used(part, Use.WRITE)
        return NOTHING

    def _global(self, node: Node) -> str:
        self.scope.outer.update(map(self.text, node.named_children))
        return NOTHING

    def _walrus(self, node: Node) -> str:
        value = self.read(node.child_by_field_name("value"))
        self._assign(node.named_children[0], value)
        return value

    def _augmented(self, node: Node) -> str:
        target, *_, source = node.named_children
        self.read(source)
        self.used(target, Use.WRITE)
        self._export(target, source)
        return NOTHING

    def _type_alias(self, node: Node) -> str:
        target, *_, source = node.named_children
        while target.named_child_count:
            target = target.named_children[0]
        self._assign(target, self.annotation(source).removesuffix(f" {CALLED}"), node)
        return NOTHING

    def _assignment(self, node: Node) -> str:
        target, owner = node.named_children[0], self.owner
        source, hint = node.child_by_field_name("right"), node.child_by_field_name("type")
        known = True
        if self.scope.kind == "module" and target.type == "identifier":
            # The variable owns its expression, so that reach passes through tables and aliases.
            known = self.text(target) in self.facts.indexes
            self.owner = self._define(self.text(target), "variable", target, node)
            self._export(target, source)
        value = self.read(source)
        declared = self.annotation(hint) if hint else UNKNOWN
        if declared[:1] == UNKNOWN or self.text(hint).endswith(("TypeAlias", "Final")):
            self._assign(target, value, node, first=not known)
        else:
            self._assign(target, declared, node, first=not known, kind="declared")
        self.owner = owner
        return value

    def _export(self, target: Node, source: Node | None) -> None:
        if source and self.scope.kind == "module" and self.text(target) == "__all__":
            listed = source.type in ("list", "tuple", "expression_list")
            names = _QUOTED_NAME.findall(self.text(source)) if listed else [UNKNOWN]
            self.facts.bind(EXPORTS, "names", *names)

    def _assign(
        self,
        target: Node,
        value: str,
        whole: Node | None = None,
        *,
        first: bool = False,
        kind: str = "variable",
    ) -> None:
        scope, shape = self.scope, target.type
        if shape == "identifier":
            name = self.text(target)
            if scope.kind == "function" and name not in scope.outer:
                scope.values[name] = value
                return
            if scope.kind == "class":
                scope.values[name] = value
                name = qualify(scope.name, name)
            noun = "attribute" if scope.kind == "class" else "variable"
        elif shape == "attribute" and self._is_receiver(target.named_children[0]):
            target = target.named_children[-1]
            name, noun = qualify(scope.owner, self.text(target)), "attribute"
            kind = "assigned" if kind == "variable" else kind
        elif shape in ("attribute", "subscript"):
            self.used(target, Use.WRITE)
            return
        else:
            for part in target.named_children:
                self._assign(part, UNKNOWN, whole)
            return
        first = first or name not in self.facts.indexes
        defined = self.facts.definitions[self._define(name, noun, target, whole or target)]
        self.note(target, DEFINED + name, Use.DEFINITION if first else Use.WRITE)
        if defined.kind == noun:
            crowded = len(self.facts.bindings.get(name, ())) > _MOST_VALUES
            self.facts.bind(name, kind, UNKNOWN if crowded else value)

    def _is_receiver(self, node: Node) -> bool:
        return bool(self.scope.receiver) and self.text(node) == self.scope.receiver

    def _define(self, name: str, kind: str, word: Node, whole: Node, duty: str = "") -> int:
        line, end = word.start_point[0] + 1, whole.end_point[0] + 1
        return self.facts.define(Defined(name, kind, line, max(line, end), duty))

    def _import(self, node: Node) -> str:
        for item in node.children_by_field_name("name"):
            module, alias = self._aliased(item)
            self.facts.imports.append(Imported(node.start_point[0] + 1, self.when, module, ""))
            self.note(item, MODULE + module, Use.IMPORT)
            top = module.partition(".")[0]
            self._bind_import(alias or top, MODULE + (module if alias else top))
        return NOTHING

    def _import_from(self, node: Node) -> str:
        module = "".join(
            self.text(node.child_by_field_name("module_name")).replace("\\", "").split()
        )
        line, items = node.start_point[0] + 1, node.children_by_field_name("name")
        self.note(node, MODULE + module, Use.IMPORT)
        if not items:
            self.facts.imports.append(Imported(line, self.when, module, ""))
            self.facts.bind(STAR, "import", MODULE + module)
        for item in items:
            name, alias = self._aliased(item)
            self.facts.imports.append(Imported(line, self.when, module, name))
            self.note(item, step(MODULE + module, name), Use.IMPORT)
            self._bind_import(alias or name, step(MODULE + module, name))
        return NOTHING

    def _aliased(self, item: Node) -> tuple[str, str]:
        dotted = item.child_by_field_name("name") or item
        name = ".".join(map(self.text, dotted.named_children))
        return name, self.text(item.child_by_field_name("alias"))

    def _bind_import(self, name: str, value: str) -> None:
        scope = self.scope
        if scope.kind == "function" and name not in scope.outer:
            scope.values[name] = scope.named[name] = value
        elif scope.kind == "class":
            scope.values[name] = value
            self.facts.bind(qualify(scope.name, name), "import", value)
        else:
            self.facts.bind(name, "import", value)
