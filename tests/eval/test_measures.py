import math
from dataclasses import asdict, replace

import pytest

from codecite.eval.judge import read_grades
from codecite.eval.labels import ground
from codecite.eval.measures import (
    DIMENSIONS,
    LineRange,
    is_covered,
    score_answer,
    score_context,
    states,
    within_budget,
)
from codecite.eval.suite import Label, Question
from codecite.records import Answer, Citation, Usage
from tests.eval.conftest import QUESTIONS

CART, MAIL = LineRange("shop/cart.py", 4, 7), LineRange("shop/mail.py", 2, 5)
RETRIEVAL = ("evidence_recall", "evidence_hit", "file_ndcg10", "file_mrr", "context_facts")


@pytest.fixture
def total(snapshot):
    return ground(Question(**QUESTIONS[0]), snapshot)[0]


@pytest.fixture
def answer(snapshot):
    def make(text="`cart_total` applies `vat_rate` [1].", place=CART):
        citation = Citation(id=1, **asdict(snapshot.span(*place)))
        return Answer(
            text, "answered", "m", (citation,), usage=Usage(citations_made=1, citations_valid=1)
        )

    return make


def fallen(good, bad):
    return {name for name, value in good.items() if bad.get(name, value) < value}


def test_every_retrieval_measure_falls_with_the_wrong_file(total, snapshot):
    good, bad = (score_context(total, [place], snapshot, 1000) for place in (CART, MAIL))
    assert [(good[name], bad[name]) for name in RETRIEVAL] == [(1, 0)] * 5


def test_rank_counts_distinct_files(total, snapshot):
    scores = score_context(total, [MAIL, MAIL, CART], snapshot, 1000)
    assert (scores["file_mrr"], scores["file_ndcg10"]) == (0.5, pytest.approx(1 / math.log2(3)))


def test_the_budget_pays_for_each_heading_and_each_line_once(snapshot):
    size = len(snapshot.span(*CART).text) + 1
    assert within_budget([CART, CART, MAIL], snapshot, size + 120) == [CART, CART]
    assert within_budget([CART, MAIL], snapshot, size + 59) == [CART._replace(end_line=6)]
    assert within_budget([LineRange("gone.py", 1, 9), CART], snapshot, size + 119)[0].end_line == 6


@pytest.mark.parametrize(
    ("kind", "end", "needed"), [("function", 10, 8), ("function", 99, 40), ("class", 99, 8)]
)
def test_coverage_thresholds(kind, end, needed):
    label = Label(path="a", kind=kind, start=1, end=end)
    assert is_covered(label, [LineRange("a", 1, needed)])
    assert not is_covered(label, [LineRange("a", 2, needed), LineRange("b", 1, 99)])


def test_a_right_answer_scores_in_full(total, snapshot, answer):
    scores = score_answer(total, answer(), snapshot)
    assert {name for name, value in scores.items() if value != 1} == {
        "wrong_abstention",
        "invented_names",
    }


def test_answer_measures_fall_as_the_answer_is_made_worse(total, snapshot, answer):
    good = score_answer(total, answer(), snapshot)

    def falls(worse):
        return fallen(good, score_answer(total, worse, snapshot))

    cited = {"citation_precision", "citation_recall"}
    assert falls(answer(place=MAIL)) == cited
    assert falls(answer("`cart_total` applies `vat_rate` and `apply_coupon`.")) == {"real_names"}
    assert falls(answer(QUESTIONS[1]["answer"], MAIL)) == {"answer_facts", *cited}  # shuffled
    assert falls(answer("")) == {"answer_facts", *cited}
    assert falls(replace(answer(), usage=Usage(citations_made=2, citations_valid=1))) == {
        "citations_valid_before"
    }
    forged = replace(answer().citations[0], text="return 0")
    assert falls(replace(answer(), citations=(forged,))) == {"citations_valid_after"}


def test_invented_names_are_counted(total, snapshot, answer):
    text = (
        "`Mailer.deliver` in `shop/mail.py` calls retryLater, not vat_rate.\n```\nmy_example\n```"
    )
    assert score_answer(total, answer(text), snapshot)["invented_names"] == 2


def test_abstentions(total, snapshot, answer):
    invented, refusal = Question(**QUESTIONS[2]), Answer("Not shown.", "not_found", None)
    assert score_answer(invented, refusal, snapshot) == {"right_abstention": 1}
    assert score_answer(invented, answer(), snapshot)["right_abstention"] == 0
    assert score_answer(total, refusal, snapshot)["wrong_abstention"] == 1


def test_a_fact_is_matched_as_whole_words():
    assert states("the View\n  cache, 调用vat_rate函数", ["other", "view cache"])
    assert states("调用vat_rate函数", ["vat_rate"])
    assert not states("status 4000, old_vat_rate", ["400", "vat_rate"])


@pytest.mark.parametrize(
    ("labels", "problem"),
    [
        ({"symbols": ["renamed"]}, "does not define renamed"),
        (
            {"symbols": [{"path": "shop/cart.py", "name": "cart_total", "start": 10, "end": 13}]},
            "does not hold",
        ),
        ({"symbols": ["shop/tax.py:5-50"]}, "has 6 lines"),
        ({"files": ["shop/gone.py"]}, "not an indexed file"),
        ({"symbols": ["vat_rate"], "facts": ["0.21"]}, "do not hold the fact"),
        ({"answerable": False, "absent": ["SMTP"]}, "should be absent"),
    ],
)
def test_a_label_that_no_longer_matches_is_named(snapshot, labels, problem):
    [found] = ground(Question(question="Why?", id="q", **labels), snapshot)[1]
    assert problem in found


def test_labels_come_from_a_bare_reference_answer(snapshot):
    reference = "In shop/cart.py, `cart_total` calls `vat_rate` and `unheard_of`."
    question, _ = ground(
        Question(question="What does cart_total call?", answer=reference), snapshot
    )
    assert (question.files, question.facts) == (("shop/cart.py",), (("vat_rate",),))


def grades(**changed):
    return ", ".join(f'"{name}": {changed.get(name, 10)}' for name in DIMENSIONS)


@pytest.mark.parametrize(
    ("reply", "total"),
    [
        (f"```json\n{{{grades(clarity=20)}}}\n```", 60),
        ("\n".join(f"**{name.title()}:** 15/20." for name in DIMENSIONS), 75),
        (grades(clarity=21), None),
        (grades(clarity=-3), None),
        (grades(clarity="8/10"), None),
        (grades(clarity="1-20"), None),
        (grades(clarity='"good"'), None),
        (grades() + grades(clarity=20), None),
        ("A fine answer: 90", None),
    ],
)
def test_a_judgement_is_read_whole_or_not_at_all(reply, total):
    assert (read_grades(reply) or {}).get("judge_total") == total
