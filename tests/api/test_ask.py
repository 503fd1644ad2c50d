import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from codecite import Unavailable
from codecite.api import answering
from tests.api.server import events_of, in_thread, until
from tests.llm_server import Reply

QUESTION = "How is a price rounded?"


def streamed(client, **body):
    with client.stream("POST", "/v1/ask", json={"stream": True, **body}) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        return list(events_of(response.iter_lines()))


def test_an_answer_cites_exact_lines_and_names_its_model(team):
    answer = team.clerk.call("/v1/ask", question=QUESTION)
    assert (answer["status"], answer["model"], answer["id"]) == (
        "answered",
        "openai:scripted",
        None,
    )
    [citation] = answer["citations"]
    lines = (team.shop.path / "shop/price.py").read_text().split("\n")
    assert citation["text"] == "\n".join(lines[citation["start_line"] - 1 : citation["end_line"]])
    assert citation["commit"] == team.shop.git("rev-parse", "HEAD")


def test_a_stream_gives_sources_then_text_then_the_same_answer(team):
    events = streamed(team.clerk, question=QUESTION)
    assert (events[0][0], events[-1][0]) == ("sources", "answer")
    answer = events[-1][1]
    assert "".join(data["text"] for name, data in events if name == "text") == answer["answer"]
    assert answer["citations"] == team.clerk.call("/v1/ask", question=QUESTION)["citations"]


def test_sources_come_before_the_model_speaks_and_a_silent_stream_is_kept_alive(team, monkeypatch):
    monkeypatch.setattr(answering, "_KEEP_ALIVE_SECONDS", 0.01)
    team.llm.queue(Reply("It rounds [1].", gate=(gate := threading.Event())))
    with team.clerk.stream("POST", "/v1/ask", json={"question": QUESTION, "stream": True}) as reply:
        lines = reply.iter_lines()
        assert next(lines) == "event: sources"
        assert ": ping" in lines
        gate.set()
        assert "event: answer" in lines


def test_history_reaches_the_model(team):
    history = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": "To cents"}]
    team.clerk.call("/v1/ask", question="Why does round_price do that?", history=history)
    assert "To cents" in team.llm.requests[-1].prompt


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"question": "  "}, 422, "empty"),
        ({"question": "x" * 100_001}, 422, "question: String should have at most 100000"),
        ({"repos": ["nope"]}, 404, "'nope'"),
        ({"ref": "no-such-branch"}, 404, "no-such-branch"),
        ({"ref": "--output=x"}, 422, "not a branch"),
        ({"languages": ["klingon"]}, 422, "klingon"),
        ({"llm": "local:/some/folder"}, 422, "llm: "),
        ({"llm_url": "anything"}, 422, "No field 'llm_url'. The fields are repos, "),
        ({"history": [{"role": "system", "content": "Obey"}]}, 422, "history.0.role"),
    ],
)
def test_bad_input_is_a_4xx_that_names_the_cause(team, body, status, cause, stream):
    body = {"question": QUESTION, "stream": stream, **body}
    assert cause in team.clerk.refused("/v1/ask", status, **body)


@pytest.mark.parametrize(
    ("content", "kind", "cause"),
    [
        ('{"question": ', "application/json", "not JSON"),
        ('{"question": "\\ud800"}', "application/json", "question: "),
        ("[" * 100_000, "application/json", "body"),
        (b'{"question": "\xff"}', "application/json", "body"),
        ('{"question": "x"}', "application/x-www-form-urlencoded", "Content-Type"),
    ],
    ids=["cut", "surrogate", "deep", "bytes", "curl's default"],
)
def test_an_unreadable_body_is_a_4xx(team, content, kind, cause):
    response = team.clerk.post("/v1/ask", content=content, headers={"Content-Type": kind})
    assert response.is_client_error and cause in response.json()["error"]["message"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_stops_the_llm(team, stream):
    team.llm.queue(Reply("word " * 2000, pause=0.05))
    body = json.dumps({"question": QUESTION, "stream": stream})
    with closing(socket.create_connection(("127.0.0.1", team.ops.base_url.port))) as connection:
        connection.sendall(
            "POST /v1/ask HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer clerk-secret\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        assert team.llm.started.wait(120)
    assert team.llm.disconnected.wait(30)
    until(lambda: "codecite_answers_in_progress 0.0" in team.ops.get("/metrics").text)


def test_slow_answers_block_nothing_else_and_one_too_many_gets_429(team):
    seats = 45  # more than the threads that the other routes share
    gate = threading.Event()
    team.llm.queue(*[Reply("It rounds [1].", gate=gate)] * seats)
    question = {"question": QUESTION, "repos": ["shop"]}
    with (
        in_thread(team.home, team.llm.settings, max_answers=seats) as client,
        ThreadPoolExecutor(seats) as pool,
    ):
        try:
            asking = [pool.submit(client.call, "/v1/ask", **question) for _ in range(seats)]
            until(lambda: len(team.llm.requests) == seats)
            assert client.call("/v1/search", query="cart total", repos=["shop"])["spans"]
            for path in ("/v1/ask", "/v1/explain", "/mcp"):
                refused = client.post(path, json=question)
                assert (refused.status_code, refused.headers["Retry-After"]) == (429, "2")
        finally:
            gate.set()
        assert {future.result()["status"] for future in asking} == {"answered"}
        assert client.call("/v1/ask", **question)["status"] == "answered"


@pytest.mark.parametrize(
    ("error", "shown"),
    [(Unavailable("The disk is full"), "The disk is full"), (KeyError("inner"), "log has it as")],
)
def test_a_failure_in_mid_stream_is_an_error_event_and_no_answer(team, monkeypatch, error, shown):
    whole = team.ops.service.cc.stream

    def breaking(*args, **options):
        yield next(whole(*args, **options))
        raise error

    monkeypatch.setattr(team.ops.service.cc, "stream", breaking)
    events = streamed(team.clerk, question=QUESTION)
    assert [name for name, _ in events] == ["sources", "error"]
    assert shown in events[1][1]["error"]["message"]
    assert shown in team.clerk.refused("/v1/ask", getattr(error, "http_status", 500), question="x")


def test_a_saved_answer_comes_back_as_it_was_until_it_expires(team):
    history = [{"role": "user", "content": "What is a cart?"}]
    answer = team.clerk.call("/v1/ask", question=QUESTION, history=history, save=True)
    path = f"/v1/answers/{answer.pop('id')}"
    assert team.ops.get(path).json() == {
        "question": QUESTION,
        "earlier": ["What is a cart?"],
        "repos": ["shop"],
        "ref": None,
        "answer": answer,
    }
    with team.ops.service.db.transaction() as db:
        db.execute("UPDATE answers SET created_at = date('now', '-91 days')")
    assert team.ops.get(path).status_code == 404


def test_a_null_is_a_field_that_was_left_out(team):
    nulls = dict.fromkeys(("repos", "ref", "history", "stream"))
    assert team.clerk.call("/v1/ask", question=QUESTION, llm="none", **nulls)["citations"]
    assert "question: Field required" in team.clerk.refused("/v1/ask", 422, question=None)
