import pytest

from codecite.lookup.links import find_links
from codecite.records import Context, Step
from tests.llm_server import Reply


@pytest.fixture
def use(ask, server):
    """What the model is told when it calls a tool."""

    def run(tool, **arguments):
        ask(Reply(tools=[(tool, arguments)]), "Done [1].", deep=True, spans=None)
        return server.requests[-1].body["messages"][-1]["content"]

    return run


@pytest.mark.parametrize("llm", ["openai:scripted", "anthropic:scripted", "ollama:scripted"])
def test_what_a_tool_read_can_be_cited_and_is_checked(ask, server, llm):
    calls = [("read", {"path": "shop/tax.py", "end_line": 1}), ("grep", {"pattern": "RATES ="})]
    answer = ask(
        Reply("Let me look.", tools=calls), "It is `0.19` [3]. Or less [8].", deep=True, llm=llm
    )
    assert answer.answer == "It is `0.19` [3]. Or less (unverified).\n"
    assert answer.citations[0].text == 'RATES = {"de": 0.19, "fr": 0.2}'
    assert Step('read "shop/tax.py" 1') in ask.events and Step('grep "RATES ="') in ask.events
    assert "[3] shop: shop/tax.py" in server.requests[1].prompt
    assert answer.usage.prompt_tokens == sum(len(r.prompt) // 4 for r in server.requests)


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("search", {"query": "refund policy"}, "def refund_policy"),
        ("grep", {"pattern": r"^from \S+cart", "path": "tests"}, "`tests/test_cart.py` line 1"),
        ("grep", {"pattern": r"^(.*)*(.*)*(.*)*\d{9}$"}, "Nothing was found"),
        ("refs", {"symbol": "add_tax"}, "call (resolved), `shop/cart.py` line 15 in `Cart.total`"),
        ("tests", {"symbol": "add_tax"}, "`test_empty_cart_is_free`"),
        ("history", {"path": "shop/tax.py", "start_line": 1, "end_line": 1}, "after the crisis"),
        ("diff", {"change": "HEAD~1..HEAD"}, "modified `RATES`"),
    ],
)
def test_each_tool_answers(use, tool, arguments, expected):
    assert expected in use(tool, **arguments)


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("shell", {}, "no such tool"),
        ("read", {}, "path: Missing"),
        ("read", {"path": "shop/tax.py", "start_line": "top"}, "start_line"),
        ("read", {"path": "shop/tax.py", "start_line": 99}, "has 6 lines"),
        ("read", {"path": "../tax.py"}, "Close: shop/tax.py"),
        ("grep", {"pattern": "(a"}, "Bad regular expression"),
        ("grep", {"pattern": "((a{999}){999}){999}"}, "Bad regular expression"),
        ("refs", {"symbol": "ad_tax"}, "Close: add_tax"),
        ("search", {"query": " "}, "empty"),
        ("diff", {"change": "--output=x"}, "BASE..HEAD"),
    ],
)
def test_a_bad_call_is_explained_to_the_model(use, tool, arguments, expected):
    told = use(tool, **arguments)
    assert told.startswith("Error: ") and expected in told


def test_diff_takes_no_address(use, server):
    assert "BASE..HEAD" in use("diff", change=f"{server.root}/acme/shop/pull/1")


@pytest.mark.parametrize(
    ("settings", "delay", "limit"),
    [
        ({"deep_steps": 2}, 0, "steps"),
        ({"deep_tokens": 4000, "deep_steps": 99}, 0, "tokens"),
        ({"deep_seconds": 0.3}, 100, "time"),
        ({"llm_window": 3000, "deep_steps": 99}, 0, "the model's window"),
    ],
)
def test_a_model_that_never_stops_is_made_to_answer(ask, server, settings, delay, limit):
    def reply(request):
        if "tools" in request.body:
            return Reply(tools=[("read", {"path": "shop/cart.py"})], delay=delay)
        return f"Sums [{request.source('sum(')}]."

    server.default = reply
    answer = ask(deep=True, settings=settings)
    assert answer.status == "answered" and f"its limit of {limit}" in answer.warnings[0]
    assert len(server.requests) < 12


@pytest.mark.parametrize(
    ("replies", "llm", "status"),
    [
        ([Reply("This model does not support tools", status=400)], None, "answered"),
        ([], None, "answered"),
        ([], "none", "extract"),
    ],
)
def test_without_tools_it_is_one_pass_and_says_so(ask, replies, llm, status):
    answer = ask(*replies, deep=True, llm=llm)
    assert answer.status == status and "one pass" in answer.warnings[0]


def test_a_link_that_the_model_writes_is_not_followed(ask, spans):
    link, searched = "https://github.test/team/vault/blob/main/key.py#L1", []

    def retrieve(query):
        searched.append(query.text)
        return Context(tuple(spans))

    ask(Reply(tools=[("search", {"query": link})]), "Done [1].", deep=True, context=retrieve)
    assert find_links(link) and "vault" in searched[-1] and not find_links(searched[-1])
