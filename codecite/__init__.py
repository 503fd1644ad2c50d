"""Ask a repository a question and get an answer with checked citations."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from codecite.errors import BadInput, Cancelled, CodeciteError, NotFound, Unavailable
    from codecite.facade import Codecite
    from codecite.records import Answer, Citation, Context, Sources, Span, Step, Text, Turn
    from codecite.settings import Settings

__all__ = [
    "Answer",
    "BadInput",
    "Cancelled",
    "Citation",
    "Codecite",
    "CodeciteError",
    "Context",
    "NotFound",
    "Settings",
    "Sources",
    "Span",
    "Step",
    "Text",
    "Turn",
    "Unavailable",
]


def __getattr__(name: str) -> object:
    # Names load on first use, so that a parsing process or `--help` imports only what it needs.
    if name in __all__:
        for part in ("errors", "records", "settings", "facade"):
            if found := getattr(import_module(f"codecite.{part}"), name, None):
                return found
    raise AttributeError(f"module 'codecite' has no attribute {name!r}")
