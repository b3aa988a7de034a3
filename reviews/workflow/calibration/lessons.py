"""Turns a fault that a person caught into a sample, and drafts a line that would catch it."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction

from reviews import limits
from reviews.agents.session import Session
from reviews.errors import Problem
from reviews.formats.rubric.keys import free_key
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
    """Keep the round as a bad sample, and queue a job that drafts a line to catch it.

    The job is None if there is no model or no stated problem. The person then writes the line.
    """
    sample = samples.of_round(round, by, Verdict.FAIL)
    if not (Worker.can_ask(sample.project.rubric.model) and sample.problem):
        return sample, None
    under_way = sample.project.jobs.active().filter(
        step=Step.DRAFT_LINE, arguments__sample_id=sample.pk
    )
    return sample, under_way.first() or queue.enqueue(
        DraftLineJob(sample.pk, by.pk), sample.project
    )


def draft(lease: Lease, arguments: DraftLineJob) -> None:
    """Have the judge's model write a line for a sample, and calibrate a draft that has it."""
    # Imported here, so that pydantic is loaded only when it is needed.
    from reviews.agents.drafter import draft_line

    sample = Sample.objects.filter(pk=arguments.sample_id).first()
    by = User.objects.get(pk=arguments.user_id)
    if sample is None:
        raise Problem("The sample has been deleted.")
    project, live = lease.job.project, lease.job.project.rubric
    meter = DatabaseMeter(lease, Charge.Role.JUDGE, None, project.budget)
    session = Session(
        live.model, meter, limits.JUDGE_TURNS, limits.JUDGE_SECONDS, checkpoint=lease.checkpoint,
        context_tokens=project.context_tokens, reply=project.judge_reply,
    )  # fmt: skip
    with clones.open_clone(project) as clone:
        samples.restore(lease, clone, sample)
        text = draft_line(
            session, Change(clone, sample.base, sample.head), sample.problem, live.lines
        )
    line = Line(free_key(text, [each.key for each in live.lines]), text, Kind.JUDGE)
    with lease.finish(f"{live.model} drafted the line “{text}”."):
        with_new_line = rubrics.draft(
            project, replace(live.text, lines=(*live.lines, line)), by, live.version or 0
        )
        proposal = Proposal(with_new_line)
        calibration = calibrate.request(proposal, by, target_sample=sample)
        if proposal.estimate() > project.budget:
            calibrate.stop(calibration)  # Its page shows the estimate, and offers to resume.
