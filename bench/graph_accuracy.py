"""Compares the Python graph with grimp and jedi: `python -m bench.graph_accuracy`.

Symbols and the lines that spell them are sampled with `ast`, so the graph has no say in what it
is asked. jedi then says, for each such line, which definition it means.
"""

import argparse
import ast
import json
import random
import subprocess
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_cache_path

from bench.graph_corpora import PROJECTS, Project, open_project

_SYMBOLS = 200
_LINES_PER_SYMBOL = 10
_TARGETS = {"import precision": 0.99, "import recall": 0.99, "precision": 0.97, "recall": 0.97}
# A process of its own, since the packages may be installed and imported in this one.
_GRIMP = """
import json, sys
sys.path.insert(0, sys.argv[1])
import grimp
graph = grimp.build_graph(*sys.argv[2:], cache_dir=None)
print(json.dumps({m: sorted(graph.find_modules_directly_imported_by(m)) for m in graph.modules}))
"""
_Place = tuple[str, int]
_Answers = dict[str, list[list[str | int]]]


@dataclass
class _Source:
    defined: defaultdict[tuple[str, str], set[int]] = field(
        default_factory=lambda: defaultdict(set)
    )
    """The lines that define each path and qualified name."""
    spelt: defaultdict[str, set[_Place]] = field(default_factory=lambda: defaultdict(set))
    """The lines that use each bare name."""


def compare_imports(project: Project, verbose: bool) -> dict[str, float]:
    command = [sys.executable, "-P", "-c", _GRIMP, str(project.import_root), *project.packages]
    listed = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    theirs = {(a, b) for a, targets in listed.items() for b in targets if a != b}
    ours = {
        (edge.source, edge.target)
        for path in _python_paths(project, own=True)
        for edge in project.graph.imports(path)
        # grimp does not enter a folder that lacks `__init__.py`.
        if edge.target_path and edge.source in listed and edge.target in listed
    }
    if verbose:
        print(f"only ours: {sorted(ours - theirs)}\nonly grimp's: {sorted(theirs - ours)}")
    return {
        "import edges": len(theirs),
        "import precision": len(ours & theirs) / len(ours),
        "import recall": len(ours & theirs) / len(theirs),
    }


def compare_references(
    project: Project, seed: int, answers: _Answers, verbose: bool
) -> dict[str, float]:
    source, chance = _read(project), random.Random(seed)
    own = set(_python_paths(project, own=True))
    symbols = [
        (path, name)
        for path, name in sorted(source.defined)
        if path in own and not name.endswith("__") and source.spelt[_bare(name)]
    ]
    sampled = {}
    for symbol in chance.sample(symbols, min(_SYMBOLS, len(symbols))):
        places = sorted(source.spelt[_bare(symbol[1])])
        sampled[symbol] = chance.sample(places, min(_LINES_PER_SYMBOL, len(places)))
    _ask_jedi(
        project, {(*p, _bare(s[1])) for s, places in sampled.items() for p in places}, answers
    )

    counts = Counter[str]()
    for (path, name), places in sampled.items():
        found = project.graph.refs(f"{path}::{name}").references
        ours = {(one.path, one.line): one.certainty for one in reversed(found)}
        for place in places:
            meant = answers[_question(*place, _bare(name))]
            right = any(p == path and line in source.defined[path, name] for p, line in meant)
            verdict = "yes" if right else "no" if meant else "silent"
            outcome = f"{ours.get(place, 'absent')} {verdict}"
            counts[outcome] += 1
            if verbose and outcome in ("resolved no", "resolved silent", "absent yes"):
                print(f"{outcome}: {path}::{name} at {place[0]}:{place[1]}; jedi: {meant}")
    judged = counts["resolved yes"] + counts["resolved no"]
    true = counts["resolved yes"] + counts["possible yes"] + counts["absent yes"]
    return {
        "symbols": len(sampled),
        "lines": counts.total(),
        "references by jedi": true,
        "precision": counts["resolved yes"] / judged,
        "precision, jedi's silence as wrong": counts["resolved yes"]
        / (judged + counts["resolved silent"]),
        "recall": 1 - counts["absent yes"] / true,
        "recall of resolved alone": counts["resolved yes"] / true,
    }


def _python_paths(project: Project, *, own: bool) -> list[str]:
    """With `own`, only those of the project's packages."""
    root = project.import_root.relative_to(project.folder)
    tops = tuple(f"{(root / package).as_posix()}/" for package in project.packages) if own else ""
    return [p for p in project.graph.snapshot.files if p.endswith(".py") and p.startswith(tops)]


def _read(project: Project) -> _Source:
    source = _Source()
    for path in _python_paths(project, own=False):
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse((project.folder / path).read_bytes())
        except SyntaxError:
            continue
        lines = defaultdict(set)
        for name, line in _definitions(tree, ""):
            source.defined[path, name].add(line)
            lines[_bare(name)].add(line)
        for node in ast.walk(tree):
            if isinstance(node, ast.Name | ast.Attribute | ast.alias):
                word = (
                    getattr(node, "id", "")
                    or getattr(node, "attr", "")
                    or getattr(node, "name", "")
                )
                if node.end_lineno and node.end_lineno not in lines[word]:
                    source.spelt[word].add((path, node.end_lineno))
    return source


def _definitions(parent: ast.AST, prefix: str) -> Iterator[tuple[str, int]]:
    """Classes, functions, variables and attributes, but nothing local."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.ClassDef):
            yield prefix + node.name, node.lineno
            yield from _definitions(node, f"{prefix}{node.name}.")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield prefix + node.name, node.lineno
            for inner in ast.walk(node) if prefix else ():
                match inner:
                    case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                        yield prefix + inner.attr, inner.lineno
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield prefix + node.id, node.lineno
        elif not isinstance(node, ast.comprehension | ast.Lambda):
            yield from _definitions(node, prefix)


def _ask_jedi(project: Project, questions: set[tuple[str, int, str]], answers: _Answers) -> None:
    by_path = defaultdict(list)
    for path, line, word in sorted(questions):
        if _question(path, line, word) not in answers:
            by_path[path].append((line, word))
    state = None
    for path, asked in by_path.items():
        script = project.script(path)
        # Each script would analyse every module that it needs anew, which is most of the time.
        state = script._inference_state = state or script._inference_state
        state.inferred_element_counts.clear()
        tokens = script._module_node.get_used_names()  # `get_names` would infer every name
        for line, word in asked:
            columns = [token.column for token in tokens.get(word, ()) if token.line == line]
            found = [
                n for column in columns for n in script.goto(line, column, follow_imports=True)
            ]
            answers[_question(path, line, word)] = [
                [str(name.module_path).removeprefix(f"{project.folder}/"), name.line or 0]
                for name in found
                # For an attribute that it cannot place, jedi gives back the very line.
                if (name.module_path, name.line) != (project.folder / path, line)
                or name.type == "param"
            ]


def _question(path: str, line: int, word: str) -> str:
    return f"{path}:{line}:{word}"


def _bare(name: str) -> str:
    return name.rpartition(".")[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=list(PROJECTS), help=", ".join(PROJECTS))
    parser.add_argument("--seed", type=int, default=0)
    cache = user_cache_path("codecite-bench") / "jedi"
    parser.add_argument("--answers", type=Path, default=cache, help="keeps jedi's answers")
    parser.add_argument("--verbose", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    results = {}
    for name in options.projects:
        project = open_project(name)
        kept = options.answers / f"{name}.json"
        answers = json.loads(kept.read_text()) if kept.exists() else {}
        results[name] = compare_imports(project, options.verbose)
        results[name] |= compare_references(project, options.seed, answers, options.verbose)
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(answers))
    print(f"| | {' | '.join(results)} | Target |\n|{'---|' * (len(results) + 2)}")
    missed = []
    for measure in next(iter(results.values())):
        values = [figures[measure] for figures in results.values()]
        cells = [f"{value:,}" if isinstance(value, int) else f"{value:.1%}" for value in values]
        target = f"{_TARGETS[measure]:.0%}" if measure in _TARGETS else ""
        print(f"| {measure} | {' | '.join(cells)} | {target} |")
        missed += [measure] * (min(values) < _TARGETS.get(measure, 0))
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
