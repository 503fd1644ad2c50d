"""The page in Chromium. Any script error, or request to another origin, fails the test."""

import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
from mcp import Client as McpClient
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from tests.api.browser import PHONE, QUESTION, ask, marked, pick_ref, sign_in
from tests.api.conftest import cite_rounding
from tests.api.server import bearer, in_thread
from tests.llm_server import Reply
from tests.slack_server import SlackServer


def test_by_keyboard_ask_read_the_citation_and_follow_up(team, visit):
    page = visit(team.ops, token="wrong")
    expect(page.get_by_role("alert")).to_contain_text("not one of this server's")
    sign_in(page, "clerk-secret")
    team.llm.queue(lambda request: Reply(cite_rounding(request), gate=gate))
    gate = threading.Event()
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type(f"{QUESTION}\n")
    expect(page.locator(".read")).to_contain_text("shop/price.py")  # before the model speaks
    gate.set()
    expect(page.locator(".badge")).to_have_text("Citations checked")
    for _ in range(6):  # Share, Copy, two votes, the list of citations, the one in the text
        page.keyboard.press("Shift+Tab")
    expect(page.locator("button.cite")).to_be_focused()
    page.keyboard.press("Enter")
    assert marked(page) == (team.shop.path / "shop/price.py").read_text()
    page.keyboard.press("Escape")
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page.locator("button.cite")).to_be_focused()
    page.keyboard.type("/Why does round_price do that?\n")
    expect(page.locator(".badge")).to_have_count(2)
    assert "rounds to whole cents" in team.llm.requests[-1].prompt


def test_a_shared_link_shows_the_answer_to_those_who_may_see_it(team, visit):
    page = visit(team.ops, token="ops-secret")
    page.locator("#picker summary").click()
    page.get_by_role("button", name="vault", exact=True).click()
    team.llm.queue("Salaries go in steps [1].")
    ask(page, "How is a salary rounded?")
    page.get_by_role("button", name="Share").click()
    expect(page.locator("#toast")).to_contain_text("Copied")
    path = page.evaluate("navigator.clipboard.readText()").removeprefix(team.ops.url)
    expect(visit(team.ops, path, "ops-secret").locator(".prose")).to_contain_text("in steps")
    expect(visit(team.ops, path, "clerk-secret").locator("main")).to_contain_text(
        "No such conversation"
    )


def test_stop_ends_the_llm_call_and_does_not_look_like_an_answer(team, visit):
    page = visit(team.ops, token="clerk-secret")
    team.llm.queue(Reply("It rounds to cents [1].\n\n" + "And so on. " * 2000, pause=0.03))
    ask(page)
    expect(page.locator(".prose")).to_contain_text("It rounds to cents")
    page.get_by_role("button", name="Stop").click()
    assert team.llm.disconnected.wait(30)
    expect(page.locator(".turn .problem")).to_contain_text("not complete")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".badge")).to_have_count(1)


def rendered(page, text):
    return page.evaluate(
        """async (text) => {
            const { markdown } = await import("./page/markdown.js");
            const cite = (n) => (n === 1 ? document.createElement("cite") : null);
            const box = document.createElement("div");
            box.append(...await markdown(text, { cite }));
            return box.innerHTML;
        }""",
        text,
    )


def test_markdown_is_drawn_and_markup_stays_text(team, visit):
    page = visit(team.ops, token="clerk-secret")
    cases = {
        "**`a*b`** *c* __init__ snake_case_name": "<p><strong><code>a*b</code></strong> <em>c</em> "
        "__init__ snake_case_name</p>",
        "x [1][7] `y[1]` \\[1] 2 * 3 * 4": "<p>x <cite></cite>[7] <code>y[1]</code> [1] "
        "2 * 3 * 4</p>",
        "3. a\n   - b\n4. c": '<ol start="3"><li><p>a</p><ul><li><p>b</p></li></ul></li>'
        "<li><p>c</p></li></ol>",
        "> ## `` ` ``": "<blockquote><h2><code>`</code></h2></blockquote>",
        "<img src=x onerror=a()>": "<p>&lt;img src=x onerror=a()&gt;</p>",
        "![a](/b.png) [c](javascript:d)": "<p>![a](/b.png) [c](javascript:d)</p>",
    }
    assert {text: rendered(page, text) for text in cases} == cases
    assert "<td><code>a|b</code></td><td>c</td>" in rendered(page, "|x|y|\n|-|-|\n|`a\\|b`|c|")
    assert "<cite>" not in rendered(page, "````\n```\n[1]\n```\nstill open [1]")
    assert 'data-line="10"></span>  b' in rendered(page, "```\n 9  a\n10    b\n    ...\n```")
    assert rendered(page, "> " * 5000 + "deep").count("<blockquote>") <= 20


def test_hostile_code_paths_and_questions_stay_text(home, cc, make_repo, visit):
    tag = "<img src=x onerror=alert(1)>"
    code = f'def greet():\r\n    """{tag}"""\r\n    return "\u202e</div>"\r\n'
    cc.index(make_repo({f"{tag} #é.py": code.encode()}), vectors=False)
    with in_thread(home) as client:
        page = visit(client)
        ask(page, f"What does greet do? {tag}")
        page.locator(".citations button").first.click()
        assert marked(page) == code.replace("\r", "").replace("\u202e", "\\u202e")
        expect(page.locator("#viewer h2")).to_contain_text(f"{tag} #é.py")
        assert page.locator(".panes img").count() == 0


def test_a_citation_shows_its_own_commit_after_the_branch_moves(home, cc, shop, visit):
    cc.index(shop, vectors=False)
    before = (shop.path / "shop/price.py").read_text()
    with in_thread(home) as client:
        page = visit(client)
        ask(page)
        expect(page.locator(".badge")).to_have_text("Extract")
        shop.commit({"shop/price.py": f"import math\n\n\n{before}"})
        cc.index(shop, vectors=False)
        page.locator("button.cite").first.click()
        assert marked(page) == before


def test_search_leads_to_usages_and_tests(team, visit):
    page = visit(team.ops, "/#/search", "clerk-secret")
    page.get_by_label("Search the code").fill("round a price to whole cents")
    page.keyboard.press("Enter")
    page.locator(".card .place").first.click()
    page.get_by_role("link", name="Usages of round_price").click()
    page.locator(".use", has_text="return round_price").click()
    assert marked(page) == "    return round_price(sum(items))\n"
    page.get_by_role("link", name="tests", exact=True).click()
    expect(page.locator(".use")).to_contain_text("test_total")
    page.go_back()
    expect(page.locator(".use")).to_have_count(3)


def test_add_a_repository_watch_it_and_ask_at_a_ref(home, forge, shop, visit):
    shop.git("tag", "v1")
    shop.commit({"shop/price.py": "def round_price(amount):\n    return int(amount)\n"})
    with in_thread(home, **forge.settings) as client:
        page = visit(client)
        source = page.get_by_label("Git URL")
        source.fill(str(shop))
        source.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("roots")
        forge.open.clear()
        source.fill(forge.push(shop))
        source.press("Enter")
        expect(page.get_by_role("progressbar", name="Fetching")).to_be_visible()
        forge.open.set()
        expect(page.locator(".job")).to_contain_text("4 files")
        page.get_by_role("link", name="default ref").click()
        pick_ref(page, "v1")
        ask(page)
        expect(page.locator(".prose")).to_contain_text("round(amount, 2)")


def test_the_report_is_written_and_its_links_open_the_lines(team, visit):
    page = visit(team.ops, "/#/report?repo=shop", "manager-secret")
    page.get_by_role("button", name=re.compile("^Write (the report|again)")).click()
    expect(page.locator(".cost")).to_contain_text("prompt tokens")
    assert not team.llm.requests
    page.get_by_role("button", name="Write only the facts").click()
    expect(page.locator(".job progress")).to_be_visible()
    expect(page.locator(".job")).to_be_hidden()
    page.locator("article .lines").first.click()
    assert marked(page).strip()
    page.locator(".report nav a").last.click()
    expect(page.locator(".report nav a").last).to_have_attribute("aria-current", "page")


def test_a_phone_in_the_dark(team, visit):
    page = visit(team.ops, token="clerk-secret", color_scheme="dark", **PHONE)
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 24, 26)")
    ask(page)
    page.locator("button.cite").tap()
    assert marked(page) and page.locator("#viewer").bounding_box()["width"] == 360
    page.get_by_label("Close the source").tap()
    for view in ("History", "Code", "Search", "Repositories", "API"):
        page.get_by_role("link", name=view, exact=True).tap()
        expect(page).to_have_title(f"{view} · codecite")
        wide = "[...document.querySelectorAll('html, .scroll, .bar nav')].map(node => node.scrollWidth)"
        assert max(page.evaluate(wide)) == 360
    expect(page.locator("main")).to_contain_text("POST /v1/graph/refs")
    page.get_by_label("Switch between light and dark").tap()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(251, 250, 248)")


async def ask_by_mcp(url, question):
    async with (
        httpx2.AsyncClient(headers=bearer("t"), timeout=120, trust_env=False) as http,
        McpClient(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
    ):
        return (await client.call_tool("ask", {"question": question})).structured_content


def test_every_front_end_gives_the_same_citations(team, home, cc, shop, cli, visit, monkeypatch):
    def cite_both(request):
        total, price = request.source("def cart_total"), request.source("def round_price")
        return f"`cart_total` adds the items [{total}]. The sum is rounded to cents [{price}:3-3]."

    def places(answer):
        return [(c["id"], c["path"], c["start_line"], c["end_line"]) for c in answer["citations"]]

    question = "How is the total of a cart rounded?"
    cc.index(shop)
    team.llm.queue(*[cite_both] * 5)
    expected = places(cli("ask", question, "--json", env=team.llm.env).json)
    assert {path for _, path, *_ in expected} == {"shop/cart.py", "shop/price.py"}
    with SlackServer() as slack:
        for name, value in slack.env.items():
            monkeypatch.setenv(name, value)
        with in_thread(home, team.llm.settings, "t", api_token="t") as client:
            assert places(client.call("/v1/ask", question=question)) == expected

            slack.events_url = f"{client.url}/slack/events"
            assert slack.answer(slack.mention(question)).citations == expected

            with ThreadPoolExecutor() as pool:  # Playwright holds this thread's event loop.
                by_mcp = pool.submit(asyncio.run, ask_by_mcp(client.url, question)).result()
            assert places(by_mcp) == expected

            page = visit(client, token="t")
            ask(page, question)
            expect(page.locator(".citations li")).to_have_count(2)
            rows = page.locator(".citations li").all_inner_texts()
    shown = [re.match(r"(\d+)\s+(\S+):(\d+)(?:-(\d+))?", row).groups() for row in rows]
    assert [(int(n), path, int(a), int(b or a)) for n, path, a, b in shown] == expected
