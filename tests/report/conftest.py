"""One small product, indexed once, that most of these tests read."""

import pytest

from codecite import Codecite, Settings
from tests.conftest import Repo
from tests.report.samples import SHOP


@pytest.fixture(scope="session")
def indexed(tmp_path_factory):
    """Index files under a name, once, and return their guide."""
    folder = tmp_path_factory.mktemp("report")
    cc = Codecite(Settings.load(home=folder / "home"))

    def guide(name, files):
        if name not in cc.names():
            cc.index(Repo(folder / name, files), vectors=False)
        return cc.guide(name)

    return guide


@pytest.fixture
def shop(indexed):
    return indexed("shop", SHOP)
