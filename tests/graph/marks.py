"""Expectations written beside the code: `SYMBOL` is used on a line that says `<call SYMBOL>`.

A `?` after the role marks a possible reference. A line without a mark must not be listed.
"""

import re

_MARK = re.compile(r"<(definition|import|call|read|write)(\??) ([^>]+)>")


def check_marks(graph):
    expected = {}
    for path in graph.snapshot.files:
        for number, line in enumerate(graph.snapshot.lines(path), 1):
            for role, doubt, symbol in _MARK.findall(line):
                certainty = "possible" if doubt else "resolved"
                expected.setdefault(symbol, set()).add((path, number, role, certainty))
    assert expected
    for symbol, places in expected.items():
        found = {(r.path, r.line, r.role, r.certainty) for r in graph.refs(symbol).references}
        assert found == places, f"{symbol}: lacks {places - found}, and has {found - places}"
