"""A repository measured against one profile: its features, stages and entry points."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from codecite.i18n import Translator
from codecite.repomap.entries import Program, entry_points
from codecite.repomap.repo_map import RepoMap
from codecite.report.profile.evidence import Rule, RuleMatcher, RuleScope, Site
from codecite.report.profile.models import ModelFamily, families
from codecite.report.records import Status
from codecite.report.rules import data_file

_MENTIONS = 3
_ENTRY_HOPS = 7  # how many references are followed from the main entry point


class Detection(NamedTuple):
    status: Status
    shown_by: list[tuple[Rule, list[Site]]]
    """Each rule that matched, with its places, the most telling first."""

    def sample(self, most: int) -> list[Site]:
        """The best place of each rule that decided the status, then the next best, and so on."""
        decisive = [sites for rule, sites in self.shown_by if rule["status"] == self.status]
        ranked = (sites[rank] for rank in range(most) for sites in decisive if rank < len(sites))
        return list(dict.fromkeys(ranked))[:most]


class ProfileEntry(NamedTuple):
    entry: Program
    label: Sequence[str]


def detect_profiles(repo_map: RepoMap) -> list["ProfileDetector"]:
    """A detector for each profile that applies to the repository, such as `training`."""
    names = sorted(file.stem for file in Path(__file__).parent.glob("*.toml"))
    return [
        detector
        for detector in (ProfileDetector(repo_map, name) for name in names)
        if detector.applies()
    ]


class ProfileDetector:
    def __init__(self, repo_map: RepoMap, name: str) -> None:
        self.repo_map = repo_map
        self.name = name
        self.profile = data_file(f"profile/{name}.toml")
        self.evidence = RuleMatcher(repo_map, self.profile["terms"])
        # What only a test does is no feature.
        self.paths = [
            p for p in repo_map.programs if repo_map.roles[p] in ("source", "example", "vendored")
        ]
        self.scope = self.within(self.paths)

    def within(self, paths: Sequence[str]) -> RuleScope:
        return RuleScope(self.repo_map, self.evidence, paths)

    def applies(self) -> bool:
        """Whether all conditions hold. Only files with a condition's `words` are read."""
        own = set(self.paths)

        def holds(condition: Mapping[str, Any]) -> bool:
            mentioning = self.repo_map.snapshot.paths_mentioning
            paths = (
                path for word in condition["words"] for path in mentioning(word) if path in own
            )
            scopes = (self.within([path]) for path in paths)
            return any(any(scope.sites(rule)) for scope in scopes for rule in condition["rule"])

        return all(map(holds, self.profile["condition"]))

    @cached_property
    def detections(self) -> dict[str, Detection]:
        detections: dict[str, Detection] = {}
        for name, feature in self.profile["feature"].items():
            shown = [
                (rule, self._sites(rule, feature["mention"], detections))
                for rule in feature["rule"]
            ]
            shown = [(rule, sites) for rule, sites in shown if sites]
            if not shown and (mentions := self._mentions(feature["mention"])):
                shown = [({"status": "mentioned"}, mentions)]
            statuses = {rule["status"] for rule, _ in shown}
            order: tuple[Status, ...] = ("implemented", "delegated", "mentioned")
            detections[name] = Detection(next((s for s in order if s in statuses), "absent"), shown)
        return detections

    def in_examples(self, detection: Detection) -> bool:
        """Whether only examples implement or call the feature."""
        roles = {self.repo_map.roles[site.path] for site in detection.sample(_MENTIONS)}
        return detection.status != "mentioned" and roles == {"example"}

    def _sites(self, rule: Rule, subject: str, detections: Mapping[str, Detection]) -> list[Site]:
        if "follows" not in rule:
            return self.ranked(self.scope.sites(rule), subject)
        backends = (detections[name] for name in rule["follows"])
        return [
            site for found in backends if found.status == "delegated" for site in found.sample(1)
        ]

    def ranked(self, sites: Iterable[Site], subject: str = "") -> list[Site]:
        """One place for each definition: first in product code, then in what the main entry point
        runs, then in a file that is named for the subject."""
        repo_map = self.repo_map

        def order(site: Site) -> tuple[bool, bool, bool, int, str, int]:
            runs = not self._running.isdisjoint(
                [(site.path, site.name), (site.path, site.name.partition(".")[0])]
            )
            named = self.evidence.pattern(subject).search(site.path)
            users = repo_map.file_users[site.path]
            return site.path not in repo_map.code, not runs, not named, -users, site.path, site.line

        first: list[Site] = []
        later: list[Site] = []
        seen: set[object] = set()
        for site in sorted(set(sites), key=order):
            if (site.path, site.name) not in seen:
                (later if site.path in seen or site.path not in repo_map.code else first).append(
                    site
                )
                seen |= {site.path, (site.path, site.name)}
        return first + later

    def _mentions(self, written: str) -> list[Site]:
        snapshot, roles = self.repo_map.snapshot, self.repo_map.roles
        pattern = self.evidence.pattern(written)
        sites = []
        for path in sorted(
            snapshot.files, key=lambda path: (roles[path] != "doc", path.count("/"))
        ):
            text = snapshot.text(path) if snapshot.files[path].language != "text" else ""
            if found := pattern.search(text):
                sites.append(Site(path, text.count("\n", 0, found.start()) + 1, ""))
            if len(sites) == _MENTIONS:
                break
        return sites

    @cached_property
    def entries(self) -> list[ProfileEntry]:
        """The entry points with a purpose in this field, in the profile's order of purposes."""
        purposes = self.profile["purpose"]
        found = []
        for entry in entry_points(self.repo_map, Translator("en")):
            fitting = (n for n, purpose in enumerate(purposes) if self._serves(entry, purpose))
            if (number := next(fitting, None)) is not None:
                example = self.repo_map.roles[entry.at.path] == "example"
                found.append(
                    (
                        (example, purposes[number]["rank"]),
                        ProfileEntry(entry, purposes[number]["label"]),
                    )
                )
        return [entry for _, entry in sorted(found, key=lambda pair: pair[0])]

    def _serves(self, entry: Program, purpose: Mapping[str, Any]) -> bool:
        site = Site(entry.at.path, entry.at.start_line, "")
        return self.evidence.passes(purpose, site, entry.root)

    @cached_property
    def _running(self) -> set[tuple[str, str]]:
        """The path and name of each definition that the first entry point reaches."""
        main = next((found.entry.root for found in self.entries if found.entry.root), None)
        reached = self.evidence.reached(main, _ENTRY_HOPS) if main else ()
        return {(symbol.path, symbol.name) for symbol in reached}

    @cached_property
    def families(self) -> list[ModelFamily]:
        return families(self.scope, self.profile["models"])

    def stage(self, stage: Mapping[str, Any]) -> list[Site]:
        """Where a stage happens: by the first of its rules that matches product code, if any."""
        found = [self.ranked(self.scope.sites(rule)) for rule in stage["rule"]]
        sites = [site for sites in found for site in sites[:2]]
        return sorted(dict.fromkeys(sites), key=lambda site: site.path not in self.repo_map.code)

    def settings(self, feature: Mapping[str, Any]) -> Iterator[tuple[str, Site]]:
        """The fields and command-line flags that size or switch a feature."""
        for symbol in sorted(
            self.scope.named(feature["setting"], ("variable",)),
            key=lambda s: s.path not in self.repo_map.code,
        ):
            yield symbol.name, Site(symbol.path, symbol.line, symbol.name)
        for site in self.scope.sites({"uses": r"add_argument$"}):
            flag = self.evidence.pattern(r"--([\w-]+)").search(
                " ".join(self.evidence.statement(site.path, site.line))
            )
            if flag and self.evidence.pattern(feature["setting"]).search(flag[1].replace("-", "_")):
                yield flag[0], site

    def groups(self, feature: Mapping[str, Any]) -> list[Site]:
        """Where a kind of process group is named, in the files that make groups."""
        makers = sorted({site.path for site in self.scope.sites(self.profile["group_makers"])})
        return self.ranked(self.within(makers).sites({"files": "", "code": feature["group"]}))
