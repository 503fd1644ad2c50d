"""Reads pages as their readers do."""

from markdown_it import MarkdownIt


def parts(explanation):
    return {section.title: section.text for section in explanation.sections}


def tokens(markdown):
    for token in MarkdownIt("commonmark").enable("table").parse(markdown):
        yield token
        yield from token.children or ()


def links(markdown):
    return [token.attrs["href"] for token in tokens(markdown) if token.type == "link_open"]


def in_order(text, *needles):
    positions = [text.index(needle) for needle in needles]
    return positions == sorted(positions)
