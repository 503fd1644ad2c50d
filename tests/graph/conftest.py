import pytest

from codecite import Codecite, Settings
from tests.conftest import Repo


@pytest.fixture(scope="module")
def graph_of(tmp_path_factory):
    """The graph of a plain folder with these files."""
    codecite = Codecite(
        Settings.load().model_copy(update={"home": tmp_path_factory.mktemp("home")})
    )

    def build(files):
        folder = tmp_path_factory.mktemp("code")
        repo = Repo(folder / folder.name, files, git=False)
        graph = codecite.graph(codecite.index(repo, vectors=False).repo)
        assert graph.cycles().warnings == ()
        return graph

    return build
