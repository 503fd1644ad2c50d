"""Decodes text files in any encoding, splits their lines as git does, and writes atomically."""

import codecs
import uuid
from pathlib import Path
from typing import NamedTuple

_WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_SURE = 0.9  # chardet gives 0.95 to an encoding that the file declares


class Decoded(NamedTuple):
    text: str
    doubt: str | None = None
    """For a warning, where the encoding is a guess or does not fit."""


def is_binary(data: bytes) -> bool:
    """Git's test, a NUL byte near the start, except that UTF-16 and UTF-32 are text."""
    return b"\0" in data[:8000] and not data.startswith(_WIDE_BOMS)


def decode(data: bytes) -> Decoded:
    """The text of a file in any encoding. Line ends are kept."""
    if data.isascii() and b"\0" not in data and b"\x1b" not in data:  # not UTF-16, nor ISO-2022
        return Decoded(data.decode())
    import chardet  # charset-normalizer would take some valid UTF-8 for another encoding

    era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1)
    encoding = found["encoding"] or "utf-8"
    text = data.decode(encoding, errors="replace")
    guessed = not text.isascii() and found["confidence"] < _SURE and "utf" not in encoding.lower()
    damaged = "\ufffd" in text and "\ufffd".encode() not in data
    return Decoded(text, f"not valid UTF-8; read as {encoding}" if guessed or damaged else None)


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
