"""Getting a round its verdict, and acting on it."""

from dataclasses import asdict, replace

from django.contrib.auth.models import User
from django.db import transaction

from reviews.evaluator.case import Case, JudgeScope
from reviews.evaluator.report import Report
from reviews.formats.paths import split_globs
from reviews.models import (
    Approval,
    Contract,
    Evaluation,
    Feature,
    LineResult,
    Remedy,
    Round,
    Rubric,
    State,
)
from reviews.models.projects import items
from reviews.values import Status, Verdict
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import EvaluateJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import history
from reviews.workflow.rounds import results
from reviews.workflow.state import scheduler, transitions

Purpose = Evaluation.Purpose


def request(feature: Feature, purpose: Purpose = Purpose.REVIEW, rerun_all: bool = False) -> None:
    """Have the current round evaluated under the project's rubric and commands as they are now."""
    round, rubric = feature.current, feature.project.rubric
    assert round
    _queue(feature, round, rubric, _case(round, rubric), purpose, rerun_all)


@transaction.atomic
def in_hindsight(round: Round) -> None:
    """What today's rubric says of any round. Its own verdict and its feature stay as they are."""
    feature, rubric = round.feature, round.feature.project.rubric
    case = replace(_case(round, rubric), judge_scope=JudgeScope())
    evaluation = _create(round, rubric, case, Purpose.HINDSIGHT, rerun_all=True)
    queue.enqueue(EvaluateJob(evaluation.pk), feature.project, feature)


def _case(round: Round, rubric: Rubric) -> Case:
    feature, project = round.feature, rubric.project
    contract = Contract.of(feature)
    return Case(
        round.base,
        round.head,
        rubric.lines + (contract.terms.lines if contract else ()),
        project.recipe,
        feature.text,
        round.notes,
        rubric.model,
        known_failures=items(project.known_failures),
        trajectory=round.trajectory,
        judge_scope=_judge_scope(feature, rubric),
        instructions=rubric.instructions,
    )


def _judge_scope(feature: Feature, rubric: Rubric) -> JudgeScope:
    """Work that the judge has failed cannot get past it by becoming smaller."""
    project, judged = feature.project, [ln.key for ln in rubric.lines if ln.kind.asks_judge]
    earlier = LineResult.objects.filter(evaluation__round__feature=feature, key__in=judged)
    if earlier.filter(status=Status.FAIL).exists():
        return JudgeScope()
    seed = f"{project.key} {feature.pk}"
    return JudgeScope(
        split_globs(project.judge_paths), project.judge_lines, project.judge_percent, seed
    )


def reconsider(feature: Feature) -> None:
    """The same case with what people have said since. Results that exist are reused."""
    round = feature.current
    assert round
    assert round.evaluation
    _queue(feature, round, round.evaluation.rubric, round.evaluation.case, Purpose.REVIEW, False)


def _queue(
    feature: Feature,
    round: Round,
    rubric: Rubric | None,
    case: Case,
    purpose: Purpose,
    rerun_all: bool,
) -> None:
    round.evaluation = _create(round, rubric, case, purpose, rerun_all)
    round.save(update_fields=["evaluation"])
    transitions.start_job(feature, State.EVALUATING, EvaluateJob(round.evaluation.pk))


def _create(
    round: Round, rubric: Rubric | None, case: Case, purpose: Purpose, rerun_all: bool
) -> Evaluation:
    waived: dict[str, tuple[str, ...]] = {}
    for waiver in round.feature.waivers.all():
        waived[waiver.line_key] = (*waived.get(waiver.line_key, ()), waiver.fingerprint)
    asked = {(line.key, line.text) for line in case.lines}
    answers = {
        a.line_key: a.holds for a in round.answers.all() if (a.line_key, a.line_text) in asked
    }
    return round.evaluations.create(
        project_id=round.feature.project_id,
        rubric=rubric,
        purpose=purpose,
        frozen_case=asdict(replace(case, waived=waived, answers=answers)),
        rerun_all=rerun_all,
    )


@transaction.atomic
def again(feature: Feature, number: int, by: User) -> None:
    """A person asks for it: after a fault, a flaky test or a change to the rubric."""
    feature = transitions.locked(feature.pk)
    last = transitions.current_round(feature, number).evaluation
    if feature.state == State.EVALUATING:
        return
    transitions.require(feature, State.IN_REVIEW, State.NEEDS_ATTENTION, State.CHANGES_REQUESTED)
    history.record(feature, by, f"had round {number} evaluated again")
    if last and feature.remedy == Remedy.EVALUATE:
        request(feature, Purpose(last.purpose))
    else:
        request(feature, rerun_all=True)


def is_stale(feature: Feature, evaluation: Evaluation) -> bool:
    return evaluation.case.feature != feature.text


def require_fresh(approval: Approval) -> None:
    if is_stale(Feature.objects.get(pk=approval.round.feature_id), approval.evaluation):
        raise transitions.NeedsAttention(
            "The feature's text has changed since its verdict.", Remedy.EVALUATE
        )


def again_if_stale(feature: Feature) -> None:
    last = (round := feature.current) and round.evaluation
    if not (round and last and is_stale(feature, last)):
        return
    if not feature.job:  # A merge that is under way finds out for itself.
        transitions.lapse_approval(feature, round)
    if feature.state in (State.EVALUATING, State.IN_REVIEW):
        request(feature, Purpose(last.purpose) if not last.verdict else Purpose.REVIEW)


def resume(feature: Feature) -> None:
    """Pick a closed feature up where it was."""
    if feature.current:
        request(feature)
    else:
        transitions.move(feature, State.PLANNED)


def evaluate(lease: Lease, arguments: EvaluateJob) -> None:
    evaluation = Evaluation.objects.get(pk=arguments.evaluation_id)
    assert evaluation.round
    with clones.open_clone(lease.job.project) as clone:
        clones.restore(clone, evaluation.round)
        report = results.check_lines(lease, clone, evaluation)
    with lease.finish():
        results.conclude(evaluation, report)
        results.record_first_verdict(evaluation, report)
        feature = transitions.feature_of(lease.job)
        waiting = evaluation.round.approvals.filter(evaluation=evaluation)
        if feature is None or report.verdict is not Verdict.PASS or lease.is_stop_requested():
            waiting.delete()
        if feature is None:
            return
        history.record(
            feature, None, f"evaluated round {evaluation.round.number}: {report.verdict}"
        )
        is_looping = evaluation.purpose == Purpose.LOOP and not lease.is_stop_requested()
        if waiting.exists():
            transitions.move(feature, State.APPROVED)
        elif report.incomplete_reason:
            transitions.ask_for_attention(feature, report.incomplete_reason, Remedy.EVALUATE)
            # What stopped this one would stop the next, after it had spent its money.
            if is_looping:
                scheduler.pause(feature.run, f"{feature}: {report.incomplete_reason}")
        elif report.verdict is Verdict.FAIL and is_looping:
            _after_failure(feature, report.without(evaluation.case.waived))
        else:
            transitions.move(feature, State.IN_REVIEW)
        scheduler.advance(feature.project)


def _after_failure(feature: Feature, report: Report) -> None:
    if report.is_explained:
        reason = "The generator says that what was found is intended. Waive it, or request changes."
        transitions.move(feature, State.IN_REVIEW, reason)
        return
    counted = feature.rounds.filter(number__gt=feature.counted_after)
    by_generator = counted.filter(maker__in=[Round.Maker.MODEL, Round.Maker.COMMAND])
    failed = list(by_generator.filter(evaluation__verdict=Verdict.FAIL))
    is_stuck = len(failed) > 1 and failed[-1].head == failed[-2].head
    if len(failed) < feature.round_cap and not is_stuck:
        scheduler.start(feature)
        return
    best = feature.current = max(failed, key=_merit)
    why = f"No round passed within the cap of {feature.round_cap}."
    if is_stuck:
        why = f"Round {failed[-1].number} changed nothing, so the generator was not asked again."
    transitions.move(feature, State.IN_REVIEW, f"{why} Round {best.number} came closest.")
    again_if_stale(feature)


def _merit(round: Round) -> tuple[int, float, int]:
    assert round.evaluation
    failures = round.evaluation.results.filter(status=Status.FAIL).count()
    return -failures, round.evaluation.score or 0, round.number
