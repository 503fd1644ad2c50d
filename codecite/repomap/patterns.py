"""Finds in files what `patterns.toml` describes, each thing with its line."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from codecite.records import Span
from codecite.store.snapshot import Snapshot

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


class Found(NamedTuple):
    name: str
    value: str
    at: Span
    entry: dict[str, Any]


def table(name: str) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = _TABLES[name]
    return entries


def find(snapshot: Snapshot, name: str, paths: Iterable[str]) -> Iterator[Found]:
    entries = [(re.compile(entry["files"]), entry) for entry in table(name)]
    for path in paths:
        wanted = [entry for files, entry in entries if files.search(path)]
        text = snapshot.text(path) if wanted else ""
        for entry in wanted:
            item = re.compile(entry["item"], re.MULTILINE)
            blocks = [(0, len(text))]
            if "block" in entry:
                blocks = [
                    block.span(1) for block in re.finditer(entry["block"], text, re.MULTILINE)
                ]
            for found in (found for block in blocks for found in item.finditer(text, *block)):
                groups = found.groupdict()
                # An alternative with no group is there to step over a comment.
                if groups and not any(groups.values()):
                    continue
                line = text.count("\n", 0, found.start("name" if "name" in groups else 0)) + 1
                named, value = (groups.get(group) or "" for group in ("name", "value"))
                yield Found(named, value.strip(), snapshot.span(path, line, line), entry)
