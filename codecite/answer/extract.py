"""The answer without an LLM: computed lists, and the best definitions with their key lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import shorten

from codecite.answer import markup
from codecite.answer.excerpt import Relevance, key_lines, line_scores, numbered
from codecite.answer.ledger import Ledger, marks, narrow
from codecite.answer.phrases import Phrases
from codecite.records import Citation, Context, Finding, Span, Symbol, Text
from codecite.store.snapshot import Snapshot

_LINE_LIMITS = (18, 12, 10)  # of each definition that is shown with its code
_RELATED = 5
_SHORT = 20  # lines; a longer span is cut down to its best definition
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?=\s+[A-Z`:]|\s*$)|[。！？]")
_DOC_TAG = re.compile(
    r"(?m)^\s*(?:[@:\\](?:param|return|rtype|raises|example|see)|\.\. |>>>|Args:)"
)
_PROSE = ("markdown", "rst", "text")


@dataclass(frozen=True, slots=True)
class Entry:
    """One definition, or other run of lines, that the extract shows."""

    span: Span
    symbol: Symbol | None
    language: str

    @property
    def name(self) -> str | None:
        return self.symbol.name if self.symbol else self.span.symbol


class Extract:
    def __init__(
        self,
        question: str,
        context: Context,
        snapshots: Sequence[Snapshot],
        ledger: Ledger,
        phrases: Phrases,
    ) -> None:
        self._snapshots = snapshots
        self._ledger = ledger
        self._phrases = phrases
        self._relevance = Relevance(question, (span.text for span in context.spans))
        entries: dict[object, Entry] = {}
        for span in context.spans:
            if span.text.strip() and len(entries) < len(_LINE_LIMITS) + _RELATED:
                entry = self._entry(span)
                entries.setdefault((span.repo, span.path, entry.name), entry)
        ranked = list(entries.values())
        self.detailed = ranked[: 1 if context.findings else len(_LINE_LIMITS)]
        self._related = [] if context.findings else ranked[len(self.detailed) :]
        self._names = {entry.symbol.bare_name for entry in ranked if entry.symbol}

    def detail(self, entry: Entry) -> Text:
        citation = self._ledger.number(entry.span)
        lines = [self._ledger.gap + self._heading(entry, citation)]
        if summary := self._summary(entry, more=True):
            lines += ["", summary]
        limit = _LINE_LIMITS[self.detailed.index(entry)]
        if rows := self._code(entry, limit):
            lines += ["", markup.fenced(rows, entry.language).removesuffix("\n")]
        return self._ledger.write("\n".join(lines) + "\n", [citation])

    def related(self) -> Iterator[Text]:
        if self._related:
            yield self._ledger.write(f"{self._ledger.gap}**{self._phrases.related}**\n\n")
        for entry in self._related:
            citation = self._ledger.number(entry.span)
            summary = self._summary(entry, more=False)
            line = f"- {self._heading(entry, citation).replace('**', '', 2 * bool(entry.name))}"
            yield self._ledger.write(f"{line}{' ' if summary else ''}{summary}\n", [citation])

    def _entry(self, span: Span) -> Entry:
        snapshot = next((s for s in self._snapshots if _holds(s, span)), None)
        if snapshot is None:
            return Entry(span, None, "")
        language = snapshot.file(span.path).language
        symbols = snapshot.symbols(span.path)
        start, end = span.start_line, span.end_line
        own = [s for s in symbols if s.name == span.symbol and s.start_line <= end]
        own = [s for s in own if s.end_line >= start]
        if own and (own[-1].kind in ("function", "method") or end - start < _SHORT):
            return Entry(span, own[-1], language)
        inside = [s for s in symbols if start <= s.line <= end and s not in own]
        candidates = [*own[-1:], *(s for s in inside if s.kind != "variable" or not own)]
        if not candidates:
            return Entry(span, None, language)
        lines = snapshot.lines(span.path)

        def score(symbol: Symbol) -> float:
            body = "\n".join(lines[symbol.line - 1 : symbol.end_line])
            of = self._relevance.of
            return 2 * of(symbol.bare_name) + of(symbol.doc) + of(body) / 2

        best = max(candidates, key=score)
        if not own and end - start < _SHORT and not score(best):
            return Entry(span, None, language)
        cut = narrow(span, max(start, best.start_line), min(end, best.end_line))
        return Entry(replace(cut, symbol=best.name), best, language)

    def _heading(self, entry: Entry, citation: Citation) -> str:
        where = markup.code(markup.address(citation, with_repo=len(self._snapshots) > 1))
        name = f"**{markup.code(entry.name)}** · " if entry.name else ""
        return f"{name}{where} {marks([citation])}"

    def _summary(self, entry: Entry, *, more: bool) -> str:
        """The doc's first sentence and, with `more`, the one that says most about the question."""
        if entry.symbol is None or (more and entry.symbol.kind == "section"):
            return ""
        sentences = _sentences(entry.symbol.doc)
        chosen = sentences[:1]
        if more and sentences[1:]:
            best = max(sentences[1:], key=lambda text: self._relevance.of(text, sentences[0]))
            chosen += [best] if self._relevance.of(best, sentences[0]) else []
        return " ".join(markup.prose(shorten(text, 240, placeholder=" ...")) for text in chosen)

    def _code(self, entry: Entry, limit: int) -> list[str]:
        span, symbol = entry.span, entry.symbol
        lines = span.text.split("\n")
        others = self._names - {symbol.bare_name} if symbol else self._names
        scores = line_scores(lines, self._relevance, entry.name or "", others)
        if entry.language in _PROSE:
            chosen = _best_paragraphs(lines, scores, limit)
        else:
            has_head = symbol and span.start_line <= symbol.line <= span.end_line
            head = symbol.line - span.start_line if symbol and has_head else None
            chosen = key_lines(lines, head, scores, limit)
        return numbered(lines, chosen, span.start_line) if chosen else []


def write_findings(findings: Sequence[Finding], ledger: Ledger) -> Iterator[Text]:
    """Every fact of every list, each with its citations."""
    for finding in findings:
        rows = [f"{ledger.gap}**{markup.without_marks(finding.title, keep=True)}**\n"]
        cited: list[Citation] = []
        for fact in finding.facts:
            citations = [ledger.number(span) for span in fact.spans]
            first, *rest = markup.without_marks(fact.text, keep=True).split("\n")
            rows += [f"- {first} {marks(citations)}".rstrip(), *(f"  {line}" for line in rest)]
            cited += citations
        yield ledger.write("\n".join(rows).rstrip("\n") + "\n", cited)


def _holds(snapshot: Snapshot, span: Span) -> bool:
    """Whether the snapshot's outline applies. A span may come from another commit, or be given."""
    if snapshot.repo != span.repo or span.path not in snapshot.files:
        return False
    return "\n".join(snapshot.lines(span.path)[span.start_line - 1 : span.end_line]) == span.text


def _sentences(doc: str) -> list[str]:
    sentences = []
    for paragraph in re.split(r"\n\s*\n", _DOC_TAG.split(doc)[0]):
        text, start = " ".join(paragraph.split()), 0
        for end in (*(found.end() for found in _SENTENCE_END.finditer(text)), len(text)):
            sentences.append(text[start:end].strip())
            start = end
    return [sentence for sentence in sentences if sentence]


def _best_paragraphs(lines: list[str], scores: dict[int, float], limit: int) -> list[int]:
    """The best run of `limit` lines that starts a paragraph."""
    filled = [i for i, line in enumerate(lines) if line.strip()]
    starts = [at for at, i in enumerate(filled) if at == 0 or filled[at - 1] < i - 1]

    def worth(at: int) -> float:
        return sum(scores[i] * 0.9**n for n, i in enumerate(filled[at : at + limit]))

    best = max(starts, key=worth) if len(filled) > limit else 0
    end = max((at for at in (*starts, len(filled)) if best < at <= best + limit), default=None)
    return filled[best : end or best + limit]
