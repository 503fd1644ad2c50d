import pytest

from codecite.report.quoting import sentence


@pytest.mark.parametrize(
    ("doc", "said"),
    [
        ("Adds two numbers. Then rests.", "Adds two numbers."),
        ("Returns a\n:class:`Response` object.", "Returns a `Response` object."),
        ("Adds\n\n:param a: A number.", "Adds"),
        ("Base of all models\nWe assume that they train.", "Base of all models"),
        ("We assume the following:\n- one\n- two", ""),
        ("Made by {@link create}.", "Made by `create`."),
        ("Copyright 2020 The Authors.", ""),
    ],
)
def test_the_first_sentence_of_a_doc(doc, said):
    assert sentence(doc) == said
