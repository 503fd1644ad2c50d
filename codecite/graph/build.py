"""Builds a snapshot's graph: reads the contents that are new, and links the files that need it.

A file keeps its links from the most similar graph unless something that it looked at differs.
"""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from posixpath import basename, dirname
from typing import NamedTuple, TypeVar

import numpy as np

from codecite.errors import NotFound
from codecite.graph.facts import Bindings, bare, unpack_bindings
from codecite.graph.linker import folder_input, folders_above, layout_input
from codecite.graph.manifests import family_in_graph, language_in_graph
from codecite.graph.packed_references import PackedReferences, input_hash, link_ids
from codecite.graph.python.modules import is_package
from codecite.graph.workers import LinkJob, ReadJob, link_files, read_contents
from codecite.ingest.workers import in_processes
from codecite.languages.table import FAMILIES
from codecite.records import OnProgress, Progress
from codecite.store.database import Database
from codecite.store.snapshot import File, Snapshot

T = TypeVar("T")
_READ_JOB_FILES = 100
_LINK_JOB_FILES = 400
_GRAPHS_COMPARED = 16


class _Linked(NamedTuple):
    """A file of an earlier graph."""

    link: int
    file: File
    inputs: bytes


def ensure_graph(snapshot: Snapshot, progress: OnProgress | None = None) -> None:
    if link_ids(snapshot) is not None:
        return
    with snapshot.repository.lock("graph", progress):
        if link_ids(snapshot) is None:
            _build(snapshot, progress or (lambda _: None))


def _build(snapshot: Snapshot, progress: OnProgress) -> None:
    db = snapshot.db
    files = {path: file for path, file in snapshot.files.items() if language_in_graph(file)}
    _read_new(db, files.values(), progress)
    kept = _still_true(db, _nearest_graph(snapshot), files)
    jobs: list[LinkJob] = []
    families = {path: family_in_graph(file) for path, file in files.items()}
    for family in FAMILIES:
        blobs = {path: f.blob for path, f in files.items() if families[path] == family}
        stale = [path for path in blobs if path not in kept]
        jobs += (LinkJob(db.path, family, blobs, part) for part in _parts(stale, _LINK_JOB_FILES))
    linked = len(files) - len(kept)
    # Starting workers costs more than linking a few files does.
    results = (in_processes if linked > _LINK_JOB_FILES else map)(link_files, jobs)
    ids = list(kept.values())
    for job, links in zip(jobs, results, strict=True):
        ids += _store(snapshot, [files[path].id for path in job.paths], links)
    with db.transaction() as connection:
        _check_alive(snapshot)
        packed = np.array(sorted(ids), "<i8").tobytes()
        connection.execute("INSERT INTO graphs VALUES (?, ?)", (snapshot.id, packed))
        # Pruning drops links with their file; this drops those whose file lives on.
        used = b"".join(row[0] for row in db.rows("SELECT link_ids FROM graphs"))
        stored = [row[0] for row in db.rows("SELECT id FROM links")]
        unused = np.setdiff1d(stored, np.frombuffer(used, "<i8")).tolist()
        connection.executemany("DELETE FROM links WHERE id = ?", zip(unused))


def _read_new(db: Database, files: Iterable[File], progress: OnProgress) -> None:
    languages = {file.blob: language_in_graph(file) or "" for file in files}
    for (blob,) in db.rows_in("SELECT blob FROM facts WHERE blob IN (...)", list(languages)):
        del languages[blob]
    jobs = (ReadJob(db.path, dict(p)) for p in _parts(list(languages.items()), _READ_JOB_FILES))
    done = 0
    for rows in in_processes(read_contents, jobs):
        with db.transaction() as connection:
            sql = "INSERT INTO facts SELECT id, ?2, ?3 FROM blobs WHERE id = ?1"
            connection.executemany(sql, rows)
        done += len(rows)
        progress(Progress("graph", done, len(languages)))


def _store(snapshot: Snapshot, file_ids: list[int], links: list[PackedReferences]) -> list[int]:
    ids = []
    with snapshot.db.transaction() as connection:
        _check_alive(snapshot)
        for file, columns in zip(file_ids, links, strict=True):
            digest = blake2b(b"\0".join(columns), digest_size=16).digest()
            sql = "INSERT OR IGNORE INTO links VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
            connection.execute(sql, (file, digest, *columns))
            sql = "SELECT id FROM links WHERE file = ? AND digest = ?"
            ids.append(connection.execute(sql, (file, digest)).fetchone()[0])
    return ids


def _check_alive(snapshot: Snapshot) -> None:
    if not snapshot.db.rows("SELECT 1 FROM snapshots WHERE id = ?", snapshot.id):
        raise NotFound(f"That snapshot of {snapshot.repo} was pruned or removed; ask again")


def _nearest_graph(snapshot: Snapshot) -> dict[str, _Linked]:
    """By path, the files of the graph whose snapshot differs least from this one."""
    graphs = snapshot.db.rows(
        "SELECT file_ids, link_ids FROM graphs JOIN snapshots ON id = snapshot "
        "ORDER BY id DESC LIMIT ?",
        _GRAPHS_COMPARED,
    )
    if not graphs:
        return {}
    ours = np.array(snapshot.file_ids)
    _, packed = min(graphs, key=lambda row: len(np.setxor1d(np.frombuffer(row[0], "<i8"), ours)))
    ids = np.frombuffer(packed, "<i8").tolist()
    rows = snapshot.db.rows_in(
        "SELECT links.id, inputs, file, path, blob, oid, language FROM links "
        "JOIN files ON files.id = file JOIN blobs ON blobs.id = blob WHERE links.id IN (...)",
        ids,
    )
    if len(rows) < len(ids):  # that graph is being pruned just now
        return {}
    return {row[3]: _Linked(row[0], File(*row[2:]), row[1]) for row in rows}


def _still_true(db: Database, before: dict[str, _Linked], files: dict[str, File]) -> dict[str, int]:
    """By path, the links that can be kept."""
    same = {p: old for p, old in before.items() if p in files and files[p].id == old.file.id}
    if not same:
        return {}
    earlier = {path: linked.file for path, linked in before.items()}
    moved, layout = _layout_changes(earlier.values(), files.values())
    differing = sorted({*before, *files} - same.keys() | moved)
    blobs = [side[path].blob for path in differing for side in (earlier, files) if path in side]
    stored = dict(db.rows_in("SELECT blob, bindings FROM facts WHERE blob IN (...)", blobs))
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
