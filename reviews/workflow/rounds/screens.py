"""Takes screenshots of a round's pages and of its base's. No verdict waits for them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviews import limits
from reviews.checks.pages import paths_of
from reviews.errors import Problem
from reviews.evaluator.checkers import uses_app
from reviews.models import Evaluation, Feature, Job, PageComparison, Project, Round, Step, states
from reviews.values import stable_key
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import ComparePagesJob
from reviews.workflow.jobs.lease import Lease, Stopped, Waiting, require_room
from reviews.workflow.rounds.page_comparer import PageComparer
from reviews.workspace import browser

# These jobs run the project's commands for a verdict, and these run its app for another purpose.
_CHECKING_STEPS = (Step.EVALUATE, Step.ADD_NOTES, Step.MERGE, Step.FINAL_REVIEW, Step.CALIBRATE)
_OTHER_APP_STEPS = (Step.BUILD, Step.PREVIEW, Step.TRY_COMMANDS)
_LOOK_FOR_OTHER_JOBS_SECONDS = 0.25
_RETRY_SECONDS = 1


def request_after_verdict(feature: Feature, evaluation: Evaluation) -> None:
    """Have the pages compared if the round now waits for a person, unless that has been done."""
    round, project = feature.current, feature.project
    if not (round and project.start_command and feature.state in states.UP_FOR_DECISION):
        return
    existing = PageComparison.objects.filter(round=round, settings_key=_settings_key(project))
    if evaluation.rerun_all or not existing.exists():
        _enqueue(round, is_afresh=evaluation.rerun_all)


@transaction.atomic
def request(round: Round) -> PageComparison:
    """Have any round's pages compared afresh, because a person asks."""
    project = round.feature.project
    if not project.start_command:
        raise Problem(f"{project} has no start command. Set one in its settings.")
    existing = PageComparison.objects.filter(round=round).first()
    return existing if existing and existing.is_under_way else _enqueue(round, is_afresh=True)


def _enqueue(round: Round, is_afresh: bool) -> PageComparison:
    project = round.feature.project
    if earlier := PageComparison.objects.filter(round=round).first():
        queue.stop(earlier.job)
        earlier.delete()
    arguments = ComparePagesJob(is_afresh)
    job = queue.enqueue(arguments, project, round.feature, round_number=round.number)
    return PageComparison.objects.create(round=round, job=job, settings_key=_settings_key(project))


def _settings_key(project: Project) -> str:
    return stable_key(project.recipe, _named_paths(project))


def _named_paths(project: Project) -> list[str]:
    """Return the start page, and the pages that the rubric's page checks name."""
    lines = [line for line in project.rubric.lines if line.enabled and uses_app(line)]
    return list(dict.fromkeys(["/", *(path for line in lines for path in paths_of(line))]))


def compare(lease: Lease, arguments: ComparePagesJob) -> None:
    project = lease.job.project
    if (comparison := PageComparison.objects.filter(job=lease.job).first()) is None:
        raise Stopped
    round = comparison.round
    if not arguments.is_afresh and round.feature.current_id != round.pk:
        with lease.finish("Another round is up for review by now."):
            comparison.delete()
        return
    if not project.start_command:
        raise Problem(f"{project} no longer has a start command.")
    checkpoint = _YieldingCheckpoint(lease)
    checkpoint()
    with lease.write():
        Job.objects.filter(pk=lease.job.pk).update(message="")  # It is no longer waiting.
    if reason := browser.unavailable_reason(project.recipe):
        raise Problem(f"There is no browser to take screenshots with, because {reason}.")
    with clones.open_clone(project) as clone:
        clones.restore(clone, round)
        config = clones.workspace_config(lease, clone, project.recipe)
        comparer = PageComparer(comparison, replace(config, checkpoint=checkpoint))
        if not arguments.is_afresh:
            comparer.reuse_base()
        comparer.compare(_named_paths(project))
    require_room()
    with lease.finish():
        lease.require_not_stopped()  # Another comparison may have taken this one's place.
        comparer.save()


@dataclass
class _YieldingCheckpoint:
    """A lease's checkpoint that also puts the job off while it could get in another job's way."""

    lease: Lease
    _looked_at: float = -_LOOK_FOR_OTHER_JOBS_SECONDS

    def __call__(self) -> None:
        self.lease.checkpoint()
        if time.monotonic() - self._looked_at >= _LOOK_FOR_OTHER_JOBS_SECONDS:
            self._looked_at = time.monotonic()
            if self.lease.job.project.jobs.active().filter(step__in=self._steps_first()).exists():
                raise Waiting("waiting for other work to end", _RETRY_SECONDS)

    def _steps_first(self) -> Sequence[Step]:
        job, recipe = self.lease.job, self.lease.job.project.recipe
        if not recipe.keeps_commands_apart:
            # Our app could take their port, or write to their database.
            return _CHECKING_STEPS + _OTHER_APP_STEPS if recipe.port else _CHECKING_STEPS
        # Only the cores are shared. The wait is limited, since a run may evaluate for hours.
        patience = timedelta(seconds=limits.SCREENSHOT_PATIENCE_SECONDS)
        return (Step.EVALUATE,) if timezone.now() < job.created_at + patience else ()
