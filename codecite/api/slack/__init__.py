"""The Slack bot. `transports` receives questions, `bot` answers them and `layout` shows them."""

from typing import TYPE_CHECKING

from codecite.api.slack.settings import SlackSettings

if TYPE_CHECKING:
    from codecite.api.slack.transports import EventsApp
    from codecite.facade import Codecite


def events_app(cc: "Codecite") -> "EventsApp | None":
    """The ASGI app for the Events API, or None where no signing secret asks for one."""
    settings = SlackSettings.load()
    if not settings.signing_secret:
        return None
    from codecite.api.slack.transports import EventsApp

    return EventsApp(cc, settings)
