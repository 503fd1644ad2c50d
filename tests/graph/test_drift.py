from textwrap import dedent

import pytest

from codecite.errors import NotFound
from codecite.graph.drift import find_drift
from codecite.graph.drift.python import scan_python


def messages(code):
    return [(found.line, found.message) for found in scan_python(dedent(code)).mismatches]


@pytest.mark.parametrize(
    ("annotation", "body", "said"),
    [
        ("Tuple[Tuple[int, int], int]", "return (a, b), c, d", "a tuple of 3"),
        ("'tuple[int, int] | None'", "return (a,) if b else None", "a tuple of 1"),
        ("torch.Tensor", "return a, b", "a tuple of 2"),
        ("Tuple[int]", "return tuple(x for x in a)", "a tuple of any length"),
        ("None", "return []", "a list"),
        ("None", "return self", "`self`"),
        ("str", "if a: return", "returns None"),
        ("dict[str, int]", "return 'a'", "a str"),
        ("int", "self.a = 1", "no return statement"),
    ],
)
def test_a_return_that_the_annotation_excludes_is_found(annotation, body, said):
    ((line, message),) = messages(f"def f(self) -> {annotation}:\n    {body}\n")
    assert line == 1 and message.endswith(f"{said}.")


@pytest.mark.parametrize(
    ("annotation", "body"),
    [
        ("Union[Tuple[int, int], Tuple[int, int, int]]", "return a, b, c"),
        ("tuple[int, ...]", "return a, b, c"),
        ("tuple[int, *Ts]", "return a, b, c"),
        ("tuple[int, int, int]", "return a, *b"),
        ("Alias", "return None"),
        ("Optional[str]", "return None"),
        ("float", "return 1"),
        ("None", "return other()"),
        ("str", "return None  # type: ignore"),
        ("list", "yield 1; return"),
        ("int", "..."),
        ("int", "a = 1; raise NotImplementedError"),
        ("int", "def g(): return 'a'\n    return g"),
        ("int", "return ("),
    ],
)
def test_what_syntax_does_not_settle_is_not_reported(annotation, body):
    assert messages(f"def f(self) -> {annotation}:\n    {body}\n") == []


def test_a_parameter_unpacked_to_another_length_is_found_unless_it_was_rebound():
    head = "def f(\n    pair: tuple[int, int],\n):\n"
    assert [line for line, _ in messages(f"{head}    a, b, c = pair\n")] == [2]
    assert messages(f"{head}    pair = (*pair, 0)\n    a, b, c = pair\n") == []


def documented(doc, header="def f(size, tries=10):"):
    return messages(
        f'{header}\n    """Do it.\n\n    ' + doc.replace("\n", "\n    ") + '\n    """\n'
    )


@pytest.mark.parametrize(
    ("doc", "line"),
    [
        (":param size: x\n:param int sizes: x", 5),
        ("@param sizes: x", 4),
        ("Args:\n    size: x\n        more: x\n    sizes (int): x\nReturns:\n    out: x", 7),
        ("Parameters\n----------\nsize, sizes : int\n    x\n\nReturns\n-------\nout : int", 6),
    ],
)
def test_a_documented_parameter_that_does_not_exist_is_found_in_each_style(doc, line):
    said = "Documents `sizes`, which is not a parameter. The nearest is `size`."
    assert documented(doc) == [(line, said)]


@pytest.mark.parametrize(
    ("doc", "header"),
    [
        (":param other: x", "def f(**options):"),
        (":param other: x", "def f(args, kwargs):"),
        (":param other: x", "@renamed('other')\ndef f(a):"),
        (":param other: x", "@pytest.fixture\ndef f(a):"),
        (":param a str: x", "def f(a):"),
        (">>> print(doc)\n:param other: x", "def f(a):"),
        ("Args:\n    a: x\n    Note: y", "def f(a):"),
        (":param a: Defaults to 1.0.", "def f(a=1):"),
        (":param a: Defaults to 5.", "def f(a=None):"),
        ("Attributes:\n    other: x", "class A(Base):"),
    ],
)
def test_a_doc_that_may_be_right_is_not_reported(doc, header):
    assert documented(doc, header) == []


def test_defaults_and_attributes_are_checked():
    assert (
        "defaults to 5, but it defaults to 10" in documented(":param tries: Defaults to 5.")[0][1]
    )
    assert "never set" in documented("Attributes:\n    other: x", "class A:")[0][1]


def test_deep_code_is_scanned():
    assert len(messages("def f() -> str:\n    return " + "(" * 3000 + "1" + ")" * 3000)) == 1


def test_callers_comments_paths_and_a_refresh(cc, make_repo):
    repo = make_repo(
        {
            "lib/a.py": "def place() -> tuple[int, int]:\n    return compute()\n",
            "b.py": "from lib.a import place\n\nx, y = place()\nx, y, z = place()\n",
            "c.py": "def other(thing):\n    x, y, z, w = thing.place()\n",
            "d.js": "/**\n * @param {int} size\n * @param {int} gone\n */\nfunction f(size) {}\n"
            "/** @param options x */\nfunction g({a}) {}\n",
            "vendor/e.py": "def f() -> str:\n    return 1\n",
        }
    )

    def found(path=None):
        snapshot = cc.snapshot(cc.index(repo, vectors=False).repo)
        drifts = find_drift(snapshot, path).findings
        return [(d.path, d.line, [(e.path, e.line) for e in d.evidence]) for d in drifts]

    assert found("lib/") == [("lib/a.py", 1, [("b.py", 4)])]
    assert found() == [("d.js", 3, [("d.js", 5)]), ("lib/a.py", 1, [("b.py", 4)])]
    assert len(found("vendor/e.py")) == 1
    with pytest.raises(NotFound):
        found("li")
    repo.write({"b.py": None})
    assert found("lib/a.py") == []
