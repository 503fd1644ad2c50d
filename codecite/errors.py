"""The few ways in which codecite fails, each mapped once to an exit code and an HTTP status."""

import re

# A password may hold a `/`, but a host's port is never a password. An ssh user is no secret.
_PASSWORD = r":(?!\d+/)[^\s@]*/[^/\s]*"
_URL_CREDENTIALS = re.compile(
    rf"(?i)\b((?!ssh:)[a-z][a-z0-9+.-]{{0,20}}://)(?:[^/\s]+|[^/:\s\[]*{_PASSWORD})@"
)
_SSH_PASSWORD = re.compile(rf"(?i)\b(ssh://[^/:@\s\[]*)(?::[^/\s]*|{_PASSWORD})(?=@)")


def redact(text: str) -> str:
    """Return `text` without the user and password of any URL in it."""
    return _SSH_PASSWORD.sub(r"\1", _URL_CREDENTIALS.sub(r"\1", text))


class CodeciteError(Exception):
    """A failure whose message names its cause and is safe to show."""

    code = "failure"
    exit_code = 1
    http_status = 500

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class BadInput(CodeciteError):
    """The request is invalid, as with a bad setting or pattern. The caller must change it."""

    code = "bad_input"
    exit_code = 2
    http_status = 422


class NotFound(BadInput):
    """The request names a repository, ref, path or record that does not exist."""

    code = "unknown"
    http_status = 404


class Unavailable(CodeciteError):
    """Something that codecite depends on failed: git, a model, a server or the disk."""

    code = "unavailable"
    http_status = 503


class Cancelled(CodeciteError):
    """The caller stopped the work. Raise it from a progress callback to stop indexing."""

    code = "cancelled"
    http_status = 409
