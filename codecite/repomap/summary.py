"""The repository map as a few lines of plain text, for a model's prompt."""

import posixpath
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from codecite.graph.edges import edges
from codecite.graph.queries import CodeGraph
from codecite.markup import visible
from codecite.repomap.description import describe
from codecite.repomap.quoting import clip
from codecite.repomap.repo_map import RepoMap

_DESCRIPTION_SHARE = 0.15  # of the budget
_OTHER_FOLDERS = 4  # named for each kind
_KINDS = {"test": "Tests", "doc": "Docs", "example": "Examples", "vendored": "Vendored"}
_CROWDING = 0.5
"""A folder's nth file scores n ** -0.5 of its importance, so that no folder takes every place."""


class _Outline(NamedTuple):
    description: str
    files: list[str]
    """The product's files, in the order in which they are given a place."""
    others: list[str]
    """One line for each kind of folder that is not the product's."""


def summarize(graph: CodeGraph, budget: int) -> str:
    """What the project is, and its folders with their main files, in about `budget` characters."""
    outline = RepoMap.of(graph).derived(_outline)
    head = [clip(outline.description, int(budget * _DESCRIPTION_SHARE))] * bool(outline.description)
    head.append("Source folders, each with its main files:")
    room = budget - sum(len(line) + 1 for line in (*head, *outline.others))
    shown: dict[str, list[str]] = defaultdict(list)
    for path in outline.files:
        folder, name = posixpath.split(path)
        room -= len(name) + 1 + (0 if folder in shown else len(f"{folder}/: (+10 more)\n"))
        if room < 0:
            break
        shown[folder].append(name)
    sizes = Counter(map(posixpath.dirname, outline.files))
    lines = []
    for folder, names in sorted(shown.items()):
        left = sizes[folder] - len(names)
        lines.append(f"{folder or '.'}/: {' '.join(names)}" + f" (+{left} more)" * bool(left))
    if left := len(sizes) - len(shown):
        lines.append(f"(+{left} more folders)")
    return "\n".join(map(visible, (*head, *lines, *outline.others)))


def _outline(repo_map: RepoMap) -> _Outline:
    said = describe(repo_map)
    importance = _importance(repo_map)
    taken: Counter[str] = Counter()
    scores = {}
    for path in sorted(importance, key=lambda path: -importance[path]):
        taken[posixpath.dirname(path)] += 1
        scores[path] = importance[path] / taken[posixpath.dirname(path)] ** _CROWDING
    files = sorted(scores, key=lambda path: -scores[path])
    return _Outline(said[0].first_sentence if said else "", files, _other_folders(repo_map))


def _importance(repo_map: RepoMap) -> dict[str, float]:
    """Each product file's length, weighted by how many others it uses or is used by."""
    paths = list(repo_map.snapshot.files)
    degree = np.zeros(len(paths))
    if found := edges(repo_map.snapshot):
        own = np.array([path in repo_map.code for path in paths], bool)
        kept = found.certain & own[found.source_file] & own[found.target_file]
        pairs = np.unique(found.source_file[kept] * len(paths) + found.target_file[kept])
        for end in np.divmod(pairs, len(paths)):
            degree += np.bincount(end, minlength=len(paths))
    neighbours = dict(zip(paths, degree.tolist(), strict=True))
    return {path: (n * (1 + neighbours[path])) ** 0.5 for path, n in repo_map.code.items()}


def _other_folders(repo_map: RepoMap) -> list[str]:
    """For each kind, the highest folders that hold no product code, the fullest first."""
    product = {path[: i + 1] for path in repo_map.code for i, c in enumerate(path) if c == "/"}
    held: dict[str, Counter[str]] = defaultdict(Counter)
    for path, role in repo_map.roles.items():
        above = (path[: i + 1] for i, character in enumerate(path) if character == "/")
        folder = next((folder for folder in above if folder not in product), None)
        if folder and not folder.startswith("."):
            held[folder][role] += 1
    kinds = defaultdict(list)
    for folder in sorted(held, key=lambda folder: -held[folder].total()):
        kinds[held[folder].most_common(1)[0][0]].append(folder)
    return [
        f"{label}: {' '.join(kinds[role][:_OTHER_FOLDERS])}"
        for role, label in _KINDS.items()
        if kinds[role]
    ]
