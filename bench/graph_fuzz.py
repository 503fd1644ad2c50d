"""Feeds damaged code and diffs to the graph's readers: `python -m bench.graph_fuzz FOLDER...`.

No damage may raise, except that a diff may be refused as bad input.
"""

import argparse
import difflib
import random
import time
from contextlib import suppress
from pathlib import Path

from codecite.errors import BadInput
from codecite.graph.facts import Body
from codecite.graph.impact.patches import apply, read_patch
from codecite.graph.linker import Linker
from codecite.graph.manifests.reading import Manifests
from codecite.graph.packed_references import link_file
from codecite.graph.polyglot.names import PolyglotLinker
from codecite.graph.polyglot.reader import read_other
from codecite.graph.python.definitions import read_python
from codecite.graph.python.receivers import PythonLinker
from codecite.ingest.parsing import outline
from codecite.languages.syntax import parse
from codecite.languages.table import FAMILIES, family_of, language_of
from codecite.textfile import decode, split_lines

_SAMPLE_CHARS = 2000
_JUNK = [*"()[]{}<>.,:;=@*\"'`\\#/\n\t é", "::", "->", " as ", "import ", "@@ -1 +1 @@\n"]


def _damaged(text: str, chance: random.Random) -> str:
    for _ in range(chance.randint(1, 12)):
        at = chance.randint(0, len(text))
        text = text[:at] + chance.choice(["", *_JUNK]) + text[at + chance.choice((0, 1, 5, 40)) :]
    return text


def _link(path: str, text: str) -> None:
    language, data = language_of(path), text.encode()
    family, tree = family_of(language), parse(language, data)
    assert tree
    linker: Linker
    if family == "python":
        facts = read_python(tree.root_node, data)
        linker = PythonLinker([path], lambda _: facts.bindings, Manifests())
    else:
        facts = read_other(language, tree.root_node, data, outline(path, text))
        linker = PolyglotLinker([path], lambda _: facts.bindings, FAMILIES[family], Manifests())
    link_file(linker, family, path, Body.unpack(facts.packed()[1]))


def _patch(old: str, new: str, chance: random.Random) -> None:
    diff = difflib.unified_diff(split_lines(old), split_lines(new), "a/f", "b/f", lineterm="")
    with suppress(BadInput):
        for patch in read_patch(_damaged("\n".join(["diff --git a/f b/f", *diff]), chance)):
            apply(patch, split_lines(old))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[Path("codecite")])
    parser.add_argument("--seconds", type=float, default=30, help="of CPU")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    found = (path for folder in options.folders for path in sorted(folder.rglob("*")))
    files = [path for path in found if family_of(language_of(path.name)) and path.is_file()]
    chance, runs, end = random.Random(options.seed), 0, time.process_time() + options.seconds
    while time.process_time() < end:
        file = chance.choice(files)
        whole = decode(file.read_bytes()).text
        start = chance.choice((0, chance.randint(0, len(whole))))
        sample = whole[start : start + _SAMPLE_CHARS]
        damaged = _damaged(sample, chance)
        try:
            _link(file.name, damaged)
            _patch(sample, damaged, chance)
        except Exception as error:
            error.add_note(f"In run {runs}, on a damaged part of {file}:\n{damaged}")
            raise
        runs += 1
    print(f"{runs:,} damaged files and diffs; none raised")


if __name__ == "__main__":
    main()
