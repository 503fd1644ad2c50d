"""codecite beside the ripgrep agent: replayed exchanges, costs, and a blind judge."""

import json
from types import SimpleNamespace

import pytest

from codecite import BadInput, Codecite, Settings
from codecite.eval.agent import ShellTools
from codecite.eval.citations import ranges_named, written_alike
from codecite.eval.judge import read_verdict
from codecite.eval.measures import DIMENSIONS
from codecite.eval.workspace import SuiteRepository
from tests.eval.conftest import write_rows
from tests.llm_server import Reply

QUESTION = {
    "id": "rate",
    "question": "what vat rate does an unknown country get",
    "answer": "0.25",
    "evidence": ["shop/tax.py:6"],
}
AGENT = ("-s", "ripgrep-agent")


@pytest.fixture
def suite(tmp_path, shop):
    return write_rows(tmp_path / "suite.jsonl", [{**QUESTION, "repo": str(shop)}])


def case_in(request):
    return json.loads(request.body["messages"][-1]["content"])


def grade(request):
    settles = "0.25" in case_in(request)["candidate"]
    return json.dumps({**dict.fromkeys(DIMENSIONS, 18 if settles else 8), "settles": settles})


def prefer_the_right_one(request):
    return json.dumps({"better": "A" if "0.25" in case_in(request)["A"]["answer"] else "B"})


def tool_names(request):
    return [tool["function"]["name"] for tool in request.body.get("tools", ())]


def test_a_study_reports_calls_grades_and_pairs_and_hides_who_wrote_what(evaluate, suite, server):
    server.queue(
        lambda r: f"It comes from a table [{r.source('RATES.get')}:6].",
        grade,
        Reply(tools=[("rg", {"pattern": "RATES"}), ("sed", {"path": "../../etc/hosts"})]),
        "It gets 0.25 (`shop/tax.py:6`), as in shop/gone.py:1-2.",
        grade,
        prefer_the_right_one,
        prefer_the_right_one,
    )
    summary = evaluate(
        "run", suite, "-s", "codecite-one-pass", *AGENT, "--judge", "openai:scripted"
    )
    ours, agent = summary["systems"].values()
    measures = ("model_calls", "settles", "judge_total", "pair_wins", "citations_valid_after")
    assert [ours[name] for name in measures] == [1, 0, 40, 0, 1]
    assert [agent[name] for name in measures] == [2, 1, 90, 1, 0.5]
    assert agent["prompt_tokens"] > 0 and "enough" not in agent

    one_pass, _, opening, looked, _, *pair = server.requests
    assert tool_names(one_pass) == []
    assert tool_names(opening) == ["rg", "rg_files", "sed", "git_log", "git_show"]
    assert "RATES" not in opening.prompt  # it gets no head start from the index
    assert "shop/tax.py:6:    return RATES.get" in looked.prompt
    assert "is not an indexed file" in looked.prompt
    forth, back = map(case_in, pair)
    assert (forth["A"], forth["B"]) == (back["B"], back["A"])
    for side in "AB":
        assert " [shop/tax.py:6-6]" in forth[side]["answer"]
        assert forth[side]["cited_code"] == forth["reference_code"] != {}
    assert not any(name in r.prompt for r in pair for name in ("codecite", "ripgrep"))


def test_the_agent_must_answer_after_eight_rounds(evaluate, suite, server):
    server.queue(*[Reply(tools=[("rg_files", {})])] * 8, "NOT_FOUND: I saw no rate.")
    scores = evaluate("run", suite, *AGENT)["systems"]["ripgrep-agent"]
    assert (scores["model_calls"], scores["wrong_abstention"]) == (9, 1)
    assert ["No more tools" in r.prompt for r in server.requests] == [False] * 8 + [True]


def test_a_judge_that_favours_a_position_gives_a_tie_and_a_lost_verdict_is_asked_again(
    evaluate, suite, server, tmp_path
):
    command = ["run", suite, "--llm", "none", "--judge", "openai:scripted"]
    for name in ("one", "two"):
        command += ["-s", write_rows(tmp_path / f"{name}.jsonl", [{"id": "rate", "answer": name}])]
    server.queue(grade, grade, '{"better": "A"}', "Hard to say.")
    scores = evaluate(*command)["systems"]["two"]
    assert scores["pair_unjudged"] == 1 and "pair_wins" not in scores
    server.default, server.requests[:] = '{"better": "A"}', []
    for _ in range(2):
        systems = evaluate(*command, "--resume")["systems"]
        assert [scores["pair_wins"] for scores in systems.values()] == [0.5, 0.5]
        assert (len(server.requests), systems["two"]["pair_unjudged"]) == (2, 0)


def test_a_judges_reasoning_is_not_read_as_its_grades_or_verdict(evaluate, suite, server, tmp_path):
    command = ["run", suite, "--llm", "none", "--judge", "openai:scripted"]
    for name in ("one", "two"):
        command += ["-s", write_rows(tmp_path / f"{name}.jsonl", [{"id": "rate", "answer": name}])]
    graded = f"<think>clarity: 1</think>{json.dumps(dict.fromkeys(DIMENSIONS, 10))}"
    for_a, for_b = "<think>better: B</think>better: A", "<think>better: A</think>better: B"
    server.queue(graded, graded, for_a, for_b)
    scores = evaluate(*command)["systems"]["one"]
    assert (scores["judge_total"], scores["pair_wins"]) == (50, 1)


def test_the_agent_needs_a_model(evaluate, suite):
    with pytest.raises(BadInput, match="ripgrep-agent needs an LLM"):
        evaluate("run", suite, *AGENT, "--llm", "none")


def test_the_agents_tools_print_what_the_commands_do(make_repo, tmp_path):
    repo = make_repo({"a/x.py": "one\ntwo\nthree\nTwo\n", "b/y.md": "two\n" * 5000})
    commit = repo.commit({"a/z.ts": "let four\n"}, "Count further")
    cc = Codecite(Settings.load(home=tmp_path / "own"))
    snapshot = cc.snapshot(cc.index(repo, vectors=False).repo)
    shell = ShellTools(cc, SuiteRepository("r", "", None, snapshot, None))
    for pattern, around in (("two", 0), ("^t", 1), ("[tT]wo$", 2)):
        expected = repo.git("grep", "-nE", f"-C{around}", pattern, "a")
        assert shell.rg(pattern, "a", around) == expected
    assert shell.rg("TWO|four", "*.{py,ts}", ignore_case=True, files_only=True) == "a/x.py\na/z.ts"
    assert shell.rg("two").endswith("Narrow the call to see the rest.]")
    assert (shell.rg("five"), shell.rg_files("**/*.md")) == ("(no output)", "b/y.md")
    assert shell.sed("./a/x.py", 2, 3) == "2:two\n3:three"
    [line] = shell.git_log(grep="FURTHER").splitlines()
    assert line.startswith(commit[:10]) and shell.git_log(pickaxe="four") == line
    assert "+let four" in shell.git_show(commit[:10])
    with pytest.raises(BadInput, match="regex parse error"):
        shell.rg("(")


@pytest.mark.parametrize(
    "written",
    [
        "[1][2]",
        "[shop/tax.py:4-6, shop/cart.py:7]",
        "(`tax.py:4-6`; `./shop/cart.py:7`)",
        "[shop/tax.py#L4-L6](https://example.com/x) shop/cart.py:7",
    ],
)
def test_citations_are_written_alike(snapshot, written):
    cited = [
        SimpleNamespace(id=1, path="shop/tax.py", start_line=4, end_line=6),
        SimpleNamespace(id=2, path="shop/cart.py", start_line=7, end_line=7),
    ]
    plain = "At 12:30 `items[1]` calls localhost:8080 or http://a.example/b.c:80"
    alike = written_alike(f"{plain} {written}.", cited, snapshot)
    assert alike == f"{plain} [shop/tax.py:4-6] [shop/cart.py:7-7]."


def test_a_cited_path_may_hold_brackets(snapshot):
    assert ranges_named("(app/(main)/[id]/a.tsx:3)", snapshot) == [("app/(main)/[id]/a.tsx", 3, 3)]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ('{"reason": "B is better: a wrong default in A.", "better": "B"}', 0),
        ("**Better:** A", 1),
        ('```json\n{"better": "tie"}\n```', 0.5),
        ('{"better": "A"} {"better": "B"}', None),
        ("Both are fine.", None),
    ],
)
def test_a_verdict_is_read_only_where_it_is_plain(reply, verdict):
    assert read_verdict(reply) == verdict
