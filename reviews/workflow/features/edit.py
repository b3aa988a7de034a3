"""Features that people write in a form, and closing or reopening any feature."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from reviews.errors import Problem
from reviews.formats.rubric.keys import free_key
from reviews.models import Feature, Project, State
from reviews.values import FeatureText
from reviews.workflow.people import history
from reviews.workflow.rounds import evaluate
from reviews.workflow.state import allowed, pausing, transitions
from reviews.workflow.state.seen import (
    Seen,
    require_same_round,
)
from reviews.workflow.state.table import Action, Move

# Features from the form are listed after the plan's own, however many those are.
_FIRST_POSITION = 1_000_000


@transaction.atomic
def add(
    project: Project,
    text: FeatureText,
    source: Feature.Source = Feature.Source.FORM,
    max_rounds: int | None = None,
    by: User | None = None,
) -> Feature:
    taken = list(project.features.values_list("ident", flat=True))
    if text.id in taken:
        raise Problem(f"{project} already has a feature with the id {text.id}.")
    last = project.features.aggregate(last=Max("position", default=0))["last"]
    feature = Feature(
        project=project,
        ident=text.id or free_key(text.headline, taken, fallback="feature"),
        source=source,
        position=max(last + 1, _FIRST_POSITION),
    )
    _write(feature, text, max_rounds)
    if by:
        history.record(feature, by, "added the feature")
    return feature


@transaction.atomic
def edit(feature: Feature, text: FeatureText, max_rounds: int | None, by: User) -> None:
    """Save a feature's text and its cap on rounds. The text of a feature in the plan stays."""
    feature = transitions.locked(feature.pk)
    _write(feature, feature.text if feature.source == Feature.Source.PLAN else text, max_rounds)
    history.record(feature, by, "edited the feature")
    evaluate.again_if_text_changed(feature)


def _write(feature: Feature, text: FeatureText, max_rounds: int | None) -> None:
    feature.title, feature.description = text.title, text.description
    feature.steps, feature.files = list(text.steps), list(text.files)
    feature.max_rounds = max_rounds
    feature.save()


@transaction.atomic
def close(feature: Feature, by: User, seen: Seen | None = None) -> None:
    feature = transitions.locked(feature.pk)
    if feature.state == State.CLOSED:  # Asking twice is the same as asking once.
        return
    require_same_round(feature, seen)
    allowed.require(feature, Action.CLOSE)
    with transitions.batch():
        transitions.apply(feature, Action.CLOSE, "closed the feature", by=by)
        if feature.run:  # It may have been this feature's budget that paused the run.
            pausing.resume_if_affordable(feature.run)


@transaction.atomic
def reopen(feature: Feature, by: User) -> None:
    feature = transitions.locked(feature.pk)
    allowed.require(feature, Action.REOPEN)
    pick_up(feature, Action.REOPEN, "reopened the feature", by)


def pick_up(feature: Feature, move: Move, note: str, by: User | None = None) -> None:
    """Open a closed feature again. If it has a round, that is evaluated again."""
    if feature.current:
        job = evaluate.job_for(feature.current)
        transitions.apply(feature, move, note, by=by, to=State.EVALUATING, job=job)
    else:
        transitions.apply(feature, move, note, by=by, to=State.PLANNED)
