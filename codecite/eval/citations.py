"""Citations as different systems write them: `[2]`, or `src/tax.py:10-20` in any brackets."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from codecite.eval.measures import LineRange, lines_of
from codecite.eval.workspace import SuiteRepository
from codecite.records import Citation

if TYPE_CHECKING:
    from codecite.store.snapshot import Snapshot

# A path may hold brackets of its own, as in `app/(main)/[id]/page.tsx`.
_PATH = r"(?:[\w./@+-]|(?<=/)[(\[]{1,2}[\w.-]+[)\]]{1,2}){1,300}"
_NAMED = re.compile(
    rf"(?<![\w./@+:-])(?P<path>{_PATH})(?::L?|#L)(?P<start>\d{{1,9}})(?:[-–]L?(?P<end>\d{{1,9}}))?\b"
)
_CODE_OR_NUMBER = re.compile(r"(?s)(`+).*?\1|\[(\d{1,9})\]")
_OPEN, _CLOSE = "\ue000", "\ue001"  # stand around a citation while its brackets are rewritten
_RUN = rf"{_OPEN}[^{_CLOSE}]*{_CLOSE}(?:[ ,;]*{_OPEN}[^{_CLOSE}]*{_CLOSE})*"


def ranges_named(text: str, snapshot: "Snapshot") -> list[LineRange]:
    """Each `path:10-20` in a text, once."""
    return list(dict.fromkeys(filter(None, (_range(m, snapshot) for m in _NAMED.finditer(text)))))


def citations_of(places: Iterable[LineRange], corpus: SuiteRepository) -> tuple[Citation, ...]:
    """Numbered from 1. Lines that do not exist give no text, and so fail the later check."""
    return tuple(
        Citation(
            id=number,
            repo=corpus.name,
            commit=corpus.snapshot.commit,
            path=path,
            start_line=start,
            end_line=end,
            text="\n".join(lines_of(corpus.snapshot, path)[start - 1 : end]),
            symbol=None,
            url=None,
        )
        for number, (path, start, end) in enumerate(places, 1)
    )


def written_alike(text: str, citations: Sequence[Citation], snapshot: "Snapshot") -> str:
    """The text with every citation as `[path:10-20]`, so that a judge cannot tell who wrote it."""
    by_number = {c.id: LineRange(c.path, c.start_line, c.end_line) for c in citations}

    def marked(match: re.Match[str], place: LineRange | None) -> str:
        if place is None:
            return match[0]
        return f"{_OPEN}{place.path}:{place.start_line}-{place.end_line}{_CLOSE}"

    text = _NAMED.sub(lambda m: marked(m, _range(m, snapshot)), text)
    text = _CODE_OR_NUMBER.sub(lambda m: marked(m, by_number.get(int(m[2] or -1))), text)
    for brackets in ("`({})`", r"\[({})\](?:\([^()\s]*\))?", r"\(({})\)"):
        text = re.sub(brackets.format(_RUN), r"\1", text)
    text = re.sub(rf"{_CLOSE}[ ,;]*{_OPEN}", "] [", text)
    return text.replace(_OPEN, "[").replace(_CLOSE, "]")


def _range(match: re.Match[str], snapshot: "Snapshot") -> LineRange | None:
    """None for what only looks like lines, such as `localhost:8080` or `12:30`."""
    path = match["path"].removeprefix("./")
    if path not in snapshot.files:
        endings = [known for known in snapshot.files if known.endswith(f"/{path}")]
        if len(endings) == 1:
            path = endings[0]
        elif not re.search(r"/.*\.[A-Za-z]\w*$", path):  # else it is a wrong path, and counts
            return None
    return LineRange(path, int(match["start"]), int(match["end"] or match["start"]))
