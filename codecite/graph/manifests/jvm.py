"""Maven's and Gradle's modules: which of them a file can see, where several hold one class."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from posixpath import basename, dirname, join
from typing import NamedTuple
from xml.etree import ElementTree

from codecite.graph.linker import folders_above
from codecite.graph.manifests.reading import Manifests, within

POM = "pom.xml"
GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")
GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_PROJECT = re.compile(r"""\bproject\s*\(\s*(?:path\s*[:=]\s*)?["']([^"']+)|\bprojects\.([\w.]+)""")
_PROJECT_FOLDER = re.compile(
    r"""project\(["']([^"']+)["']\)\.projectDir\s*=[^"'\n]*["'](?:\$\{?\w+\}?/)?([^"']+)"""
)


class JvmModule(NamedTuple):
    name: str
    """Empty in Gradle, where its folder names a module."""
    dependencies: tuple[str, ...]


def read_pom(text: str) -> JvmModule:
    project = ElementTree.fromstring(text)
    # A module inherits its parent's dependencies.
    used = ("{*}dependencies/{*}dependency/{*}artifactId", "{*}parent/{*}artifactId")
    names = (element.text or "" for path in used for element in project.findall(path))
    return JvmModule(project.findtext("{*}artifactId", "").strip(), tuple(map(str.strip, names)))


def read_gradle(text: str) -> JvmModule:
    code = re.sub(r"(?m)^[ \t]*//.*", "", text)
    return JvmModule("", tuple(_plain(a or b) for a, b in _PROJECT.findall(code)))


def read_gradle_settings(text: str) -> dict[str, str]:
    """The projects whose folder is not their name."""
    return {_plain(name): folder for name, folder in _PROJECT_FOLDER.findall(text)}


def _plain(project: str) -> str:
    """One form for the path `:core:data-model`, its folder and the accessor `core.dataModel`."""
    return re.sub(r"[-_]", "", re.sub(r"[:.]", "/", project)).strip("/").lower()


class JvmModules:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._classpath, self._module = cache(self._find_classpath), cache(self._find_module)

    def visible(self, importer: str, files: Sequence[str]) -> list[str]:
        """Of files that share a name, the first on the importer's classpath; all, if none is.

        A file with no namesake is always kept, since a build script can add any dependency.
        """
        classpath = self._classpath(self._module(dirname(importer)))
        namesakes = defaultdict(list)
        for file in files:
            namesakes[basename(file).partition(".")[0]].append(file)
        kept = []
        for group in namesakes.values():
            ranks = [classpath.get(self._module(dirname(file)), len(classpath)) for file in group]
            kept += [file for file, rank in zip(group, ranks, strict=True) if rank == min(ranks)]
        return kept

    @cached_property
    def _modules(self) -> dict[str, JvmModule]:
        found = self._manifests.every(POM, read_pom)
        for name in GRADLE_BUILDS:
            found = self._manifests.every(name, read_gradle) | found
        return found

    def _find_module(self, folder: str) -> str:
        return next((f for f in folders_above(f"{folder}/") if f in self._modules), "")

    def _find_classpath(self, own: str) -> dict[str, int]:
        """The place of each module that one depends on, however indirectly."""
        named = {module.name: folder for folder, module in self._modules.items() if module.name}
        for name in GRADLE_SETTINGS:
            for root, moved in self._manifests.above(join(own, name), name, read_gradle_settings):
                inside = (f for f in self._modules if f.startswith(join(root, "")))
                named |= {_plain(folder[len(root) :]): folder for folder in inside}
                named |= {project: within(root, folder) for project, folder in moved.items()}
                break
        found = [own]
        for folder in found:
            for name in self._modules[folder].dependencies if folder in self._modules else ():
                found += [named[name]] if name in named and named[name] not in found else []
        return {folder: place for place, folder in enumerate(found)}
