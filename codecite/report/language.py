"""The report's languages. The code holds the English; `LANG.toml` maps it to another."""

import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from codecite.errors import BadInput
from codecite.markup import code

LANGS = ("en", "zh")


@cache
def data_file(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / name).read_text(encoding="utf-8"))


class Phrases:
    def __init__(self, lang: str) -> None:
        if lang not in LANGS:
            raise BadInput(f"Unknown language {lang!r}. Choose from: {', '.join(LANGS)}")
        self.lang = lang
        self._translated = {} if lang == "en" else data_file(f"{lang}.toml")

    def __call__(self, english: str, /, **values: object) -> str:
        phrase: str = self._translated.get(english, english)
        return phrase.format(**values)

    def pick(self, label: Sequence[str]) -> str:
        """One of a data file's labels, which come in the order of `LANGS`."""
        return label[min(LANGS.index(self.lang), len(label) - 1)]

    def join(self, items: Iterable[str], most: int = 100) -> str:
        """The distinct items, and a count of those past `most`."""
        distinct = list(dict.fromkeys(items))
        shown = self(", ").join(distinct[:most])
        if len(distinct) <= most:
            return shown
        return self("{items} and {count} more", items=shown, count=len(distinct) - most)

    def names(self, names: Iterable[str], most: int = 6) -> str:
        return self.join(map(code, names), most)
