"""Charging an agent's model calls to its job, within the budgets that apply."""

from dataclasses import dataclass
from decimal import Decimal

from reviews.agents.spending import Cost, Tokens
from reviews.models import Charge, Job, Run
from reviews.workflow.jobs.lease import Lease, Paused
from reviews.workflow.state import budgets, pausing


@dataclass(frozen=True)
class DatabaseMeter:
    """Stores each call as a charge. A reservation that is never settled counts as spent."""

    lease: Lease
    role: Charge.Role
    round_number: int | None
    # The budget of a job that belongs to no feature.
    own_budget: Decimal | None = None

    def room(self) -> Decimal:
        applying = budgets.budgets_of(self.lease.job, self.own_budget)
        return min(budget.dollars - budget.spent for budget in applying)

    def reserve(self, model: str, dollars: Decimal) -> int:
        """Charge the most that a call could cost. If no budget covers it, its run is paused."""
        job = self.lease.job
        with self.lease.write():
            shortfall = budgets.shortfall(job, dollars, self.own_budget)
            if shortfall is None:
                charge = job.charges.create(
                    feature_id=job.feature_id,
                    round_number=self.round_number,
                    role=self.role,
                    model=model,
                    dollars=dollars,
                )
                self._add_up()
                return charge.pk
            run = Run.objects.filter(pk=job.run_id or 0).first()
            if not (run and run.is_open):
                raise shortfall.as_error()
            Job.objects.filter(pk=job.pk).update(dollars_needed=dollars)
            pausing.pause_for_budget(job, run, str(shortfall))
        raise Paused(str(shortfall))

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
        job.dollars = budgets.total(job.charges.all())
        job.save(update_fields=["dollars"])
