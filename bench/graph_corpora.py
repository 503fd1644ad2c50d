"""The Python projects that the graph is measured on, each indexed and opened in jedi too."""

import sys
from pathlib import Path
from typing import NamedTuple

import jedi
import parso.cache
from jedi.inference.gradual import typeshed

from codecite.eval.suite import Pin
from codecite.eval.workspace import Workspace
from codecite.graph.queries import CodeGraph
from codecite.settings import Settings

# The release, the folder that is on the import path, and the packages in it.
PROJECTS = {
    "flask": ("flask==3.1.1", "src", ("flask",)),
    "pytest": ("pytest==8.4.1", "src", ("_pytest", "pytest")),
    "django": ("django==5.2.4", "", ("django",)),
}


class Project(NamedTuple):
    folder: Path
    import_root: Path
    packages: tuple[str, ...]
    workspace: Workspace
    graph: CodeGraph

    def script(self, path: str) -> jedi.Script:
        """The project comes first on jedi's path, ahead of any installed copy of it."""
        project = jedi.Project(self.folder, sys_path=[str(self.import_root), *sys.path[1:]])
        environment = jedi.InterpreterEnvironment()
        return jedi.Script(path=self.folder / path, project=project, environment=environment)


def open_project(name: str) -> Project:
    release, source, packages = PROJECTS[name]
    # jedi is to read django's source, not the stubs that it ships, and to forget no file.
    typeshed.DJANGO_INIT_PATH = Path("no stubs")
    parso.cache._CACHED_SIZE_TRIGGER = sys.maxsize
    workspace = Workspace(Settings.load())
    corpus = workspace.open(name, Pin(pypi=release), vectors=False)
    folder = Path(corpus.source)
    graph = workspace.cc.graph(corpus.snapshot.repo)
    return Project(folder, folder / source, packages, workspace, graph)
