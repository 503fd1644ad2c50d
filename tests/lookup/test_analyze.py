import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codecite.lookup.frames import split_frames
from codecite.lookup.glossary import translate
from codecite.lookup.intents import find_intents
from codecite.lookup.links import find_line_references, find_links
from codecite.records import Turn
from tests.conftest import Repo
from tests.lookup.conftest import REMOTE, Asker, cited, pins, titled


@pytest.mark.parametrize(
    ("question", "title", "lines"),
    [
        ("who still uses rank_matrix?", "Usages", ["grid.py:11", "grid.py:15", "trainer.py:7"]),
        (
            "rank_matrix在哪里被用到",
            "`rank_matrix` 的",
            ["grid.py:11", "grid.py:15", "trainer.py:7"],
        ),
        ("where is grid.rank_matrix set?", "Where", ["grid.py:11"]),
        ("who calls local_coords", "Callers", ["ties.py:5", "ties.py:10"]),
        ("who calls this? grid.py:15", "Callers", ["ties.py:5", "ties.py:10"]),
        ("what does start_training call?", "Called by", ["trainer.py:6"] * 2 + ["trainer.py:8"]),
        ("subclasses of Grid", "Subclasses", ["grid.py:18"]),
        ("how does start_training reach local_coords", "A shortest", ["trainer.py:8", "ties.py:5"]),
        ("which tests cover local_coords?", "Tests", ["test_ties.py:4", "ties.py:5"]),
        ("are any annotations wrong?", "Annotations", ["grid.py:14", "ties.py:11"]),
        ("are any annotations wrong in ties.py?", "Annotations", []),
        (
            "write a test for tie_weights",
            "The pattern",
            ["ties.py:4", "test_ties.py:4", "conftest.py:7"],
        ),
        (
            "write a test for load_state",
            "The pattern",
            ["loading.py:4", "test_ties.py:4", "conftest.py:7"],
        ),
    ],
)
def test_a_request_gets_its_whole_list(ask, question, title, lines):
    analysis = ask(question)
    assert cited(titled(analysis, title)) == lines and not analysis.warnings


def test_a_javascript_test_is_a_pattern_too(cc, make_repo):
    test = "import { add } from './a'\n\nit('adds', () => {\n  add(1)\n})\n"
    code = "export function add(x) {}\nexport function take(x) {}\n"
    ask = Asker(cc, make_repo({"a.js": code, "a.test.js": test}))
    for name, label in (("add", "A test that"), ("take", "No test")):
        fact = ask(f"write a test for {name}").findings[0].facts[1]
        assert fact.text.startswith(label) and fact.spans[0].text.startswith("it('adds'")


def test_cycles_are_listed_with_their_edges(ask):
    finding = titled(ask("why do I get a circular import?"), "Import cycles: 1")
    assert sorted(cited(finding)) == ["loading.py:1", "saving.py:1"]


def test_it_means_the_name_of_an_earlier_turn(ask):
    history = (Turn("user", "what is tie_weights for?"), Turn("assistant", "Unlike load_state."))
    assert (
        ask("which tests cover it?", history=history).findings[0].title.endswith("`tie_weights`: 1")
    )


def test_filters_narrow_a_list_and_say_so(ask):
    analysis = ask("where is rank_matrix used", paths=("src/mesh/trainer.py",))
    assert cited(analysis.findings[0]) == ["trainer.py:7"] and pins(analysis) == [
        ("trainer.py", 5, 8)
    ]
    assert "leave out 2" in analysis.findings[0].facts[-1].text


def test_a_long_list_is_complete_and_grouped_by_file(cc, make_repo):
    files = {f"m{n}.py": "from lib import do_it\n" + "do_it()\n" * 20 for n in range(3)}
    analysis = Asker(cc, make_repo(files | {"lib.py": "def do_it(): pass\n"}))("who calls do_it?")
    assert len(analysis.findings[0].facts) == 3 and len(cited(analysis.findings[0])) == 60


@pytest.mark.parametrize(
    "question",
    [
        "what does {first}..{head} break?",
        "review {head}",
        "what did the last commit change?",
        REMOTE + "/commit/{head}",
    ],
)
def test_a_change_gets_its_impact(ask, question):
    analysis = ask(question.format(first=ask.repo.first, head=ask.repo.head[:12]))
    assert cited(titled(analysis, "Changed:")) == ["grid.py:14", "ties.py:4", "ties.py:9"]
    assert "test_one_replica" in titled(analysis, "Tests to run").facts[0].text


def test_a_range_is_not_also_read_as_a_symbol(cc, make_repo):
    repo = make_repo({"a.py": "def run(app):\n    return app.main()\n"})
    repo.git("branch", "-M", "main")
    repo.commit({"b.py": "b = 1\n"})
    titles = [f.title for f in Asker(cc, repo)("What does `main~1..main` break?").findings]
    assert titles[0].startswith("Changed") and not any("..main" in title for title in titles)


def test_a_pull_request_is_fetched_by_its_ref(cc, hosts):
    upstream = Repo(hosts / "github.test/team/mesh", {"a.py": "def f():\n    return 1\n"})
    upstream.git("clone", "-q", REMOTE, hosts.parent / "clone")
    upstream.git("checkout", "-q", "--detach")
    upstream.git(
        "update-ref", "refs/pull/7/head", upstream.commit({"a.py": "def f():\n    return 2\n"})
    )
    upstream.git("checkout", "-q", "main")
    ask = Asker(cc, hosts.parent / "clone")
    for question in (f"{REMOTE}/pull/7/files", "what does PR #7 change?"):
        assert ask(question).pinned[0].text.endswith("return 2")


def test_a_pasted_diff_gets_its_impact(ask):
    analysis = ask(
        "what breaks?\n```diff\n--- a/src/mesh/ties.py\n+++ b/src/mesh/ties.py\n@@ -4,3 +4,3 @@\n"
        "-def tie_weights(grid: Grid, ranks):\n+def tie(grid: Grid, ranks):\n"
        "     replicas = {grid.local_coords(rank)[1] for rank in ranks}\n"
        "     assert len(replicas) == 1\n```\nthanks"
    )
    assert "trainer.py:8" in cited(titled(analysis, "Uses that remain"))
    assert analysis.text.split() == ["what", "breaks?", "thanks"]


def test_history_cites_blame_and_log(ask):
    analysis = ask(f"When and why did this change? {ask.repo.link}/src/mesh/grid.py#L14-L15")
    blame, log = titled(analysis, "Who last"), titled(analysis, "The commits")
    by_commit = {fact.text[1:11]: fact.spans[0].start_line for fact in blame.facts}
    assert by_commit == {ask.repo.head[:10]: 14, ask.repo.first[:10]: 15}
    assert "It has four axes now." in log.facts[0].text and "coords_3d" in log.facts[0].text


def test_history_of_a_plain_folder_is_a_warning(cc, make_repo):
    analysis = Asker(cc, make_repo({"a.py": "def do_it(): pass\n"}, git=False))("who wrote do_it?")
    assert not analysis.findings and "no git history" in analysis.warnings[0]


def test_the_question_chooses_the_level(ask):
    assert "README.md:3" in [line for f in ask("give me an overview").findings for line in cited(f)]
    analysis = ask("walk me through the saving code")
    assert "saving.py:4" in [line for finding in analysis.findings for line in cited(finding)]
    assert not ask("walk me through the billing code").findings


def test_the_entry_points_are_listed_and_not_searched_for(cc, make_repo):
    files = {
        "run.py": 'if __name__ == "__main__":\n    print(1)\n',
        "LOG.md": "An entry's points.\n",
    }
    [finding] = Asker(cc, make_repo(files))("Where are the entry points?").findings
    assert (finding.title, cited(finding)) == ("Entry points", ["run.py:1"])


def test_a_name_that_is_still_in_a_string_was_not_renamed(cc, make_repo):
    repo = make_repo({"a.py": "a = env('JOB_SIZE')\nb = env('JOB_SIZE')\n"})
    repo.commit({"a.py": "a = env('JOB_SIZE')\nb = env('JOB_RANK')\n"})
    assert not Asker(cc, repo)("JOB_SIZE is missing, who uses JOB_SIZE?").findings


@pytest.mark.parametrize("slip", ["tie_wieghts", "tie_weight", "tieWeights"])
def test_a_slip_is_mended_and_said(ask, slip):
    analysis = ask(f"who calls {slip}")
    assert "read as `tie_weights`" in analysis.warnings[0]
    assert cited(analysis.findings[0]) == ["trainer.py:8", "test_ties.py:5"]


def test_a_renamed_symbol_gets_its_new_name(ask):
    analysis = ask("coords_3d is gone, what do i call now")
    assert "`coords_3d` became `local_coords`" in analysis.findings[0].facts[0].text
    assert pins(analysis) == [("grid.py", 13, 15)] and analysis.text.startswith("local_coords")


def test_an_old_name_in_a_changelog_does_not_hide_its_rename(cc, make_repo):
    repo = make_repo({"a.py": "def old_name(x):\n    return x\n"})
    repo.commit({"a.py": "def fresh(x):\n    return x\n", "CHANGES.md": "Dropped old_name.\n"})
    assert Asker(cc, repo)("what happened to old_name?").text == "what happened to fresh?"


@pytest.mark.parametrize(
    "question",
    [
        "how are weights tied across replicas?",
        "why does tie_weights assert?",
        "where is merge_adapters used?",
        "where is caching used?",
        "what does load_state_sizes do for 1..10 and deadbeef12?",
    ],
)
def test_an_ordinary_question_or_an_invented_name_is_left_alone(ask, question):
    analysis = ask(question)
    assert (analysis.text, analysis.hints) == (question, "")
    assert not (analysis.pinned or analysis.findings or analysis.warnings)


def test_an_ordinary_question_imports_no_graph(ask):
    script = (
        "import sys; from codecite import Codecite, Settings\n"
        "from codecite.lookup.analyze import analyze_query, Query\n"
        "cc = Codecite(Settings.load(home=sys.argv[1]))\n"
        "analyze_query(Query('why does tie_weights assert?', 999), [cc.snapshot('mesh')], cc.snapshot)\n"
        "print({'codecite.graph.queries', 'rapidfuzz', 'codecite.report'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, ask.cc.settings.home])
    assert output.strip() == b"set()"


def test_chinese_terms_are_translated_in_order_by_their_longest_reading():
    assert (
        translate("流水线并行时 rank 怎么做梯度裁剪")
        == "pipeline parallel pp rank clip gradient norm"
    )
    assert translate("明天天气好吗") == ""


def test_a_chinese_question_finds_english_code(ask):
    context = ask.cc.search("优化器的状态是在哪里写入检查点的？", repos="mesh")
    assert context.found and "def save_checkpoint" in context.spans[0].text


@pytest.mark.parametrize(
    ("question", "hints", "warns"),
    [
        ("Где хранится состояние?", "", True),
        ("状態はどこに保存されますか", "", True),
        ("Wo wird der Zustand gespeichert?", "", True),
        ("Где хранится состояние?", "where state is kept", False),
        ("Что делает tie_weights?", "", False),
        ("状态保存在哪里", "", False),
        ("Why is the café naïve?", "", False),
    ],
)
def test_a_foreign_question_is_told_what_to_turn_on(ask, question, hints, warns):
    assert any("CODECITE_EMBEDDER" in w for w in ask(question, hints=hints).warnings) == warns


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from([*"`()[]#:/.-\n 1²中", "https://a.test/t/a", "/blob/", "a.py", "at ", "L"])
    )
)
def test_the_parsers_take_any_text(pieces):
    text = "".join(pieces)
    assert all(link.text in text for link in find_links(text))
    assert all(1 <= r.start <= r.end for r in find_line_references(text))
    assert all(frame.path for frame in split_frames(text)[0])
    assert find_intents(text) == []
