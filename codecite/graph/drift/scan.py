"""Drift in a snapshot. Each content is scanned once; calls are then held to what they call."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from codecite.errors import NotFound, Unavailable
from codecite.graph.drift.comments import scan_comments
from codecite.graph.drift.records import (
    Demand,
    Drift,
    DriftReport,
    Evidence,
    Mismatch,
    Promise,
    Scan,
)
from codecite.ingest.roles import role_of
from codecite.ingest.workers import in_processes
from codecite.languages.table import LANGUAGES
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
    return _survey(snapshot, paths)


def _everywhere(snapshot: Snapshot) -> DriftReport:
    return _survey(snapshot, [path for path in snapshot.files if role_of(path) != "vendored"])


def _survey(snapshot: Snapshot, paths: list[str]) -> DriftReport:
    scans = _scans(snapshot, paths)
    found = [
        Drift(path, line, symbol, kind, message, tuple(Evidence(path, at) for at in evidence))
        for path, scan in scans.items()
        for line, symbol, kind, message, evidence in scan.mismatches
    ]
    promises = [(path, promise) for path, scan in scans.items() for promise in scan.promises]
    if promises:
        found += _broken(snapshot, promises)
    return DriftReport(tuple(sorted(found, key=lambda drift: (drift.path, drift.line))))


def _broken(snapshot: Snapshot, promises: list[tuple[str, Promise]]) -> Iterator[Drift]:
    """The promises that a resolved caller shows to be false, by taking another number of values."""
    from codecite.graph.queries import CodeGraph

    graph = CodeGraph(snapshot, lambda _: snapshot)
    calls = {
        (path, promise): {
            (call.path, call.line)
            for call in graph.refs(f"{path}::{promise.symbol}", roles=["call"]).references
            if call.certainty == "resolved"
        }
        for path, promise in promises
    }
    scans = _scans(snapshot, sorted({path for sites in calls.values() for path, _ in sites}))
    demands: dict[tuple[str, int], list[Demand]] = defaultdict(list)
    for path, scan in scans.items():
        for demand in scan.demands:
            demands[path, demand.call_line].append(demand)
    for (path, promise), sites in calls.items():
        against = [
            (Evidence(site[0], demand.line), demand)
            for site in sorted(sites)
            for demand in demands.get(site, ())
            if demand.name == promise.symbol.rpartition(".")[2]
            and (demand.size != promise.size if demand.exact else demand.size > promise.size)
        ]
        if against:
            at, demand = against[0]
            takes = f"unpacks {demand.size}" if demand.exact else f"reads index {demand.size - 1}"
            message = (
                f"Annotated to return a tuple of {promise.size}, but the caller at "
                f"`{at.path}:{at.line}` {takes}."
            )
            evidence = tuple(dict.fromkeys(at for at, _ in against))
            yield Drift(path, promise.line, promise.symbol, "return_annotation", message, evidence)


def _scans(snapshot: Snapshot, paths: Iterable[str]) -> dict[str, Scan]:
    """The scans that hold anything, made now for the contents that have none."""
    files = [snapshot.files[path] for path in paths]
    files = [f for f in files if f.language == "python" or LANGUAGES[f.language].doc_style]
    sql = "SELECT blob, scan FROM drift WHERE blob IN (...)"
    stored: dict[int, str] = dict(snapshot.db.rows_in(sql, [file.blob for file in files]))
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
        with suppress(Unavailable), snapshot.db.transaction() as connection:
            sql = "INSERT OR IGNORE INTO drift SELECT id, ?2 FROM blobs WHERE id = ?1"
            connection.executemany(sql, made.items())
    stored |= made
    return {file.path: _unpacked(stored[file.blob]) for file in files if stored[file.blob]}


def _scan_batch(texts: list[str]) -> list[str]:
    from codecite.graph.drift.python import scan_python

    return [_packed(scan_python(text)) for text in texts]


def _packed(scan: Scan) -> str:
    return json.dumps(scan, separators=(",", ":")) if any(scan) else ""


def _unpacked(packed: str) -> Scan:
    mismatches, promises, demands = json.loads(packed)
    return Scan(
        [Mismatch(*row) for row in mismatches],
        [Promise(*row) for row in promises],
        [Demand(*row) for row in demands],
    )
