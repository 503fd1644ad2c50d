"""Gathers the context for "write a test for X": X, its nearest tests and their fixtures."""

import re
from pathlib import PurePosixPath

from codecite import words
from codecite.graph.records import Definition
from codecite.ingest.roles import role_of
from codecite.lookup.context import WINDOW, Location, LookupContext, cite
from codecite.lookup.subjects import Subject
from codecite.markup import code
from codecite.records import Fact
from codecite.store.snapshot import Snapshot

_MOST_TESTS = 3
_MOST_HELPERS = 6
_MOST_FILES = 20
_HEAD_LINES = 30
_HELPERS = ("function", "class")
_OPENS_A_TEST = re.compile(r"(?i)\s*(?:(?:\w+ ){0,3}test\w*|it)\(")


def show_test_pattern(subject: Subject, lookup: LookupContext) -> None:
    if not subject.definitions:
        return
    snapshot, defined = subject.snapshot, subject.definitions[0]
    graph = lookup.graph(snapshot)
    lookup.pin_definition(snapshot, defined.path, defined.line, 2 * WINDOW)
    under_test = lookup.t("To be tested: ") + code(subject.label)
    facts = [Fact(under_test, cite(snapshot, defined.path, defined.line, defined.end_line))]

    def add(label: str, shown: Definition) -> None:
        spans = cite(snapshot, shown.path, shown.line, shown.end_line)
        facts.append(Fact(label + code(f"{shown.path}::{shown.name}"), spans))
        lookup.pin_definition(snapshot, shown.path, shown.line)

    starts = [(test.path, test.line) for test in graph.tests(subject.key, limit=_MOST_TESTS).tests]
    label = lookup.t("A test that reaches it: ")
    if not starts:
        starts = _nearest_tests(snapshot, defined)
        label = lookup.t("No test reaches it. A test nearby: ")
    tests = [test for path, line in starts for test in graph.find(f"{path}:{line}")]
    used = []
    for test in tests:
        add(label, test)
        links = graph.outgoing(test.path)
        used += [link.target for link in links if test.line <= link.line <= test.end_line]
    if tests:  # its file's imports
        lookup.pin(Location(snapshot, tests[0].path, 1, min(tests[0].line - 1, _HEAD_LINES)))
    else:
        facts.append(Fact(lookup.t("There is no test to follow.")))
    helpers = [d for d in filter(None, used) if role_of(d.path) == "test" and d.kind in _HELPERS]
    for helper in list(dict.fromkeys(helpers))[:_MOST_HELPERS]:
        add(lookup.t("A fixture or helper: "), helper)
    title = lookup.t("The pattern for a test of {name}", name=code(subject.label))
    lookup.report(snapshot, title, facts, background=True)


def _nearest_tests(snapshot: Snapshot, defined: Definition) -> list[tuple[str, int]]:
    """Tests in the same language, from the file whose path is most like the definition's."""
    own = PurePosixPath(defined.path)
    stem, folders = words.stems(own.stem), words.stems(f"{own.parent} {defined.name}")

    def likeness(path: str) -> tuple[int, int]:
        terms = words.stems(path)
        return 3 * len(terms & stem) + len(terms & folders), -len(terms)

    paths = (p for p in snapshot.files if p.endswith(own.suffix) and role_of(p) == "test")
    for path in sorted(paths, key=likeness, reverse=True)[:_MOST_FILES]:
        lines = enumerate(snapshot.lines(path), 1)
        if starts := [(path, number) for number, line in lines if _OPENS_A_TEST.match(line)]:
            return starts[: _MOST_TESTS - 1]
    return []
