"""A repository's own source files, the dependencies between them, and its key definitions."""

import posixpath
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from codecite import words
from codecite.graph.queries import CodeGraph
from codecite.graph.records import Definition, Link
from codecite.ingest.roles import Role, role_of
from codecite.languages.table import LANGUAGES, Language
from codecite.records import Span, Symbol
from codecite.repomap.usage import FileDependency, UsageIndex, usage_index
from codecite.store.snapshot import Snapshot

T = TypeVar("T")
CALLABLE = ("function", "method")
_CACHED_FILES = 1024
_NEARLY_ALL = 0.95  # of the code; with this much under `src`, the rest is tooling
_LONGEST_COUNTED = 1500  # lines; past this, a longer definition is no more important
_LONGEST_FUNCTION = 150  # the same for a function, where more is mostly a long list of cases
# Code that builds, measures, documents or packages the product, and is no part of it.
_TOOLING = re.compile(
    r"(?:^|/)\.|(?:^|/)(?:setup\.py|noxfile\.py|build\.rs|[^/]*\.config\.\w+|vitest\.[^/]*)$"
    r"|\.min\.js$|\.pyi$|^(?:scripts?|tools|hack|contrib|packaging|fuzz|bench\w*|test[_-][^/]*)/"
    r"|Benchmark\.\w+$|/examples/"
    r"|^(?:packages|apps)/(?:docs?|website)[^/]*/|(?:^|/)(?:fixtures|brew)/"
)
_SERVED = re.compile(r"(?:^|/)(?:static|dist)/")
_BUNDLED = re.compile(r"(?:deps|extern|externals?)/")
_INTERFACE = re.compile(r"(?:export )?interface ")
_VERSION_FOLDER = re.compile(r"((?:[^/]+/)*?)v(\d{1,3})/")
_UNPUBLISHED = re.compile(r'"private": *true')
_OWN_PACKAGE = re.compile(r'^(?: {0,4}"name": *|name *= *)"([^"]+)"', re.MULTILINE)
_PACKAGE_MANIFESTS = ("package.json", "Cargo.toml", "pyproject.toml")
_SMALL_PACKAGE = 0.1  # of the code; a larger private package is an application


class Dependency(NamedTuple):
    """How much one file or module uses another, and one place where it does."""

    uses: int
    """The lines with a reference. The graph misses some references, so this is a lower bound."""
    path: str
    line: int

    @classmethod
    def total(cls, found: Sequence[FileDependency]) -> "Dependency":
        """The sum of several files' dependencies, with its example from the strongest."""
        lines = {(use.path, line) for use in found for line in use.lines}
        strongest = max(found, key=lambda use: len(use.lines))
        return cls(len(lines), strongest.path, min(strongest.lines))


class RepoMap:
    """Ranks a snapshot's files and definitions. "The product" is its own source, in `code`."""

    def __init__(self, graph: CodeGraph) -> None:
        self.graph = graph
        self.snapshot = graph.snapshot
        self.links = lru_cache(_CACHED_FILES)(graph.outgoing)
        self.key_symbols = cache(self._key_symbols)
        self.inline_tests = cache(self._inline_tests)
        self._owned = lru_cache(_CACHED_FILES)(self._by_owner)
        self._derived: dict[object, Any] = {}

    @classmethod
    def of(cls, graph: CodeGraph) -> "RepoMap":
        """The map of a graph's snapshot, which is cached while the snapshot is open."""
        return graph.snapshot.derived(_maps).setdefault(cls, cls(graph))

    def derived(self, build: Callable[["RepoMap"], T]) -> T:
        """`build(self)`, computed once."""
        if build not in self._derived:
            self._derived[build] = build(self)
        value: T = self._derived[build]
        return value

    @cached_property
    def roles(self) -> dict[str, Role]:
        files = self.snapshot.files
        return {path: "vendored" if _BUNDLED.match(path) else role_of(path) for path in files}

    @cached_property
    def programs(self) -> list[str]:
        """Every file in a programming language."""
        files = self.snapshot.files
        return [path for path, file in files.items() if LANGUAGES[file.language].grammar]

    @cached_property
    def code(self) -> dict[str, int]:
        """The length of each file of the product: no tests, examples or tooling."""
        own = [
            path
            for path in self.programs
            if self.roles[path] == "source"
            and self.snapshot.files[path].language != "bash"
            and not (_TOOLING.search(path) or _SERVED.search(path))
        ]
        # A top folder that is mostly benchmarks holds their fixtures too.
        tops = Counter(path.partition("/")[0] for path in self.programs)
        benchmarks = Counter(p.partition("/")[0] for p in self.programs if "Benchmark." in p)
        own = [p for p in own if 2 * benchmarks[top := p.partition("/")[0]] <= tops[top]]
        # A folder that is mostly translations holds only those, whatever their files are called.
        folders = Counter(map(posixpath.dirname, self.programs))
        translated = Counter(
            posixpath.dirname(p) for p in self.programs if self.roles[p] == "translation"
        )
        own = [p for p in own if 2 * translated[folder := posixpath.dirname(p)] <= folders[folder]]
        lengths = {path: self.length(path) for path in own or self.programs}
        for manifest, text in self._package_manifests.items():
            folder = manifest[: manifest.rfind("/") + 1]
            # The manifest at the top of a workspace stands only for the files beside it.
            inside = {p for p in lengths if (p.startswith(folder) if folder else "/" not in p)}
            small = sum(map(lengths.__getitem__, inside)) < _SMALL_PACKAGE * sum(lengths.values())
            workspace = '"workspaces":' in text or "pnpm-workspace.yaml" in self.snapshot.files
            if small and _UNPUBLISHED.search(text) and (folder or workspace):
                lengths = {path: n for path, n in lengths.items() if path not in inside}
        # Where nearly all is under `src`, the other folders hold build scripts and the like.
        main = {p: n for p, n in lengths.items() if p.startswith("src/") or "/" not in p}
        under_src = sum(n for p, n in main.items() if "/" in p)
        return main if under_src > _NEARLY_ALL * sum(lengths.values()) else lengths

    @cached_property
    def manifests(self) -> list[str]:
        """The files near the top, where a project describes itself. The highest come first."""
        near = (p for p, role in self.roles.items() if role == "source" and p.count("/") < 3)
        return sorted(near, key=lambda path: path.count("/"))

    @cached_property
    def _package_manifests(self) -> dict[str, str]:
        paths = (p for p in self.manifests if posixpath.basename(p) in _PACKAGE_MANIFESTS)
        return {path: self.snapshot.text(path) for path in paths}

    @cached_property
    def own_packages(self) -> set[str]:
        """The names of the packages that the repository itself defines, as by `package_key`."""
        found = map(_OWN_PACKAGE.search, self._package_manifests.values())
        return {package_key(name[1]) for name in found if name}

    @cached_property
    def file_users(self) -> Counter[str]:
        """How many other files use each file."""
        return Counter(target for targets in self.usage.dependencies.values() for target in targets)

    def language(self, path: str) -> Language:
        return LANGUAGES[self.snapshot.file(path).language]

    def outside_imports(self, path: str) -> dict[str, int]:
        """The packages that a file imports, each with a line, the standard library aside."""
        found: dict[str, int] = {}
        language = self.language(path)
        for imported in self.graph.imports(path):
            name = re.match(language.package, imported.target)
            if not name or imported.target_path or self.in_tests(path, imported.line):
                continue
            standard = language.name == "python" and name[0] in sys.stdlib_module_names
            if not (standard or package_key(name[0]) in self.own_packages):
                found.setdefault(name[0], imported.line)
        return found

    def _inline_tests(self, path: str) -> list[range]:
        """The lines of each test or module of tests inside a source file, as Rust has them."""
        pattern = self.language(path).inline_tests
        if not pattern or self.roles[path] == "test":
            return []
        text, line, offset, ranges = self.snapshot.text(path), 1, 0, []
        for found in re.finditer(pattern, text, re.MULTILINE):
            line, offset = line + text.count("\n", offset, found.start()), found.start()
            ranges.append(range(line, line + found[0].count("\n") + 1))
        return ranges

    def in_tests(self, path: str, line: int) -> bool:
        """Whether a line of a source file is part of a test."""
        return any(line in lines for lines in self.inline_tests(path))

    def length(self, path: str) -> int:
        """A file's lines, up to the last that is not blank."""
        return self._lengths[path]

    @cached_property
    def _lengths(self) -> dict[str, int]:
        """From each file's last chunk, which spares reading the texts."""
        layout = self.snapshot.layout
        ends = np.zeros(len(layout.files), np.int64)
        np.maximum.at(ends, layout.file, layout.chunks["end"])
        return dict(zip(self.snapshot.files, ends.tolist(), strict=True))

    def under(self, folder: str) -> list[str]:
        """A folder's product code, or else whatever code it has."""
        prefix = f"{folder}/"
        own = [path for path in self.code if path.startswith(prefix)]
        return own or [path for path in self.programs if path.startswith(prefix)]

    def readme(self, folder: str = "") -> str | None:
        for suffix in (".md", ".rst", ".txt", ".markdown", ".adoc", ""):
            for name in ("README", "Readme", "readme"):
                if (path := posixpath.join(folder, name + suffix)) in self.snapshot.files:
                    return path
        return None

    @cached_property
    def main_readme(self) -> str | None:
        """The README at the top. Where that is a symbolic link, the one it most likely leads to."""
        if own := self.readme() or self.readme(".github"):
            return own
        if not any(re.fullmatch(r"(?i)readme(\.\w+)?", s.path) for s in self.snapshot.skipped):
            return None
        lines: Counter[str] = Counter({"docs": 0})
        for path, length in self.code.items():
            lines.update({path[: cut.start()]: length for cut in re.finditer("/", path)})
        return next(filter(None, (self.readme(folder) for folder, _ in lines.most_common())), None)

    @cached_property
    def usage(self) -> UsageIndex:
        crates = {
            package_key(name[1]): path.removesuffix("Cargo.toml")
            for path, text in self._package_manifests.items()
            if path.endswith("Cargo.toml") and (name := _OWN_PACKAGE.search(text))
        }
        return usage_index(self.snapshot, self.roles, self.in_tests, crates)

    def users(self, symbol: Symbol, *roles: Role) -> int:
        """How many other files, of these roles, use a definition."""
        using = self.usage.users.get((symbol.path, symbol.line), ())
        return sum(path != symbol.path and self.roles[path] in roles for path in using)

    def weight(self, symbol: Symbol) -> float:
        """Importance: a definition that is both widely used and substantial comes first."""
        # TypeScript may declare one thing twice, as an interface and as a constant.
        merged = self.namesakes(symbol) if _INTERFACE.match(symbol.signature) else [symbol]
        used = max(self.users(s, "source") + self.users(s, "test", "example") / 2 for s in merged)
        lines = sum(own.end_line - own.line + 1 for own in (*merged, *self._methods_apart(symbol)))
        longest = _LONGEST_FUNCTION if symbol.kind in CALLABLE else _LONGEST_COUNTED
        weight: float = (1 + used) ** 0.5 * min(lines, longest) ** 0.6
        only_declares = all(s.kind == "type" or _INTERFACE.match(s.signature) for s in merged)
        minor = only_declares or symbol.name.endswith(("Error", "Exception"))
        minor = minor or is_test_kit(symbol.path) or self._is_superseded(symbol.path)
        return weight * (0.3 if minor else 1) * (1 if self.is_public(symbol) else 0.5)

    def namesakes(self, symbol: Symbol) -> list[Symbol]:
        """The definitions of its name in its file, itself included, such as its overloads."""
        beside = self._owned(symbol.path).get(symbol.name.rpartition(".")[0], ())
        return [other for other in beside if other.name == symbol.name] or [symbol]

    def _is_superseded(self, path: str) -> bool:
        """Whether a file is in a folder such as `v1/` that has a `v2/` beside it."""
        found = _VERSION_FOLDER.match(path)
        return bool(found and int(found[2]) < self._latest_versions.get(found[1], 0))

    @cached_property
    def _latest_versions(self) -> dict[str, int]:
        found = filter(None, map(_VERSION_FOLDER.match, self.code))
        return dict(sorted((folder[1], int(folder[2])) for folder in found))

    def ranked(self, paths: Iterable[str]) -> list[Symbol]:
        """The classes, types and functions at the top of these files, by importance."""
        weighed = (entry for path in paths for entry in self.key_symbols(path))
        return [symbol for _, symbol in sorted(weighed, key=lambda entry: -entry[0])]

    def _key_symbols(self, path: str) -> list[tuple[float, Symbol]]:
        """A file's top definitions with their weights, and methods of other files' types."""
        symbols = self.snapshot.symbols(path)
        here = {symbol.name for symbol in symbols}
        top = {
            symbol.name: symbol
            for symbol in symbols
            if symbol.kind in ("class", "type", *CALLABLE)
            and here.isdisjoint((symbol.name.rpartition(".")[0], *symbol.name.split(".")[:-1][:1]))
            and " " not in symbol.name  # such as a method of Rust's `impl Trait for &'a T`
            and not self.in_tests(path, symbol.line)
        }
        return [(self.weight(symbol), symbol) for symbol in top.values()]

    def members(self, owner: Symbol) -> list[Symbol]:
        """What a class defines. In Go, C++ and Rust, methods stand outside its lines."""
        paths = [owner.path]
        if self.language(owner.path).methods_apart:
            paths = self._siblings[posixpath.dirname(owner.path)]
        return [member for path in paths for member in self._owned(path).get(owner.name, ())]

    def bases(self, owner: Symbol) -> list[Symbol]:
        """A class's bases, without those from outside the repository."""
        targets = (link.target for link in self.graph.hierarchy(owner).bases if link.target)
        return [base for base in map(self.symbol_of, targets) if base]

    def _methods_apart(self, symbol: Symbol) -> list[Symbol]:
        if symbol.kind in CALLABLE or symbol.path.endswith(".py"):
            return []
        inside = range(symbol.line, symbol.end_line + 1)
        return [m for m in self.members(symbol) if m.path != symbol.path or m.line not in inside]

    def _by_owner(self, path: str) -> dict[str, list[Symbol]]:
        owned = defaultdict(list)
        for symbol in self.snapshot.symbols(path):
            owned[symbol.name.rpartition(".")[0]].append(symbol)
        return owned

    @cached_property
    def _siblings(self) -> dict[str, list[str]]:
        folders = defaultdict(list)
        for path in self.programs:
            folders[posixpath.dirname(path)].append(path)
        return folders

    def is_public(self, symbol: Symbol) -> bool:
        declared = f"{symbol.bare_name} {symbol.signature}"
        return bool(re.match(self.language(symbol.path).public, declared))

    def links_in(self, symbol: Symbol) -> list[Link]:
        lines = range(symbol.start_line, symbol.end_line + 1)
        return [link for link in self.links(symbol.path) if link.line in lines]

    def symbol_of(self, definition: Definition) -> Symbol | None:
        """The symbol of a graph's definition. Of overload stubs and a body, it is the body."""
        owner = definition.name.rpartition(".")[0]
        members = self._owned(definition.path).get(owner, ())
        named = [symbol for symbol in members if symbol.name == definition.name]
        if self.language(definition.path).overloads:
            bodies = (s for s in named if s.line == definition.line and s.kind != "declaration")
            named = list(bodies) or named
        return max(named, key=lambda symbol: symbol.end_line - symbol.line, default=None)

    def at(self, place: Symbol | Definition | Link | Dependency) -> Span:
        """The one line that holds a name or a use."""
        return self.snapshot.span(place.path, place.line, place.line)

    def whole(self, symbol: Symbol) -> Span:
        return self.snapshot.span(symbol.path, symbol.start_line, symbol.end_line, symbol.name)

    def dependency(self, sources: Sequence[str], targets: Collection[str]) -> Dependency | None:
        """How much the files `sources` use the files `targets`, or None if they do not."""
        wanted = targets if isinstance(targets, set) else set(targets)
        found = [
            use
            for source in sources
            for target, use in self.usage.dependencies.get(source, {}).items()
            if target in wanted
        ]
        return Dependency.total(found) if found else None


def is_test_kit(path: str) -> bool:
    """Whether a source file only helps to write tests, as `django/test/client.py` does."""
    return not {"test", "testing", "testutil", "testutils"}.isdisjoint(words.words(path))


def package_key(name: str) -> str:
    """A distribution's name and the name that imports it, in one spelling where they are alike."""
    return re.sub(r"^py(?=yaml)|^python_", "", name.lower().replace("-", "_"))


def is_likely(link: Link) -> bool:
    """Whether a reference is resolved, or its name has several words and so is hardly chance."""
    if link.certainty == "resolved" or not link.target:
        return True
    return len(words.split(link.target.name.rpartition(".")[2])) > 1


def _maps(_: Snapshot) -> dict[type[RepoMap], RepoMap]:
    return {}
