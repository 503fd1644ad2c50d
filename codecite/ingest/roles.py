"""What a file is for, by its path. Ranking, the graph and the report agree on it."""

import re
from typing import Literal

from codecite.languages.table import LANGUAGES, language_of

Role = Literal["source", "test", "example", "doc", "vendored", "translation"]

_VENDORED = re.compile(r"(?i)(?:^|/)(?:_?vendor(?:ed)?|third[_-]?party|3rdparty)/")
_TEST_FOLDER = re.compile(r"(?:^|/)(?:__tests__|testdata|(?:\w+[_.-])?[tT]ests)/")
# Below the top, a folder named `test` is often a product's own testing library.
_TOP_TEST_FOLDER = re.compile(r"^(?:test|testing|spec|e2e)/|(?:^|/)src/test/")
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*|conftest\.py|tests\.py)$|(?:[_.-](?:unit)?(?:test|spec)|Tests?)\.\w+$"
)
_EXAMPLE = re.compile(r"(?i)(?:^|/)(?:examples?|samples|demos?|bench(?:es|marks?)?|tutorials?)/")
_DOC = re.compile(r"(?i)^(?:docs?|documentation)/")


def role_of(path: str) -> Role:
    if path.endswith((".po", ".pot")):
        return "translation"
    if _VENDORED.search(path):
        return "vendored"
    prose = LANGUAGES[language_of(path)].split in ("markdown", "rst")
    if _TEST_FOLDER.search(path) or _TOP_TEST_FOLDER.search(path):
        return "test"
    if prose:
        return "doc"
    if _TEST_FILE.search(path):
        return "test"
    # Java and Kotlin packages are often named `com.example`.
    if _EXAMPLE.search(path.partition("src/main/")[0]):
        return "example"
    # A Go package may be named `doc`.
    return "doc" if _DOC.match(path) and not path.endswith(".go") else "source"
