"""A new server in Chromium: the welcome, the first repository, and its removal."""

from playwright.sync_api import expect

from tests.api.browser import tab
from tests.api.server import in_thread


def test_the_welcome_leads_to_a_first_answer_and_removal_clears_it(home, shop, visit, monkeypatch):
    monkeypatch.chdir(shop.path / "shop")
    with in_thread(home, {"llm": "none"}) as client:
        page = visit(client)
        expect(page.locator("main")).to_contain_text("codecite setup")
        page.get_by_label("Git URL").fill("/some where")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("codecite index '/some where'")
        page.get_by_label("Name", exact=True).fill("two words")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("letters, digits")

        page.get_by_role("button", name="Index this repository").click()
        expect(page.locator(".job .done")).to_be_visible()
        expect(page.locator(".job time")).to_be_visible()
        expect(page.locator("main")).not_to_contain_text("First, add a repository")
        page.get_by_role("link", name="Ask a question").click()
        page.get_by_role("button", name="How does cart_total work?").click()
        expect(page.locator(".citations")).to_contain_text("shop/cart.py")
        expect(page.locator(".badge")).to_have_text("Extract")
        assert "codecite setup" in page.locator(".turn").inner_text()
        assert "--llm" not in page.locator(".turn").inner_text()

        tab(page, "Repositories")
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Remove").click()
        expect(page.locator(".repo, .job")).to_have_count(0)
        page.go_back()
        expect(page.locator("h1")).to_have_text("Welcome to codecite")


def test_a_cancelled_index_is_resumed(home, forge, shop, visit):
    with in_thread(home, **forge.settings) as client:
        forge.open.clear()
        client.call("/v1/repos", 202, source=forge.push(shop), vectors=False)
        page = visit(client)
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator(".job")).to_contain_text("The index is not complete")
        forge.open.set()
        page.get_by_role("button", name="Resume").click()
        expect(page.locator(".job .badge")).to_have_text(["done"])
        expect(page.get_by_role("button", name="Finish indexing")).to_be_visible()
