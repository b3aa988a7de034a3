"""What a person can do with a round. Each decision names the round that they saw."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from reviews import limits
from reviews.checks import feature_unchanged
from reviews.checks.commands import ON_BASE
from reviews.diffs.render import line_in
from reviews.errors import Problem
from reviews.formats.plan import PLAN_FILE
from reviews.models import (
    Approval,
    Blob,
    Evaluation,
    Feature,
    Flag,
    LineFinding,
    Project,
    Round,
    State,
    Step,
)
from reviews.models.projects import items
from reviews.values import Kind, Side, Verdict
from reviews.workflow import evaluate, runs, states

UP_FOR_DECISION = (State.IN_REVIEW, State.NEEDS_ATTENTION, State.CHANGES_REQUESTED)


def flag(
    round: Round,
    by: User,
    text: str,
    path: str = "",
    line: int | None = None,
    side: Side = Side.NEW,
) -> Flag:
    quote = ""
    if path:
        file = round.files.filter(path=path).first()
        if file is None:
            raise Problem(f"Round {round.number} does not change {path}.")
        if line:
            quote = line_in(Blob.read(file.rows_key).decode(), side, line) or ""
    return round.flags.create(
        author=by, text=_said(text), path=path, line=line if path else None, side=side, quote=quote
    )


def close_flag(flag: Flag, by: User) -> None:
    Flag.objects.filter(pk=flag.pk, closed_at=None).update(closed_by=by, closed_at=timezone.now())


def reopen_flag(flag: Flag) -> None:
    Flag.objects.filter(pk=flag.pk).update(closed_by=None, closed_at=None)


@transaction.atomic
def request_changes(feature: Feature, number: int, by: User, message: str) -> Feature:
    feature = states.locked(feature.pk)
    round = states.current_round(feature, number)
    states.require(feature, *UP_FOR_DECISION)
    if message.strip():
        flag(round, by, message)
    elif not Flag.open_on(feature).exists() and round.verdict != Verdict.FAIL:
        raise Problem("Say what should change, or flag it in the diff.")
    if round.is_submitted:
        states.move(feature, State.CHANGES_REQUESTED)
    else:
        runs.start(feature, count_again=True)
    return feature


@transaction.atomic
def advise(feature: Feature, by: User, text: str) -> None:
    """Have the generator go on, with an answer to whatever stopped it."""
    feature = states.locked(feature.pk)
    if text.strip():
        feature.advice.create(author=by, about=feature.reason, text=_said(text))
    runs.build(feature)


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
            line_key=key, fingerprint=fingerprint, defaults={"author": by, "reason": _said(reason)}
        )
    evaluate.reconsider(feature)


@transaction.atomic
def record_known_failures(feature: Feature, number: int) -> None:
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
    evaluate.request(feature)


@transaction.atomic
def answer(feature: Feature, number: int, by: User, key: str, holds: bool) -> None:
    feature, evaluation = _under_evaluation(feature, number)
    line = next((ln for ln in evaluation.case.lines if ln.key == key), None)
    if line is None or line.kind is not Kind.PERSON:
        raise Problem("That line is not one for a person to check.")
    assert feature.current
    feature.current.answers.create(author=by, line_key=key, line_text=line.text, holds=holds)
    evaluate.reconsider(feature)


@transaction.atomic
def approve(feature: Feature, number: int, by: User, anyway: str = "") -> Feature:
    """Approve the round and have it merged. Asking twice is the same as asking once."""
    feature = states.locked(feature.pk)
    round = states.current_round(feature, number)
    if feature.is_landing or feature.state == State.MERGED:
        return feature
    if obstacle := why_not_merge(feature, round):
        raise Problem(obstacle)
    assert round.evaluation
    approval = round.approvals.filter(evaluation=round.evaluation).last()
    if approval is None:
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
            anyway="" if passed else _said(anyway),
        )
    states.hand_to(feature, State.APPROVED, Step.MERGE, approval_id=approval.pk)
    return feature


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
    if round.is_submitted and project.branch_tips.get(round.maker_name) not in (None, round.head):
        missed.append(
            f"{round.maker_name} has moved on since round {round.number}. "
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
    feature = states.locked(feature.pk)
    round = states.current_round(feature, number)
    states.require(feature, *UP_FOR_DECISION, State.EVALUATING)
    if round.evaluation is None:
        raise Problem(f"Round {number} has not been evaluated.")
    return feature, round.evaluation


def _said(text: str) -> str:
    if not text.strip():
        raise Problem("This needs a few words.")
    if len(text) > limits.TEXT_CHARS:
        raise Problem(f"That is longer than {limits.TEXT_CHARS:,} characters.")
    return text.strip().replace("\r\n", "\n")
