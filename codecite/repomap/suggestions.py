"""First questions for a newcomer, about the definitions that matter most in a repository."""

import math

from codecite.records import Symbol
from codecite.repomap.repo_map import CALLABLE, RepoMap

_CORE_FILES = 8  # The most used files. Ranking only these keeps it quick on a large repository.
_CANDIDATES = 20


def suggested_questions(repo_map: RepoMap) -> list[str]:
    """Each names a definition that the repository has, so that it has an answer."""
    users, lengths = repo_map.file_users, repo_map.code
    core = sorted(lengths, key=lambda path: -(1 + users[path]) * lengths[path])[:_CORE_FILES]
    top = repo_map.ranked(core)[:_CANDIDATES]
    members = (member for symbol in top[:_CORE_FILES] for member in repo_map.members(symbol))
    functions = sorted(
        (one for one in dict.fromkeys([*top, *members]) if _worth_asking(repo_map, one)),
        key=lambda function: -_reach(repo_map, function),
    )
    classes = [symbol for symbol in top if symbol.kind not in CALLABLE]
    called = [one for one in functions[1:] if repo_map.users(one, "source")]
    tested = [one for one in functions[1:] if repo_map.users(one, "test") and one not in called[:1]]
    return [
        "Give me an overview of this repository",
        *(f"What is `{one.name}` for?" for one in classes[:1]),
        *(f"How does `{one.name}` work?" for one in functions[:1]),
        *(f"Who calls `{one.name}`?" for one in called[:1]),
        *(f"Which tests cover `{one.name}`?" for one in tested[:1]),
    ]


def _reach(repo_map: RepoMap, function: Symbol) -> float:
    """High for a function that calls many others here and is used from many files."""
    calls = {one.target for one in repo_map.links_in(function) if one.role == "call" and one.target}
    return len(calls) * math.sqrt(1 + repo_map.users(function, "source", "test", "example"))


def _worth_asking(repo_map: RepoMap, symbol: Symbol) -> bool:
    """A public function that is no constructor."""
    *owners, name = symbol.name.split(".")
    is_constructor = name.startswith("__") or name in ("constructor", *owners)
    return symbol.kind in CALLABLE and repo_map.is_public(symbol) and not is_constructor
