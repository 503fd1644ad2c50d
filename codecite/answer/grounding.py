"""Whether a path, a name or a quotation that a model wrote is really in the code."""

import builtins
import keyword
import re
from collections.abc import Sequence

from codecite import words
from codecite.answer.registry import CitationRegistry
from codecite.languages.table import LANGUAGES, language_of
from codecite.records import Span

_PATH = re.compile(r"(?P<path>[\w.@+/-]+?)(?:(?::|#L)(?P<start>\d+)(?:[-–:]L?(?P<end>\d+))?)?")
_NAME = re.compile(
    r"[@*&.]{0,2}(?P<name>[A-Za-z_$][\w$]*(?:(?:\.|::|->|#)~?[\w$]+)*)(?P<call>\(.*\))?"
)
_COMMIT = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,40}")
_GAP = re.compile(r"(?m)^\s*(?:#|//)\s*(?:\.\.\.|…).*|\.\.\.|…")
_LINE_NUMBER = re.compile(r"(?m)^ *\d+\|")
_COMMENT = re.compile(r"(?m)(?:^|\s)(?://|#) .*")
_COMPARISON = re.compile(r"([\w.()\[\]]+) ?([<>]=?) ?([\w.()\[\]]+)")
_OPPOSITE = {"<": ">=", ">": "<=", "<=": ">", ">=": "<"}
_TRUTH_TEST = re.compile(r"[=<>]=? ?-?[01]\b")  # `count == 0` is a fair way to say `!count`
_SYMBOL = re.compile(r"\b[A-Z]{1,2}\b(?= [-+*/<>]=? )|(?<=[-+*/] )[A-Z]{1,2}\b")
_DECIMAL = re.compile(r"(?<![\w.])\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?(?![\w.])")
_EVERYDAY = frozenset(
    {*keyword.kwlist, *dir(builtins), "true", "false", "null", "nil", "undefined", "self", "this"}
)


class GroundingCheck:
    def __init__(self, registry: CitationRegistry) -> None:
        self._registry = registry
        self._snapshots = registry.snapshots
        self._introduced: set[str] = set()

    def introduce(self, code: str) -> None:
        """Names that the answer brought in as its own may be used again."""
        self._introduced.update(words.IDENTIFIER.findall(code))

    def is_invented_path(self, written: str) -> bool:
        path = _PATH.fullmatch(written)
        if not path or not is_source_path(written):
            return False
        last = int((path["end"] or path["start"] or "0")[:9])
        if not last and (self.is_written(written) or self._is_introduced(written)):
            return False
        return not self._has_path(path["path"], last)

    def is_invented_name(self, written: str) -> bool:
        """Plain words, values and the members of other libraries are never counted."""
        if not (found := _NAME.fullmatch(written)):
            return False
        *owners, last = words.IDENTIFIER.findall(found["name"]) or [""]
        if owners and not self._is_ours(owners[-1]):
            return False
        if not (owners or found["call"] or words.looks_like_code(last)):
            return False
        return not self._has_word(last) or bool(owners and not self._may_own(owners[-1], last))

    def is_invented_commit(self, written: str) -> bool:
        if not _COMMIT.fullmatch(written) or written in self._registry.text:
            return False
        gits = (snapshot.repository.git for snapshot in self._snapshots)
        return not any(git and git.find(written) for git in gits)

    def locate(self, quote: str) -> Span | None:
        """The lines of a shown source that hold `quote`."""
        return next(filter(None, (find(quote, span) for span in self._registry.spans)), None)

    def is_abridged_quote(self, block: str) -> bool:
        """Whether each line of a block is in the sources, with comments and gaps left aside."""
        lines = (_squeezed(line) for line in _GAP.sub("\n", _COMMENT.sub("", block)).split("\n"))
        shown = _squeezed(self._registry.text)
        return all(re.search(_whole(line), shown) for line in lines if line)

    def resembles_a_source(self, block: str) -> bool:
        """Whether one source has all of a block's names, so that it could pass for a quote."""
        names = set(re.findall(r"[^\W\d]\w*", block))
        return any(names <= set(words.IDENTIFIER.findall(s.text)) for s in self._registry.spans)

    def is_written(self, text: str) -> bool:
        """Whether `text` stands anywhere in the repositories, or in what the model was given."""
        whole = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")
        if whole.search(self._registry.text):
            return True
        longest = max(words.IDENTIFIER.findall(text), key=len, default=None)
        return longest is not None and any(
            whole.search(snapshot.text(path))
            for snapshot in self._snapshots
            for path in snapshot.paths_mentioning(longest)
        )

    def _is_introduced(self, written: str) -> bool:
        return self._introduced.issuperset(words.IDENTIFIER.findall(written))

    def _is_ours(self, owner: str) -> bool:
        return owner in ("self", "this") or any(
            symbol.kind in ("class", "type")
            for snapshot in self._snapshots
            for symbol in snapshot.definitions(owner)
        )

    def _has_word(self, word: str) -> bool:
        if word in _EVERYDAY or word in self._introduced or self._was_shown(word):
            return True
        return any(
            snapshot.mentions(word) or any(word in re.split("[/.]", p) for p in snapshot.files)
            for snapshot in self._snapshots
        )

    def _was_shown(self, word: str) -> bool:
        """In any letter case, since a setting may be spelled both ways."""
        return bool(re.search(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", self._registry.text))

    def _may_own(self, owner: str, member: str) -> bool:
        """Whether `owner` may have `member`.

        It is False only for a Python class that has no base and whose file never names the member.
        """
        owners = [(s, symbol) for s in self._snapshots for symbol in s.definitions(owner)]
        return (
            not owners
            or member in self._introduced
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
        for span in self._registry.spans:
            if f"/{span.path}/".endswith(path) and last_line <= span.end_line:
                return True
        for snapshot in self._snapshots:
            if not last_line and any(path in f"/{skipped.path}/" for skipped in snapshot.skipped):
                return True
            for file in snapshot.files:
                found = path in f"/{snapshot.repo}/{file}/"
                if found and (not last_line or last_line <= len(snapshot.lines(file))):
                    return True
        return False


def is_source_path(written: str) -> bool:
    """Whether it is written as a file of code, and not as a route, a data file or a member."""
    path = _PATH.fullmatch(written)
    if not path or "." not in path["path"] or path["path"].startswith(("/", "../")):
        return False
    language = LANGUAGES[language_of(path["path"])]
    return bool(language.grammar or (path["start"] and language.name != "text"))


def is_paraphrase(quote: str, spans: Sequence[Span]) -> bool:
    """Whether `quote` restates the lines, with no name, number or comparison of its own.

    A formula may shorten a name to one of its words, as `since` for `sinceVersion`. One with
    symbols that the code does not use, as in `PP - rank - 1`, cannot pass for a quotation.
    """
    quote, text = map(_plain_numbers, (quote, "\n".join(span.text for span in spans)))
    if not set(_SYMBOL.findall(quote)) <= set(words.IDENTIFIER.findall(text)):
        return True
    own = set(words.IDENTIFIER.findall(_TRUTH_TEST.sub("", quote))) - _EVERYDAY
    if not own <= {*words.IDENTIFIER.findall(text), *filter(str.isalpha, words.words(text))}:
        return False
    actual = _COMPARISON.findall(text)
    for left, operator, right in _COMPARISON.findall(quote):
        written = {o for a, o, b in actual if (a, b.rstrip(")")) == (left, right.rstrip(")"))}
        if written and written.isdisjoint({operator, _OPPOSITE[operator]}):
            return False
    return True


def find(quote: str, span: Span) -> Span | None:
    """The lines of `span` that hold `quote`, whatever its spacing. `...` stands for any code."""
    lines = [_squeezed(line) for line in span.text.split("\n")]
    text = "".join(lines)
    starts, end = [], 0
    for piece in filter(None, map(_squeezed, _GAP.split(without_line_numbers(quote)))):
        if not (found := re.compile(_whole(piece)).search(text, end)):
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


def _plain_numbers(code: str) -> str:
    """Writes equal numbers alike: `1.0e-6` and `1e-6`, or `10_000` and `10000`."""
    return _DECIMAL.sub(lambda found: f"{float(found[0].replace('_', '')):.15g}", code)


def _whole(piece: str) -> str:
    """A pattern for a quote without its spaces. `limit = 3` does not match `limit = 30`."""
    return re.escape(piece).replace(r"\)", r",?\)") + r"(?!\d)" * piece[-1].isdigit()


def _squeezed(code: str) -> str:
    return re.sub(r"[\s\u200b]+", "", code).replace("'", '"')
