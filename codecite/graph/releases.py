"""A repository's tags, and what differs between two of them. Neither tag needs to be indexed."""

import re
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from codecite.errors import NotFound
from codecite.graph.bounded_git import SECONDS
from codecite.graph.commits import LOG, Commit, CommitReader
from codecite.ingest.parsing import outline
from codecite.ingest.roles import role_of
from codecite.languages.table import LANGUAGES, language_of
from codecite.records import Symbol
from codecite.store.snapshot import Snapshot
from codecite.textfile import decode, split_lines

VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+)+(?:[-.]?(?:a|b|rc|alpha|beta|dev)\.?\d*\b)?", re.I)
_CHANGELOG = re.compile(r"(?i)[\d-]*(?:change(?:s|log)|history|news|release[-_]?notes)(?:\.\w+)?")
_MOST_COMMITS = 5000  # several years of a busy project
_FILES_AT_ONCE = 16  # whose two versions fit in the limit on one command's output
_COMPARING = threading.Lock()  # parsing two releases keeps a core busy, so one pair at a time
_MOST_REMEMBERED = 8  # pairs of tags, per snapshot
_INTERNAL = re.compile(r"(?:^|/)(?:internal/|\.)")


class Tag(NamedTuple):
    name: str
    commit: str

    @property
    def version(self) -> str:
        """`1.2.0` for the tag `v1.2.0`, and "" for a tag with no number."""
        found = VERSION.search(self.name)
        return found[0] if found else ""


@dataclass(frozen=True, slots=True)
class ApiChange:
    change: Literal["removed", "changed", "added"]
    """`changed` is said of the signature, not of the body."""
    symbol: Symbol
    """As in the newer tag, unless it was removed."""


class Releases:
    def __init__(self, snapshot: Snapshot) -> None:
        self._reader = snapshot.derived(CommitReader)
        self._git = self._reader.git
        self._repo = snapshot.repo
        self._compared = snapshot.derived(_remembered_comparisons)
        self.tags = self._tags()
        """Oldest first."""

    def find(self, name: str) -> Tag | None:
        """The tag that people mean: `1.2` may be `v1.2.0` or `project-1.2`."""
        if exact := [tag for tag in self.tags if tag.name == name]:
            return exact[0]
        number = name.lower().removeprefix("v")
        fitting = [tag for tag in self.tags if tag.version.lower() in (number, f"{number}.0")]
        # One repository may also tag the versions of its libraries, as in `parser-1.2.0`.
        own = re.compile(rf"(?i)(?:(?:{re.escape(self._repo)}|rel)[a-z_-]*)?v?\d")
        fitting = [tag for tag in fitting if number and own.match(tag.name)]
        return min(fitting, key=lambda tag: len(tag.name), default=None)

    def resolve(self, name: str) -> Tag:
        """`HEAD` is the snapshot's commit."""
        if tag := Tag(name, self._reader.head) if name == "HEAD" else self.find(name):
            return tag
        latest = ", ".join(tag.name for tag in self.tags[:-4:-1])
        hint = f"The latest are {latest}" if latest else "It has no tags"
        raise NotFound(f"{self._repo} has no tag {name[:80]!r}. {hint}")

    def before(self, tag: Tag) -> Tag | None:
        """The release that `tag` follows: the highest lower version with the same prefix."""
        prefix = tag.name.partition(tag.version)[0].rstrip("v") if tag.version else None
        earlier = [
            other
            for other in self.tags
            if re.fullmatch(r"[\d.]+", other.version)
            and other.name.removesuffix(other.version).rstrip("v") == prefix
            and _numbers(other) < _numbers(tag)
        ]
        return max(earlier, key=_numbers, default=None)

    def in_order(self, one: Tag, other: Tag) -> tuple[Tag, Tag]:
        """The older first."""
        return (other, one) if other.version and _numbers(other) < _numbers(one) else (one, other)

    def versions_between(self, base: Tag, head: Tag) -> set[str]:
        """The versions after `base`, up to and with `head`."""
        tags = self._tags(f"--merged={head.commit}", f"--no-merged={base.commit}")
        return {tag.version for tag in (*tags, head) if self.find(tag.version)}

    def commits(self, base: Tag, head: Tag) -> tuple[list[tuple[Commit, list[str]]], bool]:
        """Each commit with its files, newest first, and whether those are all the commits."""
        scope = (f"-{_MOST_COMMITS}", "--no-merges", f"{base.commit}..{head.commit}", "--")
        messages = self._git.run(*LOG, *scope)
        names = self._git.run("log", "--format=%x00%H", "--name-only", "--no-renames", *scope)
        entries = (entry.split("\n") for entry in names.data.decode(errors="replace").split("\0"))
        paths = {commit: list(filter(None, files)) for commit, *files in entries}
        commits = [(c, paths.get(c.id, [])) for c in self._reader.parse(messages.data)]
        return commits, messages.complete and names.complete and len(commits) < _MOST_COMMITS

    def changed_paths(self, base: Tag, head: Tag) -> list[str]:
        options = ("-r", "-z", "--name-only", "--no-renames", base.commit, head.commit)
        paths = self._git.whole("diff-tree", *options).decode(errors="replace").split("\0")
        return [path for path in paths if path and "\n" not in path and self._reader.admits(path)]

    def added_lines(self, base: Tag, head: Tag, path: str) -> list[str]:
        patch = self._git.whole("diff-tree", "-p", "-U0", base.commit, head.commit, "--", path)
        lines = self._reader.shown_patch(patch.decode(errors="replace")).partition("\n@@")[2]
        return [line[1:] for line in lines.split("\n") if line.startswith("+")]

    def api_changes(self, base: Tag, head: Tag) -> tuple[list[ApiChange], bool]:
        """The public definitions that differ, and whether every changed file was compared."""
        if not _COMPARING.acquire(timeout=SECONDS):
            return [], False
        try:
            key = base.commit, head.commit
            if key not in self._compared:  # an asker who waited gets the other's result
                changes, complete = self._api_changes(base, head)
                if not complete:
                    return changes, False
                if len(self._compared) >= _MOST_REMEMBERED:
                    self._compared.clear()
                self._compared[key] = changes
            return self._compared[key], True
        finally:
            _COMPARING.release()

    def _api_changes(self, base: Tag, head: Tag) -> tuple[list[ApiChange], bool]:
        paths = [
            path
            for path in self.changed_paths(base, head)
            if is_product_code(path) and not _INTERNAL.search(path)
        ]
        deadline = time.monotonic() + SECONDS
        old: list[Symbol] = []
        new: list[Symbol] = []
        compared = 0
        for at in range(0, len(paths), _FILES_AT_ONCE):
            batch = paths[at : at + _FILES_AT_ONCE]
            wanted = "".join(f"{tag.commit}:{path}\n" for path in batch for tag in (base, head))
            left = deadline - time.monotonic()
            output = self._git.run("cat-file", "--batch", stdin=wanted.encode(), seconds=left)
            texts = _blobs(output.data)
            for path, before, after in zip(batch, texts, texts, strict=False):
                old += _public(path, before)
                new += _public(path, after)
                compared += 1
        return _compare(old, new), compared == len(paths)

    def _tags(self, *filters: str) -> list[Tag]:
        fields = "--format=%(refname:strip=2) %(*objectname) %(objectname)"
        output = self._git.whole(
            "for-each-ref", "--sort=creatordate", fields, *filters, "refs/tags"
        )
        return [Tag(*line.split()[:2]) for line in output.decode(errors="replace").splitlines()]


def is_changelog(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder in ("", "doc", "docs") and bool(_CHANGELOG.fullmatch(name)) and not _is_code(path)


def is_product_code(path: str) -> bool:
    return role_of(path) == "source" and _is_code(path)


def _remembered_comparisons(_: Snapshot) -> dict[tuple[str, str], list[ApiChange]]:
    return {}


def _is_code(path: str) -> bool:
    return bool(LANGUAGES[language_of(path)].grammar)


def _numbers(tag: Tag) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", tag.version)[:3]]


def _blobs(output: bytes) -> Iterator[str]:
    """The texts in the output of `git cat-file --batch`. A missing file is empty."""
    at = 0
    while (end := output.find(b"\n", at)) >= 0:
        size = output[at:end].rpartition(b" ")[2]
        at = end + 1 + (int(size) + 1 if size.isdigit() else 0)
        if at <= len(output):
            yield decode(output[end + 1 : at]).text


def _public(path: str, text: str) -> Iterator[Symbol]:
    language, lines = language_of(path), split_lines(text)
    exported = LANGUAGES[language].exported
    hidden_until = 0  # the end of the last function, variable or private definition
    for symbol in outline(path, text):
        if symbol.line <= hidden_until:
            continue
        name = symbol.bare_name
        public = not name.startswith(("_", "#")) or name.endswith("__")
        if language == "go":
            public = all(part[:1].isupper() for part in symbol.name.split("."))
        elif exported:
            public = public and bool(re.match(exported, lines[symbol.line - 1]))
        if path.endswith((".c", ".cc", ".cpp")) and symbol.kind != "function":
            public = False  # other files see only what a header has
        if public and symbol.kind not in ("declaration", "section"):
            yield symbol
        # A Rust `impl` block is never marked public, though its methods are.
        if symbol.kind in ("function", "method", "variable") or not (public or language == "rust"):
            hidden_until = symbol.end_line


def _compare(old: Sequence[Symbol], new: Sequence[Symbol]) -> list[ApiChange]:
    """Definitions are matched by name and signature, so one that only moved is no change."""

    def key(symbol: Symbol) -> tuple[str, str]:
        return symbol.name, "" if symbol.kind == "variable" else "".join(symbol.signature.split())

    old_keys, new_keys = set(map(key, old)), set(map(key, new))
    gone = {s.name: s for s in old if key(s) not in new_keys}
    come = {s.name: s for s in new if key(s) not in old_keys}
    changes = [
        *(ApiChange("removed", s) for name, s in gone.items() if name not in come),
        *(ApiChange("changed", s) for name, s in come.items() if name in gone),
        *(ApiChange("added", s) for name, s in come.items() if name not in gone),
    ]
    # A class that came or went stands for its members.
    whole = {(c.change, c.symbol.name) for c in changes if c.change != "changed"}
    return [c for c in changes if (c.change, c.symbol.name.rpartition(".")[0]) not in whole]
