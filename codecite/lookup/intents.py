"""What a question asks to have computed, read from its wording by the rules in intents.toml.

A pattern must fit the start of a clause, so "the class which calls `load`" asks for no callers.
A question that fits none is simply searched.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from codecite import words

THIS = "this"
"""Stands for a link, and for "it", "these lines" or 这个函数."""
_LONGEST = 1500  # characters read at each end of a question; its middle is pasted matter
_RULES = tomllib.loads(Path(__file__).with_name("intents.toml").read_text("utf-8"))
_TOKEN = re.compile(r"`[^`\s]{1,200}`|[\w$](?:[\w$./'~^-]|::)*+(?:\(\))?|[^\0-\x7f]+|\S|\n", re.A)
_SLOT = (
    "(?:(?P<{0}_this><PRONOUN>)|(?:the )?(?:<SORT> |<SORT_ZH> )?(?<![^ ])(?P<{0}>[!-~]++)"
    "(?P<{0}_sort> <SORT>(?= )| (?:这个)?<SORT_ZH>)?)"
)
_PARTS = {"X": _SLOT.format("x"), "Y": _SLOT.format("y"), **_RULES["parts"]}


@dataclass(frozen=True, slots=True)
class Argument:
    text: str
    marked: bool
    """It is written as code, and so is not just a word that may be a name."""


@dataclass(frozen=True, slots=True)
class Intent:
    kind: str
    names: tuple[Argument, ...]
    details: dict[str, str]
    """What else the pattern caught, such as a `topic` or a `branch`."""


def find_intents(text: str) -> list[Intent]:
    """At most one request of each kind."""
    if len(text) > 2 * _LONGEST:
        text = f"{text[:_LONGEST]}\n{text[-_LONGEST:]}"
    sentence = f" {' '.join(tokens(text))} "
    found = []
    lowered = sentence.lower()
    for kind, rules in _RULES["kinds"].items():
        if _compiled(rules["clue"], re.NOFLAG).search(lowered):
            patterns = _patterns(kind, "en") + (() if text.isascii() else _patterns(kind, "zh"))
            matches = (match for pattern in patterns for match in pattern.finditer(sentence))
            found += list(filter(None, (_request(kind, match) for match in matches)))[:1]
    return found


def tokens(text: str) -> list[str]:
    """Words, names and marks. A full stop is parted from the name that it follows."""
    found = []
    for token in _TOKEN.findall(text.replace("’", "'")):
        bare = token.rstrip(".'")
        found += [bare, "."] if bare and token[-1] == "." else [bare or token]
    return found


def as_name(token: str) -> Argument:
    bare = token.strip("`").removesuffix("()")
    dotted = re.search(r"\w\w(?:\.|::|/)[A-Za-z_]", bare) is not None
    return Argument(bare, bare != token or dotted or words.looks_like_code(bare))


@cache
def _patterns(kind: str, language: str) -> tuple[re.Pattern[str], ...]:
    frame = "<OPENING>(?:{})(?= )" if language == "en" else "{}"
    return tuple(_compiled(frame.format(rule.strip())) for rule in _RULES["kinds"][kind][language])


@cache
def _compiled(pattern: str, flags: re.RegexFlag = re.IGNORECASE) -> re.Pattern[str]:
    count = 1
    while count:
        pattern, count = re.subn("<([A-Z_]+)>", lambda part: _PARTS[part[1]].strip(), pattern)
    return re.compile(re.sub(r"\n *|^ {4}", "", pattern), flags)


def _request(kind: str, match: re.Match[str]) -> Intent | None:
    caught = {key: value for key, value in match.groupdict().items() if value}
    rest = match.string[match.end() :]
    ends = bool(_compiled("<END>").match(rest)) or not rest[:2].isascii()
    names = []
    for slot in "xy":
        if pronoun := caught.get(f"{slot}_this"):
            # "who calls this hook" is about a hook, which the search has to find.
            is_last = match.end(f"{slot}_this") == match.end()
            if pronoun.lower() in ("this", "that", "these") and is_last and not ends:
                return None
            names.append(Argument(THIS, True))
        elif slot in caught:
            name = as_name(caught[slot])
            is_word = name.text.isalnum() and name.text.lower() not in words.STOPWORDS
            if not (name.marked or (is_word and (ends or f"{slot}_sort" in caught))):
                return None
            names.append(name)
    details = {key: value for key, value in caught.items() if key[0] not in "xy"}
    return Intent(kind, tuple(names), details)
