import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codecite import BadInput
from codecite.eval.loading import load_suite
from codecite.eval.suite import Label, Pin

CSV = 'id,question,files,facts\na,"Où, et comment?",src/a.py;src/b.py,1.10\n'
SAME = {
    "plain.csv": CSV.encode(),
    "bom-crlf.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16.csv": CSV.encode("utf-16"),
    "latin.csv": CSV.encode("cp1252"),
    "old-mac.csv": CSV.replace("\n", "\r").encode(),
    "pasted.csv": CSV.replace(" ", "\xa0").encode(),
    "excel.csv": "sep=;\nOur questions;;\n\nID; Question ;Files;Key Facts;\n;;;;\n"
    'a;Où, et comment?;".\\src\\a.py\nsrc/b.py";1.10;\n\n'.encode(),
    "tabs.tsv": "id\tquery\tfile\tfact\na\tOù, et comment?\tsrc/a.py, src/b.py\t1.10".encode(),
    "rows.jsonl": b'# ours\n\n{"ID": "a", "Question": "O\\u00f9, et comment?", "answer": null, '
    b'"files": ["src/a.py", "src/b.py"], "facts": "1.10"}\r\n\r\n',
    "pretty.json": json.dumps(
        [
            {
                "id": "a",
                "question": "Où, et comment?",
                "files": ["src/a.py", "src/b.py"],
                "facts": ["1.10"],
            }
        ],
        indent=2,
    ).encode(),
    "list.yaml": "- id: a\n  question: Où, et comment?\n"
    "  files: [src/a.py, src/b.py]\n  facts: [1.10]".encode(),
}


def load(tmp_path, name, content, *repos):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_suite(str(tmp_path / name), repos)


@pytest.mark.parametrize("name", SAME)
def test_a_suite_reads_the_same_however_it_was_saved(tmp_path, name):
    [question] = load(tmp_path, name, SAME[name]).questions
    assert (question.id, question.question) == ("a", "Où, et comment?")
    assert (question.files, question.facts) == (("src/a.py", "src/b.py"), (("1.10",),))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.csv", 'question,answer\n"two\nlines",x\n\n,orphan\n', "line 5: `question`"),
        ("s.csv", "question,answer\nWhy, oh why?,x\n", "line 2: more cells"),
        ("s.csv", 'question,answer\n"Why?,x\nHow?,y\n', "line 2: a quote is opened"),
        ("s.csv", "question,answerable\nWhy?,perhaps\n", "line 2: `answerable`"),
        ("s.csv", "title,body\nx,y\n", "no header row"),
        ("s.csv", "question\n", "no questions"),
        ("s.jsonl", '{"question": "a"}\n\n{"question": \n', "line 3: not valid JSON"),
        ("s.jsonl", '{"id": 1, "question": "a"}\n{"id": 1, "question": "b"}', "line 2: the id"),
        ("s.jsonl", '{"question": "a", "symbols": ["a.py:9-3"]}', "line 1: `symbols.0`"),
        ("s.jsonl", '{"question": "a\\ud800"}', "line 1: `question`"),
        ("s.yaml", "- question: a\n  question: b\n", "line 2: not valid YAML"),
        ("s.yaml", "- question: a\n- answer: b\n", "line 2: `question`"),
        ("s.yaml", "repos:\n  a:\n    git: x\n    path: y\n", "line 3: give exactly one"),
        ("s.yaml", "repos: {a: {npm: ./local}}", "`npm`"),
        ("s.yaml", "repos: {a: {path: .}}\nquestions: [{question: x, repo: b}]", "only a"),
        ("s.xlsx", b"PK\x03\x04\0\0", "not text"),
    ],
)
def test_a_bad_row_is_named(tmp_path, name, content, message):
    with pytest.raises(BadInput, match=message):
        load(tmp_path, name, content)


def test_a_misspelt_column_is_named(tmp_path):
    assert load(tmp_path, "s.csv", "question,filez\nWhy?,a.py\n").warnings == (
        "Ignored fields: filez",
    )


def test_one_column_keeps_its_commas(tmp_path):
    assert (
        load(tmp_path, "s.csv", "question\nWhy, oh why?\n").questions[0].question == "Why, oh why?"
    )


def test_ids_outlast_a_new_row(tmp_path):
    before = load(tmp_path, "s.csv", "question\nWhy?\n").questions
    after = load(tmp_path, "s.csv", "question\nHow?\nWhy?\nWhy?\n").questions
    assert before[0].id == after[1].id != after[2].id


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Cart.total()", Label(name="Cart.total")),
        ("ns::Cart::total", Label(name="ns::Cart::total")),
        ("a/b.py::Cart.total", Label(path="a/b.py", name="Cart.total")),
        ("a/b.py:3-9", Label(path="a/b.py", start=3, end=9)),
    ],
)
def test_symbols_as_text(text, label):
    assert Label.model_validate(text) == label


def test_swe_qa_layout(tmp_path):
    (tmp_path / "Benchmark").mkdir()
    pins = "https://example.com/o/one 85c5d93\r\n\r\nhttps://example.com/o/two.git abc1234"
    (tmp_path / "repo_commit.txt").write_text(pins)
    (tmp_path / "Benchmark/one.jsonl").write_text('{"question": "Why?", "answer": "So."}\n')
    (tmp_path / "Benchmark/two.jsonl").write_text('{"question": "How?", "answer": "Thus."}\n')
    assert list(load_suite(str(tmp_path)).repos) == ["one", "two"]
    one = {"one": Pin(git="https://example.com/o/one", commit="85c5d93")}
    assert load_suite(str(tmp_path), ["one"]).repos == one
    assert load_suite(str(tmp_path / "Benchmark/one.jsonl")).repos == one


def test_a_list_of_releases_and_a_copy_of_one(tmp_path):
    (tmp_path / "questions").mkdir()
    (tmp_path / "corpora.txt").write_text("one==1.0\ntwo==2.0\n")
    for name in ("one", "two"):
        (tmp_path / f"questions/{name}.jsonl").write_text('{"question": "Why?"}')
    assert load_suite(str(tmp_path)).repos["two"] == Pin(pypi="two==2.0")
    assert load_suite(str(tmp_path), ["/copies/two"]).repos == {"two": Pin(path="/copies/two")}
    assert load_suite(str(tmp_path), ["one=/x"]).repos == {"one": Pin(path="/x")}
    with pytest.raises(BadInput, match="only one, two"):
        load_suite(str(tmp_path), ["three"])


def test_questions_with_no_repository_take_only_one(tmp_path):
    assert list(load(tmp_path, "s.csv", CSV, "https://u:secret@example.com/app.git").repos) == [
        "app"
    ]
    with pytest.raises(BadInput, match="twice"):
        load(tmp_path, "s.csv", CSV, "one", "two")


def test_the_builtin_suite_is_broad():
    suite = load_suite("builtin")
    answerable = [question for question in suite.questions if question.answerable]
    assert len(answerable) >= 80 and len(suite.questions) - len(answerable) >= 12
    assert all(q.facts and q.symbols and q.answer and q.kind for q in answerable)
    assert len(suite.repos) >= 5 and all(pin.sha256 for pin in suite.repos.values())
    assert (suite.labels, suite.warnings) == ("model-labelled", ())


def test_the_everyday_suite_has_short_key_lines_on_pinned_repositories():
    suite = load_suite("builtin-everyday")
    answerable = [question for question in suite.questions if question.answerable]
    assert len(answerable) >= 70 and len(suite.repos) >= 8
    assert all(1 <= len(question.evidence) <= 4 and question.answer for question in answerable)
    assert all(key.end - key.start < 20 for question in answerable for key in question.evidence)
    assert all(question.absent for question in suite.questions if not question.answerable)
    assert all(pin.sha256 or len(pin.commit) == 40 for pin in suite.repos.values())
    assert (suite.labels, suite.warnings) == ("model-labelled", ())


PIECES = [
    *'{}[]",:;\n -&*!\\',
    "question",
    "questions",
    "repos",
    "symbols",
    "facts",
    "path",
    "a",
    "1",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["csv", "jsonl", "yaml"]))
def test_any_text_is_a_suite_or_bad_input(tmp_path_factory, text, suffix):
    try:
        suite = load(tmp_path_factory.getbasetemp(), f"fuzz.{suffix}", text)
    except BadInput:
        return
    assert all(question.question.strip() for question in suite.questions)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("```csv\n", "```\n"),
        ("", "```"),
        ("```\n", ""),
        ('Here is the "suite", with one\nquestion\n\n~~~\n', "~~~,,\nAnything else?\n"),
    ],
)
@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("s.csv", "question\nWhy?\n---\n"),
        ("s.jsonl", '{"question": "Why?"}\n'),
        ("s.yaml", "- question: Why?\n"),
    ],
)
def test_markdown_around_a_suite_is_no_question(tmp_path, name, body, before, after):
    suite = load(tmp_path, name, before + body + after)
    assert [question.question for question in suite.questions] == ["Why?"]
    assert any("Anything else?" in warning for warning in suite.warnings) == ("else" in after)


def test_a_fence_inside_a_question_stays_and_errors_keep_their_line(tmp_path):
    asked = "Why does this fail?\n```\nrun()\n```\nIt did not."
    [question] = load(tmp_path, "s.csv", f'```csv\nid,question\na,"{asked}"\n```\n').questions
    assert question.question == asked
    with pytest.raises(BadInput, match="line 5: more cells"):
        load(tmp_path, "s.csv", "Here:\n\n```\nid,question\na,b,c\n```\n")


def test_evidence_is_key_lines_or_else_a_note_that_is_ignored(tmp_path):
    suite = load(tmp_path, "s.csv", "question,evidence\nA?,a.py:3-4; b.py:9\nB?,see the wiki\n")
    assert [[(e.path, e.start, e.end) for e in q.evidence] for q in suite.questions] == [
        [("a.py", 3, 4), ("b.py", 9, 9)],
        [],
    ]
    assert suite.warnings == ("Ignored fields: evidence",)
    with pytest.raises(BadInput, match="line 2: `evidence`: give each range"):
        load(tmp_path, "s.csv", "question,evidence\nA?,a.py:3-4; b.py\n")


def test_repos_txt_pins_repositories_on_github(tmp_path):
    (tmp_path / "repos.txt").write_text("app team/app-v2 4f9c2d1\n")
    (tmp_path / "questions").mkdir()
    suite = load(tmp_path, "questions/app.jsonl", '{"question": "Why?", "repo": "app"}')
    assert suite.repos == {"app": Pin(git="https://github.com/team/app-v2", commit="4f9c2d1")}
