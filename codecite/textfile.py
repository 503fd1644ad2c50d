"""Text files: source, settings and suites are read alike, however they were saved."""

import codecs
import re
import uuid
from pathlib import Path
from typing import NamedTuple

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODING = re.compile(rb"""(?:coding[:=]|charset=)[ \t"']*([-\w.]+)""")
# Codecs that rewrite ASCII would move lines, so a coding line may not choose them.
_ASCII_SAMPLE = b"a\\n+AAo-\n~{"
_SHORTEST_GUESSABLE = 16  # non-ASCII bytes; a detector given fewer is mostly wrong


class Decoded(NamedTuple):
    text: str
    doubt: str | None = None
    """What was guessed or replaced, for a warning."""


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000] and not data.startswith(tuple(bom for bom, _ in _BOMS))


def decode(data: bytes) -> Decoded:
    """Read by BOM, as UTF-8, by coding line or by guess, in that order. Line ends are kept."""
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return _read_as(data, encoding)
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return Decoded(data.decode())
    except UnicodeDecodeError:
        pass
    if declared := _declared_encoding(data):
        return _read_as(data, declared)
    lenient = data.decode(errors="replace")
    invalid = lenient.count("\ufffd")
    if sum(not character.isascii() for character in lenient) > 2 * invalid:
        return _read_as(data, "utf-8")
    guess = _guess_encoding(data) if invalid >= _SHORTEST_GUESSABLE else "cp1252"
    text = data.decode(guess, errors="replace")
    return Decoded(text, f"not UTF-8 and declares no encoding; read as {guess}")


def split_lines(text: str) -> list[str]:
    """The lines as git counts them: only `\\n` ends one, unlike in `str.splitlines`."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file at once, so that no reader, and no crash, leaves or sees half of it."""
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _read_as(data: bytes, encoding: str) -> Decoded:
    try:
        return Decoded(data.decode(encoding))
    except UnicodeDecodeError:
        doubt = f"holds bytes that are not valid {encoding}; they are shown as \ufffd"
        return Decoded(data.decode(encoding, errors="replace"), doubt)


def _declared_encoding(data: bytes) -> str | None:
    found = _CODING.search(b"\n".join(data[:1000].split(b"\n")[:2]))
    encoding = found.group(1).decode() if found else None
    return encoding if encoding and _keeps_ascii(encoding) else None


def _keeps_ascii(encoding: str) -> bool:
    try:
        return _ASCII_SAMPLE.decode(encoding, errors="replace") == _ASCII_SAMPLE.decode()
    except (LookupError, ValueError):
        return False


def _guess_encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    common = ["cp1252", "gb18030", "cp932", "euc_jp", "cp949", "big5", "cp1251", "koi8_r"]
    best = from_bytes(data, cp_isolation=common).best()
    return best.encoding if best else "cp1252"
