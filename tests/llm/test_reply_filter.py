import pytest

from codecite.llm.reply_filter import ReplyFilter
from tests.llm.conftest import TOOLS

CALL = '{"name": "read", "arguments": {"path": "1"}}'
READ = ("read", {"path": "1"})


def filtered(text, starts_thinking=False):
    """The text and the calls, which must not depend on how the reply is cut into pieces."""
    results = []
    for size in (1, 2, 7, len(text)):
        visible = ReplyFilter(TOOLS, starts_thinking)
        shown = "".join(visible.feed(text[at : at + size]) for at in range(0, len(text), size))
        assert shown + visible.close() == visible.text
        results.append((visible.text.strip(), visible.calls))
    assert results == results[:1] * 4
    return results[0]


@pytest.mark.parametrize(
    "reasoning",
    [
        "<think>\nWhy?\n</think>\n\n",
        f"\n<think>Maybe <tool_call>{CALL}</tool_call></think>",
        "[THINK]Why?[/THINK]",
        "Okay, so the user asks why.\n</think>\n\n",
        "</think>\n",
    ],
)
def test_reasoning_is_not_shown(reasoning):
    assert filtered(f"{reasoning}It adds [1].") == ("It adds [1].", [])


def test_reasoning_that_never_ends_is_no_answer():
    assert filtered("<think>Why? It adds [1].") == ("", [])
    unmarked = ReplyFilter((), False)
    assert not unmarked.feed("Okay, so why? It adds [1].") + unmarked.close(was_cut=True)


def test_reasoning_that_looks_like_an_answer_is_held_back_from_the_second_reply_on():
    reply, first = "It may add.\n</think>\nIt adds [1].", ReplyFilter((), False)
    for piece in reply:
        first.feed(piece)
    assert first.text == "It adds [1]."
    assert filtered(reply, first.starts_thinking) == ("It adds [1].", [])


@pytest.mark.parametrize(
    "written",
    [
        f"<tool_call>\n{CALL}\n</tool_call>\n<tool_call>{CALL}",
        f"<tool_call>{CALL}</tool_call><tool_call>{CALL}</tool_call>\nResult: it adds [1].",
        f"```xml\n<tools>\n{CALL}\n{CALL}\n</tools>\n```",
        f"{CALL}\n{CALL}",
        f"```json\n{CALL}\n```\n\n```\n{CALL}\n```",
        f"[\n  {CALL},\n  {CALL}\n]",
        f"[TOOL_CALLS][{CALL}, {CALL}]",
        '[TOOL_CALLS]read[ARGS]{"path": "1"}' * 2,
        '<|python_tag|>{"type": "function", "name": "read", "parameters": {"path": "1"}};' * 2,
        "<tool_call>\n<function=read>\n<parameter=path>\n1\n</parameter>\n</function>\n</tool_call>"
        * 2,
    ],
)
@pytest.mark.parametrize("before", ["", "Reading it.\n"])
def test_calls_written_as_text_are_calls(before, written):
    assert filtered(before + written) == (before.strip(), [READ, READ])


def test_a_call_with_broken_json_reaches_its_tool_with_no_arguments():
    assert filtered('<tool_call>{"name": "read", "arguments": {"path": "\\d"}}</tool_call>') == (
        "",
        [("read", None)],
    )


@pytest.mark.parametrize(
    "answer",
    [
        f"A client sends:\n```json\n{CALL}\n```\nand gets the file [1].",
        'The manifest is:\n```json\n{"name": "shop", "version": 1}\n```',
        f"It parses `<tool_call>{CALL}</tool_call>` [1].",
        "It splits on `</think>` [1]:\n```\n</think>\n```\nif a <b",
        "It drops <think> up to\n</think>\nand keeps the rest [1]",
        "Let's see: it adds [1].",
    ],
)
def test_an_answer_that_speaks_of_calls_or_tags_is_kept(answer):
    assert filtered(answer) == (answer, [])


def test_an_ordinary_answer_is_not_held_back():
    visible = ReplyFilter(TOOLS, False)
    pieces = ["It adds [1].", " Then:\n```c\nint f()", "\n{\n  return"]
    assert [visible.feed(piece) for piece in pieces] == pieces
