"""What a file is for, judged by its path.

`role_of` gives the broad role, which the graph, the report and ranking share. `purposes_of` draws
the finer lines that only ranking needs, such as a changelog among the documents.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from codecite.languages.table import LANGUAGES, language_of

Role = Literal["source", "test", "example", "doc", "vendored", "translation"]
Purpose = Role | Literal["changelog", "legacy", "generated", "build", "config", "strings"]
"""`strings` are the English messages of a translated product."""

# Lower down, `deps` or `external` is often the product's own code for reaching other systems.
_VENDORED = re.compile(
    r"(?i)(?:^|/)(?:_?vendor(?:ed|s)?|third[_-]?party|3rd[_-]?party|bower_components)/"
    r"|^(?:deps|extern|externals?|subprojects|pods)/[^/]+/"
)
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:__(?:tests|mocks|fixtures|snapshots)__|test_?data|e2e|cypress"
    r"|(?:\w+[_.-])?[tT]ests|tests_\w+)/"
)
# Below the top, a folder named `test` is often a product's own testing library.
_TOP_TEST_FOLDER = re.compile(
    r"^(?:t|test|test[_-]\w[\w-]*|testing|spec|fuzz)/|(?:^|/)src/(?:test|\w+Test)/"
    r"|^(?:packages|apps|modules)/[^/]+/(?:test|spec)/"
)
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*|conftest\.py|tests\.(?:py|rs))$"
    r"|(?:[_.-](?:unit)?(?:test|spec)|Tests?)\.\w+$"
)
_EXAMPLE = re.compile(
    r"(?i)(?:^|/)(?:_?examples?|samples|demos?|tutorials?|playground|bench(?:es|marks?|suite)?)/"
    r"|(?:[_.-]bench|[a-z_.-]benchmarks?|\.stories)\.\w+$"
)
_DOC = re.compile(
    r"(?i)^(?:(?:packages|apps)/)?(?:docs?(?:[_-][\w-]+)?|documentation|website|wiki)/"
)
_LOCALE = re.compile(
    r"(?:^|/)(?i:_?locales?|langs?|languages|i18n|l10n|intl|translations?|messages)/(?:[^/]+/)*?"
    r"(?:\w+\.)?(?P<code>[a-z]{2})(?:[_-][A-Za-z]{2,4}){0,2}(?P<end>\.\w+$|/)"
)
_CHANGELOG = re.compile(
    r"(?i)(?:^|/)(?:\d+-)?(?:change_?logs?|changes|history|news|release[_-]?notes|releases"
    r"|whats_?new|\.changeset|changelog\.d)(?:[._-][^/]*$|$|/)"
)
_GENERATED = re.compile(
    r"(?:^|/)(?:_*generated_*|dist)/|[._-](?:generated|gen|pb|pb2|pb2_grpc|g|designer)\.\w+$"
    r"|\.snap$"
)
_RETIRED = re.compile(r"(?i)(?:^|/)_?(?:legacy|deprecated|obsolete|old|attic)/")
_VERSION_FOLDER = re.compile(r"(?:^|(?<=/))v(\d+)/")
_BUILD = re.compile(
    r"(?i)^(?:\.github/(?:workflows|actions)|\.circleci|\.buildkite|\.?ci)/|^(?:scripts|hack)/[^/]+$"
    r"|(?:^|/)(?:(?:gnu)?makefile[\w.]*|[\w.-]*(?:docker|container)file[\w.-]*|justfile|rakefile"
    r"|jenkinsfile|procfile|gemfile|taskfile\.ya?ml|(?:docker-)?compose[\w.-]*\.ya?ml"
    r"|cmakelists\.txt|meson\.build|configure\.ac|build\.(?:rs|sbt|zig|bazel)|[\w.-]+\.mk"
    r"|(?:package|composer)\.json|(?:cargo|pyproject)\.toml|setup\.(?:py|cfg)|tox\.ini|noxfile\.py"
    r"|pom\.xml|[\w.-]+\.gradle(?:\.kts)?|go\.mod|[\w.-]+\.csproj|requirements[\w.-]*\.txt"
    r"|\.(?:gitlab-ci|travis|goreleaser|pre-commit-config)\.ya?ml)$"
)


def role_of(path: str) -> Role:
    if path.endswith((".po", ".pot")):
        return "translation"
    if _VENDORED.search(path):
        return "vendored"
    if _TEST_FOLDER.search(path) or _TOP_TEST_FOLDER.search(path):
        return "test"
    if _locale_of(path) not in (None, "en"):
        return "translation"
    if LANGUAGES[language_of(path)].split in ("markdown", "rst"):
        return "doc"
    if _TEST_FILE.search(path):
        return "test"
    # Java and Kotlin packages are often named `com.example`.
    if _EXAMPLE.search(re.sub(r"src/main/.*/", "", path)):
        return "example"
    # A Go package may be named `doc`.
    return "doc" if _DOC.match(path) and not path.endswith(".go") else "source"


def purposes_of(paths: Sequence[str]) -> list[Purpose]:
    """The purpose of each file of one repository. `v3/` is legacy where `v4/` lies beside it."""
    newest: dict[str, int] = defaultdict(int)
    versions = [_VERSION_FOLDER.search(path) for path in paths]
    for found in filter(None, versions):
        parent = found.string[: found.start()]
        newest[parent] = max(newest[parent], int(found[1]))
    return [
        _purpose(path, bool(found and int(found[1]) < newest[path[: found.start()]]))
        for path, found in zip(paths, versions, strict=True)
    ]


def _purpose(path: str, superseded: bool) -> Purpose:
    role = role_of(path)
    if role not in ("source", "doc"):
        return role
    is_code = LANGUAGES[language_of(path)].grammar is not None
    if not is_code and _CHANGELOG.search(path) and (role == "doc" or "." not in path):
        return "changelog"
    if role == "doc":
        return role
    if _BUILD.search(path):
        return "build"
    if _GENERATED.search(path):
        return "generated"
    if superseded or _RETIRED.search(path):
        return "legacy"
    if _locale_of(path):
        return "strings"
    return role if is_code else "config"


def _locale_of(path: str) -> str | None:
    """The language code in a path such as `locales/de.json` or `i18n/pt-BR/app.yml`."""
    found = _LOCALE.search(path)
    # `lang/go/parser.go` and `messages/db.py` are code, though `locales/de.ts` is a translation.
    if found and LANGUAGES[language_of(path)].grammar and not re.search("locale|i18n|l10n", path):
        return None
    return found["code"] if found else None
