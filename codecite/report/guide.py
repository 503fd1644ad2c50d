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
from codecite.report.llm_summaries import Narrator, SummaryTarget
from codecite.report.module_page import module_page
from codecite.report.page import Page, Part
from codecite.report.profile import pages as profile_pages
from codecite.report.profile.detect import ProfileDetector, surveys
from codecite.report.records import Estimate, Explanation, PageWriter, Report
from codecite.report.system_page import system_page
from codecite.report.targets import resolve

_FOLDER = "ANALYSIS"
_SAVED = "explain-"


class Guide:
    """`writer` is called only when its text is wanted, and gives None where there is no LLM."""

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
        if narrator := self._narrator(lang):
            subject = self._subject(narrator, meant)
            # One call: what a report wrote of the parts is used, and the rest is not paid for.
            narrator.recall(subject)
            narrator.write([subject] if subject.sources else [], lambda _: None)
            model = self._narrate(page, narrator, subject, t)
            warnings += narrator.warnings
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
        narrator = self._narrator(Translator(lang).lang)
        if narrator is None:
            return Estimate(None, 0, 0, 0, 0)
        return narrator.estimate(narrator.system(self._system))

    def report(
        self, out: Path, *, lang: str = "en", progress: OnProgress = lambda _: None
    ) -> Report:
        """Write the overview, any profile, and a page for each core module."""
        t, folder = Translator(lang), Folder(Path(out))
        narrator = self._narrator(lang)
        subjects: list[Module | None] = [None, *self._system.core]
        pages = []
        for done, meant in enumerate(subjects):
            progress(Progress("explain", done, len(subjects)))
            pages.append(self._page(meant, t))
        progress(Progress("explain", len(subjects), len(subjects)))
        models = set()
        if narrator:
            top = narrator.system(self._system)
            order = list(top.bottom_up())
            narrator.write(order, lambda done: progress(Progress("write", done, len(order))))
            progress(Progress("write", len(order), len(order)))
            pairs = zip(pages, (top, *top.below), strict=True)
            models = {self._narrate(page, narrator, subject, t) for page, subject in pairs}
        stems = {page.target: f"module-{slug(page.target)}" for page in pages} | {".": "README"}
        training = None
        for survey in self._surveys:
            page, record = profile_pages.profile_page(survey, t)
            pages.insert(1, page)
            stems[page.target] = survey.name
            training = record if survey.name == "training" else training
        names = {target: folder.claim(stem) for target, stem in stems.items()}
        root = self._root_from(folder)
        files = [folder.write(names[p.target], render.markdown(p, t, root, names)) for p in pages]
        folder.sweep(_SAVED)
        warnings = (*(narrator.warnings if narrator else ()), *folder.warnings)
        return Report(tuple(files), training, next(filter(None, models), None), warnings)

    @cached_property
    def _writer(self) -> PageWriter | None:
        return self._load_writer()

    @cached_property
    def _system(self) -> Architecture:
        return Architecture(self._repo_map, list(self._repo_map.code), deep=True)

    @property
    def _surveys(self) -> list[ProfileDetector]:
        return self._repo_map.derived(surveys)

    @property
    def _work_tree(self) -> Path | None:
        source = self._repo_map.snapshot.repository.source
        there = source.kind != "url" and Path(source.location).is_dir()
        return Path(source.location) if there else None

    def _root_from(self, folder: Folder) -> str:
        """What a link starts with. Outside the work tree, paths are the repository's."""
        tree, here = self._work_tree, folder.path.resolve()
        inside = tree and here.is_relative_to(tree.resolve())
        return f"{Path(relpath(tree.resolve(), here)).as_posix()}/" if tree and inside else ""

    def _page(self, meant: Symbol | Module | None, t: Translator) -> Page:
        repo_map = self._repo_map
        if isinstance(meant, Symbol):
            is_class = meant.kind in ("class", "type")
            return (class_page if is_class else function_page)(repo_map, t, meant)
        if meant:
            rows = [r for s in self._surveys for r in profile_pages.strategy(s, t, meant.files)]
            return module_page(repo_map, t, meant, self._system, rows)
        summaries = [profile_pages.summary(survey, t) for survey in self._surveys]
        return system_page(repo_map, t, self._system, entry_points(repo_map, t), summaries)

    def _narrator(self, lang: str) -> Narrator | None:
        return Narrator(self._repo_map, self._writer, lang) if self._writer else None

    def _subject(self, narrator: Narrator, meant: Symbol | Module | None) -> SummaryTarget:
        if isinstance(meant, Symbol):
            return narrator.definition(meant)
        return narrator.module(meant) if meant else narrator.system(self._system)

    def _narrate(
        self, page: Page, narrator: Narrator, subject: SummaryTarget, t: Translator
    ) -> str | None:
        """Put the LLM's texts into a page, and return the model's name if there were any."""
        told = [(t("Summary"), subject, 0)]
        if subject.level == "module":
            told += [(t("About {name}", name=code(s.name)), s, 3) for s in subject.below]
        model = None
        for title, about, place in reversed(told):
            if (prose := narrator.texts.get(about)) and self._writer:
                model = self._writer.name
                note = t("Written by {model}.", model=code(model)) if not place else ""
                page.parts.insert(
                    max(place - 1, 0), Part(title, note=note, inferred=True, prose=prose)
                )
        return model
