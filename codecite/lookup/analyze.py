"""Query routing: looks up the links, tags, frames, names and lists in a question, before ranking.

Every question passes through here, so each step first makes a cheap test of the text, and imports
the graph only when that test is met.
"""

import re

from codecite import human_language, words
from codecite.lookup.context import WINDOW, Describe, Location, LookupContext
from codecite.lookup.frames import split_frames
from codecite.lookup.identifiers import correct_identifiers
from codecite.lookup.intents import THIS, find_intents, wants_every
from codecite.lookup.links import HostLink, find_line_references, find_links
from codecite.lookup.locations import place_of_link, places_of
from codecite.lookup.precedents import kind_to_add, show_precedents
from codecite.lookup.versions import follow_versions
from codecite.retrieval.analysis import OpenSnapshot, QueryAnalysis
from codecite.retrieval.query import Query
from codecite.settings import DEFAULT_EMBEDDER
from codecite.store.snapshot import Snapshot

_MOST_LINKS = 4  # each may have a commit indexed
_MOST_PLACES = 12
_MOST_SURROUNDED = 3
_PATCH = re.compile(r"(?m)^(?:diff --git a/|--- \S.*\n\+\+\+ \S)")
_RANGE = re.compile(r"[\w^]\.\.\.?\w")
_REVISION = re.compile(rf"{_RANGE.pattern}|\b(?=[a-f]*\d)[0-9a-f]{{7,40}}\b")
_TURN_ON = (
    "The question is not in English and names no identifier, so little of the code can match it. "
    "Choose an LLM (--llm), which translates it, or index with a multilingual embedder: "
    "CODECITE_EMBEDDER=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)


def analyze_query(
    query: Query,
    snapshots: list[Snapshot],
    open_snapshot: OpenSnapshot,
    describe: Describe = lambda *_: (),
) -> QueryAnalysis:
    lookup = LookupContext(query, snapshots, open_snapshot, describe)
    text, patch = _split_patch(query.text)
    links = find_links(text)
    text = _read_links(links, text, lookup)
    frames, text = split_frames(text)
    text = human_language.spaced(text)
    if not (links or patch):  # which name their own commit
        text = follow_versions(text, lookup)
    text = _read_line_references(text, lookup)
    _pin_places(lookup)
    if frames:
        from codecite.lookup.tracebacks import follow_frames

        follow_frames(frames, lookup)

    with lookup.attempt("The question's names were not checked"):
        text = correct_identifiers(text, lookup)
    intents = find_intents(text)
    impact = next((intent for intent in intents if intent.kind == "impact"), None)
    changes = [link for link in links[:_MOST_LINKS] if link.change]
    if patch or changes or impact or _REVISION.search(text):
        from codecite.lookup.changes import follow_changes

        follow_changes(text, patch, changes, impact, lookup)
    # "What does main..fix break?" reads like a request about a symbol, but a range is none.
    intents = [i for i in intents if not any(_RANGE.search(name.text) for name in i.names)]
    if intents := [intent for intent in intents if intent is not impact]:
        from codecite.lookup.run_intents import run_intents

        run_intents(intents, text, lookup)
    elif not lookup.analysis.findings:
        if wants_every(text):
            from codecite.lookup.run_intents import warn_of_sample

            with lookup.attempt("The question's names were not looked up"):
                warn_of_sample(text, lookup)
        if kind := kind_to_add(text):
            show_precedents(kind, lookup)

    lookup.analysis.text = text if text.strip() else query.text
    if lookup.chinese or human_language.is_foreign(text):
        _add_english_terms(text, lookup)
    lookup.analysis.hints = lookup.analysis.hints.strip()
    return lookup.analysis


def _split_patch(text: str) -> tuple[str, str | None]:
    """The question around a pasted diff, and the diff."""
    start = _PATCH.search(text) if "\n@@ -" in text else None
    if not start:
        return text, None
    lines = text[start.start() :].split("\n")
    last = max(at for at, line in enumerate(lines) if line.startswith(("+", "-", " ", "@@", "\\")))
    question = "\n".join([text[: start.start()], *lines[last + 1 :]]).replace("```diff", "")
    return question.replace("```", ""), "\n".join(lines[: last + 1]) + "\n"


def _read_links(links: list[HostLink], text: str, lookup: LookupContext) -> str:
    if len(links) > _MOST_LINKS:
        lookup.warn(f"Only the first {_MOST_LINKS} of {len(links)} links were read")
    for link in links[:_MOST_LINKS]:
        if link.location:
            with lookup.attempt(f"The link into {link.repository} was not read"):
                lookup.places.append(place_of_link(link, lookup))
            lookup.analysis.hints += f" {link.location[-1].rpartition('.')[0]}"
    for link in sorted(links[:_MOST_LINKS], key=lambda link: -len(link.text)):
        text = text.replace(link.text, f" {THIS} ")
    return text


def _read_line_references(text: str, lookup: LookupContext) -> str:
    references = list(dict.fromkeys(find_line_references(text)))
    for reference in references[: 10 * _MOST_PLACES]:
        with lookup.attempt(f"{reference.text} was not read"):
            if len(lookup.places) < _MOST_PLACES and (places := places_of(reference, lookup)):
                lookup.places += places
                text = text.replace(f"`{reference.text}`", THIS).replace(reference.text, THIS)
    return text


def _pin_places(lookup: LookupContext) -> None:
    if not lookup.places:
        return
    from codecite.lookup.neighbors import definitions_at, pin_surroundings

    lines = [place for place in lookup.places if not _is_whole_file(place)]
    for place in lines:
        lookup.pin_around(place, 2 * WINDOW, asked=True)
        lookup.analysis.hints += "".join(f" {symbol.name}" for symbol in definitions_at(place)[:3])
    for place in lookup.places:
        if place not in lines:  # ranking picks from a long file better than its first lines do
            lookup.pin(place._replace(end=min(place.end, 2 * WINDOW)), asked=True)
            lookup.analysis.hints += f" {place.path}"
    for place in lines[:_MOST_SURROUNDED]:
        with lookup.attempt(f"The code around {place.path}:{place.start} was not followed"):
            pin_surroundings(place, lookup)


def _is_whole_file(place: Location) -> bool:
    return place.start == 1 and place.end == len(place.snapshot.lines(place.path)) > 2 * WINDOW


def _add_english_terms(text: str, lookup: LookupContext) -> None:
    english = ""
    if lookup.chinese:
        from codecite.lookup.glossary import translate

        english = translate(text)
        lookup.analysis.hints += f" {english}"
    named = any(map(words.looks_like_code, words.IDENTIFIER.findall(text))) or "`" in text
    if english or named or lookup.query.hints or lookup.analysis.pinned or lookup.analysis.findings:
        return
    embedders = (snapshot.embedder or DEFAULT_EMBEDDER for snapshot in lookup.analysis.snapshots)
    if any(embedder.startswith(DEFAULT_EMBEDDER) for embedder in embedders):
        lookup.warn(_TURN_ON)
