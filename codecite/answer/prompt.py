"""Builds prompts that fit the model's window, and in which code cannot pose as anything else.

Every line of a source starts with its number, so only a real heading starts a line with `[n]`.
The wording is in `prompts/`.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import groupby
from string import Template

from codecite import markup
from codecite.answer.registry import CitationRegistry
from codecite.llm.messages import CHARS_PER_TOKEN, MESSAGE_TOKENS, Message, size, tokens
from codecite.lookup.results import Excerpt, Observation, Result, outline_of
from codecite.records import Finding, Span, Turn

_LINE_NUMBERS = 1.2  # how much they lengthen a source
_HEADING_TOKENS = 30
_LONGEST_FACT = 2000  # characters
_LIST_TOKENS = 1500  # of one result's computed lists; a model needs their gist, not every row
_OUTLINE_TOKENS = 600
_MOST_OUTLINED = 16
# Chat templates' own markers. In a prompt they would end the message that holds them.
_TURN_MARKER = re.compile(r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>)|\[(?=/?INST\])")


@dataclass(frozen=True, slots=True)
class Task:
    """What a model is asked to write."""

    system: str
    question: str
    history: Sequence[Turn] = ()
    repo_map: str = ""
    short_system: str = ""
    """Stands in for `system` where that would leave too little of the window for code."""


def template(name: str, **values: object) -> str:
    text = (files(__package__) / "prompts" / f"{name}.txt").read_text("utf-8").rstrip(" ")
    rules = template("rules") if "$rules" in text else ""
    return Template(text).substitute({"research": "", **values}, rules=rules).strip()


def source_budget(
    room: int, question: str = "", history: Sequence[Turn] = (), system: str = ""
) -> int:
    """The characters of sources that fit in `room` tokens. `system` defaults to an answer's."""
    short = "" if system else template("small_window")
    task = Task(system or template("answer"), question, history, short_system=short)
    left = room - size(_frame(task, room))
    return max(0, int(left * CHARS_PER_TOKEN / _LINE_NUMBERS))


def opening(task: Task, evidence: Result, registry: CitationRegistry, room: int) -> list[Message]:
    """The first prompt, of at most `room` tokens. What it shows is all that may be cited."""
    *earlier, asked = frame = _frame(task, room)
    registry.clear()
    registry.notes += [task.question, task.repo_map, *(turn.content for turn in task.history)]
    left = room - size(frame) - MESSAGE_TOKENS
    repo_map = escape_prompt(task.repo_map) if tokens(task.repo_map) < left // 4 else ""
    sources = show(evidence, registry, left - tokens(repo_map))
    parts = (repo_map, sources and f"Sources:\n\n{sources}", asked.content)
    return [*earlier, Message("user", "\n\n".join(filter(None, parts)))]


def show(result: Result, registry: CitationRegistry, room: int) -> str:
    """As much of a result as fits in `room` tokens, with a number for each thing to cite."""
    note = clipped(result.note, room // 2)
    room -= tokens(note)
    parts = [_lists(result.findings, registry, min(_LIST_TOKENS, room // 3))]
    room -= tokens(parts[0])
    for observation in result.observations:
        if room > _HEADING_TOKENS:
            shown = replace(observation, text=clipped(observation.text, room - _HEADING_TOKENS))
            parts.append(f"[{registry.add(shown)}] {shown.text}")
            room -= tokens(parts[-1])
    parts += _sources(result.excerpts, registry, room, result.code_budget or math.inf)
    text = escape_prompt("\n\n".join(filter(None, [*parts, note])))
    registry.notes += [parts[0], note]
    return text


def escape_prompt(text: str) -> str:
    return _TURN_MARKER.sub("\\g<0>\u200b", text.encode(errors="replace").decode())


def clipped(text: str, room: int) -> str:
    """`text` without its middle, if it is longer than `room` tokens."""
    kept, half = text, len(text) // 2
    while tokens(kept) > room and half:
        half = half * 4 // 5
        kept = f"{text[:half]} ... {text[len(text) - half :]}"
    return kept


def _sources(
    excerpts: Sequence[Excerpt], registry: CitationRegistry, room: int, budget: float
) -> list[str]:
    """The code of the excerpts that fit, and the addresses of the rest. No line repeats."""
    characters = budget
    listings: list[str] = []
    earlier: dict[int, None] = {}
    left_out: list[Excerpt] = []
    for excerpt in excerpts:
        shown = registry.shown_lines(excerpt.spans[0])
        earlier |= dict.fromkeys(
            shown[s.start_line] for s in excerpt.spans if s.start_line in shown
        )
        if not (fresh := excerpt.without(shown)):
            characters -= excerpt.size / 2  # or ever weaker hits would take its place
            continue
        if not listings:
            most = (room - _HEADING_TOKENS) * CHARS_PER_TOKEN / _LINE_NUMBERS
            whole, fresh = fresh, fresh.first(min(most, budget))
            left_out += filter(None, [whole.without(range(fresh.spans[-1].end_line + 1))])
        text = f"{fresh.heading()}\n{fresh.listing()}"
        if tokens(text) < room and (fresh.size <= characters or not (listings or characters < 0)):
            listings.append(f"[{registry.add(fresh)}] {text}")
            room -= tokens(listings[-1]) + 1
            characters -= fresh.size
        else:
            left_out.append(excerpt)
    if earlier:
        listings.append(f"Lines not repeated here are in sources {', '.join(map(str, earlier))}")
    outline = outline_of(left_out[:_MOST_OUTLINED])[
        : min(_OUTLINE_TOKENS, room - _HEADING_TOKENS) * CHARS_PER_TOKEN
    ]
    if left_out and room > _HEADING_TOKENS:
        listings.append(f"Further hits, not shown:\n{outline}")
        registry.notes.append(outline)
    return listings


def _lists(findings: Sequence[Finding], registry: CitationRegistry, room: int) -> str:
    rows = []
    for finding in findings:
        lead = [] if finding.background else [template("findings")]
        title = _row(finding.title)
        left = room // len(findings) - tokens("".join([*lead, title])) - 10
        if left < 0:
            continue
        # Commits, owners and an empty list have no lines to cite, so the list itself is a source.
        has_lines = finding.facts and all(fact.spans for fact in finding.facts)
        listed = Observation(f"computed: {title}", title)
        mark = "" if has_lines else f" [{registry.add(listed)}]"
        rows += [*lead, f"{title}{mark}:"]
        for index, fact in enumerate(finding.facts):
            row = f"- {_row(fact.text)}"
            left -= tokens(row) + 3
            if left < 0:
                rows.append(f"- and {len(finding.facts) - index} more")
                break
            rows.append(f"{row} {_marks(fact.spans, registry)}".rstrip())
    return "\n".join(rows)


def _marks(spans: Iterable[Span], registry: CitationRegistry) -> str:
    by_file = groupby(spans, lambda span: (span.repo, span.commit, span.path))
    excerpts = (Excerpt.of(None, run) for _, run in by_file)
    return "".join(f"[{registry.add(excerpt, with_code=False)}]" for excerpt in excerpts)


def _row(markdown: str) -> str:
    return markup.visible(markup.without_marks(markdown, keep=True)[:_LONGEST_FACT])


def _frame(task: Task, room: int) -> list[Message]:
    """The prompt without its sources. The question takes a third at most, the history a fifth."""
    system = (
        task.short_system if task.short_system and tokens(task.system) > room // 3 else task.system
    )
    free = room - tokens(system)
    turns: list[Message] = []
    left = free // 5
    for turn in reversed(task.history):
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
    asked = Message("user", f"Question: {clipped(escape_prompt(task.question), free // 3)}")
    return [Message("system", system), *turns, asked]
