"""What a user does on the web page, for the tests that drive it."""

from playwright.sync_api import expect

QUESTION = "How is a price rounded?"
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
expect.set_options(timeout=60_000)


def sign_in(page, token):
    page.get_by_label("Token", exact=True).fill(token)
    page.keyboard.press("Enter")


def ask(page, question=QUESTION):
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")


def tab(page, name):
    page.locator(".bar nav").get_by_role("link", name=name, exact=True).click()
    expect(page).to_have_title(f"{name} · codecite")


def pick_ref(page, ref):
    page.locator("#ref-picker summary").click()
    page.get_by_label("Branch, tag or commit", exact=True).fill(ref)
    page.keyboard.press("Enter")


def marked(page):
    expect(page.locator("#viewer .marked").first).to_be_in_viewport()
    return "".join(page.locator("#viewer .marked").all_text_contents())


def clipboard(page):
    expect(page.locator("#toast")).to_contain_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")
