"""A survey as a page, as a few lines of the overview, and as the JSON's `training`."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from codecite.i18n import Translator
from codecite.markup import code
from codecite.records import Span
from codecite.report.class_page import fields
from codecite.report.flowchart import Flowchart
from codecite.report.page import Page, Part, Row, row
from codecite.report.profile.detect import Detection, ProfileDetector
from codecite.report.profile.evidence import Site
from codecite.report.profile.models import ModelFamily
from codecite.report.records import EntryPoint, Feature, Model, Status, Training

_EVIDENCE = 6
_FAMILIES_IN_FULL = 8


def _target(survey: ProfileDetector) -> str:
    return f"profile::{survey.name}"


def _statuses(t: Translator) -> dict[Status, str]:
    return {
        "implemented": t("implemented"),
        "delegated": t("delegated"),
        "mentioned": t("mentioned"),
        "absent": t("absent"),
    }


def _spans(survey: ProfileDetector, sites: Iterable[Site]) -> list[Span]:
    return [survey.repo_map.snapshot.span(site.path, site.line, site.line) for site in sites]


def summary(survey: ProfileDetector, t: Translator) -> Part:
    features = survey.profile["feature"]
    rows = [row(t("The full profile, with its evidence"), about=_target(survey))]
    for status in ("implemented", "delegated"):
        found = {name: v for name, v in survey.verdicts.items() if v.status == status}
        names = t.join(t.pick(features[name]["label"]) for name in found)
        at = _spans(survey, (site for v in list(found.values())[:3] for site in v.sample(1)))
        rows += [row(_statuses(t)[status].capitalize() + t(": ") + names, at=at)] if found else []
    if models := survey.families:
        at = [survey.repo_map.at(family.head) for family in models[:3]]
        rows.append(row(t("Models") + t(": ") + t.names((f.name for f in models), 10), at=at))
    return Part(t.pick(survey.profile["label"]), rows, inferred=True)


def strategy(survey: ProfileDetector, t: Translator, paths: Sequence[str]) -> list[Row]:
    """The parallelism and communication that these files hold."""
    scope = survey.within(paths)
    rows = []
    for feature in survey.profile["feature"].values():
        if survey.profile["topic"][feature["topic"]].get("strategy"):
            found = ((rule, list(scope.sites(rule))) for rule in feature["rule"])
            rule, sites = next((pair for pair in found if pair[1]), (None, []))
            if rule:
                names = t.names((site.name for site in sites if site.name), 3)
                text = t.pick(feature["label"]) + t(": ") + (names or t.pick(rule["how"]))
                rows.append(row(text, at=_spans(survey, sites[:2])))
    return rows


def profile_page(survey: ProfileDetector, t: Translator) -> tuple[Page, Training]:
    profile = survey.profile
    page = Page("system", _target(survey), t.pick(profile["label"]))
    legend = t(
        "**Implemented**: the repository's own code does it. **Delegated**: it calls a library "
        "that does. **Mentioned**: only comments, documents, tests or a setting name it. "
        "**Absent**: nothing was found. Statuses are inferred from calls and definitions; no code "
        "was run, and a feature may be off by default."
    )
    page.parts.append(Part(t("How to read this"), note=legend))
    for name, topic in profile["topic"].items():
        features = {n: f for n, f in profile["feature"].items() if f["topic"] == name}
        rows = [_feature(survey, t, f, survey.verdicts[n]) for n, f in features.items()]
        page.add(Part(t.pick(topic["label"]), rows, (t("Feature"), t("Status"), t("How"))))
        sized = [
            _sizing(survey, t, f) for n, f in features.items() if "group" in f and _has(survey, n)
        ]
        columns = (t("Feature"), t("Group made in"), t("Settings"))
        page.add(Part(t("Process groups and their sizes"), [r for r in sized if r.spans], columns))
    _flows(survey, t, page)
    _models(survey, t, page, survey.families)
    return page, _record(survey, survey.families)


def _has(survey: ProfileDetector, name: str) -> bool:
    return survey.verdicts[name].status in ("implemented", "delegated")


def _feature(
    survey: ProfileDetector, t: Translator, feature: Mapping[str, Any], verdict: Detection
) -> Row:
    ways = []
    for rule, sites in verdict.shown_by:
        if "how" in rule and (rule["status"] == verdict.status or "follows" not in rule):
            names = t.names((site.name or site.path for site in sites), 2)
            way = t.pick(rule["how"])
            ways.append(way if "follows" in rule else t("{how}: {names}", how=way, names=names))
    status = _statuses(t)[verdict.status]
    sample = verdict.sample(3)
    if ways and all(survey.repo_map.roles[site.path] == "example" for site in sample):
        status = t("{status}, in examples only", status=status)
    return row(t.pick(feature["label"]), status, t("; ").join(ways[:3]), at=_spans(survey, sample))


def _sizing(survey: ProfileDetector, t: Translator, feature: Mapping[str, Any]) -> Row:
    made = survey.groups(feature)[:1]
    settings = dict(survey.settings(feature))
    return row(
        t.pick(feature["label"]),
        t.names(site.name or site.path for site in made),
        t.names(settings, 3),
        at=_spans(survey, [*made, *list(settings.values())[:2]]),
    )


def _flows(survey: ProfileDetector, t: Translator, page: Page) -> None:
    rows = [row(code(e.name), t.pick(label), at=[e.at]) for e, label in survey.entries]
    page.add(
        Part(t("Entry points"), rows, (t("Name"), t("Purpose")), most=20, inferred=True),
        t("Entry points: no script starts it, so it is probably used as a library."),
    )
    for flow in survey.profile["flow"]:
        rows, labels = [], []
        for stage in flow["stage"]:
            label, sites = t.pick(stage["label"]), survey.stage(stage)[:3]
            if not sites:
                page.unknown.append(t("{stage}: no code for it was found.", stage=label))
                continue
            names = [site.name or site.path for site in sites]
            rows.append(row(label, t.names(names), at=_spans(survey, sites)))
            labels.append(label)
        diagram = Flowchart.of(pairwise(labels), "LR") if flow.get("drawn") else None
        page.add(Part(t.pick(flow["label"]), rows, (t("Stage"), t("In")), diagram=diagram))


def _models(survey: ProfileDetector, t: Translator, page: Page, models: list[ModelFamily]) -> None:
    repo_map, kinds = survey.repo_map, survey.profile["models"]["kinds"]

    def described(family: ModelFamily) -> list[tuple[str, list[Site]]]:
        traits = (family.traits(kind) for kind in kinds)
        return [
            (t.join(t.pick(label) for label, _ in found), [s for _, s in found]) for found in traits
        ]

    traits = {family: described(family) for family in models}
    rows = [
        row(code(f.name), *(text for text, _ in traits[f]), at=[repo_map.at(f.head)])
        for f in models
    ]
    columns = (t("Family"), *map(t.pick, kinds.values()))
    note = t("What each model's code holds. Its config may choose among them.")
    page.add(
        Part(t("Models"), rows, columns, note, most=len(rows), inferred=True),
        t("Models: it defines none, so they probably come from a library or from its user."),
    )
    for family in models[:_FAMILIES_IN_FULL]:
        rows = []
        if config := family.config():
            names = t.names(fields(repo_map, config), 8)
            text = t("Config {name}", name=code(config.name)) + (names and t(": ") + names)
            rows.append(row(text, at=[repo_map.at(config)]))
        for label, (text, sites) in zip(columns[1:], traits[family], strict=True):
            rows += [row(label + t(": ") + text, at=_spans(survey, sites))] if sites else []
        first = family.forward(family.head) or family.head
        layers = family.layers()
        text = t("Layers of {name}, in the order of the forward pass", name=code(family.head.name))
        rows += [row(text, at=[repo_map.at(first)])] if layers else []
        for layer in layers:
            text = (
                code(layer.attribute) + t(": ") + t.names(layer.classes) + " × N" * layer.repeated
            )
            rows.append(row(text, at=_spans(survey, [layer.site]), depth=layer.depth + 1))
        page.add(Part(t("Model {name}", name=code(family.name)), rows, most=40))


def _record(survey: ProfileDetector, models: list[ModelFamily]) -> Training:
    features = {
        name: Feature(v.status, tuple(f"{site.path}:{site.line}" for site in v.sample(_EVIDENCE)))
        for name, v in survey.verdicts.items()
    }
    return Training(
        features,
        tuple(Model(f.name, (f"{f.head.path}:{f.head.line}",)) for f in models),
        tuple(EntryPoint(e.at.path, e.at.start_line, label[0]) for e, label in survey.entries),
    )
