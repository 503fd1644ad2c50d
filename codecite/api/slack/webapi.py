"""Calls to Slack's Web API, within its rate limits.

The SDK's own retry handler makes only the refused call wait. Here a `Retry-After` holds back
every thread's calls of that method, and a call that can be left out is left out.
"""

import logging
import threading
import time
from functools import cached_property
from http import HTTPStatus
from http.client import HTTPException

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

from codecite.api.slack.manifest import SCOPES
from codecite.api.slack.richtext import Json
from codecite.api.slack.settings import SlackSettings
from codecite.errors import BadInput, Unavailable

_ATTEMPTS = 8
_SERVER_FAILURES = 3
_REPLIES_PAGES = 5
_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")


class Refused(Unavailable):
    """Slack answered a call with an error that trying again will not mend."""

    def __init__(self, method: str, reason: str) -> None:
        super().__init__(f"Slack refused {method}: {reason}")
        self.reason = reason


def quiet_logger() -> logging.Logger:
    """For the SDK, whose lower levels log request bodies and connection tickets."""
    logger = logging.getLogger("codecite.slack.sdk")
    logger.setLevel(logging.ERROR)
    return logger


class WebApi:
    def __init__(self, settings: SlackSettings) -> None:
        self._settings = settings
        self.client = WebClient(
            settings.secret("bot_token"), settings.api_url, logger=quiet_logger(), retry_handlers=[]
        )
        self._not_before: dict[str, float] = {}
        self._lock = threading.Lock()

    def post(self, channel: str, thread: str | None, message: Json) -> str:
        """Post a message and return its `ts`."""
        quiet = {**message, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        ts: str = self.call("chat.postMessage", channel=channel, thread_ts=thread, **quiet)["ts"]
        return ts

    def replies(self, channel: str, thread: str) -> list[Json]:
        """What others wrote in a thread. Some apps may ask once a minute, so this never waits."""
        messages: list[Json] = []
        cursor = None
        for _ in range(_REPLIES_PAGES):
            page = self.call(
                "conversations.replies", wait=False, channel=channel, ts=thread, cursor=cursor
            )
            messages += page.get("messages", [])
            if not (cursor := page.get("response_metadata", Json()).get("next_cursor")):
                break
        return [message for message in messages if message.get("user") != self._own_user]

    @cached_property
    def _own_user(self) -> str:
        user: str = self.call("auth.test", wait=False)["user_id"]
        return user

    def call(self, method: str, *, wait: bool = True, **arguments: object) -> SlackResponse:
        """Call `method`. With `wait`, sit out rate limits and try again after passing faults."""
        given = {name: value for name, value in arguments.items() if value is not None}
        failures = 0
        for _ in range(_ATTEMPTS if wait else 1):
            while (pause := self._not_before.get(method, 0) - time.monotonic()) > 0:
                if not wait:
                    raise Unavailable(f"Slack asks us to call {method} less often")
                time.sleep(pause)
            try:
                if "blocks" in given:
                    return self.client.api_call(method, json=given)
                return self.client.api_call(method, params=given)
            except SlackApiError as error:
                response = error.response
                fault = Unavailable(f"Slack answered {method} with HTTP {response.status_code}")
                if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
                    self._hold(method, _header(response, "retry-after"))
                    continue
                if response.status_code < HTTPStatus.INTERNAL_SERVER_ERROR:
                    raise Refused(method, response.get("error", "no reason given")) from None
            except (OSError, HTTPException, SlackClientError) as error:
                fault = Unavailable(f"Cannot reach Slack at {self._settings.api_url}: {error}")
            failures += 1
            if not wait or failures == _SERVER_FAILURES:
                break
            time.sleep(failures)
        raise fault

    def check(self) -> str:
        """Say which bot this is, or raise with the fix."""
        try:
            found = self.call("auth.test", wait=False)
        except Refused as error:
            if error.reason not in _BAD_TOKEN:
                raise
            raise BadInput(
                f"Slack refused SLACK_BOT_TOKEN ({error.reason}). Install the app, and copy the "
                "xoxb- token from OAuth & Permissions"
            ) from None
        granted = _header(found, "x-oauth-scopes").replace(" ", "").split(",")
        if granted != [""] and (missing := [scope for scope in SCOPES if scope not in granted]):
            raise BadInput(
                f"The Slack app lacks the scopes {', '.join(missing)}. Add them under "
                "OAuth & Permissions, and reinstall the app"
            )
        return f"@{found.get('user')} in {found.get('team')}"

    def socket_url(self) -> str:
        """An address for one Socket Mode connection, or raise with the fix."""
        try:
            token = self._settings.secret("app_token")
            url: str = self.call("apps.connections.open", token=token)["url"]
        except Refused as error:
            raise BadInput(
                f"Slack refused SLACK_APP_TOKEN ({error.reason}). Under Basic Information > "
                "App-Level Tokens, make an xapp- token with the scope connections:write"
            ) from None
        return url

    def _hold(self, method: str, retry_after: str) -> None:
        until = time.monotonic() + (int(retry_after) if retry_after.isdecimal() else 1)
        with self._lock:
            self._not_before[method] = max(until, self._not_before.get(method, 0))


def _header(response: SlackResponse, name: str) -> str:
    return next((str(value) for key, value in response.headers.items() if key.lower() == name), "")
