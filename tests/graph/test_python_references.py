import pytest

from tests.graph.marks import check_marks

CASES = {
    "src layout, aliases, re-exports and relative imports": {
        "src/pkg/__init__.py": "from .core import run as go  # <import run>\n",
        "src/pkg/core.py": "def run(): ...  # <definition run>\n",
        "src/pkg/sub/deep.py": """
            from .. import core
            from ..core import (
                run,  # <import run>
            )
            core.run()  # <call run>
            handlers = [run]  # <read run>
        """,
        "tests/test_it.py": """
            import pkg.core as c, pkg
            from pkg import go  # <import run>
            go()  # <call run>
            c.run()  # <call run>
            pkg.core.run()  # <call run>
            def later():
                from pkg.core import run as again  # <import run>
                again()  # <call run>
        """,
    },
    "comments, strings and locals are no references": {
        "a.py": '''
            def run(): ...  # <definition run>
            # run()
            text = "run()"
            shown = f"run {run()}"  # <call run>
            def one(run):
                """run()"""
                return run(), lambda: run
            def two():
                run = 1
                def inner():
                    return run
            three = [run for run in text], lambda run: run(), dict(run=1)
            "".run
        '''
    },
    "star imports obey __all__": {
        "a.py": """
            __all__ = ["shown"]
            def shown(): ...  # <definition shown>
            def hidden(): ...  # <definition hidden>
        """,
        "b.py": "from a import *\nfrom c import *\n",
        "c.py": """
            from b import *
            shown()  # <call shown>
            hidden()  # <call? hidden>
        """,
    },
    "a name from outside is not the local one": {
        "pkg/__init__.py": "",
        "pkg/json.py": "def loads(): ...  # <definition loads>\n",
        "pkg/use.py": "import json\nimport numpy\njson.loads()\nnumpy.loads()\n",
        "pkg/dist.py": "from torch.distributed import *\n",
        "train.py": "from pkg import dist\ndist.barrier()  # <call torch.distributed.barrier>\n",
    },
    "self, super and the order of bases": {
        "a.py": """
            class Base:
                def save(self): ...  # <definition Base.save>
                def flush(self):
                    self.save()  # <call Base.save> <call? Right.save>
            class Left(Base): ...
            class Right(Base):
                def save(self):  # <definition Right.save>
                    super().save()  # <call Base.save>
            class Both(Left, Right):
                def go(this):
                    this.save()  # <call Right.save>
                    def inner():
                        this.save()  # <call Right.save>
                @staticmethod
                def other(self):
                    self.save()  # <call? Base.save> <call? Right.save>
            class Unrelated:
                def save(self):
                    self.save()
        """
    },
    "annotated, constructed and returned receivers": {
        "a.py": """
            import contextlib
            from typing import Optional, cast
            class Pool:
                def close(self): ...  # <definition Pool.close>
                def __enter__(self):
                    return self
                @classmethod
                def open(cls):
                    return cls()
            class File:
                def close(self): ...
            @contextlib.contextmanager
            def lent():
                yield Pool()
            class App:
                def __init__(self, pool: "Optional[Pool]", many: list[Pool], by: dict[str, Pool]):
                    self.pool = pool
                    many[0].close()  # <call Pool.close>
                    by["a"].close()  # <call Pool.close>
                    [each.close() for each in many]  # <call Pool.close>
                @property
                def spare(self) -> Pool | None: ...
                async def stop(self, unknown, maybe: Optional[Pool] = None):
                    self.pool.close()  # <call Pool.close>
                    self.spare.close()  # <call Pool.close>
                    (await maybe).close()  # <call Pool.close>
                    Pool.open().close()  # <call Pool.close>
                    cast(Pool, unknown).close()  # <call Pool.close>
                    unknown.close()  # <call? Pool.close>
                    with Pool() as one, lent() as two:
                        one.close()  # <call Pool.close>
                        two.close()  # <call Pool.close>
                    one = File()
                    one.close()
                    if unknown:
                        one = Pool()
                        one.close()  # <call Pool.close>
                    one.close()  # <call? Pool.close>
        """
    },
    "attributes, fields and globals are written": {
        "a.py": """
            from dataclasses import dataclass
            COUNT = 0  # <definition COUNT>
            class Grid:
                def reset(self):
                    self.cells, self.other = [], []  # <write cells>
                def __init__(self):
                    self.cells = []  # <definition cells>
                    self.cells[0] = 1  # <read cells>
            def bump(grid: Grid, anything):
                global COUNT
                COUNT += 1  # <write COUNT>
                del grid.cells  # <write cells>
                anything.cells = 2  # <write? cells>
            @dataclass
            class Options:
                depth: int = 0  # <definition depth>
            Options(depth=3)  # <write depth>
        """
    },
    "decorators, constructors and patterns": {
        "a.py": """
            def timed(f): ...  # <definition timed>
            class Job:  # <definition Job>
                def __init__(self): ...  # <definition Job.__init__>
            class Sub(Job): ...  # <read Job>
            @timed  # <call timed>
            def work(job: "Job"):  # <read Job>
                match job:
                    case Job():  # <read Job>
                        return Sub()  # <call Job.__init__>
        """
    },
    "a choice between imports is only possible": {
        "fast.py": "def load(): ...  # <definition fast.load>\n",
        "slow.py": "def load(): ...\n",
        "use.py": """
            try:
                from fast import load  # <import fast.load>
            except ImportError:
                from slow import load
            load()  # <call? fast.load>
        """,
    },
    "fixtures come from the nearest scope": {
        "app.py": "class App:\n    def start(self): ...  # <definition start>\n",
        "tests/conftest.py": """
            import pytest, app as module
            @pytest.fixture(name="app")
            def make_app():  # <definition make_app>
                yield module.App()
        """,
        "tests/test_a.py": """
            import pytest
            def test_one(app):  # <read make_app>
                app.start()  # <call start>
            @pytest.mark.parametrize("app", [1])
            def test_two(app): ...
            def helper(app): ...
            class TestOwn:
                @pytest.fixture
                def app(self, app): ...  # <read make_app>
                def test_three(self, app): ...
        """,
    },
    "circles end": {
        "a.py": """
            from b import x, B
            class A(B): ...
            x.go()  # <call? go>
            A().go()  # <call? go>
        """,
        "b.py": """
            from a import x, A
            class B(A): ...
            class Node:
                def go(self):  # <definition go>
                    self.next = self.next.next
                    self.next.go()  # <call? go>
        """,
    },
    "broken and deep files give what they can": {
        "a.py": "def run(): ...  # <definition run>\n",
        "broken.py": "from a import run  # <import run>\nrun()  # <call run>\ndef bad(:\n  1 +\n",
        "deep.py": f"from a import run  # <import run>\nx = run{' + 1' * 5000}  # <read run>\n",
        "odd.py": "\ufeff# 漢字 \x0c \u2028\r\nimport a\r\n'🙂'; a.run()  # <call run>".encode(),
    },
}


@pytest.mark.parametrize("case", CASES)
def test_references(graph_of, case):
    check_marks(graph_of(CASES[case]))
