"""What it takes to run a system: its stack, its configuration and its commands."""

import posixpath
import re
from collections import Counter, defaultdict

from codecite import words
from codecite.i18n import Translator
from codecite.markup import code
from codecite.records import Span, Symbol
from codecite.repomap import patterns
from codecite.repomap.patterns import PatternMatch
from codecite.repomap.quoting import sentence, snippet
from codecite.repomap.repo_map import CALLABLE, RepoMap, is_test_kit, package_key
from codecite.report.class_page import fields
from codecite.report.page import Part, Row, row, some_names

_CONFIG_CLASS = re.compile(r"(?:Config|Configuration|Settings|Args|Arguments|Options)$")
_CONFIG_PATH = re.compile(r"(?i)config|settings|options|flags|arg(?:ument)?s")
_CONFIG_FILE = re.compile(
    r"(?:^|/)(?:\w+_settings\.py|settings\.py|\.env\.\w+|(?:config|settings)[^/]*\.(?:ya?ml|toml|ini))$"
    r"|(?:^|/)(?:\w+_)?configs?(?:_\w+)?/.*\.(?:ya?ml|toml|json)$"
)
_RECORD = re.compile(
    r"@(?:\w+\.)?(?:dataclass|define|frozen|Entity)\b|@attr\.s"
    r"|\b(?:struct|record|data class)\b|^(?:export )?interface \w+(?:<.*>)? (?:extends .*)?\{"
    r"|[(,] *(?:\w+\.)?(?:BaseModel|NamedTuple|TypedDict|Model|DeclarativeBase|Schema|Struct)[,)]"
    r"|\btype \w+(?:<.*>)? = \{"
)
_NAMED_FILE = re.compile(r"(?<![\w<{$/.=-])[\w./-]+\.(?:go|py|[cm]?[jt]s|rb|rs|sh)\b")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
_FIELDS_NAMED = 6
_COMMANDS_PER_JOB = 4


def stack(repo_map: RepoMap, t: Translator) -> Part:
    lengths: Counter[str] = Counter()
    for path, lines in repo_map.code.items():
        lengths[repo_map.snapshot.file(path).language] += lines
    # A `.h` file is parsed as C++, which does not make a C project one in C++.
    if all(p.endswith(".h") for p in repo_map.code if repo_map.language(p).name == "cpp"):
        lengths["c"] += lengths.pop("cpp", 0) if lengths["c"] else 0
    main = {name: n for name, n in lengths.most_common() if n * 100 >= lengths.total()}
    languages = t.join(
        t("{language} ({lines:,} lines)", language=language, lines=lines)
        for language, lines in main.items()
    )
    declared = _declared(repo_map, set(main))
    importers: Counter[str] = Counter()
    for path in repo_map.code:
        imported = [f"{package_key(name)}/" for name in repo_map.outside_imports(path)]
        importers.update(n for n in declared if any(i.startswith(f"{n}/") for i in imported))
    uses = {
        "runtime": t("runtime"),
        "required": t("required"),
        "optional": t("optional or for development"),
    }

    def order(name: str) -> tuple[int, int]:
        return list(uses).index(declared[name][0]), -importers[name]

    rows = [
        row(
            code(found.name),
            code(found.value) if found.value else "",
            uses[use],
            str(importers[name] or ""),
            at=[found.at],
        )
        for name in sorted(declared, key=order)
        for use, found in [declared[name]]
    ]
    if not rows:
        return Part(t("Tech stack"), [row(t("Written in {languages}.", languages=languages))])
    columns = (t("Name"), t("Version"), t("Need"), t("Source files that import it, at least"))
    note = t("Written in {languages}.", languages=languages)
    return Part(t("Tech stack"), rows, columns, note, most=12)


def _declared(repo_map: RepoMap, languages: set[str]) -> dict[str, tuple[str, PatternMatch]]:
    """Each dependency's use and declaration, from the manifests of the product's own folders."""
    folders = {path[: cut.end()] for path in repo_map.code for cut in re.finditer("^|/", path)}
    manifests = [
        path
        for path in repo_map.manifests
        if path[: path.rfind("/") + 1] in folders or path.startswith("requirements/")
    ]
    lines: dict[Span, list[PatternMatch]] = defaultdict(list)
    for found in patterns.find(repo_map.snapshot, "dependency", manifests):
        wanted = not languages.isdisjoint(found.entry.get("languages", languages))
        if wanted and package_key(found.name) not in repo_map.own_packages:
            lines[found.at].append(found)
    matches = [found for same in lines.values() for found in same if found.entry is same[0].entry]
    fallback = "optional" if any(f.entry["use"] == "required" for f in matches) else "required"
    declared: dict[str, tuple[str, PatternMatch]] = {}
    for found in sorted(matches, key=lambda found: found.entry["use"] in ("optional", "fallback")):
        use = fallback if found.entry["use"] == "fallback" else found.entry["use"]
        declared.setdefault(package_key(found.name), (use, found))
    return declared


def data_models(repo_map: RepoMap, t: Translator, ranked: list[Symbol]) -> Part:
    records = (s for s in ranked if s.kind not in CALLABLE and not _CONFIG_CLASS.search(s.name))
    rows = _with_fields(repo_map, t, [symbol for symbol in records if _is_record(repo_map, symbol)])
    note = t("Its main structs and records.")
    return Part(t("Data models"), rows[:8], (t("Name"), t("Fields"), t("Purpose")), note)


def configuration(repo_map: RepoMap, t: Translator, ranked: list[Symbol]) -> Part:
    classes = [s for s in ranked if s.kind not in CALLABLE and _CONFIG_CLASS.search(s.name)]
    classes = [s for s in classes if _is_record(repo_map, s) or repo_map.users(s, "source") > 1]
    # Elsewhere, a type such as `SaveEventArgs` is only a function's parameters.
    classes = [
        s
        for s in classes
        if _CONFIG_PATH.search(s.path)
        or (repo_map.is_public(s) and not s.name.endswith(("Args", "Arguments", "Options")))
    ]
    folders = defaultdict(list)
    for path, role in repo_map.roles.items():
        wanted = role in ("source", "example") and not path.startswith(".")
        if wanted and _CONFIG_FILE.search(path) and repo_map.length(path):
            folders[path.partition("/")[0]].append(path)
    rows = []
    for paths in list(folders.values())[:3]:
        first = min(paths, key=lambda path: path.count("/"))
        names = t.names((s.name for s in repo_map.snapshot.symbols(first) if s.name.isupper()), 5)
        like = t("One of several such files.") if paths[1:] else ""
        rows.append(row(code(first), names, like, at=[repo_map.snapshot.span(first, 1, 1)]))
    rows += _with_fields(repo_map, t, classes)
    note = t("Files and types whose names mark them as settings.")
    return Part(t("Configuration"), rows, (t("Name"), t("Fields"), t("Purpose")), note, most=10)


def _is_record(repo_map: RepoMap, symbol: Symbol) -> bool:
    head = repo_map.snapshot.lines(symbol.path)[symbol.start_line - 1 : symbol.line]
    code_only = (line for line in head if not line.lstrip().startswith(("#", "/", "*")))
    public = repo_map.is_public(symbol) and not is_test_kit(symbol.path)
    return public and bool(_RECORD.search("\n".join(code_only)))


def _with_fields(repo_map: RepoMap, t: Translator, symbols: list[Symbol]) -> list[Row]:
    return [
        row(
            code(symbol.name),
            some_names(t, names, _FIELDS_NAMED),
            sentence(symbol.doc, 100),
            at=[repo_map.at(symbol)],
        )
        for symbol in symbols
        if len(names := fields(repo_map, symbol)) > 1
    ]


def environment(repo_map: RepoMap, t: Translator) -> Part:
    reads = defaultdict(list)
    for found in patterns.find(repo_map.snapshot, "environment", repo_map.code):
        path, module = found.at.path, found.entry.get("python_uses")
        near = (
            link.name for link in repo_map.links(path) if -1 <= link.line - found.at.start_line <= 0
        )
        of_process = not (module and path.endswith(".py")) or any(
            n.startswith(module) for n in near
        )
        if beside := found.entry.get("beside"):
            siblings = repo_map.under(posixpath.dirname(path))
            of_process = any(beside in repo_map.snapshot.text(sibling) for sibling in siblings)
        name = _constant(repo_map, found) if found.entry.get("constant") else found.name
        if name and of_process and not repo_map.in_tests(path, found.at.start_line):
            reads[name].append(found)
    own = package_key(repo_map.snapshot.repo)
    rows = []
    for name in sorted(reads, key=lambda n: (not n.lower().startswith(own), -len(reads[n]), n)):
        first = reads[name][0]
        default = code(first.value) if first.value not in ("", "None") else ""
        rows.append(row(code(name), default, at=[first.at]))
    note = t("Those that the code names where it reads or sets them. It may take others too.")
    return Part(
        t("Environment variables"), rows, (t("Variable"), t("Default there")), note, most=20
    )


def _constant(repo_map: RepoMap, read: PatternMatch) -> str | None:
    """The text of a constant such as `const EnvMode = "APP_MODE"`, if it has only one."""
    assigned = re.compile(
        rf"""\b{read.name}\b[^=\n(),]{{0,20}}= *["']([A-Z][A-Z\d_]+)["'] *;? *$"""
    )
    folder = posixpath.dirname(read.at.path)
    # A local's name, such as `key`, means other things in other files.
    shared = read.name[0].isupper() or len(words.split(read.name)) > 1
    paths = repo_map.snapshot.paths_mentioning(read.name) if shared else [read.at.path]
    near = (
        path
        for path in paths
        if path in repo_map.code and (path.startswith(folder) or read.name.isupper())
    )
    lines = (line for path in near for line in repo_map.snapshot.lines(path) if read.name in line)
    values = {found[1] for found in map(assigned.search, lines) if found}
    return values.pop() if len(values) == 1 else None


def commands(repo_map: RepoMap, t: Translator) -> Part:
    snapshot = repo_map.snapshot
    paths = sorted(snapshot.files, key=lambda path: (path.count("/"), "readme" not in path.lower()))
    known = [f"/{path}" for path in (*paths, *(skipped.path for skipped in snapshot.skipped))]
    manager = next((name for file, name in _LOCK_FILES.items() if f"/{file}" in known), "npm")
    jobs: dict[str, dict[str, Row]] = {
        job: {} for job in ("Install", "Build", "Run", "Test", "Lint")
    }
    for found in patterns.find(snapshot, "command", paths):
        typed = re.sub(r"\s+# .*", "", re.sub(r"\\\s*\n", " ", found.name)).strip()
        command = found.entry.get("prefix", "").replace("npm", manager) + typed
        job = next((j for j in patterns.table("job") if re.search(j["matches"], command)), {})
        # A README also shows how to run a file that its reader is to write.
        files = (f"/{name.lstrip('./')}" for name in _NAMED_FILE.findall(command))
        exists = all(any(path.endswith(file) for path in known) for file in files)
        if exists and "label" in job and len(rows := jobs[job["label"][0]]) < _COMMANDS_PER_JOB:
            cells = snippet(command, 160), snippet(found.value) if found.value else ""
            rows.setdefault(command, row(t.pick(job["label"]), *cells, at=[found.at]))
    note = t("As the repository's own files give or imply them. None was run.")
    listed = [entry for rows in jobs.values() for entry in rows.values()]
    return Part(t("How to run and test it"), listed, (t("To"), t("Command"), t("Which runs")), note)
