"""One server for the tests that change nothing: two repositories, three tokens and an LLM."""

import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from codecite import Codecite, Settings
from tests.api.browser import sign_in
from tests.api.forge import Forge
from tests.api.server import Client, in_thread
from tests.api.shops import SHOP, index_shop, index_vault
from tests.conftest import Repo
from tests.llm_server import LlmServer

TOKENS = [
    {"name": "ops", "token": "ops-secret", "admin": True},
    {"name": "clerk", "token": "clerk-secret", "repos": ["shop"]},
    {"name": "manager", "token": "manager-secret", "admin": True, "repos": ["shop"]},
]


def cite_rounding(request):
    return f"`round_price` rounds to whole cents [{request.source('def round_price')}]."


@pytest.fixture(scope="session")
def _team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    home = folder / "home"
    cc = Codecite(Settings.load(home=home))
    shop, vault = (
        index(cc, lambda files, name: Repo(folder / name, files))
        for index in (index_shop, index_vault)
    )
    for repo in (shop, vault):  # Their remotes are for links. A fetch must stay on this machine.
        repo.git("config", f"url.{folder}/nowhere/.insteadOf", "https://")
    with (
        LlmServer(default=cite_rounding) as llm,
        in_thread(home, llm.settings, "ops-secret", tokens=TOKENS) as ops,
        Client(ops.url, "clerk-secret") as clerk,
        Client(ops.url, "manager-secret") as manager,
        Client(ops.url) as stranger,
    ):
        yield SimpleNamespace(
            home=home,
            shop=shop,
            vault=vault,
            llm=llm,
            ops=ops,
            clerk=clerk,
            manager=manager,
            stranger=stranger,
        )


@pytest.fixture
def team(_team):
    _team.llm.replies.clear()
    _team.llm.requests.clear()
    _team.llm.started.clear()
    _team.llm.disconnected.clear()
    return _team


@pytest.fixture
def forge(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Forge(tmp_path) as running:
        yield running


@pytest.fixture
def shop(make_repo):
    return make_repo(SHOP, "shop")


@pytest.fixture(scope="module")  # No wider: while it is open, Playwright holds the event loop.
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens the page in a new browser. A script error, or a request elsewhere, fails the test."""
    faults = []

    def open_page(client, path="/", token=None, **options):
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda note: "Security Policy" in note.text and faults.append(note.text))
        page.on("request", lambda sent: sent.url.startswith(client.url) or faults.append(sent.url))
        page.goto(client.url + path)
        if token:
            sign_in(page, token)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []
