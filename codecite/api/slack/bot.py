"""Answers each Slack question once, in its thread. A failure is posted there too."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from slack_sdk import WebhookClient

from codecite.api.removal import forget_removed
from codecite.api.slack import layout, markup, message_text
from codecite.api.slack.choice import ChannelRepos, channel_repos, choose
from codecite.api.slack.richtext import Json
from codecite.api.slack.settings import SlackSettings
from codecite.api.slack.webapi import Refused, WebApi, quiet_logger
from codecite.api.store.slack_threads import Outcome, SlackQuestion, Threads
from codecite.errors import BadInput, Cancelled, CodeciteError, Unavailable
from codecite.facade import Codecite
from codecite.records import Answer, Citation, Event, Sources, Step, Text, Turn

log = logging.getLogger("codecite.slack")

LEASE_SECONDS = 30.0
"""A process renews its claim on a question. Another takes over once it is this old."""
GRACE_SECONDS = 5.0
"""How long a stop waits for running answers."""
DRAFT_SECONDS = 2.0
"""Between drafts, of all answers together. Slack allows 50 updates a minute."""
MOST_WAITING = 100
_MOST_ATTEMPTS = 2  # a question that brings its process down must not do so for ever
_HISTORY_TURNS = 20
_POLL_SECONDS = 0.2
_ADDRESS = ("repo", "path", "start_line", "end_line", "symbol")
_NOT_A_MEMBER = ("not_in_channel", "channel_not_found")
_HELP = """Ask me about the code, and I answer with the lines that show it. Paste a permalink or \
a traceback if you have one, and mention me in the thread to follow up.

- `repo:NAME` chooses among: `{repos}`
- `ref:REF` chooses a branch, tag or commit."""


class Bot:
    def __init__(self, cc: Codecite, settings: SlackSettings) -> None:
        self._cc = cc
        self._settings = settings
        self.api = WebApi(settings)
        self._threads = Threads(cc.settings.home)
        self._slots = threading.Semaphore(settings.concurrency)
        self._running: dict[str, threading.Thread] = {}
        self._starting = threading.Lock()
        self._closing = threading.Event()
        self._cancels: dict[str, threading.Event] = {}
        self._next_draft = 0.0
        self._lease_thread = threading.Thread(target=self._renew_leases, daemon=True)

    def start(self) -> None:
        """Start renewing leases, and taking over the questions that an earlier process left."""
        self._lease_thread.start()

    def receive(self, question: SlackQuestion) -> None:
        """Store a question and start on it. Slack waits only 3 seconds, so no network here."""
        if self._threads.claim(question, LEASE_SECONDS):
            self._begin(question)

    def vote(self, key: str, user: str, vote: int, channel: str, thread: str | None) -> None:
        counted = self._threads.vote(key, user, vote)
        text = "Thanks, your vote is stored." if counted else "That answer is no longer stored."

        def confirm() -> None:
            with suppress(Unavailable):
                place: Json = {"channel": channel, "thread_ts": thread, "user": user}
                self.api.call("chat.postEphemeral", text=text, **place)

        threading.Thread(target=confirm, daemon=True).start()

    def close(self) -> None:
        """Give running answers a moment, and leave the others for the next process."""
        self._closing.set()
        self._join(GRACE_SECONDS)
        for cancel in list(self._cancels.values()):
            cancel.set()
        self._join(GRACE_SECONDS)

    def _join(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with self._starting:
            running = list(self._running.values())
        for thread in running:
            thread.join(max(0, deadline - time.monotonic()))

    def _renew_leases(self) -> None:
        next_prune = 0.0
        while not self._closing.is_set():
            try:
                if time.monotonic() >= next_prune:
                    self._threads.prune(self._settings.keep_days)
                    next_prune = time.monotonic() + 3600
                self._threads.renew(list(self._running), LEASE_SECONDS)
                for question in self._threads.adopt(LEASE_SECONDS):
                    self._begin(question)
            except Unavailable as error:
                log.error("Cannot renew the leases on Slack's questions: %s", error)
            self._closing.wait(LEASE_SECONDS / 6)

    def _begin(self, question: SlackQuestion) -> None:
        cancel = self._cancels[question.key] = threading.Event()
        thread = threading.Thread(target=self._handle, args=(question, cancel), daemon=True)
        with self._starting:  # `close` cannot join a thread that has not started
            self._running[question.key] = thread
            thread.start()

    def _handle(self, q: SlackQuestion, cancel: threading.Event) -> None:
        try:
            self._reply(q, cancel)
            self._threads.finish(q.key)
        except Cancelled:
            self._draft(q, layout.working("Restarting. I will answer when I am back."))
            self._threads.release(q.key)
        except Unavailable as error:
            # Where Slack could not be reached, the lease runs out and the question comes back.
            log.error("Cannot reply to %s: %s", q.key, error)
            if isinstance(error, Refused):
                self._threads.finish(q.key)
        finally:
            del self._cancels[q.key], self._running[q.key]

    def _reply(self, q: SlackQuestion, cancel: threading.Event) -> None:
        if q.thread is None and not self._start_thread(q):
            return
        if q.reply is None:
            q.reply = self.api.post(q.channel, q.thread, layout.working("Reading the code…"))
            self._threads.place(q)
        try:
            self._show(q, self._answer(q, cancel))
            log.info("Answered %s", q.key)
        except Cancelled:
            raise
        except CodeciteError as error:
            log.warning("Could not answer %s: %s", q.key, error)
            self._show(q, [layout.failure(str(error))])
        except Exception:
            log.exception("Could not answer %s", q.key)
            self._show(q, [layout.failure(f"codecite failed. Its log has the cause: {q.key}")])

    def _start_thread(self, q: SlackQuestion) -> bool:
        """Post a slash command's question, or tell its asker why not."""
        if _wants_help(q):
            self._reply_privately(q, self._help(self._channel_repos(q)))
            return False
        try:
            q.ts = q.thread = self.api.post(q.channel, None, layout.asked(q.user, q.text))
        except Refused as error:
            invite = "I am not in this conversation. Invite me, or send me a direct message."
            self._reply_privately(
                q, layout.failure(invite if error.reason in _NOT_A_MEMBER else str(error))
            )
            return False
        self._threads.place(q)
        return True

    def _reply_privately(self, q: SlackQuestion, message: Json) -> None:
        hook = WebhookClient(q.response_url or "", logger=quiet_logger())
        try:
            status = hook.send(text=message["text"], blocks=message["blocks"]).status_code
        except OSError as error:
            raise Unavailable(f"Cannot reach Slack: {error}") from None
        if status != 200:
            raise Refused("the reply to a command", f"HTTP {status}")

    def _show(self, q: SlackQuestion, messages: list[Json]) -> None:
        """Put the first message in place of the working one, and post the others."""
        if q.reply:
            with suppress(Refused):  # such as when someone deleted it
                self.api.call("chat.update", channel=q.channel, ts=q.reply, **messages[0])
                messages = messages[1:]
                q.reply = None  # a failure from here on must not replace what is shown
        for message in messages:
            self.api.post(q.channel, q.thread, message)

    def _draft(self, q: SlackQuestion, message: Json) -> None:
        with suppress(Unavailable):
            self.api.call("chat.update", wait=False, channel=q.channel, ts=q.reply, **message)

    def _channel_repos(self, q: SlackQuestion) -> ChannelRepos:
        return channel_repos(self._settings, q, self._cc.repos())

    def _help(self, offered: ChannelRepos) -> Json:
        return layout.notice(_HELP.format(repos=offered.listing()))

    def _answer(self, q: SlackQuestion, cancel: threading.Event) -> list[Json]:
        offered = self._channel_repos(q)
        if _wants_help(q):
            return [self._help(offered)]
        if q.attempts > _MOST_ATTEMPTS:
            raise Unavailable("I was interrupted twice while on this question. Please ask again.")
        request = markup.parse(q.text)
        with self._turn(q):
            forget_removed(self._cc)
            earlier = self._threads.earlier(q)
            previous = next((outcome for outcome in reversed(earlier.values()) if outcome), None)
            repos, ref = choose(offered, request, previous)
            history, notes = self._history(q, earlier)
            commits = {repo: self._cc.snapshot(repo, ref).commit for repo in repos}
            events = self._cc.stream(
                request.question, repos=repos, ref=ref, history=history, cancel=cancel
            )
            answer = self._stream_drafts(q, events, cancel)
        # A permalink or a refresh may have led elsewhere; what was cited is what was read.
        commits |= {c.repo: c.commit for c in reversed(answer.citations)}
        cited = [{name: getattr(c, name) for name in _ADDRESS} for c in answer.citations]
        outcome = Outcome(
            request.question,
            repos,
            ref,
            commits,
            bool(history),
            answer.answer,
            answer.status,
            cited,
        )
        self._threads.record(q.key, outcome)
        if q.has_files:
            notes.append("I do not read attached files. Paste their text instead.")
        scope = ", ".join(
            " ".join(filter(None, (repo, ref, commit and f"at {commit[:7]}")))
            for repo, commit in commits.items()
        )
        return layout.answered(answer, scope, notes, q.key)

    @contextmanager
    def _turn(self, q: SlackQuestion) -> Iterator[None]:
        """Wait for the thread's earlier questions, whose answers are history, and for a slot."""
        if len(self._running) > MOST_WAITING:
            raise BadInput(f"{MOST_WAITING} questions are waiting. Please ask again in a while.")
        while not self._closing.is_set():
            if not self._threads.is_next(q):
                self._closing.wait(_POLL_SECONDS)
            elif self._slots.acquire(timeout=_POLL_SECONDS):
                try:
                    yield
                finally:
                    self._slots.release()
                return
        raise Cancelled("The bot is stopping")

    def _history(
        self, q: SlackQuestion, earlier: dict[str, Outcome | None]
    ) -> tuple[list[Turn], list[str]]:
        """The stored turns, with what people said in between where the app may read that."""
        turns = {
            ts: [Turn("user", outcome.question), Turn("assistant", outcome.answer)]
            for ts, outcome in earlier.items()
            if outcome
        }
        notes = []
        if q.thread and q.ts and q.thread != q.ts:
            try:
                for message in self.api.replies(q.channel, q.thread):
                    ts, said = message["ts"], message_text.everything(message)
                    # Other bots count, as alerts hold tracebacks.
                    if said and ts < q.ts and ts not in turns:
                        turns[ts] = [Turn("user", said)]
            except Unavailable as error:
                if q.thread not in earlier:
                    unscoped = isinstance(error, Refused) and error.reason == "missing_scope"
                    why = "I see only the messages that mention me" if unscoped else error
                    notes.append(f"I did not read the rest of this thread: {why}.")
        history = [turn for ts in sorted(turns) for turn in turns[ts]]
        # The first message stays, since it is often the alert that the thread is about.
        return history[:1] + history[1:][1 - _HISTORY_TURNS :], notes

    def _stream_drafts(
        self, q: SlackQuestion, events: Iterator[Event], cancel: threading.Event
    ) -> Answer:
        """Show drafts as the events come, and return the answer."""
        status, draft = "Reading the code…", ""
        citations: list[Citation] = []
        started = time.monotonic()
        for event in events:
            if cancel.is_set():
                break
            match event:
                case Answer():
                    return event
                case Sources():
                    status = f"Reading {len(event.sources)} sources…"
                case Step():
                    status = event.message
                case Text():
                    status, draft = "Writing…", draft + event.text
                    citations += event.citations
            if (now := time.monotonic()) >= max(started + DRAFT_SECONDS, self._next_draft):
                self._next_draft = now + DRAFT_SECONDS
                self._draft(q, layout.working(status, draft, citations))
        raise Cancelled("The bot is stopping")


def _wants_help(q: SlackQuestion) -> bool:
    return markup.parse(q.text).question.lower() in ("", "help")
