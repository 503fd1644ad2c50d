"""A stand-in for Slack on loopback: the Web API with its limits, and both ways of delivery.

    with SlackServer() as slack:
        ...  # start `codecite slack` with `slack.env`, or `codecite serve` and then:
        slack.events_url = f"{server}/slack/events"
        thread = slack.mention("How is a price rounded?")
        assert slack.answer(thread).citations == [(1, "shop/price.py", 3, 9)]

Events go to `events_url` where that is set, and else down the open Socket Mode connection.
"""

import hashlib
import hmac
import itertools
import json
import math
import queue
import re
import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from codecite.api.slack.manifest import manifest

BOT = "UBOT"
ACK_SECONDS = 3
BLOCKS_SIZE = 12_000  # undocumented; the smallest size at which Slack is reported to refuse
# Calls a second, and how many may come in a burst. Posting is limited for each channel.
RATES = {"chat.postMessage": (1, 5), "chat.update": (50 / 60, 50)}


class SlackError(Exception):
    pass


class Shown:
    """What a person sees of some messages."""

    def __init__(self, messages):
        self.messages = messages
        self.nodes = [node for message in messages for node in walk(message.get("blocks", []))]
        self.text = "\n".join(
            _text_of(element)
            for message in messages
            for block in message.get("blocks", [])
            for element in block["elements"]
        )
        self.links = [(node["text"], node["url"]) for node in self.of("link")]
        self.code = [_text_of(node) for node in self.of("rich_text_preformatted")]
        listed = re.findall(
            r"(?m)^\[(\d+)\] (.+?):(\d+)(?:-(\d+))?", self.text.split("Sources\n")[-1]
        )
        self.citations = [(int(n), path, int(a), int(b or a)) for n, path, a, b in listed]

    def of(self, kind):
        return [node for node in self.nodes if node.get("type") == kind]

    @property
    def pings(self):
        """Whom Slack would notify."""
        found = [node.get("user_id", "group") for node in self.of("user") + self.of("broadcast")]
        parsed = [message.get("text", "") for message in self.messages]
        parsed += [node["text"] for node in self.of("mrkdwn")]
        return found + re.findall(r"<([!@][^>]*)>", " ".join(parsed))


def walk(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from walk(child)


def _text_of(node):
    if node["type"] == "user":
        return f"@{node['user_id']}"
    if "elements" in node:
        return "".join(map(_text_of, node["elements"]))
    return node["text"] if isinstance(node["text"], str) else _text_of(node["text"])


def check_blocks(blocks):
    nodes = list(walk(blocks))
    if len(blocks) > 50 or not all(node["elements"] for node in nodes if "elements" in node):
        raise SlackError("invalid_blocks")
    longest = {"mrkdwn": 3000, "plain_text": 3000}
    for node in nodes:
        text = node.get("text")
        if isinstance(text, str) and not 0 < len(text) <= longest.get(node["type"], math.inf):
            raise SlackError("invalid_blocks")
        if len(node.get("url", "")) > 3000 or len(node.get("value", "")) > 2000:
            raise SlackError("invalid_blocks")
        if node.get("indent", 0) > 8 or node.get("offset", 0) < 0:
            raise SlackError("invalid_blocks")
    if len(json.dumps(blocks)) > BLOCKS_SIZE:
        raise SlackError("msg_blocks_too_long")


class SlackServer:
    bot_token, app_token, signing_secret = "xoxb-stand-in", "xapp-stand-in", "stand-in-secret"

    def __init__(self):
        self.events_url = None
        self.scopes = set(manifest()["oauth_config"]["scopes"]["bot"])
        self.foreign = set()
        """Channels that the bot is not in."""
        self.messages = []
        self.whispers = []
        """Messages that only one person sees."""
        self.calls = []
        """Each call's method and arguments."""
        self.faults = defaultdict(list)
        """By method, what the next calls get: an error's name, or an HTTP status."""
        self.too_soon = []
        """Calls made before a `Retry-After` had passed."""
        self.connections = 0
        self._not_before, self._buckets = {}, {}
        self._numbers = itertools.count(time.time_ns() // 1000)
        self._acks = defaultdict(queue.Queue)
        self._client = httpx.Client()
        self._socket = None
        self._changed = threading.Condition()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.slack = self
        self._sockets = serve(self._serve_socket, "127.0.0.1", 0, compression=None)
        self.root = f"http://127.0.0.1:{self._http.server_port}"
        self.env = {
            "CODECITE_SLACK_API_URL": f"{self.root}/api/",
            "SLACK_BOT_TOKEN": self.bot_token,
            "SLACK_APP_TOKEN": self.app_token,
            "SLACK_SIGNING_SECRET": self.signing_secret,
        }

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        threading.Thread(target=self._sockets.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._client.close()
        self._sockets.shutdown()
        self._http.shutdown()
        self._http.server_close()

    # What people do

    def say(self, text, channel="C1", thread=None, user="U1", **fields):
        """Add a message, in Slack's markup, and tell nobody."""
        message = {"channel": channel, "user": user, "text": text, "ts": self._ts(), **fields}
        self.messages.append(message | ({"thread_ts": thread} if thread else {}))
        return dict(self.messages[-1])

    def mention(self, text, channel="C1", thread=None, **fields):
        """Mention the bot, and return the message's `ts`."""
        message = self.say(f"<@{BOT}> {text}", channel, thread, **fields)
        self.send_event({"type": "app_mention", **message})
        return message["ts"]

    def direct(self, text, thread=None, **fields):
        message = self.say(text, "D1", thread, **fields)
        self.send_event({"type": "message", "channel_type": "im", **message})
        return message["ts"]

    def command(self, text, channel="C1", trigger=None):
        payload = {
            "command": "/codecite",
            "text": text,
            "team_id": "T1",
            "channel_id": channel,
            "user_id": "U1",
            "trigger_id": trigger or self._ts(),
            "response_url": f"{self.root}/respond",
        }
        self._deliver("slash_commands", payload, urlencode(payload))

    def click(self, shown, label, user="U1"):
        button = next(b for b in shown.of("button") if b["text"]["text"] == label)
        message = shown.messages[-1]
        payload = {
            "type": "block_actions",
            "team": {"id": "T1"},
            "user": {"id": user},
            "channel": {"id": message["channel"]},
            "message": message,
            "actions": [{**button, "block_id": "votes"}],
        }
        self._deliver("interactive", payload, urlencode({"payload": json.dumps(payload)}))

    def send_event(self, event, retry=0, **fields):
        payload = {
            "type": "event_callback",
            "team_id": "T1",
            "event_id": f"Ev{next(self._numbers)}",
            "authorizations": [{"team_id": "T1", "user_id": BOT, "is_bot": True}],
            "event": event,
            **fields,
        }
        self._deliver("events_api", payload, json.dumps(payload), retry)

    def signed(self, body, age=0, secret=None):
        """The headers that Slack sends with `body`."""
        stamp = str(int(time.time() - age))
        key = (secret or self.signing_secret).encode()
        digest = hmac.new(key, f"v0:{stamp}:{body}".encode(), hashlib.sha256).hexdigest()
        kind = "json" if body.startswith("{") else "x-www-form-urlencoded"
        return {
            "Content-Type": f"application/{kind}",
            "X-Slack-Request-Timestamp": stamp,
            "X-Slack-Signature": f"v0={digest}",
        }

    def refresh_socket(self):
        """Ask for a new connection, as Slack does every few hours."""
        before, old = self.connections, self._socket
        old.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
        self.wait(lambda: self.connections > before)
        old.close()

    # What people see

    def replies(self, ts):
        """The bot's messages in the thread of the message `ts`, after that message."""
        asked = next(m for m in self.messages if m["ts"] == ts)
        thread = asked.get("thread_ts", ts)
        mine = [m for m in self.messages if m["user"] == BOT and m.get("thread_ts") == thread]
        return Shown([m for m in mine if m["ts"] > ts])

    def answer(self, ts):
        """Wait for the reply to the message `ts`: an answer, or a failure."""
        self.wait(
            lambda: self.replies(ts).of("button") or "could not answer" in self.replies(ts).text
        )
        return self.replies(ts)

    def wait(self, condition, seconds=90):
        with self._changed:
            found = self._changed.wait_for(condition, seconds)
        assert found, f"Timed out. The last calls: {self.calls[-3:]}"
        return found

    # Delivery

    def _deliver(self, kind, payload, body, retry=0):
        if self.events_url:
            headers = self.signed(body) | ({"X-Slack-Retry-Num": str(retry)} if retry else {})
            response = self._client.post(
                self.events_url, content=body, headers=headers, timeout=ACK_SECONDS
            )
            assert response.status_code == 200, response.text
        else:
            self.wait(lambda: self._socket)
            envelope = {"type": kind, "envelope_id": self._ts(), "retry_attempt": retry}
            acks = self._acks[envelope["envelope_id"]]
            self._socket.send(json.dumps({**envelope, "payload": payload}))
            acks.get(timeout=ACK_SECONDS)

    def _serve_socket(self, socket):
        socket.send(json.dumps({"type": "hello"}))
        with self._changed:
            self._socket = socket
            self.connections += 1
            self._changed.notify_all()
        with suppress(ConnectionClosed):
            for frame in socket:
                self._acks[json.loads(frame)["envelope_id"]].put(frame)
        with self._changed:
            if self._socket is socket:
                self._socket = None

    def _ts(self):
        return "{}.{:06}".format(*divmod(next(self._numbers), 10**6))

    # The Web API

    def handle(self, method, token, arguments):
        """The status, headers and body of the response to a call."""
        with self._changed:
            self._changed.notify_all()
            self.calls.append((method, arguments))
            fault = self.faults[method].pop(0) if self.faults[method] else None
            if wait := self._retry_after(method, arguments, fault == 429):
                return 429, {"Retry-After": str(wait)}, {"ok": False, "error": "ratelimited"}
            if isinstance(fault, int):
                return fault, {}, {"ok": False, "error": "fatal_error"}
            wanted = self.app_token if method.startswith("apps.") else self.bot_token
            try:
                if fault or (method != "respond" and token != wanted):
                    raise SlackError(fault or "invalid_auth")
                body = {"ok": True, **getattr(self, f"_{method.replace('.', '_')}")(**arguments)}
            except SlackError as error:
                body = {"ok": False, "error": str(error)}
            return 200, {"X-OAuth-Scopes": ",".join(self.scopes)}, body

    def _retry_after(self, method, arguments, forced):
        key = (method, arguments.get("channel") if method == "chat.postMessage" else None)
        now = time.monotonic()
        if now < self._not_before.get(key, 0):
            self.too_soon.append(method)
        rate, burst = RATES.get(method, (10, 100))
        left, then = self._buckets.get(key, (burst, now))
        left = min(burst, left + (now - then) * rate)
        if left >= 1 and not forced:
            self._buckets[key] = (left - 1, now)
            return 0
        wait = max(1, math.ceil((1 - left) / rate))
        self._not_before[key] = now + wait
        return wait

    def _need(self, scope, channel):
        if scope not in self.scopes:
            raise SlackError("missing_scope")
        if channel in self.foreign:
            raise SlackError("not_in_channel")

    def _auth_test(self):
        return {"user": "codecite", "user_id": BOT, "bot_id": "B1", "team": "Stand-in"}

    def _apps_connections_open(self):
        return {"url": f"ws://127.0.0.1:{self._sockets.socket.getsockname()[1]}/link?ticket=1"}

    def _chat_postMessage(self, channel, text, blocks=(), thread_ts=None, **fields):
        self._need("chat:write", channel)
        check_blocks(blocks)
        return self.say(
            text[:40_000], channel, thread_ts, BOT, bot_id="B1", blocks=blocks, **fields
        )

    def _chat_update(self, channel, ts, text, blocks=(), **fields):
        self._need("chat:write", channel)
        check_blocks(blocks)
        if len(text) > 4000:
            raise SlackError("msg_too_long")
        for message in self.messages:
            if (message["channel"], message["ts"], message["user"]) == (channel, ts, BOT):
                message.update(text=text, blocks=blocks, **fields)
                return {"ts": ts}
        raise SlackError("message_not_found")

    def _chat_postEphemeral(self, channel, **message):
        self._need("chat:write", channel)
        return self._respond(**message)

    def _respond(self, **message):
        check_blocks(message.get("blocks", []))
        self.whispers.append(message)
        return {}

    def _conversations_replies(self, channel, ts, cursor="0"):
        self._need("im:history" if channel.startswith("D") else "channels:history", channel)
        found = [m for m in self.messages if m.get("thread_ts", m["ts"]) == ts]
        end = int(cursor) + 15  # the page of an app that is not internal
        more = {"next_cursor": str(end) if end < len(found) else ""}
        return {"messages": found[int(cursor) : end], "response_metadata": more}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        arguments = (
            json.loads(raw) if "json" in self.headers["Content-Type"] else dict(parse_qsl(raw))
        )
        token = arguments.pop(
            "token", self.headers.get("Authorization", "").removeprefix("Bearer ")
        )
        status, headers, body = self.server.slack.handle(self.path.split("/")[-1], token, arguments)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
