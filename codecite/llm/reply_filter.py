"""Keeps a model's reasoning, and tool calls written as text, out of its streamed reply."""

import re
from collections.abc import Sequence

from codecite.llm import text_tools
from codecite.llm.messages import ToolSpec

_OPENINGS = ("<think>", "<thinking>", "<thought>", "[THINK]", "</think>")  # or closed at once
_CLOSING = re.compile(r"(?:</(?:think|thinking|thought)>|\[/THINK\])")
# With no opening tag, the closing one ends a line. Elsewhere, an answer is talking about the tag.
_BARE_CLOSING = re.compile(r"(?<![`'\"])</think>[ \t]*\n")
# How reasoning usually begins. A wrong guess only holds the reply back until it is complete.
_MUSINGS = (
    *("Okay,", "Ok,", "Alright,", "Hmm", "So, ", "First, I", "Let me ", "Let's ", "We need "),
    *("We are ", "I need to", "The user", "嗯", "好的，", "好，", "首先，", "用户"),
)


class ReplyFilter:
    """Give each piece to `feed`, then call `close`. Both return the text that is safe to show."""

    def __init__(self, tools: Sequence[ToolSpec], starts_thinking: bool) -> None:
        self._tools = tools
        self._received = ""
        self._shown = 0
        self._answer_at: int | None = None
        self.starts_thinking = starts_thinking
        """Whether reasoning comes with no opening tag."""
        self.text = ""
        """The answer so far. Reasoning that was shown before it was recognised is taken out."""
        self.calls: list[text_tools.WrittenCall] = []

    def feed(self, piece: str) -> str:
        self._received += piece
        answer = self._answer(is_whole=False)
        if self._tools:
            start = text_tools.START.search(answer, self._shown)
            start = start or text_tools.PARTIAL_START.search(answer, self._shown)
            answer = answer[: start.start()] if start else answer
        return self._show(answer)

    def close(self, *, was_cut: bool = False) -> str:
        """A reply that was cut at its limit while it seemed to reason has no text."""
        answer = self._answer(is_whole=not was_cut)
        if self._tools:
            answer, self.calls = text_tools.parse(answer, self._tools)
        return self._show(answer)

    def _show(self, answer: str) -> str:
        fresh = answer[self._shown :]
        self.text, self._shown = answer, max(self._shown, len(answer))
        return fresh

    def _answer(self, *, is_whole: bool) -> str:
        """What follows the reasoning. Empty while all that came may be reasoning."""
        text = self._received.lstrip()
        if self._answer_at is None:
            if text.startswith(_OPENINGS):
                closing = _CLOSING.search(text)
                if not closing:
                    return ""
                self._answer_at = closing.end()
            elif closing := self._bare_closing(f"{text}\n" if is_whole else text):
                self._answer_at, self._shown, self.starts_thinking = closing.end(), 0, True
            else:
                return text if is_whole or not self._may_be_reasoning(text) else ""
        return text[self._answer_at :].lstrip()

    def _bare_closing(self, text: str) -> re.Match[str] | None:
        closing = _BARE_CLOSING.search(text)
        before = text[: closing.start()] if closing else ""
        return None if "<think>" in before or before.count("```") % 2 else closing

    def _may_be_reasoning(self, text: str) -> bool:
        return self.starts_thinking or any(
            text.startswith(start) or start.startswith(text) for start in (*_OPENINGS, *_MUSINGS)
        )
