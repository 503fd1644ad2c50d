"""A model's text on a topic, made into a page: its headings fitted and its diagrams checked."""

import re

from markdown_it import MarkdownIt

from codecite.i18n import Translator
from codecite.markup import code, prose
from codecite.repomap.repo_map import RepoMap
from codecite.report.diagram_check import CheckedDiagram, DiagramChecker
from codecite.report.outline import Topic
from codecite.report.page import Page, Part, Prose, row


def topic_page(repo_map: RepoMap, t: Translator, topic: Topic, text: Prose, model: str) -> Page:
    page = Page("system", target_of(topic), prose(topic.heading(t)))
    page.parts.append(written_part(repo_map, t, "", text, model))
    return page


def target_of(topic: Topic) -> str:
    return f"topic::{topic.stem}"


def contents(t: Translator, topics: list[Topic]) -> Part:
    rows = [row(prose(topic.heading(t)), about=target_of(topic)) for topic in topics]
    return Part(t("Topics"), rows, ordered=True)


def written_part(repo_map: RepoMap, t: Translator, title: str, text: Prose, model: str) -> Part:
    """Under a `title` the model's headings start at level 3, and otherwise at level 2."""
    checker = DiagramChecker(repo_map, list(text.cited.values()))
    cited = dict(text.cited)

    def drawn(diagram: CheckedDiagram) -> list[str]:
        if not diagram.mermaid:
            return []
        names = []
        for name, span in diagram.nodes.items():
            cited[number := max(cited) + 1] = span
            names.append(f"{code(name)} [{number}]")
        caption = t("Each arrow was checked against the code.")
        if diagram.dropped:
            caption += " " + t("Left out as unsupported: {count}.", count=diagram.dropped)
        if names:
            caption += " " + t("Defined at: {names}.", names=t.join(names))
        return ["", "```mermaid", diagram.mermaid, "```", "", caption, ""]

    lines = text.text.split("\n")
    tokens = MarkdownIt("commonmark").parse(text.text)
    has_diagram = False
    for token in reversed(tokens):
        first, end = token.map or (0, 0)
        if token.type == "fence" and token.info.strip().lower().startswith("mermaid"):
            lines[first:end] = block = drawn(checker.check(token.content))
            has_diagram |= bool(block)
        elif token.type == "heading_open" and token.markup.startswith("#") and not token.level:
            level = "#" * (max(len(token.markup), 2) + bool(title))
            is_title = token is tokens[0] and token.tag == "h1"
            lines[first] = "" if is_title else re.sub("#+", level, lines[first], count=1)
    if not has_diagram:
        lines += drawn(checker.of_cited())
    note = t("Written by {model}. Each citation was checked against the code.", model=code(model))
    body = re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
    return Part(title, note=note, inferred=True, prose=Prose(body, cited))
