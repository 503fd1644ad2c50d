"""Each provider's contract, against a stand-in that enforces its rules."""

import pytest

from codecite.errors import Unavailable
from codecite.llm import servers
from codecite.llm.messages import Message
from codecite.llm.spec import choose
from codecite.settings import Settings
from tests.llm import standins
from tests.llm.conftest import TOOLS, Chat
from tests.llm.standins import ANSWER, BATCHES
from tests.llm_server import LlmServer, Reply

OPENING = (Message("system", "Cite your sources."), Message("user", "How is the total computed?"))


def two_rounds(chat):
    messages = list(OPENING)
    for batch in BATCHES:
        reply = chat.send(messages, tools=TOOLS)
        assert [(call.name, call.arguments) for call in reply.calls] == batch
        assert not reply.text and not reply.cut_off
        messages += [reply.message, *(Message("tool", "x = 1", call_id=c.id) for c in reply.calls)]
    return [*messages, Message("user", "That was the last round.")]


@pytest.mark.parametrize(
    "provider",
    [
        standins.ChatCompletions,
        standins.OpenAIReasoning,
        standins.OpenAIPro,
        standins.Azure,
        standins.Gemini,
        standins.DeepSeek,
        standins.Mistral,
        standins.PlainVllm,
        standins.Anthropic,
        standins.Ollama,
        standins.OllamaWithoutTools,
        standins.OllamaWritingCalls,
    ],
)
def test_a_conversation_with_tools_keeps_the_providers_rules(provider):
    with provider() as server:
        chat = Chat(**server.settings, llm_temperature=0)
        servers.describe(chat.model.spec, strict=True)
        messages = two_rounds(chat)
        reply = chat.send(messages, tools=TOOLS, may_call=False)
    assert (reply.text, reply.calls, reply.cut_off) == (ANSWER, (), "")
    assert len({call.id for message in messages for call in message.calls}) == 4
    assert chat.session.calls == len(server.accepted) == 3
    # It learns each rule from one refusal, and breaks no other.
    assert len(server.refused) == len(server.refusals), server.refused
    assert all(words in said for words, said in zip(server.refusals, server.refused, strict=True))


@pytest.mark.parametrize(
    "provider", [standins.ChatCompletions, standins.Anthropic, standins.Ollama]
)
def test_temperature_and_effort_are_the_models_own_unless_set(provider):
    with provider() as server:
        for settings in ({}, {"llm_effort": "low"}):
            assert Chat(**server.settings, **settings).send(OPENING).text == ANSWER
    unset, low = map(str, server.accepted)
    assert "'temperature': 0" not in unset and "'low'" not in unset and "'low'" in low


@pytest.mark.parametrize("provider", [standins.Anthropic, standins.Ollama])
def test_a_limit_that_thinking_used_up_is_raised_unless_the_user_set_it(provider):
    with provider() as server:
        assert Chat(**server.settings).send(OPENING, max_tokens=300).text == ANSWER
        with pytest.raises(Unavailable, match="all of its 1500 tokens"):
            Chat(**server.settings, llm_max_tokens=1500).send(OPENING)
    assert len(server.accepted) == 3


def test_anthropic_reads_the_earlier_rounds_from_its_cache():
    with standins.Anthropic() as server:
        chat = Chat(**server.settings)
        first = chat.send(OPENING, tools=TOOLS)
        results = [Message("tool", "x = 1", call_id=call.id) for call in first.calls]
        second = chat.send([*OPENING, first.message, *results], tools=TOOLS)
    assert first.cached_tokens == 0 and second.prompt_tokens > first.prompt_tokens
    assert second.cached_tokens == first.prompt_tokens == chat.session.cached_tokens


def test_an_overload_inside_a_stream_is_tried_again():
    with standins.Anthropic() as server:
        server.overloads = 1
        assert Chat(**server.settings).send(OPENING).text == ANSWER


def test_thinking_is_left_out_only_where_an_edit_broke_its_signature():
    with standins.Anthropic() as server:
        chat = Chat(**server.settings)
        edited = [Message("system", "Shorter."), *two_rounds(chat)[1:]]
        assert chat.send(edited, tools=TOOLS, may_call=False).text == ANSWER
        two_rounds(chat)
    assert len(server.refused) == 1 and standins.THOUGHT in str(server.accepted[-1])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(refusal="I cannot help with that."), "declined to answer. I cannot help"),
        (Reply(finish="content_filter"), "content filter"),
    ],
)
def test_a_refusal_to_answer_is_reported_and_not_tried_again(reply, cause):
    with LlmServer(default=reply) as server, pytest.raises(Unavailable, match=cause):
        Chat(**server.settings).send(OPENING)
    assert len(server.requests) == 1


def test_a_filtered_reply_is_cut_off():
    with LlmServer(Reply("It adds.", finish="content_filter")) as server:
        assert "content filter" in Chat(**server.settings).send(OPENING).cut_off


def test_a_server_that_ignores_tool_choice_is_offered_no_tools():
    def reply(request):
        return Reply(tools=BATCHES[1]) if request.body.get("tools") else ANSWER

    with LlmServer(default=reply) as server:
        answer = Chat(**server.settings).send(OPENING, tools=TOOLS, may_call=False)
    assert (answer.text, answer.calls, len(server.requests)) == (ANSWER, (), 2)


def test_a_dummy_key_does_not_hide_what_a_refusal_says():
    with LlmServer(Reply("max_tokens must be at most 4096", status=400)) as server:
        Chat(**server.settings, llm_api_key="x").send(OPENING)
    assert [request.body["max_tokens"] for request in server.requests] == [16_000, 4096]


def test_a_change_that_did_not_help_is_forgotten():
    with LlmServer(*[Reply("The tool's proxy is broken", status=400)] * 2) as server:
        chat = Chat(**server.settings)
        with pytest.raises(Unavailable, match="proxy is broken"):
            chat.send(OPENING, tools=TOOLS)
        chat.send(OPENING, tools=TOOLS)
    assert ["tools" in request.body for request in server.requests] == [True, False, True]


@pytest.mark.parametrize(
    ("provider", "given", "url"),
    [
        ("ollama", ":11435", "http://127.0.0.1:11435"),
        ("ollama", "0.0.0.0", "http://127.0.0.1:11434"),
        ("ollama", "[::1]", "http://[::1]:11434"),
        ("ollama", "::1", "http://[::1]:11434"),
        ("ollama", "gpu.test/ollama/", "http://gpu.test:11434/ollama"),
        ("ollama", "https://gpu.test/v1", "https://gpu.test"),
        ("anthropic", "https://a.test/v1/messages", "https://a.test"),
        ("openai", "http://a.test:1/", "http://a.test:1/v1"),
        ("openai", "https://a.test/v1/responses", "https://a.test/v1"),
        ("openai", "https://a.openai.azure.com/", "https://a.openai.azure.com/openai/v1"),
        (
            "openai",
            "https://a.test/?api-version=1",
            "https://a.test/openai/deployments/m?api-version=1",
        ),
    ],
)
def test_an_address_is_read_as_its_provider_writes_it(provider, given, url):
    assert choose(f"{provider}:m", Settings.load(llm_url=given)).url == url


@pytest.mark.parametrize("provider", [standins.Ollama, standins.ChatCompletions])
def test_a_model_is_not_taken_for_one_with_a_longer_name(provider):
    with provider() as server, pytest.raises(Unavailable, match="does not list the-model"):
        server.listed = ("the-model-coder", "the-model2")
        servers.describe(choose(None, Settings.load(**server.settings)), strict=True)
