"""A scripted LLM server on loopback, to force what a real model cannot be made to do.

It speaks OpenAI's chat protocol, and Anthropic's and Ollama's when they stream.

    with LlmServer("It adds two numbers [1].", Reply(status=429)) as server:
        cc = Codecite(Settings.load(**server.settings))  # or a process with `server.env`

Replies are taken from the queue, and then from `default`. Each is a string, a `Reply`, or a
function from the `Request` to either.
"""

import json
import re
import select
import socket
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.loopback import LoopbackServer


@dataclass
class Reply:
    text: str = ""
    tools: list = field(default_factory=list)
    """Tool calls, as (name, arguments)."""
    refusal: str = ""
    status: int = 200
    """With another status, `text` is the error's message."""
    headers: dict = field(default_factory=dict)
    delay: float = 0
    """Seconds before the first byte."""
    pause: float = 0
    """Seconds before each piece."""
    piece: int = 7
    """Characters in each streamed piece."""
    finish: str | None = "stop"
    """`stop`, `length`, `content_filter`, or None to hang up in mid-reply."""
    gate: threading.Event | None = None
    """The reply starts only once this is set."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        """The text of every message."""
        parts = [self.body.get("system"), *(m.get("content") for m in self.body["messages"])]
        return "\n".join(_text_of(part) for part in parts if part)

    def source(self, needle):
        """The number of the first source that holds `needle`."""
        for number, text in re.findall(r"(?ms)^\[(\d+)\] (.*?)(?=^\[\d+\] |\Z)", self.prompt):
            if needle in text:
                return int(number)
        raise AssertionError(f"No source holds {needle!r}")


def _text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(_text_of(block.get("text") or block.get("content") or "") for block in content)


class LlmServer(LoopbackServer):
    def __init__(self, *replies, default="The first source shows it [1].", model="scripted"):
        self.replies = deque(replies)
        self.default = default
        self.model = model
        self.key = None
        """When set, other keys get a 401 that repeats them, as some real servers do."""
        self.window = None
        """When set, the list of models states it, as vLLM's does."""
        self.requests = []
        """Every chat request, in order."""
        self.started = threading.Event()
        """Set by the first chat request."""
        self.disconnected = threading.Event()
        """Set when a client leaves before its reply has ended."""
        super().__init__(_Handler)
        self.url = f"{self.root}/v1"
        self.settings = {"llm": f"openai:{model}", "llm_url": self.url}
        self.env = {f"CODECITE_{name.upper()}": value for name, value in self.settings.items()}

    def queue(self, *replies):
        self.replies.extend(replies)

    def reply_to(self, request):
        self.requests.append(request)
        self.started.set()
        try:
            reply = self.replies.popleft()
        except IndexError:
            reply = self.default
        reply = reply(request) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        script = self.server.owner
        if self._refuses_key():
            return
        if self.path == "/api/tags":
            self._json(200, {"models": [{"name": f"{script.model}:latest"}]})
        elif self.path.startswith("/v1/models"):
            self._json(200, {"data": [{"id": script.model, "max_model_len": script.window}]})
        else:
            self._json(404, {"error": {"message": "No such route"}})

    def do_HEAD(self):
        self._start(404, "text/plain", {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self._refuses_key():
            return
        protocols = {
            "/v1/chat/completions": _openai,
            "/v1/messages": _anthropic,
            "/api/chat": _ollama,
        }
        if self.path not in protocols:
            self._json(404, {"error": {"message": "No such route"}})
            return
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        reply = self.server.owner.reply_to(request)
        try:
            self._wait(reply.delay, reply.gate)
            if reply.status != 200:
                self._json(reply.status, {"error": {"message": reply.text}}, reply.headers)
            elif body.get("stream"):
                self._start(200, "text/event-stream", reply.headers)
                pieces = [
                    reply.text[i : i + reply.piece] for i in range(0, len(reply.text), reply.piece)
                ]
                for event in protocols[self.path](request, reply, pieces):
                    self._wait(reply.pause)
                    self.wfile.write(event.encode())
            else:
                message = {"role": "assistant", "content": reply.text}
                choice = {"index": 0, "message": message, "finish_reason": reply.finish}
                self._json(200, {"choices": [choice], "usage": _usage(request, reply)})
        except ConnectionError:
            self.server.owner.disconnected.set()

    def _wait(self, seconds, gate=None):
        end = time.monotonic() + seconds
        while time.monotonic() < end or (gate and not gate.is_set()):
            readable = select.select([self.connection], [], [], 0.005)[0]
            if readable and not self.connection.recv(1, socket.MSG_PEEK):
                raise ConnectionResetError

    def _refuses_key(self):
        wanted = self.server.owner.key
        given = self.headers["x-api-key"] or (self.headers["Authorization"] or "").split(" ")[-1]
        if wanted in (None, given):
            return False
        self._json(401, {"error": {"message": f"Incorrect API key provided: {given}"}})
        return True

    def _start(self, status, kind, headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _json(self, status, value, headers=None):
        self._start(status, "application/json", headers or {})
        self.wfile.write(json.dumps(value).encode())


def _usage(request, reply):
    read, written = len(request.prompt) // 4, len(reply.text) // 4
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _openai(request, reply, pieces):
    def event(**fields):
        return f"data: {json.dumps({'object': 'chat.completion.chunk', **fields})}\n\n"

    def choice(delta, finish=None):
        return event(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

    yield choice({"role": "assistant", "content": ""})
    for piece in pieces:
        yield choice({"content": piece})
    if reply.refusal:
        yield choice({"refusal": reply.refusal})
    for index, (name, arguments) in enumerate(reply.tools):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"index": index, "id": f"call_{len(request.body['messages'])}_{index}"}
        function = {"name": name, "arguments": text}
        yield choice({"tool_calls": [{**call, "type": "function", "function": function}]})
    if reply.finish:
        yield choice({}, "tool_calls" if reply.tools else reply.finish)
        yield event(choices=[], usage=_usage(request, reply))
        yield "data: [DONE]\n\n"


def _anthropic(request, reply, pieces):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    usage = _usage(request, reply)
    counts = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}
    yield event("message_start", message={"role": "assistant", "content": [], "usage": counts})
    yield event("content_block_start", index=0, content_block={"type": "text", "text": ""})
    for piece in pieces:
        yield event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece})
    yield event("content_block_stop", index=0)
    for index, (name, arguments) in enumerate(reply.tools, 1):
        block = {"type": "tool_use", "id": f"call_{index}", "name": name, "input": {}}
        yield event("content_block_start", index=index, content_block=block)
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    if reply.finish:
        reason = {"stop": "end_turn", "length": "max_tokens"}[reply.finish]
        yield event("message_delta", delta={"stop_reason": reason}, usage=counts)
        yield event("message_stop")


def _ollama(request, reply, pieces):
    def line(message, **fields):
        return json.dumps({"message": {"role": "assistant", **message}, **fields}) + "\n"

    for piece in pieces:
        yield line({"content": piece}, done=False)
    for name, arguments in reply.tools:
        call = {"function": {"name": name, "arguments": arguments}}
        yield line({"content": "", "tool_calls": [call]}, done=False)
    if reply.finish:
        usage = _usage(request, reply)
        counts = {
            "prompt_eval_count": usage["prompt_tokens"],
            "eval_count": usage["completion_tokens"],
        }
        yield line({"content": ""}, done=True, done_reason=reply.finish, **counts)
