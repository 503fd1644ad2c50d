import re

import pytest

from codecite import Codecite, Settings
from tests.answer.conftest import final
from tests.conftest import Repo


def filler(pattern):
    return "\n".join(pattern.replace("N", str(n)) for n in range(60))


# The line that answers is in the middle of a long function, in a statement of several lines.
FILES = {
    "send.py": f'''def deliver(parcel):
    """Hand a parcel to the courier.

    It may take days. The timeout is fixed.

    :param parcel: ignored timeout
    """
{filler("    step_N = N")}
    if parcel.late:
        give_up(
            timeout=30,
        )
{filler("    more_N = N")}
''',
    "send.go": f"""package send

// Deliver hands a parcel to the courier.
func Deliver(parcel Parcel) {{
{filler("    stepN := N")}
    if parcel.late {{
        giveUp(timeout,
            30)
    }}
{filler("    moreN := N")}
}}
""",
    "send.ts": f"""/**
 * Hand a parcel to the courier.
 * @param parcel - ignored
 */
export const deliver = (parcel: Parcel): void => {{
{filler("  const stepN = N")}
  if (parcel.late) {{
    giveUp(timeout, 30)
  }}
{filler("  const moreN = N")}
}}
""",
    "send.h": "class Post {\n  // Hand a parcel to the courier.\n  void Deliver(Parcel p);\n};\n",
    "send.cc": f"""void Post::Deliver(Parcel parcel) {{
{filler("  int stepN = N;")}
  if (parcel.late) {{
    GiveUp(timeout, 30);
  }}
{filler("  int moreN = N;")}
}}
""",
    "guide.md": f"# Guide\n\n{filler('Line N.')}\n\nThe {'very ' * 40}long timeout is 30.\n",
}


@pytest.fixture(scope="module")
def post(tmp_path_factory):
    root = tmp_path_factory.mktemp("extract")
    codecite = Codecite(Settings.load(home=root / "home"), names_only=True)
    codecite.index(Repo(root / "post", FILES), vectors=False)
    return codecite


def extract(post, span, question="What is the timeout?"):
    return final(list(post.stream(question, spans=[span], llm="none")))


@pytest.mark.parametrize("path", ["send.py", "send.go", "send.ts", "send.cc"])
def test_it_shows_the_signature_the_doc_and_the_lines_that_matter(post, path):
    answer = extract(post, post.read(path, 20, 25))
    rows = re.findall(r"(?m)^ *(\d+)  (.*)$", answer.answer)
    shown = " ".join(text for _, text in rows)
    assert (
        "eliver" in rows[0][1] and "parcel.late" in shown and "30" in shown.partition("timeout")[2]
    )
    assert "a parcel to the courier." in answer.answer and "ignored" not in answer.answer
    assert len(rows) < 25 and "..." in answer.answer
    (cited,) = answer.citations
    lines = dict(enumerate(cited.text.split("\n"), cited.start_line))
    assert all(lines[int(number)].strip() == text.strip() for number, text in rows)
    assert (answer.status, answer.model) == ("extract", None) and "--llm" in answer.answer


def test_the_docs_sentence_on_the_question_is_added(post):
    text = extract(post, post.read("send.py")).answer
    assert "Hand a parcel to the courier. The timeout is fixed.\n" in text


def test_a_declaration_leads_to_its_code(post):
    assert extract(post, post.read("send.h", 2, 3)).citations[0].path == "send.cc"


def test_lines_that_the_question_points_at_are_shown(post):
    assert "step_30 = 30" in extract(post, post.read("send.py", 38, 38)).answer


@pytest.mark.parametrize(
    ("question", "lines"),
    [
        ("Why send.py:38-39?", ["step_30 = 30", "step_31 = 31"]),
        ("send.py 第100行是什么", ["more_28 = 28"]),
        ("What does guide.md:40 mean?", ["Line 37."]),
    ],
)
def test_lines_named_in_a_long_definition_are_shown(post, question, lines):
    text = post.ask(question, llm="none").answer
    assert all(line in text for line in lines)


def test_lines_across_definitions_are_shown_and_not_their_neighbour(cc, make_repo):
    code = "".join(f"def {name}():\n    return {n}\n\n" for n, name in enumerate("abcd"))
    answer = cc.ask("m.py:3-8 what is this?", repos=make_repo({"m.py": code}), llm="none")
    assert "return 1" in answer.answer and "return 2" in answer.answer
    assert answer.citations[0].start_line <= 4 and answer.citations[0].end_line >= 8


def test_the_definition_that_is_named_comes_before_its_namesake(cc, make_repo):
    code = "class App:\n    def send_mail(self):\n        pass\n\n"
    repo = make_repo({"m.py": f"{code}def send_mail():\n    App().send_mail()\n"})
    name = cc.index(repo, vectors=False).repo
    spans = [cc.read("m.py", *lines, repo=name) for lines in ((2, 3), (5, 6))]
    answer = cc.ask("What does App.send_mail do?", repos=name, spans=spans, llm="none")
    assert answer.citations[0].symbol == "App.send_mail"


def test_a_document_gives_its_best_paragraph_whole(post):
    text = extract(post, post.read("guide.md")).answer
    assert "long timeout is 30." in text and "Line 1." not in text
