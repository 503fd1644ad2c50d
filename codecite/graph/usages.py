"""The uses of a symbol: those proven to mean it, and those that may."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from codecite.graph import linker
from codecite.graph.facts import Use, bare
from codecite.graph.lookup import ancestors, descendants, parts_of, word_keys
from codecite.graph.packed_references import Flag
from codecite.graph.records import Certainty, Link, Reference, Role
from codecite.graph.tables import Indexes, Mask, Tables

ROLES: dict[Use, Role] = {
    Use.DEFINITION: "definition",
    Use.IMPORT: "import",
    Use.CALL: "call",
    Use.WRITE: "write",
    **dict.fromkeys((Use.READ, Use.ANNOTATION, Use.INHERITS), "read"),
}
_LONGEST_TEXT = 200


class Usages(NamedTuple):
    uses: Indexes
    certain: Mask

    def only(self, kept: Mask | Indexes | slice) -> "Usages":
        return Usages(self.uses[kept], self.certain[kept])


def usages_of(tables: Tables, definitions: Indexes) -> Usages:
    wanted = _over_targets(tables, definitions)
    words = tables.definitions["word"]
    possible = np.zeros(len(tables.targets), bool)
    spellings = np.union1d(
        definitions, np.flatnonzero(np.isin(tables.stands_for[:-1], definitions))
    )
    for asking, eligible in (
        (tables.target_is(linker.MEMBER, linker.FOREIGN), tables.is_member | tables.is_global),
        (tables.target_is(linker.GLOBAL), tables.is_global),
        (tables.target_is(linker.ANY_FIXTURE), tables.has_duty("fixture")),
        (tables.flagged(Flag.OVERRIDABLE), tables.may_override_library),
    ):
        targets = np.flatnonzero(asking)
        keys = words[spellings[eligible[spellings]]]
        possible[targets[np.isin(tables.targets["key"][targets], keys)]] = True
    defined = tables.is_global[definitions] & ~tables.is_kind("declaration")[definitions]
    loose = tables.is_loose_prototype & np.isin(words, words[definitions[defined]])
    possible |= _over_targets(tables, np.flatnonzero(loose))
    methods, replaced = tables.overriding
    relatives = np.union1d(replaced[np.isin(methods, definitions)], _relatives(tables, definitions))
    possible |= _over_targets(tables, relatives) & tables.flagged(Flag.VIRTUAL)
    # An attribute is one slot of the object, whichever class of the family sets it.
    possible |= _over_targets(tables, relatives[tables.is_kind("attribute")[relatives]])
    found = _uses_of(tables, wanted | possible, wanted & tables.flagged(Flag.CERTAIN))
    if tables.is_kind("type")[tables.parent[definitions]].any():
        return found
    # A function in a JavaScript object may define the member of an interface, and nothing else.
    is_open = tables.meant[tables.target_of[found.uses]] < 0
    return found.only(~is_open | (tables.uses["use"][found.uses] != Use.DEFINITION))


def usages_of_name(tables: Tables, symbol: str) -> Usages:
    """The uses of a name that has no definition here, such as `torch.distributed.barrier`."""
    wanted = parts_of(symbol)
    named = np.isin(tables.targets["key"], word_keys(wanted[-1]))
    certain = np.zeros(len(named), bool)
    for target in np.flatnonzero(named).tolist():
        label = parts_of(tables.label(target))
        certain[target] = label[-len(wanted) :] == wanted
    external = tables.target_is(linker.EXTERNAL)
    return _uses_of(tables, certain | (named & ~external), certain & external)


def made_by(tables: Tables, definitions: Indexes) -> Usages:
    """The uses that definitions make, with the definitions nested in them."""
    inside = np.zeros(len(tables.definitions), bool)
    inside[tables.with_inner(definitions)] = True
    files = np.unique(tables.file_of[definitions]).tolist()
    ranges = [np.arange(*tables.first_use[file : file + 2]) for file in files]
    uses = np.concatenate([np.zeros(0, np.int64), *ranges])
    kinds = tables.uses["use"][uses]
    uses = uses[inside[tables.owner[uses]] & (kinds != Use.DEFINITION) & (kinds < Use.OVERRIDES)]
    uses = uses[np.lexsort((tables.uses["line"][uses], tables.use_file[uses]))]
    return Usages(uses, tables.flagged(Flag.CERTAIN)[tables.target_of[uses]])


def with_roles(tables: Tables, usages: Usages, roles: Sequence[str]) -> Usages:
    wanted = [use for use, role in ROLES.items() if role in roles]
    return usages.only(np.isin(tables.uses["use"][usages.uses], wanted))


def in_order(tables: Tables, usages: Usages) -> Usages:
    """Resolved first, then by place, with one entry for what a line does twice."""
    uses = usages.uses
    rows = np.stack(
        [
            ~usages.certain,
            tables.use_file[uses],
            tables.uses["line"][uses],
            tables.uses["use"][uses],
            tables.targets["key"][tables.target_of[uses]],
        ],
        axis=1,
    )
    order = np.lexsort(rows.T[::-1])
    repeated = np.zeros(len(order), bool)
    repeated[1:] = (rows[order[1:]] == rows[order[:-1]]).all(axis=1)
    return usages.only(order[~repeated])


def references(tables: Tables, usages: Usages) -> tuple[Reference, ...]:
    found = []
    names: dict[int, str] = {}
    for use, certain in zip(usages.uses.tolist(), usages.certain.tolist(), strict=True):
        path, line, role, within = _place(tables, use)
        target = int(tables.target_of[use])
        meant = int(tables.meant[target])
        if meant >= 0 and meant not in names:
            names[meant] = tables.full_name(meant)
        name = names[meant] if meant >= 0 else tables.label(target).removeprefix(".")
        text = "".join(tables.snapshot.lines(path)[line - 1 : line]).strip()[:_LONGEST_TEXT]
        found.append(Reference(path, line, role, within, certainty(certain), name, text))
    return tuple(found)


def links(tables: Tables, usages: Usages) -> tuple[Link, ...]:
    """A use of an open name gets its target where only one definition has that name."""
    arrows = tables.arrows(usages.uses)
    uses, first, counts = np.unique(arrows.use, return_index=True, return_counts=True)
    meant = dict(
        zip(uses[counts == 1].tolist(), arrows.definition[first[counts == 1]].tolist(), strict=True)
    )
    definitions = {index: tables.definition(index) for index in set(meant.values())}
    outside = tables.target_is(linker.EXTERNAL, linker.FOREIGN)
    found = []
    for use, certain in zip(usages.uses.tolist(), usages.certain.tolist(), strict=True):
        target, definition = int(tables.target_of[use]), definitions.get(meant.get(use, -1))
        name = definition.full_name if definition else tables.label(target)
        external = bool(outside[target])
        name = bare(name) if name.startswith(".") else name
        found.append(Link(*_place(tables, use), certainty(certain), name, definition, external))
    return tuple(dict.fromkeys(found))


def certainty(certain: bool) -> Certainty:
    return "resolved" if certain else "possible"


def _place(tables: Tables, use: int) -> tuple[str, int, Role, str | None]:
    line, _, _, kind = tables.uses[use].item()
    within = tables.name(int(tables.owner[use])) or None
    return tables.files[tables.use_file[use]].path, line, ROLES[kind], within


def _over_targets(tables: Tables, definitions: Indexes) -> Mask:
    chosen = np.zeros(len(tables.definitions) + 1, bool)  # the last stands for -1
    chosen[definitions] = True
    return chosen[tables.meant]


def _uses_of(tables: Tables, targets: Mask, certain: Mask) -> Usages:
    uses = np.flatnonzero(targets[tables.target_of])
    uses = uses[tables.uses["use"][uses] < Use.OVERRIDES]
    return Usages(uses, certain[tables.target_of[uses]])


def _relatives(tables: Tables, definitions: Indexes) -> Indexes:
    """Same-named members of the classes that one object can belong to along with these."""
    members = definitions[tables.is_member[definitions]]
    words = tables.definitions["word"]
    namesakes = np.flatnonzero(np.isin(words, words[members]) & tables.is_member)
    others = np.setdiff1d(namesakes, members)
    signatures = tables.definitions["signature"]
    if signatures[members].all():
        others = others[np.isin(signatures[others], [0, *signatures[members]])]
    if not len(others):
        return others
    below = descendants(tables, np.unique(tables.holder[members]))
    owners = tables.holder[others]
    related = np.isin(owners, ancestors(tables, below)) & ~np.isin(owners, tables.holder[members])
    # Where a subclass is known to be the receiver, its override is proven to be what is meant.
    overriding = np.isin(owners, below) & ~tables.is_kind("attribute")[others]
    chosen: Indexes = others[related & ~overriding]
    return chosen
