"""Whether a path, a name or a quotation that a model wrote is really in the code."""

import builtins
import keyword
import re
from collections.abc import Sequence
from functools import cached_property

from codecite import words
from codecite.answer.registry import CitationRegistry
from codecite.records import Span
from codecite.store.snapshot import Snapshot

_PATH = re.compile(r"(?P<path>[\w.@+/-]+?)(?:(?::|#L)(?P<start>\d+)(?:[-–:]L?(?P<end>\d+))?)?")
_SUFFIX = re.compile(
    r"\.(?:pyi?|ipynb|[cm]?[jt]sx?|go|rs|java|kts?|cc|cpp|cuh?|[ch]|hpp|cs|rb|php|sh|md|rst|txt|toml"
    r"|ya?ml|json|cfg|ini|html|css|sql|xml|proto)$"
)
_NAME = re.compile(
    r"[@*&.]{0,2}(?P<name>[\w$]+(?:(?:\.|::|->|#)~?[\w$]+)*)(?:\(\s*(?:\.\.\.|…)?\))?"
)
_CALL = re.compile(r"(?P<name>[\w.:]+)\((?P<arguments>[\w\s,*]*)\)")
_GAP = re.compile(r"(?m)^\s*(?:#|//)\s*(?:\.\.\.|…).*|\.\.\.|…")
_LINE_NUMBER = re.compile(r"(?m)^ *\d+\|")
_EVERYDAY = frozenset(
    {*keyword.kwlist, *dir(builtins), "true", "false", "null", "nil", "undefined", "self", "this"}
    | {"GitHub", "GitLab", "JavaScript", "TypeScript", "PyTorch", "PyPI", "macOS", "iOS", "OAuth"}
    | {"Node.js", "NumPy", "PostgreSQL", "MySQL", "SQLite", "WebSocket", "CPython", "PowerShell"}
)


class GroundingCheck:
    def __init__(self, snapshots: Sequence[Snapshot], ledger: CitationRegistry) -> None:
        self._snapshots = snapshots
        self._ledger = ledger
        self._proposed: set[str] = set()

    def propose(self, code: str) -> None:
        """Names that the answer's own code brings in are no inventions."""
        self._proposed.update(words.IDENTIFIER.findall(code))

    def exists(self, written: str) -> bool | None:
        """Whether a path or a name exists. None where `written` is neither."""
        if written in _EVERYDAY:
            return True
        path, name = _PATH.fullmatch(written), _NAME.fullmatch(written)
        if path and (_SUFFIX.search(path["path"]) or "/" in path["path"]):
            last = int((path["end"] or path["start"] or "0")[:9])
            # `request.json` and `/users/new` look like files too.
            return self._has_path(path["path"], last) or (not last and self.is_written(written))
        if name:
            return not re.search(r"[A-Za-z]", written) or self._has_name(name["name"])
        call = _CALL.fullmatch(written)
        if call and not re.search(r"\b\d", call["arguments"]):  # a signature, loosely given
            return self._has_name(call["name"]) and self._has_name(call["arguments"], owned=False)
        return None

    def locate(self, quote: str) -> Span | None:
        """The lines of a shown source that hold `quote`."""
        found = (find(quote, source) for source in self._ledger.shown.values())
        return next(filter(None, found), None)

    def _has_name(self, name: str, *, owned: bool = True) -> bool:
        parts = words.IDENTIFIER.findall(name)
        if not all(map(self._has_word, parts)):
            return False
        return not owned or len(parts) < 2 or self._may_own(parts[-2], parts[-1])

    def _has_word(self, word: str) -> bool:
        if word in _EVERYDAY or word in self._proposed or word in self._shown_words:
            return True
        return any(
            snapshot.mentions(word) or any(word in re.split("[/.]", p) for p in snapshot.files)
            for snapshot in self._snapshots
        )

    def _may_own(self, owner: str, member: str) -> bool:
        """False only for a Python class that has no base and whose file never names the member."""
        owners = [(s, symbol) for s in self._snapshots for symbol in s.definitions(owner)]
        return (
            not owners
            or member in self._proposed
            or member in dir(type)
            or any(
                not symbol.path.endswith(".py")
                or symbol.kind != "class"
                or "(" in symbol.signature
                or re.search(rf"\b(?:{member}|__getattr__)\b", snapshot.text(symbol.path))
                for snapshot, symbol in owners
            )
            or self.is_written(f"{owner}.{member}")
        )

    def _has_path(self, path: str, last_line: int) -> bool:
        path = f"/{path.removeprefix('./').strip('/')}/"
        for source in self._ledger.shown.values():
            if f"/{source.path}/".endswith(path) and last_line <= source.end_line:
                return True
        for snapshot in self._snapshots:
            if not last_line and any(path in f"/{skipped.path}/" for skipped in snapshot.skipped):
                return True
            for file in snapshot.files:
                found = path in f"/{snapshot.repo}/{file}/"
                if found and (not last_line or last_line <= len(snapshot.lines(file))):
                    return True
        return False

    def is_written(self, text: str) -> bool:
        whole = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")
        if any(whole.search(source.text) for source in self._ledger.shown.values()):
            return True
        longest = max(words.IDENTIFIER.findall(text), key=len, default=None)
        return longest is not None and any(
            whole.search(snapshot.text(path))
            for snapshot in self._snapshots
            for path in snapshot.paths_mentioning(longest)
        )

    @cached_property
    def _shown_words(self) -> set[str]:
        shown = self._ledger.shown.values()
        return {word for s in shown for word in words.IDENTIFIER.findall(f"{s.path} {s.text}")}


def find(quote: str, span: Span) -> Span | None:
    """The lines of `span` that hold `quote`, whatever its spacing. `...` stands for any code."""
    lines = [_squeezed(line) for line in span.text.split("\n")]
    text = "".join(lines)
    starts, end = [], 0
    for piece in filter(None, map(_squeezed, _GAP.split(without_line_numbers(quote)))):
        # `limit = 3` does not quote `limit = 30`.
        after = r"(?![\d])" if piece[-1].isdigit() else ""
        found = re.compile(re.escape(piece).replace(r"\)", r",?\)") + after).search(text, end)
        if not found:
            return None
        starts.append(found.start())
        end = found.end()
    if not starts:
        return None
    line_at = [number for number, line in enumerate(lines, span.start_line) for _ in line]
    return span.part(line_at[starts[0]], line_at[end - 1])


def without_line_numbers(code: str) -> str:
    """A model may copy the numbers that the prompt put before each line."""
    return _LINE_NUMBER.sub("", code) if _LINE_NUMBER.match(code) else code


def _squeezed(code: str) -> str:
    return re.sub(r"[\s\u200b]+", "", code).replace("'", '"')
