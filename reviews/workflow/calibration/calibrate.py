"""Runs a rubric on the samples, to see whether it gives the verdicts that people gave."""

from contextlib import suppress
from dataclasses import asdict, replace
from decimal import Decimal

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from reviews.errors import Problem
from reviews.evaluator.case import Case
from reviews.evaluator.report import Report
from reviews.git.clone import Clone
from reviews.models import Calibration, Evaluation, Job, Outcome, Rubric, Sample
from reviews.models.store import from_json
from reviews.text import items, plural, storable
from reviews.values import Kind, Status, Verdict
from reviews.workflow.calibration import samples
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import CalibrateJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import team
from reviews.workflow.rounds import results, rubrics


@transaction.atomic
def request(
    proposal: Proposal, by: User, target_sample: Sample | None = None, publishes: bool = False
) -> Calibration:
    """Start a calibration, and one of the version in use to compare it with if that differs.

    `target_sample` is a sample that a new line is meant to catch. With `publishes`, the rubric
    goes live at the end unless there is a warning against it.
    """
    calibration = prepare(proposal, by)
    if rival := proposal.rival:
        calibration.baseline = prepare(rival, by)
    calibration.target_sample, calibration.publishes = target_sample, publishes
    start(calibration, by)
    return calibration


@transaction.atomic
def start(calibration: Calibration, by: User) -> Job:
    """Queue the calibration's job, unless it has one. A stopped calibration resumes."""
    if job := Job.objects.active().filter(pk=calibration.job_id or 0).first():
        return job
    # It publishes in its author's name, so it no longer does once someone else resumes it.
    calibration.publishes = calibration.publishes and by == calibration.author
    job = queue.enqueue(CalibrateJob(calibration.pk), calibration.project)
    calibration.job = job
    calibration.save(update_fields=["job", "baseline", "target_sample", "publishes"])
    return job


def prepare(proposal: Proposal, by: User) -> Calibration:
    """Create a calibration on the project's present samples, without starting it."""
    project = proposal.rubric.project
    if not (sample_ids := list(project.samples.values_list("pk", flat=True))):
        raise Problem(
            f"{project} has no samples. Keep a reviewed round as one, or use “sample add”."
        )
    if proposal.model != proposal.rubric.model:
        team.require_admin(project, by, "choose another model")
    return project.calibrations.create(
        author=by,
        rubric=proposal.rubric,
        judge_model=proposal.model,
        draws=proposal.draws if proposal.asks_judge else 1,
        sample_ids=sample_ids,
        budget=2 * proposal.estimate() + project.budget,
        setting=proposal.setting,
        recipe=proposal.recipe,
        judge_setting=proposal.judge_setting,
    )


def stop(calibration: Calibration) -> None:
    if calibration.job:
        queue.stop(calibration.job)


@transaction.atomic
def discard_draft(draft: Rubric, by: User) -> None:
    """Discard a draft of the rubric, and stop any calibration of it that is still spending."""
    rubrics.discard(draft, by)
    for calibration in draft.calibrations.filter(job__in=Job.objects.active()):
        stop(calibration)


def is_outdated(calibration: Calibration) -> bool:
    """Return whether its rubric has yet to be compared with the version that is in use now."""
    baseline = calibration.baseline
    is_compared = baseline is not None and baseline.rubric == calibration.project.rubric
    # An outdated draft would go live combined with the newer version, and that was not tested.
    return not is_compared or calibration.rubric.is_outdated_draft


def warning(calibration: Calibration) -> str:
    """Return the reason not to make the calibration's rubric live, or an empty string."""
    live = calibration.project.rubric
    if calibration.setting == Proposal(live).setting:
        return ""
    if is_outdated(calibration):
        return f"It has not been compared with version {live.version}, which is in use."
    return weakness(calibration)


def weakness(calibration: Calibration) -> str:
    """Return why the rubric is or may be worse than its baseline, or an empty string."""
    baseline = calibration.baseline
    if baseline and (lost := calibration.samples_worse_than(baseline)):
        samples_lost = plural(len(lost), "sample")
        return f"It does worse than version {baseline.rubric.version} on {samples_lost}."
    if incomplete := calibration.agreement().incomplete.count:
        return f"{plural(incomplete, 'sample')} could not be evaluated, so it may do worse."
    if not calibration.outcomes.filter(sample__expect=Verdict.PASS).exists():
        return "There is no good sample to show that it passes anything."
    return ""


@transaction.atomic
def publish(calibration: Calibration, by: User) -> Rubric:
    """Make the calibration's rubric live, with the judge's model that the calibration used."""
    live = rubrics.make_live(calibration.rubric, by, calibration.judge_model)
    if Proposal(live).setting == calibration.setting:
        Calibration.objects.filter(pk=calibration.pk).update(rubric=live)
    return live


def calibrate(lease: Lease, arguments: CalibrateJob) -> None:
    calibration = Calibration.objects.get(pk=arguments.calibration_id)
    for each in filter(None, (calibration, calibration.baseline)):
        if not each.finished_at:
            with lease.write():
                Calibration.objects.filter(pk=each.pk).update(job=lease.job)
            _replay_all(lease, each, calibration.budget)
    with lease.finish():
        if calibration.publishes and not warning(calibration):
            # If this fails, the page still has "Make it live", which shows the person the reason.
            with suppress(Problem):
                publish(calibration, calibration.author)


def _replay_all(lease: Lease, calibration: Calibration, budget: Decimal) -> None:
    done = set(calibration.outcomes.values_list("sample", "draw"))
    for sample in calibration.project.samples.filter(pk__in=calibration.sample_ids):
        # The clone is reopened for each sample to save memory: it caches every tree that it lists.
        with clones.open_clone(lease.job.project) as clone:
            for draw in range(1, calibration.draws + 1):
                lease.checkpoint()
                if (sample.pk, draw) not in done:
                    outcome = Outcome(calibration=calibration, sample=sample, draw=draw)
                    _replay(lease, clone, outcome, budget)
    with lease.write():
        calibration.finished_at = timezone.now()
        calibration.save(update_fields=["finished_at"])


def _replay(lease: Lease, clone: Clone, outcome: Outcome, budget: Decimal) -> None:
    calibration, sample, spent_before = outcome.calibration, outcome.sample, lease.job.dollars
    try:
        samples.restore(lease, clone, sample)
        evaluation = Evaluation(
            project=calibration.project,
            rubric=calibration.rubric,
            purpose=Evaluation.Purpose.SAMPLE,
            frozen_case=asdict(_case(calibration, sample, outcome.draw)),
        )
        report, save_evaluation = results.check_without_saving(lease, clone, evaluation, budget)
    except Problem as problem:
        outcome.verdict, outcome.reasons = Verdict.INCOMPLETE, [storable(str(problem))]
        report = None
    with lease.write():
        if report:
            save_evaluation()
            outcome.evaluation, outcome.verdict = evaluation, report.standing
            outcome.statuses = {line.key: result.status for line, result in report.results}
            outcome.reasons = _reasons(report)
            answers = (r.status for line, r in report.results if line.kind.asks_judge)
            if {Status.PASS, Status.FAIL} & set(answers):
                calibration.judge = evaluation.case.judge
                outcome.dollars = lease.job.dollars - spent_before or _earlier_cost(outcome)
        calibration.dollars += outcome.dollars
        calibration.save(update_fields=["judge", "dollars"])
        if Sample.objects.filter(pk=sample.pk).exists():
            outcome.save()


def _earlier_cost(outcome: Outcome) -> Decimal:
    """Return what the judge's answer cost when it was first given, for an answer that is reused.

    Otherwise the model in use would look free when it is compared with another.
    """
    same = outcome.sample.outcomes.filter(
        draw=outcome.draw, calibration__judge_setting=outcome.calibration.judge_setting
    )
    return max(same.values_list("dollars", flat=True), default=Decimal(0))


def _case(calibration: Calibration, sample: Sample, draw: int) -> Case:
    """Return the sample's case under the calibration's rubric and the project's present commands.

    It has no waivers and no lines for a person, because only the evaluator is being tested.
    """
    project, rubric = calibration.project, calibration.rubric
    return replace(
        from_json(Case, sample.frozen_case),
        base=sample.base,
        head=sample.head,
        lines=tuple(line for line in rubric.lines if line.kind is not Kind.PERSON),
        recipe=project.recipe,
        known_failures=items(project.known_failures),
        judge_model=calibration.judge_model,
        judge_effort=calibration.project.judge_effort,
        instructions=rubric.instructions,
        is_sample=True,
        plan_file=project.plan_file,
        draw=draw,
    )


def _reasons(report: Report) -> list[str]:
    reasons = [report.incomplete_reason] if report.incomplete_reason else []
    for line, result in report.results:
        is_answer = line.kind.asks_judge and result.status is not Status.NOT_RUN
        if is_answer or result.status in (Status.FAIL, Status.PENDING):
            details = " ".join([result.reason, *map(str, result.findings[:2])])
            reasons.append(f"{line.key} ({result.status}): {details}"[:600])
    return list(map(storable, reasons))
