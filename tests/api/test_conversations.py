"""Who may see, change and continue a conversation, through the routes that the page calls."""

from dataclasses import replace

from codecite.api.feedback import suite
from codecite.api.store.archive import Archive, open_database
from codecite.api.store.conversations import Exchange, Person
from tests.api.browser import QUESTION
from tests.api.server import Client, events_of, in_thread
from tests.api.shops import index_shop, index_vault

SECRET = "How is the CONFIDENTIAL salary rounded?"


def ask(client, question, repos, conversation=None, **more):
    """The conversation's id, and the finished exchange."""
    body = {"question": question, "repos": repos, "conversation": conversation, **more}
    events = list(events_of(client.post("/ui/ask", json=body).iter_lines()))
    assert (events[0][0], events[-1][0]) == ("saved", "answer")
    return events[0][1]["conversation"], events[-1][1]


def titles(client, q=""):
    found = client.get("/ui/conversations", params={"q": q}).json()["conversations"]
    return [one["title"] for one in found]


def test_a_reader_sees_nothing_of_exchanges_about_other_repositories(team):
    team.llm.queue("It has a CONFIDENTIAL step [1].")
    shared, _ = ask(team.ops, SECRET, ["vault"])
    team.llm.requests.clear()
    ask(team.ops, QUESTION, ["shop"], shared)
    assert "CONFIDENTIAL" not in "".join(request.prompt for request in team.llm.requests)
    team.ops.call(f"/ui/conversations/{shared}/title", title="The CONFIDENTIAL one")

    seen = team.clerk.get(f"/ui/conversations/{shared}")
    assert (seen.json()["title"], seen.json()["hidden"]) == (QUESTION, 1)
    copy, _ = ask(team.clerk, "Why does round_price do that?", ["shop"], shared)
    for text in (seen.text, team.ops.get(f"/ui/conversations/{copy}").text):
        assert "CONFIDENTIAL" not in text and "vault" not in text
    assert len(team.ops.get(f"/ui/conversations/{shared}").json()["exchanges"]) == 2


def test_a_saved_answers_earlier_questions_reach_only_a_token_that_sees_as_much(team):
    def earlier(client, saved):
        by_route = (client.get(f"/{route}/{saved}") for route in ("v1/answers", "ui/conversations"))
        [found] = {tuple(response.json()["earlier"]) for response in by_route}
        return found

    body = {"question": QUESTION, "repos": ["shop"], "save": True, "llm": "none"}
    body["history"] = [{"role": "user", "content": SECRET}]
    by_ops, by_clerk = (client.call("/v1/ask", **body)["id"] for client in (team.ops, team.clerk))
    assert (earlier(team.ops, by_ops), earlier(team.clerk, by_ops)) == ((SECRET,), ())
    assert earlier(team.manager, by_clerk) == (SECRET,)
    with team.ops.service.db.transaction() as db:  # As the first release wrote it.
        sql = "INSERT INTO answers (id, repos, saved) SELECT 'old', repos, saved FROM answers WHERE id = ?"
        db.execute(sql, (by_clerk,))
    assert (earlier(team.ops, "old"), earlier(team.clerk, "old")) == ((SECRET,), ())
    continued, _ = ask(team.clerk, "And why?", ["shop"], "old")
    assert len(team.clerk.get(f"/ui/conversations/{continued}").json()["exchanges"]) == 2


def test_only_the_owner_lists_renames_and_deletes(team):
    mine, _ = ask(team.manager, "Is a price rounded à la Straße?", ["shop"])
    path = f"/ui/conversations/{mine}"
    assert titles(team.manager, "STRASSE whole cents") == ["Is a price rounded à la Straße?"]
    assert titles(team.clerk, "strasse") == titles(team.manager, "strasse %") == []
    team.clerk.refused(f"{path}/title", 404, title="Mine now")
    team.manager.refused(f"{path}/title", 422, title="  ")
    assert [one.delete(path).status_code for one in (team.ops, team.manager)] == [404, 200]
    assert team.manager.get(path).status_code == 404


def test_votes_join_the_feedback_suite(team):
    def rows():
        return [row for row in suite(team.home) if row["id"] == exchange["id"]]

    shared, exchange = ask(team.clerk, QUESTION, ["shop"])
    path = f"/ui/conversations/{shared}/votes"
    for client, vote in ((team.clerk, -1), (team.clerk, 1), (team.ops, 1)):
        client.call(path, exchange=exchange["id"], vote=vote)
    [row] = rows()
    assert (row["question"], row["files"]) == (QUESTION, ["shop/price.py"])
    assert row["votes"] == {"up": 2, "down": 0}
    ask(team.clerk, QUESTION, ["shop"], shared, retry=exchange["id"])
    assert rows() == []  # They were votes on the answer that has now been replaced.


def test_a_stopped_answer_that_ends_late_does_not_replace_its_retry(home):
    store, me = Archive(open_database(home), 90).conversations, Person("me", lambda _: True)
    conversation, asked = store.start(me), Exchange("Why?", ["shop"], None)
    for result in ({}, {}, {"answer": "Because.", "status": "answered"}, {"answer": "Be"}):
        store.save(conversation, replace(asked, result=result))
    assert [one.result["answer"] for one in store.get(conversation, me).exchanges] == ["Because."]


def test_browsers_that_share_a_token_keep_apart_and_removal_and_age_forget(home, cc, make_repo):
    index_shop(cc, make_repo), index_vault(cc, make_repo)
    with in_thread(home, token="t", api_token="t") as one, Client(one.url, "t") as other:
        one.headers["X-Codecite-Browser"] = "one"
        only_vault, _ = ask(one, SECRET, ["vault"])
        ask(one, QUESTION, ["shop"], ask(one, SECRET, ["vault"])[0])
        assert (titles(one), titles(other)) == ([SECRET, SECRET], [])
        Archive(open_database(home), 90).forget("vault")
        assert titles(one) == [QUESTION]
        assert one.get(f"/ui/conversations/{only_vault}").status_code == 404
        with one.service.db.transaction() as db:
            db.execute("UPDATE conversations SET updated_at = date('now', '-91 days')")
        assert titles(one) == []


def test_the_pages_routes_keep_to_the_tokens_repositories(team):
    place = {"repo": "vault", "path": "vault.py"}
    for path, body in {
        "ask": {"question": "x", "repos": ["vault"]},
        "files": {"repo": "vault"},
        "suggestions": {"repo": "vault"},
        "file": place,
        "definition": place | {"line": 1, "name": "amount"},
    }.items():
        team.clerk.refused(f"/ui/{path}", 404, **body)
    assert team.clerk.get("/ui/repos/vault/refs").status_code == 404
    assert team.manager.get("/ui/server").json().keys() == {"model"}
    assert team.stranger.post("/ui/markdown", json={"texts": []}).status_code == 401
