"""Where execution starts: installed commands, scripts, programs and request handlers."""

import re
from typing import NamedTuple

from codecite.i18n import Translator
from codecite.markup import code
from codecite.records import Span, Symbol
from codecite.repomap import patterns
from codecite.repomap.flows import Flows, script
from codecite.repomap.repo_map import CALLABLE, RepoMap, is_test_kit

_CALLS_OF_A_SCRIPT = 3  # at the top of a file with definitions; fewer are mere set-up
_DIRECTIVE = re.compile(r"#(if|ifdef|ifndef|else|endif)\b")
_HOPS = 6  # far enough to tell a server from a client that only has many options
_MOST_RANKED = 300  # with more programs than this, following their calls takes too long


class Program(NamedTuple):
    name: str
    kind: str
    """Markdown."""
    at: Span
    root: Symbol | None
    """The code that runs first."""


def entry_points(repo_map: RepoMap, t: Translator) -> list[Program]:
    """The places where execution starts: installed commands first, and examples last."""
    snapshot = repo_map.snapshot
    entries = []
    for found in patterns.find(snapshot, "executable", repo_map.manifests):
        named = repo_map.graph.find(found.value.replace(":", ".")) if ":" in found.value else ()
        root = repo_map.symbol_of(named[0]) if named else None
        kind = t("command that runs {target}", target=code(found.value))
        entries.append(Program(found.name, kind, found.at, root))
    readme = snapshot.text(repo_map.main_readme) if repo_map.main_readme else ""
    paths = [
        path
        for path in repo_map.programs
        if path in repo_map.code
        or repo_map.roles[path] == "example"
        or (repo_map.roles[path] == "source" and (path in readme or path.startswith("tools/")))
    ]
    commanded = {entry.root for entry in entries if entry.root}
    started: list[Program] = []
    for found in patterns.find(snapshot, "start", paths):
        path, line = found.at.path, found.at.start_line
        root = (
            snapshot.enclosing(path, line)
            if found.name
            else script(path, line, repo_map.length(path))
        )
        if repo_map.in_tests(path, line) or _is_switched(repo_map.snapshot.lines(path)[:line]):
            continue
        name = root.name if root and "." in root.name else path
        if not (started and started[-1].name == name) and root not in commanded:
            started.append(Program(name, t.pick(found.entry["label"]), found.at, root))
    known = {entry.at.path for entry in started}
    for path in paths:
        if path not in known and (first := _unguarded_start(repo_map, path)):
            root = script(path, 1, repo_map.length(path))
            started.append(Program(path, t("script"), snapshot.span(path, first, first), root))

    started = [
        entry._replace(kind=t("{kind}, an example or benchmark", kind=entry.kind))
        if repo_map.roles[entry.at.path] == "example"
        else entry
        for entry in started
    ]
    flows = Flows(repo_map)

    def order(entry: Program) -> tuple[bool, bool, bool, bool, float]:
        path = entry.at.path
        # A guard at the foot of a module that others import is mostly a self-test.
        library = bool(entry.root and not entry.root.name) and path in repo_map.file_users
        minor = is_test_kit(path) or path not in repo_map.code or (library and path not in readme)
        runs = flows.reach(entry.root, _HOPS) if entry.root and len(started) < _MOST_RANKED else 0
        return repo_map.roles[path] == "example", minor, path not in readme, "/" in path, -runs

    return entries + sorted(started, key=order)


def _is_switched(above: list[str]) -> bool:
    """Whether C's preprocessor keeps a line only on request, as with `#ifdef SELF_TEST`."""
    conditions: list[str] = []
    for found in filter(None, map(_DIRECTIVE.match, above)):
        if found[1] in ("else", "endif"):
            del conditions[-1:]
        if found[1] != "endif":
            conditions.append(found[1])
    return not {"if", "ifdef"}.isdisjoint(conditions)


def _unguarded_start(repo_map: RepoMap, path: str) -> int | None:
    """The first statement that does work, in a Python file that nothing uses and no package has."""
    folder, _, name = path.rpartition("/")
    packaged = f"{folder}/__init__.py" in repo_map.snapshot.files
    if not path.endswith(".py") or (
        name != "__main__.py" and (packaged or path in repo_map.file_users)
    ):
        return None
    # A call in an assignment has the variable as its owner, and may be mere set-up.
    calls = [link.line for link in repo_map.links(path) if link.role == "call" and not link.within]
    defined = any(symbol.kind in (*CALLABLE, "class") for symbol in repo_map.snapshot.symbols(path))
    enough = _CALLS_OF_A_SCRIPT if defined and name != "__main__.py" else 1
    return calls[0] if len(calls) >= enough else None
