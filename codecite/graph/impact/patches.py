"""Unified diffs, as git, `diff -u` and mail write them: read, and applied in memory."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from codecite.errors import BadInput
from codecite.textfile import split_lines

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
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
    patches: list[FilePatch] = []
    lines = (line.removesuffix("\r") for line in split_lines(text.removeprefix("\ufeff")))
    previous = ""
    in_header = False
    for line in lines:
        if line.startswith("diff --git "):
            names = line.removeprefix("diff --git ")
            # Two names that differ come again below, in a form that spaces cannot confuse.
            patches.append(
                FilePatch(*_paths(names[: len(names) // 2], names[len(names) // 2 + 1 :]))
            )
            in_header = True
        elif line.startswith("diff --c"):
            raise BadInput("That is the combined diff of a merge. Give the merge's commit instead")
        elif line.startswith("+++ ") and previous.startswith("--- "):
            if not in_header:
                patches.append(FilePatch())
            patches[-1].old, patches[-1].new = _paths(previous[4:], line[4:])
            in_header = False
        elif in_header:
            _read_header(patches[-1], line)
        elif patches and (found := _HUNK.match(line)):
            patches[-1].hunks.append(_read_hunk(found, lines))
        previous = line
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
        old = [line.removeprefix("\ufeff") for line in hunk.old]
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
        result += lines[done:start] + [line.removeprefix("\ufeff") + ending for line in hunk.new]
        done = start + len(old)
    return result + lines[done:]


def _read_header(patch: FilePatch, line: str) -> None:
    if line.startswith("new file mode"):
        patch.old = None
    elif line.startswith("deleted file mode"):
        patch.new = None
    elif move := _MOVE.fullmatch(line):
        patch.copied = move.group(1) == "copy"
        setattr(patch, "old" if move.group(2) == "from" else "new", _unquoted(move.group(3)))


def _read_hunk(header: re.Match[str], lines: Iterator[str]) -> Hunk:
    old_line, old_count, new_line, new_count = (int(group or 1) for group in header.groups())
    hunk = Hunk(old_line, new_line, [], [])
    while len(hunk.old) < old_count or len(hunk.new) < new_count:
        line = next(lines, None)
        if line is None or line[:1] not in " +-\\":
            raise BadInput(f"The patch is cut short in the hunk {header.group()}")
        if line[:1] in " -":  # an editor may have stripped the space from an empty line
            hunk.old.append(line[1:])
        if line[:1] in " +":
            hunk.new.append(line[1:])
    return hunk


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
