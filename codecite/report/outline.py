"""The topics of a model-written report: those that the model plans and those that a user pins."""

import re
from collections.abc import Iterator

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from codecite.errors import BadInput
from codecite.i18n import Translator
from codecite.repomap.architecture import Architecture
from codecite.repomap.entries import entry_points
from codecite.repomap.quoting import clip
from codecite.repomap.repo_map import RepoMap
from codecite.repomap.summary import summarize
from codecite.report.folder import slug
from codecite.store.snapshot import Snapshot

PINS = ".codecite/topics.txt"
PLANNED_PAGES = 10
"""The most that a model may plan, the overview included. Each costs a few calls."""
_MOST_PINS = 20
_LONGEST_TITLE = 80
_LONGEST_QUESTION = 400
_MOST_QUESTIONS = 10
_LONGEST_CONTENTS = 2000  # characters of one document's headings
_KEY_DEFINITIONS = 12  # shown to the planner for each module


class Topic(BaseModel, frozen=True):
    title: str = Field(pattern=r"\w")
    title_zh: str = ""
    questions: tuple[str, ...] = ()
    """What the page must answer."""
    start: tuple[str, ...] = ()
    """Paths and names of the code to read first."""

    @property
    def stem(self) -> str:
        """The page's file name, which is the same in every language."""
        return f"topic-{slug(self.title.lower())}"

    def heading(self, t: Translator) -> str:
        return clip(t.pick([self.title, self.title_zh or self.title]), _LONGEST_TITLE)

    @property
    def subject(self) -> str:
        """The title and the questions, on one line."""
        asked = (clip(text, _LONGEST_QUESTION) for text in self.questions[:_MOST_QUESTIONS])
        return " ".join([f"{clip(self.title, _LONGEST_TITLE).rstrip('.')}.", *asked])


TOPICS = TypeAdapter(list[Topic])


def parse_outline(reply: str) -> list[Topic]:
    """The JSON list in a model's reply, whatever stands around it. Empty if there is none."""
    found = re.search(r"(?s)\[\s*\{.*\}\s*\]", reply)
    try:
        return TOPICS.validate_json(found[0])[:PLANNED_PAGES] if found else []
    except ValidationError:
        return []


def pinned_topics(snapshot: Snapshot) -> list[Topic]:
    """One topic for each line of the pins file: `Title` or `Title: what the page must answer`."""
    lines = (line.strip() for line in (snapshot.lines(PINS) if PINS in snapshot.files else ()))
    topics = []
    for line in (line for line in lines if not line.startswith("#") and re.search(r"\w", line)):
        title, *questions = re.split(r"(?<=\w)(?:: +|：)", line.lstrip("-* "), maxsplit=1)
        # A title too long for a heading is a question, and the writer needs all of it.
        asked = questions or ([title] if len(title) > _LONGEST_TITLE else [])
        topics.append(Topic(title=title, questions=tuple(asked)))
    if len(topics) > _MOST_PINS:
        raise BadInput(f"{PINS} has {len(topics)} topics. Keep at most {_MOST_PINS}")
    return topics


def planning_material(repo_map: RepoMap, system: Architecture, budget: int) -> str:
    """What the planner is shown. Each section has a share of `budget` characters."""
    snapshot, readme = repo_map.snapshot, repo_map.main_readme
    starts = entry_points(repo_map, Translator("en"))
    definitions = (
        f"{module.label}: "
        + " ".join(symbol.name for symbol in repo_map.ranked(module.files)[:_KEY_DEFINITIONS])
        for module in system.ranked
    )
    sections = [
        ("Map", 0.3, summarize(repo_map.graph, int(budget * 0.3))),
        ("Main definitions", 0.2, "\n".join(definitions)),
        ("Entry points", 0.05, "\n".join(f"{s.at.path}: {s.name}" for s in starts)),
        ("README", 0.25, _without_addresses(snapshot.text(readme)) if readme else ""),
        ("Headings of its documents", 0.2, "\n".join(_headings(repo_map))),
    ]
    return "\n\n".join(
        f"## {title}\n{text[: int(budget * share)]}" for title, share, text in sections if text
    )


def _without_addresses(markdown: str) -> str:
    """Links and HTML are most of a README's head, and say nothing about the code."""
    return re.sub(r"\n\s*\n+", "\n", re.sub(r"\(https?://[^()\s]*\)|<[^<>]*>", "", markdown))


def _headings(repo_map: RepoMap) -> Iterator[str]:
    documents = (path for path, role in repo_map.roles.items() if role == "doc")
    skipped = re.compile(r"(?i)^\.|change|release|news|history|licen[sc]e|conduct|blog|^readme")
    kept = (path for path in documents if not skipped.search(path))
    for path in sorted(kept, key=lambda path: -repo_map.length(path)):
        titles = [s.name.rpartition(" > ")[2] for s in repo_map.snapshot.symbols(path)]
        yield f"{path}: {clip('; '.join(titles), _LONGEST_CONTENTS)}"
