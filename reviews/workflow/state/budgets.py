"""The budgets that a job spends from, and whether one of them is what holds it up."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import QuerySet, Sum
from django.utils import timezone

from reviews.agents.spending import OverBudget
from reviews.models import Charge, Job, Project, Run, Step

# This share of the run's and the day's budget is kept for the final review.
KEPT_FOR_REVIEW = Decimal("0.1")


@dataclass(frozen=True)
class Budget:
    dollars: Decimal
    spent: Decimal
    # The words that follow "the budget of $10" in a message, with a space in front.
    whose: str
    # The run's budget is raised on the run's page, and the others in the project's settings.
    is_the_runs: bool = False


@dataclass(frozen=True)
class Shortfall:
    budget: Budget
    needed: Decimal

    def as_error(self) -> OverBudget:
        return OverBudget(self.budget.dollars, self.budget.spent, self.needed, self.budget.whose)

    def __str__(self) -> str:
        return str(self.as_error())


def budgets_of(job: Job, own_budget: Decimal | None = None) -> Iterator[Budget]:
    """Yield each budget that applies, as it is now. A job with no feature may have its own."""
    project, run = Project.objects.get(pk=job.project_id), Run.objects.filter(jobs=job).first()
    if own_budget is not None:
        yield Budget(own_budget, job.dollars, "")
    elif job.feature:
        yield Budget(project.budget, total(job.feature.charges.all()), f" for {job.feature}")
    else:
        yield Budget(project.budget, job.dollars, " for the final review")
    share, remark = Decimal(1), ""
    review_is_to_come = run and run.is_open and not run.is_replay and project.has_spec
    if review_is_to_come and job.step != Step.FINAL_REVIEW:
        share, remark = 1 - KEPT_FOR_REVIEW, " (the rest is kept for the final review)"
    if run and run.budget is not None:
        yield Budget(run.budget * share, run.spent(), f" for the run{remark}", is_the_runs=True)
    if project.daily_budget is not None:
        midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
        today = Charge.objects.filter(job__project=project, created_at__gte=midnight)
        yield Budget(project.daily_budget * share, total(today), f" for the day{remark}")


def shortfall(job: Job, needed: Decimal, own_budget: Decimal | None = None) -> Shortfall | None:
    """Return the first budget that cannot cover this many dollars more, if there is one."""
    for budget in budgets_of(job, own_budget):
        if budget.spent + needed > budget.dollars:
            return Shortfall(budget, needed)
    return None


def shortfall_of_job(job: Job) -> Shortfall | None:
    """Return the budget that paused a job, if it still cannot cover the job's next model call."""
    return shortfall(job, job.dollars_needed) if job.dollars_needed else None


def shortfall_of_run(run: Run) -> Shortfall | None:
    refused = run.jobs.filter(finished_at=None, stop_requested=False, dollars_needed__gt=0)
    return next(filter(None, map(shortfall_of_job, refused)), None)


def total(charges: QuerySet[Charge]) -> Decimal:
    return Decimal(charges.aggregate(all=Sum("dollars", default=0))["all"])
