"""Calls to Slack's Web API, within its rate limits.

The SDK's own retry handler makes only the refused call wait. Here a `Retry-After` holds back
every thread's calls under that limit, and a call that can be left out is left out.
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

_PAUSES = (1, 1, 2, 4)  # seconds before each further try
_REPLIES_PAGES = 5
# Slack's own faults, which it reports with HTTP 200.
_PASSING = (
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
    "ratelimited",
)
_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")


class Refused(Unavailable):
    """Slack answered a call with an error that a retry will not fix."""

    def __init__(self, method: str, reason: str) -> None:
        super().__init__(f"Slack refused {method}: {reason}")
        self.reason = reason


class _Backoff:
    """Holds back the calls under one of Slack's limits: a method's, or a channel's for posts."""

    def __init__(self) -> None:
        self.turn = threading.Lock()
        self.not_before = 0.0

    def hold(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.monotonic() + seconds)

    def wait(self) -> None:
        while (left := self.not_before - time.monotonic()) > 0:
            time.sleep(left)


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
        self._backoffs: dict[tuple[str, object], _Backoff] = {}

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
        channel = given["channel"] if method == "chat.postMessage" else None
        backoff = self._backoffs.setdefault((method, channel), _Backoff())
        if not wait:
            if time.monotonic() < backoff.not_before:
                raise Unavailable(f"Slack asks us to call {method} less often")
            return self._send(method, given, backoff)
        # One at a time, or all who waited would call at once and most be refused again.
        with backoff.turn:
            for pause in _PAUSES:
                try:
                    backoff.wait()
                    return self._send(method, given, backoff)
                except Refused:
                    raise
                except Unavailable:
                    backoff.hold(pause)
            backoff.wait()
            return self._send(method, given, backoff)

    def _send(self, method: str, arguments: Json, backoff: _Backoff) -> SlackResponse:
        try:
            if "blocks" in arguments:
                return self.client.api_call(method, json=arguments)
            return self.client.api_call(method, params=arguments)
        except SlackApiError as error:
            status = error.response.status_code
            if status == HTTPStatus.TOO_MANY_REQUESTS:
                seconds = _header(error.response, "retry-after")
                backoff.hold(int(seconds) if seconds.isdecimal() else 1)
            elif status == HTTPStatus.OK and (reason := error.response.get("error")) in _PASSING:
                raise Unavailable(f"Slack answered {method} with {reason}") from None
            elif status < HTTPStatus.INTERNAL_SERVER_ERROR:
                raise Refused(method, error.response.get("error", "no reason given")) from None
            raise Unavailable(f"Slack answered {method} with HTTP {status}") from None
        except (OSError, HTTPException, SlackClientError) as error:
            raise Unavailable(
                f"Cannot reach Slack at {self._settings.api_url}: {error}. Check the network and "
                "HTTPS_PROXY"
            ) from None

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


def _header(response: SlackResponse, name: str) -> str:
    return next((str(value) for key, value in response.headers.items() if key.lower() == name), "")
