"""`codecite slack` and `codecite feedback`, as processes."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from codecite.api.store.slack_threads import Outcome, SlackQuestion, Threads


def test_votes_from_socket_mode_export_as_a_suite_that_runs(slack, shop, cli, tmp_path):
    command = [Path(sys.executable).with_name("codecite"), "slack"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            good = slack.answer(slack.mention("How is a price rounded to cents?"))
            bad = slack.answer(slack.mention("How is the cart added up?"))
            absent = slack.answer(slack.mention("What does `KafkaConsumer.poll_broker` do?"))
            slack.answer(slack.mention("What is test_total?"))
            for shown, label in ((good, "👎"), (good, "👍"), (bad, "👎"), (absent, "👍")):
                slack.click(shown, label)
            slack.click(good, "👍", user="U2")
        finally:
            process.send_signal(signal.SIGTERM)
        log = process.communicate()[1]
    assert process.returncode == 0
    assert "Connected as @codecite" in log
    assert slack.bot_token not in log and slack.app_token not in log

    suite = tmp_path / "votes.jsonl"
    up, down, unknown = cli("feedback", "--out", suite, "--json").json["questions"]
    assert (up["votes"], down["votes"]) == ({"up": 2, "down": 0}, {"up": 0, "down": 1})
    assert up["symbols"][0] == "shop/price.py:round_price"
    assert "files" not in down
    assert unknown["answerable"] is False
    assert "exists" in cli("feedback", "--out", suite, status=2).stderr
    scores = cli("eval", "run", suite, "--system", "codecite-words", "--json").json["systems"]
    assert scores["codecite-words"]["file_mrr"] == 1


@pytest.mark.parametrize("name", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
def test_a_wrong_token_is_named_and_not_shown(slack, cli, name):
    error = cli("slack", env={name: "x-wrong-value"}, status=2).stderr
    assert f"Slack refused {name}" in error
    assert "wrong-value" not in error


def test_the_manifest_serves_either_transport(cli):
    assert json.loads(cli("slack", "--manifest").stdout)["settings"]["socket_mode_enabled"]
    served = json.loads(cli("slack", "--manifest", "--url", "https://qa.test/").stdout)
    assert not served["settings"]["socket_mode_enabled"]
    assert json.dumps(served).count('"https://qa.test/slack/events"') == 3


def test_old_questions_are_pruned_unless_they_have_a_vote(home, monkeypatch):
    threads = Threads(home)
    for key in ("voted", "plain"):
        threads.claim(SlackQuestion(key, "C1", "U1", "why"), 30)
        threads.record(key, Outcome("why", ["r"], None, {}, False, "so", "answered", []))
    threads.vote("voted", "U1", 1)
    threads.prune(1)
    assert not threads.claim(SlackQuestion("plain", "C1", "U1", "why"), 30)
    later = time.time() + 2 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    threads.prune(1)
    assert (threads.vote("voted", "U2", 1), threads.vote("plain", "U2", 1)) == (True, False)
