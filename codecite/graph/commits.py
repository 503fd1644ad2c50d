"""Reads commits from `git log`, without the patches of files that indexing would leave out."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass

from codecite.errors import BadInput
from codecite.graph.bounded_git import BoundedGit
from codecite.ingest.listing import ignored_by
from codecite.ingest.selection import installed_folder, reason_by_content, reason_by_name
from codecite.languages.table import LANGUAGES, language_of
from codecite.store.snapshot import Snapshot

LOG = (
    *("log", "--no-notes", "--encoding=UTF-8", "--src-prefix=a/", "--dst-prefix=b/"),
    "--format=%x00%H%x00%aN%x00%as%x00%s%x00%b%x00",
)
"""The command whose output `CommitReader.parse` reads."""
GIVEN = ("--no-walk=unsorted", "--stdin")
"""Options of `LOG` for reading just the commits on its input."""
_COMMIT_START = re.compile(r"\0(?=[0-9a-f]{40,64}\0)")
_FILE_START = re.compile(r"(?m)^(?=diff --git )")
_FILE_NAME = re.compile(r'(?m)^(?:---|\+\+\+) ("?[ab]/[^\t\n]*)')


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    author: str
    date: str
    subject: str
    body: str
    patch: str = ""
    """What it did to the lines or the text that were asked about, if any were."""


class CommitReader:
    """One is shared by all who ask about a snapshot: `snapshot.derived(CommitReader)`."""

    def __init__(self, snapshot: Snapshot) -> None:
        git = snapshot.repository.git
        if git is None or snapshot.commit is None:
            raise BadInput(f"{snapshot.repo} has no git history")
        self.git = BoundedGit(git)
        self.head = snapshot.commit
        self._skipped = {entry.path for entry in snapshot.skipped}
        # Today's ignore rules hold for an old snapshot too.
        commits = {self.head, snapshot.repository.describe().commit or self.head}
        self._ignore_rules: list[Callable[[str], bool]] = [ignored_by(git, c) for c in commits]

    def admits(self, path: str) -> bool:
        """Whether a file's history may be shown, judged by its path."""
        skipped = path in self._skipped or installed_folder(path) or reason_by_name(path)
        return not (skipped or any(ignored(path) for ignored in self._ignore_rules))

    def parse(self, output: bytes) -> tuple[Commit, ...]:
        """The commits in the output of `LOG`. One whose message was cut off is dropped."""
        commits = []
        for entry in _COMMIT_START.split(output.decode(errors="replace"))[1:]:
            *message, patch = (field.strip("\n") for field in entry.split("\0", 5))
            if len(message) == 5:
                commit, author, date, subject, body = message
                commits.append(Commit(commit, author, date, subject, body, self.shown_patch(patch)))
        return tuple(commits)

    def shown_patch(self, patch: str) -> str:
        """`patch` without the files that are ignored or skipped, by their path or their content."""
        return "".join(filter(self._admits_patch, split_by_file(patch)))

    def _admits_patch(self, patch: str) -> bool:
        paths = paths_in(patch)
        if not paths or not all(map(self.admits, paths)):
            return False
        text = re.sub(r"(?m)^[-+ ]", "", patch.partition("\n@@")[2])
        return not reason_by_content(text, LANGUAGES[language_of(paths[-1])])


def split_by_file(patch: str) -> list[str]:
    """Whatever comes before the first file's header, then each file's part of a patch."""
    return _FILE_START.split(patch)


def paths_in(patch: str) -> list[str]:
    """The files whose lines a patch changes. A renamed file has both of its paths."""
    heads = (part.partition("\n@@")[0] for part in split_by_file(patch))
    names = (name for head in heads for name in _FILE_NAME.findall(head))
    return list(dict.fromkeys(_unquoted(name)[2:] for name in names))


def _unquoted(name: str) -> str:
    """Git writes a name with a quote or a control character as a C string."""
    if not name.startswith('"'):
        return name
    unescaped = codecs.decode(name[1:].removesuffix('"').encode(), "unicode_escape")
    return unescaped.encode("latin-1").decode(errors="replace")
