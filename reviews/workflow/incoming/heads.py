"""Makes a pull request's new head into a round, once a reviewer has allowed an outsider's."""

from django.contrib.auth.models import User
from django.db import transaction

from reviews import limits
from reviews.errors import Problem
from reviews.models import Feature, IncomingPull, State
from reviews.text import clipped
from reviews.workflow.jobs import queue
from reviews.workflow.jobs.arguments import SubmitJob
from reviews.workflow.people import history, webhooks
from reviews.workflow.rounds import evaluate
from reviews.workflow.state import allowed, table, transitions
from reviews.workflow.state.table import Action, SystemAction


def take_text(feature: Feature, row: IncomingPull) -> None:
    text = row.title[: limits.ID_CHARS], clipped(row.body.strip(), limits.TEXT_CHARS)
    if row.gives_text and (feature.title, feature.description) != text:
        feature.title, feature.description = text
        feature.save(update_fields=["title", "description"])
        evaluate.again_if_text_changed(feature)


def take_head(feature: Feature, row: IncomingPull, was_closed: bool) -> None:
    """Have a new head made into a round, or have it wait for permission. A busy feature waits."""
    round = feature.current
    # An outsider's text is taken only with a commit that was allowed, since the judge reads it.
    if row.is_by_a_writer:
        take_text(feature, row)
    if round and row.head == round.pushed_as:
        row.taken_head = row.head
        row.save(update_fields=["taken_head"])
    is_current = round and not round.is_uploaded and row.head in (round.branch_tip, round.pushed_as)
    if round and is_current and was_closed and feature.state == State.CLOSED:
        note, job = f"found {row} open again", evaluate.job_for(round)
        transitions.apply(feature, SystemAction.RETURN_TO_PLAN, note, to=State.EVALUATING, job=job)
    elif row.head == row.taken_head and feature.state != State.NEEDS_PERMISSION:
        return
    elif row.is_by_a_writer or row.head == row.taken_head:
        if not allowed.why_not(feature, Action.SUBMIT):
            _hand_in(feature, row)
    elif row.head != row.awaited_head or was_closed:
        _await_permission(feature, row)


def _await_permission(feature: Feature, row: IncomingPull) -> None:
    if not table.following(feature.state, SystemAction.AWAIT_PERMISSION):
        return
    row.awaited_head = row.head
    row.save(update_fields=["awaited_head"])
    reason = f"{row.head[:10]} may be an outsider's, so it runs only if a reviewer allows it."
    transitions.apply(
        feature, SystemAction.AWAIT_PERMISSION, f"found a push to {row}", reason=reason
    )
    webhooks.about_feature(feature)


def _hand_in(feature: Feature, row: IncomingPull) -> None:
    row.taken_head = row.head
    row.save()
    queue.enqueue(SubmitJob(row.ref, feature.ident, commit=row.head), feature.project, feature)


def give_up(feature: Feature, commit: str, reason: str, may_work_later: bool) -> None:
    """Record that a request's head could not be made into a round."""
    if may_work_later:
        IncomingPull.objects.filter(feature=feature, taken_head=commit).update(taken_head="")
    else:
        IncomingPull.objects.filter(feature=feature).update(refused_head=commit)
        history.record(feature, None, f"could not take in {commit[:10]}", reason)
        transitions.report_to_host(feature)


@transaction.atomic
def allow(feature: Feature, commit: str, by: User) -> None:
    """Let one commit of an outsider's request run. A later push has to be allowed again."""
    feature = transitions.locked(feature.pk)
    allowed.require(feature, Action.ALLOW)
    row = feature.pull
    assert row
    # Two commits can be made to begin alike, so the whole id is needed.
    if commit.lower() != row.head:
        raise Problem(f"{row.author} has pushed {row.head}. Read that, then allow it by that id.")
    take_text(feature, row)
    _hand_in(feature, row)
    transitions.apply(feature, Action.ALLOW, f"allowed {row.head[:10]} to run", by=by)
