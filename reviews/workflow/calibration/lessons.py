"""Turning what a person caught into a sample, and into a line that would catch it."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction

from reviews import limits
from reviews.agents.session import Session
from reviews.errors import Problem
from reviews.formats.rubric import free_key
from reviews.git.change import Change
from reviews.models import Charge, Job, Round, Sample, Step, Worker
from reviews.values import Kind, Line, Verdict
from reviews.workflow.calibration import calibrate, samples
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import DraftLineJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.rounds import rubrics
from reviews.workflow.rounds.budget import DatabaseMeter


@transaction.atomic
def learn_from(round: Round, by: User) -> tuple[Sample, Job | None]:
    """With no model to draft the line, there is no job, and the person writes it."""
    sample = samples.of_round(round, by, Verdict.FAIL)
    if not (Worker.can_ask(sample.project.rubric.model) and sample.problem):
        return sample, None
    asked = sample.project.jobs.active().filter(
        step=Step.DRAFT_LINE, arguments__sample_id=sample.pk
    )
    return sample, asked.first() or queue.enqueue(DraftLineJob(sample.pk, by.pk), sample.project)


def draft(lease: Lease, arguments: DraftLineJob) -> None:
    from reviews.agents.drafter import draft_line  # Brings in pydantic.

    sample = Sample.objects.filter(pk=arguments.sample_id).first()
    by = User.objects.get(pk=arguments.user_id)
    if sample is None:
        raise Problem("The sample has been deleted.")
    project, live = lease.job.project, lease.job.project.rubric
    meter = DatabaseMeter(lease, Charge.Role.JUDGE, None, project.budget)
    session = Session(
        live.model, meter, limits.JUDGE_TURNS, limits.JUDGE_SECONDS, checkpoint=lease.checkpoint
    )
    with clones.open_clone(project) as clone:
        samples.restore(lease, clone, sample)
        text = draft_line(
            session, Change(clone, sample.base, sample.head), sample.problem, live.lines
        )
    line = Line(free_key(text, [each.key for each in live.lines]), text, Kind.JUDGE)
    with lease.finish(f"{live.model} drafted the line “{text}”."):
        more = rubrics.draft(
            project, replace(live.text, lines=(*live.lines, line)), by, live.version or 0
        )
        calibration = calibrate.request(proposal := Proposal(more), by, aim=sample)
        if proposal.estimate() > project.budget:
            calibrate.stop(calibration)  # Its page shows the estimate, and offers to go on.
