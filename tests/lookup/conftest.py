"""A small repository in the middle of a refactor, and a question put to it."""

import pytest

from codecite import Codecite, Settings
from codecite.facade import _describe
from codecite.lookup.analyze import analyze_query
from codecite.retrieval.packing import fit_pinned
from codecite.retrieval.query import Query
from tests.conftest import Repo

REMOTE = "https://github.test/team/mesh"
GRID = """
    import numpy as np


    class Grid:
        def __init__(self, sizes):
            self.sizes = sizes
            self._lay_out()

        def _lay_out(self):
            ranks = np.arange(16).reshape((2, 2, 2, 2))
            self.rank_matrix = ranks

        # Where a rank sits.
        def NAME(self, rank) -> tuple[int, int, int]:
            return tuple(i.item() for i in np.where(self.rank_matrix == rank))


    class Torus(Grid):
        pass
"""
TIES = """
    from mesh.grid import Grid


    def tie_weights(grid: Grid, ranks):
        replicas = {grid.NAME(rank)[1] for rank in ranks}
        assert len(replicas) == 1


    def shard_name(grid: Grid, rank):
        place = grid.NAME(rank)
        return f"shard-{place[0]}-{place[3]}"
"""
FILES = {
    "README.md": "# Mesh\n\nMesh lays the ranks of a training job out on a grid.\n",
    "src/mesh/__init__.py": "",
    "src/mesh/trainer.py": """
        from mesh.grid import Grid
        from mesh.ties import tie_weights


        def start_training():
            grid = Grid([2, 2])
            first = grid.rank_matrix[0]
            tie_weights(grid, first)
    """,
    "src/mesh/saving.py": '''
        from mesh import loading


        def save_checkpoint(state, path):
            """Write the optimizer's state to a checkpoint."""
            path.write_bytes(state)
    ''',
    "src/mesh/loading.py": "from mesh import saving\n\n\ndef load_state(path):\n    return path\n",
    "tests/conftest.py": """
        import pytest

        from mesh.grid import Grid


        @pytest.fixture
        def small_grid():
            return Grid([1, 1])
    """,
    "tests/test_ties.py": """
        from mesh.ties import tie_weights


        def test_one_replica(small_grid):
            tie_weights(small_grid, [0])
    """,
    "web/client.ts": """
        export function sendJob(job: string) {
          const body = job.trim()
          throw new Error(body)
        }
    """,
}


def named(name):
    sources = {"src/mesh/grid.py": GRID, "src/mesh/ties.py": TIES}
    return {path: text.replace("NAME", name) for path, text in sources.items()}


class Asker:
    def __init__(self, cc, repo):
        self.cc, self.repo = cc, repo
        self.name = cc.index(repo, vectors=False).repo

    def __call__(self, text, budget=24_000, **options):
        snapshots = [self.cc.snapshot(self.name)]
        return analyze_query(Query(text, budget, **options), snapshots, self.cc.snapshot, _describe)


@pytest.fixture(autouse=True)
def hosts(tmp_path, monkeypatch):
    """Every web address that git is given means a folder under this one."""
    monkeypatch.setenv("GIT_CONFIG_COUNT", "2")
    for number, scheme in enumerate(("https", "http")):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", f"url.file://{tmp_path}/hosts/.insteadOf")
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", f"{scheme}://")
    return tmp_path / "hosts"


@pytest.fixture(scope="session")
def ask(tmp_path_factory):
    """Follows a question on the mesh repository, as a server would."""
    folder = tmp_path_factory.mktemp("lookup")
    repo = Repo(folder / "mesh", FILES | named("coords_3d"))
    repo.git("remote", "add", "origin", f"{REMOTE}.git")
    repo.first = repo.git("rev-parse", "HEAD")
    repo.git("branch", "old/names")
    repo.head = repo.commit(named("local_coords"), "Rename the lookup\n\nIt has four axes now.")
    repo.link = f"{REMOTE}/blob/{repo.head}"
    return Asker(Codecite(Settings.load(home=folder / "home"), names_only=True), repo)


def pins(analysis, budget=24_000):
    spans = fit_pinned(analysis.pinned, analysis.pointed_at, budget)
    return [(span.path.rpartition("/")[2], span.start_line, span.end_line) for span in spans]


def cited(finding):
    spans = (span for fact in finding.facts for span in fact.spans)
    return [f"{span.path.rpartition('/')[2]}:{span.start_line}" for span in spans]


def titled(analysis, start):
    (finding,) = (finding for finding in analysis.findings if finding.title.startswith(start))
    return finding
