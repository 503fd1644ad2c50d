from hypothesis import given
from hypothesis import strategies as st

from codecite.languages.embedded import code_of

PARTS = [
    *("<script>", "</script>", "<style>", "<!--", "-->", "{{", "}}", "{", "}", ' :a="', '"'),
    *(' v-for="x in', "#each", " as ", "<Row ", " use:go", "\n", "\r\n", "é", ' "source": ['),
    *(' "cell_type": "code",', ' "a\\nb",', ' "\\ud800",', " ]"),
]


@given(st.sampled_from(["vue", "svelte", "notebook"]), st.lists(st.sampled_from(PARTS)))
def test_the_code_of_any_file_has_as_many_lines_as_the_file(language, parts):
    data = "".join(parts).encode()
    assert code_of(language, data).count(b"\n") == data.count(b"\n")


def test_a_name_stays_on_its_line_after_an_expression_of_several_lines():
    text = b'<p :a="{\n  b: first,\n}" v-for="(x,\n i) in second">\n{{\nthird }}</p>\n'
    lines = code_of("vue", text).decode().split("\n")
    rows = [
        next(n for n, line in enumerate(lines) if w in line) for w in ("first", "second", "third")
    ]
    assert rows == [1, 3, 5]
