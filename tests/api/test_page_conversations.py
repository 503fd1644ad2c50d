"""Conversations in Chromium: they last, they fail plainly, and their scope stays."""

import threading

import pytest
from playwright.sync_api import expect

from tests.api.browser import PHONE, QUESTION, ask, clipboard, pick_ref, tab
from tests.api.conftest import cite_rounding
from tests.llm_server import Reply

FOLLOW_UP = "Why does round_price do that?"


@pytest.mark.parametrize("window", [{}, PHONE], ids=["wide", "phone"])
def test_a_conversation_is_reloaded_found_renamed_continued_and_deleted(team, visit, window):
    page = visit(team.ops, token="manager-secret", **window)
    ask(page)
    page.get_by_role("button", name="Helpful", exact=True).click()
    expect(page.locator("[aria-pressed=true]")).to_have_text("Helpful")
    address = page.url
    ask(page, FOLLOW_UP)
    expect(page.locator(".badge")).to_have_count(2)
    page.reload()
    expect(page.locator(".question")).to_have_text([QUESTION, FOLLOW_UP])
    expect(page.locator("[aria-pressed=true]")).to_have_text("Helpful")
    assert page.url == address
    expect(page.get_by_role("button", name="Ask", exact=True)).to_be_in_viewport(ratio=1)

    tab(page, "History")
    page.get_by_role("button", name="Rename").first.click()
    page.keyboard.type("Pennies\n")
    expect(page.get_by_role("link", name="Pennies")).to_be_focused()
    page.get_by_label("Search your conversations").fill("no such words")
    expect(page.locator("main")).to_contain_text("0 conversations")
    page.get_by_label("Search your conversations").fill("pennies round_price")
    page.get_by_role("link", name="Pennies").click()
    team.llm.requests.clear()
    ask(page, "And who calls round_price for cents?")
    expect(page.locator(".badge")).to_have_count(3)
    assert FOLLOW_UP in team.llm.requests[-1].prompt

    page.go_back()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("main")).to_contain_text("0 conversations")
    page.go_forward()
    expect(page.get_by_role("alert")).to_contain_text("No such conversation")


def test_a_stopped_question_is_still_the_subject_after_a_reload(team, visit):
    page = visit(team.ops, token="clerk-secret")
    team.llm.queue(Reply("Too late.", gate=(gate := threading.Event())))
    page.get_by_label("Question", exact=True).fill(QUESTION)
    page.get_by_role("button", name="Ask", exact=True).dblclick()
    assert team.llm.started.wait(60)
    expect(page.locator(".turn")).to_have_attribute("aria-busy", "true")
    page.get_by_role("button", name="Stop").click()
    page.reload()
    gate.set()
    expect(page.locator(".turn .problem")).to_contain_text("not complete")
    ask(page, "Why is that?")
    expect(page.locator(".citations")).to_contain_text("shop/price.py")
    assert QUESTION in team.llm.requests[-1].prompt


def test_the_page_shows_what_the_model_is_looking_at(team, visit):
    page, gate = visit(team.ops, token="clerk-secret"), threading.Event()
    team.llm.queue(
        Reply(tools=[("search", {"query": "cart total"})]),
        lambda request: Reply(cite_rounding(request), gate=gate),
    )
    ask(page)
    expect(page.locator(".steps")).to_contain_text("cart total")
    expect(page.locator(".read .place", has_text="shop/price.py").first).to_be_visible()
    gate.set()
    expect(page.locator(".badge")).to_have_text("Citations checked")
    expect(page.locator(".steps")).to_be_hidden()


def test_the_link_to_a_saved_answer_opens_and_takes_a_follow_up(team, visit):
    saved = team.clerk.call("/v1/ask", question=QUESTION, save=True)["id"]
    page = visit(team.ops, f"/#/answers/{saved}", "clerk-secret")
    expect(page.locator(".citations")).to_contain_text("shop/price.py")
    ask(page, FOLLOW_UP)
    expect(page.locator(".badge")).to_have_count(2)
    assert QUESTION in team.llm.requests[-1].prompt


def test_a_failure_comes_first_and_trying_again_keeps_the_draft(team, visit):
    page = visit(team.ops, token="clerk-secret")
    team.llm.queue(Reply("The model is on fire", status=400))
    ask(page)
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("on fire")
    expect(page.locator(".badge")).to_have_text("Model failed")
    assert alert.bounding_box()["y"] < page.locator(".prose").bounding_box()["y"]

    page.get_by_label("Question", exact=True).fill("half a thought")
    team.llm.queue(lambda request: Reply(f"{cite_rounding(request)} And", finish="length"))
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".badge")).to_have_text("Cut off")
    expect(page.locator(".turn")).to_contain_text("The server's setting llm_max_tokens")
    expect(page.locator(".note")).to_contain_text("finish indexing it under Repositories")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".badge")).to_have_text("Citations checked")
    expect(page.get_by_label("Question", exact=True)).to_have_value("half a thought")
    page.reload()
    expect(page.locator(".badge")).to_have_text(["Citations checked"])


def test_a_long_answer_is_followed_and_has_its_diagram_and_code(team, visit):
    def long_answer(request):
        code = f"```python\nreturn round(amount, 2)\n```\n\nSo {cite_rounding(request)}\n\n"
        chart = "```mermaid\nsequenceDiagram\n  cart_total->>round_price: amount\n```\n\n"
        steps = "".join(f"Step {n}: {cite_rounding(request)}\n\n" for n in range(30))
        return Reply(steps + chart + code, piece=60, pause=0.01)

    page = visit(team.ops, token="clerk-secret")
    team.llm.queue(long_answer)
    ask(page)
    expect(page.locator(".badge")).to_have_text("Citations checked")
    expect(page.locator(".badge")).to_be_in_viewport()
    expect(page.locator(".question")).not_to_be_in_viewport()
    assert page.locator(".diagram img").evaluate("image => image.decode().then(() => true)")
    page.locator(".prose > .fenced").get_by_role("button", name="Copy code").press("Enter")
    assert clipboard(page) == "return round(amount, 2)"


def test_the_scope_outlives_usages_and_a_missing_ref_names_its_repository(team, visit):
    team.shop.git("tag", "-f", "shop-1")
    page = visit(team.ops, "/#/ask?repo=shop&repo=vault", "ops-secret")
    ask(page)
    page.locator(".citations button").click()
    page.get_by_role("link", name="Usages of round_price").click()
    expect(page.locator(".use").first).to_be_visible()
    tab(page, "Ask")
    expect(page.locator(".question")).to_have_text(QUESTION)
    expect(page.locator(".composer")).to_contain_text("About shop, vault")

    page.locator("#ref-picker summary").click()
    expect(page.get_by_role("button", name="shop-1")).to_contain_text("only in shop")
    page.keyboard.press("Escape")
    pick_ref(page, "shop-1")
    ask(page, FOLLOW_UP)
    expect(page.get_by_role("alert")).to_contain_text("vault")
    tab(page, "Repositories")
    expect(page.get_by_label("shop", exact=True).locator(".commit").first).to_contain_text("shop-1")


def test_signing_out_reaches_every_tab(team, visit):
    page = visit(team.ops, token="clerk-secret")
    expect(page.locator(".welcome")).to_be_visible()
    other = page.context.new_page()
    other.goto(f"{team.ops.url}/#/history")
    other.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token", exact=True)).to_be_visible()
    expect(page.locator(".welcome")).to_have_count(0)
