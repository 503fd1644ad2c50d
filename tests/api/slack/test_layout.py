from hypothesis import given
from hypothesis import strategies as st

from codecite.api.slack import layout
from codecite.records import Answer, Citation
from tests.slack_server import Shown, check_blocks

URL = "https://github.com/o/r/blob/abc/a.py#L1-L2"


def cite(number=1, path="a.py", url=URL):
    place = {"repo": "r", "commit": "abc", "path": path, "start_line": 1, "end_line": 2}
    return Citation(id=number, symbol="f", text="", url=url, **place)


def show(markdown, citations=None, warnings=()):
    answer = Answer(markdown, "answered", "m", tuple(citations or [cite()]), warnings)
    messages = layout.answered(answer, "r at abc", [], "key")
    for message in messages:
        check_blocks(message["blocks"])
    return Shown(messages)


def test_only_citations_outside_code_become_links():
    shown = show("Yes [1], not [2], \\[1], `x[1]` or\n```\ny[1]\n```")
    assert shown.links == [("[1]", URL), ("a.py:1-2", URL)]
    assert "Yes [1], not [2], [1], x[1] or" in shown.text


def test_no_text_pings_or_forges_a_link():
    text = (
        "<!channel> <@U1> @here <https://evil.test|docs> [docs](https://evil.test) "
        "![](https://evil.test/a.png) <https://evil.test> [1](https://evil.test)"
    )
    markdown = f"{text}\n\n[1]: https://evil.test\n\n```\n{text}\n```"
    shown = show(markdown, [cite(path=text)], (text,))
    assert shown.pings == []
    assert {url for _, url in shown.links} == {URL}
    assert shown.code == [text]
    assert "<" not in shown.messages[0]["text"]
    for message in (layout.failure(text), layout.working(text, text), layout.notice(text)):
        assert Shown([message]).pings == Shown([message]).links == []
    assert Shown([layout.asked("U9", text)]).pings == ["U9"]


def test_structure_is_kept():
    shown = show("# Head\n\n3. **a** __init__\n   - *b*\n\n> c\n\n|d|e|\n|-|-|\n|f|[1]|")
    styled = {leaf["text"]: leaf["style"] for leaf in shown.of("text") if "style" in leaf}
    assert styled["Head"] == styled["a"] == styled["d"] == {"bold": True}
    assert styled["b"] == {"italic": True}
    lists = [(n["style"], n.get("offset"), n["indent"]) for n in shown.of("rich_text_list")]
    assert lists[:2] == [("ordered", 2, 0), ("bullet", None, 1)]
    assert len(shown.of("rich_text_quote")) == 1
    assert "a __init__" in shown.text
    assert "f | [1]" in shown.text


def test_a_code_block_moves_whole_to_the_next_message():
    code = "\n".join(f"    line_{n} = '```'" for n in range(200))
    shown = show("word " * 1500 + f"\n\nLike this:\n````\n{code}\n````")
    assert Shown(shown.messages[1:]).text.startswith("Like this:")
    assert shown.code == [code]


def test_a_code_block_too_long_for_any_message_goes_on_as_code_between_lines():
    code = "\n".join(f"值_{n} = '😀'" for n in range(1200))
    shown = show(f"```\n{code}\n```")
    assert len(shown.code) > 2
    assert "".join(shown.code) == code
    assert all(part.startswith("值_") for part in shown.code)
    assert [bool(Shown([m]).of("button")) for m in shown.messages][-2:] == [False, True]


def test_an_endless_answer_is_cut_and_says_so():
    citations = [cite(n) for n in range(1, 900)]
    shown = show("\n".join(f"- use [{c.id}]" for c in citations), citations, ("No vectors",))
    assert len(shown.messages) == layout.MOST_MESSAGES
    assert "too long for Slack" in shown.text
    assert "No vectors" in shown.text


def test_a_source_with_no_web_address_is_still_named():
    shown = show("Yes [1].", [cite(url=None)])
    assert (shown.links, shown.citations) == ([], [(1, "a.py", 1, 2)])


PIECES = ["\n", "\n\n", "```", "`", "**", "*", "_", "~~", "- ", "0. ", "> ", "  ", "|-|\n", "# "]
PIECES += ["[1]", "a", "😀" * 900, "<!here>", "\\", "&amp;", "p\n\n" * 60]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_markdown_fits_slacks_limits(markdown):
    assert show(markdown).pings == []
    check_blocks(layout.working("Writing", markdown)["blocks"])
