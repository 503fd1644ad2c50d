"""The definitions that differ between two snapshots, compared by their own text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz import fuzz

from codecite import cancellation
from codecite.graph.facts import Use, bare
from codecite.graph.records import Change
from codecite.graph.tables import Tables
from codecite.records import Symbol

_SIMILAR = 75  # percent, from which two texts are one definition under another name
_MOST_COMPARED = 10_000  # pairs; in a larger change, only equal texts count as renamed
_NO_CODE = re.compile(r"\s*(?:#(?!\w).*|//.*|(?:import\s*)?[\s(){}\[\],;]*|\}\s*from\b.*)")


class _Piece(NamedTuple):
    """A definition, with the lines that belong to no other."""

    path: str
    name: str
    kind: str
    line: int
    end_line: int
    text: str

    def unnamed(self) -> str:
        return re.sub(rf"\b{re.escape(bare(self.name))}\b", "", " ".join(self.text.split()))


def changed_paths(base: Tables | None, head: Tables) -> list[str]:
    before, after = base.snapshot.files if base else {}, head.snapshot.files
    return sorted(
        path
        for path in {*before, *after}
        if path not in before
        or path not in after
        or (
            before[path].blob != after[path].blob
            and base
            and base.snapshot.lines(path) != head.snapshot.lines(path)
        )
    )


def changes_between(base: Tables | None, head: Tables, paths: list[str]) -> list[Change]:
    found: list[Change] = []
    removed: list[_Piece] = []
    added: list[_Piece] = []
    for path in paths:
        old, new = _pieces(base, path), _pieces(head, path)
        if base and old and new and not _imported(base, path) <= _imported(head, path):
            old[""] = old[""]._replace(text="\0")  # to add an import changes nothing that was there
        for name, piece in new.items():
            if name in old and old[name].text != piece.text:
                found.append(Change(*piece[:3], "modified", *piece[3:5]))
        removed += (piece for name, piece in old.items() if name not in new)
        added += (
            p for n, p in new.items() if n not in old and (p.text or (not n and len(new) == 1))
        )
    renamed = dict(_renames(removed, added))
    for piece in added:
        was = renamed.get(piece)
        earlier = f"{was.path}::{was.name}" if was else None
        found.append(Change(*piece[:3], "renamed" if was else "added", *piece[3:5], earlier))
    gone = set(removed) - set(renamed.values())
    found += (Change(*piece[:3], "removed", *piece[3:5]) for piece in removed if piece in gone)
    return sorted(found, key=lambda change: (change.path, change.line, change.name))


def _pieces(tables: Tables | None, path: str) -> dict[str, _Piece]:
    file = tables.index_of.get(path) if tables else None
    if tables is None or file is None or not tables.link_ids[file]:
        return {}
    lines = tables.snapshot.lines(path)
    starts: dict[str, list[Symbol]] = {}
    for symbol in tables.snapshot.symbols(path):
        starts.setdefault(symbol.name, []).append(symbol)
    indexes = range(*tables.first_definition[file : file + 2])
    definitions = [tables.definition(index) for index in indexes]
    kinds = {one.name: one.kind for one in definitions}
    # A function's nested definitions are part of it.
    definitions = [
        one for one in definitions if one.kind == "test" or not _in_function(one.name, kinds)
    ]
    spans = [
        (start, end, one.name)
        for one in definitions
        if one.kind not in ("module", "attribute")
        for start, end in [(s.start_line, s.end_line) for s in starts.get(one.name, ())]
        or [(one.line, one.end_line)]
    ]
    owners = [""] * len(lines)
    for start, end, name in sorted(spans, key=lambda span: (span[0], -span[1])):
        owners[start - 1 : end] = [name] * (end - start + 1)
    uses = tables.uses[tables.first_use[file] : tables.first_use[file + 1]]
    imports = set(uses["line"][uses["use"] == Use.IMPORT].tolist())
    texts: dict[str, list[str]] = {}
    for number, (line, owner) in enumerate(zip(lines, owners, strict=False), 1):
        if line.strip() and (owner or not (number in imports or _NO_CODE.fullmatch(line))):
            texts.setdefault(owner, []).append(line.rstrip())
    return {
        one.name: _Piece(
            path, one.name, one.kind, one.line, one.end_line, "\n".join(texts.get(one.name, ()))
        )
        for one in definitions
    }


def _in_function(name: str, kinds: dict[str, str]) -> bool:
    while name := name.rpartition(".")[0]:
        if kinds.get(name) in ("function", "method"):
            return True
    return False


def _imported(tables: Tables, path: str) -> set[int]:
    file = tables.index_of[path]
    uses = slice(*tables.first_use[file : file + 2])
    at_top = (tables.uses["use"][uses] == Use.IMPORT) & (tables.uses["owner"][uses] == 0)
    return set(tables.targets["key"][tables.target_of[uses][at_top]].tolist())


def _renames(removed: list[_Piece], added: list[_Piece]) -> Iterator[tuple[_Piece, _Piece]]:
    """Pairs of a new and an old definition with similar text: renamed in a file, or moved."""
    groups: dict[tuple[str, str], list[_Piece]] = {}
    for piece in removed:
        if piece.name and piece.text:
            for group in (piece.path, bare(piece.name)):
                groups.setdefault((piece.kind, group), []).append(piece)
    texts = {piece: piece.unnamed() for piece in (*removed, *added)}
    scored = []
    for new in added:
        cancellation.check()
        olds = [*groups.get((new.kind, new.path), ()), *groups.get((new.kind, bare(new.name)), ())]
        for old in (
            olds
            if len(olds) * len(added) <= _MOST_COMPARED
            else [o for o in olds if texts[o] == texts[new]]
        ):
            if score := fuzz.ratio(texts[old], texts[new], score_cutoff=_SIMILAR):
                scored.append((-score, -fuzz.ratio(old.name, new.name), new, old))
    taken = set()
    for _, _, new, old in sorted(scored):
        if new not in taken and old not in taken:
            taken |= {new, old}
            yield new, old
