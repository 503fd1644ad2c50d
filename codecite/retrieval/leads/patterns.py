"""What a new unit test is written from: the definition, the nearest tests and their fixtures."""

from pathlib import PurePosixPath

from codecite import words
from codecite.graph.records import Definition
from codecite.ingest.roles import role_of
from codecite.markup import code
from codecite.records import Fact, Symbol
from codecite.retrieval.leads.subjects import Subject
from codecite.retrieval.leads.trail import WINDOW, Place, Trail, cite
from codecite.store.snapshot import Snapshot

_MOST_TESTS = 3
_MOST_HELPERS = 6
_HEAD_LINES = 30


def show_test_pattern(subject: Subject, trail: Trail) -> None:
    if not subject.definitions:
        return
    snapshot, defined = subject.snapshot, subject.definitions[0]
    graph = trail.graph(snapshot)
    trail.pin_definition(snapshot, defined.path, defined.line, 2 * WINDOW)
    under_test = trail.say("To be tested: ", "被测对象：") + code(subject.label)
    facts = [Fact(under_test, cite(snapshot, defined.path, defined.line, defined.end_line))]

    reaching = graph.tests(subject.key, limit=_MOST_TESTS).tests
    tests = [s for t in reaching for s in snapshot.symbols(t.path) if s.line == t.line]
    label = trail.say("A test that reaches it: ", "能执行到它的测试：")
    if not tests:
        tests = _nearest_tests(snapshot, defined)
        label = trail.say("No test reaches it. A test nearby: ", "没有测试能执行到它。邻近的测试：")
    helpers: dict[Definition, None] = {}
    for test in tests:
        spans = cite(snapshot, test.path, test.start_line, test.end_line)
        facts.append(Fact(label + code(f"{test.path}::{test.name}"), spans))
        trail.pin_definition(snapshot, test.path, test.line)
        targets = (link.target for link in graph.outgoing(test.path, test.name))
        helpers |= {
            target: None
            for target in targets
            if target and target.kind in ("function", "class") and role_of(target.path) == "test"
        }
    for test in tests[:1]:  # its file's imports
        head = min(symbol.start_line for symbol in snapshot.symbols(test.path)) - 1
        trail.pin(Place(snapshot, test.path, 1, min(head, _HEAD_LINES)))
    for helper in list(helpers)[:_MOST_HELPERS]:
        text = trail.say("A fixture or helper: ", "夹具或辅助函数：")
        spans = cite(snapshot, helper.path, helper.line, helper.end_line)
        facts.append(Fact(text + code(f"{helper.path}::{helper.name}"), spans))
        trail.pin_definition(snapshot, helper.path, helper.line)
    if not tests:
        facts.append(Fact(trail.say("There is no test to follow.", "仓库中没有可参照的测试。")))
    title = trail.say("The pattern for a test of {}", "为 {} 编写测试的参照")
    trail.report(snapshot, title.format(code(subject.label)), facts)


def _nearest_tests(snapshot: Snapshot, defined: Definition) -> list[Symbol]:
    """Tests in the same language, from the file whose path is most like the definition's."""
    own = PurePosixPath(defined.path)
    stem, folders = words.stems(own.stem), words.stems(f"{own.parent} {defined.name}")

    def likeness(path: str) -> tuple[int, int]:
        terms = words.stems(path)
        return 3 * len(terms & stem) + len(terms & folders), -len(terms)

    paths = (p for p in snapshot.files if p.endswith(own.suffix) and role_of(p) == "test")
    for path in sorted(paths, key=likeness, reverse=True)[:20]:
        functions = (s for s in snapshot.symbols(path) if s.kind in ("function", "method"))
        if tests := [s for s in functions if s.bare_name.lower().startswith("test")]:
            return tests[: _MOST_TESTS - 1]
    return []
