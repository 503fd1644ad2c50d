"""Where code comes from: a work tree, a plain folder, a bare repository or a git URL."""

import os
import re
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
        self._fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", prune=True)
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

    def _fetch(self, *refspecs: str, prune: bool = False) -> None:
        folder = self.git.folder
        if not (folder / "objects" / "pack").is_dir():
            folder.mkdir(exist_ok=True)
            self.git.run("init", "-q", "--bare", "--template=")
        for stale in (*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")):
            stale.unlink()  # left by a run that was killed
        options = ["-q", "--no-tags", "--no-write-fetch-head", "--update-shallow"]
        try:
            self.git.run(
                *("fetch", *options, *(["--prune"] if prune else [])),
                *("--", redact(self._url), *refspecs),
                timeout=_FETCH_SECONDS,
                env={"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", **self._credentials()},
            )
        except GitFailed as error:
            cause = " ".join(str(error).removeprefix("git fetch failed: ").split())
            message = f"Cannot fetch {self._url}: {cause}"
            if re.search("not found|does not appear to be a git", cause):
                raise BadInput(message) from None
            raise Unavailable(message) from None

    def _credentials(self) -> dict[str, str]:
        found = _CREDENTIALS.match(self._url)
        if not found:
            return {}
        scheme, user, password, host = found.groups(default="")
        first = int(os.environ.get("GIT_CONFIG_COUNT", "0"))
        return {
            "GIT_CONFIG_COUNT": str(first + 2),
            # An empty helper drops the user's own, which would otherwise store this secret.
            f"GIT_CONFIG_KEY_{first}": "credential.helper",
            f"GIT_CONFIG_VALUE_{first}": "",
            f"GIT_CONFIG_KEY_{first + 1}": f"credential.{scheme}{host}.helper",
            f"GIT_CONFIG_VALUE_{first + 1}": _HELPER,
            # A lone token goes as the password, since git repeats user names in its messages.
            "CODECITE_GIT_USER": unquote(user) if password else "x-access-token",
            "CODECITE_GIT_PASSWORD": unquote(password or user),
        }
