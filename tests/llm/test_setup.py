import json
import tomllib

import pytest
from typer.testing import CliRunner

from codecite.cli.main import app
from codecite.errors import BadInput, Unavailable
from codecite.llm import setup
from codecite.settings import Settings
from tests.llm_server import LlmServer, Reply

TRIAL = (Reply(tools=[("read", {"path": "retry.py"})]), "It allows 47 attempts.")
SAVED = (
    '# Ours\nbudget = 3000\nllm_url = "http://old.test"\nllm_api_key = "old"\n\n[serve]\nport = 9\n'
)


@pytest.fixture
def servers(home, monkeypatch):
    """Ollama and LM Studio are running, and something else has llama.cpp's port."""
    with LlmServer(*TRIAL, model="coder") as ollama, LlmServer(*TRIAL, model="big") as studio:
        monkeypatch.delenv("CODECITE_LLM")
        monkeypatch.setenv("OLLAMA_HOST", ollama.root)
        local = {"LM Studio": studio.url, "llama.cpp": f"{studio.root}/other"}
        monkeypatch.setattr(setup, "LOCAL_SERVERS", local)
        home.mkdir()
        (home / "config.toml").write_text(SAVED)
        yield ollama, studio


def run(typed, *args):
    return CliRunner().invoke(app, ["setup", *args], input=typed, catch_exceptions=False)


def test_it_finds_servers_asks_tries_and_saves(servers, home):
    ollama, studio = servers
    result = run("9\n1\n1\n")
    assert (
        f"1. Ollama at {ollama.root}\n  2. LM Studio at {studio.url}\n  3. http://old.test"
        in result.stderr
    )
    assert "answered in" in result.stdout and "warning" not in result.stderr
    assert "MAX_ATTEMPTS = 47" in ollama.requests[1].prompt and not studio.requests
    assert "old" not in str(ollama.requests[0].headers)
    text = (home / "config.toml").read_text()
    assert text.startswith("# Ours\n")
    assert tomllib.loads(text) == {
        "budget": 3000,
        "llm": "ollama:coder:latest",
        "serve": {"port": 9},
    }


def test_a_key_in_the_environment_is_offered_and_not_saved(servers, home, monkeypatch):
    with LlmServer(*TRIAL, model="claude") as hosted:
        hosted.key = "sk-ant"
        monkeypatch.setenv("ANTHROPIC_BASE_URL", hosted.root)
        monkeypatch.setenv("ANTHROPIC_API_KEY", hosted.key)
        result = run("4\nclaude\n", "--json")
    assert "with the key in ANTHROPIC_API_KEY. Your code is sent there" in result.stderr
    assert json.loads(result.stdout.splitlines()[-1])["trial"]["reply"] == TRIAL[1]
    assert Settings.load().llm == "anthropic:claude"
    assert "sk-ant" not in (home / "config.toml").read_text() + result.output


def test_a_typed_key_is_saved_for_its_owner_alone(servers, home):
    _, studio = servers
    studio.key = "sk-typed"
    result = run("sk-typed\n1\n", "--url", studio.url)
    saved = Settings.load()
    assert (saved.llm, saved.llm_url) == ("openai:big", studio.url)
    assert saved.llm_api_key.get_secret_value() == "sk-typed" and "sk-typed" not in result.output
    assert (home / "config.toml").stat().st_mode & 0o077 == 0
    studio.queue(*TRIAL)
    run("", "--llm", "openai:other", "--url", studio.url)
    assert Settings.load().llm_api_key == saved.llm_api_key


def test_nothing_is_saved_without_a_choice_or_after_a_failed_trial(servers, home):
    _, studio = servers
    with pytest.raises(BadInput, match="Nothing was chosen"):
        run("")
    studio.replies.appendleft(Reply("No such model", status=404))
    with pytest.raises(Unavailable, match=r"No such model\. Nothing was saved"):
        run("", "--llm", "openai:x", "--url", studio.url)
    assert (home / "config.toml").read_text() == SAVED


def test_it_warns_of_a_weak_model_and_of_a_variable_that_wins(cli):
    with LlmServer("Probably three.") as server:
        result = cli("setup", "--llm", "openai:scripted", "--url", server.url, "--json")
    weak, overridden = result.json["warnings"]
    assert "did not call the tool" in weak and overridden.startswith("CODECITE_LLM is set")
