import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from tests.answer.conftest import FILES
from tests.llm_server import LlmServer


@pytest.fixture
def repo(make_repo, cc):
    cc.index(make_repo(FILES, "shop"), vectors=False)
    return "shop"


def test_json_has_the_contract_and_an_extract_imports_no_model_library(cli, repo):
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    result = cli("ask", "-", "-r", repo, "--json", stdin="What adds the sales tax?", env=env)
    assert result.json.keys() == {"answer", "status", "model", "citations", "warnings", "usage"}
    assert result.json["status"] == "extract"
    assert result.json["citations"][0]["symbol"] == "add_tax"
    assert "codecite.answer.extract" in result.stderr
    assert "llama_index" not in result.stderr and " torch" not in result.stderr


def test_a_chat_follows_up_and_lists_its_citations(cli, repo):
    def reply(request):
        return f"By `RATES` [{request.source('RATES[country]')}:6]."

    with LlmServer(default=reply) as server:
        question = "What adds the sales tax?"
        result = cli(
            "ask", question, "-r", repo, "--chat", stdin="And its rate?\n\n", env=server.env
        )
    assert result.stdout.count("] shop/tax.py:6\n") == 2
    assert "Written by openai:scripted" in result.stdout and "Sources: shop/" in result.stderr
    assert question in server.requests[1].prompt


def test_code_cannot_steer_a_terminal(repo):
    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("codecite"), "ask", "refund_policy", "-r", repo]
    subprocess.run(command, stdout=theirs, check=True, env={**os.environ, "NO_COLOR": ""})
    os.close(theirs)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    assert "\x1b[1mrefund_policy\x1b[0m" in shown and "```python" not in shown
    assert "\x1b[2J" not in shown and "[bold" in shown


@pytest.mark.parametrize(
    ("args", "cause"), [(["x", "--llm", "gpt"], "names no LLM"), (["-", "--chat"], "--chat")]
)
def test_bad_input_exits_with_2(cli, repo, args, cause):
    assert cause in cli("ask", *args, "-r", repo, status=2).stderr
