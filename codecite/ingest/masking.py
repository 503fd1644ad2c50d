"""Replaces secrets in text with `REDACTED`, and keeps every line at its number.

Kingfisher's rules know the tokens of some 480 services. Only its offline scanner is used, so no
secret is ever sent anywhere to be verified. It reports only what it is sure of, so the patterns
here add values that are named as credentials and look random, and near misses of common tokens.
"""

import re
import threading
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING
from urllib.parse import unquote_to_bytes

import re2

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "REDACTED"
RULES_VERSION = 1
"""Raise it with any change to what is found, so that stored texts are scanned again."""
Range = tuple[int, int]

_NAMED = re2.compile(
    rb"(?im)(?:passw(?:or)?d|passphrase|pwd|secret|token|auth|credentials?|key[-_]data"
    rb"|(?:api|secret|access|private|signing|encryption|account|master)[-_.]?key)"
    rb"(?:\\?[\"'])?\]?(?:"
    rb"(?:: ?[a-z&]+)?[ \t]*(?:=|:|:=|=>)[ \t]*[bur]?\\?[\"'`]([^\s\"'`\\]{8,})\\?[\"'`]"  # quoted
    rb"|(?:=|: +)([\w+/=.!@#%^&*~-]{12,})(?:[ \t\r]*$|\\n))"  # bare, as in YAML or a shell
    rb"|\b(?:bearer|basic) ([\w+/=.~-]{20,})"
)
_PREFIXED = re2.compile(
    rb"\b(?:A[KS]IA[A-Z0-9]{16}|(?:GOCSPX|sk-proj|sk-ant|xox[abprs])-[\w-]{24,}"
    rb"|(?:gh[opsru]|hf)_[A-Za-z0-9]{34,40})\b"
)
_PLACEHOLDER = re.compile(rb"(?i)example|x{6}|0{8}|your[-_]|[${<%]\w*[{}>]|^\$[a-z_]+$|redacted")
_ADDRESS = re.compile(rb"^[.~]*/\w+/|://")
_WORDS = re.compile(rb"(?i)(?:[a-z]+\d{0,4}|\d{1,4})(?:[-_./:]+(?:[a-z]+\d{0,4}|\d{1,4}))*")
_SAMPLE_PASSWORD = re.compile(
    rb"(?i)\D{0,7}|\D*(?:pass|secret|sesame|change|replace|postgres)\D*(?:123)?"
)
_BASE64_LINE = re.compile(rb"(?<!\\)[A-Za-z0-9/](?:[A-Za-z0-9+/]{15,}=*|[A-Za-z0-9+/]*=+)")
# A patch to a key has its lines of base64 without the header that says what they are.
_KEY_IN_PATCH = re2.compile(
    rb"(?m)^[-+ ][ \t\"']*([A-Za-z0-9+/]{64,76})(?:\\n)?[ \t\r\"',+]*$"
    rb"(?:\n[-+ ][ \t\"']*([A-Za-z0-9+/]+=+))?"
)
# Git heads a hunk with an earlier line, cut at 80 characters, where no rule would know a token.
_HUNK_HEADING = re2.compile(rb"(?m)^@@ [^@\n]* @@ .*?([\w+/=-]{16,})$")
_COMMIT_ID = re.compile(rb"[0-9a-f]{40}|[0-9a-f]{64}")
# The rules want a quote or a space after a token. Each replacement keeps the length.
_SEPARATORS = bytes.maketrans(b"\0)<,", b"\n   ")
_ESCAPED_BREAK = re.compile(rb"\\[nrt]")
_loading = threading.Lock()


def mask(text: str) -> str:
    data = text.encode(errors="surrogatepass")
    found = find_secrets(data)
    return masked(data, found).decode(errors="replace") if found else text


def mask_git_output(data: bytes) -> bytes:
    """Commit messages and patches. Commit ids, which stand after a NUL, are left alone."""
    found = find_secrets(data)
    for lines in _KEY_IN_PATCH.finditer(data):
        if not lines[1].islower():  # a checksum in hex
            found += (lines.span(group) for group in (1, 2) if lines[group])
    found += (m.span(1) for m in _HUNK_HEADING.finditer(data) if _looks_random(m[1]))
    return masked(
        data,
        [(a, b) for a, b in found if data[a - 1] != 0 or not _COMMIT_ID.fullmatch(data[a:b])],
    )


def find_secrets(data: bytes) -> list[Range]:
    """The byte ranges of the secrets in UTF-8 text. None spans two lines."""
    spaced = _ESCAPED_BREAK.sub(b"  ", data.translate(_SEPARATORS))
    found = list(_by_kingfisher(data, spaced))
    found += (m.span() for m in _PREFIXED.finditer(spaced) if not _PLACEHOLDER.search(m[0]))
    for match in _NAMED.finditer(data):
        found += (match.span(n) for n in (1, 2, 3) if match[n] and _looks_random(match[n]))
    return found


def masked(data: bytes, secrets: list[Range]) -> bytes:
    pieces, done = [], 0
    for start, end in sorted(secrets):
        if start >= done:
            pieces += [data[done:start], MASK.encode()]
        done = max(done, end)
    return b"".join([*pieces, data[done:]])


def load_rules() -> "Scanner":
    """Loading takes half a second without the GIL, so it can run beside other work."""
    with _loading:
        return _scanner()


def _by_kingfisher(data: bytes, spaced: bytes) -> Iterator[Range]:
    for finding in load_rules().scan(spaced):
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        value = data[start:end]
        # The invisible findings are parts of a credential, most of them public: a host, an id.
        if not (finding.visible or "-secret" in finding.rule_id):
            continue
        if finding.rule_id.endswith("credential-uri"):
            if not _is_sample(unquote_to_bytes(value)):
                yield start, end
        elif re.search(rb"[\s\0]", value):  # a key, or only code between the two lines around one
            runs = list(_BASE64_LINE.finditer(value))
            if any(len(run[0]) >= 40 and _looks_random(run[0]) for run in runs):
                yield from ((start + run.start(), start + run.end()) for run in runs)
        elif not _PLACEHOLDER.search(value):
            yield start, end


@cache
def _scanner() -> "Scanner":
    """The first time on a machine, this compiles the rules and saves them."""
    from kingfisher_sdk import Scanner

    return Scanner()


def _looks_random(value: bytes) -> bool:
    """Whether digits, small letters and capitals alternate more than they do in names."""
    if not value.isascii() or _PLACEHOLDER.search(value) or _ADDRESS.search(value):
        return False
    with suppress(ValueError):  # HTTP's basic authentication has `user:password` in base64
        _, password = b64decode(value, validate=True).decode("ascii").split(":")
        return not _is_sample(password.encode())
    pairs = [(a, b) for a, b in pairwise(value.decode()) if a.isalnum() and b.isalnum()]
    digit_changes = sum(a.isdigit() != b.isdigit() for a, b in pairs)
    case_changes = sum(a.islower() and b.isupper() for a, b in pairs)
    if digit_changes >= (1 if re.search(rb"[!@#^&*]", value) else 3):
        return not _WORDS.fullmatch(value)
    return 5 * case_changes > len(value) > 20  # random letters have one such change in four


def _is_sample(password: bytes) -> bool:
    return bool(_SAMPLE_PASSWORD.fullmatch(password) or _PLACEHOLDER.search(password))
