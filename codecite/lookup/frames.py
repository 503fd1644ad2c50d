"""Parses the stack frames out of a pasted traceback. tracebacks.py maps them to the code."""

import re
from dataclasses import dataclass
from functools import cache

_LINE = r"(?P<line>\d{1,9})"
_COLUMN = r"(?::\d{1,9})?"
_PATH = r"(?P<path>(?:[A-Za-z]:|[a-z-]{2,20}:(?=//)(?://[\w.]{1,60}:\d{1,5})?)?[^\s:()]{1,400}+)"
_SPACED_PATH = _PATH.replace(r"\s", r"\n")
_NAME = r"(?P<name>[^\s(]{1,300}+)"
_OUTERMOST_FIRST = (
    # Python. The line of source is missing where the traceback was trimmed or flattened.
    rf'File ["“](?P<path>[^"”\n]{{1,400}}+)["”], line {_LINE}(?:,? in (?P<name>[\w<>.]{{1,200}}+))?'
    r"(?: ?\n (?!File [\"“])(?P<source>[^\n]{1,400}+))?(?:\n [~^]{1,400}+$)?",
    rf"^ ?File {_PATH}:{_LINE}(?:, in {_NAME}[^\n]*+)?",  # IPython
    rf"^ ?{_PATH}:{_LINE}: in {_NAME}(?:\n (?P<source>[^\n]{{1,400}}+))?",  # pytest
)
_INNERMOST_FIRST = (
    # Node, Java and Kotlin
    rf"\bat (?:async |new )?{_NAME}(?: \[as \w{{1,99}}\])? ?\({_SPACED_PATH}:{_LINE}{_COLUMN}\)",
    # gdb and the sanitizers
    rf"^ ?\#\d{{1,4}} (?:0x\w{{1,16}} in )?{_NAME}(?:[^\n]|\n (?=at )){{0,400}}? ?(?<= ){_PATH}"
    rf":{_LINE}{_COLUMN} ?$",
    # Rust's backtrace; then its panic, and a frame of Node's that has no name
    rf"^ ?\d{{1,4}}: (?:0x\w{{1,16}} - )?(?P<name>[^\n]{{1,300}}+)\n at {_PATH}:{_LINE}{_COLUMN}",
    rf"(?:^ ?at (?:async )?|panicked at (?:'[^\n]{{0,200}}', )?){_PATH}:{_LINE}{_COLUMN}",
    rf"^ ?(?P<name>[\w$.<>/]{{0,200}}+)@{_PATH}:{_LINE}:\d{{1,9}}",  # Firefox and Safari
    # Go
    r"^ ?(?:created by )?(?P<name>(?:[^\s(]|\(\*){1,300}+)[^\n]{0,300}+\n "
    rf"{_PATH}(?<=\.go):{_LINE}(?: \+0x\w{{1,16}})?",
)
_LIKELY = re.compile(r", line \d|\.\w{1,5}:\d")
_HEADING = re.compile(
    r"Traceback \(most recent call last\):?|goroutine \d{1,9} \[[\w ,]{1,40}\]:|stack backtrace:"
    r"|During handling of the above exception, another exception occurred:"
    r"|The above exception was the direct cause of the following exception:"
)
# torchrun puts the rank before each line.
_LOG_PREFIX = re.compile(r"(?m)^\[(?:rank|default)\d{1,6}\]:")
_GENERATED = re.compile(r"func\d+|h[0-9a-f]{16}|\d+|closure")


@dataclass(frozen=True, slots=True)
class Frame:
    path: str
    """The path on the machine that printed it, with `/` between folders."""
    line: int
    function: str | None
    """The bare name."""
    source: str | None = None


def split_frames(text: str) -> tuple[list[Frame], str]:
    """The distinct frames, innermost first, and the text that is left without them."""
    if not _LIKELY.search(text):
        return [], text
    rest = re.sub(r"[^\S\n]+", " ", _LOG_PREFIX.sub("", text).replace("\r", ""))
    by_depth: dict[int, Frame] = {}
    for pattern in (*_OUTERMOST_FIRST, *_INNERMOST_FIRST):
        sign = -1 if pattern in _OUTERMOST_FIRST else 1
        by_depth |= {sign * m.start(): _frame(m) for m in _compiled(pattern).finditer(rest)}
        # Blanks keep the positions, by which frames of several forms are put in order.
        rest = _compiled(pattern).sub(lambda match: "\n" * len(match[0]), rest)
    if not by_depth:
        return [], text
    frames = dict.fromkeys(by_depth[depth] for depth in sorted(by_depth))
    return list(frames), re.sub(r"\n\s+", "\n", _HEADING.sub("", rest))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE)


def _frame(match: re.Match[str]) -> Frame:
    parts = match.groupdict()
    path, name = match["path"].replace("\\", "/"), parts.get("name") or ""
    if path.endswith((".java", ".kt", ".scala")) and "/" not in path:
        # These give a package, and a file without its folder.
        path = "/".join([*name.rpartition("/")[2].split(".")[:-2], path])
    if name.startswith("<") and name.endswith(">"):
        name = ""
    names = re.findall(r"[^\W\d]\w*", re.sub(r"<[^<>]*>", "", name))
    function = next((part for part in reversed(names) if not _GENERATED.fullmatch(part)), None)
    return Frame(path, int(match["line"]), function, (parts.get("source") or "").strip() or None)
