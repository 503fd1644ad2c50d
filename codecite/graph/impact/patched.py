"""Applies a patch to a snapshot, or undoes it, to get a second one. No source file is written."""

import hashlib
from collections.abc import Iterator, Sequence

from codecite import cancellation
from codecite.errors import BadInput
from codecite.graph.impact.patches import DoesNotApply, FilePatch, apply
from codecite.ingest.listing import Listing
from codecite.ingest.parsing import Content, Parsed, parse_batch
from codecite.ingest.selection import reason_by_name
from codecite.ingest.terms import Counted
from codecite.store import writing
from codecite.store.snapshot import Snapshot
from codecite.textfile import split_lines

_PARSED_TOGETHER = 10  # files; a cancelled request stops between two batches
_Edits = dict[str, list[str] | None]


def patch_sides(snapshot: Snapshot, patches: Sequence[FilePatch]) -> tuple[Snapshot, Snapshot]:
    """Before and after. A patch that the snapshot already holds is undone, to get its base."""
    undone = [patch.reversed() for patch in reversed(patches)]
    growth = sum(len(hunk.new) - len(hunk.old) for patch in patches for hunk in patch.hunks)
    failures = {}
    # The longer side is tried first: where both fit, the shorter one fits by chance.
    for backwards in (growth > 0, growth <= 0):
        try:
            other = _edited(snapshot, _edits(snapshot, undone if backwards else patches))
        except DoesNotApply as error:
            failures[backwards] = error
        else:
            return (other, snapshot) if backwards else (snapshot, other)
    raise DoesNotApply(f"{failures[False]}. Name the commit that it was made for with --ref")


def _edits(snapshot: Snapshot, patches: Sequence[FilePatch]) -> _Edits:
    edits: _Edits = {}
    skipped = {entry.path for entry in snapshot.skipped} - snapshot.skipped_code.keys()

    def current(path: str) -> list[str] | None:
        return edits[path] if path in edits else _lines(snapshot, path)

    for patch in patches:
        cancellation.check()
        paths = [path for path in (patch.old, patch.new) if path is not None]
        if any(part in ("", ".", "..") for path in paths for part in path.split("/")):
            raise BadInput(f"The patch names {paths[-1]!r}, which is no path in the repository")
        unwanted = (p for p in paths if p not in snapshot.treatments and reason_by_name(p))
        if any(unwanted) or skipped.intersection(paths):
            continue
        lines = [] if patch.old is None else current(patch.old)
        if lines is None:
            raise DoesNotApply(f"The patch changes {patch.old}, which is not an indexed file")
        if patch.old is None and patch.new and current(patch.new) is not None:
            raise DoesNotApply(f"The patch adds {patch.new}, which exists")
        changed = apply(patch, lines)
        if patch.old and not patch.copied:
            edits[patch.old] = None
        if patch.new:
            edits[patch.new] = changed
    return edits


def _lines(snapshot: Snapshot, path: str) -> list[str] | None:
    if path in snapshot.skipped_code:
        return split_lines(snapshot.skipped_text(path))
    return snapshot.lines(path) if path in snapshot.files else None


def _edited(snapshot: Snapshot, edits: _Edits) -> Snapshot:
    if not edits:
        return snapshot
    contents = {
        path: "".join(f"{line}\n" for line in lines).encode(errors="replace")
        for path, lines in edits.items()
        if lines is not None
    }
    stored = {path: oid for path, (_, oid) in snapshot.skipped_code.items()}
    stored |= {path: file.oid for path, file in snapshot.files.items()}
    files = {path: oid for path, oid in stored.items() if path not in edits}
    files |= {
        path: f"patched-{hashlib.sha256(data).hexdigest()}" for path, data in contents.items()
    }

    def read(path: str) -> bytes:
        """An unchanged file is parsed again only if the snapshot is outdated."""
        return contents[path] if path in contents else snapshot.text(path).encode()

    listing = Listing(snapshot.commit, lambda paths: map(read, paths), files)
    listing.skipped = {one.path: one.reason for one in snapshot.skipped if one.path not in stored}
    listing.edited = sorted({*snapshot.edited, *edits})
    listing.treatments = snapshot.treatments
    db, digest = snapshot.db, f"patched-{listing.digest()}"
    with snapshot.repository.lock("words"):
        new = [listing.content(path, read(path)) for path in writing.unparsed(db, listing)]
        writing.store_parsed(db, _parsed(new))
        number = writing.reuse(db, digest, digest) or writing.publish(db, listing, digest, digest)
        writing.drop_ref(db, digest)  # no ref may lead here; pruning then clears it away
    return Snapshot(snapshot.repository, number)


def _parsed(contents: list[Content]) -> Iterator[tuple[list[Parsed], Counted]]:
    for start in range(0, len(contents), _PARSED_TOGETHER):
        cancellation.check()
        yield parse_batch(contents[start : start + _PARSED_TOGETHER])
