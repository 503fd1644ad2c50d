"""The app manifest, which makes the Slack app in one paste."""

from typing import Any

from codecite.errors import BadInput

SCOPES = ("app_mentions:read", "chat:write", "commands", "im:history")


def manifest(public_url: str | None = None) -> dict[str, Any]:
    """For Socket Mode, or for the Events API of the server at `public_url`."""
    request_url, url = {}, {}
    if public_url is not None:
        if not public_url.startswith("https://"):
            raise BadInput("Slack sends events only to an https:// address")
        endpoint = public_url.rstrip("/").removesuffix("/slack/events") + "/slack/events"
        request_url, url = {"request_url": endpoint}, {"url": endpoint}
    command = {
        "command": "/codecite",
        "description": "Ask about the code",
        "usage_hint": "[repo:NAME] [ref:REF] question",
        "should_escape": True,
    }
    return {
        "display_information": {
            "name": "codecite",
            "description": "Answers questions about your code, with checked citations.",
        },
        "features": {
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "bot_user": {"display_name": "codecite", "always_online": True},
            "slash_commands": [command | url],
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {"bot_events": ["app_mention", "message.im"], **request_url},
            "interactivity": {"is_enabled": True, **request_url},
            "socket_mode_enabled": public_url is None,
        },
    }
