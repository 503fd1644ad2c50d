"""Logs as one JSON object a line, each with the id of the request that caused it."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

from codecite.errors import redact

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
_log = logging.getLogger("codecite.serve")


def log(message: str, *, failed: bool = False, **fields: object) -> None:
    """With `failed`, the exception being handled is logged too."""
    level = logging.ERROR if failed else logging.INFO
    _log.log(level, message, exc_info=failed, extra={"fields": fields})


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": redact(record.getMessage()),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
            "exception": redact(self.formatException(record.exc_info)) if record.exc_info else None,
        }
        return json.dumps({key: value for key, value in entry.items() if value is not None})


def config() -> dict[str, object]:
    """For `logging.config.dictConfig`. Libraries say only what is a warning or worse."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": f"{__name__}.JsonLines"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {"codecite": {"level": "INFO"}},
    }
