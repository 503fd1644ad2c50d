import pytest

from codecite.records import Symbol
from codecite.repomap.quoting import call_form, sentence


@pytest.mark.parametrize(
    ("doc", "said"),
    [
        ("Adds two numbers. Then rests.", "Adds two numbers."),
        ("Returns a\n:class:`Response` object.", "Returns a `Response` object."),
        ("Adds\n\n:param a: A number.", "Adds"),
        ("Base of all models\nWe assume that they train.", "Base of all models"),
        ("We assume the following:\n- one\n- two", ""),
        ("Made by {@link create}.", "Made by `create`."),
        ("Wraps the [`seek`](https://a.example/seek) crate.", "Wraps the `seek` crate."),
        ("Reads [PCRE2](https://a.example) patterns.", "Reads PCRE2 patterns."),
        ("TYPES ///////////////", ""),
        ("Copyright 2020 The Authors.", ""),
    ],
)
def test_the_first_sentence_of_a_doc(doc, said):
    assert sentence(doc) == said


@pytest.mark.parametrize(
    ("signature", "form"),
    [
        ("def f(self)", "f()"),
        ("def f(cls, a)", "f(a)"),
        ("def f(self, /, a)", "f(a)"),
        ("def f(self: T, a)", "f(self: T, a)"),
    ],
)
def test_a_call_form_leaves_no_piece_of_the_receiver(signature, form):
    assert call_form(Symbol("a.py", "A.f", "method", 1, 2, 1, signature, "")) == form
