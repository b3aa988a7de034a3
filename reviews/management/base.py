"""What the commands share: finding things by name, and waiting for workers."""

import time
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

from harnessweb import startup
from reviews.errors import Problem
from reviews.forms.base import complaint
from reviews.forms.runs import BudgetForm
from reviews.management import plain
from reviews.models import Calibration, Draft, Feature, Job, Project, Run, Worker
from reviews.values import RubricText, listed
from reviews.workflow import rubrics

# Time for workers that were started a moment ago to report.
_GRACE_SECONDS = 5


class Command(plain.Command):
    def prepare(self) -> None:
        startup.migrate()

    def warn_if_no_worker(self) -> None:
        if not Worker.alive().exists():
            self.warn("No worker is running yet. The work is queued for “harnessweb serve”.")


class NoWorker(Problem):
    exit_code = 2

    def __init__(self) -> None:
        super().__init__(
            "No worker is alive, so the work stays queued. Start one with “harnessweb serve”."
        )


def wait_while(busy: Callable[[], bool]) -> None:
    seen = time.monotonic()
    while busy():
        if Worker.alive().exists():
            seen = time.monotonic()
        elif time.monotonic() - seen > _GRACE_SECONDS:
            raise NoWorker
        time.sleep(0.1)


def find_project(name: str) -> Project:
    projects = Project.objects.reached()
    if project := projects.filter(name__iexact=name).first():
        return project
    names = list(projects.values_list("name", flat=True))
    hint = f"There is {listed(names)}." if names else "Add one with “harnessweb project add”."
    raise Problem(f"There is no project “{name}”. {hint}")


def find_feature(project: Project, ident: str) -> Feature:
    if feature := project.features.filter(ident=ident).first():
        return feature
    idents = list(project.features.values_list("ident", flat=True))
    raise Problem(f"{project} has no feature “{ident}”. It has {listed(idents) or 'none'}.")


def round_meant(feature: Feature, number: int | None) -> int:
    """A decision must name its round as soon as there is more than one that it could mean."""
    if number is None and feature.current and (count := feature.rounds.count()) > 1:
        raise Problem(
            f"{feature} has {count} rounds, so say which you reviewed with --round. "
            f"Round {feature.current.number} is up for review."
        )
    return 1 if number is None else number


def link(thing: Project | Feature | Calibration | Draft | Run) -> str:
    return startup.address() + thing.get_absolute_url()


def imported_rubric(project: Project, file: Path, approves_commands: bool) -> RubricText:
    text = plain.read_rubric(file)
    held_back = rubrics.imported(project, text)
    return text if approves_commands else held_back


def budget(typed: str | None) -> Decimal | None:
    form = BudgetForm({"budget": typed})
    if not form.is_valid():
        raise Problem(complaint(form))
    dollars: Decimal | None = form.cleaned_data["budget"]
    return dollars


def wait_for(job: Job) -> None:
    wait_while(Job.objects.active().filter(pk=job.pk).exists)
    job.refresh_from_db()
    if job.status != Job.Status.DONE:
        raise Problem(job.message)
