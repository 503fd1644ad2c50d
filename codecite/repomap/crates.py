"""References between the crates of a Rust workspace, which the code graph does not resolve."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from codecite.records import Symbol
from codecite.store.snapshot import Snapshot

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|\'\\?"\'|"(?:[^"\\]|\\.)*+"', re.DOTALL)
_PATH = re.compile(r"(?<![\w:])(\w+)::((?:\w+::)*+(?:\w+|\{[^;]*))")


def crate_references(
    snapshot: Snapshot, crates: Mapping[str, str]
) -> Iterator[tuple[str, int, Symbol]]:
    """The file, line and target of each path such as `other_crate::Name`.

    `crates` gives each crate's folder, with its closing slash, by the name that code calls it.
    """
    innermost_first = sorted(crates, key=lambda crate: -len(crates[crate]))
    crate_of = {
        path: next((crate for crate in innermost_first if path.startswith(crates[crate])), "")
        for path, file in snapshot.files.items()
        if file.language == "rust"
    }
    public: dict[tuple[str, str], list[Symbol]] = defaultdict(list)
    for path, crate in crate_of.items():
        for symbol in snapshot.symbols(path):
            if symbol.signature.startswith("pub "):
                public[crate, symbol.name].append(symbol)
    for path, own in crate_of.items():
        for line, crate, name in _named(snapshot.text(path), crates):
            if crate != own and len(targets := public.get((crate, name), [])) == 1:
                yield path, line, targets[0]


def _named(text: str, crates: Mapping[str, str]) -> Iterator[tuple[int, str, str]]:
    """The line, crate and name of each part of each path that starts at one of the crates."""
    code = _COMMENT_OR_STRING.sub(lambda found: "\n" * found[0].count("\n"), text)
    for path in _PATH.finditer(code):
        if (crate := path[1]) not in crates:
            continue
        for part in re.finditer(r"\w+", path[2]):
            # A facade, `app`, exports the crate `app_net` as `app::net`.
            if (exported := f"{path[1]}_{part[0]}") in crates:
                crate = exported
            else:
                yield code.count("\n", 0, path.start(2) + part.start()) + 1, crate, part[0]
