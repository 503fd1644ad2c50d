"""Drafts a suite from a repository's own names, doc comments and error messages."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from codecite import words
from codecite.errors import BadInput
from codecite.eval.loading import name_in
from codecite.eval.measures import states
from codecite.eval.suite import Pin
from codecite.eval.workspace import Workspace
from codecite.records import Symbol
from codecite.textfile import write_whole

if TYPE_CHECKING:
    from codecite.store.snapshot import Snapshot

CAVEAT = """\
These questions were generated from the repository's names, doc comments and error messages.
They can show that the index covers your code, that lookups land on the right definition, that
invented names are refused, and whether a change of settings made any of that worse.
They cannot show how well real questions are answered: they reuse the code's own words, which
flatters every search, and none asks why or follows a flow across files.
Replace them, as you can, with questions that your team really asked."""

Draft = dict[str, Any]
_NOT_PRODUCT = re.compile(
    r"(?i)(?:^|[/_.-])(?:tests?|spec|examples?|docs?|vendor|dist)(?:[/_.-]|$)"
)
_RAISES = re.compile(r"\b(?:raise|throw|panic|Err|Errorf|errors\.New)\b")
_MESSAGE = re.compile(r"""["'`]((?:[A-Za-z][\w,.()-]* ){3,}[\w,.()-]*)""")
_FEWEST_WORDS = 6
_PER_FILE = 3
_MOST_FACTS = 2


def write_draft(workspace: Workspace, repo: str, ref: str | None, count: int, out: Path) -> int:
    """Write the suite as YAML, and return how many questions it has."""
    if not repo.strip():
        raise BadInput("Name a repository: an indexed name, a path or a git URL")
    name = name_in(workspace.locate("", Pin(path=repo)) if repo == "." else repo)
    corpus = workspace.open(name, Pin(path=repo, commit=ref or ""), vectors=False)
    drafts = draft_questions(corpus.snapshot, count)
    if not drafts:
        raise BadInput(f"{name} has no functions or classes to ask about")
    # A work tree is followed as it changes; symbols are labelled by name, so the labels last.
    is_local = Path(corpus.source).is_dir()
    pin = (
        {"path": os.path.relpath(corpus.source, out.parent.resolve())}
        if is_local
        else {"git": corpus.source}
    )
    if corpus.snapshot.commit and (ref or not is_local):
        pin["commit"] = corpus.snapshot.commit
    suite = {
        "name": name,
        "labels": "generated from the source",
        "repos": {name: pin},
        "questions": [{"id": f"{name}-{n}", **draft} for n, draft in enumerate(drafts, 1)],
    }
    header = "".join(f"# {line}\n" for line in CAVEAT.splitlines())
    out.parent.mkdir(parents=True, exist_ok=True)
    write_whole(out, header + yaml.safe_dump(suite, sort_keys=False, allow_unicode=True, width=100))
    return len(drafts)


def draft_questions(snapshot: "Snapshot", count: int) -> list[Draft]:
    """The same files always give the same questions."""
    symbols = _candidates(snapshot)
    used: set[Symbol] = set()

    def questions(write: Callable[["Snapshot", Symbol], Draft | None]) -> Iterator[Draft]:
        for symbol in symbols:
            if symbol not in used and (draft := write(snapshot, symbol)):
                used.add(symbol)
                yield draft

    # Descriptions are the nearest to real questions, so they get two turns in five.
    kinds = map(questions, (_described, _error, _described, _named, _invented))
    return list(islice(filter(None, chain.from_iterable(zip_longest(*kinds))), count))


def _candidates(snapshot: "Snapshot") -> list[Symbol]:
    """Definitions with a name of their own, shuffled, and spread over the files."""
    paths = [path for path in snapshot.files if not _NOT_PRODUCT.search(path)] or snapshot.files
    defined = [
        s
        for path in paths
        for s in snapshot.symbols(path)
        if s.kind in ("function", "method", "class")
    ]
    uses = Counter(symbol.name for symbol in defined)
    fit = [
        s for s in defined if uses[s.name] == 1 and s.end_line > s.line and s.bare_name[:2] != "__"
    ]
    fit.sort(key=lambda symbol: hashlib.sha256(symbol.name.encode()).digest())
    taken: Counter[str] = Counter()

    def turn(symbol: Symbol) -> int:
        taken[symbol.path] += 1
        return (taken[symbol.path] - 1) // _PER_FILE

    return sorted(fit, key=turn)


def _described(snapshot: "Snapshot", symbol: Symbol) -> Draft | None:
    sentence = re.sub(rf"^{re.escape(symbol.bare_name)}\b\s*", "", _summary(symbol))
    if len(sentence.split()) < _FEWEST_WORDS or states(sentence, [symbol.bare_name]):
        return None
    return _labelled("lookup", f"Which code does this: {sentence}", symbol, [symbol.bare_name])


def _error(snapshot: "Snapshot", symbol: Symbol) -> Draft | None:
    lines = snapshot.lines(symbol.path)
    for number in range(symbol.line, symbol.end_line + 1):
        raised = _RAISES.search(lines[number - 1])
        if raised and snapshot.enclosing(symbol.path, number) == symbol:
            following = " ".join([lines[number - 1][raised.end() :], *lines[number : number + 1]])
            if message := _MESSAGE.search(following[:500]):
                question = f'Where does the error "{message[1].strip()}" come from?'
                return _labelled("error", question, symbol, [symbol.bare_name])
    return None


def _named(snapshot: "Snapshot", symbol: Symbol) -> Draft | None:
    body = "\n".join(snapshot.lines(symbol.path)[symbol.line : symbol.end_line])
    called = dict.fromkeys(re.findall(r"\b(\w+)\(", body))
    own = (
        n
        for n in called
        if n not in symbol.name and words.looks_like_code(n) and snapshot.definitions(n)
    )
    facts = list(islice(own, _MOST_FACTS)) if symbol.kind != "class" else []
    return _labelled("name", f"What does `{symbol.name}` do?", symbol, facts)


def _invented(snapshot: "Snapshot", symbol: Symbol) -> Draft | None:
    """A name in the repository's own style: a real one with its words reversed."""
    parts = words.split(symbol.bare_name)[::-1]
    name = "_".join(parts) if "_" in symbol.bare_name.strip("_") else "".join(map(str.title, parts))
    if len(parts) < 3 or not name[0].isalpha() or snapshot.mentions(name):
        return None
    return {
        "kind": "invented-name",
        "question": f"What does `{name}` do?",
        "answer": f"The repository has no `{name}`.",
        "answerable": False,
        "absent": [name],
    }


def _labelled(kind: str, question: str, symbol: Symbol, facts: list[str]) -> Draft:
    return {
        "kind": kind,
        "question": question,
        "answer": f"`{symbol.name}` in {symbol.path}. {_summary(symbol)}".strip(),
        "symbols": [{"path": symbol.path, "name": symbol.name}],
        **({"facts": facts} if facts else {}),
    }


def _summary(symbol: Symbol) -> str:
    paragraph = " ".join(re.split(r"\n\s*[\n@:]", symbol.doc.strip())[0].split())
    return re.split(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?])\s", paragraph)[0][:300]
