"""The rules of `.codeciteignore`: which files they leave out, and which they bring back."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from codecite.errors import BadInput
from codecite.ingest.selection import IGNORE_FILE
from codecite.textfile import decode

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Wish = Literal["", "ignored", "matched", "named"]
"""What the rules say of a path: nothing, leave it out, or bring it back by a pattern or by name."""


class IgnoreRules:
    """Rules in the syntax of `.gitignore`. Given `paths`, it warns of mistyped rules."""

    def __init__(self, data: bytes, paths: Sequence[str] | None = None) -> None:
        self.warnings: list[str] = []
        lines = decode(data).text.splitlines() if data.strip() else []
        self._rules = [self._corrected(line, paths) for line in lines if line.strip()]
        self._all = _compile(self._rules) if self._rules else None
        ignoring = [rule for rule in self._rules if not rule.startswith("!")]
        self._ignoring = _compile(ignoring) if self._rules else None

    def wish(self, path: str) -> Wish:
        if self._all is None or self._ignoring is None:
            return ""
        found = self._all.check_file(path)
        if found.index is None:
            return ""
        if found.include:
            return "ignored"
        if self._rules[found.index].strip("! ").rpartition("/")[2] == path.rpartition("/")[2]:
            return "named"
        # In an allow list such as `*` and then `!src/`, the `!` only undoes the rule before it.
        return "" if self._ignoring.match_file(path) else "matched"

    def _corrected(self, rule: str, paths: Sequence[str] | None) -> str:
        """The rule that was meant, where one typed with `\\` or `./` matches nothing."""
        meant = re.sub(r"^(!?)\./", r"\1/", re.sub(r"\\(?![#! \[\]])", "/", rule))
        if paths is None:
            return meant
        if meant == rule or rule.startswith("#") or _matches_any(rule, paths):
            return rule
        if _matches_any(meant, paths):
            self.warnings.append(
                f"{IGNORE_FILE}: `{rule}` matches nothing as it is typed, and was read as `{meant}`"
            )
            return meant
        self.warnings.append(
            f"{IGNORE_FILE}: `{rule}` matches nothing. Separate folders with `/`, without `./`"
        )
        return meant if rule.endswith("\\") else rule


def _matches_any(rule: str, paths: Sequence[str]) -> bool:
    try:
        return any(map(_compile([rule.removeprefix("!")]).match_file, paths))
    except BadInput:
        return False


def _compile(rules: Sequence[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(rules)
    except ValueError as error:
        raise BadInput(f"{IGNORE_FILE} has a bad rule: {error}") from None
