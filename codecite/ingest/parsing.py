"""Parses files into definitions, chunks and search terms. This runs in worker processes."""

import json
import zlib
from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from codecite.ingest import sections, selection
from codecite.ingest.chunks import Chunk, cut
from codecite.ingest.definitions import ParsedDefinition, find_definitions
from codecite.ingest.terms import FIELDS, Counted, count_terms
from codecite.languages.embedded import code_of
from codecite.languages.syntax import PARSE_SECONDS, parse
from codecite.languages.table import Language, language_by_content, language_of
from codecite.records import Symbol
from codecite.textfile import decode, split_lines

PARSER_VERSION = 3
"""Raise it when files are chosen or parsed differently. Older indexes then catch up unasked."""
Treatment = Literal["", "minified", "kept", "trusted"]
"""What a file's path has settled: nothing; that it is minified; that a `!` rule brings it back; or
that the rule names it, and so brings it back even if it looks like a secret."""
KINDS = (
    *("module", "class", "function", "method", "type", "macro", "variable", "declaration"),
    *("section", "lines", "output"),
)
"""`module` is code outside definitions. `output`, a notebook's non-source, is not searched."""
CHUNK = np.dtype(
    [
        ("start", "<i4"),
        ("end", "<i4"),
        ("symbol", "<i4"),  # index in the file's outline, or -1
        ("parent", "<i4"),  # index of the symbol around that one, or -1
        ("chars", "<i4"),
        ("kind", "u1"),  # index in KINDS
        ("lengths", "<u2", len(FIELDS)),
    ]
)
_SPLITTERS = {
    "markdown": sections.markdown_sections,
    "rst": sections.rst_sections,
    "notebook": sections.notebook_cells,
}
MAX_SEARCHED_CHARS = 20_000  # of one chunk; only a single long line is larger


class Content(NamedTuple):
    oid: str
    language: str
    """By the file's name. A shebang may still refine `text`."""
    data: bytes
    treatment: Treatment = ""


class Parsed(NamedTuple):
    oid: str
    parse_key: str
    language: str
    skipped: str | None = None
    doubt: str | None = None
    chunks: bytes = b""
    outline: bytes = b""
    text: bytes = b""
    """Kept for generated and minified code too, which is searched for uses of a name."""


class _Reading(NamedTuple):
    definitions: list[ParsedDefinition]
    chunks: list[Chunk]
    doubt: str | None


def parse_key(language: str, treatment: Treatment) -> str:
    """What a parse depends on besides the file's content. The two together identify it."""
    return f"{language} {PARSER_VERSION} {treatment}".strip()


def parse_batch(contents: Sequence[Content]) -> tuple[list[Parsed], Counted]:
    """Parse some files, and count their terms. Chunks are numbered from 0 across the batch."""
    parsed: list[Parsed] = []
    rows: list[tuple[int, ...]] = []
    texts: list[tuple[str, ...]] = []
    defined: list[tuple[int, str]] = []
    bounds = [0]
    for oid, named, data, treatment in contents:
        key = parse_key(named, treatment)
        language = language_by_content(named, data)
        reason = selection.reason_if_not_text(data)
        text, doubt = ("", None) if reason else decode(data)
        if reason := reason or _reason_to_skip(text, language, treatment):
            is_code = reason in (selection.GENERATED, selection.MINIFIED)
            kept = zlib.compress(text.encode(), 1) if is_code else b""
            parsed.append(Parsed(oid, key, language.name, reason, text=kept))
            bounds.append(len(rows))
            continue
        lines = split_lines(text)
        definitions, chunks, trouble = _read(language, text, lines)
        starts = [chunk.start for chunk in chunks]
        defined += (
            (len(rows) + bisect_right(starts, d.line) - 1, d.name.rpartition(".")[2])
            for d in definitions
            if d.kind != "section"
        )
        for start, end, index in chunks:
            body = "\n".join(lines[start - 1 : end])
            owner = definitions[index] if index >= 0 else None
            kind = owner.kind if owner else _loose_kind(language, definitions)
            rows.append(
                (start, end, index, owner.parent if owner else -1, len(body), KINDS.index(kind))
            )
            texts.append(_fields(owner, start, "" if kind == "output" else body))
        bounds.append(len(rows))
        entries = [
            (d.name, d.kind, d.start, d.end, d.line, d.signature, d.doc) for d in definitions
        ]
        packed = [zlib.compress(part.encode(), 1) for part in (json.dumps(entries), text)]
        parsed.append(Parsed(oid, key, language.name, None, doubt or trouble, b"", *packed))

    counted = count_terms(texts, defined)
    table = np.zeros(len(rows), CHUNK)
    for column, values in zip(CHUNK.names or (), zip(*rows, strict=True), strict=False):
        table[column] = values
    table["lengths"] = np.minimum(counted.lengths, 0xFFFF)
    spans = zip(parsed, bounds, bounds[1:], strict=False)
    return [file._replace(chunks=table[a:b].tobytes()) for file, a, b in spans], counted


def outline(path: str, text: str) -> tuple[Symbol, ...]:
    """The definitions of a text that need not be indexed."""
    language = language_by_content(language_of(path), text.encode())
    return tuple(
        Symbol(path, d.name, d.kind, d.start, d.end, d.line, d.signature, d.doc)
        for d in _read(language, text, split_lines(text)).definitions
    )


def unpack_outline(packed: bytes, path: str) -> tuple[Symbol, ...]:
    return tuple(Symbol(path, *entry) for entry in json.loads(zlib.decompress(packed)))


def _reason_to_skip(text: str, language: Language, treatment: Treatment) -> str | None:
    if not treatment:
        return selection.reason_by_content(text, language)
    secret = None if treatment == "trusted" else selection.reason_if_secret(text, language)
    return secret or (selection.MINIFIED if treatment == "minified" else None)


def _read(language: Language, text: str, lines: list[str]) -> _Reading:
    if not language.grammar or language.split in _SPLITTERS:
        split = _SPLITTERS.get(language.split)
        parts = split(lines) if split and lines else []
        return _Reading(parts, cut(lines, parts, None), None)
    data = code_of(language.name, text.encode())
    tree = parse(language.name, data)
    if tree is None:
        doubt = f"took over {PARSE_SECONDS} seconds to parse; indexed by lines, without symbols"
        return _Reading([], cut(lines, [], None), doubt)
    definitions = find_definitions(language, tree, data, lines)
    return _Reading(definitions, cut(lines, definitions, tree), None)


def _loose_kind(language: Language, definitions: list[ParsedDefinition]) -> str:
    if language.split == "notebook":
        return "output" if definitions else "lines"  # its cells may not be on lines of their own
    return "module" if language.grammar else "lines"


def _fields(owner: ParsedDefinition | None, start: int, body: str) -> tuple[str, ...]:
    body = body[:MAX_SEARCHED_CHARS]
    if owner is None:
        return "", "", "", "", body
    scope, _, name = owner.name.rpartition(" > " if owner.kind == "section" else ".")
    if owner.signature == "" and name.startswith("cell "):
        return "", "", "", "", body.replace("\\n", " ")
    if start > owner.line:
        return name, scope, "", "", body
    return name, scope, owner.signature, owner.doc, body
