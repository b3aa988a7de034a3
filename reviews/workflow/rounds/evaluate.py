"""Getting a round its verdict, and acting on it."""

from contextlib import ExitStack
from dataclasses import asdict, replace

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from reviews.agents.earlier import EarlierReview
from reviews.evaluator.case import Case, JudgeScope
from reviews.evaluator.report import Report
from reviews.evaluator.wording import changes_to_confirm
from reviews.formats.paths import split_globs
from reviews.models import (
    Approval,
    Contract,
    Evaluation,
    Feature,
    LineResult,
    PullRequest,
    Round,
    Rubric,
    State,
    Vote,
)
from reviews.text import items
from reviews.values import Status, Verdict
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import EvaluateJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import history
from reviews.workflow.rounds import earlier, notes, restored_drops, results, screens
from reviews.workflow.state import allowed, pausing, table, transitions
from reviews.workflow.state.table import Action, SystemAction

Purpose = Evaluation.Purpose


def job_for(
    round: Round, purpose: Purpose = Purpose.REVIEW, rerun_all: bool = False
) -> EvaluateJob:
    """Give a round a new evaluation, under the project's rubric and commands as they are now.

    Returns the job that fills it in, for the caller's transition to queue.
    """
    rubric = round.feature.project.rubric
    return _attach(_create(round, rubric, _case(round, rubric), purpose, rerun_all), round)


def job_to_reconsider(round: Round) -> EvaluateJob:
    """Evaluate the last case again with the waivers and answers given since. Return the job."""
    assert round.evaluation
    rubric, case = round.evaluation.rubric, round.evaluation.case
    return _attach(_create(round, rubric, case, Purpose.REVIEW, rerun_all=False), round)


def _attach(evaluation: Evaluation, round: Round) -> EvaluateJob:
    round.evaluation = evaluation
    round.save(update_fields=["evaluation"])
    return EvaluateJob(evaluation.pk)


@transaction.atomic
def again(feature: Feature, number: int, by: User) -> None:
    """Evaluate again because a person asks: after a fault, a flaky test or a new rubric."""
    feature = transitions.locked(feature.pk)
    round = allowed.current_round(feature, number)
    allowed.require(feature, Action.EVALUATE)
    last, note = round.evaluation, f"had round {number} evaluated again"
    if last and feature.state == State.EVALUATING:
        now = _case(round, feature.project.rubric)
        if replace(last.case, waived={}, answers={}) == now:  # It would come to the same.
            history.record(feature, by, f"asked for round {number} to be evaluated, as it is being")
            return
    if last and feature.state in (State.NEEDS_VERDICT, State.EVALUATING):
        job = job_for(round, Purpose(last.purpose))
    else:
        job = job_for(round, rerun_all=True)
    transitions.apply(feature, Action.EVALUATE, note, by=by, job=job)


@transaction.atomic
def in_hindsight(round: Round) -> None:
    """Evaluate any round under today's rubric. Its own verdict and its feature do not change."""
    feature, rubric = round.feature, round.feature.project.rubric
    case = replace(_case(round, rubric), judge_scope=JudgeScope(), earlier=EarlierReview())
    evaluation = _create(round, rubric, case, Purpose.HINDSIGHT, rerun_all=True)
    queue.enqueue(EvaluateJob(evaluation.pk), feature.project, feature)


def _case(round: Round, rubric: Rubric) -> Case:
    feature, project = round.feature, rubric.project
    contract = Contract.of(feature)
    lines = rubric.lines + (contract.terms.lines if contract else ())
    return Case(
        round.base,
        round.head,
        lines,
        project.recipe,
        feature.text,
        round.notes,
        rubric.model,
        known_failures=items(project.known_failures),
        trajectory=round.trajectory,
        judge_scope=_judge_scope(feature, rubric),
        instructions=rubric.instructions,
        judge_effort=project.judge_effort,
        earlier=earlier.review_before(round, lines),
        plan_file=project.plan_file,
    )


def _judge_scope(feature: Feature, rubric: Rubric) -> JudgeScope:
    """Return which changes the judge reads.

    Once it has failed a feature it reads every round, so that becoming smaller is no way past it.
    """
    project, judged = feature.project, [ln.key for ln in rubric.lines if ln.kind.asks_judge]
    answered = LineResult.objects.filter(evaluation__round__feature=feature, key__in=judged)
    if answered.filter(status=Status.FAIL).exists():
        return JudgeScope()
    seed = f"{project.key} {feature.pk}"
    return JudgeScope(
        split_globs(project.judge_paths), project.judge_lines, project.judge_percent, seed
    )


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


def outdated_part(evaluation: Evaluation, live_rubric: Rubric) -> str:
    """Return what of the project's has changed since an evaluation, or an empty string."""
    project, case = live_rubric.project, evaluation.case
    if evaluation.rubric_id != live_rubric.pk or case.judge_model != live_rubric.model:
        return "The rubric has changed"
    if case.recipe != project.recipe or set(case.known_failures) - set(
        items(project.known_failures)
    ):
        return "The project's commands have changed"
    if case.plan_file != project.plan_file:
        return "The project's plan file has changed"
    return ""


def again_if_text_changed(feature: Feature) -> None:
    """Have the current round evaluated again if its verdict is for another text of the feature.

    In a state that does not allow that, whatever comes next finds out for itself.
    """
    round, move = feature.current, SystemAction.EVALUATE_NEW_TEXT
    if not (round and round.has_outdated_evaluation and table.following(feature.state, move)):
        return
    assert round.evaluation
    purpose = Purpose.REVIEW if round.verdict else Purpose(round.evaluation.purpose)
    note = f"began to evaluate round {round.number} against the feature's new text"
    transitions.apply(feature, move, note, job=job_for(round, purpose))


def evaluate(lease: Lease, arguments: EvaluateJob) -> None:
    evaluation = Evaluation.objects.get(pk=arguments.evaluation_id)
    assert evaluation.round
    with ExitStack() as after_the_verdict:
        with clones.open_clone(lease.job.project) as clone:
            clones.restore(clone, evaluation.round)
            restored = restored_drops.find(clone, evaluation.round)
            report = results.check_lines(lease, clone, evaluation, after_the_verdict)
        with lease.finish(), transitions.batch():
            results.save_verdict(evaluation, report)
            results.record_first_verdict(evaluation, report)
            Round.objects.filter(pk=evaluation.round.pk).update(restored_drops=restored)
            if feature := transitions.feature_of(lease.job):
                _end_outdated_votes(feature, evaluation, report)
                _act_on(feature, evaluation, report, is_stopped=lease.is_stop_requested())
                again_if_text_changed(feature)
                notes.request(feature, evaluation)
                screens.request_after_verdict(feature, evaluation)


def _act_on(feature: Feature, evaluation: Evaluation, report: Report, is_stopped: bool) -> None:
    """Send the round on: to its merge, to a person, or back to the generator."""
    round, approval = feature.current, Approval.pending_on(feature)
    assert round
    note = f"evaluated round {round.number}: {report.verdict}"
    if evaluation.to_confirm:
        note += f", with {changes_to_confirm(evaluation.to_confirm)}"
    is_looping = evaluation.purpose == Purpose.LOOP and not is_stopped
    if approval and _covers(approval, evaluation, report):
        if set(round.restored_drops) <= set(approval.drops_seen):
            _carry_over(approval, evaluation)
            transitions.apply(feature, SystemAction.HONOUR_APPROVAL, note)
        else:
            note += ", and found that it brings back what was dropped"
            transitions.apply(feature, SystemAction.SEND_TO_REVIEW, note)
    elif reason := report.incomplete_reason:
        transitions.apply(feature, SystemAction.GIVE_UP, note, reason=reason)
        # Pause the run, or later features would pay for their builds and meet the same fault.
        if is_looping and feature.run:
            pausing.pause_run(feature.run, f"{feature}: {reason}")
    elif report.verdict is Verdict.FAIL and is_looping:
        _after_failure(feature, report, note)
    elif report.unexplained and is_looping and _may_ask_why(feature):
        transitions.apply(feature, SystemAction.SEND_TO_GENERATOR, note)
    else:
        transitions.apply(feature, SystemAction.SEND_TO_REVIEW, note)


def _end_outdated_votes(feature: Feature, evaluation: Evaluation, report: Report) -> None:
    for vote in Vote.objects.filter(round=feature.current).select_related("author", "evaluation"):
        is_same_text = vote.evaluation.case.feature == evaluation.case.feature
        if not (is_same_text and _covers(vote, evaluation, report)):
            vote.delete()
            unseen = "verdict" if is_same_text else "new text"
            ended = f"ended {history.name_of(vote.author)}'s approval of round {vote.round.number}"
            history.record(feature, None, f"{ended}, since they had not seen its {unseen}")


def _covers(approval: Approval | Vote, evaluation: Evaluation, report: Report) -> bool:
    """Return whether the report has nothing against the round that its approver had not seen."""
    if report.verdict is Verdict.PASS:
        return True
    seen = approval.evaluation
    if seen == evaluation or seen.verdict == Verdict.PASS:
        return False
    return report.objections <= seen.report().objections


def _carry_over(approval: Approval, evaluation: Evaluation) -> None:
    if approval.evaluation != evaluation:
        approval.evaluation = evaluation
        approval.save(update_fields=["evaluation"])
        # The commit names its verdict, so a pull request that is open needs a new one.
        PullRequest.objects.filter(pk=approval.pull_id or 0).update(head="")


def _rounds_counted(feature: Feature) -> QuerySet[Round]:
    """Return the generator's rounds that count towards the cap: those that were sent back."""
    counted = feature.rounds.filter(number__gt=feature.counted_after)
    by_generator = counted.filter(maker__in=[Round.Maker.MODEL, Round.Maker.COMMAND])
    return by_generator.filter(
        Q(evaluation__verdict=Verdict.FAIL) | Q(evaluation__to_confirm__gt=0)
    )


def _may_ask_why(feature: Feature) -> bool:
    """Return whether to ask the generator to undo or explain a change. It is asked only once."""
    rounds = _rounds_counted(feature)
    others = rounds.exclude(pk=feature.current_id or 0)
    was_asked = others.filter(evaluation__to_confirm__gt=0).exists()
    return not was_asked and others.count() + 1 < feature.round_cap


def _after_failure(feature: Feature, report: Report, note: str) -> None:
    """Have the generator try again, or else put its best round up for review."""
    if report.is_explained:
        reason = "The generator says that what was found is intended. Waive it, or request changes."
        transitions.apply(feature, SystemAction.SEND_TO_REVIEW, note, reason=reason)
        return
    failed = list(_rounds_counted(feature))
    is_stuck = len(failed) > 1 and failed[-1].head == failed[-2].head
    if len(failed) < feature.round_cap and not is_stuck:
        transitions.apply(feature, SystemAction.SEND_TO_GENERATOR, note)
        return
    best = max(failed, key=_merit)
    why = f"No round passed within the cap of {feature.round_cap}."
    if is_stuck:
        why = f"Round {failed[-1].number} changed nothing, so the generator was not asked again."
    reason = f"{why} Round {best.number} came closest."
    transitions.apply(feature, SystemAction.SEND_TO_REVIEW, note, reason=reason, round=best)


def _merit(round: Round) -> tuple[int, float, int]:
    """Rank a round: fewer failed lines first, then a higher score, then the later round."""
    assert round.evaluation
    failures = round.evaluation.results.filter(status=Status.FAIL).count()
    return -failures, round.evaluation.score or 0, round.number
