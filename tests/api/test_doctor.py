import pytest

from codecite.api.doctor import examine
from tests.api.shops import index_shop
from tests.llm_server import LlmServer
from tests.slack_server import SlackServer


@pytest.fixture
def slack(home, monkeypatch):
    with SlackServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def failures():
    return {check.name: check.message for check in examine() if check.status == "failed"}


def test_a_sound_installation_passes(slack, cc, make_repo, cli):
    index_shop(cc, make_repo)
    with LlmServer() as llm:
        report = cli("doctor", "--json", env=llm.env).json
    checks = {check["name"]: check for check in report["checks"]}
    assert report["ok"] and {check["status"] for check in checks.values()} == {"ok"}
    assert {"git", "embedder", "chroma", "llm", "slack"} <= set(checks)
    assert "adds vectors to: shop" in checks["repos"]["message"]
    assert slack.messages == []


def test_each_fault_gets_its_fix_and_no_secret_is_shown(slack, cli, tmp_path):
    with LlmServer() as llm, LlmServer() as not_chroma:
        llm.key = "right"
        broken = {
            "PATH": str(tmp_path),
            "CODECITE_LLM_API_KEY": "wrong-value",
            "CODECITE_CHROMA_URL": not_chroma.root,
            "SLACK_BOT_TOKEN": "wrong-value",
        }
        result = cli("doctor", "--json", env=llm.env | broken, status=1)
    failed = {c["name"]: c["message"] for c in result.json["checks"] if c["status"] == "failed"}
    fixes = {"git": "PATH", "llm": "API_KEY", "chroma": "CHROMA_URL", "slack": "SLACK_BOT_TOKEN"}
    assert set(failed) == set(fixes)
    assert [name for name, fix in fixes.items() if fix not in failed[name]] == []
    assert "wrong-value" not in result.stdout + result.stderr


def test_slacks_scopes_transport_and_repositories_are_checked(slack, monkeypatch):
    monkeypatch.setenv("CODECITE_SLACK_REPOS", '["shpo"]')
    assert "not indexed: shpo" in failures()["slack"]
    monkeypatch.delenv("SLACK_APP_TOKEN")
    monkeypatch.delenv("SLACK_SIGNING_SECRET")
    assert "Set SLACK_APP_TOKEN" in failures()["slack"]
    slack.scopes.remove("commands")
    assert "lacks the scopes commands" in failures()["slack"]


def test_a_bad_home_or_setting_is_a_finding(home, monkeypatch):
    home.write_text("a file")
    assert "CODECITE_HOME" in failures()["home"]
    monkeypatch.setenv("CODECITE_BUDGET", "much")
    assert "budget" in failures()["settings"]
