"""Reading the indexed files: by lines, by a definition's name, as an outline or as a list."""

import re
from collections import Counter
from collections.abc import Sequence

from codecite.errors import NotFound
from codecite.lookup.results import Excerpt, Result
from codecite.lookup.scope import FileScope, RepoFile, product_first
from codecite.markup import visible
from codecite.records import Symbol
from codecite.store.snapshot import Snapshot

_MOST_NAMESAKES = 3  # shown with their code; the others are listed
_MOST_LISTED = 20
_LONGEST_SIGNATURE = 110
_CLASS_SHARE = 0.5  # of the budget; a larger class is shown as its head and an outline

Defined = tuple[Snapshot, Symbol]


def read_lines(file: RepoFile, start: int, end: int | None, budget: int) -> Result:
    """As many of the lines as fit in `budget` characters, and where the rest begins."""
    span = file.snapshot.span(file.path, start, end)
    if len(span.text) <= budget:
        return Result((Excerpt.of(file.snapshot, [span]),))
    last = start + max(span.text.count("\n", 0, budget), 1) - 1
    note = f"Lines {last + 1}-{span.end_line} of {visible(file.path)} did not fit: read them next."
    part = file.snapshot.span(file.path, start, last)
    return Result((Excerpt.of(file.snapshot, [part]),), note=note)


def find_definitions(scope: FileScope, name: str, path: str = "") -> list[Defined]:
    """The definitions of a bare or dotted name: bodies before prototypes, the product's first."""
    dotted = ".".join(re.findall(r"[\w$]+", re.sub(r"(?<=\w)\([^()]*\)$", "", name.strip())))
    admitted = set(scope.matching(path))
    found = [
        (snapshot, symbol)
        for snapshot in scope.snapshots
        for symbol in (snapshot.definitions(dotted) if dotted else ())
        if (snapshot, symbol.path) in admitted
    ]
    if not found and "." in dotted:  # the qualifier may be a package, a variable or a base class
        return find_definitions(scope, dotted.partition(".")[2], path)
    bodies = [pair for pair in found if pair[1].kind != "declaration"]
    return sorted(bodies or found, key=lambda pair: product_first(pair[1].path))


def read_definitions(found: Sequence[Defined], budget: int) -> Result:
    """The first few whole, as far as they fit, and the addresses of the others."""
    best = [d for d in found if product_first(d[1].path) == product_first(found[0][1].path)]
    excerpts: list[Excerpt] = []
    notes: list[str] = []
    read: list[Symbol] = []
    for snapshot, symbol in best[:_MOST_NAMESAKES]:
        size = len(snapshot.span(symbol.path, symbol.start_line, symbol.end_line).text)
        if read and size > budget:
            continue
        members, end = _members(snapshot, symbol), symbol.end_line
        methods = [member for member in members if member.kind == "method"]
        if methods and size > budget * _CLASS_SHARE:
            end = max(symbol.line, methods[0].start_line - 1)
            notes.append(f"Members of {visible(symbol.name)}:\n{_outline(members, budget // 3)}")
        elif symbol.kind == "class" and (apart := _methods_apart(snapshot, symbol)):
            notes.append(f"Methods of {visible(symbol.name)}:\n{_outlines(apart, budget // 6)}")
        result = read_lines(RepoFile(snapshot, symbol.path), symbol.start_line, end, budget)
        excerpts += result.excerpts
        notes.append(result.note)
        read.append(symbol)
        budget -= min(size, budget)
    if others := [symbol for _, symbol in found if symbol not in read]:
        rows = [f"{s.name} in {s.path} {s.line}-{s.end_line}" for s in others[:_MOST_LISTED]]
        more = f"; and {len(others) - len(rows)} more" if len(others) > len(rows) else ""
        notes.append(visible(f"Also of that name: {'; '.join(rows)}{more}"))
    return Result(tuple(excerpts), note="\n".join(filter(None, notes)))


def outline(scope: FileScope, target: str, budget: int) -> Result:
    """The definitions in a file, or the members of a class, with their lines."""
    try:
        files = scope.file(target)
    except NotFound:
        if "/" in target or not (found := find_definitions(scope, target)):
            raise
        groups = _owned_by(*found[0])
    else:
        groups = {
            f"{path} ({len(snapshot.lines(path))} lines)": list(snapshot.symbols(path))
            for snapshot, path in files
        }
    return Result(note=_outlines(groups, budget))


def list_files(scope: FileScope, glob: str, budget: int) -> Result:
    """The files by folder. Where they do not fit, the deepest folders are only counted."""
    paths = [path for _, path in scope.matching(glob)]
    for depth in range(max(path.count("/") for path in paths), -1, -1):
        rows = _rows_by_folder(paths, depth)
        if sum(map(len, rows)) <= budget:
            break
    return Result(note=_first_rows(rows, budget))


def _rows_by_folder(paths: list[str], depth: int) -> list[str]:
    folders: dict[str, Counter[str]] = {}
    for path in paths:
        *parents, name = path.split("/")
        entry = f"{parents[depth]}/" if len(parents) > depth else name
        folders.setdefault("/".join(parents[:depth]) or ".", Counter())[entry] += 1
    return [
        visible(f"- {folder}/: ")
        + ", ".join(visible(f"{e} ({n} files)" if e[-1] == "/" else e) for e, n in entries.items())
        for folder, entries in folders.items()
    ]


def _members(snapshot: Snapshot, owner: Symbol) -> list[Symbol]:
    return [
        symbol
        for symbol in snapshot.symbols(owner.path)
        if owner.line < symbol.line <= owner.end_line
    ]


def _owned_by(snapshot: Snapshot, owner: Symbol) -> dict[str, list[Symbol]]:
    """A type and its members, by file. In Go, Rust and C++ its methods stand outside it."""
    paths = dict.fromkeys([owner.path, *snapshot.paths_mentioning(owner.bare_name)])
    owned = re.compile(rf"(?:^|\.){re.escape(owner.bare_name)}(?:\.|$)")
    groups = {p: [s for s in snapshot.symbols(p) if owned.search(s.name)] for p in paths}
    return {path: symbols for path, symbols in groups.items() if symbols}


def _methods_apart(snapshot: Snapshot, owner: Symbol) -> dict[str, list[Symbol]]:
    """The methods of a type whose own lines hold none, by file."""
    if any(member.kind == "method" for member in _members(snapshot, owner)):
        return {}
    groups = _owned_by(snapshot, owner).items()
    methods = {path: [s for s in symbols if s.kind == "method"] for path, symbols in groups}
    return {path: symbols for path, symbols in methods.items() if symbols}


def _outlines(groups: dict[str, list[Symbol]], budget: int) -> str:
    total = sum(map(len, groups.values())) or 1
    return "\n".join(
        f"{visible(title)}\n{_outline(symbols, budget * len(symbols) // total)}"
        for title, symbols in groups.items()
    )


def _outline(symbols: Sequence[Symbol], budget: int) -> str:
    """With signatures where they fit, and otherwise with names alone."""
    if not symbols:
        return "It has no definitions: read it instead."
    rows = [
        visible(f"- {s.line}-{s.end_line} {(s.signature or s.name)[:_LONGEST_SIGNATURE]}")
        for s in symbols
    ]
    if sum(map(len, rows)) > budget:
        rows = [visible(f"- {s.line}-{s.end_line} {s.name}") for s in symbols]
    return _first_rows(rows, budget)


def _first_rows(rows: list[str], budget: int) -> str:
    text = "\n".join(rows)
    if len(text) <= budget:
        return text
    kept = text[:budget].rpartition("\n")[0] or text[:budget]
    return f"{kept}\n... cut here, of {len(rows):,} rows in all. Ask for less, or use grep."
