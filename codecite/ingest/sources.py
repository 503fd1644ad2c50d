"""Where code comes from: a work tree, a plain folder, a bare repository or a git URL."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self
from urllib.parse import unquote

from codecite.errors import BadInput, Unavailable, redact
from codecite.ingest.git import Git, GitFailed, UnknownRef, check_ref

Kind = Literal["tree", "folder", "bare", "url"]

_URL = re.compile(r"(?:https?|ssh|git|file)://[^\s-]|\w[\w.-]*@\w[\w.-]*:")
_CREDENTIALS = re.compile(
    r"(https?://)([^/:\s]*)(?::([^/\s]*|(?!\d+/)[^\s@]*/[^/\s]*))?@([^/@\s]+)"
)
_DEFAULT_BRANCH = "refs/codecite/default"
_FETCH_SECONDS = 3600
_OTHER_HASH = re.compile("mismatched algorithms: client sha1|bad revision '[0-9a-f]{64}'")
_REFUSED = re.compile("Authentication failed|error: 40[13]|not found")
# The secret reaches git through the environment, so it is in no argument list and on no disk.
_HELPER = (
    "!f() { printf 'username=%s\\npassword=%s\\n' "
    '"$CODECITE_GIT_USER" "$CODECITE_GIT_PASSWORD"; }; f'
)


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


def work_tree_of(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)


@dataclass(frozen=True, slots=True)
class Source:
    location: str
    """An absolute path, or a URL without credentials."""
    given_url: str | None = field(default=None, repr=False, compare=False)
    """The URL as it was typed. It may hold a secret, and is never stored."""

    @classmethod
    def parse(cls, text: str) -> Self:
        if is_url(text):
            return cls(redact(text).rstrip("/"), text)
        if not text.strip() or "\0" in text:
            raise BadInput("The source must be a folder or a git URL")
        path = Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111
        if not os.path.isdir(path):  # noqa: PTH112
            cause = "is a file, not a folder" if os.path.exists(path) else "does not exist"  # noqa: PTH110
            raise BadInput(f"{text!r} {cause}. Give a folder or a git URL")
        return cls(str(path))

    @property
    def kind(self) -> Kind:
        if is_url(self.location):
            return "url"
        path = Path(self.location)
        if (path / ".git").exists():
            return "tree"
        return "bare" if (path / "HEAD").is_file() and (path / "objects").is_dir() else "folder"

    @property
    def names(self) -> list[str]:
        """Names that suit it, plainest first: `app`, then `team-app`."""
        trimmed = self.location.removesuffix(".git").rstrip("/\\")
        *_, parent, own = ["", *re.split(r"[/\\:]", trimmed)]
        names = (re.sub(r"[^\w.-]+", "-", name).strip("-.") for name in (own, f"{parent}-{own}"))
        return [name[:80] or "repo" for name in names]

    def origin(self) -> str | None:
        """The URL that this source is, or was cloned from."""
        if self.kind == "url":
            return self.given_url or self.location
        if self.kind == "folder":
            return None
        listed = Git(Path(self.location)).ask("config", "--get-regexp", r"^remote\..*\.url$") or ""
        remotes = dict(line.partition(" ")[::2] for line in listed.splitlines())
        return remotes.get("remote.origin.url") or next(iter(remotes.values()), None)


class Clone:
    """codecite's own bare copy of a remote. The caller holds the repository's write lock."""

    def __init__(self, folder: Path, url: str) -> None:
        self.git = Git(folder)
        self._url = url

    def commit_of(self, ref: str | None) -> str:
        """Bring the clone up to date as far as `ref` needs, and return its commit."""
        if ref and re.fullmatch(r"[0-9a-f]{40,64}", ref) and (commit := self.git.find(ref)):
            return commit
        self._fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", options=("--prune",))
        if ref in (None, "HEAD"):
            return self.fetch_ref("HEAD", _DEFAULT_BRANCH)
        assert ref is not None
        with suppress(UnknownRef):  # The default branch has the ignore rules for every ref.
            self.fetch_ref("HEAD", _DEFAULT_BRANCH)
        moves_unseen = ref.startswith("refs/") and not ref.startswith(("refs/heads", "refs/tags"))
        return (None if moves_unseen else self.git.find(ref)) or self.fetch_ref(ref)

    def fetch_ref(self, ref: str, target: str = "refs/codecite/fetched") -> str:
        if re.search(r"[~^]|@\{", check_ref(ref)):
            return self.git.resolve(ref)
        try:
            self._fetch(f"+{ref}:{target}")
        except Unavailable as error:
            if re.search("find remote ref|not our ref|unadvertised", str(error)):
                wanted = "default branch" if ref == "HEAD" else f"branch, tag or commit {ref!r}"
                raise UnknownRef(f"{self._url} has no {wanted}") from None
            raise
        commit = self.git.resolve(target)
        if ref == "HEAD":
            self.git.run("update-ref", "--no-deref", "HEAD", commit)
        return commit

    def fetch_objects(self, oids: Sequence[str]) -> None:
        """Blobs and trees by their ids, as git asks for them on behalf of a partial clone."""
        self._fetch(*oids, options=("--stdin",))

    def _fetch(self, *refspecs: str, options: Sequence[str] = ()) -> None:
        folder = self.git.folder
        if not (folder / "objects" / "pack").is_dir():
            self._create("sha1")
        for stale in (*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")):
            stale.unlink()  # left by a run that was killed
        try:
            self._fetch_as_user(refspecs, options)
        except GitFailed as error:
            cause = " ".join(str(error).removeprefix("git fetch failed: ").split())
            if _OTHER_HASH.search(cause) and self._is_empty_sha1():
                shutil.rmtree(folder)
                self._create("sha256")
                return self._fetch(*refspecs, options=options)
            message = f"Cannot fetch {self._url}: {cause}"
            if re.search("not found|does not appear to be a git", cause):
                raise BadInput(message) from None
            raise Unavailable(message) from None

    def _is_empty_sha1(self) -> bool:
        algorithm = self.git.ask("rev-parse", "--show-object-format")
        return algorithm == "sha1" and not self.git.ask("for-each-ref", "--count=1")

    def _create(self, algorithm: str) -> None:
        self.git.folder.mkdir(exist_ok=True)
        self.git.run("init", "-q", "--bare", "--template=", f"--object-format={algorithm}")

    def _fetch_as_user(self, refspecs: Sequence[str], options: Sequence[str]) -> None:
        """In `https://word@host`, the word is tried as a token, and then as a user's name."""
        if not (found := _CREDENTIALS.match(self._url)):
            return self._run_fetch(refspecs, options, {})
        scheme, user, password, host = found.groups(default="")
        # An empty helper drops the user's own, which would otherwise store this secret.
        helpers = {"credential.helper": "", f"credential.{scheme}{host}.helper": _HELPER}
        secret = {
            # A lone token goes as the password, since git repeats user names in its messages.
            "CODECITE_GIT_USER": unquote(user) if password else "x-access-token",
            "CODECITE_GIT_PASSWORD": unquote(password or user),
        }
        try:
            self._run_fetch(refspecs, options, _as_variables(helpers) | secret)
        except GitFailed as refused:
            if password or not _REFUSED.search(str(refused)):
                raise
            account = f"credential.{scheme}{host}.username", unquote(user)
            try:
                self._run_fetch(refspecs, options, _as_variables(dict([account])))
            except GitFailed:
                raise refused from None
            self.git.run("config", "--", *account)  # The stored URL has no user.

    def _run_fetch(
        self, refspecs: Sequence[str], options: Sequence[str], env: dict[str, str]
    ) -> None:
        piped = "--stdin" in options  # They may be too many for a command line.
        self.git.run(
            *("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--update-shallow", *options),
            *("--", redact(self._url), *(() if piped else refspecs)),
            stdin="\n".join(refspecs).encode() if piped else b"",
            timeout=_FETCH_SECONDS,
            env={"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", **env},
        )


def _as_variables(settings: dict[str, str]) -> dict[str, str]:
    """Git settings for one command, in the environment, where no process list shows them."""
    first = int(os.environ.get("GIT_CONFIG_COUNT", "0"))
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
