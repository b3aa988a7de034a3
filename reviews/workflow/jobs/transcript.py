"""What an agent says, written to the database as it happens."""

import time

from reviews import limits
from reviews.agents.session import Speaker
from reviews.models import Entry
from reviews.values import clipped, storable
from reviews.workflow.jobs.lease import Lease

_FLUSH_SECONDS = 0.25


class Recorder:
    """A transcript. Text comes a few characters at a time, so it is saved at checkpoints."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._entry: Entry | None = None
        self._unsaved = False
        self._saved_at = 0.0

    def begin(self, speaker: Speaker, title: str = "") -> None:
        self.flush()
        title = clipped(storable(title), limits.TEXT_CHARS)
        with self._lease.write():
            self._entry = Entry.objects.create(job=self._lease.job, speaker=speaker, title=title)

    def write(self, text: str) -> None:
        assert self._entry, "begin an entry first"
        self._entry.text += storable(text)
        self._unsaved = True

    def checkpoint(self) -> None:
        if time.monotonic() - self._saved_at > _FLUSH_SECONDS:
            self.flush()
        self._lease.checkpoint()

    def flush(self) -> None:
        if self._entry and self._unsaved:
            with self._lease.write():
                self._entry.save(update_fields=["text"])
            self._unsaved, self._saved_at = False, time.monotonic()
