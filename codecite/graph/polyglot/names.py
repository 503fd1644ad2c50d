"""What a use of a name refers to, and how surely, in every language but Python."""

import re
from collections.abc import Iterator

from codecite.graph.facts import MODULE, SUPER, UNKNOWN, Imported, Use, bare, plain
from codecite.graph.linker import (
    DEFINITION,
    EXTERNAL,
    FOREIGN,
    GLOBAL,
    MEMBER,
    Circular,
    ModuleEdge,
    Target,
    Value,
    remembered,
)
from codecite.graph.polyglot.declared_types import STANDARD, STANDARD_MEMBER, Types
from codecite.graph.polyglot.definitions import ANY_ARGUMENTS, IMPLEMENTS, NAMESPACE, SIGNED
from codecite.graph.polyglot.overloads import ArgumentType, ParameterType, most_specific, types_for
from codecite.graph.polyglot.scopes import A_TYPE, ANYTHING, IMPORTED, OBJECT, Values, Wanted

_MOST_CANDIDATES = 3
_TYPE_PARAMETER = re.compile(r"[A-Z][A-Z\d]*|T[A-Z]\w*|[A-Z]\w*[a-z]T")


class PolyglotLinker(Types):
    def module_edges(self, path: str, imported: Imported) -> Iterator[ModuleEdge]:
        line, when, module, name = imported
        files = self.imported(path, module)
        if self.family.imports == "rust" and name:
            files = self.imported(path, f"{module}/{name}") or files
        holding = [file for file in files if name and self.bound(file, name)]
        target = next(iter(holding or files), None)
        if target != path:
            yield ModuleEdge(line, when, module.replace("\t", " "), target)

    def targets(self, path: str, value: str, use: Use) -> list[Target]:
        if value[0] == UNKNOWN and use < Use.OVERRIDES:
            return self.unproven(value, use)
        if use == Use.IMPLEMENTS and value.startswith(IMPLEMENTS):
            return list(map(Target, self.prototypes(path, value[1:])))
        name, has_arguments, given = value.partition("\n")
        if use == Use.OVERRIDES:
            return self._overridden(path, name, given)
        if use in (Use.MEMBER_OF, Use.EXTENDS):
            types = self.named(path, name, A_TYPE)
            return [Target(one) for one in types if one.kind == DEFINITION][:1]
        arguments = None
        if has_arguments and given != ANY_ARGUMENTS:
            arguments = given.split("\n") if given else []
        wanted = ANYTHING
        if use == Use.CALL or has_arguments:
            wanted = Wanted("call", None if arguments is None else len(arguments))
        if use == Use.IMPORT:
            found = self.named(path, name)
        else:
            found = self._chosen(path, self.used(path, name, wanted), arguments)
        if not found:
            return self.unproven(name, use)
        if len(found) == 1 and self._is_standard(found[0]):
            return [self._standard(found[0].name)]
        if any(one.kind == NAMESPACE for one in found):
            return []
        meanings = len({(one.path, plain(one.name)) for one in found})
        shown = (DEFINITION, FOREIGN, GLOBAL, IMPORTED)
        if meanings > _MOST_CANDIDATES or any(one.kind not in shown for one in found):
            return self.unproven(name, use)
        found = tuple(filter(None, map(self._shown, found)))
        if not found:
            return []
        is_ours = found[0].kind == DEFINITION
        virtual = (
            is_ours and wanted.role == "call" and f" {SUPER} " not in name[name.rfind(" ") - 2 :]
        )
        certain = is_ours and (len(found) == 1 or (meanings == 1 and use == Use.IMPORT))
        targets = [Target(one, certain, virtual) for one in found]
        if use == Use.CALL and certain and self.bases(found[0]) is not None:
            targets += self._constructors(path, found[0], wanted, arguments)
        return targets

    def unproven(self, value: str, use: Use) -> list[Target]:
        value = value.partition("\n")[0]
        if use >= Use.OVERRIDES:
            return []
        if " " in value or value.startswith(MODULE):
            return super().unproven(value, use)
        word = value.rpartition(":")[2]
        kinds = (GLOBAL, MEMBER) if self.family.implicit_this else (GLOBAL,)
        return [Target(Value(kind, name=word), certain=False) for kind in kinds]

    def _shown(self, value: Value) -> Value | None:
        if value.kind != IMPORTED:
            return value
        files = self.imported(value.path, value.name)
        return Value(DEFINITION, files[0]) if len(files) == 1 else None

    def _is_standard(self, value: Value) -> bool:
        is_named = value.kind == FOREIGN and self.is_standard(value.name)
        return is_named or value.kind == STANDARD_MEMBER

    def _standard(self, name: str) -> Target:
        """A name of the standard library. A built-in type's member is `.name`, as in Python."""
        label = name if self.rules.standard.match(name) else f".{bare(name)}"
        if self.rules.universal.match(name):
            return Target(Value(FOREIGN, name=label), certain=False)
        return Target(Value(EXTERNAL, name=label), overridable=not self.rules.closed)

    def _overridden(self, path: str, inherited: str, own: str) -> list[Target]:
        """`inherited` is a base's member, and `own` the function that may override it."""
        base, _, word = inherited.rpartition(" ")
        binding = self.binding(Value(DEFINITION, path, own[1:]))
        parameters = binding.parameters.replace("=", "") if binding else ANY_ARGUMENTS
        arguments = (
            None if parameters == ANY_ARGUMENTS else len(parameters.split(",")) * bool(parameters)
        )
        owners = self.base_named(path, base.removesuffix(" <>"))
        for owner in owners:
            found = self.member(path, owner, word, Wanted("call", arguments))
            if ours := [one for one in found if one.kind == DEFINITION]:
                return list(map(Target, self.same_parameters(ours, parameters)))
        line = [*owners, *(above for owner in owners for above in self.ancestors(owner))]
        known = self.rules.interfaces
        if owners and all(
            one and (one.kind == DEFINITION or word not in known.get(bare(one.name), [word]))
            for one in line
        ):
            return []
        return [Target(Value(FOREIGN, name=f".{word}"), certain=False)]

    def _constructors(
        self, path: str, owner: Value, wanted: Wanted, arguments: list[str] | None
    ) -> Iterator[Target]:
        for name in (bare(owner.name), "constructor", "__construct"):
            found = self._chosen(path, self.member(path, owner, name, wanted), arguments)
            yield from (Target(one, len(found) == 1, implied=True) for one in found)

    def _chosen(self, path: str, found: Values, arguments: list[str] | None) -> Values:
        """The overloads that these arguments may call."""
        if not arguments or not found or (len(found) == 1 and not self.rules.converts):
            return found
        candidates = {}
        for one in found:
            binding = self.binding(one) if one.kind == DEFINITION else None
            if not binding or binding.kind not in SIGNED or binding.parameters == ANY_ARGUMENTS:
                return found
            types = types_for(binding.parameters, len(arguments))
            candidates[one] = [self._parameter(one.path, name) for name in types]
        given = [self._argument(path, value) for value in arguments]
        # Without a table of conversions, an argument that seems to fit nothing may still do so.
        return tuple(most_specific(candidates, given)) or (() if self.rules.converts else found)

    @remembered
    def _parameter(self, path: str, name: str) -> ParameterType:
        converts = self.rules.converts
        found = self.named(path, f":{name}", A_TYPE) if name.isidentifier() else ()
        is_ours = any(one.kind == DEFINITION for one in found)
        is_generic = not found and bool(_TYPE_PARAMETER.fullmatch(name.rstrip("[]")))
        return ParameterType(name, is_ours, name in converts or name.endswith("[]"), is_generic)

    def _argument(self, path: str, value: str) -> ArgumentType:
        try:
            held = None if value == UNKNOWN else self.held(path, value)
        except Circular:
            held = None
        if held is None or held.kind not in (OBJECT, STANDARD):
            return ArgumentType(())
        name, converts = bare(held.name), self.rules.converts
        if held.kind == STANDARD:
            if name == "[]":
                return ArgumentType(())
            return ArgumentType([name, *converts.get(name, ())], name in converts, is_standard=True)
        line = self.ancestors(Value(DEFINITION, held.path, held.name))
        is_complete = all(one and one.kind == DEFINITION for one in line)
        return ArgumentType([name, *(bare(one.name) for one in line if one)], is_complete)
