"""The snapshot on the other side of a patch. No file of the user's is written."""

import hashlib
from collections.abc import Sequence

from codecite.errors import BadInput
from codecite.graph.impact.patches import DoesNotApply, FilePatch, apply
from codecite.ingest.listing import Listing
from codecite.ingest.parsing import Content, parse_batch
from codecite.ingest.selection import reason_by_name
from codecite.languages.table import language_of
from codecite.store import writing
from codecite.store.snapshot import Snapshot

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
    skipped = {entry.path for entry in snapshot.skipped}

    def current(path: str) -> list[str] | None:
        return edits.get(path, snapshot.lines(path) if path in snapshot.files else None)

    for patch in patches:
        paths = [path for path in (patch.old, patch.new) if path is not None]
        if any(part in ("", ".", "..") for path in paths for part in path.split("/")):
            raise BadInput(f"The patch names {paths[-1]!r}, which is no path in the repository")
        if any(path in skipped or reason_by_name(path) for path in paths):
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


def _edited(snapshot: Snapshot, edits: _Edits) -> Snapshot:
    if not edits:
        return snapshot
    contents = {
        path: "".join(f"{line}\n" for line in lines).encode(errors="replace")
        for path, lines in edits.items()
        if lines is not None
    }
    files = {path: file.oid for path, file in snapshot.files.items() if path not in edits}
    files |= {
        path: f"patched-{hashlib.sha256(data).hexdigest()}" for path, data in contents.items()
    }
    listing = Listing(snapshot.commit, lambda paths: map(contents.__getitem__, paths), files)
    listing.edited = sorted({*snapshot.edited, *edits})
    db, digest = snapshot.db, f"patched-{listing.digest()}"
    with snapshot.repository.lock("words"):
        new = [
            Content(files[p], language_of(p), contents[p]) for p in writing.unparsed(db, listing)
        ]
        writing.store_parsed(db, [parse_batch(new)] if new else [])
        number = writing.reuse(db, digest, digest) or writing.publish(db, listing, digest, digest)
        with db.transaction() as connection:  # no ref may lead here; pruning then clears it away
            connection.execute("DELETE FROM refs WHERE name = ?", (digest,))
    return snapshot.repository.open(number)
