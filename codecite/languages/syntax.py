"""Syntax trees from tree-sitter, with a deadline, since some inputs take it minutes."""

import re
import time
from functools import cache
from importlib import import_module
from pathlib import Path

from tree_sitter import Language, Parser, Query, Tree

from codecite.languages.table import LANGUAGES

PARSE_SECONDS = 10
_READ_BYTES = 16_384


@cache
def grammar(language: str) -> Language:
    module, _, entry = (LANGUAGES[language].grammar or "").partition(":")
    return Language(getattr(import_module(module), entry)())


@cache
def definitions_query(language: str) -> Query:
    return load_query(language, "definitions")


def load_query(language: str, kind: str) -> Query:
    """The `definitions` or `references` files of a language, compiled as one query."""
    folders = LANGUAGES[language].queries
    files = (Path(__file__).with_name("queries") / name / f"{kind}.scm" for name in folders)
    texts = (file.read_text("utf-8") for file in files if file.exists())
    return Query(grammar(language), "\n".join(texts))


def parse(language: str, data: bytes) -> Tree | None:
    """The tree of UTF-8 `data`, or None where it takes too long."""
    if blank := LANGUAGES[language].blank:
        data = re.sub(blank.encode(), lambda found: b" " * len(found.group()), data)
    parser = Parser(grammar(language))
    if len(data) <= _READ_BYTES:
        return parser.parse(data)
    # The deadline counts CPU time, so that a busy machine builds the same index as an idle one.
    deadline = time.thread_time() + PARSE_SECONDS
    late = False

    def read(offset: int, _: object) -> bytes:
        nonlocal late
        late = late or time.thread_time() > deadline
        return b"" if late else data[offset : offset + _READ_BYTES]

    tree = parser.parse(read)
    # A tree read through a callback would call it again for each node's text. Parsing the bytes
    # against that tree reuses all of it, and gives one that holds its source.
    return None if late else parser.parse(data, tree)
