"""Features that people write in a form, and closing or reopening any feature."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from reviews.errors import Problem
from reviews.formats.plan import PLAN_FILE
from reviews.formats.rubric import free_key
from reviews.models import Feature, Project, State
from reviews.values import FeatureText
from reviews.workflow.people import history
from reviews.workflow.rounds import evaluate
from reviews.workflow.state import scheduler, transitions

# Keeps them below the plan's own, however many those are.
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
    """The text of a planned feature belongs to the plan, so only its cap changes."""
    feature = transitions.locked(feature.pk)
    _write(feature, feature.text if feature.source == Feature.Source.PLAN else text, max_rounds)
    history.record(feature, by, "edited the feature")
    evaluate.again_if_stale(feature)


def _write(feature: Feature, text: FeatureText, max_rounds: int | None) -> None:
    feature.title, feature.description = text.title, text.description
    feature.steps, feature.files = list(text.steps), list(text.files)
    feature.max_rounds = max_rounds
    feature.save()


@transaction.atomic
def close(feature: Feature, by: User) -> None:
    feature = transitions.locked(feature.pk)
    transitions.require(feature, *(set(State) - {State.MERGING, State.MERGED}))
    history.record(feature, by, "closed the feature")
    transitions.move(feature, State.CLOSED)
    scheduler.advance(feature.project)


@transaction.atomic
def reopen(feature: Feature, by: User) -> None:
    feature = transitions.locked(feature.pk)
    transitions.require(feature, State.CLOSED)
    if feature.replays_id:
        raise Problem(f"{feature} was built again only to compare.")
    if feature.removed_from_plan:
        raise Problem(f"{feature} reopens when its entry is back in {PLAN_FILE}.")
    history.record(feature, by, "reopened the feature")
    evaluate.resume(feature)
