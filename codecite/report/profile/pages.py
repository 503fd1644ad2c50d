"""A profile's results as a page, as a few lines of the overview, and as the JSON's `training`."""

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


def _target(detector: ProfileDetector) -> str:
    return f"profile::{detector.name}"


def _status(t: Translator, status: Status, *, in_examples: bool) -> str:
    label = {
        "implemented": t("implemented"),
        "delegated": t("delegated"),
        "mentioned": t("mentioned"),
        "absent": t("absent"),
    }[status]
    return t("{status}, in examples only", status=label) if in_examples else label


def _family(detector: ProfileDetector, t: Translator, family: ModelFamily) -> str:
    example = detector.repo_map.roles[family.head.path] == "example"
    return t("{name} (an example)", name=code(family.name)) if example else code(family.name)


def _spans(detector: ProfileDetector, sites: Iterable[Site]) -> list[Span]:
    return [detector.repo_map.snapshot.span(site.path, site.line, site.line) for site in sites]


def summary(detector: ProfileDetector, t: Translator) -> Part:
    features = detector.profile["feature"]
    rows = [row(t("The full profile, with its evidence"), about=_target(detector))]
    present: tuple[Status, ...] = ("implemented", "delegated")
    for status in present:
        for in_examples in (False, True):
            found = {
                name: detection
                for name, detection in detector.detections.items()
                if detection.status == status and detector.in_examples(detection) == in_examples
            }
            names = t.join(t.pick(features[name]["label"]) for name in found)
            at = _spans(detector, (site for d in list(found.values())[:3] for site in d.sample(1)))
            label = _status(t, status, in_examples=in_examples).capitalize()
            rows += [row(label + t(": ") + names, at=at)] if found else []
    if models := detector.families:
        at = [detector.repo_map.at(family.head) for family in models[:3]]
        rows.append(
            row(
                t("Models") + t(": ") + t.join((_family(detector, t, f) for f in models), 10), at=at
            )
        )
    return Part(t.pick(detector.profile["label"]), rows, inferred=True)


def strategy(detector: ProfileDetector, t: Translator, paths: Sequence[str]) -> list[Row]:
    """The parallelism and communication that these files hold."""
    scope = detector.within(paths)
    rows = []
    for feature in detector.profile["feature"].values():
        if detector.profile["topic"][feature["topic"]].get("strategy"):
            found = ((rule, list(scope.sites(rule))) for rule in feature["rule"])
            rule, sites = next((pair for pair in found if pair[1]), (None, []))
            if rule:
                names = t.names((site.name for site in sites if site.name), 3)
                text = t.pick(feature["label"]) + t(": ") + (names or t.pick(rule["how"]))
                rows.append(row(text, at=_spans(detector, sites[:2])))
    return rows


def profile_page(detector: ProfileDetector, t: Translator) -> tuple[Page, Training]:
    profile = detector.profile
    page = Page("system", _target(detector), t.pick(profile["label"]))
    legend = t(
        "**Implemented**: the repository's own code does it. **Delegated**: it calls a library "
        "that does. **Mentioned**: only comments, documents, tests or a setting name it. "
        "**Absent**: nothing was found. Statuses are inferred from calls and definitions; no code "
        "was run, and a feature may be off by default."
    )
    page.parts.append(Part(t("How to read this"), note=legend))
    for name, topic in profile["topic"].items():
        features = {n: f for n, f in profile["feature"].items() if f["topic"] == name}
        rows = [_feature(detector, t, f, detector.detections[n]) for n, f in features.items()]
        page.add(Part(t.pick(topic["label"]), rows, (t("Feature"), t("Status"), t("How"))))
        sized = [
            _sizing(detector, t, f)
            for n, f in features.items()
            if "group" in f and _has(detector, n)
        ]
        columns = (t("Feature"), t("Group made in"), t("Settings"))
        page.add(Part(t("Process groups and their sizes"), [r for r in sized if r.spans], columns))
    _flows(detector, t, page)
    _models(detector, t, page, detector.families)
    return page, _record(detector, detector.families)


def _has(detector: ProfileDetector, name: str) -> bool:
    return detector.detections[name].status in ("implemented", "delegated")


def _feature(
    detector: ProfileDetector, t: Translator, feature: Mapping[str, Any], detection: Detection
) -> Row:
    ways = []
    for rule, sites in detection.shown_by:
        if "how" in rule and (rule["status"] == detection.status or "follows" not in rule):
            names = t.names((site.name or site.path for site in sites), 2)
            way = t.pick(rule["how"])
            ways.append(way if "follows" in rule else t("{how}: {names}", how=way, names=names))
    status = _status(t, detection.status, in_examples=detector.in_examples(detection))
    sample = detection.sample(3)
    return row(
        t.pick(feature["label"]), status, t("; ").join(ways[:3]), at=_spans(detector, sample)
    )


def _sizing(detector: ProfileDetector, t: Translator, feature: Mapping[str, Any]) -> Row:
    made = detector.groups(feature)[:1]
    settings = dict(detector.settings(feature))
    return row(
        t.pick(feature["label"]),
        t.names(site.name or site.path for site in made),
        t.names(settings, 3),
        at=_spans(detector, [*made, *list(settings.values())[:2]]),
    )


def _flows(detector: ProfileDetector, t: Translator, page: Page) -> None:
    rows = [row(code(e.name), t.pick(label), at=[e.at]) for e, label in detector.entries]
    page.add(
        Part(t("Entry points"), rows, (t("Name"), t("Purpose")), most=20, inferred=True),
        t("Entry points: no script starts it, so it is probably used as a library."),
    )
    for flow in detector.profile["flow"]:
        rows, labels = [], []
        for stage in flow["stage"]:
            label, sites = t.pick(stage["label"]), detector.stage(stage)[:3]
            if not sites:
                page.unknown.append(t("{stage}: no code for it was found.", stage=label))
                continue
            names = [site.name or site.path for site in sites]
            rows.append(row(label, t.names(names), at=_spans(detector, sites)))
            labels.append(label)
        diagram = Flowchart.of(pairwise(labels), "LR") if flow.get("drawn") else None
        page.add(Part(t.pick(flow["label"]), rows, (t("Stage"), t("In")), diagram=diagram))


def _models(
    detector: ProfileDetector, t: Translator, page: Page, models: list[ModelFamily]
) -> None:
    repo_map, kinds = detector.repo_map, detector.profile["models"]["kinds"]

    def described(family: ModelFamily) -> list[tuple[str, list[Site]]]:
        traits = (family.traits(kind) for kind in kinds)
        return [
            (t.join(t.pick(label) for label, _ in found), [s for _, s in found]) for found in traits
        ]

    traits = {family: described(family) for family in models}
    rows = [
        row(_family(detector, t, f), *(text for text, _ in traits[f]), at=[repo_map.at(f.head)])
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
            rows += [row(label + t(": ") + text, at=_spans(detector, sites))] if sites else []
        first = family.forward(family.head) or family.head
        layers = family.layers()
        text = t("Layers of {name}, in the order of the forward pass", name=code(family.head.name))
        rows += [row(text, at=[repo_map.at(first)])] if layers else []
        for layer in layers:
            text = (
                code(layer.attribute) + t(": ") + t.names(layer.classes) + " × N" * layer.repeated
            )
            rows.append(row(text, at=_spans(detector, [layer.site]), depth=layer.depth + 1))
        page.add(Part(t("Model {name}", name=code(family.name)), rows, most=50))


def _record(detector: ProfileDetector, models: list[ModelFamily]) -> Training:
    features = {
        name: Feature(v.status, tuple(f"{site.path}:{site.line}" for site in v.sample(_EVIDENCE)))
        for name, v in detector.detections.items()
    }
    return Training(
        features,
        tuple(Model(f.name, (f"{f.head.path}:{f.head.line}",)) for f in models),
        tuple(EntryPoint(e.at.path, e.at.start_line, label[0]) for e, label in detector.entries),
    )
