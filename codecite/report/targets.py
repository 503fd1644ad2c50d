"""What a user means by a target: a path, a dotted name, a symbol or some words."""

import posixpath
import re
from collections import Counter, defaultdict
from pathlib import Path

from codecite import words
from codecite.errors import BadInput, NotFound
from codecite.graph.records import Definition
from codecite.records import Symbol
from codecite.repomap.architecture import Module
from codecite.repomap.repo_map import CALLABLE, RepoMap

_LONGEST = 500
_FEWEST_HITS = 3  # a name counts three, and a signature or doc one
_CLEAR_TOPIC = 3  # the score at which a topic comes before a method of that name
_FILLER = words.stems("code module folder package part logic implementation system work")


def resolve(repo_map: RepoMap, target: str | None) -> tuple[Symbol | Module | None, list[str]]:
    """What a target names, with None for the whole system, and any warnings."""
    given = (target or "").strip().strip("`").removesuffix("()")
    if len(given) > _LONGEST:
        raise BadInput(f"A target has at most {_LONGEST} characters")
    path = posixpath.normpath(given.replace("\\", "/"))
    source = Path(repo_map.snapshot.repository.source.location)
    if source.is_absolute() and Path(path).is_relative_to(source):
        path = Path(path).relative_to(source).as_posix()
    if path == ".":
        return None, []
    if module := _module_at(repo_map, path):
        return module, []
    if any(skipped.path == path for skipped in repo_map.snapshot.skipped):
        repo_map.snapshot.file(path)  # says why it was skipped
    defined = [] if " " in given and "::" not in given else _definitions(repo_map, given)
    folders = [folder for folder in _folders(repo_map) if f"/{folder}".endswith(f"/{path}")]
    # A plain word names a topic sooner than some method that is called so.
    plain = given.isalpha() and given.islower()
    weighty = any(
        isinstance(d, Symbol) and d.path in repo_map.code and "." not in d.name for d in defined
    )
    if len(folders) == 1 and (plain or not defined):
        return _module_at(repo_map, folders[0]), []
    if defined and (not plain or weighty or isinstance(defined[0], Module)):
        return defined[0], _others(given, defined)
    topical = not (words.looks_like_code(given) or re.search(r"\w[./:]+\w", given))
    if topical and (module := _topic(repo_map, given, least=_CLEAR_TOPIC if defined else 0)):
        return module, [
            f"{given!r} was taken to mean {module.label}",
            *_others(given, [module, *defined]),
        ]
    if defined:
        return defined[0], _others(given, defined)
    if given.lower() == repo_map.snapshot.repo.lower():
        return None, []
    near = repo_map.snapshot.near_names(given)
    hint = f". Did you mean {', '.join(near)}?" if near else ""
    raise NotFound(f"{repo_map.snapshot.repo} has no symbol, file, folder or topic {given!r}{hint}")


def _module_at(repo_map: RepoMap, path: str) -> Module | None:
    files = [path] if path in repo_map.snapshot.files else repo_map.under(path)
    return Module.of(repo_map, path, files) if files else None


def _folders(repo_map: RepoMap) -> set[str]:
    return {path[: cut.start()] for path in repo_map.code for cut in re.finditer("/", path)}


def _definitions(repo_map: RepoMap, name: str) -> list[Symbol | Module]:
    """What a name may mean: product code before tests, and then by importance."""

    def meant(definition: Definition) -> Symbol | Module | None:
        if definition.kind == "module":
            return _module_at(repo_map, definition.path.removesuffix("/__init__.py"))
        symbol = repo_map.symbol_of(definition)
        return symbol if symbol and symbol.kind != "variable" else None

    def order(found: Symbol | Module) -> tuple[bool, float]:
        if isinstance(found, Module):
            return found.files[0] not in repo_map.code, -found.lines
        return found.path not in repo_map.code, -repo_map.weight(found)

    definitions = repo_map.graph.find(name)
    found = {entry for entry in map(meant, definitions) if entry}
    if not found and not name.islower():  # a constant or an attribute is explained by its home
        homes = (
            repo_map.snapshot.enclosing(d.path, d.line) or _module_at(repo_map, d.path)
            for d in definitions
        )
        found = set(filter(None, homes))
    return sorted(sorted(found, key=_spelled), key=order)


def _spelled(found: Symbol | Module) -> str:
    return found.path if isinstance(found, Module) else f"{found.path}::{found.name}"


def _others(given: str, found: list[Symbol | Module]) -> list[str]:
    others = [_spelled(other) for other in found[1:] if other != found[0]]
    more = f" and {len(others) - 5} more" if len(others) > 5 else ""
    return [f"{given!r} also names {', '.join(others[:5])}{more}"] if others else []


def _with_folders(path: str) -> list[str]:
    return [path, *(path[: cut.start()] for cut in re.finditer("/", path))]


def _defined_in(repo_map: RepoMap, path: str) -> list[Symbol]:
    return [s for s in repo_map.snapshot.symbols(path) if s.kind in (*CALLABLE, "class", "type")]


def _sizes(repo_map: RepoMap) -> Counter[str]:
    """How many definitions each file and folder of the product holds."""
    sizes: Counter[str] = Counter()
    for path in repo_map.code:
        sizes.update(dict.fromkeys(_with_folders(path), len(_defined_in(repo_map, path))))
    return sizes


def _topic(repo_map: RepoMap, topic: str, least: float) -> Module | None:
    """The file or folder in which the words are both frequent and dense."""
    wanted = {words.stem(word) for word in words.words(topic) if word not in words.STOPWORDS}
    wanted = wanted - _FILLER or wanted
    hits: dict[str, Counter[str]] = defaultdict(Counter)
    sizes = repo_map.derived(_sizes)
    layout = repo_map.snapshot.layout
    files = {int(i) for stem in wanted for i in layout.file[repo_map.snapshot.chunks_with(stem)]}
    for path in repo_map.code.keys() & {layout.files[i].path for i in files}:
        own: Counter[str] = Counter()
        for symbol in _defined_in(repo_map, path):
            named = wanted & words.stems(symbol.name)
            own.update(dict.fromkeys(named, 3))
            own.update(wanted & words.stems(f"{symbol.signature} {symbol.doc[:200]}") - named)
        for place in _with_folders(path):
            hits[place] += own

    def score(place: str) -> float:
        # A name such as `dataloader` runs its words together.
        name = place.rpartition("/")[2].lower()
        named = {
            stem for stem in wanted if stem in words.stems(name) or (stem[3:] and stem in name)
        }
        held = named | wanted & words.stems(place) | hits[place].keys()
        covered = len(held) / len(wanted)
        share = len(named) / len(wanted)
        count = hits[place].total() / len(wanted) + 3 * sizes[place] * share
        if covered <= 0.5 or count < _FEWEST_HITS:
            return 0
        dense: float = covered**3 * count / (sizes[place] + 10) ** 0.7
        return dense * (1 + 2 * share**2)

    # A folder that is most of the product holds every topic, and is the home of none.
    whole = sum(sizes[path] for path in repo_map.code) * 0.8
    places = [place for place in sorted(sizes) if place in repo_map.code or sizes[place] <= whole]
    best = max(places, key=score, default=None) if wanted else None
    if not best or score(best) <= least:
        return None
    # A topic that a folder's files share belongs to the folder.
    folder = posixpath.dirname(best)
    shared = folder in places and hits[folder].total() > 1.5 * hits[best].total()
    return _module_at(repo_map, folder if shared and score(folder) > 0.75 * score(best) else best)
