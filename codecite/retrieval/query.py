"""What a search is asked for, checked once on the way in."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from codecite.errors import BadInput
from codecite.languages.table import language_named
from codecite.records import Turn
from codecite.settings import MAX_BUDGET, MIN_BUDGET
from codecite.store.snapshot import File

Signals = Literal["all", "words", "vectors"]
SPAN_OVERHEAD = 60
"""The characters that a span's heading takes in a prompt. They count against the budget."""
MAX_QUESTION = 100_000


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    budget: int
    paths: tuple[str, ...] = ()
    """Folders, files or globs. A file must match one."""
    languages: tuple[str, ...] = ()
    history: tuple[Turn, ...] = ()
    explain: bool = False
    signals: Signals = "all"
    hints: str = ""
    """More words to search by, such as a translation. They are not the asker's claims."""

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise BadInput("The question is empty")
        if len(self.text) > MAX_QUESTION:
            raise BadInput(f"The question is longer than {MAX_QUESTION:,} characters")
        if not MIN_BUDGET <= self.budget <= MAX_BUDGET:
            raise BadInput(f"The budget must be {MIN_BUDGET} to {MAX_BUDGET:,} characters")
        # Lone surrogates arrive from argv and JSON, and nothing downstream can encode them.
        object.__setattr__(self, "text", self.text.encode(errors="replace").decode())
        object.__setattr__(self, "languages", tuple(map(language_named, self.languages)))

    def admits(self, file: File) -> bool:
        """Whether the filters let `file` through."""
        if self.languages and file.language not in self.languages:
            return False
        return not self.paths or any(_matches(file.path, pattern) for pattern in self.paths)


def _matches(path: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./").rstrip("/")
    if pattern in (".", "") or f"{path}/".startswith(f"{pattern}/"):
        return True
    # `*` crosses folders here, so `**/` only has to be allowed to match nothing.
    flat = pattern.replace("**/", "")
    return any(fnmatchcase(path, glob) for glob in (pattern, flat, f"{pattern}/*"))
