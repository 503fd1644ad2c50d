import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from codecite.errors import Cancelled
from codecite.graph import build, workers
from codecite.graph.edges import edges
from codecite.store.graph import link_ids
from codecite.store.snapshot import Snapshot

PATHS = [
    *("p/__init__.py", "p/a.py", "p/b.py", "p/q/__init__.py", "p/q/a.py", "src/r/a.py", "a.py"),
    *("tests/conftest.py", "tests/test_a.py", "tests/a.py", "tests/__init__.py"),
    *("w/a.ts", "w/b.ts", "w/a/index.ts", "go.mod", "g/a.go", "g/b.go", "h/a.go"),
    *("c/a.h", "c/a.cc", "inc/b.h", "j/x/A.java", "j/y/B.java", "k/x/B.java"),
]
LINES = {
    "py": [
        *(
            "from p import a",
            "from p.a import *",
            "from .b import A, f",
            "import a",
            "import p.q.a",
        ),
        *("from r.a import B", "from . import q as a", "from p.b import *", "from p import B, x"),
        *("class A:\n    def m(self): return B()", "class B(A): pass", "class A(a.B): pass"),
        *(
            "class B:\n    def m(self):\n        self.x = f()\n        self.x.m()",
            "__all__ = ['f']",
        ),
        *(
            "def f(): return A()",
            "def f() -> B: ...",
            "x = f()",
            "x = a.x",
            "x.m().m()",
            "a.f().m()",
        ),
        *("@fixture\ndef fx(): return x", "def test_it(fx): fx.m()", "p.q.a.B().m()"),
    ],
    "ts": [
        *("import { f } from './a'", "export * from './b'", "export function f() {}", "f()"),
        *("import * as b from '../b'\nb.f()", "export { f } from './a'"),
        *("import { K, k } from './b'", "export class K { m(): K {} }", "export const k = f()"),
        *("export function f(): K {}", "export type K = typeof k", "k.m().m()"),
    ],
    "mod": ["module m", "module n"],
    "go": [
        'import "m/g"',
        "func F() {}",
        "func G(t T) { F(); g.F(); t.M() }",
        "type T struct{}",
        "func (t T) M() {}",
        *("func (t T) M() *U { return nil }", "type U struct{ T; t T }", "type U []T"),
        *("var V = W.M()", "var W = V.t", "var W T", "func H() { V.t.M(); W.M()[0].M() }"),
    ],
    "h": ['#include "b.h"', "int f();", "class A { void m(); };"],
    "cc": ['#include "a.h"', "int f() { return 0; }", "void A::m() { f(); m(); }"],
    "java": [
        "import x.B;",
        "import x.*;",
        "class A extends B { void n() { m(); } }",
        "class B { void m() {} }",
        "class B extends A { A m(B b) { return b.m(this).m(); } B m(A a) {} }",
    ],
}


def stored(snapshot):
    sql = (
        "SELECT path, imports, labels, definitions, targets, uses FROM links "
        "JOIN files ON files.id = file WHERE links.id IN (...)"
    )
    return {row[0]: row[1:] for row in snapshot.db.rows_in(sql, link_ids(snapshot))}


def forget(snapshot, *tables):
    with snapshot.db.transaction() as connection:
        for table in tables:
            connection.execute(f"DELETE FROM {table}")


@pytest.fixture
def linked(monkeypatch):
    """The paths that are linked from now on."""
    paths, link = [], workers.link_file

    def watched(linker, family, path, body):
        paths.append(path)
        return link(linker, family, path, body)

    monkeypatch.setattr(workers, "link_file", watched)
    return paths


@pytest.mark.parametrize("seed", range(3))
def test_a_refreshed_graph_equals_a_fresh_one(cc, make_repo, seed):
    chance = random.Random(seed)

    def content(path):
        lines = LINES[path.rpartition(".")[2]]
        return "\n".join(chance.sample(lines, chance.randint(1, min(len(lines), 7)))) + "\n"

    repo = make_repo({path: content(path) for path in PATHS}, git=False)
    for _ in range(30):
        snapshot = cc.snapshot(cc.index(repo, vectors=False).repo)
        refreshed = stored(snapshot)
        forget(snapshot, "graphs", "links")
        build.ensure_graph(snapshot)
        assert refreshed == stored(snapshot)
        assert cc.graph(snapshot.repo).cycles().warnings == ()
        for path in chance.sample(PATHS, 2):
            gone = (repo.path / path).exists() and chance.random() < 0.35
            repo.write({path: None if gone else content(path)})


def test_only_files_whose_inputs_changed_are_linked_again(cc, make_repo, linked):
    files = {
        "a.py": "def f(): ...\ndef g(): ...\n",
        "f.py": "from a import f\n",
        "g.py": "from a import g\n",
    }
    repo = make_repo(files, git=False)
    cc.index(repo, vectors=False)
    linked.clear()
    repo.write({"a.py": "\n\ndef f(): ...\n"})
    graph = cc.graph(repo)
    assert linked == ["a.py", "g.py"]
    assert [(one.path, one.line) for one in graph.refs("a.f").references] == [
        ("a.py", 1),
        ("f.py", 1),
    ]
    assert [one.certainty for one in graph.refs("a.g").references] == ["possible"]


def test_workers_build_the_same_graph_and_a_stopped_build_resumes(cc, make_repo, monkeypatch):
    files = {
        f"m{n}.py": f"from m{(n + 1) % 6} import f{(n + 1) % 6}\ndef f{n}(): ...\n"
        for n in range(6)
    }
    snapshot = cc.snapshot(cc.index(make_repo(files, git=False), vectors=False).repo)
    whole = stored(snapshot)
    forget(snapshot, "graphs", "links", "facts")
    monkeypatch.setattr(build, "_READ_JOB_FILES", 2)
    monkeypatch.setattr(build, "_LINK_JOB_FILES", 2)

    def stop(_):
        raise Cancelled("stop")

    with pytest.raises(Cancelled):
        build.ensure_graph(snapshot, stop)
    assert edges(Snapshot(snapshot.repository, snapshot.id)) is None
    seen = []
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build.ensure_graph, [snapshot] * 2, [seen.append] * 2))
    assert [(step.done, step.total) for step in seen if step.stage == "graph"] == [(2, 4), (4, 4)]
    assert stored(snapshot) == whole


def test_a_file_that_cannot_be_read_costs_only_itself(cc, make_repo, monkeypatch):
    read = workers.read_python
    monkeypatch.setattr(
        workers, "read_python", lambda root, data: read(root, data) if b"bad" not in data else [][0]
    )
    repo = make_repo({"a.py": "def f(): f()\n", "b.py": "bad = f()\n"}, git=False)
    result = cc.graph(cc.index(repo, vectors=False).repo).refs("f")
    assert result.total == 2
    assert result.warnings == (
        "The graph lacks the references in b.py",
        "The list may be incomplete: the name is also in files that the graph does not read: b.py",
    )


def test_a_graph_of_another_version_is_read_and_linked_again(cc, make_repo, monkeypatch):
    repo = make_repo({"a.c": "void f(void) {}\n#define G() f()\n"}, git=False)
    with monkeypatch.context() as earlier:
        earlier.setattr("codecite.store.graph.GRAPH_VERSION", 0)
        earlier.setattr("codecite.graph.polyglot.reader.macro_names", lambda *_: ())
        name = cc.index(repo, vectors=False).repo
    assert [one.line for one in cc.graph(name).callers("f").references] == [2]
