"""Lists the files of a commit or of a folder, each with a hash of its content."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from codecite.errors import BadInput, Unavailable
from codecite.ingest import selection
from codecite.ingest.git import Git, GitFailed
from codecite.ingest.ignore_rules import IgnoreRules
from codecite.ingest.parsing import PARSER_VERSION, Content, Treatment, parse_key
from codecite.ingest.selection import IGNORE_FILE
from codecite.ingest.sources import work_tree_of
from codecite.ingest.walking import SPECIAL, folders_of, names_under, records, unlisted
from codecite.languages.table import language_of
from codecite.settings import Settings
from codecite.textfile import write_whole

_SYMLINK = "symbolic link: not followed"
_SUBMODULE = "submodule or nested repository: index it as a repository of its own"
_SETTLED_NS = 2_000_000_000  # a file this fresh could change again within one clock tick


class TreeChanged(Unavailable):
    """A file was edited between being listed and being read."""


@dataclass
class Listing:
    commit: str | None
    read: Callable[[Sequence[str]], Iterator[bytes]]
    """The content at each of some paths."""
    files: dict[str, str] = field(default_factory=dict)
    """The content's id, by path."""
    skipped: dict[str, str] = field(default_factory=dict)
    edited: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    treatments: dict[str, Treatment] = field(default_factory=dict)

    def digest(self) -> str:
        """A hash that is equal for two listings that give the same snapshot."""
        parts = (self.files, self.skipped, self.treatments)
        state = [self.commit, self.edited, self.warnings, *(sorted(p.items()) for p in parts)]
        return hashlib.sha256(json.dumps([PARSER_VERSION, state]).encode()).hexdigest()

    def parse_key(self, path: str) -> str:
        return parse_key(language_of(path), self.treatments.get(path, ""))

    def content(self, path: str, data: bytes) -> Content:
        return Content(self.files[path], language_of(path), data, self.treatments.get(path, ""))

    def reason_by_size(self, path: str, size: int, limit: int) -> str | None:
        if size > limit and self.treatments.get(path) in ("kept", "trusted"):
            return selection.reason_by_size("", size, max(limit, selection.LARGEST_BROUGHT_BACK))
        return selection.reason_by_size(path, size, limit)

    def admit(self, paths: Sequence[str], ignore_rules: bytes, settings: Settings) -> list[str]:
        """The paths that their names do not rule out. The others are recorded as skipped."""
        rules, sites = IgnoreRules(ignore_rules, paths), selection.generated_sites(paths)
        self.warnings += rules.warnings
        admitted = []
        for path in paths:
            wish, reason = rules.wish(path), selection.reason_by_name(path)
            is_secret = bool(reason and reason.startswith(selection.SECRET))
            if not path.isascii() and (shown := _printable(path)) != path:
                self.skipped[shown] = "its name is not UTF-8"
            elif wish == "named" or (wish == "matched" and not is_secret):
                self.treatments[path] = "trusted" if wish == "named" else "kept"
                admitted.append(path)
            elif wish == "matched":
                self.skipped[path] = f"{reason}. Only a `!` rule with its name brings it back"
            elif folder := selection.installed_folder(path):
                self.skipped[folder] = "installed packages or a tool's cache"
            elif wish == "ignored":
                self.skipped[path] = f"listed in {IGNORE_FILE}"
            elif path in sites and not is_secret:
                self.skipped[path] = selection.DOCUMENTATION_SITE
            elif reason and reason != selection.MINIFIED:
                self.skipped[path] = reason
            else:
                if reason:
                    self.treatments[path] = "minified"
                admitted.append(path)
        if len(admitted) > settings.max_files:
            raise BadInput(
                f"{len(admitted):,} files are over the limit of {settings.max_files:,}. "
                f"Leave some out in {IGNORE_FILE}, or raise max_files"
            )
        return admitted


def list_commit(git: Git, commit: str, settings: Settings) -> Listing:
    entries = {}
    for record in records(git.run("ls-tree", "-r", "-z", "-l", "--full-tree", commit)):
        details, _, path = record.partition("\t")
        entries[path] = details.split()
    listing = Listing(commit, lambda paths: git.contents(entries[path][2] for path in paths))
    rules = current_rules(git)
    if entries.get(IGNORE_FILE, "0")[0].startswith("100"):
        rules = b"".join(listing.read([IGNORE_FILE])) + b"\n" + rules
    for path in listing.admit(list(entries), rules, settings):
        mode, _, oid, size = entries[path]
        reason = {"120000": _SYMLINK, "160000": _SUBMODULE}.get(mode)
        if not (reason or size.isdigit()):
            reason = "its content is missing from this partial clone"
        if reason := reason or listing.reason_by_size(path, int(size), settings.max_file_bytes):
            listing.skipped[path] = reason
        else:
            listing.files[path] = oid
    return listing


def list_folder(root: Path, git: Git | None, settings: Settings, stat_cache: Path) -> Listing:
    """What is on disk now. `git` is given where `root` is the top of a work tree."""
    commit = git.find("HEAD") if git else None
    algorithm = "sha256" if commit and len(commit) == 64 else "sha1"

    def read(paths: Sequence[str]) -> Iterator[bytes]:
        for path in paths:
            data = _read_if_regular(root / path)
            if _oid(data, algorithm) != listing.files[path]:
                stat_cache.unlink(missing_ok=True)
                raise TreeChanged(f"{path} keeps changing while it is indexed")
            yield data

    listing = Listing(commit, read)
    if not git and (tree := work_tree_of(root)):
        listing.warnings.append(f"Indexed as a plain folder. For commits and links, index {tree}")
    with ThreadPoolExecutor(1) as meanwhile:
        tree_listing = (
            meanwhile.submit(git.run, "ls-tree", "-r", "-z", commit) if git and commit else None
        )
        names = _names(root, git, settings)
    paths = listing.admit(names, _read_if_regular(root / IGNORE_FILE), settings)
    _identify(listing, root, paths, algorithm, settings.max_file_bytes, stat_cache)
    for path, reason in unlisted(root, names, git).items():
        listing.skipped.setdefault(_printable(path), reason)
    if tree_listing:
        listing.edited = _edited(listing, root, records(tree_listing.result()), algorithm)
    return listing


def folder_status(root: Path, git: Git | None, settings: Settings) -> bytes | None:
    """Changes whenever the files that `list_folder` gives may have, and is much cheaper.

    None where it cannot tell: just after an edit, and on Windows, which has no change time.
    """
    if os.name != "posix":
        return None
    commit, names = git.find("HEAD") if git else None, _names(root, git, settings)
    statuses, newest = [], 0
    for name in (IGNORE_FILE, *names, *sorted(folders_of(names))):
        with suppress(OSError):
            status = os.lstat(f"{root}/{name}")
            statuses.append((name, status.st_ctime_ns, status.st_size, status.st_ino))
            newest = max(newest, status.st_ctime_ns)
    if time.time_ns() - newest <= _SETTLED_NS:
        return None
    return repr((commit, settings.max_file_bytes, settings.max_files, statuses)).encode()


def _names(root: Path, git: Git | None, settings: Settings) -> list[str]:
    names = names_under(root, nested=git is None)
    if settings.home.is_relative_to(root):
        home = f"{settings.home.relative_to(root).as_posix()}/"
        return [name for name in names if not name.startswith(home)]
    return names


def _identify(
    listing: Listing, root: Path, paths: list[str], algorithm: str, limit: int, stat_cache: Path
) -> None:
    """Hash each file, unless its status is as last time.

    The status includes the inode's change time, which an edit cannot keep. Windows has none.
    """
    known: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        known = json.loads(stat_cache.read_bytes()) if os.name == "posix" else {}
    settled = {}
    now = time.time_ns()
    real_folders = {"": True}

    def is_real(folder: str) -> bool:
        if folder not in real_folders:
            linked = os.path.islink(f"{root}/{folder}")  # noqa: PTH114
            real_folders[folder] = not linked and is_real(folder.rpartition("/")[0])
        return real_folders[folder]

    for path in paths:
        try:
            status = os.lstat(f"{root}/{path}")
            reason = (
                _reason_by_type(status.st_mode) if is_real(path.rpartition("/")[0]) else _SYMLINK
            )
            if reason := reason or listing.reason_by_size(path, status.st_size, limit):
                listing.skipped[path] = reason
                continue
            key = f"{algorithm} {status.st_size} {status.st_ctime_ns} {status.st_ino}"
            last_key, oid = known.get(path, ("", ""))
            listing.files[path] = oid if key == last_key else _oid(_read(root / path), algorithm)
            if now - status.st_ctime_ns > _SETTLED_NS:
                settled[path] = [key, listing.files[path]]
        except (FileNotFoundError, NotADirectoryError):
            continue  # tracked, and deleted since
        except OSError as error:
            listing.skipped[path] = f"unreadable: {error.strerror}"
    if settled != known:
        with suppress(OSError):  # a full disk must not stop a question
            write_whole(stat_cache, json.dumps(settled))


def _edited(listing: Listing, root: Path, entries: list[str], algorithm: str) -> list[str]:
    """The paths that differ from the commit whose tree has `entries`."""
    committed = {
        path: head.rpartition(" ")[2] for head, _, path in (e.partition("\t") for e in entries)
    }
    edited = []
    for path, oid in listing.files.items():
        # A checkout with CRLF line ends has the commit's lines all the same.
        if oid != committed.get(path) and (
            path not in committed
            or committed[path] != _oid(_read(root / path).replace(b"\r\n", b"\n"), algorithm)
        ):
            edited.append(path)
    unseen = committed.keys() - listing.files.keys() - listing.skipped.keys()
    edited += (_printable(path) for path in unseen if not os.path.lexists(root / path))
    return sorted(edited)


def _reason_by_type(mode: int) -> str | None:
    if stat.S_ISREG(mode):
        return None
    return _SYMLINK if stat.S_ISLNK(mode) else _SUBMODULE if stat.S_ISDIR(mode) else SPECIAL


def _read(path: Path) -> bytes:
    """Never follows a link or waits on a pipe, even one that has just replaced the file."""
    flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with open(path, "rb", opener=lambda name, mode: os.open(name, mode | flags)) as file:
        return file.read() if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else b""


def _read_if_regular(path: Path) -> bytes:
    try:
        return _read(path)
    except OSError:
        return b""


def _oid(data: bytes, algorithm: str) -> str:
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest()


def _printable(path: str) -> str:
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def current_rules(git: Git) -> bytes:
    """Today's ignore file, which holds for old commits too: the work tree's, or else HEAD's."""
    if (git.folder / ".git").exists():
        return _read_if_regular(git.folder / IGNORE_FILE)
    with suppress(GitFailed):
        return git.run("cat-file", "blob", f"HEAD:{IGNORE_FILE}")
    return b""


def ignored_by(git: Git, commit: str) -> Callable[[str], bool]:
    """Whether the ignore file of `commit`, or today's, lists a path."""
    committed = git.ask("cat-file", "blob", f"{commit}:{IGNORE_FILE}") or ""
    rules = IgnoreRules(committed.encode() + b"\n" + current_rules(git))
    return lambda path: rules.wish(path) == "ignored"
