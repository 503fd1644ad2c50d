"""Deletes what the server and the Slack bot have saved about repositories that were removed.

`Codecite.remove` knows nothing of the front ends, so it leaves a note. Each front end acts on the
notes before it reads anything saved, so that a new repository of the same name starts clean.
"""

from codecite.api.store.archive import Archive, open_database
from codecite.api.store.jobs import Jobs
from codecite.api.store.slack_threads import Threads
from codecite.facade import Codecite


def forget_removed(cc: Codecite) -> None:
    for name, note in cc.removal_notes():
        db = open_database(cc.settings.home)
        Jobs(db, keep_days=0).forget(name)
        Archive(db, keep_days=0).forget(name)
        Threads(cc.settings.home).forget(name)
        note.unlink(missing_ok=True)
