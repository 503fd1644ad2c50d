"""A question as ranking sees it: weighted terms, the names in it, and what it is about."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from codecite import words

_MAX_TERMS = 120
_MAX_NAMES = 40
_MAX_OWN_WORDS = 40
_ASKING_WEIGHT = 0.3
_SHORT_FORM_WEIGHT = 0.6
_PHRASE_WEIGHT = 0.7
_EARLIER_WEIGHT = 0.5

_VOCABULARY = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8"))
_ASKING = frozenset(map(words.stem, _VOCABULARY["asking"].split()))
_SHORT_FORMS = {
    words.stem(word): [words.stem(other) for other in group.split() if other != word]
    for group in _VOCABULARY["same"]
    for word in group.split()
}
_TOPICS = {name: re.compile(rule, re.I) for name, rule in _VOCABULARY["about"].items()}
_DOTTED = re.compile(r"(`?)([A-Za-z_$][\w$]*(?:(?:\.|::|#)[A-Za-z_$][\w$]*)*)(\()?", re.ASCII)
_PATH = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.[A-Za-z]\w{0,8}\b", re.ASCII)
_REFERS_BACK = re.compile(
    r"(?i)^\W*(?:and|but|so|also|then|what about|how about)\b|\b(?:it|its|they|them|there|those)\b"
    r"|\b(?:this|that|these)\b(?! (?:repo|project|code ?base|library))|[它这那该]"
)


@dataclass(frozen=True, slots=True)
class Name:
    parts: tuple[str, ...]
    """`Class.method` has two."""
    is_code: bool
    """It is written as code. Otherwise it is a plain word that may also be a name."""


@dataclass(frozen=True, slots=True)
class ParsedQuestion:
    text: str
    """What is embedded."""
    terms: dict[str, float]
    own_words: dict[str, str]
    """The asker's words that carry meaning, by term."""
    names: tuple[Name, ...]
    paths: tuple[str, ...]
    about: frozenset[str]
    """Which of `test`, `example`, `doc` and `setup` it asks about."""
    follows_up: bool


def read_question(text: str, hints: str = "", earlier: str = "") -> ParsedQuestion:
    """`earlier` is the conversation so far. It counts where `text` cannot stand alone."""
    own = _own_words(text)
    names = list(_names(text))
    has_subject = len(own) > 1 or any(name.is_code for name in names)
    if has_subject and not _REFERS_BACK.search(text):
        earlier = ""
    if hints and not text.isascii():
        own = {term: word for term, word in own.items() if word.isascii()} | _own_words(hints)
    terms: dict[str, float] = {}
    for passage, share in ((text, 1.0), (hints, 1.0), (earlier, _EARLIER_WEIGHT)):
        for term, weight in _terms(passage):
            if term in terms or len(terms) < _MAX_TERMS:
                terms[term] = max(terms.get(term, 0), weight * share)
    names += (name for name in _names(f"{hints} {earlier}") if name.is_code)
    names.sort(key=lambda name: not name.is_code)
    english = hints if hints and not text.isascii() else f"{text} {hints}"
    return ParsedQuestion(
        text=f"{english} {earlier}".strip()[:2000],
        terms=terms,
        own_words=own,
        names=tuple(dict.fromkeys(names))[:_MAX_NAMES],
        paths=tuple(_PATH.findall(text))[:_MAX_NAMES],
        about=frozenset(name for name, rule in _TOPICS.items() if rule.search(f"{text} {hints}")),
        follows_up=bool(earlier),
    )


def _own_words(text: str) -> dict[str, str]:
    telling = (w for w in words.words(text) if w not in words.STOPWORDS and not w.isdigit())
    own = {words.stem(word): word for word in telling}
    return dict(
        [(term, word) for term, word in own.items() if term not in _ASKING][:_MAX_OWN_WORDS]
    )


def _terms(text: str) -> Iterator[tuple[str, float]]:
    identifiers = words.IDENTIFIER.findall(text)
    telling = [word for word in identifiers if word.lower() not in words.STOPWORDS]
    for identifier in telling or identifiers:
        is_code = words.looks_like_code(identifier)
        for term in words.terms(identifier):
            yield term, _ASKING_WEIGHT if term in _ASKING and not is_code else 1.0
    for identifier in telling:
        for term in words.terms(identifier):
            yield from ((short, _SHORT_FORM_WEIGHT) for short in _SHORT_FORMS.get(term, ()))
    # "request context" is how people say RequestContext.
    plain = [word.lower() for word in identifiers]
    for size in (2, 3):
        for start in range(len(plain) - size + 1):
            run = plain[start : start + size]
            if run[0] not in words.STOPWORDS and run[-1] not in words.STOPWORDS:
                yield words.stem("".join(run)), _PHRASE_WEIGHT


def _names(text: str) -> Iterator[Name]:
    alone = len(text.split()) == 1
    for tick, dotted, call in _DOTTED.findall(text):
        parts = tuple(re.split(r"\.|::|#", dotted))
        is_code = bool(tick or call or len(parts) > 1) or words.looks_like_code(dotted)
        if is_code or alone or dotted.lower() not in words.STOPWORDS:
            yield Name(parts, is_code)
