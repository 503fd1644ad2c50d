import pytest
from hypothesis import given
from hypothesis import strategies as st

from codecite.api.slack.markup import escape, parse, plain

LINK = "https://github.com/o/r/blob/main/a.py?plain=1&x=2#L3-L9"


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<@UBOT>: why?", "why?"),
        ("hey <@UBOT|codecite> ask <@U2> in <#C2|dev> <!here>", "hey ask @U2 in #dev @here"),
        (f"<{escape(LINK)}>", LINK),
        (f"<{escape(LINK)}|{escape(LINK)}>", LINK),
        (f"<{escape(LINK)}|https://github.com/o/r/bl…>", LINK),
        (f"is <{escape(LINK)}|this>right?", f"is this {LINK} right?"),
        ("see <http://setup.py|setup.py>:12", "see setup.py:12"),
        ("<mailto:a@b.py|a@b.py> <tel:5551234|555-1234>", "a@b.py 555-1234"),
        (
            "File “/srv/<http://app.py|app.py>”, in &lt;module&gt;",
            'File "/srv/app.py", in <module>',
        ),
        ("cut \ud83d", "cut ?"),
        ("a &amp;&amp; b, &amp;lt;", "a && b, &lt;"),
    ],
)
def test_markup_is_undone(sent, typed):
    assert plain(sent, "UBOT") == typed


@given(st.text("<>&|@#!ampltg; `U"))
def test_typed_text_survives(typed):
    assert plain(escape(typed), "U") == typed.strip()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("repo:a,b repo:c ref:release/1.0 why?", ("why?", ("a", "b", "c"), "release/1.0")),
        ("why, in repo:a ref:v1.2?", ("why, in", ("a",), "v1.2")),
        ("what is `ref:x` or ref::y or ref: z", ("what is `ref:x` or ref::y or ref: z", (), None)),
        ("why ```if a:\n  repo:b```", ("why \n```\nif a:\n  repo:b\n```", (), None)),
        ("```python\nx = 1\n```", ("```python\nx = 1\n```", (), None)),
    ],
)
def test_options_are_read_outside_code(text, expected):
    assert parse(text) == expected
