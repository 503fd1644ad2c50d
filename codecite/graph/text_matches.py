"""Checks the graph's lists against a plain text search, so that a short list can be trusted.

A text match is a line that spells a name and that the graph cannot account for: it is in a skipped
file or a language with no grammar, or the name is in a string, a comment or a template.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np

from codecite import words
from codecite.graph import linker
from codecite.graph.facts import UNREAD
from codecite.graph.lookup import word_keys
from codecite.graph.records import HAS_MATCHES, MatchKind, TextMatch
from codecite.graph.tables import Indexes, Mask, Tables
from codecite.ingest.selection import TOO_LARGE
from codecite.languages.table import LANGUAGES, language_of
from codecite.store.snapshot import Snapshot
from codecite.textfile import split_lines

MOST_SHOWN = 20
"""The text matches that come with a page of results. Without a limit, all of them do."""
UNREAD_CODE: tuple[MatchKind, ...] = ("skipped", "unparsed")
_PROSE: tuple[MatchKind, ...] = ("string", "comment", "document")
_EXCERPT = 200  # characters of a line, as for a reference
_FILES_NAMED = 5
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`""")


class Matches(NamedTuple):
    """The likeliest uses first."""

    found: list[TextMatch]

    @classmethod
    def of(cls, matches: Iterable[TextMatch]) -> "Matches":
        """In order, with one for each line."""
        by_line = {(match.path, match.line): match for match in matches}
        order = get_args(MatchKind).index
        return cls(sorted(by_line.values(), key=lambda m: (order(m.kind), m.path, m.line)))

    def where(self, wanted: Callable[[TextMatch], object]) -> "Matches":
        return Matches(list(filter(wanted, self.found)))

    def shown(self, limit: int | None) -> tuple[TextMatch, ...]:
        return tuple(self.found[: limit and MOST_SHOWN])

    def warnings(self, snapshot: Snapshot) -> tuple[str, ...]:
        """Names the code that may hold more uses, for a reader who looks only at the list."""
        unread = [m.path for m in self.found if m.kind in UNREAD_CODE and _may_be_code(m.path)]
        large = [
            entry.path
            for entry in snapshot.skipped
            if entry.reason.startswith(TOO_LARGE) and LANGUAGES[language_of(entry.path)].family
        ]
        causes = ((HAS_MATCHES, unread), ("These files are too large to be searched", large))
        return tuple(f"{cause}: {some(paths)}" for cause, paths in causes if paths)


def unaccounted(
    tables: Tables,
    names: Collection[str],
    listed: Indexes,
    *,
    doubted: Indexes | None = None,
    unread_only: bool = False,
) -> Matches:
    """The lines that spell one of the bare `names`, other than those that the graph explains.

    It explains the uses that are `listed`, and those that it has resolved to something else. The
    uses in `doubted` count as unexplained all the same.
    """
    found = list(_in_skipped_code(tables.snapshot, names))
    is_read = _read_files(tables)
    for name in sorted(filter(words.IDENTIFIER.search, names)):
        as_code = _written_as_code(name)
        explained = _explained(tables, name, listed, doubted)
        for file, number, line, column in _indexed_lines(tables, name, ~(is_read & unread_only)):
            if (file, number) not in explained:
                path, language = tables.files[file].path, tables.files[file].language
                kind = _kind(language, line, column, is_read=bool(is_read[file]))
                if kind not in _PROSE or words.looks_like_code(name) or as_code.search(line):
                    found.append(_match(path, number, kind, line, column))
    return Matches.of(found)


def _read_files(tables: Tables) -> Mask:
    is_read: Mask = np.array(tables.link_ids, np.int64) != 0
    is_read[tables.file_of[tables.has_duty(UNREAD)]] = False
    # A notebook may be in another language than Python, or hold each cell on one line.
    notebooks = np.array([file.language == "notebook" for file in tables.files], bool)
    is_read[notebooks & (np.diff(tables.first_use) == 0)] = False
    return is_read


def _explained(
    tables: Tables, name: str, listed: Indexes, doubted: Indexes | None
) -> set[tuple[int, int]]:
    """The file and line of each use of `name` that needs no second look."""
    keys = word_keys(name)
    defines = np.append(np.isin(tables.definitions["word"], keys), False)  # the last is for -1
    outside = tables.target_is(linker.EXTERNAL, linker.FOREIGN)
    settled = defines[tables.meant] | (outside & np.isin(tables.targets["key"], keys))
    uses = np.concatenate([np.flatnonzero(settled[tables.target_of]), listed])
    uses = uses if doubted is None else np.setdiff1d(uses, doubted)
    return set(zip(tables.use_file[uses].tolist(), tables.uses["line"][uses].tolist(), strict=True))


def _indexed_lines(tables: Tables, name: str, files: Mask) -> Iterator[tuple[int, int, str, int]]:
    """File, line number, line and column. The words index says which chunks are worth reading."""
    snapshot, layout = tables.snapshot, tables.snapshot.layout
    chunks = snapshot.chunks_that_may_hold(max(words.IDENTIFIER.findall(name), key=len))
    chunks = chunks[files[layout.file[chunks]]]
    spans = (layout.file[chunks], layout.chunks["start"][chunks], layout.chunks["end"][chunks])
    pattern = words.whole_word(name)
    for file, start, end in zip(*(column.tolist() for column in spans), strict=True):
        lines = snapshot.lines(layout.files[file].path)
        for number, line in enumerate(lines[start - 1 : end], start):
            if name in line and (found := pattern.search(line)):
                yield file, number, line, found.start()


def _in_skipped_code(snapshot: Snapshot, names: Collection[str]) -> Iterator[TextMatch]:
    for path in snapshot.skipped_code if names else ():
        text = snapshot.skipped_text(path)
        for name in (name for name in sorted(names) if name and name in text):
            pattern = words.whole_word(name)
            for number, line in enumerate(split_lines(text), 1):
                if name in line and (found := pattern.search(line)):
                    yield _match(path, number, "skipped", line, found.start())


def _written_as_code(name: str) -> re.Pattern[str]:
    """An everyday word as a name: `"parse"`, `x.parse` or `parse(`, but not "cannot parse it"."""
    word = re.escape(name)
    return re.compile(
        rf"""(["'`]){word}\1|(?:[.:#@&$`{{\[]|->|\{{\{{ ){word}(?!\w)"""
        rf"|{words.whole_word(name).pattern}(?:[(<]|\.\w)"
    )


def _kind(language: str, line: str, column: int, *, is_read: bool) -> MatchKind:
    """Judged by the line alone, so the inside of a docstring counts as `other`."""
    row = LANGUAGES[language]
    if row.split in ("markdown", "rst"):
        return "document"
    if not is_read:
        return "config" if language == "config" else "unparsed"
    before = line[:column]
    unquoted = _QUOTED.sub("", before)
    if before.lstrip().startswith(tuple(row.comments)) or f" {row.comments[0]} " in unquoted:
        return "comment"
    return "string" if any(quote in unquoted for quote in "\"'`") else "other"


def _match(path: str, number: int, kind: MatchKind, line: str, column: int) -> TextMatch:
    start = max(0, column - _EXCERPT // 4) if len(line) > _EXCERPT else 0
    return TextMatch(path, number, kind, line[start : start + _EXCERPT].strip())


def _may_be_code(path: str) -> bool:
    return not path.endswith((".css", ".scss", ".csv", ".tsv", ".po", ".pot", ".snap"))


def some(paths: Sequence[str]) -> str:
    """The first few paths, and a count of the others."""
    distinct = list(dict.fromkeys(paths))
    more = len(distinct) - _FILES_NAMED
    return ", ".join(distinct[:_FILES_NAMED]) + (f" and {more:,} more" if more > 0 else "")
