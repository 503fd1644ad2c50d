"""Recognises a request for a computed list, such as "who calls `load`?", without a model.

This is keyword spotting with a closed vocabulary. intents.toml sorts words into classes, and says
which classes make each kind of request. Word order hardly matters, so new wordings work. But a
clause must hold little else: "where is `zlib` used to shrink the pages?" has words that no class
explains, and so it is an ordinary question, which is simply searched.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from codecite import words

THIS = "this"
"""Stands for a link, and for "it", "these lines" or 这个函数."""
_LONGEST = 1500  # characters read at each end of a question; its middle is pasted matter
_LONGEST_CLAUSE = 24  # words; a request is short
_LONGEST_PHRASE = 6  # words or Chinese characters, in intents.toml
_LONGEST_TOPIC = 3  # words; more describe a flow, which no one module is
_MOST_STRAY = 2  # unknown words that may lead up to a request: "which admin views call `save`"
_TABLES = tomllib.loads(Path(__file__).with_name("intents.toml").read_text("utf-8"))
_TOKEN = re.compile(r"`[^`\s]{1,200}`|[\w$](?:[\w$./'~^-]|::)*+(?:\(\))?|\S|\n", re.ASCII)
_CLAUSE_ENDS = frozenset(",.;:!?-()\n，。；：！？")
_CONJUNCTIONS = frozenset(("and", "but", "so"))
_OPENERS = frozenset(("ask", "how", "why", "when", "pronoun", "create", "explain"))
_DIRECTED = frozenset(("use", "call", "write", "extend"))
_BE = frozenset(("is", "are", "was", "were", "be", "being", "get", "gets", "what's", "where's"))
_PARTICIPLE = re.compile(r".+ed|set|read|written|overridden")
_ENDING = re.compile(r"|[ey]|e?s|[a-z]?(?:ed|ing)|ying|ies")  # of a word, less a last `e` or `y`
_DANGLING = frozenset(("for", "to", "with", "as"))  # "what is X used for" asks for a purpose
_NOT_BEFORE_A_NAME = frozenset(("i", "we", "you", "test", "tests", "who", "this", "that", "with"))
_WANTS_ALL = re.compile(
    r"(?i)(?:^|[.?!,] )(?:list|enumerate|how many|which \w+s|where else|who)\b"
    r"|\b(?:every(?:where| place)|all (?:of )?the \w+s|(?:find|show|show me) all)\b|哪些|所有|列出"
)
_LISTABLE = _DIRECTED | {"usages", "callers", "callees", "writes", "subclasses", "test"}


@dataclass(frozen=True, slots=True)
class AskedName:
    """What a request is about, as it was typed: `load` in "who calls `load`?"."""

    text: str
    marked: bool
    """It is written as code, and so is not just a word that may be a name."""


@dataclass(frozen=True, slots=True)
class Intent:
    kind: str
    names: tuple[AskedName, ...]
    """What it is about. A topic of several words is one name."""
    classes: frozenset[str]
    """The classes of the clause's words."""
    clause: str


class _Word(NamedTuple):
    """A word or a phrase, as typed. One that intents.toml lacks has no class."""

    text: str
    classes: frozenset[str] = frozenset()


class _ClauseSplit(NamedTuple):
    """One way to split a clause into what it is about and the rest."""

    names: tuple[AskedName, ...]
    rest: list[frozenset[str]]


def find_intents(text: str) -> list[Intent]:
    """At most one request of each kind."""
    if len(text) > 2 * _LONGEST:
        text = f"{text[:_LONGEST]}\n{text[-_LONGEST:]}"
    found: dict[str, Intent] = {}
    for clause in _split(_classified(tokens(text)), _CLAUSE_ENDS):
        # What follows "and" is a question of its own only if it starts like one.
        first, *others = [*_split(clause, _CONJUNCTIONS)] or [clause]
        questions = [part for part in others if part[0].classes & _OPENERS]
        whole = None if questions else _intent_of(clause)
        for intent in filter(None, [whole or _intent_of(first), *map(_intent_of, questions)]):
            found.setdefault(intent.kind, intent)
    return list(found.values())


def wants_every(text: str) -> bool:
    """Whether a question seems to expect a complete list of uses, calls or tests."""
    if not _WANTS_ALL.search(text := text[:_LONGEST]):
        return False
    return any(word.classes & _LISTABLE for word in _classified(tokens(text)))


def tokens(text: str) -> list[str]:
    """Words, names, marks and Chinese characters. A full stop or 's is parted from its name."""
    found = []
    for token in _TOKEN.findall(text.replace("’", "'")):
        bare = token.rstrip(".'")
        if bare.endswith("'s") and bare[:-2].lower() not in words.STOPWORDS:
            found += [bare[:-2], "'s"]
        else:
            found += [bare, "."] if bare and token[-1] == "." else [bare or token]
    return found


def as_name(token: str) -> AskedName:
    bare = token.strip("`").removesuffix("()")
    path_like = re.search(r"\w\w(?:\.|::|/)[A-Za-z_]|\w/$", bare) is not None
    return AskedName(bare, bare != token or path_like or words.looks_like_code(bare))


def _split(clause: list[_Word], ends: frozenset[str]) -> Iterator[list[_Word]]:
    runs = groupby(clause, lambda word: word.text.lower() in ends)
    return (list(run) for is_end, run in runs if not is_end)


def _intent_of(clause: list[_Word]) -> Intent | None:
    clause = [word for word in clause if word.text[-1].isalnum() or len(word.text) > 1]
    classes = frozenset[str]().union(*(word.classes for word in clause))
    if not clause or len(clause) > _LONGEST_CLAUSE or clause[-1].text.lower() in _DANGLING:
        return None
    for rule in _TABLES["rules"]:
        needs = [set(need.split("|")) for need in rule["needs"].split()]
        if not all({name.lstrip("-") for name in need} & classes for need in needs):
            continue
        about = rule.get("about", "name")
        allowed = {"filler", "ask", "pronoun", *rule.get("allows", "").split()}.union(*needs)
        for names, rest in _readings(clause, about, set[str]().union(*needs)):
            explained = all(word & allowed for word in rest)
            if about == "anything":
                explained = "ordinary" not in classes
            if explained and all(any(word & need for word in rest) for need in needs):
                return Intent(rule["kind"], names, classes, _joined(clause))
    return None


def _readings(clause: list[_Word], about: str, cues: set[str]) -> Iterator[_ClauseSplit]:
    marked = [at for at, word in enumerate(clause) if as_name(word.text).marked]
    unknown = [at for at, word in enumerate(clause) if not word.classes]
    if about == "anything" or (about == "nothing" and not unknown):
        yield _ClauseSplit((), [word.classes for word in clause])
    elif about == "two names" and len(pair := marked or unknown) == 2:
        yield from _about(clause, pair, cues)
    elif about == "topic" and unknown and not marked:
        topic = clause[unknown[0] : unknown[-1] + 1]
        if len(topic) <= _LONGEST_TOPIC:
            rest = clause[: unknown[0]] + clause[unknown[-1] + 1 :]
            yield _ClauseSplit((AskedName(_joined(topic), False),), [word.classes for word in rest])
    elif about in ("name", "topic") and len(marked) <= 1:
        pronouns = [at for at, word in enumerate(clause) if "pronoun" in word.classes]
        bare = [at for at in unknown or range(len(clause)) if _may_be_a_name(clause, at)]
        for at in marked or ([] if unknown else pronouns) or reversed(bare):
            yield from _about(clause, [at], cues)


def _may_be_a_name(clause: list[_Word], at: int) -> bool:
    """Whether a plain word stands where a name could: not so `slow` in "which tests are slow"."""
    word, before = clause[at], clause[at - 1].text.lower() if at else ""
    last = at == len(clause) - 1
    if not word.text.isascii() or word.text.lower() in words.STOPWORDS or " " in word.text:
        return False
    if word.classes and not (last and at > 1):  # "write a test for add"
        return False
    return before not in _NOT_BEFORE_A_NAME and not (last and before in _BE)


def _about(clause: list[_Word], places: list[int], cues: set[str]) -> Iterator[_ClauseSplit]:
    """The split that takes the words at `places` as the names, if few others are unknown."""
    names = tuple(
        AskedName(THIS, True) if "pronoun" in clause[at].classes else as_name(clause[at].text)
        for at in places
    )
    stray = [at for at, word in enumerate(clause) if not word.classes and at not in places]
    cued = [at for at, word in enumerate(clause) if word.classes & cues - {"ask"}]
    # Words after the request narrow it to something that no list gives.
    trailing = stray and stray[-1] > max(places + cued)
    if not trailing and len(stray) <= _MOST_STRAY * all(name.marked for name in names):
        rest = (at for at, word in enumerate(clause) if word.classes and at not in places)
        yield _ClauseSplit(names, [_directed(clause, at, places[0]) for at in rest])


def _directed(clause: list[_Word], verb: int, name: int) -> frozenset[str]:
    """The classes of the word at `verb`. An action has a "-" where the name is its subject.

    That tells "what does X call?" from "who calls X?".
    """
    word = clause[verb]
    if word.text.isascii():
        after_be = any(other.text.lower() in _BE for other in clause[:verb])
        by = verb + 1 < len(clause) and clause[verb + 1].text.lower() == "by"
        passive = bool(_PARTICIPLE.fullmatch(word.text.lower())) and (after_be or by or name < verb)
        passive |= word.text.lower().startswith(("appear", "occur"))
    else:  # X 被谁调用, X 在哪里调用
        between = clause[min(name, verb) + 1 : verb]
        passive = name < verb and any("ask" in w.classes or w.text == "被" for w in between)
    if (name < verb) == passive:
        return word.classes
    return frozenset(f"-{name}" if name in _DIRECTED else name for name in word.classes)


def _classified(found: Sequence[str]) -> list[_Word]:
    """The tokens as words and phrases of intents.toml, by greedy longest match."""
    result: list[_Word] = []
    at = 0
    while at < len(found):
        for size in range(min(_LONGEST_PHRASE, len(found) - at), 0, -1):
            part = found[at : at + size]
            if classes := _classes_of(part):
                break
        text = _joined([_Word(token) for token in part])
        last = result[-1] if result else _Word("")
        if not (classes or last.classes) and _is_chinese_word(text) and _is_chinese_word(last.text):
            result[-1] = _Word(last.text + text)
        else:
            result.append(_Word(text, classes))
        at += size
    return result


def _classes_of(phrase: Sequence[str]) -> frozenset[str]:
    *head, last = (token.lower() for token in phrase)
    if as_name(phrase[-1]).marked:
        return frozenset()
    starts = (f"{last[:end]}*" for end in range(len(last), 1, -1) if _ENDING.fullmatch(last[end:]))
    lexicon = _lexicon()
    return frozenset[str]().union(*(lexicon.get((*head, key), ()) for key in (last, *starts)))


@cache
def _lexicon() -> dict[tuple[str, ...], set[str]]:
    lexicon: dict[tuple[str, ...], set[str]] = {}
    for name, entries in _TABLES["words"].items():
        for entry in entries.split():
            key = re.findall(r"(?:(?!_)[\0-\x7f])+|[^_]", re.sub(r"[ey]\*", "*", entry))
            lexicon.setdefault(tuple(key), set()).add(name)
    return lexicon


def _is_chinese_word(text: str) -> bool:
    return text.isalpha() and not text.isascii()


def _joined(clause: Sequence[_Word]) -> str:
    return re.sub(r"(?<=[^ -~]) (?=[^ -~])", "", " ".join(word.text for word in clause))
