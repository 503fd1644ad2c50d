"""The code browser in Chromium: the tree, the finder, definitions, and Back."""

import pytest
from playwright.sync_api import expect

from codecite import Codecite, Settings
from tests.api.browser import PHONE, ask, clipboard, marked, tab
from tests.api.server import in_thread
from tests.api.shops import SHOP
from tests.conftest import Repo

# Each function is 4 lines, so the file is long enough to scroll, and so is the list of usages.
ORDERS = "from shop.price import round_price\n" + "".join(
    f"\ndef order_{n}(items):\n    total = sum(items)\n    return round_price(total)\n"
    for n in range(100)
)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browsed")
    more = {"shop/deep/orders.py": ORDERS, "shop/rules.yaml": "rounding: round_price\n"}
    more["docs/ids.md"] = "# Identifiers\n"
    Codecite(Settings.load(home=folder / "home")).index(
        Repo(folder / "shop", SHOP | more), vectors=False
    )
    with in_thread(folder / "home", {"llm": "none"}) as client:
        yield client


def scroll_of(page, selector):
    return page.locator(selector).evaluate("node => Math.round(node.scrollTop)")


def test_by_keyboard_find_a_file_and_follow_its_names(client, visit):
    page, title = (page := visit(client, "/#/history")), page.locator("#viewer h2")
    page.get_by_role("link", name="New conversation").press("t")
    expect(page.get_by_label("Find a file")).to_be_focused()
    page.keyboard.type("dpordrs:201\n")
    assert marked(page) == "    return round_price(total)\n"
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(title).to_have_text("shop/deep/orders.py:200")
    expect(page.locator("#viewer footer")).to_contain_text("local variable, with 1 use")
    expect(page.locator("#viewer .same")).to_have_count(2)

    page.go_back()
    expect(page.locator('[data-name="201:total:0"]')).to_be_focused()
    before = scroll_of(page, "#viewer .code")
    for key in ("ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(title).to_have_text("shop/price.py:1")
    page.go_back()
    expect(page.locator('[data-name="201:round_price:0"]')).to_be_focused()
    assert scroll_of(page, "#viewer .code") == before > 0
    for key in ("l", "ArrowUp", "Shift+L"):
        page.keyboard.press(key)
    expect(title).to_have_text("shop/deep/orders.py:200-201")


def test_the_finder_prefers_letters_in_a_name_to_letters_along_a_path(client, visit):
    page = visit(client, "/#/code")
    page.get_by_label("Find a file").fill("ods")
    expect(page.locator(".matches a")).to_have_text(["orders.py shop/deep/", "ids.md docs/"])


def test_the_tree_opens_a_file_and_its_lines_have_an_address(client, visit):
    page = visit(client, "/#/code")
    page.locator(".tree summary", has_text="shop").click()
    page.get_by_role("link", name="__init__.py").click()
    expect(page.locator("#viewer")).to_contain_text("empty")
    page.get_by_role("link", name="cart.py", exact=True).click()
    page.locator('.gutter[data-line="4"]').click()
    page.locator('.gutter[data-line="5"]').click(modifiers=["Shift"])
    expect(page.locator("#viewer .marked")).to_have_count(2)
    page.get_by_role("button", name="Copy link").click()
    other = visit(client, clipboard(page).removeprefix(client.url))
    assert marked(other).startswith("def cart_total")
    expect(other.locator(".tree [aria-current]")).to_have_text("cart.py")


def test_back_undoes_one_step_and_restores_the_scroll(client, visit):
    page = visit(client, "/#/code?file=shop/price.py&in=shop")
    page.locator(".name", has_text="round_price").click()
    page.get_by_role("link", name="Usages of round_price").click()
    expect(page.locator(".mentions")).to_contain_text("shop/rules.yaml")
    page.locator(".use", has_text="order_70").scroll_into_view_if_needed()
    before = scroll_of(page, "main .scroll")
    page.locator(".use", has_text="order_70").click()
    assert marked(page) == "    return round_price(total)\n"
    tab(page, "Search")
    page.go_back()
    assert marked(page)
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    assert scroll_of(page, "main .scroll") == before > 0
    page.go_back()
    expect(page.locator("#viewer h2")).to_have_text("shop/price.py")


def test_on_a_phone_back_closes_a_citation_and_the_tabs_work_over_a_file(client, visit):
    page = visit(client, **PHONE)
    ask(page, "What does cart_total do?")
    page.locator("button.cite").first.tap()
    assert marked(page)
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    page.locator(".citations button", has_text="shop/cart.py").first.tap()
    page.locator(".name", has_text="round_price").last.tap()
    expect(page.locator("#viewer h2")).to_have_text("shop/price.py:1")
    tab(page, "Ask")
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page.locator(".question")).to_have_count(1)


def test_the_api_page_sends_a_request_and_gives_its_curl_line(client, visit):
    page = visit(client, "/docs")
    read, report = (
        page.locator("details", has_text=route) for route in ("POST /v1/read", "GET /v1/reports/")
    )
    read.locator("summary").click()
    expect(read).to_contain_text("Lines count from 1")
    read.get_by_label("Request body").fill('{"path": "shop/price.py"}')
    expect(read.locator(".command")).to_contain_text("""-d '{"path": "shop/price.py"}'""")
    read.get_by_role("button", name="Send").click()
    expect(read.locator(".reply")).to_contain_text("def round_price")
    report.locator("summary").click()
    report.get_by_label("name").fill("shop")
    expect(report.locator(".command")).to_contain_text(
        f"curl '{client.url}/v1/reports/shop?lang=en'"
    )
