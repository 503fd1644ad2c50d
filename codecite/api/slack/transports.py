"""The two ways in which Slack reaches the bot: the Events API and Socket Mode."""

import re
from typing import Any

import anyio
from slack_bolt import Ack, App, BoltRequest
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.authorization.authorize import CallableAuthorize
from slack_sdk.signature import SignatureVerifier
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from codecite.api.slack import markup, message_text
from codecite.api.slack.bot import Bot
from codecite.api.slack.layout import VOTES
from codecite.api.slack.richtext import Json
from codecite.api.slack.settings import SlackSettings
from codecite.api.slack.webapi import quiet_logger
from codecite.api.store.slack_threads import SlackQuestion
from codecite.errors import Unavailable
from codecite.facade import Codecite

_FROM_PEOPLE = (None, "file_share", "thread_broadcast")


class EventsApp:
    """`POST /slack/events`, for events, slash commands and buttons alike."""

    def __init__(self, cc: Codecite, settings: SlackSettings) -> None:
        self._verifier = SignatureVerifier(settings.secret("signing_secret"))
        self._bot = Bot(cc, settings)
        self._bolt = _bolt_app(self._bot)
        # Slow answers over HTTP can fill the shared thread pool, and Slack waits three seconds.
        self._own_threads = anyio.CapacityLimiter(8)
        self._bot.start()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        body, headers = await request.body(), dict(request.headers)
        response = await anyio.to_thread.run_sync(
            self._respond, body, headers, limiter=self._own_threads
        )
        await response(scope, receive, send)

    def close(self) -> None:
        self._bot.close()

    def _respond(self, body: bytes, headers: dict[str, Any]) -> Response:
        if b"ssl_check=1" in body.split(b"&"):  # Slack's probe of the certificate
            return Response()
        # Bolt would parse the body first, and fail on a stranger's malformed one.
        if not self._verifier.is_valid_request(body, headers):
            return _error_response(401, "unauthorized", "Slack's signature is wrong, or too old")
        try:
            request = BoltRequest(body=body.decode(), headers=headers)
        except (ValueError, TypeError, AttributeError):
            return _error_response(400, "bad_input", "The body is not one of Slack's")
        answer = self._bolt.dispatch(request)
        return Response(answer.body, answer.status, answer.first_headers_without_set_cookie())


class SocketMode:
    """A connection that we open to Slack, so that no public address is needed."""

    def __init__(self, cc: Codecite, settings: SlackSettings) -> None:
        token = settings.secret("app_token")
        self._bot = Bot(cc, settings)
        self.identity = self._bot.api.check()
        url = self._bot.api.socket_url()
        self._handler = SocketModeHandler(_bolt_app(self._bot), token)
        self._handler.client.wss_uri = url
        self._handler.client.connect()
        if not self._handler.client.is_connected():
            self._handler.client.close()
            raise Unavailable(
                "Cannot open a WebSocket to Slack. Check the firewall and HTTPS_PROXY"
            )
        self._bot.start()

    def close(self) -> None:
        self._handler.client.close()
        self._bot.close()


def _bolt_app(bot: Bot) -> App:
    def authorize() -> AuthorizeResult:
        # Bolt's default would call Slack before the acknowledgement.
        return AuthorizeResult(enterprise_id=None, team_id=None, bot_token=bot.api.client.token)

    app = App(
        name="codecite",
        client=bot.api.client,
        logger=quiet_logger(),
        # Bolt refuses a bare function where SLACK_CLIENT_ID happens to be in the environment.
        authorize=CallableAuthorize(logger=quiet_logger(), func=authorize),  # type: ignore[arg-type]
        request_verification_enabled=False,  # EventsApp does it, and Socket Mode needs none
        ignoring_self_events_enabled=False,  # `on_event` ignores every bot
        attaching_conversation_kwargs_enabled=False,
        process_before_response=True,  # so that Slack resends what could not be stored
    )

    @app.event(re.compile(""))
    def on_event(body: Json) -> None:
        if question := _question_in(body):
            bot.receive(question)

    @app.command(re.compile(""))  # a workspace may give the command another name
    def on_command(ack: Ack, command: Json) -> None:
        question = SlackQuestion(
            f"{command['channel_id']}:{command['trigger_id']}",
            command["channel_id"],
            command["user_id"],
            markup.plain(command.get("text", "")),
            response_url=command["response_url"],
        )
        bot.receive(question)
        ack()

    @app.action(re.compile("|".join(VOTES)))
    def on_vote(ack: Ack, body: Json, action: Json) -> None:
        place = body["channel"]["id"], body.get("message", {}).get("thread_ts")
        bot.vote(action["value"], body["user"]["id"], VOTES[action["action_id"]], *place)
        ack()

    return app


def _question_in(body: Json) -> SlackQuestion | None:
    event = body["event"]
    direct = event["type"] == "message" and event.get("channel_type") == "im"
    if not (direct or event["type"] == "app_mention") or event.get("subtype") not in _FROM_PEOPLE:
        return None
    text = event.get("text", "")
    bot_user = next((a.get("user_id") for a in body.get("authorizations", [])), None)
    if event.get("bot_id") or event.get("user") in (None, "USLACKBOT", bot_user):
        return None
    if bot_user is None and (leading := re.match(r"\s*<@(\w+)", text)):
        bot_user = leading[1]
    # The key is the message's, not the event's: an edit or a second subscription is a new event.
    return SlackQuestion(
        f"{event['channel']}:{event['ts']}",
        event["channel"],
        event["user"],
        markup.plain(text, bot_user) + message_text.forwarded(event),
        ts=event["ts"],
        thread=event.get("thread_ts", event["ts"]),
        has_files=bool(event.get("files")),
        shared=bool(body.get("is_ext_shared_channel")),
    )


def _error_response(status: int, code: str, message: str) -> Response:
    return JSONResponse({"error": {"code": code, "message": message}}, status)
