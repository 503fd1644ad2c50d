from contextlib import ExitStack, closing

import pytest

from codecite import Codecite, Settings
from codecite.api.slack.settings import SlackSettings
from codecite.api.slack.transports import EventsApp, SocketMode
from tests.api.shops import index_shop, serving
from tests.llm_server import LlmServer
from tests.slack_server import SlackServer


@pytest.fixture
def slack(monkeypatch):
    with SlackServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server


@pytest.fixture
def shop(cc, make_repo):
    return index_shop(cc, make_repo)


@pytest.fixture
def start(slack, llm, shop):
    """Start a bot, by the Events API unless `socket`. Closing the result stops it."""
    with ExitStack() as everything:

        def start(socket=False, model=True, **settings):
            cc = Codecite(Settings.load(**llm.settings if model else {}), names_only=True)
            running = everything.enter_context(ExitStack())
            transport = SocketMode if socket else EventsApp
            app = running.enter_context(closing(transport(cc, SlackSettings.load(**settings))))
            if not socket:
                slack.events_url = running.enter_context(serving(app)) + "/slack/events"
            return running

        yield start
