"""Source releases, fetched through the user's own package index. Nothing is built or run."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path, PurePosixPath

from filelock import FileLock

from codecite.errors import Unavailable
from codecite.eval.suite import Pin

_TIMEOUT = 120
_MAX_UNPACKED_BYTES = 4_000_000_000


def fetch_release(pin: Pin, cache: Path) -> Path:
    """The folder that holds the release, which is downloaded only the first time."""
    label = "-".join(filter(None, ("pypi" if pin.pypi else "npm", pin.release, pin.sha256[:16])))
    folder = cache / re.sub(r"[^\w.+-]+", "-", label)
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                archive = _download(pin, Path(scratch))
                digest = hashlib.sha256(archive.read_bytes()).hexdigest()
                if pin.sha256 and digest != pin.sha256.lower():
                    raise Unavailable(f"{pin.release} has the sha256 {digest}, not the pinned one")
                _unpack(archive, Path(scratch, "tree"), pin.release).rename(folder)
    return folder


def _download(pin: Pin, scratch: Path) -> Path:
    if pin.npm:
        return _npm_pack(pin.npm, scratch)
    from unearth import PackageFinder

    name = pin.pypi.partition("==")[0]
    finder = PackageFinder(index_urls=_pip_index(), no_binary=[name], ignore_compatibility=True)
    finder.session.timeout = _TIMEOUT  # type: ignore[attr-defined]
    archive = scratch / "release"
    try:
        best = finder.find_best_match(pin.pypi, allow_yanked=True).best
        if best is None or best.link.is_vcs:
            raise LookupError("the package index has no such source release")
        with finder.session.get_stream(best.link.normalized) as response, archive.open("wb") as out:
            response.raise_for_status()
            out.writelines(response.iter_bytes())
    except Exception as error:  # unearth passes on the errors of whichever HTTP client it uses
        raise Unavailable(f"Cannot fetch {pin.pypi}: {error}") from None
    return archive


def _pip_index() -> list[str]:
    """The index that pip or uv is set to use. With none, unearth takes the public one."""
    for variable in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        if url := os.environ.get(variable):
            return [url]
    command = [sys.executable, "-P", "-m", "pip", "config", "list"]
    listed = subprocess.run(command, capture_output=True, text=True, timeout=_TIMEOUT).stdout
    return re.findall(r"(?m)^(?:global|install)\.index-url='(.+)'$", listed)[-1:]


def _npm_pack(release: str, scratch: Path) -> Path:
    """Download a release with npm, which knows the user's registry, proxy and token."""
    npm = shutil.which("npm")
    if npm is None:
        raise Unavailable(f"Fetching {release} needs npm on the PATH")
    # --prefix keeps npm from taking its settings from a project above the cache.
    command = [npm, "pack", "--ignore-scripts", "--prefix", str(scratch), "--", release]
    try:
        done = subprocess.run(
            command, cwd=scratch, capture_output=True, text=True, timeout=_TIMEOUT
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(f"Fetching {release} took more than {_TIMEOUT} seconds") from None
    archive = next(scratch.glob("*.tgz"), None)
    if done.returncode or archive is None:
        cause = " ".join(re.findall(r"(?m)^npm (?:error|ERR!) (.+)", done.stderr)[:2])
        raise Unavailable(f"Cannot fetch {release}: {cause}")
    return archive


def _unpack(archive: Path, tree: Path, release: str) -> Path:
    """Unpack the regular files, but no link or device, and return their top folder."""
    tree.mkdir()
    left = _MAX_UNPACKED_BYTES

    def target(name: str, size: int) -> Path:
        nonlocal left
        left -= size
        if left < 0 or re.search(r"^/|\\|^\w:", name) or ".." in PurePosixPath(name).parts:
            raise Unavailable(f"{release} is too large, or holds a path outside itself: {name}")
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        return tree / name

    try:
        if tarfile.is_tarfile(archive):
            with tarfile.open(archive) as tar:
                for member in tar:
                    if member.isfile() and (content := tar.extractfile(member)):
                        target(member.name, member.size).write_bytes(content.read())
        else:
            with zipfile.ZipFile(archive) as zipped:
                for entry in zipped.infolist():
                    if not entry.is_dir():
                        target(entry.filename, entry.file_size).write_bytes(zipped.read(entry))
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise Unavailable(f"Cannot unpack {release}: {error}") from None
    tops = list(tree.iterdir())
    return tops[0] if len(tops) == 1 and tops[0].is_dir() else tree
