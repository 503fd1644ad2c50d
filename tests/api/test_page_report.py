"""The Report screen in Chromium."""

from playwright.sync_api import expect

from tests.api.browser import PHONE, pick_ref
from tests.api.server import in_thread
from tests.report.samples import SHOP

MANY = "".join(f"def rate_{number}():\n    return {number}\n\n\n" for number in range(15))
TABLES_FIT = "[...document.querySelectorAll('.table')].every(t => t.scrollWidth <= t.clientWidth)"


def test_reading_searching_and_asking_at_each_ref(cc, home, make_repo, visit):
    repo = make_repo(SHOP | {"shop/rates.py": MANY}, "shop")
    repo.git("tag", "v1")
    cc.index(repo, vectors=False)
    with in_thread(home, {}) as server:
        for lang in ("en", "zh"):
            server.job(server.call("/v1/reports", 202, lang=lang)["id"])
        page = visit(server, "/#/report?repo=shop")
        expect(page.locator(".note")).to_contain_text("A model would add")
        expect(page.locator(".sections")).to_contain_text("Architecture")

        page.get_by_label("Search the report").fill("RATE_14")
        page.locator(".hits a", has_text="shop/rates.py › Core classes").click()
        expect(page.locator("article h1")).to_have_text("shop/rates.py")
        expect(page.get_by_role("cell", name="rate_14()")).to_be_hidden()
        page.get_by_text("And 3 more.").click()
        expect(page.get_by_role("cell", name="rate_14()")).to_be_visible()

        phone = visit(server, "/#/report?repo=shop", **PHONE)
        first, second = (phone.locator("td").nth(column).bounding_box() for column in (0, 1))
        assert second["y"] > first["y"], "on a phone, a row's cells stand one under the other"
        expect(phone.get_by_label("Ask about this page")).to_be_in_viewport(ratio=1)
        assert phone.evaluate(TABLES_FIT) and page.evaluate(TABLES_FIT)

        page.get_by_label("Language").select_option("zh")
        expect(page.locator("article h2").first).to_have_text("职责")
        expect(page.locator("article h1")).to_have_text("shop/rates.py")

        repo.commit({"shop/more.py": "def more():\n    return 1\n"})
        server.job(server.call("/v1/repos", 202, source="shop", vectors=False)["id"])
        page.reload()
        expect(page.locator(".note").first).to_contain_text("behind the code")

        page.get_by_label("Ask about this page").fill("What does rate_3 return?")
        page.keyboard.press("Enter")
        expect(page.locator(".thread")).to_contain_text("return? (About: shop/rates.py)")
        expect(page.locator(".thread .prose")).to_contain_text("return 3")

        page.goto(f"{server.url}/#/report?repo=shop")
        pick_ref(page, "v1")
        expect(page.locator("h1")).to_have_text("shop has no report at v1 in English yet")


def test_with_two_repositories_chosen_each_report_can_be_reached(team, visit):
    page = visit(team.ops, "/#/report?repo=shop&repo=vault", "ops-secret")
    page.locator("main").get_by_role("link", name="vault").press("Enter")
    expect(page.locator("h1")).to_contain_text("vault")
    expect(page.locator("#picker summary")).to_have_text("vault, shop")
