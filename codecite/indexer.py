"""The indexing pipeline: turns a source into a snapshot, and repeats no earlier work.

Words and symbols are indexed first, after which the snapshot can be searched. The code graph and
the vectors follow. Each step saves its results under a hash of the content as it goes, so unchanged
files cost nothing and a run that was stopped resumes.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path

from codecite.errors import BadInput, NotFound, Unavailable
from codecite.ingest import masking
from codecite.ingest.cards import Card, cards_of
from codecite.ingest.embedding import Embedder
from codecite.ingest.git import MissingObjects, UnknownRef, check_ref
from codecite.ingest.listing import Listing, TreeChanged, folder_status, list_commit, list_folder
from codecite.ingest.minilm import Vectors
from codecite.ingest.parsing import Content, Parsed, parse_batch
from codecite.ingest.remotes import address_of
from codecite.ingest.sources import Source
from codecite.ingest.terms import Counted
from codecite.ingest.workers import cores, in_processes, in_threads
from codecite.records import IndexResult, OnProgress, Progress
from codecite.settings import Settings
from codecite.store import derived_cache, vectors, writing
from codecite.store.catalog import Catalog
from codecite.store.database import Damaged
from codecite.store.folder import RepositoryFolder
from codecite.store.pruning import prune
from codecite.store.repository import Repository
from codecite.store.snapshot import Snapshot
from codecite.textfile import split_lines
from codecite.work_queue import WorkQueue

_PARSE_BATCH_BYTES = 400_000  # enough to outweigh the trip to a worker process
_EMBED_BATCH_CARDS = 256
_ATTEMPTS = 3  # at a work tree that is being edited
MOST_CARDS_IN_A_REQUEST = 100
"""About a second of embedding. A server leaves more than this to a job."""
_MOST_WAITING_REFS = 16  # each holds one of the server's 40 threads for requests
# A refresh does not fetch these, such as a pull request's, so it cannot tell whether they moved.
_NOT_IN_CLONE = re.compile(r"refs/(?!heads/|tags/)|(?:pull|merge-requests|changes)/")


class Indexer:
    def __init__(self, settings: Settings, catalog: Catalog, embedder: Embedder) -> None:
        self._settings = settings
        self._catalog = catalog
        self._embedder = embedder
        self._new_refs = WorkQueue("refs to be indexed", slots=1, most=_MOST_WAITING_REFS)
        self.embed_later: Callable[[str, str | None], None] | None = None
        """Where it is set, it takes over a question's embedding, by repository and ref."""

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
        snapshot, parsed, _ = self._snapshot(repository, source, ref, progress, quick=False)
        progress(Progress("searchable"))
        _ensure_graph(snapshot, progress)
        moved = self._follow_refs(repository, ref, progress)
        self._prune(repository)
        embedded = self._embed(snapshot, progress) if embed else 0
        for other in moved if embed else ():
            self._embed(other, progress)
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
        snapshot, _, is_new = self._snapshot(repository, source, ref, progress, quick=True)
        self._follow_refs(repository, ref, progress)
        return self._completed(snapshot, ref, is_new, has_vectors, progress)

    def snapshot(self, repository: Repository, ref: str | None, progress: OnProgress) -> Snapshot:
        """The snapshot last indexed for `ref`. What it lacks is made first, one ref at a time."""
        found = repository.snapshot(ref)
        if found and not found.is_outdated:
            if ref is not None and found.embedder is None:
                self._add_vectors(found, ref, progress)
            return found
        # A wrong name and a slow remote keep nobody else waiting.
        commit = None if found or ref is None else _commit_for_question(repository, ref, progress)
        if found and self._new_refs.is_busy:
            return found  # An earlier release's snapshot answers until there is time to upgrade it.
        with self._new_refs.turn((repository.name, ref)):
            if found := repository.snapshot(ref):
                return (
                    self._upgrade(repository, found, ref, progress) if found.is_outdated else found
                )
            if commit is None:
                return self.refresh(repository.source, repository.name, ref, progress)
            return self._add_ref(repository, ref, commit, progress)

    def _add_ref(
        self, repository: Repository, ref: str | None, commit: str, progress: OnProgress
    ) -> Snapshot:
        has_vectors = vectors.are_wanted(repository.db, self._embedder.key)
        listing = self._list_commit(repository, commit)
        number, _, is_new = _store(repository, listing, ref, progress)
        return self._completed(repository.open(number), ref, is_new, has_vectors, progress)

    def _add_vectors(self, snapshot: Snapshot, ref: str, progress: OnProgress) -> None:
        """Add the vectors that a snapshot missed because another run held their lock."""
        repository = snapshot.repository
        if vectors.are_wanted(repository.db, self._embedder.key):
            if self.embed_later:
                self.embed_later(repository.name, ref)
            else:
                self._completed(snapshot, ref, False, True, progress)

    def _follow_refs(
        self, repository: Repository, done: str | None, progress: OnProgress
    ) -> list[Snapshot]:
        """Bring the other named refs to where they now point, and drop those that are gone.

        Returns the new snapshots of those that had vectors.
        """
        moved = []
        is_url = repository.source.kind == "url"
        for state in repository.describe().refs:
            ref, old = state.ref, state.commit or ""
            if ref is None or ref == done or old.startswith(ref):
                continue
            commit = old if is_url and _NOT_IN_CLONE.match(ref) else repository.find(ref)
            if commit is None:
                writing.drop_ref(repository.db, ref)
            elif commit != old or repository.snapshot(ref) is None:
                listing = self._list_commit(repository, commit)
                snapshot = repository.open(_store(repository, listing, ref, progress)[0])
                _ensure_graph(snapshot, progress)
                moved += [snapshot] if state.vectors else []
        return moved

    def _upgrade(
        self, repository: Repository, old: Snapshot, ref: str | None, progress: OnProgress
    ) -> Snapshot:
        """Read again the files of a snapshot that an earlier codecite made, without fetching.

        Where they can no longer be read, the old snapshot still answers.
        """
        git = repository.git
        ref = ref or next((name for name, number in repository.refs() if number == old.id), None)
        has_vectors = vectors.are_wanted(repository.db, self._embedder.key)
        try:
            if git and old.commit and not old.edited:
                listing = self._list_commit(repository, old.commit)
            else:
                listing = self._list(repository, repository.source, None, progress)
            number, _, is_new = _store(repository, listing, ref, progress)
        except (BadInput, Unavailable):
            return old
        return self._completed(repository.open(number), ref, is_new, has_vectors, progress)

    def _completed(
        self,
        snapshot: Snapshot,
        ref: str | None,
        is_new: bool,
        has_vectors: bool,
        progress: OnProgress,
    ) -> Snapshot:
        """Finish a snapshot for a waiting question: build its graph, and embed it if need be."""
        repository = snapshot.repository
        if is_new:
            _ensure_graph(snapshot, progress)
            self._prune(repository)
        if has_vectors and snapshot.embedder is None and not repository.is_locked("vectors"):
            with suppress(Unavailable):  # the search then says that it went without vectors
                self._embed(snapshot, progress, few_only=self.embed_later is not None)
        if has_vectors and snapshot.embedder is None and self.embed_later:
            self.embed_later(repository.name, ref or None)
        return snapshot

    def _snapshot(
        self,
        repository: Repository,
        source: Source,
        ref: str | None,
        progress: OnProgress,
        *,
        quick: bool,
    ) -> tuple[Snapshot, int, bool]:
        """The snapshot, the number of files parsed, and whether the snapshot is new."""
        is_first = not repository.record["ready"] or repository.record.get("damaged")
        # Until a repository has a snapshot, this lock is what keeps its name from being taken.
        with repository.lock("first", progress) if is_first else nullcontext():
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    number, paths, is_new = self._store_current(
                        repository, source, ref, progress, quick
                    )
                    break
                except TreeChanged:
                    if not attempts_left:
                        raise
                except UnknownRef:
                    if ref and not is_first:
                        writing.drop_ref(repository.db, ref)
                    raise
            repository.update_record(
                ready=True,
                damaged=False,
                remote=address_of(source, self._settings.code_hosts),
                first_ref=repository.record.get("first_ref", ref or ""),
                ignore_rules=repository.ignore_rules(),
            )
        snapshot = repository.open(number)
        return snapshot, sum(path in snapshot.files for path in paths), is_new

    def _store_current(
        self,
        repository: Repository,
        source: Source,
        ref: str | None,
        progress: OnProgress,
        quick: bool,
    ) -> tuple[int, list[str], bool]:
        """As `_store`. With `quick`, a folder whose status is unchanged is not listed again."""
        listing = cache(lambda: self._list(repository, source, ref, progress))
        file = repository.folder / derived_cache.FOLDER / "listing"
        if not quick:
            file.unlink(missing_ok=True)  # so that `index` mends a listing that met a passing fault
        elif _is_live_folder(source, ref):
            status = folder_status(Path(source.location), repository.git, self._settings)
            if status:
                digest = derived_cache.load_or_build(file, status, lambda: listing().digest(), {})
                if known := writing.reuse(repository.db, digest, ref):
                    return known, [], False
        return _store(repository, listing(), ref, progress)

    def _list(
        self, repository: Repository, source: Source, ref: str | None, progress: OnProgress
    ) -> Listing:
        if _is_live_folder(source, ref):
            statuses = repository.folder / "statuses.json"
            return list_folder(Path(source.location), repository.git, self._settings, statuses)
        return self._list_commit(repository, _current_commit(repository, source, ref, progress))

    def _list_commit(self, repository: Repository, commit: str) -> Listing:
        assert repository.git
        with suppress(MissingObjects):
            return list_commit(repository.git, commit, self._settings)
        repository.fetch_missing(commit)
        return list_commit(repository.git, commit, self._settings)

    def _prune(self, repository: RepositoryFolder) -> None:
        if not (repository.is_locked("vectors") or repository.is_locked("words")):
            with repository.lock("vectors"), repository.lock("words"):
                prune(repository, self._settings.keep_snapshots)

    def _embed(self, snapshot: Snapshot, progress: OnProgress, few_only: bool = False) -> int:
        """Give every chunk a vector, and return how many had to be made.

        With `few_only` it does nothing where that would take long.
        """
        db, key = snapshot.db, self._embedder.key
        with snapshot.repository.lock("vectors", progress):
            missing = _cards_without_vectors(snapshot, key) if snapshot.embedder != key else []
            if few_only and len(missing) > MOST_CARDS_IN_A_REQUEST:
                return 0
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
        texts = [card.text for card in batch]
        return batch, self._embedder.embed(texts, minor=batch[0].minor)


def _is_live_folder(source: Source, ref: str | None) -> bool:
    return source.kind in ("tree", "folder") and ref is None and Path(source.location).is_dir()


def _ensure_graph(snapshot: Snapshot, progress: OnProgress) -> None:
    from codecite.graph.build import ensure_graph  # a search of an unchanged tree needs none of it

    ensure_graph(snapshot, progress)


def _current_commit(
    repository: Repository, source: Source, ref: str | None, progress: OnProgress
) -> str:
    """Where `ref`, or the default branch, points in the source now. A URL is fetched."""
    git, folder = repository.git, Path(source.location)
    if ref is not None:
        check_ref(ref)
    if source.kind == "url":
        return repository.fetch(source, ref, progress)
    if not folder.is_dir():
        raise NotFound(f"The source of {repository.name}, {folder}, no longer exists")
    if git is None:
        raise BadInput(f"{folder} is not the top of a git repository, so it has no {ref!r}")
    if ref is None and not git.find("HEAD"):
        raise BadInput(f"{folder} has no commit on its default branch. Name one with --ref")
    return repository.find(ref or "HEAD") or git.resolve(ref or "HEAD")


def _commit_for_question(repository: Repository, ref: str, progress: OnProgress) -> str:
    """The commit that `ref` names. A server fetches only if its clone lacks that ref."""
    if repository.for_readers and repository.source.kind == "url":
        return repository.fetch_if_unknown(ref, progress)
    return _current_commit(repository, repository.source, ref, progress)


def _store(
    repository: Repository, listing: Listing, ref: str | None, progress: OnProgress
) -> tuple[int, list[str], bool]:
    """Store a listing. Returns the snapshot's id, the paths parsed, and whether it is new."""
    db, digest = repository.db, listing.digest()
    if known := writing.reuse(db, digest, ref):
        return known, [], False
    with ThreadPoolExecutor(1) as background, repository.lock("words", progress):
        if paths := writing.unparsed(db, listing):
            background.submit(masking.load_rules)  # for when the snapshot is opened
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
    """Batches of cards that share a priority and are of similar length, for fast embedding."""
    for minor, size in ((False, _EMBED_BATCH_CARDS), (True, 4 * _EMBED_BATCH_CARDS)):
        chosen = [card for card in cards if card.minor == minor]
        chosen.sort(key=lambda card: len(card.text))
        yield from (chosen[start : start + size] for start in range(0, len(chosen), size))


def _cards_without_vectors(snapshot: Snapshot, embedder: str) -> list[Card]:
    """The cards that still need a vector. It also stores the cards of new files."""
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
