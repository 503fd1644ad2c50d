"""First questions for a newcomer, about the definitions that matter most in a repository."""

from codecite.records import Symbol
from codecite.repomap.flows import Flows, is_constructor
from codecite.repomap.repo_map import CALLABLE, RepoMap

_CORE_FILES = 8  # The most used files. Ranking only these keeps it quick on a large repository.
_CANDIDATES = 20


def suggested_questions(repo_map: RepoMap) -> list[str]:
    """Each names a definition that the repository has once, so that it has one answer."""
    users, lengths = repo_map.file_users, repo_map.code
    core = sorted(lengths, key=lambda path: -(1 + users[path]) * lengths[path])[:_CORE_FILES]
    top = repo_map.ranked(core)[:_CANDIDATES]
    members = (member for symbol in top[:_CORE_FILES] for member in repo_map.members(symbol))
    # Calls are followed only within those files, for the same reason.
    flows = Flows(repo_map, lambda symbol: symbol.path in core)
    functions = sorted(
        (one for one in dict.fromkeys([*top, *members]) if _worth_asking(repo_map, one)),
        key=lambda function: -flows.prominence(function),
    )
    forms = {
        "What is `{}` for?": [symbol for symbol in top if symbol.kind not in CALLABLE],
        "How does `{}` work?": functions,
        "Who calls `{}`?": [one for one in functions if repo_map.users(one, "source")],
        "Which tests cover `{}`?": [one for one in functions if repo_map.users(one, "test")],
    }
    questions = ["Give me an overview of this repository"]
    asked: set[str] = set()
    for form, symbols in forms.items():
        names = (symbol.name for symbol in symbols if symbol.name not in asked)
        if name := next((name for name in names if _is_in_one_file(repo_map, name)), None):
            asked.add(name)
            questions.append(form.format(name))
    return questions


def _is_in_one_file(repo_map: RepoMap, name: str) -> bool:
    return len({found.path for found in repo_map.graph.find(name)}) == 1


def _worth_asking(repo_map: RepoMap, symbol: Symbol) -> bool:
    """A public function that is no constructor."""
    special = symbol.bare_name.startswith("__") or is_constructor(symbol)
    return symbol.kind in CALLABLE and repo_map.is_public(symbol) and not special
