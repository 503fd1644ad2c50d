import re

from hypothesis import given
from hypothesis import strategies as st

from codecite.report.flowchart import Flowchart


@given(st.text(min_size=1))
def test_any_label_stays_inside_its_quotes(label):
    lines = Flowchart((label, "b"), ((0, 1),)).mermaid().split("\n")
    assert len(lines) == 4
    assert re.fullmatch(r'    n0\["(?:[\w ./,+-]|#\d+;)+"\]', lines[1])


def test_markdown_in_a_label_is_given_by_number():
    assert 'n0["A.#95;#95;b_c#95;#95;"]' in Flowchart(("A.__b_c__",), ()).mermaid()
