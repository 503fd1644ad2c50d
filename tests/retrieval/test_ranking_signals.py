"""Each test has two definitions that match alike, and one signal that tells them apart."""

from codecite.ingest.cards import cards_of
from codecite.retrieval.commit_log import CommitLog


def paths(cc, repo, question):
    return [span.path for span in cc.search(question, repos=repo, signals="words").spans]


def test_a_commit_message_leads_to_the_file_that_it_changed(cc, make_repo):
    code = "def session_{}():\n    return {}\n".format
    repo = make_repo({"a.py": code("a", 1), "b.py": code("b", 1)})
    repo.commit({"a.py": code("a", 2)}, "Stop logging people out overnight")
    repo.commit({"b.py": code("b", 2)}, "Keep the basket between devices")
    assert paths(cc, repo, "session ends overnight")[0] == "a.py"
    assert paths(cc, repo, "session loses the basket")[0] == "b.py"


def test_a_sweeping_commit_counts_for_no_file(cc, make_repo):
    repo = make_repo({f"m{n}.py": f"x = {n}\n" for n in range(30)})
    repo.commit({"m0.py": "x = -1\n"}, "Mend the sign")
    log = cc.snapshot(cc.index(repo, vectors=False).repo, None).derived(CommitLog)
    assert log.churn.tolist() == [1] + [0] * 29


def test_a_folder_without_history_is_ranked_all_the_same(cc, make_repo):
    repo = make_repo({"a.py": "def session():\n    return 1\n"}, git=False)
    assert paths(cc, repo, "session") == ["a.py"]


def test_stubs_and_scripts_rank_below_their_namesakes_in_the_product(cc, make_repo):
    repo = make_repo(
        {
            "scripts/seed/referrer.js": "function pickReferrer(visit) {\n  return visit.a\n}\n",
            "src/lib/referrer.d.ts": "declare function pickReferrer(visit: Visit): string\n",
            "src/lib/referrer.js": "function pickReferrer(visit) {\n  return visit.b\n}\n",
        }
    )
    assert paths(cc, repo, "how is the referrer picked")[0] == "src/lib/referrer.js"


def test_tests_inside_a_rust_file_rank_below_its_code(cc, make_repo):
    code = """
        fn smart_case(pattern: &str) -> bool { has_upper(pattern) }

        mod tests {
            fn smart_case_pattern() { assert!(smart_case("Pattern")); }
        }
        """
    spans = cc.search("smart case pattern", repos=make_repo({"src/lib.rs": code})).spans
    assert spans[0].symbol == "smart_case"


def test_a_question_on_running_the_tests_leads_to_the_makefile(cc, make_repo):
    repo = make_repo(
        {
            "Makefile": "test:\n\tpytest --run-slow tests\n",
            "tests/test_run.py": "def test_run():\n    assert run()\n",
            "app.py": "def run():\n    return True\n",
        }
    )
    assert paths(cc, repo, "how do i run the tests")[0] == "Makefile"


def test_a_filler_word_does_not_choose_the_code(cc, make_repo):
    repo = make_repo(
        {
            "a.js": "function onTouch(touch) {\n  return touch.x\n}\n",
            "b.js": "function loadLanguage(code) {\n  return catalog[code]\n}\n",
        }
    )
    assert paths(cc, repo, "what do i touch for another language")[0] == "b.js"
    assert paths(cc, repo, "touch")[0] == "a.js"


def test_a_card_reaches_the_end_of_a_long_function(cc, make_repo):
    filler = "    total = advance(total)\n" * 60
    repo = make_repo({"a.py": f"def nightly(total):\n{filler}    archive_receipts()\n"})
    snapshot = cc.snapshot(cc.index(repo, vectors=False).repo, None)
    (card,) = cards_of(
        "a.py", snapshot.lines("a.py"), snapshot.symbols("a.py"), snapshot.layout.chunks
    )
    assert card.text == "nightly total advance archive receipts"


def test_a_path_that_the_code_only_names_is_not_called_absent(cc, make_repo):
    repo = make_repo({"config.py": 'def load():\n    return read(home() / ".shoprc")\n'})
    assert cc.search("is ~/.shoprc loaded?", repos=repo).found
    assert not cc.search("is conf/shoprc.py loaded?", repos=repo).found
