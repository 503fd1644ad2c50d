"""Finds the suite that a name or path means, in any of the layouts that the harness reads."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from codecite.errors import BadInput, NotFound, redact
from codecite.eval.rows import SuiteRow, fields, read_rows, read_text
from codecite.eval.suite import Pin, Question, Suite, parse

_BUILTIN = Path(__file__).with_name("builtin")
_SHIPPED = {"builtin": _BUILTIN, "builtin-everyday": _BUILTIN / "everyday"}
_UNNAMED = ""  # the repository of a question that names none
_LISTED_REPO = re.compile(r"([\w.-]+)\s+(\S+)\s+(\S+)")  # its name, source and commit


def load_suite(given: str, repos: Sequence[str] = ()) -> Suite:
    """Read a shipped suite, a file or a folder. `repos` chooses repositories, or locates them."""
    path = _SHIPPED.get(given) or Path(given).expanduser()
    if not path.exists():
        raise NotFound(f"No suite {given!r}. Give {', '.join(_SHIPPED)}, or a file or folder")
    reader = _SuiteReader(path.resolve().stem)
    reader.read(path, repos)
    if not reader.questions:
        raise BadInput(f"{given} holds no questions")
    return reader.suite(repos)


class _SuiteReader:
    def __init__(self, name: str) -> None:
        self.name = name
        self.labels = ""
        self.pins: dict[str, Pin] = {}
        self.questions: dict[str, Question] = {}
        self.warnings: list[str] = []
        self.files: list[Path] = []
        self._ignored: set[str] = set()

    def read(self, path: Path, repos: Sequence[str]) -> None:
        if (path / "suite.yaml").is_file():
            self._read_file(path / "suite.yaml")
            return
        # A published layout may be named by its root, its questions' folder or one of the files.
        for root in (path, *path.resolve().parents[:2]):
            folder, pins = self._published(root)
            files = {name: folder / f"{name}.jsonl" for name in pins}
            wanted = [name for name, file in files.items() if _is_within(file, path, root)]
            if wanted:
                chosen = [name for name in wanted if name in map(name_in, repos)]
                for name in chosen if len(chosen) == len(repos) > 0 else wanted:
                    self.pins[name] = pins[name]
                    self._add(self._rows(files[name]), files[name], name)
                return
        if path.is_dir():
            raise BadInput(f"{path} holds no suite.yaml, repos.txt, repo_commit.txt or corpora.txt")
        self._read_file(path)

    def suite(self, repos: Sequence[str]) -> Suite:
        named = dict.fromkeys(question.repo for question in self.questions.values())
        pins = {name: self.pins.get(name) or self._implied_pin(name) for name in named}
        if repos:
            pins = dict(_choose(given, pins) for given in repos)
            if len(pins) < len(set(repos)):
                raise BadInput("--repo names one repository of the suite twice")
        shown = {name: _shown_name(name, pin) for name, pin in pins.items()}
        if len(set(shown.values())) < len(shown):
            shown = {name: redact(name) or "." for name in pins}
        questions = tuple(
            question.model_copy(update={"repo": shown[question.repo]})
            for question in self.questions.values()
            if question.repo in pins
        )
        if self._ignored:
            self.warnings.append(f"Ignored fields: {', '.join(sorted(self._ignored))}")
        pins = {shown[name]: pin for name, pin in pins.items()}
        return Suite(
            self.name, pins, questions, self.labels, tuple(self.warnings), tuple(self.files)
        )

    def _implied_pin(self, name: str) -> Pin:
        if name and self.pins:
            raise BadInput(
                f"A question is on {name!r}, and `repos` has only {', '.join(self.pins)}"
            )
        if len(self.pins) > 1:
            raise BadInput("The suite has several repositories, so each question needs a `repo`")
        return Pin(path=name or ".")

    def _published(self, root: Path) -> tuple[Path, dict[str, Pin]]:
        """The questions' folder and the pins of a folder that lists its repositories in a file."""
        pins = {}
        if (listing := root / "repo_commit.txt").is_file():
            for where, line in self._lines(listing):
                url, _, commit = " ".join(line.split()).partition(" ")
                pins[name_in(url)] = parse(Pin, {"git": url, "commit": commit}, where)
            return root / "Benchmark", pins
        if (listing := root / "corpora.txt").is_file():
            for where, line in self._lines(listing):
                pins[line.partition("==")[0]] = parse(Pin, {"pypi": line}, where)
        elif (listing := root / "repos.txt").is_file() and (root / "questions").is_dir():
            for where, line in self._lines(listing):
                if listed := _LISTED_REPO.fullmatch(line):
                    name, source, commit = listed.groups()
                    on_github = re.fullmatch(r"\w[\w.-]*/[\w.-]+", source)
                    url = f"https://github.com/{source}" if on_github else source
                    pins[name] = parse(Pin, {"git": url, "commit": commit}, where)
        return root / "questions", pins

    def _lines(self, path: Path) -> list[tuple[str, str]]:
        lines = enumerate(map(str.strip, read_text(path, self.warnings).split("\n")), 1)
        return [(f"{path}, line {n}", line) for n, line in lines if line and line[0] != "#"]

    def _rows(self, path: Path) -> list[Any]:
        self.files.append(path.resolve())
        return read_rows(path, self.warnings)

    def _read_file(self, path: Path) -> None:
        values = self._rows(path)
        top = (
            _fields(values[0], path) if len(values) == 1 and isinstance(values[0], SuiteRow) else {}
        )
        if not top.keys() & {"questions", "repos"}:
            self._add(values, path, _UNNAMED)
            return
        self._ignored |= top.keys() - {"name", "labels", "repos", "questions"}
        self.name, self.labels = top.get("name", self.name), top.get("labels", "")
        repos = top.get("repos", {})
        if not isinstance(self.name, str) or not isinstance(self.labels, str):
            raise BadInput(f"{path}: `name` and `labels` must be text")
        if not isinstance(repos, dict) or not all(isinstance(r, SuiteRow) for r in repos.values()):
            raise BadInput(
                f"{path}: `repos` must map each name to its source, as `app: {{path: .}}`"
            )
        for name, row in repos.items():
            source = _fields(row, path)
            questions = source.pop("questions", [])
            self.pins[name] = parse(Pin, source, f"{path}, line {row.line}").relative_to(
                path.parent
            )
            self._add_listed(questions, path, name)
        only = next(iter(repos)) if len(repos) == 1 else _UNNAMED
        self._add_listed(top.get("questions", []), path, only)

    def _add_listed(self, listed: Any, path: Path, repo: str) -> None:
        """Add questions that are written in place, or in the file that `listed` names."""
        if isinstance(listed, str):
            path = path.parent / listed
            listed = self._rows(path)
        self._add(listed if isinstance(listed, list) else [listed], path, repo)

    def _add(self, rows: list[Any], path: Path, repo: str) -> None:
        for number, row in enumerate(rows, 1):
            # JSON that is nested in one object has no line of its own.
            lined = isinstance(row, SuiteRow) and (number == 1 or row.line > 1)
            where = f"{path}, line {row.line}" if lined else f"{path}, question {number}"
            question = parse(Question, {"question": row} if isinstance(row, str) else row, where)
            if isinstance(row, SuiteRow):
                self._ignored |= fields(row).keys() - {"", *Question.model_fields}
                if fields(row).get("evidence") not in (None, [], "[]") and not question.evidence:
                    self._ignored.add("evidence")
            if question.id in self.questions:
                raise BadInput(f"{where}: the id {question.id!r} is used twice")
            name = question.repo or repo
            key = question.id or self._new_id(question, name if name in self.pins else "q")
            self.questions[key] = question.model_copy(update={"id": key, "repo": name})

    def _new_id(self, question: Question, prefix: str) -> str:
        """An id made from the text, so that runs still pair up after rows are added or moved."""
        key = f"{prefix}-{hashlib.sha256(question.question.encode()).hexdigest()[:6]}"
        while key in self.questions:
            key += "+"
        return key


def _fields(row: SuiteRow, path: Path) -> dict[str, Any]:
    try:
        return fields(row)
    except ValueError as error:
        raise BadInput(f"{path}, line {row.line}: {error}") from None


def _is_within(file: Path, path: Path, root: Path) -> bool:
    return file.is_file() and path.resolve() in (
        root.resolve(),
        file.parent.resolve(),
        file.resolve(),
    )


def name_in(source: str) -> str:
    """The name that `flask`, `flask=PATH`, a path or a URL gives a repository."""
    if named := re.match(r"([\w.-]+)=", source):
        return named[1]
    last = re.split(r"[/\\:]", redact(source).rstrip("/\\"))[-1].removesuffix(".git")
    return last if last.strip(".") else Path(source).resolve().name


def _choose(given: str, pins: dict[str, Pin]) -> tuple[str, Pin]:
    """The repository that one `--repo` means, and where it now comes from."""
    if given in pins:
        return given, pins[given]
    name = name_in(given)
    source = given.removeprefix(f"{name}=")
    if not source.strip():
        raise BadInput(f"--repo {given!r} names no repository")
    if name not in pins:
        if len(pins) > 1:
            raise NotFound(f"The suite has no repository {name!r}, only {', '.join(pins)}")
        name = next(iter(pins))
    folder = Path(source).expanduser()
    is_plain = folder.is_dir() and not any((folder / part).exists() for part in (".git", "HEAD"))
    return name, Pin(path=source, commit="" if is_plain else pins[name].commit)


def _shown_name(name: str, pin: Pin) -> str:
    return name if re.fullmatch(r"\w[\w.-]*", name) else name_in(name or pin.path)
