"""Samples a project's definitions, and asks its language server which lines use them.

The server lists the definitions, a text search finds the lines that spell their names, and the
server says which definition each line means. So the graph has no say in what it is asked.
"""

import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pydantic import BaseModel

from bench.language_servers import SERVERS, Client, Json, serving
from codecite.ingest.roles import role_of

SAMPLES = 2  # that share no definition: one to tune on, and one to report
_SAMPLE_SIZE = 200
_LINES_PER_NAME = 300  # or one much-used name would decide a language's figure
_VENDORED = re.compile(r"(?:^|/)(?:deps|vendor|third_party|node_modules)/")
_COMMENT_LINE = re.compile(r"\s*(?://|/\*|\*(?:\s|/|$))")
_STRING = re.compile(r""" "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' """, re.VERBOSE)
# The protocol's numbers for kinds of symbol. Fields are not sampled.
_KINDS = {5: "type", 10: "type", 11: "type", 23: "type", 26: "type", 6: "method", 12: "function"}
_KINDS |= {13: "variable", 14: "variable", 9: "constructor"}
Place = tuple[str, int]


class Sampled(BaseModel):
    path: str
    name: str
    """With the type that holds it, if there is one."""
    kind: str
    lines: list[int]
    """Several for a function's signatures in TypeScript, or a type and a value of one name."""
    uses: list[Place] = []
    others: list[Place] = []
    """Lines where the name means something else."""
    unknown: list[Place] = []
    """Lines that the server says nothing of: strings, code that is switched off, missing types."""

    @property
    def word(self) -> str:
        return self.name.rpartition(".")[2]


class Truth(BaseModel):
    samples: list[list[Sampled]]


class _Declared(NamedTuple):
    path: str
    name: str
    kind: str
    line: int
    """The line of the name."""


def ask_compiler(checkout: Path) -> Truth:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / checkout.name
        subprocess.run(["git", "clone", "-q", "--shared", checkout, root], check=True)
        paths = sorted(file.relative_to(root).as_posix() for file in root.rglob("*.*"))
        paths = [path for path in paths if (root / path).is_file() and not _VENDORED.search(path)]
        server = max(SERVERS, key=lambda one: sum(path.endswith(one.suffixes) for path in paths))
        with serving(server, root) as client:
            texts = {
                path: (root / path).read_text(errors="replace").split("\n")
                for path in paths
                if path.endswith(server.suffixes) and (root / path).exists()
            }
            return _Survey(client, texts).truth()


class _Survey:
    def __init__(self, client: Client, texts: dict[str, list[str]]) -> None:
        self.client, self.texts, self.language = client, texts, client.server.language
        self.declared = [
            one
            for path in texts
            for one in self._declarations(path, client.ask("documentSymbol", path), "")
        ]
        declaring = {(one.path, one.line, one.name.rpartition(".")[2]) for one in self.declared}
        self.spelt: defaultdict[str, list[Place]] = defaultdict(list)
        for path, lines in texts.items():
            for line, text in enumerate(lines, 1):
                for word in () if _COMMENT_LINE.match(text) else set(re.findall(r"[\w$]+", text)):
                    if (path, line, word) not in declaring:
                        self.spelt[word].append((path, line))

    def truth(self) -> Truth:
        definitions = [one for one in self._definitions() if self.spelt[one.word]]
        chance = random.Random(0)
        sampled = chance.sample(definitions, min(len(definitions), SAMPLES * _SAMPLE_SIZE))
        places = {
            word: chance.sample(self.spelt[word], min(len(self.spelt[word]), _LINES_PER_NAME))
            for word in sorted({one.word for one in sampled})
        }
        questions = {(*place, word) for word in places for place in places[word]}
        questions |= {(one.path, line, one.word) for one in sampled for line in one.lines}
        print(f"{len(questions):,} questions on {len(definitions):,} definitions", file=sys.stderr)
        meant = {question: self._meant(*question) for question in sorted(questions)}
        for one in sampled:
            constructor = (one.path, f"{one.name}.{one.word}", "constructor")
            lines = [*one.lines, *(d.line for d in self.declared if d[:3] == constructor)]
            own = {f"{self.client.root / one.path}:{line}" for line in lines}
            if self.language == "c":
                own = {usr for line in one.lines for usr in meant[one.path, line, one.word]}
            for place in sorted(places[one.word]):
                answer = meant[(*place, one.word)]
                (one.uses if answer & own else one.others if answer else one.unknown).append(place)
        return Truth(samples=[sampled[start::SAMPLES] for start in range(SAMPLES)])

    def _definitions(self) -> list[Sampled]:
        found: dict[tuple[str, str, int], Sampled] = {}
        for path, name, kind, line in self.declared:
            if kind not in ("", "constructor") and role_of(path) == "source":
                key = (path, name, 0 if self.language in ("typescript", "c") else line)
                found.setdefault(key, Sampled(path=path, name=name, kind=kind, lines=[]))
                found[key].lines.append(line)
        return list(found.values())

    def _declarations(self, path: str, symbols: list[Json], owner: str) -> Iterator[_Declared]:
        """What a file declares outside its functions. What is not to be sampled has no kind."""
        lines = self.texts[path]
        for symbol in symbols:
            # Such as `(*Context).Set`, `toJson(Object)` and `impl<T> Sink for Printer<T>`.
            name = re.sub(r"^\(\*?(\w+).*?\)\.", r"\1.", symbol["name"])
            name = re.sub(r"^impl\b(?:.* for |<.*?> | )[&\s]*(?:'\w+ )?(?:mut )?", "", name)
            name = re.split(r"[^\w$.]", name)[0]
            kind = _KINDS.get(symbol["kind"], "")
            start, end = symbol["selectionRange"]["start"], symbol["range"]["end"]
            if self.language == "c" and kind != "type":
                last = lines[end["line"]][: end["character"]]
                is_prototype = kind == "function" and not last.endswith("}")
                kind = "" if is_prototype or lines[start["line"]].startswith("extern") else kind
            qualified = f"{owner}.{name}" if owner else name
            spelt = name and _columns(lines[start["line"]], name.rpartition(".")[2])
            if spelt and not symbol["name"].startswith(("impl ", "impl<")):
                yield _Declared(path, qualified, kind, start["line"] + 1)
            if kind in ("", "type") and name != "tests":
                inner = qualified if kind or symbol["name"].startswith("impl") else owner
                yield from self._declarations(path, symbol.get("children") or [], inner)

    def _meant(self, path: str, line: int, word: str) -> set[str]:
        """Where the word is defined; in C, which declares a name many times, clang's id of it."""
        found = set()
        text = self.texts[path][line - 1]
        if self.language == "java":  # its server takes a class's name in a string for a use
            text = _STRING.sub(lambda quoted: re.sub(r"\w", " ", quoted[0], flags=re.ASCII), text)
        for column in _columns(text, word):
            position = {"line": line - 1, "character": column}
            if self.language == "c":
                named = self.client.ask("symbolInfo", path, position=position)
                found |= {one["usr"] for one in named if one["name"] == word and one.get("usr")}
                continue
            for one in self.client.ask("definition", path, position=position):
                file = unquote(one["uri"]).removeprefix("file://")
                found.add(f"{file}:{one['range']['start']['line'] + 1}")
        return found


def _columns(text: str, word: str) -> list[int]:
    """In UTF-16 units, as the protocol counts."""
    matches = re.finditer(rf"(?<![\w$]){re.escape(word)}(?![\w$])", text)
    return [len(text[: match.start()].encode("utf-16-le")) // 2 for match in matches]
