"""Runs git so that a repository cannot run code through a hook, filter, monitor or diff driver.

Only commands that read objects are safe. `status`, `add` and a `diff` or `blame` against the work
tree run the repository's clean filters, so read work tree files directly.
"""

import os
import re
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from codecite import cancellation
from codecite.errors import BadInput, NotFound, Unavailable

_SAFE_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "log.showSignature=false",
    "color.ui=false",
    "gc.auto=0",
    "maintenance.auto=false",
)
_SAFE_FLAGS = {
    **dict.fromkeys(("blame", "grep"), ("--no-textconv",)),
    **dict.fromkeys(("diff", "diff-tree", "log", "show"), ("--no-ext-diff", "--no-textconv")),
}
# These are set when codecite runs inside a hook, and would point git at another repository.
_FOREIGN = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_BAD_REF = re.compile(r"^[-+]|[\x00-\x20\x7f:*?\[\\\ud800-\udfff]|\.\.|^$")
_PRIVATE_REF = re.compile(r"@\{|^(?:refs/)?stash(?:$|[~^])", re.IGNORECASE)
_PUBLISHED = (
    "--exclude=refs/stash",
    "--exclude=refs/notes/*",
    "--exclude=refs/original/*",
    "--all",
)
TIMEOUT = 120


class GitFailed(Unavailable):
    """Git exited with an error."""


class MissingObjects(GitFailed):
    """A partial clone lacks what a command needs."""


class GitTimedOut(Unavailable):
    """Git took too long, and was stopped."""


class UnknownRef(NotFound):
    """The repository has no such branch, tag or commit."""


def check_ref(ref: str) -> str:
    if _BAD_REF.search(ref) or len(ref) > 255:
        raise BadInput(f"{ref[:80]!r} is not a branch, tag or commit")
    return ref


def is_private_ref(ref: str) -> bool:
    """Whether `ref` names a state that its author never shared: a stash, or a reflog's entry."""
    return bool(_PRIVATE_REF.search(ref))


class Git:
    def __init__(self, folder: Path, more_objects: Path | None = None) -> None:
        self.folder = folder
        self._more_objects = more_objects

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        timeout: float | None = TIMEOUT,
        env: Mapping[str, str] | None = None,
    ) -> bytes:
        """Git's output. Pass refs through `resolve` first, and put paths after `--`."""
        with self._start(args, env or {}) as process:
            try:
                output, errors = _communicate(process, stdin, timeout)
            except subprocess.TimeoutExpired:
                raise GitTimedOut(f"git {args[0]} took more than {timeout} seconds") from None
            finally:
                if process.poll() is None:
                    from codecite.processes import kill_tree  # slow to import, and seldom needed

                    kill_tree(process.pid)  # a fetch has a helper process, which would live on
        if process.returncode:
            raise _failure(args[0], errors.decode(errors="replace").strip())
        return output

    def run_within(
        self, *args: str, seconds: float, size: int, stdin: bytes, env: Mapping[str, str]
    ) -> tuple[bytes, bool]:
        """What git prints within a time and a size in bytes, and whether that is all of it."""
        with self._start(args, env) as process:
            assert process.stdin and process.stdout and process.stderr
            stopped = threading.Event()

            def stop() -> None:
                stopped.set()
                process.kill()

            timer = threading.Timer(seconds, stop)
            timer.start()
            try:
                with suppress(BrokenPipeError), process.stdin:
                    process.stdin.write(stdin)
                output = process.stdout.read(size)
                if len(output) == size:
                    stop()
                errors = process.stderr.read().decode(errors="replace").strip()
                if process.wait() and not stopped.is_set():
                    raise _failure(args[0], errors)
            finally:
                timer.cancel()
                process.kill()
        return output, not stopped.is_set()

    def text(self, *args: str) -> str:
        return self.run(*args).decode(errors="replace").removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """Git's output, or None where it fails, for commands that say no by failing."""
        try:
            return self.text(*args)
        except GitFailed:
            return None

    def find(self, ref: str) -> str | None:
        """The commit that `ref` names, if any."""
        return self.ask("rev-parse", "--verify", "-q", f"{check_ref(ref)}^{{commit}}")

    def resolve(self, ref: str) -> str:
        if commit := self.find(ref):
            return commit
        shallow = self.ask("rev-parse", "--is-shallow-repository") == "true"
        hint = " (this clone is shallow: try `git fetch --unshallow`)" if shallow else ""
        raise UnknownRef(f"No branch, tag or commit {ref!r}{hint}")

    def contents(self, oids: Iterable[str]) -> Iterator[bytes]:
        """The content of each object, read as it is needed."""
        with self._start(("cat-file", "--batch"), {}) as process:
            assert process.stdin and process.stdout
            for oid in oids:
                process.stdin.write(f"{oid}\n".encode())
                process.stdin.flush()
                header = process.stdout.readline().split()
                if len(header) != 3:
                    raise GitFailed(f"git has no object {oid} in {self.folder}")
                yield process.stdout.read(int(header[2]) + 1)[:-1]

    def _start(self, args: tuple[str, ...], extra: Mapping[str, str]) -> subprocess.Popen[bytes]:
        env = {key: value for key, value in os.environ.items() if key not in _FOREIGN}
        # With no protocol allowed, a partial clone cannot start its own transport command.
        env |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
        env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C", **extra}
        if self._more_objects and self._more_objects.is_dir():
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = str(self._more_objects)
        settings = [part for setting in _SAFE_SETTINGS for part in ("-c", setting)]
        command = ["git", "--no-pager", "-C", str(self.folder), *settings, args[0]]
        command += [*_SAFE_FLAGS.get(args[0], ()), *args[1:]]
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env)
        except FileNotFoundError:
            raise Unavailable("git is not installed, or not on the PATH") from None


class ReadersGit(Git):
    """Git as a server's users may see it: stashes and discarded commits are hidden."""

    def find(self, ref: str) -> str | None:
        commit = None if is_private_ref(ref) else super().find(ref)
        if commit is None or self.ask("rev-list", "-1", commit, "--not", *_PUBLISHED, "--") == "":
            return commit
        # No ref here leads to it, but it may have been fetched from the remote.
        fetched = self._more_objects
        return Git(fetched.parent).find(commit) if fetched and fetched.is_dir() else None


def _failure(command: str, errors: str) -> GitFailed:
    if re.search("promisor remote|lazy fetching disabled", errors):
        return MissingObjects(
            f"git {command} needs old files that this partial clone lacks. "
            "`git fetch --refetch --no-filter` brings them"
        )
    return GitFailed(f"git {command} failed: {errors}")


def _communicate(
    process: subprocess.Popen[bytes], stdin: bytes, timeout: float | None
) -> tuple[bytes, bytes]:
    """`Popen.communicate`, which also gives up when the work is cancelled."""
    started = time.monotonic()
    if stdin:  # A second call of `communicate` would not go on writing.
        return process.communicate(stdin, timeout)
    while True:
        try:
            return process.communicate(timeout=cancellation.POLL_SECONDS)
        except subprocess.TimeoutExpired:
            cancellation.check()
            if timeout is not None and time.monotonic() - started > timeout:
                raise
