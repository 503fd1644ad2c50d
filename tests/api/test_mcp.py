import json
import os
import sys
import threading
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from codecite import Settings
from codecite.api import mcp
from codecite.api.app import create_app
from tests.api.shops import REMOTE, index_shop, index_vault, serving
from tests.llm_server import LlmServer, Reply

pytestmark = pytest.mark.anyio
ASK = "How is a price rounded to cents?"
# The least that each tool needs.
ARGUMENTS = {
    "search": {"query": "How is it rounded?"},
    "ask": {"question": "How is it rounded?"},
    "read": {"path": "vault.py"},
    "refs": {"symbol": "round_salary"},
    "tests": {"symbol": "round_salary"},
    "grep": {"pattern": "confidential"},
    "definition": {"name": "round_salary"},
    "outline": {"target": "vault.py"},
    "files": {},
    "commits": {},
    "commit": {"revision": "HEAD"},
    "cycles": {},
    "impact": {},
    "drift": {},
    "explain": {},
    "report": {},
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def shop(cc, make_repo):
    return index_shop(cc, make_repo)


@pytest.fixture
async def call(cc, shop):
    async with Client(mcp.mcp_server(cc, ["shop"])) as client:

        async def call(name, failing=False, **arguments):
            result = await client.call_tool(name, arguments)
            assert result.is_error == failing, result.content
            return result.structured_content, result.content[0].text

        yield call


@contextmanager
def server(home, **settings):
    tokens = """
        [serve]
        tokens = [{name = "all", token = "all"}, {name = "shop", token = "shop", repos = ["shop"]}]
    """
    (home / "config.toml").write_text(tokens)
    with serving(create_app(Settings.load(**settings)), lifespan="on") as url:
        yield f"{url}/mcp"


@asynccontextmanager
async def connected(url, token, **options):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=90) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


async def test_search_and_ask_give_what_the_facade_gives(call, cc):
    data, text = await call("search", query=ASK)
    assert [s["text"] for s in data["spans"]] == [
        s.text for s in cc.search(ASK, repos="shop").spans
    ]
    assert "shop: shop/price.py (round_price)\n1|def round_price(amount):" in text
    assert data["numbered"] == text
    data, text = await call("ask", question=ASK, history=[{"role": "user", "content": "Hello"}])
    assert data["citations"][0]["url"].startswith(REMOTE)
    assert "[1] shop:shop/price.py:1-3" in text and "Status: extract" in text
    assert "Not in the code: teleport_cart" in (await call("search", query="teleport_cart"))[1]


async def test_a_long_file_is_read_in_pages(call, monkeypatch):
    monkeypatch.setattr(mcp.tools, "READ_CHARACTERS", 70)
    first, text = await call("read", path="shop/cart.py")
    assert f"start_line={first['next_line']}" in text
    rest, _ = await call("read", path="shop/cart.py", start_line=6)
    assert (first["end_line"], first["next_line"], rest["next_line"]) == (4, 5, None)
    assert rest["text"] == "    return round_price(sum(items))"


async def test_every_reply_is_small_by_default_and_says_what_it_left_out(
    call, cc, shop, monkeypatch
):
    body = "".join(f"    step_{n} = round_price(amount + {n})\n" for n in range(30))
    module = "from shop.price import round_price\n" + "".join(
        f'def round_{n}(amount):\n    """Round a price, in way {n}."""\n{body}' for n in range(60)
    )
    shop.commit({"shop/ways.py": module})
    cc.index(shop, vectors=False)
    calls = {
        "search": ({"query": "round a price in some way"}, "Further hits"),
        "read": ({"path": "shop/ways.py"}, "More follows"),
        "grep": ({"pattern": "step_", "context": 2}, "matches are not shown"),
        "refs": ({"symbol": "round_price"}, '"next_offset": '),
        "commit": ({"revision": "HEAD"}, "The patch is cut"),
        "impact": ({"change": "HEAD~1..HEAD"}, '"left_out": {"'),
    }
    for tool, (arguments, says) in calls.items():
        sent = json.dumps((await call(tool, **arguments))[0])
        assert len(sent) < 10_000 and says in sent, tool
    listed = json.dumps((await call("search", query="who calls round_price?"))[0])
    assert len(listed) < 10_000 and "Callers of" in listed
    whole, _ = await call("search", query="round a price in some way", budget=20_000)
    assert sum(len(span["text"]) for span in whole["spans"]) > 15_000

    monkeypatch.setattr(mcp.replies, "MOST_CHARACTERS", 2000)
    first, _ = await call("explain", target="shop/ways.py")
    assert len(json.dumps(first)) <= 2000 and "More follows" in first["markdown"]
    second, _ = await call("explain", target="shop/ways.py", offset=first["next_offset"])
    everything, _ = await call("explain", target="shop/ways.py", whole=True)
    paged = "\n".join(s["text"] for page in (first, second) for s in page["sections"])
    assert "\n".join(s["text"] for s in everything["sections"]).startswith(paged)


async def test_the_graph_tools(call, cc, shop):
    page, _ = await call("refs", symbol="round_price", limit=2)
    assert (len(page["references"]), page["total"], page["next_offset"]) == (2, 3, 2)
    callers, _ = await call("refs", symbol="round_price", relation="callers")
    assert [r["within"] for r in callers["references"]] == ["cart_total"]
    assert len((await call("refs", symbol="test_total", to="round_price"))[0]["chain"]) == 2
    assert (await call("tests", symbol="round_price"))[0]["tests"][0]["name"] == "test_total"
    changed = "import shop.cart\n\n\ndef round_price(a) -> tuple[int, int]:\n    return a, a, a\n"
    more = "from shop.price import round_price\n\nA = round_price(1)\n"
    shop.commit({"shop/price.py": changed, "shop/more.py": more})
    cc.index(shop, vectors=False)
    assert (await call("cycles"))[0]["cycles"][0]["modules"] == ["shop.cart", "shop.price"]
    assert (await call("drift"))[0]["findings"][0]["symbol"] == "round_price"
    for change in ({"change": "HEAD~1..HEAD"}, {"diff": shop.git("diff", "HEAD~1") + "\n"}):
        assert (await call("impact", **change))[0]["tests"][0]["name"] == "test_total"
    whole, _ = await call("impact", change="HEAD~1..HEAD")
    cut, _ = await call("impact", change="HEAD~1..HEAD", limit=1)
    assert (whole["left_out"], cut["affected"]) == ({}, whole["affected"][:1])
    assert cut["left_out"]["affected"] == len(whole["affected"]) - 1


async def test_explain_and_report_write_nothing_into_the_repository(call, shop):
    data, text = await call("explain", target="cart_total")
    assert data["level"] == "function" and "round_price" in text
    overview, _ = await call("report")
    assert overview["page"] == overview["files"][0] == "README.md"
    last, text = await call("report", page=overview["files"][-1])
    assert text.startswith(last["markdown"])
    assert "README.md" in (await call("report", failing=True, page="../config.toml"))[1]
    assert shop.git("status", "--porcelain") == ""


async def test_a_failure_names_its_cause(call):
    assert "not an indexed file" in (await call("read", failing=True, path="../x"))[1]
    assert "Unknown repository" in (await call("cycles", failing=True, repo="nope"))[1]
    assert "takes: query, repos" in (await call("search", failing=True, query=ASK, repo="x"))[1]
    assert "empty" in (await call("ask", failing=True, question=" "))[1]


async def test_stdio_works_on_the_current_directory_and_sees_edits(home, make_repo, cc):
    repo = make_repo({"a.py": "def first():\n    pass\n"})
    cc.index(repo, vectors=False)
    command = str(Path(sys.executable).with_name("codecite"))
    started = StdioServerParameters(
        command=command, args=["mcp"], cwd=repo.path, env=dict(os.environ)
    )
    async with Client(started) as client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"repos", *ARGUMENTS}
        assert all(tool.annotations.read_only_hint for tool in tools)
        repo.write({"a.py": "def second():\n    pass\n"})
        found = await client.call_tool("search", {"query": "second"})
    assert found.structured_content["spans"][0]["symbol"] == "second"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_tokens_list_holds_in_every_tool(home, cc, shop, make_repo, mode):
    vault = index_vault(cc, make_repo)
    with server(home) as url:
        async with connected(url, "shop", mode=mode) as own, connected(url, "all") as everything:
            assert {tool.name for tool in (await own.list_tools()).tools} == {"repos", *ARGUMENTS}
            listed = (await own.call_tool("repos", {})).structured_content["repos"]
            assert [repo["name"] for repo in listed] == ["shop"]
            for tool, arguments in ARGUMENTS.items():

                def on(repo, tool=tool, arguments=arguments):
                    several = tool in ("search", "ask")
                    return arguments | ({"repos": [repo]} if several else {"repo": repo})

                assert not (await everything.call_tool(tool, on("vault"))).is_error
                for client, repo in ((own, "vault"), (everything, str(vault))):
                    refused = await client.call_tool(tool, on(repo))
                    assert refused.is_error and "Unknown repository" in refused.content[0].text
                assert "CONFIDENTIAL" not in str(await own.call_tool(tool, arguments))
            link = "https://github.com/example/vault/blob/main/vault.py#L2"
            assert "CONFIDENTIAL" not in str(await own.call_tool("search", {"query": link}))


@pytest.mark.parametrize(
    ("mode", "tool"), [("auto", "ask"), ("legacy", "ask"), ("auto", "explain")]
)
async def test_a_client_that_leaves_stops_its_llm_call(home, shop, mode, tool):
    arguments = {"question": ASK} if tool == "ask" else {}
    with LlmServer(Reply(gate=threading.Event())) as llm, server(home, **llm.settings) as url:
        async with connected(url, "shop", mode=mode) as client, anyio.create_task_group() as group:
            group.start_soon(client.call_tool, tool, arguments)
            assert await anyio.to_thread.run_sync(llm.started.wait, 60)
            group.cancel_scope.cancel()
        assert llm.disconnected.wait(10)
