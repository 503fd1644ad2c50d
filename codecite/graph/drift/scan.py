"""Finds a snapshot's drift: scans each file, then compares callers with return annotations."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from codecite.errors import NotFound, Unavailable
from codecite.graph import lookup, usages
from codecite.graph.drift.comments import scan_comments
from codecite.graph.drift.records import (
    Drift,
    DriftReport,
    Evidence,
    Mismatch,
    Scan,
    TupleReturn,
    Unpacking,
)
from codecite.graph.tables import Tables, tables_of
from codecite.ingest.roles import role_of
from codecite.ingest.workers import in_processes
from codecite.languages.table import LANGUAGES
from codecite.store.drift import read_scans, save_scans
from codecite.store.snapshot import Snapshot

_BATCH_FILES = 100


def find_drift(snapshot: Snapshot, path: str | None = None) -> DriftReport:
    """The findings in a file, in a folder, or in all but vendored code."""
    if path is None or not (path := path.removeprefix("./").rstrip("/")) or path == ".":
        return snapshot.derived(_everywhere)
    paths = [path] if path in snapshot.files else []
    paths = paths or [other for other in snapshot.files if other.startswith(f"{path}/")]
    if not paths:
        raise NotFound(f"{path!r} is not an indexed file or folder of {snapshot.repo}")
    return _drift_in(snapshot, paths)


def _everywhere(snapshot: Snapshot) -> DriftReport:
    return _drift_in(snapshot, [path for path in snapshot.files if role_of(path) != "vendored"])


def _drift_in(snapshot: Snapshot, paths: list[str]) -> DriftReport:
    scans = _scans(snapshot, paths)
    found = [
        Drift(path, line, symbol, kind, message, tuple(Evidence(path, at) for at in evidence))
        for path, scan in scans.items()
        for line, symbol, kind, message, evidence in scan.mismatches
    ]
    tuple_returns = [
        (path, annotated) for path, scan in scans.items() for annotated in scan.tuple_returns
    ]
    if tuple_returns:
        found += _contradicted(snapshot, tuple_returns)
    return DriftReport(tuple(sorted(found, key=lambda drift: (drift.path, drift.line))))


def _contradicted(
    snapshot: Snapshot, tuple_returns: list[tuple[str, TupleReturn]]
) -> Iterator[Drift]:
    """Tuple annotations that a resolved caller contradicts, by taking more or fewer values."""
    tables = tables_of(snapshot)
    calls = {
        (path, annotated): _resolved_calls(tables, f"{path}::{annotated.symbol}")
        for path, annotated in tuple_returns
    }
    scans = _scans(snapshot, sorted({path for sites in calls.values() for path, _ in sites}))
    unpackings: dict[tuple[str, int], list[Unpacking]] = defaultdict(list)
    for path, scan in scans.items():
        for unpacking in scan.unpackings:
            unpackings[path, unpacking.call_line].append(unpacking)
    for (path, annotated), sites in calls.items():
        against = [
            (Evidence(site[0], unpacking.line), unpacking)
            for site in sorted(sites)
            for unpacking in unpackings.get(site, ())
            if unpacking.name == annotated.symbol.rpartition(".")[2]
            and (
                unpacking.size != annotated.size
                if unpacking.exact
                else unpacking.size > annotated.size
            )
        ]
        if against:
            at, unpacking = against[0]
            takes = (
                f"unpacks {unpacking.size}"
                if unpacking.exact
                else f"reads index {unpacking.size - 1}"
            )
            message = (
                f"Annotated to return a tuple of {annotated.size}, but the caller at "
                f"`{at.path}:{at.line}` {takes}."
            )
            evidence = tuple(dict.fromkeys(at for at, _ in against))
            yield Drift(
                path, annotated.line, annotated.symbol, "return_annotation", message, evidence
            )


def _resolved_calls(tables: Tables, symbol: str) -> set[tuple[str, int]]:
    used = usages.usages_of(tables, lookup.find(tables, symbol))
    calls = usages.with_roles(tables, used.only(used.certain), ["call"])
    return {(call.path, call.line) for call in usages.references(tables, calls)}


def _scans(snapshot: Snapshot, paths: Iterable[str]) -> dict[str, Scan]:
    """The scans that found something. Files that have no stored scan are scanned now."""
    files = [snapshot.files[path] for path in paths]
    files = [f for f in files if f.language == "python" or LANGUAGES[f.language].doc_style]
    stored = read_scans(snapshot.db, [file.blob for file in files])
    missing = list({file.blob: file for file in files if file.blob not in stored}.values())
    made = {
        file.blob: _packed(Scan(list(scan_comments(snapshot, file.path)), [], []))
        for file in missing
        if file.language != "python"
    }
    python = [file for file in missing if file.language == "python"]
    texts = (snapshot.text(file.path) for file in python)
    batches = in_processes(_scan_batch, iter(lambda: list(islice(texts, _BATCH_FILES)), []))
    packed = (scan for batch in batches for scan in batch)
    made |= zip((file.blob for file in python), packed, strict=True)
    if made:
        # The findings stand even where they cannot be kept, as on a full disk.
        with suppress(Unavailable):
            save_scans(snapshot.db, made)
    stored |= made
    return {file.path: _unpacked(stored[file.blob]) for file in files if stored[file.blob]}


def _scan_batch(texts: list[str]) -> list[str]:
    from codecite.graph.drift.python import scan_python

    return [_packed(scan_python(text)) for text in texts]


def _packed(scan: Scan) -> str:
    return json.dumps(scan, separators=(",", ":")) if any(scan) else ""


def _unpacked(packed: str) -> Scan:
    mismatches, tuple_returns, unpackings = json.loads(packed)
    return Scan(
        [Mismatch(*row) for row in mismatches],
        [TupleReturn(*row) for row in tuple_returns],
        [Unpacking(*row) for row in unpackings],
    )
