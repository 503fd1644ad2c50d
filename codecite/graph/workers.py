"""The two steps of a build that run in worker processes: reading contents, and linking files.

Jobs name their input by id and read it from the database, so that little crosses the pipe.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from codecite.graph.facts import UNREAD, Bindings, Body, Facts, unpack_bindings
from codecite.graph.linker import Circular, Linker
from codecite.graph.manifests.changes import stored_manifests
from codecite.graph.manifests.reading import Manifests
from codecite.graph.packed_references import PackedReferences, link_file
from codecite.graph.polyglot.names import PolyglotLinker
from codecite.graph.polyglot.reader import read_other
from codecite.graph.python.definitions import read_python
from codecite.graph.python.receivers import PythonLinker
from codecite.ingest.parsing import unpack_outline
from codecite.languages.embedded import code_of
from codecite.languages.syntax import parse
from codecite.languages.table import FAMILIES, family_of
from codecite.store.database import Database
from codecite.store.graph import contents, read_facts

_FAULTS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    Circular,
)


class ReadJob(NamedTuple):
    database: Path
    languages: dict[int, str]
    """By blob."""


class LinkJob(NamedTuple):
    database: Path
    family: str
    blobs: dict[str, int]
    """Every file of the family, by path."""
    manifests: dict[str, int]
    paths: Sequence[str]


def read_contents(job: ReadJob) -> list[tuple[int, bytes, bytes]]:
    """Rows of the table `facts`."""
    return [
        (blob, *_read(job.languages[blob], text, outline).packed())
        for blob, text, outline in contents(Database(job.database), list(job.languages))
    ]


def link_files(job: LinkJob) -> list[PackedReferences]:
    db = Database(job.database)

    def stored(column: Literal["bindings", "body"], path: str) -> bytes:
        return read_facts(db, job.blobs[path], column)

    bindings_of = cache(lambda path: unpack_bindings(stored("bindings", path)))
    linker = _linker(job, bindings_of, stored_manifests(db, job.manifests))
    return [
        _link(linker, job.family, path, Body.unpack(stored("body", path))) for path in job.paths
    ]


def _read(language: str, data: bytes, outline: bytes) -> Facts:
    """A file that cannot be read costs only itself, and each query then warns of it."""
    data = code_of(language, data)
    tree = parse(language, data)
    if tree is None:
        return Facts.unread(data)
    try:
        if family_of(language) == "python":
            return read_python(tree.root_node, data)
        return read_other(language, tree.root_node, data, unpack_outline(outline, ""))
    except _FAULTS:
        return Facts.unread(data)


def _link(linker: Linker, family: str, path: str, body: Body) -> PackedReferences:
    try:
        return link_file(linker, family, path, body)
    except _FAULTS:
        # Other files may refer to its definitions, so those stay.
        module, *definitions = body.definitions
        kept = Body([module._replace(duty=UNREAD), *definitions], [], [], b"")
        return link_file(linker, family, path, kept)


def _linker(job: LinkJob, bindings_of: Callable[[str], Bindings], manifests: Manifests) -> Linker:
    if job.family == "python":
        return PythonLinker(list(job.blobs), bindings_of, manifests)
    return PolyglotLinker(list(job.blobs), bindings_of, FAMILIES[job.family], manifests)
