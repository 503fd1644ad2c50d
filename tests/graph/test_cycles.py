TYPING = "import typing\nif typing.TYPE_CHECKING:\n    import {}\n"


def test_import_time_cycles_come_first_and_apart_from_their_group(graph_of):
    graph = graph_of(
        {
            "a.py": "import b\nimport c\n",
            "b.py": "x = 1\nimport a\n",
            "c.py": TYPING.format("a"),
            "d.py": "import e\n",
            "e.py": "def later():\n    import d\n",
            "f.py": "import f\nimport a\n",
        }
    )
    cycles = graph.cycles().cycles
    assert [(cycle.modules, cycle.when) for cycle in cycles] == [
        (("a", "b"), "import"),
        (("d", "e"), "deferred"),
        (("a", "b", "c"), "typing"),
    ]
    assert [(e.path, e.line, e.target) for e in cycles[0].edges] == [
        ("a.py", 1, "b"),
        ("b.py", 2, "a"),
    ]
    assert [(e.source, e.when) for e in cycles[2].loop] == [("c", "typing"), ("a", "import")]


def test_the_loop_is_shortest_and_the_cut_frees_the_most(graph_of):
    imports = {"a": "b, c", "b": "d", "c": "e", "e": "d", "d": "a"}
    (cycle,) = graph_of({f"{m}.py": f"import {to}\n" for m, to in imports.items()}).cycles().cycles
    assert [edge.source for edge in cycle.loop] == ["a", "b", "d"]
    assert (cycle.break_at.source, cycle.break_at.target) == ("d", "a")


def test_a_parent_package_can_close_a_cycle(graph_of):
    graph = graph_of(
        {
            "src/app/__init__.py": "",
            "src/app/models.py": "from app.pipe.block import Block\n",
            "src/app/pipe/__init__.py": "from .stages import split\n",
            "src/app/pipe/block.py": "class Block: ...\n",
            "src/app/pipe/stages.py": "from app import models\n",
        }
    )
    (cycle,) = graph.cycles().cycles
    assert (cycle.when, cycle.implicit) == ("import", True)
    assert sorted((edge.source, edge.target, edge.implicit) for edge in cycle.loop) == [
        ("app.models", "app.pipe", True),
        ("app.pipe", "app.pipe.stages", False),
        ("app.pipe.stages", "app.models", False),
    ]


def test_a_package_that_imports_its_modules_is_no_cycle(graph_of):
    files = {
        "p/__init__.py": "from . import a\n",
        "p/a.py": "from p.b import x\n",
        "p/b.py": "x = 1\n",
    }
    assert graph_of(files).cycles().cycles == ()
