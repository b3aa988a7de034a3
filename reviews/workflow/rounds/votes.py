"""Approving a round without merging it, and asking people for their review."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from reviews.errors import Problem
from reviews.models import Approval, Feature, Notification, Reviewer, Role, Round, State, Vote
from reviews.text import listed
from reviews.workflow.people import history, notifications, team
from reviews.workflow.rounds import viewed
from reviews.workflow.state import allowed, transitions, turns
from reviews.workflow.state.approval_rules import Tally
from reviews.workflow.state.seen import Seen, require_nothing_new
from reviews.workflow.state.table import Action


@transaction.atomic
def approve(feature: Feature, number: int, by: User, seen: Seen | None = None) -> None:
    """Approve the current round without merging it. Doing so twice changes nothing."""
    feature = transitions.locked(feature.pk)
    round = allowed.current_round(feature, number)
    if round.votes.filter(author=by).exists():
        return
    require_nothing_new(feature, seen, except_by=by)
    allowed.require(feature, Action.APPROVE)
    before = Tally(round, feature.project)
    if why_not := before.why_not_approve(by):
        raise Problem(why_not)
    was_short = before.why_not_enough()
    cast(round, by)
    transitions.apply(feature, Action.APPROVE, f"approved round {number} without merging it", by=by)
    if was_short and feature.author and not Tally(round, feature.project).why_not_enough():
        text = f"{history.name_of(by)} approved round {number}, which now has all its approvals."
        notifications.send([feature.author], Notification.Kind.APPROVED, feature, text, by=by)


def cast(round: Round, by: User) -> None:
    """Store a person's approval of a feature's current round."""
    assert round.evaluation
    round.votes.update_or_create(author=by, defaults={"evaluation": round.evaluation})
    note_took_part(round, by)
    turns.update_code_owners(round)


def remove(feature: Feature, by: User) -> bool:
    """Delete a person's approval of every round, since an earlier one can become current again.

    Return whether they had approved the current round.
    """
    assert feature.current
    had_approved = feature.current.votes.filter(author=by).exists()
    Vote.objects.filter(round__feature=feature, author=by).delete()
    turns.update_code_owners(feature.current)
    return had_approved


def note_took_part(round: Round, by: User) -> None:
    """Make a person a reviewer of the feature, so that its next round is theirs to look at."""
    viewed.note_reviewed(round, by)
    reviewer, _ = round.feature.reviewers.get_or_create(user=by)
    if reviewer.cause != Reviewer.Cause.ASKED:
        reviewer.cause = Reviewer.Cause.TOOK_PART
        reviewer.save(update_fields=["cause"])


@transaction.atomic
def take_back(feature: Feature, number: int, by: User) -> None:
    """Take back one's own approval. A merge that was waiting, and rested on it, is called off."""
    feature = transitions.locked(feature.pk)
    round, merge = allowed.current_round(feature, number), Approval.pending_on(feature)
    if Approval.landed_on(feature) or (merge and merge.is_moving_branch):
        raise Problem(f"It is too late: {feature} is {feature.get_state_display().lower()}.")
    if not remove(feature, by):
        return
    note = f"took back their approval of round {number}"
    if merge and (merge.author == by or Tally(round, feature.project).why_not_enough()):
        transitions.apply(feature, Action.WITHDRAW, note, by=by)
    else:
        history.record(feature, by, note)


@transaction.atomic
def ask_for_review(feature: Feature, by: User, usernames: Sequence[str]) -> None:
    """Make it these people's turn, in this round and in each later one."""
    feature = transitions.locked(feature.pk)
    if feature.is_over:
        raise Problem(f"{feature} is {feature.get_state_display().lower()}, and needs no review.")
    if not usernames:
        raise Problem("Choose whom to ask.")
    people = [_reviewer_named(feature, name) for name in dict.fromkeys(usernames)]
    for person in people:
        feature.reviewers.update_or_create(user=person, defaults={"cause": Reviewer.Cause.ASKED})
    history.record(feature, by, f"asked {listed([p.username for p in people])} for a review")
    text = f"{history.name_of(by)} asked for your review."
    if feature.state != State.IN_REVIEW:
        text += " You will hear again when it is ready."
    kind = Notification.Kind.REVIEW_REQUEST
    notifications.send(people, kind, feature, text, by=by)


def _reviewer_named(feature: Feature, typed: str) -> User:
    name, project = typed.strip().removeprefix("@").lower(), feature.project
    person = team.people_of(project.pk, Role.REVIEWER).filter(username=name).first()
    if person is None:
        raise Problem(f"{project} has no reviewer with the user name “{name}”.")
    if feature.current and person not in Tally(feature.current, project).eligible:
        raise Problem(f"This is {person}'s own work, which they may not approve in {project}.")
    return person


@transaction.atomic
def stop_waiting_for(feature: Feature, by: User, username: str) -> None:
    """Take somebody off the feature's reviewers. An approval that they have given stays."""
    asked = feature.reviewers.filter(user__username=username.lower())
    if asked.filter(cause=Reviewer.Cause.CODE_OWNER).exists():
        raise Problem(f"{username} is a code owner of its files, so one of those has to approve.")
    if asked.delete()[0]:
        history.record(feature, by, f"stopped waiting for the review of {username}")
        if feature.current:
            turns.update_code_owners(feature.current)
