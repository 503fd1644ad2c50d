"""A repository's `repo.json`: what is known of it without opening its index.

| Key | Meaning |
|---|---|
| `name`, `source` | Its name, and the path or URL that it is indexed from |
| `uid` | New whenever the index starts from nothing |
| `ready` | It has a snapshot |
| `remote` | Its address on the web, if it has one |
| `first_ref` | The ref that was indexed first; "" for the default |
| `ignore_rules` | Its `.codeciteignore` at the last refresh |
| `damaged` | Its index proved corrupt, and waits to be rebuilt |
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from codecite.errors import Unavailable
from codecite.store.database import Damaged
from codecite.textfile import write_whole

RECORD = "repo.json"
Record = dict[str, Any]
_REQUIRED = {"name", "source", "uid", "ready", "remote"}


def read_record(folder: Path, name: str) -> Record | None:
    """None where there is no such repository. `name` is for the messages, which show no path."""
    try:
        text = (folder / RECORD).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Unavailable(f"Cannot read the record of {name}: {error.strerror}") from None
    with suppress(ValueError):
        if isinstance(record := json.loads(text), dict) and record.keys() >= _REQUIRED:
            return record
    raise Damaged(
        f"The record of {name} is damaged. `codecite index PATH_OR_URL --name {name}` rebuilds "
        f"it, and `codecite remove {name}` deletes it"
    )


def write_record(folder: Path, record: Record) -> None:
    write_whole(folder / RECORD, json.dumps(record))
