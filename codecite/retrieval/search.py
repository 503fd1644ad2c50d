"""A first search, by words alone."""

import numpy as np

from codecite import words
from codecite.ingest.roles import role_of
from codecite.records import Context
from codecite.store import postings


class Retriever:
    def __init__(self, embedder):
        pass

    def retrieve(self, query, snapshots, open_snapshot):
        found = []
        for snapshot in snapshots:
            layout = snapshot.layout
            score = np.zeros(int(layout.ids.max(initial=0)) + 2)
            for entries in postings.read_many(
                snapshot.db, list(words.stems(query.text + " " + query.hints))
            ).values():
                tf = entries["counts"] @ np.array([3, 1, 1, 1, 0.4])
                score[np.minimum(entries["chunk"], len(score) - 1)] += (
                    np.log(1 + len(layout.ids) / (len(entries) + 1)) * tf / (tf + 1.5)
                )
            prior = np.array(
                [
                    query.admits(f) * (1 if role_of(f.path) == "source" else 0.6)
                    for f in layout.files
                ]
            )
            score = score[layout.ids] * prior[layout.file]
            for p in np.argsort(-score)[:40]:
                if score[p] > 0:
                    c = layout.chunks[p]
                    found.append(
                        (
                            score[p],
                            snapshot.span(
                                layout.files[layout.file[p]].path, int(c["start"]), int(c["end"])
                            ),
                        )
                    )
        spans, left = [], query.budget
        for _, span in sorted(found, key=lambda x: -x[0]):
            if len(span.text) + 61 <= left:
                left -= len(span.text) + 61
                spans.append(span)
        return Context(tuple(spans), found=bool(spans))
