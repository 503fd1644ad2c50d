"""The answer without an LLM: computed lists, and the best definitions with their key lines."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

from codecite import markup, words
from codecite.answer.builder import AnswerBuilder, marks
from codecite.answer.excerpt import (
    Relevance,
    best_paragraphs,
    key_lines,
    line_scores,
    numbered,
)
from codecite.ingest.roles import role_of
from codecite.lookup.links import lines_pointed_at
from codecite.lookup.results import snapshot_of
from codecite.records import Citation, Context, Span, Symbol, Text
from codecite.store.snapshot import Snapshot

_LINE_LIMITS = (20, 12, 10)  # of each definition that is shown with its code
_MOST_POINTED = 40  # lines
_FEW_FACTS = 3
_RELATED = 5
_MEMBERS = 8
_CONSIDERED = 20  # spans
_RANK_SOFTENING = 5  # the k in 1 / (rank + k): a close match can pass a slightly higher hit
_LEAST_MERIT = 0.35  # of the best entry's
# A class's head, a constant or a test seldom shows how something is done.
_KIND_WEIGHTS = {"function": 1, "method": 1, "section": 0.85}
_OTHER_KIND = 0.65
_TEST = 0.6
_NAMED = 2  # `App.send` means the method, and not the function `send` beside it
# A line that calls other code shows how the parts connect. A rare word of the question is worth 1.
_CALL_WITHIN_EXTRACT = 0.6
_CALL_WITHIN_REPOSITORY = 0.25
_SHORT = 20  # lines; a longer span is cut down to its best definition
_CALLABLE = ("function", "method")
_CONSTRUCTOR = re.compile(r"\b(\w+)\.(?:~?\1|__init__|constructor)$")
_PROSE = ("markdown", "rst", "prose")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?=\s+[A-Z`:]|\s*$)|[。！？]")
_DOC_TAG = re.compile(
    r"(?m)^\s*(?:[@:\\](?:param|return|rtype|raises|example|see)|\.\. |>>>|Args:)"
)
_NOT_SUMMARY = re.compile(
    r"(?m)^\s*(?:>|(?:eslint-|@ts-|nolint|noqa|go:|REQUIRES:|TODO|-{4}|={4}).*)"
)


@dataclass(frozen=True, slots=True)
class ExtractEntry:
    """One definition, or other run of lines, that the extract shows."""

    span: Span
    symbol: Symbol | None = None
    snapshot: Snapshot | None = None

    @property
    def name(self) -> str | None:
        return self.symbol.name if self.symbol else self.span.symbol

    @property
    def language(self) -> str:
        return self.snapshot.file(self.span.path).language if self.snapshot else ""


class Extract:
    def __init__(
        self,
        question: str,
        context: Context,
        snapshots: Sequence[Snapshot],
        builder: AnswerBuilder,
    ) -> None:
        self._snapshots = snapshots
        self._builder = builder
        self._t = builder.t
        self._relevance = Relevance(question, (span.text for span in context.spans))
        self._pointed = lines_pointed_at(question)
        self._written = set(re.findall(r"\w+(?:\.\w+)*", question.replace("::", ".")))
        self._first = next(iter(context.spans), None)
        entries: dict[object, ExtractEntry] = {}
        for span in (span for span in context.spans[:_CONSIDERED] if span.text.strip()):
            entry = self._entry(span)
            entries.setdefault((span.repo, span.commit, entry.symbol or entry.span), entry)
        ranked = list(entries.values())
        merit = {
            entry: self._merit(entry) / (n + _RANK_SOFTENING) for n, entry in enumerate(ranked)
        }
        best = sorted(ranked, key=lambda entry: -merit[entry])
        worthy = [entry for entry in best if merit[entry] >= _LEAST_MERIT * merit[best[0]]]
        if any(self._asked_lines(entry.span) for entry in ranked):
            # What follows them in the context is what they read, and who calls them.
            is_brief = sum(len(finding.facts) for finding in context.findings) <= _FEW_FACTS
            self.detailed = ranked[: len(_LINE_LIMITS) if is_brief else 1]
        elif context.findings:
            paths = {
                s.path for listed in context.findings for fact in listed.facts for s in fact.spans
            }
            self.detailed = [e for e in ranked[:1] if e.symbol or e.span.path in paths]
        else:
            self.detailed = worthy[: len(_LINE_LIMITS)]
        rest = [entry for entry in best if entry.name and entry not in self.detailed]
        is_listed = any(not finding.background for finding in context.findings)
        self._related = [] if is_listed else rest[:_RELATED]
        self._names = {e.symbol.bare_name for e in (*self.detailed, *self._related) if e.symbol}
        self._defined = {name for snapshot in snapshots for name in snapshot.names}

    def detail(self, entry: ExtractEntry) -> Text:
        citation = self._builder.number(entry.span)
        rows = self._code(entry, _LINE_LIMITS[self.detailed.index(entry)])
        paragraphs = (
            self._heading(entry, citation, "**"),
            self._summary(entry, more=True),
            self._members(entry),
            markup.fenced(rows, entry.language).removesuffix("\n") if rows else "",
        )
        text = "\n\n".join(filter(None, paragraphs))
        return self._builder.paragraph(text, [citation])

    def related(self) -> Iterator[Text]:
        if self._related:
            yield self._builder.paragraph(f"**{self._t('Related')}**\n")
        for entry in self._related:
            citation = self._builder.number(entry.span)
            line = f"- {self._heading(entry, citation, '')} {self._summary(entry, more=False)}"
            yield self._builder.write(f"{line.rstrip()}\n", [citation])

    def _entry(self, span: Span) -> ExtractEntry:
        snapshot = snapshot_of(span, self._snapshots)
        symbol = self._symbol(snapshot, span) if snapshot else None
        if snapshot and symbol and symbol.kind == "declaration":
            symbol = _counterpart(snapshot, symbol, _CALLABLE) or symbol
        asked = self._asked_lines(span)
        if symbol and not all(symbol.start_line <= line <= symbol.end_line for line in asked):
            symbol = None
        # Retrieval shortens a long function to save a model's tokens. Here all its lines compete.
        if snapshot and symbol and symbol.kind in _CALLABLE:
            span = snapshot.span(symbol.path, symbol.start_line, symbol.end_line, symbol.name)
        return ExtractEntry(span, symbol, snapshot)

    def _asked_lines(self, span: Span) -> list[int]:
        """The lines of `span` that the question points at, less the blank ones."""
        ranges = [lines for lines in self._pointed if lines.fits(span.path)]
        return [
            number
            for number, line in enumerate(span.text.split("\n"), span.start_line)
            if line.strip() and any(lines.start <= number <= lines.end for lines in ranges)
        ]

    def _symbol(self, snapshot: Snapshot, span: Span) -> Symbol | None:
        start, end = span.start_line, span.end_line
        here = [
            s for s in snapshot.symbols(span.path) if s.start_line <= end and start <= s.end_line
        ]
        own = [s for s in here if s.name == span.symbol][-1:]
        if own and (own[0].kind in _CALLABLE or end - start < _SHORT):
            return own[0]
        lines, of = snapshot.lines(span.path), self._relevance.of

        def score(symbol: Symbol) -> float:
            body = "\n".join(lines[symbol.line - 1 : symbol.end_line])
            return 2 * of(symbol.bare_name) + of(symbol.doc) + of(body) / 2

        inside = [s for s in here if start <= s.line and s.end_line <= end and s.kind in _CALLABLE]
        return max([*own, *filter(score, inside)], key=score, default=None)

    def _merit(self, entry: ExtractEntry) -> float:
        """A factor on an entry's rank: high for functions whose name or lines fit the question."""
        symbol, covers = entry.symbol, self._relevance.coverage
        name, kind = (symbol.bare_name, symbol.kind) if symbol else ("", "")
        if symbol and _CONSTRUCTOR.search(symbol.name):
            name = kind = ""
        best_line = max(map(covers, entry.span.text.split("\n")))
        fit = 0.3 + covers(name) * self._relevance.share_of(name) + best_line
        test = _TEST if role_of(entry.span.path) == "test" else 1
        is_named = symbol and symbol.name in self._written and words.looks_like_code(symbol.name)
        return fit * _KIND_WEIGHTS.get(kind, _OTHER_KIND) * test * (_NAMED if is_named else 1)

    def _heading(self, entry: ExtractEntry, citation: Citation, emphasis: str) -> str:
        where = markup.code(markup.address(citation, with_repo=len(self._snapshots) > 1))
        name = f"{emphasis}{markup.code(entry.name)}{emphasis} · " if entry.name else ""
        return f"{name}{where} {marks([citation])}"

    def _summary(self, entry: ExtractEntry, *, more: bool) -> str:
        """The doc's first sentence and, with `more`, the one that says most about the question."""
        symbol = entry.symbol
        if symbol is None or entry.snapshot is None or (more and symbol.kind == "section"):
            return ""
        sentences = _sentences(symbol.doc)
        if not sentences and (declared := _counterpart(entry.snapshot, symbol, ("declaration",))):
            sentences = _sentences(declared.doc)
        chosen = sentences[:1]
        if more and sentences[1:]:
            best = max(sentences[1:], key=lambda text: self._relevance.of(text, sentences[0]))
            chosen += [best] if self._relevance.of(best, sentences[0]) else []
        width = 240 if more else 140
        return " ".join(markup.prose(shorten(text, width, placeholder=" ...")) for text in chosen)

    def _members(self, entry: ExtractEntry) -> str:
        """The methods of a class whose head alone is shown."""
        symbol = entry.symbol
        if symbol is None or entry.snapshot is None or symbol.kind in _CALLABLE:
            return ""
        members = {
            member.bare_name: self._relevance.of(member.bare_name)
            for member in entry.snapshot.symbols(symbol.path)
            if member.name == f"{symbol.name}.{member.bare_name}"
            if member.kind in ("method", "declaration") and member.line > entry.span.end_line
        }
        names = sorted(members, key=lambda name: (-members[name], name.startswith("_")))
        listed = self._t(", ").join(map(markup.code, names[:_MEMBERS]))
        more = f" (+{len(names) - _MEMBERS})" if names[_MEMBERS:] else ""
        return self._t("Defines {members}.", members=listed + more) if names else ""

    def _code(self, entry: ExtractEntry, limit: int) -> list[str]:
        span, symbol, first = entry.span, entry.symbol, self._first
        lines = span.text.split("\n")

        def calls(name: str) -> float:
            if name in self._names:
                return _CALL_WITHIN_EXTRACT
            return _CALL_WITHIN_REPOSITORY * (len(name) > 5 and name in self._defined)

        scores = line_scores(lines, self._relevance, entry.name or "", calls)
        asked = [number - span.start_line for number in self._asked_lines(span)[:_MOST_POINTED]]
        if entry.language in _PROSE:
            chosen = asked or best_paragraphs(lines, scores, limit)
            return numbered(lines, chosen, span.start_line, wrap=True)
        scores |= dict.fromkeys(asked, math.inf)
        # A few lines at the very top of the context were chosen on purpose too.
        if first and first.path == span.path and first.end_line - first.start_line < limit // 2:
            for number in range(first.start_line, first.end_line + 1):
                scores[number - span.start_line] = math.inf
        has_head = symbol and span.start_line <= symbol.line <= span.end_line
        head = symbol.line - span.start_line if symbol and has_head else None
        chosen = sorted({*asked, *key_lines(lines, head, scores, limit)})
        return numbered(lines, chosen, span.start_line)


def _sentences(doc: str) -> list[str]:
    sentences = []
    for paragraph in re.split(r"\n\s*\n", _NOT_SUMMARY.sub("", _DOC_TAG.split(doc)[0])):
        is_example = paragraph.startswith(("    ", "\t", "```"))
        text, start = "" if is_example else " ".join(paragraph.split()), 0
        for end in (*(found.end() for found in _SENTENCE_END.finditer(text)), len(text)):
            sentences.append(text[start:end].strip())
            start = end
    return [sentence for sentence in sentences if sentence]


def _counterpart(snapshot: Snapshot, symbol: Symbol, kinds: tuple[str, ...]) -> Symbol | None:
    """In C and C++ the doc is with the declaration, in a header, and the code elsewhere."""
    if snapshot.file(symbol.path).language not in ("c", "cpp", "cuda"):
        return None
    others = [s for s in snapshot.definitions(symbol.name) if s.kind in kinds]
    return others[0] if len(others) == 1 else None
