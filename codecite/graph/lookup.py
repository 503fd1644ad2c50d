"""Finds the definitions that a user means by a name, a path or a line."""

from collections.abc import Sequence

import numpy as np

from codecite.errors import BadInput
from codecite.graph.packed_references import key
from codecite.graph.python.modules import stem_of
from codecite.graph.records import Definition
from codecite.graph.tables import Indexes, Tables
from codecite.languages.table import FAMILIES
from codecite.records import Symbol

Named = str | Symbol | Definition
_LONGEST_NAME = 1000


def spelled(symbol: Named) -> str:
    if isinstance(symbol, str):
        text = symbol.strip().strip("`").removesuffix("()")
        if not text.strip(".:") or len(text) > _LONGEST_NAME:
            raise BadInput(
                "Name a symbol, such as `method`, `Class.method` or `path::Class.method`"
            )
        return text
    return f"{symbol.path}::{symbol.name}"


def parts_of(text: str) -> list[str]:
    return text.replace("::", ".").split(".")


def file_stem(path: str) -> str:
    """What other code calls a file: `cart` for `shop/cart.ts` and for `shop/cart/__init__.py`."""
    return stem_of(path).rpartition("/")[2].partition(".")[0]


def word_keys(word: str) -> list[int]:
    """The keys of a bare name, in every family of languages."""
    return [key(family, word) for family in FAMILIES]


def find(tables: Tables, symbol: Named) -> Indexes:
    """The definitions of a bare or dotted name, a `path::name`, a `path:line` or a path."""
    text = spelled(symbol)
    path, _, rest = text.removeprefix("./").partition("::" if "::" in text else ":")
    # The end of a path will do, if only one has it.
    if ("/" in path or (rest and "." in path)) and path not in tables.index_of:
        endings = [whole for whole in tables.index_of if whole.endswith(f"/{path}")]
        path = endings[0] if len(endings) == 1 else path
    if path in tables.index_of:
        found = _in_file(tables, tables.index_of[path], rest)
    else:
        found = _by_name(tables, parts_of(text))
    return np.array(list(dict.fromkeys(tables.stands_for[found].tolist())), np.int64)


def ancestors(tables: Tables, classes: Indexes) -> Indexes:
    """The classes and all of their bases, the nearest first."""
    return _closure(classes, *tables.inheritance)


def descendants(tables: Tables, classes: Indexes) -> Indexes:
    return _closure(classes, *tables.inheritance[::-1])


def _closure(start: Indexes, sources: Indexes, targets: Indexes) -> Indexes:
    found = frontier = start
    while len(frontier := np.setdiff1d(targets[np.isin(sources, frontier)], found)):
        found = np.concatenate([found, frontier])
    return found


def _in_file(tables: Tables, file: int, name: str) -> list[int]:
    indexes = range(*tables.first_definition[file : file + 2])
    if name.isascii() and name.isdigit():
        return _at_line(tables, file, int(name))
    exact = [
        index
        for index in indexes
        if tables.name(index) == name.replace("::", ".") or tables.name(index) == name
    ]
    return exact or [index for index in indexes if tables.name(index).endswith(f".{name}")]


def _at_line(tables: Tables, file: int, line: int) -> list[int]:
    """The innermost definition. One may be written several times, as with `@overload`."""
    indexes = range(*tables.first_definition[file : file + 2])
    rows = ((index, tables.definitions[index]) for index in indexes)
    around = [(row["line"], True, i) for i, row in rows if row["line"] <= line <= row["end_line"]]
    for symbol in tables.snapshot.symbols(tables.files[file].path):
        if symbol.line <= line <= symbol.end_line:
            around += [(symbol.line, False, i) for i in indexes if tables.name(i) == symbol.name][
                :1
            ]
    return [max(around)[-1]] if around else []


def _by_name(tables: Tables, wanted: list[str]) -> list[int]:
    spelt = np.isin(tables.definitions["word"], word_keys(wanted[-1]))
    named = np.flatnonzero(spelt).tolist()
    if len(wanted) == 1:
        is_module = tables.is_kind("module")
        return [index for index in named if not is_module[index]] or named
    full = {index: _full_parts(tables, index) for index in named}
    if exact := [i for i in named if parts_of(tables.full_name(i)) == wanted]:
        return exact
    return (
        [i for i, (module, name) in full.items() if [*module, *name][-len(wanted) :] == wanted]
        or [i for i, (module, name) in full.items() if _reexported(wanted, module, name)]
        or _inherited(tables, wanted, named)
    )


def _full_parts(tables: Tables, definition: int) -> tuple[list[str], list[str]]:
    *folders, file = stem_of(tables.path(definition)).split("/")
    name = tables.name(definition)
    return [*folders, file.partition(".")[0]], name.split(".") if name else []


def _reexported(wanted: list[str], module: Sequence[str], name: list[str]) -> bool:
    """Whether `wanted` is the name under one of the packages that hold it, as `pkg.Class` is."""
    package = wanted[: -len(name)]
    return bool(name and package and wanted[-len(name) :] == name) and any(
        module[start : start + len(package)] == package for start in range(len(module))
    )


def _inherited(tables: Tables, wanted: list[str], named: list[int]) -> list[int]:
    if not named:
        return []
    members = {int(tables.holder[index]): index for index in named if tables.is_member[index]}
    found = []
    for owner in _by_name(tables, wanted[:-1]):
        line = ancestors(tables, np.array([owner])).tolist()
        found += [members[base] for base in line if base in members][:1]
    return list(dict.fromkeys(found))
