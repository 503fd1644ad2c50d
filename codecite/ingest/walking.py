"""Lists the paths under a folder with git, and the pipes and locked folders that git omits."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from codecite.errors import BadInput
from codecite.ingest.git import Git, GitFailed, GitTimedOut
from codecite.ingest.selection import installed_folder
from codecite.ingest.sources import work_tree_of

SPECIAL = "not a regular file"
_LIST = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_SUSPICIOUS_SECONDS = 4  # a slower listing may be stuck on a .gitignore that is a pipe
_MOST_STRAY_ENTRIES = 5000  # looked at in folders that git lists nothing from: most are ignored


def records(output: bytes) -> list[str]:
    return output.decode(errors="surrogateescape").split("\0")[:-1]


def names_under(root: Path, *, nested: bool) -> list[str]:
    """What git lists under `root`; with `nested`, inside the repositories below it too."""
    tree = work_tree_of(root)
    if tree == root or (tree and Git(root).ask("ls-files", "--", ".")):
        # The repository's own `core.worktree` could point outside the folder.
        output = _list(root, {"GIT_WORK_TREE": str(tree)})
    else:
        with tempfile.TemporaryDirectory() as empty:
            Git(Path(empty)).run("init", "-q", "--bare", "--template=")
            output = _list(root, {"GIT_DIR": empty, "GIT_WORK_TREE": str(root)})
    names: list[str] = []
    for name in dict.fromkeys(records(output)):
        if nested and name.endswith("/"):
            names += (name + inner for inner in names_under(root / name, nested=True))
        else:
            names.append(name.rstrip("/"))
    return names


def _list(root: Path, env: Mapping[str, str]) -> bytes:
    with suppress(GitTimedOut):
        return Git(root).run(*_LIST, env=env, timeout=_SUSPICIOUS_SECONDS)
    for folder, _, files in os.walk(root):
        if ".gitignore" in files and (rules := Path(folder, ".gitignore")).is_fifo():
            raise BadInput(f"{rules} is a pipe, on which git would wait for ever. Remove it")
    return Git(root).run(*_LIST, env=env, timeout=None)


def folders_of(names: Iterable[str]) -> set[str]:
    """Every folder above some paths. The top is the empty name."""
    folders = {""}
    for name in names:
        while (name := name.rpartition("/")[0]) not in folders:
            folders.add(name)
    return folders


def unlisted(root: Path, names: Iterable[str], git: Git | None) -> dict[str, str]:
    """Pipes, sockets and unreadable folders, each with its reason."""
    listed = {".git", *names}
    folders = folders_of(listed)
    found = {}
    pending, allowance = [""], _MOST_STRAY_ENTRIES
    for folder in pending:
        is_stray = folder[:-1] not in folders
        if is_stray and (allowance <= 0 or installed_folder(folder) or folder.endswith("/.git/")):
            continue
        try:
            with os.scandir(f"{root}/{folder}") as entries:
                for entry in entries:
                    allowance -= is_stray
                    path = folder + entry.name
                    if path in listed or entry.is_symlink() or entry.is_file():
                        continue
                    if entry.is_dir():
                        pending.append(f"{path}/")
                    else:
                        found[path] = SPECIAL
        except OSError as error:
            found[folder] = f"unreadable: {error.strerror}"
    if found and git:
        asked = b"".join(b"./" + os.fsencode(path) + b"\0" for path in found)
        with suppress(GitFailed):  # it fails where nothing is ignored
            env = {"GIT_LITERAL_PATHSPECS": "0"}
            for path in records(git.run("check-ignore", "-z", "--stdin", stdin=asked, env=env)):
                found.pop(path.removeprefix("./"), None)
    return found
