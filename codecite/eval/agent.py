"""The ripgrep agent: a model with what a coding agent has in a shell, and nothing of our search.

Its tools do what `rg`, `sed -n`, `git log` and `git show` do. They read the indexed files and the
history, and no shell runs, since their arguments come from a model that has read untrusted code.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import bracex
import re2

from codecite.errors import BadInput, NotFound
from codecite.eval.citations import citations_of, ranges_named
from codecite.eval.workspace import SuiteRepository
from codecite.facade import Codecite
from codecite.records import Answer

_PROMPT = Path(__file__).with_name("prompts") / "agent.txt"
_ROUNDS = 8
_OUTPUT_CHARACTERS = 12_000  # of one call, as much as one of codecite's own tools may return
_LINE_CHARACTERS = 400  # as `rg --max-columns`, so that one minified line does not fill a reply
_SEARCHED_COMMITS = 20_000
_NOT_FOUND = "NOT_FOUND"


def ask_agent(cc: Codecite, llm: str, corpus: SuiteRepository, question: str) -> Answer:
    """The agent's answer. Its citations are the `path:10-20` that it wrote, true or not."""
    system = _PROMPT.read_text(encoding="utf-8").format(repo=corpus.name, rounds=_ROUNDS)
    answer = cc.answerer.converse(system, question, ShellTools(cc, corpus).tools, _ROUNDS, llm=llm)
    text = answer.answer.removeprefix(_NOT_FOUND).lstrip(":. \n")
    return replace(
        answer,
        answer=text,
        status="not_found" if answer.answer.startswith(_NOT_FOUND) else "answered",
        citations=citations_of(ranges_named(text, corpus.snapshot), corpus),
    )


class ShellTools:
    def __init__(self, cc: Codecite, corpus: SuiteRepository) -> None:
        self._snapshot = corpus.snapshot
        self.tools: list[Callable[..., str]] = [self.rg, self.rg_files, self.sed]
        if corpus.snapshot.commit:
            self._history = cc.history(corpus.snapshot.repo, corpus.ref)
            self.tools += [self.git_log, self.git_show]

    def rg(
        self,
        pattern: str,
        path: str = "",
        context: int = 0,
        ignore_case: bool = False,
        files_only: bool = False,
    ) -> str:
        """As `rg -n PATTERN`. `path` is a file, a folder or a glob such as `*.{ts,tsx}`.
        `context` is -C, `ignore_case` is -i and `files_only` is -l.
        """
        regex, paths, around = _compile(pattern, ignore_case), self._paths(path), max(context, 0)

        def output() -> Iterator[str]:
            for file in paths:
                lines = self._snapshot.lines(file)
                if not regex.search("\n".join(lines)):
                    continue
                if files_only:
                    yield file
                    continue
                hits, last = {n for n, line in enumerate(lines, 1) if regex.search(line)}, 0
                for hit in sorted(hits):
                    first, last = max(hit - around, last + 1), min(hit + around, len(lines))
                    for n in range(first, last + 1):
                        mark = ":" if n in hits else "-"
                        yield f"{file}{mark}{n}{mark}{lines[n - 1]}"

        return _printed(output())

    def rg_files(self, path: str = "") -> str:
        """As `rg --files`. `path` is a folder or a glob."""
        return _printed(self._paths(path))

    def sed(self, path: str, start_line: int = 1, end_line: int = 0) -> str:
        """As `sed -n START,ENDp PATH`, with line numbers. With no `end_line`, to the end."""
        span = self._snapshot.span(path.removeprefix("./"), start_line, end_line or None)
        return _printed(f"{n}:{line}" for n, line in enumerate(span.text.split("\n"), start_line))

    def git_log(self, path: str = "", grep: str = "", pickaxe: str = "", limit: int = 20) -> str:
        """As `git log --oneline -- PATH`, newest first. `grep` is -i --grep; `pickaxe` is -S."""
        regex, limit = _compile(grep, ignore_case=True), max(limit, 1)
        if pickaxe:
            commits = self._history.search(pickaxe, path, limit, in_patches=True).commits
        else:
            commits = self._history.log(path, limit=_SEARCHED_COMMITS if grep else limit)
        found = [c for c in commits if regex.search(f"{c.subject}\n{c.body}")][:limit]
        return _printed(f"{c.id[:10]} {c.date[:10]} {c.author}: {c.subject}" for c in found)

    def git_show(self, revision: str, path: str = "") -> str:
        """As `git show REVISION -- PATH`."""
        c = self._history.show(revision, path).commit
        return _printed(f"{c.id} {c.date} {c.author}\n{c.subject}\n{c.body}\n{c.patch}".split("\n"))

    def _paths(self, given: str) -> list[str]:
        """As in ripgrep, a glob may start in any folder."""
        given = given.removeprefix("./").strip("/")
        if given in self._snapshot.files:
            return [given]
        try:
            globs = bracex.expand("*" if given in ("", ".") else given.replace("**/", "*"))
        except bracex.ExpansionLimitException:
            raise BadInput(f"The braces of {given!r} stand for too many paths") from None
        patterns = [form.format(glob) for glob in globs for form in ("{}", "{}/*", "*/{}")]
        found = [p for p in self._snapshot.files if any(fnmatchcase(p, g) for g in patterns)]
        if not found:
            raise NotFound(f"{given}: No such file or directory")
        return found


def _compile(pattern: str, ignore_case: bool) -> Any:
    """RE2 has nearly ripgrep's syntax, and like it runs in linear time."""
    options = re2.Options()
    options.log_errors, options.case_sensitive = False, not ignore_case
    try:
        return re2.compile(f"(?m){pattern}".encode(errors="replace").decode(), options)
    except re2.error as error:
        raise BadInput(f"regex parse error: {error.args[0].decode(errors='replace')}") from None


def _printed(lines: Iterable[str]) -> str:
    kept, room = [], _OUTPUT_CHARACTERS
    for line in lines:
        kept.append(line if len(line) <= _LINE_CHARACTERS else f"{line[:_LINE_CHARACTERS]} [...]")
        room -= len(kept[-1]) + 1
        if room < 0:
            kept[-1] = "[The output is cut here. Narrow the call to see the rest.]"
            break
    return "\n".join(kept) or "(no output)"
