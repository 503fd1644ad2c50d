import threading

import httpx
import pytest

from codecite.api.slack import bot, events_app
from codecite.api.store.slack_threads import SlackQuestion, Threads
from codecite.errors import BadInput
from tests.api.shops import REMOTE, index_vault
from tests.llm_server import Reply
from tests.slack_server import BOT, Shown

ASK = "How is a price rounded to cents?"


def about_price(request):
    return f"It rounds to two places [{request.source('def round_price')}]."


@pytest.mark.parametrize("socket", [False, True], ids=["events", "socket"])
def test_mentions_direct_messages_and_commands_are_answered(start, slack, llm, shop, socket):
    llm.default = about_price
    start(socket)
    asked = [slack.mention(ASK), slack.direct(ASK)]
    slack.command(ASK, "C2")
    root = slack.wait(lambda: [m for m in slack.messages if m["channel"] == "C2"])[0]
    assert Shown([root]).text == f"@U1 asked: {ASK}"
    url = f"{REMOTE}/blob/{shop.git('rev-parse', 'HEAD')}/shop/price.py#L1-L3"
    for ts in (*asked, root["ts"]):
        shown = slack.answer(ts)
        assert len(shown.messages) == 1
        assert shown.text.startswith("It rounds to two places")
        assert [address for _, address in shown.links] == [url, url]
    slack.click(shown, "👍")
    assert "stored" in slack.wait(lambda: slack.whispers)[0]["text"]


def test_it_acknowledges_and_shows_work_before_the_answer(start, slack, llm, monkeypatch):
    monkeypatch.setattr(bot, "DRAFT_SECONDS", 0.2)
    gate = threading.Event()
    llm.queue(
        Reply("First, it rounds [1].\n\n" + "More follows [1].\n\n" * 20, gate=gate, pause=0.02)
    )
    start()
    ts = slack.mention(ASK)
    slack.wait(lambda: "⏳ Reading" in slack.replies(ts).text)
    gate.set()
    assert "⏳" not in slack.answer(ts).text
    drafts = [Shown([given]).text for method, given in slack.calls if method == "chat.update"]
    assert any("First, it rounds" in draft and "⏳ Writing" in draft for draft in drafts)


def test_a_repeated_event_is_answered_once_across_workers(start, slack, llm):
    event = {"type": "app_mention", **slack.say(f"<@{BOT}> {ASK}")}
    workers = []
    for retry in range(2):
        workers.append(start())
        slack.send_event(event, retry, event_id="Ev1")
        slack.send_event(event | {"edited": {"user": "U1"}})
        slack.command(ASK, "C2", trigger="same")
    slack.answer(event["ts"])
    slack.answer(slack.wait(lambda: [m for m in slack.messages if m["channel"] == "C2"])[0]["ts"])
    for worker in workers:
        worker.close()
    assert len(llm.requests) == 2
    assert len([m for m in slack.messages if m["user"] == BOT]) == 3


def test_a_retry_whose_first_delivery_was_lost_is_answered(start, slack):
    start(model=False)
    event = {"type": "app_mention", **slack.say(f"<@{BOT}> {ASK}")}
    slack.send_event(event, retry=2)
    assert slack.answer(event["ts"]).citations[0][1] == "shop/price.py"


def test_bots_edits_and_other_events_get_no_answer(start, slack):
    running = start(model=False)
    slack.mention(ASK, bot_id="B2")
    slack.direct(ASK, user=BOT)
    slack.direct(ASK, user="USLACKBOT")
    slack.direct(ASK, subtype="message_changed")
    slack.send_event({"type": "message", "channel_type": "channel", **slack.say(ASK)})
    slack.send_event({"type": "app_home_opened", "user": "U1"})
    running.close()
    assert slack.calls == []


def test_bad_signatures_and_stale_timestamps_are_refused(start, slack):
    start(model=False)
    body = '{"type": "url_verification", "challenge": "c"}'

    def post(body, headers):
        return httpx.post(slack.events_url, content=body, headers=headers)

    assert post(body, slack.signed(body)).json() == {"challenge": "c"}
    for headers in (slack.signed(body, secret="other"), slack.signed(body, age=301), {}):
        assert post(body, headers).status_code == 401
    assert post(body + " ", slack.signed(body)).status_code == 401
    assert post(b"{\xff", slack.signed("{")).status_code == 401
    assert post("{", slack.signed("{")).status_code == 400
    assert post("ssl_check=1&token=x", {}).status_code == 200


def test_the_thread_is_history_after_a_restart(start, slack, llm, cc, make_repo, shop):
    shop.git("tag", "v1")
    shop.commit({"shop/price.py": "def round_price(amount):\n    return int(amount)\n"})
    cc.index(shop, vectors=False)
    index_vault(cc, make_repo)
    llm.queue(about_price)
    with start():
        first = slack.mention(f"repo:shop ref:v1 {ASK}")
        slack.answer(first)
    start()
    shown = slack.answer(slack.mention("What does round_price return?", thread=first))
    prompt = llm.requests[-1].prompt
    assert ASK in prompt and "It rounds to two places" in prompt
    assert "round(amount, 2)" in prompt and "int(amount)" not in prompt
    assert "shop v1 at" in shown.text


def test_a_quick_follow_up_waits_for_the_answer_before_it(start, slack, llm):
    gate = threading.Event()
    llm.queue(Reply("Half goes to even [1].", gate=gate))
    start()
    first = slack.mention(ASK)
    slack.wait(lambda: slack.replies(first).messages)
    second = slack.mention("And round_price?", thread=first)
    slack.wait(lambda: slack.replies(second).messages)
    gate.set()
    slack.answer(second)
    assert "Half goes to even" in llm.requests[-1].prompt


def test_other_messages_of_the_thread_count_where_they_may_be_read(start, slack, llm):
    start()
    thread = slack.say("The invoice is off")["ts"]
    for number in range(16):
        slack.say(f"Remark &lt;{number}&gt;", thread=thread)
    assert (
        "only the messages that mention me" in slack.answer(slack.mention(ASK, thread=thread)).text
    )
    slack.scopes.add("channels:history")
    assert "mention me" not in slack.answer(slack.mention(ASK, thread=thread)).text
    assert "Remark <15>" in llm.requests[-1].prompt
    assert "Reading the code" not in llm.requests[-1].prompt


def test_an_answer_cut_off_by_a_stop_is_finished_by_the_next_start(start, slack, llm, monkeypatch):
    monkeypatch.setattr(bot, "GRACE_SECONDS", 1)
    llm.queue(Reply("Never sent", gate=threading.Event()), about_price)
    with start():
        ts = slack.mention(ASK)
        assert llm.started.wait(60)
    slack.wait(lambda: "Restarting" in slack.replies(ts).text)
    monkeypatch.setattr(bot, "LEASE_SECONDS", 3)
    start()
    shown = slack.answer(ts)
    assert len(shown.messages) == 1
    assert shown.text.startswith("It rounds")


def test_a_question_that_outlived_two_processes_is_given_up(start, slack, home):
    ts = slack.say(ASK)["ts"]
    threads = Threads(home)
    threads.claim(SlackQuestion("key", "C1", "U1", ASK, ts, ts), -1)
    threads.adopt(-1)
    start()
    assert "interrupted twice" in slack.answer(ts).text


def test_a_channel_gets_only_its_repositories(start, slack, cc, make_repo):
    vault = index_vault(cc, make_repo)
    start(model=False, allowed=["shop"], channels={"C2": {"repos": ["vault"]}})
    assert "CONFIDENTIAL" in slack.answer(slack.mention("How is a salary rounded?", "C2")).text
    link = (
        f"<https://github.com/example/vault/blob/{vault.git('rev-parse', 'HEAD')}/vault.py#L1-L3>"
    )
    for where in ("", "repo:vault", f"repo:{vault}", link, "vault:vault.py:1-3"):
        assert "CONFIDENTIAL" not in slack.answer(slack.direct(f"{where} salary rounded?")).text


def test_a_pasted_traceback_and_permalink_reach_their_lines(start, slack, shop):
    start(model=False)
    traceback = (
        "why? ```Traceback (most recent call last):\n"
        "  File “/srv/shop/<http://cart.py|cart.py>”, line 6, in cart_total\nTypeError: no```"
    )
    link = f"what is <{REMOTE}/blob/{shop.git('rev-parse', 'HEAD')}/shop/cart.py#L6|this>?"
    for question in (traceback, link):
        assert slack.answer(slack.mention(question)).citations[0][1] == "shop/cart.py"


def test_a_long_answer_honours_retry_after(start, slack, llm):
    code = "\n".join(f"amount = round(amount, 2)  # {n}" for n in range(250))
    llm.queue(Reply("It rounds <!channel> [1].\n\n" + f"```\n{code}\n```\n\n" * 3, piece=4000))
    slack.faults.update({"chat.postMessage": [429, None, 503], "chat.update": [429, 429]})
    start()
    shown = slack.answer(slack.mention(ASK))
    assert len(shown.messages) >= 3
    assert (shown.code, shown.pings) == ([code] * 3, [])
    assert slack.too_soon == []


def test_a_burst_in_one_channel_is_answered_at_slacks_pace(start, slack):
    start(model=False)
    asked = [slack.mention(ASK) for _ in range(9)]
    assert all(slack.answer(ts).citations for ts in asked)
    assert slack.too_soon == []


def test_a_failure_is_a_message_in_the_thread(start, slack, monkeypatch):
    start(model=False)
    assert "'nope'" in slack.answer(slack.mention(f"ref:nope {ASK}")).text
    slack.faults["chat.update"].append("message_not_found")
    assert slack.answer(slack.mention(ASK)).citations
    monkeypatch.setattr("codecite.Codecite.stream", lambda *_, **__: 1 / 0)
    shown = slack.answer(slack.mention(ASK))
    assert "Its log has the cause" in shown.text and not shown.of("button")


def test_help_and_a_channel_that_the_bot_is_not_in(start, slack):
    start(model=False)
    slack.foreign.add("C9")
    slack.command(ASK, "C9")
    assert "Invite me" in Shown(slack.wait(lambda: slack.whispers)).text
    slack.command("")
    slack.wait(lambda: "chooses among: shop" in Shown(slack.whispers).text)
    ts = slack.mention("")
    slack.wait(lambda: "chooses among: shop" in slack.replies(ts).text)


def test_socket_mode_reconnects(start, slack):
    start(socket=True, model=False)
    slack.wait(lambda: slack.connections)
    slack.refresh_socket()
    assert slack.answer(slack.mention(ASK)).citations


def test_the_events_api_needs_both_secrets(cc, slack, monkeypatch):
    monkeypatch.delenv("SLACK_BOT_TOKEN")
    with pytest.raises(BadInput, match="SLACK_BOT_TOKEN is not set"):
        events_app(cc)
    monkeypatch.delenv("SLACK_SIGNING_SECRET")
    assert events_app(cc) is None


def test_another_apps_oauth_variables_do_no_harm(start, slack, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "other")
    start(model=False)
    assert slack.answer(slack.mention(ASK)).citations


_FRAME = 'Traceback (most recent call last):\n  File "/srv/shop/cart.py", line 6, in cart_total\nTypeError: no'
_SECTION = {"type": "section", "text": {"type": "mrkdwn", "text": f"```{_FRAME}```"}}
_CODE = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": _FRAME}]}
ALERTS = [
    {"attachments": [{"fallback": "Error", "title": "TypeError", "text": _FRAME}]},
    {"attachments": [{"fields": [{"title": "Stack", "value": _FRAME}]}]},
    {"attachments": [{"blocks": [_SECTION]}]},
    {"blocks": [{"type": "header", "text": {"type": "plain_text", "text": "Error"}}, _SECTION]},
    {"blocks": [{"type": "rich_text", "elements": [_CODE]}]},
]


def test_an_alert_is_read_from_its_attachments_and_blocks(start, slack):
    slack.scopes.add("channels:history")
    start(model=False)
    asked = []
    for number, alert in enumerate(ALERTS):
        channel = f"C{number}"
        thread = slack.say("New alert", channel, user=None, bot_id="B9", **alert)["ts"]
        asked.append(slack.mention("why does this happen?", channel, thread))
    forwarded = [{"is_share": True, "from_url": "https://example.slack.com/1", "text": _FRAME}]
    asked.append(slack.mention("why does this happen?", "C9", attachments=forwarded))
    for ts in asked:
        assert slack.answer(ts).citations[0][1] == "shop/cart.py"


def test_a_passing_error_inside_a_200_is_tried_again(start, slack):
    slack.faults.update({"chat.postMessage": ["internal_error"], "chat.update": ["fatal_error"]})
    start(model=False)
    shown = slack.answer(slack.mention(ASK))
    assert shown.citations and len(shown.messages) == 1
