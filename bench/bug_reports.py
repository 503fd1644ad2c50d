"""Does a bug's description lead to the lines that its fix changed?

`python -m bench.bug_reports FOLDER...` takes the newest small fixes of each git repository whose
commit messages describe the bug at length. It searches for each message in the commit before the
fix. The author of a fix knows the code, so expect less from a user's report.
"""

import argparse
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import mean

from codecite import Codecite
from codecite.ingest.git import Git
from codecite.ingest.roles import purposes_of

Lines = set[tuple[str, int]]
_LEAST_WORDS = 30
_MOST_FILES, _MOST_LINES = 3, 40
_FIX = re.compile(r"(?i)\b(?:fix(?:e[sd])?|bug|crash|panic|regression)\b")
_NO_BUG = re.compile(r"(?i)\b(?:typos?|docs?|lint|tests?|ci|warnings?|comments?|build)\b")
_TRAILER = re.compile(r"(?mi)^[\w-]+-by:.*$")
_PLACE = re.compile(r"(?m)^--- (?:a/)?(.+)$|^@@ -(\d+)(?:,(\d+))? ")


def fixes(git: Git) -> Iterator[tuple[str, str, Lines]]:
    """Newest first: the commit before a fix, the fix's message, and the lines that it changed."""
    for entry in git.text("log", "-1500", "--no-merges", "--format=%x00%H %P%n%B").split("\0")[1:]:
        ids, subject, *body = entry.split("\n")
        commit, _, parent = ids.partition(" ")
        message = _TRAILER.sub("", "\n".join([subject, *body])).strip()
        is_fix = _FIX.search(subject) and not _NO_BUG.search(subject)
        if parent and is_fix and len(message.split()) >= _LEAST_WORDS:
            lines = changed_lines(git.text("diff", "-U0", "--no-renames", parent, commit))
            if 0 < len(lines) <= _MOST_LINES and len({path for path, _ in lines}) <= _MOST_FILES:
                yield parent, message, lines


def changed_lines(patch: str) -> Lines:
    """The old lines of source files that a patch replaces. An insertion counts the line above."""
    lines: Lines = set()
    path = ""
    for name, start, count in _PLACE.findall(patch):
        if name:
            path = name if purposes_of([name]) == ["source"] else ""
        elif path:
            lines |= {(path, max(int(start), 1) + n) for n in range(max(int(count or 1), 1))}
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.bug_reports", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=5, help="fixes for each repository")
    args = parser.parse_args()
    cc, shares = Codecite(), []
    for folder in args.folders:
        for parent, message, lines in islice(fixes(Git(folder)), args.count):
            name = cc.index(folder, ref=parent).repo
            spans = cc.search(message, repos=name, ref=parent).spans
            shown = {(s.path, n) for s in spans for n in range(s.start_line, s.end_line + 1)}
            shares.append(len(lines & shown) / len(lines))
            print(f"{shares[-1]:.2f} {name}: {message.splitlines()[0][:80]}", flush=True)
    if not shares:
        parser.error("these repositories have no small fix with a long message")
    print(
        f"{mean(shares):.2f} of the changed lines were shown, on average over {len(shares)} fixes"
    )


if __name__ == "__main__":
    main()
