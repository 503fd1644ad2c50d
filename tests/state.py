"""Everything that an index says of a repository, in a form that two indexes can be compared by."""

from dataclasses import asdict

from codecite import Codecite


def state_of(cc: Codecite, repo, questions=("alpha value", "compute total")):
    snapshot, graph = cc.snapshot(repo), cc.graph(repo)
    chunks = snapshot.layout.chunks
    return {
        "texts": {path: snapshot.text(path) for path in snapshot.files},
        "chunks": [chunks[column].tolist() for column in chunks.dtype.names],
        "symbols": [snapshot.symbols(path) for path in snapshot.files],
        "names": snapshot.names,
        "skipped": snapshot.skipped,
        "references": {
            name: asdict(graph.refs(name))["references"] for name in snapshot.names[:40]
        },
        "searches": [cc.search(text, repos=repo, signals="words").spans for text in questions],
    }
