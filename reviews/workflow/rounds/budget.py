"""What agents spend, against the budgets of their feature, their run and the day."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import QuerySet, Sum
from django.utils import timezone

from reviews.agents.spending import Cost, OverBudget, Tokens
from reviews.models import Charge, Project, Run, Step
from reviews.workflow.jobs.lease import Lease, Paused
from reviews.workflow.state import scheduler

KEPT_FOR_REVIEW = Decimal("0.1")


@dataclass(frozen=True)
class DatabaseMeter:
    """A reservation that is never settled stays spent."""

    lease: Lease
    role: Charge.Role
    round_number: int | None
    # For a job that belongs to no feature.
    own_budget: Decimal | None = None

    def room(self) -> Decimal:
        job = self.lease.job
        project, run = Project.objects.get(pk=job.project_id), Run.objects.filter(jobs=job).first()
        return min(budget - spent for budget, spent, _ in self._budgets(project, run))

    def reserve(self, model: str, dollars: Decimal) -> int:
        job = self.lease.job
        with self.lease.write():
            project = Project.objects.select_for_update().get(pk=job.project_id)
            run = Run.objects.filter(pk=job.run_id or 0).first()
            shortfalls = (
                OverBudget(budget, spent, dollars, whose)
                for budget, spent, whose in self._budgets(project, run)
                if spent + dollars > budget
            )
            if (shortfall := next(shortfalls, None)) is None:
                charge = job.charges.create(
                    feature_id=job.feature_id,
                    round_number=self.round_number,
                    role=self.role,
                    model=model,
                    dollars=dollars,
                )
                self._add_up()
                return charge.pk
            if not (run and run.is_open):
                raise shortfall
            scheduler.pause(run, str(shortfall), lacks_money=True)
        raise Paused(str(shortfall))

    def _budgets(self, project: Project, run: Run | None) -> Iterator[tuple[Decimal, Decimal, str]]:
        """Each that applies, with what has been spent of it, and whose it is."""
        job = self.lease.job
        if self.own_budget is not None:
            yield self.own_budget, job.dollars, ""
        elif job.feature:
            yield project.budget, _sum(job.feature.charges.all()), f" for {job.feature}"
        else:
            yield project.budget, job.dollars, " for the final review"
        keeps = run and run.is_open and not run.is_replay and job.step != Step.FINAL_REVIEW
        share = 1 - KEPT_FOR_REVIEW if keeps and project.has_spec else Decimal(1)
        kept = " (the rest is kept for the final review)" * (share < 1)
        if run and run.budget is not None:
            yield run.budget * share, run.spent(), f" for the run{kept}"
        if project.daily_budget is not None:
            midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
            today = Charge.objects.filter(job__project=project, created_at__gte=midnight)
            yield project.daily_budget * share, _sum(today), f" for the day{kept}"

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
        job.dollars = _sum(job.charges.all())
        job.save(update_fields=["dollars"])


def _sum(charges: QuerySet[Charge]) -> Decimal:
    return Decimal(charges.aggregate(all=Sum("dollars", default=0))["all"])
