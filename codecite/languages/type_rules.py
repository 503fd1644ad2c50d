"""The rows of `types.toml`: how each language's expressions and standard types behave."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from codecite.languages.table import LANGUAGES

_Words = frozenset[str]


@dataclass(frozen=True, slots=True)
class TypeRules:
    """The comment at the top of `types.toml` explains each field."""

    nodes: Mapping[str, list[str]] = field(default_factory=dict)
    interfaces: Mapping[str, list[str]] = field(default_factory=dict)
    converts: Mapping[str, list[str]] = field(default_factory=dict)
    standard: re.Pattern[str] = re.compile("(?!)")
    builtins: _Words = frozenset()
    containers: _Words = frozenset()
    results: _Words = frozenset()
    wrappers: _Words = frozenset()
    wrapper_methods: _Words = frozenset()
    yielding: _Words = frozenset()
    keeping: _Words = frozenset()
    constructors: _Words = frozenset()
    universal: re.Pattern[str] = re.compile("(?!)")
    makers: _Words = frozenset()
    fields_apart: _Words = frozenset()
    self_type: _Words = frozenset()
    closed: bool = False
    members_inside: bool = False
    binds_late: bool = False


@cache
def type_rules(language: str) -> TypeRules:
    rows = tomllib.loads(Path(__file__).with_name("types.toml").read_text(encoding="utf-8"))
    merged: dict[str, Any] = {}
    own = LANGUAGES[language]
    family = (row for row in LANGUAGES.values() if row.family == own.family)
    for folder in dict.fromkeys(folder for row in family for folder in row.queries):
        for name, value in rows.get(folder, {}).items():
            if name == "nodes" and folder not in own.queries:
                continue
            if isinstance(value, dict):
                lists = {key: words.split() for key, words in value.items()}
                merged[name] = merged.get(name, {}) | lists
            elif name in ("standard", "universal"):
                merged[name] = re.compile(value, re.VERBOSE)
            elif isinstance(value, str):
                merged[name] = merged.get(name, frozenset()).union(value.split())
            else:
                merged[name] = value
    return TypeRules(**merged)
