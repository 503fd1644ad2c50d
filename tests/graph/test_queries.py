import pytest

from codecite.errors import BadInput, NotFound
from codecite.graph.edges import EdgeKind, edges

FILES = {
    "src/mesh/__init__.py": "from mesh.context import Context\n",
    "src/mesh/dist.py": "from torch.distributed import *\n\ndef rank(): ...\n",
    "src/mesh/context.py": """
        from torch import nn
        from mesh import dist

        class Base(nn.Module):
            def step(self): ...
            def run(self):
                self.step()

        class Context(Base):
            def __init__(self):
                self.matrix = []
            def step(self):
                super().step()
                dist.all_reduce(len(self.rank()))
            def rank(self):
                return self.matrix

        class Other(Base):
            def step(self):
                only_other()

        def only_other(): ...
        def prepare(): ...
        def warm(): ...
        def unused(): ...
    """,
    "tests/conftest.py": """
        import pytest
        from mesh import Context, context

        @pytest.fixture
        def stepped():
            Context().step()

        @pytest.fixture(autouse=True)
        def always():
            context.prepare()
    """,
    "tests/test_mesh.py": """
        from mesh import Context, context

        def _check(given: Context):
            assert given.matrix

        def test_spawned():
            spawn(_check)()

        def test_with_fixture(stepped): ...

        def test_run(base: context.Base):
            base.run()

        class Warmed:
            def setUp(self):
                context.warm()

        class TestWarm(Warmed):
            def test_nothing(self): ...
    """,
}


@pytest.fixture(scope="module")
def graph(graph_of):
    return graph_of(FILES)


@pytest.mark.parametrize(
    "symbol",
    [
        "Context.rank",
        "mesh.context.Context.rank",
        "mesh.Context.rank",
        "`Context::rank()`",
        "src/mesh/context.py::Context.rank",
        "src/mesh/context.py:16",
    ],
)
def test_ways_to_name_a_symbol(graph, symbol):
    assert [one.full_name for one in graph.find(symbol)] == ["mesh.context.Context.rank"]


def test_an_inherited_member_is_found_through_the_subclass(graph):
    assert [one.name for one in graph.find("Context.run")] == ["Base.run"]


def test_an_ambiguous_name_lists_its_candidates(graph):
    result = graph.refs("rank")
    assert [one.full_name for one in result.candidates] == [
        "mesh.context.Context.rank",
        "mesh.dist.rank",
    ]
    assert {one.target for one in result.references} == {one.full_name for one in result.candidates}


def test_a_reference_has_its_role_and_enclosing_symbol(graph):
    assert [(one.role, one.within, one.text) for one in graph.refs("matrix").references] == [
        ("definition", "Context.__init__", "self.matrix = []"),
        ("read", "Context.rank", "return self.matrix"),
        ("read", "_check", "assert given.matrix"),
    ]
    assert [one.line for one in graph.writes("matrix").references] == [11]


def test_an_unknown_name_has_no_references_and_a_near_match(graph):
    result = graph.refs("prepair")
    assert (result.references, result.candidates, result.near) == ((), (), ("prepare",))


def test_pages_add_up_to_the_whole(graph):
    pages, offset = [], 0
    while offset is not None:
        page = graph.refs("step", offset=offset, limit=2)
        pages += page.references
        offset = page.next_offset
    assert tuple(pages) == graph.refs("step").references
    assert len(pages) == page.total == 6


@pytest.mark.parametrize(
    "options", [{"offset": -1}, {"limit": 0}, {"roles": ["calls"]}, {"symbol": " "}]
)
def test_bad_input_is_refused(graph, options):
    with pytest.raises(BadInput):
        graph.refs(**{"symbol": "step", **options})


def test_callers_include_a_function_passed_as_a_value(graph):
    assert [(one.within, one.role) for one in graph.callers("_check").references] == [
        ("test_spawned", "read")
    ]


def test_callees_leave_out_built_ins(graph):
    assert {one.target for one in graph.callees("Context.step").references} == {
        "mesh.context.Base.step",
        "mesh.context.Context.rank",
        "torch.distributed.all_reduce",
    }


def test_a_chain_gives_each_hop_its_line(graph):
    assert [(hop.line, hop.target) for hop in graph.chain("stepped", "matrix").chain] == [
        (6, "Context.step"),
        (14, "Context.rank"),
        (16, "Context.matrix"),
    ]
    assert graph.chain("stepped", "torch.distributed.all_reduce").chain[-1].line == 14
    assert graph.chain("unused", "matrix").chain == ()
    with pytest.raises(NotFound, match="Did you mean prepare"):
        graph.chain("prepair", "matrix")


def test_tests_come_nearest_first_with_their_route(graph):
    result = graph.tests("matrix")
    assert [(one.name, one.via, one.certainty) for one in result.tests] == [
        ("test_spawned", ("_check",), "resolved"),
        ("test_with_fixture", ("stepped", "Context.step", "Context.rank"), "resolved"),
        ("test_run", ("Base.run", "Base.step", "Context.step", "Context.rank"), "possible"),
    ]
    assert "not measured coverage" in result.note


def test_super_does_not_reach_a_siblings_override(graph):
    assert [one.name for one in graph.tests("only_other").tests] == ["test_run"]


def test_setup_and_autouse_fixtures_are_reached(graph):
    assert [(t.name, t.via) for t in graph.tests("warm").tests] == [
        ("TestWarm.test_nothing", ("Warmed.setUp",))
    ]
    assert graph.tests("prepare").total == 4
    assert graph.tests("unused").total == 0


def test_hierarchy(graph):
    base = graph.hierarchy("Base")
    assert [(one.name, one.external) for one in base.bases] == [("torch.nn.Module", True)]
    assert [one.name for one in base.subclasses] == ["Context", "Other"]
    assert [(a.name, b.name) for a, b in graph.hierarchy("Context").overrides] == [
        ("Context.step", "Base.step")
    ]
    assert [one.name for one in graph.hierarchy("Base.step").overridden_by] == [
        "Context.step",
        "Other.step",
    ]


def test_outgoing_names_and_imports(graph):
    links = graph.outgoing("src/mesh/context.py", "Context.step")
    assert ("torch.distributed.all_reduce", 14) in [(a.name, a.line) for a in links if a.external]
    assert [(one.target, one.target_path) for one in graph.imports("src/mesh/context.py")] == [
        ("torch", None),
        ("mesh.dist", "src/mesh/dist.py"),
    ]


def test_edges_join_the_lines_of_uses_and_definitions(graph):
    paths = [file.path for file in graph.snapshot.layout.files]
    found = {
        (paths[a], line, paths[b], target, kind)
        for a, line, b, target, kind, _ in zip(*edges(graph.snapshot), strict=True)
    }
    context = "src/mesh/context.py"
    assert found >= {
        (context, 9, context, 4, EdgeKind.INHERITS),
        (context, 12, context, 5, EdgeKind.OVERRIDES),
        (context, 14, context, 15, EdgeKind.CALL),
        (context, 16, context, 11, EdgeKind.READ),
        ("tests/test_mesh.py", 3, context, 9, EdgeKind.ANNOTATION),
    }


def test_a_common_name_is_listed_but_not_followed(graph_of):
    classes = "".join(f"class C{n}:\n    def go(self): ...\n" for n in range(5))
    graph = graph_of({"a.py": classes, "test_a.py": "def test_any(x):\n    x.go()\n"})
    assert len(edges(graph.snapshot).kind) == 0
    assert [one.certainty for one in graph.callers("C3.go").references] == ["possible"]
    assert [one.certainty for one in graph.tests("C3.go").tests] == ["possible"]


def test_a_repository_without_code(graph_of):
    graph = graph_of({"README.md": "# Nothing\n"})
    assert (graph.refs("x").total, graph.tests("README.md").total, graph.cycles().cycles) == (
        0,
        0,
        (),
    )
    assert graph.outgoing("README.md") == graph.imports("README.md") == ()
