import pytest

from codecite import Codecite, Settings
from codecite.errors import NotFound
from codecite.i18n import Translator
from codecite.lookup.owners import owners_of
from tests.conftest import Repo
from tests.lookup.conftest import Asker, cited, titled

CODEOWNERS = (
    "# Reviewers\r\n* @everyone\r\n/net/ @net-team ann@example.test # why\r\nnet/* @top\r\n"
)
CHANGELOG = """
    # Changelog

    ## 1.1.0

    ### Changed

    - Bump the linter.
    - Redirects are no longer
      followed by default.

    ## 1.0.0

    - First release.
"""
CLIENT = "def fetch(url, follow={}):\n    return url\n\n\ndef {}():\n    pass\n"


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    files = {"net/client.py": CLIENT.format("True", "legacy"), "net/deep/pool.py": "size = 1\n"}
    repo = Repo(folder / "fetcher", files | {".github/CODEOWNERS": CODEOWNERS.encode()})
    repo.git("tag", "v1.0.0")
    for author, changes, message in [
        ("Ann", {"net/client.py": CLIENT.format("False", "_own")}, "Stop following redirects\n\nThey hid moves.\n\nAcked-by: Bo <b@example.test>"),
        ("Ann", {"net/retry.py": "class Retry:\n    def wait(self): pass\n"}, "Add retries"),
        ("robot[bot]", {"net/deep/pool.py": "size = 2\n"}, "Bump the pool from 1 to 2"),
        ("Bo", {"CHANGELOG.md": CHANGELOG}, "Write the changelog"),
    ]:  # fmt: skip
        repo.commit(changes, message)
        repo.git("commit", "-q", "--amend", "--no-edit", f"--author={author} <a@example.test>")
    repo.git("tag", "-a", "-m", "Release", "v1.1.0")
    repo.git("tag", "parser-2.5.0")
    repo.commit({"net/late.py": "def late(): pass\n"}, "Add late")
    return Asker(Codecite(Settings.load(home=folder / "home"), names_only=True), repo)


def texts(finding):
    return [fact.text for fact in finding.facts]


@pytest.mark.parametrize("question", ["who owns the net package?", "who should I ask about net/"])
def test_owners_come_from_codeowners_and_the_log(ask, question):
    analysis = ask(question)
    declared = titled(analysis, "Declared owners of `net`")
    assert cited(declared) == ["CODEOWNERS:4", "CODEOWNERS:3"]
    assert texts(declared)[1].startswith("`@net-team`, `ann@example.test`, by the rule `/net/`")
    people = texts(titled(analysis, "Who commits"))
    assert any(text.startswith("Ann: 2 of 5") for text in people)
    assert not any("robot" in text or "Bo:" in text for text in people)


def test_owners_of_a_definition_the_repository_and_nothing(ask):
    assert ask("who maintains `Retry`?").findings[0].title.endswith("`net/retry.py`")
    assert ask("who maintains this project?").findings[0].title.endswith("`fetcher`")
    assert ask("net 目录是谁负责的").findings[0].title == "`net` 声明的负责人"
    assert not ask("who owns the lock?").findings
    with pytest.raises(NotFound):
        owners_of(ask.cc.snapshot(ask.name), "nowhere", Translator("en"))


@pytest.mark.parametrize(
    "question",
    ["what changed between v1.0.0 and v1.1.0?", "diff from 1.1 to 1.0", "what's new in 1.1.0"],
)
def test_two_tags_are_compared(ask, question):
    changelog, *definitions, commits = ask(question).findings
    assert changelog.title.startswith("`v1.0.0` → `v1.1.0`")
    assert texts(changelog) == ["Redirects are no longer followed by default.", "Bump the linter."]
    assert changelog.facts[0].spans[0].text.endswith("followed by default.")
    assert [texts(finding) for finding in definitions] == [
        ["`net/client.py::legacy`"],
        ["`net/client.py::fetch`"],
        ["`net/retry.py::Retry`"],
    ]
    added, stopped, rest = texts(commits)
    assert added.endswith("Add retries") and stopped.endswith("Stop following redirects")
    assert "2 to dependencies" in rest


def test_since_a_tag_means_up_to_the_indexed_commit(ask):
    added, commits = ask("what changed since v1.1.0").findings
    assert texts(added) == ["`net/late.py::late`"] and commits.title.endswith(": 1")


def test_a_changed_behaviour_is_found_by_its_commit_message(ask):
    (finding,) = ask("why was following redirects turned off?").findings
    assert len(finding.facts) == 1 and finding.facts[0].text.endswith("They hid moves.")
    assert finding.background  # so a written answer does not end in a list of candidates


@pytest.mark.parametrize(
    "question",
    ["in 1.0.0, does fetch follow?", "does fetch follow in v1.0?", "1.0.0 里 fetch 会跳转吗"],
)
def test_a_question_that_names_a_tag_is_answered_there(ask, question):
    context = ask.cc.search(question, repos=ask.name)
    assert any("follow=True" in span.text for span in context.spans)
    assert any("`v1.0.0`" in warning for warning in context.warnings)


@pytest.mark.parametrize("version", ["3.0.0", "2.5.0"])
def test_a_version_with_no_tag_is_a_warning(ask, version):
    (warning,) = ask(f"in {version}, does fetch follow?").warnings
    assert "not at the version named" in warning and "v1.1.0" in warning


@pytest.mark.parametrize(
    "question",
    [
        "why do my ints turn into 1.0?",
        "does it time out at 1.0 seconds?",
        "does it run under node v1.0.0?",
        "does it need python version 1.0?",
        "why does it listen on 127.0.0.1?",
    ],
)
def test_another_number_is_not_a_tag(ask, question):
    analysis = ask(question)
    assert analysis.text == question and not (analysis.warnings or analysis.findings)


@pytest.mark.parametrize(
    "question",
    [
        "which modules use `fetch` behind a proxy?",
        "which modules use `fetch` to add a new header?",
        "where is url used?",
    ],
)
def test_a_ranked_sample_is_said_not_to_be_the_list(ask, question):
    analysis = ask(question)
    assert not analysis.findings and "not a complete list" in analysis.warnings[0]


def test_a_version_in_a_complaint_asks_for_no_release_notes(ask):
    assert not ask("I changed the timeout in 1.1.0 and now fetch hangs").findings
    analysis = ask("fetch works in 1.0.0 but hangs in 1.1.0")
    assert not analysis.findings and "names both" in analysis.warnings[0]
