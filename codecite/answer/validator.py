"""Checks what a model writes, a sentence at a time, before anyone sees it.

A citation that fails is removed. A name or a quotation that is claimed to be in the code, and is
not, is marked. Text is held back until its first valid citation, so a reply with none is never
shown.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from codecite import markup, words
from codecite.answer import claims
from codecite.answer.builder import AnswerBuilder, marks
from codecite.answer.grounding import (
    GroundingCheck,
    find,
    is_paraphrase,
    is_source_path,
    without_line_numbers,
)
from codecite.answer.references import MARK, SourceReference, references_in
from codecite.answer.registry import CitationRegistry
from codecite.answer.rendering import inert_diagram, is_inert
from codecite.answer.sentences import Block, Splitter
from codecite.lookup.results import Excerpt, Observation
from codecite.records import Citation, Span, Text

Cited = Span | Observation

_TARGET = r"\((?:[^()\s]|\([^()\s]*\))*(?: \"[^\"]*\")?\)"
_TOKEN = re.compile(
    # Inline code.
    rf"{markup.CODE_SPAN}"
    # A run of citation marks, with the link that some models put after one.
    rf"|(?P<marks>(?: *{MARK})+)(?P<target>\((?:\w+:|[/#])[^()\s]*\))?"
    # A link or an image, and a bare address.
    rf"|!?\[(?P<label>[^\[\]]*)\]{_TARGET}"
    r"|(?P<url>(?:\b[a-z][a-z0-9+]{1,15}://|\bwww\.)[!-&*-;=?-Z^_a-~]*[\w/])"
    # What must be shown as code to stay text: `x[1]`, HTML, an entity, a fence.
    r"|(?P<literal>(?a:(?<!\w)\w[\w.]*)(?:\([^()`]*\))?(?:\[[^\[\]`]*\])+"
    r"|<[/A-Za-z!?](?:[^<>`]*>|\w*)|&#?\w+;|\[\d+\]|~{3,})"
    # A word, which may be a name or a path that lacks its backticks.
    r"|(?P<word>(?a:(?<!\w)[A-Za-z_][\w./-]*\w(?::\d+(?:-\d+)?)?(?:\(\))?)(?![\w\[])(?!\([^()`]*\)\[))"
    # Half of a code span or of a link, which could join with a later half.
    r"|(?P<stray>\\?`+|\\(?=[\[【])|\](?=[(:]))"
)
# Inline code that reads as a quotation. A command, or a call with example values, does not.
_STATEMENT = re.compile(
    r"^(?:return|raise|throw|if|for|while|def|func|class) "
    r"|[\w)\]] (?:[-+*/%<>=]|[-+<>:!=]=+|&&|\|\|) \S|^\w+\[\d+\]$"
)
_NOT_FOUND = re.compile(r"\s*([*`]*)NOT_FOUND\b[:.]?\1[\s:.,：。—-]*")
_MOST_NAMED = 4  # pieces of a source, in a warning
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]|\|)\s")
# Blocks of commands, data and output, which no reader takes for the repository's source.
_NOT_SOURCE = frozenset(
    "sh bash shell zsh console powershell text txt plain http json yaml yml toml ini env "  # noqa: SIM905
    "conf dotenv gitignore nginx html xml".split()
)
_SYNTAX = re.compile(r"[(){};=]|:$|^\s*(?:return|import)\b", re.M)  # in a block with no language
_VARIABLE = re.compile(r"(?m)^ *(?:export )?[A-Z][A-Z\d_]*=")  # as an environment sets it


class CitationValidator:
    def __init__(self, registry: CitationRegistry, builder: AnswerBuilder) -> None:
        self._registry = registry
        self._builder = builder
        self._t = builder.t
        self._grounding = GroundingCheck(registry)
        self._splitter = Splitter()
        self._checked = ""
        self._sent = 0
        self._cited: list[Citation] = []
        self._lead_in = ""
        """The last sentence outside a list. "To add one:" governs the items below it."""
        self._last_sentence = ""
        self.released = False
        self.not_found = False
        """The model said that the code does not hold the answer."""
        self.warnings: list[str] = []
        self.made = self.valid = 0
        """The citations that the model wrote, and those that passed."""
        self.unknown: set[str] = set()

    @property
    def held(self) -> str:
        """Checked text that has not been released."""
        return self._checked[self._sent :]

    def feed(self, piece: str) -> Iterator[Text]:
        return self._check(self._splitter.feed(piece))

    def close(self) -> Iterator[Text]:
        """Check the rest of a reply that has ended. Another reply may follow."""
        splitter, self._splitter = self._splitter, Splitter()
        return self._check(splitter.close())

    def release(self) -> Text:
        text, self._sent, self.released = self.held, len(self._checked), True
        return self._builder.write(text, self._cited)

    def _check(self, units: Iterable[str | Block]) -> Iterator[Text]:
        for unit in units:
            before = len(self._cited)
            if isinstance(unit, str) and not (self._checked or unit.strip()):
                continue
            if isinstance(unit, Block):
                checked, written = self._block(unit), " ".join(unit.lines)
            else:
                if not self.released and (said := _NOT_FOUND.match(unit)):
                    self.not_found, rest = True, unit[said.end() :]
                    unit = re.sub(r"^[a-z]+(?= )", lambda word: word[0].capitalize(), rest)
                checked, written = self._sentence(unit), unit.strip()
                self._last_sentence = written or self._last_sentence
                if written and not _LIST_ITEM.match(self._line + unit):
                    self._lead_in = written
            if checked.strip() and not is_inert(self._checked + checked, self._numbers):
                self.warnings.append("Some text would have become a link, so it is shown as code")
                checked = f"\n\n{markup.code(written)} {marks(self._cited[before:])}\n\n"
            self._checked += checked
            if self.held and (self.released or self.valid or self._cited) and not self.not_found:
                yield self.release()

    @property
    def _line(self) -> str:
        """What is already written of the current line."""
        return self._checked.rpartition("\n")[2]

    @property
    def _numbers(self) -> set[int]:
        return {citation.id for citation in self._cited}

    def _sentence(self, sentence: str) -> str:
        tokens = list(_TOKEN.finditer(sentence))
        groups = {t: self._resolve(t["marks"], sentence) for t in tokens if t["marks"]}
        spans = [cited for group in groups.values() for cited in group if isinstance(cited, Span)]
        misquotes = [token for token in tokens if self._is_misquote(token, spans)]
        if misquotes and spans and not self._shares_code(tokens, misquotes, spans):
            quote = markup.code(misquotes[0]["code"])
            self.warnings.append(f"Removed a citation: the lines that it names do not hold {quote}")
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
                    piece = self._t(" (unverified)")
            elif token in misquotes:
                piece = token[0] + self._mend_quote(token["code"])
            else:
                piece = self._plain(token, spans, is_cited=bool(groups))
            if (self._line + sentence).lstrip().startswith("|"):
                piece = re.sub(r"(?<!\\)\|", r"\\|", piece)  # or it would end the table's cell
            # `[1](` would open a link, and `[1]:` at the start of a line define one.
            opens = ("(",) if text.strip() else ("(", ":")
            piece += " " * (piece.endswith("]") and sentence.startswith(opens, end))
            text += " " * (text.endswith(("`", "\\")) and piece.startswith("`")) + piece
        return text + sentence[end:]

    def _resolve(self, written: str, sentence: str) -> list[Cited]:
        """What a run of marks names, less what the model was not shown."""
        references = list(references_in(written, self._registry.sources))
        self.made += len(references)
        return list(filter(None, (self._resolve_one(each, sentence) for each in references)))

    def _resolve_one(self, reference: SourceReference, sentence: str) -> Cited | None:
        number, lines = reference
        source = self._registry.sources.get(number)
        if source is None:
            self.warnings.append(f"Removed a citation of source {number}: there was no such source")
            return None
        if isinstance(source, Observation):
            return source
        if lines is None:
            return self._whole(source, sentence)
        if span := self._registry.lines(source, *lines):
            return span
        if matches := _between(source.spans, *lines):
            return _closest(matches, sentence)
        shown = ", ".join(map(markup.address, source.spans[:_MOST_NAMED]))
        shown += ", ..." * (len(source.spans) > _MOST_NAMED)
        self.warnings.append(
            f"Removed a citation of lines {lines[0]}-{lines[1]}: the source is {shown}"
        )
        return None

    def _whole(self, source: Excerpt, sentence: str) -> Span:
        """The lines that a bare `[n]` cites: the whole definition, or else the closest span."""
        ends = source.spans[0].start_line, source.spans[-1].end_line
        whole = self._registry.lines(source, *ends) if source.name else None
        return whole or _closest(source.spans, sentence)

    def _cite(self, group: Sequence[Cited], after: str) -> str:
        citations = [self._builder.number(span) for span in _merged(group)]
        self._cited += citations
        labels = dict.fromkeys(each.label for each in group if isinstance(each, Observation))
        observed = f"({'; '.join(labels)})" if labels else ""
        written = " ".join(filter(None, (marks(citations), observed)))
        return (" " if written and after.strip() else "") + written

    def _is_misquote(self, token: re.Match[str], spans: Sequence[Span]) -> bool:
        """Whether inline code is given as a statement of the cited lines, and is not theirs."""
        quote = token["code"]
        if not (quote and spans and _STATEMENT.search(quote) and self._is_claimed(token, quote)):
            return False
        if any(find(quote, span) for span in spans):
            return False
        around = [shown for shown in self._registry.spans if any(_overlap(shown, s) for s in spans)]
        asked = any(quote in note for note in self._registry.notes)
        return not (asked or any(find(quote, s) for s in around) or is_paraphrase(quote, around))

    def _shares_code(
        self, tokens: list[re.Match[str]], misquotes: list[re.Match[str]], spans: Sequence[Span]
    ) -> bool:
        """Whether the cited lines hold some other code of the sentence, and so still support it."""
        others = (token["code"] for token in tokens if token["code"] and token not in misquotes)
        return any(find(code, span) or code == span.symbol for code in others for span in spans)

    def _mend_quote(self, quote: str) -> str:
        """For a miscited quote: a citation of the lines that hold it, or else a warning mark."""
        if span := self._grounding.locate(quote):
            return self._cite([span], quote)
        if self._grounding.is_written(quote):
            return ""
        self.warnings.append(f"{markup.code(quote)} is not in the sources")
        return self._t(" (not in the sources)")

    def _plain(self, token: re.Match[str], spans: Sequence[Span], *, is_cited: bool) -> str:
        if token["label"] is not None:
            self.warnings.append("Removed a link that the model wrote")
            return self._sentence(token["label"])
        if token["url"] or token["literal"]:
            return markup.code(token[0])
        if token["stray"]:
            return {"]": "] ", "\\": ""}.get(token[0], "'")
        name = (token["code"] or token["word"]).strip()
        if token["word"] and not _may_be_code(name, spans):
            return token[0]
        if not self._is_invented(token, name):
            return token[0]
        if not (
            self._is_claimed(token, name) and (is_cited or claims.points_at_code(token.string))
        ):
            self._grounding.introduce(name)
            return token[0]
        if name not in self.unknown:
            self.unknown.add(name)
            self.warnings.append(f"{markup.code(name)} is not in the repository")
        return token[0] + self._t(" (not in the repository)")

    def _is_invented(self, token: re.Match[str], name: str) -> bool:
        before = token.string[: token.start()]
        if is_source_path(name):
            is_place = ":" in name or claims.names_a_place(before) or claims.supposes(before)
            return is_place and self._grounding.is_invented_path(name)
        if before.lower().endswith("commit "):
            return self._grounding.is_invented_commit(name)
        if "_" in name and name.replace("_", "-") in self._checked:
            return False  # `pt_BR`, after the example `pt-BR`
        return self._grounding.is_invented_name(name)

    def _is_claimed(self, token: re.Match[str], name: str) -> bool:
        sentence = token.string
        in_list = _LIST_ITEM.match(self._line + sentence)
        if in_list and self._lead_in.endswith((":", "：")) and claims.supposes(self._lead_in):
            return False
        return claims.is_claimed(name, sentence[: token.start()], sentence[token.end() :])

    def _block(self, block: Block) -> str:
        code = without_line_numbers("\n".join(block.lines))
        if not code.strip():
            return ""
        language = "".join(re.findall(r"^\s*(?!proposed|example)([\w+#-]+)", block.info))
        if language == "mermaid":
            return markup.fenced(inert_diagram(block.lines), language, block.indent)
        text = markup.fenced(code.split("\n"), language, block.indent)
        if self._grounding.locate(code) or self._grounding.is_abridged_quote(code):
            return text
        self._grounding.introduce(code)
        has_syntax = _SYNTAX.search(_VARIABLE.sub("", code))
        is_plain = language.lower() in _NOT_SOURCE if language else not has_syntax
        if is_plain or any(map(claims.announces_example, (self._lead_in, self._last_sentence))):
            return text
        is_declared = claims.supposes(f"{block.info} {self._lead_in}")
        if not is_declared and self._grounding.resembles_a_source(code):
            self.warnings.append("A code block is not in the sources, so it is labelled")
        label = self._t("Example, not from the repository and not run:")
        gap = "" if self._checked.endswith("\n\n") else "\n"
        return f"{gap}{block.indent}*{label}*\n\n{text}"


def _may_be_code(word: str, spans: Sequence[Span]) -> bool:
    """Whether a word without backticks may be code. Camel case is not enough: think of WebKit."""
    if word.endswith("()") or "_" in word.strip("_"):
        return True
    if is_source_path(word):
        return not word[0].isupper() or "/" in word  # Node.js
    if any(" ".join(words.split(word)) in span.text.lower() for span in spans):
        return False  # DigitalOcean, where a comment has "Digital Ocean"
    cited = {word for span in spans for word in words.stems(span.text)}
    return words.looks_like_code(word) and not cited.isdisjoint(words.stems(word))


def _between(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """The pieces of a range that begins in one of `spans` and ends in another, as over a grep."""
    inside = [span for span in spans if span.end_line >= start and span.start_line <= end]
    if not (
        start < end and inside and inside[0].start_line <= start and end <= inside[-1].end_line
    ):
        return []
    return [span.part(max(start, span.start_line), min(end, span.end_line)) for span in inside]


def _closest(spans: Sequence[Span], sentence: str) -> Span:
    """The span that shares most words with the sentence."""
    claimed = words.stems(sentence)
    return max(spans, key=lambda span: len(words.stems(span.text) & claimed))


def _overlap(one: Span, other: Span) -> bool:
    """Whether two spans share lines, or one begins where the other ends."""
    same_file = (one.repo, one.commit, one.path) == (other.repo, other.commit, other.path)
    return (
        same_file and one.start_line <= other.end_line + 1 and other.start_line <= one.end_line + 1
    )


def _merged(group: Sequence[Cited]) -> list[Span]:
    """The spans, with neighbours joined, so that one claim does not end in a stack of numbers."""
    merged: list[Span] = []
    for span in (each for each in group if isinstance(each, Span)):
        if merged and _overlap(merged[-1], span):
            merged[-1] = merged[-1].joined(span)
        else:
            merged.append(span)
    return merged
