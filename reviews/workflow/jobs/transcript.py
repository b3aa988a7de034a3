"""What an agent says, written to the database as it happens."""

import time

from reviews import limits
from reviews.agents.session import Speaker
from reviews.models import Entry
from reviews.text import clipped, storable
from reviews.workflow.jobs.lease import Lease
from reviews.workspace.secret_values import MaskedStream, SecretValues

_FLUSH_SECONDS = 0.25


class Recorder:
    """A transcript. Text comes a few characters at a time, so it is saved at checkpoints."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._entry: Entry | None = None
        self._unsaved = False
        self._saved_at = 0.0
        self._stream = MaskedStream(SecretValues())

    def mask(self, secrets: SecretValues) -> None:
        """Keep these values out of all that is recorded from now on."""
        self.flush()
        self._stream = MaskedStream(secrets)

    def begin(self, speaker: Speaker, title: str = "") -> None:
        self.flush()
        title = clipped(storable(self._stream.secrets.masked(title)), limits.TEXT_CHARS)
        with self._lease.write():
            self._entry = Entry.objects.create(job=self._lease.job, speaker=speaker, title=title)

    def write(self, text: str) -> None:
        assert self._entry, "begin an entry first"
        self._entry.text += storable(self._stream.add(text))
        self._unsaved = True

    def checkpoint(self) -> None:
        if time.monotonic() - self._saved_at > _FLUSH_SECONDS:
            self._save()
        self._lease.checkpoint()

    def flush(self) -> None:
        """Save the newest entry to its end. Call this only between two pieces of output."""
        if self._entry and (rest := self._stream.finish()):
            self._entry.text += storable(rest)
            self._unsaved = True
        self._save()

    def _save(self) -> None:
        if self._entry and self._unsaved:
            with self._lease.write():
                self._entry.save(update_fields=["text"])
            self._unsaved, self._saved_at = False, time.monotonic()
