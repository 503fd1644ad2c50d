"""Explanations at four levels, and the report. Facts come first; an LLM only adds to them."""

from collections.abc import Callable
from functools import cached_property
from os.path import relpath
from pathlib import Path

from codecite.errors import BadInput
from codecite.graph.queries import CodeGraph
from codecite.i18n import Translator
from codecite.markup import code
from codecite.records import Finding, OnProgress, Progress, Symbol
from codecite.repomap.architecture import Architecture, Module
from codecite.repomap.entries import entry_points
from codecite.repomap.repo_map import RepoMap
from codecite.report import render
from codecite.report.class_page import class_page
from codecite.report.folder import Folder, slug
from codecite.report.function_page import function_page
from codecite.report.module_page import module_page
from codecite.report.outline import PINS
from codecite.report.page import Page, Part
from codecite.report.profile import pages as profile_pages
from codecite.report.profile.detect import ProfileDetector, detect_profiles
from codecite.report.records import Estimate, Explanation, PageWriter, Report
from codecite.report.summaries import Summarizer, SummaryTarget
from codecite.report.system_page import system_page
from codecite.report.targets import resolve
from codecite.report.topic_page import contents, topic_page, written_part
from codecite.report.topic_writer import TopicWriter

_FOLDER = "ANALYSIS"
_SAVED = "explain-"


class Guide:
    """Explains one snapshot, and writes its report.

    `writer` loads the model, or gives None if none is set. It is called only when needed.
    """

    def __init__(self, graph: CodeGraph, writer: Callable[[], PageWriter | None]) -> None:
        self._repo_map = RepoMap.of(graph)
        self._load_writer = writer

    def default_folder(self) -> Path:
        """`ANALYSIS` in the repository, or for a URL in the current directory."""
        folder = (self._work_tree or Path.cwd()) / _FOLDER
        if folder.is_symlink():  # the repository's author chose where it leads
            raise BadInput(f"{folder} is a symbolic link. Name the folder with --out")
        return folder

    def explain(
        self, target: str | None = None, *, lang: str = "en", save: Path | None = None
    ) -> Explanation:
        """Explain a symbol, file, folder, dotted module or topic, or with None the system."""
        t = Translator(lang)
        folder = Folder(save) if save else None
        meant, warnings = resolve(self._repo_map, target)
        page = self._page(meant, t)
        model = None
        if self._writer:
            summarizer = Summarizer(self._repo_map, self._writer, lang)
            subject = self._subject(summarizer, meant)
            summarizer.write(subject)
            model = self._add_summaries(page, summarizer, subject, t)
            warnings += summarizer.warnings
        saved = None
        if folder:
            name = folder.claim(_SAVED + (slug(page.target) if meant else "system"))
            saved = folder.write(name, render.markdown(page, t, self._root_from(folder)))
            warnings += folder.warnings
        sections, citations = render.sections(page, t)
        markdown = render.markdown(page, t)
        return Explanation(
            page.level, page.target, sections, citations, markdown, model, tuple(warnings), saved
        )

    def findings(self, target: str | None = None, *, lang: str = "en") -> tuple[Finding, ...]:
        """The computed facts of `explain`, shorter."""
        t = Translator(lang)
        return render.findings(self._page(resolve(self._repo_map, target)[0], t), t)

    def estimate(self, *, lang: str = "en") -> Estimate:
        """What `report` would ask of the LLM. It asks nothing."""
        topics = self._topic_writer(Translator(lang).lang)
        return topics.estimate() if topics else Estimate(None, 0, 0, 0, 0)

    def report(
        self, out: Path, *, lang: str = "en", progress: OnProgress = lambda _: None
    ) -> Report:
        """Write the overview, any profile, the model's topics, and a page for each core module."""
        t, folder = Translator(lang), Folder(Path(out))
        subjects: list[Module | None] = [None, *self._system.core]
        computed = []
        for done, meant in enumerate(subjects):
            progress(Progress("explain", done, len(subjects)))
            computed.append(self._page(meant, t))
        progress(Progress("explain", len(subjects), len(subjects)))
        overview, *modules = computed
        pages = {"README": overview}
        training = None
        for profile in self._profiles:
            pages[profile.name], record = profile_pages.profile_page(profile, t)
            training = record if profile.name == "training" else training
        model, warnings = self._add_topics(pages, t, progress)
        ordered = [*pages.items(), *((f"module-{slug(page.target)}", page) for page in modules)]
        names = {page.target: folder.claim(stem) for stem, page in ordered}
        root = self._root_from(folder)
        files = [
            folder.write(names[page.target], render.markdown(page, t, root, names))
            for _, page in ordered
        ]
        folder.sweep(_SAVED)
        return Report(tuple(files), training, model, (*warnings, *folder.warnings))

    def _add_topics(
        self, pages: dict[str, Page], t: Translator, progress: OnProgress
    ) -> tuple[str | None, list[str]]:
        """Add the model's pages, by file stem. Returns its name if it wrote any, and warnings."""
        topics = self._topic_writer(t.lang)
        if not (topics and self._writer):
            pinned = PINS in self._repo_map.snapshot.files
            return None, [f"The topics in {PINS} need a model, and none is set"] * pinned
        repo_map, model = self._repo_map, self._writer.name
        overview, written = topics.write(progress)
        for topic, text in written.items():
            pages[topic.stem] = topic_page(repo_map, t, topic, text, model)
        added = [contents(t, list(written))] if written else []
        added += [written_part(repo_map, t, t("Overview"), overview, model)] if overview else []
        pages["README"].parts[1:1] = added  # after "What it is"
        return model if added else None, topics.warnings

    def _topic_writer(self, lang: str) -> TopicWriter | None:
        writer = self._writer
        return TopicWriter(self._repo_map, self._system, writer, lang) if writer else None

    @cached_property
    def _writer(self) -> PageWriter | None:
        return self._load_writer()

    @cached_property
    def _system(self) -> Architecture:
        return Architecture(self._repo_map, list(self._repo_map.code), deep=True)

    @property
    def _profiles(self) -> list[ProfileDetector]:
        return self._repo_map.derived(detect_profiles)

    @property
    def _work_tree(self) -> Path | None:
        source = self._repo_map.snapshot.repository.source
        there = source.kind != "url" and Path(source.location).is_dir()
        return Path(source.location) if there else None

    def _root_from(self, folder: Folder) -> str:
        """The relative path from the report's folder to the work tree. Empty outside it."""
        tree, here = self._work_tree, folder.path.resolve()
        inside = tree and here.is_relative_to(tree.resolve())
        return f"{Path(relpath(tree.resolve(), here)).as_posix()}/" if tree and inside else ""

    def _page(self, meant: Symbol | Module | None, t: Translator) -> Page:
        repo_map = self._repo_map
        if isinstance(meant, Symbol):
            is_class = meant.kind in ("class", "type")
            return (class_page if is_class else function_page)(repo_map, t, meant)
        if meant:
            rows = [r for s in self._profiles for r in profile_pages.strategy(s, t, meant.files)]
            return module_page(repo_map, t, meant, self._system, rows)
        summaries = [profile_pages.summary(detector, t) for detector in self._profiles]
        return system_page(repo_map, t, self._system, entry_points(repo_map, t), summaries)

    def _subject(self, summarizer: Summarizer, meant: Symbol | Module | None) -> SummaryTarget:
        if isinstance(meant, Symbol):
            return summarizer.definition(meant)
        return summarizer.module(meant) if meant else summarizer.system(self._system)

    def _add_summaries(
        self, page: Page, summarizer: Summarizer, subject: SummaryTarget, t: Translator
    ) -> str | None:
        """Put the stored summaries into a page, and return the model's name if there were any."""
        told = [(t("Summary"), subject, 0)]
        if subject.level == "module":
            told += [(t("About {name}", name=code(s.name)), s, 2) for s in subject.below]
        model = None
        for title, about, place in reversed(told):
            if (text := summarizer.stored(about)) and self._writer:
                model = self._writer.name
                note = t("Written by {model}.", model=code(model)) if not place else ""
                page.parts.insert(place, Part(title, note=note, inferred=True, prose=text))
        return model
