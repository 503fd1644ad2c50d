import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.eval.conftest import QUESTIONS, write_rows

MARKUP = "<img src=x onerror=\"document.title='ran'\"></pre></details>"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
def test_the_page_stands_alone_drills_down_and_keeps_text_as_text(evaluate, shop, tmp_path):
    rows = [
        *QUESTIONS,
        {"id": "markup", "question": MARKUP, "kind": MARKUP, "files": ["README.md"]},
    ]
    suite = write_rows(tmp_path / "s.jsonl", rows)
    report = evaluate("run", suite, "-r", shop, "-s", "codecite-words", "-s", "no-retrieval")[
        "report"
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path(report).as_uri())
        assert page.get_by_role("img", name="evidence_recall by system").is_visible()
        assert page.locator(".question", has_text=MARKUP).count() == 1
        page.fill("#filter", "RECEIPT")
        question = page.locator(".question:visible")
        question.locator("summary").first.click()
        assert "Found Mailer.send_receipt" in question.inner_text()
        assert "Missed Mailer.send_receipt" in question.inner_text()
        assert (len(requests), page.locator("img").count()) == (1, 0)
