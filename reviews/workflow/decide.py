"""What a person can do with a round. Each decision names the round that they saw."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from reviews.checks import feature_unchanged
from reviews.checks.commands import ON_BASE
from reviews.errors import Problem
from reviews.formats.plan import PLAN_FILE
from reviews.models import (
    Approval,
    Decision,
    Evaluation,
    Feature,
    Flag,
    LineFinding,
    Project,
    Revert,
    Round,
    State,
    Step,
)
from reviews.models.projects import items
from reviews.values import Kind, Verdict, plural
from reviews.workflow.features import runs, sync
from reviews.workflow.merging import revert
from reviews.workflow.people import accounts, history
from reviews.workflow.people.history import clean_text
from reviews.workflow.rounds import evaluate, flags, viewed
from reviews.workflow.state import scheduler, transitions
from reviews.workflow.state.transitions import UP_FOR_DECISION


@transaction.atomic
def request_changes(feature: Feature, number: int, by: User, message: str) -> Feature:
    feature = transitions.locked(feature.pk)
    round = transitions.current_round(feature, number)
    transitions.require(feature, *UP_FOR_DECISION)
    if message.strip():
        flags.add(round, by, message)
    elif not Flag.open_on(feature).exists() and round.verdict != Verdict.FAIL:
        raise Problem("Say what should change, or flag it in the diff.")
    transitions.lapse_approval(feature, round)
    history.record(feature, by, f"requested changes to round {number}")
    viewed.note_reviewed(round, by)
    viewed.note_decision(round, Decision.SENT_BACK)
    if round.is_submitted:
        transitions.move(feature, State.CHANGES_REQUESTED)
    else:
        scheduler.start(feature, count_again=True)
        runs.resume_feature(feature)
    return feature


@transaction.atomic
def advise(feature: Feature, by: User, text: str) -> None:
    """Have the generator go on, with an answer to whatever stopped it, or a note while it works."""
    feature = transitions.locked(feature.pk)
    if text.strip():
        feature.advice.create(author=by, about=feature.reason, text=clean_text(text))
        history.record(feature, by, "told the generator", text)
    runs.build(feature, by)


@transaction.atomic
def waive(
    feature: Feature, number: int, by: User, fingerprints: Collection[str], reason: str
) -> None:
    feature, evaluation = _under_evaluation(feature, number)
    rows = LineFinding.objects.filter(result__evaluation__round=feature.current)
    found = {
        pair for pair in rows.values_list("result__key", "fingerprint") if pair[1] in fingerprints
    }
    if not found or set(fingerprints) - {fingerprint for _, fingerprint in found}:
        raise Problem(f"Round {number} has no such finding.")
    waivable = {line.key for line in evaluation.case.lines if line.kind.waivable}
    if not {key for key, _ in found} <= waivable:
        raise Problem("Only a finding of a built-in check or of the judge can be waived.")
    for key, fingerprint in sorted(found):
        feature.waivers.get_or_create(
            line_key=key,
            fingerprint=fingerprint,
            defaults={"author": by, "reason": clean_text(reason)},
        )
    history.record(feature, by, f"waived {plural(len(found), 'finding')} of round {number}", reason)
    evaluate.reconsider(feature)


@transaction.atomic
def record_known_failures(feature: Feature, number: int, by: User) -> None:
    """For the whole project: the tests that fail in this round, and failed on its base too."""
    feature, evaluation = _under_evaluation(feature, number)
    project = Project.objects.select_for_update().get(pk=feature.project_id)
    tests = (test for result in evaluation.results.all() for test in result.tests())
    failing = [test.id for test in tests if test.label == ON_BASE]
    if not failing:
        raise Problem(f"No test of round {number} fails on its base too.")
    project.known_failures = "\n".join(dict.fromkeys([*items(project.known_failures), *failing]))
    project.save(update_fields=["known_failures"])
    feature.project = project
    history.record(feature, by, f"recorded {plural(len(failing), 'known failure')} for the project")
    evaluate.request(feature)


@transaction.atomic
def answer(feature: Feature, number: int, by: User, key: str, holds: bool) -> None:
    feature, evaluation = _under_evaluation(feature, number)
    line = next((ln for ln in evaluation.case.lines if ln.key == key), None)
    if line is None or line.kind is not Kind.PERSON:
        raise Problem("That line is not one for a person to check.")
    assert feature.current
    feature.current.answers.create(author=by, line_key=key, line_text=line.text, holds=holds)
    history.record(
        feature, by, f"found that this {'holds' if holds else 'does not hold'}", line.text
    )
    evaluate.reconsider(feature)


@transaction.atomic
def approve(feature: Feature, number: int, by: User, anyway: str = "") -> Feature:
    """Approve the round and have it merged. Asking twice is the same as asking once."""
    feature = transitions.locked(feature.pk)
    round = transitions.current_round(feature, number)
    if feature.is_landing or feature.state == State.MERGED:
        return feature
    if unavailable_reason := why_not_merge(feature, round):
        raise Problem(unavailable_reason)
    assert round.evaluation
    approval = round.approvals.filter(evaluation=round.evaluation, undone_at=None).last()
    if approval:
        history.record(feature, by, "had the merge tried again")
    else:
        passed = round.verdict == Verdict.PASS
        if not passed and not anyway.strip():
            raise Problem(
                f"The verdict on round {number} is {round.verdict}. "
                "Merging it anyway needs a reason, and does not mark the feature as passing."
            )
        approval = Approval.objects.create(
            round=round,
            evaluation=round.evaluation,
            author=by,
            anyway="" if passed else clean_text(anyway),
        )
        how = " without a pass" * bool(approval.anyway) + _despite_flags(feature)
        history.record(feature, by, f"approved round {number}{how}", approval.anyway)
    transitions.move(feature, State.APPROVED)
    scheduler.advance(feature.project)
    return transitions.locked(feature.pk)


@transaction.atomic
def approve_stack(project: Project, seen: Sequence[tuple[int, int]], by: User) -> None:
    """Several features, each as its key and the round that was seen. They land lowest first."""
    for pk, number in seen:
        feature = project.features.filter(pk=pk).first()
        if feature is None:
            raise Problem(f"{project} has no such feature.")
        try:
            approve(feature, number, by)
        except Problem as problem:
            raise Problem(f"Nothing was merged, because of {feature}. {problem}") from None


@transaction.atomic
def approve_if_it_passes(feature: Feature, number: int, by: User) -> None:
    feature = transitions.locked(feature.pk)
    round = transitions.current_round(feature, number)
    if not (feature.job and feature.job.step == Step.EVALUATE):
        approve(feature, number, by)  # The verdict came first.
    elif not round.approvals.filter(evaluation=round.evaluation).exists():
        assert round.evaluation
        round.approvals.create(evaluation=round.evaluation, author=by)
        history.record(
            feature, by, f"approved round {number}{_despite_flags(feature)}, if it passes"
        )


def _despite_flags(feature: Feature) -> str:
    count = Flag.open_on(feature).count()
    return f" despite {plural(count, 'open flag')}" if count else ""


@transaction.atomic
def withdraw_approval(feature: Feature, number: int, by: User) -> None:
    feature = transitions.locked(feature.pk)
    round = transitions.current_round(feature, number)
    if pending := Revert.pending_on(feature):
        revert.call_off(feature, pending, by)
    elif transitions.lapse_approval(feature, round):
        history.record(feature, by, f"withdrew the approval of round {number}")
    elif feature.state in (State.MERGING, State.MERGED):
        raise Problem(f"It is too late: {feature} is {feature.state}. You can revert it.")
    else:
        raise Problem(f"Round {number} has no approval to withdraw.")


@transaction.atomic
def withdraw_all_of(user: User) -> list[Feature]:
    """What somebody who is no longer trusted has asked for, and has not landed."""
    approved = Approval.objects.filter(author=user, landed_at=None).values("round")
    reverted = Revert.objects.filter(author=user, commit="").values("approval__round")
    withdrawn = []
    for feature in Feature.objects.filter(Q(current__in=approved) | Q(current__in=reverted)):
        assert feature.current
        landing = Revert.pending_on(feature) or feature.current.approvals.last()
        with suppress(Problem):  # It is too late for that one.
            if landing and landing.author == user:
                withdraw_approval(feature, feature.current.number, accounts.owner())
                withdrawn.append(feature)
    return withdrawn


@transaction.atomic
def go_on_from(feature: Feature, number: int, by: User) -> None:
    """Put another round up for review. Whatever is built next starts from it; none is lost."""
    feature = transitions.locked(feature.pk)
    transitions.require(feature, *UP_FOR_DECISION, State.EVALUATING)
    round = feature.current = feature.rounds.get(number=number)
    history.record(feature, by, f"chose to go on from round {number}")
    if round.evaluation and round.verdict and not evaluate.is_stale(feature, round.evaluation):
        who = by.get_full_name() or by.username
        transitions.move(feature, State.IN_REVIEW, f"{who} chose to go on from round {number}.")
    else:
        evaluate.request(feature)
    sync.refresh(feature.project)


def why_not_merge(feature: Feature, round: Round) -> str:
    if feature.state not in UP_FOR_DECISION:
        return f"{feature} cannot be merged while it is {feature.get_state_display().lower()}."
    if not (round.evaluation and round.verdict):
        return f"Round {round.number} has no verdict yet. Have it evaluated first."
    if evaluate.is_stale(feature, round.evaluation):
        return "The feature's text has changed since this verdict. Have it evaluated again."
    return ""


def left_behind(feature: Feature, round: Round) -> list[str]:
    """What a person might take to be part of this merge, and is not."""
    project, missed = feature.project, []
    if round.is_submitted and project.branch_tips.get(round.branch) not in (None, round.branch_tip):
        missed.append(
            f"{round.branch} has moved on since round {round.number}. "
            "Its newer commits are left out until it is submitted again."
        )
    edits_plan = LineFinding.objects.filter(
        result__evaluation=round.evaluation_id, result__key=feature_unchanged.CHECK.key
    )
    if project.features.filter(source=Feature.Source.PLAN).exists() and edits_plan.exists():
        missed.append(
            f"A merge leaves out this round's edits to {PLAN_FILE}. "
            f"To change the plan, commit to {project.branch}."
        )
    return missed


def _under_evaluation(feature: Feature, number: int) -> tuple[Feature, Evaluation]:
    feature = transitions.locked(feature.pk)
    round = transitions.current_round(feature, number)
    transitions.require(feature, *UP_FOR_DECISION, State.EVALUATING)
    if round.evaluation is None:
        raise Problem(f"Round {number} has not been evaluated.")
    return feature, round.evaluation
