"""What the commands share: finding things by name, and waiting for workers."""

import time
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from harnessweb import startup
from reviews.errors import Problem
from reviews.evaluator.importing import Import
from reviews.forms.base import error_text
from reviews.forms.runs import BudgetForm
from reviews.management import plain
from reviews.models import Feature, Job, Project
from reviews.terminal.server import Server
from reviews.text import listed
from reviews.values import RubricText
from reviews.workflow import runner
from reviews.workflow.admin import health
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.arguments import JobArguments
from reviews.workflow.rounds import rubrics

# Workers that were started a moment ago get this long to report.
_GRACE_SECONDS = 5


class Command(plain.Command):
    # Whether it goes through another machine's API if HARNESSWEB_URL and HARNESSWEB_TOKEN are set.
    works_remotely = False
    # That server, in which case this machine's database is not used.
    server: Server | None = None

    def prepare(self) -> None:
        self.server = Server.from_environment()
        if self.server and not self.works_remotely:
            self.warn(f"This command uses this machine's own data, and not {self.server.url}.")
            self.server = None
        if self.server is None:
            startup.migrate()

    def warn_if_stalled(self, project: Project) -> None:
        if stall := health.why_stalled(project):
            self.warn(stall)


class Stalled(Problem):
    exit_code = 2


def wait_while(project: Project, busy: Callable[[], bool]) -> None:
    seen = time.monotonic()
    while busy():
        if not (stall := health.why_stalled(project)):
            seen = time.monotonic()
        elif time.monotonic() - seen > _GRACE_SECONDS:
            raise Stalled(stall)
        time.sleep(0.1)


def run_job(arguments: JobArguments, project: Project) -> Job:
    """Run a job and wait for it. It runs in this process, unless only another machine can do it."""
    if project.is_workable_here:
        return runner.run_here(arguments, project)
    wait_for(job := queue.enqueue(arguments, project))
    project.refresh_from_db()
    return job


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
    """Return the round that a decision is about. It must be named once there is more than one."""
    if number is None and feature.current and (count := feature.rounds.count()) > 1:
        raise Problem(
            f"{feature} has {count} rounds, so say which you reviewed with --round. "
            f"Round {feature.current.number} is up for review."
        )
    return 1 if number is None else number


def add_import_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--approve-commands", action="store_true", help="let the file's own commands run")
    add("--replace", action="store_true", help="keep none of the rubric's lines beside the file's")


def import_rubric(
    project: Project, file: Path, options: dict[str, Any]
) -> tuple[Import, RubricText]:
    """Return what importing the file would do, and the rubric to store if it is done."""
    current = project.rubric.text
    planned = Import.of(plain.read_rubric(file), current, options["replace"])
    text = rubrics.with_commands_held(project, planned.after)
    if options["approve_commands"]:
        own = {part.line.key for part in planned.reading.parts if part.line}
        lines = (replace(line, approved=True) if line.key in own else line for line in text.lines)
        text = replace(text, lines=tuple(lines))
    return planned, text


def budget(typed: str | None) -> Decimal | None:
    form = BudgetForm({"budget": typed})
    if not form.is_valid():
        raise Problem(error_text(form))
    dollars: Decimal | None = form.cleaned_data["budget"]
    return dollars


def wait_for(job: Job) -> None:
    wait_while(job.project, Job.objects.filter(pk=job.pk, finished_at=None).exists)
    job.refresh_from_db()
    if job.status != Job.Status.DONE:
        raise Problem(job.message)
