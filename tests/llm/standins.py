"""Stand-ins for model providers. Each refuses what its provider's documentation says is refused.

All play one model: it thinks, calls the tools of `BATCHES` a batch per round, and then answers.
"""

import hashlib
import json
from http.server import BaseHTTPRequestHandler
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

from tests.loopback import LoopbackServer

BATCHES = [
    [("read", {"path": "cart.py"}), ("refs", {"symbol": "total"}), ("read", {"path": "tax.py"})],
    [("read", {"path": "rates.py"})],
]
THOUGHT = "The total must be in the cart."
THINKING_TOKENS = 3000
ANSWER = "The total adds tax [1]."
KEY = "sk-stand-in"


class Refusal(Exception):
    def __init__(self, message, status=400):
        self.message, self.status = message, status


def require(condition, message, status=400):
    if not condition:
        raise Refusal(message, status)


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class StandIn(LoopbackServer):
    provider, base, model = "openai", "/v1", "the-model"
    listed = ("the-model",)
    refusals = ()
    """A few words of each refusal that a client is expected to meet, once."""

    def __init__(self):
        self.accepted, self.refused = [], []
        super().__init__(_Handler)
        llm = f"{self.provider}:{self.model}"
        self.settings = {"llm": llm, "llm_url": self.root + self.base, "llm_api_key": KEY}

    def check(self, path, query, headers):
        require(headers["Authorization"] == f"Bearer {KEY}", "Incorrect API key", 401)

    def get(self, path):
        require(path == f"{self.base.rstrip('/')}/models", "No such route", 404)
        return {"data": [{"id": name} for name in self.listed]}

    def error(self, message):
        return {"error": {"message": message, "type": "invalid_request_error"}}

    def batch(self, body, results):
        """The calls to make, after this many results."""
        if body.get("tool_choice") in ("none", {"type": "none"}) or not body.get("tools"):
            return []
        return BATCHES[results > 0]


class ChatCompletions(StandIn):
    """OpenAI's protocol, with the arguments of parallel calls interleaved."""

    def post(self, path, body):
        require(path == f"{self.base.rstrip('/')}/chat/completions", "No such route", 404)
        return self.chat(body)

    def chat(self, body):
        self.rules(body)
        require(body.get("tools") or "tool_choice" not in body, "tool_choice needs tools")
        waiting, results = [], 0
        for message in body["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, "A result must follow its call")
                waiting.remove(message["tool_call_id"])
                results += 1
                continue
            require(not waiting, "Each tool_call_id must be followed by a result")
            waiting = [call["id"] for call in message.get("tool_calls", ())]
        calls = [
            {"id": f"call{results:03}{n:02}", "type": "function", "function": _function(*call)}
            for n, call in enumerate(self.batch(body, results))
        ]
        deltas = [*self.thinking(), *(self.calls(calls) if calls else self.text(body))]
        events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        finish = "tool_calls" if calls else "stop"
        events.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        return [*(f"data: {json.dumps(event)}\n\n" for event in events), "data: [DONE]\n\n"]

    def rules(self, body):
        pass

    def thinking(self):
        return [{"role": "assistant", "content": None}]

    def text(self, body):
        return [{"content": piece} for piece in halves(ANSWER)]

    def calls(self, calls):
        heads = [
            {**call, "index": n, "function": {"name": call["function"]["name"], "arguments": ""}}
            for n, call in enumerate(calls)
        ]
        parts = [
            {"index": n, "function": {"arguments": halves(call["function"]["arguments"])[half]}}
            for half in (0, 1)
            for n, call in enumerate(calls)
        ]
        return [{"tool_calls": [part]} for part in (*heads, *parts)]


def _function(name, arguments):
    return {"name": name, "arguments": json.dumps(arguments)}


class OpenAIReasoning(ChatCompletions):
    """A current reasoning model, whose tools work only on the Responses API."""

    refusals = ("max_completion_tokens", "use /v1/responses", "temperature")
    responses = "/v1/responses"

    def rules(self, body):
        require(
            "max_tokens" not in body,
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
        )
        require(
            "tools" not in body,
            "Function tools with reasoning_effort are not supported in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
        )

    def post(self, path, body):
        if path != self.responses:
            return super().post(path, body)
        require("temperature" not in body, "Unsupported parameter: 'temperature'.")
        require(None not in body.values(), "A field is null")
        require(body["store"] is False, "The stand-in would have kept the user's code")
        require(all(t["strict"] is False for t in body["tools"]), "Every property must be required")
        items = body["input"]
        for before, item in pairwise(items):
            if item.get("type") == "reasoning":
                require(item.get("encrypted_content") == THOUGHT[::-1], "Item not found", 404)
                require("status" not in item, "Unknown parameter: 'input.status'.")
            if item.get("type") == "function_call":
                is_led = before.get("type") in ("reasoning", "function_call")
                require(is_led, "An item was provided without its required 'reasoning' item")
        made, answered = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(made == answered, "No output found for a call")
        return [f"data: {json.dumps(event)}\n\n" for event in self._events(body, len(answered))]

    def _events(self, body, results):
        reasoning = {"type": "reasoning", "id": f"rs_{results}", "summary": [], "status": None}
        if "reasoning.encrypted_content" in body.get("include", ()):
            reasoning["encrypted_content"] = THOUGHT[::-1]
        calls = [
            {"type": "function_call", "call_id": f"c{results}{n}", **_function(*call)}
            for n, call in enumerate(self.batch(body, results))
        ]
        for item in (reasoning, *calls):
            yield {"type": "response.output_item.done", "item": item}
        for piece in () if calls else halves(ANSWER):
            yield {"type": "response.output_text.delta", "delta": piece}
        usage = {"input_tokens": 9, "input_tokens_details": {"cached_tokens": 5}}
        yield {"type": "response.completed", "response": {"output": [], "usage": usage}}


class OpenAIPro(OpenAIReasoning):
    """It has no Chat Completions at all, and a name that LlamaIndex treats specially."""

    model, listed = "gpt-5.2-pro", ("gpt-5.2-pro-2025-12-11",)
    refusals = ("not a chat model", "temperature")

    def rules(self, body):
        raise Refusal("This is not a chat model and thus not supported in this endpoint.", 404)


class Azure(OpenAIReasoning):
    """A deployment's name says nothing of its model. The address is as the portal shows it."""

    base = "/openai/deployments/the-model/chat/completions?api-version=2025-04-01-preview"
    responses = "/openai/v1/responses"

    def check(self, path, query, headers):
        require(headers["api-key"] == KEY, "Access denied", 401)
        wanted = {} if path == self.responses else {"api-version": "2025-04-01-preview"}
        require(query == wanted, "Resource not found", 404)

    def get(self, path):
        require(path == "/openai/models", "Resource not found", 404)
        return {"data": [{"id": "a-model-of-the-catalogue"}]}

    def post(self, path, body):
        return self.chat(body) if path == urlsplit(self.base).path else super().post(path, body)


class Gemini(ChatCompletions):
    """Its calls come whole in one chunk, with no index or id. The first one is signed."""

    base, listed = "/v1beta/openai/", ("models/the-model",)
    signature = json.dumps({"google": {"thought_signature": "c2lnbmVk"}})

    def error(self, message):
        return [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]

    def rules(self, body):
        for first in (m["tool_calls"][0] for m in body["messages"] if m.get("tool_calls")):
            is_signed = json.dumps(first.get("extra_content")) == self.signature
            require(is_signed, "Function call is missing a thought_signature")

    def calls(self, calls):
        calls[0]["extra_content"] = json.loads(self.signature)
        return [{"tool_calls": [{**call, "id": ""} for call in calls]}]


class DeepSeek(ChatCompletions):
    refusals = ("[1, 8192]",)

    def rules(self, body):
        fits = body["max_tokens"] <= 8192
        require(fits, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]")
        require(
            all(
                m.get("reasoning_content") == THOUGHT for m in body["messages"] if "tool_calls" in m
            ),
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )

    def thinking(self):
        return [{"content": None, "reasoning_content": piece} for piece in ("", *halves(THOUGHT))]


class Mistral(ChatCompletions):
    """It gives every call of a batch the index 0, and takes no field that it does not know."""

    refusals = ("stream_options", "after role 'tool'")

    def error(self, message):
        return {"object": "error", "message": message}

    def rules(self, body):
        require("stream_options" not in body, "stream_options: Extra inputs are not permitted", 422)
        roles = pairwise(message["role"] for message in body["messages"])
        require(("tool", "user") not in roles, "Unexpected role 'user' after role 'tool'")

    def calls(self, calls):
        return [{"tool_calls": [{**call, "index": 0}]} for call in calls]


class PlainVllm(ChatCompletions):
    """Started with no parsers, for a model whose template opens `<think>` and has no system role."""

    refusals = ("tool-call-parser", "System role")

    def rules(self, body):
        require("tools" not in body, '"auto" tool choice requires --tool-call-parser to be set')
        roles = [message["role"] for message in body["messages"]]
        require("system" not in roles, "System role not supported")
        require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "Must alternate")

    def text(self, body):
        text = f"Okay, so. {THOUGHT}\n</think>\n\n{_follow_the_prompt(body['messages'])}"
        return [{"content": text[at : at + 3]} for at in range(0, len(text), 3)]


def _follow_the_prompt(messages):
    """The reply of a model that knows of tools only what the prompt says."""
    if "<tool_call>" not in messages[0]["content"] or "No more" in messages[-1]["content"]:
        return ANSWER
    batch = BATCHES[any(message["role"] == "assistant" for message in messages)]
    calls = (json.dumps({"name": name, "arguments": arguments}) for name, arguments in batch)
    return "\n".join(f"<tool_call>\n{call}\n</tool_call>" for call in calls)


class Anthropic(StandIn):
    """It thinks by default, and signs each thought together with all that came before it."""

    provider, base, listed = "anthropic", "", ("the-model-20260101",)
    refusals = ("temperature",)

    def __init__(self):
        super().__init__()
        self.cache, self.overloads = set(), 0

    def check(self, path, query, headers):
        require(headers["x-api-key"] == KEY and headers["anthropic-version"], "invalid key", 401)

    def get(self, path):
        return super().get(path.removeprefix("/v1"))

    def post(self, path, body):
        require("temperature" not in body, "`temperature` is deprecated for this model.")
        turns, marked = body["messages"], []
        prefix, prefixes = json.dumps(body.get("tools")), []
        for block in [*body.get("system", ()), *(b for turn in turns for b in turn["content"])]:
            bare = {name: value for name, value in block.items() if name != "cache_control"}
            require(block["type"] != "text" or block["text"].strip(), "Text must be non-empty")
            if block["type"] == "thinking":
                is_whole = (block["thinking"], block["signature"]) == (THOUGHT, _digest(prefix))
                require(is_whole, "Invalid `signature` in `thinking` block.")
            prefix += json.dumps(bare, sort_keys=True)
            prefixes.append(prefix)
            marked += [prefix] * ("cache_control" in block)
        require(len(marked) <= 4, "A maximum of 4 blocks with cache_control may be provided")
        results = 0
        for turn, following in pairwise(turns):
            require(turn["role"] != following["role"], "The stand-in expects turns to alternate")
            kinds = [block["type"] for block in turn["content"]]
            is_whole = ("thinking" in kinds) == ("redacted_thinking" in kinds)
            require(is_whole, "`thinking` or `redacted_thinking` blocks cannot be modified")
            used = [block["id"] for block in turn["content"] if block["type"] == "tool_use"]
            first = [block.get("tool_use_id") for block in following["content"][: len(used)]]
            require(first == used, "Results must come immediately after their ids")
            require(body.get("tools") or not used, "Blocks of this kind need their definitions")
            results += len(used)
        cached = max((len(seen) for seen in prefixes if seen in self.cache), default=0)
        self.cache.update(marked)
        usage = {"input_tokens": len(prefix) - cached, "cache_read_input_tokens": cached}
        events = self._events(body, results, _digest(prefix), usage)
        return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]

    def _events(self, body, results, signature, usage):
        yield {"type": "message_start", "message": {"content": [], "usage": usage}}
        if self.overloads:
            self.overloads -= 1
            yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
            return
        thought = [("thinking", piece) for piece in halves(THOUGHT)]
        blocks = [
            ({"type": "thinking", "thinking": ""}, [*thought, ("signature", signature)]),
            ({"type": "redacted_thinking", "data": "c2VjcmV0"}, []),
        ]
        has_room = body["max_tokens"] > THINKING_TOKENS
        for n, (name, arguments) in enumerate(self.batch(body, results) * has_room):
            block = {"type": "tool_use", "id": f"toolu_{results}{n}", "name": name, "input": {}}
            blocks.append((block, [("partial_json", p) for p in halves(json.dumps(arguments))]))
        if has_room and len(blocks) == 2:
            blocks.append(({"type": "text", "text": ""}, [("text", p) for p in halves(ANSWER)]))
        for index, (block, deltas) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            for field, piece in deltas:
                kind = "input_json_delta" if field == "partial_json" else f"{field}_delta"
                delta = {"type": kind, field: piece}
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        delta = {"stop_reason": "end_turn" if has_room else "max_tokens"}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 9}}


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


class Ollama(StandIn):
    """Its calls have no ids, and it knows no `tool_choice`."""

    provider, base = "ollama", ""
    window = 20_000

    def get(self, path):
        require(path == "/api/tags", "404 page not found", 404)
        return {"models": [{"name": f"{name}:latest"} for name in self.listed]}

    def error(self, message):
        return {"error": message}

    def post(self, path, body):
        if path == "/api/show":
            return {"model_info": {"general.architecture": "x", "x.context_length": self.window}}
        options = body["options"]
        require(options["num_ctx"] == self.window, "The stand-in would have cut the prompt")
        has_room = options["num_predict"] > THINKING_TOKENS
        messages = [{"thinking": THOUGHT}, *(self.reply(body) if has_room else ())]
        lines = [{"message": {"role": "assistant", "content": "", **m}} for m in (*messages, {})]
        lines[-1] |= {"done": True, "done_reason": "stop" if has_room else "length"}
        return [json.dumps({"done": False, **line}) + "\n" for line in lines]

    def reply(self, body):
        made = [message for message in body["messages"] if message.get("tool_calls")]
        require(all(m.get("thinking") == THOUGHT for m in made), "The thinking was not sent back")
        calls = [{"function": {"name": n, "arguments": a}} for n, a in self.batch(body, len(made))]
        return [{"tool_calls": calls}] if calls else self.text(body)

    def text(self, body):
        return [{"content": piece} for piece in halves(ANSWER)]


class OllamaWithoutTools(Ollama):
    refusals = ("does not support tools",)

    def reply(self, body):
        require(
            not body.get("tools"), "registry.ollama.ai/library/the-model does not support tools"
        )
        return [{"content": piece} for piece in halves(_follow_the_prompt(body["messages"]))]


class OllamaWritingCalls(Ollama):
    """As qwen2.5-coder does: it takes tools, and then writes its calls as bare JSON."""

    def reply(self, body):
        batch = self.batch(body, sum(message["role"] == "tool" for message in body["messages"]))
        text = "\n".join(json.dumps({"name": n, "arguments": a}, indent=2) for n, a in batch)
        return [{"content": piece} for piece in text] or self.text(body)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        standin, address = self.server.owner, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        status = 200
        try:
            standin.check(address.path, dict(parse_qsl(address.query)), self.headers)
            reply = standin.post(address.path, body) if body else standin.get(address.path)
        except Refusal as refusal:
            standin.refused.append(refusal.message)
            status, reply = refusal.status, standin.error(refusal.message)
        is_stream = status == 200 and isinstance(reply, list)
        standin.accepted += [body] * is_stream
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.end_headers()
        self.wfile.write(("".join(reply) if is_stream else json.dumps(reply)).encode())

    do_POST = do_GET
