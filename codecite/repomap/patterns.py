"""Finds in files what `patterns.toml` describes, each thing with its line."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tree_sitter import Tree

from codecite.languages.syntax import parse
from codecite.languages.table import LANGUAGES
from codecite.records import Span
from codecite.store.snapshot import Snapshot

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_IN_CODE = ("start", "environment", "concurrency")  # the tables that read source files
_QUOTED = re.compile("comment|string|heredoc|text_block")  # in the type of a syntax node


class PatternMatch(NamedTuple):
    name: str
    value: str
    at: Span
    entry: dict[str, Any]


def table(name: str) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = _TABLES[name]
    return entries


def find(snapshot: Snapshot, name: str, paths: Iterable[str]) -> Iterator[PatternMatch]:
    """The matches of one table's entries, skipping those in a comment or a string of code."""
    entries = [(re.compile(entry["files"]), entry) for entry in table(name)]
    for path in paths:
        wanted = [entry for files, entry in entries if files.search(path)]
        text = snapshot.text(path) if wanted else ""
        matches = [(found, entry) for entry in wanted for found in _matches(entry, text)]
        language = snapshot.file(path).language
        parsed = matches and name in _IN_CODE and LANGUAGES[language].grammar
        tree = parse(language, text.encode()) if parsed else None
        for found, entry in matches:
            if not (tree and _is_quoted(tree, found)):
                groups = found.groupdict()
                line = text.count("\n", 0, found.start("name" if "name" in groups else 0)) + 1
                named, value = (groups.get(group) or "" for group in ("name", "value"))
                yield PatternMatch(named, value.strip(), snapshot.span(path, line, line), entry)


def _matches(entry: dict[str, Any], text: str) -> Iterator[re.Match[str]]:
    item = re.compile(entry["item"], re.MULTILINE)
    blocks = [(0, len(text))]
    if "block" in entry:
        found_blocks = re.finditer(entry["block"], text, re.MULTILINE)
        blocks = [block.span(1) for block in found_blocks if block[1]]
    for found in (found for block in blocks for found in item.finditer(text, *block)):
        # An alternative with no group is there to step over something, such as a comment.
        if any(found.groupdict().values()) or not found.groupdict():
            yield found


def _is_quoted(tree: Tree, found: re.Match[str]) -> bool:
    """Whether a match starts in a comment or a string. A `#!` line is meant as one."""
    start = len(found.string[: found.end() - len(found[0].lstrip())].encode())
    node = tree.root_node.descendant_for_byte_range(start, start + 1)
    return not found[0].startswith("#!") and bool(node and _QUOTED.search(node.type))
