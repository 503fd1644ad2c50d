"""Builds a snapshot's graph: reads the contents that are new, and links the files that need it.

A file keeps its links from the most similar graph unless something that it looked at differs,
or a manifest of its language does.
"""

from collections.abc import Iterable, Iterator, Sequence
from posixpath import basename, dirname
from typing import TypeVar

from codecite.graph.facts import Bindings, bare, unpack_bindings
from codecite.graph.linker import folder_input, folders_above, layout_input
from codecite.graph.manifests.changes import families_changed, manifest_blobs
from codecite.graph.packed_references import input_hash
from codecite.graph.python.modules import is_package
from codecite.graph.workers import LinkJob, ReadJob, link_files, read_contents
from codecite.ingest.workers import in_processes
from codecite.languages.table import FAMILIES, family_of
from codecite.records import OnProgress, Progress
from codecite.store import graph
from codecite.store.database import Database
from codecite.store.snapshot import File, Snapshot

T = TypeVar("T")
_READ_JOB_FILES = 100
_LINK_JOB_FILES = 400


def ensure_graph(snapshot: Snapshot, progress: OnProgress | None = None) -> None:
    if graph.link_ids(snapshot) is not None:
        return
    with snapshot.repository.lock("graph", progress):
        if graph.link_ids(snapshot) is None:
            _build(snapshot, progress or (lambda _: None))


def _build(snapshot: Snapshot, progress: OnProgress) -> None:
    db = snapshot.db
    graph.drop_other_versions(db)
    files = {path: file for path, file in snapshot.files.items() if family_of(file.language)}
    _read_new(db, files.values(), progress)
    kept: dict[str, int] = {}
    laid_out_anew: set[str] = set()
    if earlier := graph.nearest_graph(snapshot):
        kept = _still_true(db, earlier.linked, files)
        laid_out_anew = families_changed(db, earlier.gone, earlier.new)
    jobs: list[LinkJob] = []
    families = {path: family_of(file.language) for path, file in files.items()}
    kept = {path: link for path, link in kept.items() if families[path] not in laid_out_anew}
    for family in FAMILIES:
        blobs = {path: f.blob for path, f in files.items() if families[path] == family}
        if stale := [path for path in blobs if path not in kept]:
            manifests = manifest_blobs(family, snapshot.files.values())
            parts = _parts(stale, _LINK_JOB_FILES)
            jobs += (LinkJob(db.path, family, blobs, manifests, part) for part in parts)
    linked = len(files) - len(kept)
    # Starting workers costs more than linking a few files does.
    results = (in_processes if linked > _LINK_JOB_FILES else map)(link_files, jobs)
    ids = list(kept.values())
    for job, links in zip(jobs, results, strict=True):
        ids += graph.save_links(snapshot, [files[path].id for path in job.paths], links)
    graph.publish_graph(snapshot, ids)


def _read_new(db: Database, files: Iterable[File], progress: OnProgress) -> None:
    languages = {file.blob: file.language for file in files}
    for blob in graph.blobs_with_facts(db, list(languages)):
        del languages[blob]
    jobs = (ReadJob(db.path, dict(p)) for p in _parts(list(languages.items()), _READ_JOB_FILES))
    done = 0
    for facts in in_processes(read_contents, jobs):
        graph.save_facts(db, facts)
        done += len(facts)
        progress(Progress("graph", done, len(languages)))


def _still_true(
    db: Database, before: dict[str, graph.LinkedFile], files: dict[str, File]
) -> dict[str, int]:
    """By path, the links that can be kept."""
    same = {p: old for p, old in before.items() if p in files and files[p].id == old.file.id}
    if not same:
        return {}
    earlier = {path: linked.file for path, linked in before.items()}
    moved, layout = _layout_changes(earlier.values(), files.values())
    differing = sorted({*before, *files} - same.keys() | moved)
    blobs = [side[path].blob for path in differing for side in (earlier, files) if path in side]
    stored = graph.read_bindings(db, blobs)
    if len(stored) < len(set(blobs)):
        return {}
    changes = {}
    for path in differing:
        old, new = (
            unpack_bindings(stored[side[path].blob]) if path in side else {}
            for side in (earlier, files)
        )
        if names := _changed_names(old, new):
            changes[input_hash(path)] = set(map(input_hash, names))
    anywhere = set(map(input_hash, layout))
    watched = anywhere | changes.keys()
    kept = {}
    for path, linked in same.items():
        inputs = memoryview(linked.inputs).cast("I")
        hits = watched.intersection(inputs)
        if path not in moved and all(
            h not in anywhere and changes[h].isdisjoint(inputs) for h in hits
        ):
            kept[path] = linked.link
    return kept


def _changed_names(old: Bindings, new: Bindings) -> set[str]:
    return {bare(name) for name in old.keys() | new.keys() if old.get(name) != new.get(name)}


def _layout_changes(before: Iterable[File], after: Iterable[File]) -> tuple[set[str], set[str]]:
    """The files whose package came or went, and the inputs that files coming and going change."""
    old, new = ({(file.path, file.language) for file in side} for side in (before, after))
    differing = {path for path, _ in old ^ new}
    if not differing:
        return set(), set()
    packages = tuple(f"{dirname(path)}/".lstrip("/") for path in differing if is_package(path))
    moved = {path for path, _ in old | new if path.startswith(packages)}
    folders = {folder for folder, *_ in _folders(old) ^ _folders(new)}
    folders.update(f for path in moved for f in folders_above(path) if f"{f}/".startswith(packages))
    # A linker may know a file or folder by any part of its name.
    names = {basename(path) for path in (*differing, *moved, *folders)}
    names.update([part for name in names for part in name.split(".")])
    inputs = {layout_input(name) for name in names if name}
    return moved, inputs | {folder_input(dirname(path)) for path in differing}


def _folders(files: set[tuple[str, str]]) -> set[tuple[str, str, int]]:
    """Each folder, with a language that it holds and how far down."""
    holding = {(path.rpartition("/")[0], language) for path, language in files}
    return {
        (folder, language, min(depth, 1))
        for inner, language in holding
        for depth, folder in enumerate(folders_above(f"{inner}/"))
    }


def _parts(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
