"""Follow what a question points at or asks to have computed, before anything is ranked.

Every question passes through here, so each step first makes a cheap test of the text, and imports
the graph only when that test is met.
"""

import re

from codecite import words
from codecite.retrieval.leads import languages
from codecite.retrieval.leads.frames import split_frames
from codecite.retrieval.leads.intents import THIS, find_requests
from codecite.retrieval.leads.links import Link, find_line_references, find_links
from codecite.retrieval.leads.names import mend_names
from codecite.retrieval.leads.places import place_of_link, places_of
from codecite.retrieval.leads.records import Leads, OpenSnapshot
from codecite.retrieval.leads.trail import WINDOW, Place, Trail
from codecite.retrieval.query import Query
from codecite.settings import DEFAULT_EMBEDDER
from codecite.store.snapshot import Snapshot

_MOST_LINKS = 4  # each may have a commit indexed
_MOST_PLACES = 12
_MOST_SURROUNDED = 3
_PATCH = re.compile(r"(?m)^(?:diff --git a/|--- \S.*\n\+\+\+ \S)")
_REVISION = re.compile(r"\w\.\.\.?\w|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b")
_TURN_ON = (
    "The question is not in English and names no identifier, so little of the code can match it. "
    "Choose an LLM (--llm), which translates it, or index with a multilingual embedder: "
    "CODECITE_EMBEDDER=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)


def follow(query: Query, snapshots: list[Snapshot], open_snapshot: OpenSnapshot) -> Leads:
    trail = Trail(query, snapshots, open_snapshot)
    text, patch = _split_patch(query.text)
    links = find_links(text)
    text = _read_links(links, text, trail)
    frames, text = split_frames(text)
    text = _read_line_references(languages.spaced(text), trail)
    _pin_places(trail)
    if frames:
        from codecite.retrieval.leads.tracebacks import follow_frames

        follow_frames(frames, trail)

    with trail.attempt("The question's names were not checked"):
        text = mend_names(text, trail)
    requests = find_requests(text)
    impact = next((request for request in requests if request.kind == "impact"), None)
    changes = [link for link in links[:_MOST_LINKS] if link.change]
    if patch or changes or impact or _REVISION.search(text):
        from codecite.retrieval.leads.changes import follow_changes

        follow_changes(text, patch, changes, impact, trail)
    if requests := [request for request in requests if request is not impact]:
        from codecite.retrieval.leads.requests import meet

        meet(requests, text, trail)

    trail.leads.text = text if text.strip() else query.text
    if trail.chinese or languages.is_foreign(text):
        _bridge_language(text, trail)
    trail.leads.hints = trail.leads.hints.strip()
    return trail.leads


def _split_patch(text: str) -> tuple[str, str | None]:
    """The question around a pasted diff, and the diff."""
    start = _PATCH.search(text) if "\n@@ -" in text else None
    if not start:
        return text, None
    lines = text[start.start() :].split("\n")
    last = max(at for at, line in enumerate(lines) if line.startswith(("+", "-", " ", "@@", "\\")))
    question = "\n".join([text[: start.start()], *lines[last + 1 :]]).replace("```diff", "")
    return question.replace("```", ""), "\n".join(lines[: last + 1]) + "\n"


def _read_links(links: list[Link], text: str, trail: Trail) -> str:
    if len(links) > _MOST_LINKS:
        trail.warn(f"Only the first {_MOST_LINKS} of {len(links)} links were read")
    for link in links[:_MOST_LINKS]:
        if link.location:
            with trail.attempt(f"The link into {link.repository} was not read"):
                trail.places.append(place_of_link(link, trail))
            trail.leads.hints += f" {link.location[-1].rpartition('.')[0]}"
    for link in sorted(links[:_MOST_LINKS], key=lambda link: -len(link.text)):
        text = text.replace(link.text, f" {THIS} ")
    return text


def _read_line_references(text: str, trail: Trail) -> str:
    references = list(dict.fromkeys(find_line_references(text)))
    for reference in references[: 10 * _MOST_PLACES]:
        with trail.attempt(f"{reference.text} was not read"):
            if len(trail.places) < _MOST_PLACES and (places := places_of(reference, trail)):
                trail.places += places
                text = text.replace(f"`{reference.text}`", THIS).replace(reference.text, THIS)
    return text


def _pin_places(trail: Trail) -> None:
    if not trail.places:
        return
    from codecite.retrieval.leads.surroundings import definitions_at, pin_surroundings

    lines = [place for place in trail.places if not _is_whole_file(place)]
    for place in lines:
        trail.pin_around(place, 2 * WINDOW, asked=True)
        trail.leads.hints += "".join(f" {symbol.name}" for symbol in definitions_at(place)[:3])
    for place in trail.places:
        if place not in lines:  # ranking picks from a long file better than its first lines do
            trail.pin(place._replace(end=min(place.end, 2 * WINDOW)), asked=True)
            trail.leads.hints += f" {place.path}"
    for place in lines[:_MOST_SURROUNDED]:
        with trail.attempt(f"The code around {place.path}:{place.start} was not followed"):
            pin_surroundings(place, trail)


def _is_whole_file(place: Place) -> bool:
    return place.start == 1 and place.end == len(place.snapshot.lines(place.path)) > 2 * WINDOW


def _bridge_language(text: str, trail: Trail) -> None:
    english = ""
    if trail.chinese:
        from codecite.retrieval.leads.glossary import translate

        english = translate(text)
        trail.leads.hints += f" {english}"
    named = any(map(words.looks_like_code, words.IDENTIFIER.findall(text))) or "`" in text
    if english or named or trail.query.hints or trail.leads.pinned or trail.leads.findings:
        return
    embedders = (snapshot.embedder or DEFAULT_EMBEDDER for snapshot in trail.leads.snapshots)
    if any(embedder.startswith(DEFAULT_EMBEDDER) for embedder in embedders):
        trail.warn(_TURN_ON)
