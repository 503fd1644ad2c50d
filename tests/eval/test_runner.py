import json
import threading
from pathlib import Path

import pytest

from codecite import BadInput, Codecite
from codecite.eval.measures import DIMENSIONS
from codecite.eval.runs import Run
from tests.eval.conftest import FILES, QUESTIONS, write_rows
from tests.llm_server import Reply

WORDS = ("-s", "codecite-words")
CART = {"path": "shop/cart.py", "start_line": 4, "end_line": 7}
MAIL = {"path": "shop/mail.py", "start_line": 2, "end_line": 5}


def cite(request):
    if "basket added" in request.prompt:
        return f"`cart_total` applies `vat_rate` [{request.source('def cart_total')}]. So [99]."
    return "It is sent [1]."


def test_the_command_scores_every_system_on_the_same_questions(evaluate, suite):
    systems = evaluate("run", suite, "-s", "all")["systems"]
    assert systems.pop("no-retrieval")["evidence_recall"] == 0
    assert len(systems) == 7
    for scores in systems.values():
        assert (scores["evidence_recall"], scores["failed"]) == (1, 0)
    assert systems["codecite"]["citation_recall"] == systems["windows"]["citation_recall"] == 1
    assert systems["codecite"]["right_abstention"] == 1
    assert systems["stock-hybrid"]["index_seconds"] == systems["stock-dense"]["index_seconds"] > 0


def test_the_installed_command_prints_a_table_and_leaves_the_users_indexes_alone(
    cli, suite, shop, cc
):
    cc.index(shop, name="mine", vectors=False)
    lines = cli("eval", "run", suite, "--repo", "mine", *WORDS).stdout.splitlines()
    assert ["evidence_recall", "1.000"] in [line.split() for line in lines]
    assert Path(lines[-1].removeprefix("Report: ")).is_file()
    assert [repo.name for repo in Codecite().repos()] == ["mine"]


def test_a_baseline_keeps_to_the_budget(evaluate, suite):
    scores = evaluate("run", suite, "-s", "bm25", "--budget", 300, "--no-answers")["systems"][
        "bm25"
    ]
    assert 0 < scores["context_chars"] <= 240 and "answer_facts" not in scores


def test_a_question_missing_from_a_run_file_scores_zero(evaluate, suite, tmp_path):
    row = {
        "id": "total",
        "spans": [CART],
        "answer": "cart_total, vat_rate",
        "citations": [CART, {**MAIL, "end_line": 99}],
    }
    summary = evaluate("run", suite, "-s", f"theirs={write_rows(tmp_path / 'r.jsonl', [row])}")
    scores = summary["systems"]["theirs"]
    assert (scores["evidence_recall"], scores["answer_facts"], scores["right_abstention"]) == (
        0.5,
        0.5,
        0,
    )
    assert scores["citations_valid_after"] == pytest.approx(0.5 / 3, abs=1e-5)
    assert "failed on 2 questions" in summary["warnings"][0]


def test_a_git_pin_is_read_at_its_commit_and_one_that_is_gone_is_named(
    evaluate, make_repo, tmp_path
):
    repo = make_repo(FILES)
    commit = repo.git("rev-parse", "HEAD")
    repo.commit({"shop/cart.py": None})
    repos = {
        "old": {"git": repo.path.as_uri(), "commit": commit[:7], "questions": QUESTIONS[:1]},
        "gone": {"git": (tmp_path / "gone").as_uri(), "questions": QUESTIONS[1:]},
    }
    (suite := tmp_path / "suite.yaml").write_text(json.dumps({"repos": repos}))
    summary = evaluate("run", suite, *WORDS)
    assert (summary["systems"]["codecite-words"]["evidence_recall"], list(summary["skipped"])) == (
        1,
        ["gone"],
    )
    assert Run.read(Path(summary["folder"])).record.repos["old"].commit == commit
    evaluate("run", suite, *WORDS, "--fail-under", "0.5", status=1)


def test_llm_answers_are_concurrent_and_scored_before_and_after_checking(evaluate, suite, server):
    together = threading.Barrier(2, timeout=60)

    def reply(request):
        together.wait()
        return cite(request)

    server.default = reply
    scores = evaluate("run", suite, *WORDS)["systems"]["codecite-words"]
    assert (scores["citations_valid_before"], scores["citations_valid_after"]) == (0.75, 1)
    assert (scores["answer_facts"], scores["llm_answered"], scores["failed"]) == (0.5, 1, 0)
    assert scores["prompt_tokens"] > scores["completion_tokens"] > 0


def test_with_no_retrieval_the_models_own_words_are_scored(evaluate, suite, server):
    server.default = "I recall that `cart_total` calls `apply_coupon`."
    scores = evaluate("run", suite, "-s", "no-retrieval")["systems"]["no-retrieval"]
    assert (scores["answer_facts"], scores["invented_names"], scores["wrong_abstention"]) == (
        0.25,
        1,
        0,
    )


def test_a_failed_call_scores_zero_and_only_it_is_repeated_on_resuming(evaluate, suite, server):
    server.default = lambda r: Reply("No", status=400) if "basket added" in r.prompt else cite(r)
    first = evaluate("run", suite, *WORDS)
    scores = first["systems"]["codecite-words"]
    assert (scores["evidence_recall"], scores["answer_facts"], scores["wrong_abstention"]) == (
        1,
        0,
        0.5,
    )
    with Path(first["folder"], "results.jsonl").open("a") as file:
        file.write('{"system": "codec')  # as a crash leaves it
    server.default, server.requests[:] = cite, []
    second = evaluate("run", suite, *WORDS, "--resume")
    assert (second["run"], len(server.requests)) == (first["run"], 1)
    assert second["systems"]["codecite-words"]["answer_facts"] == 0.5


def test_a_run_is_never_overwritten_or_resumed_with_other_settings(evaluate, make_repo, tmp_path):
    repo = make_repo(FILES)
    command = (
        "run",
        write_rows(tmp_path / "s.jsonl", QUESTIONS),
        "-r",
        repo,
        *WORDS,
        "--out",
        tmp_path / "out",
    )
    evaluate(*command)
    with pytest.raises(BadInput, match="not an empty folder"):
        evaluate(*command)
    with pytest.raises(BadInput, match="have changed: budget"):
        evaluate(*command, "--resume", "--budget", 500)
    repo.commit({"new.py": "x = 1\n"})
    with pytest.raises(BadInput, match="files of repo have changed"):
        evaluate(*command, "--resume")
    (tmp_path / "out/run.json").write_text('{"format": 99}')
    with pytest.raises(BadInput, match="newer codecite"):
        evaluate("show", tmp_path / "out")


def test_an_unparsed_judgement_is_no_score_and_an_empty_answer_is_zero(
    evaluate, suite, server, tmp_path
):
    rows = [
        {"id": "total", "answer": "Good."},
        {"id": "receipt", "answer": ""},
        {"id": "invented", "answer": "Odd."},
    ]
    server.default = lambda r: (
        json.dumps(dict.fromkeys(DIMENSIONS, 16)) if "Good." in r.prompt else "Hm."
    )
    run_file, server.model = write_rows(tmp_path / "theirs.jsonl", rows), "SmolLM2"
    summary = evaluate("run", suite, "-s", run_file, "--llm", "none", "--judge", "openai:SmolLM2")
    scores = summary["systems"]["theirs"]
    assert (scores["judge_total"], scores["judge_clarity"], scores["judge_unparsed"]) == (
        40,
        8,
        0.5,
    )
    assert summary["counts"]["theirs"]["judge_total"] == len(server.requests) == 2
    assert any("check the harness" in note for note in summary["notes"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-s", "bm52"], "Unknown system"),
        (["--llm", "gpt"], "names no LLM"),
        (["--judge", "none"], "--judge needs"),
        (["--fail-under", "recall=1"], "takes one of"),
        (["--fail-under", "nan"], "MEASURE=NUMBER"),
        (["--repo", "nowhere"], "does not exist"),
    ],
)
def test_bad_flags_leave_no_run_behind(evaluate, suite, home, flags, message):
    with pytest.raises(BadInput, match=message):
        evaluate("run", suite, *flags)
    assert not list(home.glob("eval/runs/*"))


def test_compare_and_gates(evaluate, suite, tmp_path):
    def run(name, *spans, gate="0", status=0):
        rows = [
            {"id": key, "spans": [span]}
            for key, span in zip(("total", "receipt"), spans, strict=True)
        ]
        run_file = write_rows(tmp_path / f"{name}.jsonl", rows)
        return evaluate(
            "run", suite, "-s", run_file, "--no-answers", "--fail-under", gate, status=status
        )["run"]

    good, bad = (
        run("good", CART, MAIL, gate="1"),
        run("bad", CART, CART, gate="file_mrr=0.6", status=1),
    )
    run("unscored", CART, MAIL, gate="answer_facts=0", status=1)
    found = evaluate("compare", good, f"{bad}:bad", "--fail-under", "-0.4", status=1)
    assert found["measures"]["evidence_recall"] == {
        "a": 1,
        "b": 0.5,
        "difference": -0.5,
        "low": -1,
        "high": 0,
        "questions": 2,
    }
    assert [worse["id"] for worse in found["worse"]] == ["receipt"]
    assert evaluate("compare", bad, good, "--fail-under", "0")["worse"] == []


def test_a_drafted_suite_runs_and_fails_its_check_once_the_code_moves_on(
    evaluate, make_repo, tmp_path
):
    repo, suite = make_repo(FILES), tmp_path / "suites/draft.yaml"
    assert evaluate("init", repo, "--out", suite)["questions"] >= 3
    assert "cannot show" in suite.read_text()
    summary = evaluate("run", suite, *WORDS)
    assert {"lookup", "error"} <= summary["by_kind"].keys()
    assert (summary["systems"]["codecite-words"]["evidence_recall"], summary["warnings"]) == (1, [])
    with pytest.raises(BadInput, match="already exists"):
        evaluate("init", repo, "--out", suite)
    assert evaluate("check", suite)["problems"] == []
    repo.commit({"shop/tax.py": None})
    assert "does not define vat_rate" in evaluate("check", suite, status=1)["problems"][0]


def test_a_draft_and_a_run_inside_the_repository_are_no_evidence(evaluate, make_repo):
    repo = make_repo(FILES)
    suite, before, after = (repo.path / name for name in ("suite.yaml", "before", "after"))
    evaluate("init", repo, "--out", suite)
    for out in (before, after):
        evaluate("run", suite, *WORDS, "--no-answers", "--out", out)
    assert evaluate("compare", before, after)["warnings"] == []
    assert Run.read(after).record.repos[repo.path.name].files == len(FILES)


def test_a_suite_that_is_indexed_with_its_repository_is_named(evaluate, make_repo):
    repo = make_repo(FILES)
    suite = write_rows(repo.path / "own.jsonl", QUESTIONS[:2])
    command = ("run", suite, "--repo", repo, *WORDS, "--no-answers")
    assert "own.jsonl is indexed" in evaluate(*command)["warnings"][0]
    repo.write({".codeciteignore": "own.jsonl\n"})
    assert evaluate(*command)["warnings"] == []
