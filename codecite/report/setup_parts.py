"""What it takes to run a system: its stack, its configuration and its commands."""

import re
from collections import Counter, defaultdict

from codecite.i18n import Translator
from codecite.markup import code
from codecite.records import Symbol
from codecite.repomap import patterns
from codecite.repomap.patterns import Found
from codecite.repomap.quoting import sentence, snippet
from codecite.repomap.repo_map import CALLABLE, RepoMap
from codecite.report.class_page import fields
from codecite.report.page import Part, Row, row

_CONFIG_CLASS = re.compile(r"(?:Config|Configuration|Settings|Args|Arguments|Options)$")
_CONFIG_FILE = re.compile(
    r"(?:^|/)(?:\w+_settings\.py|settings\.py|\.env\.\w+|(?:config|settings)[^/]*\.(?:ya?ml|toml|ini))$"
    r"|(?:^|/)(?:\w+_)?configs?(?:_\w+)?/.*\.(?:ya?ml|toml|json)$"
)
_RECORD = re.compile(
    r"@(?:\w+\.)?(?:dataclass|define|frozen|Entity)\b|@attr\.s"
    r"|\b(?:struct|interface|record|data class)\b"
    r"|[(,] *(?:\w+\.)?(?:BaseModel|NamedTuple|TypedDict|Model|DeclarativeBase|Schema|Struct)[,)]"
    r"|\btype \w+(?:<.*>)? = \{"
)
_TESTS = re.compile(r"test|\btox\b|\bnox\b|\bcheck\b|\blint\b")
_INSTALLS = re.compile(r"\b(?:install|(?:add|get|sync|create|build|cmake|venv)\b)")
_COMMANDS_PER_JOB = 4


def stack(repo_map: RepoMap, t: Translator) -> Part:
    lengths: Counter[str] = Counter()
    for path, lines in repo_map.code.items():
        lengths[repo_map.snapshot.file(path).language] += lines
    main = {name: n for name, n in lengths.most_common() if n * 100 >= lengths.total()}
    languages = t.join(
        t("{language} ({lines:,} lines)", language=language, lines=lines)
        for language, lines in main.items()
    )
    declared: dict[str, Found] = {}
    for found in patterns.find(repo_map.snapshot, "dependency", repo_map.manifests):
        if not main.keys().isdisjoint(found.entry.get("languages", main)):
            declared.setdefault(_package(found.name), found)
    importers: Counter[str] = Counter()
    for path in repo_map.code:
        importers.update({_package(name) for name in repo_map.outside_imports(path)})
    uses = {
        "runtime": t("runtime"),
        "required": t("required"),
        "optional": t("optional or for development"),
    }

    def order(name: str) -> tuple[int, int]:
        return list(uses).index(declared[name].entry["use"]), -importers[name]

    rows = [
        row(
            code(found.name),
            code(found.value) if found.value else "",
            uses[found.entry["use"]],
            str(importers[name] or ""),
            at=[found.at],
        )
        for name in sorted(declared, key=order)
        for found in [declared[name]]
    ]
    if not rows:
        return Part(t("Tech stack"), [row(t("Written in {languages}.", languages=languages))])
    columns = (t("Name"), t("Version"), t("Need"), t("Files that import it"))
    note = t("Written in {languages}.", languages=languages)
    return Part(t("Tech stack"), rows, columns, note, most=12)


def _package(name: str) -> str:
    """A distribution's name and the name that imports it, in one spelling where they are alike."""
    return re.sub(r"^py(?=yaml)|^python_", "", name.lower().replace("-", "_"))


def data_models(repo_map: RepoMap, t: Translator, ranked: list[Symbol]) -> Part:
    records = (s for s in ranked if s.kind not in CALLABLE and not _CONFIG_CLASS.search(s.name))
    rows = _with_fields(repo_map, t, [symbol for symbol in records if _is_record(repo_map, symbol)])
    return Part(t("Data models"), rows, (t("Name"), t("Fields"), t("Purpose")), most=8)


def configuration(repo_map: RepoMap, t: Translator, ranked: list[Symbol]) -> Part:
    classes = [s for s in ranked if s.kind not in CALLABLE and _CONFIG_CLASS.search(s.name)]
    classes = [s for s in classes if _is_record(repo_map, s) or repo_map.users(s, "source") > 1]
    folders = defaultdict(list)
    for path, role in repo_map.roles.items():
        wanted = role in ("source", "example") and not path.startswith(".")
        if wanted and _CONFIG_FILE.search(path) and repo_map.length(path):
            folders[path.partition("/")[0]].append(path)
    rows = []
    for paths in list(folders.values())[:3]:
        first = min(paths, key=lambda path: path.count("/"))
        names = t.names((s.name for s in repo_map.snapshot.symbols(first) if s.name.isupper()), 5)
        like = t("One of {count} such files.", count=len(paths)) if paths[1:] else ""
        rows.append(row(code(first), names, like, at=[repo_map.snapshot.span(first, 1, 1)]))
    rows += _with_fields(repo_map, t, classes)
    return Part(t("Configuration"), rows, (t("Name"), t("Fields"), t("Purpose")), most=10)


def _is_record(repo_map: RepoMap, symbol: Symbol) -> bool:
    head = repo_map.snapshot.lines(symbol.path)[symbol.start_line - 1 : symbol.line]
    code_only = (line for line in head if not line.lstrip().startswith(("#", "/", "*")))
    return repo_map.is_public(symbol) and bool(_RECORD.search("\n".join(code_only)))


def _with_fields(repo_map: RepoMap, t: Translator, symbols: list[Symbol]) -> list[Row]:
    return [
        row(
            code(symbol.name),
            t.names(names, 5),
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
        if not (module and path.endswith(".py")) or any(name.startswith(module) for name in near):
            reads[found.name].append(found)
    own = _package(repo_map.snapshot.repo)
    rows = []
    for name in sorted(reads, key=lambda n: (not n.lower().startswith(own), -len(reads[n]), n)):
        first = reads[name][0]
        default = code(first.value) if first.value not in ("", "None") else ""
        rows.append(row(code(name), default, at=[first.at]))
    return Part(t("Environment variables"), rows, (t("Variable"), t("Default")), most=15)


def commands(repo_map: RepoMap, t: Translator) -> Part:
    paths = sorted(
        repo_map.snapshot.files, key=lambda path: (path.count("/"), "readme" not in path.lower())
    )
    jobs: dict[str, dict[str, Row]] = {t("Install"): {}, t("Run"): {}, t("Test"): {}}
    install, run, test = jobs
    for found in patterns.find(repo_map.snapshot, "command", paths):
        command = found.entry.get("prefix", "") + re.sub(r"\\\s*\n", " ", found.name).strip()
        job = install if _INSTALLS.search(command) else test if _TESTS.search(command) else run
        if len(jobs[job]) < _COMMANDS_PER_JOB:
            jobs[job].setdefault(command, row(job, snippet(command, 160), at=[found.at]))
    rows = [entry for found in jobs.values() for entry in found.values()]
    note = t("As the repository's own files give or imply them. None was run.")
    return Part(t("How to run and test it"), rows, (t("To"), t("Command")), note)
