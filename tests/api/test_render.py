"""Markdown, code and diagrams as the page receives them."""

from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codecite.api.render.highlight import highlight
from codecite.api.render.markdown import StreamRenderer, render
from codecite.report.flowchart import Flowchart


def drawn(source):
    [block] = render(f"```mermaid\n{source}\n```")
    return ElementTree.fromstring(unquote(block["diagram"]["image"].partition(",")[2]))


def labels(picture):
    return ["".join(text.itertext()) for text in picture.iterfind(".//{*}text")]


@pytest.mark.parametrize(
    "source",
    [
        "flowchart TD\n  A[Client] -->|send| B{Cached?}\n  subgraph Server\n  B --> C[(Store)]\n  end",
        "sequenceDiagram\n  Client->>Store: send\n  alt hit\n  Store-->>Client: value\n  end",
    ],
)
def test_a_models_diagram_is_drawn_with_its_labels(source):
    assert {"Client", "send", "Store"} <= set(labels(drawn(source)))


def test_a_sequence_diagram_is_not_cut_off_at_its_foot():
    picture = drawn("sequenceDiagram\n  A->>B: get\n  alt missing\n  A->>A: fail\n  end")
    _, top, _, height = map(float, picture.get("viewBox").split())
    assert max(float(line.get("y2")) for line in picture.iterfind(".//{*}line")) < top + height


@pytest.mark.parametrize("direction", ["TD", "LR"])
def test_a_reports_diagram_with_loops_has_every_edge_and_label(direction):
    names = [f"<pkg>/_m_{n}" for n in range(12)]
    arrows = [(names[a], names[(a * b + 1) % 12]) for a in range(12) for b in (2, 3, 5)]
    chart = Flowchart.of(arrows, direction)
    picture = drawn(chart.mermaid())
    assert len(picture.findall(".//{*}path[@data-edge]")) == len(chart.edges)
    assert set(names) <= set(labels(picture))


def test_a_broken_diagram_says_why_and_keeps_its_source():
    [block] = render("```mermaid\nflowchart TD\nA[-->\n```")
    assert "Unterminated" in block["diagram"]["problem"] and len(block["lines"]) == 2


def test_a_file_is_highlighted_by_its_path():
    [line] = highlight('func main() { print("a") } // b', "cmd/main.go")
    assert {("keyword", "func"), ("string", '"a"'), ("comment", "// b")} <= set(line)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.text("ab \t\n\"'`#/*<>{}$\\=é"), st.sampled_from(["a.py", "c", "a.tsx", "a.md", "sh", "?"])
)
def test_highlighting_never_changes_the_text(text, language):
    shown = ["".join(piece for _, piece in line) for line in highlight(text, language)]
    assert shown == text.split("\n")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["a [1]", "\n", "\n\n", "2", ". b", "- c", "```", "|x|\n|-|", "# d"]))
)
def test_a_text_rendered_in_pieces_is_the_same_as_whole(pieces):
    renderer, blocks = StreamRenderer(), []
    for piece in pieces * 3:
        start, changed = renderer.add(piece)
        blocks[start:] = changed
    assert blocks == render("".join(pieces * 3))
