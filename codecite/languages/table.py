"""The languages of `table.toml`, and which one a file is in."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from codecite.errors import BadInput

_SHEBANG = re.compile(rb"#!\s*\S*?(?:env\s+(?:-\S+\s+)*)?([a-z][a-z-]*)[\d.]*(?:\s|$)")


@dataclass(frozen=True, slots=True)
class Language:
    name: str
    aliases: Sequence[str] = ()
    suffixes: Sequence[str] = ()
    names: Sequence[str] = ()
    shebangs: Sequence[str] = ()
    grammar: str | None = None
    queries: Sequence[str] = ()
    comments: Sequence[str] = ("//", "/*", "*")
    docstrings: bool = False
    blank: str | None = None
    split: str = "lines"


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
LANGUAGES = {name: Language(name, **table) for name, table in _TABLES.items()}
_BY_SUFFIX = {suffix: name for name, entry in LANGUAGES.items() for suffix in entry.suffixes}
_BY_NAME = {file: name for name, entry in LANGUAGES.items() for file in entry.names}
_BY_SHEBANG = {program: name for name, entry in LANGUAGES.items() for program in entry.shebangs}


def language_of(path: str) -> str:
    """The language by file name alone; `text` where that says nothing."""
    name = path.rpartition("/")[2].lower()
    _, dot, suffix = name.rpartition(".")
    return _BY_NAME.get(name) or (_BY_SUFFIX.get(suffix) if dot else None) or "text"


def language_of_script(data: bytes) -> str | None:
    found = _SHEBANG.match(data[:200])
    return _BY_SHEBANG.get(found.group(1).decode()) if found else None


def language_named(name: str) -> str:
    """The language that a user means by a name, an alias or a suffix."""
    wanted = name.lower().lstrip(".")
    for language in LANGUAGES.values():
        if wanted in (language.name, *language.aliases, *language.suffixes):
            return language.name
    raise BadInput(f"Unknown language {name!r}. Choose from: {', '.join(LANGUAGES)}")
