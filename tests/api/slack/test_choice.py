import pytest

from codecite.api.slack.choice import channel_repos, choose
from codecite.api.slack.markup import parse
from codecite.api.slack.settings import SlackSettings
from codecite.api.store.slack_threads import SlackQuestion
from codecite.errors import BadInput
from codecite.records import RepoInfo

INDEXED = [
    RepoInfo(name, "", f"https://git.test/o/{name}", None, ()) for name in ("api", "web", "hr")
]


def chosen(text, shared=False, **settings):
    question = SlackQuestion("key", "C1", "U1", text, shared=shared)
    return choose(
        channel_repos(SlackSettings.load(**settings), question, INDEXED), parse(text), None
    )[0]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("why", {"repos": ["api", "web"]}, ["api", "web"]),
        ("why", {"allowed": ["web"]}, ["web"]),
        ("why", {"repos": ["api"], "channels": {"C1": {"repos": ["web"]}}}, ["web"]),
        ("why", {"repos": ["api"], "channels": {"C1": {"allowed": ["web"]}}}, ["web"]),
        ("why", {"allowed": [], "channels": {"C1": {"repos": ["hr"]}}}, ["hr"]),
        ("why repo:web", {"repos": ["api"]}, ["web"]),
        ("why https://git.test/o/web/blob/main/a.py", {"repos": ["api"]}, ["web"]),
        ("how does Web start?", {}, ["web"]),
    ],
)
def test_repositories_are_chosen(text, settings, expected):
    assert chosen(text, **settings) == expected


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("why", {}, "Which repository.*api, web, hr"),
        ("repo:hr why", {"allowed": ["api"]}, "no repository 'hr'. It has: api.$"),
        ("repo:no why", {"allowed": ["api"]}, "no repository 'no'. It has: api.$"),
        ("repo:hr why", {"repos": ["hr"], "channels": {"C1": {"allowed": ["api"]}}}, "'hr'"),
        ("why", {"allowed": []}, "no repository to ask about"),
        ("why", {"channels": {"general": {}}}, "not a channel ID"),
        ("why", {"channels": {"C1": {"alowed": []}}}, "alowed"),
    ],
)
def test_refusals_name_their_cause(text, settings, message):
    with pytest.raises(BadInput, match=message):
        chosen(text, **settings)


def test_a_channel_shared_with_outsiders_must_be_listed():
    with pytest.raises(BadInput, match=r"slack\.channels\.C1"):
        chosen("repo:api why", shared=True)
    assert chosen("repo:api why", shared=True, channels={"C1": {}}) == ["api"]


def test_settings_come_from_the_file_and_variables_win(home, monkeypatch):
    home.mkdir()
    toml = '[slack]\nbot_token = "file"\napp_token = "file"\n[slack.channels.C1]\nrepos = ["api"]'
    (home / "config.toml").write_text(toml)
    monkeypatch.setenv("SLACK_BOT_TOKEN", "variable\n")
    settings = SlackSettings.load()
    assert (settings.secret("bot_token"), settings.secret("app_token")) == ("variable", "file")
    assert settings.channels["C1"].repos == ("api",)
