"""From a source to a snapshot, doing only the work that is new.

Words and symbols come first, and make the snapshot visible. The graph and the vectors follow.
Each step is keyed by content and saved as it goes, so a run that was stopped resumes.
"""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

from codecite.errors import BadInput, NotFound, Unavailable
from codecite.graph.build import ensure_graph
from codecite.hosts import web_url
from codecite.ingest.cards import Card, cards_of
from codecite.ingest.embedding import Embedder
from codecite.ingest.git import check_ref
from codecite.ingest.listing import Listing, TreeChanged, list_commit, list_folder
from codecite.ingest.minilm import Vectors
from codecite.ingest.parsing import Content, Parsed, parse_batch
from codecite.ingest.sources import Source
from codecite.ingest.terms import Counted
from codecite.ingest.workers import cores, in_processes, in_threads
from codecite.records import IndexResult, OnProgress, Progress
from codecite.settings import Settings
from codecite.store import vectors, writing
from codecite.store.catalog import Catalog
from codecite.store.database import Damaged
from codecite.store.pruning import prune
from codecite.store.repository import Repository
from codecite.store.snapshot import Snapshot
from codecite.textfile import split_lines

_PARSE_BATCH_BYTES = 400_000
_EMBED_BATCH_CARDS = 256
_ATTEMPTS = 3  # at a work tree that is being edited


class Indexer:
    def __init__(self, settings: Settings, catalog: Catalog, embedder: Embedder) -> None:
        self._settings = settings
        self._catalog = catalog
        self._embedder = embedder

    def index(
        self, source: Source, name: str | None, ref: str | None, embed: bool, progress: OnProgress
    ) -> IndexResult:
        """Index `ref`, or the default. An index that is or proves damaged is built again."""
        with suppress(Damaged):
            return self._index(source, name, ref, embed, progress)
        return self._index(source, name, ref, embed, progress)

    def _index(
        self, source: Source, name: str | None, ref: str | None, embed: bool, progress: OnProgress
    ) -> IndexResult:
        repository = self._catalog.claim(source, name)
        if repository.record.get("damaged"):
            ref = ref or repository.record.get("first_ref") or None
        snapshot, parsed, _ = self._snapshot(repository, source, ref, progress)
        progress(Progress("searchable"))
        ensure_graph(snapshot, progress)
        self._prune(repository)
        embedded = self._embed(snapshot, progress) if embed else 0
        warnings = snapshot.warnings
        if not snapshot.files:
            warnings += (f"{source.location} holds no file that can be indexed",)
        return IndexResult(
            repo=repository.name,
            commit=snapshot.commit,
            files=len(snapshot.files),
            chunks=len(snapshot.layout.chunks),
            parsed=parsed,
            embedded=embedded,
            skipped=snapshot.skipped,
            warnings=warnings,
        )

    def refresh(
        self, source: Source, name: str | None, ref: str | None, progress: OnProgress
    ) -> Snapshot:
        """The current snapshot, for a question. It never waits for another process's vectors."""
        repository = self._catalog.claim(source, name)
        has_vectors = vectors.are_wanted(repository.db, self._embedder.key)
        snapshot, _, is_new = self._snapshot(repository, source, ref, progress)
        return self._completed(snapshot, is_new, has_vectors, progress)

    def upgrade(self, old: Snapshot, ref: str | None, progress: OnProgress) -> Snapshot:
        """Read again the files of a snapshot that an earlier codecite made, without fetching.

        Where they can no longer be read, the old snapshot still answers.
        """
        repository, git = old.repository, old.repository.git
        ref = ref or next((name for name, number in repository.refs() if number == old.id), None)
        has_vectors = vectors.are_wanted(repository.db, self._embedder.key)
        try:
            if git and old.commit and not old.edited:
                listing = list_commit(git, old.commit, self._settings)
            else:
                listing = self._list(repository, repository.source, None, progress)
            number, _, is_new = _store(repository, listing, ref, progress)
        except (BadInput, Unavailable):
            return old
        return self._completed(repository.open(number), is_new, has_vectors, progress)

    def _completed(
        self, snapshot: Snapshot, is_new: bool, has_vectors: bool, progress: OnProgress
    ) -> Snapshot:
        repository = snapshot.repository
        if is_new:
            ensure_graph(snapshot, progress)
            self._prune(repository)
        lacks_vectors = has_vectors and snapshot.embedder is None
        if lacks_vectors and not repository.is_locked("vectors"):
            with suppress(Unavailable):  # the search then says that it went without vectors
                self._embed(snapshot, progress)
        return snapshot

    def _snapshot(
        self, repository: Repository, source: Source, ref: str | None, progress: OnProgress
    ) -> tuple[Snapshot, int, bool]:
        """The snapshot, the number of files parsed, and whether the snapshot is new."""
        is_first = not repository.record["ready"] or repository.record.get("damaged")
        # Until a repository has a snapshot, this lock is what keeps its name from being taken.
        with repository.lock("first", progress) if is_first else nullcontext():
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    listing = self._list(repository, source, ref, progress)
                    number, paths, is_new = _store(repository, listing, ref, progress)
                    break
                except TreeChanged:
                    if not attempts_left:
                        raise
            first_ref = repository.record.get("first_ref", ref or "")
            remote = web_url(source.origin() or "")
            repository.update_record(ready=True, damaged=False, remote=remote, first_ref=first_ref)
        snapshot = repository.open(number)
        return snapshot, sum(path in snapshot.files for path in paths), is_new

    def _list(
        self, repository: Repository, source: Source, ref: str | None, progress: OnProgress
    ) -> Listing:
        kind, git, folder = source.kind, repository.git, Path(source.location)
        if ref is not None:
            check_ref(ref)
        if kind != "url" and not folder.is_dir():
            raise NotFound(f"The source of {repository.name}, {folder}, no longer exists")
        if kind in ("tree", "folder") and ref is None:
            return list_folder(folder, git, self._settings, repository.folder / "statuses.json")
        if git is None:
            raise BadInput(f"{folder} is not the top of a git repository, so it has no {ref!r}")
        if kind == "url":
            commit = repository.fetch(source, ref, progress)
        elif ref is None and not git.find("HEAD"):
            raise BadInput(f"{folder} has no commit on its default branch. Name one with --ref")
        else:
            ref = ref or "HEAD"
            commit = git.find(ref) or git.find(f"origin/{ref}") or git.resolve(ref)
        return list_commit(git, commit, self._settings)

    def _prune(self, repository: Repository) -> None:
        if not (repository.is_locked("vectors") or repository.is_locked("words")):
            with repository.lock("vectors"), repository.lock("words"):
                prune(repository, self._settings.keep_snapshots)

    def _embed(self, snapshot: Snapshot, progress: OnProgress) -> int:
        """Give every chunk a vector, and return how many had to be made."""
        db, key = snapshot.db, self._embedder.key
        with snapshot.repository.lock("vectors", progress):
            missing = _cards_without_vectors(snapshot, key) if snapshot.embedder != key else []
            done = 0
            if missing:
                progress(Progress("embed", 0, len(missing)))
            for batch, made in in_threads(self._vectors_of, _card_batches(missing), cores()):
                vectors.store(db, key, [card.hash for card in batch], made)
                done += len(batch)
                progress(Progress("embed", done, len(missing)))
            snapshot.repository.chroma.update(db, key, progress)
            vectors.mark_complete(db, key, snapshot.id)
        return len(missing)

    def _vectors_of(self, batch: list[Card]) -> tuple[list[Card], Vectors]:
        return batch, self._embedder.embed([card.text for card in batch], minor=batch[0].minor)


def _store(
    repository: Repository, listing: Listing, ref: str | None, progress: OnProgress
) -> tuple[int, list[str], bool]:
    """The snapshot's id, the paths parsed for it, and whether it is new."""
    db, digest = repository.db, listing.digest()
    if known := writing.reuse(db, digest, ref):
        return known, [], False
    with repository.lock("words", progress):
        paths = writing.unparsed(db, listing)
        writing.store_parsed(db, _parse(listing, paths, progress))
        number = writing.reuse(db, digest, ref) or writing.publish(db, listing, digest, ref)
    return number, paths, True


def _parse(
    listing: Listing, paths: list[str], progress: OnProgress
) -> Iterator[tuple[list[Parsed], Counted]]:
    contents = (
        listing.content(path, data) for path, data in zip(paths, listing.read(paths), strict=True)
    )
    done = 0
    if paths:
        progress(Progress("parse", 0, len(paths)))
        for parsed, counted in in_processes(parse_batch, _batched(contents)):
            yield parsed, counted
            done += len(parsed)
            progress(Progress("parse", done, len(paths)))


def _batched(contents: Iterable[Content]) -> Iterator[list[Content]]:
    batch: list[Content] = []
    size = 0
    for content in contents:
        batch.append(content)
        size += len(content.data)
        if size >= _PARSE_BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _card_batches(cards: list[Card]) -> Iterator[list[Card]]:
    """Batches of one sort. Neighbours by length have about as many tokens."""
    for minor, size in ((False, _EMBED_BATCH_CARDS), (True, 4 * _EMBED_BATCH_CARDS)):
        chosen = sorted((card for card in cards if card.minor == minor), key=lambda c: len(c.text))
        yield from (chosen[start : start + size] for start in range(0, len(chosen), size))


def _cards_without_vectors(snapshot: Snapshot, embedder: str) -> list[Card]:
    """Also records the cards of the files that no finished snapshot has."""
    db, layout = snapshot.db, snapshot.layout
    finished = vectors.embedded_files(db, embedder)
    wanted: dict[int, Card] = {}
    by_file = {}
    for index, file in enumerate(layout.files):
        if file.id not in finished:
            chunks = layout.chunks[layout.offsets[index] : layout.offsets[index + 1]]
            lines = split_lines(snapshot.text(file.path))
            cards = cards_of(file.path, lines, snapshot.symbols(file.path), chunks)
            by_file[file.id] = [card.hash for card in cards]
            wanted |= zip(by_file[file.id], cards, strict=True)
    vectors.record_cards(db, by_file)
    missing = vectors.without_vector(db, embedder, list(wanted))
    return [card for key, card in wanted.items() if key in missing]
