"""Unified diffs, as git, `diff -u` and mail write them: read, and applied in memory."""

import codecs
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from codecite import cancellation
from codecite.errors import BadInput

_MOVE = re.compile(r"(rename|copy) (from|to) (.+)")
_NO_FILE = "/dev/null"


class Hunk(NamedTuple):
    old_line: int
    new_line: int
    old: list[str]
    new: list[str]


@dataclass
class FilePatch:
    old: str | None = None
    """None for a new file."""
    new: str | None = None
    copied: bool = False
    hunks: list[Hunk] = field(default_factory=list)

    def reversed(self) -> "FilePatch":
        hunks = [Hunk(h.new_line, h.old_line, h.new, h.old) for h in self.hunks]
        return FilePatch(self.new, None if self.copied else self.old, False, hunks)


class DoesNotApply(BadInput):
    pass


def read_patch(text: str) -> list[FilePatch]:
    if re.search(r"(?m)^diff --c", text):
        raise BadInput("That is the combined diff of a merge. Give the merge's commit instead")
    try:
        patches = list(map(_file_patch, PatchSet(text.replace("\r\n", "\n"))))
    except UnidiffParseError as error:
        raise BadInput(f"The patch is cut short or damaged: {str(error).strip()[:200]}") from None
    if not patches and text.strip():
        raise BadInput(
            "That is not a unified diff: it has no `diff --git` or `---` and `+++` lines"
        )
    return patches


def apply(patch: FilePatch, lines: list[str]) -> list[str]:
    """A hunk applies at the nearest place that has its lines, as with `git apply`."""
    plain = [line.removesuffix("\r") for line in lines]
    ending = "\r" if lines and lines[0].endswith("\r") else ""
    result: list[str] = []
    done = 0
    for hunk in patch.hunks:
        cancellation.check()
        old = hunk.old
        wanted = hunk.old_line - bool(old)
        fitting = (
            start
            for start in range(done, len(plain) - len(old) + 1)
            if plain[start : start + 1][: len(old)] == old[:1]
            and plain[start : start + len(old)] == old
        )
        start = min(fitting, key=lambda start: abs(start - wanted), default=None)
        if start is None:
            raise DoesNotApply(f"The patch does not fit {patch.old} at line {hunk.old_line}")
        result += lines[done:start] + [line + ending for line in hunk.new]
        done = start + len(old)
    return result + lines[done:]


def _file_patch(file: PatchedFile) -> FilePatch:
    patch = FilePatch(*_paths(file.source_file, file.target_file))
    for line in file.patch_info or ():
        if move := _MOVE.match(line):  # these names, unlike the header's, may safely hold spaces
            patch.copied = move.group(1) == "copy"
            setattr(patch, "old" if move.group(2) == "from" else "new", _unquoted(move.group(3)))
    for hunk in file:
        # The index holds a file's text without its BOM, and a diff of its first line has it.
        old, new = (
            [line.value.removesuffix("\n").removeprefix("\ufeff") for line in side]
            for side in (hunk.source_lines(), hunk.target_lines())
        )
        patch.hunks.append(Hunk(hunk.source_start, hunk.target_start, old, new))
    return patch


def _paths(old: str, new: str) -> tuple[str | None, str | None]:
    first, second = (_unquoted(name.partition("\t")[0]) for name in (old, new))
    prefixed = all(re.match(r"[a-z]/|/dev/null$", name) for name in (first, second))
    # `diff -ru old new` names two folders in place of git's `a` and `b`.
    folders = first != second and first.partition("/")[2] == second.partition("/")[2] != ""
    before, after = (
        None if name == _NO_FILE else name.partition("/")[2] if prefixed or folders else name
        for name in (first, second)
    )
    return before, after


def _unquoted(name: str) -> str:
    if len(name) < 2 or not name[0] == name[-1] == '"':
        return name.removeprefix("./")
    escape = re.compile(rb'\\(?:[0-3][0-7]{2}|[abfnrtv"\\])')
    raw = name[1:-1].encode(errors="replace")
    data = escape.sub(lambda m: codecs.decode(m.group(), "unicode_escape").encode("latin-1"), raw)
    return data.decode(errors="replace")
