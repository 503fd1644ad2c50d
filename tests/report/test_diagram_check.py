import re

import pytest

from codecite.repomap.repo_map import RepoMap
from codecite.report.diagram_check import DiagramChecker
from tests.report.samples import SHOP

HOOKS = "def on_sale():\n    pass\n\n\ndef fire(hooks):\n    hooks['on_sale']()  # not main\n"


@pytest.fixture
def checker(graph_of):
    graph = graph_of("hooks", SHOP | {"shop/hooks.py": HOOKS})
    return lambda *cited: DiagramChecker(
        RepoMap.of(graph), [graph.snapshot.span(*c) for c in cited]
    )


def arrows(diagram):
    labels = dict(re.findall(r'(n\d+)(?:\["| as )([^"\n]*)', diagram.mermaid.replace("#95;", "_")))
    found = re.findall(r"(n\d+) ?-+>+(?:\|.*\|)? ?(n\d+)", diagram.mermaid)
    return [f"{labels[start]} > {labels[end]}" for start, end in found]


@pytest.mark.parametrize(
    "written",
    [
        'flowchart TD\na["main()"] -->|orders| b("Desk.place")\nb --> c{Ledger.append}',
        "graph LR; main -- orders --> Desk.place -.-> Ledger.append",
        'flowchart LR\nsubgraph s\na[main<br/>starts]\nend\na ==> b["`Desk.place`"] --> Ledger.append',
        "sequenceDiagram\nparticipant D as Desk.place\nmain->>+D: place\nD->>Ledger.append: line",
    ],
)
def test_each_way_to_write_an_arrow_is_read(checker, written):
    checked = checker().check(written)
    assert arrows(checked) == ["main > Desk.place", "Desk.place > Ledger.append"]
    assert checked.dropped == 0 and checked.nodes["main"].text == "def main():"


@pytest.mark.parametrize(
    ("arrow", "holds"),
    [
        ("Desk.place --> FileLedger.append", True),  # it overrides the method that is called
        ("Desk --> Ledger", True),
        ('x["shop/orders.py"] --> y["shop/storage/"]', True),
        ("Desk.place --> main", False),
        ("main --> write_backup", False),
        ("main --> Customer", False),
        ("fire --> on_sale", False),
    ],
)
def test_an_arrow_needs_a_reference(checker, arrow, holds):
    checked = checker().check(f"flowchart TD\nmain --> Desk & FileLedger\n{arrow}")
    assert (len(arrows(checked)), checked.dropped) == (2 + holds, 1 - holds)


def test_cited_code_supports_an_arrow_that_the_graph_lacks(checker):
    written = "flowchart TD\nmain --> Desk\nfire --> on_sale & main"
    checked = checker(("shop/hooks.py", 6, 6)).check(written)
    assert arrows(checked) == ["main > Desk", "fire > on_sale"]


def test_a_sequence_keeps_its_replies_and_branches_and_nothing_active(checker):
    checked = checker().check(
        "sequenceDiagram\nmain->>Desk: <b>place</b>\nalt has count\nDesk->>Desk: _price(item)\n"
        "else\nDesk->>Bank: pay\nend\nloop never\nDesk->>Desk: dream()\nend\nDesk-->>main: Order\n"
        "link main: Docs @ https://example.com"
    )
    assert checked.mermaid.split("\n    ")[3:] == [
        "n0->>n1: #60;b#62;place#60;/b#62;",
        "alt has count",
        "n1->>n1: #95;price#40;item#41;",
        "end",
        "n1-->>n0: Order",
    ]
    assert checked.dropped == 2


def test_a_page_with_no_diagram_gets_the_calls_among_what_it_cites(checker):
    cited = ("shop/cli.py", 10, 10), ("shop/orders.py", 42, 42), ("shop/orders.py", 51, 51)
    assert arrows(checker(*cited).of_cited()) == ["main > Desk.place", "Desk.place > Desk._price"]
