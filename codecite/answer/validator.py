"""Checks what a model writes before anyone sees it. What fails is removed or marked.

Text is held back until its first valid citation, so a reply with none is never shown.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from codecite import markup, words
from codecite.answer.grounding import GroundingCheck, find, without_line_numbers
from codecite.answer.phrases import Phrases
from codecite.answer.registry import CitationRegistry, marks
from codecite.answer.sentences import Block, Splitter
from codecite.records import Citation, Span, Text
from codecite.store.snapshot import Snapshot

_RANGE = r"L?\d{1,9}(?: ?[-–] ?L?\d{1,9})?"
_REFERENCE = rf"(?:[Ss]ources? |\^)?{_RANGE}(?:(?::|, lines?) ?{_RANGE})?"
_MARK = rf"\\?[\[【]{_REFERENCE}(?: ?[,;，] ?{_REFERENCE})*\\?[\]】]"
_TARGET = r"\((?:[^()\s]|\([^()\s]*\))*(?: \"[^\"]*\")?\)"
_TOKEN = re.compile(
    rf"{markup.CODE_SPAN}"
    rf"|(?P<marks>(?: *{_MARK})+)(?P<target>\((?:\w+:|[/#])[^()\s]*\))?"
    rf"|!?\[(?P<label>[^\[\]]*)\]{_TARGET}"
    r"|(?P<url>(?:\b[a-z][a-z0-9+]{1,15}://|\bwww\.)[!-&*-;=?-Z^_a-~]*[\w/])"
    r"|(?P<literal>(?a:(?<!\w)\w[\w.]*)(?:\([^()`]*\))?(?:\[[^\[\]`]*\])+"
    r"|<[/A-Za-z!?](?:[^<>`]*>|\w*)|&#?\w+;|\[\d+\]|~{3,})"
    r"|(?P<word>(?a:(?<!\w)[A-Za-z_][\w./-]*\w(?::\d+(?:-\d+)?)?(?:\(\))?)(?![\w\[])(?!\([^()`]*\)\[))"
    r"|(?P<stray>\\?`+|\\(?=[\[【])|\](?=[(:]))"
)
# A command or a loosely written call is only marked. A statement's citation must hold it.
_STATEMENT = re.compile(
    r"^(?:return|raise|throw|if|for|while|def|func|class) "
    r"|\s[-+*/%<>:!=&|]+\s|[=<>]="
)
_FILE = re.compile(r"\w\.[a-z]{1,5}(?::[\d-]+)?$")
_WHOLE_NAME = re.compile(r"(?<![\w*>}])\w++(?![*<{])")  # not the stem in `MAX_*` or `get_<name>`
_NOT_FOUND = re.compile(r"[\s*`]*NOT_FOUND\b[\s*`:.,：。-]*")
_PROPOSES = re.compile(
    r"(?i)\b(propos|fix|test|example|could|should|add|replace|change|try|use )|修|测试|例|建议"
)


class CitationValidator:
    def __init__(
        self, snapshots: Sequence[Snapshot], ledger: CitationRegistry, phrases: Phrases
    ) -> None:
        self._ledger = ledger
        self._phrases = phrases
        self._evidence = GroundingCheck(snapshots, ledger)
        self._splitter = Splitter()
        self._cited: list[Citation] = []
        self._previous = ""
        self.held = ""
        """Checked text that has not been released."""
        self.released = False
        self.not_found = False
        """The model said that the sources do not hold the answer."""
        self.warnings: list[str] = []
        self.made = self.valid = 0
        self.unknown: set[str] = set()

    def feed(self, piece: str) -> Iterator[Text]:
        return self._check(self._splitter.feed(piece))

    def close(self) -> Iterator[Text]:
        return self._check(self._splitter.close())

    def release(self) -> Text:
        text, cited = self.held, self._cited
        self.held, self._cited, self.released = "", [], True
        return self._ledger.write(text, cited)

    def _check(self, units: Iterable[str | Block]) -> Iterator[Text]:
        for unit in units:
            if isinstance(unit, Block):
                self.held += self._block(unit)
                self._previous = ""
            else:
                if not self.released and (said := _NOT_FOUND.match(unit)):
                    self.not_found, unit = True, unit[said.end() :]
                self.held += self._sentence(unit)
                self._previous = unit.strip() or self._previous
            if self.held and (self.released or self._cited) and not self.not_found:
                yield self.release()

    def _sentence(self, sentence: str) -> str:
        tokens = list(_TOKEN.finditer(sentence))
        groups = {token: self._spans(token["marks"]) for token in tokens if token["marks"]}
        cited = [span for spans in groups.values() for span in spans]
        quotes = [t["code"] for t in tokens if t["code"] and self._is_quote(t["code"])]
        held = {quote for quote in quotes if any(find(quote, span) for span in cited)}
        claimed = next(filter(_STATEMENT.search, quotes), None)
        if cited and claimed and not held:
            self.warnings.append(
                f"Removed a citation: the lines that it names do not hold {markup.code(claimed)}"
            )
            groups = {token: [] for token in groups}
        self.valid += sum(map(len, groups.values()))

        text, end, before = "", 0, len(self._cited)
        for token in tokens:
            text += sentence[end : token.start()]
            end = token.end()
            if token in groups:
                piece = self._cite(groups[token], text)
                unsupported = len(self._cited) == before and not any(groups.values())
                if unsupported and token is next(reversed(groups)):
                    piece = self._phrases.unverified
            elif token["code"] in quotes:
                piece = token[0] + ("" if token["code"] in held else self._misquote(token["code"]))
            else:
                piece = self._plain(token)
            # `[1](` would open a link, and `[1]:` at the start of a line define one.
            opens = ("(",) if text.strip() else ("(", ":")
            piece += " " * (piece.endswith("]") and sentence.startswith(opens, end))
            text += " " * (text.endswith(("`", "\\")) and piece.startswith("`")) + piece
        return text + sentence[end:]

    def _spans(self, written: str) -> list[Span]:
        """What a run of marks names, less what was not shown."""
        spans = []
        for mark in re.findall(_MARK, written):
            source = None
            for reference in re.findall(_REFERENCE, mark):
                ids, _, lines = re.sub(", lines?", ":", reference).partition(":")
                first, last = _bounds(ids)
                # In `[2:40-44, 50]`, 50 is a line, unless a source has that number.
                if source and not lines and (last > first or first not in self._ledger.shown):
                    first, last, lines = source, source, ids
                source = first if lines else None
                for number in range(first, last + 1) if 0 <= last - first < 10 else (first,):
                    spans.append(self._span(number, lines))
        self.made += len(spans)
        return [span for span in spans if span]

    def _span(self, number: int, lines: str) -> Span | None:
        source = self._ledger.shown.get(number)
        if source is None:
            self.warnings.append(f"Removed a citation of source {number}: there was no such source")
            return None
        start, end = _bounds(lines) if lines else (source.start_line, source.end_line)
        if not source.start_line <= start <= end <= source.end_line:
            shown = markup.address(source)
            self.warnings.append(
                f"Removed a citation of lines {start}-{end}: the source is {shown}"
            )
            return None
        return source.part(start, end)

    def _cite(self, spans: Iterable[Span], after: str) -> str:
        citations = [self._ledger.number(span) for span in spans]
        self._cited += citations
        return (" " if citations and after.strip() else "") + marks(citations)

    def _is_quote(self, code: str) -> bool:
        """Whether inline code says more than a name does."""
        several = bool(re.search(r"[\s=(\[]", code.strip())) and len(words.words(code)) > 1
        return several and self._evidence.exists(code.strip()) is None

    def _misquote(self, quote: str) -> str:
        if span := self._evidence.locate(quote):
            # A quote of the sources does not turn a reply that cites nothing into an answer.
            return self._cite([span], quote) if self.made else ""
        if self._evidence.is_written(quote):
            return ""
        self.warnings.append(f"{markup.code(quote)} is not in the sources")
        return self._phrases.no_such_quote

    def _plain(self, token: re.Match[str]) -> str:
        if token["code"]:
            return token[0] + self._doubt(token["code"].strip())
        if token["label"] is not None:
            self.warnings.append("Removed a link that the model wrote")
            return self._sentence(token["label"])
        if token["url"] or token["literal"]:
            return markup.code(token[0])
        if token["stray"]:
            return {"]": "] ", "\\": ""}.get(token[0], "'")
        word = token["word"]
        name = word.partition("(")[0]
        is_code = word.endswith("()") or _FILE.search(word) or words.looks_like_code(name)
        is_prose = (
            word in ("e.g", "i.e") or word.startswith("_") or ("/" in word and "." not in word)
        )
        return word + (self._doubt(word) if is_code and not is_prose else "")

    def _doubt(self, name: str) -> str:
        if name in self.unknown:
            return self._phrases.no_such_name
        exists = self._evidence.exists(name)
        if exists is None:
            parts = filter(words.looks_like_code, _WHOLE_NAME.findall(name))
            exists = all(map(self._evidence.exists, parts))
        if exists:
            return ""
        self.unknown.add(name)
        self.warnings.append(f"{markup.code(name)} is not in the repository")
        return self._phrases.no_such_name

    def _block(self, block: Block) -> str:
        code = without_line_numbers("\n".join(block.lines))
        if not code.strip():
            return ""
        language = re.findall(r"^\s*(?!proposed)([\w+#-]+)", block.info)
        text = markup.fenced(code.split("\n"), "".join(language), block.indent)
        if self._evidence.locate(code):
            return text
        self._evidence.propose(code)
        if not _PROPOSES.search(f"{block.info} {self._previous}"):
            self.warnings.append(
                "A code block is not in the sources, so it is labelled as proposed"
            )
        return f"\n{block.indent}*{self._phrases.proposed}*\n\n{text}"


def _bounds(written: str) -> tuple[int, int]:
    numbers = re.findall(r"\d+", written)
    return int(numbers[0]), int(numbers[-1])
