import pytest

from codecite import BadInput, Codecite, Settings
from codecite.records import Step
from tests.llm_server import Reply

READ_TAX = Reply(tools=[("read", {"path": "shop/tax.py", "end_line": 1})])


def told(request):
    return [m["content"] for m in request.body["messages"] if m["role"] == "tool"]


def cites(needle, text="So"):
    return lambda request: f"{text} [{request.source(needle)}]."


@pytest.fixture
def use(ask, server):
    """What the model is told when it calls a tool. It has seen only `Cart.total` and `add_tax`."""

    def run(tool, **arguments):
        ask(Reply(tools=[(tool, arguments)]), "Done [1].", deep=True)
        return told(server.requests[-1])[0]

    return run


@pytest.mark.parametrize("llm", ["openai:scripted", "anthropic:scripted", "ollama:scripted"])
def test_what_a_tool_read_can_be_cited_and_is_checked(ask, server, llm):
    calls = [*READ_TAX.tools, ("grep", {"pattern": "RATES ="})]
    first = Reply("Source [1] is not enough. Let me look.", tools=calls)
    answer = ask(first, "It is `0.19` [3]. Or less [8].", deep=True, llm=llm)
    assert answer.answer == "It is `0.19` [1]. Or less (unverified).\n"
    assert answer.citations[0].text == 'RATES = {"de": 0.19, "fr": 0.2}'
    steps = [event.message for event in ask.events if isinstance(event, Step)]
    assert steps == ["Reading shop/tax.py 1", "Looking for the text RATES ="]
    assert "[3] shop: shop/tax.py" in server.requests[1].prompt
    assert answer.usage.prompt_tokens == sum(len(r.prompt) // 4 for r in server.requests)
    assert answer.usage.model_calls == 2


def test_the_model_steers_by_default_and_starts_with_a_map(ask, server):
    answer = ask(READ_TAX, cites("RATES = "), spans=None)
    assert answer.status == "answered" and answer.citations[0].path == "shop/tax.py"
    assert (
        "shop/: cart.py" in server.requests[0].prompt
        or "shop/: tax.py" in server.requests[0].prompt
    )


def test_one_pass_offers_no_tools(ask, server):
    assert ask(spans=None, one_pass=True).usage.model_calls == 1
    assert "tools" not in server.requests[0].body
    with pytest.raises(BadInput, match="not both"):
        ask(one_pass=True, deep=True)


def test_hits_beyond_the_first_are_outlined_and_cannot_be_cited(home, make_repo, server):
    body = "".join(f"    price_{n} = price * {n}\n" for n in range(40))
    repo = make_repo(
        {f"m{n}.py": f"def round_price_{n}(price):\n{body}    return {n}\n" for n in range(20)}
    )
    codecite = Codecite(Settings.load(**server.settings))
    codecite.index(repo, vectors=False)
    server.queue("So [1]. And [19].")
    answer = codecite.ask("how is a price rounded", repos="repo")
    outline = server.requests[0].prompt.partition("Further hits, not shown:\n")[2]
    assert ".py: round_price_" in outline and answer.answer == "So [1]. And (unverified).\n"


def test_every_call_of_a_batch_runs(ask, server):
    ask(Reply(tools=[("grep", {"pattern": f"absent{n}"}) for n in range(12)]), spans=None)
    assert [f"absent{n}`" in text for n, text in enumerate(told(server.requests[1]))] == [True] * 12


def test_an_empty_search_and_a_commit_can_be_cited(ask, shop):
    calls = [("grep", {"pattern": "coupon|voucher"}), ("commits", {"query": "german rate"})]

    def reply(request):
        nothing, commit = request.source("No line of"), request.source("after the crisis")
        return f"NOT_FOUND: There are no coupons [{nothing}]. Only the rate changed [{commit}]."

    answer = ask(Reply(tools=calls), reply, spans=None)
    assert (answer.status, answer.citations) == ("not_found", ())
    assert answer.answer == (
        "There are no coupons (no match for `coupon`, `voucher`). "
        f"Only the rate changed (commit `{shop.git('rev-parse', 'HEAD')[:10]}`).\n"
    )


def test_a_range_may_run_over_pieces_that_came_apart(ask):
    read = Reply(tools=[("read", {"path": "shop/cart.py", "start_line": 4, "end_line": 9})])
    answer = ask(read, "So [1:7-12]. Not [1:1-12].", deep=True)
    assert answer.answer == "So [1]. Not (unverified).\n"
    assert (answer.citations[0].start_line, answer.citations[0].end_line) == (7, 12)


@pytest.mark.parametrize("attach", [False, True])
def test_a_list_is_appended_only_when_the_model_attaches_it(ask, attach):
    call = ("refs", {"symbol": "add_tax", "relation": "callers", "attach": attach})
    answer = ask(Reply(tools=[call, ("grep", {"pattern": "net"})]), "So [1].", deep=True)
    assert ("**Callers of `add_tax`" in answer.answer) == attach
    assert attach or answer.answer == "So [1].\n"


def test_two_close_matches_may_be_cited_as_one_range(ask):
    call = ("grep", {"pattern": "^class|prices = ", "path": "shop/cart.py", "context": 0})
    answer = ask(Reply(tools=[call]), "So [3:4-8].", deep=True)
    assert [(each.start_line, each.end_line) for each in answer.citations] == [(4, 8)]


def test_a_range_over_distant_matches_cites_only_a_line_that_was_shown(ask):
    call = ("grep", {"pattern": "^from|prices = ", "path": "shop/cart.py", "context": 0})
    answer = ask(Reply(tools=[call]), "The prices start empty [3:1-8].", deep=True)
    assert [each.text.strip() for each in answer.citations] == ["self.prices = []"]
    assert not answer.warnings


def test_a_line_that_a_list_named_can_still_be_read(ask, server):
    calls = [("refs", {"symbol": "RATES"}), ("read", {"path": "shop/tax.py", "end_line": 1})]
    ask(Reply(tools=calls), "So [1].", deep=True)
    assert '1|RATES = {"de": 0.19' in told(server.requests[1])[1]


def test_a_list_without_lines_can_be_cited(ask):
    def reply(request):
        number = told(request)[0].partition("]:")[0].rpartition("[")[2]
        return f"One person [{number}]."

    answer = ask(Reply(tools=[("owners", {"path": "shop"})]), reply, deep=True)
    assert answer.status == "answered" and answer.answer.startswith("One person (")
    assert "`shop`" in answer.answer


def test_code_can_be_read_and_cited_at_an_older_commit(ask, shop):
    call = ("definition", {"name": "RATES", "ref": "HEAD~1"})
    answer = ask(Reply(tools=[call]), cites("0.16"), deep=True)
    assert answer.citations[0].commit == shop.git("rev-parse", "HEAD~1")
    assert "0.16" in answer.citations[0].text


def test_long_text_before_a_call_is_kept_and_not_repeated(ask, server):
    opening = "It sums the prices [1]. " * 20
    answer = ask(Reply(opening, tools=READ_TAX.tools), "The rate is fixed [3].", deep=True)
    assert answer.answer == f"{opening}\nThe rate is fixed [2].\n"
    assert "already seen" in server.requests[1].body["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("search", {"query": "refund policy"}, "def refund_policy"),
        ("search", {"query": "cart", "path": "tests"}, "def test_empty_cart_is_free"),
        ("grep", {"pattern": r"^from \S+cart", "path": "tests"}, "test_cart.py\n1|from shop.cart"),
        ("grep", {"pattern": r"^(.*)*(.*)*(.*)*\d{9}$"}, "No line of the"),
        ("definition", {"name": "Cart.__init__"}, "8|        self.prices = []"),
        ("definition", {"name": "add_tax"}, "not repeated here are in sources 2"),
        ("outline", {"target": "Cart"}, "- 10-15 def total(self, country)"),
        ("files", {"path": "*.py"}, "- tests/: test_cart.py"),
        ("refs", {"symbol": "add_tax"}, "`shop/cart.py:15` `Cart.total`, call"),
        ("refs", {"symbol": "ad_tax"}, "add_tax"),
        ("refs", {"symbol": "add_tax", "relation": "tests"}, "test_empty_cart_is_free"),
        ("commits", {"path": "shop/tax.py", "start_line": 1, "end_line": 1}, "after the crisis"),
        ("commits", {"code": "0.16"}, "after the crisis"),
        ("commits", {"query": "zeppelin"}, "no commit mentions `zeppelin`"),
        ("commit", {"revision": "HEAD"}, '|+RATES = {"de": 0.19'),
        ("diff", {"change": "HEAD~1..HEAD"}, "`shop/tax.py::RATES`: modified"),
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
        ("grep", {"pattern": "a", "path": "*.{rs,go}"}, "No indexed file matches"),
        ("search", {"query": " "}, "empty"),
        ("diff", {"change": "--output=x"}, "BASE..HEAD"),
        ("diff", {"change": "http://127.0.0.1:1/acme/shop/pull/1"}, "BASE..HEAD"),
        ("commit", {"revision": "--output=x"}, "--output=x"),
    ],
)
def test_a_bad_call_is_explained_to_the_model(use, tool, arguments, expected):
    text = use(tool, **arguments)
    assert text.startswith("Error: ") and expected in text


def test_a_folder_with_no_git_is_offered_no_history(home, make_repo, server):
    codecite = Codecite(Settings.load(**server.settings))
    codecite.index(make_repo({"a.py": "def total(): pass\n"}, git=False), vectors=False)
    codecite.ask("total", repos="repo")
    offered = {tool["function"]["name"] for tool in server.requests[0].body["tools"]}
    assert "grep" in offered and offered.isdisjoint({"commit", "commits", "diff"})


@pytest.mark.parametrize(
    ("settings", "deep", "delay", "limit"),
    [
        ({}, False, 0, "steps. A deep answer"),
        ({"deep_steps": 2}, True, 0, "steps. CODECITE_DEEP_STEPS"),
        ({"deep_tokens": 8000, "deep_steps": 99}, True, 0, "tokens"),
        ({"deep_seconds": 0.1}, True, 0.2, "time"),
        ({"llm_window": 7000, "deep_steps": 99}, True, 0, "the model's window"),
    ],
)
def test_a_model_that_never_stops_is_made_to_answer(ask, server, settings, deep, delay, limit):
    def reply(request):
        if "tools" in request.body and request.body.get("tool_choice") != "none":
            return Reply(tools=[("commit", {"revision": "HEAD~1"})], delay=delay)
        return f"Sums [{request.source('sum(')}]."

    server.default = reply
    answer = ask(deep=deep, spans=None, settings=settings)
    assert answer.status == "answered" and f"its limit of {limit}" in answer.warnings[-1]
    assert len(server.requests) < 12


def test_deep_with_no_model_says_that_it_was_one_pass(ask):
    answer = ask(deep=True, llm="none")
    assert answer.status == "extract" and "one pass" in answer.warnings[0]


def test_a_link_that_the_model_writes_is_not_followed(use, shop):
    link = f"https://github.com/acme/shop/blob/{shop.git('rev-parse', 'HEAD~1')}/shop/tax.py#L1"
    assert "0.16" not in use("search", query=link)
