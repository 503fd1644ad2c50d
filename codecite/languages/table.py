"""The languages of `table.toml`, and which one a file is in."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from codecite.errors import BadInput

_SHEBANG = re.compile(rb"#!\s*\S*?(?:env\s+(?:-\S+\s+)*)?([a-z][a-z-]*)[\d.]*(?:\s|$)")


@dataclass(frozen=True, slots=True)
class Language:
    """One row of the table. The comment at the top of `table.toml` explains each field."""

    name: str
    aliases: Sequence[str] = ()
    suffixes: Sequence[str] = ()
    names: Sequence[str] = ()
    shebangs: Sequence[str] = ()
    claims: Sequence[str] = ()
    embedded: str = ""
    grammar: str | None = None
    queries: Sequence[str] = ()
    comments: Sequence[str] = ("//", "/*", "*")
    docstrings: bool = False
    blank: str | None = None
    split: str = "lines"
    minified: bool = False
    family: str = ""
    imports: Literal["python", "script", "include", "go", "rust", "dotted", "elixir"] = "include"
    import_suffixes: Sequence[str] = ("",)
    import_rewrites: Sequence[Sequence[str]] = ()
    accessors: Sequence[str] = (".",)
    implicit_this: bool = False
    shared_folder: bool = False
    global_types: bool = False
    callable_locals: bool = True
    flat_names: bool = False
    mapped_root: bool = False
    cycles: bool = False
    test_mark: str = ""
    exported: str = ""
    assignment_declares: bool = False
    doc_style: Literal["", "javadoc", "phpdoc"] = ""
    package: str = r"(?!node:)(?:@[^/]+/)?\w[\w-]*"
    front_files: Sequence[str] = ()
    public: str = r"(?:\w+__|[^_#\s]\S*) (?!private\b|protected\b)"
    methods_apart: bool = False
    type_first: bool = False
    overloads: bool = False
    inline_tests: str = ""


def _language(name: str, row: dict[str, Any]) -> Language:
    """A row with its defaults filled in, and with the name rules of its family."""
    if "grammar" not in row and "family" not in row:
        return Language(name, **row)
    family = row.get("family", name)
    head = _TABLES[family]
    defaults = {
        "family": family,
        "queries": [name] if "grammar" in row else [],
        "import_suffixes": ["", *(f".{suffix}" for suffix in head.get("suffixes", ()))],
    }
    inherited = {field: head[field] for field in _NAME_RULES if field in head}
    return Language(name, **(defaults | inherited | row))


_NAME_RULES = (
    *("imports", "import_suffixes", "accessors", "implicit_this", "shared_folder"),
    *("callable_locals", "mapped_root", "cycles", "test_mark", "assignment_declares"),
    "doc_style",
)
_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
LANGUAGES = {name: _language(name, row) for name, row in _TABLES.items()}
FAMILIES = {name: entry for name, entry in LANGUAGES.items() if entry.family == name}
"""The first language of each group whose files can refer to one another."""
_BY_SUFFIX = {suffix: name for name, entry in LANGUAGES.items() for suffix in entry.suffixes}
_BY_NAME = {file: name for name, entry in LANGUAGES.items() for file in entry.names}
_BY_SHEBANG = {program: name for name, entry in LANGUAGES.items() for program in entry.shebangs}


def language_of(path: str) -> str:
    """The language by file name alone; `text` where that says nothing."""
    name = path.rpartition("/")[2].lower()
    _, dot, suffix = name.rpartition(".")
    return _BY_NAME.get(name) or (_BY_SUFFIX.get(suffix) if dot else None) or "text"


def family_of(language: str | None) -> str:
    """The family that the code graph links a language with; empty if the graph does not read it."""
    return LANGUAGES[language].family if language in LANGUAGES else ""


def language_by_content(named: str, data: bytes) -> Language:
    """The language that a file's name gave, corrected by its shebang or by what it declares."""
    if named == "text" and (found := _SHEBANG.match(data[:200])):
        return LANGUAGES[_BY_SHEBANG.get(found.group(1).decode(), named)]
    claiming = (row for row in LANGUAGES.values() if row.claims and row.claims[0] == named)
    return next((r for r in claiming if re.search(r.claims[1].encode(), data)), LANGUAGES[named])


def language_named(name: str) -> str:
    """The language that a user means by a name, an alias or a suffix."""
    wanted = name.lower().lstrip(".")
    for language in LANGUAGES.values():
        if wanted in (language.name, *language.aliases, *language.suffixes):
            return language.name
    raise BadInput(f"Unknown language {name!r}. Choose from: {', '.join(LANGUAGES)}")
