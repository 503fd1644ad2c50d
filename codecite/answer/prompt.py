"""Builds prompts that fit the model's window, and in which code cannot pose as anything else.

Every line of a source starts with its number, so only a real heading starts a line with `[n]`.
"""

import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from codecite import markup
from codecite.answer.registry import CitationRegistry, marks
from codecite.llm.messages import CHARS_PER_TOKEN, MESSAGE_TOKENS, Message, size, tokens
from codecite.records import Citation, Finding, Span, Turn

_LINE_NUMBERS = 1.2  # how much they lengthen a source
_LONGEST_LINE = 2000
# Chat templates' own markers. In a prompt they would end the message that holds them.
_TURN_MARKER = re.compile(r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>)|\[(?=/?INST\])")


def template(name: str, **values: object) -> str:
    text = (files(__package__) / "prompts" / f"{name}.txt").read_text("utf-8").strip()
    return Template(text).substitute(values, rules=template("rules") if "$rules" in text else "")


def source_budget(room: int, question: str = "", history: Sequence[Turn] = ()) -> int:
    """The characters of sources that fit beside the question, in `room` tokens."""
    left = room - size(_frame(template("answer"), question, history, room))
    return max(0, int(left * CHARS_PER_TOKEN / _LINE_NUMBERS))


def build(
    system: str,
    question: str,
    spans: Sequence[Span],
    ledger: CitationRegistry,
    room: int,
    history: Sequence[Turn] = (),
    findings: Sequence[Finding] = (),
) -> list[Message]:
    """A prompt of at most `room` tokens. What it shows becomes all that the model may cite."""
    *opening, asked = frame = _frame(system, question, history, room)
    left = room - size(frame) - MESSAGE_TOKENS
    ledger.shown.clear()
    lead = template("findings")
    lists = show_findings(findings, ledger, left // 3 - tokens(lead))
    lists = lists and f"{lead}\n{lists}"
    sources = show_sources(spans, ledger, left - tokens(lists))
    parts = (sources and f"Sources:\n\n{sources}", lists, asked.content)
    return [*opening, Message("user", "\n\n".join(filter(None, parts)))]


def show_sources(spans: Sequence[Span], ledger: CitationRegistry, room: int) -> str:
    """As many of the spans as fit. The first is cut short if it must be."""
    shown: dict[int, str] = {}
    for span in spans:
        while not shown and tokens(_listing(span)) + 30 > room and span.end_line > span.start_line:
            kept = (span.end_line - span.start_line) * 3 // 4
            span = span.part(span.start_line, span.start_line + kept)
        source = ledger.number(span)
        text = f"{_heading(source)}\n{_listing(source)}"
        if source.id not in shown and tokens(text) < room:
            room -= tokens(text) + 1
            shown[source.id] = text
            ledger.show([source])
    return "\n\n".join(shown.values())


def show_findings(findings: Sequence[Finding], ledger: CitationRegistry, room: int) -> str:
    rows = []
    for finding in findings:
        title = _line(finding.title)
        left = room // len(findings) - tokens(title) - 10
        if left < 0:
            continue
        rows.append(f"{title}:")
        for index, fact in enumerate(finding.facts):
            citations = [ledger.number(span) for span in fact.spans]
            row = f"- {_line(markup.without_marks(fact.text, keep=True))} {marks(citations)}"
            left -= tokens(row) + 1
            if left < 0:
                rows.append(f"- and {len(finding.facts) - index} more")
                break
            rows.append(row)
            ledger.show(citations)
    return "\n".join(rows)


def escape_prompt(text: str) -> str:
    return _TURN_MARKER.sub("\\g<0>\u200b", text.encode(errors="replace").decode())


def clipped(text: str, room: int) -> str:
    """`text` without its middle, if it is longer than `room` tokens."""
    kept, half = text, len(text) // 2
    while tokens(kept) > room and half:
        half = half * 4 // 5
        kept = f"{text[:half]} ... {text[len(text) - half :]}"
    return kept


def _frame(system: str, question: str, history: Sequence[Turn], room: int) -> list[Message]:
    """The prompt without its sources. The question takes a third at most, the history a fifth."""
    free = room - tokens(system)
    turns: list[Message] = []
    left = free // 5
    for turn in reversed(history):
        said = clipped(escape_prompt(turn.content), free // 10)
        if turn.role != "user":  # an earlier answer's numbers named other sources
            said = markup.without_marks(said, keep=False)
        message = Message(turn.role, said)
        left -= size([message])
        if left < 0:
            break
        if message.content.strip():
            turns.insert(0, message)
    while turns and turns[0].role != "user":
        del turns[0]
    asked = Message("user", f"Question: {clipped(escape_prompt(question), free // 3)}")
    return [Message("system", system), *turns, asked]


def _heading(source: Citation) -> str:
    symbol = f" ({source.symbol})" if source.symbol else ""
    return f"[{source.id}] " + _line(f"{source.repo}: {source.path}{symbol}")


def _listing(span: Span) -> str:
    lines = enumerate(span.text.split("\n"), span.start_line)
    return "\n".join(f"{number}|{_line(line)}" for number, line in lines)


def _line(text: str) -> str:
    return escape_prompt(markup.visible(text[:_LONGEST_LINE]))
