"""What an agent says and spends, written to the database as it happens."""

import time
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Sum

from reviews import limits
from reviews.agents.session import Voice
from reviews.agents.spending import Cost, OverBudget, Tokens
from reviews.models import Charge, Entry, Project
from reviews.values import clipped, storable
from reviews.workflow.lease import Lease

_FLUSH_SECONDS = 0.25


class Recorder:
    """A transcript. Text comes a few characters at a time, so it is saved at checkpoints."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._entry: Entry | None = None
        self._unsaved = False
        self._saved_at = 0.0

    def begin(self, voice: Voice, title: str = "") -> None:
        self.flush()
        title = clipped(storable(title), limits.TEXT_CHARS)
        with self._lease.write():
            self._entry = Entry.objects.create(job=self._lease.job, voice=voice, title=title)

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


@dataclass(frozen=True)
class Ledger:
    """A meter over a feature's budget. A reservation that is never settled stays spent."""

    lease: Lease
    role: Charge.Role
    round_number: int | None
    # For a job that belongs to no feature.
    own_budget: Decimal | None = None

    def reserve(self, model: str, dollars: Decimal) -> int:
        job = self.lease.job
        with self.lease.write():
            budget = Project.objects.select_for_update().get(pk=job.project_id).budget
            charges = Charge.objects.filter(feature=job.feature_id)
            if self.own_budget is not None:
                budget, charges = self.own_budget, job.charges.all()
            spent = charges.aggregate(all=Sum("dollars", default=0))["all"]
            if spent + dollars > budget:
                raise OverBudget(budget, spent, dollars)
            charge = Charge.objects.create(
                job=job,
                feature_id=job.feature_id,
                round_number=self.round_number,
                role=self.role,
                model=model,
                dollars=dollars,
            )
            self._add_up()
            return charge.pk

    def settle(self, ticket: int, tokens: Tokens, cost: Cost) -> None:
        with self.lease.write():
            Charge.objects.filter(pk=ticket).update(
                dollars=cost.dollars,
                estimated=cost.estimated,
                input_tokens=tokens.input,
                cache_write_tokens=tokens.cache_write,
                cache_read_tokens=tokens.cache_read,
                output_tokens=tokens.output,
            )
            self._add_up()

    def _add_up(self) -> None:
        job = self.lease.job
        job.dollars = job.charges.aggregate(all=Sum("dollars"))["all"]
        job.save(update_fields=["dollars"])
