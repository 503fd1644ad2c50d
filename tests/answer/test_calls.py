import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from codecite.errors import BadInput, Cancelled, Unavailable
from codecite.llm.messages import tokens
from codecite.llm.spec import ModelSpec
from codecite.records import Sources, Step, Text, Turn
from tests.llm_server import Reply

PROVIDERS = ["openai:scripted", "anthropic:scripted", "ollama:scripted"]
KEY = "sk-very-secret-key"


@pytest.mark.parametrize("llm", PROVIDERS)
def test_each_provider_streams_an_answer_with_its_counts(ask, server, llm):
    server.key = KEY
    answer = ask("It sums the prices [1].", llm=llm, settings={"llm_api_key": KEY})
    assert (answer.answer, answer.model, answer.warnings) == ("It sums the prices [1].\n", llm, ())
    assert answer.usage.prompt_tokens == len(server.requests[0].prompt) // 4
    assert ("8192" if "ollama" in llm else "16000") in str(server.requests[0].body)


@pytest.mark.parametrize("llm", PROVIDERS)
def test_a_wrong_key_is_named_and_not_repeated(ask, server, caplog, llm):
    server.key = "another"
    with caplog.at_level(logging.INFO):
        answer = ask(llm=llm, settings={"llm_api_key": KEY})
    assert answer.status == "extract" and answer.citations
    assert "refused the key (401)" in answer.warnings[0]
    assert KEY not in repr(ask.events) + caplog.text


def test_secrets_in_other_errors_are_hidden(ask, server):
    url = server.url.replace("//", "//user:hunter2@")
    answer = ask(
        Reply(f"{KEY} and hunter2", status=400), settings={"llm_api_key": KEY, "llm_url": url}
    )
    assert "(400): *** and ***" in answer.warnings[0]


@pytest.mark.parametrize("llm", PROVIDERS)
def test_a_key_in_the_environment_is_not_sent_to_another_server(ask, server, monkeypatch, llm):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OLLAMA_API_KEY"):
        monkeypatch.setenv(name, KEY)
    assert ask(llm=llm).status == "answered"
    assert KEY not in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"llm": "gpt"}, "names no LLM"),
        ({"llm": "ollama:"}, "names no LLM"),
        ({"llm": "local:/no/such/folder"}, "neither a folder"),
        ({"llm_url": "localhost:80"}, "must look like"),
        ({"llm_url": None}, "needs a key"),
        ({"llm_api_key": "a\nb"}, "line break"),
    ],
)
def test_a_bad_choice_raises_before_the_first_event(open_shop, settings, cause):
    with pytest.raises(BadInput, match=cause):
        open_shop(**settings).stream("total?")


def test_a_url_alone_chooses_the_servers_only_model(ask, monkeypatch):
    monkeypatch.delenv("CODECITE_LLM")
    assert ask(settings={"llm": None}).model == "openai:scripted"


@pytest.mark.parametrize(
    "failure",
    [
        Reply(status=429, headers={"Retry-After": "0.6"}),
        Reply(status=503),
        Reply(""),
        Reply(finish=None),
    ],
)
def test_a_passing_failure_is_tried_again(ask, failure):
    answer = ask(failure, "Sums [1].")
    assert (answer.status, answer.warnings) == ("answered", ())
    (step,) = (event.message for event in ask.events if isinstance(event, Step))
    assert step.endswith(f"trying again in {failure.headers.get('Retry-After', 0.5)} s")


@pytest.mark.parametrize(
    ("failure", "requests", "cause"),
    [
        (Reply("Slow down", status=429), 3, "rate limit (429): Slow down"),
        (Reply(status=429, headers={"Retry-After": "600"}), 1, "a wait of 600 s"),
        (Reply("No such model", status=404), 1, "(404): No such model"),
        (Reply(" "), 3, "empty reply"),
        (Reply(finish="length"), 2, "CODECITE_LLM_MAX_TOKENS"),
        (Reply("Late [1].", delay=60), 1, "timed out"),
    ],
)
def test_a_lasting_failure_is_reported_with_the_extract(ask, server, failure, requests, cause):
    server.default = failure
    answer = ask(settings={"llm_timeout": 1 if failure.delay else 60})
    assert (answer.status, answer.model, len(answer.citations)) == ("extract", None, 2)
    assert cause in answer.warnings[0] and len(server.requests) == requests


def test_a_server_that_is_down_is_reported(ask):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        answer = ask(settings={"llm_url": f"http://127.0.0.1:{unused.getsockname()[1]}"})
    assert "Cannot connect" in answer.warnings[0]


@pytest.mark.parametrize("llm", PROVIDERS)
@pytest.mark.parametrize("finish", ["length", None])
def test_a_cut_off_reply_says_so(ask, llm, finish):
    answer = ask(Reply("It sums [1]. Then it", finish=finish), llm=llm)
    assert answer.answer.endswith("Then it\n\n(The reply was cut off here.)\n")
    assert ("limit of tokens" if finish else "ended it early") in answer.warnings[0]


@pytest.mark.parametrize("stated", ["setting", "list", "refusal"])
def test_the_prompt_fits_the_window(ask, server, spans, stated):
    def reply(request):
        if tokens(request.prompt) + request.body["max_tokens"] > 1024:
            return Reply("This model's maximum context length is 1024 tokens", status=400)
        return f"Sums [{request.source('sum(')}]."

    long = replace(spans[0], end_line=3009, text="\n".join([spans[0].text] * 500))
    server.default, server.window = reply, 1024 if stated == "list" else None
    answer = ask(
        question="Why? " * 5000,
        spans=[long, *spans],
        history=[Turn("user", "为什么" * 999), Turn("assistant", "So. " * 999)] * 9,
        settings={"llm_window": 1024 if stated == "setting" else None},
    )
    assert answer.status == "answered" and answer.citations[0].end_line < 100
    assert len(server.requests) == (2 if stated == "refusal" else 1)


def test_sources_come_before_the_model_is_called(open_shop, server, spans):
    events = open_shop().stream("total?", spans=spans)
    assert [source.id for source in next(events).sources] == [-1, -2]
    assert not server.requests


@pytest.mark.parametrize("llm", PROVIDERS)
def test_cancel_hangs_up_on_a_silent_server(open_shop, server, spans, llm):
    cancel = threading.Event()
    server.queue(lambda _: cancel.set() or Reply("Late [1].", delay=100))
    with pytest.raises(Cancelled):
        list(open_shop().stream("total?", spans=spans, cancel=cancel, llm=llm))
    assert server.disconnected.wait(20)


def test_closing_the_stream_hangs_up(open_shop, server, spans):
    server.queue(Reply("Sums [1]. " * 5000, pause=0.02))
    events = open_shop().stream("total?", spans=spans)
    assert isinstance(next(events), Sources) and isinstance(next(events), Text)
    events.close()
    assert server.disconnected.wait(20)


def test_a_slow_answer_blocks_no_other(open_shop, server, spans):
    codecite, gate = open_shop(), threading.Event()
    server.queue(Reply("Slow [1].", gate=gate), "Quick [2].")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(codecite.ask, "total?", spans=spans)
        server.started.wait(60)
        assert codecite.ask("tax?", spans=spans).answer == "Quick [1].\n"
        gate.set()
        assert slow.result().answer == "Slow [1].\n"


def test_complete_is_one_plain_call(open_shop, server):
    server.queue("4 [9]", Reply("Nope", status=400))
    answerer = open_shop().answerer
    assert answerer.complete("Judge.", "2+2") == "4 [9]"
    assert server.requests[0].prompt == "Judge.\n2+2"
    for llm in (None, "none"):
        with pytest.raises(Unavailable):
            answerer.complete("Judge.", "2+2", llm=llm)


@pytest.mark.parametrize("llm", PROVIDERS)
def test_check_probes_the_server_without_a_chat(open_shop, server, llm):
    answerer = open_shop().answerer
    assert answerer.check(llm).startswith(f"{llm} at {server.root}")
    with pytest.raises(Unavailable, match=r"does not list scripted2\. It has: scripted"):
        answerer.check(f"{llm}2")
    server.key = KEY
    with pytest.raises(Unavailable, match="Set CODECITE_LLM_API_KEY"):
        answerer.check(llm)
    assert not server.requests


def test_the_writer_checks_its_text(open_shop, server, spans):
    codecite = open_shop(llm_window=2048)
    snapshots = [codecite.snapshot()]
    assert codecite.answerer.writer(snapshots, "none") is None
    assert codecite.answerer.writer(snapshots, "openai:SmolLM2-135M-Instruct") is None
    writer = codecite.answerer.writer(snapshots, None)
    assert writer.name == "openai:scripted" and 2000 < writer.budget < 2048 * 3
    server.queue("求和 [1]。取整 [5]。", "No citation.", Reply(status=400))
    assert writer.write("Explain.", spans, "zh").answer == "求和 [1]。取整（未经核实）。\n"
    assert "in Chinese" in server.requests[0].prompt
    for _ in range(2):
        failed = writer.write("Explain.", spans, "en")
        assert (failed.status, failed.answer) == ("extract", "") and failed.warnings


def test_the_writer_can_be_cancelled(open_shop, server, spans):
    codecite, cancel = open_shop(), threading.Event()
    server.queue(lambda _: cancel.set() or Reply(delay=100))
    with pytest.raises(Cancelled):
        codecite.answerer.writer([codecite.snapshot()], None, cancel).write("Explain.", spans, "en")


def test_small_models_are_known_by_name():
    small = ["openai:SmolLM2-135M-Instruct", "ollama:qwen2.5-coder:0.5b", "local:x-1.7B"]
    capable = ["openai:gpt-4o-mini", "local:Qwen2.5-7B-1M", "openai:glm-4-chat-1m", "ollama:x:1.5b"]
    specs = [ModelSpec(*name.split(":", 1)) for name in small + capable]
    assert [spec.name for spec in specs if spec.is_small] == small
