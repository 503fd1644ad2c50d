"""Handles versions in a question: answers at the tag that it names, or compares two tags."""

import re
from typing import NamedTuple

from codecite import words
from codecite.errors import BadInput
from codecite.lookup.context import LookupContext
from codecite.markup import code
from codecite.store.snapshot import Snapshot

_NAMED = re.compile(
    r"(?<![\w./-])`?((?:[A-Za-z][A-Za-z_-]{0,40}-)?v?\d+(?:\.\d+){1,3}(?:-?[a-z]+\.?\d*)?)(?![\w/]|\.[\w.])`?"
)
_LEADS_UP = re.compile(r"(?:(\S+)\s+)?(\S+)\s*$")
_TAG_WORDS = frozenset(("version", "release", "tag", "版本"))
_PREPOSITIONS = frozenset(
    ("in", "at", "on", "of", "with", "for", "since", "between", "from", "to", "and", "vs", "using")
)
_ASKS = re.compile(  # for a comparison, unlike "I changed the timeout in 1.2.0"
    r"(?i)(?:^\W*|\b(?:what|whats|which|how|any\w*|show|list|summari[sz]e)\b[^.?!]*?\b)"
    r"(?:chang\w+|diff\w*|compare|new in|new since|release notes|broke|breaks?|breaking)\b"
    r"|改了(?:什么|哪些|啥)|改动|变化|变更|区别|差异|更新了|新功能"
)
_SINCE = re.compile(r"(?i)\bsince\b|以来|之后")
_NO_TOPIC = re.compile(
    r"(?i)\b(?:chang\w+|diff\w*|compare|new|note|broke|break\w*|upgrad\w+|version|release|tag"
    r"|since|show|list|tell|summari[sz]e|please|what|anything)s?\b"
)
_LONGEST = 400  # characters read; further on, versions are those in a pasted log


class _Mention(NamedTuple):
    text: str
    certain: bool
    """It can only be a version. A plain `1.5` may be any number."""


def follow_versions(text: str, lookup: LookupContext) -> str:
    """Returns `text` without the versions that were followed, since no code matches them."""
    asked = text[:_LONGEST]
    if not _NAMED.search(asked):
        return text
    followed = []
    for snapshot in list(lookup.analysis.snapshots):
        if mentions := _mentions(asked, snapshot.repo):
            with lookup.attempt(
                lookup.t("This is answered from the indexed code, not at the version named")
            ):
                followed += _follow(mentions, asked, snapshot, lookup)
    return _NAMED.sub(lambda found: "" if found[1] in followed else found[0], text)


def _mentions(text: str, repo: str) -> list[_Mention]:
    """The versions that may be the repository's own: not so those in "node v18.2.0"."""
    mentions = []
    for found in _NAMED.finditer(text):
        before = _LEADS_UP.search(text[: found.start()].lower())
        earlier, last = (before[1] or "", before[2]) if before else ("", "")
        if last in _TAG_WORDS:
            own = not earlier.isalpha() or earlier in words.STOPWORDS or earlier == repo.lower()
        else:
            own = last in (*_PREPOSITIONS, repo.lower()) or not (last.isascii() and last.isalpha())
        plain = re.fullmatch(r"\d+\.\d+", found[1])
        opens = last == "in" and not earlier
        certain = not plain or last in (*_TAG_WORDS, repo.lower()) or opens
        if own and not re.fullmatch(r"\d+(?:\.\d+){3}", found[1]):  # an IP address
            mentions.append(_Mention(found[1], certain))
    return mentions


def _follow(
    mentions: list[_Mention], text: str, snapshot: Snapshot, lookup: LookupContext
) -> list[str]:
    from codecite.graph.releases import Releases
    from codecite.lookup.release_notes import changes_between

    compares = bool(_ASKS.search(text))
    if not any(mention.certain for mention in mentions) and not (compares and snapshot.commit):
        return []
    releases = Releases(snapshot)
    names = [m.text for m in mentions if m.certain or (compares and releases.find(m.text))]
    names = list(dict.fromkeys(names))[:2]
    if names and compares:
        base, head = [None, *names][-2:]
        if not base and _SINCE.search(text):
            base, head = head, "HEAD"
        rest = words.IDENTIFIER.findall(_NO_TOPIC.sub("", _NAMED.sub("", text)))
        skipped = {*words.STOPWORDS, snapshot.repo.lower()}
        topic = " ".join(word for word in rest if word.isascii() and word.lower() not in skipped)
        lookup.add(snapshot, changes_between(snapshot, base, head or "HEAD", lookup.t, topic))
        return []  # the changelog's headings match them
    if len(names) > 1:
        raise BadInput(f"it names both {names[0]} and {names[1]}. Ask about one at a time")
    if names:
        tag = releases.resolve(names[0])
        if tag.commit != snapshot.commit or snapshot.edited:
            lookup.move(snapshot, lookup.open_snapshot(snapshot.repo, tag.name))
            lookup.warn(
                lookup.t("Answered at the tag {tag}, which the question names", tag=code(tag.name))
            )
    return names
