"""Small repositories, each indexed once, that most of these tests read."""

import pytest

from codecite import Codecite, Settings
from codecite.report.guide import Guide
from tests.conftest import Repo
from tests.report.samples import SHOP


@pytest.fixture(scope="session")
def graph_of(tmp_path_factory):
    """Index files under a name, once, and return their graph."""
    folder = tmp_path_factory.mktemp("report")
    cc = Codecite(Settings.load(home=folder / "home"))

    def graph(name, files):
        if name not in cc.names():
            cc.index(Repo(folder / name, files), vectors=False)
        return cc.graph(name)

    return graph


@pytest.fixture
def indexed(graph_of):
    """The same, and return their guide, with no model."""
    return lambda name, files: Guide(graph_of(name, files), lambda: None)


@pytest.fixture
def shop(indexed):
    return indexed("shop", SHOP)
