"""Translates codecite's fixed sentences, in the manner of gettext.

The code holds the English, as in `t("Callers of {name}", name=name)`. The files of `locales/zh/`
map it to Chinese. A test keeps the two in step, and finds the sentences by the name `t`.
"""

import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from codecite.errors import BadInput
from codecite.markup import code

LANGS = ("en", "zh")


@cache
def catalog(lang: str) -> dict[str, str]:
    """Each English sentence with its translation, from all files of `locales/LANG/`."""
    files = sorted(Path(__file__).with_name("locales").glob(f"{lang}/*.toml"))
    return {k: v for file in files for k, v in tomllib.loads(file.read_text("utf-8")).items()}


class Translator:
    def __init__(self, lang: str) -> None:
        if lang not in LANGS:
            raise BadInput(f"Unknown language {lang!r}. Choose from: {', '.join(LANGS)}")
        self.lang = lang
        self._translated = catalog(lang)

    def __call__(self, english: str, /, **values: object) -> str:
        phrase = self._translated.get(english, english)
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
