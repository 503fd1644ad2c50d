"""The tokenizer: turns code, paths and questions into search terms, all in the same way."""

import re
import threading
from functools import lru_cache

import Stemmer

ESCAPES = "nt"
IDENTIFIER = re.compile(r"\w+")
_CJK = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_PART = re.compile(rf"[{_CJK}]+|[A-Z]{{2,}}s?(?![a-z])|[A-Z]?[^\W\d_A-Z{_CJK}]+|[A-Z]|\d+")
_LONGEST_IDENTIFIER = 120  # longer runs are data, such as base64
_stemmers = threading.local()  # a Stemmer is not thread-safe

STOPWORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between
    both but by can cant could did do does doesnt doing dont down during each few for from further
    had has have having he her here him his how i if in into is isnt it its itself just me more
    most my no nor not of off on once only or other our out over own rather s same she should so
    some such t than that the their them then there these they this those through to too under
    until up us versus very via vs was we were what when where whether which while who whom whose
    why will with within without would you your anybody anyone arent btw hey hows im ive somehow
    someone thats theres whats wheres wont wtf""".split()  # noqa: SIM905
)


@lru_cache(maxsize=1 << 16)
def split(identifier: str) -> tuple[str, ...]:
    """`getHTTPResponse` gives get, http, response. CJK text gives its overlapping pairs."""
    if len(identifier) > _LONGEST_IDENTIFIER and identifier.isascii():
        return ()
    parts: list[str] = []
    for part in _PART.findall(identifier):
        # Compiled only when needed, since such large ranges are slow to compile.
        if len(part) > 2 and not part.isascii() and re.match(f"[{_CJK}]", part):
            parts.extend(part[i : i + 2] for i in range(len(part) - 1))
        else:
            parts.append(part.lower())
    return tuple(parts)


def stem(word: str) -> str:
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english")
    stemmed: str = _stemmers.english.stemWord(word)
    # Snowball takes "added" down to "ad", away from "add".
    return word[:3] if len(stemmed) == 2 and word[2:3] == word[1] else stemmed


@lru_cache(maxsize=1 << 16)
def terms(identifier: str) -> tuple[str, ...]:
    """The stem of each part, then the whole identifier where it has several parts."""
    parts = split(identifier)
    stems = tuple(stem(part) for part in parts)
    if len(parts) > 1 and identifier.isascii():
        return (*stems, stem("".join(parts)))
    return stems


def words(text: str) -> list[str]:
    """The parts of every identifier in `text`, in lower case and in order."""
    return [part for identifier in IDENTIFIER.findall(text) for part in split(identifier)]


def stems(text: str) -> set[str]:
    """The search terms of `text`, without those of stopwords."""
    found = IDENTIFIER.findall(text)
    return {term for word in found if word.lower() not in STOPWORDS for term in terms(word)}


def whole_word(name: str) -> re.Pattern[str]:
    """Matches `name` by itself, also where a string has an escaped line end or tab before it."""
    return re.compile(rf"(?:(?<!\w)|(?<=\\[{ESCAPES}])){re.escape(name)}(?!\w)")


def looks_like_code(word: str) -> bool:
    """Whether `word` is written as only an identifier is: with `_`, or in camel case."""
    return word.isascii() and bool(re.search(r"[^\W_]_|_[^\W_]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}", word))
