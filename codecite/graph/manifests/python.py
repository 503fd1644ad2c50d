"""pyproject.toml, setup.cfg and setup.py: the folders that Python code is imported from."""

import re
import tomllib
from typing import Any, NamedTuple

from codecite.graph.manifests.reading import Manifests, Reader, strings, within

# Where each build backend, and pytest, is told of a folder, under `[tool]`.
_FOLDER_SETTINGS = (
    ("setuptools", "package-dir", ""),
    ("setuptools", "packages", "find", "where"),
    ("hatch", "build", "sources"),
    ("hatch", "build", "targets", "wheel", "sources"),
    ("pdm", "build", "package-dir"),
    ("maturin", "python-source"),
    ("uv", "build-backend", "module-root"),
    ("pytest", "ini_options", "pythonpath"),
    ("pytest", "pythonpath"),
)
_SETUP_FOLDER = re.compile(
    r"""package_dir\s*=\s*\{\s*(?:""|'')\s*:\s*["']([^"']+)"""
    r"""|find_(?:namespace_)?packages\(\s*(?:where\s*=\s*)?["']([^"']+)"""
    r"""|^[ \t]*(?:where[ \t]*|(?:package_dir[ \t]*=[ \t]*)?)=[ \t]*([\w./-]+)[ \t\r]*$""",
    re.MULTILINE,
)


class ImportRoots(NamedTuple):
    declared: frozenset[str] = frozenset()
    projects: frozenset[str] = frozenset()
    """The folders with a manifest, which may hold a namespace package."""


def read_pyproject(text: str) -> tuple[str, ...]:
    tools = tomllib.loads(text).get("tool", {})
    found = [folder for keys in _FOLDER_SETTINGS for folder in strings(_at(tools, *keys))]
    found += (str(one.get("from", ".")) for one in _at(tools, "poetry", "packages") or ())
    wheel = strings(_at(tools, "hatch", "build", "targets", "wheel", "packages"))
    found += (within(package, "..") for package in wheel)
    return (*found, *["."] * bool(_at(tools, "setuptools", "py-modules")))


def read_setup(text: str) -> tuple[str, ...]:
    return (*map("".join, _SETUP_FOLDER.findall(text)), *["."] * ("py_modules" in text))


def _at(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


READERS: dict[str, Reader[tuple[str, ...]]] = {
    "pyproject.toml": read_pyproject,
    "setup.cfg": read_setup,
    "setup.py": read_setup,
}


def import_roots(manifests: Manifests) -> ImportRoots:
    found = [item for name, read in READERS.items() for item in manifests.every(name, read).items()]
    declared = (within(project, folder) for project, folders in found for folder in folders)
    return ImportRoots(frozenset(declared), frozenset(project for project, _ in found))
