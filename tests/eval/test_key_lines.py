"""Questions that are labelled with key lines: their measures, baseline and drafts."""

import json
from pathlib import Path

import pytest
import yaml

from codecite import BadInput, Codecite
from codecite.eval.measures import LineRange, score_key_lines
from codecite.eval.runs import Run
from codecite.eval.suite import Question
from tests.eval.conftest import FILES, write_rows

TOTAL = {"path": "shop/cart.py", "start": 6, "end": 7}
RATE = {"path": "shop/tax.py", "start": 1, "end": 6}
QUESTIONS = [
    {"id": "total", "question": "how is the basket total taxed", "evidence": [TOTAL, RATE]},
    {"id": "informal", "question": "whats this all about", "evidence": []},
    {"id": "absent", "question": "what does `launch_rocket_engine` do", "answerable": False},
]


def lines(path, start, end):
    return {"path": path, "start_line": start, "end_line": end}


def listed_suite(folder, repo, questions):
    (folder / "questions").mkdir(parents=True)
    (folder / "repos.txt").write_text(f"shop {repo.path.as_uri()} {repo.git('rev-parse', '@')}\n")
    write_rows(folder / "questions/shop.jsonl", [{**q, "repo": "shop"} for q in questions])
    return folder


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ([("shop/cart.py", 4, 7), ("shop/tax.py", 1, 1), ("shop/tax.py", 4, 6)], (1, 1, 1)),
        ([("shop/cart.py", 4, 7), ("shop/tax.py", 1, 5)], (0, 0.5, 1)),
        ([("shop/cart.py", 1, 6)], (0, 0, 0.5)),
    ],
)
def test_a_key_range_counts_only_with_all_its_lines_but_blank_ones(snapshot, shown, expected):
    scores = score_key_lines(Question(**QUESTIONS[0]), [LineRange(*s) for s in shown], snapshot)
    assert (scores["enough"], scores["key_lines"], scores["key_files"]) == expected


def test_key_lines_that_do_not_exist_are_never_shown(snapshot):
    question = Question(question="?", evidence="gone.py:1-2; shop/tax.py:50")
    assert score_key_lines(question, [LineRange("shop/tax.py", 1, 6)], snapshot)["key_lines"] == 0


def test_the_windows_run_beside_codecite_and_search_only_source_files(
    evaluate, make_repo, tmp_path, monkeypatch
):
    long = "".join(f"step_{n} = {n}\n" for n in range(70))
    repo = make_repo({**FILES, "tests/test_cart.py": "basket = total = 1\n", "shop/long.py": long})
    suite = listed_suite(tmp_path / "suite", repo, QUESTIONS)
    summary = evaluate("run", suite, "--no-answers")
    ours, windows = (summary["systems"][name] for name in ("codecite", "windows"))
    assert (ours["key_files"], ours["right_refusals"]) == (1, 1)
    assert (windows["enough"], windows["spans"], windows["right_refusals"]) == (1, 6, 0)
    counts = summary["counts"]["windows"]
    assert (counts["enough"], counts["wrong_refusals"], summary["warnings"]) == (1, 2, [])
    results = {(r.system, r.id): r for r in Run.read(Path(summary["folder"])).results()}
    spans = results["windows", "total"].spans
    assert spans[0].path == "shop/cart.py"
    assert sorted(s[1:] for s in spans if s.path == "shop/long.py") == [(1, 30), (31, 60), (61, 70)]

    embedded, embed = [], Codecite.embed
    monkeypatch.setattr(Codecite, "embed", lambda *a: embedded.append(a[1]) or embed(*a))
    evaluate("run", suite, "-s", "windows", "--no-answers")
    assert set(embedded) == {q["question"] for q in QUESTIONS}  # the windows' vectors were kept


def test_a_refused_question_has_no_context(evaluate, shop, tmp_path):
    spans = [lines("shop/cart.py", 1, 9), lines("shop/tax.py", 1, 6)]
    given = write_rows(tmp_path / "t.jsonl", [{"id": "total", "spans": spans, "abstained": True}])
    suite = write_rows(tmp_path / "s.jsonl", QUESTIONS[:1])
    scores = evaluate("run", suite, "-r", shop, "-s", given, "--no-answers")["systems"]["t"]
    assert (scores["enough"], scores["key_files"], scores["wrong_refusals"]) == (0, 0, 1)


def test_recorded_searches_are_added_to_the_question(evaluate, shop, tmp_path):
    question = {"id": "q", "question": "what does `qzx_wvk` do", "evidence": ["shop/mail.py:4-5"]}
    command = ("run", write_rows(tmp_path / "s.jsonl", [question]), "-r", shop)
    command += ("-s", "codecite-words")
    plans = write_rows(tmp_path / "plans.jsonl", [{"id": "q", "searches": ["send_receipt smtp"]}])
    assert evaluate(*command)["systems"]["codecite-words"]["enough"] == 0
    scores = evaluate(*command, "--plans", plans)["systems"]["codecite-words"]
    assert (scores["enough"], scores["wrong_refusals"]) == (1, 0)
    with pytest.raises(BadInput, match="needs `searches`"):
        evaluate(*command, "--plans", tmp_path / "s.jsonl")


def test_a_draft_asks_about_commits_whose_lines_still_stand(evaluate, make_repo, tmp_path):
    def tax(*body):
        return {"shop/tax.py": "def vat_rate(country):\n" + "".join(f"    {b}\n" for b in body)}

    repo, suite = make_repo(FILES), tmp_path / "draft.yaml"
    repo.commit(tax("return 0.5"), "Charge half in every country for now")
    repo.commit(tax("return 0.2"), "Fix a typo in the rate of tax")
    swiss = ("# By treaty.", 'if country == "ch":', "    return 0", "return 0.2")
    repo.commit({**tax(*swiss), "README.md": "Swiss\n"}, "fix(tax): Let the Swiss pay nothing (#7)")
    evaluate("init", repo, "--out", suite)
    [drafted] = (q for q in yaml.safe_load(suite.read_text())["questions"] if "evidence" in q)
    assert drafted["question"] == "Which code does this: Let the Swiss pay nothing"
    assert [(e["path"], e["start"], e["end"]) for e in drafted["evidence"]] == [
        ("shop/tax.py", 3, 4)
    ]

    repo.commit(tax("country = country.lower()", *swiss))
    moved = {"id": drafted["id"], "spans": [lines("shop/tax.py", 4, 5)]}
    (given := tmp_path / "t.jsonl").write_text(json.dumps(moved))
    assert evaluate("run", suite, "-s", given, "--no-answers")["systems"]["t"]["enough"] == 1
    repo.commit(tax("return 0.2"))
    assert "no longer has the line" in evaluate("check", suite, status=1)["problems"][0]
