"""Maps a traceback's frames to indexed lines, even from another machine or another version."""

import re
from typing import NamedTuple

from codecite.lookup.context import WINDOW, Location, LookupContext, cite
from codecite.lookup.frames import Frame
from codecite.lookup.paths import Match, matches
from codecite.markup import code
from codecite.records import Fact, Symbol
from codecite.store.snapshot import Snapshot

_MOST_FRAMES = 200
_MOST_CANDIDATES = 12
_MOST_PINNED = 6
_LEAD_UP = 12  # lines before the failing one, whose calls made the values that it failed on
# The group is the name of the package that a file was installed with.
_INSTALLED = re.compile(
    r".*(?:(?:site|dist)-packages/|node_modules/(?:@[^/]+/)?|/pkg/mod/(?:[^/@]+/)*(?=[^/]+@)"
    r"|/registry/src/[^/]+/)([A-Za-z_]\w*(?:-[A-Za-z]\w*)*)"
)
_RUNTIME = re.compile(
    r"(?i)/lib(?:64)?/python[\d.]*/|/python\d+/lib/|^/rustc/|/(?:local|lib)/go[^/]*/src/"
    r"|^/usr/include/|^(?:java|javax|jdk|sun|kotlin|internal)/"
)


class _Mapped(NamedTuple):
    frame: Frame
    place: Location
    exact: bool
    """False where only the function was found."""


def follow_frames(frames: list[Frame], lookup: LookupContext) -> None:
    """Pin and list the frames that are the repositories' own."""
    mapped: list[_Mapped] = []
    callee = None
    for frame in frames[:_MOST_FRAMES]:
        if match := _file_of(frame, lookup.analysis.snapshots):
            line, exact = _line_of(frame, callee, match.snapshot, match.path)
            mapped.append(_Mapped(frame, Location(match.snapshot, match.path, line, line), exact))
        callee = frame.function
    if not mapped:
        lookup.warn("No frame of the traceback is in the indexed code")
        return
    from codecite.lookup.neighbors import pin_callees

    innermost = mapped[0].place
    lookup.places.append(innermost)
    lookup.pin_around(innermost, 2 * WINDOW, asked=True)
    around = innermost.snapshot.enclosing(innermost.path, innermost.start)
    start = max(around.line if around else 1, innermost.start - _LEAD_UP)
    with lookup.attempt("The calls of the failing code were not followed"):
        pin_callees(innermost._replace(start=start), lookup)
    for entry in mapped[1:_MOST_PINNED]:
        lookup.pin_around(entry.place)
    title = lookup.t(
        "The traceback in this code, innermost first: {found} of {total} frames",
        found=len(mapped),
        total=len(frames),
    )
    lookup.report(
        innermost.snapshot, title, (_fact(entry, lookup) for entry in mapped), background=True
    )
    lookup.analysis.hints += f" {around.name}" if around else ""


def _fact(entry: _Mapped, lookup: LookupContext) -> Fact:
    snapshot, path, line, _ = entry.place
    spans = cite(snapshot, path, line)
    text = f"{code(f'{path}:{line}')} {code(spans[0].symbol) if spans[0].symbol else ''}".rstrip()
    said = entry.frame.line
    if not entry.exact:
        text += lookup.t(" (the traceback's line {line} does not fit this version)", line=said)
    elif line != said:
        text += lookup.t(" (line {line} in the traceback)", line=said)
    return Fact(f"{text}: {code(spans[0].text.strip()[:160] or '…')}", spans)


def _file_of(frame: Frame, snapshots: list[Snapshot]) -> Match | None:
    installed = _INSTALLED.match(frame.path)
    if not installed and _RUNTIME.search(frame.path):
        return None
    fitting = []
    for match in matches(snapshots, frame.path)[:_MOST_CANDIDATES]:
        owners = f"{match.snapshot.repo}/{match.path}".lower().replace("-", "_")
        package = installed and installed[1].lower().replace("-", "_")
        if package and package not in owners.removesuffix(".py").split("/"):
            continue
        defines = bool(_named(frame, match.snapshot, match.path))
        quoted = bool(_lines_like(frame, match.snapshot, match.path))
        # A file's name alone says little: every project has a `main.py` and a `utils.py`.
        placed = match.whole and (match.shared > 1 or "/" not in frame.path.lstrip("./"))
        placed |= match.shared > (1 if package else 2)
        unnamed = not frame.function and not frame.source and (match.whole or match.shared > 1)
        if (defines or quoted or placed or unnamed) and match.snapshot.lines(match.path):
            fitting.append((match.shared + 2 * quoted + defines, match))
    return max(fitting, key=lambda pair: pair[0])[1] if fitting else None


def _line_of(frame: Frame, callee: str | None, snapshot: Snapshot, path: str) -> tuple[int, bool]:
    """A frame's line, and whether it is certain.

    It is found by the quoted source, else by the call to the next frame, else by number or name.
    """
    lines = snapshot.lines(path)
    functions = _named(frame, snapshot, path)

    def inside(line: int) -> bool:
        return any(symbol.start_line <= line <= symbol.end_line for symbol in functions)

    quoted = _lines_like(frame, snapshot, path)
    options = [line for line in quoted if inside(line)] or quoted
    if not options and callee:
        call = re.compile(rf"(?<!\w){re.escape(callee)}\(")
        bodies = (range(symbol.line + 1, symbol.end_line + 1) for symbol in functions)
        options = [line for body in bodies for line in body if call.search(lines[line - 1])]
        # A call that spans lines is reported at its last by some runtimes.
        if inside(frame.line) and any(0 <= frame.line - line < 2 for line in options):
            options = [frame.line]
    if options:
        return min(options, key=lambda line: abs(line - frame.line)), True
    is_built = not frame.path.endswith(path.rpartition(".")[2])  # so its numbers say nothing
    if (inside(frame.line) and not is_built) or (not functions and frame.line <= len(lines)):
        return frame.line, frame.source is None and not is_built
    nearest = min(functions, key=lambda symbol: abs(symbol.line - frame.line), default=None)
    return (nearest.line if nearest else len(lines)), False


def _named(frame: Frame, snapshot: Snapshot, path: str) -> list[Symbol]:
    return [symbol for symbol in snapshot.symbols(path) if symbol.bare_name == frame.function]


def _lines_like(frame: Frame, snapshot: Snapshot, path: str) -> list[int]:
    if not frame.source:
        return []
    wanted = frame.source.split()
    lines = enumerate(snapshot.lines(path), 1)
    return [number for number, line in lines if wanted[0] in line and line.split() == wanted]
