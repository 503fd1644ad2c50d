"""Which repositories a channel may ask about, and which of them a question means."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from codecite.api.slack.markup import SlackRequest
from codecite.api.slack.settings import Channel, SlackSettings
from codecite.api.store.slack_threads import Outcome, SlackQuestion
from codecite.errors import BadInput, NotFound
from codecite.records import RepoInfo

_LISTED = 30


class ChannelRepos(NamedTuple):
    """What one channel may ask about."""

    repos: list[RepoInfo]
    defaults: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [repo.name for repo in self.repos]

    def listing(self) -> str:
        more = f" and {len(self.repos) - _LISTED} more" if len(self.repos) > _LISTED else ""
        return (", ".join(self.names[:_LISTED]) or "none") + more


def channel_repos(
    settings: SlackSettings, question: SlackQuestion, indexed: Sequence[RepoInfo]
) -> ChannelRepos:
    if question.shared and question.channel not in settings.channels:
        raise BadInput(
            "This channel is shared with another organisation. To answer here, I need a table "
            f"[slack.channels.{question.channel}] in my settings."
        )
    own = settings.channels.get(question.channel, Channel())
    allowed = settings.allowed if own.allowed is None else own.allowed
    defaults = own.repos
    if defaults is None:  # inherited defaults must not widen the channel's own list
        defaults = tuple(r for r in settings.repos if own.allowed is None or r in own.allowed)
    return ChannelRepos(
        [r for r in indexed if allowed is None or r.name in (*allowed, *defaults)], defaults
    )


def choose(
    offered: ChannelRepos, request: SlackRequest, previous: Outcome | None
) -> tuple[list[str], str | None]:
    """The repositories and the ref. A follow-up keeps those of the answer before it."""
    if not offered.repos:
        raise BadInput(
            "This channel has no repository to ask about. Whoever runs codecite can add one with "
            "`codecite index`, and allow it in the [slack] settings."
        )
    names, text = offered.names, request.question
    linked = [r.name for r in offered.repos if r.remote and f"{r.remote}/".lower() in text.lower()]
    kept = [name for name in previous.repos if name in names] if previous else []
    if set(linked) <= set(kept or offered.defaults):
        linked = []  # a link into a repository in use does not drop the others
    mentioned = [n for n in names if re.search(rf"(?<![\w-]){re.escape(n)}(?![\w-])", text, re.I)]
    only = names if len(names) == 1 else []
    repos = list(request.repos or linked or kept or offered.defaults or only or mentioned)
    if not repos:
        raise BadInput(f"Which repository? Add repo:NAME, with one of: {offered.listing()}.")
    for name in repos:
        # One message for both causes, so that it does not tell what other channels have.
        if name not in names:
            raise NotFound(f"This channel has no repository {name!r}. It has: {offered.listing()}.")
    inherited = previous.ref if previous and previous.repos == repos else None
    return repos, request.ref or inherited
