"""What a person can decide about a round.

Each decision names the round by its number. A page also passes a `Seen`, and the decision is then
refused if anything else that the person went by has changed.
"""

from collections.abc import Collection, Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from reviews.checks import feature_unchanged
from reviews.checks.commands import FAILS_ON_BASE
from reviews.errors import Problem
from reviews.evaluator.wording import changes_to_confirm
from reviews.models import (
    Approval,
    Decision,
    Evaluation,
    Feature,
    LineFinding,
    Notification,
    Project,
    Revert,
    Round,
    State,
    Thread,
    states,
)
from reviews.models.prepared import prepared
from reviews.text import items, listed, plural
from reviews.values import Kind, Level, Verdict
from reviews.workflow.features import runs, sync
from reviews.workflow.people import accounts, history, notifications, webhooks
from reviews.workflow.people.history import clean_text
from reviews.workflow.rounds import evaluate, threads, viewed, votes, waivers
from reviews.workflow.state import allowed, transitions
from reviews.workflow.state.approval_rules import Tally
from reviews.workflow.state.seen import (
    Outdated,
    Seen,
    pack,
    quote_flags,
    require_nothing_new,
    require_same_round,
)
from reviews.workflow.state.table import Action


class NeedsReason(Problem):
    """The round can be merged only with a reason. The message says what stands against it."""

    def __init__(self, message: str, seen: str = "") -> None:
        super().__init__(message)
        # Send this back with the reason, so that the reason cannot cover a later objection.
        self.seen = seen


class NeedsConfirmation(NeedsReason):
    """The round has changes to confirm, which the message lists."""


def _begin(feature: Feature, number: int, action: Action) -> tuple[Feature, Round]:
    """Lock the feature, and refuse unless the round is current and the action is allowed."""
    feature = transitions.locked(feature.pk)
    round = allowed.current_round(feature, number)
    allowed.require(feature, action)
    return feature, round


@transaction.atomic
def merge(
    feature: Feature,
    number: int,
    by: User,
    anyway: str = "",
    seen: Seen | None = None,
    confirm: bool = False,
) -> Feature:
    """Approve the round and have it merged.

    `anyway` is the reason, which is needed if the round has no pass, has an open flag, or brings
    back what was dropped. With `confirm`, a round that lacks only confirmations gets them, and so
    its pass. Asking for a merge that is under way changes nothing but the history.
    """
    feature = transitions.locked(feature.pk)
    round = allowed.current_round(feature, number)
    if feature.is_landing or feature.state == State.MERGED:
        history.record(
            feature, by, f"asked to merge round {number}, which was {feature.state}", anyway
        )
        return feature
    if feature.state == State.EVALUATING and Approval.pending_on(feature):
        history.record(feature, by, f"also asked to merge round {number}", anyway)
        return feature
    require_nothing_new(feature, seen)
    allowed.require(feature, Action.MERGE)
    _require_enough_approvals(round, by)
    if is_retry(feature) and not anyway.strip():
        _vote_if_allowed(round, by)
        transitions.apply(feature, Action.MERGE, "had the merge tried again", by=by)
        return feature
    if _evaluation(round).to_confirm and (confirm or not anyway.strip()):
        _confirm_and_approve(feature, round, by, anyway, confirm)
        return feature
    approval = _store_approval(feature, round, by, anyway)
    without_pass = "" if round.verdict == Verdict.PASS else " without a pass"
    note = f"approved round {number}{without_pass}{_despite(approval)}"
    transitions.apply(feature, Action.MERGE, note, by=by, words=anyway)
    return feature


def _require_enough_approvals(round: Round, by: User) -> None:
    """Refuse a merge that the project's rules do not allow. No reason can make up for that."""
    tally = Tally.of(round)
    if lack := tally.why_not_enough(merger=by):
        raise Problem(f"{tally.why_not_approve(by)} {lack}".strip())


def _vote_if_allowed(round: Round, by: User) -> None:
    """Count a merge as an approval. Somebody may also merge their own work once others approve."""
    if not Tally.of(round).why_not_approve(by):
        votes.cast(round, by)


def _confirm_and_approve(
    feature: Feature, round: Round, by: User, anyway: str, confirm: bool
) -> None:
    groups = _evaluation(round).report().to_confirm
    if not confirm:
        opening = f"Round {round.number} has {changes_to_confirm(len(groups))}."
        changes = (f"- {group.lead}" for group in groups)
        raise NeedsConfirmation("\n".join([opening, *changes]), str(Seen.of(feature)))
    approval = _store_approval(feature, round, by, anyway, is_confirming=True)
    waivers.store(round, groups, by)
    note = f"confirmed {plural(len(groups), 'change')} and approved round {round.number}"
    transitions.apply(
        feature, Action.MERGE, note + _despite(approval), by=by, words=anyway,
        to=State.EVALUATING, job=evaluate.job_to_reconsider(round),
    )  # fmt: skip


@transaction.atomic
def merge_if_it_passes(
    feature: Feature, number: int, by: User, anyway: str = "", seen: Seen | None = None
) -> None:
    """Approve a round that is being evaluated. With any verdict but a pass, the approval ends."""
    feature = transitions.locked(feature.pk)
    round = allowed.current_round(feature, number)
    if feature.state != State.EVALUATING and round.verdict == Verdict.PASS:  # The pass came first.
        merge(feature, number, by, anyway, seen)
        return
    require_nothing_new(feature, seen)
    if round.verdict:
        raise Problem(f"The verdict on round {number} is {round.verdict}, so it was not approved.")
    allowed.require(feature, Action.MERGE_WHEN_IT_PASSES)
    _require_enough_approvals(round, by)
    if Approval.pending_on(feature):  # The first approval stands.
        history.record(feature, by, f"also asked to merge round {number}, if it passes", anyway)
        return
    approval = _store_approval(feature, round, by, anyway)
    note = f"approved round {number}{_despite(approval)}, if it passes"
    transitions.apply(feature, Action.MERGE_WHEN_IT_PASSES, note, by=by, words=anyway)


@transaction.atomic
def merge_stack(
    project: Project, rounds: Sequence[tuple[int, Seen]], by: User, anyway: str = ""
) -> None:
    """Approve several features that have passed, or none. They land lowest first.

    Each is given as its primary key and what was seen of it. `anyway` is the reason for all their
    objections together, so a refusal for the lack of one lists them all.
    """
    refusals = []
    with transitions.batch():
        for pk, seen in rounds:
            feature = project.features.filter(pk=pk).first()
            if feature is None:
                raise Problem(f"{project} has no such feature.")
            try:
                if feature.current and feature.current.verdict not in ("", Verdict.PASS):
                    _require_approved_already(feature)
                merge(feature, seen.round, by, anyway, seen)
            except NeedsReason as refusal:
                refusals.append(f"{feature}: {refusal}")
            except Problem as problem:
                raise Problem(f"Nothing was merged, because of {feature}. {problem}") from None
        if refusals:
            raise NeedsReason("\n".join(["Nothing was merged.", *refusals]), pack(rounds))


def _require_approved_already(feature: Feature) -> None:
    if not (feature.is_landing or is_retry(feature)):
        raise Problem("It has no pass, so it has to be merged on its own.")


def is_retry(feature: Feature) -> bool:
    """Return whether a failed merge can be tried again on the approval that it had."""
    approval = Approval.pending_on(feature) if feature.state == State.MERGE_FAILED else None
    if approval is None:
        return False
    return not Thread.open_flags_on(feature).exclude(number__in=approval.flags_seen).exists()


def objections(round: Round, open_flags: list[Thread], is_confirming: bool = False) -> list[str]:
    """Return a sentence on each thing that a merge of the round would need a reason for."""
    found = quote_flags(open_flags)
    if round.restored_drops:
        found.append(f"It brings back what was dropped: {listed(round.restored_drops)}.")
    if round.verdict not in ("", Verdict.PASS) and not is_confirming:
        found.append(
            f"The verdict on round {round.number} is {round.verdict}, "
            "so a merge does not mark the feature as passing."
        )
    return found


def _store_approval(
    feature: Feature, round: Round, by: User, anyway: str, is_confirming: bool = False
) -> Approval:
    """Save an approval. One that is pending is taken over, since it may have a pull request."""
    open_flags = list(Thread.open_flags_on(feature))
    against = objections(round, open_flags, is_confirming)
    if against and not anyway.strip():
        message = "\n".join([f"Merging round {round.number} needs a reason.", *against])
        raise NeedsReason(message, str(Seen.of(feature)))
    assert round.evaluation
    approval = Approval.pending_on(feature) or Approval(round=round)
    approval.author, approval.evaluation = by, round.evaluation
    approval.anyway = clean_text(anyway) if against else ""
    approval.flags_seen = [flag.number for flag in open_flags]
    approval.drops_seen = round.restored_drops
    approval.save()
    _vote_if_allowed(round, by)
    return approval


def _despite(approval: Approval) -> str:
    return f" despite {approval.overrides}" if approval.overrides else ""


def left_behind(feature: Feature, round: Round) -> list[str]:
    """Return a warning for each thing that the merge leaves out: newer commits, or plan edits."""
    project, missed = feature.project, []
    is_from_a_branch = round.is_submitted and not (round.is_uploaded or feature.open_pull)
    if is_from_a_branch and project.branch_tips.get(round.branch) not in (None, round.branch_tip):
        missed.append(
            f"{round.branch} has moved on since round {round.number}. "
            "Its newer commits are left out until it is submitted again."
        )
    edits_plan = not feature.open_pull and _findings_on_the_plan(round.evaluation_id or 0)
    if edits_plan and project.features.filter(source=Feature.Source.PLAN).exists():
        missed.append(
            f"A merge leaves out this round's edits to {project.plan_path}. "
            f"To change the plan, commit to {project.branch}."
        )
    return missed


@prepared
def _findings_on_the_plan(evaluation_id: int) -> QuerySet[LineFinding, int]:
    findings = LineFinding.objects.filter(result__evaluation=evaluation_id)
    return findings.filter(result__key=feature_unchanged.CHECK.key).values_list("pk", flat=True)


@transaction.atomic
def withdraw(feature: Feature, number: int, by: User, why: str = "") -> None:
    """Take back an approval, or a request for a revert, that has not landed.

    `why` is added to the history entry when something else forced this, such as a new target.
    """
    feature, _ = _begin(feature, number, Action.WITHDRAW)
    if Revert.pending_on(feature):
        transitions.apply(feature, Action.WITHDRAW, f"called off the revert{why}", by=by)
        sync.refresh(feature.project)  # The fetch closes its pull request.
    else:
        note = f"withdrew the approval of round {number}{why}"
        transitions.apply(feature, Action.WITHDRAW, note, by=by)


@transaction.atomic
def withdraw_all_of(user: User) -> list[Feature]:
    """Withdraw all that a disabled person has asked for, and return the features concerned."""
    approved = Approval.objects.filter(author=user, landed_at=None).values("round")
    reverted = Revert.objects.filter(author=user, commit="").values("approval__round")
    features = Feature.objects.filter(Q(current__in=approved) | Q(current__in=reverted))
    keys = [
        feature.pk
        for feature in features
        if (decision := Revert.pending_on(feature) or Approval.pending_on(feature))
        and decision.author == user
    ]
    return withdraw_each(features.filter(pk__in=keys), accounts.owner(), f" by disabling {user}")


def withdraw_each(features: QuerySet[Feature], by: User, why: str) -> list[Feature]:
    """Withdraw whatever these features have pending, and return those that had something."""
    pending = features.exclude(state__in=[State.MERGED, State.CLOSED, *states.IN_QUEUE])
    withdrawn = []
    with transitions.batch():
        for feature in pending.exclude(current=None):
            assert feature.current
            if not allowed.why_not(feature, Action.WITHDRAW):
                withdraw(feature, feature.current.number, by, why)
                withdrawn.append(feature)
    return withdrawn


@transaction.atomic
def request_changes(
    feature: Feature, number: int, by: User, message: str, seen: Seen | None = None
) -> Feature:
    """Send the round back. The message stays open as a flag."""
    require_nothing_new(transitions.locked(feature.pk), seen, except_by=by)
    feature, round = _begin(feature, number, Action.REQUEST_CHANGES)
    note = f"requested changes to round {number}"
    if message.strip():
        note += f" in flag {threads.store(round, by, message).number}"
    elif not (Thread.open_flags_on(feature).exists() or _has_findings(round)):
        raise Problem("Say what should change, or flag it in the diff.")
    votes.note_took_part(round, by)
    votes.remove(feature, by)
    viewed.note_decision(round, Decision.SENT_BACK)
    if feature.open_pull:
        Thread.open_flags_on(feature).exclude(author=None).update(is_for_host=True)
    to = State.CHANGES_REQUESTED if round.is_submitted else State.REQUEUED
    if to is State.REQUEUED:
        runs.restart_round_count(feature)
    elif feature.author:
        text = f"{history.name_of(by)} requested changes to round {number}."
        kind = Notification.Kind.CAME_BACK
        notifications.send([feature.author], kind, feature, text, by=by, words=message)
    transitions.apply(feature, Action.REQUEST_CHANGES, note, by=by, words=message, to=to)
    webhooks.about_request_for_changes(feature, by, message)
    return feature


def _has_findings(round: Round) -> bool:
    """Return whether the evaluator has anything to tell the round's builder."""
    if round.evaluation is None or not round.verdict:
        return False
    return round.verdict == Verdict.FAIL or bool(round.evaluation.report().groups)


@transaction.atomic
def waive(feature: Feature, number: int, by: User, ids: Collection[str], reason: str) -> None:
    """Accept the groups that these ids name. Confirming a change needs no reason."""
    feature, round = _begin(feature, number, Action.WAIVE)
    groups = waivers.groups_named(round, ids)
    if not all(group.is_waivable for group in groups):
        raise Problem("Only a finding of a built-in check or of the judge can be waived.")
    if all(group.level is Level.CONFIRM for group in groups):
        note = f"confirmed {plural(len(groups), 'change')} in round {number}"
        waivers.store(round, groups, by, reason.strip() and clean_text(reason))
    else:
        note = f"waived {plural(len(groups), 'finding')} of round {number}"
        waivers.store(round, groups, by, clean_text(reason))
    job = evaluate.job_to_reconsider(round)
    transitions.apply(feature, Action.WAIVE, note, by=by, words=reason, job=job)


@transaction.atomic
def take_back_waiver(feature: Feature, number: int, by: User, ids: Collection[str]) -> None:
    """Make the groups that these ids name count again, whoever waived or confirmed them."""
    feature, round = _begin(feature, number, Action.WAIVE)
    groups = waivers.groups_named(round, ids)
    waivers.delete(round, groups)
    note = f"took back the acceptance of {plural(len(groups), 'finding')} in round {number}"
    words = "\n".join(str(group.lead) for group in groups)
    job = evaluate.job_to_reconsider(round)
    transitions.apply(feature, Action.WAIVE, note, by=by, words=words, job=job)


@transaction.atomic
def record_known_failures(feature: Feature, number: int, by: User) -> None:
    """Excuse, for the whole project, the tests that fail in this round and on its base too."""
    feature, round = _begin(feature, number, Action.WAIVE)
    project = feature.project
    tests = (test for result in _evaluation(round).results.all() for test in result.tests())
    failing = [test.id for test in tests if test.label == FAILS_ON_BASE]
    if not failing:
        raise Problem(f"No test of round {number} fails on its base too.")
    project.known_failures = "\n".join(dict.fromkeys([*items(project.known_failures), *failing]))
    project.save(update_fields=["known_failures"])
    note = f"recorded {plural(len(failing), 'known failure')} for the project"
    transitions.apply(feature, Action.WAIVE, note, by=by, job=evaluate.job_for(round))


@transaction.atomic
def answer(
    feature: Feature, number: int, by: User, key: str, holds: bool, seen: Seen | None = None
) -> None:
    """Give the result of a line that a person has to check."""
    feature, round = _begin(feature, number, Action.ANSWER)
    line = next((each for each in _evaluation(round).case.lines if each.key == key), None)
    if line is None or line.kind is not Kind.PERSON:
        raise Problem("That line is not one for a person to check.")
    last = round.answers.filter(line_key=key).last()
    if seen and last and last.author != by and last.holds != holds:
        shown = round.evaluations.filter(pk=seen.evaluation).first()
        if shown is None or shown.case.answers.get(key) != last.holds:
            other = history.name_of(last.author)
            raise Outdated(f"{other} has just found that this {_finding(last.holds)}: {line.text}")
    round.answers.create(author=by, line_key=key, line_text=line.text, holds=holds)
    note, job = f"found that this {_finding(holds)}", evaluate.job_to_reconsider(round)
    transitions.apply(feature, Action.ANSWER, note, by=by, words=line.text, job=job)


def _finding(holds: bool) -> str:
    return "holds" if holds else "does not hold"


def _evaluation(round: Round) -> Evaluation:
    assert round.evaluation, "the action is allowed only on a round that has one"
    return round.evaluation


@transaction.atomic
def choose_round(feature: Feature, number: int, by: User, seen: Seen | None = None) -> None:
    """Make another round the current one, to merge or to build on. No round is lost."""
    feature = transitions.locked(feature.pk)
    require_same_round(feature, seen)
    allowed.require(feature, Action.CHOOSE_ROUND)
    round, note = feature.rounds.get(number=number), f"chose to go on from round {number}"
    if round.verdict and not round.has_outdated_evaluation:
        reason = f"{history.name_of(by)} {note}."
        transitions.apply(feature, Action.CHOOSE_ROUND, note, by=by, round=round, reason=reason)
    else:
        transitions.apply(
            feature, Action.CHOOSE_ROUND, note, by=by, round=round, to=State.EVALUATING,
            job=evaluate.job_for(round),
        )  # fmt: skip
    sync.refresh(feature.project)  # The fetch finds out whether this round conflicts.
